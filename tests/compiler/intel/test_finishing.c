/* The last changes to a program: paired moves, and the reading of flags before the end. */
#include "tests/compiler/intel/compiling.h"

#include "intel/late/pair_moves.h"
#include "tests/compiler/intel/isa/assemble.h"

#define MOVE(to, from) INST(MOV, 8, F(to), {from})
#define WORK INST(ADD, 8, F(30), {F(31), F(32)})
#define WRITE SEND(8, NOTHING(UD), UD(20), URB, gen_lengths(3, 0, true))
#define TEST(which) INST(CMP, 8, NOTHING(F), {F(2), F(3)}, .condition = GEN_LT, .flag = (which))
#define CHOOSE(which) INST(SEL, 8, F(4), {F(2), F(3)}, PREDICATED, .flag = (which))

/* The instructions that pairing saves, which must cost no cycles. */
static uint32_t saved(struct arena *arena, struct gen_program program)
{
    bool *all = memset(NEW_UNSET(arena, bool, program.count), true, program.count);
    uint32_t cycles =
        gen_measure(arena, INTEL_DEFAULT_DEVICE, gen_encode(arena, INTEL_DEFAULT_DEVICE, program))
            .cycles;
    struct gen_program paired = pair_moves(arena, INTEL_DEFAULT_DEVICE, program, all, NULL);
    assert_null(gen_validate(arena, INTEL_DEFAULT_DEVICE, paired));
    assert_true(
        gen_measure(arena, INTEL_DEFAULT_DEVICE, gen_encode(arena, INTEL_DEFAULT_DEVICE, paired))
            .cycles <= cycles);
    return program.count - paired.count;
}

#define SAVED(...) saved(*state, PROGRAM(__VA_ARGS__, WRITE, END_OF_VERTEX))

static void moves_are_paired_only_where_no_cycle_is_lost(void **state)
{
    assert_int_equal(SAVED(MOVE(21, F(5)), MOVE(22, F(6))), 1);
    /* The wide move would hold up the narrow one, and that the message. */
    assert_int_equal(SAVED(MOVE(21, F(5)), MOVE(22, F(6)), MOVE(20, F(1))), 0);
    assert_int_equal(SAVED(MOVE(40, F(5)), MOVE(41, F(6)), WORK, MOVE(21, F(5)), MOVE(22, F(6))),
                     1);
}

static void a_pair_needs_one_region_and_no_dependency(void **state)
{
    assert_int_equal(SAVED(MOVE(22, F(6)), MOVE(21, F(5))), 1);
    assert_int_equal(SAVED(MOVE(21, F(5)), MOVE(22, F(5))), 1);
    assert_int_equal(SAVED(MOVE(21, SCALAR(5, 4, F)), MOVE(22, SCALAR(5, 12, F))), 1);
    assert_int_equal(SAVED(MOVE(21, SCALAR(5, 0, F)), MOVE(22, SCALAR(5, 12, F))), 0);
    assert_int_equal(SAVED(MOVE(21, FLOAT(1)), MOVE(22, FLOAT(2))), 0);
    assert_int_equal(SAVED(MOVE(21, F(6)), MOVE(22, F(5))), 0);
    assert_int_equal(SAVED(MOVE(22, F(21)), MOVE(21, F(20))), 0);
}

static unsigned unread(struct arena *arena, struct gen_program program)
{
    gen_resolve_branches(arena, program);
    return gen_unread_flags(arena, program);
}

#define UNREAD(...) unread(*state, PROGRAM(__VA_ARGS__, END_OF_VERTEX))

static void a_flag_is_unread_if_any_path_leaves_it_so(void **state)
{
    assert_int_equal(UNREAD(TEST(GEN_F0_1), TEST(GEN_F1_0), CHOOSE(GEN_F1_0)), 1 << GEN_F0_1);
    assert_int_equal(UNREAD(TEST(GEN_F0_0), CHOOSE(GEN_F0_0), TEST(GEN_F0_0)), 1 << GEN_F0_0);
    assert_int_equal(UNREAD(TEST(GEN_F0_0), TEST(GEN_F1_1), BRANCH(IF, PREDICATED),
                            CHOOSE(GEN_F1_1), BRANCH(ENDIF)),
                     1 << GEN_F1_1);
    assert_int_equal(UNREAD(TEST(GEN_F0_0), BRANCH(IF, PREDICATED), TEST(GEN_F1_1), BRANCH(ENDIF),
                            CHOOSE(GEN_F1_1)),
                     0);
}

static void the_end_reads_a_flag_that_only_a_comparison_wrote(void **state)
{
    struct gen_result result =
        compile_and_run(*state, intel_default_options(),
                        "shader VS\n%a = input 0\n%b = input 1\n%c = flt %a, %b\noutput 1.x, %c\n");
    struct gen_program program =
        gen_decode(*state, INTEL_DEFAULT_DEVICE,
                   (struct gen_code){result.binaries[0].code, result.binaries[0].size});
    const struct gen_inst *read = &program.insts[program.count - 2];
    assert_true(read->op == GEN_MOV && gen_is_arf(read->src[0], GEN_ARF_FLAG));
    assert_int_equal(gen_unread_flags(*state, program), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(moves_are_paired_only_where_no_cycle_is_lost),
        ARENA_TEST(a_pair_needs_one_region_and_no_dependency),
        ARENA_TEST(a_flag_is_unread_if_any_path_leaves_it_so),
        ARENA_TEST(the_end_reads_a_flag_that_only_a_comparison_wrote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
