/* Decorations, operands and execution modes: each is honoured, changes nothing, or is refused. */
#include "ir/evaluate.h"
#include "passes/passes.h"
#include "rules/matcher.h"
#include "tests/compiler/spirv/running.h"

#include <math.h>

/* Parts of a fragment shader. It has the inputs %x and %y, the output %out, and two blocks of two
 * words, %a and %b, whose first words are %a0 and %b0. */
struct parts {
    const char *capabilities, *modes, *decorations, *body;
};

static struct ir_program *module_of(struct reading *reading, struct parts parts)
{
    return translated_unvalidated(
        reading, STAGE_FRAGMENT,
        arena_format(
            &reading->arena,
            "OpCapability Shader\n %s\n %%glsl = OpExtInstImport \"GLSL.std.450\"\n"
            "OpMemoryModel Logical GLSL450\n OpEntryPoint Fragment %%main \"main\" %%in %%out\n "
            "%s\n"
            "OpDecorate %%in Location 0\n OpDecorate %%in Flat\n OpDecorate %%out Location 0\n"
            "OpDecorate %%block BufferBlock\n OpMemberDecorate %%block 0 Offset 0\n"
            "OpMemberDecorate %%block 1 Offset 4\n OpDecorate %%a Binding 0\n"
            "OpDecorate %%b Binding 1\n OpDecorate %%image Binding 2\n %s\n"
            "%%void = OpTypeVoid\n %%procedure = OpTypeFunction %%void\n %%bool = OpTypeBool\n"
            "%%float = OpTypeFloat 32\n %%uint = OpTypeInt 32 0\n %%pair = OpTypeVector %%float 2\n"
            "%%block = OpTypeStruct %%float %%float\n %%to_block = OpTypePointer Uniform %%block\n"
            "%%to_word = OpTypePointer Uniform %%float\n %%to_in = OpTypePointer Input %%pair\n"
            "%%row = OpTypeImage %%float 1D 0 0 0 2 R32f\n"
            "%%to_row = OpTypePointer UniformConstant %%row\n"
            "%%image = OpVariable %%to_row UniformConstant\n"
            "%%to_out = OpTypePointer Output %%float\n %%in = OpVariable %%to_in Input\n"
            "%%out = OpVariable %%to_out Output\n %%a = OpVariable %%to_block Uniform\n"
            "%%b = OpVariable %%to_block Uniform\n %%first = OpConstant %%uint 0\n"
            "%%device = OpConstant %%uint 1\n %%unknown = OpConstant %%uint 0x10000\n"
            "%%zero = OpConstant %%float 0\n %%one = OpConstant %%float 1\n"
            "%%main = OpFunction %%void None %%procedure\n %%entry = OpLabel\n"
            "%%both = OpLoad %%pair %%in\n %%x = OpCompositeExtract %%float %%both 0\n"
            "%%y = OpCompositeExtract %%float %%both 1\n"
            "%%a0 = OpAccessChain %%to_word %%a %%first\n"
            "%%b0 = OpAccessChain %%to_word %%b %%first\n %s\n OpReturn\n OpFunctionEnd\n",
            parts.capabilities ?: "", parts.modes ?: "", parts.decorations ?: "",
            parts.body ?: ""));
}

#define MODULE(...) module_of(*state, (struct parts){__VA_ARGS__})

static struct ir_program *optimised(struct reading *reading, struct ir_program *program)
{
    struct options options = default_options();
    struct rule_table *book = NEW(&reading->arena, struct rule_table);
    rule_table_add_built_in(&reading->arena, book);
    struct pass_optimiser optimiser = {.options = &options,
                                       .rules = rule_matcher_create(&reading->arena, book, NULL)};
    pass_optimise_program(&reading->arena, &optimiser, program);
    return program;
}

#define LEFT(op, ...) count_of(optimised(*state, MODULE(__VA_ARGS__))->shaders[STAGE_FRAGMENT], op)

#define RELOAD(operands)                                                             \
    "%old = OpLoad %float %a0\n OpStore %b0 %x\n %new = OpLoad %float %a0 " operands \
    "\n %sum = OpFAdd %float %old %new\n OpStore %out %sum"

static void only_restrict_keeps_blocks_apart(void **state)
{
    assert_int_equal(LEFT(IR_LOAD_MEMORY, .decorations = "OpDecorate %a Restrict", RELOAD("")), 1);
    assert_int_equal(LEFT(IR_LOAD_MEMORY, .decorations = "OpDecorate %a NonWritable", RELOAD("")),
                     2);
    assert_int_equal(LEFT(IR_LOAD_MEMORY,
                          .decorations = "OpDecorate %a Aliased\n OpMemberDecorate %block 0 "
                                         "Restrict\n OpMemberDecorate %block 1 Restrict\n"
                                         "OpDecorate %b Aliased",
                          RELOAD("")),
                     2);
}

