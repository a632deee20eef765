/* Control flow that glslang does not write, and discards. test_random_flow.c has the rest. */
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

/* The body runs with %i from 0 to 3, and ends by defining %result. */
static const uint32_t *results_of(struct reading *reading, const char *body)
{
    const char *name = assemble(
        reading,
        arena_format(
            &reading->arena,
            "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
            "OpEntryPoint GLCompute %%main \"main\" %%index\n OpExecutionMode %%main LocalSize 4 1 "
            "1\n"
            "OpDecorate %%index BuiltIn LocalInvocationIndex\n OpDecorate %%words ArrayStride 4\n"
            "OpDecorate %%block BufferBlock\n"
            "OpMemberDecorate %%block 0 Offset 0\n OpDecorate %%buffer DescriptorSet 0\n"
            "OpDecorate %%buffer Binding 0\n"
            "%%void = OpTypeVoid\n %%procedure = OpTypeFunction %%void\n %%bool = OpTypeBool\n"
            "%%uint = OpTypeInt 32 0\n %%words = OpTypeRuntimeArray %%uint\n"
            "%%block = OpTypeStruct %%words\n %%to_block = OpTypePointer Uniform %%block\n"
            "%%to_word = OpTypePointer Uniform %%uint\n %%to_input = OpTypePointer Input %%uint\n"
            "%%buffer = OpVariable %%to_block Uniform\n %%index = OpVariable %%to_input Input\n"
            "%%zero = OpConstant %%uint 0\n %%one = OpConstant %%uint 1\n %%two = OpConstant "
            "%%uint 2\n"
            "%%ten = OpConstant %%uint 10\n"
            "%%main = OpFunction %%void None %%procedure\n %%entry = OpLabel\n"
            "%%i = OpLoad %%uint %%index\n %%low = OpULessThan %%bool %%i %%two\n"
            "%%bit = OpBitwiseAnd %%uint %%i %%one\n %%odd = OpIEqual %%bool %%bit %%one\n%s\n"
            "%%place = OpAccessChain %%to_word %%buffer %%zero %%i\n OpStore %%place %%result\n"
            "OpReturn\n OpFunctionEnd\n",
            body));
    struct run *run = prepare_run(reading, translated_file(reading, name));
    run_shader(run, STAGE_COMPUTE, 4);
    return bound_words(run, 0);
}

static void both_arms_may_be_one_block(void **state)
{
    ASSERT_WORDS(results_of(*state,
                            "OpSelectionMerge %done None\n OpBranchConditional %low %arm %arm\n"
                            "%arm = OpLabel\n OpBranchConditional %odd %more %done\n"
                            "%more = OpLabel\n OpBranch %done\n %done = OpLabel\n"
                            "%result = OpPhi %uint %two %arm %ten %more"),
                 2, 10, 2, 10);
}

static void one_arm_may_go_on_into_the_other(void **state)
{
    ASSERT_WORDS(results_of(*state, "OpSelectionMerge %done None\n OpBranchConditional %low %a %b\n"
                                    "%a = OpLabel\n OpBranchConditional %odd %b %done\n"
                                    "%b = OpLabel\n %way = OpPhi %uint %two %entry %ten %a\n"
                                    "OpBranch %done\n %done = OpLabel\n"
                                    "%result = OpPhi %uint %one %a %way %b"),
                 1, 10, 2, 2);
}

static void cases_may_share_a_block_with_each_other_and_the_default(void **state)
{
    ASSERT_WORDS(results_of(*state, "OpSelectionMerge %done None\n OpSwitch %i %b 0 %a 2 %a 1 %b\n"
                                    "%a = OpLabel\n OpBranchConditional %low %b %done\n"
                                    "%b = OpLabel\n %way = OpPhi %uint %two %entry %ten %a\n"
                                    "OpBranch %done\n %done = OpLabel\n"
                                    "%result = OpPhi %uint %one %a %way %b"),
                 10, 2, 1, 2);
}

enum { DAG_BLOCKS = 9, DAG_TRIPS = 3 };

