/* Rebuilds a shader: one forward walk copies its live instructions through the builder into a new
 * array. A pass steps in with a visitor, which builds something else for the ones that it rewrites.
 *
 * Invariant: when the walk reaches an old instruction, `map` holds, for each of its sources, a new
 * value that is in scope and equal to it there. Floating values are the exception: they are made
 * when first wanted, so that a pass may skip, repeat or reorder any part of the old shader.
 *
 * On its own the walk drops dead code, trivial phis, constant branches and what follows an
 * unconditional break, gives undefined operands a convenient value, and uses what a condition says
 * about the arm that it guards:
 *
 *     %c = ieq %i, 2                %c = ieq %i, 2
 *     if %c                   ->    if %c
 *         %a = iadd %i, 1               store_memory 1, 0, 3
 *         store_memory 1, 0, %a     end_if
 *     end_if
 *
 * Within the arm %i maps to the constant 2, so the builder folds %a. After it, %i maps to its copy
 * again.
 *
 * Most instructions have been seen by the same rules before, and are only copied and numbered. A
 * value that changes, or loses all uses but one, is dirty for REBUILD_DIRTY_LEVELS levels: its
 * users are offered to the rules again, then theirs, each with one level less.
 *
 * What a visitor or a rule builds gets the source location of the instruction that it replaces. */
#ifndef PASSES_REBUILD_H
#define PASSES_REBUILD_H

#include "ir/builder.h"
#include "passes/pass.h"

enum { REBUILD_DIRTY_LEVELS = 4 };

struct rebuild;

/* Sees each live instruction, `if` and `loop`, but no phi and no floating value. Returns where the
 * walk goes on if it has dealt with `at`, otherwise IR_NONE. */
typedef ir_ref rebuild_visitor(struct rebuild *rebuild, ir_ref at);

/* An old value that a condition has made a constant in this arm, and what it maps to outside. */
struct rebuild_assumption {
    ir_ref old, elsewhere;
};

struct rebuild {
    struct pass *pass;
    struct ir_shader old;
    const uint32_t *uses; /* This and `structure` describe the old shader. */
    const struct pass_structure *structure;
    struct ir_builder builder;
    ir_ref *map;
    /* By old value: how many levels of its users must be offered to the rules again. */
    uint8_t *dirty_levels;
    const bool *was_shared;
    bool all_new; /* The last rebuild had other rules, or there was none. */
    rebuild_visitor *visit;
    void *state;
    const ir_ref *anchors; /* See `rebuild_moved`. */
    ir_ref *first_anchored, *next_anchored;
    struct rebuild_loop_exits *exits;
    LIST(struct rebuild_assumption) assumptions;
    bool unreachable; /* The current arm or body has ended in an unconditional break. */
};

/* Returns whether anything was simplified. */
bool rebuild_shader(struct pass *pass, rebuild_visitor *visit, void *state);

/* Moves each instruction that has an anchor to just before it. Those that share an anchor keep
 * their order. An anchor is a live instruction that does not move, or the end of an arm. */
void rebuild_moved(struct pass *pass, const ir_ref *anchors);

/* The same for anchors that lie earlier. Sources that come after the anchor move along. */
void rebuild_hoisted(struct pass *pass, ir_ref *anchors);

/* The two halves of `rebuild_shader`, for a pass with a walk of its own. */
void rebuild_start(struct rebuild *rebuild, struct pass *pass);
bool rebuild_finish(struct rebuild *rebuild);

void rebuild_range(struct rebuild *rebuild, ir_ref from, ir_ref to);

/* Copies one instruction, or a whole `if` or `loop`, and returns the position after it. */
ir_ref rebuild_one(struct rebuild *rebuild, ir_ref at);

/* Copies an instruction that is no marker or phi. */
void rebuild_instruction(struct rebuild *rebuild, ir_ref at);

/* Copies the `break_if` at `at`, with a new condition. */
void rebuild_break(struct rebuild *rebuild, ir_ref at, ir_ref condition);

