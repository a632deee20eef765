/* The selection pattern of each IR opcode: the native instruction for it, and what can be folded.
 * An opcode with no row has none of the traits, which is always safe. */
#ifndef INTEL_SELECT_PATTERNS_H
#define INTEL_SELECT_PATTERNS_H

#include "intel/isa/isa.h"
#include "ir/ir.h"

/* How an instruction reads its sources. Integer negation is folded only where the result wraps
 * the same way: elsewhere the hardware sees a 33rd bit in the negation of the least integer. */
enum select_reading {
    FLOATS = 1,
    SIGNED,
    PLAIN_SIGNED,
    UNSIGNED,
    LOGIC,
};

enum select_trait {
    SATURATES = 1 << 0,       /* An `fsat` of its result is `.sat` on its last instruction. */
    RUNS_ONCE = 1 << 1,       /* On uniform sources one channel can do it. */
    PREDICATED = 1 << 2,      /* It can take a predicate: one instruction, with no condition. */
    SOURCE_MODIFIER = 1 << 3, /* Its users can do it as they read their source. */
    EXTRACTS = 1 << 4,        /* It reads a part of a dword, whose type is `result`. */
    RESIZES = 1 << 5,         /* It gives a part or an extension of an integer, of type `result`. */
    EXTENDS = 1 << 6,         /* Its integer sources may have smaller types. */
    CONVERTS = 1 << 7,        /* It is a `mov` from or to a float. */
    CLAMPS = 1 << 8,          /* It always has `.sat`. */
};

struct select_pattern {
    uint16_t traits;
    uint8_t op; /* The one native instruction that does it; 0 if it has code of its own. */
    uint8_t reading, result; /* The type of the result is resized to the value. */
    uint8_t function;        /* A condition, or the function of `math`. */
    uint8_t order[3];        /* Three sources: which IR source each one is. */
};

extern const struct select_pattern select_patterns[IR_OP_COUNT];

static inline bool has_trait(unsigned op, enum select_trait trait)
{
    return select_patterns[op].traits & trait;
}

static inline enum gen_type reading_type(enum select_reading reading, unsigned bytes)
{
    return gen_resize_type(reading == FLOATS ? GEN_F : reading == UNSIGNED ? GEN_UD : GEN_D, bytes);
}

/* Votes give booleans too, but are no `cmp`. */
static inline bool is_comparison(unsigned op)
{
    return ir_op_compares(op) && ir_op_is(op, IR_ARITHMETIC);
}

/* Whether the value is a region of its source; see operands.c. */
static inline bool select_is_view(const struct ir_shader *shader, ir_ref value)
{
    const struct ir_inst *inst = &shader->insts[value];
    return has_trait(inst->op, RESIZES | EXTRACTS) &&
           (inst->count == 1 || ir_is_const(shader, inst->src[1]));
}

#endif
