/* Built-in functions against the C library and their definitions in the GLSL specification. */
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

#include <math.h>

enum { POINTS = 512 };

static double arc_tangent_around(double turn)
{
    return atan2(sin(turn), cos(turn));
}

/* Where the function is near zero, these show its relative error. */
static double arc_sine_slope(double x)
{
    return asin(x) / x;
}

static double arc_cosine_slope(double x)
{
    return acos(x) / sqrt(1 - x);
}

static void transcendental_functions_are_within_their_stated_errors(void **state)
{
    static const struct {
        const char *call;
        double (*exact)(double);
        float low, high;
        double error; /* Absolute, or relative where the result is above 1. */
    } functions[] = {
        {"asin(x)", asin, -1, 1, 4e-6},
        {"asin(x) / x", arc_sine_slope, 1e-30f, 1e-3f, 2e-5},
        {"acos(x) / sqrt(1.0 - x)", arc_cosine_slope, 0.9f, 0.99999f, 2e-4},
        {"acos(x)", acos, -1, 1, 4.1e-5},
        {"atan(x)", atan, -3, 3, 1.2e-5},
        {"atan(x)", atan, -1e30f, 1e30f, 1.2e-5},
        {"atan(3.0 * sin(x), 3.0 * cos(x))", arc_tangent_around, -3.14f, 3.14f, 1.2e-5},
        {"atan(3e38 * sin(x), 3e38 * cos(x))", arc_tangent_around, -3.14f, 3.14f, 1.2e-5},
        {"atan(1e-33 * sin(x), 1e-33 * cos(x))", arc_tangent_around, -3.14f, 3.14f, 1.2e-5},
        {"tan(x)", tan, -1.5f, 1.5f, 1e-6},
        {"sinh(x)", sinh, -8, 8, 1e-6},
        {"cosh(x)", cosh, -8, 8, 1e-6},
        {"tanh(x)", tanh, -4, 4, 1e-6},
        {"tanh(x)", tanh, -500, 500, 1e-6},
        {"asinh(x)", asinh, -50, 50, 1e-6},
        {"asinh(x)", asinh, -1e38f, 1e38f, 1e-6},
        {"acosh(x)", acosh, 1, 50, 1e-6},
        {"acosh(x)", acosh, 1, 1e38f, 1e-6},
        {"atanh(x)", atanh, -0.99f, 0.99f, 1e-6},
        {"exp(x)", exp, -8, 8, 1e-6},
        {"log(x)", log, 0.01f, 100, 1e-6},
    };
    struct reading *reading = *state;
    for (size_t which = 0; which < ARRAY_LENGTH(functions); which++) {
        struct run *run = prepare_run(
            reading,
            translated(
                reading,
                arena_format(&reading->arena,
                             "[compute shader]\n#version 450\nlayout(local_size_x = %d) in;\n"
                             "layout(std430, binding = 0) buffer B { float data[]; };\n"
                             "void main() { float x = data[gl_LocalInvocationIndex];\n"
                             "data[gl_LocalInvocationIndex] = %s; }\n",
                             POINTS + 1, functions[which].call)));
        float points[POINTS + 1], low = functions[which].low, high = functions[which].high;
        for (int at = 0; at <= POINTS; at++)
            points[at] = low + (high - low) / POINTS * (float)at;
        set_floats(bound_words(run, 0), points, POINTS + 1);
        run_shader(run, STAGE_COMPUTE, POINTS + 1);
        for (int at = 0; at <= POINTS; at++) {
            double exact = functions[which].exact(points[at]),
                   actual = ir_as_float(bound_words(run, 0)[at]);
            if (!(fabs(actual - exact) <= functions[which].error * MAX(1, fabs(exact))))
                fail_msg("%s at %g is %.9g, not %.9g", functions[which].call, points[at], actual,
                         exact);
        }
    }
}

/* `one` and `unit` are 1, but glslang cannot fold them. */
static const uint32_t *value_of(struct reading *reading, const char *type, const char *expression)
{
    write_file(
        reading, "a.comp",
        arena_format(
            &reading->arena,
            "#version 450\n#extension GL_AMD_shader_trinary_minmax : enable\n"
            "layout(local_size_x = 1) in;\nlayout(set = 0, binding = 0) buffer B { %s result; };\n"
            "void main() { int unit = int(gl_NumWorkGroups.x), e; uint u = uint(unit), low, high;\n"
            "float one = float(unit), w; result = %s(%s); }\n",
            type, type, expression));
    struct run *run = prepare_run(reading, translated_file(reading, "a.comp"));
    run_shader(run, STAGE_COMPUTE, 1);
    return bound_words(run, 0);
}

