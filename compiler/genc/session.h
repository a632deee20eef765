/* What `genc` was asked to do, and what it keeps from one program to the next. */
#ifndef GENC_SESSION_H
#define GENC_SESSION_H

#include "genc/steps.h"
#include "harness/workers/worker.h"
#include "input/input.h"
#include "input/permutations.h"
#include "passes/passes.h"
#include "rules/matcher.h"
#include "support/stopwatch.h"

enum genc_task {
    TASK_COMPILE,
    TASK_SERVE,
    TASK_SOURCES,
    TASK_TEST,
    TASK_PROVE,
    TASK_ESTIMATE,
    TASK_DISASSEMBLE
};

struct genc_session {
    struct arena lasting, scratch;
    enum genc_task task;
    char **operands;
    int operand_count;
    struct options options;
    struct input_options input;
    struct input_variation variation;
    struct rule_table rule_table;
    struct pass_optimiser optimiser;
    const char *binary_folder;
    const char *chosen_program;      /* The suffix of the only one to compile, or NULL. */
    LIST(const char *) code_options; /* --skip, --rule and --option, as they were typed. */
    bool check, audit;
    bool compiled_any;
    struct stopwatch stopwatch;
    struct pass_times pass_times;
    struct genc_steps steps;
};

/* Fills in the session from the command line. A mistake is refused, in `lasting`. */
void genc_read_arguments(struct genc_session *session, int count, char **arguments);

/* A `worker_compiler`'s function; `context` is the session. */
void genc_compile_file(void *context, const char *path, const struct input_settings *settings,
                       struct result_sink *sink);

#endif
