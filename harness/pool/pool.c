/* Feeds workers with tasks, largest first, so that no core is left with a long job at the end.
 *
 * A worker has many tasks queued, so that it never waits for us, nor we wake for each. It answers
 * in order: when it dies or is killed, the fault lies with the program that it had begun in the
 * oldest of them, and the rest go back in the queue. */
#include "harness/pool/pool.h"

#include "harness/pool/worker_process.h"
#include "harness/workers/records.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    QUEUED_BYTES = 512 << 10, /* Nothing waits behind more source than this. */
    REQUEST_BYTES = 16 << 10, /* With long paths, more might fill the pipe and block us. */
    STDERR_TAIL_BYTES = 1500,
    LONGEST_SLEEP_MICROSECONDS = 10000,
};

struct work {
    struct pool *pool;
    struct task_queue queue;
    pool_program_handler *handle;
    void *context;
    bool stopped;
    struct pollfd *pipes; /* Two for each worker, then the one for signals. */
};

/* Handing out tasks */

static uint64_t queued_bytes(const struct pool_worker *worker)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < worker->task_count; i++)
        bytes += worker->tasks[i]->bytes;
    return bytes;
}

static bool has_room(const struct work *work, const struct pool_worker *worker, uint32_t length)
{
    if (!work->queue.waiting.count || !worker->task_count)
        return work->queue.waiting.count;
    const struct task *next = work->queue.waiting.items[work->queue.waiting.count - 1];
    return worker->task_count < length && !next->alone && !worker->tasks[0]->alone &&
           queued_bytes(worker) + next->bytes < QUEUED_BYTES;
}

static void add_request(struct buffer *requests, const struct task *task)
{
    struct buffer words = {0};
    string_list settings = task->source->settings;
    for (uint32_t i = 0; i < settings.count; i++)
        buffer_add(&words, settings.items[i], strlen(settings.items[i]) + 1);
    if (settings.count)
        record_add(requests, RECORD_SETTINGS, words.data, words.size, NULL);
    buffer_free(&words);
    if (task->kind != TASK_WHOLE)
        record_add(requests, RECORD_LIMIT, &(uint32_t){task->range.end - task->next},
                   sizeof(uint32_t), NULL);
    record_add(requests, RECORD_COMPILE, &task->next, sizeof task->next, task->source->path);
}

static void feed(struct work *work, struct pool_worker *worker)
{
    struct pool *pool = work->pool;
    uint32_t batch_size = pool->greeting.batch_size;
    /* Queues shrink towards the end, so that all workers finish together. */
    uint32_t fair_share = work->queue.waiting.count / (2 * pool->limits.workers);
    uint32_t length = MIN(batch_size ? batch_size : QUEUE_LENGTH, fair_share);
    if (worker->task_count > (batch_size ? 0 : length / 2) || !has_room(work, worker, length))
        return;
    if (!worker->child.pid) {
        pool_worker_launch(pool, worker);
        pool_worker_await_greeting(pool, worker);
    }
    if (!worker->task_count)
        worker->active = runtime_seconds();
    struct buffer requests = {0};
    while (has_room(work, worker, length) && requests.size < REQUEST_BYTES) {
        struct task *task = work->queue.waiting.items[--work->queue.waiting.count];
        worker->tasks[worker->task_count++] = task;
        add_request(&requests, task);
    }
    if (batch_size)
        record_add(&requests, RECORD_GO, NULL, 0, NULL);
    /* If the worker is dead, its replies will end and say so. */
    if (write(worker->child.input, requests.data, requests.size) < 0)
        process_kill(&worker->child);
    buffer_free(&requests);
}

/* Taking results */

static void finish_program(struct work *work, struct task *task, const char *records, size_t size)
{
    struct program_range done = {0};
    task->next++;
    if (task->kind == TASK_RANGE) {
        done = (struct program_range){task->range.first, task->next};
        work->queue.progress.pipelines_done++;
    }
    work->stopped |= !work->handle(work->context, task->source->file, done, records, size);
}

static void finish_task(struct work *work, struct pool_worker *worker)
{
    tasks_finish(&work->queue, worker->tasks[0]);
    memmove(worker->tasks, worker->tasks + 1, --worker->task_count * sizeof *worker->tasks);
    worker->stderr_tail.size = 0;
}

/* With no suffix the failure is the file's, which is stored once however many tasks meet it. */
static void fail_program(struct work *work, struct task *task, const char *suffix,
                         enum record_tag how, const char *message)
{
    struct buffer records = {0};
    record_add(&records, RECORD_BEGIN, NULL, 0, suffix);
    record_add(&records, how, NULL, 0, message);
    record_add(&records, RECORD_FINISH, NULL, 0, NULL);
    if (*suffix)
        finish_program(work, task, records.data, records.size);
    else if (!task->source->failed)
        work->stopped |= !work->handle(work->context, task->source->file, (struct program_range){0},
                                       records.data, records.size);
    task->source->failed |= !*suffix;
    buffer_free(&records);
}

