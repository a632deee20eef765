/* Value range analysis: interval arithmetic and known-zero bits over the IR's opcodes.
 *
 * Invariant: whatever the shader's inputs, a value lies within its range, read as a float, as a
 * signed integer and as bits alike. So `anything` is always a right answer, and is the answer for
 * an opcode that has no case here and no definition. Rounding is monotonic, so the bounds of a
 * float come from evaluating the opcode itself at the ends of its sources' ranges.
 *
 * For `ishl(f2i32(fmul(fsat(x), 7.0)), 4)`: fsat gives a number in [0, 1] whatever x is, the
 * product lies in [0, 7], the conversion is an integer from 0 to 7, and the shift one from 0 to 112
 * with no bits set outside 0x70. A rule can then decide that it is less than 128.
 *
 * Ranges are computed on demand, from the user towards its sources, and cached. There is no fixed
 * point iteration, so nothing is known of a loop's phi. */
#include "rules/range.h"

#include <math.h>

/* How far back one question looks. What lies further is taken to be anything. */
enum { MAX_DEPTH = 24 };

/* Covers the error of the functions that are not rounded correctly, here or on the GPU. */
#define FUNCTION_SLACK 0x1p-16f

static const struct range anything = {
    .low = -INFINITY, .high = INFINITY, .least = INT32_MIN, .most = INT32_MAX, .possible = ~0u};

struct range range_of_constant(uint32_t bits)
{
    float value = ir_as_float(ir_flush(bits));
    bool number = !isnan(value);
    bool integral = !(fabsf(value) < 0x1p23f) || value == (float)(int32_t)value;
    return (struct range){number ? value : -INFINITY,
                          number ? value : INFINITY,
                          (int32_t)bits,
                          (int32_t)bits,
                          bits,
                          number,
                          integral};
}

static struct range floats(float low, float high, bool number, bool integral)
{
    struct range range = anything;
    range.low = isnan(low) ? -INFINITY : low;
    range.high = isnan(high) ? INFINITY : high;
    range.number = number;
    range.integral = integral;
    return range;
}

static uint32_t bits_up_to(uint32_t most)
{
    return most ? UINT32_MAX >> __builtin_clz(most) : 0;
}

/* Bounds that leave the 32 bits have wrapped, and say nothing. */
static struct range integers(int64_t least, int64_t most, uint32_t possible)
{
    struct range range = anything;
    if (least >= INT32_MIN && most <= INT32_MAX) {
        range.least = (int32_t)least;
        range.most = (int32_t)most;
    }
    range.possible = range.least >= 0 ? possible & bits_up_to(range.most) : possible;
    if (!(range.possible & IR_SIGN_BIT)) {
        range.least = MAX(range.least, 0);
        range.most = MIN(range.most, (int32_t)range.possible);
    }
    return range;
}

static struct range between(int64_t least, int64_t most)
{
    return integers(least, most, UINT32_MAX);
}

static struct range within_mask(uint32_t possible)
{
    return integers(INT32_MIN, INT32_MAX, possible);
}

static struct range truth(bool always, bool never)
{
    return between(never ? 0 : -1, always && !never ? -1 : 0);
}

static struct range either(const struct range *a, const struct range *b)
{
    return (struct range){MIN(a->low, b->low),       MAX(a->high, b->high),
                          MIN(a->least, b->least),   MAX(a->most, b->most),
                          a->possible | b->possible, a->number && b->number,
                          a->integral && b->integral};
}

static uint32_t unsigned_least(const struct range *a)
{
    return a->least >= 0 || a->most < 0 ? (uint32_t)a->least : 0;
}

static uint32_t unsigned_most(const struct range *a)
{
    return a->least >= 0 || a->most < 0 ? (uint32_t)a->most : a->possible;
}

static float apply(unsigned op, float a)
{
    return ir_as_float(ir_evaluate(op, ir_as_bits(a), 0, 0));
}

static float flushed(float value)
{
    return ir_as_float(ir_flush(ir_as_bits(value)));
}

static bool is_finite(const struct range *a)
{
    return a->number && a->low > -INFINITY && a->high < INFINITY;
}

static struct range sum(const struct range *a, const struct range *b)
{
    return floats(flushed(a->low + b->low), flushed(a->high + b->high),
                  a->number && b->number && (is_finite(a) || is_finite(b)),
                  a->integral && b->integral);
}

