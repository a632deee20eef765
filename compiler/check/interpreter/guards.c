/* Says which cases each instruction has, and which of them two values meet. */
#include "check/interpreter/guards.h"

#include "check/interpreter/error_bound.h"
#include "check/interpreter/interface.h"

#include <math.h>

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

static double constant_float(const struct ir_shader *shader, ir_ref value)
{
    return float_value(ir_bit_size_of(shader, value), ir_constant(&shader->insts[value]));
}

static bool is_infinity(const struct ir_shader *shader, ir_ref value)
{
    return ir_is_const(shader, value) && isinf(constant_float(shader, value));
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

static struct interpreter_guard unsized_guard(const struct ir_shader *shader,
                                              const struct ir_inst *inst)
{
    unsigned op = inst->op;
    if (is_comparison(op))
        return comparison(shader, inst);
    switch (op) {
    case IR_IF:
    case IR_BREAK_IF:
    case IR_DISCARD_IF:
    case IR_VOTE_ANY:
    case IR_VOTE_ALL:
    case IR_BALLOT:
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
    case IR_F2I64:
    case IR_I2I16:
    case IR_I2I32:
    case IR_I2F16:
    case IR_I2F64:
    case IR_IABS:
    case IR_ISHR:
    case IR_I2F: return new_guard(SIDES, ir_source_type(op, 0), 0, GUARD_ZERO);
    case IR_I2I64:
    case IR_U2U64: return new_guard(CASE_EXECUTED | CASE_SIGN_MATTERS, IR_INT, 0, 0);
    case IR_IMUL_2X32_64:
    case IR_UMUL_2X32_64: return new_guard(CASE_EXECUTED | CASE_SIGN_MATTERS, IR_INT, 0, 1);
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

struct interpreter_guard interpreter_guard_of(const struct ir_shader *shader,
                                              const struct ir_inst *inst)
{
    struct interpreter_guard guard = unsized_guard(shader, inst);
    if (guard.type)
        guard.size = ir_bit_size_of(shader, inst->src[guard.left]);
    if (guard.size == IR_16_BIT)
        guard.cases &= ~CASE_TOP_BIT;
    return guard;
}

static unsigned float_cases(double left, double right)
{
    if (isnan(left) || isnan(right))
        return CASE_NAN;
    unsigned cases = left == 1 ? CASE_ONE : left > 1 ? CASE_ABOVE_ONE : 0;
    if (left == right)
        return cases | CASE_EQUAL;
    double size = left == 0 || right == 0 ? 1 : MIN(fabs(left), fabs(right));
    bool near = fabs(left - right) <= size / 64;
    if (left < right)
        return cases | CASE_BELOW | (near ? CASE_JUST_BELOW : 0);
    return cases | CASE_ABOVE | (near ? CASE_JUST_ABOVE : 0);
}

unsigned interpreter_guard_cases_met(enum ir_type type, enum ir_bit_size size, uint64_t left,
                                     uint64_t right)
{
    if (type == IR_FLOAT)
        return float_cases(float_value(size, left), float_value(size, right));
    unsigned cases = left && right ? CASE_NO_ZERO : 0;
    if (left == right)
        return cases | CASE_EQUAL;
    cases |= (left ^ right) & ir_sign_bit(size) ? CASE_OTHER_SIGN : 0;
    if (type == IR_INT ? ir_sign_extend(size, left) < ir_sign_extend(size, right) : left < right)
        return cases | CASE_BELOW |
               (((left + 1) & ir_all_ones(size)) == right ? CASE_JUST_BELOW : 0);
    return cases | CASE_ABOVE | (((left - 1) & ir_all_ones(size)) == right ? CASE_JUST_ABOVE : 0);
}

unsigned interpreter_guard_steered_cases_met(struct interpreter_guard guard, uint64_t left,
                                             uint64_t right)
{
    if (guard.cases & CASE_NEGATIVE_REMAINDER) {
        /* A large quotient would lose its last bit on conversion to a float. */
        uint64_t remainder = ir_evaluate_sized(IR_IREM, guard.size, 0, left, right, 0);
        bool is_met = right && remainder & ir_sign_bit(guard.size) &&
                      fabs((double)ir_sign_extend(guard.size, left)) <
                          256 * fabs((double)ir_sign_extend(guard.size, right));
        return is_met ? CASE_NEGATIVE_REMAINDER : 0;
    }
    if (guard.cases & CASE_SIGN_MATTERS)
        return left && right && (left | right) & ir_sign_bit(guard.size) ? CASE_SIGN_MATTERS : 0;
    double x = float_value(guard.size, left), y = float_value(guard.size, right);
    if (guard.cases & CASE_TOP_BIT)
        return x >= 0x1.2p31f && x < 0x1p32f ? CASE_TOP_BIT : 0;
    double distance = fabs(x - y);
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
        return is_added && constant_float(shader, value) != 0
                   ? (float)fabs(constant_float(shader, value))
                   : INFINITY;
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
            term *= (float)fabs(constant_float(shader, inst->src[!which]));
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
