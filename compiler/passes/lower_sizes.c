/* Rewrites each operation at a size that the GPU lacks. A narrow one is done at the next size that
 * the GPU has; lower_int64.c and lower_doubles.c expand the 64-bit ones. */
#include "passes/lower_sizes.h"

#include "passes/rebuild.h"

static bool lacks(const struct ir_features *features, unsigned op, enum ir_bit_size size)
{
    return features->lacks_sizes[op] >> size & 1;
}

static enum ir_bit_size wider_size(const struct ir_features *features, unsigned op,
                                   enum ir_bit_size size)
{
    return size == IR_8_BIT && !lacks(features, op, IR_16_BIT) ? IR_16_BIT : IR_32_BIT;
}

/* Whether the low bits of the result depend only on the low bits of the sources. */
static bool ignores_high_bits(unsigned op)
{
    return ir_op_is(op, IR_LOGIC) || op == IR_IADD || op == IR_INEG || op == IR_IMUL ||
           op == IR_ISHL || op == IR_BCSEL;
}

static ir_ref widen(struct ir_builder *builder, unsigned op, enum ir_type type, ir_ref value,
                    enum ir_bit_size wide)
{
    if (type == IR_FLOAT)
        return ir_resize_float(builder, value, wide);
    const struct ir_inst *inst = &builder->shader->insts[value];
    if (ignores_high_bits(op) && (inst->op == IR_U2U8 || inst->op == IR_U2U16))
        value = inst->src[0];
    return ir_resize(builder, value, wide, type == IR_INT);
}

static ir_ref narrow(struct ir_builder *builder, enum ir_type type, ir_ref value,
                     enum ir_bit_size size)
{
    return type == IR_FLOAT ? ir_resize_float(builder, value, size)
                            : ir_resize(builder, value, size, false);
}

/* To the range of an integer of a narrower size. */
static ir_ref clamp(const struct size_lowering *lowering, ir_ref value, enum ir_bit_size size,
                    bool is_signed)
{
    if (!is_signed)
        return IMM(UMIN, value, ir_all_ones(size));
    value = IMM(IMIN, value, ir_sign_bit(size) - 1);
    return IMM(IMAX, value, -ir_sign_bit(size));
}

static ir_ref lower_narrow(const struct size_lowering *lowering, unsigned op, enum ir_bit_size size,
                           ir_ref sources[3])
{
    struct ir_builder *builder = lowering->builder;
    bool is_high = op == IR_IMUL_HIGH || op == IR_UMUL_HIGH;
    bool saturates = op == IR_IADD_SAT || op == IR_UADD_SAT;
    unsigned wide_op = is_high ? IR_IMUL : saturates ? IR_IADD : op;
    enum ir_bit_size wide = wider_size(lowering->features, wide_op, size);
    if (!(ir_op_sizes(op) >> wide & 1))
        return IR_NONE;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        if (ir_source_is_sized(op, which))
            sources[which] = widen(builder, op, ir_source_type(op, which), sources[which], wide);
        else if (ir_op_is(op, IR_SHIFT))
            sources[which] = IMM(IAND, sources[which], ir_bits(size) - 1);
    }
    ir_ref result = sized_build(lowering, wide_op, sources[0], sources[1], sources[2]);
    if (is_high)
        result = IMM(USHR, result, ir_bits(size));
    if (saturates)
        result = clamp(lowering, result, size, op == IR_IADD_SAT);
    return narrow(builder, ir_ops[op].result, result, ir_result_size(op, size));
}

/* What is written in the same way at any size. */
static ir_ref lower_saturating(const struct size_lowering *lowering, unsigned op, ir_ref a,
                               ir_ref b)
{
    enum ir_bit_size size = ir_bit_size_of(lowering->builder->shader, a);
    if (op == IR_UADD_SAT) {
        ir_ref room = UNARY(INOT, a);
        return BINARY(IADD, a, BINARY(UMIN, b, room));
    }
    ir_ref sum = BINARY(IADD, a, b);
    ir_ref falls = BINARY(ILT, sum, a);
    ir_ref wraps = BINARY(IXOR, falls, IMM(ILT, b, 0));
    ir_ref sign = IMM(ISHR, b, ir_bits(size) - 1);
    return SELECT(wraps, IMM(IXOR, sign, ir_sign_bit(size) - 1), sum);
}