ir_ref rebuild_floating(struct rebuild *rebuild, ir_ref old);

/* The new value for an old one. */
static inline ir_ref rebuilt(struct rebuild *rebuild, ir_ref old)
{
    return rebuild->map[old] || !old ? rebuild->map[old] : rebuild_floating(rebuild, old);
}

static inline ir_ref rebuilt_source(struct rebuild *rebuild, ir_ref at, unsigned which)
{
    return rebuilt(rebuild, ir_source(&rebuild->old, &rebuild->old.insts[at], which));
}

/* For a pass that builds the work of another old instruction than the one that it is visiting. */
static inline void rebuild_locate(struct rebuild *rebuild, ir_ref old)
{
    rebuild->builder.location = rebuild->old.insts[old].location;
}

/* An undef of any size will do. */
static inline void rebuild_define(struct rebuild *rebuild, ir_ref old, ir_ref value)
{
    if (rebuild->builder.shader->insts[value].op == IR_UNDEF)
        value = ir_sized_undef(&rebuild->builder, rebuild->old.insts[old].bit_size);
    bool is_new_phi =
        rebuild->builder.shader->insts[value].op == IR_PHI && !rebuild->builder.notes[value].uses;
    if (is_new_phi && rebuild->old.insts[old].op == IR_PHI)
        rebuild->builder.shader->insts[value].location = rebuild->old.insts[old].location;
    rebuild->dirty_levels[old] = is_new_phi ? 0 : REBUILD_DIRTY_LEVELS;
    rebuild->map[old] = value;
    rebuild->builder.notes[value].uses += rebuild->uses[old];
}

static inline const struct ir_inst *new_inst(const struct rebuild *rebuild, ir_ref value)
{
    return &rebuild->builder.shader->insts[value];
}

/* Both remove the trivial cases themselves (a double `inot`, equal or undefined choices), since a
 * pass may run without rules. */
ir_ref rebuild_not(struct rebuild *rebuild, ir_ref condition);
ir_ref rebuild_select(struct rebuild *rebuild, ir_ref condition, ir_ref first, ir_ref second);

/* Builds an `if`, or only the arm that is taken:
 *
 *     if (rebuild_open_branch(rebuild, &branch, condition)) ...
 *     if (rebuild_open_else(rebuild, &branch)) ...
 *     rebuild_close_branch(rebuild, &branch);
 *     value = rebuild_join(rebuild, &branch, first, second); */
struct rebuild_branch {
    ir_ref condition;
    ir_ref marker;   /* The `if` or `else` that is open, if any. */
    bool reaches[2]; /* Each arm may run, and then comes to its end. */
    bool needs_phis;
    ir_ref first_phi;
};

bool rebuild_open_branch(struct rebuild *rebuild, struct rebuild_branch *branch, ir_ref condition);
bool rebuild_open_else(struct rebuild *rebuild, struct rebuild_branch *branch);
void rebuild_close_branch(struct rebuild *rebuild, struct rebuild_branch *branch);

/* The value of an arm that does not reach its end is ignored. */
ir_ref rebuild_join(struct rebuild *rebuild, struct rebuild_branch *branch, ir_ref first,
                    ir_ref second);

/* The same for two old values. */
ir_ref rebuild_join_old(struct rebuild *rebuild, struct rebuild_branch *branch, ir_ref first,
                        ir_ref second);

/* Copies arm 0 or 1 of the old `if` at `at`. */
void rebuild_arm(struct rebuild *rebuild, ir_ref at, unsigned arm);

/* Copies both arms of that `if`, but not its phis. Returns the arm that now comes first. */
unsigned rebuild_arms(struct rebuild *rebuild, struct rebuild_branch *branch, ir_ref at);

/* Whether arm 0 or 1 of an `if` has anything live. */
static inline bool arm_is_filled(const struct pass_structure *structure, ir_ref at, unsigned arm)
{
    return structure[arm ? structure[at].first_end : at].filled;
}

#endif
