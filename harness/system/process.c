/* Starts other programs. The kernel kills a child when we die, but not the child's own children:
 * a build's compilers, or a driver behind a script. So each child leads a process group, and a
 * watchdog process, which learns of our death from a closed pipe, kills the groups. */
#include "harness/system/process.h"

#include "harness/system/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128, GRACE_MICROSECONDS = 100000 };

/* Reads each child's process group from the pipe, and its negative when the child has ended. When
 * the pipe closes, kills the groups that are left. */
static _Noreturn void run_watchdog(struct arena *arena, int group_pipe)
{
    setsid();
    dup2(group_pipe, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    LIST(pid_t) groups = {0};
    for (pid_t group; read(STDIN_FILENO, &group, sizeof group) == sizeof group;) {
        if (group > 0)
            *APPEND(arena, groups) = group;
        for (uint32_t i = 0; i < groups.count; i++)
            if (groups.items[i] == -group)
                groups.items[i] = groups.items[--groups.count];
    }
    if (groups.count) {
        /* SIGTERM first, so that compilers remove their temporary files. */
        for (uint32_t i = 0; i < groups.count; i++)
            killpg(groups.items[i], SIGTERM);
        usleep(GRACE_MICROSECONDS);
        for (uint32_t i = 0; i < groups.count; i++)
            killpg(groups.items[i], SIGKILL);
    }
    _exit(0);
}

static void make_pipe(struct arena *arena, int ends[2])
{
    if (pipe2(ends, O_CLOEXEC) < 0)
        refuse(arena, "cannot make a pipe: %s", strerror(errno));
}

static pid_t make_process(struct arena *arena)
{
    fflush(stdout);
    pid_t pid = fork();
    if (pid < 0)
        refuse(arena, "cannot start a process: %s", strerror(errno));
    return pid;
}

static void start_watchdog(struct runtime *runtime)
{
    int group_pipe[2];
    make_pipe(runtime->arena, group_pipe);
    runtime->watchdog = make_process(runtime->arena);
    if (!runtime->watchdog)
        run_watchdog(runtime->arena, group_pipe[0]);
    close(group_pipe[0]);
    runtime->watchdog_pipe = group_pipe[1];
}

static void tell_watchdog(const struct runtime *runtime, pid_t group)
{
    if (write(runtime->watchdog_pipe, &group, sizeof group) < 0)
        perror("shaderstat: the watchdog process is gone");
}

void process_end_all(struct runtime *runtime)
{
    if (!runtime->watchdog)
        return;
    close(runtime->watchdog_pipe);
    waitpid(runtime->watchdog, NULL, 0);
    runtime->watchdog = 0;
}

static _Noreturn void execute(struct arena *arena, const struct process_command *command)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    for (uint32_t i = 0; i < command->environment.count; i++)
        putenv((char *)command->environment.items[i]);
    string_list arguments = {0};
    strings_extend(arena, &arguments, command->arguments);
    *APPEND(arena, arguments) = NULL;
    if (!command->folder || chdir(command->folder) == 0)
        execvp(arguments.items[0], (char *const *)arguments.items);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments.items[0], strerror(errno));
    _exit(EXIT_CANNOT);
}

struct process process_start(struct runtime *runtime, const struct process_command *command)
{
    if (!runtime->watchdog)
        start_watchdog(runtime);
    int input[2], output[2], errors[2];
    make_pipe(runtime->arena, input);
    make_pipe(runtime->arena, output);
    make_pipe(runtime->arena, errors);
    pid_t pid = make_process(runtime->arena);
    if (!pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setpgid(0, 0);
        tell_watchdog(runtime, getpid());
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        dup2(errors[1], STDERR_FILENO);
        execute(runtime->arena, command);
    }
    /* Also here, since either process may run first. */
    setpgid(pid, pid);
    close(input[0]);
    close(output[1]);
    close(errors[1]);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    return (struct process){pid, input[1], output[0], errors[0]};
}

void process_kill(const struct process *child)
{
    killpg(child->pid, SIGKILL);
}

