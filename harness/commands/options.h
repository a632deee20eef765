/* The command line of every command that is written in C. */
#ifndef HARNESS_COMMANDS_OPTIONS_H
#define HARNESS_COMMANDS_OPTIONS_H

#include "harness/history/history_options.h"
#include "harness/pool/run_context.h"

#include <stdio.h>

/* Which commands take an option. */
enum options_command {
    FOR_RUN = 1 << 0,
    FOR_BISECT = 1 << 1,
    FOR_LIST = 1 << 2,
    FOR_REMOVE = 1 << 3,
    FOR_MERGE = 1 << 4,
    FOR_CAPTURE = 1 << 5,
    FOR_GPUS = 1 << 6,
    FOR_REDUCE = 1 << 7,
};

struct options {
    struct run_options run;
    struct history_options history;
    const char *name, *output;
    bool replace, resume, help;
};

/* Refuses a mistaken command line. `arguments` begins after the command's name. */
struct options options_parse(struct arena *arena, enum options_command command,
                             string_list arguments);

void options_print_help(FILE *output, enum options_command command);

#endif
