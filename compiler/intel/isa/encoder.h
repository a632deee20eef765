/* Turns instructions into bytes, by a generation's table; only the file of such a table includes
 * this. Branches are never compacted, so one pass fixes every address and a second, over the
 * branches alone, fills in their distances. */
#ifndef INTEL_ISA_ENCODER_H
#define INTEL_ISA_ENCODER_H

#include "intel/isa/compaction.h"

static const uint8_t stride_codes[256] = {
    [1] = 1, [2] = 2, [4] = 3, [8] = 4, [16] = 5, [32] = 6, [GEN_VXH] = GEN_VERTICAL_CODE_VXH};
static const uint8_t logarithms[256] = {[2] = 1, [4] = 2, [8] = 3, [16] = 4, [32] = 5};

GEN_INLINE void put_type(struct gen_native *native, const struct gen_field *field,
                         const struct gen_type_codes *codes, unsigned type)
{
    gen_put(native, field, codes->code[type & 15]);
}

/* What a destination and a source have in common. */
GEN_INLINE void put_register(const struct gen_encoding *encoding, struct gen_native *native,
                             const struct gen_operand_fields *fields,
                             const struct gen_operand *operand)
{
    gen_put(native, &fields->file, operand->file);
    put_type(native, &fields->type, &encoding->register_types, operand->type);
    if (operand->indirect) {
        gen_put(native, &fields->indirect, 1);
        gen_put(native, &fields->address_word, operand->address_word);
        gen_put(native, &fields->displacement, operand->displacement);
    } else {
        gen_put(native, &fields->number, operand->number);
        gen_put(native, &fields->offset, operand->offset);
    }
}

GEN_INLINE void put_destination(const struct gen_encoding *encoding, struct gen_native *native,
                                const struct gen_inst *inst)
{
    put_register(encoding, native, &encoding->dst, &inst->dst);
    gen_put(native, &encoding->dst.horizontal, MAX(stride_codes[inst->dst.horizontal], 1));
    if (inst->align16)
        gen_replace(native, &encoding->dst.components, ~inst->masked_components);
}

GEN_INLINE void put_register_source(const struct gen_encoding *encoding, struct gen_native *native,
                                    const struct gen_operand_fields *fields,
                                    const struct gen_operand *source, bool align16)
{
    put_register(encoding, native, fields, source);
    gen_put(native, &fields->absolute, source->absolute);
    gen_put(native, &fields->negate, source->negate);
    gen_put(native, &fields->vertical, stride_codes[source->vertical]);
    if (align16) {
        gen_replace(native, &fields->components, source->swizzle);
    } else {
        gen_put(native, &fields->horizontal, stride_codes[source->horizontal]);
        gen_put(native, &fields->width, logarithms[source->width]);
    }
}

GEN_INLINE void mark_immediate(const struct gen_encoding *encoding, struct gen_native *native,
                               const struct gen_operand_fields *fields, unsigned type)
{
    gen_put(native, &fields->file, GEN_IMMEDIATE);
    put_type(native, &fields->type, &encoding->immediate_types, type);
}

GEN_INLINE void put_sources(const struct gen_encoding *encoding, struct gen_native *native,
                            const struct gen_inst *inst)
{
    const struct gen_operand *first = &inst->src[0], *second = &inst->src[1];
    if (first->file == GEN_IMMEDIATE) {
        mark_immediate(encoding, native, &encoding->src[0], first->type);
        if (gen_type_size(first->type) == 8) {
            gen_put(native, &encoding->immediate64_low, first->immediate);
            gen_put(native, &encoding->immediate64_high, inst->immediate_high);
        } else {
            /* The absent second source must have the immediate's type. */
            put_type(native, &encoding->src[1].type, &encoding->immediate_types, first->type);
            gen_put(native, &encoding->immediate, first->immediate);
        }
        return;
    }
    put_register_source(encoding, native, &encoding->src[0], first, inst->align16);
    if (gen_opcodes[inst->op].sources < 2) {
        if (inst->op != GEN_WAIT)
            return;
        /* The hardware ignores this source. With Mesa's value for it, encoding what was decoded
         * from Mesa gives Mesa's bytes. */
        static const struct gen_operand unused = {
            .type = GEN_F, .vertical = 8, .width = 8, .horizontal = 1};
        second = &unused;
    }
    if (second->file == GEN_IMMEDIATE) {
        mark_immediate(encoding, native, &encoding->src[1], second->type);
        gen_put(native, &encoding->immediate, second->immediate);
    } else {
        put_register_source(encoding, native, &encoding->src[1], second, inst->align16);
    }
}

