/* A thread that stores results, so that workers are still fed while SQLite writes, waits for the
 * disk or waits for another run's lock. Results gather in a queue and go in as one transaction:
 * the database only ever holds whole programs, and is unlocked most of the time. */
#include "harness/store/recorder.h"

#include "harness/store/rows.h"
#include "harness/store/snapshot.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum {
    GATHER_SECONDS = 1,      /* The most work that a kill can cost. */
    GATHER_BYTES = 16 << 20, /* A queue this long is stored at once, */
    QUEUE_LIMIT = 32 << 20,  /* and one this long holds up the workers. */
    ARENA_BYTES = 256 << 20,
};

struct queued_program {
    const struct corpus_file *file;
    struct program_range done;
    size_t size;
};

struct recorder {
    struct arena arena, *callers_arena;
    const struct corpus *corpus;
    struct row_writer rows;
    struct buffer storing;
    pthread_t thread;

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t changed;
    struct buffer queue;
    bool stopping;
    const char *failure;
};

/* Waits for a queue worth storing and takes it. Returns false if it is the last. */
static bool take_queue(struct recorder *recorder)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += GATHER_SECONDS;
    pthread_mutex_lock(&recorder->lock);
    while (!recorder->stopping && recorder->queue.size < GATHER_BYTES &&
           pthread_cond_timedwait(&recorder->changed, &recorder->lock, &deadline) == 0)
        ;
    struct buffer emptied = {recorder->storing.data, 0, recorder->storing.capacity};
    recorder->storing = recorder->queue;
    recorder->queue = emptied;
    bool more = !recorder->stopping;
    pthread_cond_broadcast(&recorder->changed);
    pthread_mutex_unlock(&recorder->lock);
    return more;
}

static void store_queues(void *argument)
{
    struct recorder *recorder = argument;
    snapshot_keep(recorder->rows.database, recorder->rows.run, recorder->corpus);
    for (bool more = true; more;) {
        more = take_queue(recorder);
        if (!recorder->storing.size)
            continue;
        EXECUTE(recorder->rows.database, "BEGIN IMMEDIATE");
        for (size_t offset = 0; offset < recorder->storing.size;) {
            struct queued_program program;
            memcpy(&program, recorder->storing.data + offset, sizeof program);
            offset += sizeof program;
            rows_add_program(&recorder->rows, program.file->name, recorder->storing.data + offset,
                             program.size);
            offset += program.size;
            if (program.done.end)
                EXECUTE(recorder->rows.database,
                        "INSERT OR REPLACE INTO run_properties "
                        "VALUES (?, printf('done %010d %s', ?, ?), ?)",
                        INTEGER(recorder->rows.run), INTEGER(program.done.first),
                        TEXT(program.file->name), INTEGER(program.done.end));
        }
        rows_flush(&recorder->rows);
        EXECUTE(recorder->rows.database, "COMMIT");
    }
}

static void *record(void *argument)
{
    struct recorder *recorder = argument;
    const char *failure = arena_attempt(&recorder->arena, store_queues, recorder);
    pthread_mutex_lock(&recorder->lock);
    recorder->failure = failure;
    pthread_cond_broadcast(&recorder->changed);
    pthread_mutex_unlock(&recorder->lock);
    return NULL;
}

struct recorder *recorder_start(struct database *database, int64_t run, string_list rules,
                                const struct corpus *corpus)
{
    struct recorder *recorder = NEW(database->arena, struct recorder);
    recorder->callers_arena = database->arena;
    recorder->corpus = corpus;
    arena_create(&recorder->arena, ARENA_BYTES);
    database->arena = &recorder->arena;
    rows_start(&recorder->rows, database, run, rules);
    pthread_mutex_init(&recorder->lock, NULL);
    pthread_cond_init(&recorder->changed, NULL);

    /* The thread inherits this mask, which leaves every signal to the main thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&recorder->thread, NULL, record, recorder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        refuse(recorder->callers_arena, "cannot start a thread: %s", strerror(error));
    return recorder;
}

bool recorder_add(void *context, const struct corpus_file *file, struct program_range done,
                  const char *records, size_t size)
{
    struct recorder *recorder = context;
    pthread_mutex_lock(&recorder->lock);
    while (!recorder->failure && recorder->queue.size >= QUEUE_LIMIT)
        pthread_cond_wait(&recorder->changed, &recorder->lock);
    buffer_add(&recorder->queue, &(struct queued_program){file, done, size},
               sizeof(struct queued_program));
    buffer_add(&recorder->queue, records, size);
    if (recorder->queue.size >= GATHER_BYTES)
        pthread_cond_broadcast(&recorder->changed);
    bool working = !recorder->failure;
    pthread_mutex_unlock(&recorder->lock);
    return working;
}

const char *recorder_stop(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    recorder->stopping = true;
    pthread_cond_broadcast(&recorder->changed);
    pthread_mutex_unlock(&recorder->lock);
    pthread_join(recorder->thread, NULL);

    recorder->rows.database->arena = recorder->callers_arena;
    rows_stop(&recorder->rows);
    buffer_free(&recorder->queue);
    buffer_free(&recorder->storing);
    arena_destroy(&recorder->arena);
    return recorder->failure;
}
