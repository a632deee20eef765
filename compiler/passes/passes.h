/* The optimiser as the rest of the compiler sees it. Its input and output are any valid IR. */
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "ir/ir.h"
#include "support/options.h"

#include <stdio.h>

enum { PASS_MAX_COUNT = 40 };

struct rule_matcher;

/* Sums over any number of programs, by the pass's number. */
struct pass_times {
    uint64_t nanoseconds[PASS_MAX_COUNT], runs[PASS_MAX_COUNT], changes[PASS_MAX_COUNT];
};

/* Sees the program after each step: one run of a pass that changed the shader of `stage`.
 * Returning false ends the optimisation there. */
typedef bool pass_observer(void *argument, const struct ir_program *program, enum stage stage,
                           const char *pass);

/* Only `options` is required. */
struct pass_optimiser {
    const struct options *options;
    struct rule_matcher *rules;
    FILE *dump; /* Where the IR of `options->dumped` goes; standard output if NULL. */
    struct pass_times *times;
    pass_observer *observe;
    void *observer_argument;
};

/* Optimises every shader of the program in place, from its checkpoint if it has one. With
 * `options->validate`, a pass that leaves invalid IR is refused by name. */
void pass_optimise_program(struct arena *arena, const struct pass_optimiser *optimiser,
                           struct ir_program *program);

/* Runs one pass once, on every shader that it suits. Returns whether it changed any. */
bool pass_run_named(struct arena *arena, const struct pass_optimiser *optimiser,
                    struct ir_program *program, const char *name);

/* Passes are numbered from 0, in the order in which they first run. */
unsigned pass_count(void);
const char *pass_name(unsigned pass);
const char *pass_summary(unsigned pass);
bool pass_can_be_skipped(unsigned pass);

/* The pass's number, or -1. */
int pass_find(const char *name);

void pass_print_times(FILE *file, const struct pass_times *times);

#endif
