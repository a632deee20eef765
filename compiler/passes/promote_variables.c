/* Turns variables that have no arrays left into SSA values. Each construct gets phis for the
 * members that are stored inside it; the next rebuild drops those that nothing needs. */
#include "passes/rebuild.h"
#include "passes/variables.h"

struct promotion {
    struct rebuild rebuild;
    bool *promoted;        /* By variable. */
    const uint32_t *first; /* See `number_members`. */
    ir_ref *current;       /* By member. */
    ir_ref *seen_in;       /* By member: the construct whose list it was last put on. */
    LIST(uint32_t) stores; /* The members stored, in order. */
    uint32_t *stores_before;
    struct construct *loop;
};

struct construct {
    LIST(uint32_t) members;
    LIST(ir_ref) values; /* Snapshots of those members: before an `if`, or at each break. */
};

static void promote_range(struct promotion *promotion, ir_ref from, ir_ref to);

static struct construct find_stored(struct promotion *promotion, ir_ref at)
{
    struct construct construct = {0};
    uint32_t end = promotion->stores_before[promotion->rebuild.structure[at].end];
    for (uint32_t store = promotion->stores_before[at]; store < end; store++) {
        uint32_t member = promotion->stores.items[store];
        if (promotion->seen_in[member] != at)
            *APPEND(promotion->rebuild.pass->arena, construct.members) = member;
        promotion->seen_in[member] = at;
    }
    return construct;
}

static void add_snapshot(struct promotion *promotion, struct construct *construct)
{
    for (uint32_t at = 0; at < construct->members.count; at++)
        *APPEND(promotion->rebuild.pass->arena, construct->values) =
            promotion->current[construct->members.items[at]];
}

static void copy_phis(struct rebuild *rebuild, ir_ref marker)
{
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, marker)
    rebuild_instruction(rebuild, phi);
}

static void promote_if(struct promotion *promotion, ir_ref at)
{
    struct rebuild *rebuild = &promotion->rebuild;
    const struct pass_structure *structure = &rebuild->structure[at];
    struct construct construct = find_stored(promotion, at);
    add_snapshot(promotion, &construct);
    rebuild_instruction(rebuild, at);
    promote_range(promotion, at + 1, structure->first_end);
    for (uint32_t which = 0; which < construct.members.count; which++) {
        ir_ref *current = &promotion->current[construct.members.items[which]];
        ir_ref before = construct.values.items[which];
        construct.values.items[which] = *current;
        *current = before;
    }
    if (structure->first_end != structure->end) {
        ir_marker(&rebuild->builder, IR_ELSE);
        promote_range(promotion, structure->first_end + 1, structure->end);
    }
    ir_marker(&rebuild->builder, IR_END_IF);
    copy_phis(rebuild, structure->end);
    for (uint32_t which = 0; which < construct.members.count; which++) {
        ir_ref *current = &promotion->current[construct.members.items[which]];
        if (*current != construct.values.items[which])
            *current = ir_phi(&rebuild->builder, construct.values.items[which], *current);
    }
}

static void join_breaks(struct promotion *promotion, const struct construct *loop, uint32_t breaks)
{
    struct ir_builder *builder = &promotion->rebuild.builder;
    if (loop->members.count && breaks > IR_MAX_SOURCES)
        refuse(builder->arena, "a loop in the %s is over the limit of %d exits",
               stage_name(builder->shader->stage), IR_MAX_SOURCES);
    for (uint32_t which = 0; which < loop->members.count; which++) {
        ir_ref sources[IR_MAX_SOURCES];
        for (uint32_t exit = 0; exit < breaks; exit++)
            sources[exit] = loop->values.items[exit * loop->members.count + which];
        promotion->current[loop->members.items[which]] =
            breaks ? ir_emit(builder, (struct ir_inst){.op = IR_PHI, .count = breaks}, sources)
                   : ir_undef(builder);
    }
}

