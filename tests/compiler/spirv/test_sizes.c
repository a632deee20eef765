/* Types of 8, 16 and 64 bits: their arithmetic, and their places in memory and in interfaces. */
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

#define SIZED                                                       \
    "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n" \
    "#extension GL_EXT_scalar_block_layout : enable\n"

/* The expression is of `i`, which the translator cannot fold. */
static const uint32_t *results_of(struct reading *reading, const char *expression)
{
    return finish_kernel(prepare_kernel(
        reading, SIZED, arena_format(&reading->arena, "results[i] = uint(%s);", expression)));
}

#define GIVES(expression, ...) ASSERT_WORDS(results_of(*state, expression), __VA_ARGS__)

static void integers_wrap_and_extend_at_their_own_size(void **state)
{
    GIVES("uint8_t(i) + uint8_t(254)", 254, 255, 0, 1);
    GIVES("int8_t(126u + i)", 126, 127, -128, -127);
    GIVES("int16_t(-7) % int16_t(i + 2u)", 1, 2, 1, 3);
    GIVES("int16_t(0x8000) >> uint8_t(i)", -32768, -16384, -8192, -4096);
    GIVES("(uint64_t(i) * 0x180000000ul) >> 32ul", 0, 1, 3, 4);
    GIVES("sign(int64_t(i) - 1l)", -1, 0, 1, 1);
    GIVES("findMSB(uint64_t(i) << 40)", -1, 40, 41, 41);
    GIVES("findMSB(-(int64_t(i) << 31) - 1l)", -1, 31, 32, 32);
    GIVES("findLSB(uint64_t(i) << 31)", -1, 31, 32, 31);
    GIVES("bitCount(~uint64_t(i))", 64, 63, 63, 62);
    GIVES("bitCount(int8_t(-1) << i)", 8, 7, 6, 5);
}

static void floats_round_at_their_own_size(void **state)
{
    GIVES("float16_t(2048u + i)", 2048, 2048, 2050, 2052);
    GIVES("(double(i) + 1e15lf) - 1e15lf", 0, 1, 2, 3);
    GIVES("mix(4.0lf, 8.0lf, double(i) / 4.0lf)", 4, 5, 6, 7);
    GIVES("step(2.0hf, float16_t(i))", 0, 0, 1, 1);
    GIVES("ldexp(ldexp(3.0lf, 1000 + int(i)), -1000)", 3, 6, 12, 24);
    GIVES("100.0hf * atan(float16_t(i))", 0, 78, 110, 124);
    GIVES("isinf(float16_t(i) * 30000.0hf)", 0, 0, 0, 1);
    /* The last two are denormal. */
    ASSERT_WORDS(finish_kernel(prepare_kernel(
                     *state, SIZED,
                     "int e; double x = unpackDouble2x32(1.0lf).y > i ? packDouble2x32(uvec2(0, "
                     "0x300000u >> i)) : 0.0lf; double f = frexp(x, e);\n"
                     "results[i] = uint(f * 100.0) * 10000u + uint(-e);")),
                 501019, 751021, 751022, 751023);
}

static void casts_put_the_lowest_part_first(void **state)
{
    GIVES("pack32(u8vec4(1, 2, i, 4))", 0x4000201, 0x4010201, 0x4020201, 0x4030201);
    GIVES("unpack8(0x44332211u + 0u * i)[i]", 0x11, 0x22, 0x33, 0x44);
    GIVES("unpack16(0x4444333322221111ul + i)[i]", 0x1111, 0x2222, 0x3333, 0x4444);
    GIVES("pack64(u16vec4(1, 2, i, 4)) >> 24", 0x4000000, 0x4000100, 0x4000200, 0x4000300);
    GIVES("packFloat2x16(f16vec2(1, i))", 0x3c00, 0x3c003c00, 0x40003c00, 0x42003c00);
}

