/* Pairs of programs with values of other sizes than 32 bits, and with narrow accesses. */
#include "tests/check/differential/verdicts.h"

#define HALVES                                                                       \
    GROUP "\n%w = load_memory 1, %at\n%a = u2u16 %w.x\n%high = ushr %w.x, 16\n"      \
          "%b = u2u16 %high\n%next = iadd %at, 64\n%h = load_memory.1:16 1, %next\n" \
          "%c = fneg:16 %h.x"
#define STORE "\nstore_memory 2, %at, %r"

static void sums_of_halves_may_be_reordered(void **state)
{
    tell_apart(state, STAGE_COMPUTE, HALVES, "%s = fadd:16 %a, %b\n%r = fadd:16 %s, %c" STORE,
               "%s = fadd:16 %c, %b\n%r = fadd:16 %s, %a" STORE,
               "%s = fadd:16 %c, %b\n%r = ffma:16 %a, 1.03125:16, %s" STORE, "of buffer 2");
}

static void each_half_of_a_word_keeps_its_bound(void **state)
{
#define THROUGH_SHARED(sum)                                                            \
    sum "\n%p = pack_32_2x16_split %a, %t\nstore_memory 3, %at, %p\nbarrier\n"         \
        "%other = ixor %at, 4\n%x = load_memory 3, %other\n%y = extract_u16 %x.x, 1\n" \
        "%z = u2u16 %y\n%r = pack_32_2x16_split %z, %b" STORE
    tell_apart(
        state, STAGE_COMPUTE, HALVES, THROUGH_SHARED("%s = fmul:16 %a, %b\n%t = fadd:16 %s, %c"),
        THROUGH_SHARED("%t = ffma:16 %a, %b, %c"),
        THROUGH_SHARED("%s = fmul:16 %a, %b\n%t = ffma:16 %c, 1.03125:16, %s"), "of buffer 2");
}

static void a_conversion_rounds_as_it_says(void **state)
{
    tell_apart(state, STAGE_COMPUTE, GROUP "\n%w = load_memory 1, %at",
               "%r = f2f16_rtne %w.x" STORE, "%r = f2f16 %w.x" STORE, "%r = f2f16_rtz %w.x" STORE,
               "expected");
}

static void doubles_keep_their_precision_in_two_words(void **state)
{
#define DOUBLE(sum)                                              \
    sum "\n%low = u2u32 %r\n%high = unpack_64_2x32_split_y %r\n" \
        "store_memory 2, %wide, %low, %high"
    tell_apart(state, STAGE_COMPUTE,
               GROUP "\n%wide = ishl %i, 4\n%w = load_memory.4 1, %wide\n"
                     "%a = pack_64_2x32_split %w.x, %w.y\n%b = pack_64_2x32_split %w.z, %w.w",
               DOUBLE("%s = fmul:64 %a, %b\n%r = fadd:64 %s, %a"),
               DOUBLE("%r = ffma:64 %a, %b, %a"),
               DOUBLE("%s = fmul:64 %a, %b\n%t = f2f32 %s\n%u = f2f64 %t\n%r = fadd:64 %u, %a"),
               "of buffer 2");
}

static void the_high_word_of_an_integer_counts(void **state)
{
#define HIGH(value) value "\n%r = unpack_64_2x32_split_y %s" RESULT
    tell_apart(state, STAGE_VERTEX, VERTEX "\n%x = u2u64 %a\n%y = u2u64 %b",
               HIGH("%s = imul:64 %x, %y"), "%r = umul_high %a, %b" RESULT,
               HIGH("%s = imul_2x32_64 %a, %b"), "position.x");
}

static void a_shift_by_the_size_is_open(void **state)
{
#define SHIFT(count) "%s = ishl:8 %x, " count "\n%r = u2u32 %s" RESULT
    tell_apart(state, STAGE_VERTEX, VERTEX "\n%x = u2u8 %a\n%n = iand %b, 15\n%m = umin %n, 7",
               SHIFT("%n"), SHIFT("%m"), "%k = umin %n, 6\n" SHIFT("%k"), "position.x");
}

