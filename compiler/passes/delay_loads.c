/* Moves a load down to the store that first needs it, past stores that cannot change it. A copy of
 * a large array is all its loads and then all its stores, which the back end must keep in order,
 * and would have to spill. */
#include "passes/access.h"
#include "passes/rebuild.h"

/* Fewer loads than this in between fit in the registers, and are better started early. */
enum { FEWEST_ACCESSES_CROSSED = 16, MOST_ACCESSES_CROSSED = 1024 };

struct step {
    struct pass_access access;
    ir_ref at;
};

static ir_ref *find_first_uses(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    ir_ref *first = NEW_ARRAY(pass->arena, ir_ref, shader->count);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!pass->analysis.uses[at] || inst->op == IR_COMPONENT)
            continue;
        for (unsigned which = 0; which < inst->count; which++) {
            ir_ref source = ir_source(shader, inst, which);
            if (shader->insts[source].op == IR_COMPONENT)
                source = shader->insts[source].src[0];
            if (!first[source] && source < at)
                first[source] = at;
        }
    }
    return first;
}

static bool can_wait(const struct ir_shader *shader, const struct step *load,
                     const struct step *end, ir_ref use)
{
    for (const struct step *step = load + 1; step < end && step - load < MOST_ACCESSES_CROSSED;
         step++) {
        bool writes = pass_writes_memory(shader->insts[step->at].op);
        if (step->at == use)
            return writes && step - load > FEWEST_ACCESSES_CROSSED;
        if (writes && pass_may_change(shader->program, &step->access, &load->access))
            return false;
    }
    return false;
}

bool opt_delay_loads(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    if (!analysis->has[IR_LOAD_MEMORY] || !analysis->has[IR_STORE_MEMORY])
        return false;
    const ir_ref *first_uses = find_first_uses(pass);
    ir_ref *anchors = NEW_ARRAY(pass->arena, ir_ref, shader->count);
    LIST(struct step) steps = {0}; /* Of the current block. */
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!ir_op_is(inst->op, IR_MARKER) && !(inst->flags & IR_VOLATILE)) {
            if (analysis->uses[at] && (inst->op == IR_LOAD_MEMORY || pass_writes_memory(inst->op)))
                *APPEND(pass->arena, steps) = (struct step){pass_describe_access(shader, inst), at};
            continue;
        }
        for (uint32_t step = 0; step < steps.count; step++) {
            ir_ref load = steps.items[step].at;
            if (shader->insts[load].op == IR_LOAD_MEMORY &&
                can_wait(shader, steps.items + step, steps.items + steps.count, first_uses[load]))
                anchors[load] = first_uses[load];
            any |= anchors[load] != IR_NONE;
        }
        steps.count = 0;
    }
    if (!any)
        return false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_COMPONENT && analysis->uses[at] && at < anchors[inst->src[0]])
            anchors[at] = anchors[inst->src[0]];
    }
    rebuild_moved(pass, anchors);
    return true;
}