static void variables_and_phis_keep_their_size(void **state)
{
    struct run *run = prepare_kernel(
        *state,
        SIZED "struct S { uint8_t a; u64vec2 b; float16_t c; };\n"
              "const uint8_t table[20] = uint8_t[](uint8_t(9), uint8_t(8), uint8_t(7), uint8_t(6),"
              "uint8_t(5), uint8_t(4), uint8_t(3), uint8_t(2), uint8_t(1), uint8_t(0), uint8_t(9),"
              "uint8_t(8), uint8_t(7), uint8_t(6), uint8_t(5), uint8_t(4), uint8_t(3), uint8_t(2),"
              "uint8_t(1), uint8_t(0));\n"
              "uint64_t triple(uint64_t x) { if (x == 0ul) return 1ul << 32; return 3ul * x; }",
        "S s[4]; for (uint k = 0; k < 4u; k++) s[k] = S(table[k * 5u], u64vec2(0), float16_t(k));\n"
        "s[i].b[i % 2u] = triple(uint64_t(i) << 32);\n"
        "results[i] = s[i].a * 100u + uint(s[i].b[i % 2u] >> 32) * 10u + uint(s[i].c);");
    ASSERT_WORDS(finish_kernel(run), 910, 431, 962, 493);
}

static void a_wide_selector_has_wide_literals(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability Int64",
        .declarations = "%long = OpTypeInt 64 0\n %far = OpConstant %long 0x100000000",
        .body = "%wide = OpUConvert %long %i\n %selector = OpIMul %long %wide %far\n"
                "OpSelectionMerge %end None\n OpSwitch %selector %end 0x200000000 %case\n"
                "%case = OpLabel\n %inner = OpIAdd %long %selector %wide\n OpBranch %end\n"
                "%end = OpLabel\n %both = OpPhi %long %far %entry %inner %case\n"
                "%result = OpUConvert %uint %both");
    ASSERT_WORDS(finish_kernel(run), 0, 0, 2, 0);
}

static void sized_values_leave_a_loop_with_no_phi(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability Int64\n OpCapability Int8",
        .declarations =
            "%long = OpTypeInt 64 0\n %byte = OpTypeInt 8 0\n %far = OpConstant %uint 40",
        .body = "OpBranch %head\n %head = OpLabel\n %n = OpPhi %uint %zero %entry %next %head\n"
                "%next = OpIAdd %uint %n %one\n %wide = OpUConvert %long %next\n"
                "%high = OpShiftLeftLogical %long %wide %far\n %small = OpUConvert %byte %n\n"
                "%done = OpIEqual %bool %n %i\n OpLoopMerge %end %head None\n"
                "OpBranchConditional %done %end %head\n %end = OpLabel\n"
                "%back = OpShiftRightLogical %long %high %far\n %a = OpUConvert %uint %back\n"
                "%b = OpUConvert %uint %small\n %result = OpIAdd %uint %a %b");
    ASSERT_WORDS(finish_kernel(run), 1, 3, 5, 7);
}

static void a_conversion_rounds_as_it_is_decorated(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability StorageBuffer16BitAccess", .interface = "%other",
        .decorations = "OpDecorate %h FPRoundingMode RTZ\n OpDecorate %other Binding 1\n"
                       "OpDecorate %one_half Block\n OpMemberDecorate %one_half 0 Offset 0",
        .declarations = "%half = OpTypeFloat 16\n %one_half = OpTypeStruct %half\n"
                        "%to_other = OpTypePointer StorageBuffer %one_half\n"
                        "%to_half = OpTypePointer StorageBuffer %half\n"
                        "%other = OpVariable %to_other StorageBuffer\n %x = OpConstant %float 2051",
        .body = "%h = OpFConvert %half %x\n %at = OpAccessChain %to_half %other %zero\n"
                "OpStore %at %h\n %result = OpCopyObject %uint %i");
    finish_kernel(run);
    assert_true(ir_float_value(IR_16_BIT, *bound_words(run, 1)) == 2050);
}

