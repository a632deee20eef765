/* SSA form for variables as they are translated. A cell holds the current value of one scalar.
 * Writes go on a trail, so a construct finds what it changed, and undoes it, in time proportional
 * to the changes alone. */
#ifndef SPIRV_CELLS_H
#define SPIRV_CELLS_H

#include "spirv/translator.h"

struct arrival {
    uint32_t cell, way;
    ir_ref value;
};

/* A place where ways meet: the end of an `if`, or of a loop. */
struct join {
    uint32_t trail_start, cell_count, outer_era, depth;
    uint32_t way_count;
    uint32_t closed_ways; /* Bits for those arms of an `if` that never get here. */
    LIST(struct arrival) arrivals;
};

/* Gives the first of them. They end with the construct that they are made in. */
uint32_t new_cells(struct translator *translator, uint32_t count);

void open_join(struct translator *translator, struct join *join);

/* Notes the cells' values for the next way. */
void arrive(struct translator *translator, struct join *join);

/* Gives the cells the values that they had at `open_join`. */
void rewind_cells(struct translator *translator, const struct join *join);

/* Call it after the closing marker: it makes the phis. */
void close_join(struct translator *translator, struct join *join);

/* An `if`. `reaches_end` is false for an arm that left its loop. */
void fork_cells(struct translator *translator, struct join *join, ir_ref condition);
void switch_arms(struct translator *translator, struct join *join, bool reaches_end);
void join_cells(struct translator *translator, struct join *join, bool reaches_end);

static inline void set_cell(struct translator *translator, uint32_t which, ir_ref value)
{
    struct cell *cell = &translator->cells.items[which];
    if (cell->era != translator->era) {
        *APPEND(translator->arena, translator->trail) =
            (struct change){which, cell->era, cell->value};
        cell->era = translator->era;
    }
    cell->value = value;
}

/* IR_NONE if it was never written. */
static inline ir_ref peek_cell(const struct translator *translator, uint32_t which)
{
    return translator->cells.items[which].value;
}

static inline ir_ref read_cell(struct translator *translator, uint32_t which)
{
    ir_ref value = peek_cell(translator, which);
    return value ? value : ir_undef(&translator->builder);
}

#endif
