/* Device addresses, variable and untyped pointers, bindless arrays, and shared memory's layouts. */
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

#define ADDRESSES                                                   \
    "#extension GL_EXT_buffer_reference2 : enable\n"                \
    "#extension GL_EXT_buffer_reference_uvec2 : enable\n"           \
    "#extension GL_EXT_scalar_block_layout : enable\n"              \
    "#extension GL_EXT_shader_atomic_int64 : enable\n"              \
    "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n" \
    "layout(push_constant) uniform P { uint64_t base; };\n"

static struct run *with_base(struct run *run, uint64_t offset)
{
    memcpy(member_words(run, "base"), &(uint64_t){RUN_ADDRESS + offset}, sizeof offset);
    return run;
}

static void a_list_is_walked_through_its_addresses(void **state)
{
    struct run *run = with_base(
        prepare_kernel(*state,
                       ADDRESSES
                       "layout(buffer_reference) buffer Node;\n"
                       "layout(buffer_reference, scalar) buffer Node { Node next; uint n; };",
                       "Node at = Node(base); for (uint k = 0u; k < i; k++) at = at.next;\n"
                       "results[i] = at.n + (uvec2(at).y << 8);"),
        0);
    for (size_t node = 0; node < 4; node++) {
        memcpy(&run->memory[8 * node], &(uint64_t){RUN_ADDRESS + 32 * (node + 1)}, 8);
        run->memory[8 * node + 2] = 1 + node;
    }
    ASSERT_WORDS(finish_kernel(run), 0x701, 0x702, 0x803, 0x804);
}

static void an_index_is_signed_and_carries(void **state)
{
    struct run *run = with_base(
        prepare_kernel(
            *state,
            ADDRESSES
            "layout(buffer_reference, buffer_reference_align = 8) buffer L { uint64_t n[]; };",
            "L(base).n[int(i) - 2] = i; int back = -3; L(base).n[back] = 7ul;\n"
            "results[i] = uint(atomicAdd(L(base).n[4u + i], 1ul << 32) >> 32);"),
        64);
    run->memory[16 + 2 * 5 + 1] = 9;
    ASSERT_WORDS(finish_kernel(run), 0, 9, 0, 0);
    ASSERT_WORDS(run->memory + 10, 7, 0, 0, 0, 1, 0, 2, 0, 3, 0);
    assert_int_equal(run->memory[16 + 2 * 5 + 1], 10);
}

static void only_the_stated_alignment_is_relied_on(void **state)
{
    for (uint32_t alignment = 1; alignment <= 4; alignment *= 2) {
        struct run *run = with_base(
            prepare_kernel(
                *state,
                arena_format(&((struct reading *)*state)->arena,
                             ADDRESSES
                             "layout(buffer_reference, scalar, buffer_reference_align = %u)"
                             " readonly buffer B { u8vec4 v[]; };",
                             alignment),
                "results[i] = pack32(B(base).v[i]) + B(base).v[0].w;"),
            alignment);
        for (unsigned at = 0; at < 16; at++)
            ((uint8_t *)run->memory)[alignment + at] = (uint8_t)at;
        ASSERT_WORDS(finish_kernel(run), 0x3020103, 0x7060507, 0xb0a090b, 0xf0e0d0f);
    }
}

#define OTHER_BUFFER                                                     \
    .interface = "%other", .decorations = "OpDecorate %other Binding 1", \
    .declarations =                                                      \
        "%other = OpVariable %to_block StorageBuffer\n %null = OpConstantNull %to_word"

static void a_variable_pointer_may_lead_into_either_buffer(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability VariablePointers", OTHER_BUFFER,
        .body =
            "%there = OpAccessChain %to_word %other %zero %i\n %low = OpULessThan %bool %i %two\n"
            "%either = OpSelect %to_word %low %place %there\n"
            "%four = OpIAdd %uint %two %two\n %beyond = OpPtrAccessChain %to_word %either %four\n"
            "%result = OpAtomicIAdd %uint %beyond %one %zero %one");
    for (uint32_t at = 0; at < 8; at++) {
        bound_words(run, 0)[at] = at;
        bound_words(run, 1)[at] = 100 + at;
    }
    ASSERT_WORDS(finish_kernel(run), 4, 5, 106, 107, 5, 6, 6, 7);
    ASSERT_WORDS(bound_words(run, 1) + 4, 104, 105, 107, 108);
}

