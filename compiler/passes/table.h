/* The pass table, which drives the order, skipping, dumping, validating and timing. */
#ifndef PASSES_TABLE_H
#define PASSES_TABLE_H

#include "passes/pass.h"

enum pass_phase {
    PHASE_START,   /* Once. */
    PHASE_OUTPUTS, /* Whenever the next stage may have come to read less. */
    PHASE_LOOP,    /* Round and round, until none changes anything. */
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

#endif
