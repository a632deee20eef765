/* Removes the stores to members that nothing loads, and then the variables that nothing touches,
 * for which the back end would still set storage aside. */
#include "passes/variables.h"

static bool remove_unread_stores(struct pass *pass)
{
    struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass_analysis_of(pass)->uses;
    const uint32_t *first = number_members(pass->arena, shader);
    bool *loaded = NEW_ARRAY(pass->arena, bool, first[shader->variables.count]);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_LOAD_VARIABLE && uses[at])
            loaded[first[inst->index] + inst->detail] = true;
    }
    bool changed = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_STORE_VARIABLE && !loaded[first[inst->index] + inst->detail]) {
            ir_make_nop(shader, at);
            changed = true;
        }
    }
    return pass_edited(pass, changed);
}

static bool remove_untouched(struct pass *pass)
{
    struct ir_shader *shader = pass->shader;
    uint32_t *numbers = NEW_ARRAY(pass->arena, uint32_t, shader->variables.count);
    for (ir_ref at = 1; at < shader->count; at++) {
        if (accesses_variable(&shader->insts[at]))
            numbers[shader->insts[at].index] = true;
    }
    uint32_t kept = 0;
    for (uint32_t at = 0; at < shader->variables.count; at++) {
        if (!numbers[at])
            continue;
        shader->variables.items[kept] = shader->variables.items[at];
        numbers[at] = kept++;
    }
    if (kept == shader->variables.count)
        return false;
    shader->variables.count = kept;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (accesses_variable(&shader->insts[at]))
            shader->insts[at].index = numbers[shader->insts[at].index];
    }
    return true;
}

bool opt_dead_variables(struct pass *pass)
{
    if (!pass->shader->variables.count)
        return false;
    bool changed = remove_unread_stores(pass);
    return remove_untouched(pass) || changed;
}
