/* Coverage. A guard is an instruction whose behaviour changes where two values cross: a comparison,
 * a branch, a minimum, a square root. Trials are to see each guard in each of its cases. */
#ifndef CHECK_INTERPRETER_GUARDS_H
#define CHECK_INTERPRETER_GUARDS_H

#include "ir/ir.h"

/* How a guard's left value stands to its right one. */
enum interpreter_guard_case {
    CASE_EXECUTED = 1 << 0, /* The only case of an instruction that is no guard. */
    CASE_BELOW = 1 << 1,
    CASE_ABOVE = 1 << 2,
    CASE_EQUAL = 1 << 3,
    CASE_JUST_BELOW = 1 << 4, /* By one, or for floats by at most a 64th. */
    CASE_JUST_ABOVE = 1 << 5,
    CASE_OTHER_SIGN = 1 << 6, /* Integers whose signed and unsigned orders differ. */
    CASE_ONE = 1 << 7,        /* The left value is 1.0. */
    CASE_ABOVE_ONE = 1 << 8,
    CASE_NAN = 1 << 9,
    /* A small negative numerator that is no multiple: rounding down and towards zero differ. */
    CASE_NEGATIVE_REMAINDER = 1 << 10,
    CASE_TOP_BIT = 1 << 11,      /* A float that only an unsigned integer can hold. */
    CASE_BARELY_BELOW = 1 << 12, /* By less than the guard's `bias`. */
    CASE_BARELY_ABOVE = 1 << 13,
    /* An extension or a wide product whose signed and unsigned results differ. */
    CASE_SIGN_MATTERS = 1 << 14,
    CASE_NO_ZERO = 1 << 15, /* Neither integer is zero. Only the search for sizes asks. */
    /* Chance seldom meets these where they show, so runs do not look for them and steering always
     * solves for them. */
    CASES_ALWAYS_STEERED = CASE_NEGATIVE_REMAINDER | CASE_TOP_BIT | CASE_BARELY_BELOW |
                           CASE_BARELY_ABOVE | CASE_SIGN_MATTERS,
};

enum { GUARD_ZERO = IR_INLINE_SOURCES };

struct interpreter_guard {
    uint16_t cases;
    uint8_t type, size;  /* enum ir_type and enum ir_bit_size */
    uint8_t left, right; /* Which sources. `right` may be GUARD_ZERO. */
    float bias;          /* The least constant term of a comparison's operands, if it is small. */
};

/* `cases` is 0 for an instruction that does no work of its own, such as a constant or a phi. */
struct interpreter_guard interpreter_guard_of(const struct ir_shader *shader,
                                              const struct ir_inst *inst);

/* Every case that holds for these values, whether or not a guard has it, but for the next. */
unsigned interpreter_guard_cases_met(enum ir_type type, enum ir_bit_size size, uint64_t left,
                                     uint64_t right);

/* Those of the guard's CASES_ALWAYS_STEERED that hold. */
unsigned interpreter_guard_steered_cases_met(struct interpreter_guard guard, uint64_t left,
                                             uint64_t right);

/* What invocations that are neither helpers nor discarded have done with one instruction. */
struct interpreter_coverage {
    struct interpreter_guard guard;
    uint16_t met;      /* enum interpreter_guard_case */
    uint16_t executor; /* Plus 1: an invocation that executed it in the last run. */
    bool is_repeated;  /* It has been executed more than once. */
};

/* An entry for each instruction, with nothing met. */
struct interpreter_coverage *interpreter_start_coverage(struct arena *arena,
                                                        const struct ir_shader *shader);

#endif
