/* The back end's columns of the opcode table. An opcode with no row has none of the traits, which
 * is always safe. */
#ifndef INTEL_SELECT_PATTERNS_H
#define INTEL_SELECT_PATTERNS_H

#include "ir/opcodes.h"

/* How an instruction reads its sources. Integer negation is folded only where the result wraps
 * the same way: elsewhere the hardware sees a 33rd bit in the negation of the least integer. */
enum reading { FLOATS = 1, SIGNED, PLAIN_SIGNED, UNSIGNED, LOGIC, NARROW_SIGNED, NARROW_UNSIGNED };

enum recipe_trait {
    SATURATES = 1 << 0,       /* An `fsat` of its result is a flag on its last instruction. */
    RUNS_ONCE = 1 << 1,       /* It needs no flag, so on uniform sources one channel can do it. */
    PREDICATED = 1 << 2,      /* It is one instruction, with no condition of its own. */
    SOURCE_MODIFIER = 1 << 3, /* Its users can do it as they read their source. */
    EXTRACTS = 1 << 4,        /* It reads a part of a dword, whose type is `result`. */
};

struct recipe {
    uint8_t traits;
    uint8_t op; /* The one native instruction that does it; 0 if it has code of its own. */
    uint8_t reading, result;
    uint8_t function; /* A condition, or the function of `math`. */
    uint8_t order[3]; /* Three sources: which IR source each one is. */
};

extern const struct recipe select_recipes[IR_OP_COUNT];

static inline bool has_trait(unsigned op, enum recipe_trait trait)
{
    return select_recipes[op].traits & trait;
}

#endif
