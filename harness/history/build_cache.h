/* Builds the compilers of other commits, in a checkout of our own in the cache. */
#ifndef HARNESS_HISTORY_BUILD_CACHE_H
#define HARNESS_HISTORY_BUILD_CACHE_H

#include "harness/pool/run_plan.h"

struct build_cache {
    struct run_context *context;
    const char *repository; /* The top of the user's work tree. */
    const char *folder;     /* Ours, in the cache. */
    const char *tree;       /* The checkout. */
    const char *build;      /* Shell text; NULL if the compiler needs no building. */
    const char *toolchain;  /* See `build_key_toolchain`. */
    bool builds_genc;       /* With our own Makefile, whose ways we know. */
};

/* Finds the repository that has the revisions, and waits until no other process is using its
 * checkout. */
struct build_cache build_cache_open(struct run_context *context, const struct corpus *corpus,
                                    string_list revisions);

/* Returns NULL and sets `compiler`, or returns why the commit does not build. Unless it is `genc`,
 * the compiler is good only until the next build. */
const char *build_cache_compiler(struct build_cache *cache, const char *commit,
                                 struct compiler *compiler);

/* The compiler of the user's work tree as it is now. Refuses if that does not build. */
struct compiler build_cache_work_tree(struct build_cache *cache);

/* Sets `plan->run` to a finished run of this commit: a stored one if there is one, else a new
 * one. Returns NULL, or why the commit cannot be measured. */
const char *build_cache_measure(struct build_cache *cache, const char *commit,
                                struct run_plan *plan);

/* The same, but refuses such a commit. */
void build_cache_require(struct build_cache *cache, const char *commit, struct run_plan *plan);

/* Failed builds are remembered for the sake of a job that is interrupted. Once it has ended, they
 * are forgotten: the cause may have been a missing package. */
void build_cache_forget_failures(const struct build_cache *cache);

#endif
