/* Hoists common subexpressions: arithmetic and constant loads that several branches repeat are
 * computed once, before the branches. The first copy moves out until it dominates the others, and
 * value numbering does the rest. The pass is `share` on the command line. */
#include "passes/access.h"
#include "passes/rebuild.h"

struct hoisting {
    const struct ir_shader *shader;
    const struct pass_analysis *analysis;
    ir_ref *firsts; /* By value: the first that computes the same, in whichever branch. */
    ir_ref *anchors;
    ir_ref *outer; /* By scope: one further out that has ended too, or 0. */
    ir_ref *table;
    uint32_t table_mask;
};

static ir_ref canonical_source(const struct hoisting *hoisting, const struct ir_inst *inst,
                               unsigned which)
{
    const ir_ref *sources = ir_sources(hoisting->shader, inst), *firsts = hoisting->firsts;
    bool swapped =
        which < 2 && ir_op_is(inst->op, IR_COMMUTATIVE) && firsts[sources[0]] > firsts[sources[1]];
    return firsts[sources[which ^ swapped]];
}

static bool computes_the_same(const struct hoisting *hoisting, const struct ir_inst *one,
                              const struct ir_inst *other)
{
    bool same = !memcmp(one, other, offsetof(struct ir_inst, src));
    for (unsigned which = 0; same && which < one->count; which++)
        same = canonical_source(hoisting, one, which) == canonical_source(hoisting, other, which);
    return same;
}

static ir_ref find_first(struct hoisting *hoisting, ir_ref at)
{
    const struct ir_inst *insts = hoisting->shader->insts, *inst = &insts[at];
    const uint64_t mixer = 0x9e3779b97f4a7c15u;
    uint64_t hash = (inst->op + 256 * inst->index) * mixer;
    for (unsigned which = 0; which < inst->count; which++)
        hash = (hash + canonical_source(hoisting, inst, which)) * mixer;
    for (uint32_t place = hash >> 32;; place++) {
        ir_ref *entry = &hoisting->table[place & hoisting->table_mask];
        if (!*entry)
            return *entry = at;
        if (computes_the_same(hoisting, inst, &insts[*entry]))
            return *entry;
    }
}

static bool has_ended(const struct hoisting *hoisting, ir_ref scope, ir_ref at)
{
    return scope_end(hoisting->shader, hoisting->analysis, scope) < at;
}

/* The outermost construct around `value` that is over at `at`, or whose arm is; or IR_NONE. */
static ir_ref construct_to_leave(struct hoisting *hoisting, ir_ref value, ir_ref at)
{
    const ir_ref *scopes = hoisting->analysis->scope;
    ir_ref start = scopes[value], scope = start;
    if (!has_ended(hoisting, scope, at))
        return IR_NONE;
    while (hoisting->outer[scope] || has_ended(hoisting, scopes[scope], at))
        scope = hoisting->outer[scope] ? hoisting->outer[scope] : scopes[scope];
    if (scope != start)
        hoisting->outer[start] = scope;
    return hoisting->analysis->structure[scope].opening;
}

bool opt_hoist_common(struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    const struct ir_shader *shader = pass->shader;
    if (!analysis->has[IR_IF])
        return false;
    uint32_t size = 16;
    while (size < 2 * shader->count)
        size *= 2;
    struct hoisting hoisting = {shader,
                                analysis,
                                .firsts = NEW_ARRAY(pass->arena, ir_ref, shader->count),
                                .anchors = NEW_ARRAY(pass->arena, ir_ref, shader->count),
                                .outer = NEW_ARRAY(pass->arena, ir_ref, shader->count),
                                .table = NEW_ARRAY(pass->arena, ir_ref, size),
                                .table_mask = size - 1};
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        hoisting.firsts[at] = at;
        if (!analysis->uses[at] || ir_op_is(op, IR_FLOATING) ||
            !pass_can_run_early(shader, &shader->insts[at]))
            continue;
        ir_ref first = hoisting.firsts[at] = find_first(&hoisting, at);
        if (first == at || moves_only_with_user(op))
            continue;
        ir_ref anchor = construct_to_leave(&hoisting, first, at);
        if (anchor)
            hoisting.anchors[first] = anchor;
        any |= anchor != IR_NONE;
    }
    if (any)
        rebuild_hoisted(pass, hoisting.anchors);
    return any;
}
