/* Gives each member of a variable a variable of its own, so that one that is really indexed does
 * not keep the others in indexed storage. Members that nothing touches are left out. */
#include "passes/variables.h"

bool opt_split_structs(struct pass *pass)
{
    struct ir_shader *shader = pass->shader;
    const struct ir_variable *old = shader->variables.items;
    bool wanted = false;
    for (uint32_t at = 0; at < shader->variables.count; at++)
        wanted |= old[at].member_count > 1;
    if (!wanted)
        return false;

    const uint32_t *first = number_members(pass->arena, shader);
    uint32_t *numbers = NEW_ARRAY(pass->arena, uint32_t, first[shader->variables.count]);
    memset(&shader->variables, 0, sizeof shader->variables);
    for (ir_ref at = 1; at < shader->count; at++) {
        struct ir_inst *inst = &shader->insts[at];
        if (!accesses_variable(inst))
            continue;
        uint32_t *number = &numbers[first[inst->index] + inst->detail];
        if (!*number) {
            *APPEND(pass->arena, shader->variables) =
                (struct ir_variable){1, &old[inst->index].lengths[inst->detail]};
            *number = shader->variables.count;
        }
        inst->index = *number - 1;
        inst->detail = 0;
    }
    return true;
}