/* A record has 22 bytes, so every other one begins in the middle of a word. */
#define RECORDS                                                                      \
    SIZED "struct R { uint16_t a; u8vec3 b; uint8_t c[5]; u16vec4 d; u8vec4 e; };\n" \
          "layout(scalar, binding = 2) buffer Out { R copies[]; };\n"

static void narrow_records_are_copied_byte_for_byte(void **state)
{
    static const char *const sources[] = {"buffer", "readonly buffer", "uniform"};
    for (size_t which = 0; which < ARRAY_LENGTH(sources); which++) {
        struct run *run = prepare_kernel(
            *state,
            arena_format(&((struct reading *)*state)->arena,
                         RECORDS "layout(scalar, binding = 1) %s In { R records[8]; };\n"
                                 "shared uint8_t odd; shared R held[4];",
                         sources[which]),
            "odd = uint8_t(0); held[i] = records[i]; copies[i + 1u] = held[i];\n"
            "if (i == 0u) copies[5] = records[5];\n"
            "results[i] = records[3].c[i] * 1000u + records[i].b.z;");
        uint8_t *from = (uint8_t *)bound_words(run, 1), *to = (uint8_t *)bound_words(run, 2);
        for (unsigned at = 0; at < 200; at++)
            from[at] = (uint8_t)at;
        memset(to, 0xee, 200);
        ASSERT_WORDS(finish_kernel(run), 71004, 72026, 73048, 74070);
        assert_memory_equal(to + 22, from, 88);
        assert_memory_equal(to + 110, from + 110, 22);
        assert_int_equal(to[21] & to[132], 0xee);
    }
}

static void aligned_narrow_vectors_move_as_words(void **state)
{
    struct run *run = prepare_kernel(*state, SIZED "layout(binding = 1) buffer B { f16vec4 v[]; };",
                                     "v[i] *= 2.0hf; results[i] = 0u;");
    const struct ir_shader *shader = run->world.program->shaders[STAGE_COMPUTE];
    assert_int_equal(count_of(shader, IR_LOAD_MEMORY), 1);
    assert_int_equal(count_of(shader, IR_STORE_MEMORY), 2);
}

static void doubles_take_two_words_of_an_interface(void **state)
{
    const struct ir_program *program =
        translated(*state, "[vertex shader]\n#version 450\nlayout(location = 0) in dvec3 a;\n"
                           "layout(location = 1) in float b; uniform float f; uniform dmat2 m;\n"
                           "layout(location = 0) out dvec3 v; out float w; void main() { w = b * "
                           "f; v = a.zyx * m[1].x; }\n");
    assert_int_equal(symbol_named(program, "b")->offset, 8);
    assert_int_equal(symbol_named(program, "m")->offset, 8);
    assert_int_equal(symbol_named(program, "m")->matrix_stride, 16);
    struct run *run = prepare_run(*state, program);
    memcpy(run->inputs[0], (double[]){1, 2, 0x1.0000000001p0}, 24);
    memcpy(member_words(run, "m"), (double[]){0, 0, 3, 0}, 32);
    run_shader(run, STAGE_VERTEX, 1);
    assert_memory_equal(&run->outputs[0][4 * IR_SLOT_GENERIC],
                        ((double[]){3 * 0x1.0000000001p0, 6, 3}), 24);
}

static void narrow_varyings_travel_as_words(void **state)
{
    write_file(*state, "a.vert",
               "#version 450\n" SIZED "layout(location = 0) in f16vec2 a;\n"
               "layout(location = 0) out f16vec2 v; layout(location = 1) out int16_t n;\n"
               "void main() { v = a.yx * 3.0hf; n = -int16_t(a.y); }\n");
    struct run *run = prepare_run(*state, translated_file(*state, "a.vert"));
    run_shader(run, STAGE_VERTEX, 1);
    assert_floats(&run->outputs[0][4 * IR_SLOT_GENERIC], FLOATS(3, 0));
    assert_int_equal(run->outputs[0][4 * IR_SLOT_GENERIC + 4], UINT32_MAX);
}

