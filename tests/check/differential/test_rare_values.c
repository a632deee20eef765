/* Faults that show only at values which chance does not draw, or that an error bound would hide. */
#include "tests/check/differential/verdicts.h"

/* Defines %q, the squared length of (%x, %y, %z), and has the right and the wrong square root. */
#define SQUARES "\n%m = fmul %x, %x\n%n = ffma %y, %y, %m\n%q = ffma %z, %z, %n"
#define ROOT "%r = fsqrt %q"
#define ROOT_BY_RSQ "%s = frsq %q\n%r = fmul %q, %s"
#define DIFFERENCES(u, v, w)                           \
    "\n%d = fneg " u "\n%e = fneg " v "\n%f = fneg " w \
    "\n%x = fadd %a, %d\n%y = fadd %b, %e\n%z = fadd %c, %f"
#define UNIFORMS                                                                              \
    "resource 0 uniforms size=64\nshader VS\n%a = input 0\n%b = input 1\n%c = input 2\n%u = " \
    "uniform 0, 0\n%v = uniform 0, 4\n%w = uniform 0, 8"

static void a_whole_vector_is_zero(void **state)
{
    tell_apart(state, STAGE_FRAGMENT,
               "shader FS\n%p = barycentric pixel\n%x = interpolate 20.x, %p\n"
               "%y = interpolate 20.y, %p\n%z = interpolate 20.z, %p" SQUARES,
               ROOT COLOR, ROOT COLOR, ROOT_BY_RSQ COLOR, "nan");
}

static void a_varying_equals_a_uniform(void **state)
{
    tell_apart(state, STAGE_VERTEX, UNIFORMS DIFFERENCES("%u", "%v", "%w") SQUARES, ROOT RESULT,
               ROOT RESULT, ROOT_BY_RSQ RESULT, "nan");
}

static void a_texel_equals_a_buffer(void **state)
{
    tell_apart(state, STAGE_FRAGMENT,
               "resource 1 texture dimension=2d type=float\nresource 2 storage size=16\nshader FS\n"
               "%p = barycentric pixel\n%k = interpolate 20.x, %p\n"
               "%t = texture.3 sample, resource=1, at=%k, %k\n%l = load_memory.3 2, 0\n"
               "%a = fmul %t.x, 1.0\n%b = fmul %t.y, 1.0\n%c = fmul %t.z, 1.0" DIFFERENCES(
                   "%l.x", "%l.y", "%l.z") SQUARES,
               ROOT COLOR, ROOT COLOR, ROOT_BY_RSQ COLOR, "nan");
}

/* No shape gives these three values, and a trial of zeros would multiply the fault away. */
static void a_vector_equals_a_constant(void **state)
{
    tell_apart(state, STAGE_VERTEX, UNIFORMS DIFFERENCES("3.0", "-7.0", "12.0") SQUARES,
               ROOT RESULT, ROOT RESULT, ROOT_BY_RSQ RESULT, "attribute 0.z = 12");
}

/* The distance to a rectangle. Saturation turns the NaN into 0, which is often right by chance. */
static void a_zero_is_met_where_no_clamp_hides_it(void **state)
{
#define COVERED "\n%k = ffma %r, -1.0, %t\n%o = fsat %k\noutput 1.x, %o"
    tell_apart(
        state, STAGE_VERTEX,
        UNIFORMS
        "\n%t = fadd %u, -20.0\n%x = fmax %a, 0.0\n%y = fmax %b, 0.0\n%z = fmax %c, 0.0" SQUARES,
        ROOT COVERED, ROOT COVERED, ROOT_BY_RSQ COVERED, "position.x");
}

static void a_tiny_guard_is_kept(void **state)
{
#define GUARDED(test) test "\n%g = bcsel %t, 1.0, 2.0\n%o = fmul %g, %a\noutput 1.x, %o"
    tell_apart(state, STAGE_VERTEX, UNIFORMS "\n%x = fneg %u\n%y = fneg %v\n%z = fneg %w" SQUARES,
               GUARDED(ROOT "\n%t = flt %r, 1e-25"), GUARDED("%t = fge 0.0, %q"),
               GUARDED("%t = flt %q, 0.0"), "position.x");
}

static void a_mix_reaches_its_far_end(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX, "%r = flrp 1000.0, 0.1, %a" RESULT,
               "%r = ffma %a, -999.9, 1000.0" RESULT, "%r = ffma %a, -999.8, 1000.0" RESULT, NULL);
    expect(judged(*state, STAGE_VERTEX, VERTEX, "%r = flrp 4e9, 2.0, %a" RESULT,
                  "%r = ffma %a, -4e9, 4e9" RESULT),
           VERDICT_WRONG, "attribute 0.x = 1");
}

