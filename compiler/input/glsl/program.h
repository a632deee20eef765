/* From the GLSL sections of a file to a program, by way of the cache. */
#ifndef INPUT_GLSL_PROGRAM_H
#define INPUT_GLSL_PROGRAM_H

#include "input/input.h"

#define PASSTHROUGH_SECTION "vertex shader passthrough"

/* What `[vertex shader passthrough]` stands for, in any version of GLSL. */
#define PASSTHROUGH_SHADER                                                          \
    "#if __VERSION__ < 130\n#define in attribute\n#endif\nin vec4 piglit_vertex;\n" \
    "void main() { gl_Position = piglit_vertex; }\n"

/* A hash of the GLSL and of all that changes its meaning. */
uint64_t glsl_source_hash(struct arena *arena, const struct input_file *file);

void glsl_load_program(struct arena *arena, const struct input_file *file, uint32_t index,
                       const struct input_options *options, struct input_program *program);

#endif