/* Zero times an infinity is a NaN, which the bounds do not cover. */
static float times(float a, float b)
{
    return a == 0 || b == 0 ? 0 : flushed(a * b);
}

static struct range product(const struct range *a, const struct range *b)
{
    float corners[] = {times(a->low, b->low), times(a->low, b->high), times(a->high, b->low),
                       times(a->high, b->high)};
    float low = MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3]));
    float high = MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3]));
    return floats(a == b ? MAX(low, 0) : low, high,
                  a == b ? a->number : is_finite(a) && is_finite(b), a->integral && b->integral);
}

/* Widens bounds by the error of an approximate function. That error never changes a sign. */
static struct range widened(float low, float high, bool number)
{
    low = low * (low > 0 ? 1 - FUNCTION_SLACK : 1 + FUNCTION_SLACK);
    high = high * (high > 0 ? 1 + FUNCTION_SLACK : 1 - FUNCTION_SLACK);
    return floats(flushed(low), flushed(high), number, false);
}

/* For a result that is rounded fewer times than its parts: only its sign is certain. */
static struct range sign_only(bool not_negative, bool integral)
{
    return floats(not_negative ? 0 : -INFINITY, INFINITY, false, integral);
}

/* A NaN loses against a number, so where one source may be a NaN the other comes through whole. */
static struct range extreme(const struct range *a, const struct range *b, bool greatest)
{
    struct range range = floats(MIN(a->low, b->low), MAX(a->high, b->high), a->number || b->number,
                                a->integral && b->integral);
    for (const struct range *source = a; source; source = source == b ? NULL : b) {
        if (source->number && greatest)
            range.low = MAX(range.low, source->low);
        else if (source->number)
            range.high = MIN(range.high, source->high);
    }
    return range;
}

static struct range reciprocal(const struct range *a)
{
    /* A zero at the end of a range may have either sign. */
    if (a->low > 0 || a->high < 0)
        return widened(1 / a->high, 1 / a->low, a->number);
    return floats(-INFINITY, INFINITY, a->number, false);
}

static struct range float_function(unsigned op, const struct range *a)
{
    float from_zero = MAX(a->low, 0), to_zero = MAX(a->high, 0);
    bool defined = a->number && a->low >= 0;
    switch (op) {
    case IR_FRCP: return reciprocal(a);
    case IR_FSQRT: return widened(sqrtf(from_zero), sqrtf(to_zero), defined);
    case IR_FRSQ: /* That of -0 is minus infinity. */
        return a->low > 0 ? widened(apply(op, a->high), apply(op, a->low), a->number)
                          : floats(-INFINITY, INFINITY, defined, false);
    case IR_FEXP2: {
        struct range range = widened(exp2f(a->low), exp2f(a->high), a->number);
        range.high = a->high <= 0 ? 1 : range.high;
        return range;
    }
    case IR_FLOG2:
        return floats(a->low >= 1 ? 0 : -INFINITY, a->high <= 1 ? 0 : INFINITY, defined, false);
    case IR_FSIN:
    case IR_FCOS: return floats(-1, 1, is_finite(a), false);
    default: return anything;
    }
}

static struct range float_operation(unsigned op, const struct range *a, const struct range *b,
                                    const struct range *c)
{
    switch (op) {
    case IR_FADD: return sum(a, b);
    case IR_FMUL: return product(a, b);
    case IR_FFMA:
        return sign_only((a == b || (a->low >= 0 && b->low >= 0)) && c->low >= 0,
                         a->integral && b->integral && c->integral);
    case IR_FLRP:
        return sign_only(a->low >= 0 && b->low >= 0 && c->low >= 0 && c->high <= 1, false);
    case IR_FNEG: return floats(-a->high, -a->low, a->number, a->integral);
    case IR_FABS:
        return floats(MAX(0, MAX(a->low, -a->high)), MAX(a->high, -a->low), a->number, a->integral);
    case IR_FSAT:
        return floats(a->number ? MIN(MAX(a->low, 0), 1) : 0, MIN(MAX(a->high, 0), 1), true,
                      a->integral);
    case IR_FSIGN: return floats(a->number && a->low >= 0 ? 0 : -1, 1, true, true);
    case IR_FMIN:
    case IR_FMAX: return extreme(a, b, op == IR_FMAX);
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN: return floats(apply(op, a->low), apply(op, a->high), a->number, true);
    case IR_FFRACT: return floats(0, 1, is_finite(a), false);
    case IR_FPOW:
        return floats(0, a->high <= 1 && b->low >= 0 ? 1 : INFINITY,
                      a->number && a->low >= 0 && b->number, false);
    case IR_B2F: {
        struct range zero = range_of_constant(0), one = range_of_constant(IR_FLOAT_ONE);
        return either(&zero, &one);
    }
    case IR_I2F: return floats((float)a->least, (float)a->most, true, true);
    case IR_U2F: return floats((float)unsigned_least(a), (float)unsigned_most(a), true, true);
    default: return float_function(op, a);
    }
}

