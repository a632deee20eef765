/* Starts a Gallium driver through EGL, and keeps an OpenGL or OpenGL ES context current. */
#ifndef HARNESS_WORKERS_MESA_OPENGL_CONTEXT_H
#define HARNESS_WORKERS_MESA_OPENGL_CONTEXT_H

#include "harness/workers/mesa/target.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

// clang-format off
#define OPENGL_FUNCTIONS(X) \
    X(AttachShader) X(CompileShader) X(CreateProgram) X(CreateShader) X(DebugMessageCallback) \
    X(DeleteProgram) X(DeleteShader) X(Enable) X(GetProgramInfoLog) X(GetProgramiv) \
    X(GetShaderInfoLog) X(GetShaderiv) X(GetString) X(LinkProgram) X(ProgramParameteri) \
    X(ShaderSource)
// clang-format on

struct opengl_functions {
#define DECLARE(name) __typeof__(gl##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    OPENGL_FUNCTIONS(DECLARE)
#undef DECLARE
};

struct opengl_context;

/* Refuses unless the target's own driver starts. The driver's messages go to `listener`. */
struct opengl_context *opengl_context_open(struct arena *arena, const struct mesa_target *target,
                                           GLDEBUGPROC listener, void *argument);

const struct opengl_functions *opengl_context_use(struct arena *arena,
                                                  struct opengl_context *context, bool es);

/* Starts the driver afresh, so that it remembers no shader. */
void opengl_context_restart(struct arena *arena, struct opengl_context *context);

#endif
