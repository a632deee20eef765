/* The walk recurses over the control flow, whose depth the builder limits. */
#include "passes/rebuild.h"

enum { DEEPEST_ASSUMPTION = 3 };
enum { PHIS_COMPARED = 16 }; /* How far back a new phi looks for an equal one. */

/* For each break built so far, what it gives to each live phi after the loop. */
struct rebuild_loop_exits {
    LIST(ir_ref) values;
    uint32_t count;
};

static bool is_undef(const struct rebuild *rebuild, ir_ref value)
{
    return new_inst(rebuild, value)->op == IR_UNDEF;
}

static ir_ref defined_or_zero(struct rebuild *rebuild, ir_ref value)
{
    return is_undef(rebuild, value)
               ? ir_sized_const(&rebuild->builder, new_inst(rebuild, value)->bit_size, 0)
               : value;
}

/* An undef that stands for an absent value takes the size of the value beside it. */
static ir_ref undef_like(struct rebuild *rebuild, ir_ref value)
{
    return ir_sized_undef(&rebuild->builder, new_inst(rebuild, value)->bit_size);
}

ir_ref rebuild_floating(struct rebuild *rebuild, ir_ref old)
{
    const struct ir_inst *inst = &rebuild->old.insts[old];
    assert(ir_op_is(inst->op, IR_FLOATING));
    ir_ref value = ir_copy(&rebuild->builder, inst, IR_NONE, IR_NONE, IR_NONE);
    return rebuild->map[old] = value;
}

ir_ref rebuild_not(struct rebuild *rebuild, ir_ref condition)
{
    const struct ir_inst *inst = new_inst(rebuild, condition);
    if (inst->op == IR_INOT)
        return inst->src[0];
    return ir_unary(&rebuild->builder, IR_INOT, defined_or_zero(rebuild, condition));
}

ir_ref rebuild_select(struct rebuild *rebuild, ir_ref condition, ir_ref first, ir_ref second)
{
    if (first != second && !is_undef(rebuild, first) && !is_undef(rebuild, second))
        return ir_build(&rebuild->builder, IR_BCSEL, defined_or_zero(rebuild, condition), first,
                        second);
    rebuild->builder.changed = true;
    return is_undef(rebuild, first) ? second : first;
}

static inline ir_ref simplify_arithmetic(struct rebuild *rebuild, const struct ir_inst *inst)
{
    ir_ref a = rebuilt(rebuild, inst->src[0]);
    ir_ref b = rebuilt(rebuild, inst->src[1]);
    ir_ref c = rebuilt(rebuild, inst->src[2]);
    if (inst->op == IR_BCSEL)
        return rebuild_select(rebuild, a, b, c);
    a = defined_or_zero(rebuild, a);
    b = defined_or_zero(rebuild, b);
    c = defined_or_zero(rebuild, c);
    return ir_build(&rebuild->builder, inst->op, a, b, c);
}

static bool does_nothing(const struct rebuild *rebuild, const struct ir_inst *inst,
                         const ir_ref *sources)
{
    if (inst->op == IR_DISCARD_IF)
        return ir_is_bits(rebuild->builder.shader, sources[0], 0) || is_undef(rebuild, sources[0]);
    /* What the memory holds already is as good as any undefined value. */
    return inst->op == IR_STORE_MEMORY && !(inst->flags & IR_VOLATILE) &&
           inst->count == IR_MEMORY_DATA + 1 && is_undef(rebuild, sources[IR_MEMORY_DATA]);
}

static ir_ref simplify_other(struct rebuild *rebuild, const struct ir_inst *inst)
{
    ir_ref sources[IR_MAX_SOURCES];
    const ir_ref *old = ir_sources(&rebuild->old, inst);
    for (unsigned which = 0; which < inst->count; which++)
        sources[which] = rebuilt(rebuild, old[which]);
    if (!does_nothing(rebuild, inst, sources))
        return ir_emit(&rebuild->builder, *inst, sources);
    rebuild->builder.changed = true;
    return IR_NONE;
}

