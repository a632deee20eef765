/* Error bounds of values that are made of smaller ones, or are a part of a larger one.
 *
 * Memory, variables and outputs are words, so halves travel in pairs and doubles in two pieces. If
 * their bounds were lost on the way, any rounding would make them unknown. A packed bound holds the
 * bound of each half or byte of a word, or that of the double which the word is a part of. */
#ifndef CHECK_INTERPRETER_PACKED_BOUND_H
#define CHECK_INTERPRETER_PACKED_BOUND_H

#include "check/interpreter/error_bound.h"

/* A value of at most 32 bits. */
struct bounded_word {
    uint32_t bits;
    float bound;
};

/* Some of a word's bytes: `offset` is a multiple of their number. */
struct word_part {
    unsigned offset;
    enum ir_bit_size size;
};

#define WHOLE_WORD ((struct word_part){0, IR_32_BIT})

static inline uint32_t word_part_bits(uint32_t word, struct word_part part)
{
    return word >> 8 * part.offset & (uint32_t)ir_all_ones(part.size);
}

struct bounded_word packed_bound_extract(struct bounded_word word, struct word_part part);
struct bounded_word packed_bound_insert(struct bounded_word word, struct word_part part,
                                        struct bounded_word value);

/* Whether the word's halves or bytes have bounds of their own. */
bool packed_bound_has_parts(float bound);

bool packed_bound_is_high_word(float bound);

/* The bound of the double whose low and high words have these bounds. False if they are not that.
 */
bool packed_bound_join_double(float low, float high, float *bound);

/* Sets the bound of a result that only moves the bits of its sources, and returns true; or returns
 * false if that would be no better than the worst of its sources' bits. */
bool packed_bound_of_result(const struct error_bound_operation *operation, uint64_t result,
                            const uint64_t bits[3], const float bounds[3], float *bound);

#endif