static struct range comparison(unsigned op, const struct range *a, const struct range *b)
{
    bool numbers = ir_op_compares_floats(op) && a->number && b->number;
    switch (op) {
    case IR_FLT: return truth(numbers && a->high < b->low, a->low >= b->high);
    case IR_FGE: return truth(numbers && a->low >= b->high, a->high < b->low);
    case IR_FEQ:
    case IR_FNEU: {
        bool equal = numbers && a->low == b->high && a->high == b->low;
        bool apart = a->high < b->low || b->high < a->low;
        return op == IR_FEQ ? truth(equal, apart) : truth(apart, equal);
    }
    case IR_ILT: return truth(a->most < b->least, a->least >= b->most);
    case IR_IGE: return truth(a->least >= b->most, a->most < b->least);
    case IR_IEQ:
    case IR_INE: {
        bool equal = a->least == b->most && a->most == b->least;
        bool apart = a->most < b->least || b->most < a->least ||
                     (b->least == b->most && b->least & ~a->possible);
        return op == IR_IEQ ? truth(equal, apart) : truth(apart, equal);
    }
    case IR_ULT:
    case IR_UGE: {
        bool below = unsigned_most(a) < unsigned_least(b);
        bool not_below = unsigned_least(a) >= unsigned_most(b);
        return op == IR_ULT ? truth(below, not_below) : truth(not_below, below);
    }
    default: return truth(false, false);
    }
}

static unsigned trailing_zeros(const struct range *a)
{
    return a->possible ? __builtin_ctz(a->possible) : 32;
}

static uint32_t bits_from(unsigned lowest)
{
    return lowest < 32 ? UINT32_MAX << lowest : 0;
}

static struct range integer_product(const struct range *a, const struct range *b)
{
    int64_t corners[] = {(int64_t)a->least * b->least, (int64_t)a->least * b->most,
                         (int64_t)a->most * b->least, (int64_t)a->most * b->most};
    return integers(MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3])),
                    MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3])),
                    bits_from(trailing_zeros(a) + trailing_zeros(b)));
}

static struct range shifted(unsigned op, const struct range *a, const struct range *count)
{
    if (count->least != count->most) {
        if (op == IR_ISHL)
            return within_mask(bits_from(trailing_zeros(a)));
        return op == IR_ISHR ? between(MIN(a->least, 0), MAX(a->most, 0))
                             : within_mask(bits_up_to(a->possible));
    }
    unsigned by = count->least & 31;
    if (op == IR_ISHL)
        return integers(a->least * (INT64_C(1) << by), a->most * (INT64_C(1) << by),
                        a->possible << by);
    if (op == IR_ISHR)
        return integers(a->least >> by, a->most >> by, (int32_t)a->possible >> by);
    return integers(unsigned_least(a) >> by, unsigned_most(a) >> by, a->possible >> by);
}

static struct range bitwise(unsigned op, const struct range *a, const struct range *b)
{
    if (range_is_boolean(a) && range_is_boolean(b)) {
        if (op == IR_IAND)
            return between(a->least & b->least, a->most & b->most);
        return op == IR_IOR ? between(a->least | b->least, a->most | b->most) : between(-1, 0);
    }
    return within_mask(op == IR_IAND ? a->possible & b->possible : a->possible | b->possible);
}

static struct range converted(unsigned op, const struct range *a)
{
    uint32_t low = ir_evaluate(op, ir_as_bits(a->low), 0, 0);
    uint32_t high = ir_evaluate(op, ir_as_bits(a->high), 0, 0);
    int64_t least = op == IR_F2I ? (int64_t)(int32_t)low : low;
    int64_t most = op == IR_F2I ? (int64_t)(int32_t)high : high;
    return a->number ? between(least, most) : between(MIN(least, 0), MAX(most, 0));
}