static __attribute__((noinline)) void simplify_instruction(struct rebuild *rebuild, ir_ref at,
                                                           unsigned dirty_levels)
{
    struct ir_builder *builder = &rebuild->builder;
    const struct ir_inst *inst = &rebuild->old.insts[at];
    bool changed_before = builder->changed;
    builder->changed = false;
    builder->flags = inst->flags;
    builder->location = inst->location;
    ir_ref value = ir_op_is(inst->op, IR_ARITHMETIC) ? simplify_arithmetic(rebuild, inst)
                                                     : simplify_other(rebuild, inst);
    builder->flags = 0;
    rebuild->map[at] = value;
    builder->notes[value].uses += rebuild->uses[at];
    rebuild->dirty_levels[at] = builder->changed ? REBUILD_DIRTY_LEVELS : dirty_levels;
    builder->changed |= changed_before;
}

static inline __attribute__((always_inline)) void copy_instruction(struct rebuild *rebuild,
                                                                   ir_ref at)
{
    const struct ir_inst *inst = &rebuild->old.insts[at];
    const ir_ref *old = inst->src;
    uint8_t *dirty_levels = rebuild->dirty_levels;
    uint32_t uses = rebuild->uses[at];
    bool became_single = uses == 1 && rebuild->was_shared[at];
    if (!ir_op_is(inst->op, IR_SCALAR)) {
        /* The components of a uniform block fold once its offset is constant. */
        simplify_instruction(rebuild, at, inst->op == IR_LOAD_UBO);
        return;
    }
    if (dirty_levels[old[0]] | dirty_levels[old[1]] | dirty_levels[old[2]] | rebuild->all_new) {
        unsigned dirtiest =
            MAX(MAX(dirty_levels[old[0]], dirty_levels[old[1]]), MAX(dirty_levels[old[2]], 1));
        simplify_instruction(rebuild, at, became_single ? REBUILD_DIRTY_LEVELS : dirtiest - 1);
        return;
    }
    ir_ref a = rebuilt(rebuild, old[0]), b = rebuilt(rebuild, old[1]), c = rebuilt(rebuild, old[2]);
    ir_ref next = rebuild->builder.shader->count;
    ir_ref value = rebuild->map[at] = ir_copy(&rebuild->builder, inst, a, b, c);
    rebuild->builder.notes[value].uses += uses;
    dirty_levels[at] = value != next || became_single ? REBUILD_DIRTY_LEVELS : 0;
}

void rebuild_instruction(struct rebuild *rebuild, ir_ref at)
{
    copy_instruction(rebuild, at);
}

bool rebuild_open_branch(struct rebuild *rebuild, struct rebuild_branch *branch, ir_ref condition)
{
    condition = defined_or_zero(rebuild, condition);
    *branch = (struct rebuild_branch){.condition = condition, .reaches = {true, true}};
    const struct ir_inst *inst = new_inst(rebuild, condition);
    if (inst->op == IR_CONST) {
        branch->reaches[inst->index != 0] = false;
        rebuild->builder.changed = true;
    } else {
        branch->marker = ir_unary(&rebuild->builder, IR_IF, condition);
        branch->needs_phis = true;
    }
    return branch->reaches[0];
}

bool rebuild_open_else(struct rebuild *rebuild, struct rebuild_branch *branch)
{
    branch->reaches[0] &= !rebuild->unreachable;
    rebuild->unreachable = false;
    if (branch->marker && branch->reaches[0]) {
        branch->marker = ir_marker(&rebuild->builder, IR_ELSE);
    } else if (branch->marker) {
        /* Every channel that took the first arm has left the loop: the second needs no branch. */
        ir_marker(&rebuild->builder, IR_END_IF);
        branch->marker = IR_NONE;
        branch->needs_phis = false;
    }
    return branch->reaches[1];
}