static void volatile_accesses_all_stay(void **state)
{
    assert_int_equal(
        LEFT(IR_LOAD_MEMORY, .decorations = "OpDecorate %a Restrict", RELOAD("Volatile")), 2);
    assert_int_equal(LEFT(IR_STORE_MEMORY, .body = "OpStore %a0 %x\n OpStore %a0 %y"), 1);
    assert_int_equal(LEFT(IR_STORE_MEMORY, .body = "OpStore %a0 %x Volatile\n OpStore %a0 %y"), 2);
    assert_int_equal(
        LEFT(IR_STORE_MEMORY, .body = "OpCopyMemory %a0 %b0 Volatile\n OpStore %a0 %y"), 2);
    const char *second_operand = "OpCopyMemory %a0 %b0 Aligned 4 Volatile\n OpStore %a0 %y";
    assert_int_equal(LEFT(IR_STORE_MEMORY, .body = second_operand), 1);
    assert_int_equal(LEFT(IR_LOAD_MEMORY, .body = second_operand), 1);
    assert_int_equal(LEFT(IR_LOAD_MEMORY, .decorations = "OpMemberDecorate %block 1 Volatile",
                          "%whole = OpLoad %block %a"),
                     1);
    assert_int_equal(LEFT(IR_LOAD_IMAGE, .decorations = "OpDecorate %image Volatile",
                          "%handle = OpLoad %row %image\n %copy = OpCopyObject %row %handle\n"
                          "%texel = OpImageRead %float %copy %first"),
                     1);
}

static void the_vulkan_memory_model_makes_accesses_coherent(void **state)
{
    const struct ir_resource *resources =
        MODULE(.body = "%v = OpLoad %float %a0 MakePointerVisible|NonPrivatePointer %device\n"
                       "OpStore %b0 %v\n %handle = OpLoad %row %image\n"
                       "OpImageWrite %handle %first %v MakeTexelAvailable|NonPrivateTexel %device")
            ->resources.items;
    ASSERT_WORDS(((uint32_t[]){resources[1].access, resources[2].access, resources[3].access}),
                 IR_COHERENT, 0, IR_COHERENT);
}

static uint32_t output_for(struct reading *reading, struct ir_program *program, uint32_t x)
{
    struct run *run = prepare_run(reading, optimised(reading, program));
    run->inputs[0][4 * IR_SLOT_GENERIC] = x;
    run_shader(run, STAGE_FRAGMENT, 1);
    return run->outputs[0][0];
}

#define NAN_GIVES_ONE(...) \
    assert_int_equal(output_for(*state, MODULE(__VA_ARGS__), ir_as_bits(NAN)), IR_FLOAT_ONE)

static void rules_for_nan_survive_optimisation(void **state)
{
    NAN_GIVES_ONE(.body = "%low = OpExtInst %float %glsl NMin %x %one\n"
                          "%r = OpExtInst %float %glsl NMax %low %zero\n OpStore %out %r");
    NAN_GIVES_ONE(.body = "%r = OpExtInst %float %glsl NClamp %one %x %x\n OpStore %out %r");
    NAN_GIVES_ONE(.body = "%is = OpFUnordEqual %bool %x %y\n"
                          "%r = OpSelect %float %is %one %zero\n OpStore %out %r");
    NAN_GIVES_ONE(.modes = "OpExecutionMode %main SignedZeroInfNanPreserve 32",
                  .body = "%r = OpExtInst %float %glsl Step %y %x\n OpStore %out %r");
}

static void a_half_that_is_denormal_is_flushed_on_request(void **state)
{
    const char *body = "%bits = OpBitcast %uint %x\n"
                       "%halves = OpExtInst %pair %glsl UnpackHalf2x16 %bits\n"
                       "%r = OpCompositeExtract %float %halves 0\n OpStore %out %r";
    const char *flush = "OpExecutionMode %main DenormFlushToZero 16";
    assert_int_equal(output_for(*state, MODULE(.body = body), 0x8001), ir_as_bits(-0x1p-24f));
    assert_int_equal(output_for(*state, MODULE(.modes = flush, .body = body), 0x8001), IR_SIGN_BIT);
    assert_int_equal(output_for(*state, MODULE(.modes = flush, .body = body), 0x0400),
                     ir_as_bits(0x1p-14f));
}

/* glslang decorates the arithmetic around a precise fma, but not the fma. */
static void fma_stays_whole_beside_anything_precise(void **state)
{
    const struct ir_program *program =
        MODULE(.decorations = "OpDecorate %r NoContraction",
               "%fused = OpExtInst %float %glsl Fma %x %y %x\n %r = OpFAdd %float %fused %y");
    assert_int_equal(count_of(program->shaders[STAGE_FRAGMENT], IR_FFMA), 1);
}

static void coverage_after_the_depth_test_needs_that_test_first(void **state)
{
    const struct ir_program *program = MODULE(.modes = "OpExecutionMode %main PostDepthCoverage");
    assert_true(program->fragment.post_depth_coverage && program->fragment.early_tests);
}