/* Each condition is far from what is drawn, and none compares an input with a constant. */
static void nested_guards_are_steered_to(void **state)
{
#define NESTED(value)                                                                         \
    "%m = fmul %u, %a\n%s = flt 500.0, %m\nif %s\n%n = ffma %v, %v, %b\n%t = flt %n, -90.0\n" \
    "if %t\n%k = ixor %w, %c\n%e = ieq %k, 0x51c3\n%x = bcsel %e, " value ", 0\nend_if\n"     \
    "%y = phi %x, 1\nend_if\n%r = phi %y, 2" RESULT
    tell_apart(state, STAGE_VERTEX, UNIFORMS, NESTED("7"), NESTED("7"), NESTED("8"), "expected 7");
}

/* The comparison matters only in one mode of 256, and then only in a pixel that is kept. */
static void a_guard_is_met_where_its_value_is_used(void **state)
{
#define SELECTED(test)                                                            \
    "%t = " test "\n%s = b2f32 %t\n%mode = ubfe %u, 12, 8\n%m = ieq %mode, 201\n" \
    "%r = bcsel %m, %s, 0.5\n%k = iadd %w, %v\n%d = ine %k, 4097\ndiscard_if %d" COLOR
    tell_apart(state, STAGE_FRAGMENT,
               "resource 0 uniforms size=16\nshader FS\n%u = uniform 0, 0\n%v = uniform 0, 4\n"
               "%w = uniform 0, 8\n%x = uniform 0, 12",
               SELECTED("ilt %x, %v"), SELECTED("ilt %x, %v"), SELECTED("ige %v, %x"), "color 0.x");
}

static void a_computed_boundary_is_met(void **state)
{
#define BOUNDED(test) "%t = " test "\n%r = b2i32 %t" RESULT
    tell_apart(
        state, STAGE_VERTEX, UNIFORMS "\n%m = imul %u, 1000\n%n = iadd %m, 77777\n%k = iadd %a, 3",
        BOUNDED("ilt %k, %n"), "%s = ige %k, %n\n" BOUNDED("inot %s"), BOUNDED("ige %n, %k"), NULL);
    tell_apart(state, STAGE_VERTEX, UNIFORMS "\n%m = fmul %u, %a", BOUNDED("flt %m, 300.0"),
               "%s = fmul %a, %u\n" BOUNDED("flt %s, 300.0"), BOUNDED("flt %m, 310.0"), NULL);
}

static void a_loop_bound_may_be_negative(void **state)
{
#define COUNT(test)                    \
    "loop\n%i = phi 0, %j\n%d = " test \
    "\nbreak_if %d\n%j = iadd %i, 1\nend_loop\n%r = phi %i" RESULT
    tell_apart(state, STAGE_VERTEX, UNIFORMS, COUNT("ige %i, %u"), "%r = imax %u, 0" RESULT,
               COUNT("uge %i, %u"), "loop");
}

static void a_test_for_nan_keeps_its_answer(void **state)
{
#define SCRUBBED(test) "%t = " test "\n%r = bcsel %t, 0.0, %m" RESULT
    tell_apart(state, STAGE_VERTEX, UNIFORMS "\n%m = ffma %a, %u, %b", SCRUBBED("fneu %m, %m"),
               "%s = feq %m, %m\n" SCRUBBED("inot %s"), "output 1.x, %m", "nan");
    tell_apart(state, STAGE_VERTEX, UNIFORMS "\n%m = fneg %u\n%s = fabs %m",
               SCRUBBED("feq exact %s, 0x7f800000"), SCRUBBED("fge %s, 0x7f800000"),
               "output 1.x, %m", "inf");
}

static void a_nan_may_become_a_number(void **state)
{
    expect(judged(*state, STAGE_VERTEX, VERTEX,
                  "%m = fmul %a, 0.0\n%t = fneu %m, %m\n%r = bcsel %t, 1.0, %b" RESULT,
                  "output 1.x, %b"),
           VERDICT_RIGHT, NULL);
}

static void ordinary_magnitudes_do_not_overflow(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX "\n%s = fabs %a", "%r = fmul %s, 0.5" RESULT,
               "%m = fmul %s, 1e20\n%r = fmul %m, 0.5e-20" RESULT,
               "%m = fmul %s, 1e32\n%r = fmul %m, 0.5e-32" RESULT, "inf");
}

/* Each divisor changes the seeds, so none of these passes by luck. */
static void a_negative_numerator_leaves_a_remainder(void **state)
{
    static const char start[] = UNIFORMS "\n%n = iadd %u, %v";
    for (unsigned shift = 1; shift <= 8; shift++) {
        const char *quotient = arena_format(
            *state, "%%q = idiv %%n, %u\n%%r = i2f32 %%q\noutput 1.x, %%r", 1u << shift);
        tell_apart(
            state, STAGE_VERTEX, start, quotient, quotient,
            arena_format(*state, "%%q = ishr %%n, %u\n%%r = i2f32 %%q\noutput 1.x, %%r", shift),
            NULL);
        const char *remainder =
            arena_format(*state, "%%r = irem %%n, %u\noutput 1.x, %%r", 1u << shift);
        tell_apart(state, STAGE_VERTEX, start, remainder, remainder,
                   arena_format(*state, "%%r = iand %%n, %u\noutput 1.x, %%r", (1u << shift) - 1),
                   NULL);
    }
}

