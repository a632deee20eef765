/* What the prover believes of each opcode, against `ir_evaluate`, which the interpreter runs. */
#include "check/prove/constants.h"
#include "rules/folding.h"

#include <float.h>
#include <inttypes.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 80, REAL_ROUNDS = 2 };

struct bench {
    struct arena arena;
    struct prove_formula formula;
    uint64_t random;
    enum ir_bit_size size; /* The operating size on trial. */
};

static uint32_t next_random(struct bench *bench)
{
    bench->random = bench->random * 6364136223846793005u + 1442695040888963407u;
    return bench->random >> 32;
}

#define HEX "%#" PRIx64

static uint64_t draw(struct bench *bench, enum ir_type type, enum ir_bit_size size)
{
    static const double floats[] = {0,      1,       0.5,     1.5,     2.5,     INFINITY,   NAN,
                                    65520,  0x1p-24, 0x1p31,  0x1p32,  0x1p23,  0x1p127,    0x1p-25,
                                    0x1p63, 0x1p64,  0x1p-14, FLT_MIN, DBL_MIN, FLT_MIN / 2};
    uint64_t sign = ir_sign_bit(size), ones = ir_all_ones(size);
    const uint64_t integers[] = {0,  1,    2,      3,      8,         24,       31,
                                 32, ones, 0x7c01, 0x83ff, 0x1000001, sign - 1, sign};
    uint32_t choice = next_random(bench), low = next_random(bench);
    uint64_t bits = ((uint64_t)next_random(bench) << 32 | low) & ones;
    if (choice % 4 == 0)
        return bits;
    if (type != IR_FLOAT)
        return choice % 4 == 1 ? bits >> (choice >> 26) % ir_bits(size)
                               : integers[low % ARRAY_LENGTH(integers)] & ones;
    if (choice % 4 == 1)
        return ir_float_bits(size, (int32_t)low * 0x1p-28);
    uint64_t edge = ir_float_bits(size, floats[low % ARRAY_LENGTH(floats)]) | (choice >> 31) * sign;
    return (edge + (choice % 16 == 2) - (choice % 16 == 3)) & ones;
}

static enum ir_bit_size source_size(const struct bench *bench, unsigned op, unsigned which)
{
    return which < ir_ops[op].source_count && !ir_source_is_sized(op, which) ? IR_32_BIT
                                                                             : bench->size;
}

/* Steps through the operating sizes of an arithmetic opcode. */
#define FOR_SIZES(bench, op)                                                    \
    for ((bench)->size = 0; (bench)->size < IR_BIT_SIZE_COUNT; (bench)->size++) \
        if (ir_op_is(op, IR_ARITHMETIC) && ir_op_sizes(op) >> (bench)->size & 1)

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

static uint64_t word_in(struct prove_formula *formula, Z3_model model, Z3_ast term)
{
    uint64_t bits = 0;
    assert_true(!term || Z3_get_numeral_uint64(formula->z3, value_in(formula, model, term), &bits));
    return bits;
}

static void assign(struct prove_formula *formula, Z3_model model, Z3_ast unknown, uint64_t bits)
{
    Z3_add_const_interp(formula->z3, model,
                        Z3_get_app_decl(formula->z3, Z3_to_app(formula->z3, unknown)),
                        LIKE(unknown, bits));
}

/* The variables have these bits, and every application its true result. The last one has the bits
 * of `error` flipped. */
