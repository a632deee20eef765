/* Short names for building arithmetic, so that an expansion reads as its formula.
 * C leaves the order of a call's arguments open, and the IR must be the same from every C compiler.
 * So at most one argument of a call may itself build anything. */
#ifndef SPIRV_FORMULAS_H
#define SPIRV_FORMULAS_H

#include "ir/builder.h"

static inline ir_ref add(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_binary(builder, IR_FADD, a, b);
}

static inline ir_ref negate(struct ir_builder *builder, ir_ref a)
{
    return ir_unary(builder, IR_FNEG, a);
}

static inline ir_ref magnitude(struct ir_builder *builder, ir_ref a)
{
    return ir_unary(builder, IR_FABS, a);
}

static inline ir_ref subtract(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return add(builder, a, negate(builder, b));
}

static inline ir_ref multiply(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_binary(builder, IR_FMUL, a, b);
}

static inline ir_ref divide(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return multiply(builder, a, ir_unary(builder, IR_FRCP, b));
}

static inline ir_ref with_float(struct ir_builder *builder, unsigned op, ir_ref a, float b)
{
    return ir_binary(builder, op, a, ir_float(builder, b));
}

static inline ir_ref with_bits(struct ir_builder *builder, unsigned op, ir_ref a, uint32_t b)
{
    return ir_binary(builder, op, a, ir_const(builder, b));
}

static inline ir_ref scale(struct ir_builder *builder, ir_ref a, float factor)
{
    return with_float(builder, IR_FMUL, a, factor);
}

static inline ir_ref plus(struct ir_builder *builder, ir_ref a, float term)
{
    return with_float(builder, IR_FADD, a, term);
}

/* For a step whose result for a NaN or an infinity is relied on, which inexact rules may change. */
static inline ir_ref exactly(struct ir_builder *builder, unsigned op, ir_ref a, ir_ref b)
{
    uint8_t flags = builder->flags;
    builder->flags |= IR_EXACT;
    ir_ref result = ir_binary(builder, op, a, b);
    builder->flags = flags;
    return result;
}

/* `half`, unless `source` is too small for a normal 16-bit float; then a zero of its sign. */
static inline ir_ref flush_half(struct ir_builder *builder, ir_ref source, ir_ref half)
{
    ir_ref size = magnitude(builder, source);
    ir_ref denormal = exactly(builder, IR_FLT, size, ir_float(builder, 0x1p-14f));
    return ir_build(builder, IR_BCSEL, denormal, with_bits(builder, IR_IAND, source, IR_SIGN_BIT),
                    half);
}

/* whole - a */
static inline ir_ref rest_of(struct ir_builder *builder, float whole, ir_ref a)
{
    return plus(builder, negate(builder, a), whole);
}

/* a * b - c * d */
static inline ir_ref cross_term(struct ir_builder *builder, ir_ref a, ir_ref b, ir_ref c, ir_ref d)
{
    ir_ref first = multiply(builder, a, b);
    return subtract(builder, first, multiply(builder, c, d));
}

static inline ir_ref choose(struct ir_builder *builder, ir_ref condition, ir_ref yes, ir_ref no)
{
    return yes == no ? yes : ir_build(builder, IR_BCSEL, condition, yes, no);
}

static inline ir_ref invert(struct ir_builder *builder, ir_ref condition)
{
    return ir_unary(builder, IR_INOT, condition);
}

/* `a` has its terms `stride` apart. */
static inline ir_ref strided_dot(struct ir_builder *builder, const ir_ref *a, uint32_t stride,
                                 const ir_ref *b, uint32_t count)
{
    ir_ref sum = multiply(builder, a[0], b[0]);
    for (size_t at = 1; at < count; at++)
        sum = add(builder, sum, multiply(builder, a[at * stride], b[at]));
    return sum;
}

static inline ir_ref dot(struct ir_builder *builder, const ir_ref *a, const ir_ref *b,
                         uint32_t count)
{
    return strided_dot(builder, a, 1, b, count);
}

/* Emits an instruction with a vector result, and takes its components. */
static inline void emit_vector(struct ir_builder *builder, struct ir_inst inst,
                               const ir_ref *sources, ir_ref *components)
{
    ir_ref vector = ir_emit(builder, inst, sources);
    for (unsigned which = 0; which < inst.width; which++)
        components[which] = ir_component(builder, vector, which);
}

#endif