static void a_loop_steps_a_variable_pointer(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability VariablePointers", OTHER_BUFFER,
        .body =
            "%start = OpAccessChain %to_word %other %zero %zero\n"
            "%stop = OpAccessChain %to_word %other %zero %i\n OpBranch %head\n"
            "%head = OpLabel\n %at = OpPhi %to_word %start %entry %next %head\n"
            "%sum = OpPhi %uint %zero %entry %more %head\n %n = OpLoad %uint %at\n"
            "%more = OpIAdd %uint %sum %n\n %next = OpPtrAccessChain %to_word %at %one\n"
            "%done = OpPtrEqual %bool %at %stop\n OpLoopMerge %end %head None\n"
            "OpBranchConditional %done %end %head\n %end = OpLabel\n"
            "%steps = OpPtrDiff %uint %next %start\n %is_null = OpPtrEqual %bool %start %null\n"
            "%total = OpIAdd %uint %more %steps\n %result = OpSelect %uint %is_null %zero %total");
    memcpy(bound_words(run, 1), (uint32_t[]){10, 100, 1000, 10000}, 16);
    ASSERT_WORDS(finish_kernel(run), 11, 112, 1113, 11114);
}

/* The assembler lacks these instructions, so each is given by its length and opcode. */
static void an_untyped_pointer_takes_the_type_of_its_access(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability !4473\n OpCapability Int8", .interface = "%raw",
        .decorations = "OpDecorate %raw Binding 1\n OpDecorate %bytes ArrayStride 1",
        .declarations = "%byte = OpTypeInt 8 0\n %bytes = OpTypeRuntimeArray %byte\n"
                        "%four = OpConstant %uint 4\n"
                        "!0x31141 %untyped !12 !0x51142 %untyped %raw !12 %block\n"
                        "%five = OpConstant %uint 5",
        .body =
            "%offset = OpIMul %uint %i %four\n !0x61143 %untyped %at %bytes %raw %offset\n"
            "%word = OpLoad %uint %at\n %low = OpLoad %byte %at\n %wide = OpUConvert %uint %low\n"
            "%result = OpIAdd %uint %word %wide");
    memcpy(bound_words(run, 1), (uint32_t[]){0x101, 0x202, 0x303, 0x404}, 16);
    ASSERT_WORDS(finish_kernel(run), 0x102, 0x204, 0x306, 0x408);
}

static void a_copy_of_a_given_size_moves_just_those_bytes(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability !4473", .interface = "%raw", .decorations = "OpDecorate %raw Binding 1",
        .declarations = "!0x31141 %untyped !12 !0x51142 %untyped %raw !12 %block\n"
                        "%seven = OpConstant %uint 7",
        .body = "%to = OpAccessChain %to_word %results %zero %seven\n"
                "OpCopyMemorySized %to %raw %seven\n %result = OpCopyObject %uint %i");
    memset(bound_words(run, 1), 0x55, 12);
    ASSERT_WORDS(finish_kernel(run) + 7, 0x55555555, 0x555555, 0);
}

static void newer_instructions_pass_the_validator(void **state)
{
    /* A replicated constant, a replicated composite, and OpFmaKHR. */
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability !6024\n OpCapability !6030", "OpExecutionMode %main !6023",
        .declarations = "%pair = OpTypeVector %float 2\n %ten = OpConstant %float 10\n"
                        "!0x4116d %pair %tens %ten\n %five = OpConstant %uint 5",
        .body = "%x = OpConvertUToF %float %i\n !0x4116f %pair %both %x\n"
                "!0x6114b %pair %sum %both %tens %both\n %y = OpCompositeExtract %float %sum 1\n"
                "%result = OpConvertFToU %uint %y");
    ASSERT_WORDS(finish_kernel(run), 0, 11, 22, 33);
}

static void an_array_with_no_length_is_bindless(void **state)
{
    struct run *run =
        prepare_kernel(*state,
                       "#extension GL_EXT_nonuniform_qualifier : enable\n"
                       "layout(set = 0, binding = 1) buffer B { uint data[]; } buffers[];",
                       "results[i] = buffers[nonuniformEXT(i)].data[i] + buffers[2].data[0];");
    const struct ir_program *program = run->world.program;
    assert_int_equal(program->resources.count, 3);
    bound_words(run, 1)[0] = 1;
    for (uint32_t at = 1; at < RUN_ELEMENTS; at++)
        run->elements[at][at] = 1 + at;
    run->elements[2][0] = 50;
    ASSERT_WORDS(finish_kernel(run), 51, 52, 53, 54);
}

