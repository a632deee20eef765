/* Replaces each opcode that the back end has no code for by its definition in ir/opcodes.h. It runs
 * after the last rules, which could otherwise put the opcode together again. */
#include "passes/rebuild.h"

static ir_ref build_term(struct rebuild *rebuild, const struct ir_term *term,
                         const ir_ref sources[3])
{
    if (ir_op_is(term->op, IR_LITERAL))
        return term->op == IR_CONST ? ir_const(&rebuild->builder, term->value)
                                    : sources[term->value];
    ir_ref operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = build_term(rebuild, term->operands[which], sources);
    if (rule_gpu_lacks(rebuild->pass->options->features, term->op))
        return build_term(rebuild, ir_op_lowering(term->op), operands);
    return ir_build(&rebuild->builder, term->op, operands[0], operands[1], operands[2]);
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct ir_inst *inst = &rebuild->old.insts[at];
    if (!rule_gpu_lacks(rebuild->pass->options->features, inst->op))
        return IR_NONE;
    ir_ref sources[3];
    for (unsigned which = 0; which < 3; which++)
        sources[which] = rebuilt_source(rebuild, at, which);
    rebuild->builder.flags = inst->flags;
    rebuild_define(rebuild, at, build_term(rebuild, ir_op_lowering(inst->op), sources));
    rebuild->builder.flags = 0;
    return at + 1;
}

bool opt_lower_opcodes(struct pass *pass)
{
    const struct ir_features *features = pass->options->features;
    const bool *has = pass_analysis_of(pass)->has;
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (has[op] && rule_gpu_lacks(features, op)) {
            rebuild_shader(pass, visit, NULL);
            return true;
        }
    }
    return false;
}
