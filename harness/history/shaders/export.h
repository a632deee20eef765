/* The file system as it would be with one commit checked out, copied into a folder on demand.
 *
 * The copy of /a/b is FOLDER/a/b, inside the repository or not, so `..` and links lead where they
 * would in a checkout. Only what is asked for is copied: the repository may hold gigabytes. */
#ifndef HARNESS_HISTORY_SHADERS_EXPORT_H
#define HARNESS_HISTORY_SHADERS_EXPORT_H

#include "harness/history/shaders/object_store.h"

struct export
{
    struct arena arena; /* Its own, since callers of `export_fetch` free theirs in between. */
    struct object_store *store;
    const char *commit, *folder;
    struct export_node *root;
    void *nodes; /* A `tsearch` tree, by path. */
};

/* `folder` must not exist. It is removed when the export is closed. */
void export_open(struct export *export, struct object_store *store, const char *commit,
                 const char *folder);
void export_close(struct export *export);

/* Copies what is at this absolute path, and all that leads there. With `shaders_below`, also the
 * files under it that are named like shaders. The path need not exist. */
void export_fetch(struct export *export, const char *path, bool shaders_below);

/* Whether the file at this path is the one on disk, because git ignores it or it lies outside the
 * repository. */
bool export_is_borrowed(struct export *export, const char *path);

#endif
