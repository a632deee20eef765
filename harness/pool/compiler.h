/* A compiler that can be measured: some build of `genc`, Mesa, or anybody's command. */
#ifndef HARNESS_POOL_COMPILER_H
#define HARNESS_POOL_COMPILER_H

#include "harness/system/git.h"

/* What is to compile, and how. */
struct compiler_settings {
    const char *command, *driver; /* With neither, `genc`. */
    string_list skips, options, rules, environment;
    bool check, no_cache;
};

struct compiler {
    struct compiler_settings settings;
    const char *genc;   /* Used if the settings name neither a command nor a driver. */
    const char *folder; /* Where it runs, and is then given absolute paths; NULL for here. */
    struct git_state source;
    const char *subject; /* Of the commit, or NULL. */
};

/* The compiler as it is built now. `repository` is that of one that is not ours, or NULL. */
struct compiler compiler_current(struct runtime *runtime, const struct compiler_settings *settings,
                                 const char *repository);

/* The settings as options, which `shaderstat run` and our workers spell alike. */
string_list compiler_settings_arguments(struct arena *arena,
                                        const struct compiler_settings *settings);

/* What to tell a user whose build has no Mesa worker. */
extern const char compiler_without_mesa[];

bool compiler_is_genc(const struct compiler_settings *settings);

/* Prints the log lines of the files that are added to its arguments. */
struct process_command compiler_log_command(struct runtime *runtime,
                                            const struct compiler *compiler);

/* Refuses, in genc's words, a pass, rule or option that it does not take. */
void compiler_check_settings(struct runtime *runtime, const struct compiler *compiler);

/* Speaks the worker protocol. */
struct process_command compiler_worker_command(struct runtime *runtime,
                                               const struct compiler *compiler);

/* The options that can change the code, one a line. */
const char *compiler_options_text(struct arena *arena, const struct compiler *compiler);

/* A hash of the program's file, so far as we can tell which that is; otherwise 0. */
uint64_t compiler_hash(struct runtime *runtime, const struct compiler *compiler);

#endif
