/* Moves arithmetic and constant loads that are the same on every trip to before the loop. Each
 * value that moves holds a register for the whole loop, so a loop takes only so many. */
#include "passes/access.h"
#include "passes/rebuild.h"

enum { MOST_HELD = 8 };

struct hoisting {
    ir_ref *anchors;
    uint32_t *levels; /* By value: how many loops are around it, once it has moved. */
    uint32_t *held;   /* By loop. */
    uint32_t *uses_left;
    LIST(ir_ref) loops;
};

/* Returns whether the instruction moves. */
static bool place(const struct ir_shader *shader, struct hoisting *hoisting, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    const ir_ref *sources = ir_sources(shader, inst);
    uint32_t level = 0, freed = 0, taken = MAX(inst->width, 1);
    for (unsigned which = 0; which < inst->count; which++)
        level = MAX(level, hoisting->levels[sources[which]]);
    if (level >= hoisting->loops.count)
        return false;
    ir_ref loop = hoisting->loops.items[level];
    if (moves_only_with_user(inst->op)) {
        hoisting->levels[at] = level;
        return false;
    }
    for (unsigned which = 0; which < inst->count; which++) {
        ir_ref source = sources[which];
        freed += hoisting->anchors[source] == loop && !--hoisting->uses_left[source];
    }
    if (freed < taken && hoisting->held[loop] + taken - freed > MOST_HELD)
        return false;
    hoisting->held[loop] += taken - MIN(freed, hoisting->held[loop] + taken);
    hoisting->levels[at] = level;
    hoisting->anchors[at] = loop;
    return true;
}

bool opt_hoist_invariants(struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    const struct ir_shader *shader = pass->shader;
    if (!analysis->has[IR_LOOP])
        return false;
    struct hoisting hoisting = {
        .anchors = NEW_ARRAY(pass->arena, ir_ref, shader->count),
        .levels = NEW_ARRAY(pass->arena, uint32_t, shader->count),
        .held = NEW_ARRAY(pass->arena, uint32_t, shader->count),
        .uses_left = arena_copy(pass->arena, analysis->uses, shader->count, sizeof(uint32_t))};
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        if (op == IR_LOOP)
            *APPEND(pass->arena, hoisting.loops) = at;
        hoisting.loops.count -= op == IR_END_LOOP;
        if (!hoisting.loops.count || !analysis->uses[at] || ir_op_is(op, IR_FLOATING))
            continue;
        hoisting.levels[at] = hoisting.loops.count;
        if (pass_can_run_early(shader, &shader->insts[at]))
            any |= place(shader, &hoisting, at);
    }
    if (any)
        rebuild_hoisted(pass, hoisting.anchors);
    return any;
}
