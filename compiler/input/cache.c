/* An entry is one file: a checksum, then the contents. It is written under another name and
 * renamed, so a reader sees all of it or nothing. Keys spread evenly over subfolders, and each
 * of those keeps to its share of the cap, so that no store has to look at the whole cache. */
#include "input/cache.h"

#include "input/input_limits.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    SUBFOLDERS = 256,
    SWEEPS_PER_SHARE =
        8, /* How often a subfolder's size is checked as it goes from empty to full. */
};

char *input_default_cache(void)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *folder = NULL;
    /* The XDG specification says to ignore a relative path. */
    if (base && *base == '/')
        return asprintf(&folder, "%s/shaderstat", base) < 0 ? NULL : folder;
    if (home && *home)
        return asprintf(&folder, "%s/.cache/shaderstat", home) < 0 ? NULL : folder;
    return NULL;
}

static char *entry_path(struct arena *arena, const char *folder, struct cache_key key)
{
    return arena_format(arena, "%s/%02x/%016" PRIx64 "%016" PRIx64, folder,
                        (unsigned)(key.high % SUBFOLDERS), key.high, key.low);
}

/* Seeded with the key, so that an entry under the wrong name counts as damaged. */
static uint64_t checksum(struct cache_key key, struct input_bytes entry)
{
    return XXH3_64bits_withSeed(entry.data, entry.size, key.low);
}

struct input_bytes cache_find(struct arena *arena, const char *folder, struct cache_key key)
{
    int descriptor = open(entry_path(arena, folder, key), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return (struct input_bytes){0};
    struct stat status;
    struct input_bytes entry = {0};
    size_t size = fstat(descriptor, &status) ? 0 : (size_t)status.st_size;
    if (size >= sizeof(uint64_t) && size < (arena->limit - arena->used) / 2) {
        uint64_t *words = arena_allocate(arena, size, 1);
        struct input_bytes contents = {(const char *)(words + 1), size - sizeof *words};
        if (read(descriptor, words, size) == (ssize_t)size && *words == checksum(key, contents))
            entry = contents;
    }
    close(descriptor);
    return entry;
}

static uint64_t subfolder_share(void)
{
    const char *setting = getenv("SHADERSTAT_CACHE_MB");
    char *end = NULL;
    uint64_t megabytes = setting ? strtoull(setting, &end, 10) : 0;
    if (!setting || end == setting || *end || megabytes > UINT32_MAX)
        megabytes = LIMIT_CACHE_MB;
    return megabytes * INPUT_MEGABYTE / SUBFOLDERS;
}

struct stored {
    const char *name;
    uint64_t size;
    struct timespec used;
};

static int compare_newest_first(const void *left, const void *right)
{
    const struct timespec *a = &((const struct stored *)left)->used;
    const struct timespec *b = &((const struct stored *)right)->used;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? 1 : -1;
    return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

/* What a killed writer left behind is never read, so it ages out like any entry. */
void cache_evict_oldest(struct arena *arena, const char *subfolder, uint64_t share)
{
    DIR *listing = opendir(subfolder);
    if (!listing)
        return;
    LIST(struct stored) files = {0};
    for (const struct dirent *item; (item = readdir(listing));) {
        struct stat status;
        if (!fstatat(dirfd(listing), item->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
            S_ISREG(status.st_mode))
            *APPEND(arena, files) =
                (struct stored){arena_string(arena, item->d_name, strlen(item->d_name)),
                                (uint64_t)status.st_size, status.st_atim};
    }
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, compare_newest_first);
    uint64_t total = 0;
    for (uint32_t i = 0; i < files.count; i++) {
        total += files.items[i].size;
        if (total > share)
            unlinkat(dirfd(listing), files.items[i].name, 0);
    }
    closedir(listing);
}

void cache_make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool write_entry(struct arena *arena, char *path, struct cache_key key,
                        struct input_bytes entry)
{
    int descriptor = -1;
    char *temporary = NULL;
    for (int attempt = 0; attempt < 2 && descriptor < 0; attempt++) {
        if (attempt)
            cache_make_parents(path);
        temporary = arena_format(arena, "%s.XXXXXX", path);
        descriptor = mkostemp(temporary, O_CLOEXEC);
    }
    if (descriptor < 0)
        return false;
    uint64_t sum = checksum(key, entry);
    const struct iovec parts[] = {{&sum, sizeof sum}, {(void *)entry.data, entry.size}};
    bool whole = writev(descriptor, parts, 2) == (ssize_t)(sizeof sum + entry.size);
    if (!close(descriptor) && whole && !rename(temporary, path))
        return true;
    unlink(temporary);
    return false;
}

void cache_store(struct arena *arena, const char *folder, struct cache_key key,
                 struct input_bytes entry)
{
    size_t mark = arena->used;
    uint64_t share = subfolder_share();
    char *path = entry_path(arena, folder, key);
    /* The key serves as a random number: the chance of an eviction is in proportion to the bytes
     * written. */
    if (entry.size < share && write_entry(arena, path, key, entry) &&
        key.low % share < entry.size * SWEEPS_PER_SHARE) {
        *strrchr(path, '/') = '\0';
        cache_evict_oldest(arena, path, share);
    }
    arena_release(arena, mark);
}
