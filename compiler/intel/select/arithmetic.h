/* Selects arithmetic (arithmetic.c), conversions and packing (conversions.c), and booleans and
 * their flags (conditions.c). */
#ifndef INTEL_SELECT_ARITHMETIC_H
#define INTEL_SELECT_ARITHMETIC_H

#include "intel/select/selector.h"

/* One instruction that has its sources, but no destination yet. */
struct select_operation {
    struct gen_inst native;
    struct select_source sources[3];
    enum gen_type result;
};

/* For the arm of a `bcsel` that is computed under the selection's predicate. */
struct select_operation select_prepare_operation(struct selector *selector, ir_ref value);
struct select_operation select_prepare_interpolation(struct selector *selector, ir_ref value);
void select_emit_operation(struct selector *selector, const struct select_operation *operation,
                           struct select_source dst);

void select_arithmetic(struct selector *selector, ir_ref value);
/* Refuses an instruction whose size `lower_sizes` should have taken away. */
void select_require_size(const struct selector *selector, ir_ref value);
/* The two sources of an operation that has a pattern, in types that can stand together. */
void select_read_pair(struct selector *selector, const struct ir_inst *inst,
                      struct select_source sources[2]);
void select_conversion(struct selector *selector, ir_ref value);
void select_pack(struct selector *selector, ir_ref value);
void select_unpack_half(struct selector *selector, ir_ref value);
void select_boolean(struct selector *selector, ir_ref value);
void select_choice(struct selector *selector, ir_ref value);
/* Puts a boolean in a flag, unless one has it already. */
struct select_predicate select_use_condition(struct selector *selector, ir_ref value);
/* For one that all running channels agree on: puts it in a flag's first bit, if that takes no more
 * instructions. */
bool select_use_uniform_condition(struct selector *selector, ir_ref value,
                                  struct select_predicate *predicate);
/* Frees a flag for a new condition, evicting the least useful. */
unsigned select_allocate_flag(struct selector *selector);
/* Sets the flag's bit where `value` is true. With `keep`, a bit that is set stays so. */
void select_or_into_flag(struct selector *selector, ir_ref value, unsigned flag, bool keep);

/* A flag as an operand, with the boolean in the bits of the running channels and those of `others`
 * in the rest. IR_NONE stands for true. */
struct select_source select_ballot(struct selector *selector, ir_ref value, uint32_t others);

static inline struct gen_inst predicated(unsigned op, struct select_predicate predicate)
{
    return (struct gen_inst){.op = op,
                             .predicate = GEN_PREDICATE_NORMAL,
                             .flag = predicate.flag,
                             .invert_predicate = predicate.inverted};
}

#endif
