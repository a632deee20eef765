/* Collects what a driver prints, on standard output and standard error alike. */
#ifndef HARNESS_WORKERS_MESA_DUMP_H
#define HARNESS_WORKERS_MESA_DUMP_H

#include "support/arena.h"

struct mesa_dump {
    int file;
    int output, error; /* Where the two streams went before. */
};

struct mesa_dump mesa_dump_begin(struct arena *arena);

/* How many bytes have been printed so far. */
size_t mesa_dump_size(const struct mesa_dump *dump);

/* Gives the streams back, and returns the text. */
char *mesa_dump_end(struct arena *arena, const struct mesa_dump *dump);

#endif
