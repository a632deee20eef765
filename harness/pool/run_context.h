/* What all the runs of one command share. */
#ifndef HARNESS_POOL_RUN_CONTEXT_H
#define HARNESS_POOL_RUN_CONTEXT_H

#include "harness/pool/compiler.h"
#include "harness/pool/pool.h"
#include "harness/store/database.h"

/* The part of the command line that says how a run is made. */
struct run_options {
    const char *database, *log;
    struct pool_limits limits;
    bool time;
    double time_limit; /* 0 for the default. */
    struct corpus_shard shard;
    struct compiler_settings settings;
    struct corpus_request request; /* But for its paths, which are among the operands. */
    string_list only_changed, operands;
    string_list reduce_words; /* For reduce_hint.c: the limits, and the commits that are built. */
    const char *gpus_origin;  /* FILE:LINE, if the GPUs are a project's. */
};

struct run_context {
    struct runtime *runtime;
    struct arena *arena;
    struct run_options *options;
    struct database *database; /* `main` closes it, however the command ends. */
};

/* The shaders at these paths, or with none, the project's or our own. It also does what
 * `run_context_use_project` does. */
struct corpus run_context_corpus(const struct run_context *context, string_list paths);

/* Says which project file is used, and gives the options its GPUs unless they name their own. */
void run_context_use_project(const struct run_context *context, struct corpus *corpus);

/* The database that the options name. */
const char *run_context_database_path(const struct run_context *context);
void run_context_open_database(struct run_context *context, enum database_mode mode);

#endif
