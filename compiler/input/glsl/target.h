/* What glslang is told of a file's stage and API. */
#ifndef INPUT_GLSL_TARGET_H
#define INPUT_GLSL_TARGET_H

#include "input/input.h"

#include <glslang/Include/glslang_c_interface.h>

/* The caller adds the code, and says how strict glslang is to be. */
glslang_input_t glsl_target(const struct input_file *file, enum stage stage,
                            const glslang_resource_t *limits);

#endif
