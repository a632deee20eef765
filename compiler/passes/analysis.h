/* What nearly every pass asks of a shader: what is live, and how its control flow nests. */
#ifndef PASSES_ANALYSIS_H
#define PASSES_ANALYSIS_H

#include "ir/ir.h"

/* Set for markers and phis only. */
struct pass_structure {
    ir_ref opening;    /* The `if` or `loop` that this belongs to, or is. */
    ir_ref first_end;  /* Of an `if`: its `else`, or its `end_if` if it has none. */
    ir_ref end;        /* Of an `if` or a `loop`. */
    ir_ref last_break; /* Of a `loop`; of a `break_if`, the one before it. */
    uint32_t breaks;   /* How many a `loop` has; how many come before a `break_if`. */
    bool filled;       /* The arm or body that starts here has something live. */
};

struct pass_analysis {
    /* By live instructions. Effects, and the `if`, `loop` and `break_if` that something live
     * depends on, have at least 1, so 0 always means dead. Closing markers have 0. */
    uint32_t *uses;
    ir_ref *scope; /* The `if`, `else` or `loop` directly around; 0 outside all. */
    struct pass_structure *structure;
    bool has[IR_OP_COUNT]; /* Some live instruction has this opcode. */
    uint32_t capacity;
};

/* Makes room for a shader of `count` instructions, losing the content if it has to grow. */
void pass_reserve_analysis(struct arena *arena, struct pass_analysis *analysis, uint32_t count);

void pass_analyse(struct arena *arena, const struct ir_shader *shader,
                  struct pass_analysis *analysis);

/* Whether this is a load that a loop may repeat until another thread has stored. */
static inline bool sees_other_threads(const struct ir_shader *shader, const struct ir_inst *inst)
{
    if (inst->op != IR_LOAD_MEMORY && inst->op != IR_LOAD_IMAGE)
        return false;
    const struct ir_resource *resource = &shader->program->resources.items[inst->index];
    return resource->access & IR_COHERENT;
}

/* The first instruction after an `if` or `loop` and its phis. */
static inline ir_ref after_construct(const struct ir_shader *shader,
                                     const struct pass_analysis *analysis, ir_ref opening)
{
    ir_ref last = analysis->structure[opening].end;
    for (ir_ref phi = last; (phi = ir_next_phi(shader, phi));)
        last = phi;
    return last + 1;
}

/* Where the arm or body that `scope` opens ends. */
static inline ir_ref scope_end(const struct ir_shader *shader, const struct pass_analysis *analysis,
                               ir_ref scope)
{
    if (!scope)
        return shader->count - 1;
    const struct pass_structure *construct =
        &analysis->structure[analysis->structure[scope].opening];
    return shader->insts[scope].op == IR_IF ? construct->first_end : construct->end;
}

/* Whether `value` is computed between the two positions. */
static inline bool computed_between(const struct ir_shader *shader, ir_ref value, ir_ref after,
                                    ir_ref before)
{
    return value > after && value < before && !ir_op_is(shader->insts[value].op, IR_FLOATING);
}

/* Walks the live phis that follow a marker. */
#define FOR_PHIS(phi, shader, uses, marker) \
    for (ir_ref phi = (marker); ((phi) = next_live_phi(shader, uses, phi));)

static inline ir_ref next_live_phi(const struct ir_shader *shader, const uint32_t *uses, ir_ref at)
{
    do
        at = ir_next_phi(shader, at);
    while (at && !uses[at]);
    return at;
}

#endif
