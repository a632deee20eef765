/* The back end for Intel GPUs: optimised IR to machine code, at each width that Mesa's rule keeps.
 */
#ifndef INTEL_INTEL_H
#define INTEL_INTEL_H

#include "intel/device.h"
#include "intel/isa/binary.h"

enum { INTEL_MAX_BINARIES = 7 }; /* Four stages, and three widths of the fragment shader. */

struct intel_result {
    struct gen_binary binaries[INTEL_MAX_BINARIES]; /* By stage, then by width. */
    uint32_t count;
    struct intel_explanation *explanation; /* NULL unless the program has source locations. */
};

/* Prints the machine IR that `options->dumped` asks for on standard output. */
void intel_compile(struct arena *arena, const struct options *options,
                   const struct ir_program *program, struct intel_result *result);

/* The back end's passes are numbered from 0, in the order in which they run. */
unsigned intel_pass_count(void);
const char *intel_pass_name(unsigned pass);
const char *intel_pass_summary(unsigned pass);
bool intel_pass_can_be_skipped(unsigned pass);

/* The pass's number, or -1. */
int intel_pass_find(const char *name);

#endif