static void hints_and_promises_change_nothing(void **state)
{
    const struct ir_shader *plain = MODULE(.body = RELOAD(""))->shaders[STAGE_FRAGMENT];
    const struct ir_shader *hinted =
        MODULE("OpCapability Int64", "OpExecutionMode %main DepthLess",
               "OpDecorate %sum RelaxedPrecision\n OpDecorate %new Uniform\n OpDecorate %b "
               "NonReadable\n OpDecorateString %in UserSemantic \"COLOR\"\n"
               "OpDecorateId %a CounterBuffer %b",
               RELOAD("Aligned|Nontemporal 4"))
            ->shaders[STAGE_FRAGMENT];
    assert_int_equal(hinted->count, plain->count);
    assert_memory_equal(hinted->insts, plain->insts, plain->count * sizeof *plain->insts);
}

struct attempt {
    struct reading *reading;
    struct parts parts;
};

static void attempt_module(void *argument)
{
    const struct attempt *attempt = argument;
    module_of(attempt->reading, attempt->parts);
}

static const char *refusal_of(struct reading *reading, struct parts parts)
{
    return arena_attempt(&reading->arena, attempt_module, &(struct attempt){reading, parts}) ?: "";
}

#define REFUSED(what, ...) \
    assert_string_equal(refusal_of(*state, (struct parts){__VA_ARGS__}), what " is not supported")

/* In the assembler, !N is the word N. */
static void the_rest_is_refused_by_name(void **state)
{
    REFUSED("the capability Kernel", .capabilities = "OpCapability Kernel");
    REFUSED("the capability 999999", .capabilities = "OpCapability !999999");
    REFUSED("the execution mode ContractionOff", .modes = "OpExecutionMode %main ContractionOff");
    REFUSED("the decoration PassthroughNV", .decorations = "OpDecorate %in PassthroughNV");
    REFUSED("the decoration 999999", .decorations = "OpDecorate %x !999999");
    REFUSED("the decoration SaturatedConversion",
            .decorations = "OpDecorate %group SaturatedConversion\n %group = OpDecorationGroup\n"
                           "OpGroupDecorate %group %y");
    REFUSED("the decoration CPacked", .decorations = "OpMemberDecorate %block 1 CPacked");
    REFUSED("the memory operand NoAliasINTELMask",
            .body = "%v = OpLoad %float %a0 NoAliasINTELMask %first");
    REFUSED("the image operand 0x40000000",
            .body = "%handle = OpLoad %row %image\n OpImageWrite %handle %first %x !0x40000000");
    REFUSED("the memory semantics 0x10000", .body = "OpMemoryBarrier %device %unknown");
    REFUSED("the loop control 0x40000000",
            .body = "OpBranch %loop\n %loop = OpLabel\n OpLoopMerge %end %loop !0x40000000\n"
                    "OpBranch %loop\n %end = OpLabel");
}

static void what_is_not_used_is_not_refused(void **state)
{
    const struct parts parts = {.decorations = "OpDecorate %image BindlessImageNV"};
    assert_string_equal(refusal_of(*state, parts), "");
    REFUSED("the decoration BindlessImageNV", .decorations = parts.decorations,
            "%handle = OpLoad %row %image");
}

static uint32_t sample_mask_with(struct reading *reading, const char *body, bool sample_shading)
{
    struct input_program input =
        *load_text(reading, arena_format(&reading->arena,
                                         "[fragment shader]\n#version 450\nsample in float fine;\n"
                                         "layout(location = 0) out ivec2 mask;\n"
                                         "void main() { mask.x = gl_SampleMaskIn[0]; %s }\n",
                                         body));
    input.sample_shading = sample_shading;
    struct run *run = prepare_run(reading, translated_input(reading, &input));
    run->systems[IR_COVERAGE] = 0xd;
    run->systems[IR_SAMPLE_ID] = 2;
    run_shader(run, STAGE_FRAGMENT, 1);
    return run->outputs[0][0];
}

static void an_invocation_for_one_sample_covers_only_that(void **state)
{
    assert_int_equal(sample_mask_with(*state, "", false), 0xd);
    assert_int_equal(sample_mask_with(*state, "", true), 4);
    assert_int_equal(sample_mask_with(*state, "mask.y = gl_SampleID;", false), 4);
    assert_int_equal(sample_mask_with(*state, "mask.y = int(gl_SamplePosition.x);", false), 4);
    assert_int_equal(
        sample_mask_with(*state, "bool no = false; if (no) mask.y = int(fine);", false), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(only_restrict_keeps_blocks_apart),
        READING_TEST(volatile_accesses_all_stay),
        READING_TEST(the_vulkan_memory_model_makes_accesses_coherent),
        READING_TEST(rules_for_nan_survive_optimisation),
        READING_TEST(a_half_that_is_denormal_is_flushed_on_request),
        READING_TEST(fma_stays_whole_beside_anything_precise),
        READING_TEST(coverage_after_the_depth_test_needs_that_test_first),
        READING_TEST(hints_and_promises_change_nothing),
        READING_TEST(the_rest_is_refused_by_name),
        READING_TEST(what_is_not_used_is_not_refused),
        READING_TEST(an_invocation_for_one_sample_covers_only_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
