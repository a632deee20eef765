/* Builds arithmetic from the operations and sizes that the GPU has. */
#ifndef PASSES_LOWER_SIZES_H
#define PASSES_LOWER_SIZES_H

#include "ir/features.h"
#include "ir/formulas.h"

struct size_lowering {
    struct ir_builder *builder;
    const struct ir_features *features;
};

/* Like `ir_build`, but expands what the GPU lacks. As in ir/formulas.h, at most one argument of a
 * call may itself build anything. */
ir_ref sized_build(const struct size_lowering *lowering, unsigned op, ir_ref a, ir_ref b, ir_ref c);

static inline ir_ref sized_unary(const struct size_lowering *lowering, unsigned op, ir_ref a)
{
    return sized_build(lowering, op, a, IR_NONE, IR_NONE);
}

static inline ir_ref sized_binary(const struct size_lowering *lowering, unsigned op, ir_ref a,
                                  ir_ref b)
{
    return sized_build(lowering, op, a, b, IR_NONE);
}

static inline ir_ref sized_imm(const struct size_lowering *lowering, unsigned op, ir_ref a,
                               uint64_t b)
{
    enum ir_bit_size size =
        ir_source_is_sized(op, 1) ? ir_bit_size_of(lowering->builder->shader, a) : IR_32_BIT;
    return sized_binary(lowering, op, a, ir_sized_const(lowering->builder, size, b));
}

static inline ir_ref sized_select(const struct size_lowering *lowering, ir_ref condition,
                                  ir_ref yes, ir_ref no)
{
    return sized_build(lowering, IR_BCSEL, condition, yes, no);
}

/* Short forms, for where `lowering` is in scope. */
#define UNARY(op, a) sized_unary(lowering, IR_##op, a)
#define BINARY(op, a, b) sized_binary(lowering, IR_##op, a, b)
#define IMM(op, a, b) sized_imm(lowering, IR_##op, a, b)
#define SELECT(condition, yes, no) sized_select(lowering, condition, yes, no)

struct halves {
    ir_ref low, high;
};

struct halves sized_split(const struct size_lowering *lowering, ir_ref value);

static inline ir_ref sized_join(const struct size_lowering *lowering, ir_ref low, ir_ref high)
{
    return ir_binary(lowering->builder, IR_PACK_64, low, high);
}

/* Both give IR_NONE for an opcode that they cannot expand. */
ir_ref lower_int64(const struct size_lowering *lowering, unsigned op, ir_ref a, ir_ref b, ir_ref c);
ir_ref lower_double(const struct size_lowering *lowering, unsigned op, ir_ref a);

#endif
