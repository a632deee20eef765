/* One worker of a pool, as a process. Only the pool's own files use this. */
#ifndef HARNESS_POOL_WORKER_PROCESS_H
#define HARNESS_POOL_WORKER_PROCESS_H

#include "harness/pool/pool.h"
#include "harness/system/buffer.h"

enum { QUEUE_LENGTH = 64, PIPE_BYTES = 1 << 20, TICK_MILLISECONDS = 50 };

struct pool_worker {
    struct process child;
    struct buffer replies;     /* From the start of the program that it is on. */
    size_t checked;            /* The bytes of `replies` that are whole records. */
    struct buffer stderr_tail; /* The end of its standard error. */
    struct task *tasks[QUEUE_LENGTH];
    uint32_t task_count;
    uint32_t program_count;        /* In the file of its oldest task, once it has said. */
    double active, memory_checked; /* When it last made progress, and was last measured. */
};

void pool_worker_launch(struct pool *pool, struct pool_worker *worker);

/* Refuses, in the worker's own words, if it does not start. */
struct pool_greeting pool_worker_await_greeting(struct pool *pool, struct pool_worker *worker);

/* Kills the worker, and returns its wait status. */
int pool_worker_reap(struct pool *pool, struct pool_worker *worker);

/* The same for one that has closed its output. That is about to exit, and killing it first would
 * lose its status. */
int pool_worker_await_exit(struct pool *pool, struct pool_worker *worker);

/* Without its last newlines. */
const char *pool_worker_stderr_tail(struct arena *arena, const struct pool_worker *worker);

#endif
