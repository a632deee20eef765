/* Runs the arithmetic that opcodes.h defines at 32 bits, with the helpers that its expressions
 * call. Where GLSL leaves a case open, the result is the hardware's. */
#include "ir/evaluate.h"

#include "ir/expressions.h"

#include <assert.h>
#include <stdlib.h>

typedef uint32_t word;
typedef int64_t signed_product;
typedef uint64_t unsigned_product;
#define SIZE 32
#define SIGN IR_SIGN_BIT
#define ONES UINT32_MAX
#define fused fmaf
#define nearest_even nearbyintf
#define to_float(integer) ir_as_bits((float)(integer))

static inline float input(uint32_t bits)
{
    return ir_as_float(ir_flush(bits));
}

static inline uint32_t output(float value)
{
    return ir_flush(ir_as_bits(value));
}

static inline uint32_t to_signed(float x)
{
    if (isnan(x))
        return 0;
    if (x >= 2147483648.0f)
        return INT32_MAX;
    return x <= -2147483648.0f ? IR_SIGN_BIT : (uint32_t)(int32_t)x;
}

static inline uint32_t to_unsigned(float x)
{
    if (!(x > 0))
        return 0;
    return x >= 4294967296.0f ? UINT32_MAX : (uint32_t)x;
}

static inline uint32_t reverse_bits(uint32_t a)
{
    a = (a & 0x55555555u) << 1 | (a >> 1 & 0x55555555u);
    a = (a & 0x33333333u) << 2 | (a >> 2 & 0x33333333u);
    return __builtin_bswap32((a & 0x0f0f0f0fu) << 4 | (a >> 4 & 0x0f0f0f0fu));
}

static inline uint32_t highest_bit(uint32_t a)
{
    return a ? 31 - (uint32_t)__builtin_clz(a) : UINT32_MAX;
}

static inline uint32_t shift_right(uint32_t a, uint32_t count, bool is_signed)
{
    return is_signed ? (uint32_t)((int32_t)a >> count) : a >> count;
}

static inline uint32_t field(uint32_t a, uint32_t offset, uint32_t bits, bool is_signed)
{
    offset &= 31;
    bits &= 31;
    if (!bits)
        return 0;
    if (offset + bits >= 32)
        return shift_right(a, offset, is_signed);
    return shift_right(a << (32 - offset - bits), 32 - bits, is_signed);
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

/* The table's `meaning` column, as the body of a function for each opcode. */
#define BODY_COMPUTE(expression) return expression
#define BODY_EACH_SIZE(expression) return (uint32_t)(expression)
#define BODY_RESIZE(expression) abort()
#define BODY_DEFINE(term) return evaluate_term(ir_ops[op].definition, (uint32_t[]){a, b, c})
#define BODY_OPERANDS(...) return 0
#define BODY_SOURCES return 0
#define X(constant, name, result, sources, properties, meaning, ...)               \
    static inline uint32_t evaluate_##constant(uint32_t a, uint32_t b, uint32_t c) \
    {                                                                              \
        __attribute__((unused)) const unsigned op = IR_##constant;                 \
        __attribute__((unused)) int32_t i = (int32_t)a, j = (int32_t)b;            \
        __attribute__((unused)) float x = input(a), y = input(b), z = input(c);    \
        BODY_##meaning;                                                            \
    }
IR_OPCODES(X) // NOLINT(clang-analyzer-deadcode.DeadStores)
#undef X

void ir_evaluate_many(unsigned op, uint32_t *results, const uint32_t *a, const uint32_t *b,
                      const uint32_t *c, unsigned count)
{
    switch (op) {
#define X(constant, name, result, sources, properties, ...)         \
    case IR_##constant:                                             \
        assert((properties)&IR_ARITHMETIC);                         \
        for (unsigned at = 0; at < count; at++)                     \
            results[at] = evaluate_##constant(a[at], b[at], c[at]); \
        break;
        IR_OPCODES(X)
#undef X
    default: assert(!"no such opcode");
    }
}

uint32_t ir_evaluate(unsigned op, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t result = 0;
    ir_evaluate_many(op, &result, &a, &b, &c, 1);
    return result;
}

uint32_t ir_interpolate(const uint32_t plane[3], uint32_t u, uint32_t v)
{
    return evaluate_FFMA(plane[0], u, evaluate_FFMA(plane[1], v, plane[2]));
}

uint16_t ir_float_to_half(uint32_t bits)
{
    uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & ~IR_SIGN_BIT;
    if (magnitude > 0x7f800000u)
        return sign | 0x7e00;
    if (magnitude >= ir_as_bits(65520.0f))
        return sign | 0x7c00;
    if (magnitude < ir_as_bits(0x1p-14f))
        return sign | (uint32_t)nearbyintf(ir_as_float(magnitude) * 0x1p24f);
    return sign | (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
}

uint32_t ir_half_to_float(uint16_t half)
{
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, magnitude = half & 0x7fff;
    if (magnitude >= 0x7c00)
        return sign | 0x7f800000u | magnitude << 13;
    if (magnitude < 0x400)
        return sign | ir_as_bits((float)magnitude * 0x1p-24f);
    return sign | ((magnitude << 13) + (112u << 23));
}
