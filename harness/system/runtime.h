/* What every command needs: memory, the place where we are installed, and the child processes.
 * A command that cannot be done calls `refuse` on the arena; `main` prints why and exits with 2. */
#ifndef HARNESS_SYSTEM_RUNTIME_H
#define HARNESS_SYSTEM_RUNTIME_H

#include "harness/system/strings.h"

#include <sys/types.h>

enum exit_status { EXIT_DONE, EXIT_FAULT_FOUND, EXIT_CANNOT };

struct runtime {
    struct arena *arena;
    const char *programs; /* The folder of this program, `genc` and `genc-mesa`. */
    const char *home;     /* The folder with schema.sql, reports/ and shaders/. */
    pid_t watchdog;       /* See process.c; 0 until a child is started. */
    int watchdog_pipe;
    int interrupted_by; /* The signal that ended a run early, or 0. */
};

/* Finds `programs` and `home`. */
void runtime_locate(struct runtime *runtime);

/* Of a clock that never goes back. */
double runtime_seconds(void);

#endif