void rebuild_close_branch(struct rebuild *rebuild, struct rebuild_branch *branch)
{
    struct ir_shader *shader = rebuild->builder.shader;
    branch->reaches[1] &= !rebuild->unreachable;
    rebuild->unreachable = !branch->reaches[0] && !branch->reaches[1];
    if (!branch->marker)
        return;
    ir_ref last = ir_marker(&rebuild->builder, IR_END_IF) - 1;
    branch->first_phi = last + 2;
    while (ir_op_is(shader->insts[last].op, IR_FLOATING))
        last--;
    if (last == branch->marker)
        ir_make_nop(shader, last);
}

static ir_ref make_phi(struct rebuild *rebuild, const struct rebuild_branch *branch, ir_ref first,
                       ir_ref second)
{
    const struct ir_shader *shader = rebuild->builder.shader;
    for (ir_ref at = shader->count - 1;
         at >= branch->first_phi && at + PHIS_COMPARED >= shader->count; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_PHI && inst->src[0] == first && inst->src[1] == second)
            return at;
    }
    return ir_phi(&rebuild->builder, first, second);
}

ir_ref rebuild_join(struct rebuild *rebuild, struct rebuild_branch *branch, ir_ref first,
                    ir_ref second)
{
    struct ir_builder *builder = &rebuild->builder;
    first = branch->reaches[0] ? first : ir_undef(builder);
    second = branch->reaches[1] ? second : ir_undef(builder);
    if (!branch->needs_phis)
        return branch->reaches[0] ? first : second;
    if (is_undef(rebuild, first))
        first = undef_like(rebuild, second);
    else if (is_undef(rebuild, second))
        second = undef_like(rebuild, first);
    ir_ref same = IR_NONE;
    if (first == second || is_undef(rebuild, second))
        same = first;
    else if (is_undef(rebuild, first))
        same = second;
    else if (ir_bit_size_of(builder->shader, first) == IR_32_BIT &&
             ir_is_bits(builder->shader, first, IR_TRUE) && ir_is_bits(builder->shader, second, 0))
        same = branch->condition;
    if (!same || !ir_in_scope(builder, same))
        return make_phi(rebuild, branch, first, second);
    builder->changed = true;
    return same;
}

ir_ref rebuild_join_old(struct rebuild *rebuild, struct rebuild_branch *branch, ir_ref first,
                        ir_ref second)
{
    first = branch->reaches[0] ? rebuilt(rebuild, first) : IR_NONE;
    second = branch->reaches[1] ? rebuilt(rebuild, second) : IR_NONE;
    return rebuild_join(rebuild, branch, first, second);
}

static void assume(struct rebuild *rebuild, ir_ref old, uint64_t bits, unsigned depth)
{
    const struct ir_inst *inst = &rebuild->old.insts[old];
    if (ir_op_is(inst->op, IR_INLINE) || depth == DEEPEST_ASSUMPTION)
        return;
    if (rebuild->uses[old] > 1) {
        *APPEND(rebuild->pass->arena, rebuild->assumptions) =
            (struct rebuild_assumption){old, rebuild->map[old]};
        rebuild->map[old] = ir_sized_const(&rebuild->builder, inst->bit_size, bits);
        rebuild->dirty_levels[old] = REBUILD_DIRTY_LEVELS;
    }
    uint64_t ones = ir_all_ones(inst->bit_size);
    if (inst->op == IR_INOT) {
        assume(rebuild, inst->src[0], bits ^ ones, depth + 1);
    } else if ((inst->op == IR_IAND && bits == ones) || (inst->op == IR_IOR && !bits)) {
        assume(rebuild, inst->src[0], bits, depth + 1);
        assume(rebuild, inst->src[1], bits, depth + 1);
    } else if (inst->op == (bits ? IR_IEQ : IR_INE) && ir_is_const(&rebuild->old, inst->src[1])) {
        assume(rebuild, inst->src[0], ir_constant(&rebuild->old.insts[inst->src[1]]), depth + 1);
    }
}

