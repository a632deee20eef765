/* What the prover believes of each opcode, against `ir_evaluate`, which the interpreter runs. */
#include "check/interpreter/error_bound.h"
#include "check/prove/constants.h"
#include "rules/folding.h"

#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 120, REAL_ROUNDS = 4 };

struct bench {
    struct arena arena;
    struct prove_formula formula;
    uint64_t random;
};

static uint32_t next_random(struct bench *bench)
{
    bench->random = bench->random * 6364136223846793005u + 1442695040888963407u;
    return bench->random >> 32;
}

static uint32_t draw(struct bench *bench, enum ir_type type)
{
    static const float floats[] = {0,       1,           0.5f,     1.5f,     2.5f,    FLT_MAX,
                                   FLT_MIN, FLT_MIN / 2, INFINITY, NAN,      65520,   0x1p-24f,
                                   0x1p31f, 0x1p32f,     0x1p23f,  0x1p127f, 0x1p-25f};
    static const uint32_t integers[] = {0,  1,   2,      3,      8,         24,        31,
                                        32, -1u, 0x7c01, 0x83ff, 0x1000001, INT32_MAX, IR_SIGN_BIT};
    uint32_t choice = next_random(bench), bits = next_random(bench);
    if (choice % 4 == 0)
        return bits;
    if (type != IR_FLOAT)
        return choice % 4 == 1 ? bits >> (choice >> 27) : integers[bits % ARRAY_LENGTH(integers)];
    if (choice % 4 == 1)
        return ir_as_bits((float)(int32_t)bits * 0x1p-28f);
    uint32_t edge = ir_as_bits(floats[bits % ARRAY_LENGTH(floats)]) | (choice & IR_SIGN_BIT);
    return edge + (choice % 32 == 2) - (choice % 32 == 3);
}

static Z3_ast value_in(struct prove_formula *formula, Z3_model model, Z3_ast term)
{
    assert_true(Z3_model_eval(formula->z3, model, term, false, &term));
    return term;
}

static bool holds_in(struct prove_formula *formula, Z3_model model, Z3_ast term)
{
    Z3_lbool truth = Z3_get_bool_value(formula->z3, value_in(formula, model, term));
    assert_int_not_equal(truth, Z3_L_UNDEF);
    return truth == Z3_L_TRUE;
}

static uint32_t word_in(struct prove_formula *formula, Z3_model model, Z3_ast term)
{
    unsigned bits = 0;
    assert_true(!term || Z3_get_numeral_uint(formula->z3, value_in(formula, model, term), &bits));
    return bits;
}

static void assign(struct prove_formula *formula, Z3_model model, Z3_ast unknown, uint32_t bits)
{
    Z3_add_const_interp(formula->z3, model,
                        Z3_get_app_decl(formula->z3, Z3_to_app(formula->z3, unknown)), WORD(bits));
}

/* The variables have these bits, and every application its true result. The last one has the bits
 * of `error` flipped. */
static Z3_model model_of(struct prove_formula *formula, const Z3_ast *variables,
                         const uint32_t *bits, unsigned count, uint32_t error)
{
    Z3_model model = Z3_mk_model(formula->z3);
    Z3_model_inc_ref(formula->z3, model);
    for (unsigned at = 0; at < count; at++)
        assign(formula, model, variables[at], bits[at]);
    for (uint32_t at = 0; at < formula->applications.count; at++) {
        const struct prove_application *use = &formula->applications.items[at];
        uint32_t result = ir_evaluate(use->op, word_in(formula, model, use->sources[0]),
                                      word_in(formula, model, use->sources[1]),
                                      word_in(formula, model, use->sources[2]));
        assign(formula, model, use->result,
               at + 1 == formula->applications.count ? result ^ error : result);
    }
    return model;
}

/* The circuits that the solver works on, since Z3 evaluates floats by other code. */
static Z3_ast as_circuit(struct prove_formula *formula, Z3_ast term)
{
    Z3_context z3 = formula->z3;
    Z3_tactic tactic = Z3_mk_tactic(z3, "fpa2bv");
    Z3_tactic_inc_ref(z3, tactic);
    Z3_goal goal = Z3_mk_goal(z3, false, false, false);
    Z3_goal_inc_ref(z3, goal);
    Z3_goal_assert(z3, goal, term);
    Z3_apply_result result = Z3_tactic_apply(z3, tactic, goal);
    Z3_apply_result_inc_ref(z3, result);
    Z3_goal blasted = Z3_apply_result_get_subgoal(z3, result, 0);
    Z3_goal_inc_ref(z3, blasted);
    term = ALWAYS;
    for (unsigned at = 0; at < Z3_goal_size(z3, blasted); at++)
        term = ALL(term, Z3_goal_formula(z3, blasted, at));
    Z3_goal_dec_ref(z3, blasted);
    Z3_apply_result_dec_ref(z3, result);
    Z3_goal_dec_ref(z3, goal);
    Z3_tactic_dec_ref(z3, tactic);
    return term;
}