int process_wait(struct runtime *runtime, struct process *child, double *cpu_seconds)
{
    /* The group is killed before the child is reaped, so that its id cannot have been reused. */
    siginfo_t ignored;
    waitid(P_PID, child->pid, &ignored, WEXITED | WNOWAIT);
    process_kill(child);
    tell_watchdog(runtime, -child->pid);
    int status = 0;
    struct rusage usage = {0};
    wait4(child->pid, &status, 0, &usage);
    if (cpu_seconds)
        *cpu_seconds += (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                        (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
    if (child->input >= 0)
        close(child->input);
    close(child->output);
    close(child->errors);
    *child = (struct process){0, -1, -1, -1};
    return status;
}

static bool read_process_file(pid_t pid, const char *name, char *text, size_t size)
{
    snprintf(text, size, "/proc/%d/task/%d/%s", pid, pid, name);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, size - 1);
    close(file);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

size_t process_resident_memory(pid_t pid)
{
    char text[1024];
    size_t bytes = 0;
    if (read_process_file(pid, "statm", text, sizeof text))
        bytes = strtoul(strchrnul(text, ' '), NULL, 10) * getpagesize();
    if (read_process_file(pid, "children", text, sizeof text))
        for (char *next = text; (pid = (pid_t)strtol(next, &next, 10));)
            bytes += process_resident_memory(pid);
    return bytes;
}

static int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? SIGNAL_STATUS + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

static char *take_text(struct arena *arena, struct buffer *buffer)
{
    size_t length = buffer->size - (buffer->size && buffer->data[buffer->size - 1] == '\n');
    char *text = arena_string(arena, length ? buffer->data : "", length);
    buffer_free(buffer);
    return text;
}

bool process_has_ended(const struct process *child)
{
    siginfo_t ending = {0};
    waitid(P_PID, child->pid, &ending, WEXITED | WNOWAIT | WNOHANG);
    return ending.si_pid != 0;
}

struct process_result process_capture(struct runtime *runtime,
                                      const struct process_command *command)
{
    enum { POLL_MILLISECONDS = 200 };
    struct process child = process_start(runtime, command);
    close(child.input);
    child.input = -1;
    struct buffer texts[2] = {0};
    struct pollfd pipes[2] = {{child.output, POLLIN, 0}, {child.errors, POLLIN, 0}};
    /* A build may leave a server behind that holds the pipes open. */
    for (bool ended = false; !ended && (pipes[0].fd >= 0 || pipes[1].fd >= 0);) {
        poll(pipes, 2, POLL_MILLISECONDS);
        ended = process_has_ended(&child);
        for (int i = 0; i < 2; i++)
            if (pipes[i].fd >= 0 && !buffer_read(&texts[i], pipes[i].fd, SIZE_MAX))
                pipes[i].fd = -1;
    }
    struct process_result outcome = {.status = shell_status(process_wait(runtime, &child, NULL))};
    outcome.output = take_text(runtime->arena, &texts[0]);
    outcome.errors = take_text(runtime->arena, &texts[1]);
    return outcome;
}

sigset_t process_interrupt_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    return set;
}

static pid_t start_in_foreground(struct runtime *runtime, const struct process_command *command)
{
    pid_t pid = make_process(runtime->arena);
    if (!pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execute(runtime->arena, command);
    }
    return pid;
}

int process_run(struct runtime *runtime, const struct process_command *command)
{
    int status = 0;
    waitpid(start_in_foreground(runtime, command), &status, 0);
    return shell_status(status);
}

int process_run_forwarding_signals(struct runtime *runtime, const struct process_command *command)
{
    sigset_t signals = process_interrupt_signals();
    sigaddset(&signals, SIGCHLD);
    /* They stay blocked afterwards: the one that ended the program may still be pending for us. */
    sigprocmask(SIG_BLOCK, &signals, NULL);
    pid_t pid = start_in_foreground(runtime, command);
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        siginfo_t sent;
        /* One from the terminal has reached the program already. */
        if (sigwaitinfo(&signals, &sent) > 0 && sent.si_signo != SIGCHLD &&
            sent.si_code != SI_KERNEL)
            kill(pid, sent.si_signo);
    }
    return shell_status(status);
}

void process_exec(struct runtime *runtime, const struct process_command *command)
{
    execute(runtime->arena, command);
}

const char *process_describe_status(struct arena *arena, int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return arena_format(arena, "exited with status %d", WEXITSTATUS(wait_status));
    return arena_format(arena, "was killed by signal %d (%s)", WTERMSIG(wait_status),
                        strsignal(WTERMSIG(wait_status)));
}
