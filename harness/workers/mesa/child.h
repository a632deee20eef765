/* A copy of this process that writes a short answer to it. */
#ifndef HARNESS_WORKERS_MESA_CHILD_H
#define HARNESS_WORKERS_MESA_CHILD_H

#include "support/arena.h"

#include <sys/types.h>

struct mesa_child {
    pid_t id;   /* 0 within the child. */
    int answer; /* The child's end of a pipe, or the parent's. */
};

/* Returns twice, as fork does. */
struct mesa_child mesa_child_start(struct arena *arena);

/* Waits for the child, and returns what it wrote. `status` is that of waitpid. */
const char *mesa_child_finish(struct arena *arena, struct mesa_child child, int *status);

#endif
