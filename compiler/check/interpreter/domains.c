/* Where the source language departs from the IR's arithmetic. The IR defines every operation for
 * all values. GLSL and SPIR-V leave some results undefined, and they let a compiler assume that
 * there is no NaN or infinity, except where the shader tests for one. */
#include "check/interpreter/state.h"

enum { DEEPEST_SUM = 6 };

static bool exceeds_word(uint32_t offset, uint32_t bits)
{
    return (uint64_t)offset + bits > 32;
}

/* In terms of the bits a, b, c and their float forms x, y. */
#define UNDEFINED_CASES(X)                                   \
    X(IDIV, b == 0 || (a == IR_SIGN_BIT && b == UINT32_MAX)) \
    X(IREM, b == 0 || (a == IR_SIGN_BIT && b == UINT32_MAX)) \
    X(UDIV, b == 0)                                          \
    X(UMOD, b == 0)                                          \
    X(ISHL, b >= 32)                                         \
    X(ISHR, b >= 32)                                         \
    X(USHR, b >= 32)                                         \
    X(UBFE, exceeds_word(b, c))                              \
    X(IBFE, exceeds_word(b, c))                              \
    X(BFM, exceeds_word(b, a))                               \
    X(F2I, !(x >= -0x1p31f && x < 0x1p31f))                  \
    X(F2U, !(x > -1 && x < 0x1p32f))                         \
    X(FSQRT, x < 0)                                          \
    X(FRSQ, x <= 0)                                          \
    X(FLOG2, x <= 0)                                         \
    X(FPOW, x < 0 || (x == 0 && y <= 0))

#define X(constant, condition)                                                                   \
    static bool undefined_##constant(uint32_t a, uint32_t b, __attribute__((unused)) uint32_t c) \
    {                                                                                            \
        __attribute__((unused)) float x = ir_as_float(ir_flush(a));                              \
        __attribute__((unused)) float y = ir_as_float(ir_flush(b));                              \
        return condition;                                                                        \
    }
UNDEFINED_CASES(X) // NOLINT(clang-analyzer-deadcode.DeadStores)
#undef X

static bool (*const is_undefined[IR_OP_COUNT])(uint32_t, uint32_t, uint32_t) = {
#define X(constant, condition) [IR_##constant] = undefined_##constant,
    UNDEFINED_CASES(X)
#undef X
};

static void open_undefined_results(struct interpreter_state *state, ir_ref at,
                                   const struct interpreter_row sources[3])
{
    unsigned op = state->shader->insts[at].op;
    float *bounds = state->rows[at].bounds;
    FOR_RUNNING(state, channel) {
        if (is_undefined[op](sources[0].bits[channel], sources[1].bits[channel],
                             sources[2].bits[channel])) {
            bounds[channel] = MAX(bounds[channel], ERROR_BOUND_OPEN);
            state->result.left_domain = true;
        }
    }
}

/* Whether no rounding can make the value negative, as with a sum of squares. */
static bool is_never_negative(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    const ir_ref *src = inst->src;
    if (depth++ == DEEPEST_SUM)
        return false;
    switch (inst->op) {
    case IR_CONST: return ir_as_float(inst->index) >= 0;
    case IR_FABS:
    case IR_FSAT: return true;
    case IR_FMUL: return src[0] == src[1];
    case IR_FFMA: return src[0] == src[1] && is_never_negative(shader, src[2], depth);
    case IR_FADD:
        return is_never_negative(shader, src[0], depth) && is_never_negative(shader, src[1], depth);
    case IR_FMAX:
        return is_never_negative(shader, src[0], depth) || is_never_negative(shader, src[1], depth);
    default: return false;
    }
}

/* The root of an interval around zero is unknown, since rounding may take it out of its domain.
 * But the distance from a point to itself is a small number however it is rounded. */
static void bound_root_near_zero(struct interpreter_state *state, ir_ref at,
                                 struct interpreter_row source)
{
    float *bounds = state->rows[at].bounds;
    FOR_RUNNING(state, channel) {
        if (bounds[channel] == ERROR_BOUND_UNKNOWN &&
            !error_bound_allows_any(source.bounds[channel]) &&
            is_never_negative(state->shader, state->shader->insts[at].src[0], 0))
            bounds[channel] = 2 * sqrtf(ir_as_float(source.bits[channel]) +
                                        fabsf(source.bounds[channel]) + ERROR_BOUND_LEAST_RADIUS);
    }
}

/* Two NaNs may cancel, as in `x * (1 / x)`, but the two of a square cannot. */
static void keep_squared_nan(struct interpreter_state *state, ir_ref at,
                             struct interpreter_row source)
{
    FOR_RUNNING(state, channel) {
        if (is_nan_bits(source.bits[channel]) && source.bounds[channel] <= 0 &&
            state->rows[at].bounds[channel] == ERROR_BOUND_OPEN)
            state->rows[at].bounds[channel] = ERROR_BOUND_NUMBER;
    }
}

/* `x - x` and `x * 0.0` are NaN unless x is finite. The translator marks them as exact. */
static bool is_finiteness_probe(const struct ir_shader *shader, ir_ref value, ir_ref other)
{
    const struct ir_inst *inst = &shader->insts[value];
    return (inst->op == IR_FADD || inst->op == IR_FMUL) && inst->flags & IR_EXACT &&
           ir_is_bits(shader, other, 0);
}

static bool tests_by_name(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return interpreter_guard_of(shader, inst).cases & CASE_NAN ||
           is_finiteness_probe(shader, inst->src[0], inst->src[1]) ||
           is_finiteness_probe(shader, inst->src[1], inst->src[0]);
}

/* The answer is certain if an operand is certain to be NaN, or if a number meets itself. */
static void decide_test(struct interpreter_state *state, ir_ref at,
                        const struct interpreter_row sources[3])
{
    const struct ir_inst *inst = &state->shader->insts[at];
    FOR_RUNNING(state, channel) {
        bool certain = inst->src[0] == inst->src[1];
        state->result.tested_undefined_nan |= certain && state->result.left_domain &&
                                              is_nan_bits(sources[0].bits[channel]) &&
                                              sources[0].bounds[channel] == ERROR_BOUND_OPEN;
        for (unsigned which = 0; which < 2; which++) {
            float bound = sources[which].bounds[channel];
            certain |= is_nan_bits(sources[which].bits[channel]) && bound <= 0;
        }
        if (certain &&
            !error_bound_allows_any(MAX(sources[0].bounds[channel], sources[1].bounds[channel])))
            state->rows[at].bounds[channel] = ERROR_BOUND_NONE;
    }
}

void interpreter_apply_source_language(struct interpreter_state *state, ir_ref at,
                                       const struct interpreter_row sources[3])
{
    const struct ir_inst *inst = &state->shader->insts[at];
    if (inst->op == IR_FSQRT)
        bound_root_near_zero(state, at, sources[0]);
    if (inst->op == IR_FMUL && inst->src[0] == inst->src[1])
        keep_squared_nan(state, at, sources[0]);
    if (is_undefined[inst->op])
        open_undefined_results(state, at, sources);
    else if (ir_op_compares(inst->op) && ir_source_type(inst->op, 0) == IR_FLOAT &&
             tests_by_name(state->shader, inst))
        decide_test(state, at, sources);
}

void interpreter_note_out_of_range(struct interpreter_state *state, uint32_t channel)
{
    bool terminated = state->discarded[channel] && state->taint[channel] == ERROR_BOUND_NONE;
    if (state->observer && state->observer->inexact && !terminated) {
        state->out_of_range[channel] = true;
        state->result.out_of_range = state->result.unpredictable = true;
    }
}
