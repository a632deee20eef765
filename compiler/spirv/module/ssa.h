/* Builds SSA form while the shader is translated. An SSA variable is one scalar that the source
 * assigns to, and holds its current definition.
 *
 * Each open join has an epoch, and the first write to a variable in an epoch saves its old
 * definition in the undo log. So the log from a join's start lists what the construct has changed,
 * and both undoing an arm and making phis take time in proportion to the changes alone.
 *
 *     x = 1; y = 2;        the join opens with an empty log
 *     if (c) x = 3;        the log has (x, 1); predecessor 0 gives x = 3; x goes back to 1
 *     else y = 4;          the log has (y, 2); predecessor 1 gives y = 4; y goes back to 2
 *                          the join closes: x = phi(3, 1), y = phi(2, 4) */
#ifndef SPIRV_MODULE_SSA_H
#define SPIRV_MODULE_SSA_H

#include "spirv/module/module.h"

struct spirv_ssa_var {
    ir_ref value;       /* IR_NONE until it is written. */
    uint32_t epoch;     /* In which its earlier value was last logged. */
    uint32_t column;    /* Scratch, while a join makes its phis. */
    uint32_t depth;     /* Of its lexical scope, once written there; or 0. Outer joins ignore it. */
    uint32_t stored_at; /* The source location of the latest store to it. */
    enum ir_bit_size bit_size;
};

struct spirv_undo_entry {
    uint32_t var, epoch;
    ir_ref value;
};

/* What one predecessor of a join gives to one variable. */
struct spirv_incoming {
    uint32_t var, predecessor;
    ir_ref value;
};

/* A place where control flow meets: the end of an `if`, or of a loop. */
struct spirv_join {
    uint32_t undo_start, var_count, outer_epoch, depth;
    uint32_t predecessor_count;
    uint32_t unreached; /* Bits for those arms of an `if` that never get here. */
    LIST(struct spirv_incoming) incoming;
};

/* Returns the number of the first. They last until the end of the current construct. */
uint32_t spirv_new_ssa_vars(struct spirv_translator *translator, uint32_t count);
/* The same, for the scalars of a type. */
uint32_t spirv_new_typed_vars(struct spirv_translator *translator, const struct spirv_type *type);

void spirv_open_join(struct spirv_translator *translator, struct spirv_join *join);

/* Records the current definitions as those of one more predecessor. */
void spirv_add_predecessor(struct spirv_translator *translator, struct spirv_join *join);

/* Call it after the closing marker: it makes the phis. */
void spirv_close_join(struct spirv_translator *translator, struct spirv_join *join);

/* An `if`. `reaches_end` is false for an arm that left its loop. */
void spirv_begin_if(struct spirv_translator *translator, struct spirv_join *join, ir_ref condition);
void spirv_begin_else(struct spirv_translator *translator, struct spirv_join *join,
                      bool reaches_end);
void spirv_end_if(struct spirv_translator *translator, struct spirv_join *join, bool reaches_end);

static inline void write_ssa_var(struct spirv_translator *translator, uint32_t which, ir_ref value)
{
    struct spirv_ssa_var *var = &translator->vars.items[which];
    if (var->epoch != translator->epoch) {
        *APPEND(translator->arena, translator->undo_log) =
            (struct spirv_undo_entry){which, var->epoch, var->value};
        var->epoch = translator->epoch;
    }
    var->value = value;
}

/* IR_NONE if it was never written. */
static inline ir_ref current_definition(const struct spirv_translator *translator, uint32_t which)
{
    return translator->vars.items[which].value;
}

static inline ir_ref read_ssa_var(struct spirv_translator *translator, uint32_t which)
{
    ir_ref value = current_definition(translator, which);
    return value ? value
                 : ir_sized_undef(&translator->builder, translator->vars.items[which].bit_size);
}

#endif
