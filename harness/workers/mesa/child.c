/* A driver that dislikes its GPU may abort, so it is tried where that does no harm. */
#include "harness/workers/mesa/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_ANSWER = 4 * ARENA_MESSAGE_SIZE };

struct mesa_child mesa_child_start(struct arena *arena)
{
    int ends[2];
    fflush(stdout);
    pid_t id = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (id < 0)
        refuse(arena, "cannot start a process: %s", strerror(errno));
    close(ends[id != 0]);
    return (struct mesa_child){id, ends[id == 0]};
}

const char *mesa_child_finish(struct arena *arena, struct mesa_child child, int *status)
{
    char *answer = NEW_ARRAY(arena, char, LONGEST_ANSWER + 1);
    size_t size = 0;
    for (ssize_t count; (count = read(child.answer, answer + size, LONGEST_ANSWER - size)) > 0;)
        size += count;
    close(child.answer);
    waitpid(child.id, status, 0);
    return answer;
}