static Z3_model model_of(struct prove_formula *formula, const Z3_ast *variables,
                         const uint64_t *bits, unsigned count, uint64_t error)
{
    Z3_model model = Z3_mk_model(formula->z3);
    Z3_model_inc_ref(formula->z3, model);
    for (unsigned at = 0; at < count; at++)
        assign(formula, model, variables[at], bits[at]);
    for (uint32_t at = 0; at < formula->applications.count; at++) {
        const struct prove_application *use = &formula->applications.items[at];
        uint64_t result = ir_evaluate_sized(
            use->op, SIZE_OF(use->sources[0]), 0, word_in(formula, model, use->sources[0]),
            word_in(formula, model, use->sources[1]), word_in(formula, model, use->sources[2]));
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
    Z3_ast sources[3];
    for (unsigned which = 0; which < 3; which++)
        sources[which] = unknown_word(formula, source_size(bench, op, which));
    enum ir_bit_size result_size = ir_result_size(op, bench->size);
    Z3_ast meaning = meaning_of(formula, op, sources);
    Z3_ast truths = ALL(formula->facts, as_circuit(formula, formula->definitions));
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t bits[3] = {0};
        for (unsigned which = 0; which < ir_ops[op].source_count; which++)
            bits[which] = draw(bench, ir_source_type(op, which), source_size(bench, op, which));
        uint64_t wanted = ir_evaluate_sized(op, bench->size, 0, bits[0], bits[1], bits[2]);
        bool any_nan = (formula->applications.count || ir_op_is(op, IR_EXTREME)) &&
                       ir_ops[op].result == IR_FLOAT && isnan(fold_value(result_size, wanted));
        Z3_model model = model_of(formula, sources, bits, 3, 0);
        uint64_t found = word_in(formula, model, meaning);
        const char *fault = !holds_in(formula, model, truths) ? "is ruled out"
                            : (any_nan ? !isnan(fold_value(result_size, found)) : found != wanted)
                                ? "is not the result"
                                : NULL;
        Z3_model_dec_ref(formula->z3, model);
        if (!fault && formula->applications.count && !formula->approximate && !any_nan &&
            round % 4 == 0) {
            model = model_of(formula, sources, bits, 3,
                             UINT64_C(1) << next_random(bench) % ir_bits(result_size));
            fault = holds_in(formula, model, truths) ? "is not the only result" : NULL;
            Z3_model_dec_ref(formula->z3, model);
        }
        if (fault)
            fail_msg("%s(" HEX ", " HEX ", " HEX "): " HEX " %s", ir_ops[op].name, bits[0], bits[1],
                     bits[2], wanted, fault);
    }
}

static void every_opcode_agrees_to_the_bit(void **state)
{
    struct bench *bench = *state;
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        FOR_SIZES(bench, op)
        check_opcode(bench, op, false);
    }
    FOR_SIZES(bench, IR_ISHL)
    check_opcode(bench, IR_ISHL, true);
}

/* The second application gets the sources of the first: shuffled, negated, or made 1 or -0. */
static void check_pair(struct bench *bench, unsigned first, unsigned second)
{
    struct prove_formula *formula = &bench->formula;
    formula_start(formula, &bench->arena, formula->z3);
    Z3_ast sources[6];
    for (unsigned at = 0; at < 6; at++)
        sources[at] = unknown_word(formula, source_size(bench, first, at % 3));
    meaning_of(formula, first, sources);
    meaning_of(formula, second, sources + 3);
    for (unsigned round = 0; formula->applications.count && round < ROUNDS; round++) {
        uint64_t bits[6], choice = next_random(bench), sign = ir_sign_bit(bench->size);
        for (unsigned at = 0; at < 3; at++)
            bits[at] = draw(bench, ir_source_type(first, 0), bench->size);
        if (first != second)
            bits[second == IR_FADD ? 1 : 2] =
                second == IR_FADD ? ir_float_bits(bench->size, 1) : sign;
        for (unsigned at = 0; at < 3; at++) {
            unsigned from = ir_ops[first].source_count > 1 && at < 2 ? at ^ (choice & 1) : at;
            from += from == 1 && first != second && second == IR_FADD;
            bits[3 + at] = bits[from] ^ ((choice >> (2 + 2 * at) & 3) ? 0 : sign);
        }
        Z3_model model = model_of(formula, sources, bits, 6, 0);
        if (!holds_in(formula, model, formula->facts))
            fail_msg("%s(" HEX ", " HEX ", " HEX ") with %s(" HEX ", " HEX ", " HEX ")",
                     ir_ops[first].name, bits[0], bits[1], bits[2], ir_ops[second].name, bits[3],
                     bits[4], bits[5]);
        Z3_model_dec_ref(formula->z3, model);
    }
}

