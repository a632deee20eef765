/* What is left to compile, as tasks for workers. A task is a file, or part of an archive. */
#ifndef HARNESS_POOL_TASKS_H
#define HARNESS_POOL_TASKS_H

#include "harness/corpus/corpus.h"
#include "harness/pool/progress.h"
#include "harness/workers/worker.h"

struct task_file {
    /* The caller's to fill in. A run that is resumed has some programs stored. */
    const struct corpus_file *file;
    const char *path;                /* As the worker is to open it. */
    string_list settings;            /* Likewise, as words. */
    uint32_t programs_done;          /* If it is compiled whole: that many, from its start. */
    LIST(struct program_range) done; /* If it is shared: these, in order. */

    uint32_t open_tasks;
    bool failed; /* A failure is stored under the file's own name. */
};

struct task {
    struct task_file *source;
    enum {
        TASK_WHOLE, /* All of the file's programs from `next` on. */
        TASK_COUNT, /* None: it only asks how many there are. */
        TASK_RANGE,
    } kind;
    struct program_range range;
    uint32_t next;       /* The first program that has no result yet. */
    uint64_t bytes;      /* Its share of the file. */
    bool alone;          /* It failed, and no program was to blame, so it is sent by itself. */
    bool has_no_program; /* And that is no error, as in an archive of modules. */
};

struct task_queue {
    struct arena *arena;
    struct corpus_shard shard;
    uint32_t workers;
    struct progress progress;
    LIST(struct task *) waiting; /* The next is last. */
};

/* How many workers these files could keep busy. */
uint32_t tasks_useful_workers(const struct task_file *files, uint32_t count);

/* Queues the files, largest first. Unless workers can share an archive, each goes whole to one. */
void tasks_add_files(struct task_queue *queue, struct task_file *files, uint32_t count,
                     bool sharing);

/* Queues the programs of an archive whose TASK_COUNT has been answered. */
void tasks_split(struct task_queue *queue, struct task *count_task, uint32_t program_count);

void tasks_finish(struct task_queue *queue, const struct task *task);

/* What the task is expected to cost, in the unit of `progress.work`. */
uint64_t task_work(const struct task *task);

#endif