static struct range integer_operation(unsigned op, const struct range *a, const struct range *b,
                                      const struct range *c)
{
    switch (op) {
    case IR_IADD:
        return integers((int64_t)a->least + b->least, (int64_t)a->most + b->most,
                        bits_from(MIN(trailing_zeros(a), trailing_zeros(b))));
    case IR_IMUL: return integer_product(a, b);
    case IR_INEG:
        return integers(-(int64_t)a->most, -(int64_t)a->least, bits_from(trailing_zeros(a)));
    case IR_IABS: return between(0, MAX(a->most, -(int64_t)a->least));
    case IR_IMIN: return between(MIN(a->least, b->least), MIN(a->most, b->most));
    case IR_IMAX: return between(MAX(a->least, b->least), MAX(a->most, b->most));
    case IR_UMIN: return between(0, MIN(unsigned_most(a), unsigned_most(b)));
    case IR_UMAX: return between(0, MAX(unsigned_most(a), unsigned_most(b)));
    case IR_UDIV:
        return unsigned_least(b) ? between(0, unsigned_most(a) / unsigned_least(b)) : anything;
    case IR_UMOD: return unsigned_least(b) ? between(0, unsigned_most(b) - 1) : anything;
    case IR_IDIV:
        return b->least > 0 ? between(MIN(a->least / b->least, 0), MAX(a->most / b->least, 0))
                            : anything;
    case IR_IREM:
        return b->least > 0 ? between(a->least < 0 ? 1 - b->most : 0, b->most - 1) : anything;
    case IR_IAND:
    case IR_IOR:
    case IR_IXOR: return bitwise(op, a, b);
    case IR_INOT: return between(~a->most, ~a->least);
    case IR_ISHL:
    case IR_ISHR:
    case IR_USHR: return shifted(op, a, b);
    case IR_BIT_COUNT: return between(0, 32);
    case IR_UFIND_MSB:
    case IR_IFIND_MSB:
    case IR_FIND_LSB: return between(-1, 31);
    case IR_UBFE: return c->least == c->most ? within_mask(~bits_from(c->least & 31)) : anything;
    case IR_BFI: return within_mask(a->possible | c->possible);
    case IR_EXTRACT_U8: return between(0, UINT8_MAX);
    case IR_EXTRACT_I8: return between(INT8_MIN, INT8_MAX);
    case IR_EXTRACT_U16: return between(0, UINT16_MAX);
    case IR_EXTRACT_I16: return between(INT16_MIN, INT16_MAX);
    case IR_F2I:
    case IR_F2U: return converted(op, a);
    case IR_B2I: return between(0, 1);
    default: return anything;
    }
}

/* Returns one of `sources`, or `storage`. A source stays the same pointer, so that `x * x` within a
 * definition is seen to be a square. */
static const struct range *range_of_term(const struct ir_term *term,
                                         const struct range *const sources[3],
                                         struct range *storage)
{
    if (term->op == IR_NOP)
        return sources[term->value];
    struct range ranges[3];
    const struct range *operands[3] = {&anything, &anything, &anything};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = range_of_term(term->operands[which], sources, &ranges[which]);
    *storage = term->op == IR_CONST ? range_of_constant(term->value)
                                    : range_of_operation(term->op, operands);
    return storage;
}

struct range range_of_operation(unsigned op, const struct range *const sources[3])
{
    if (ir_ops[op].definition)
        return *range_of_term(ir_ops[op].definition, sources, &(struct range){0});
    const struct range *a = sources[0], *b = sources[1], *c = sources[2];
    switch (ir_ops[op].result) {
    case IR_FLOAT: return float_operation(op, a, b, c);
    case IR_BOOL: return comparison(op, a, b);
    case IR_ANY: return op == IR_BCSEL ? either(b, c) : anything;
    default: return integer_operation(op, a, b, c);
    }
}

/* From the widths of the fields in which the hardware delivers them. */
static const struct {
    bool known;
    int32_t least, most;
} system_bounds[IR_SYSTEM_COUNT] = {
    [IR_FRONT_FACING] = {true, -1, 0},
    [IR_HELPER_INVOCATION] = {true, -1, 0},
    [IR_PIXEL_X] = {true, 0, UINT16_MAX},
    [IR_PIXEL_Y] = {true, 0, UINT16_MAX},
    [IR_SAMPLE_ID] = {true, 0, 15},
    [IR_LOCAL_INDEX] = {true, 0, UINT16_MAX},
    [IR_INVOCATION_ID] = {true, 0, UINT16_MAX},
};

