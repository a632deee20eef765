/* Marks as exact all that an `invariant` output or a `precise` variable depends on, so that two
 * programs which compute it alike are optimised alike. */
#include "spirv/arithmetic/arithmetic.h"

struct marking {
    struct arena *arena;
    bool *seen;
    LIST(ir_ref) waiting;
};

static void reach(struct marking *marking, ir_ref value)
{
    if (!marking->seen[value])
        *APPEND(marking->arena, marking->waiting) = value;
    marking->seen[value] = true;
}

/* For each instruction, one more that decides its value although it is no source:
 * - a phi has its marker, and an `end_if` its `if`;
 * - an `end_loop` or `loop` has the last `break_if`, which has the one before it;
 * - a load of a variable has the last store, which has the one before it.
 * `around` gives the `if` or `loop` that decides whether a store or a break runs. */
static ir_ref *find_causes(struct arena *arena, const struct ir_shader *shader, ir_ref *around)
{
    const ir_ref *partners = ir_match_markers(arena, shader);
    ir_ref *causes = NEW_ARRAY(arena, ir_ref, shader->count);
    ir_ref *last_stores = NEW_ARRAY(arena, ir_ref, shader->variables.count);
    ir_ref marker = IR_NONE, open = IR_NONE;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_STORE_VARIABLE || inst->op == IR_BREAK_IF) {
            ir_ref *last =
                inst->op == IR_BREAK_IF ? &causes[partners[at]] : &last_stores[inst->index];
            causes[at] = *last;
            *last = at;
            around[at] = open;
        } else if (inst->op == IR_IF || inst->op == IR_LOOP) {
            around[at] = open;
            open = at;
        } else if (inst->op == IR_END_IF || inst->op == IR_END_LOOP) {
            causes[at] = open;
            open = around[open];
        } else if (inst->op == IR_PHI) {
            causes[at] = marker;
        }
        marker = ir_op_is(inst->op, IR_MARKER) ? at : marker;
    }
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_LOAD_VARIABLE)
            causes[at] = last_stores[shader->insts[at].index];
    }
    return causes;
}

/* A comparison of an exact value is exact. Otherwise a rule could decide it as if
 * the value were never a NaN. */
static void mark_comparisons(struct ir_shader *shader)
{
    for (ir_ref at = 1; at < shader->count; at++) {
        struct ir_inst *inst = &shader->insts[at];
        if (ir_op_compares_floats(inst->op))
            inst->flags |=
                (shader->insts[inst->src[0]].flags | shader->insts[inst->src[1]].flags) & IR_EXACT;
    }
}

void spirv_mark_invariants(struct spirv_translator *translator)
{
    struct ir_shader *shader = translator->builder.shader;
    if (!translator->invariants.count)
        return;
    struct marking marking = {translator->arena,
                              .seen = NEW_ARRAY(translator->arena, bool, shader->count)};
    ir_ref *around = NEW_ARRAY(translator->arena, ir_ref, shader->count);
    const ir_ref *causes = find_causes(translator->arena, shader, around);
    for (uint32_t at = 0; at < translator->invariants.count; at++)
        reach(&marking, translator->invariants.items[at]);
    while (marking.waiting.count) {
        ir_ref at = marking.waiting.items[--marking.waiting.count];
        struct ir_inst *inst = &shader->insts[at];
        /* An access passes the flag on to any arithmetic that it is lowered to. */
        if (ir_op_is(inst->op, IR_ARITHMETIC | IR_VECTOR))
            inst->flags |= IR_EXACT;
        for (unsigned which = 0; which < inst->count; which++)
            reach(&marking, ir_sources(shader, inst)[which]);
        reach(&marking, causes[at]);
        reach(&marking, around[at]);
    }
    mark_comparisons(shader);
}
