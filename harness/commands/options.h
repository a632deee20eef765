/* The command line of every command that is written in C. */
#ifndef HARNESS_COMMANDS_OPTIONS_H
#define HARNESS_COMMANDS_OPTIONS_H

#include "harness/pool/pool.h"

#include <stdio.h>

/* Which commands take an option. */
enum options_command {
    FOR_RUN = 1 << 0,
    FOR_BISECT = 1 << 1,
    FOR_LIST = 1 << 2,
    FOR_REMOVE = 1 << 3,
    FOR_MERGE = 1 << 4,
    FOR_CAPTURE = 1 << 5,
};

/* What is to compile, and how. */
struct compiler_settings {
    const char *command, *driver; /* With neither, `genc`. */
    string_list skips, options, rules, environment;
    bool check, no_cache;
};

struct corpus_shard {
    uint32_t index, count; /* From 1; both 0 for the whole corpus. */
};

struct options {
    const char *database, *name, *log;
    bool replace, resume, help;
    struct pool_limits limits;
    struct corpus_shard shard;
    struct compiler_settings settings;
    string_list without, tried_rules, only_changed;
    const char *against, *repository, *build, *measure;
    const char *format;
    string_list report_arguments; /* For `compare`, as they were given. */
    string_list operands;
};

/* Refuses a mistaken command line. `arguments` begins after the command's name. */
struct options options_parse(struct arena *arena, enum options_command command,
                             string_list arguments);

/* Arguments that `options_parse` would turn into these settings again. */
string_list compiler_settings_arguments(struct arena *arena,
                                        const struct compiler_settings *settings);

void options_print_help(FILE *output, enum options_command command);

#endif
