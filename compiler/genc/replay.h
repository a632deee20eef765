/* Optimises a program again and stops part of the way, so that `--check` can find the culprit. */
#ifndef GENC_REPLAY_H
#define GENC_REPLAY_H

#include "passes/passes.h"

struct genc_replay {
    struct arena *arena;
    const struct pass_optimiser *optimiser;
    const struct ir_program *source;
};

/* As `check_subject.replay`; `context` is a struct genc_replay. A step is a run of a pass before
 * any rule fires in it, or one firing of a rule. */
const struct ir_program *genc_replay_steps(void *context, uint32_t steps, const char **last_step);

#endif