static void a_kept_denormal_is_no_zero(void **state)
{
#define TINY "%s = fmul exact %a, 1e-30\n%r = fmul exact %s, 1e-10"
#define FLUSHED                                                                                  \
    TINY "\n%e = iand %r, 0x7f800000\n%z = iand %r, 0x80000000\n%t = ine %e, 0\n%f = bcsel %t, " \
         "%r, %z\noutput 1.x, %f"
    struct check_subject subject = {.source = NULL};
    for (unsigned keeps = 0; keeps < 2; keeps++) {
        struct ir_program *forms[2] = {program_from_text(*state, VERTEX "\n" TINY RESULT "\n"),
                                       program_from_text(*state, VERTEX "\n" FLUSHED "\n")};
        for (unsigned form = 0; form < 2; form++)
            forms[form]->float_modes[STAGE_VERTEX] = keeps ? IR_KEEP_DENORMALS_32 : 0;
        subject.source = forms[0];
        subject.optimised = forms[1];
        struct check_result results[STAGE_COUNT];
        check_optimisation(*state, &subject, results);
        expect(results[STAGE_VERTEX], keeps ? VERDICT_WRONG : VERDICT_RIGHT, NULL);
    }
}

static void neighbouring_bytes_do_not_race(void **state)
{
#define OWN_BYTE(load) "%v = u2u8 %j\nstore_memory 3, %i, %v\n" load STORE
#define FROM_WORD(shift)                                               \
    "%word = iand %i, -4\n%x = load_memory 3, %word\n%n = ishl " shift \
    ", 3\n%m = iand %n, 24\n%y = ushr %x.x, %m\n%r = u2u8 %y"
    tell_apart(state, STAGE_COMPUTE, GROUP "\n%j = iadd %i, 5\n%k = ixor %i, 1",
               OWN_BYTE("%x = load_memory.1:8 3, %i\n%r = iadd:8 %x.x, 0:8"),
               OWN_BYTE(FROM_WORD("%i")), OWN_BYTE(FROM_WORD("%k")), "of buffer 2");
}

static void a_store_leaves_the_bytes_beside_it(void **state)
{
    tell_apart(state, STAGE_COMPUTE,
               GROUP "\n%odd = iadd %at, 1\n%even = iadd %at, 2\n%v = u2u8 %i\n%h = u2u16 %i",
               "store_memory 2, %odd, %v\nstore_memory 2, %even, 0:8",
               "store_memory unaligned 2, %odd, %h", "store_memory unaligned 2, %odd, %i",
               "byte 0 of buffer 2");
}

static void denormals_are_drawn_where_they_are_kept(void **state)
{
    /* The second form takes a denormal for zero. No guard leads there. */
    static const char *const bodies[] = {
        "%r = fadd exact %a, %a",
        "%e = ubfe %a, 23, 8\n%n = iadd %e, 255\n%k = ushr %n, 8\n%m = imul %k, 0x7fffffff\n"
        "%s = ior %m, 0x80000000\n%f = iand %a, %s\n%r = fadd exact %f, %f"};
    for (unsigned keeps = 0; keeps < 2; keeps++) {
        struct ir_program *forms[2];
        for (unsigned form = 0; form < 2; form++) {
            forms[form] = program_from_text(
                *state, arena_format(*state, "%s\n%s%s\n", VERTEX, bodies[form], RESULT));
            forms[form]->float_modes[STAGE_VERTEX] = keeps ? IR_KEEP_DENORMALS_32 : 0;
        }
        struct check_result results[STAGE_COUNT];
        check_optimisation(
            *state, &(struct check_subject){.source = forms[0], .optimised = forms[1]}, results);
        expect(results[STAGE_VERTEX], keeps ? VERDICT_WRONG : VERDICT_RIGHT, NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(sums_of_halves_may_be_reordered),
        ARENA_TEST(each_half_of_a_word_keeps_its_bound),
        ARENA_TEST(a_conversion_rounds_as_it_says),
        ARENA_TEST(doubles_keep_their_precision_in_two_words),
        ARENA_TEST(the_high_word_of_an_integer_counts),
        ARENA_TEST(a_shift_by_the_size_is_open),
        ARENA_TEST(a_kept_denormal_is_no_zero),
        ARENA_TEST(neighbouring_bytes_do_not_race),
        ARENA_TEST(a_store_leaves_the_bytes_beside_it),
        ARENA_TEST(denormals_are_drawn_where_they_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
