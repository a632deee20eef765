/* Instruction selection: IR to the back end's form, at one width. */
#ifndef INTEL_SELECT_SELECT_H
#define INTEL_SELECT_SELECT_H

#include "intel/mir/mir.h"
#include "intel/select/analysis.h"
#include "intel/select/interface.h"

/* What is worked out once for all widths. */
struct select_plan {
    const struct ir_shader *shader;
    const struct select_interface *interface;
    struct select_analysis analysis;
    struct select_push_plan *push;
};

/* `machine` has its arena, options, stage, width and `spills` set, and nothing else. */
void select_instructions(struct mir_shader *machine, const struct select_plan *plan);

#endif
