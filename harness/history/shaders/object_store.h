/* Reads the trees and files of a git repository, or of a submodule, and writes nothing to it. */
#ifndef HARNESS_HISTORY_SHADERS_OBJECT_STORE_H
#define HARNESS_HISTORY_SHADERS_OBJECT_STORE_H

#include "harness/system/git_batch.h"

struct object_store {
    struct runtime *runtime;
    struct arena *arena;    /* For what it remembers. */
    const char *top;        /* Of the work tree, with links resolved. */
    const char *git_folder; /* Set only for a submodule that the work tree no longer has. */
    const char *scratch;    /* A folder of ours. */
    struct git_batch objects, attributes;
    bool knows_ignored, knows_sparse;
    string_list ignored, sparse; /* Sorted paths from `top`. */
    struct object_store *next;   /* The submodules that have been opened, in a list. */
};

/* `scratch` must exist, and `arena` outlive the store. */
struct object_store *object_store_open(struct runtime *runtime, struct arena *arena,
                                       const char *top, const char *scratch);

/* The submodule at an absolute path in one of the parent's commits. NULL if it was never fetched,
 * or is not checked out though the work tree has its folder. */
struct object_store *object_store_submodule(struct object_store *parent, const char *commit,
                                            const char *path);

/* Closes its submodules too. */
void object_store_close(struct object_store *store);

/* The entries of a tree, as git stores them. */
struct git_tree {
    const char *next, *end;
    size_t id_size;
};

struct git_tree_entry {
    enum { GIT_ENTRY_FILE, GIT_ENTRY_FOLDER, GIT_ENTRY_LINK, GIT_ENTRY_SUBMODULE } kind;
    const char *name;
    const unsigned char *id;
    size_t id_size;
};

bool git_tree_next(struct git_tree *tree, struct git_tree_entry *entry);
const char *git_tree_entry_id(struct arena *arena, const struct git_tree_entry *entry);

/* Each takes an object's id, and the absolute path that it has in the work tree. Each refuses an
 * object that the repository lacks, and says how to get it. A commit stands for its tree. */
struct git_tree object_store_tree(struct object_store *store, struct arena *arena, const char *id,
                                  const char *path);
const char *object_store_link(struct object_store *store, const char *id, const char *path);

/* Makes `destination` the file that a checkout of the commit would give. */
void object_store_export(struct object_store *store, const char *commit, const char *id,
                         const char *path, const char *destination);

/* Whether this file or folder of the work tree is untracked and ignored. */
bool object_store_ignores(struct object_store *store, const char *path);

/* Whether a sparse checkout keeps this tracked file out of the work tree. */
bool object_store_leaves_out(struct object_store *store, const char *path);

#endif
