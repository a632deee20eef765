/* From a rule whose terms have types to its instances, in which they have bit sizes too. */
#ifndef RULES_SIZES_H
#define RULES_SIZES_H

#include "rules/syntax.h"

/* `u2u`, `i2i` and `f2f` stand for the conversion to whichever size their place has. */
enum rule_conversion { CONVERT_NONE, CONVERT_UNSIGNED, CONVERT_SIGNED, CONVERT_FLOAT };

/* What the text says of a node's size. */
struct rule_sizing {
    struct rule_token token;
    uint8_t sizes;      /* enum ir_size_mask: those that it may have. */
    uint8_t name;       /* 1 + the size that follows its `@`, among `size_names`; or 0. */
    uint8_t stands_for; /* Of a literal that is the name of a size: likewise. */
    uint8_t conversion; /* enum rule_conversion. The node's `op` is then any of that family. */
    uint64_t bits[IR_BIT_SIZE_COUNT]; /* Of a literal. */
};

struct rule_template {
    uint32_t node_count, size_name_count;
    bool names_size; /* It has an `@`. */
    struct rule_node nodes[RULE_MAX_NODES];
    struct rule_sizing sizings[RULE_MAX_NODES];
    struct rule_token size_names[RULE_MAX_SIZES];
};

/* `rule` has its roots, as places in the template, and its variables. It becomes the first
 * instance, and leads to the others. */
void rule_instantiate(const struct rule_reader *reader, const struct rule_template *template,
                      struct rule *rule);

#endif