/* A note's `facts` is 0, one of these, or FIRST_CACHED plus an index into the cache. */
enum { FACTS_NONE_FOUND = 1, FIRST_CACHED };

/* Each of these returns false, and leaves `range` unset, if nothing is known. */
static bool look_up(struct range_cache *cache, struct ir_builder *builder, ir_ref value,
                    unsigned depth, struct range *range);

/* The union of the ranges of a phi's or a select's sources, from `first` on. A loop's phi has no
 * range: its second source is missing while the body is built, and later depends on the phi. */
static bool join(struct range_cache *cache, struct ir_builder *builder, ir_ref value,
                 unsigned first, unsigned depth, struct range *range)
{
    const struct ir_inst *inst = &builder->shader->insts[value];
    for (unsigned which = first; which < inst->count; which++) {
        ir_ref source = ir_source(builder->shader, inst, which);
        struct range part;
        if (!source || source >= value || !look_up(cache, builder, source, depth, &part))
            return false;
        *range = which == first ? part : either(range, &part);
    }
    return inst->count > first;
}

/* Whether the result's range is useless as soon as one source's is unknown. This saves time. */
static bool needs_known_sources(const struct ir_inst *inst)
{
    return inst->op == IR_FADD || inst->op == IR_FNEG || inst->op == IR_IADD ||
           inst->op == IR_FRCP || (inst->op == IR_FMUL && inst->src[0] != inst->src[1]);
}

/* These have a useful range whatever their sources are, so those are not looked up. A comparison
 * that its sources' ranges decide has been folded by a rule already. */
static bool ignores_sources(unsigned op)
{
    return op == IR_B2F || op == IR_B2I || op == IR_FSAT || ir_op_compares(op);
}

static bool compute_range(struct range_cache *cache, struct ir_builder *builder, ir_ref value,
                          unsigned depth, struct range *range)
{
    const struct ir_inst *inst = &builder->shader->insts[value];
    if (inst->op == IR_PHI || inst->op == IR_BCSEL)
        return join(cache, builder, value, inst->op == IR_BCSEL, depth, range);
    struct range ranges[3];
    const struct range *sources[3] = {&anything, &anything, &anything};
    for (unsigned which = 0; which < inst->count && !ignores_sources(inst->op); which++) {
        if (look_up(cache, builder, inst->src[which], depth, &ranges[which]))
            sources[which] = &ranges[which];
        else if (needs_known_sources(inst))
            return false;
    }
    /* Two sources have the same pointer if, and only if, they are the same value. */
    if (inst->src[0] == inst->src[1]) {
        sources[1] = sources[0];
    } else if (sources[1] == sources[0]) {
        ranges[1] = anything;
        sources[1] = &ranges[1];
    }
    *range = range_of_operation(inst->op, sources);
    return true;
}

static bool look_up(struct range_cache *cache, struct ir_builder *builder, ir_ref value,
                    unsigned depth, struct range *range)
{
    const struct ir_inst *inst = &builder->shader->insts[value];
    uint32_t *facts = &builder->notes[value].facts;
    if (*facts >= FIRST_CACHED) {
        *range = cache->ranges.items[*facts - FIRST_CACHED];
        return true;
    }
    if (*facts == FACTS_NONE_FOUND || inst->bit_size ||
        (ir_op_is(inst->op, IR_ARITHMETIC) && !ir_op_compares(inst->op) &&
         ir_operating_size(builder->shader, inst)))
        return false;
    if (inst->op == IR_CONST) {
        *range = range_of_constant(inst->index);
    } else if (inst->op == IR_SYSTEM && system_bounds[inst->index].known) {
        *range = between(system_bounds[inst->index].least, system_bounds[inst->index].most);
    } else if (depth == MAX_DEPTH) {
        return false;
    } else if ((!ir_op_is(inst->op, IR_ARITHMETIC) && inst->op != IR_PHI) ||
               !compute_range(cache, builder, value, depth + 1, range)) {
        *facts = FACTS_NONE_FOUND;
        return false;
    }
    *facts = FIRST_CACHED + cache->ranges.count;
    *APPEND(builder->arena, cache->ranges) = *range;
    return true;
}

struct range range_of_value(struct range_cache *cache, struct ir_builder *builder, ir_ref value)
{
    struct range range;
    return look_up(cache, builder, value, 0, &range) ? range : anything;
}
