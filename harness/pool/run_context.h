/* One invocation of a command. */
#ifndef HARNESS_POOL_RUN_CONTEXT_H
#define HARNESS_POOL_RUN_CONTEXT_H

#include "harness/commands/options.h"
#include "harness/store/database.h"

struct run_context {
    struct runtime *runtime;
    struct arena *arena;
    struct options options;
    struct database *database; /* `main` closes it, however the command ends. */
};

/* The shaders at these paths, or with none, our own. */
struct corpus run_context_corpus(const struct run_context *context, string_list paths);

/* The database that the options name. */
const char *run_context_database_path(const struct run_context *context);
void run_context_open_database(struct run_context *context, enum database_mode mode);

/* One of the commands that are written in Python. */
struct process_command python_command(const struct runtime *runtime, const char *module,
                                      string_list arguments);

/* Each returns the exit status. */
int command_run(struct run_context *context);
int command_bisect(struct run_context *context);
int command_list(struct run_context *context);
int command_remove(struct run_context *context);
int command_merge(struct run_context *context);
int command_capture(struct run_context *context);

#endif
