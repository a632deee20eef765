/* Chooses a value by its use and by the trial's style. */
#include "check/differential/trial/draw.h"

#include "ir/evaluate.h"

#include <math.h>

static float fraction(uint64_t random)
{
    return (float)(random >> 40) * 0x1p-24f;
}

static float edge_float(uint32_t trial, uint64_t random)
{
    static const float edges[] = {0, 0, 1, 1, 0.5f, 2, 3, 255, 0x1p-10f, 1000.5f};
    float sign = random >> 8 & 1 ? -1 : 1;
    if (trial / STYLE_COUNT % 2 && random % 32 == 0)
        return random >> 9 & 1 ? NAN : sign * INFINITY;
    if (random >> 10 & 1)
        return sign * edges[(random >> 11) % ARRAY_LENGTH(edges)];
    return sign * ldexpf(1 + fraction(random), (int)((random >> 11) % 10) - 5);
}

static float draw_float(uint32_t trial, uint64_t random, unsigned uses)
{
    enum check_style style = trial_style(trial);
    if (uses & USED_IN_INDEX && style != STYLE_UNIT)
        return (float)(random % 4) + (style == STYLE_PLAIN ? fraction(random) : 0);
    if (uses & USED_IN_LOOP && style == STYLE_EDGE)
        return 0.25f + 4 * fraction(random);
    bool negative = random % 3 == 0 && !(uses & USED_IN_LOOP && random % 4);
    switch (style) {
    case STYLE_PLAIN: return (negative ? -1.0f : 1.0f) * (0.03f + 2 * fraction(random));
    case STYLE_ROUND:
        if (random % 23 == 0)
            return 0;
        return (negative ? -0.25f : 0.25f) *
               (float)(1 + (random >> 8) % (random >> 20 & 1 ? 4 : 8));
    case STYLE_UNIT: return 0.01f + 0.99f * fraction(random);
    default: return edge_float(trial, random);
    }
}

static uint32_t draw_integer(uint32_t trial, uint64_t random, unsigned uses)
{
    static const uint32_t edges[] = {0,  1,   UINT32_MAX, INT32_MAX, IR_SIGN_BIT, 31,
                                     32, 255, 0x8000,     0xffff,    0x10000,     0xffffff80};
    enum check_style style = trial_style(trial);
    uint32_t any = random >> 32;
    if (uses & (USED_IN_INDEX | USED_IN_LOOP)) {
        static const uint8_t limits[STYLE_COUNT] = {4, 2, 8, 3};
        uint32_t limit = limits[style] << (trial % 12 == 10 ? 2 : 0);
        return any % limit + (uses & USED_IN_LOOP && random % 4 != 0);
    }
    /* A word of flags needs all its bits drawn, or most flags would stay off. If one of its fields
     * bounds a loop, that is done seldom: each iteration costs time and overwrites the last. */
    if (uses & USED_AS_BITS && style <= STYLE_ROUND && random % 4 &&
        !(uses & USED_IN_LOOP_FIELD && trial % 8 != 4))
        return any;
    switch (style) {
    case STYLE_PLAIN: return uses & USED_IN_LOOP_FIELD ? any % 24 : any % 24 - 8;
    case STYLE_ROUND: return any % 4;
    case STYLE_UNIT: return any % (random % 2 ? 32 : 1024);
    default: return random % 2 ? any : edges[any % ARRAY_LENGTH(edges)];
    }
}

static bool suits(uint32_t bits, unsigned uses, bool is_float)
{
    bool normal = ir_flush(bits) == bits && isfinite(ir_as_float(bits));
    if (is_float)
        return normal && (!(uses & USED_IN_LOOP) || fabsf(ir_as_float(bits)) <= 256);
    return !(uses & USED_IN_LOOP) || bits <= 64;
}

/* By default, halves and doubles keep their denormals and 32-bit floats do not. */
static bool draws_denormal(uint32_t trial, uint64_t random)
{
    return trial_style(trial) == STYLE_EDGE && (random >> 24) % 6 == 0;
}

/* Halves overflow early, so their other edge cases are milder. */
static uint32_t draw_half(uint32_t trial, uint64_t random, unsigned uses)
{
    if (uses & USED_AS_HALVES && draws_denormal(trial, random))
        return random >> 48 & 0x83ff;
    float value = draw_float(trial, random, uses);
    if (isfinite(value) && value != 0 && (fabsf(value) > 8 || fabsf(value) < 0x1p-5f))
        value = copysignf(1.5f, value);
    return uses & USED_AS_HALVES ? ir_float_to_half(ir_as_bits(value)) : ir_as_bits(value) >> 16;
}

/* Pointers are far apart and aligned for anything. In some trials they lie just below a multiple of
 * 2^32, so that offsets carry into the high word. */
static uint32_t draw_address_word(uint32_t trial, uint64_t random, bool is_high)
{
    bool carries = trial % 5 < 2;
    uint32_t any = random >> 32;
    if (is_high)
        return ((1 + any % POINTER_COUNT) << (POINTER_SPACING_BITS - 32)) - carries;
    return carries ? -64 * (1 + any % 4) : any >> 4 & ~0xffu;
}