static void promote_loop(struct promotion *promotion, ir_ref at)
{
    struct rebuild *rebuild = &promotion->rebuild;
    struct ir_builder *builder = &rebuild->builder;
    const struct pass_structure *structure = &rebuild->structure[at];
    struct construct loop = find_stored(promotion, at), *outer = promotion->loop;
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, at)
    rebuilt_source(rebuild, phi, 0);
    rebuild_locate(rebuild, at);
    ir_ref first_phi = ir_emit(builder, rebuild->old.insts[at], NULL) + 1;
    for (uint32_t which = 0; which < loop.members.count; which++) {
        ir_ref *current = &promotion->current[loop.members.items[which]];
        *current = ir_phi(builder, *current, IR_NONE);
    }
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, at)
    rebuild_define(rebuild, phi, ir_phi(builder, rebuilt_source(rebuild, phi, 0), IR_NONE));

    promotion->loop = &loop;
    promote_range(promotion, at + 1, structure->end);
    promotion->loop = outer;

    for (uint32_t which = 0; which < loop.members.count; which++)
        builder->shader->insts[first_phi + which].src[1] =
            promotion->current[loop.members.items[which]];
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, at)
    {
        ir_ref next = rebuilt_source(rebuild, phi, 1);
        builder->shader->insts[rebuild->map[phi]].src[1] = next;
    }
    ir_marker(builder, IR_END_LOOP);
    copy_phis(rebuild, structure->end);
    join_breaks(promotion, &loop, structure->breaks);
}

static void promote_access(struct promotion *promotion, ir_ref at)
{
    struct rebuild *rebuild = &promotion->rebuild;
    const struct ir_inst *inst = &rebuild->old.insts[at];
    ir_ref *current = &promotion->current[promotion->first[inst->index] + inst->detail];
    if (inst->op == IR_LOAD_VARIABLE)
        rebuild_define(rebuild, at, *current);
    else if (ir_is_bits(&rebuild->old, inst->src[0], 0))
        *current = rebuilt(rebuild, inst->src[1]);
}

static void promote_range(struct promotion *promotion, ir_ref from, ir_ref to)
{
    struct rebuild *rebuild = &promotion->rebuild;
    for (ir_ref at = from; at < to; at++) {
        const struct ir_inst *inst = &rebuild->old.insts[at];
        if (!rebuild->uses[at] || ir_op_is(inst->op, IR_LEAF) || inst->op == IR_PHI)
            continue;
        if (inst->op == IR_IF || inst->op == IR_LOOP) {
            (inst->op == IR_IF ? promote_if : promote_loop)(promotion, at);
            at = rebuild->structure[at].end;
        } else if (accesses_variable(inst) && promotion->promoted[inst->index]) {
            promote_access(promotion, at);
        } else {
            if (inst->op == IR_BREAK_IF)
                add_snapshot(promotion, promotion->loop);
            rebuild_instruction(rebuild, at);
        }
    }
}

/* Returns whether any access can go. */
static bool choose_variables(struct pass *pass, bool *promoted)
{
    const struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass_analysis_of(pass)->uses;
    memset(promoted, true, shader->variables.count);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (uses[at] && accesses_variable(inst) &&
            (accessed_length(shader, inst) > 1 || !ir_is_const(shader, inst->src[0])))
            promoted[inst->index] = false;
    }
    for (ir_ref at = 1; at < shader->count; at++) {
        if (uses[at] && accesses_variable(&shader->insts[at]) && promoted[shader->insts[at].index])
            return true;
    }
    return false;
}

bool opt_promote_variables(struct pass *pass)
{
    if (!has_variables(pass))
        return false;
    const struct ir_shader *shader = pass->shader;
    struct promotion promotion = {.promoted =
                                      NEW_UNSET(pass->arena, bool, shader->variables.count)};
    if (!choose_variables(pass, promotion.promoted))
        return false;

    promotion.first = number_members(pass->arena, shader);
    promotion.stores_before = NEW_UNSET(pass->arena, uint32_t, shader->count);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        promotion.stores_before[at] = promotion.stores.count;
        if (inst->op == IR_STORE_VARIABLE && promotion.promoted[inst->index])
            *APPEND(pass->arena, promotion.stores) = promotion.first[inst->index] + inst->detail;
    }
    uint32_t members = promotion.first[shader->variables.count];
    promotion.seen_in = NEW_ARRAY(pass->arena, ir_ref, members);
    promotion.current = NEW_UNSET(pass->arena, ir_ref, members);

    rebuild_start(&promotion.rebuild, pass);
    ir_ref undefined = ir_undef(&promotion.rebuild.builder);
    for (uint32_t member = 0; member < members; member++)
        promotion.current[member] = undefined;
    promote_range(&promotion, 1, promotion.rebuild.old.count - 1);
    rebuild_finish(&promotion.rebuild);
    return true;
}
