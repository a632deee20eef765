/* Replaces dynamic indexing of a short array with selects among its elements, which can then live
 * in registers. Longer arrays stay in scratch memory. */
#include "passes/rebuild.h"
#include "passes/variables.h"

enum { LONGEST_LOWERED = 16 };

static ir_ref access_element(struct rebuild *rebuild, struct ir_inst inst, uint32_t element,
                             ir_ref value)
{
    inst.op = value ? IR_STORE_VARIABLE : IR_LOAD_VARIABLE;
    inst.count = value ? 2 : 1;
    return ir_emit(&rebuild->builder, inst,
                   (ir_ref[]){ir_const(&rebuild->builder, element), value});
}

static ir_ref picks(struct rebuild *rebuild, ir_ref index, uint32_t element)
{
    return ir_binary(&rebuild->builder, IR_IEQ, index, ir_const(&rebuild->builder, element));
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const bool *too_long = rebuild->state;
    struct ir_inst inst = rebuild->old.insts[at];
    if (!accesses_variable(&inst) || too_long[inst.index] ||
        ir_is_const(&rebuild->old, inst.src[0]))
        return IR_NONE;
    uint32_t length = accessed_length(&rebuild->old, &inst);
    ir_ref index = rebuilt(rebuild, inst.src[0]);
    if (inst.op == IR_STORE_VARIABLE) {
        ir_ref value = rebuilt(rebuild, inst.src[1]);
        for (uint32_t element = 0; element < length; element++) {
            ir_ref kept = access_element(rebuild, inst, element, IR_NONE);
            access_element(rebuild, inst, element,
                           rebuild_select(rebuild, picks(rebuild, index, element), value, kept));
        }
        return at + 1;
    }
    ir_ref result = access_element(rebuild, inst, length - 1, IR_NONE);
    for (uint32_t element = length - 1; element--;) {
        ir_ref value = access_element(rebuild, inst, element, IR_NONE);
        result = rebuild_select(rebuild, picks(rebuild, index, element), value, result);
    }
    rebuild_define(rebuild, at, result);
    return at + 1;
}

static bool is_dynamic_access(const struct pass *pass, ir_ref at)
{
    const struct ir_inst *inst = &pass->shader->insts[at];
    return pass->analysis.uses[at] && accesses_variable(inst) &&
           !ir_is_const(pass->shader, inst->src[0]);
}

bool opt_lower_indexing(struct pass *pass)
{
    if (!has_variables(pass))
        return false;
    const struct ir_shader *shader = pass->shader;
    bool *too_long = NEW_ARRAY(pass->arena, bool, shader->variables.count);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (is_dynamic_access(pass, at) && accessed_length(shader, inst) > LONGEST_LOWERED)
            too_long[inst->index] = true;
    }
    for (ir_ref at = 1; at < shader->count; at++) {
        if (is_dynamic_access(pass, at) && !too_long[shader->insts[at].index]) {
            rebuild_shader(pass, visit, too_long);
            return true;
        }
    }
    return false;
}
