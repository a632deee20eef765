/* One invocation of a command. */
#ifndef HARNESS_POOL_RUN_CONTEXT_H
#define HARNESS_POOL_RUN_CONTEXT_H

#include "harness/store/database.h"
#include "harness/commands/options.h"

struct job {
    struct session *session;
    struct arena *arena;
    struct options options;
    struct database *database; /* `main` closes it, however the command ends. */
};

/* The shaders at these paths, or with none, our own. */
struct corpus job_corpus(const struct job *job, string_list paths);

/* The database that the options name. */
const char *job_database_path(const struct job *job);
void job_open_database(struct job *job, enum database_mode mode);

/* One of the commands that are written in Python. */
struct command python_command(const struct session *session, const char *module,
                              string_list arguments);

/* Each returns the exit status. */
int run_command(struct job *job);
int bisect_command(struct job *job);
int list_command(struct job *job);
int remove_command(struct job *job);
int merge_command(struct job *job);
int capture_command(struct job *job);

#endif
