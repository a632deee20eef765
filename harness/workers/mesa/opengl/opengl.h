/* The OpenGL side of the Mesa worker: compiles GLSL with a Gallium driver. */
#ifndef HARNESS_WORKERS_MESA_OPENGL_OPENGL_H
#define HARNESS_WORKERS_MESA_OPENGL_OPENGL_H

#include "harness/workers/mesa/target.h"
#include "harness/workers/worker.h"
#include "input/input.h"

struct opengl_driver;

/* With `assembly`, each shader comes with its listings. Refuses if the driver does not start. */
struct opengl_driver *opengl_driver_open(struct arena *arena, const struct mesa_target *target,
                                         bool assembly);

/* Hands the file's program, or its refusal, to the sink. */
void opengl_compile_file(struct arena *arena, struct opengl_driver *driver,
                         const struct input_file *file, struct result_sink *sink);

#endif
