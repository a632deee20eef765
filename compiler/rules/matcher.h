/* Applies rules to instructions as the builder makes them. */
#ifndef RULES_MATCHER_H
#define RULES_MATCHER_H

#include "ir/builder.h"
#include "ir/features.h"
#include "rules/range.h"
#include "rules/rule.h"
#include "support/options.h"

struct rule_matcher {
    const struct rule_table *table;
    uint32_t *firings; /* By rule number, since `rule_matcher_reset`. */
    /* For finding the rule behind a wrong result: all rules stop once `fired` reaches `limit`. */
    uint32_t fired, limit;
    const struct rule *last_fired;
    const struct rule_index *index;
    const struct ir_features *features; /* For `has(...)`. The optimiser sets it. */
    /* If not NULL, it is told of each firing, with the location of the pattern's root. */
    void (*observe)(void *argument, enum stage stage, uint32_t rule, uint32_t location);
    void *observer_argument;
};

/* With no features there is no GPU, and nothing is lacking. */
static inline bool rule_gpu_lacks(const struct ir_features *features, unsigned op)
{
    return features && ir_op_lowering(op) && !features->has_defined_opcode[op];
}

/* Leaves out the rules that answer to a name in `skipped`, which may be NULL. The matcher lives in
 * `arena` and serves any number of programs; the table must not change any more. */
struct rule_matcher *rule_matcher_create(struct arena *arena, const struct rule_table *table,
                                         const struct name_list *skipped);

/* Clears the counts and lifts the limit. */
void rule_matcher_reset(struct rule_matcher *matcher);

/* Makes a builder that has just been started apply one set of rules. Takes over the `facts` of its
 * notes, and reads their `uses` for `once(...)`. */
void rule_matcher_attach(struct rule_matcher *matcher, struct ir_builder *builder,
                         enum rule_set set);

/* For a pass: the range of a value in a builder, whether or not a matcher is attached to it. */
struct range rule_matcher_range(struct ir_builder *builder, ir_ref value);

/* False if no rule of the set could match a shader that has only these opcodes. */
bool rule_matcher_could_fire(const struct rule_matcher *matcher, enum rule_set set,
                             const bool has[IR_OP_COUNT]);

#endif
