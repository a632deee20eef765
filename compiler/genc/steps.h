/* Follows a program from translation to the end of the optimiser, so that two compilations of it
 * can be compared step by step. */
#ifndef GENC_STEPS_H
#define GENC_STEPS_H

#include "rules/matcher.h"

struct genc_step {
    const char *pass;
    enum stage stage;
    uint64_t hash; /* Of the text of that stage's IR after it. */
    uint32_t size;
    bool changed;
    uint32_t firings_end; /* The firings before this index happened up to its end. */
};

struct genc_firing {
    enum stage stage;
    uint32_t rule, location;
};

struct genc_steps {
    /* Its own, since the optimiser frees all that is allocated during a pass. */
    struct arena arena;
    struct pass_tracer tracer;
    LIST(struct genc_step) list;
    LIST(struct genc_firing) firings;
    struct {
        uint64_t memory_hash, text_hash;
    } latest[STAGE_COUNT];
    const struct ir_program *input; /* As the optimiser got it. */
};

/* Records each turn of a pass and each firing of a rule, until `genc_stop_steps`. What was recorded
 * lasts until the next start. `steps` is all zeros the first time. */
void genc_start_steps(struct genc_steps *steps, struct options *options,
                      struct rule_matcher *matcher);
void genc_stop_steps(struct options *options, struct rule_matcher *matcher);

/* A step of every stage that is no pass. */
void genc_add_step(struct genc_steps *steps, const struct ir_program *program, const char *name);

#endif
