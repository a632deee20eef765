/* The machine IR as text, for people and for tests. docs/contributor/machine-ir.md describes it. */
#ifndef INTEL_MIR_TEXT_H
#define INTEL_MIR_TEXT_H

#include "intel/mir/mir.h"

enum mir_print_option {
    /* For comparing: values are numbered in the order in which they are first named. Passes break
     * ties by number, so such a text may compile differently. */
    MIR_PRINT_RENUMBERED = 1 << 0,
};

extern const char *const mir_form_names[MIR_NATIVE + 1];

/* The shader need not be valid. */
char *mir_print(const struct mir_shader *machine, unsigned options);

/* The instruction at one position, with no end of line. */
char *mir_format_inst(const struct mir_shader *machine, uint32_t at);

/* Takes the shader as it is written, without validating it. A mistake is refused as
 * `name:line: ...`, where the text begins at line `first_line`. */
struct mir_shader mir_parse(struct arena *arena, const struct options *options, const char *name,
                            unsigned first_line, const char *text);

#endif
