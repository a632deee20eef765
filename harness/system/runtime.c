/* Finds our own files, and reads the clock. */
#include "harness/system/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static char *parent_folder(struct arena *arena, const char *path)
{
    return arena_string(arena, path, strrchr(path, '/') - path);
}

/* Installed, everything is in one folder; in a checkout, the programs are further down. */
void runtime_locate(struct runtime *runtime)
{
    struct arena *arena = runtime->arena;
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        refuse(arena, "cannot find my own file: %s", strerror(errno));
    runtime->programs = parent_folder(arena, self);
    free(self);
    for (const char *folder = runtime->programs; *folder; folder = parent_folder(arena, folder)) {
        if (access(arena_format(arena, "%s/schema.sql", folder), R_OK) == 0) {
            runtime->home = folder;
            return;
        }
    }
    refuse(arena, "schema.sql is not in or above %s; use `make install` to move shaderstat",
           runtime->programs);
}

double runtime_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