GEN_INLINE void put_three_sources(const struct gen_encoding *encoding, struct gen_native *native,
                                  const struct gen_inst *inst)
{
    const struct gen_type_codes *types = &encoding->three_source_types;
    gen_put(native, &encoding->align16, 1);
    put_type(native, &encoding->three_source.source_type, types, inst->src[0].type);
    put_type(native, &encoding->three_source.dst_type, types, inst->dst.type);
    gen_put(native, &encoding->three_source.write_mask, ~inst->masked_components);
    gen_put(native, &encoding->three_source.dst_dword, inst->dst.offset / 4);
    gen_put(native, &encoding->three_source.dst_number, inst->dst.number);
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        const struct gen_three_source_fields *fields = &encoding->three_source.src[i];
        const struct gen_operand *source = &inst->src[i];
        gen_put(native, &fields->is_half, source->type == GEN_HF);
        gen_put(native, &fields->absolute, source->absolute);
        gen_put(native, &fields->negate, source->negate);
        gen_put(native, &fields->replicate, source->vertical == 0);
        gen_put(native, &fields->swizzle, source->swizzle);
        gen_put(native, &fields->dword, source->offset / 4);
        gen_put(native, &fields->number, source->number);
    }
}

/* What both kinds of send have. */
GEN_INLINE void put_message(const struct gen_encoding *encoding, struct gen_native *native,
                            const struct gen_inst *inst)
{
    gen_put(native, &encoding->send.sfid, inst->sfid);
    gen_put(native, &encoding->src[0].number, inst->src[0].number);
    gen_put(native, &encoding->send.end_of_thread, inst->end_of_thread);
    gen_put(native, &encoding->send.descriptor, inst->descriptor_in_a0 ? 0 : inst->descriptor);
}

GEN_INLINE void put_send(const struct gen_encoding *encoding, struct gen_native *native,
                         const struct gen_inst *inst)
{
    put_message(encoding, native, inst);
    put_destination(encoding, native, inst);
    gen_put(native, &encoding->src[0].file, inst->src[0].file);
    put_type(native, &encoding->src[0].type, &encoding->register_types, inst->src[0].type);
    gen_put(native, &encoding->send.extended, inst->extended_descriptor >> 16);
    if (inst->descriptor_in_a0)
        gen_put(native, &encoding->src[1].number, GEN_ARF_ADDRESS);
    else
        gen_put(native, &encoding->src[1].file, GEN_IMMEDIATE);
}

GEN_INLINE void put_split_send(const struct gen_encoding *encoding, struct gen_native *native,
                               const struct gen_inst *inst)
{
    put_message(encoding, native, inst);
    gen_put(native, &encoding->split_send.dst_is_grf, inst->dst.file == GEN_GRF);
    put_type(native, &encoding->dst.type, &encoding->register_types, inst->dst.type);
    gen_put(native, &encoding->dst.number, inst->dst.number);
    gen_put(native, &encoding->split_send.src1_is_grf, inst->src[1].file == GEN_GRF);
    gen_put(native, &encoding->split_send.src1_number, inst->src[1].number);
    gen_put(native, &encoding->split_send.descriptor_in_a0, inst->descriptor_in_a0);
    gen_put(native, &encoding->split_send.extended_in_a0, inst->extended_in_a0);
    if (inst->extended_in_a0) {
        gen_put(native, &encoding->split_send.extended_dword, inst->extended_descriptor);
    } else {
        gen_put(native, &encoding->split_send.src1_length, inst->second_length);
        gen_put(native, &encoding->split_send.extended, inst->extended_descriptor >> 16);
    }
}

/* All but the distances. */
GEN_INLINE void put_branch(const struct gen_encoding *encoding, struct gen_native *native,
                           const struct gen_inst *inst)
{
    if (inst->op == GEN_JMPI) {
        gen_put(native, &encoding->dst.number, GEN_ARF_IP);
        gen_put(native, &encoding->dst.horizontal, 1);
        gen_put(native, &encoding->src[0].number, GEN_ARF_IP);
        mark_immediate(encoding, native, &encoding->src[1], GEN_D);
        return;
    }
    if (inst->op != GEN_ENDIF) {
        put_type(native, &encoding->dst.type, &encoding->register_types, GEN_D);
        gen_put(native, &encoding->dst.horizontal, 1);
    }
    mark_immediate(encoding, native, &encoding->src[0], GEN_D);
    if (!(gen_opcodes[inst->op].traits & GEN_HAS_UIP))
        put_type(native, &encoding->src[1].type, &encoding->immediate_types, GEN_D);
}