static void forget_assumptions(struct rebuild *rebuild, uint32_t kept)
{
    while (rebuild->assumptions.count > kept) {
        struct rebuild_assumption last = rebuild->assumptions.items[--rebuild->assumptions.count];
        rebuild->map[last.old] = last.elsewhere;
    }
}

void rebuild_arm(struct rebuild *rebuild, ir_ref at, unsigned arm)
{
    const struct pass_structure *construct = &rebuild->structure[at];
    if (arm && construct->first_end == construct->end)
        return;
    uint32_t kept = rebuild->assumptions.count;
    assume(rebuild, rebuild->old.insts[at].src[0], arm ? 0 : IR_TRUE, 0);
    rebuild_range(rebuild, (arm ? construct->first_end : at) + 1,
                  arm ? construct->end : construct->first_end);
    forget_assumptions(rebuild, kept);
}

static bool ends_in_break(const struct ir_shader *shader, ir_ref end)
{
    ir_ref last = end - 1;
    while (ir_op_is(shader->insts[last].op, IR_LEAF))
        last--;
    return shader->insts[last].op == IR_BREAK_IF &&
           ir_is_bits(shader, shader->insts[last].src[0], IR_TRUE);
}

unsigned rebuild_arms(struct rebuild *rebuild, struct rebuild_branch *branch, ir_ref at)
{
    const struct pass_structure *construct = &rebuild->structure[at];
    /* An empty arm goes second, and one that breaks goes first: neither then needs an `else`. */
    unsigned first = arm_is_filled(rebuild->structure, at, 1) &&
                     (!construct->filled || (ends_in_break(&rebuild->old, construct->end) &&
                                             !ends_in_break(&rebuild->old, construct->first_end)));
    ir_ref condition = rebuilt_source(rebuild, at, 0);
    rebuild->builder.changed |= first;
    if (rebuild_open_branch(rebuild, branch, first ? rebuild_not(rebuild, condition) : condition))
        rebuild_arm(rebuild, at, first);
    if (rebuild_open_else(rebuild, branch))
        rebuild_arm(rebuild, at, !first);
    rebuild_close_branch(rebuild, branch);
    return first;
}

static void rebuild_if(struct rebuild *rebuild, ir_ref at)
{
    struct rebuild_branch branch;
    unsigned first = rebuild_arms(rebuild, &branch, at);
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, rebuild->structure[at].end)
    {
        const ir_ref *sources = rebuild->old.insts[phi].src;
        rebuild_define(rebuild, phi,
                       rebuild_join_old(rebuild, &branch, sources[first], sources[!first]));
    }
}

void rebuild_break(struct rebuild *rebuild, ir_ref at, ir_ref condition)
{
    condition = defined_or_zero(rebuild, condition);
    if (ir_is_bits(rebuild->builder.shader, condition, 0)) {
        rebuild->builder.changed = true;
        return;
    }
    const struct pass_structure *exit = &rebuild->structure[at];
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, rebuild->structure[exit->opening].end)
    {
        ir_ref value = rebuilt_source(rebuild, phi, exit->breaks);
        *APPEND(rebuild->pass->arena, rebuild->exits->values) = value;
    }
    rebuild->exits->count++;
    ir_unary(&rebuild->builder, IR_BREAK_IF, condition);
    rebuild->unreachable = ir_is_const(rebuild->builder.shader, condition);
}

static ir_ref join_exits(struct rebuild *rebuild, const struct rebuild_loop_exits *exits,
                         uint32_t which)
{
    ir_ref sources[IR_MAX_SOURCES], same = IR_NONE;
    bool differ = false;
    for (uint32_t exit = 0; exit < exits->count; exit++) {
        ir_ref value = exits->values.items[exit * (exits->values.count / exits->count) + which];
        sources[exit] = value;
        if (is_undef(rebuild, value))
            continue;
        differ |= same && value != same;
        same = value;
    }
    if (differ || !ir_in_scope(&rebuild->builder, same))
        return ir_emit(&rebuild->builder, (struct ir_inst){.op = IR_PHI, .count = exits->count},
                       sources);
    rebuild->builder.changed = true;
    return same ? same : ir_undef(&rebuild->builder);
}