static void bit_fields_exist_at_every_size(void **state)
{
    /* Fields of 0, 20, 40 and 60 bits. */
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability Int64\n OpCapability Int8",
        .declarations =
            "%long = OpTypeInt 64 0\n %byte = OpTypeInt 8 0\n"
            "%twenty = OpConstant %uint 20\n %ones = OpConstant %long 0xffffffffffffffff\n"
            "%none = OpConstant %long 0",
        .body = "%width = OpIMul %uint %i %twenty\n"
                "%field = OpBitFieldInsert %long %none %ones %three %width\n"
                "%back = OpBitFieldUExtract %long %field %two %width\n"
                "%reversed = OpBitReverse %long %back\n %count = OpBitCount %uint %reversed\n"
                "%small = OpUConvert %byte %i\n %flipped = OpBitReverse %byte %small\n"
                "%high = OpUConvert %uint %flipped\n %result = OpIAdd %uint %count %high");
    ASSERT_WORDS(finish_kernel(run), 0, 128 + 19, 64 + 39, 192 + 59);
}

#define HALVES "OpCapability Float16\n OpCapability RoundingModeRTZ\n OpCapability DenormPreserve"
#define NARROWED                                                               \
    .declarations = "%half = OpTypeFloat 16\n %start = OpConstant %uint 2048", \
    .body = "%n = OpIAdd %uint %i %start\n %x = OpConvertUToF %float %n\n"     \
            "%h = OpFConvert %half %x\n %result = OpConvertFToU %uint %h"

static void float_controls_are_honoured(void **state)
{
    ASSERT_WORDS(finish_kernel(ASSEMBLED_KERNEL(HALVES, NARROWED)), 2048, 2048, 2050, 2052);
    ASSERT_WORDS(finish_kernel(ASSEMBLED_KERNEL(HALVES, "OpExecutionMode %main RoundingModeRTZ 16",
                                                NARROWED)),
                 2048, 2048, 2050, 2050);
    struct run *run =
        ASSEMBLED_KERNEL(HALVES, "OpExecutionMode %main DenormPreserve 32",
                         .body = "%x = OpBitcast %float %i\n %y = OpFAdd %float %x %x\n"
                                 "%result = OpBitcast %uint %y");
    ASSERT_WORDS(finish_kernel(run), 0, 2, 4, 6);
}

static bool is_exact(struct run *run, unsigned op)
{
    const struct ir_inst *inst = run->world.program->shaders[STAGE_COMPUTE]->insts;
    while (inst->op != op)
        inst++;
    return inst->flags & IR_EXACT;
}

/* OpExecutionModeId with FPFastMathDefault for halves, and a sum of floats and a product of halves.
 */
#define FAST_MATH(mask)                                                                         \
    ASSEMBLED_KERNEL("OpCapability Float16\n OpCapability !6029",                               \
                     "!0x5014b %main !6028 %half %mask",                                        \
                     .declarations = "%half = OpTypeFloat 16\n %mask = OpConstant %uint " mask, \
                     .body = "%x = OpConvertUToF %float %i\n %y = OpFAdd %float %x %x\n"        \
                             "%h = OpFConvert %half %y\n %square = OpFMul %half %h %h\n"        \
                             "%result = OpConvertFToU %uint %square")

static void fast_math_defaults_hold_for_their_own_size(void **state)
{
    struct run *run = FAST_MATH("0x7000e");
    assert_true(is_exact(run, IR_FMUL) && !is_exact(run, IR_FADD));
    assert_false(is_exact(FAST_MATH("0x7000f"), IR_FMUL));
}

