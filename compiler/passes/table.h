/* The pass table, which drives the order, skipping, dumping, validating and timing. */
#ifndef PASSES_TABLE_H
#define PASSES_TABLE_H

#include "passes/pass.h"

enum pass_phase {
    PHASE_START,   /* Once. */
    PHASE_OUTPUTS, /* Whenever the next stage may have come to read less. */
    PHASE_LOOP,    /* Repeated until none changes anything. */
    PHASE_INPUTS,  /* Once the stage before has been through the loop. */
    PHASE_LOWER,   /* Once; a change sends the shader through the loop again. */
    PHASE_FINISH,  /* Once. */
};

struct pass_row {
    const char *name;
    bool (*run)(struct pass *pass);
    enum pass_phase phase;
    enum rule_set rules;
    const char *summary;
    bool required;
};

extern const struct pass_row pass_table[];

/* The passes of the loop only ever make a shader simpler; a rule under trial need not. */
enum { PASS_MAX_ROUNDS = 64 };

/* A sweep takes each stage in turn through all the steps that belong to it. */
enum pass_sweep {
    SWEEP_BACKWARDS, /* Last stage first, so that none spends time on an output that is not read. */
    SWEEP_FORWARDS,  /* Constants cross to the next stage, which may leave more outputs unread. */
    SWEEP_FINAL,     /* Last stage first again. */
    SWEEP_COUNT,
};

/* One run of a phase. A dump names the step in which it was made. */
struct pass_step {
    const char *name;
    enum pass_sweep sweep;
    enum pass_phase phase;
    bool only_after_change; /* It runs only if the step before it changed the shader. */
};

enum { PASS_STEP_COUNT = 10 };
extern const struct pass_step pass_steps[PASS_STEP_COUNT];

#endif