/* For a worker that has been reaped: records a failure of the program that it was compiling, and
 * puts the rest back in the queue. If the program is not known, as in a batch or between two of an
 * archive, each task is tried again alone. */
static void fail_worker(struct work *work, struct pool_worker *worker, enum record_tag how,
                        const char *message)
{
    if (!worker->task_count)
        return;
    struct task *oldest = worker->tasks[0];
    bool begun = worker->checked && worker->replies.data[0] == RECORD_BEGIN;
    bool try_alone = (work->pool->greeting.batch_size && worker->task_count > 1) ||
                     (oldest->kind == TASK_RANGE && !begun && !oldest->alone);
    if (!try_alone) {
        const char *suffix = begun ? worker->replies.data + RECORD_HEADER_SIZE : "";
        fail_program(work, oldest, suffix, how, message);
        /* A suffix says that the file may hold more programs. */
        if (!*suffix || (oldest->kind == TASK_RANGE && oldest->next >= oldest->range.end))
            finish_task(work, worker);
    }
    while (worker->task_count) {
        struct task *task = worker->tasks[--worker->task_count];
        task->alone |= try_alone;
        *APPEND(work->pool->runtime->arena, work->queue.waiting) = task;
    }
}

/* The worker says that it has done its oldest task. */
static void take_done(struct work *work, struct pool_worker *worker)
{
    struct task *task = worker->tasks[0];
    if (task->kind == TASK_COUNT)
        tasks_split(&work->queue, task, worker->program_count);
    else if (task->kind == TASK_RANGE && task->next < task->range.end)
        fail_program(work, task, "", RECORD_REFUSAL,
                     "the archive changed or became unreadable during the run");
    else if (!task->next && !task->has_no_program)
        fail_program(work, task, "", RECORD_REFUSAL, "the file holds no program");
    finish_task(work, worker);
    worker->program_count = 0;
    worker->active = runtime_seconds();
}

/* Returns false if the replies make no sense. */
static bool take_replies(struct work *work, struct pool_worker *worker)
{
    struct buffer *replies = &worker->replies;
    size_t start = 0;
    struct record record;
    enum record_state state;
    for (size_t at = worker->checked;
         (state = record_next(replies->data, replies->size, &worker->checked, &record)) ==
         RECORD_IS_WHOLE;
         at = worker->checked) {
        if (record.tag == RECORD_ABANDON)
            refuse(work->pool->runtime->arena, "%s", record.payload);
        if (record.tag == RECORD_BEGIN) {
            start = at;
            worker->active = runtime_seconds();
        } else if (record.tag == RECORD_ASIDE) {
            double seconds;
            memcpy(&seconds, record.payload, sizeof seconds);
            work->pool->aside_seconds += seconds;
        } else if (record.tag == RECORD_FINISH) {
            if (!worker->task_count || replies->data[start] != RECORD_BEGIN)
                return false;
            finish_program(work, worker->tasks[0], replies->data + start, worker->checked - start);
            start = worker->checked;
        } else if (record.tag == RECORD_COUNT) {
            worker->program_count = record_u32(&record, 0);
        } else if (record.tag == RECORD_NO_PROGRAM && worker->task_count) {
            worker->tasks[0]->has_no_program = true;
        } else if (record.tag == RECORD_FILE_DONE) {
            if (!worker->task_count)
                return false;
            take_done(work, worker);
            start = worker->checked;
        }
    }
    buffer_drop_front(replies, start);
    worker->checked -= start;
    return state != RECORD_IS_DAMAGED;
}

static void relay_errors(struct work *work, struct pool_worker *worker, struct buffer *errors)
{
    if (errors->size) {
        progress_hide(&work->queue.progress);
        fwrite(errors->data, 1, errors->size, stderr);
        struct buffer *words = &worker->stderr_tail;
        buffer_add(words, errors->data, errors->size);
        buffer_drop_front(words, words->size - MIN(words->size, STDERR_TAIL_BYTES));
    }
    buffer_free(errors);
}

static void read_from_worker(struct work *work, struct pool_worker *worker, bool has_errors)
{
    struct arena *arena = work->pool->runtime->arena;
    /* Standard error is read before the replies but kept after them, since finishing a file clears
     * what is kept. So the text from just before a crash reaches the crash's message. */
    struct buffer errors = {0};
    if (has_errors)
        buffer_read(&errors, worker->child.errors, PIPE_BYTES);
    bool alive = buffer_read(&worker->replies, worker->child.output, PIPE_BYTES);
    bool sane = take_replies(work, worker);
    relay_errors(work, worker, &errors);
    if (!sane) {
        pool_worker_reap(work->pool, worker);
        worker->checked = 0;
        fail_worker(work, worker, RECORD_CRASH, "the compiler's reply was damaged");
    } else if (!alive) {
        const char *ending =
            process_describe_status(arena, pool_worker_await_exit(work->pool, worker));
        const char *tail = pool_worker_stderr_tail(arena, worker);
        fail_worker(work, worker, RECORD_CRASH,
                    arena_format(arena, "the compiler %s%s%s", ending, *tail ? ": " : "", tail));
    }
}