/* Block n has two successors, both later; DAG_BLOCKS is the selection's merge block, and the one
 * after it the loop's. Each block adds its number to a hash, whose bits choose the way. */
static uint32_t walk_graph(uint8_t successors[DAG_BLOCKS][2], uint32_t hash)
{
    for (unsigned trip = 0, block = 0; trip < DAG_TRIPS && block <= DAG_BLOCKS; trip++) {
        for (block = 0; block < DAG_BLOCKS; block = successors[block][hash >> 3 & 1])
            hash = hash * 29 + block;
    }
    return hash;
}

static const char *graph_text(struct arena *arena, uint8_t successors[DAG_BLOCKS][2])
{
    const char *text = arena_format(
        arena,
        "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint Vertex %%main \"main\" %%in %%out\n OpDecorate %%in BuiltIn VertexIndex\n"
        "OpDecorate %%out Location 0\n %%void = OpTypeVoid\n %%procedure = OpTypeFunction %%void\n"
        "%%bool = OpTypeBool\n %%uint = OpTypeInt 32 0\n %%to_in = OpTypePointer Input %%uint\n"
        "%%to_out = OpTypePointer Output %%uint\n %%in = OpVariable %%to_in Input\n"
        "%%out = OpVariable %%to_out Output\n %%factor = OpConstant %%uint 29\n");
    for (unsigned at = 0; at < DAG_BLOCKS; at++)
        text = arena_format(arena, "%s %%k%u = OpConstant %%uint %u\n", text, at, at);
    text = arena_format(
        arena,
        "%s %%main = OpFunction %%void None %%procedure\n %%entry = OpLabel\n"
        "%%seed = OpLoad %%uint %%in\n OpStore %%out %%seed\n OpBranch %%loop\n %%loop = OpLabel\n"
        "%%trip = OpPhi %%uint %%k0 %%entry %%next %%latch\n OpLoopMerge %%b%d %%latch None\n"
        "OpBranch %%b0\n",
        text, DAG_BLOCKS + 1);
    for (unsigned at = 0; at < DAG_BLOCKS; at++)
        text = arena_format(
            arena,
            "%1$s %%b%2$u = OpLabel\n %%old%2$u = OpLoad %%uint %%out\n"
            "%%up%2$u = OpIMul %%uint %%old%2$u %%factor\n %%new%2$u = OpIAdd %%uint %%up%2$u "
            "%%k%2$u\n"
            "OpStore %%out %%new%2$u\n %%bit%2$u = OpBitwiseAnd %%uint %%new%2$u %%k8\n"
            "%%clear%2$u = OpIEqual %%bool %%bit%2$u %%k0\n %3$s\n"
            "OpBranchConditional %%clear%2$u %%b%4$u %%b%5$u\n",
            text, at, at ? "" : "OpSelectionMerge %b9 None", successors[at][0], successors[at][1]);
    return arena_format(arena,
                        "%s %%b9 = OpLabel\n OpBranch %%latch\n %%latch = OpLabel\n"
                        "%%next = OpIAdd %%uint %%trip %%k1\n"
                        "%%again = OpULessThan %%bool %%next %%k%d\n"
                        "OpBranchConditional %%again %%loop %%b10\n"
                        "%%b10 = OpLabel\n OpReturn\n OpFunctionEnd\n",
                        text, DAG_TRIPS);
}

/* Validators differ in which of these they allow, so none sees them. */
static void any_forward_branches_within_a_selection_are_followed(void **state)
{
    struct reading *reading = *state;
    uint32_t random = 1;
    for (unsigned graph = 0; graph < 200; graph++) {
        uint8_t successors[DAG_BLOCKS][2];
        for (unsigned at = 0; at < 2 * DAG_BLOCKS; at++) {
            unsigned later = MIN(DAG_BLOCKS + 1 - at / 2, 2 + graph % DAG_BLOCKS);
            random = random * 1664525 + 1013904223;
            successors[at / 2][at % 2] = at / 2 + 1 + (random >> 16) % later;
        }
        size_t mark = reading->arena.used;
        struct run *run =
            prepare_run(reading, translated_unvalidated(reading, STAGE_VERTEX,
                                                        graph_text(&reading->arena, successors)));
        run_shader(run, STAGE_VERTEX, 32);
        for (uint32_t vertex = 0; vertex < 32; vertex++)
            assert_int_equal(run->outputs[vertex][4 * IR_SLOT_GENERIC],
                             walk_graph(successors, vertex));
        arena_release(&reading->arena, mark);
    }
}

