/* Long-lived worker processes, fed with files until none is left. */
#ifndef HARNESS_POOL_POOL_H
#define HARNESS_POOL_POOL_H

#include "harness/pool/tasks.h"
#include "harness/system/process.h"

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
    bool shares;         /* It can compile part of an archive. */
    bool takes_settings;
};

/* Gets one program's records, from RECORD_BEGIN to RECORD_FINISH. In a shared archive, `done` is a
 * range that ends with it and has all been handed over; otherwise it is empty. False stops the
 * work. */
typedef bool pool_program_handler(void *context, const struct corpus_file *file,
                                  struct program_range done, const char *records, size_t size);

struct pool {
    /* The caller's to fill in. */
    struct runtime *runtime;
    struct process_command command;
    struct pool_limits limits;
    struct corpus_shard shard;

    struct pool_greeting greeting;
    double cpu_seconds, aside_seconds; /* The second is a part of the first: see RECORD_ASIDE. */
    bool unclean_exit;                 /* A worker failed after its last file. */
    struct pool_worker *workers;
};

/* Starts the workers. Refuses, in the worker's own words, if they cannot start. */
void pool_start(struct pool *pool);

/* Returns early on SIGINT, SIGTERM or SIGHUP, which it notes in the runtime. Refuses if the
 * compiler can do nothing at all. */
void pool_work(struct pool *pool, struct task_file *files, uint32_t file_count, const char *label,
               pool_program_handler *handle, void *context);

/* Ends the workers, whatever state they are in. */
void pool_stop(struct pool *pool);

#endif