static Z3_ast meaning_of(struct prove_formula *formula, unsigned op, const Z3_ast *sources)
{
    unsigned count = ir_ops[op].source_count;
    return prove_word_meaning(formula, op, sources[0], count > 1 ? sources[1] : NULL,
                              count > 2 ? sources[2] : NULL);
}

static void check_opcode(struct bench *bench, unsigned op, bool multiplies)
{
    struct prove_formula *formula = &bench->formula;
    formula_start(formula, &bench->arena, formula->z3);
    formula->multiplies = multiplies;
    Z3_ast sources[3] = {unknown_word(formula), unknown_word(formula), unknown_word(formula)};
    Z3_ast meaning = meaning_of(formula, op, sources);
    Z3_ast truths = ALL(formula->facts, as_circuit(formula, formula->definitions));
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t bits[3] = {0};
        for (unsigned which = 0; which < ir_ops[op].source_count; which++)
            bits[which] = draw(bench, ir_source_type(op, which));
        uint32_t wanted = ir_evaluate(op, bits[0], bits[1], bits[2]);
        bool any_nan =
            formula->applications.count && ir_ops[op].result == IR_FLOAT && is_nan_bits(wanted);
        Z3_model model = model_of(formula, sources, bits, 3, 0);
        uint32_t found = word_in(formula, model, meaning);
        const char *fault = !holds_in(formula, model, truths) ? "is ruled out"
                            : (any_nan ? !is_nan_bits(found) : found != wanted)
                                ? "is not the result"
                                : NULL;
        Z3_model_dec_ref(formula->z3, model);
        if (!fault && formula->applications.count && !formula->approximate && !any_nan &&
            round % 4 == 0) {
            model = model_of(formula, sources, bits, 3, 1u << next_random(bench) % 32);
            fault = holds_in(formula, model, truths) ? "is not the only result" : NULL;
            Z3_model_dec_ref(formula->z3, model);
        }
        if (fault)
            fail_msg("%s(%#x, %#x, %#x): %#x %s", ir_ops[op].name, bits[0], bits[1], bits[2],
                     wanted, fault);
    }
}

static void every_opcode_agrees_to_the_bit(void **state)
{
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (ir_op_is(op, IR_ARITHMETIC))
            check_opcode(*state, op, false);
    }
    check_opcode(*state, IR_ISHL, true);
}

/* The second application gets the sources of the first: shuffled, negated, or made 1 or -0. */
static void check_pair(struct bench *bench, unsigned first, unsigned second)
{
    struct prove_formula *formula = &bench->formula;
    formula_start(formula, &bench->arena, formula->z3);
    Z3_ast sources[6];
    for (unsigned at = 0; at < 6; at++)
        sources[at] = unknown_word(formula);
    meaning_of(formula, first, sources);
    meaning_of(formula, second, sources + 3);
    for (unsigned round = 0; formula->applications.count && round < ROUNDS; round++) {
        uint32_t bits[6], choice = next_random(bench);
        for (unsigned at = 0; at < 3; at++)
            bits[at] = draw(bench, ir_source_type(first, 0));
        if (first != second)
            bits[second == IR_FADD ? 1 : 2] = second == IR_FADD ? IR_FLOAT_ONE : IR_SIGN_BIT;
        for (unsigned at = 0; at < 3; at++) {
            unsigned from = ir_ops[first].source_count > 1 && at < 2 ? at ^ (choice & 1) : at;
            from += from == 1 && first != second && second == IR_FADD;
            bits[3 + at] = bits[from] ^ ((choice >> (2 + 2 * at) & 3) ? 0 : IR_SIGN_BIT);
        }
        Z3_model model = model_of(formula, sources, bits, 6, 0);
        if (!holds_in(formula, model, formula->facts))
            fail_msg("%s(%#x, %#x, %#x) with %s(%#x, %#x, %#x)", ir_ops[first].name, bits[0],
                     bits[1], bits[2], ir_ops[second].name, bits[3], bits[4], bits[5]);
        Z3_model_dec_ref(formula->z3, model);
    }
}

static void facts_between_two_operations_are_true(void **state)
{
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (ir_op_is(op, IR_ARITHMETIC))
            check_pair(*state, op, op);
    }
    check_pair(*state, IR_FFMA, IR_FADD);
    check_pair(*state, IR_FFMA, IR_FMUL);
}

static bool is_possible(struct prove_formula *formula, Z3_ast term)
{
    Z3_tactic tactic = Z3_mk_tactic(formula->z3, "qfnra-nlsat");
    Z3_tactic_inc_ref(formula->z3, tactic);
    Z3_solver solver = formula->definitions == ALWAYS ? Z(solver_from_tactic, tactic)
                                                      : Z3_mk_simple_solver(formula->z3);
    Z3_solver_inc_ref(formula->z3, solver);
    Z3_solver_assert(formula->z3, solver, ALL(formula->facts, formula->definitions, term));
    Z3_lbool answer = Z3_solver_check(formula->z3, solver);
    Z3_solver_dec_ref(formula->z3, solver);
    Z3_tactic_dec_ref(formula->z3, tactic);
    assert_int_not_equal(answer, Z3_L_UNDEF);
    return answer == Z3_L_TRUE;
}

