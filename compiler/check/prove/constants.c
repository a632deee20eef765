/* rules/folding.c, step for step, in the solver's terms. */
#include "check/prove/constants.h"

#include "check/prove/hazard.h"
#include "ir/evaluate.h"
#include "rules/folding.h"

#include <math.h>

#define UNARY(op, a) prove_word_meaning(formula, op, a, NULL, NULL)
#define BINARY(op, a, b) prove_word_meaning(formula, op, a, b, NULL)
#define IS_ZERO(a) IS_SET(BINARY(IR_FEQ, a, LIKE(a, 0)))
#define IS_TINY(a) NOT(IS_SET(Z(bvand, a, FLOAT_LIKE(a, INFINITY))))
#define IS_FINITE(a) Z(bvult, UNARY(IR_FABS, a), FLOAT_LIKE(a, INFINITY))
#define DIFFERENCE(a, b) BINARY(IR_FADD, a, UNARY(IR_FNEG, b))

static Z3_ast sum_is_safe(struct prove_formula *formula, Z3_ast a, Z3_ast b, Z3_ast sum)
{
    Z3_ast swapped = Z(bvult, UNARY(IR_FABS, a), UNARY(IR_FABS, b));
    Z3_ast larger = IF(swapped, b, a), smaller = IF(swapped, a, b);
    Z3_ast kept = DIFFERENCE(sum, larger), error = UNARY(IR_FABS, DIFFERENCE(kept, smaller));
    Z3_ast allowed =
        BINARY(IR_FMUL, UNARY(IR_FABS, smaller), FLOAT_LIKE(a, fold_tolerance(SIZE_OF(a))));
    return ALL(Z(implies, IS_ZERO(sum), IS_SET(BINARY(IR_FEQ, a, UNARY(IR_FNEG, b)))),
               NOT(IS_SET(BINARY(IR_FLT, allowed, error))));
}

/* Returns the value of a term of a definition, and adds the safety of its operations to `safe`. */
static Z3_ast fold_term(struct prove_formula *formula, const struct ir_term *term,
                        const Z3_ast sources[3], Z3_ast *safe)
{
    if (ir_op_is(term->op, IR_LITERAL))
        return term->op == IR_CONST ? WORD(term->value) : sources[term->value];
    Z3_ast operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = fold_term(formula, term->operands[which], sources, safe);
    *safe =
        ALL(*safe, prove_fold_is_safe(formula, term->op, operands[0], operands[1], operands[2]));
    return prove_word_meaning(formula, term->op, operands[0], operands[1], operands[2]);
}

Z3_ast prove_fold_is_safe(struct prove_formula *formula, unsigned op, Z3_ast a, Z3_ast b, Z3_ast c)
{
    if (ir_ops[op].definition) {
        Z3_ast safe = ALWAYS;
        fold_term(formula, ir_ops[op].definition, (Z3_ast[]){a, b, c}, &safe);
        return safe;
    }
    if (ir_ops[op].result != IR_FLOAT)
        return ALWAYS;
    Z3_ast result = prove_word_meaning(formula, op, a, b, c), finite = IS_FINITE(result);
    if (op == IR_FPOW || fold_resizes_float(op))
        return ALL(finite, ANY(NOT(IS_TINY(result)), IS_ZERO(a)));
    switch (op) {
    case IR_FADD: return ALL(finite, sum_is_safe(formula, a, b, result));
    case IR_FMUL: return ALL(finite, ANY(NOT(IS_TINY(result)), IS_ZERO(a), IS_ZERO(b)));
    case IR_FFMA: {
        Z3_ast product_is_safe = prove_fold_is_safe(formula, IR_FMUL, a, b, NULL);
        return ALL(finite, product_is_safe,
                   prove_fold_is_safe(formula, IR_FADD, BINARY(IR_FMUL, a, b), c, NULL));
    }
    case IR_FRCP:
    case IR_FEXP2: return ALL(finite, NOT(IS_TINY(result)));
    default: return finite;
    }
}

struct prove_claim *prove_state_constants_claim(struct arena *arena, Z3_context z3,
                                                const struct rule *rule)
{
    struct prove_claim *claim = prove_state_claim(arena, z3, rule, CLAIM_BITS);
    struct prove_formula *formula = &claim->formula;
    Z3_ast safe_below[RULE_MAX_NODES]; /* The node, and all that it is computed from. */
    claim->failure = NEVER;
    for (unsigned at = 0; at < rule->node_count; at++) {
        const struct rule_node *node = &rule->nodes[at];
        safe_below[at] = ALWAYS;
        if (node->kind == RULE_VARIABLE && node->fixed && node->type == IR_FLOAT)
            claim->premise = ALL(claim->premise, IS_FINITE(claim->values[at].word));
        if (rule_asks_about_folding(node))
            add_implication(formula, IS_SET(claim->values[at].word), safe_below[node->src[1]]);
        if (node->kind != RULE_OPERATION || !node->fixed || at <= rule->pattern)
            continue;
        Z3_ast sources[3] = {0};
        for (unsigned which = 0; which < ir_ops[node->op].source_count; which++) {
            sources[which] = claim->values[node->src[which]].word;
            safe_below[at] = ALL(safe_below[at], safe_below[node->src[which]]);
        }
        Z3_ast safe = prove_fold_is_safe(formula, node->op, sources[0], sources[1], sources[2]);
        safe_below[at] = ALL(safe_below[at], safe);
        if (prove_computes_constant(rule, at))
            claim->failure = ANY(claim->failure, NOT(safe));
    }
    return claim;
}
