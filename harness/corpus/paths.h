/* Relations between absolute paths, by which a corpus keeps its names when it is moved. */
#ifndef HARNESS_CORPUS_PATHS_H
#define HARNESS_CORPUS_PATHS_H

#include "harness/system/files.h"
#include "input/settings.h"

/* That of "/" is "/". */
const char *path_parent(struct arena *arena, const char *path);

/* The rest of `path` if it is spelled as `folder` or as something in it; otherwise NULL. */
const char *path_below(const char *folder, const char *path);

/* The same, but links may have given the folder another spelling. */
const char *path_below_any_spelling(struct arena *arena, const char *folder, const char *path);

/* The innermost folder that holds both. */
const char *path_common(struct arena *arena, const char *folder, const char *other);

/* The way from a folder to a path, with `..` where needed. */
const char *path_relative(struct arena *arena, const char *folder, const char *path);

/* The reverse. `..` undoes the name before it, link or not. `path` may be absolute already. */
const char *path_from(struct arena *arena, const char *folder, const char *path);

/* For a message: from the working folder, if the file lies in, below or straight above it. */
const char *path_shown(struct arena *arena, const char *file);

/* A copy of the settings, in which each path is what `map` makes of it. */
typedef const char *path_map(struct arena *arena, const void *context, const char *path);
struct input_settings paths_mapped(struct arena *arena, const struct input_settings *settings,
                                   path_map *map, const void *context);

#endif