static void enforce_limits(struct work *work, struct pool_worker *worker, bool silent, double now)
{
    struct arena *arena = work->pool->runtime->arena;
    struct pool_limits limits = work->pool->limits;
    /* A worker with replies waiting has not timed out: it may be we who were slow. */
    if (silent && now - worker->active > limits.seconds) {
        pool_worker_reap(work->pool, worker);
        fail_worker(
            work, worker, RECORD_TIMEOUT,
            arena_format(arena, "no result within the limit of %g s (--timeout)", limits.seconds));
    } else if ((now - MAX(worker->active, worker->memory_checked)) * 1000 >= TICK_MILLISECONDS) {
        worker->memory_checked = now;
        if (process_resident_memory(worker->child.pid) >> 20 < limits.megabytes)
            return;
        pool_worker_reap(work->pool, worker);
        fail_worker(work, worker, RECORD_REFUSAL,
                    arena_format(arena,
                                 "the compiler needs more than the limit of %u MB of memory "
                                 "(--memory-limit)",
                                 limits.megabytes));
    }
}

/* Sleeps while replies gather, for a quarter of what the shortest queue should take. */
static void wait_for_replies_to_gather(const struct work *work)
{
    const struct pool *pool = work->pool;
    if (pool->greeting.batch_size || !work->queue.progress.work_done)
        return;
    double pace = (runtime_seconds() - work->queue.progress.started) * pool->limits.workers /
                  (double)work->queue.progress.work_done;
    double microseconds = LONGEST_SLEEP_MICROSECONDS;
    for (const struct pool_worker *each = pool->workers;
         each < pool->workers + pool->limits.workers; each++) {
        uint64_t queued = 0;
        for (uint32_t i = 0; i < each->task_count; i++)
            queued += task_work(each->tasks[i]);
        microseconds = MIN(microseconds, (double)queued * pace * 1e6 / 4);
    }
    if (microseconds >= 1)
        usleep((useconds_t)microseconds);
}

static void work_until_done(void *argument)
{
    struct work *work = argument;
    struct pool *pool = work->pool;
    uint32_t count = pool->limits.workers;
    while (work->queue.progress.files_done < work->queue.progress.file_count && !work->stopped) {
        progress_draw(&work->queue.progress);
        for (uint32_t i = 0; i < count; i++) {
            feed(work, &pool->workers[i]);
            const struct process *child = &pool->workers[i].child;
            work->pipes[2 * i] = (struct pollfd){child->output, POLLIN, 0};
            work->pipes[2 * i + 1] = (struct pollfd){child->errors, POLLIN, 0};
        }
        wait_for_replies_to_gather(work);
        poll(work->pipes, 2 * count + 1, TICK_MILLISECONDS);
        double now = runtime_seconds();
        struct signalfd_siginfo signal;
        if (work->pipes[2 * count].revents &&
            read(work->pipes[2 * count].fd, &signal, sizeof signal) > 0) {
            pool->runtime->interrupted_by = (int)signal.ssi_signo;
            return;
        }
        for (uint32_t i = 0; i < count; i++) {
            bool replied = work->pipes[2 * i].revents, has_errors = work->pipes[2 * i + 1].revents;
            if (replied || has_errors)
                read_from_worker(work, &pool->workers[i], has_errors);
            if (pool->workers[i].task_count)
                enforce_limits(work, &pool->workers[i], !replied, now);
        }
    }
}

void pool_work(struct pool *pool, struct task_file *files, uint32_t file_count, const char *label,
               pool_program_handler *handle, void *context)
{
    struct arena *arena = pool->runtime->arena;
    struct work work = {
        .pool = pool,
        .queue = {arena, pool->shard, pool->limits.workers, .progress = progress_start(label)},
        .handle = handle,
        .context = context,
        .pipes = NEW_ARRAY(arena, struct pollfd, 2 * pool->limits.workers + 1),
    };
    tasks_add_files(&work.queue, files, file_count, pool->greeting.shares);

    sigset_t signals = process_interrupt_signals();
    int signal_pipe = signalfd(-1, &signals, SFD_CLOEXEC);
    work.pipes[2 * pool->limits.workers] = (struct pollfd){signal_pipe, POLLIN, 0};
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    sighandler_t on_broken_pipe = signal(SIGPIPE, SIG_IGN);

    const char *refusal = arena_attempt(arena, work_until_done, &work);

    progress_hide(&work.queue.progress);
    signal(SIGPIPE, on_broken_pipe);
    close(signal_pipe);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    if (refusal)
        refuse(arena, "%s", refusal);
}
