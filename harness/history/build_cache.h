/* Builds the compilers of other commits, in a checkout of our own in the cache. */
#ifndef HARNESS_HISTORY_BUILD_CACHE_H
#define HARNESS_HISTORY_BUILD_CACHE_H

#include "harness/history/history_options.h"
#include "harness/pool/run_context.h"

struct build_cache {
    struct run_context *context;
    const struct history_options *options;
    const char *repository; /* The top of the user's work tree. */
    const char *folder;     /* Ours, in the cache. */
    const char *tree;       /* The checkout. */
    const char *build;      /* Shell text; NULL if the compiler needs no building. */
    const char *toolchain;  /* See `build_key_toolchain`. */
    bool builds_genc;       /* The build command is our own `make`. */
};

/* Finds the repository that has the revisions, and waits until no other process is using its
 * checkout. */
struct build_cache build_cache_open(struct run_context *context,
                                    const struct history_options *options,
                                    const struct corpus *corpus, string_list revisions);

/* Another checkout of the same, for when two builds must exist at once. */
struct build_cache build_cache_second(const struct build_cache *first);

/* Returns NULL and sets `compiler`, or returns why the commit does not build. Unless it is `genc`,
 * the compiler is good only until the next build. */
const char *build_cache_compiler(struct build_cache *cache, const char *commit,
                                 struct compiler *compiler);

/* The compiler of the user's work tree as it is now. Refuses if that does not build. */
struct compiler build_cache_work_tree(struct build_cache *cache);

/* A hash of what the commit's build depends on, beyond the commit and the cache's folder. */
const char *build_cache_key(const struct build_cache *cache, const char *commit);

/* Failed builds are remembered for the sake of a command that is interrupted. Once it has ended,
 * they are forgotten: the cause may have been a missing package. */
void build_cache_forget_failures(const struct build_cache *cache);

#endif
