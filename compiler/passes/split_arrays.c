/* Turns a variable whose indices are all constant into one variable of length 1 for each element
 * in use. It runs in the loop, because unrolling and folding make indices constant. */
#include "passes/rebuild.h"
#include "passes/variables.h"

#include <stdlib.h>

struct element_access {
    uint32_t variable, member, element;
    ir_ref at;
};

static int compare_elements(const void *first, const void *second)
{
    const struct element_access *a = first, *b = second;
    if (a->variable != b->variable)
        return a->variable < b->variable ? -1 : 1;
    if (a->member != b->member)
        return a->member < b->member ? -1 : 1;
    return (a->element > b->element) - (a->element < b->element);
}

static bool *find_splittable(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass_analysis_of(pass)->uses;
    bool *splittable = NEW_ARRAY(pass->arena, bool, shader->variables.count);
    for (uint32_t at = 0; at < shader->variables.count; at++) {
        const struct ir_variable *variable = &shader->variables.items[at];
        for (uint32_t member = 0; member < variable->member_count; member++)
            splittable[at] |= variable->lengths[member] > 1;
    }
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (uses[at] && accesses_variable(inst) && !ir_is_const(shader, inst->src[0]))
            splittable[inst->index] = false;
    }
    return splittable;
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const uint32_t *targets = rebuild->state;
    struct ir_inst inst = rebuild->old.insts[at];
    if (!targets[at])
        return IR_NONE;
    ir_ref sources[2];
    sources[0] = ir_const(&rebuild->builder, 0);
    sources[1] = rebuilt_source(rebuild, at, 1);
    inst.index = targets[at];
    inst.detail = 0;
    rebuild_define(rebuild, at, ir_emit(&rebuild->builder, inst, sources));
    return at + 1;
}

bool opt_split_arrays(struct pass *pass)
{
    static const uint32_t one = 1;
    if (!has_variables(pass))
        return false;
    struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass_analysis_of(pass)->uses;
    const bool *splittable = find_splittable(pass);
    LIST(struct element_access) accesses = {0};
    bool dropped = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!uses[at] || !accesses_variable(inst) || !splittable[inst->index])
            continue;
        uint32_t element = shader->insts[inst->src[0]].index;
        uint32_t last = accessed_length(shader, inst) - 1;
        if (element > last && inst->op == IR_STORE_VARIABLE) {
            ir_make_nop(shader, at);
            dropped = true;
            continue;
        }
        *APPEND(pass->arena, accesses) =
            (struct element_access){inst->index, inst->detail, MIN(element, last), at};
    }
    pass_edited(pass, dropped);
    if (!accesses.count)
        return dropped;

    /* Sorting, unlike a table of elements, costs nothing for a huge array that is hardly used. */
    qsort(accesses.items, accesses.count, sizeof *accesses.items, compare_elements);
    uint32_t *targets = NEW_ARRAY(pass->arena, uint32_t, shader->count);
    for (uint32_t at = 0; at < accesses.count; at++) {
        if (!at || compare_elements(&accesses.items[at - 1], &accesses.items[at]))
            *APPEND(pass->arena, shader->variables) = (struct ir_variable){1, &one};
        targets[accesses.items[at].at] = shader->variables.count - 1;
    }
    rebuild_shader(pass, visit, targets);
    return true;
}