static void check_over_reals(struct bench *bench, unsigned op, const float numbers[3])
{
    struct prove_formula *formula = &bench->formula;
    formula_start(formula, &bench->arena, formula->z3);
    struct prove_value sources[3];
    uint32_t bits[3];
    for (unsigned at = 0; at < 3; at++) {
        bits[at] = ir_source_type(op, 0) == IR_FLOAT ? ir_as_bits(numbers[at])
                                                     : (uint32_t)(int32_t)numbers[at];
        sources[at] = prove_real_literal(formula, bits[at]);
    }
    struct prove_value result = prove_real_meaning(formula, op, sources);
    prove_add_power_laws(formula, numbers, 3);
    uint32_t wanted = ir_evaluate(op, bits[0], bits[1], bits[2]);
    Z3_ast near = EQUAL(result.word, WORD(wanted));
    float number = ir_as_float(wanted), slack = fabsf(number) * 0x1p-20f;
    if (ir_ops[op].result == IR_FLOAT && !isfinite(number)) {
        assert_false(is_possible(formula, result.defined));
        return;
    }
    if (ir_ops[op].result == IR_FLOAT) {
        near =
            ALL(Z(ge, result.real, prove_real_literal(formula, ir_as_bits(number - slack)).real),
                Z(le, result.real, prove_real_literal(formula, ir_as_bits(number + slack)).real));
    }
    if (!is_possible(formula, ANY(near, NOT(result.defined))) ||
        (!formula->approximate && is_possible(formula, ALL(result.defined, NOT(near)))))
        fail_msg("%s(%g, %g, %g)", ir_ops[op].name, numbers[0], numbers[1], numbers[2]);
}

static void every_float_opcode_agrees_over_the_reals(void **state)
{
    static const float edges[][3] = {{0, 2, 1},      {2.5f, 2.5f, 0}, {-1.5f, 0, 0.5f},
                                     {1, -0.5f, -2}, {-3, 3, 3},      {0.5f, -1, 2}};
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (!ir_op_is(op, IR_ARITHMETIC) || op == IR_UNPACK_HALF_X || op == IR_UNPACK_HALF_Y)
            continue;
        if (ir_source_type(op, 0) != IR_FLOAT && ir_ops[op].result != IR_FLOAT)
            continue;
        for (unsigned round = 0; round < ARRAY_LENGTH(edges) + REAL_ROUNDS; round++) {
            float numbers[3];
            for (unsigned at = 0; at < 3; at++) {
                numbers[at] = round < ARRAY_LENGTH(edges)
                                  ? edges[round][at]
                                  : (float)((int32_t)next_random(*state) >> 25) / 8;
            }
            check_over_reals(*state, op, numbers);
        }
    }
}

static void the_solver_knows_which_folds_are_safe(void **state)
{
    static const uint8_t ops[] = {IR_FADD, IR_FMUL,  IR_FFMA,  IR_FRCP,
                                  IR_FPOW, IR_FEXP2, IR_FSQRT, IR_FAND};
    struct bench *bench = *state;
    struct prove_formula *formula = &bench->formula;
    unsigned seen[FOLD_NOT_FINITE + 1] = {0};
    for (const uint8_t *op = ops; op < ops + ARRAY_LENGTH(ops); op++) {
        formula_start(formula, &bench->arena, formula->z3);
        Z3_ast sources[3] = {0};
        unsigned count = ir_ops[*op].source_count;
        for (unsigned which = 0; which < count; which++)
            sources[which] = unknown_word(formula);
        Z3_ast safe = prove_fold_is_safe(formula, *op, sources[0], sources[1], sources[2]);
        for (unsigned round = 0; round < ROUNDS; round++) {
            uint32_t bits[3] = {0};
            for (unsigned which = 0; which < count; which++)
                bits[which] = draw(bench, IR_FLOAT);
            enum fold_loss loss = fold_loss_of(*op, bits[0], bits[1], bits[2]);
            Z3_model model = model_of(formula, sources, bits, count, 0);
            if (holds_in(formula, model, safe) != fold_loss_is_safe(loss))
                fail_msg("%s(%#x, %#x, %#x)", ir_ops[*op].name, bits[0], bits[1], bits[2]);
            Z3_model_dec_ref(formula->z3, model);
            seen[loss]++;
        }
    }
    for (unsigned loss = 0; loss < ARRAY_LENGTH(seen); loss++)
        assert_true(seen[loss] > 0);
}

int main(void)
{
    struct bench bench = {.random = 1};
    arena_create(&bench.arena, ARENA_DEFAULT_LIMIT);
    Z3_config config = Z3_mk_config();
    bench.formula.z3 = Z3_mk_context(config);
    Z3_del_config(config);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_opcode_agrees_to_the_bit, &bench),
        cmocka_unit_test_prestate(facts_between_two_operations_are_true, &bench),
        cmocka_unit_test_prestate(every_float_opcode_agrees_over_the_reals, &bench),
        cmocka_unit_test_prestate(the_solver_knows_which_folds_are_safe, &bench),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    Z3_del_context(bench.formula.z3);
    arena_destroy(&bench.arena);
    return failures;
}
