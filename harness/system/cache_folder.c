/* The cache is where the XDG specification puts it. */
#include "harness/system/cache_folder.h"

#include "harness/system/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

const char *cache_folder(struct arena *arena, const char *name)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return path_join(arena, cache, name);
    if (!home || !*home)
        refuse(arena, "set XDG_CACHE_HOME or HOME, so that builds have somewhere to go");
    return path_join(arena, path_join(arena, home, ".cache"), name);
}

void cache_keep_latest(struct arena *arena, const char *folder, uint32_t kept)
{
    string_list names = folder_entries(arena, folder), dated = {0};
    for (uint32_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        struct stat status = {0};
        stat(path, &status);
        *APPEND(arena, dated) = arena_format(arena, "%020lld.%09ld %s", (long long)status.st_mtime,
                                             status.st_mtim.tv_nsec, path);
    }
    strings_sort(dated);
    for (uint32_t i = 0; i + kept < dated.count; i++) {
        const char *path = strchr(dated.items[i], ' ') + 1;
        int lock = open(path, O_RDONLY | O_CLOEXEC);
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            path_remove_tree(arena, path);
        close(lock);
    }
}
