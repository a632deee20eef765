/* A filter that narrows the rules down to the few that could match an instruction.
 *
 * Invariant: the filter may offer a rule that then fails to match, but never withholds one that
 * would match, and it keeps the rules in their order of priority.
 *
 * Rules are put in buckets of up to 64 by the opcode at the root of their pattern and its
 * operating size, so that a set of rules is a bit mask. For each source of that opcode, and each
 * thing that the source may be (its key), a bucket has the mask of the rules that accept it. A
 * second mask does the same for one of the source's own sources. Take a bucket for fadd:
 *
 *     rule 0: fadd(a, 0.0)    rule 1: fadd(fneg(a), a)    rule 2: fadd(fmul(a, B), c)
 *
 * For `fadd(fneg(x), y)`, the first source's key is fneg, which rules 0 and 1 accept. The second's
 * is KEY_OTHER, which rules 1 and 2 accept. That leaves rule 1, and as fadd commutes, the same is
 * tried with the sources swapped, which leaves none. Rule 1 also needs one source to be a source of
 * the other. y is not x, so no rule is tried at all. */
#ifndef RULES_INDEX_H
#define RULES_INDEX_H

#include "rules/matcher.h"

/* What a source is: its opcode if that is arithmetic, or one of these. */
enum rule_source_key {
    KEY_OTHER = IR_OP_COUNT,
    KEY_CONSTANT, /* None of the following. */
    KEY_ZERO,     /* Of either sign. */
    KEY_ONE,
    KEY_ALL_SET,
    KEY_FLOAT_ONE, /* Of either sign. */
    KEY_COUNT,
};

enum { RULE_BUCKET_SIZE = 64 };

/* Which rules accept something at one source of their first opcode. */
struct rule_source_masks {
    uint64_t itself[KEY_COUNT];
    uint64_t below[KEY_COUNT]; /* By any of the source's own sources. */
};

/* Rules that start with the same opcode, in order of priority. Each mask has a bit for each. */
struct rule_bucket {
    uint64_t needs_equal_sources; /* Rules that name one value as two sources. */
    uint64_t needs_nested_source; /* Rules in which one source is a source of another. */
    struct rule_source_masks *sources;
    struct rule_bucket *next;
    uint32_t count;
    uint16_t rules[RULE_BUCKET_SIZE]; /* Their numbers. */
    const struct rule *instances[RULE_BUCKET_SIZE];
};

struct rule_index {
    struct rule_bucket *buckets[RULE_SET_COUNT][IR_OP_COUNT][IR_BIT_SIZE_COUNT];
};

/* Of a constant's low word. */
static inline enum rule_source_key rule_constant_key(uint32_t bits)
{
    if (!(bits << 1))
        return KEY_ZERO;
    if (bits << 1 == IR_FLOAT_ONE << 1)
        return KEY_FLOAT_ONE;
    return bits == 1 ? KEY_ONE : bits == UINT32_MAX ? KEY_ALL_SET : KEY_CONSTANT;
}

static inline unsigned rule_source_key(const struct ir_inst *source)
{
    if (ir_op_is(source->op, IR_ARITHMETIC))
        return source->op;
    return source->op == IR_CONST ? rule_constant_key(source->index) : KEY_OTHER;
}

#endif