static bool never_changes(const struct ir_shader *shader, ir_ref phi)
{
    const ir_ref *sources = shader->insts[phi].src;
    return sources[1] == phi || sources[1] == sources[0] ||
           shader->insts[sources[1]].op == IR_UNDEF;
}

static void rebuild_loop(struct rebuild *rebuild, ir_ref at)
{
    struct ir_builder *builder = &rebuild->builder;
    const struct ir_shader *old = &rebuild->old;
    ir_ref end = rebuild->structure[at].end;
    FOR_PHIS(phi, old, rebuild->uses, at)
    rebuilt_source(rebuild, phi, 0);
    ir_emit(builder, old->insts[at], NULL);
    FOR_PHIS(phi, old, rebuild->uses, at)
    {
        ir_ref entry = rebuilt_source(rebuild, phi, 0);
        builder->changed |= never_changes(old, phi);
        rebuild_define(rebuild, phi,
                       never_changes(old, phi) ? entry : ir_phi(builder, entry, IR_NONE));
    }

    struct rebuild_loop_exits exits = {0}, *outer = rebuild->exits;
    rebuild->exits = &exits;
    uint32_t kept = rebuild->assumptions.count;
    rebuild_range(rebuild, at + 1, end);
    forget_assumptions(rebuild, kept);
    rebuild->exits = outer;

    FOR_PHIS(phi, old, rebuild->uses, at)
    {
        if (never_changes(old, phi))
            continue;
        ir_ref next = rebuild->unreachable ? undef_like(rebuild, rebuild->map[phi])
                                           : rebuilt_source(rebuild, phi, 1);
        builder->shader->insts[rebuild->map[phi]].src[1] = next;
        builder->changed |= never_changes(builder->shader, rebuild->map[phi]);
    }
    rebuild->unreachable = false;
    ir_marker(builder, IR_END_LOOP);
    uint32_t which = 0;
    FOR_PHIS(phi, old, rebuild->uses, end)
    rebuild_define(rebuild, phi, join_exits(rebuild, &exits, which++));
}

ir_ref rebuild_one(struct rebuild *rebuild, ir_ref at)
{
    rebuild_locate(rebuild, at);
    switch (rebuild->old.insts[at].op) {
    case IR_IF: rebuild_if(rebuild, at); return rebuild->structure[at].end + 1;
    case IR_LOOP: rebuild_loop(rebuild, at); return rebuild->structure[at].end + 1;
    case IR_BREAK_IF:
        rebuild_break(rebuild, at, rebuilt_source(rebuild, at, 0));
        assume(rebuild, rebuild->old.insts[at].src[0], 0, 0);
        return at + 1;
    default: rebuild_instruction(rebuild, at); return at + 1;
    }
}

static void rebuild_anchored(struct rebuild *rebuild, ir_ref anchor)
{
    for (ir_ref at = rebuild->first_anchored[anchor]; at; at = rebuild->next_anchored[at])
        rebuild_instruction(rebuild, at);
}

static ir_ref visit_anchor(struct rebuild *rebuild, ir_ref at)
{
    if (rebuild->anchors[at])
        return at + 1;
    rebuild_anchored(rebuild, at);
    return IR_NONE;
}

static inline ir_ref call_visitor(struct rebuild *rebuild, ir_ref at)
{
    rebuild_locate(rebuild, at);
    return rebuild->visit(rebuild, at);
}

