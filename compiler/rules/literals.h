/* The numbers of a rule: their bits at each size, and the sizes at which they keep their meaning.
 */
#ifndef RULES_LITERALS_H
#define RULES_LITERALS_H

#include "rules/sizes.h"

bool rule_is_written_as_float(const struct rule_token *token);

/* `type` is that of the number's place, and becomes the number's own. */
struct rule_sizing rule_literal_read(const struct rule_reader *reader,
                                     const struct rule_token *token, enum ir_type *type);

struct rule_sizing rule_literal_of_float(double value);

/* Negates or inverts it. */
void rule_literal_apply(struct rule_sizing *literal, unsigned op);

#endif
