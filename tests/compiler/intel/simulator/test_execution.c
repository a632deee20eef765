/* The execution unit: arithmetic, regions, flags, masks, and registers that nothing wrote. */
#include "tests/compiler/intel/simulator/rig.h"

#include <math.h>

#define COMPARE(relation, a, b, ...) \
    INST(CMP, 8, NOTHING(D), {a, b}, .condition = GEN_##relation, __VA_ARGS__)
#define NUMBER(value) IMMEDIATE(value, D)
#define SET_RESULT(value, ...) INST(MOV, 8, D(10), {NUMBER(value)}, __VA_ARGS__)
#define ADD_TO_RESULT(value) INST(ADD, 8, D(10), {D(10), NUMBER(value)})

static void float_sources_are_in_the_hardwares_order(void **state)
{
    struct rig *rig = *state;
    SET(rig, 3, FLOATS(0.25f, 1));
    SET(rig, 4, FLOATS(8, -2));
    SET(rig, 5, FLOATS(16, -5));
    RUN(rig, INST(MAD, 8, F(10), {F(3), F(4), F(5)}));
    ASSERT_RESULT(rig, FLOATS(128.25f, 11));
    RUN(rig, INST(LRP, 8, F(10), {F(3), F(4), F(5)}));
    ASSERT_RESULT(rig, FLOATS(14, -2));
    RUN(rig, INST(CSEL, 8, F(10), {F(3), F(4), F(5)}, .condition = GEN_GT));
    ASSERT_RESULT(rig, FLOATS(0.25f, -2));
    RUN(rig, INST(MATH, 8, F(10), {gen_absolute(F(4)), FLOAT(3)}, .math = GEN_MATH_POW));
    ASSERT_RESULT(rig, FLOATS(512, 8));
    RUN(rig, INST(ADD, 8, F(10), {F(3), gen_negate(F(4))}, .saturate = true));
    ASSERT_RESULT(rig, FLOATS(0, 1));
}

static void special_floats_and_conversions(void **state)
{
    struct rig *rig = *state;
    SET(rig, 3, FLOATS(NAN, -1.75f, 3e9f, -3e9f, 0x1p-130f, 2.5f));
    RUN(rig, INST(MOV, 8, D(10), {F(3)}));
    ASSERT_RESULT(rig, WORDS(0, -1, INT32_MAX, INT32_MIN, 0, 2));
    RUN(rig, INST(MOV, 8, UD(10), {F(3)}));
    ASSERT_RESULT(rig, WORDS(0, 0, 3000000000, 0, 0, 2));
    RUN(rig, INST(MOV, 8, F(10), {F(3)}, .saturate = true));
    ASSERT_RESULT(rig, FLOATS(0, 0, 1, 0, 0, 1));
    RUN(rig, INST(SEL, 8, F(10), {F(3), FLOAT(2)}, .condition = GEN_GE));
    ASSERT_RESULT(rig, FLOATS(2, 2, 3e9f, 2, 2, 2.5f, 2, 2));
    RUN(rig, INST(CMP, 8, F(10), {F(3), FLOAT(0)}, .condition = GEN_NE));
    ASSERT_RESULT(rig, WORDS(-1, -1, -1, -1, 0, -1));
    RUN(rig, INST(CMP, 8, F(10), {F(3), FLOAT(0)}, .condition = GEN_GE));
    ASSERT_RESULT(rig, WORDS(0, 0, -1, 0, -1, -1, -1, -1));
    RUN(rig, INST(MOV, 8, UD(10), {UD(3)}));
    ASSERT_RESULT(rig, rig->plain.inputs[1]);

    SET(rig, 3, FLOATS(1, -2.5f, 1e6f));
    RUN(rig, SET_RESULT(0), INST(MOV, 8, STRIDED(10, 0, HF, 2), {F(3)}));
    ASSERT_RESULT(rig, WORDS(0x3C00, 0xC100, 0x7C00));
}

static void integers_follow_their_types(void **state)
{
    struct rig *rig = *state;
    SET(rig, 3, WORDS(-8, 0x80000000, 0x12345678, 1));
    RUN(rig, INST(SHR, 8, UD(10), {UD(3), IMMEDIATE(33, UD)}));
    ASSERT_RESULT(rig, WORDS(0x7FFFFFFC, 0x40000000, 0x091A2B3C));
    RUN(rig, INST(ASR, 8, D(10), {D(3), NUMBER(1)}));
    ASSERT_RESULT(rig, WORDS(-4, 0xC0000000, 0x091A2B3C));
    RUN(rig, INST(SEL, 8, UD(10), {UD(3), IMMEDIATE(2, UD)}, .condition = GEN_LT));
    ASSERT_RESULT(rig, WORDS(2, 2, 2, 1));
    RUN(rig, INST(SEL, 8, D(10), {D(3), NUMBER(2)}, .condition = GEN_LT));
    ASSERT_RESULT(rig, WORDS(-8, 0x80000000, 2, 1));
    RUN(rig, INST(AND, 8, D(10), {gen_negate(D(3)), NUMBER(15)}));
    ASSERT_RESULT(rig, WORDS(7, 15, 7, 14, 15, 15, 15, 15));
    RUN(rig, INST(ADD, 8, D(10), {D(3), D(3)}, .saturate = true));
    ASSERT_RESULT(rig, WORDS(-16, 0x80000000, 0x2468ACF0, 2));
    RUN(rig, INST(MATH, 8, D(10), {D(3), NUMBER(3)}, .math = GEN_MATH_REMAINDER));
    ASSERT_RESULT(rig, WORDS(-2, -2, 0, 1));
    RUN(rig, INST(FBH, 8, UD(10), {D(3)}));
    ASSERT_RESULT(rig, WORDS(29, 1, 3, 31, -1, -1, -1, -1));

    RUN(rig, INST(MUL, 8, gen_accumulator(GEN_UD), {UD(3), IMMEDIATE(0x0010, UW)}),
        INST(MACH, 8, UD(10), {UD(3), IMMEDIATE(0x10010, UD)}, .write_accumulator = true));
    ASSERT_RESULT(rig, WORDS(0x1000F, 0x8008, 0x1235));
    RUN(rig, INST(MUL, 8, VECTOR(12, Q), {D(3), NUMBER(16)}),
        INST(MOV, 8, D(10), {STRIDED(12, 4, D, 2)}));
    ASSERT_RESULT(rig, WORDS(-1, -8, 1));
}

static void regions_pick_elements(void **state)
{
    struct rig *rig = *state;
    SET(rig, 3, WORDS(10, 11, 12, 13, 14, 15, 16, 0x80FF));
    RUN(rig, INST(MOV, 8, D(10), {REGION(2, 4, D, 4, 4, 0)}));
    ASSERT_RESULT(rig, WORDS(1, 1, 1, 1, 5, 5, 5, 5));
    RUN(rig, INST(MOV, 8, D(10), {STRIDED(2, 0, D, 2)}));
    ASSERT_RESULT(rig, WORDS(0, 2, 4, 6, 10, 12, 14, 16));
    RUN(rig, INST(MOV, 8, D(10), {REGION(3, 28, B, 0, 2, 1)}));
    ASSERT_RESULT(rig, WORDS(-1, -128, -1, -128, -1, -128, -1, -128));
    RUN(rig, INST(MOV, 8, D(10), {gen_swizzle(D(2), GEN_ZWZW)}, .align16 = true));
    ASSERT_RESULT(rig, WORDS(2, 3, 2, 3, 6, 7, 6, 7));
    RUN(rig, INST(MOV, 8, VECTOR(11, W), {IMMEDIATE(0x89AB3210, V)}),
        INST(MOV, 8, D(10), {VECTOR(11, W)}));
    ASSERT_RESULT(rig, WORDS(0, 1, 2, 3, -5, -6, -7, -8));
    RUN(rig, INST(MOV, 8, F(10), {IMMEDIATE(0xC0302000, VF)}));
    ASSERT_RESULT(rig, FLOATS(0, 0.5f, 1, -2, 0, 0.5f, 1, -2));
    RUN(rig, INST(SHL, 8, gen_address(0, GEN_UW), {STRIDED(2, 0, UW, 2), IMMEDIATE(2, UW)}),
        INST(MOV, 8, D(10), {gen_indirect_per_channel(2 * GEN_REGISTER_SIZE + 12, GEN_D)}));
    ASSERT_RESULT(rig, WORDS(3, 4, 5, 6, 7, 10, 11, 12));
}

static void a_channel_that_is_off_needs_an_address_too(void **state)
{
    struct rig *rig = *state;
    struct gen_inst low = COMPARE(LT, D(2), NUMBER(5));
    struct gen_inst clear = INST(MOV, 8, gen_address(0, GEN_UW), {IMMEDIATE(0, UW)});
    struct gen_inst address =
        INST(SHL, 8, gen_address(0, GEN_UW), {STRIDED(2, 0, UW, 2), IMMEDIATE(2, UW)}, PREDICATED);
    struct gen_inst read =
        INST(MOV, 8, D(10), {gen_indirect_per_channel(2 * GEN_REGISTER_SIZE, GEN_D)}, PREDICATED);
    RUN(rig, low, SET_RESULT(9), clear, address, read);
    ASSERT_RESULT(rig, WORDS(0, 1, 2, 3, 4, 9, 9, 9));
    RUN(rig, low, SET_RESULT(9), address, read);
    assert_complaint(rig, "a channel that is off has a bad address");
}

static void predicates_read_the_flag_that_was_written(void **state)
{
    struct rig *rig = *state;
    struct gen_inst low = COMPARE(LT, D(2), NUMBER(5), .flag = GEN_F1_1);
    struct gen_inst odd = INST(AND, 8, NOTHING(D), {D(2), NUMBER(1)}, .condition = GEN_NE);
    RUN(rig, low, odd, SET_RESULT(0), SET_RESULT(1, PREDICATED, .flag = GEN_F1_1));
    ASSERT_RESULT(rig, WORDS(1, 1, 1, 1, 1));
    RUN(rig, low, odd,
        INST(SEL, 8, D(10), {D(2), NUMBER(9)}, PREDICATED, .invert_predicate = true));
    ASSERT_RESULT(rig, WORDS(0, 9, 2, 9, 4, 9, 6, 9));
    RUN(rig, low, SET_RESULT(0), SET_RESULT(1, .predicate = GEN_PREDICATE_ALL4H, .flag = GEN_F1_1));
    ASSERT_RESULT(rig, WORDS(1, 1, 1, 1));
    RUN(rig, low, SET_RESULT(0), SET_RESULT(1, .predicate = GEN_PREDICATE_ANY2H, .flag = GEN_F1_1));
    ASSERT_RESULT(rig, WORDS(1, 1, 1, 1, 1, 1));
    /* A predicated comparison leaves the other bits alone, and `sel` writes no flag. */
    RUN(rig, odd, COMPARE(GT, D(2), NUMBER(2), PREDICATED),
        INST(SEL, 8, D(11), {D(2), D(2)}, .condition = GEN_LT),
        INST(MOV, 8, D(10), {gen_flag_register(GEN_F0_0, GEN_UB)}));
    ASSERT_RESULT(rig, WORDS(0xA8, 0xA8, 0xA8, 0xA8, 0xA8, 0xA8, 0xA8, 0xA8));
}

static void channels_diverge_and_rejoin(void **state)
{
    struct rig *rig = *state;
    RUN(rig, SET_RESULT(0), COMPARE(LT, D(2), NUMBER(4)), BRANCH(IF, PREDICATED),
        COMPARE(EQ, D(2), NUMBER(1)), BRANCH(IF, PREDICATED), ADD_TO_RESULT(1), BRANCH(ENDIF),
        ADD_TO_RESULT(10), BRANCH(ELSE), ADD_TO_RESULT(20), BRANCH(ENDIF), ADD_TO_RESULT(100));
    ASSERT_RESULT(rig, WORDS(110, 111, 110, 110, 120, 120, 120, 120));

    /* The sum of the odd numbers up to the channel's own. */
    RUN(rig, SET_RESULT(0), INST(MOV, 8, D(11), {NUMBER(0)}),
        INST(ADD, 8, D(11), {D(11), NUMBER(1)}), COMPARE(GT, D(11), D(2)), BRANCH(IF, PREDICATED),
        BRANCH(BREAK), BRANCH(ENDIF),
        INST(AND, 8, NOTHING(D), {D(11), NUMBER(1)}, .condition = GEN_EQ), BRANCH(CONT, PREDICATED),
        INST(ADD, 8, D(10), {D(10), D(11)}), BRANCH(WHILE, .jip = 2));
    ASSERT_RESULT(rig, WORDS(0, 1, 1, 4, 4, 9, 9, 16));

    RUN(rig, SET_RESULT(0), COMPARE(GE, D(2), NUMBER(2)), BRANCH(HALT, PREDICATED, .uip = 5),
        SET_RESULT(7), BRANCH(HALT, .uip = 5));
    ASSERT_RESULT(rig, WORDS(7, 7));
}

static void no_mask_reaches_channels_that_do_not_run(void **state)
{
    struct rig *rig = *state;
    for (uint32_t running = 0; running < 2; running++) {
        RUN(rig, SET_RESULT(0), COMPARE(LT, D(2), NUMBER(running)), BRANCH(IF, PREDICATED),
            INST(MOV, 1, SCALAR(10, 8, D), {NUMBER(5)}, .no_mask = true), BRANCH(ENDIF));
        ASSERT_RESULT(rig, WORDS(0, 0, 5 * running));
    }
}

static void an_endless_loop_is_cut_off(void **state)
{
    struct rig *rig = *state;
    RUN(rig, SET_RESULT(0), BRANCH(WHILE, .jip = 0));
    assert_int_equal(rig->result.end, SIMULATION_OUT_OF_STEPS);
    assert_int_equal(rig->plain.written, 0);
}

static void an_unwritten_register_is_reported_where_it_was_read(void **state)
{
    struct rig *rig = *state;
    RUN(rig, SET_RESULT(0), INST(ADD, 8, D(11), {D(2), D(40)}), ADD_TO_RESULT(1),
        INST(ADD, 8, D(10), {D(10), D(11)}));
    assert_int_equal(rig->result.undefined, UNDEFINED_OUTPUT);
    assert_int_equal(rig->plain.undefined, 0xFF);
    assert_complaint(rig,
                     "instruction 1 reads what nothing wrote, and that reaches an output: add");

    RUN(rig, COMPARE(LT, D(2), NUMBER(3)), SET_RESULT(1, PREDICATED));
    assert_int_equal(rig->plain.undefined, 0xF8);
    RUN(rig, INST(MOV, 8, STRIDED(10, 0, W, 2), {D(2)}));
    assert_int_equal(rig->plain.undefined, 0xFF);

    RUN(rig, SET_RESULT(0), BRANCH(IF, PREDICATED, .flag = GEN_F0_1), BRANCH(ENDIF));
    assert_int_equal(rig->result.undefined, UNDEFINED_CONTROL);
    assert_complaint(rig, "instruction 1 reads what nothing wrote, and that reaches a branch");
}

static void an_unwritten_register_that_changes_nothing_is_allowed(void **state)
{
    struct rig *rig = *state;
    RUN(rig, INST(ADD, 8, D(11), {D(2), D(40)}), SET_RESULT(0));
    ASSERT_RESULT(rig, WORDS(0));
    RUN(rig, COMPARE(GE, D(2), NUMBER(0)), INST(SEL, 8, D(10), {D(3), D(40)}, PREDICATED));
    ASSERT_RESULT(rig, WORDS(0));
    RUN(rig, INST(MOV, 8, STRIDED(10, 0, W, 2), {D(3)}), INST(SHL, 8, D(10), {D(10), NUMBER(16)}));
    ASSERT_RESULT(rig, WORDS(0));
    RUN(rig, INST(AND, 8, D(10), {D(40), D(3)}));
    ASSERT_RESULT(rig, WORDS(0));
}

#define SET_CONTROL(bits)                                                                  \
    INST(MOV, 1, gen_register(GEN_ARF, GEN_ARF_CONTROL, 0, GEN_UD), {IMMEDIATE(bits, UD)}, \
         .no_mask = true, .thread_control = GEN_THREAD_SWITCH)

/* r3 has the least denormal of any size in its low bits, and r4 is 0. */
static void denormals_are_flushed_unless_cr0_keeps_them(void **state)
{
    struct rig *rig = *state;
    SET(rig, 3, WORDS(1));
    struct gen_inst clear = INST(MOV, 8, UD(10), {IMMEDIATE(0, UD)});
    const struct {
        struct gen_inst sum;
        uint32_t bit;
    } sizes[] = {
        {INST(ADD, 8, VECTOR(10, HF), {VECTOR(3, HF), VECTOR(3, HF)}), GEN_KEEP_DENORMALS_16},
        {INST(ADD, 8, F(10), {F(3), F(3)}), GEN_KEEP_DENORMALS_32},
        {INST(ADD, 4, VECTOR(10, DF), {VECTOR(3, DF), VECTOR(3, DF)}), GEN_KEEP_DENORMALS_64},
    };
    uint32_t all = GEN_KEEP_DENORMALS_16 | GEN_KEEP_DENORMALS_32 | GEN_KEEP_DENORMALS_64;
    for (size_t at = 0; at < ARRAY_LENGTH(sizes); at++) {
        RUN(rig, clear, sizes[at].sum);
        ASSERT_RESULT(rig, WORDS(0));
        RUN(rig, SET_CONTROL(all & ~sizes[at].bit), clear, sizes[at].sum);
        ASSERT_RESULT(rig, WORDS(0));
        RUN(rig, SET_CONTROL(sizes[at].bit), clear, sizes[at].sum);
        ASSERT_RESULT(rig, WORDS(2));
    }
    RUN(rig, INST(MOV, 8, F(10), {STRIDED(3, 0, HF, 2)}));
    ASSERT_RESULT(rig, FLOATS(0x1p-24f));
}

static void cr0_chooses_the_rounding(void **state)
{
    struct rig *rig = *state;
    SET(rig, 3, FLOATS(1 + 0x1.8p-11f, -1 - 0x1.8p-11f, 70000));
    struct gen_inst clear = INST(MOV, 8, UD(10), {IMMEDIATE(0, UD)});
    struct gen_inst to_half = INST(MOV, 8, STRIDED(10, 0, HF, 2), {F(3)});
    RUN(rig, clear, to_half);
    ASSERT_RESULT(rig, WORDS(0x3c01, 0xbc01, 0x7c00));
    RUN(rig, SET_CONTROL(GEN_ROUND_TO_ZERO), clear, to_half);
    ASSERT_RESULT(rig, WORDS(0x3c00, 0xbc00, 0x7bff));
    SET(rig, 3, WORDS(0x7fffffff));
    RUN(rig, SET_CONTROL(GEN_ROUND_TO_ZERO), INST(MOV, 8, F(10), {D(3)}));
    ASSERT_RESULT(rig, FLOATS(0x1.fffffep30f));
}

static void a_copy_keeps_the_written_part_of_a_dword(void **state)
{
    struct rig *rig = *state;
    SET(rig, 3, WORDS(7));
    struct gen_inst low = INST(MOV, 8, STRIDED(40, 0, UW, 2), {UD(3)}),
                    copy = INST(MOV, 8, F(41), {F(40)});
    RUN(rig, low, copy, INST(MOV, 8, UD(10), {STRIDED(41, 0, UW, 2)}));
    ASSERT_RESULT(rig, WORDS(7));
    RUN(rig, low, copy, INST(MOV, 8, UD(10), {STRIDED(41, 2, UW, 2)}));
    assert_complaint(rig, "reads what nothing wrote");
}

static void the_timestamp_counts_instructions(void **state)
{
    struct rig *rig = *state;
    struct gen_operand time = gen_register(GEN_ARF, GEN_ARF_TIMESTAMP, 0, GEN_UD);
    RUN(rig, INST(MOV, 8, UD(40), {time}), NOP, INST(MOV, 8, UD(41), {time}),
        INST(ADD, 8, D(10), {D(41), gen_negate(D(40))}));
    ASSERT_RESULT(rig, WORDS(2, 2, 2, 2, 2, 2, 2, 2));
}

static void what_is_not_simulated_is_a_fault(void **state)
{
    struct rig *rig = *state;
    RUN(rig, INST(SAD2, 8, VECTOR(10, W), {VECTOR(2, W), VECTOR(3, W)}));
    assert_int_equal(rig->result.end, SIMULATION_FAULT);
    assert_complaint(rig, "instruction 0: this opcode is not simulated for these types: sad2");
    RUN(rig, SET_CONTROL(0x10), INST(ADD, 8, F(10), {F(2), F(3)}));
    assert_complaint(rig, "this floating-point mode is not simulated");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(float_sources_are_in_the_hardwares_order),
        RIG_TEST(special_floats_and_conversions),
        RIG_TEST(integers_follow_their_types),
        RIG_TEST(regions_pick_elements),
        RIG_TEST(a_channel_that_is_off_needs_an_address_too),
        RIG_TEST(predicates_read_the_flag_that_was_written),
        RIG_TEST(channels_diverge_and_rejoin),
        RIG_TEST(no_mask_reaches_channels_that_do_not_run),
        RIG_TEST(an_endless_loop_is_cut_off),
        RIG_TEST(an_unwritten_register_is_reported_where_it_was_read),
        RIG_TEST(an_unwritten_register_that_changes_nothing_is_allowed),
        RIG_TEST(denormals_are_flushed_unless_cr0_keeps_them),
        RIG_TEST(cr0_chooses_the_rounding),
        RIG_TEST(a_copy_keeps_the_written_part_of_a_dword),
        RIG_TEST(the_timestamp_counts_instructions),
        RIG_TEST(what_is_not_simulated_is_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