static _Noreturn void refuse_size(const struct size_lowering *lowering, unsigned op,
                                  enum ir_bit_size size)
{
    refuse(lowering->builder->arena, "the GPU has no %s of %u bits", ir_ops[op].name,
           ir_bits(size));
}

ir_ref sized_build(const struct size_lowering *lowering, unsigned op, ir_ref a, ir_ref b, ir_ref c)
{
    enum ir_bit_size size = ir_bit_size_of(lowering->builder->shader, op == IR_BCSEL ? b : a);
    if (!lacks(lowering->features, op, size))
        return ir_build(lowering->builder, op, a, b, c);
    ir_ref result = size == IR_8_BIT || size == IR_16_BIT
                        ? lower_narrow(lowering, op, size, (ir_ref[]){a, b, c})
                    : op == IR_IADD_SAT || op == IR_UADD_SAT ? lower_saturating(lowering, op, a, b)
                    : ir_source_type(op, 0) != IR_FLOAT      ? lower_int64(lowering, op, a, b, c)
                    : size == IR_64_BIT                      ? lower_double(lowering, op, a)
                                                             : IR_NONE;
    if (!result)
        refuse_size(lowering, op, size);
    return result;
}

static ir_ref lower_subgroup(const struct size_lowering *lowering, const struct ir_inst *inst,
                             ir_ref value, ir_ref lane)
{
    struct ir_builder *builder = lowering->builder;
    enum ir_bit_size size = inst->bit_size;
    bool combines =
        inst->op == IR_REDUCE || inst->op == IR_INCLUSIVE_SCAN || inst->op == IR_EXCLUSIVE_SCAN;
    unsigned op = combines ? ir_reduction_op(inst->index) : IR_IOR;
    if (size == IR_64_BIT && ir_op_is(op, IR_LOGIC)) {
        struct halves parts = sized_split(lowering, value);
        ir_ref low = ir_emit(builder, *inst, (ir_ref[]){parts.low, lane});
        return sized_join(lowering, low, ir_emit(builder, *inst, (ir_ref[]){parts.high, lane}));
    }
    if (ir_bits(size) >= 32)
        refuse_size(lowering, inst->op, size);
    enum ir_type type = ir_ops[op].result;
    value = widen(builder, op, type, value, wider_size(lowering->features, inst->op, size));
    value = ir_emit(builder, *inst, (ir_ref[]){value, lane});
    /* The first channel gets the wide type's limit. */
    if (inst->op == IR_EXCLUSIVE_SCAN && (op == IR_IMIN || op == IR_IMAX))
        value = clamp(lowering, value, size, true);
    return narrow(builder, type, value, size);
}

static bool needs_lowering(const struct pass *pass, const struct ir_shader *shader, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    return ir_op_is(inst->op, IR_ARITHMETIC | IR_SUBGROUP) &&
           lacks(pass->options->features, inst->op, ir_operating_size(shader, inst));
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    if (!needs_lowering(rebuild->pass, &rebuild->old, at))
        return IR_NONE;
    const struct ir_inst *inst = &rebuild->old.insts[at];
    struct size_lowering lowering = {&rebuild->builder, rebuild->pass->options->features};
    ir_ref sources[3];
    for (unsigned which = 0; which < 3; which++)
        sources[which] = rebuilt_source(rebuild, at, which);
    rebuild->builder.flags = inst->flags;
    rebuild_define(rebuild, at,
                   ir_op_is(inst->op, IR_SUBGROUP)
                       ? lower_subgroup(&lowering, inst, sources[0], sources[1])
                       : sized_build(&lowering, inst->op, sources[0], sources[1], sources[2]));
    rebuild->builder.flags = 0;
    return at + 1;
}

bool opt_lower_sizes(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    for (ir_ref at = 1; pass->options->features && at < shader->count; at++) {
        if (pass->options->features->lacks_sizes[shader->insts[at].op] &&
            needs_lowering(pass, shader, at) && pass_analysis_of(pass)->uses[at]) {
            rebuild_shader(pass, visit, NULL);
            return true;
        }
    }
    return false;
}
