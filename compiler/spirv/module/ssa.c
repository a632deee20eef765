/* Joins and their phis. ssa.h explains the method. */
#include "spirv/module/ssa.h"

#include "spirv/module/debug_info.h"

uint32_t spirv_new_ssa_vars(struct spirv_translator *translator, uint32_t count)
{
    if (count > LIMIT_SCALARS)
        refuse(translator->arena, "a variable is over the limit of %d components", LIMIT_SCALARS);
    count_work(translator, count);
    uint32_t first = translator->vars.count;
    for (uint32_t at = 0; at < count; at++)
        *APPEND(translator->arena, translator->vars) =
            (struct spirv_ssa_var){.epoch = translator->epoch};
    return first;
}

uint32_t spirv_new_typed_vars(struct spirv_translator *translator, const struct spirv_type *type)
{
    uint32_t first = spirv_new_ssa_vars(translator, type->scalars);
    for (uint32_t at = 0; type->has_sizes && at < type->scalars; at++)
        translator->vars.items[first + at].bit_size = spirv_scalar_size(type, at);
    return first;
}

void spirv_open_join(struct spirv_translator *translator, struct spirv_join *join)
{
    *join = (struct spirv_join){.undo_start = translator->undo_log.count,
                                .var_count = translator->vars.count,
                                .outer_epoch = translator->epoch,
                                .depth = translator->depth};
    translator->epoch = ++translator->epoch_count;
}

void spirv_add_predecessor(struct spirv_translator *translator, struct spirv_join *join)
{
    count_work(translator, translator->undo_log.count - join->undo_start);
    for (uint32_t at = join->undo_start; at < translator->undo_log.count; at++) {
        uint32_t var = translator->undo_log.items[at].var;
        if (var < join->var_count && translator->vars.items[var].depth <= join->depth)
            *APPEND(translator->arena, join->incoming) = (struct spirv_incoming){
                var, join->predecessor_count, current_definition(translator, var)};
    }
    join->predecessor_count++;
}

/* Restores the definitions that held when the join was opened. */
static void undo_writes(struct spirv_translator *translator, const struct spirv_join *join)
{
    while (translator->undo_log.count > join->undo_start) {
        const struct spirv_undo_entry *change =
            &translator->undo_log.items[--translator->undo_log.count];
        translator->vars.items[change->var].value = change->value;
        translator->vars.items[change->var].epoch = change->epoch;
    }
}

static ir_ref merge(struct spirv_translator *translator, const struct spirv_join *join,
                    const struct spirv_ssa_var *var, ir_ref *sources)
{
    struct ir_builder *builder = &translator->builder;
    if (join->unreached)
        sources[join->unreached == 1 ? 0 : 1] = IR_NONE;
    ir_ref common = sources[join->unreached == 1];
    bool same = true;
    for (uint32_t predecessor = 1; predecessor < join->predecessor_count && !join->unreached;
         predecessor++)
        same &= sources[predecessor] == common;
    if (same && ir_in_scope(builder, common))
        return common;
    for (uint32_t predecessor = 0; predecessor < join->predecessor_count; predecessor++)
        sources[predecessor] =
            sources[predecessor] ? sources[predecessor] : ir_sized_undef(builder, var->bit_size);
    struct ir_inst phi = {
        .op = IR_PHI, .bit_size = var->bit_size, .count = join->predecessor_count};
    if (var->stored_at)
        phi.location = spirv_location_of_join(translator, var->stored_at);
    return ir_emit(builder, phi, sources);
}

void spirv_close_join(struct spirv_translator *translator, struct spirv_join *join)
{
    undo_writes(translator, join);
    translator->epoch = join->outer_epoch;
    if (!join->incoming.count)
        return;

    /* A table with a column of sources for each variable that any predecessor changed. */
    struct spirv_ssa_var *vars = translator->vars.items;
    uint32_t *changed = spirv_new_scalars(translator, join->incoming.count), count = 0;
    for (uint32_t at = 0; at < join->incoming.count; at++) {
        uint32_t var = join->incoming.items[at].var;
        if (vars[var].column >= count || changed[vars[var].column] != var)
            changed[vars[var].column = count++] = var;
    }
    size_t predecessors = join->predecessor_count;
    count_work(translator, count * predecessors);
    ir_ref *sources = NEW_UNSET(translator->arena, ir_ref, count * predecessors);
    for (uint32_t column = 0; column < count; column++) {
        for (uint32_t predecessor = 0; predecessor < predecessors; predecessor++)
            sources[column * predecessors + predecessor] = vars[changed[column]].value;
    }
    for (uint32_t at = 0; at < join->incoming.count; at++) {
        const struct spirv_incoming *edge = &join->incoming.items[at];
        sources[vars[edge->var].column * predecessors + edge->predecessor] = edge->value;
    }
    for (uint32_t column = 0; column < count; column++) {
        ir_ref merged =
            merge(translator, join, &vars[changed[column]], sources + column * predecessors);
        if (merged != vars[changed[column]].value)
            write_ssa_var(translator, changed[column], merged);
    }
}

void spirv_begin_if(struct spirv_translator *translator, struct spirv_join *join, ir_ref condition)
{
    ir_unary(&translator->builder, IR_IF, condition);
    spirv_open_join(translator, join);
}

static void end_arm(struct spirv_translator *translator, struct spirv_join *join, bool reaches_end)
{
    if (reaches_end)
        spirv_add_predecessor(translator, join);
    else
        join->unreached |= 1u << join->predecessor_count++;
}

void spirv_begin_else(struct spirv_translator *translator, struct spirv_join *join,
                      bool reaches_end)
{
    end_arm(translator, join, reaches_end);
    undo_writes(translator, join);
    ir_marker(&translator->builder, IR_ELSE);
}

void spirv_end_if(struct spirv_translator *translator, struct spirv_join *join, bool reaches_end)
{
    end_arm(translator, join, reaches_end);
    join->predecessor_count = 2;
    ir_marker(&translator->builder, IR_END_IF);
    spirv_close_join(translator, join);
}
