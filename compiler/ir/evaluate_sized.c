/* Runs the arithmetic that opcodes.h defines at any size and in any float mode. Floats are computed
 * as doubles and then rounded. That gives the correctly rounded 16- or 32-bit result, since a
 * double has over twice their digits; a 32-bit ffma and a long integer, where it would not, are
 * rounded directly. */
#include "ir/evaluate.h"

#include "ir/expressions.h"
#include "ir/program.h"

#include <assert.h>
#include <fenv.h>

struct evaluation {
    unsigned op, modes;
    enum ir_bit_size size, result_size;
};

double ir_float_value(enum ir_bit_size size, uint64_t bits)
{
    if (size != IR_64_BIT)
        return ir_as_float(size == IR_16_BIT ? ir_half_to_float((uint16_t)bits) : (uint32_t)bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* By way of a float whose last bit is set if it is inexact, so that it is rounded only once. */
static uint64_t nearest_half(double value)
{
    float near = (float)value;
    uint32_t bits = ir_as_bits(near);
    if (isfinite(value) && near != value)
        bits = (bits - (fabs(near) > fabs(value))) | 1;
    return ir_float_to_half(bits);
}

uint64_t ir_float_bits(enum ir_bit_size size, double value)
{
    if (size != IR_64_BIT)
        return size == IR_16_BIT ? nearest_half(value) : ir_as_bits((float)value);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t flush(const struct evaluation *on, enum ir_bit_size size, uint64_t bits)
{
    bool flushes = size == IR_32_BIT   ? !(on->modes & IR_KEEP_DENORMALS_32)
                   : size == IR_16_BIT ? on->modes & IR_FLUSH_DENORMALS_16
                                       : on->modes & IR_FLUSH_DENORMALS_64;
    return flushes && !(bits & ir_float_bits(size, INFINITY)) ? bits & ir_sign_bit(size) : bits;
}

static bool rounds_toward_zero(const struct evaluation *on)
{
    return on->modes & (on->result_size == IR_32_BIT   ? IR_TOWARD_ZERO_32
                        : on->result_size == IR_16_BIT ? IR_TOWARD_ZERO_16
                                                       : IR_TOWARD_ZERO_64);
}

static uint64_t rounded(const struct evaluation *on, double value, bool toward_zero)
{
    uint64_t bits = ir_float_bits(on->result_size, value);
    bits -= toward_zero && fabs(ir_float_value(on->result_size, bits)) > fabs(value);
    return flush(on, on->result_size, bits);
}

static uint64_t to_integer(const struct evaluation *on, double x, bool is_signed)
{
    uint64_t sign = ir_sign_bit(on->result_size);
    if (isnan(x) || (!is_signed && x <= 0))
        return 0;
    if (!is_signed)
        return x >= 2 * (double)sign ? UINT64_MAX : (uint64_t)x;
    return x >= (double)sign ? sign - 1 : x <= -(double)sign ? sign : (uint64_t)(int64_t)x;
}

typedef uint64_t word;
typedef __int128 signed_product;
typedef unsigned __int128 unsigned_product;
#define SIZE ir_bits(on->size)
#define SIGN ir_sign_bit(on->size)
#define ONES ir_all_ones(on->size)
#define output(value) rounded(on, value, rounds_toward_zero(on))
#define to_half(value, toward_zero) rounded(on, value, toward_zero)
#define fused(x, y, z) \
    (on->size == IR_32_BIT ? fmaf((float)(x), (float)(y), (float)(z)) : fma(x, y, z))
#define nearest_even roundeven
#define to_float(integer) \
    output(on->result_size == IR_32_BIT ? (float)(integer) : (double)(integer))
#define to_signed(value) to_integer(on, value, true)
#define to_unsigned(value) to_integer(on, value, false)

static double input(const struct evaluation *on, unsigned which, uint64_t bits)
{
    bool is_float =
        which < ir_ops[on->op].source_count && ir_source_type(on->op, which) == IR_FLOAT;
    return is_float ? ir_float_value(on->size, flush(on, on->size, bits)) : 0;
}

static uint64_t evaluate_term(const struct ir_term *term, unsigned modes, const uint64_t sources[3])
{
    if (ir_op_is(term->op, IR_LITERAL))
        return term->op == IR_CONST ? term->value : sources[term->value];
    uint64_t operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = evaluate_term(term->operands[which], modes, sources);
    return ir_evaluate_sized(term->op, IR_32_BIT, modes, operands[0], operands[1], operands[2]);
}

/* The table's `meaning` column, as the cases of a switch. */
#define CASE_EACH_SIZE(expression) return (uint64_t)(expression)
#define CASE_RESIZE(expression) return (uint64_t)(expression)
#define CASE_COMPUTE(expression) break
#define CASE_DEFINE(term) break
#define CASE_OPERANDS(...) break
#define CASE_SOURCES break

static uint64_t evaluate(const struct evaluation *on, uint64_t a, uint64_t b, uint64_t c)
{
    int64_t i = ir_sign_extend(on->size, a), j = ir_sign_extend(on->size, b);
    double x = input(on, 0, a), y = input(on, 1, b), z = input(on, 2, c);
    switch (on->op) {
#define X(constant, name, result, sources, properties, meaning, ...) \
    case IR_##constant: CASE_##meaning;
        IR_OPCODES(X) // NOLINT(bugprone-branch-clone)
#undef X
    }
    if (ir_op_lowering(on->op))
        return evaluate_term(ir_op_lowering(on->op), on->modes, (uint64_t[]){a, b, c});
    return ir_evaluate(on->op, (uint32_t)a, (uint32_t)b, (uint32_t)c);
}

uint64_t ir_evaluate_sized(unsigned op, enum ir_bit_size size, unsigned float_modes, uint64_t a,
                           uint64_t b, uint64_t c)
{
    assert(ir_op_is(op, IR_ARITHMETIC) && ir_op_sizes(op) & 1u << size);
    struct evaluation on = {op, float_modes, size, ir_result_size(op, size)};
    if (size == IR_32_BIT && on.result_size == IR_32_BIT &&
        !(float_modes & (IR_TOWARD_ZERO_32 | IR_KEEP_DENORMALS_32)))
        return ir_evaluate(op, (uint32_t)a, (uint32_t)b, (uint32_t)c);
    if (!rounds_toward_zero(&on) || op == IR_F2F16_RTNE || ir_op_lowering(op) || op == IR_PACK_HALF)
        return evaluate(&on, a, b, c) & ir_all_ones(on.result_size);
    /* The C compiler cannot move arithmetic that it does not see across the change of mode. */
    uint64_t (*volatile opaque)(const struct evaluation *, uint64_t, uint64_t, uint64_t) = evaluate;
    fesetround(FE_TOWARDZERO);
    uint64_t result = opaque(&on, a, b, c);
    fesetround(FE_TONEAREST);
    return result & ir_all_ones(on.result_size);
}

uint64_t ir_evaluate_atomic(enum ir_atomic operation, enum ir_bit_size size, uint64_t old,
                            uint64_t first, uint64_t second)
{
    static const uint8_t combiners[IR_ATOMIC_COUNT] = {
        [IR_ATOMIC_ADD] = IR_IADD,  [IR_ATOMIC_AND] = IR_IAND,  [IR_ATOMIC_OR] = IR_IOR,
        [IR_ATOMIC_XOR] = IR_IXOR,  [IR_ATOMIC_IMIN] = IR_IMIN, [IR_ATOMIC_IMAX] = IR_IMAX,
        [IR_ATOMIC_UMIN] = IR_UMIN, [IR_ATOMIC_UMAX] = IR_UMAX, [IR_ATOMIC_FMIN] = IR_FMIN,
        [IR_ATOMIC_FMAX] = IR_FMAX,
    };
    if (operation == IR_ATOMIC_EXCHANGE)
        return first;
    if (operation == IR_ATOMIC_COMPARE_EXCHANGE)
        return old == first ? second : old;
    return ir_evaluate_sized(combiners[operation], size, 0, old, first, 0);
}

unsigned ir_reduction_op(enum ir_reduction reduction)
{
    static const uint8_t ops[IR_REDUCTION_COUNT] = {IR_IADD, IR_IMUL, IR_IMIN, IR_IMAX, IR_UMIN,
                                                    IR_UMAX, IR_IAND, IR_IOR,  IR_IXOR, IR_FADD,
                                                    IR_FMUL, IR_FMIN, IR_FMAX};
    return ops[reduction];
}

uint64_t ir_reduction_identity(enum ir_reduction reduction, enum ir_bit_size size)
{
    switch (reduction) {
    case IR_REDUCE_IMUL: return 1;
    case IR_REDUCE_IMIN: return ir_sign_bit(size) - 1;
    case IR_REDUCE_IMAX: return ir_sign_bit(size);
    case IR_REDUCE_UMIN:
    case IR_REDUCE_IAND: return ir_all_ones(size);
    case IR_REDUCE_FMUL: return ir_float_bits(size, 1);
    case IR_REDUCE_FMIN: return ir_float_bits(size, INFINITY);
    case IR_REDUCE_FMAX: return ir_float_bits(size, -INFINITY);
    default: return 0;
    }
}