static uint32_t draw_sized(uint32_t trial, uint64_t random, unsigned uses)
{
    enum check_style style = trial_style(trial);
    if (uses & ADDRESS_USES)
        return draw_address_word(trial, random, !(uses & USED_AS_ADDRESS_LOW));
    if (uses & HALF_USES) {
        if (uses & DOUBLE_USES)
            return check_draw_filler(random);
        return draw_half(trial, random, uses) | draw_half(trial, mix(random, 1), uses) << 16;
    }
    if (uses & USED_AS_DOUBLE_HIGH && draws_denormal(trial, random))
        return random >> 32 & 0x800fffff;
    if (uses & USED_AS_DOUBLE_HIGH)
        return ir_float_bits(IR_64_BIT, draw_float(trial, random, uses)) >> 32;
    if (uses & USED_AS_DOUBLE_LOW)
        return style == STYLE_PLAIN || style == STYLE_UNIT ? random >> 32 : 0;
    if (uses & (USED_IN_INDEX | USED_IN_LOOP) || style == STYLE_ROUND || random % 4 == 0)
        return 0;
    return random % 4 == 1 ? UINT32_MAX : draw_integer(trial, mix(random, 1), uses | USED_AS_BITS);
}

uint32_t check_draw(uint32_t trial, uint64_t key, const struct check_hint *hint, unsigned uses)
{
    uint64_t random = mix(key, trial);
    if (uses & SIZED_USES)
        return draw_sized(trial, random, uses);
    if (uses & (USED_AS_SWITCH | USED_AS_BOOLEAN)) {
        /* Nested switches need many to be on at once, or many off. */
        bool on = random % 8 < (trial % 3 == 0 ? 4u : trial % 3 == 1 ? 7u : 2u);
        return on ? IR_TRUE : 0;
    }
    if (uses & USED_AS_BYTE_OFFSET)
        return BYTE_OFFSET_ALIGNMENT * (uint32_t)((random >> 32) % 12);
    bool is_float = is_drawn_as_float(uses);
    uint32_t count = hint->thresholds.count;
    if (count && (random >> 12) % 16 < (count > 3 ? 14u : is_float ? 5u : 8u)) {
        /* Going round a long list in order reaches every case of a switch soonest. */
        uint32_t which = count > 3 ? (uint32_t)(key >> 40) + trial : (uint32_t)(random >> 40);
        uint32_t bits = hint->thresholds.items[which % count];
        if (suits(bits, uses, is_float))
            return bits;
    }
    random = mix(random, 0);
    if (is_float && uses & USED_WITH_DENORMALS && draws_denormal(trial, random))
        return random >> 32 & 0x807fffff;
    if (is_float)
        return ir_as_bits(draw_float(trial, random, uses));
    return draw_integer(trial, random, uses) ?: (uses & USED_AS_DIVISOR) != 0;
}

static uint32_t shape_float(const struct check_trial_spec *spec, uint64_t vector, unsigned uses,
                            uint32_t drawn)
{
    static const int8_t exponents[] = {-24, -24, -12, 0, 12, 28, 28};
    uint32_t random = mix(mix(vector, 0), spec->seed) >> 32;
    switch (spec->shape) {
    case SHAPE_ZEROS: return 0;
    case SHAPE_ONES: return IR_FLOAT_ONE;
    case SHAPE_EQUAL: return ir_as_bits(0.75f);
    case SHAPE_MIXED: return random % 4 == 0 ? 0 : random % 4 == 1 ? drawn : ir_as_bits(0.5f);
    default:
        if (uses & (USED_IN_INDEX | USED_IN_LOOP))
            return drawn;
        float scaled = ldexpf(ir_as_float(drawn), exponents[random % ARRAY_LENGTH(exponents)]);
        return fabsf(scaled) >= 1e-9f && fabsf(scaled) <= 1e9f ? ir_as_bits(scaled) : drawn;
    }
}

uint32_t check_apply_shape(const struct check_trial_spec *spec, uint64_t vector, unsigned uses,
                           uint32_t drawn)
{
    if (spec->shape == SHAPE_DRAWN)
        return drawn;
    if (is_drawn_as_float(uses))
        return shape_float(spec, vector, uses, drawn);
    if (uses & ADDRESS_USES || !(uses & (USED_AS_HALVES | USED_AS_DOUBLE_HIGH)))
        return drawn;
    /* No shape gives a NaN, so one that comes back has been left alone. */
    uint32_t shaped = shape_float(spec, vector, uses, ir_as_bits(NAN));
    if (isnan(ir_as_float(shaped)))
        return drawn;
    return uses & USED_AS_HALVES ? ir_float_to_half(shaped) * 0x10001u
                                 : ir_float_bits(IR_64_BIT, ir_as_float(shaped)) >> 32;
}
