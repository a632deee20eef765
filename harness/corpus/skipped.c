/* Counts skipped files by suffix, so that a corpus of `.fs` files that was left out gets noticed.
 */
#include "harness/corpus/skipped.h"

#include <ctype.h>
#include <stdlib.h>

enum { KINDS_SHOWN = 12, FOLDERS_SHOWN = 3 };

struct kind {
    const char *name;
    uint32_t count;
};

static const char *kind_of(struct arena *arena, const char *file)
{
    const char *dot = strrchr(file, '.');
    if (*file == '.' || !dot)
        return dot ? "hidden" : "with no suffix";
    char *suffix = arena_string(arena, dot, strlen(dot));
    for (char *at = suffix; *at; at++)
        *at = (char)(iscntrl((unsigned char)*at) ? '?' : tolower((unsigned char)*at));
    return suffix;
}

static int commonest_first(const void *left, const void *right)
{
    const struct kind *first = left, *second = right;
    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return strcmp(first->name, second->name);
}

static const char *describe_files(struct arena *arena, string_list files)
{
    string_list names = {0}, parts = {0};
    for (uint32_t i = 0; i < files.count; i++)
        *APPEND(arena, names) = kind_of(arena, files.items[i]);
    strings_sort(names);
    struct kind *kinds = NEW_ARRAY(arena, struct kind, names.count);
    uint32_t kind_count = 0, unnamed = files.count;
    for (uint32_t i = 0; i < names.count; i++) {
        if (!i || strcmp(names.items[i], names.items[i - 1]) != 0)
            kinds[kind_count++].name = names.items[i];
        kinds[kind_count - 1].count++;
    }
    qsort(kinds, kind_count, sizeof *kinds, commonest_first);
    for (uint32_t i = 0; i < MIN(kind_count, KINDS_SHOWN); i++) {
        *APPEND(arena, parts) = arena_format(arena, "%u %s", kinds[i].count, kinds[i].name);
        unnamed -= kinds[i].count;
    }
    if (unnamed)
        *APPEND(arena, parts) = arena_format(arena, "%u other%s", unnamed, string_plural(unnamed));
    return arena_format(arena, "%u file%s: %s", files.count, string_plural(files.count),
                        strings_join(arena, parts, ", "));
}

static const char *describe_folders(struct arena *arena, string_list folders)
{
    string_list shown = folders;
    shown.count = MIN(shown.count, FOLDERS_SHOWN);
    return arena_format(arena, "%u hidden folder%s: %s%s", folders.count,
                        string_plural(folders.count), strings_join(arena, shown, ", "),
                        shown.count < folders.count ? ", ..." : "");
}

const char *skipped_describe(struct arena *arena, const struct skipped *skipped)
{
    string_list parts = {0};
    if (skipped->files.count)
        *APPEND(arena, parts) = describe_files(arena, skipped->files);
    if (skipped->hidden_folders.count)
        *APPEND(arena, parts) = describe_folders(arena, skipped->hidden_folders);
    return parts.count ? arena_format(arena, "skipped %s", strings_join(arena, parts, "; and "))
                       : NULL;
}