#define DOT(operation)                                                                          \
    finish_kernel(ASSEMBLED_KERNEL(                                                             \
        "OpCapability DotProduct\n OpCapability DotProductInput4x8BitPacked",                   \
        .declarations = "%a = OpConstant %uint 0x010203ff\n %b = OpConstant %uint 0x010101fe\n" \
                        "%most = OpConstant %uint 0x7ffffff6",                                  \
        .body = "%c = OpIAdd %uint %most %i\n %result = " operation " PackedVectorFormat4x8Bit"))

static void dot_products_extend_and_saturate(void **state)
{
    assert_int_equal(*DOT("OpSDot %uint %a %b"), 6 + 2);
    assert_int_equal(*DOT("OpUDot %uint %a %b"), 6 + 255 * 254);
    assert_int_equal(*DOT("OpSUDot %uint %a %b"), (uint32_t)(6 - 254));
    ASSERT_WORDS(DOT("OpSDotAccSat %uint %a %b %c"), INT32_MAX - 1, INT32_MAX, INT32_MAX,
                 INT32_MAX);
}

#define FUNCTION(operation)                                                                \
    finish_kernel(ASSEMBLED_KERNEL("OpCapability IntegerFunctions2INTEL\n"                 \
                                   "OpExtension \"SPV_INTEL_shader_integer_functions2\"",  \
                                   .declarations = "%least = OpConstant %uint 0x80000001", \
                                   .body = "%result = " operation))

static void intels_integer_functions_do_not_overflow(void **state)
{
    ASSERT_WORDS(FUNCTION("OpUCountLeadingZerosINTEL %uint %i"), 32, 31, 30, 30);
    ASSERT_WORDS(FUNCTION("OpUCountTrailingZerosINTEL %uint %i"), 32, 0, 1, 0);
    ASSERT_WORDS(FUNCTION("OpUSubSatINTEL %uint %two %i"), 2, 1, 0, 0);
    ASSERT_WORDS(FUNCTION("OpISubSatINTEL %uint %least %i"), 0x80000001, 1u << 31, 1u << 31,
                 1u << 31);
    ASSERT_WORDS(FUNCTION("OpAbsUSubINTEL %uint %two %i"), 2, 1, 0, 1);
    ASSERT_WORDS(FUNCTION("OpUAverageRoundedINTEL %uint %least %least"), 0x80000001);
    ASSERT_WORDS(FUNCTION("OpIAverageINTEL %uint %least %i"), 0xc0000000, 0xc0000001, 0xc0000001,
                 0xc0000002);
}

static void a_module_may_search_64_bits(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability Int64",
        .declarations = "%long = OpTypeInt 64 0\n %far = OpConstant %long 0x100000000",
        .body = "%wide = OpUConvert %long %i\n %high = OpIMul %long %wide %far\n"
                "%bit = OpExtInst %long %glsl FindUMsb %high\n %result = OpUConvert %uint %bit");
    ASSERT_WORDS(finish_kernel(run), -1, 32, 33, 33);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(integers_wrap_and_extend_at_their_own_size),
        READING_TEST(floats_round_at_their_own_size),
        READING_TEST(casts_put_the_lowest_part_first),
        READING_TEST(variables_and_phis_keep_their_size),
        READING_TEST(a_wide_selector_has_wide_literals),
        READING_TEST(sized_values_leave_a_loop_with_no_phi),
        READING_TEST(a_conversion_rounds_as_it_is_decorated),
        READING_TEST(narrow_records_are_copied_byte_for_byte),
        READING_TEST(aligned_narrow_vectors_move_as_words),
        READING_TEST(doubles_take_two_words_of_an_interface),
        READING_TEST(narrow_varyings_travel_as_words),
        READING_TEST(bit_fields_exist_at_every_size),
        READING_TEST(float_controls_are_honoured),
        READING_TEST(fast_math_defaults_hold_for_their_own_size),
        READING_TEST(dot_products_extend_and_saturate),
        READING_TEST(intels_integer_functions_do_not_overflow),
        READING_TEST(a_module_may_search_64_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
