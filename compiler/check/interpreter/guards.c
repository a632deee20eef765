/* Says which cases each instruction has, and which of them two values meet. */
#include "check/interpreter/guards.h"

#include "ir/evaluate.h"

#include <math.h>
#include <stdlib.h>

enum {
    SIDES = CASE_EXECUTED | CASE_BELOW | CASE_ABOVE,
    AROUND = SIDES | CASE_EQUAL | CASE_JUST_BELOW | CASE_JUST_ABOVE,
    TRUTHS = CASE_EXECUTED | CASE_EQUAL | CASE_ABOVE,
    DEEPEST_BIAS = 5, /* Operations between a comparison and a constant that biases it. */
};

/* A greater bias shows in CASE_JUST_BELOW or CASE_JUST_ABOVE. */
#define GREATEST_BIAS 0x1p-5f

static struct interpreter_guard new_guard(unsigned cases, enum ir_type type, unsigned left,
                                          unsigned right)
{
    return (struct interpreter_guard){.cases = cases, .type = type, .left = left, .right = right};
}

static bool is_infinity(const struct ir_shader *shader, ir_ref value)
{
    return ir_is_const(shader, value) && isinf(ir_as_float(shader->insts[value].index));
}

static struct interpreter_guard comparison(const struct ir_shader *shader,
                                           const struct ir_inst *inst)
{
    struct interpreter_guard guard = new_guard(AROUND, ir_source_type(inst->op, 0), 0, 1);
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
    case IR_BCSEL: return new_guard(TRUTHS, IR_BOOL, 0, GUARD_ZERO);
    case IR_FMIN:
    case IR_FMAX:
    case IR_UMIN:
    case IR_UMAX: return new_guard(SIDES, ir_source_type(op, 0), 0, 1);
    case IR_IMIN:
    case IR_IMAX: return new_guard(SIDES | CASE_OTHER_SIGN, IR_INT, 0, 1);
    case IR_FABS:
    case IR_FFLOOR:
    case IR_FTRUNC:
    case IR_F2I:
    case IR_IABS:
    case IR_ISHR:
    case IR_I2F: return new_guard(SIDES, ir_source_type(op, 0), 0, GUARD_ZERO);
    case IR_IDIV:
    case IR_IREM: return new_guard(CASE_EXECUTED | CASE_NEGATIVE_REMAINDER, IR_INT, 0, 1);
    case IR_F2U: return new_guard(CASE_EXECUTED | CASE_TOP_BIT, IR_FLOAT, 0, GUARD_ZERO);
    case IR_FSIGN: return new_guard(SIDES | CASE_EQUAL, IR_FLOAT, 0, GUARD_ZERO);
    case IR_FSAT: return new_guard(SIDES | CASE_ABOVE_ONE, IR_FLOAT, 0, GUARD_ZERO);
    /* Zero is the edge of their domain, and the length of a vector that vanishes. */
    case IR_FSQRT:
    case IR_FPOW: return new_guard(TRUTHS, IR_FLOAT, 0, GUARD_ZERO);
    case IR_FLRP: return new_guard(CASE_EXECUTED | CASE_ONE, IR_FLOAT, 2, GUARD_ZERO);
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

unsigned interpreter_guard_steered_cases_met(struct interpreter_guard guard, uint32_t left,
                                             uint32_t right)
{
    if (guard.cases & CASE_NEGATIVE_REMAINDER) {
        /* A large quotient would lose its last bit on conversion to a float. */
        bool is_met = right && (int32_t)ir_evaluate(IR_IREM, left, right, 0) < 0 &&
                      llabs((int32_t)left) < 256 * llabs((int32_t)right);
        return is_met ? CASE_NEGATIVE_REMAINDER : 0;
    }
    float x = ir_as_float(left), y = ir_as_float(right);
    if (guard.cases & CASE_TOP_BIT)
        return x >= 0x1.2p31f && x < 0x1p32f ? CASE_TOP_BIT : 0;
    float distance = fabsf(x - y);
    if (distance > guard.bias / 4 && distance < guard.bias * 3 / 4)
        return x < y ? CASE_BARELY_BELOW : CASE_BARELY_ABOVE;
    return 0;
}

/* The magnitude of the least constant that is added into a value, scaled by the constant factors
 * on its way. INFINITY if there is none. */
static float least_term(const struct ir_shader *shader, ir_ref value, bool is_added, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (inst->op == IR_CONST)
        return is_added && inst->index << 1 ? fabsf(ir_as_float(inst->index)) : INFINITY;
    bool multiplies = inst->op == IR_FMUL || inst->op == IR_FFMA;
    bool adds = inst->op == IR_FADD || inst->op == IR_FFMA;
    bool passes = inst->op == IR_FNEG || inst->op == IR_FABS || inst->op == IR_FSAT ||
                  inst->op == IR_FMIN || inst->op == IR_FMAX || inst->op == IR_BCSEL;
    if (depth == DEEPEST_BIAS || !(multiplies || adds || passes))
        return INFINITY;
    float least = INFINITY;
    for (unsigned which = inst->op == IR_BCSEL; which < inst->count; which++) {
        bool is_factor = multiplies && which < 2;
        float term =
            least_term(shader, inst->src[which], !is_factor && (adds || is_added), depth + 1);
        if (is_factor && ir_is_const(shader, inst->src[!which]))
            term *= fabsf(ir_as_float(shader->insts[inst->src[!which]].index));
        least = fminf(least, term);
    }
    return least;
}

/* `depth - 0.0005 > texel` differs from `depth > texel` only within 0.0005 of its boundary. */
static void add_bias(const struct ir_shader *shader, const struct ir_inst *inst,
                     struct interpreter_guard *guard)
{
    if (inst->op != IR_FLT && inst->op != IR_FGE)
        return;
    float bias = fminf(least_term(shader, inst->src[0], false, 0),
                       least_term(shader, inst->src[1], false, 0));
    if (bias > 0 && bias < GREATEST_BIAS) {
        guard->cases |= CASE_BARELY_BELOW | CASE_BARELY_ABOVE;
        guard->bias = bias;
    }
}

struct interpreter_coverage *interpreter_start_coverage(struct arena *arena,
                                                        const struct ir_shader *shader)
{
    struct interpreter_coverage *coverage =
        NEW_ARRAY(arena, struct interpreter_coverage, shader->count);
    for (ir_ref at = 1; at < shader->count; at++) {
        coverage[at].guard = interpreter_guard_of(shader, &shader->insts[at]);
        add_bias(shader, &shader->insts[at], &coverage[at].guard);
    }
    return coverage;
}
