/* The Gen9 back end: optimised IR to machine code, at each width that Mesa's rule keeps. */
#ifndef INTEL_INTEL_H
#define INTEL_INTEL_H

#include "intel/device.h"
#include "intel/isa/binary.h"

enum { GEN_MAX_BINARIES = 7 }; /* Four stages, and three widths of the fragment shader. */

struct gen_result {
    struct gen_binary binaries[GEN_MAX_BINARIES]; /* By stage, then by width. */
    uint32_t count;
};

void gen_compile(struct arena *arena, const struct options *options,
                 const struct ir_program *program, struct gen_result *result);

#endif
