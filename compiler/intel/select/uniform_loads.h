/* Loads that the thread makes once for all its channels, because they share the address. */
#ifndef INTEL_SELECT_UNIFORM_LOADS_H
#define INTEL_SELECT_UNIFORM_LOADS_H

#include "intel/select/analysis.h"

/* The part that a load has in a block read. All zeros is none. */
struct select_block_part {
    ir_ref leader; /* The block's first load, at whose place it is read. */
    int16_t start; /* The first byte of the block, counted from this load's address. */
    uint8_t bytes; /* Of the block. */
};

/* Whether the load would be made once if its address were a scalar. */
bool select_can_load_once(const struct ir_shader *shader, const struct ir_inst *inst);

/* Gathers the loads that are `same_in_thread` into blocks, and takes from `analysis` the addresses
 * that this leaves unused. The result is by instruction, or NULL if there are no such loads. */
struct select_block_part *select_plan_blocks(struct arena *arena, const struct ir_shader *shader,
                                             struct select_analysis *analysis);

#endif
