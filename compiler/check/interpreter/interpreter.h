/* Runs a shader's IR, from any point of the pipeline, on a world. All invocations of the batch
 * go in step under masks, so derivatives and barriers need nothing more. */
#ifndef CHECK_INTERPRETER_INTERPRETER_H
#define CHECK_INTERPRETER_INTERPRETER_H

#include "check/interpreter/guards.h"
#include "check/interpreter/roundings.h"
#include "check/interpreter/trace.h"
#include "ir/world.h"

enum { NARROWEST_SUBGROUP = 8 };

struct interpreter_observer;

struct interpreter_options {
    uint64_t step_limit; /* In instructions, each counted once for the whole batch. */
    /* The rest are for `--check`, and may be NULL. */
    const struct interpreter_observer *observer;
    struct interpreter_coverage *coverage; /* Added to, never cleared. */
    struct interpreter_trace *trace;
    struct interpreter_roundings *roundings;
};

struct interpreter_result {
    bool ended;      /* Otherwise it was cut off, and the world has seen only part of its work. */
    bool is_endless; /* It was cut off in a loop that is certain never to end. */
    /* A value that is not known steered a branch or an address, or a resource's index was out of
     * range or not uniform. Correct code for this shader may then fault or never end. */
    bool unpredictable;
    bool broke_barrier; /* Only some of the invocations came to a barrier. */
    bool met_undefined; /* Arithmetic or a store read an undefined value. */
    /* Undefined behaviour, which is looked for only where rounding is bounded: in the source. */
    bool left_domain; /* An operation had operands for which the language gives no result. */
    bool tested_undefined_nan; /* After that, `x != x` met a NaN that the language leaves open. */
    bool out_of_range;         /* An index or an address was outside its array or buffer. */
    /* What only other threads could see, summed over the invocations. A fence is a memory barrier
     * that has a write to a buffer or image between it and the one before. */
    uint64_t volatile_accesses, fences;
    bool has_interlock;
    uint64_t unlocked_writes; /* Those outside an interlock's critical section. */
    uint64_t steps;
};

/* Releases what it takes from `arena`, so the world's callbacks must not allocate there. Callbacks
 * for what the shader does not use may be NULL. */
struct interpreter_result interpreter_run(struct arena *arena, const struct ir_shader *shader,
                                          struct world *world,
                                          const struct interpreter_options *options);

/* Whether all that decides a loop's exits stays the same from its second iteration on, so that any
 * input which gets that far keeps it going for ever. */
bool interpreter_loop_stalls(struct arena *arena, const struct ir_shader *shader,
                             const ir_ref *partners, ir_ref loop);

#endif
