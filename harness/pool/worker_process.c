/* Starts the workers of a pool, reads their greetings, and ends them. */
#include "harness/pool/worker_process.h"

#include "harness/workers/records.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { START_SECONDS = 60, EXIT_SECONDS = 10 };

const char *pool_worker_stderr_tail(struct arena *arena, const struct pool_worker *worker)
{
    size_t length = worker->stderr_tail.size;
    while (length && worker->stderr_tail.data[length - 1] == '\n')
        length--;
    return length ? arena_string(arena, worker->stderr_tail.data, length) : "";
}

void pool_worker_launch(struct pool *pool, struct pool_worker *worker)
{
    worker->child = process_start(pool->runtime, &pool->command);
    fcntl(worker->child.output, F_SETPIPE_SZ, PIPE_BYTES);
    worker->replies.size = worker->checked = worker->stderr_tail.size = 0;
}

int pool_worker_reap(struct pool *pool, struct pool_worker *worker)
{
    process_kill(&worker->child);
    buffer_read(&worker->stderr_tail, worker->child.errors, PIPE_BYTES);
    return process_wait(pool->runtime, &worker->child, &pool->cpu_seconds);
}

/* Returns false at the end of the replies, or at the deadline. */
static bool await_replies(struct pool_worker *worker, double deadline)
{
    struct pollfd pipes[] = {{worker->child.output, POLLIN, 0}, {worker->child.errors, POLLIN, 0}};
    while (!pipes[0].revents && runtime_seconds() < deadline) {
        poll(pipes, 2, TICK_MILLISECONDS);
        if (pipes[1].revents && !buffer_read(&worker->stderr_tail, pipes[1].fd, PIPE_BYTES))
            pipes[1].fd = -1;
    }
    return pipes[0].revents && buffer_read(&worker->replies, pipes[0].fd, PIPE_BYTES);
}

int pool_worker_await_exit(struct pool *pool, struct pool_worker *worker)
{
    double deadline = runtime_seconds() + EXIT_SECONDS;
    while (!process_has_ended(&worker->child) && runtime_seconds() < deadline) {
        buffer_read(&worker->stderr_tail, worker->child.errors, PIPE_BYTES);
        usleep(250);
    }
    return pool_worker_reap(pool, worker);
}

static enum record_state read_greeting(struct arena *arena, struct pool_worker *worker,
                                       struct pool_greeting *greeting)
{
    const struct buffer *replies = &worker->replies;
    size_t offset = strlen(PROTOCOL_GREETING);
    if (memcmp(replies->data, PROTOCOL_GREETING, MIN(offset, replies->size)) != 0)
        return RECORD_IS_DAMAGED;
    if (replies->size < offset)
        return RECORD_IS_PARTIAL;
    *greeting = (struct pool_greeting){.compiler = ""};
    for (struct record record;;) {
        enum record_state state = record_next(replies->data, replies->size, &offset, &record);
        if (state != RECORD_IS_WHOLE)
            return state;
        if (record.tag == RECORD_COMPILER)
            greeting->compiler = arena_string(arena, record.payload, record.size);
        else if (record.tag == RECORD_BUILD)
            greeting->build_hash = record_hash(&record);
        else if (record.tag == RECORD_PROPERTY)
            *APPEND(arena, greeting->properties) =
                (struct worker_property){arena_format(arena, "%s", record.payload),
                                         arena_format(arena, "%s", record_second_text(&record))};
        else if (record.tag == RECORD_RULE)
            *APPEND(arena, greeting->rules) = arena_string(arena, record.payload, record.size);
        else if (record.tag == RECORD_BATCH)
            greeting->batch_size = MIN(record_u32(&record, 0), QUEUE_LENGTH);
        else if (record.tag == RECORD_SHARES)
            greeting->shares = true;
        else if (record.tag == RECORD_TAKES_SETTINGS)
            greeting->takes_settings = true;
        else if (record.tag == RECORD_READY)
            break;
    }
    buffer_drop_front(&worker->replies, offset);
    return RECORD_IS_WHOLE;
}

struct pool_greeting pool_worker_await_greeting(struct pool *pool, struct pool_worker *worker)
{
    struct arena *arena = pool->runtime->arena;
    const char *program = pool->command.arguments.items[0];
    double deadline = runtime_seconds() + START_SECONDS;
    struct pool_greeting greeting;
    while (await_replies(worker, deadline)) {
        enum record_state state = read_greeting(arena, worker, &greeting);
        if (state == RECORD_IS_WHOLE)
            return greeting;
        if (state == RECORD_IS_DAMAGED)
            refuse(arena, "%s does not speak this version of the worker protocol", program);
    }
    int status = pool_worker_await_exit(pool, worker);
    const char *errors = pool_worker_stderr_tail(arena, worker);
    if (WIFEXITED(status) && *errors)
        refuse(arena, "%s", errors);
    refuse(arena, "%s %s as it started%s%s", program, process_describe_status(arena, status),
           *errors ? ":\n" : "", errors);
}

void pool_start(struct pool *pool)
{
    pool->workers = NEW_ARRAY(pool->runtime->arena, struct pool_worker, pool->limits.workers);
    for (uint32_t i = 0; i < pool->limits.workers; i++)
        pool_worker_launch(pool, &pool->workers[i]);
    for (uint32_t i = 0; i < pool->limits.workers; i++)
        pool->greeting = pool_worker_await_greeting(pool, &pool->workers[i]);
    fputs(pool_worker_stderr_tail(pool->runtime->arena, pool->workers), stderr);
    if (pool->workers->stderr_tail.size)
        fputc('\n', stderr);
}

void pool_stop(struct pool *pool)
{
    struct arena *arena = pool->runtime->arena;
    for (uint32_t i = 0; i < pool->limits.workers; i++) {
        struct pool_worker *worker = &pool->workers[i];
        if (worker->child.pid && (worker->task_count || !pool->greeting.compiler))
            pool_worker_reap(pool, worker);
        if (worker->child.pid)
            close(worker->child.input);
        worker->child.input = -1;
        worker->stderr_tail.size = 0;
    }
    for (uint32_t i = 0; i < pool->limits.workers; i++) {
        struct pool_worker *worker = &pool->workers[i];
        if (worker->child.pid) {
            int status = pool_worker_await_exit(pool, worker);
            const char *errors = pool_worker_stderr_tail(arena, worker);
            fprintf(stderr, "%s%s", errors, *errors ? "\n" : "");
            if (status)
                fprintf(stderr, "a worker %s after its last program\n",
                        process_describe_status(arena, status));
            pool->unclean_exit |= status != 0;
        }
        buffer_free(&worker->replies);
        buffer_free(&worker->stderr_tail);
    }
}
