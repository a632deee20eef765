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
    struct analysis analysis;
};

static inline const struct analysis *analysis_of(struct pass *pass)
{
    if (!pass->analysed)
        analyse_shader(pass->arena, pass->shader, &pass->analysis);
    pass->analysed = true;
    return &pass->analysis;
}

/* A pass that changes instructions in place returns through this, which drops the analysis. */
static inline bool edited(struct pass *pass, bool changed)
{
    pass->analysed &= !changed;
    pass->settled &= !changed;
    return changed;
}

/* About how many machine instructions an instruction becomes. */
static inline unsigned instruction_cost(unsigned op)
{
    return !ir_op_is(op, IR_MODIFIER | IR_LEAF);
}

/* Whether it is cheap and harmless to run an instruction where its result is not wanted. */
static inline bool can_speculate(unsigned op)
{
    /* Vectors take a message, and so do barycentrics other than those that a thread starts with. */
    return ir_op_is(op, IR_PURE) &&
           (!ir_op_is(op, IR_VECTOR | IR_BARYCENTRICS) || ir_op_is(op, IR_FLOATING));
}

/* Moving these alone gains nothing: a modifier is free, and a comparison has to set its flag next
 * to its user anyway. */
static inline bool moves_only_with_user(unsigned op)
{
    return !instruction_cost(op) || ir_op_compares(op);
}

bool split_structs(struct pass *pass);
bool split_arrays(struct pass *pass);
bool remove_dead_variables(struct pass *pass);
bool promote_variables(struct pass *pass);
bool lower_indexing(struct pass *pass);
bool find_idle_phis(struct pass *pass);
bool simplify(struct pass *pass);
bool apply_main_rules(struct pass *pass);
bool apply_rules_once(struct pass *pass);
bool lower_extract_byte(struct pass *pass);
bool lower_opcodes(struct pass *pass);
bool remove_dead_code(struct pass *pass);
bool flatten_branches(struct pass *pass);
bool merge_branches(struct pass *pass);
bool regroup_selects(struct pass *pass);
bool unroll_loops(struct pass *pass);
bool combine_loads(struct pass *pass);
bool combine_stores(struct pass *pass);
bool delay_loads(struct pass *pass);
bool link_inputs(struct pass *pass);
bool link_outputs(struct pass *pass);
bool divide_by_constants(struct pass *pass);
bool share_across_branches(struct pass *pass);
bool hoist_invariants(struct pass *pass);
bool sink_into_branches(struct pass *pass);
bool reassociate(struct pass *pass);
bool fuse_mad(struct pass *pass);

#endif
