/* Takes a shader at one width through the back end's passes. */
#ifndef INTEL_PIPELINE_H
#define INTEL_PIPELINE_H

#include "intel/explanation.h"
#include "intel/select/select.h"

struct intel_pipeline {
    /* Given with its arena, options, stage, width and trip counts, and nothing else. */
    struct mir_shader machine;
    const struct select_plan *plan;
    bool required;        /* It may spill. If it still does not fit, the program is refused. */
    uint64_t cycle_limit; /* If not 0, code that takes as many cycles is of no use. */
    /* NULL unless the shader is being explained. No attempt's memory is then freed. */
    struct intel_record *record;

    /* The rest starts as zeros. */
    uint32_t peak_before_spilling; /* 0 if no attempt spilled. */
    struct intel_dump *last_dump;
    struct intel_dump *best_dump; /* Of the failed attempt that the record describes. */
    bool found_invalid;
};

/* Leaves `machine` in native form. Returns false if a width that is not required would spill, take
 * too long, or pass any limit. */
bool intel_run_pipeline(struct intel_pipeline *pipeline);

/* What `--dump` asked for, of the attempt that succeeded, or else that the record describes. */
void intel_print_dumps(FILE *file, const struct intel_pipeline *pipeline);

/* Runs one pass, but not `select`, on a shader in the form that it takes. Returns whether it
 * changed anything. */
bool intel_run_named_pass(struct mir_shader *machine, const char *name);

#endif