static void phis_of_a_single_block_loop_swap_at_once(void **state)
{
    ASSERT_WORDS(
        results_of(*state,
                   "OpBranch %loop\n %loop = OpLabel\n"
                   "%a = OpPhi %uint %one %entry %b %loop\n %b = OpPhi %uint %ten %entry %a %loop\n"
                   "%n = OpPhi %uint %zero %entry %next %loop\n %next = OpIAdd %uint %n %one\n"
                   "%again = OpULessThan %bool %n %i\n OpLoopMerge %done %loop None\n"
                   "OpBranchConditional %again %loop %done\n"
                   "%done = OpLabel\n %result = OpIAdd %uint %a %next"),
        2, 12, 4, 14);
}

static void a_pointer_leaves_its_loop(void **state)
{
    ASSERT_WORDS(
        results_of(*state,
                   "OpBranch %loop\n %loop = OpLabel\n %n = OpPhi %uint %zero %entry %next %loop\n"
                   "%next = OpIAdd %uint %n %one\n %far = OpIAdd %uint %n %ten\n"
                   "%slot = OpAccessChain %to_word %buffer %zero %far\n"
                   "%again = OpULessThan %bool %n %i\n OpLoopMerge %done %loop None\n"
                   "OpBranchConditional %again %loop %done\n"
                   "%done = OpLabel\n OpStore %slot %next\n %result = OpCopyObject %uint %i") +
            10,
        1, 2, 3, 4);
}

static void an_arm_leaves_its_selection_early(void **state)
{
    ASSERT_WORDS(
        results_of(*state,
                   "OpSelectionMerge %done None\n OpBranchConditional %low %first %done\n"
                   "%first = OpLabel\n OpBranchConditional %odd %done %second\n"
                   "%second = OpLabel\n %sum = OpIAdd %uint %i %ten\n OpBranch %done\n"
                   "%done = OpLabel\n %result = OpPhi %uint %i %entry %two %first %sum %second"),
        10, 2, 2, 3);
}

static void a_case_falls_through_on_a_condition(void **state)
{
    ASSERT_WORDS(
        results_of(*state,
                   "OpSelectionMerge %done None\n OpSwitch %i %rest 0 %first 1 %first 3 %done\n"
                   "%first = OpLabel\n OpBranchConditional %odd %rest %done\n"
                   "%rest = OpLabel\n %start = OpPhi %uint %zero %entry %ten %first\n"
                   "%sum = OpIAdd %uint %start %i\n OpBranch %done\n"
                   "%done = OpLabel\n %result = OpPhi %uint %one %entry %ten %first %sum %rest"),
        10, 11, 2, 1);
}

static void the_continue_construct_uses_a_value_of_the_body(void **state)
{
    ASSERT_WORDS(
        results_of(
            *state,
            "OpBranch %loop\n %loop = OpLabel\n %n = OpPhi %uint %i %entry %next %latch\n"
            "OpLoopMerge %done %latch None\n OpBranch %body\n"
            "%body = OpLabel\n OpSelectionMerge %joined None\n OpBranchConditional %odd %out %in\n"
            "%out = OpLabel\n OpBranch %done\n"
            "%in = OpLabel\n %doubled = OpIMul %uint %n %two\n OpBranch %latch\n"
            "%joined = OpLabel\n OpUnreachable\n"
            "%latch = OpLabel\n %next = OpIAdd %uint %doubled %one\n"
            "%big = OpUGreaterThan %bool %next %ten\n OpBranchConditional %big %done %loop\n"
            "%done = OpLabel\n %result = OpPhi %uint %zero %out %next %latch"),
        15, 0, 11, 0);
}

