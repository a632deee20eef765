/* Judges the folding of float constants. What decides whether it is safe goes through
 * `ir_evaluate`, so that the solver can be told the very same steps. */
#include "rules/folding.h"

#include "ir/evaluate.h"

#include <math.h>

static bool is_zero(uint32_t bits)
{
    return ir_evaluate(IR_FEQ, bits, 0, 0);
}

static uint32_t magnitude(uint32_t bits)
{
    return bits & ~IR_SIGN_BIT;
}

static uint32_t difference(uint32_t a, uint32_t b)
{
    return ir_evaluate(IR_FADD, a, b ^ IR_SIGN_BIT, 0);
}

/* Taking the larger term off a rounded sum is exact, and leaves what was kept of the smaller. */
static enum fold_loss loss_of_sum(uint32_t a, uint32_t b, uint32_t sum)
{
    bool swapped = magnitude(a) < magnitude(b);
    uint32_t larger = swapped ? b : a, smaller = swapped ? a : b;
    if (is_zero(sum) && !ir_evaluate(IR_FEQ, a, b ^ IR_SIGN_BIT, 0))
        return FOLD_UNDERFLOWS;
    uint32_t error = magnitude(difference(difference(sum, larger), smaller));
    uint32_t allowed = ir_evaluate(IR_FMUL, magnitude(smaller), ir_as_bits(FOLD_TOLERANCE), 0);
    return is_zero(error)                           ? FOLD_EXACT
           : ir_evaluate(IR_FLT, allowed, error, 0) ? FOLD_SWALLOWS
                                                    : FOLD_ROUNDS;
}

static enum fold_loss loss_of_product(uint32_t a, uint32_t b, uint32_t product)
{
    if (is_zero(product))
        return is_zero(a) || is_zero(b) ? FOLD_EXACT : FOLD_UNDERFLOWS;
    return (double)ir_as_float(a) * ir_as_float(b) == ir_as_float(product) ? FOLD_EXACT
                                                                           : FOLD_ROUNDS;
}

/* Evaluates a term of a definition, and raises `loss` to the worst of its operations. */
static uint32_t fold_term(const struct ir_term *term, const uint32_t sources[3],
                          enum fold_loss *loss)
{
    if (ir_op_is(term->op, IR_LITERAL))
        return term->op == IR_CONST ? term->value : sources[term->value];
    uint32_t operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = fold_term(term->operands[which], sources, loss);
    enum fold_loss own = fold_loss_of(term->op, operands[0], operands[1], operands[2]);
    *loss = own > *loss ? own : *loss;
    return ir_evaluate(term->op, operands[0], operands[1], operands[2]);
}

enum fold_loss fold_loss_of(unsigned op, uint32_t a, uint32_t b, uint32_t c)
{
    if (ir_ops[op].definition) {
        enum fold_loss loss = FOLD_EXACT;
        fold_term(ir_ops[op].definition, (uint32_t[]){a, b, c}, &loss);
        return loss;
    }
    if (ir_ops[op].result != IR_FLOAT)
        return FOLD_EXACT;
    uint32_t result = ir_evaluate(op, a, b, c);
    if (!isfinite(ir_as_float(result)))
        return FOLD_NOT_FINITE;
    switch (op) {
    case IR_FADD: return loss_of_sum(a, b, result);
    case IR_FMUL: return loss_of_product(a, b, result);
    case IR_FFMA: {
        enum fold_loss product = fold_loss_of(IR_FMUL, a, b, 0);
        enum fold_loss sum = fold_loss_of(IR_FADD, ir_evaluate(IR_FMUL, a, b, 0), c, 0);
        return product > sum ? product : sum;
    }
    case IR_FRCP:
        return is_zero(result) ? FOLD_UNDERFLOWS : loss_of_product(a, result, IR_FLOAT_ONE);
    case IR_FPOW: return is_zero(result) && !is_zero(a) ? FOLD_UNDERFLOWS : FOLD_ROUNDS;
    case IR_FEXP2: return is_zero(result) ? FOLD_UNDERFLOWS : FOLD_ROUNDS;
    default: return ir_ops[op].never_rounds ? FOLD_EXACT : FOLD_ROUNDS;
    }
}
