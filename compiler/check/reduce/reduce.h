/* What `shaderstat reduce` asks of genc, whichever compiler has the fault. The search itself is in
 * harness/reduce/. */
#ifndef CHECK_REDUCE_REDUCE_H
#define CHECK_REDUCE_REDUCE_H

#include "input/input.h"
#include "ir/features.h"
#include "ir/ir.h"

#include <stdio.h>

#define REDUCE_NOT_STANDARD "it is not standard GLSL"

/* Each is a clause such as "invocations race". */
struct reduce_flaws {
    const char **items;
    uint32_t count, capacity;
};

/* audit.c: adds the undefined behaviour that trials of a program show. It is lowered, and not yet
 * optimised. */
void reduce_audit_program(struct arena *arena, const struct ir_features *features,
                          const struct ir_program *program, struct reduce_flaws *flaws);

/* sources.c */

/* Adds a flaw if the file's GLSL compiles only thanks to what genc excuses. */
void reduce_audit_text(struct arena *arena, const struct input_file *file,
                       struct reduce_flaws *flaws);

/* Prints the file's sections as JSON: the text of each, and what the preprocessor makes of it. */
void reduce_print_sources(struct arena *arena, const struct input_file *file, FILE *output);

#endif