static struct run *shade_quad(struct reading *reading, const char *body)
{
    struct run *run = prepare_run(
        reading,
        translated(
            reading,
            arena_format(&reading->arena,
                         "[fragment shader]\n#version 450\nout float color;\nuniform int limit;\n"
                         "void main() { int x = int(gl_FragCoord.x); color = 0.0;\n%s }\n",
                         body)));
    run_shader(run, STAGE_FRAGMENT, 4);
    assert_true(run->kept[0] && !run->kept[1]);
    return run;
}

static void a_discarded_pixel_does_not_keep_a_loop_going(void **state)
{
    shade_quad(*state, "while (true) { if (x == 1) discard; else break; }");
    shade_quad(*state, "while (x == 1) { for (int i = 0; i < 2; i++) { if (x == 1) discard; } }");
    shade_quad(*state, "if (x == 1) discard; while (x != 0) x += 2;");
    shade_quad(*state, "if (x == 1) { for (int i = 0; i <= limit; i++) discard; }");
}

static void a_discarded_pixel_helps_in_a_counted_loop(void **state)
{
    struct run *run = shade_quad(
        *state,
        "if (x == 1) discard; for (int i = 0; i < limit + 3; i++) color += dFdx(float(x * i));");
    assert_floats(run->outputs[0], FLOATS(3));
    assert_int_equal(count_of(run->world.program->shaders[STAGE_FRAGMENT], IR_BREAK_IF), 1);
}

static void plain_statements_give_plain_ir(void **state)
{
    const struct ir_shader *shader =
        translated(*state,
                   "[fragment shader]\n#version 450\nin float x;\nout float color;\n"
                   "float f() { if (x < 0.0) return 1.0; if (x > 9.0) return 2.0; return x; }\n"
                   "void main() { if (x == 4.0) discard; color = f(); }\n")
            ->shaders[STAGE_FRAGMENT];
    assert_int_equal(count_of(shader, IR_IF), 2);
    assert_int_equal(count_of(shader, IR_DISCARD_IF), 1);
    assert_int_equal(shader->variables.count, 0);
}

static void a_loop_keeps_what_it_asks_of_unrolling(void **state)
{
    static const char *const attributes[] = {"", "[[unroll]]", "[[dont_unroll]]"};
    for (size_t which = 0; which < ARRAY_LENGTH(attributes); which++) {
        const char *body =
            arena_format(&((struct reading *)*state)->arena,
                         "%s for (uint k = 0u; k < 9u; k++) results[k] = i;", attributes[which]);
        const struct ir_shader *shader =
            prepare_kernel(*state, "#extension GL_EXT_control_flow_attributes : enable", body)
                ->world.program->shaders[STAGE_COMPUTE];
        const struct ir_inst *loop = shader->insts;
        while (loop->op != IR_LOOP)
            loop++;
        assert_int_equal(loop->index, which == 1);
        assert_int_equal(loop->detail, which == 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(a_loop_keeps_what_it_asks_of_unrolling),
        READING_TEST(both_arms_may_be_one_block),
        READING_TEST(one_arm_may_go_on_into_the_other),
        READING_TEST(cases_may_share_a_block_with_each_other_and_the_default),
        READING_TEST(any_forward_branches_within_a_selection_are_followed),
        READING_TEST(phis_of_a_single_block_loop_swap_at_once),
        READING_TEST(a_pointer_leaves_its_loop),
        READING_TEST(an_arm_leaves_its_selection_early),
        READING_TEST(a_case_falls_through_on_a_condition),
        READING_TEST(the_continue_construct_uses_a_value_of_the_body),
        READING_TEST(a_discarded_pixel_does_not_keep_a_loop_going),
        READING_TEST(a_discarded_pixel_helps_in_a_counted_loop),
        READING_TEST(plain_statements_give_plain_ir),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
