/* Where the source language departs from the IR's arithmetic. The IR defines every operation for
 * all values. GLSL and SPIR-V leave some results undefined, and they let a compiler assume that
 * there is no NaN or infinity, except where the shader tests for one. */
#include "check/interpreter/state.h"

enum { DEEPEST_SUM = 6 };

/* In terms of the bits a, b, c, their float forms x, y, and the operating size. */
#define UNDEFINED_CASES(X)                                                \
    X(IDIV, b == 0 || (a == ir_sign_bit(size) && b == ir_all_ones(size))) \
    X(IREM, b == 0 || (a == ir_sign_bit(size) && b == ir_all_ones(size))) \
    X(UDIV, b == 0)                                                       \
    X(UMOD, b == 0)                                                       \
    X(ISHL, b >= ir_bits(size))                                           \
    X(ISHR, b >= ir_bits(size))                                           \
    X(USHR, b >= ir_bits(size))                                           \
    X(UBFE, b + c > 32)                                                   \
    X(IBFE, b + c > 32)                                                   \
    X(BFM, a + b > 32)                                                    \
    X(F2I, !(x > -0x1p31 - 1 && x < 0x1p31))                              \
    X(F2U, !(x > -1 && x < 0x1p32))                                       \
    X(F2I64, !(x >= -0x1p63 && x < 0x1p63))                               \
    X(F2U64, !(x > -1 && x < 0x1p64))                                     \
    X(FSQRT, x < 0)                                                       \
    X(FRSQ, x <= 0)                                                       \
    X(FLOG2, x <= 0)                                                      \
    X(FPOW, x < 0 || (x == 0 && y <= 0))

#define X(constant, condition)                                                             \
    static bool undefined_##constant(enum ir_bit_size size, uint64_t a, uint64_t b,        \
                                     __attribute__((unused)) uint64_t c)                   \
    {                                                                                      \
        __attribute__((unused)) double x = float_value(size, a), y = float_value(size, b); \
        return condition;                                                                  \
    }
UNDEFINED_CASES(X) // NOLINT(clang-analyzer-deadcode.DeadStores)
#undef X

static bool (*const is_undefined[IR_OP_COUNT])(enum ir_bit_size, uint64_t, uint64_t, uint64_t) = {
#define X(constant, condition) [IR_##constant] = undefined_##constant,
    UNDEFINED_CASES(X)
#undef X
};

static double source_float(const struct interpreter_state *state, ir_ref at, unsigned which,
                           uint32_t channel)
{
    ir_ref source = state->shader->insts[at].src[which];
    return float_value(ir_bit_size_of(state->shader, source), value_bits(state, source, channel));
}

static void open_undefined_results(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    enum ir_bit_size size = ir_operating_size(state->shader, inst);
    float *bounds = state->rows[at].bounds;
    FOR_RUNNING(state, channel) {
        if (is_undefined[inst->op](size, value_bits(state, inst->src[0], channel),
                                   value_bits(state, inst->src[1], channel),
                                   value_bits(state, inst->src[2], channel))) {
            bounds[channel] = MAX(error_bound_of_whole(bounds[channel]), ERROR_BOUND_OPEN);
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
    case IR_CONST: return float_value(inst->bit_size, ir_constant(inst)) >= 0;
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
            bounds[channel] = 2 * sqrtf((float)source_float(state, at, 0, channel) +
                                        fabsf(source.bounds[channel]) + ERROR_BOUND_LEAST_RADIUS);
    }
}

/* Two NaNs may cancel, as in `x * (1 / x)`, but the two of a square cannot. */
static void keep_squared_nan(struct interpreter_state *state, ir_ref at,
                             struct interpreter_row source)
{
    FOR_RUNNING(state, channel) {
        if (isnan(source_float(state, at, 0, channel)) && source.bounds[channel] <= 0 &&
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
                                              isnan(source_float(state, at, 0, channel)) &&
                                              sources[0].bounds[channel] == ERROR_BOUND_OPEN;
        for (unsigned which = 0; which < 2; which++) {
            float bound = sources[which].bounds[channel];
            certain |= isnan(source_float(state, at, which, channel)) && bound <= 0;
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
        open_undefined_results(state, at);
    else if (ir_op_compares(inst->op) && ir_source_type(inst->op, 0) == IR_FLOAT &&
             tests_by_name(state->shader, inst))
        decide_test(state, at, sources);
}

void interpreter_note_out_of_range(struct interpreter_state *state, uint32_t channel)
{
    bool terminated = state->discarded[channel] && state->taint[channel] == ERROR_BOUND_NONE;
    if (is_source(state) && !terminated) {
        state->out_of_range[channel] = true;
        state->result.out_of_range = state->result.unpredictable = true;
    }
}
