/* Relations between absolute paths. */
#include "harness/corpus/paths.h"

const char *path_parent(struct arena *arena, const char *path)
{
    return arena_string(arena, path, MAX(strrchr(path, '/') - path, 1));
}

const char *path_below(const char *folder, const char *path)
{
    size_t length = folder[1] ? strlen(folder) : 0;
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

const char *path_below_any_spelling(struct arena *arena, const char *folder, const char *path)
{
    const char *rest = path_below(folder, path);
    for (const char *above = path; !rest && above[1]; above = path_parent(arena, above))
        if (file_is_same(above, folder))
            rest = path_below(above, path);
    if (!rest && file_exists(path))
        rest = path_below(path_resolved(arena, folder), path_resolved(arena, path));
    return rest;
}

const char *path_common(struct arena *arena, const char *folder, const char *other)
{
    while (!path_below(folder, other))
        folder = path_parent(arena, folder);
    return folder;
}

const char *path_relative(struct arena *arena, const char *folder, const char *path)
{
    string_list parts = {0};
    for (; !path_below(folder, path); folder = path_parent(arena, folder))
        *APPEND(arena, parts) = "..";
    const char *rest = path_below(folder, path);
    if (*rest)
        *APPEND(arena, parts) = rest;
    return parts.count ? strings_join(arena, parts, "/") : ".";
}

const char *path_from(struct arena *arena, const char *folder, const char *path)
{
    const char *result = *path == '/' ? "/" : folder;
    while (*(path += strspn(path, "/"))) {
        const char *part = arena_string(arena, path, strcspn(path, "/"));
        path += strlen(part);
        if (!strcmp(part, ".."))
            result = path_parent(arena, result);
        else if (strcmp(part, ".") != 0)
            result = path_join(arena, result, part);
    }
    return result;
}

const char *path_shown(struct arena *arena, const char *file)
{
    const char *here = path_absolute(arena, ".");
    bool nearby = path_below(here, file) || path_below(path_parent(arena, file), here);
    return nearby ? path_relative(arena, here, file) : file;
}

struct input_settings paths_mapped(struct arena *arena, const struct input_settings *settings,
                                   path_map *map, const void *context)
{
    struct input_settings copy = input_settings_copy(arena, settings);
    for (uint32_t i = 0; i < copy.include_folders.count; i++)
        copy.include_folders.items[i] = map(arena, context, copy.include_folders.items[i]);
    for (uint32_t i = 0; i < copy.links.count; i++)
        copy.links.items[i] = map(arena, context, copy.links.items[i]);
    return copy;
}
