/* Long-lived worker processes, fed with files until none is left. */
#ifndef HARNESS_POOL_POOL_H
#define HARNESS_POOL_POOL_H

#include "harness/corpus/corpus.h"
#include "harness/system/process.h"
#include "harness/workers/worker.h"

struct pool_task {
    const struct corpus_file *file;
    const char *path;       /* As the worker is to open it. */
    uint32_t programs_done; /* Of this file, by a worker that died or a run that is resumed. */
    bool alone;             /* It was in a batch that failed, so it is sent by itself. */
    bool has_no_program;    /* And that is no error, as in an archive of modules. */
};

struct pool_limits {
    uint32_t workers;
    double seconds;     /* For one program. */
    uint32_t megabytes; /* For one worker. */
};

/* What a worker says of itself when it starts. */
struct pool_greeting {
    const char *compiler;
    uint64_t build_hash; /* 0 if it states none. */
    LIST(struct worker_property) properties;
    string_list rules;
    uint32_t batch_size; /* 0 if it takes files one by one. */
};

/* Gets one program's records, from RECORD_BEGIN to RECORD_FINISH. False stops the work. */
typedef bool pool_program_handler(void *context, const struct corpus_file *file,
                                  const char *records, size_t size);

struct pool {
    /* The caller's to fill in. */
    struct runtime *runtime;
    struct process_command command;
    struct pool_limits limits;

    struct pool_greeting greeting;
    double cpu_seconds, aside_seconds; /* The second is a part of the first: see RECORD_ASIDE. */
    bool unclean_exit;                 /* A worker failed after its last file. */
    struct pool_worker *workers;
};

/* Starts the workers. Refuses, in the worker's own words, if they cannot start. */
void pool_start(struct pool *pool);

/* Returns early on SIGINT, SIGTERM or SIGHUP, which it notes in the runtime. Refuses if the
 * compiler can do nothing at all. */
void pool_work(struct pool *pool, struct pool_task *tasks, uint32_t task_count, const char *label,
               pool_program_handler *handle, void *context);

/* Ends the workers, whatever state they are in. */
void pool_stop(struct pool *pool);

#endif
