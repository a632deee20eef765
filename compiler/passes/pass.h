/* What a pass is given, and the passes themselves. Each returns whether it changed the shader. */
#ifndef PASSES_PASS_H
#define PASSES_PASS_H

#include "passes/analysis.h"
#include "rules/matcher.h"
#include "support/options.h"

#define RULES_NONE RULE_SET_COUNT

/* One for each shader of the program. What a pass allocates is freed after it, except for the
 * shader's instructions and lists. */
struct pass {
    struct arena *arena;
    const struct options *options;
    struct ir_shader *shader;
    struct pass *producer, *consumer; /* The stages that this one is linked to, or NULL. */
    struct rule_matcher *matcher;     /* NULL if the pass is to apply no rules. */
    enum rule_set rules;              /* Those that a rebuild applies. */
    bool has_rules;                   /* Rules are on, even if this pass applies none. */
    bool settled;                     /* Another plain rebuild would change nothing. */
    /* Of the last rebuild: its rules, and which values it expected to have several uses. */
    enum rule_set last_rules;
    bool *was_shared;
    bool analysed;
    struct pass_analysis analysis;
};

static inline const struct pass_analysis *pass_analysis_of(struct pass *pass)
{
    if (!pass->analysed)
        pass_analyse(pass->arena, pass->shader, &pass->analysis);
    pass->analysed = true;
    return &pass->analysis;
}

/* Whether the GPU has a boolean member of struct ir_features. With no GPU, every one is assumed. */
#define PASS_GPU_HAS(pass, feature) \
    (!(pass)->options->features || (pass)->options->features->feature)

/* A pass that changes instructions in place returns through this, which drops the analysis. */
static inline bool pass_edited(struct pass *pass, bool changed)
{
    pass->analysed &= !changed;
    pass->settled &= !changed;
    return changed;
}

/* About how many machine instructions an instruction becomes. */
static inline unsigned pass_instruction_cost(unsigned op)
{
    return !ir_op_is(op, IR_MODIFIER | IR_LEAF);
}

/* Whether it is cheap and harmless to run an instruction where its result is not wanted. */
static inline bool pass_can_speculate(unsigned op)
{
    /* Vectors take a message, and so do barycentrics other than those that a thread starts with. */
    return ir_op_is(op, IR_PURE) &&
           (!ir_op_is(op, IR_VECTOR | IR_BARYCENTRICS) || ir_op_is(op, IR_FLOATING));
}

/* Moving these alone gains nothing: a modifier is free, and a comparison has to set its flag next
 * to its user anyway. */
static inline bool moves_only_with_user(unsigned op)
{
    return !pass_instruction_cost(op) || ir_op_compares(op);
}

bool opt_split_structs(struct pass *pass);
bool opt_split_arrays(struct pass *pass);
bool opt_dead_variables(struct pass *pass);
bool opt_promote_variables(struct pass *pass);
bool opt_lower_indexing(struct pass *pass);
bool opt_redundant_phis(struct pass *pass);
bool opt_simplify(struct pass *pass);
bool opt_algebraic(struct pass *pass);
bool opt_rules_once(struct pass *pass);
bool opt_lower_extract_byte(struct pass *pass);
bool opt_lower_opcodes(struct pass *pass);
bool opt_lower_sizes(struct pass *pass);
bool opt_dead_code(struct pass *pass);
bool opt_implied_conditions(struct pass *pass);
bool opt_flatten(struct pass *pass);
bool opt_merge_branches(struct pass *pass);
bool opt_regroup_selects(struct pass *pass);
bool opt_unroll(struct pass *pass);
bool opt_split_loops(struct pass *pass);
bool opt_endless_loops(struct pass *pass);
bool opt_load_combine(struct pass *pass);
bool opt_widen_loads(struct pass *pass);
bool opt_store_combine(struct pass *pass);
bool opt_delay_loads(struct pass *pass);
bool opt_link_inputs(struct pass *pass);
bool opt_link_outputs(struct pass *pass);
bool opt_divide(struct pass *pass);
bool opt_hoist_common(struct pass *pass);
bool opt_hoist_invariants(struct pass *pass);
bool opt_sink(struct pass *pass);
bool opt_reassociate(struct pass *pass);
bool opt_fuse_mad(struct pass *pass);

#endif