void rebuild_range(struct rebuild *rebuild, ir_ref from, ir_ref to)
{
    const struct ir_inst *insts = rebuild->old.insts;
    const uint32_t *uses = rebuild->uses;
    rebuild_visitor *visit = rebuild->visit;
    uint32_t outer_location = rebuild->builder.location;
    for (ir_ref at = from; at < to && !rebuild->unreachable;) {
        unsigned op = insts[at].op;
        ir_ref next = at + 1;
        if (uses[at] && !ir_op_is(op, IR_LEAF) && op != IR_PHI &&
            !(visit && (next = call_visitor(rebuild, at)))) {
            next = at + 1;
            if (!ir_op_is(op, IR_MARKER))
                copy_instruction(rebuild, at);
            else
                next = rebuild_one(rebuild, at);
        }
        at = next;
    }
    if (rebuild->anchors && !rebuild->unreachable)
        rebuild_anchored(rebuild, to);
    rebuild->builder.location = outer_location;
}

void rebuild_start(struct rebuild *rebuild, struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    *rebuild = (struct rebuild){.pass = pass,
                                .old = *pass->shader,
                                .uses = analysis->uses,
                                .structure = analysis->structure,
                                .map = NEW_ARRAY(pass->arena, ir_ref, pass->shader->count)};
    rebuild->dirty_levels = NEW_ARRAY(pass->arena, uint8_t, pass->shader->count);
    rebuild->all_new = pass->matcher ? pass->rules != pass->last_rules : !pass->has_rules;
    rebuild->was_shared = !rebuild->all_new && pass->matcher
                              ? pass->was_shared
                              : NEW_ARRAY(pass->arena, bool, pass->shader->count);
    ir_start(&rebuild->builder, pass->arena, pass->shader, rebuild->old.count);
    if (pass->matcher)
        rule_matcher_attach(pass->matcher, &rebuild->builder, pass->rules);
}

bool rebuild_finish(struct rebuild *rebuild)
{
    rebuild_locate(rebuild, rebuild->old.count - 1);
    ir_marker(&rebuild->builder, IR_END);
    struct pass *pass = rebuild->pass;
    uint32_t count = pass->shader->count;
    const struct ir_note *notes = rebuild->builder.notes;
    bool *shared = pass->was_shared = NEW_UNSET(pass->arena, bool, count);
    for (ir_ref at = 0; pass->matcher && at < count; at++)
        shared[at] = notes[at].uses > 1;
    pass->last_rules = pass->matcher ? pass->rules : RULES_NONE;
    pass->analysed = pass->settled = false;
    return rebuild->builder.changed;
}

bool rebuild_shader(struct pass *pass, rebuild_visitor *visit, void *state)
{
    struct rebuild rebuild;
    rebuild_start(&rebuild, pass);
    rebuild.visit = visit;
    rebuild.state = state;
    rebuild_range(&rebuild, 1, rebuild.old.count - 1);
    return rebuild_finish(&rebuild);
}

void rebuild_moved(struct pass *pass, const ir_ref *anchors)
{
    struct rebuild rebuild;
    rebuild_start(&rebuild, pass);
    rebuild.anchors = anchors;
    rebuild.visit = visit_anchor;
    rebuild.first_anchored = NEW_ARRAY(pass->arena, ir_ref, rebuild.old.count);
    rebuild.next_anchored = NEW_UNSET(pass->arena, ir_ref, rebuild.old.count);
    for (ir_ref at = rebuild.old.count - 1; at > 0; at--) {
        if (!anchors[at])
            continue;
        rebuild.next_anchored[at] = rebuild.first_anchored[anchors[at]];
        rebuild.first_anchored[anchors[at]] = at;
    }
    rebuild_range(&rebuild, 1, rebuild.old.count - 1);
    rebuild_finish(&rebuild);
}

void rebuild_hoisted(struct pass *pass, ir_ref *anchors)
{
    const struct ir_shader *shader = pass->shader;
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        for (unsigned which = 0; anchors[at] && which < shader->insts[at].count; which++) {
            ir_ref source = ir_source(shader, &shader->insts[at], which);
            if (computed_between(shader, source, anchors[at], at) &&
                (!anchors[source] || anchors[source] > anchors[at]))
                anchors[source] = anchors[at];
        }
    }
    rebuild_moved(pass, anchors);
}
