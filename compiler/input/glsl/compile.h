/* Runs glslang. */
#ifndef INPUT_GLSL_COMPILE_H
#define INPUT_GLSL_COMPILE_H

#include "input/input.h"

/* Compiles and links the file's sections for this stage, if it has any, into `program`. */
void glsl_compile_stage(struct arena *arena, const struct input_file *file, enum stage stage,
                        bool line_information, struct input_program *program);

#endif
