/* Finds the resource that an instruction's index names. */
#include "check/interpreter/state.h"

float interpreter_choose_index(struct interpreter_state *state, struct interpreter_row indices,
                               uint32_t limit, uint32_t *index)
{
    bool any_live = false, chosen = false;
    FOR_RUNNING(state, channel)
        any_live |= state->live[channel];
    float bound = ERROR_BOUND_NONE;
    *index = 0;
    FOR_RUNNING(state, channel) {
        if (any_live && !may_be_live(state, channel))
            continue;
        bound = MAX(bound, bits_bound(indices, channel));
        if (indices.bits[channel] >= limit || (chosen && indices.bits[channel] != *index))
            bound = ERROR_BOUND_UNDEFINED;
        *index = indices.bits[channel];
        chosen = true;
    }
    state->result.unpredictable |= bound != ERROR_BOUND_NONE;
    if (bound == ERROR_BOUND_UNDEFINED)
        *index = 0;
    return bound;
}

struct interpreter_choice interpreter_choose_resource(struct interpreter_state *state,
                                                      const struct ir_inst *inst)
{
    struct interpreter_choice choice = {inst->index, 0, ERROR_BOUND_NONE};
    unsigned which = resource_source(inst->op);
    if (!ir_source(state->shader, inst, which))
        return choice;
    const struct ir_resource *first = &state->shader->program->resources.items[inst->index];
    uint32_t limit =
        first->bindless ? world_element_count(first) : MAX(first->array_length, 1) - first->element;
    choice.bound =
        interpreter_choose_index(state, source_row(state, inst, which), limit, &choice.index);
    choice.descriptor = indexed_descriptor(state->shader, inst, choice.index);
    return choice;
}

void interpreter_clobber_resource(struct interpreter_state *state, const struct ir_inst *inst,
                                  float bound)
{
    state->result.unpredictable = true;
    if (!state->shadow)
        return;
    bool indexed = ir_source(state->shader, inst, resource_source(inst->op));
    /* An index that is out of range reaches the other surfaces of the binding table. */
    uint32_t end = indexed ? state->shader->program->resources.count : inst->index + 1;
    for (uint32_t resource = indexed ? 0 : inst->index; resource < end; resource++)
        interpreter_shadow_clobber(state->shadow, resource, bound);
}

void interpreter_run_on_resource(struct interpreter_state *state, ir_ref at,
                                 void (*run)(struct interpreter_state *, ir_ref))
{
    const struct ir_inst *inst = &state->shader->insts[at];
    bool is_indexed =
        ir_source(state->shader, inst, resource_source(inst->op)) ||
        (inst->op == IR_TEXTURE && ir_source(state->shader, inst, IR_TEXTURE_SAMPLER));
    if (!is_indexed || !state->has_subgroups) {
        run(state, at);
        return;
    }
    uint8_t *running = state->running;
    state->running = state->spare_mask;
    for (uint32_t first = 0; first < state->channels; first += state->subgroup_size) {
        memset(state->running, false, state->channels);
        memcpy(&state->running[first], &running[first],
               MIN(state->subgroup_size, state->channels - first));
        run(state, at);
    }
    state->running = running;
}
