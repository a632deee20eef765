/* A git command that answers one request after another, such as `cat-file --batch`. */
#ifndef HARNESS_SYSTEM_GIT_BATCH_H
#define HARNESS_SYSTEM_GIT_BATCH_H

#include "harness/system/process.h"

#include <stdio.h>

/* All zeros is one that is not running. */
struct git_batch {
    struct runtime *runtime;
    struct process process;
    FILE *answers;
};

void git_batch_start(struct git_batch *batch, struct runtime *runtime,
                     const struct process_command *command);

/* Sends the text, followed by `end`. */
void git_batch_ask(struct git_batch *batch, const char *request, char end);

/* The answer's text up to `end`, in the runtime's arena. NULL if git has ended. */
const char *git_batch_field(struct git_batch *batch, char end);

/* Ends it, if it runs, and returns what it wrote to standard error since the last request. */
const char *git_batch_stop(struct git_batch *batch);

#endif