#define FLOAT_IS(expression, ...) \
    assert_floats(value_of(*state, "vec4", expression), FLOATS(__VA_ARGS__))
#define WORD_IS(expression, ...) ASSERT_WORDS(value_of(*state, "uvec4", expression), __VA_ARGS__)

static void common_functions_follow_their_definitions(void **state)
{
    FLOAT_IS("mod(-7.0 * one, 3.0), step(2.0, one), step(1.0, one), smoothstep(0.0, 4.0, one)", 2,
             0, 1, 0.15625f);
    FLOAT_IS(
        "mix(2.0, 6.0, one / 4.0), clamp(one, 2.0, 3.0), fma(one, 2.0, 3.0), radians(180.0 * one)",
        3, 2, 5, (float)M_PI);
    FLOAT_IS("modf(-2.25 * one, w), w, frexp(-12.0 * one, e), e", -0.25f, -2, -0.75f, 4);
    FLOAT_IS("frexp(one - 1.0, e), e, ldexp(3.0 * one, -2), ldexp(one * 4e-38, 200) / 1e22", 0, 0,
             0.75f, 6.427752f);
    FLOAT_IS("atan(one - 1.0, one - 1.0), atan(one - 1.0, -one), asin(one - 1.0), degrees(one)", 0,
             (float)M_PI, 0, 57.29578f);
    FLOAT_IS("isnan((one - 1.0) / (one - 1.0)), isnan(one), isinf(-one / (one - 1.0)), isinf(one)",
             1, 0, 1, 0);
    FLOAT_IS("min3(3.0, one, 2.0), max3(unit, 5, 2), mid3(3.0, one, 2.0), mid3(u, 9u, 0u)", 1, 5, 2,
             1);
}

#define INF "(one / (one - 1.0))"

static void functions_are_right_at_infinities_and_zeros(void **state)
{
    WORD_IS("floatBitsToUint(vec4(modf(" INF ", w), w, modf(-" INF ", w), modf(-2.0 * one, w)))", 0,
            0x7f800000, 0x80000000, 0x80000000);
    FLOAT_IS("atan(" INF ", " INF "), atan(1e38 * one, -" INF "), atan(-" INF ", one), atan(" INF
             ")",
             (float)M_PI_4, (float)M_PI, (float)-M_PI_2, (float)M_PI_2);
    FLOAT_IS("tanh(" INF "), tanh(-" INF "), exp(-" INF "), smoothstep(0.0, 1.0, " INF ")", 1, -1,
             0, 1);
    WORD_IS("floatBitsToUint(vec4(asinh(-" INF "), acosh(" INF "), sinh(-" INF "), atanh(one)))",
            0xff800000, 0x7f800000, 0xff800000, 0x7f800000);
    WORD_IS("floatBitsToUint(vec4(asin(one), acos(one), asinh(one - 1.0), acosh(one)))",
            ir_as_bits((float)M_PI_2), 0, 0, 0);
    WORD_IS("floatBitsToUint(vec2(ldexp(one, -1000), ldexp(one - 1.0, 1000))), "
            "packUnorm2x16(vec2(" INF ", -" INF ")), packHalf2x16(vec2(1e5 * one, 0.0))",
            0, 0, 0xffff, 0x7c00);
}

/* How many additions, products and comparisons of a test are exact. */
static uint32_t exact_steps(struct reading *reading, const char *test)
{
    const struct ir_shader *shader =
        translated(reading, arena_format(&reading->arena,
                                         "[vertex shader]\n#version 450\nin float x, y;\n"
                                         "void main() { gl_PointSize = float(%s); }\n",
                                         test))
            ->shaders[STAGE_VERTEX];
    uint32_t count = 0;
    for (ir_ref at = 1; at < shader->count; at++)
        count += shader->insts[at].flags & IR_EXACT;
    return count;
}

static void tests_for_nan_by_hand_are_exact(void **state)
{
    assert_int_equal(exact_steps(*state, "isnan(x)"), 1);
    assert_int_equal(exact_steps(*state, "x - x == 0.0"), 2);
    assert_int_equal(exact_steps(*state, "0.0 != 0.0 * x"), 2);
    assert_int_equal(exact_steps(*state, "isnan(x - x)"), 2);
    assert_int_equal(exact_steps(*state, "x - y == 0.0 || x * 2.0 < y"), 0);
}

