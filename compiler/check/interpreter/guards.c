/* Says which cases each instruction has, and which of them two values meet. */
#include "check/interpreter/guards.h"

#include "ir/evaluate.h"

#include <math.h>

enum {
    SIDES = CASE_EXECUTED | CASE_BELOW | CASE_ABOVE,
    AROUND = SIDES | CASE_EQUAL | CASE_JUST_BELOW | CASE_JUST_ABOVE,
    TRUTHS = CASE_EXECUTED | CASE_EQUAL | CASE_ABOVE,
};

static bool is_infinity(const struct ir_shader *shader, ir_ref value)
{
    return ir_is_const(shader, value) && isinf(ir_as_float(shader->insts[value].index));
}

static struct interpreter_guard comparison(const struct ir_shader *shader,
                                           const struct ir_inst *inst)
{
    struct interpreter_guard guard = {AROUND, ir_source_type(inst->op, 0), 0, 1};
    if (guard.type != IR_FLOAT) {
        if (inst->op != IR_IEQ && inst->op != IR_INE)
            guard.cases |= CASE_OTHER_SIGN;
    } else if (inst->src[0] == inst->src[1]) {
        guard.cases = CASE_EXECUTED | CASE_EQUAL | CASE_NAN;
    } else if (inst->flags & IR_EXACT || is_infinity(shader, inst->src[0]) ||
               is_infinity(shader, inst->src[1])) {
        guard.cases |= CASE_NAN;
    }
    return guard;
}

struct interpreter_guard interpreter_guard_of(const struct ir_shader *shader,
                                              const struct ir_inst *inst)
{
    unsigned op = inst->op;
    if (ir_op_compares(op))
        return comparison(shader, inst);
    switch (op) {
    case IR_IF:
    case IR_BREAK_IF:
    case IR_DISCARD_IF:
    case IR_BCSEL: return (struct interpreter_guard){TRUTHS, IR_BOOL, 0, GUARD_ZERO};
    case IR_FMIN:
    case IR_FMAX:
    case IR_UMIN:
    case IR_UMAX: return (struct interpreter_guard){SIDES, ir_source_type(op, 0), 0, 1};
    case IR_IMIN:
    case IR_IMAX: return (struct interpreter_guard){SIDES | CASE_OTHER_SIGN, IR_INT, 0, 1};
    case IR_FABS:
    case IR_FFLOOR:
    case IR_FTRUNC:
    case IR_F2I:
    case IR_IABS:
    case IR_ISHR:
    case IR_IDIV:
    case IR_I2F: return (struct interpreter_guard){SIDES, ir_source_type(op, 0), 0, GUARD_ZERO};
    case IR_FSIGN: return (struct interpreter_guard){SIDES | CASE_EQUAL, IR_FLOAT, 0, GUARD_ZERO};
    case IR_FSAT:
        return (struct interpreter_guard){SIDES | CASE_ABOVE_ONE, IR_FLOAT, 0, GUARD_ZERO};
    /* Zero is the edge of their domain, and the length of a vector that vanishes. */
    case IR_FSQRT:
    case IR_FPOW: return (struct interpreter_guard){TRUTHS, IR_FLOAT, 0, GUARD_ZERO};
    case IR_FLRP:
        return (struct interpreter_guard){CASE_EXECUTED | CASE_ONE, IR_FLOAT, 2, GUARD_ZERO};
    case IR_NOP:
    case IR_PHI:
    case IR_COMPONENT: return (struct interpreter_guard){0};
    default:
        return (struct interpreter_guard){
            .cases = ir_op_is(op, IR_FLOATING | IR_MARKER) ? 0 : CASE_EXECUTED};
    }
}

static unsigned float_cases(float left, float right)
{
    if (isnan(left) || isnan(right))
        return CASE_NAN;
    unsigned cases = left == 1 ? CASE_ONE : left > 1 ? CASE_ABOVE_ONE : 0;
    if (left == right)
        return cases | CASE_EQUAL;
    float size = left == 0 || right == 0 ? 1 : MIN(fabsf(left), fabsf(right));
    bool near = fabsf(left - right) <= size / 64;
    if (left < right)
        return cases | CASE_BELOW | (near ? CASE_JUST_BELOW : 0);
    return cases | CASE_ABOVE | (near ? CASE_JUST_ABOVE : 0);
}

unsigned interpreter_guard_cases_met(enum ir_type type, uint32_t left, uint32_t right)
{
    if (type == IR_FLOAT)
        return float_cases(ir_as_float(ir_flush(left)), ir_as_float(ir_flush(right)));
    if (left == right)
        return CASE_EQUAL;
    unsigned cases = (left ^ right) & IR_SIGN_BIT ? CASE_OTHER_SIGN : 0;
    if (type == IR_INT ? (int32_t)left < (int32_t)right : left < right)
        return cases | CASE_BELOW | (left + 1 == right ? CASE_JUST_BELOW : 0);
    return cases | CASE_ABOVE | (left - 1 == right ? CASE_JUST_ABOVE : 0);
}

struct interpreter_coverage *interpreter_start_coverage(struct arena *arena,
                                                        const struct ir_shader *shader)
{
    struct interpreter_coverage *coverage =
        NEW_ARRAY(arena, struct interpreter_coverage, shader->count);
    for (ir_ref at = 1; at < shader->count; at++)
        coverage[at].guard = interpreter_guard_of(shader, &shader->insts[at]);
    return coverage;
}
