/* Talks to a git command over pipes. Each answer is read before the next request is sent, so
 * neither side can block the other. */
#include "harness/system/git_batch.h"

#include "harness/system/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

void git_batch_start(struct git_batch *batch, struct runtime *runtime,
                     const struct process_command *command)
{
    *batch = (struct git_batch){runtime, process_start(runtime, command), NULL};
    fcntl(batch->process.output, F_SETFL, 0);
    batch->answers = fdopen(fcntl(batch->process.output, F_DUPFD_CLOEXEC, 0), "r");
    if (!batch->answers)
        refuse(runtime->arena, "cannot read from git: %s", strerror(errno));
}

static const char *take_errors(struct git_batch *batch)
{
    struct buffer errors = {0};
    buffer_read(&errors, batch->process.errors, SIZE_MAX);
    const char *text = arena_string(batch->runtime->arena, errors.data, errors.size);
    buffer_free(&errors);
    return text;
}

void git_batch_ask(struct git_batch *batch, const char *request, char end)
{
    /* Warnings would otherwise fill the pipe in time. */
    if (!process_has_ended(&batch->process))
        take_errors(batch);
    /* If git has ended, the answer is missing, which says so. */
    sighandler_t before = signal(SIGPIPE, SIG_IGN);
    dprintf(batch->process.input, "%s%c", request, end);
    signal(SIGPIPE, before);
}

const char *git_batch_field(struct git_batch *batch, char end)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&line, &capacity, end, batch->answers);
    const char *field = length > 0 && line[length - 1] == end
                            ? arena_string(batch->runtime->arena, line, length - 1)
                            : NULL;
    free(line);
    return field;
}

const char *git_batch_stop(struct git_batch *batch)
{
    if (!batch->answers)
        return "";
    const char *errors = take_errors(batch);
    fclose(batch->answers);
    batch->answers = NULL;
    process_kill(&batch->process);
    process_wait(batch->runtime, &batch->process, NULL);
    return errors;
}
