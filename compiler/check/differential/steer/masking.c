/* Walks back from effects to find what each value needs in order to reach one. */
#include "check/differential/steer/masking.h"

enum { BRANCH_COST = 4 };

static const bool *find_booleans(struct arena *arena, const struct ir_shader *shader)
{
    bool *booleans = NEW_ARRAY(arena, bool, shader->count);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        bool logical = inst->op == IR_IAND || inst->op == IR_IOR || inst->op == IR_INOT;
        booleans[at] = ir_op_compares(inst->op) ||
                       (logical && (booleans[inst->src[0]] || booleans[inst->src[1]]));
    }
    return booleans;
}

static bool is_sink(unsigned op)
{
    return ir_op_is(op, IR_EFFECT | IR_MARKER) && op != IR_STORE_VARIABLE;
}

const bool *check_find_exposed(struct arena *arena, const struct ir_shader *shader)
{
    const bool *booleans = find_booleans(arena, shader);
    bool *exposed = NEW_ARRAY(arena, bool, shader->count);
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        exposed[at] |= is_sink(inst->op);
        bool masks_all =
            inst->op == IR_PHI || (booleans[at] && (inst->op == IR_IAND || inst->op == IR_IOR));
        unsigned count = masks_all ? 0 : inst->op == IR_BCSEL ? 1 : inst->count;
        for (unsigned which = 0; exposed[at] && which < count; which++)
            exposed[ir_source(shader, inst, which)] = true;
    }
    return exposed;
}

static bool is_boolean(uint64_t bits)
{
    return bits == 0 || bits == IR_TRUE;
}

/* The condition under which the user's result depends on its source `which`. */
static struct check_condition edge_condition(const struct ir_shader *shader,
                                             const struct interpreter_trace *trace, uint32_t user,
                                             unsigned which)
{
    const uint32_t *src = trace->steps[user].src;
    unsigned op = shader->insts[trace->steps[user].at].op;
    uint32_t own = src[which], other = src[!which];
    const struct check_condition none = {0};
    switch (op) {
    case IR_BCSEL:
        return which
                   ? truth_condition(src[0], which == 1)
                   : (struct check_condition){src[1], src[2], CASE_BELOW | CASE_ABOVE, 0, IR_UINT};
    case IR_IAND:
    case IR_IOR:
        return ir_bit_size_of(shader, trace->steps[user].at) == IR_32_BIT &&
                       is_boolean(trace->steps[other].bits)
                   ? truth_condition(other, op == IR_IAND)
                   : none;
    case IR_IMUL:
    case IR_FMUL:
    case IR_FFMA:
        return which == 2 || own == other
                   ? none
                   : (struct check_condition){other, 0, CASE_BELOW | CASE_ABOVE, 0,
                                              ir_source_type(op, 0)};
    case IR_FLRP:
        return which == 2
                   ? none
                   : (struct check_condition){src[2], 0,
                                              CASE_BELOW | CASE_ABOVE | (which ? 0 : CASE_EQUAL),
                                              which ? 0 : CASE_ONE, IR_FLOAT};
    case IR_FMIN:
    case IR_IMIN:
    case IR_UMIN: return (struct check_condition){own, other, CASE_BELOW, 0, ir_source_type(op, 0)};
    case IR_FMAX:
    case IR_IMAX:
    case IR_UMAX: return (struct check_condition){own, other, CASE_ABOVE, 0, ir_source_type(op, 0)};
    case IR_FSAT: return (struct check_condition){own, 0, CASE_ABOVE, CASE_ABOVE_ONE, IR_FLOAT};
    default: return none;
    }
}

const struct check_path_edge *check_find_passages(struct arena *arena,
                                                  const struct ir_shader *shader,
                                                  const struct interpreter_trace *trace)
{
    struct check_path_edge *passages = NEW_ARRAY(arena, struct check_path_edge, trace->count);
    for (uint32_t at = trace->count - 1; at > 0; at--) {
        unsigned op = shader->insts[trace->steps[at].at].op;
        /* What a branch decides may itself be masked, so a way to an effect is better. */
        if (is_sink(op))
            passages[at].cost = op == IR_IF || op == IR_BREAK_IF ? BRANCH_COST : 1;
        for (unsigned which = 0; passages[at].cost && which < IR_INLINE_SOURCES; which++) {
            uint32_t source = trace->steps[at].src[which];
            struct check_condition condition = edge_condition(shader, trace, at, which);
            bool blocked =
                condition.left &&
                !condition_holds(condition, ir_bit_size_of(shader, trace->steps[condition.left].at),
                                 trace->steps[condition.left].bits,
                                 trace->steps[condition.right].bits);
            struct check_path_edge passage = {passages[at].cost + blocked, at, condition};
            if (source && (!passages[source].cost || passage.cost < passages[source].cost))
                passages[source] = passage;
        }
    }
    return passages;
}
