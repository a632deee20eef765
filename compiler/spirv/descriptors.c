/* Accesses through an array of descriptors. A message names one resource for all its channels, so
 * in a module that lets indices differ between them, a loop tries the elements in turn. */
#include "spirv/formulas.h"
#include "spirv/translator.h"

/* `indices` has a bit for each source that may yet differ between channels. */
static void emit_in_turn(struct translator *translator, struct ir_inst inst, ir_ref *sources,
                         ir_ref *results, uint32_t indices)
{
    struct ir_builder *builder = &translator->builder;
    if (!indices) {
        emit_vector(builder, inst, sources, results);
        return;
    }
    ir_ref wanted = sources[__builtin_ctz(indices)];
    /* So that the loop ends, whatever the index is. */
    ir_ref bounded = with_bits(builder, IR_UMIN, wanted, LIMIT_SAMPLERS - 1);
    ir_ref zero = ir_const(builder, 0), undefined = ir_undef(builder);
    ir_marker(builder, IR_LOOP);
    ir_ref element = ir_phi(builder, zero, IR_NONE);
    ir_ref its_turn = ir_binary(builder, IR_UGE, element, bounded);
    ir_unary(builder, IR_IF, its_turn);
    for (unsigned which = 0; which < inst.count; which++) {
        if (indices >> which & 1 && sources[which] == wanted) {
            sources[which] = element;
            indices &= ~(1u << which);
        }
    }
    emit_in_turn(translator, inst, sources, results, indices);
    ir_marker(builder, IR_END_IF);
    for (unsigned at = 0; at < inst.width; at++)
        results[at] = ir_phi(builder, results[at], undefined);
    ir_unary(builder, IR_BREAK_IF, its_turn);
    ir_ref next = with_bits(builder, IR_IADD, element, 1);
    builder->shader->insts[element].src[1] = next;
    ir_marker(builder, IR_END_LOOP);
    for (unsigned at = 0; at < inst.width; at++)
        results[at] = ir_emit(builder, (struct ir_inst){.op = IR_PHI, .count = 1}, &results[at]);
}

/* Emits any instruction on a resource, and takes the components of its result. */
void emit_access(struct translator *translator, struct ir_inst inst, ir_ref *sources,
                 ir_ref *results)
{
    uint32_t candidates = inst.op == IR_TEXTURE
                              ? 1u << IR_TEXTURE_RESOURCE | 1u << IR_TEXTURE_SAMPLER
                          : ir_op_is(inst.op, IR_IMAGE) ? 1u << IR_IMAGE_RESOURCE
                                                        : 1u << IR_MEMORY_RESOURCE;
    uint32_t indices = 0;
    for (unsigned which = 0; which < inst.count && translator->indexes_freely; which++) {
        if (candidates >> which & 1 &&
            !ir_op_is(inst_at(translator, sources[which])->op, IR_THREAD_WIDE))
            indices |= 1u << which;
    }
    ir_ref own[IR_TEXTURE_SOURCE_COUNT];
    emit_in_turn(translator, inst,
                 indices ? memcpy(own, sources, inst.count * sizeof *own) : sources, results,
                 indices);
}