static void facts_between_two_operations_are_true(void **state)
{
    struct bench *bench = *state;
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        FOR_SIZES(bench, op)
        check_pair(bench, op, op);
    }
    FOR_SIZES(bench, IR_FFMA)
    {
        check_pair(bench, IR_FFMA, IR_FADD);
        check_pair(bench, IR_FFMA, IR_FMUL);
    }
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
    uint64_t bits[3];
    for (unsigned at = 0; at < 3; at++) {
        bits[at] = ir_source_type(op, 0) == IR_FLOAT
                       ? ir_float_bits(bench->size, numbers[at])
                       : (uint64_t)(int64_t)numbers[at] & ir_all_ones(bench->size);
        sources[at] = prove_real_literal(formula, bench->size, bits[at]);
    }
    struct prove_value result = prove_real_meaning(formula, op, sources);
    prove_add_power_laws(formula, numbers, 3);
    uint64_t wanted = ir_evaluate_sized(op, bench->size, 0, bits[0], bits[1], bits[2]);
    Z3_ast near = EQUAL(result.word, LIKE(result.word, wanted));
    enum ir_bit_size size = ir_result_size(op, bench->size);
    double number = fold_value(size, wanted),
           slack = fabs(number) * (size == IR_16_BIT ? 0x1p-9 : 0x1p-20);
    if (ir_ops[op].result == IR_FLOAT && !isfinite(number)) {
        assert_false(!ir_ops[op].result_bits && is_possible(formula, result.defined));
        return;
    }
    if (ir_ops[op].result == IR_FLOAT) {
        near =
            ALL(Z(ge, result.real,
                  prove_real_literal(formula, IR_64_BIT, ir_float_bits(IR_64_BIT, number - slack))
                      .real),
                Z(le, result.real,
                  prove_real_literal(formula, IR_64_BIT, ir_float_bits(IR_64_BIT, number + slack))
                      .real));
    }
    if (!is_possible(formula, ANY(near, NOT(result.defined))) ||
        (!formula->approximate && is_possible(formula, ALL(result.defined, NOT(near)))))
        fail_msg("%s(%g, %g, %g)", ir_ops[op].name, numbers[0], numbers[1], numbers[2]);
}

static void every_float_opcode_agrees_over_the_reals(void **state)
{
    struct bench *bench = *state;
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
            /* Each round is at the next size that the opcode has. */
            do
                bench->size = (bench->size + 1) % IR_BIT_SIZE_COUNT;
            while (!(ir_op_sizes(op) >> bench->size & 1));
            check_over_reals(bench, op, numbers);
        }
    }
}

static void the_solver_knows_which_folds_are_safe(void **state)
{
    static const uint8_t ops[] = {IR_FADD,  IR_FMUL,  IR_FFMA, IR_FRCP, IR_FPOW,
                                  IR_FEXP2, IR_FSQRT, IR_FAND, IR_F2F16};
    struct bench *bench = *state;
    struct prove_formula *formula = &bench->formula;
    unsigned seen[FOLD_NOT_FINITE + 1] = {0};
    for (const uint8_t *op = ops; op < ops + ARRAY_LENGTH(ops); op++)
        FOR_SIZES(bench, *op)
        {
            formula_start(formula, &bench->arena, formula->z3);
            Z3_ast sources[3] = {0};
            unsigned count = ir_ops[*op].source_count;
            for (unsigned which = 0; which < count; which++)
                sources[which] = unknown_word(formula, bench->size);
            Z3_ast safe = prove_fold_is_safe(formula, *op, sources[0], sources[1], sources[2]);
            for (unsigned round = 0; round < ROUNDS; round++) {
                uint64_t bits[3] = {0};
                for (unsigned which = 0; which < count; which++)
                    bits[which] = draw(bench, IR_FLOAT, bench->size);
                enum fold_loss loss = fold_loss_of(*op, bench->size, bits[0], bits[1], bits[2]);
                Z3_model model = model_of(formula, sources, bits, count, 0);
                if (holds_in(formula, model, safe) != fold_loss_is_safe(loss))
                    fail_msg("%s(" HEX ", " HEX ", " HEX ")", ir_ops[*op].name, bits[0], bits[1],
                             bits[2]);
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
