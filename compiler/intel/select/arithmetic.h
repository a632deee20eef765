/* Selects arithmetic (arithmetic.c), and booleans and their flags (conditions.c). */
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
void select_boolean(struct selector *selector, ir_ref value);
void select_choice(struct selector *selector, ir_ref value);
/* Puts a boolean in a flag, unless one has it already. */
struct select_predicate select_use_condition(struct selector *selector, ir_ref value);
/* Frees a flag for a new condition, evicting the least useful. */
unsigned select_allocate_flag(struct selector *selector);
/* Sets the flag's bit where `value` is true. With `keep`, a bit that is set stays so. */
void select_or_into_flag(struct selector *selector, ir_ref value, unsigned flag, bool keep);

static inline struct gen_inst predicated(unsigned op, struct select_predicate predicate)
{
    return (struct gen_inst){.op = op,
                             .predicate = GEN_PREDICATE_NORMAL,
                             .flag = predicate.flag,
                             .invert_predicate = predicate.inverted};
}

#endif
