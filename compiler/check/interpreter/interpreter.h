/* Runs a shader's IR, from any point of the pipeline, on a world. All invocations of the batch
 * go in step under masks, so derivatives and barriers need nothing more. */
#ifndef CHECK_INTERPRETER_INTERPRETER_H
#define CHECK_INTERPRETER_INTERPRETER_H

#include "check/world.h"

struct interpreter_observer;

struct interpreter_options {
    uint64_t step_limit; /* In instructions, each counted once for the whole batch. */
    /* NULL, or an entry for each instruction, set to 1 if an invocation that is neither a helper
     * nor discarded executes it. Never cleared. */
    uint8_t *reached;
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
