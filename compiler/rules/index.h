/* Narrows the rules down to the few that could match an instruction, by its opcode and by what
 * its sources and theirs are. Most instructions get no further than a few ANDs of bit masks. */
#ifndef RULES_INDEX_H
#define RULES_INDEX_H

#include "rules/matcher.h"

/* What a source is: its opcode if that is arithmetic, or one of these. */
enum source_key {
    KEY_OTHER = IR_OP_COUNT,
    KEY_CONSTANT, /* None of the following. */
    KEY_ZERO,     /* Of either sign. */
    KEY_ONE,
    KEY_ALL_SET,
    KEY_FLOAT_ONE, /* Of either sign. */
    KEY_COUNT,
};

enum { SHELF_SIZE = 64 };

/* Which rules accept something at one source of their first opcode. */
struct source_masks {
    uint64_t itself[KEY_COUNT];
    uint64_t below[KEY_COUNT]; /* By any of the source's own sources. */
};

/* Rules that start with the same opcode, in order of priority. Each mask has a bit for each. */
struct shelf {
    uint64_t wants_twins; /* Two sources must be the same value. */
    uint64_t wants_echo;  /* One source must be a source of another. */
    struct source_masks *sources;
    struct shelf *next;
    uint32_t count;
    uint16_t rules[SHELF_SIZE];
};

struct rule_index {
    struct shelf *shelves[RULE_SET_COUNT][IR_OP_COUNT];
};

static inline enum source_key constant_key(uint32_t bits)
{
    if (!(bits << 1))
        return KEY_ZERO;
    if (bits << 1 == IR_FLOAT_ONE << 1)
        return KEY_FLOAT_ONE;
    return bits == 1 ? KEY_ONE : bits == UINT32_MAX ? KEY_ALL_SET : KEY_CONSTANT;
}

static inline unsigned source_key(const struct ir_inst *source)
{
    if (ir_op_is(source->op, IR_ARITHMETIC))
        return source->op;
    return source->op == IR_CONST ? constant_key(source->index) : KEY_OTHER;
}

#endif