/* No float is 0.1 exactly, so the differences are zero only within their error bounds. */
static void a_vector_equals_a_constant_that_rounds(void **state)
{
    static const char start[] = UNIFORMS DIFFERENCES("0.1", "-2.6", "0.9") SQUARES;
    tell_apart(state, STAGE_VERTEX, start, ROOT RESULT, ROOT RESULT, ROOT_BY_RSQ RESULT, "nan");
#define DIRECTION(length) ROOT "\n%l = " length "\n%i = frcp %l\n%o = fmul %x, %i\noutput 1.x, %o"
    tell_apart(state, STAGE_VERTEX, start, DIRECTION("fmax %r, 0.001"), DIRECTION("fmax 0.001, %r"),
               DIRECTION("fabs %r"), "nan");
}

static void a_root_that_rounding_could_take_below_zero_is_open(void **state)
{
    expect(judged(*state, STAGE_VERTEX, UNIFORMS, "%q = fadd %a, -0.1\n" ROOT RESULT,
                  "%q = fadd %a, -0.10000001\n" ROOT RESULT),
           VERDICT_RIGHT, NULL);
}

static void a_small_bias_decides_a_comparison(void **state)
{
#define BIASED "%%d = fadd %%u, %s\n%%t = flt %%v, %%d\n%%r = b2f32 %%t\noutput 1.x, %%r"
#define BIAS_MOVED \
    "%%n = fneg %s\n%%d = fadd %%v, %%n\n%%t = flt %%d, %%u\n%%r = b2f32 %%t\noutput 1.x, %%r"
    static const char *const biases[] = {"0.002", "-0.002", "0.0003", "-0.0003", "2e-6", "-2e-6"};
    for (size_t at = 0; at < ARRAY_LENGTH(biases); at++) {
        tell_apart(state, STAGE_VERTEX, UNIFORMS, arena_format(*state, BIASED, biases[at]),
                   arena_format(*state, BIAS_MOVED, biases[at]),
                   "%t = flt %v, %u\n%r = b2f32 %t" RESULT, NULL);
    }
}

static void a_loop_runs_until_its_counter_passes_a_constant(void **state)
{
#define LATE(first, term)                                                                       \
    "loop\n%i = phi 0, %j\n%s = phi 0.0, %n\n%d = ige %i, %u\nbreak_if %d\n%t = ige %i, " first \
    "\n%m = " term "\n%k = bcsel %t, %m, 1.0\n%n = fadd %s, %k\n%j = iadd %i, 1\nend_loop\n"    \
    "%r = phi %s" RESULT
    tell_apart(state, STAGE_VERTEX, UNIFORMS, LATE("40", "fabs %v"), LATE("40", "fabs %v"),
               LATE("40", "fmul %v, 1.0"), NULL);
    tell_apart(state, STAGE_VERTEX, UNIFORMS, LATE("300", "fabs %v"), LATE("300", "fabs %v"),
               LATE("300", "fmul %v, 1.0"), NULL);
}

static void a_lost_test_for_an_undefined_nan_is_unchecked(void **state)
{
    static const char start[] = UNIFORMS "\n%k = fmin %a, 4.0\n%m = fsqrt %k";
    expect(judged(*state, STAGE_VERTEX, start, SCRUBBED("fneu %m, %m"), SCRUBBED("flt %k, 0.0")),
           VERDICT_RIGHT, NULL);
    expect(judged(*state, STAGE_VERTEX, start, SCRUBBED("fneu %m, %m"), "output 1.x, %m"),
           VERDICT_UNCHECKED, "tests for a NaN");
}

static void a_nan_is_found_after_it_is_squared(void **state)
{
    tell_apart(state, STAGE_VERTEX, UNIFORMS "\n%m = fmul %u, %u", SCRUBBED("fneu %m, %m"),
               SCRUBBED("fneu %u, %u"), "output 1.x, %m", "nan");
}

static void an_unsigned_conversion_sets_the_top_bit(void **state)
{
    tell_apart(state, STAGE_VERTEX, UNIFORMS, "%r = f2u32 %u" RESULT, "%r = f2u32 %u" RESULT,
               "%r = f2i32 %u" RESULT, "0xc0000000");
}

