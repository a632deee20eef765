/* Floats of any size, under the modes in cr0. That register has a bit for the denormals of each
 * size, and one rounding mode for all. A conversion never flushes a half. */
#include "intel/simulator/alu.h"

#include <math.h>

static unsigned read_float_modes(struct sim_thread *thread)
{
    uint32_t control = thread->words[CONTROL_REGISTER * REGISTER_WORDS];
    uint32_t rounding = control & GEN_ROUNDING;
    if (control & GEN_ALTERNATIVE_FLOATS || (rounding && rounding != GEN_ROUND_TO_ZERO))
        sim_fault(thread, "this floating-point mode is not simulated");
    return (rounding ? IR_TOWARD_ZERO_16 | IR_TOWARD_ZERO_32 | IR_TOWARD_ZERO_64 : 0) |
           (control & GEN_KEEP_DENORMALS_16 ? 0 : IR_FLUSH_DENORMALS_16) |
           (control & GEN_KEEP_DENORMALS_32 ? IR_KEEP_DENORMALS_32 : 0) |
           (control & GEN_KEEP_DENORMALS_64 ? 0 : IR_FLUSH_DENORMALS_64);
}

void sim_choose_domain(struct sim_operation *operation)
{
    const struct gen_inst *inst = operation->inst;
    unsigned least = 8, most = 0;
    for (unsigned which = 0, count = gen_source_count(inst); which < count; which++) {
        if (!gen_type_is_float(inst->src[which].type))
            continue;
        least = MIN(least, gen_type_size(inst->src[which].type));
        most = MAX(most, gen_type_size(inst->src[which].type));
    }
    operation->domain = INTEGER;
    if (!most && !gen_type_is_float(inst->dst.type))
        return;
    unsigned modes = operation->float_modes = read_float_modes(operation->thread);
    if (!most)
        return;
    /* Halves that are mixed with floats are computed as floats. */
    operation->float_size = ir_bit_size_with(8 * MAX(most, inst->dst.type == GEN_F ? 4u : 0));
    bool is_default = !(modes & (IR_TOWARD_ZERO_32 | IR_KEEP_DENORMALS_32));
    bool is_plane = inst->op == GEN_PLN || inst->op == GEN_LINE;
    bool are_singles = least == 4 && most == 4 && gen_type_is_float(inst->src[0].type) &&
                       (gen_source_count(inst) == 1 || gen_type_is_float(inst->src[1].type));
    operation->domain = are_singles && (is_default || is_plane) ? SINGLE : SIZED_FLOAT;
}

double sim_float_value(const struct sim_operation *operation, enum ir_bit_size size, uint64_t bits)
{
    bool is_zero = ir_evaluate_sized(IR_FEQ, size, operation->float_modes, bits, 0, 0);
    return is_zero ? 0 : ir_float_value(size, bits);
}

static uint64_t resize_float(const struct sim_operation *operation, enum ir_bit_size from,
                             enum ir_bit_size to, uint64_t bits)
{
    if (from == to)
        return bits;
    unsigned op = to == IR_16_BIT ? IR_F2F16 : to == IR_32_BIT ? IR_F2F32 : IR_F2F64;
    return ir_evaluate_sized(op, from, operation->float_modes & ~IR_FLUSH_DENORMALS_16, bits, 0, 0);
}

static uint64_t integer_to_float(const struct sim_operation *operation, bool is_unsigned,
                                 enum ir_bit_size to, uint64_t value)
{
    unsigned op = to == IR_16_BIT   ? (is_unsigned ? IR_U2F16 : IR_I2F16)
                  : to == IR_32_BIT ? (is_unsigned ? IR_U2F : IR_I2F)
                                    : (is_unsigned ? IR_U2F64 : IR_I2F64);
    return ir_evaluate_sized(op, IR_64_BIT, operation->float_modes, value, 0, 0);
}

uint64_t sim_load_float(const struct sim_operation *operation, struct gen_operand source,
                        uint64_t bits)
{
    enum ir_bit_size size = operation->float_size;
    bits = gen_type_is_float(source.type)
               ? resize_float(operation, size_of_type(source.type), size,
                              bits & ir_all_ones(size_of_type(source.type)))
               : integer_to_float(operation, source.type == GEN_UQ, size,
                                  wrap_integer(bits, source.type));
    bits &= source.absolute ? ~ir_sign_bit(size) : UINT64_MAX;
    return bits ^ (source.negate ? ir_sign_bit(size) : 0);
}

/* Truncates and clamps; a NaN gives 0. */
static uint64_t float_to_integer(double value, unsigned type)
{
    bool is_signed = gen_type_is_signed_integer(type);
    unsigned bits = 8 * gen_type_size(type) - is_signed;
    double limit = ldexp(1, (int)bits);
    uint64_t highest = UINT64_MAX >> (64 - bits);
    if (isnan(value) || (!is_signed && value <= 0))
        return 0;
    if (value >= limit || value <= -limit)
        return value > 0 ? highest : ~highest;
    return is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
}

uint64_t sim_convert_float(const struct sim_operation *operation, uint64_t bits)
{
    const struct gen_inst *inst = operation->inst;
    enum ir_bit_size to = size_of_type(inst->dst.type);
    if (!gen_type_is_float(inst->dst.type))
        return float_to_integer(ir_float_value(operation->float_size, bits), inst->dst.type);
    bits = operation->domain == INTEGER
               ? integer_to_float(operation, inst->src[0].type == GEN_UQ, to, bits)
               : resize_float(operation, operation->float_size, to, bits);
    return inst->saturate ? ir_evaluate_sized(IR_FSAT, to, operation->float_modes, bits, 0, 0)
                          : bits;
}
