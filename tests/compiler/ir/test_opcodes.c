/* What the rest of the compiler assumes of every row of the opcode table. */
#include "tests/compiler/rules/instances.h"

#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 2000, DEEPEST_DEFINITION = 32 };

#define REQUIRE(condition, op)                               \
    do {                                                     \
        if (!(condition))                                    \
            fail_msg("%s: %s", ir_ops[op].name, #condition); \
    } while (0)

static void check_term(unsigned op, const struct ir_term *term, unsigned depth)
{
    REQUIRE(depth < DEEPEST_DEFINITION, op);
    REQUIRE(ir_op_is(term->op, IR_LITERAL | IR_ARITHMETIC), op);
    REQUIRE(term->op != IR_NOP || term->value < ir_ops[op].source_count, op);
    for (unsigned which = 0; which < 3; which++) {
        REQUIRE(!!term->operands[which] == (which < ir_ops[term->op].source_count), op);
        if (term->operands[which])
            check_term(op, term->operands[which], depth + 1);
    }
    if (ir_op_lowering(term->op))
        check_term(term->op, ir_op_lowering(term->op), depth + 1);
}

static void definitions_are_well_formed_and_not_circular(void **unused)
{
    (void)unused;
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (ir_op_lowering(op))
            check_term(op, ir_op_lowering(op), 0);
    }
}

static void names_and_sort_keys_are_unique(void **unused)
{
    (void)unused;
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        const struct ir_op_info *row = &ir_ops[op];
        REQUIRE(!!row->sort_key == (ir_op_is(op, IR_FLOATING) && !ir_op_is(op, IR_INLINE)), op);
        for (const struct ir_op_info *other = ir_ops; other < ir_ops + IR_OP_COUNT; other++) {
            REQUIRE(!row->alias.name || strcmp(row->alias.name, other->name) != 0, op);
            REQUIRE(other == row || strcmp(row->name, other->name) != 0, op);
            REQUIRE(other == row || !row->sort_key || row->sort_key != other->sort_key, op);
        }
    }
}

static bool is_same(unsigned op, uint32_t a, uint32_t b)
{
    return a == b ||
           (ir_ops[op].result == IR_FLOAT && isnan(ir_as_float(a)) && isnan(ir_as_float(b)));
}

static uint32_t evaluate_term(const struct ir_term *term, const uint32_t sources[3])
{
    if (ir_op_is(term->op, IR_LITERAL))
        return term->op == IR_CONST ? term->value : sources[term->value];
    uint32_t operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = evaluate_term(term->operands[which], sources);
    return ir_evaluate(term->op, operands[0], operands[1], operands[2]);
}

static void arithmetic_is_as_its_row_says(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (!ir_op_is(op, IR_ARITHMETIC) || !ir_op_works_on_words(op))
            continue;
        unsigned count = ir_ops[op].source_count;
        REQUIRE(count >= 1 && count <= IR_INLINE_SOURCES && !ir_op_has_list(op), op);
        /* The prover looks for a boolean only in the first source. */
        REQUIRE(!strchr(ir_ops[op].sources + 1, 'b'), op);
        /* Only a select takes its type from its sources. */
        REQUIRE(ir_ops[op].result != IR_ANY || op == IR_BCSEL, op);
        for (unsigned round = 0; round < ROUNDS; round++) {
            uint32_t bits[3] = {0};
            for (unsigned which = 0; which < count; which++)
                bits[which] = telling_bits(&state, ir_source_type(op, which));
            uint32_t result = ir_evaluate(op, bits[0], bits[1], bits[2]);
            REQUIRE(!ir_ops[op].expansion ||
                        is_same(op, result, evaluate_term(ir_ops[op].expansion, bits)),
                    op);
            REQUIRE(!ir_op_compares(op) || result == 0 || result == IR_TRUE, op);
            REQUIRE(!ir_op_is(op, IR_COMMUTATIVE) ||
                        is_same(op, result, ir_evaluate(op, bits[1], bits[0], bits[2])),
                    op);
        }
    }
}

static void float_logic_takes_a_nan_as_true_and_a_denormal_as_false(void **unused)
{
    (void)unused;
    const uint32_t values[] = {0, IR_SIGN_BIT, 1, IR_FLOAT_ONE, ir_as_bits(-3), ir_as_bits(NAN)};
    for (unsigned a = 0; a < ARRAY_LENGTH(values); a++) {
        for (unsigned b = 0; b < ARRAY_LENGTH(values); b++) {
            bool x = a >= 3, y = b >= 3;
            assert_int_equal(ir_evaluate(IR_FAND, values[a], values[b], 0), ir_as_bits(x && y));
            assert_int_equal(ir_evaluate(IR_FOR, values[a], values[b], 0), ir_as_bits(x || y));
            assert_int_equal(ir_evaluate(IR_FXOR, values[a], values[b], 0), ir_as_bits(x != y));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(definitions_are_well_formed_and_not_circular),
        cmocka_unit_test(names_and_sort_keys_are_unique),
        cmocka_unit_test(arithmetic_is_as_its_row_says),
        cmocka_unit_test(float_logic_takes_a_nan_as_true_and_a_denormal_as_false),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
