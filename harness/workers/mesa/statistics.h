/* Reads the line that Mesa's Intel compiler reports for each shader. */
#ifndef HARNESS_WORKERS_MESA_STATISTICS_H
#define HARNESS_WORKERS_MESA_STATISTICS_H

#include "harness/workers/worker.h"
#include "support/arena.h"

/* Returns false if the message is about something else. */
bool mesa_read_statistics(struct arena *arena, const char *message, struct shader_result *shader);

#endif
