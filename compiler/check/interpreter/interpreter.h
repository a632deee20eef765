/* Runs a shader's IR, from any point of the pipeline, on a world. All invocations of the batch
 * go in step under masks, so derivatives and barriers need nothing more. */
#ifndef CHECK_INTERPRETER_INTERPRETER_H
#define CHECK_INTERPRETER_INTERPRETER_H

#include "check/world.h"

struct interpreter_observer;

/* What invocations that are neither helpers nor discarded have done with an instruction. */
enum reach {
    REACH_EXECUTED = 1 << 0,
    /* Only for those that choose: each of the two ways has been taken. */
    REACH_ONE_WAY = 1 << 1,
    REACH_OTHER_WAY = 1 << 2,
};

static inline bool is_choice(unsigned op)
{
    return ir_op_compares(op) || op == IR_BCSEL || op == IR_DISCARD_IF || op == IR_FSAT ||
           op == IR_FABS || op == IR_FMIN || op == IR_FMAX || (op >= IR_IABS && op <= IR_UMAX);
}

struct interpreter_options {
    uint64_t step_limit; /* In instructions, each counted once for the whole batch. */
    uint8_t *reached;    /* NULL, or an enum reach for each instruction. Never cleared. */
    const struct interpreter_observer *observer; /* NULL, except for `--check`. */
};

struct interpreter_result {
    bool ended; /* Otherwise it was cut off, and the world has seen only part of its work. */
    /* A value that is not known steered a branch or an address, or a resource's index was out of
     * range or not uniform. Correct code for this shader may then fault or never end. */
    bool strayed;
    bool broke_barrier; /* Only some of the invocations came to a barrier. */
    bool met_undefined; /* Arithmetic or a store read an undefined value. */
    uint64_t steps;
};

/* Releases what it takes from `arena`, so the world's callbacks must not allocate there. Callbacks
 * for what the shader does not use may be NULL. */
struct interpreter_result interpret(struct arena *arena, const struct ir_shader *shader,
                                    struct world *world, const struct interpreter_options *options);

#endif
