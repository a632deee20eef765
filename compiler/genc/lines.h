/* What each source line costs a shader. */
#ifndef GENC_LINES_H
#define GENC_LINES_H

#include "intel/explanation.h"

struct genc_line {
    struct ir_location place; /* That of its first instruction. */
    uint32_t instructions, spills, fills, sends;
    uint32_t registers; /* The most that are live at any of its instructions. */
    uint64_t cycles, weighted_cycles;
};

struct genc_lines {
    LIST(struct genc_line) list; /* By file, then by line. */
};

struct genc_lines genc_sum_lines(struct arena *arena, const struct ir_locations *locations,
                                 const struct intel_width *width);

/* For `--dump lines`. */
void genc_print_lines(struct arena *arena, FILE *file, const struct ir_locations *locations,
                      const struct intel_explanation *explanation);

#endif
