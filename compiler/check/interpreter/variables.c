/* The instructions on local arrays. */
#include "check/interpreter/state.h"

static uint32_t member_length(const struct interpreter_state *state, const struct ir_inst *inst)
{
    return state->shader->variables.items[inst->index].lengths[inst->detail];
}

static struct interpreter_cell *member_cells(struct interpreter_state *state,
                                             const struct ir_inst *inst)
{
    struct interpreter_cell ***members = &state->variables[inst->index];
    if (!*members) {
        *members = NEW_ARRAY(state->arena, struct interpreter_cell *,
                             state->shader->variables.items[inst->index].member_count);
    }
    struct interpreter_cell **cells = &(*members)[inst->detail];
    if (!*cells) {
        *cells = NEW_ARRAY(state->arena, struct interpreter_cell,
                           (size_t)member_length(state, inst) * state->channels);
    }
    return *cells;
}

void interpreter_clobber_variable(struct interpreter_state *state, const struct ir_inst *inst,
                                  uint32_t channel, float bound)
{
    struct interpreter_cell *cells = member_cells(state, inst);
    uint32_t first = 0, end = member_length(state, inst);
    if (ir_is_const(state->shader, inst->src[0])) {
        first = state->shader->insts[inst->src[0]].index;
        end = first < end ? first + 1 : 0;
    }
    for (size_t element = first; element < end; element++)
        cells[element * state->channels + channel].bound = bound;
}

void interpreter_run_variable_access(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_row elements = state->rows[inst->src[0]], data = state->rows[inst->src[1]];
    struct interpreter_cell *cells = member_cells(state, inst);
    uint32_t length = member_length(state, inst);
    FOR_RUNNING(state, channel) {
        size_t element = MIN(elements.bits[channel], length - 1);
        struct interpreter_cell *cell = &cells[element * state->channels + channel];
        float bound = bits_bound(elements, channel);
        state->result.unpredictable |= bound != ERROR_BOUND_NONE;
        if (elements.bits[channel] >= length)
            interpreter_note_out_of_range(state, channel);
        if (inst->op == IR_STORE_VARIABLE) {
            if (elements.bits[channel] < length)
                *cell = (struct interpreter_cell){data.bits[channel], data.bounds[channel], true};
            if (bound != ERROR_BOUND_NONE)
                interpreter_clobber_variable(state, inst, channel, bound);
        } else if (cell->written) {
            set_value(state, at, channel, cell->bits, with_error(cell->bound, bound));
        } else {
            set_value(state, at, channel, UNDEFINED_BITS, ERROR_BOUND_UNDEFINED);
        }
    }
}
