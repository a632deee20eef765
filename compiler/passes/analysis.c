/* Liveness starts from the effects, so dead phi cycles, and branches and loops that nothing
 * depends on, are never reached. One backward sweep does it; a worklist is needed only for values
 * that the sweep has passed already when a loop's back edge or its breaks make them live. */
#include "passes/analysis.h"

struct sweep {
    struct arena *arena;
    const struct ir_shader *shader;
    struct pass_analysis *analysis;
    ir_ref position;
    LIST(ir_ref) worklist;
};

void pass_reserve_analysis(struct arena *arena, struct pass_analysis *analysis, uint32_t count)
{
    if (count <= analysis->capacity)
        return;
    analysis->capacity = count + count / 4;
    analysis->uses = NEW_UNSET(arena, uint32_t, analysis->capacity);
    analysis->scope = NEW_UNSET(arena, ir_ref, analysis->capacity);
    analysis->structure = NEW_UNSET(arena, struct pass_structure, analysis->capacity);
}

static void find_structure(const struct ir_shader *shader, struct pass_analysis *analysis)
{
    struct pass_structure *structure = analysis->structure;
    ir_ref scope = IR_NONE, loop = IR_NONE, latest = IR_NONE;
    const struct ir_inst *insts = shader->insts;
    ir_ref *scopes = analysis->scope;
    structure[0] = (struct pass_structure){.filled = true};
    for (ir_ref at = 0;; at++) {
        for (; ir_op_is(insts[at].op, IR_SCALAR); at++)
            scopes[at] = scope;
        unsigned op = insts[at].op;
        scopes[at] = scope;
        if (op == IR_END)
            return;
        if (loop && sees_other_threads(shader, &insts[at]))
            analysis->uses[loop] = 1;
        if (!ir_op_is(op, IR_MARKER) && op != IR_PHI)
            continue;
        if (op == IR_IF || op == IR_LOOP) {
            /* Until a loop ends, its `end` holds the loop around it. */
            structure[at] = (struct pass_structure){.opening = at, .end = loop};
            loop = op == IR_LOOP ? at : loop;
            latest = scope = at;
        } else if (op == IR_PHI) {
            structure[at] = (struct pass_structure){.opening = latest};
        } else if (op == IR_BREAK_IF) {
            structure[at] = (struct pass_structure){.opening = loop,
                                                    .last_break = structure[loop].last_break,
                                                    .breaks = structure[loop].breaks++};
            structure[loop].last_break = at;
        } else {
            latest = structure[scope].opening;
            structure[at] = (struct pass_structure){.opening = latest};
            if (op == IR_END_LOOP)
                loop = structure[latest].end;
            if (scope == latest)
                structure[latest].first_end = at;
            structure[latest].end = at;
            analysis->scope[at] = analysis->scope[latest];
            scope = op == IR_ELSE ? at : analysis->scope[at];
        }
    }
}

static inline void use(struct sweep *sweep, ir_ref value)
{
    if (!sweep->analysis->uses[value]++ && value > sweep->position)
        *APPEND(sweep->arena, sweep->worklist) = value;
}

static void mark_needs(struct sweep *sweep, ir_ref at)
{
    struct pass_analysis *analysis = sweep->analysis;
    struct pass_structure *structure = analysis->structure;
    const struct ir_inst *inst = &sweep->shader->insts[at];
    const ir_ref *sources = ir_sources(sweep->shader, inst);
    analysis->has[inst->op] = true;
    if (ir_op_is(inst->op, IR_LEAF))
        return;
    for (unsigned which = 0; which < inst->count; which++)
        use(sweep, sources[which]);
    ir_ref scope = analysis->scope[at];
    if (!structure[scope].filled) {
        structure[scope].filled = true;
        use(sweep, structure[scope].opening);
    }
    if (inst->op == IR_PHI) {
        use(sweep, structure[at].opening);
    } else if (inst->op == IR_LOOP) {
        for (ir_ref exit = structure[at].last_break; exit; exit = structure[exit].last_break)
            use(sweep, exit);
    }
}

static __attribute__((noinline)) void mark_with_worklist(struct sweep *sweep, ir_ref at)
{
    sweep->position = at;
    mark_needs(sweep, at);
    while (sweep->worklist.count)
        mark_needs(sweep, sweep->worklist.items[--sweep->worklist.count]);
}

void pass_analyse(struct arena *arena, const struct ir_shader *shader,
                  struct pass_analysis *analysis)
{
    pass_reserve_analysis(arena, analysis, shader->count);
    memset(analysis->uses, 0, shader->count * sizeof *analysis->uses);
    memset(analysis->has, 0, sizeof analysis->has);
    find_structure(shader, analysis);

    struct sweep sweep = {.arena = arena, .shader = shader, .analysis = analysis};
    const struct ir_inst *insts = shader->insts;
    const struct pass_structure *structure = analysis->structure;
    const ir_ref *scopes = analysis->scope;
    uint32_t *uses = analysis->uses;
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        const struct ir_inst *inst = &insts[at];
        unsigned op = inst->op;
        if (!uses[at]) {
            if (ir_op_is(op, IR_SCALAR) ||
                (!ir_op_is(op, IR_EFFECT) && !(inst->flags & IR_VOLATILE)))
                continue;
            uses[at] = 1;
        }
        if (!ir_op_is(op, IR_SCALAR) || (!ir_op_is(op, IR_LEAF) && !structure[scopes[at]].filled)) {
            mark_with_worklist(&sweep, at);
            continue;
        }
        /* The common case: the sources are in the instruction and earlier, and its scope is live.
         */
        uses[inst->src[0]]++;
        uses[inst->src[1]]++;
        uses[inst->src[2]]++;
        analysis->has[op] = true;
    }
    analysis->uses[0] = 0;
}
