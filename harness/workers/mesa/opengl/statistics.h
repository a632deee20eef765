/* Reads the messages in which a Gallium driver reports each shader. */
#ifndef HARNESS_WORKERS_MESA_OPENGL_STATISTICS_H
#define HARNESS_WORKERS_MESA_OPENGL_STATISTICS_H

#include "harness/workers/worker.h"
#include "support/arena.h"

/* What has been reported of one program. All zeros is a fresh one. */
struct opengl_reports {
    LIST(struct shader_result) shaders;
    /* radeonsi can send a shader's assembly first, a line to a message. */
    LIST(char) assembly;
    bool in_assembly;
};

/* Returns whether the message added a shader. */
bool opengl_read_message(struct arena *arena, struct opengl_reports *reports, const char *message);

#endif
