/* Runs of one compiler on the shaders as of a commit of their own repository, or of its work tree.
 */
#ifndef HARNESS_HISTORY_SHADERS_VERSIONS_H
#define HARNESS_HISTORY_SHADERS_VERSIONS_H

#include "harness/history/shaders/export.h"
#include "harness/pool/run_plan.h"

struct shader_version {
    struct export export; /* Open until the version is released. */
    struct run_plan plan;
    struct shader_version *next;
};

struct shader_history {
    struct run_context *context;
    const char *repository;       /* The top of the work tree. */
    struct run_plan work_tree;    /* Has the compiler, and the corpus as it is on disk. */
    string_list only;             /* If not empty, runs have only the files of these programs. */
    const struct corpus *earlier; /* That of the latest run which `only` did not narrow. */

    struct arena arena;
    struct object_store *store;
    const char *scratch;
    struct shader_version *versions;
    uint32_t version_count;
};

/* Calls `work` with a history, and removes its exports however that ends. Returns what `work` does.
 * `plan` has the context and the corpus. */
int shader_history_with(const struct run_plan *plan, const char *repository,
                        int (*work)(struct shader_history *history, void *argument),
                        void *argument);

/* Finds the shaders of a commit, and compiles none. Returns NULL and sets `*found`, or returns
 * why they cannot be had. */
const char *shader_version_try(struct shader_history *history, const char *commit,
                               struct shader_version **found);

/* The same, but refuses such a commit. */
struct shader_version *shader_version_require(struct shader_history *history, const char *commit);

/* Sets `version->plan.runs`. With no name in its plan, they are named after the commit. */
void shader_version_run(struct shader_history *history, struct shader_version *version);

/* Removes its files. Its runs stay. */
void shader_version_release(struct shader_version *version);

/* Sets `history->work_tree.runs`. `baseline` spares an export if it is of HEAD. */
void shader_history_run_work_tree(struct shader_history *history,
                                  const struct shader_version *baseline);

/* Our folder in the cache, made if need be. */
const char *shader_history_cache(struct arena *arena);

#endif