static void an_array_too_long_for_the_tables_is_bindless(void **state)
{
    struct run *run =
        prepare_kernel(*state, "layout(set = 0, binding = 1) uniform sampler2D many[1000], few[2];",
                       "results[i] = uint(textureLod(many[700], vec2(0), 0.0).x + "
                       "textureLod(few[1], vec2(0), 0.0).x);");
    run_shader(run, STAGE_COMPUTE, 1);
    assert_int_equal(world_element(run->samples[0].resource), 700);
    assert_int_equal(world_element(run->samples[0].sampler), 700);
    assert_int_equal(world_element(run->samples[1].resource), 0);
    assert_int_equal(
        run->world.program->resources.items[world_resource(run->samples[1].resource)].element, 1);
}

static void shared_blocks_overlap(void **state)
{
    struct run *run = prepare_kernel(
        *state,
        "#extension GL_EXT_shared_memory_block : enable\n"
        "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
        "shared Words { uint words[2]; }; shared Bytes { layout(offset = 4) uint8_t bytes[4]; };",
        "bytes[i] = uint8_t(i + 1u); barrier(); results[i] = words[1];");
    ASSERT_WORDS(finish_kernel(run), 0x04030201, 0x04030201);
}

static void shared_memory_is_cleared_if_it_asks(void **state)
{
    struct run *run = prepare_kernel(
        *state, "#extension GL_EXT_null_initializer : enable\nshared uint counts[37] = {};",
        "for (uint k = 0u; k < 37u; k++) results[i] += counts[k] + 1u;");
    for (uint32_t at = 0; at < run->world.program->resources.count; at++) {
        if (run->world.program->resources.items[at].kind == IR_RESOURCE_SHARED)
            memset(run->world.buffers[at].words, 1, 256);
    }
    ASSERT_WORDS(finish_kernel(run), 37, 37, 37, 37);
}

static void floats_have_atomic_extremes(void **state)
{
    struct run *run = prepare_kernel(
        *state,
        "#extension GL_EXT_shader_atomic_float2 : enable\nlayout(set = 0, binding = 1) buffer B { "
        "float least, most; };",
        "atomicMin(least, 1.0 - float(i)); atomicMax(most, float(i)); results[i] = 0u;");
    finish_kernel(run);
    assert_floats(bound_words(run, 1), FLOATS(-2, 3));
}

static void a_copy_may_have_another_size_in_each_invocation(void **state)
{
    /* Invocation i copies 3 * i bytes to word 4 + 3 * i. */
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability !4473", .interface = "%raw", .decorations = "OpDecorate %raw Binding 1",
        .declarations = "!0x31141 %untyped !12 !0x51142 %untyped %raw !12 %block\n"
                        "%four = OpConstant %uint 4",
        .body = "%size = OpIMul %uint %i %three\n %word = OpIAdd %uint %size %four\n"
                "%to = OpAccessChain %to_word %results %zero %word\n"
                "OpCopyMemorySized %to %raw %size\n %result = OpCopyObject %uint %i");
    memcpy(bound_words(run, 1), (uint32_t[]){0x44332211, 0x88776655, 0xccbbaa99}, 12);
    ASSERT_WORDS(finish_kernel(run) + 4, 0, 0, 0, 0x332211, 0, 0, 0x44332211, 0x6655, 0, 0x44332211,
                 0x88776655, 0x99, 0);
}

static void what_holds_an_address_need_not_say_whether_it_aliases(void **state)
{
    const char *name = assemble(
        *state,
        "OpCapability Shader\n OpCapability PhysicalStorageBufferAddresses\n"
        "OpExtension \"SPV_KHR_physical_storage_buffer\"\n"
        "OpMemoryModel PhysicalStorageBuffer64 GLSL450\n OpEntryPoint GLCompute %main \"main\"\n"
        "OpExecutionMode %main LocalSize 1 1 1\n OpDecorate %promised Restrict\n"
        "%void = OpTypeVoid\n %uint = OpTypeInt 32 0\n %pair = OpTypeVector %uint 2\n"
        "%address = OpTypePointer PhysicalStorageBuffer %uint\n"
        "%holder = OpTypePointer Function %address\n %procedure = OpTypeFunction %void\n"
        "%taker = OpTypeFunction %void %address %address %holder\n"
        "%low = OpConstant %uint 0xffffffc0\n %high = OpConstant %uint 7\n"
        "%bits = OpConstantComposite %pair %low %high\n"
        "%put = OpFunction %void None %taker\n %plain = OpFunctionParameter %address\n"
        "%promised = OpFunctionParameter %address\n %held = OpFunctionParameter %holder\n"
        "%first = OpLabel\n %to = OpLoad %address %held\n OpStore %to %high Aligned 4\n"
        "OpReturn\n OpFunctionEnd\n"
        "%main = OpFunction %void None %procedure\n %entry = OpLabel\n"
        "%variable = OpVariable %holder Function\n %at = OpBitcast %address %bits\n"
        "OpStore %variable %at\n %done = OpFunctionCall %void %put %at %at %variable\n"
        "OpReturn\n OpFunctionEnd\n");
    struct run *run = prepare_run(*state, translated_file(*state, name));
    run_shader(run, STAGE_COMPUTE, 1);
    assert_int_equal(run->memory[0], 7);
}

