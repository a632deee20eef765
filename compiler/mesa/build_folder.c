/* Where each part of Mesa lies within a build differs between versions, so they are searched for.
 */
#include "mesa/build_folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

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

const char *use_build_folder(struct arena *arena, const char *folder, char *const *arguments)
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
    const char *folder;
    const char *stranger;
};

static int find_stranger(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const char *name = strrchr(library->dlpi_name, '/');
    const struct part *part = name ? part_named(name + 1) : NULL;
    size_t length = strlen(search->folder);
    if (part && part->has_compiler &&
        (strncmp(library->dlpi_name, search->folder, length) != 0 ||
         library->dlpi_name[length] != '/'))
        search->stranger = library->dlpi_name;
    return 0;
}

void require_driver_from(struct arena *arena, const char *folder)
{
    struct search search = {folder, NULL};
    dl_iterate_phdr(find_stranger, &search);
    if (search.stranger)
        refuse(arena, "Mesa loaded %s, not the driver in %s", search.stranger, folder);
}
