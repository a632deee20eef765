/* Starts other programs, none of which outlives us, however we end. */
#ifndef HARNESS_SYSTEM_PROCESS_H
#define HARNESS_SYSTEM_PROCESS_H

#include "harness/system/runtime.h"

#include <signal.h>

struct command {
    string_list arguments;   /* Never seen by a shell. */
    string_list environment; /* NAME=VALUE, on top of ours; a bare NAME removes it. */
    const char *folder;      /* Where it runs, or NULL. */
};

/* A running program with pipes for its three streams, in a process group of its own. */
struct child {
    pid_t pid;
    int input, output, errors;
};

struct child child_start(struct session *session, const struct command *command);

/* Waits for the child, ends whatever it started, closes its pipes and returns its wait status. */
int child_wait(struct session *session, struct child *child, double *cpu_seconds);
void child_kill(const struct child *child);
bool child_has_ended(const struct child *child);

/* The memory that a process and its descendants have resident, in bytes. */
size_t resident_memory(pid_t pid);

struct outcome {
    int status; /* As a shell gives it: 128 and up for a signal. */
    char *output, *errors;
};

/* Runs a program with no input. Its texts come without the last newline. */
struct outcome command_capture(struct session *session, const struct command *command);

/* Runs a program on our own streams and terminal, and returns its status as a shell gives it. */
int command_run(struct session *session, const struct command *command);

/* The same, but a signal that would end us ends only the program. */
int command_outlast(struct session *session, const struct command *command);

/* Becomes the program. */
_Noreturn void command_become(struct session *session, const struct command *command);

/* "was killed by signal 11 (Segmentation fault)", or "exited with status 3". */
const char *describe_ending(struct arena *arena, int wait_status);

/* SIGINT, SIGTERM and SIGHUP, less those that we were told to ignore, as by `nohup`. */
sigset_t interrupting_signals(void);

/* Ends every child that is still running. */
void end_children(struct session *session);

#endif