GEN_INLINE void put_controls(const struct gen_encoding *encoding, struct gen_native *native,
                             const struct gen_inst *inst)
{
    gen_put(native, &encoding->align16, inst->align16);
    gen_put(native, &encoding->no_dependency_clear, inst->no_dependency_clear);
    gen_put(native, &encoding->no_dependency_check, inst->no_dependency_check);
    gen_put(native, &encoding->channel_group, inst->channel_offset / 4);
    gen_put(native, &encoding->thread_control, inst->thread_control);
    gen_put(native, &encoding->predicate, inst->predicate);
    gen_put(native, &encoding->invert_predicate, inst->invert_predicate);
    gen_put(native, &encoding->execution_size, logarithms[inst->size]);
    gen_put(native, &encoding->condition, inst->condition);
    gen_put(native, &encoding->write_accumulator, inst->write_accumulator);
    gen_put(native, &encoding->breakpoint, inst->breakpoint);
    gen_put(native, &encoding->saturate, inst->saturate);
    gen_put(native, &encoding->flag, inst->flag);
    gen_put(native, &encoding->no_mask, inst->no_mask);
}

/* Adds to `native`, which has the opcode. Gives the compact form, or 0 if there is none. */
GEN_INLINE uint64_t put_instruction(const struct gen_encoding *encoding, struct gen_native *native,
                                    const struct gen_inst *inst)
{
    unsigned form = gen_opcodes[inst->op].form;
    if (form == GEN_FORM_BARE)
        return 0;
    put_controls(encoding, native, inst);
    if (form == GEN_FORM_ALU) {
        gen_put(native, &encoding->math, inst->math);
        put_destination(encoding, native, inst);
        put_sources(encoding, native, inst);
        return compact_alu(encoding, inst, *native);
    }
    if (form == GEN_FORM_THREE_SOURCE) {
        put_three_sources(encoding, native, inst);
        return compact_three_source(encoding, *native);
    }
    if (form == GEN_FORM_SEND)
        put_send(encoding, native, inst);
    else if (form == GEN_FORM_SPLIT_SEND)
        put_split_send(encoding, native, inst);
    else
        put_branch(encoding, native, inst);
    return 0;
}

GEN_INLINE void put_distances(const struct gen_encoding *encoding, uint8_t *bytes,
                              const uint32_t *offsets, const struct gen_inst *inst, uint32_t index)
{
    uint32_t origin = offsets[inst->op == GEN_JMPI ? index + 1 : index];
    struct gen_native native;
    memcpy(&native, bytes + offsets[index], sizeof native);
    gen_put(&native, &encoding->jip, offsets[inst->jip] - origin);
    if (gen_opcodes[inst->op].traits & GEN_HAS_UIP)
        gen_put(&native, &encoding->uip, offsets[inst->uip] - origin);
    memcpy(bytes + offsets[index], &native, sizeof native);
}

GEN_INLINE struct gen_code gen_encode_with(const struct gen_encoding *encoding, struct arena *arena,
                                           const struct intel_device *device,
                                           struct gen_program program)
{
    uint8_t *bytes = arena_allocate(arena, program.count + 1, GEN_NATIVE_SIZE);
    size_t mark = arena->used;
    uint32_t *offsets = NEW_UNSET(arena, uint32_t, program.count + 1);
    uint32_t *branches = NEW_UNSET(arena, uint32_t, program.count + 1);
    uint32_t size = 0, branch_count = 0;
    for (uint32_t i = 0; i < program.count; i++) {
        const struct gen_inst *inst = &program.insts[i];
        unsigned code = encoding->opcodes.code[inst->op];
        if (!code)
            refuse(arena, "%s has no %s instruction", device->full_name,
                   gen_opcodes[inst->op].mnemonic);
        struct gen_native native = {0};
        gen_put(&native, &encoding->opcode, code);
        uint64_t compact = put_instruction(encoding, &native, inst);
        /* Mesa pads its code to a multiple of 16 bytes with a compacted `nop`. */
        if (inst->op == GEN_NOP && size % GEN_NATIVE_SIZE && i + 1 == program.count) {
            gen_put(&native, &encoding->compacted, 1);
            compact = native.low;
        }
        native.low = compact ? compact : native.low;
        memcpy(bytes + size, &native, sizeof native);
        offsets[i] = size;
        size += compact ? GEN_COMPACT_SIZE : GEN_NATIVE_SIZE;
        branches[branch_count] = i;
        branch_count += gen_is_branch(inst);
    }
    offsets[program.count] = size;
    for (uint32_t i = 0; i < branch_count; i++)
        put_distances(encoding, bytes, offsets, &program.insts[branches[i]], branches[i]);
    arena_release(arena, mark);
    return (struct gen_code){bytes, size};
}

#endif
