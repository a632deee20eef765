/* The streams' descriptors are pointed at a file in memory, so a child process's words are
 * collected too. */
#include "harness/workers/mesa/dump.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct mesa_dump mesa_dump_begin(struct arena *arena)
{
    fflush(stdout);
    struct mesa_dump dump = {memfd_create("dump", MFD_CLOEXEC), dup(STDOUT_FILENO),
                             dup(STDERR_FILENO)};
    if (dump.file < 0 || dump.output < 0 || dump.error < 0)
        refuse(arena, "cannot collect what Mesa prints: %s", strerror(errno));
    dup2(dump.file, STDOUT_FILENO);
    dup2(dump.file, STDERR_FILENO);
    return dump;
}

size_t mesa_dump_size(const struct mesa_dump *dump)
{
    fflush(stdout);
    return (size_t)lseek(dump->file, 0, SEEK_CUR);
}

struct reading {
    struct arena *arena;
    int file;
    size_t size;
    char *text;
};

static void read_text(void *argument)
{
    struct reading *reading = argument;
    reading->text = NEW_ARRAY(reading->arena, char, reading->size + 1);
    if (pread(reading->file, reading->text, reading->size, 0) < 0)
        refuse(reading->arena, "cannot read what Mesa printed: %s", strerror(errno));
}

char *mesa_dump_end(struct arena *arena, const struct mesa_dump *dump)
{
    struct reading reading = {arena, dump->file, mesa_dump_size(dump), NULL};
    dup2(dump->output, STDOUT_FILENO);
    dup2(dump->error, STDERR_FILENO);
    const char *refusal = arena_attempt(arena, read_text, &reading);
    close(dump->output);
    close(dump->error);
    close(dump->file);
    if (refusal)
        refuse(arena, "%s", refusal);
    return reading.text;
}
