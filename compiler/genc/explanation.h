/* `--dump explanation`: all that `shaderstat explain` needs of a program, as one line of JSON.
 * docs/contributor/locations.md describes it. */
#ifndef GENC_EXPLANATION_H
#define GENC_EXPLANATION_H

#include "genc/steps.h"
#include "intel/explanation.h"

struct genc_explained {
    const struct ir_program *program; /* Optimised. */
    const struct genc_steps *steps;
    const struct rule_table *rules;
    const struct intel_explanation *back_end;
};

void genc_print_explanation(struct arena *arena, FILE *file,
                            const struct genc_explained *explained);

#endif
