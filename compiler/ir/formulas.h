/* Short names for building arithmetic, so that an expansion reads as its formula.
 * C leaves the order of a call's arguments open, and the IR must be the same from every C compiler.
 * So at most one argument of a call may itself build anything. */
#ifndef IR_FORMULAS_H
#define IR_FORMULAS_H

#include "ir/builder.h"

static inline ir_ref ir_fadd(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_binary(builder, IR_FADD, a, b);
}

static inline ir_ref ir_fneg(struct ir_builder *builder, ir_ref a)
{
    return ir_unary(builder, IR_FNEG, a);
}

static inline ir_ref ir_fabs(struct ir_builder *builder, ir_ref a)
{
    return ir_unary(builder, IR_FABS, a);
}

static inline ir_ref ir_fsub(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_fadd(builder, a, ir_fneg(builder, b));
}

static inline ir_ref ir_fmul(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_binary(builder, IR_FMUL, a, b);
}

static inline ir_ref ir_fdiv(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_fmul(builder, a, ir_unary(builder, IR_FRCP, b));
}

static inline ir_ref ir_binary_float(struct ir_builder *builder, unsigned op, ir_ref a, double b)
{
    return ir_binary(builder, op, a,
                     ir_sized_float(builder, ir_bit_size_of(builder->shader, a), b));
}

static inline ir_ref ir_binary_imm(struct ir_builder *builder, unsigned op, ir_ref a, uint64_t b)
{
    enum ir_bit_size size =
        ir_source_is_sized(op, 1) ? ir_bit_size_of(builder->shader, a) : IR_32_BIT;
    return ir_binary(builder, op, a, ir_sized_const(builder, size, b));
}

/* An integer at another size, or at the same. */
static inline ir_ref ir_resize(struct ir_builder *builder, ir_ref a, enum ir_bit_size size,
                               bool is_signed)
{
    static const uint8_t ops[IR_BIT_SIZE_COUNT][2] = {[IR_8_BIT] = {IR_U2U8},
                                                      [IR_16_BIT] = {IR_U2U16, IR_I2I16},
                                                      [IR_32_BIT] = {IR_U2U32, IR_I2I32},
                                                      [IR_64_BIT] = {IR_U2U64, IR_I2I64}};
    enum ir_bit_size from = ir_bit_size_of(builder->shader, a);
    return from == size
               ? a
               : ir_unary(builder, ops[size][is_signed && ir_bits(size) > ir_bits(from)], a);
}

/* A float at another size, or at the same. */
static inline ir_ref ir_resize_float(struct ir_builder *builder, ir_ref a, enum ir_bit_size size)
{
    unsigned op = size == IR_16_BIT ? IR_F2F16 : size == IR_32_BIT ? IR_F2F32 : IR_F2F64;
    return ir_bit_size_of(builder->shader, a) == size ? a : ir_unary(builder, op, a);
}

static inline ir_ref ir_fmul_imm(struct ir_builder *builder, ir_ref a, double factor)
{
    return ir_binary_float(builder, IR_FMUL, a, factor);
}

static inline ir_ref ir_fadd_imm(struct ir_builder *builder, ir_ref a, double term)
{
    return ir_binary_float(builder, IR_FADD, a, term);
}

/* For a step whose result for a NaN or an infinity is relied on, which inexact rules may change. */
static inline ir_ref ir_binary_exact(struct ir_builder *builder, unsigned op, ir_ref a, ir_ref b)
{
    uint8_t flags = builder->flags;
    builder->flags |= IR_EXACT;
    ir_ref result = ir_binary(builder, op, a, b);
    builder->flags = flags;
    return result;
}

/* `half`, unless `source` is too small for a normal 16-bit float; then a zero of its sign. */
static inline ir_ref ir_flush_half(struct ir_builder *builder, ir_ref source, ir_ref half)
{
    ir_ref size = ir_fabs(builder, source);
    ir_ref denormal = ir_binary_exact(builder, IR_FLT, size, ir_float(builder, 0x1p-14f));
    return ir_build(builder, IR_BCSEL, denormal,
                    ir_binary_imm(builder, IR_IAND, source, IR_SIGN_BIT), half);
}

/* whole - a */
static inline ir_ref ir_fsub_from(struct ir_builder *builder, double whole, ir_ref a)
{
    return ir_fadd_imm(builder, ir_fneg(builder, a), whole);
}

/* a * b - c * d */
static inline ir_ref ir_product_difference(struct ir_builder *builder, ir_ref a, ir_ref b, ir_ref c,
                                           ir_ref d)
{
    ir_ref first = ir_fmul(builder, a, b);
    return ir_fsub(builder, first, ir_fmul(builder, c, d));
}

static inline ir_ref ir_bcsel(struct ir_builder *builder, ir_ref condition, ir_ref yes, ir_ref no)
{
    return yes == no ? yes : ir_build(builder, IR_BCSEL, condition, yes, no);
}

static inline ir_ref ir_inot(struct ir_builder *builder, ir_ref condition)
{
    return ir_unary(builder, IR_INOT, condition);
}

/* `a` has its terms `stride` apart. */
static inline ir_ref ir_fdot_strided(struct ir_builder *builder, const ir_ref *a, uint32_t stride,
                                     const ir_ref *b, uint32_t count)
{
    ir_ref sum = ir_fmul(builder, a[0], b[0]);
    for (size_t at = 1; at < count; at++)
        sum = ir_fadd(builder, sum, ir_fmul(builder, a[at * stride], b[at]));
    return sum;
}

static inline ir_ref ir_fdot(struct ir_builder *builder, const ir_ref *a, const ir_ref *b,
                             uint32_t count)
{
    return ir_fdot_strided(builder, a, 1, b, count);
}

/* Emits an instruction with a vector result, and takes its components. */
static inline void ir_emit_vector(struct ir_builder *builder, struct ir_inst inst,
                                  const ir_ref *sources, ir_ref *components)
{
    ir_ref vector = ir_emit(builder, inst, sources);
    for (unsigned which = 0; which < inst.width; which++)
        components[which] = ir_component(builder, vector, which);
}

/* A bit for each source of an access that indexes resources or samplers or offsets texels, and that
 * is not known to be the same in all channels. */
static inline uint32_t ir_varying_indices(const struct ir_shader *shader,
                                          const struct ir_inst *inst, const ir_ref *sources)
{
    uint32_t indices =
        inst->op == IR_TEXTURE
            ? 1u << IR_TEXTURE_RESOURCE | 1u << IR_TEXTURE_SAMPLER | 1u << IR_TEXTURE_OFFSETS
        : ir_op_is(inst->op, IR_IMAGE) ? 1u << IR_IMAGE_RESOURCE
                                       : 1u << IR_MEMORY_RESOURCE;
    uint32_t varying = 0;
    for (unsigned which = 0; which < inst->count; which++) {
        if (indices >> which & 1 && !ir_op_is(shader->insts[sources[which]].op, IR_THREAD_WIDE))
            varying |= 1u << which;
    }
    return varying;
}

#endif