#define DOT "%m = fmul %a, 127.1\n%n = fmul %b, 311.7\n%d = fadd %m, %n\n"
#define FUSED_DOT "%m = fmul %a, 127.1\n%d = ffma %b, 311.7, %m\n"
#define HASH(scale) "%s = fsin %d\n%h = fmul %s, " scale "\n%r = ffract %h"

static void a_bound_as_wide_as_the_range_is_no_evidence(void **state)
{
    static const char *const others[] = {"output 1.x, 0.5", "output 1.x, 0.0",
                                         FUSED_DOT HASH("9876543.0") RESULT};
    expect(judged(*state, STAGE_VERTEX, VERTEX, DOT HASH("7654321.0") RESULT,
                  FUSED_DOT HASH("7654321.0") RESULT),
           VERDICT_RIGHT, NULL);
    for (size_t at = 0; at < ARRAY_LENGTH(others); at++) {
        expect(judged(*state, STAGE_VERTEX, VERTEX, DOT HASH("7654321.0") RESULT, others[at]),
               VERDICT_UNCHECKED, "position.x differs widely");
    }
}

static void nor_for_a_discard(void **state)
{
#define DITHER "\n%t = flt %r, 0.5\ndiscard_if %t\noutput 0.x, 1.0"
    expect(judged(*state, STAGE_FRAGMENT, PIXEL, DOT HASH("7654321.0") DITHER,
                  FUSED_DOT HASH("7654321.0") DITHER),
           VERDICT_RIGHT, NULL);
    expect(judged(*state, STAGE_FRAGMENT, PIXEL, DOT HASH("7654321.0") DITHER, "output 0.x, 1.0"),
           VERDICT_UNCHECKED, "pixels kept");
}

static void nor_for_a_threshold_that_is_seldom_passed(void **state)
{
#define SPARKLE "\n%t = fge %r, 0.9999\n%o = b2f32 %t\noutput 1.x, %o"
    expect(judged(*state, STAGE_VERTEX, VERTEX, DOT HASH("7654321.0") SPARKLE,
                  FUSED_DOT HASH("7654321.0") SPARKLE),
           VERDICT_RIGHT, NULL);
    expect(judged(*state, STAGE_VERTEX, VERTEX, DOT HASH("7654321.0") SPARKLE, "output 1.x, 0.0"),
           VERDICT_UNCHECKED, "decided by rounding");
}

static void a_hash_is_still_a_number(void **state)
{
    expect(judged(*state, STAGE_VERTEX, VERTEX, DOT HASH("7654321.0") RESULT,
                  "output 1.x, 0x7fc00000"),
           VERDICT_WRONG, "nan");
}

static void a_result_that_is_always_nan_is_unchecked(void **state)
{
    static const char body[] = "%s = fabs %a\n%n = ffma %s, -1.0, -1.0\n%r = fsqrt %n" RESULT;
    expect(judged(*state, STAGE_VERTEX, VERTEX, body, body), VERDICT_UNCHECKED, "NaN");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_whole_vector_is_zero),
        ARENA_TEST(a_varying_equals_a_uniform),
        ARENA_TEST(a_texel_equals_a_buffer),
        ARENA_TEST(a_vector_equals_a_constant),
        ARENA_TEST(a_zero_is_met_where_no_clamp_hides_it),
        ARENA_TEST(a_tiny_guard_is_kept),
        ARENA_TEST(a_mix_reaches_its_far_end),
        ARENA_TEST(nested_guards_are_steered_to),
        ARENA_TEST(a_guard_is_met_where_its_value_is_used),
        ARENA_TEST(a_computed_boundary_is_met),
        ARENA_TEST(a_loop_bound_may_be_negative),
        ARENA_TEST(a_test_for_nan_keeps_its_answer),
        ARENA_TEST(a_nan_may_become_a_number),
        ARENA_TEST(ordinary_magnitudes_do_not_overflow),
        ARENA_TEST(a_negative_numerator_leaves_a_remainder),
        ARENA_TEST(a_vector_equals_a_constant_that_rounds),
        ARENA_TEST(a_root_that_rounding_could_take_below_zero_is_open),
        ARENA_TEST(a_small_bias_decides_a_comparison),
        ARENA_TEST(a_loop_runs_until_its_counter_passes_a_constant),
        ARENA_TEST(a_lost_test_for_an_undefined_nan_is_unchecked),
        ARENA_TEST(a_nan_is_found_after_it_is_squared),
        ARENA_TEST(an_unsigned_conversion_sets_the_top_bit),
        ARENA_TEST(a_bound_as_wide_as_the_range_is_no_evidence),
        ARENA_TEST(nor_for_a_discard),
        ARENA_TEST(nor_for_a_threshold_that_is_seldom_passed),
        ARENA_TEST(a_hash_is_still_a_number),
        ARENA_TEST(a_result_that_is_always_nan_is_unchecked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