static void only_shared_memory_that_the_entry_point_uses_is_cleared(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
            .interface = "%near",
            .declarations =
                "%many = OpConstant %uint 1000\n %row = OpTypeArray %uint %many\n"
                "%to_row = OpTypePointer Workgroup %row\n %to_one = OpTypePointer Workgroup %uint\n"
                "%zeros = OpConstantNull %row\n %none = OpConstantNull %uint\n"
                "%far = OpVariable %to_row Workgroup %zeros\n %near = OpVariable %to_one Workgroup "
                "%none\n"
                "%getter = OpTypeFunction %uint\n"
                "%uncalled = OpFunction %uint None %getter\n %a = OpLabel\n"
                "%all = OpLoad %row %far\n OpReturnValue %zero\n OpFunctionEnd\n"
                "%called = OpFunction %uint None %getter\n %b = OpLabel\n"
                "%value = OpLoad %uint %near\n OpReturnValue %value\n OpFunctionEnd",
            .body = "%result = OpFunctionCall %uint %called");
    const struct ir_program *program = run->world.program;
    assert_int_equal(program->resources.items[1].kind, IR_RESOURCE_SHARED);
    assert_int_equal(program->resources.items[1].size, 16);
    assert_int_equal(count_of(program->shaders[STAGE_COMPUTE], IR_STORE_MEMORY), 2);
}

static void non_uniform_counts_only_where_the_entry_point_uses_it(void **state)
{
    static const char *const decorations[] = {"OpDecorate %elsewhere NonUniform",
                                              "OpDecorate %at NonUniform"};
    for (unsigned which = 0; which < 2; which++) {
        struct run *run = ASSEMBLED_KERNEL(
            "OpCapability ShaderNonUniform", .interface = "%many",
            .decorations = decorations[which],
            .declarations = "%blocks = OpTypeArray %block %two\n %to_blocks = OpTypePointer "
                            "StorageBuffer %blocks\n"
                            "%many = OpVariable %to_blocks StorageBuffer\n"
                            "%uncalled = OpFunction %void None %procedure\n %a = OpLabel\n"
                            "%elsewhere = OpCopyObject %uint %one\n OpReturn\n OpFunctionEnd",
            .body =
                "%at = OpAccessChain %to_word %many %i %zero %zero\n %result = OpLoad %uint %at");
        assert_int_equal(count_of(run->world.program->shaders[STAGE_COMPUTE], IR_LOOP), which);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(a_list_is_walked_through_its_addresses),
        READING_TEST(an_index_is_signed_and_carries),
        READING_TEST(only_the_stated_alignment_is_relied_on),
        READING_TEST(a_variable_pointer_may_lead_into_either_buffer),
        READING_TEST(a_loop_steps_a_variable_pointer),
        READING_TEST(an_untyped_pointer_takes_the_type_of_its_access),
        READING_TEST(a_copy_of_a_given_size_moves_just_those_bytes),
        READING_TEST(newer_instructions_pass_the_validator),
        READING_TEST(an_array_with_no_length_is_bindless),
        READING_TEST(an_array_too_long_for_the_tables_is_bindless),
        READING_TEST(shared_blocks_overlap),
        READING_TEST(shared_memory_is_cleared_if_it_asks),
        READING_TEST(floats_have_atomic_extremes),
        READING_TEST(a_copy_may_have_another_size_in_each_invocation),
        READING_TEST(what_holds_an_address_need_not_say_whether_it_aliases),
        READING_TEST(only_shared_memory_that_the_entry_point_uses_is_cleared),
        READING_TEST(non_uniform_counts_only_where_the_entry_point_uses_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
