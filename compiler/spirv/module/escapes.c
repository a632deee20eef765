/* Values that SPIR-V lets out of a construct with no phi. An IR variable carries each to its uses.
 */
#include "spirv/module/module.h"

#include <stdlib.h>

/* Where the constant 0 is put, and the most instructions that storing one value takes. */
enum { ZERO = 1, MAX_STORE_LENGTH = 4 };

ir_ref spirv_bring_into_scope(struct spirv_translator *translator, ir_ref value)
{
    static const uint32_t lengths[] = {1, 1};
    struct ir_builder *builder = &translator->builder;
    if (ir_in_scope(builder, value))
        return value;
    enum ir_bit_size size = size_of(builder, value);
    struct ir_inst load = {
        .op = IR_LOAD_VARIABLE, .count = 1, .index = builder->shader->variables.count};
    *APPEND(translator->arena, builder->shader->variables) =
        (struct ir_variable){words_in(size), lengths};
    *APPEND(translator->arena, translator->escapes) = (struct spirv_escape){value, load.index};
    ir_ref words[2];
    for (; load.detail < words_in(size); load.detail++)
        words[load.detail] = ir_emit(builder, load, (ir_ref[]){ir_const(builder, 0)});
    return spirv_from_words(builder, words, IR_UINT, size);
}

static int compare_escapes(const void *first, const void *second)
{
    const struct spirv_escape *a = first, *b = second;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->variable > b->variable) - (a->variable < b->variable);
}

/* Appends what stores `value` as words, and gives the new count. */
static uint32_t add_store(struct ir_inst *insts, uint32_t count, ir_ref value, uint32_t variable)
{
    enum ir_bit_size size = insts[value].bit_size;
    for (uint32_t member = 0; member < words_in(size); member++) {
        if (size != IR_32_BIT)
            insts[count++] = (struct ir_inst){.op = member ? IR_UNPACK_64_Y : IR_U2U32,
                                              .count = 1,
                                              .src = {value},
                                              .location = insts[value].location};
        insts[count] = (struct ir_inst){.op = IR_STORE_VARIABLE,
                                        .count = 2,
                                        .index = variable,
                                        .detail = member,
                                        .src = {ZERO, size == IR_32_BIT ? value : count - 1},
                                        .location = insts[value].location};
        count++;
    }
    return count;
}

/* Puts a store after the definition of each value that `spirv_bring_into_scope` loads. The
 * optimiser then promotes the variable, and so makes the phis. */
void spirv_store_escapes(struct spirv_translator *translator)
{
    struct ir_shader *shader = translator->builder.shader;
    struct spirv_escape *escape = translator->escapes.items;
    uint32_t escape_count = translator->escapes.count;
    if (!escape_count)
        return;
    qsort(escape, escape_count, sizeof *escape, compare_escapes);
    const struct spirv_escape *end = escape + escape_count;
    struct ir_inst *insts = NEW_UNSET(translator->arena, struct ir_inst,
                                      shader->count + MAX_STORE_LENGTH * escape_count + 1);
    ir_ref *moved = NEW_UNSET(translator->arena, ir_ref, shader->count);
    uint32_t *variables = NEW_UNSET(translator->arena, uint32_t, shader->variables.count);
    for (uint32_t at = 0; at < shader->variables.count; at++)
        variables[at] = at;

    uint32_t count = ZERO + 1;
    insts[IR_NONE] = shader->insts[IR_NONE];
    insts[ZERO] = (struct ir_inst){.op = IR_CONST};
    moved[IR_NONE] = IR_NONE;
    for (ir_ref at = 1; at < shader->count; at++) {
        struct ir_inst inst = shader->insts[at];
        bool among_phis = inst.op == IR_PHI || ir_op_is(inst.op, IR_FLOATING);
        while (!among_phis && escape < end && escape->value < at) {
            struct spirv_escape first = *escape;
            count = add_store(insts, count, moved[first.value], first.variable);
            for (; escape < end && escape->value == first.value; escape++)
                variables[escape->variable] = first.variable;
        }
        if (inst.op == IR_LOAD_VARIABLE)
            inst.index = variables[inst.index];
        /* Its sources are renumbered below, when those of the loops' phis are known too. */
        insts[moved[at] = count++] = inst;
    }
    for (ir_ref at = 1; at < shader->count; at++) {
        ir_ref *sources = ir_sources(shader, &insts[moved[at]]);
        for (unsigned which = 0; which < insts[moved[at]].count; which++)
            sources[which] = moved[sources[which]];
    }
    for (uint32_t at = 0; at < translator->invariants.count; at++)
        translator->invariants.items[at] = moved[translator->invariants.items[at]];
    shader->insts = insts;
    shader->count = count;
}
