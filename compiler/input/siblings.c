/* Fossilize's layer treats NAME.foz, and any archives that it is told of, as read-only, and writes
 * only what those lack to a new NAME.N.foz. So a pipeline there may have its modules and libraries
 * in NAME.foz, or in another NAME.M.foz. Entries are named by a hash of their contents, so it does
 * not matter which archive gives one. */
#include "input/archive.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <strings.h>

enum { SUFFIX_LENGTH = sizeof ".foz" - 1 };

static bool has_archive_suffix(const char *name)
{
    return strlen(name) > SUFFIX_LENGTH && !strcasecmp(strchr(name, '\0') - SUFFIX_LENGTH, ".foz");
}

/* The length of NAME in NAME.N.foz, or 0 for a name of another form. */
static size_t stem_length(const char *name)
{
    if (!has_archive_suffix(name))
        return 0;
    size_t end = strlen(name) - SUFFIX_LENGTH, start = end;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    return start && start < end && name[start - 1] == '.' ? start - 1 : 0;
}

static bool is_sibling(const char *other, const char *name)
{
    size_t stem = stem_length(name) ? stem_length(name) : strlen(name) - SUFFIX_LENGTH;
    return !strncmp(other, name, stem) && strcmp(other, name) != 0 &&
           (stem_length(other) == stem || !strcasecmp(other + stem, ".foz"));
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

struct archive_paths archive_find_siblings(struct arena *arena, const char *path)
{
    struct archive_paths paths = {0};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *folder = arena_string(arena, path, (size_t)(name - path));
    DIR *listing = has_archive_suffix(name) ? opendir(slash ? folder : ".") : NULL;
    if (!listing)
        return paths;
    for (const struct dirent *item; (item = readdir(listing));)
        if (is_sibling(item->d_name, name))
            *APPEND(arena, paths) = arena_format(arena, "%s%s", folder, item->d_name);
    closedir(listing);
    if (paths.count)
        qsort(paths.items, paths.count, sizeof *paths.items, compare_paths);
    return paths;
}

struct opening {
    struct arena *arena;
    const char *path;
    struct archive *archive;
};

static void open_sibling(void *argument)
{
    struct opening *opening = argument;
    opening->archive = archive_open(opening->arena, opening->path, (struct input_bytes){0});
}

void archive_open_siblings(struct arena *arena, struct archive *archive)
{
    if (!stem_length(archive->path))
        return; /* NAME.foz was written first, so it never refers to entries of the others. */
    struct archive_paths paths = archive_find_siblings(arena, archive->path);
    struct archive *last = archive;
    for (uint32_t i = 0; i < paths.count; i++) {
        size_t mark = arena->used;
        struct opening opening = {arena, paths.items[i], NULL};
        const char *failure = arena_attempt(arena, open_sibling, &opening);
        if (!failure) {
            last = last->next = opening.archive;
            continue;
        }
        arena_release(arena, mark);
        if (!archive->unread_sibling)
            archive->unread_sibling = arena_string(arena, failure, strlen(failure));
    }
}
