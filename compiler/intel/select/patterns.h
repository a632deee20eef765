/* The selection pattern of each IR opcode: the native instruction for it, and what can be folded.
 * An opcode with no row has none of the traits, which
 * is always safe. */
#ifndef INTEL_SELECT_PATTERNS_H
#define INTEL_SELECT_PATTERNS_H

#include "ir/opcodes.h"

/* How an instruction reads its sources. Integer negation is folded only where the result wraps
 * the same way: elsewhere the hardware sees a 33rd bit in the negation of the least integer. */
enum select_reading {
    FLOATS = 1,
    SIGNED,
    PLAIN_SIGNED,
    UNSIGNED,
    LOGIC,
    NARROW_SIGNED,
    NARROW_UNSIGNED
};

enum select_trait {
    SATURATES = 1 << 0,       /* An `fsat` of its result is `.sat` on its last instruction. */
    RUNS_ONCE = 1 << 1,       /* It needs no flag, so on uniform sources one channel can do it. */
    PREDICATED = 1 << 2,      /* It can take a predicate: one instruction, with no condition. */
    SOURCE_MODIFIER = 1 << 3, /* Its users can do it as they read their source. */
    EXTRACTS = 1 << 4,        /* It reads a part of a dword, whose type is `result`. */
};

struct select_pattern {
    uint8_t traits;
    uint8_t op; /* The one native instruction that does it; 0 if it has code of its own. */
    uint8_t reading, result;
    uint8_t function; /* A condition, or the function of `math`. */
    uint8_t order[3]; /* Three sources: which IR source each one is. */
};

extern const struct select_pattern select_patterns[IR_OP_COUNT];

static inline bool has_trait(unsigned op, enum select_trait trait)
{
    return select_patterns[op].traits & trait;
}

#endif
