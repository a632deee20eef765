/* `--check`: runs a program's source IR, its optimised IR and its binaries on the same seeded
 * inputs, and judges each binary. docs/user/checking.md has the method. */
#ifndef CHECK_DIFFERENTIAL_CHECK_H
#define CHECK_DIFFERENTIAL_CHECK_H

#include "harness/workers/worker.h"
#include "intel/intel.h"

struct check_subject {
    const struct ir_program *source; /* From ir_copy_program, before any pass. */
    const struct ir_program *optimised;
    const struct intel_result *code;
    /* May be NULL. Optimises a copy of `source` again, stopping after `steps` steps, and names the
     * last of them. The name is NULL if there are fewer. */
    const struct ir_program *(*replay)(void *context, uint32_t steps, const char **last_step);
    void *context;
};

/* Gives a result for each binary, with its text in `arena`. Never refuses: a program too large to
 * run is unchecked. */
void check_program(struct arena *arena, const struct check_subject *subject,
                   struct check_result results[INTEL_MAX_BINARIES]);

/* The same without machine code, on the default device: a result for each stage that the program
 * has. */
void check_optimisation(struct arena *arena, const struct check_subject *subject,
                        struct check_result results[STAGE_COUNT]);

#endif
