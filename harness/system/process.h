/* Starts other programs, none of which outlives us, however we end. */
#ifndef HARNESS_SYSTEM_PROCESS_H
#define HARNESS_SYSTEM_PROCESS_H

#include "harness/system/runtime.h"

#include <signal.h>

struct process_command {
    string_list arguments;   /* Never seen by a shell. */
    string_list environment; /* NAME=VALUE, on top of ours; a bare NAME removes it. */
    const char *folder;      /* Where it runs, or NULL. */
};

/* A running program with pipes for its three streams, in a process group of its own. */
struct process {
    pid_t pid;
    int input, output, errors;
};

struct process process_start(struct runtime *runtime, const struct process_command *command);

/* Waits for the child, ends whatever it started, closes its pipes and returns its wait status. */
int process_wait(struct runtime *runtime, struct process *child, double *cpu_seconds);
void process_kill(const struct process *child);
bool process_has_ended(const struct process *child);

/* The memory that a process and its descendants have resident, in bytes. */
size_t process_resident_memory(pid_t pid);

struct process_result {
    int status; /* As a shell gives it: 128 and up for a signal. */
    char *output, *errors;
};

/* Runs a program with no input. Its texts come without the last newline. */
struct process_result process_capture(struct runtime *runtime,
                                      const struct process_command *command);

/* Runs a program on our own streams and terminal, and returns its status as a shell gives it. */
int process_run(struct runtime *runtime, const struct process_command *command);

/* The same, but a signal that would end us ends only the program. */
int process_run_forwarding_signals(struct runtime *runtime, const struct process_command *command);

/* Replaces this process with the program. */
_Noreturn void process_exec(struct runtime *runtime, const struct process_command *command);

/* "was killed by signal 11 (Segmentation fault)", or "exited with status 3". */
const char *process_describe_status(struct arena *arena, int wait_status);

/* SIGINT, SIGTERM and SIGHUP, less those that we were told to ignore, as by `nohup`. */
sigset_t process_interrupt_signals(void);

/* Ends every child that is still running. */
void process_end_all(struct runtime *runtime);

#endif
