/* A build is one file, named by its hash. It is written under another name and renamed, so a reader
 * sees all of it or nothing. */
#include "harness/pool/kept_builds.h"

#include "generated/reports.h"
#include "harness/system/cache_folder.h"
#include "harness/system/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { BUILDS_KEPT = 32, BYTES_AT_ONCE = 1 << 30 };

struct build {
    struct arena *arena;
    const char *genc, *hash;
};

/* Returns whether it is whole. */
static bool copy_program(const char *from, char *name_template)
{
    int source = open(from, O_RDONLY | O_CLOEXEC), copy = mkostemp(name_template, O_CLOEXEC);
    ssize_t sent;
    while ((sent = sendfile(copy, source, NULL, BYTES_AT_ONCE)) > 0)
        ;
    bool whole = !sent && !fchmod(copy, S_IRWXU);
    close(source);
    return !close(copy) && whole;
}

static void add(void *argument)
{
    const struct build *build = argument;
    struct arena *arena = build->arena;
    const char *folder = cache_folder(arena, REPORTS_KEPT_BUILDS);
    const char *path = path_join(arena, folder, build->hash);
    if (utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return;
    folder_make(arena, folder);
    char *copy = arena_format(arena, "%s.XXXXXX", path);
    /* genc may have been rebuilt since it was hashed. */
    if (!copy_program(build->genc, copy) || file_hash(copy) != strtoull(build->hash, NULL, 16) ||
        rename(copy, path) < 0)
        unlink(copy);
    cache_keep_latest(arena, folder, BUILDS_KEPT);
}

void kept_builds_add(struct arena *arena, const char *genc, const char *hash)
{
    if (hash)
        arena_attempt(arena, add, &(struct build){arena, genc, hash});
}
