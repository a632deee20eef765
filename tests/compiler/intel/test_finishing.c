/* Which flags a thread leaves unread, and so must read before its end. */
#include "tests/compiler/intel/compiling.h"

#include "tests/compiler/intel/isa/assemble.h"

#define TEST(which) INST(CMP, 8, NOTHING(F), {F(2), F(3)}, .condition = GEN_LT, .flag = (which))
#define CHOOSE(which) INST(SEL, 8, F(4), {F(2), F(3)}, PREDICATED, .flag = (which))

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
    struct intel_result result =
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
        ARENA_TEST(a_flag_is_unread_if_any_path_leaves_it_so),
        ARENA_TEST(the_end_reads_a_flag_that_only_a_comparison_wrote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