static void geometric_functions_follow_their_definitions(void **state)
{
    FLOAT_IS("cross(vec3(one, 2, 3), vec3(4, 5, 7)), distance(vec2(one, 2), vec2(4, 6))", -1, 5, -3,
             5);
    FLOAT_IS("normalize(vec2(3, -4) * one), normalize(-2.0 * one), length(-2.0 * one)", 0.6f, -0.8f,
             -1, 2);
    FLOAT_IS("reflect(vec2(one, -2), vec2(0, 1)), faceforward(vec2(one, 2), vec2(1), vec2(1))", 1,
             2, -1, -2);
    FLOAT_IS("refract(vec2(0.6, -0.8), vec2(0, 1), one / 2.0), refract(vec2(0.6, -0.8), vec2(0, "
             "1), one * 2.0)",
             0.3f, -0.9539392f, 0, 0);
}

static void matrices_multiply_and_invert(void **state)
{
#define SQUARE "mat4(one, 2, 0, 4, 3, 1, 5, 2, 0, 7, 1, 3, 2, 2, 6, 1)"
#define SMALL "mat3(one, 2, 3, 0, 1, 4, 5, 6, 0)"
    FLOAT_IS("inverse(" SQUARE ") * (" SQUARE " * vec4(1, 2, 3, 4))", 1, 2, 3, 4);
    FLOAT_IS("inverse(" SMALL ")[0], determinant(" SMALL ")", -24, 18, 5, 1);
    FLOAT_IS("inverse(mat2(one, 2, 3, 4))", -2, 1, 1.5f, -0.5f);
    FLOAT_IS("determinant(" SQUARE "), vec3(1, 2, 3) * " SMALL, -100, 14, 14, 17);
    FLOAT_IS("mat3x2(one, 2, 3, 4, 5, 6) * transpose(mat3x2(one, 0, 2, 1, 0, 3))", 7, 10, 18, 22);
    FLOAT_IS("outerProduct(vec3(one, 2, 3), vec2(4, 5))[1], 0", 5, 10, 15, 0);
}

static void integer_functions_follow_their_definitions(void **state)
{
    WORD_IS("-7 * unit % 3, 7 * unit % -3, -7 * unit / 2, sign(-9 * unit)", 2, -2, -3, -1);
    WORD_IS("bitfieldExtract(0xabcd * unit, 8, 8), bitfieldExtract(0xabcd * u, 0, 32 * unit), "
            "bitfieldInsert(0xffff * u, 5u, 4, 4), bitfieldInsert(u, 5u, 0, 32 * unit)",
            0xffffffab, 0xabcd, 0xff5f, 5);
    WORD_IS("uaddCarry(0xffffffffu, 3u * u, high), high, usubBorrow(u, 3u, low), low", 2, 1, -2, 1);
    WORD_IS("(umulExtended(0x80000001u * u, 6u, high, low), high), low, findMSB(-5 * unit), "
            "findLSB(8u * u)",
            3, 6, 2, 3);
}

static void packing_rounds_and_clamps(void **state)
{
    WORD_IS("packUnorm4x8(vec4(0, 0.5, 2, -1) * one), packSnorm4x8(vec4(-2, 0.25, 1, -1) * one), "
            "packSnorm2x16(vec2(-1, 1) * one), packHalf2x16(vec2(one, -2))",
            0x00ff8000, 0x817f2081, 0x7fff8001, 0xc0003c00);
    FLOAT_IS("unpackSnorm4x8(0x807f00c0u * u)", -64.0f / 127, 0, 1, -1);
    FLOAT_IS("unpackUnorm2x16(0xffff8000u * u), unpackHalf2x16(0xc0003c00u * u)", 32768.0f / 65535,
             1, 1, -2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(transcendental_functions_are_within_their_stated_errors),
        READING_TEST(common_functions_follow_their_definitions),
        READING_TEST(functions_are_right_at_infinities_and_zeros),
        READING_TEST(tests_for_nan_by_hand_are_exact),
        READING_TEST(geometric_functions_follow_their_definitions),
        READING_TEST(matrices_multiply_and_invert),
        READING_TEST(integer_functions_follow_their_definitions),
        READING_TEST(packing_rounds_and_clamps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
