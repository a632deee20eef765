/* Pseudo-random inputs. Each is a function of the trial's seed and of the place that it is for, so
 * no value depends on the order in which a shader reads them. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_DRAW_H
#define CHECK_DIFFERENTIAL_TRIAL_DRAW_H

#include "check/differential/trial/spec.h"
#include "check/differential/trial/use_analysis.h"

/* Trials take these in turn. */
enum check_style {
    STYLE_PLAIN, /* Floats of either sign with all their bits, which seldom tie. */
    STYLE_ROUND, /* Quarters: arithmetic is mostly exact, and ties are decided. */
    STYLE_UNIT,  /* From 0 to 1, as colours are: few NaNs. */
    STYLE_EDGE,  /* Zeros, extremes and, every second time, infinities and NaNs. */
    STYLE_COUNT,
};

/* Seeds that differ by a multiple of this give trials of the same kind, with other values. */
enum { SEED_PERIOD = 120 };

static inline enum check_style trial_style(uint32_t trial)
{
    return trial % STYLE_COUNT;
}

static inline uint64_t mix(uint64_t seed, uint64_t part)
{
    uint64_t bits = (seed ^ part) * 0x9e3779b97f4a7c15u + 0x2545f4914f6cdd1du;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93u;
    return bits ^ bits >> 29;
}

/* A value for the place that `key` stands for. `uses` replaces the hint's own. */
uint32_t check_draw(uint32_t trial, uint64_t key, const struct check_hint *hint, unsigned uses);

/* A word that is a moderate number as a float, as two halves and as the high word of a double. */
static inline uint32_t check_draw_filler(uint64_t random)
{
    return ((uint32_t)(random >> 32) & 0x83ff83ffu) | 0x3c003c00u;
}

/* Pointers lie near the first POINTER_COUNT multiples of 2^POINTER_SPACING_BITS. */
enum { POINTER_SPACING_BITS = 38, POINTER_COUNT = 255, BYTE_OFFSET_ALIGNMENT = 16 };

/* Global memory has no gaps, since an index of either sign times a stride may well pass 32 bits.
 * What a null pointer leads to is outside it. */
static inline bool is_allocated(uint64_t address)
{
    uint64_t spacing = (uint64_t)1 << POINTER_SPACING_BITS;
    return address >= spacing / 2 && address < (POINTER_COUNT + 2) * spacing;
}

/* In these trials, resources share memory wherever they may. */
static inline bool has_aliases(uint32_t trial)
{
    return trial % 6 == 5;
}

static inline bool is_drawn_as_float(unsigned uses)
{
    return !(uses & (USED_AS_SWITCH | USED_AS_BOOLEAN | SIZED_USES)) &&
           (uses & USED_AS_FLOAT || !(uses & USED_AS_INTEGER));
}

/* What the spec's shape makes of a drawn value. `vector` is a key that the components of one
 * vector share. */
uint32_t check_apply_shape(const struct check_trial_spec *spec, uint64_t vector, unsigned uses,
                           uint32_t drawn);

#endif
