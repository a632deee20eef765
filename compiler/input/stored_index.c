/* An index is one file: its contents, then their size. It is synced and then renamed into place,
 * and never written again, so it needs no checksum, which would take reading all of it. */
#include "input/stored_index.h"

#include "input/input_limits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static char *index_path(struct arena *arena, struct cache_key key)
{
    char *folder = input_default_cache(), path[PATH_MAX];
    if (!folder)
        return NULL;
    snprintf(path, sizeof path, "%s/archives/%016" PRIx64 "%016" PRIx64, folder, key.high, key.low);
    free(folder);
    return arena_format(arena, "%s", path);
}

/* A private mapping behaves as any other memory does, so the arena may use its pages again. */
static void *map_into_arena(struct arena *arena, int descriptor, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (size + 4 * page > arena->limit - arena->used)
        return NULL;
    char *room = arena_allocate(arena, size + 2 * page, 1);
    void *data = mmap(room + -(uintptr_t)room % page, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_FIXED, descriptor, 0);
    return data == MAP_FAILED ? NULL : data;
}

void *stored_index_find(struct arena *arena, struct cache_key key, size_t *size)
{
    const char *path = index_path(arena, key);
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return NULL;
    off_t end = lseek(descriptor, -(off_t)sizeof *size, SEEK_END);
    void *data = NULL;
    if (end >= 0 && read(descriptor, size, sizeof *size) == sizeof *size && *size == (size_t)end)
        data = map_into_arena(arena, descriptor, *size + sizeof *size);
    close(descriptor);
    return data;
}

void stored_index_store(struct arena *arena, struct cache_key key, const void *data, size_t size)
{
    size_t mark = arena->used;
    char *path = index_path(arena, key);
    if (!path)
        return;
    cache_make_parents(path);
    char *temporary = arena_format(arena, "%s.XXXXXX", path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor >= 0) {
        const struct iovec parts[] = {{(void *)data, size}, {&size, sizeof size}};
        bool whole =
            writev(descriptor, parts, 2) == (ssize_t)(size + sizeof size) && !fsync(descriptor);
        if (close(descriptor) || !whole || rename(temporary, path))
            unlink(temporary);
        *strrchr(path, '/') = '\0';
        cache_evict_oldest(arena, path, (uint64_t)LIMIT_CACHE_MB * INPUT_MEGABYTE);
    }
    arena_release(arena, mark);
}
