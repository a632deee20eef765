/* How a program uses each value that comes from outside, so that trials can choose values that
 * are in range and that take both sides of its branches. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_USE_ANALYSIS_H
#define CHECK_DIFFERENTIAL_TRIAL_USE_ANALYSIS_H

#include "check/interpreter/interface.h"

enum check_use {
    USED_AS_FLOAT = 1 << 0,
    USED_AS_INTEGER = 1 << 1,
    USED_AS_BOOLEAN = 1 << 2, /* All clear or all set. */
    USED_AS_SWITCH = 1 << 3,  /* Declared `bool`, whatever else it is used as. */
    USED_AS_BITS = 1 << 4,
    USED_IN_INDEX = 1 << 5,
    USED_IN_LOOP = 1 << 6,       /* In a condition that ends one. */
    USED_IN_LOOP_FIELD = 1 << 7, /* A small field of it is. */
    USED_AS_DIVISOR = 1 << 8,
    /* Values of other sizes, or the words that hold them. These come before the 32-bit types. */
    USED_AS_HALVES = 1 << 9,
    USED_AS_BFLOATS = 1 << 10, /* The high halves of floats. */
    USED_AS_DOUBLE_LOW = 1 << 11,
    USED_AS_DOUBLE_HIGH = 1 << 12,
    USED_AS_ADDRESS_LOW = 1 << 13,
    USED_AS_ADDRESS_HIGH = 1 << 14,
    USED_AS_HIGH_WORD = 1 << 15,  /* Of any 64-bit value. */
    USED_AS_SHIFT = 1 << 16,      /* It is itself a count of bits. */
    USED_AS_RECIPROCAL = 1 << 17, /* It is itself a factor of a product whose high half is taken. */
    USED_AS_BYTE_OFFSET = 1 << 18, /* From a pointer, so it must keep that aligned. */
    USED_WITH_DENORMALS = 1 << 19, /* As a float, by a shader that keeps those of 32 bits. */

    HALF_USES = USED_AS_HALVES | USED_AS_BFLOATS,
    DOUBLE_USES = USED_AS_DOUBLE_LOW | USED_AS_DOUBLE_HIGH,
    ADDRESS_USES = USED_AS_ADDRESS_LOW | USED_AS_ADDRESS_HIGH,
    LOW_WORD_USES = USED_AS_DOUBLE_LOW | USED_AS_ADDRESS_LOW,
    HIGH_WORD_USES = USED_AS_DOUBLE_HIGH | USED_AS_ADDRESS_HIGH | USED_AS_HIGH_WORD,
    SIZED_USES = HALF_USES | LOW_WORD_USES | HIGH_WORD_USES,
};

struct check_hint {
    uint32_t uses;             /* enum check_use */
    LIST(uint32_t) thresholds; /* Values at and beside which a comparison changes. */
    bool is_shared;            /* By the elements of an array. */
};

struct check_resource_uses {
    /* For what is read at an address that is neither constant nor in a known array. */
    struct check_hint anywhere;
    struct check_hint **words; /* NULL where `anywhere` applies. */
    uint8_t *declared;         /* By word, the enum check_use of its symbol's type. */
    uint32_t word_count;       /* Its size in a trial, unless it has no end. */
};

struct check_use_analysis {
    struct check_resource_uses *resources;
    uint32_t resource_count;
    struct check_hint *inputs[STAGE_COUNT];
    /* For the source and the optimised form, by instruction: a hint for each component of a load or
     * an atomic. NULL for other instructions. */
    struct check_hint **loads[STAGE_COUNT][2];
    struct check_hint systems[IR_SYSTEM_COUNT];
    /* A hash of the source. The variants of one shader in a corpus get different values, so that
     * together they try more than any one does. */
    uint64_t salt;
};

/* By instruction, the enum check_use of its value. */
const uint32_t *check_find_uses(struct arena *arena, const struct ir_shader *shader);

/* Both forms of the program are read: one keeps the comparisons, the other shows addresses. */
const struct check_use_analysis *check_analyse_uses(struct arena *arena,
                                                    const struct ir_program *source,
                                                    const struct ir_program *optimised);

#endif
