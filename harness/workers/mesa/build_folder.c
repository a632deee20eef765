/* Where each part of Mesa lies within a build differs between versions, so they are searched for.
 */
#include "harness/workers/mesa/build_folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#define RESTARTED_FOR "SHADERSTAT_MESA_BUILD"

static const struct part {
    const char *pattern;
    const char *search_path; /* The variable by which it is found. */
    bool has_compiler;
} parts[] = {
    {"iris_dri.so", "LIBGL_DRIVERS_PATH", true}, {"libgallium*.so", "LD_LIBRARY_PATH", true},
    {"dri_gbm.so", "GBM_BACKENDS_PATH", false},  {"libgbm.so.1", "LD_LIBRARY_PATH", false},
    {"libglapi.so.0", "LD_LIBRARY_PATH", false}, {"libEGL_mesa.so.0", "LD_LIBRARY_PATH", false},
    {"libEGL.so.1", "LD_LIBRARY_PATH", false},
};

static const struct part *part_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (!fnmatch(parts[i].pattern, name, 0))
            return &parts[i];
    return NULL;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

const char *mesa_use_build_folder(struct arena *arena, const char *folder, char *const *arguments)
{
    char *real = realpath(folder, NEW_ARRAY(arena, char, PATH_MAX));
    if (!real)
        refuse(arena, "%s: %s", folder, strerror(errno));
    const char *restarted_for = getenv(RESTARTED_FOR);
    if (restarted_for && !strcmp(restarted_for, real))
        return real;

    bool has_compiler = false;
    FTS *walk = fts_open((char *[]){real, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    for (const FTSENT *file; walk && (file = fts_read(walk));) {
        const struct part *part = part_named(file->fts_name);
        if (!part || (file->fts_info != FTS_F && file->fts_info != FTS_SL))
            continue;
        const char *before = getenv(part->search_path);
        setenv(part->search_path,
               arena_format(arena, "%.*s%s%s", file->fts_pathlen - file->fts_namelen - 1,
                            file->fts_path, before && *before ? ":" : "", before ? before : ""),
               true);
        has_compiler |= part->has_compiler;
    }
    if (walk)
        fts_close(walk);
    if (!has_compiler)
        refuse(arena, "%s has no iris driver; build Mesa there with -Dgallium-drivers=iris",
               folder);
    setenv(RESTARTED_FOR, real, true);
    execv("/proc/self/exe", arguments);
    refuse(arena, "cannot start again with %s: %s", folder, strerror(errno));
}

struct search {
    struct arena *arena;
    LIST(const char *) paths;
};

static int note_compiler(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const char *name = strrchr(library->dlpi_name, '/');
    const struct part *part = name ? part_named(name + 1) : NULL;
    if (part && part->has_compiler)
        *APPEND(search->arena, search->paths) = library->dlpi_name;
    return 0;
}

/* The libraries in this process that may hold the compiler. */
static struct search loaded_compilers(struct arena *arena)
{
    struct search search = {.arena = arena};
    dl_iterate_phdr(note_compiler, &search);
    return search;
}

void mesa_require_driver_from(struct arena *arena, const char *folder)
{
    struct search loaded = loaded_compilers(arena);
    size_t length = strlen(folder);
    for (uint32_t i = 0; i < loaded.paths.count; i++) {
        const char *path = loaded.paths.items[i];
        if (strncmp(path, folder, length) != 0 || path[length] != '/')
            refuse(arena, "Mesa loaded %s, not the driver in %s", path, folder);
    }
}

uint64_t mesa_hash_loaded_driver(struct arena *arena)
{
    struct search loaded = loaded_compilers(arena);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < loaded.paths.count; i++) {
        FILE *file = fopen(loaded.paths.items[i], "re");
        if (!file)
            refuse(arena, "%s: %s", loaded.paths.items[i], strerror(errno));
        char block[1 << 16];
        for (size_t size; (size = fread(block, 1, sizeof block, file));)
            hash = XXH3_64bits_withSeed(block, size, hash);
        fclose(file);
    }
    return hash;
}
