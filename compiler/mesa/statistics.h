/* Reads the line that Mesa's Intel compiler reports for each shader. */
#ifndef MESA_STATISTICS_H
#define MESA_STATISTICS_H

#include "support/arena.h"
#include "worker/worker.h"

/* Returns false if the message is about something else. */
bool read_statistics(struct arena *arena, const char *message, struct shader_result *shader);

#endif
