/* The counts and the cycle model. The figures are worked out from docs/user/cycles.md. */
#include "tests/compiler/intel/isa/assemble.h"

#include <stdarg.h>

#include <cmocka.h>

static struct arena arena;

#define MEASURE(...)                          \
    gen_measure(&arena, INTEL_DEFAULT_DEVICE, \
                gen_encode(&arena, INTEL_DEFAULT_DEVICE, PROGRAM(__VA_ARGS__)))
#define ASSERT_CYCLES(expected, ...) assert_int_equal(MEASURE(__VA_ARGS__).cycles, expected)
#define ADD(channels, result, source) INST(ADD, channels, F(result), {F(source), FLOAT(1)})

static void an_instruction_waits_for_its_operands(void **state)
{
    (void)state;
    ASSERT_CYCLES(2 + 2, ADD(8, 2, 4), ADD(8, 3, 4));
    ASSERT_CYCLES(4 + 4, ADD(16, 2, 8), ADD(16, 4, 8));
    ASSERT_CYCLES(2 + 8 + 2, ADD(8, 2, 4), ADD(8, 3, 2));
    ASSERT_CYCLES(2 + 8 + 2, ADD(8, 2, 4), ADD(8, 2, 5));
    ASSERT_CYCLES(4 + 8 + 2, ADD(16, 2, 8), ADD(8, 5, 3));

    struct gen_inst compare = INST(CMP, 8, NOTHING(F), {F(2), F(3)}, .condition = GEN_LT);
    ASSERT_CYCLES(2 + 12 + 2, compare, INST(SEL, 8, F(4), {F(2), F(3)}, PREDICATED));
    ASSERT_CYCLES(2 + 2, compare, INST(SEL, 8, F(4), {F(2), F(3)}, PREDICATED, .flag = GEN_F0_1));
}

static void slow_arithmetic_costs_more(void **state)
{
    (void)state;
    ASSERT_CYCLES(2, INST(MAD, 8, F(2), {F(3), F(4), F(5)}));
    ASSERT_CYCLES(3, INST(MAD, 8, F(2), {F(3), F(4), F(6)}));
    ASSERT_CYCLES(2, INST(MAD, 8, F(2), {F(3), F(4), F(68)}));
    ASSERT_CYCLES(4, INST(LRP, 8, F(2), {F(3), F(4), F(5)}));
    ASSERT_CYCLES(4, INST(MUL, 8, D(2), {D(3), IMMEDIATE(3, D)}));
    ASSERT_CYCLES(2, INST(MUL, 8, D(2), {D(3), IMMEDIATE(3, W)}));
    ASSERT_CYCLES(8, INST(ADD, 8, VECTOR(2, Q), {VECTOR(4, Q), D(6)}));
    ASSERT_CYCLES(2, INST(ADD, 16, VECTOR(2, HF), {VECTOR(4, HF), VECTOR(6, HF)}));
    ASSERT_CYCLES(22 + 42, INST(MOV, 8, D(2), {gen_indirect_per_channel(0, GEN_D)}), ADD(8, 3, 4));
    ASSERT_CYCLES(
        20, INST(MOV, 1, gen_register(GEN_ARF, GEN_ARF_CONTROL, 0, GEN_UD), {IMMEDIATE(0, UD)}));
    ASSERT_CYCLES(2 + 16 + 2, INST(MATH, 8, F(2), {F(4)}, .math = GEN_MATH_SIN), ADD(8, 3, 2));
    ASSERT_CYCLES(2 + 8, INST(MATH, 8, F(2), {F(4), F(5)}, .math = GEN_MATH_POW),
                  INST(MATH, 8, F(3), {F(4), F(5)}, .math = GEN_MATH_POW));
}

static void other_work_hides_a_message(void **state)
{
    (void)state;
    struct gen_inst sample = SEND(8, UD(10), UD(2), SAMPLER, gen_lengths(2, 4, false));
    ASSERT_CYCLES(2 + 754 + 2, sample, ADD(8, 20, 13));
    ASSERT_CYCLES(2 + 754 + 2, sample, ADD(8, 21, 4), ADD(8, 20, 13));
    ASSERT_CYCLES(2 + 12 + 2, sample, ADD(8, 3, 20));
    ASSERT_CYCLES(2, sample);
}

static void each_loop_level_counts_ten_times(void **state)
{
    (void)state;
    struct gen_statistics statistics =
        MEASURE(ADD(8, 2, 9), ADD(8, 3, 9), ADD(8, 4, 9), BRANCH(WHILE, .jip = 2),
                BRANCH(WHILE, .jip = 1), ADD(8, 5, 9));
    assert_int_equal(statistics.cycles, 2 + 10 * (2 + 10 * (2 + 8) + 8) + 2);
    assert_int_equal(statistics.loops, 2);
}

static void the_busiest_unit_can_be_the_bottleneck(void **state)
{
    (void)state;
    struct gen_statistics statistics =
        MEASURE(SEND(16, NOTHING(UD), UD(112), RENDER, gen_lengths(8, 0, false)));
    assert_int_equal(statistics.cycles, 2);
    assert_int_equal(statistics.bottleneck, 900);
}

static void scratch_messages_and_nops_are_counted_apart(void **state)
{
    (void)state;
    uint32_t lengths = gen_lengths(2, 0, true);
    struct gen_statistics statistics = MEASURE(
        SEND(8, NOTHING(UD), UD(2), DATA0, lengths | gen_scratch_block_descriptor(true, 1, 0)),
        SEND(8, UD(4), UD(2), DATA0, lengths | gen_scratch_block_descriptor(false, 1, 0)),
        SEND(8, UD(4), UD(2), DATA0, lengths | gen_dword_descriptor(false, 8, GEN_SURFACE_SCRATCH)),
        SEND(8, UD(4), UD(2), DATA0, lengths | gen_dword_descriptor(false, 8, 3)), NOP,
        END_OF_VERTEX);
    assert_int_equal(statistics.instructions, 5);
    assert_int_equal(statistics.spills, 1);
    assert_int_equal(statistics.fills, 2);
    assert_int_equal(statistics.sends, 2);
}

int main(void)
{
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_waits_for_its_operands),
        cmocka_unit_test(slow_arithmetic_costs_more),
        cmocka_unit_test(other_work_hides_a_message),
        cmocka_unit_test(each_loop_level_counts_ten_times),
        cmocka_unit_test(the_busiest_unit_can_be_the_bottleneck),
        cmocka_unit_test(scratch_messages_and_nops_are_counted_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
