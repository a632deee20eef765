/* Numbers the members of all a shader's variables consecutively, for tables of facts about them. */
#ifndef PASSES_VARIABLES_H
#define PASSES_VARIABLES_H

#include "passes/pass.h"

static inline bool accesses_variable(const struct ir_inst *inst)
{
    return ir_op_is(inst->op, IR_VARIABLE);
}

static inline bool has_variables(struct pass *pass)
{
    return pass->shader->variables.count && (pass_analysis_of(pass)->has[IR_STORE_VARIABLE] ||
                                             pass_analysis_of(pass)->has[IR_LOAD_VARIABLE]);
}

static inline uint32_t accessed_length(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return shader->variables.items[inst->index].lengths[inst->detail];
}

/* The number of each variable's first member, and at the end the number of all members. */
static inline uint32_t *number_members(struct arena *arena, const struct ir_shader *shader)
{
    uint32_t *first = NEW_ARRAY(arena, uint32_t, shader->variables.count + 1);
    for (uint32_t at = 0; at < shader->variables.count; at++)
        first[at + 1] = first[at] + shader->variables.items[at].member_count;
    return first;
}

#endif
