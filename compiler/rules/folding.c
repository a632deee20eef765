/* Judges the folding of float constants. What decides whether it is safe goes through
 * `ir_evaluate_sized`, so that the solver can be told the very same steps. */
#include "rules/folding.h"

#include "ir/evaluate.h"
#include "ir/program.h"

#include <math.h>

#define APPLY(op, a, b) ir_evaluate_sized(op, size, 0, a, b, 0)

/* A denormal has lost digits, even at a size that does not flush it. */
static bool is_tiny(enum ir_bit_size size, uint64_t bits)
{
    return !(bits & ir_float_bits(size, INFINITY));
}

static bool is_zero(enum ir_bit_size size, uint64_t bits)
{
    return APPLY(IR_FEQ, bits, 0);
}

static uint64_t difference(enum ir_bit_size size, uint64_t a, uint64_t b)
{
    return APPLY(IR_FADD, a, b ^ ir_sign_bit(size));
}

/* Taking the larger term off a rounded sum is exact, and leaves what was kept of the smaller. */
static enum fold_loss loss_of_sum(enum ir_bit_size size, uint64_t a, uint64_t b, uint64_t sum)
{
    uint64_t sign = ir_sign_bit(size);
    bool swapped = (a & ~sign) < (b & ~sign);
    uint64_t larger = swapped ? b : a, smaller = swapped ? a : b;
    if (is_zero(size, sum) && !APPLY(IR_FEQ, a, b ^ sign))
        return FOLD_UNDERFLOWS;
    uint64_t error = difference(size, difference(size, sum, larger), smaller) & ~sign;
    uint64_t allowed = APPLY(IR_FMUL, smaller & ~sign, ir_float_bits(size, fold_tolerance(size)));
    return is_zero(size, error)            ? FOLD_EXACT
           : APPLY(IR_FLT, allowed, error) ? FOLD_SWALLOWS
                                           : FOLD_ROUNDS;
}

static enum fold_loss loss_of_product(enum ir_bit_size size, uint64_t a, uint64_t b,
                                      uint64_t product)
{
    if (is_tiny(size, product))
        return is_zero(size, a) || is_zero(size, b) ? FOLD_EXACT : FOLD_UNDERFLOWS;
    double error =
        fma(ir_float_value(size, a), ir_float_value(size, b), -ir_float_value(size, product));
    return error == 0 ? FOLD_EXACT : FOLD_ROUNDS;
}

/* Evaluates a term of a definition, and raises `loss` to the worst of its operations. */
static uint64_t fold_term(const struct ir_term *term, const uint64_t sources[3],
                          enum fold_loss *loss)
{
    if (ir_op_is(term->op, IR_LITERAL))
        return term->op == IR_CONST ? term->value : sources[term->value];
    uint64_t operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = fold_term(term->operands[which], sources, loss);
    enum fold_loss own = fold_loss_of(term->op, IR_32_BIT, operands[0], operands[1], operands[2]);
    *loss = own > *loss ? own : *loss;
    return ir_evaluate_sized(term->op, IR_32_BIT, 0, operands[0], operands[1], operands[2]);
}

enum fold_loss fold_loss_of(unsigned op, enum ir_bit_size size, uint64_t a, uint64_t b, uint64_t c)
{
    if (ir_ops[op].definition) {
        enum fold_loss loss = FOLD_EXACT;
        fold_term(ir_ops[op].definition, (uint64_t[]){a, b, c}, &loss);
        return loss;
    }
    if (ir_ops[op].result != IR_FLOAT)
        return FOLD_EXACT;
    enum ir_bit_size result_size = ir_result_size(op, size);
    uint64_t result = ir_evaluate_sized(op, size, 0, a, b, c);
    if (!isfinite(ir_float_value(result_size, result)))
        return FOLD_NOT_FINITE;
    bool tiny = is_tiny(result_size, result);
    if (op == IR_FPOW || fold_resizes_float(op))
        return tiny && !is_zero(size, a) ? FOLD_UNDERFLOWS
               : ir_ops[op].never_rounds ? FOLD_EXACT
                                         : FOLD_ROUNDS;
    switch (op) {
    case IR_FADD: return loss_of_sum(size, a, b, result);
    case IR_FMUL: return loss_of_product(size, a, b, result);
    case IR_FFMA: {
        enum fold_loss product = fold_loss_of(IR_FMUL, size, a, b, 0);
        enum fold_loss sum = fold_loss_of(IR_FADD, size, APPLY(IR_FMUL, a, b), c, 0);
        return product > sum ? product : sum;
    }
    case IR_FRCP:
        return tiny ? FOLD_UNDERFLOWS : loss_of_product(size, a, result, ir_float_bits(size, 1));
    case IR_FEXP2: return tiny ? FOLD_UNDERFLOWS : FOLD_ROUNDS;
    default: return ir_ops[op].never_rounds ? FOLD_EXACT : FOLD_ROUNDS;
    }
}

unsigned fold_modes_affecting(unsigned op, enum ir_bit_size size)
{
    static const struct {
        uint8_t denormals, rounding;
    } modes[IR_BIT_SIZE_COUNT] = {
        [IR_16_BIT] = {IR_FLUSH_DENORMALS_16, IR_TOWARD_ZERO_16},
        [IR_32_BIT] = {IR_KEEP_DENORMALS_32, IR_TOWARD_ZERO_32},
        [IR_64_BIT] = {IR_FLUSH_DENORMALS_64, IR_TOWARD_ZERO_64},
    };
    unsigned affecting = ir_source_type(op, 0) == IR_FLOAT ? modes[size].denormals : 0;
    if (ir_ops[op].result != IR_FLOAT)
        return affecting;
    bool rounds = !ir_ops[op].never_rounds && op != IR_FSAT && op != IR_FSIGN && op != IR_B2F &&
                  !(op == IR_F2F32 && size == IR_16_BIT);
    size = ir_result_size(op, size);
    return affecting | modes[size].denormals | (rounds ? modes[size].rounding : 0);
}
