/* Prints IR for `--dump`, with all that is needed to take up the compilation from there.
 *
 * The text that people read is that of ir/text.h. The rest is in comments that start with `#:`,
 * which passes/ir_file.h reads back and docs/contributor/ir.md describes. */
#ifndef PASSES_DUMP_H
#define PASSES_DUMP_H

#include "passes/table.h"

#include <stdio.h>

#define PASS_DIRECTIVE "#: " /* Starts a line that is meant for the reader. */
#define PASS_CONTEXT "#:| "  /* Starts a line of IR that the user did not ask to see. */

enum pass_progress { PASS_NOT_STARTED, PASS_UNDER_WAY, PASS_FINISHED };

/* The run of a pass that has just changed a shader. */
struct pass_position {
    enum stage stage;
    unsigned step, round, pass; /* `step` indexes pass_steps, and `pass` pass_table. */
};

/* The members of struct pass that last from one pass to the next. */
struct pass_stage_state {
    bool as_written; /* A person wrote or edited the shader, and so the others are not set. */
    bool settled;
    enum rule_set last_rules;
    bool *was_shared;
    uint32_t count; /* Of `was_shared`. */
};

/* False too if the shader has been lowered since the state was read, as an edited dump may be. */
static inline bool pass_state_has_rules(const struct pass_stage_state *state,
                                        const struct ir_shader *shader)
{
    return state->last_rules != RULES_NONE && state->count == shader->count;
}

struct pass_checkpoint {
    enum pass_progress progress;
    struct pass_position position; /* While under way. */
    struct pass_stage_state stages[STAGE_COUNT];
};

/* The dumps that hold a whole program, in the order in which one compilation prints them. */
enum pass_dump_kind { DUMP_LOWERING, DUMP_INPUT, DUMP_PASSES, DUMP_FINAL, DUMP_KIND_COUNT };
extern const char *const pass_dump_kinds[DUMP_KIND_COUNT];

/* A program before `--dump input`: as translated, or part of the way through lowering. */
void pass_dump_lowering(struct arena *arena, FILE *file, const struct ir_program *program);

void pass_dump_input(struct arena *arena, FILE *file, const struct ir_program *program);
void pass_dump_final(struct arena *arena, FILE *file, const struct ir_program *program);

/* What the steps of one program have printed so far. It starts as all zeros. */
struct pass_dump_history {
    bool started;
    uint64_t hashes[STAGE_COUNT];
};

/* The shader that a pass has changed. Other stages are printed as context, unless they are as this
 * function last printed them. */
void pass_dump_step(struct arena *arena, FILE *file, struct pass_dump_history *history,
                    const struct ir_program *program, const struct pass_checkpoint *checkpoint);

/* A hash of IR text that ignores spacing and comments. It tells whether a dump has been edited. */
uint32_t pass_text_digest(struct arena *arena, const char *text, size_t length);

#endif
