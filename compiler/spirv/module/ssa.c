/* Each open join has an era. A cell goes on the trail once in each era in which it is written. */
#include "spirv/cells.h"

uint32_t new_cells(struct translator *translator, uint32_t count)
{
    if (count > LIMIT_SCALARS)
        refuse(translator->arena, "a variable is over the limit of %d components", LIMIT_SCALARS);
    spend(translator, count);
    uint32_t first = translator->cells.count;
    for (uint32_t at = 0; at < count; at++)
        *APPEND(translator->arena, translator->cells) = (struct cell){.era = translator->era};
    return first;
}

void open_join(struct translator *translator, struct join *join)
{
    *join = (struct join){.trail_start = translator->trail.count,
                          .cell_count = translator->cells.count,
                          .outer_era = translator->era,
                          .depth = translator->depth};
    translator->era = ++translator->era_count;
}

void arrive(struct translator *translator, struct join *join)
{
    spend(translator, translator->trail.count - join->trail_start);
    for (uint32_t at = join->trail_start; at < translator->trail.count; at++) {
        uint32_t cell = translator->trail.items[at].cell;
        if (cell < join->cell_count && translator->cells.items[cell].depth <= join->depth)
            *APPEND(translator->arena, join->arrivals) =
                (struct arrival){cell, join->way_count, peek_cell(translator, cell)};
    }
    join->way_count++;
}

void rewind_cells(struct translator *translator, const struct join *join)
{
    while (translator->trail.count > join->trail_start) {
        const struct change *change = &translator->trail.items[--translator->trail.count];
        translator->cells.items[change->cell].value = change->value;
        translator->cells.items[change->cell].era = change->era;
    }
}

static ir_ref merge(struct translator *translator, const struct join *join, ir_ref *sources)
{
    struct ir_builder *builder = &translator->builder;
    if (join->closed_ways)
        sources[join->closed_ways == 1 ? 0 : 1] = IR_NONE;
    ir_ref common = sources[join->closed_ways == 1];
    bool same = true;
    for (uint32_t way = 1; way < join->way_count && !join->closed_ways; way++)
        same &= sources[way] == common;
    if (same && ir_in_scope(builder, common))
        return common;
    for (uint32_t way = 0; way < join->way_count; way++)
        sources[way] = sources[way] ? sources[way] : ir_undef(builder);
    return ir_emit(builder, (struct ir_inst){.op = IR_PHI, .count = join->way_count}, sources);
}

void close_join(struct translator *translator, struct join *join)
{
    rewind_cells(translator, join);
    translator->era = join->outer_era;
    if (!join->arrivals.count)
        return;

    /* A table with a column of sources for each cell that any way changed. */
    struct cell *cells = translator->cells.items;
    uint32_t *changed = new_scalars(translator, join->arrivals.count), count = 0;
    for (uint32_t at = 0; at < join->arrivals.count; at++) {
        uint32_t cell = join->arrivals.items[at].cell;
        if (cells[cell].column >= count || changed[cells[cell].column] != cell)
            changed[cells[cell].column = count++] = cell;
    }
    size_t ways = join->way_count;
    spend(translator, count * ways);
    ir_ref *sources = NEW_UNSET(translator->arena, ir_ref, count * ways);
    for (uint32_t column = 0; column < count; column++) {
        for (uint32_t way = 0; way < ways; way++)
            sources[column * ways + way] = cells[changed[column]].value;
    }
    for (uint32_t at = 0; at < join->arrivals.count; at++) {
        const struct arrival *arrival = &join->arrivals.items[at];
        sources[cells[arrival->cell].column * ways + arrival->way] = arrival->value;
    }
    for (uint32_t column = 0; column < count; column++) {
        ir_ref merged = merge(translator, join, sources + column * ways);
        if (merged != cells[changed[column]].value)
            set_cell(translator, changed[column], merged);
    }
}

void fork_cells(struct translator *translator, struct join *join, ir_ref condition)
{
    ir_unary(&translator->builder, IR_IF, condition);
    open_join(translator, join);
}

static void end_arm(struct translator *translator, struct join *join, bool reaches_end)
{
    if (reaches_end)
        arrive(translator, join);
    else
        join->closed_ways |= 1u << join->way_count++;
}

void switch_arms(struct translator *translator, struct join *join, bool reaches_end)
{
    end_arm(translator, join, reaches_end);
    rewind_cells(translator, join);
    ir_marker(&translator->builder, IR_ELSE);
}

void join_cells(struct translator *translator, struct join *join, bool reaches_end)
{
    end_arm(translator, join, reaches_end);
    join->way_count = 2;
    ir_marker(&translator->builder, IR_END_IF);
    close_join(translator, join);
}
