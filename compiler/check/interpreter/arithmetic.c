/* Runs an arithmetic instruction in all channels, with its error bounds. */
#include "check/interpreter/state.h"

static bool has_no_errors(const struct interpreter_state *state,
                          const struct interpreter_row sources[3])
{
    uint32_t any = 0;
    for (unsigned which = 0; which < 3; which++) {
        for (uint32_t channel = 0; channel < state->channels; channel++)
            any |= state->running[channel] ? ir_as_bits(sources[which].bounds[channel]) : 0;
    }
    return !any;
}

/* Narrow integers are widened before almost every use, so that has a short cut. */
static bool run_widening(struct interpreter_state *state, ir_ref at,
                         const struct interpreter_row sources[3])
{
    const struct ir_inst *inst = &state->shader->insts[at];
    enum ir_bit_size size = ir_operating_size(state->shader, inst);
    if ((inst->op != IR_U2U32 && inst->op != IR_I2I32) || !has_no_errors(state, sources))
        return false;
    uint32_t sign = inst->op == IR_I2I32 ? (uint32_t)ir_sign_bit(size) : 0;
    for (uint32_t channel = 0; channel < state->channels; channel++)
        set_value(state, at, channel, (sources[0].bits[channel] ^ sign) - sign, ERROR_BOUND_NONE);
    return true;
}

static void run_sized(struct interpreter_state *state, ir_ref at,
                      const struct error_bound_operation *operation,
                      const struct interpreter_row sources[3])
{
    const struct ir_inst *inst = &state->shader->insts[at];
    enum ir_bit_size sizes[3];
    for (unsigned which = 0; which < 3; which++)
        sizes[which] = ir_bit_size_of(state->shader, inst->src[which]);
    bool is_plain = ir_ops[inst->op].result != IR_FLOAT &&
                    ir_source_type(inst->op, 0) != IR_FLOAT && has_no_errors(state, sources);
    FOR_RUNNING(state, channel) {
        uint64_t bits[3];
        float bounds[3];
        for (unsigned which = 0; which < 3; which++) {
            bits[which] = sized_bits(state, sources[which], sizes[which], channel);
            bounds[which] = sources[which].bounds[channel];
            state->result.met_undefined |= bounds[which] == ERROR_BOUND_UNDEFINED;
        }
        uint64_t result = ir_evaluate_sized(inst->op, operation->size, operation->float_modes,
                                            bits[0], bits[1], bits[2]);
        set_sized_value(state, at, channel, result,
                        is_plain ? ERROR_BOUND_NONE
                                 : error_bound_of_result(operation, result, bits, bounds));
    }
}

/* No GPU has these for doubles, and no API asks for them to be rounded correctly. */
static bool is_approximated(unsigned op, enum ir_bit_size size)
{
    return size == IR_64_BIT && ir_op_is(op, IR_FUNCTION);
}

void interpreter_run_arithmetic(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_row sources[3] = {state->rows[inst->src[0]], state->rows[inst->src[1]],
                                         state->rows[inst->src[2]]};
    enum ir_bit_size size = ir_operating_size(state->shader, inst);
    bool inexact =
        is_source(state) && (!(inst->flags & IR_EXACT) || is_approximated(inst->op, size));
    if (size == IR_32_BIT && inst->bit_size == IR_32_BIT && !state->float_modes) {
        ir_evaluate_many(inst->op, state->rows[at].bits, sources[0].bits, sources[1].bits,
                         sources[2].bits, state->channels);
        state->result.met_undefined |= error_bound_propagate(
            inst->op, inexact, state->rows[at], sources, state->running, state->channels);
    } else if (!run_widening(state, at, sources)) {
        run_sized(state, at,
                  &(struct error_bound_operation){inst->op, size, state->float_modes, inexact},
                  sources);
    }
    if (is_source(state))
        interpreter_apply_source_language(state, at, sources);
}
