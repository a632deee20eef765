/* Turns instructions into bytes. Branches are never compacted, so one pass fixes every address
 * and a second, over the branches alone, fills in their distances. */
#include "intel/isa/native.h"

#define CODE_OF(type, code) [GEN_##type] = (code),
static const uint8_t immediate_codes[16] = {IMMEDIATE_TYPES(CODE_OF)};
static const uint8_t three_source_codes[16] = {THREE_SOURCE_TYPES(CODE_OF)};

static const uint8_t stride_codes[256] = {
    [1] = 1, [2] = 2, [4] = 3, [8] = 4, [16] = 5, [32] = 6, [GEN_VXH] = VERTICAL_CODE_VXH};
static const uint8_t logarithms[256] = {[2] = 1, [4] = 2, [8] = 3, [16] = 4, [32] = 5};

ALWAYS_INLINE void put_destination(struct native *native, const struct gen_inst *inst)
{
    const struct gen_operand *dst = &inst->dst;
    put(native, DST_FILE, dst->file);
    put(native, DST_TYPE, dst->type);
    put(native, DST_HORIZONTAL, MAX(stride_codes[dst->horizontal], 1));
    if (dst->indirect) {
        put(native, DST_INDIRECT, 1);
        put(native, DST_ADDRESS_WORD, dst->address_word);
        put(native, DST_DISPLACEMENT, dst->displacement);
        put(native, DST_DISPLACEMENT_SIGN, dst->displacement < 0);
    } else {
        put(native, DST_NUMBER, dst->number);
        put(native, DST_OFFSET, dst->offset);
    }
    if (inst->align16)
        replace(native, DST_WRITE_MASK, ~inst->masked_components);
}

ALWAYS_INLINE uint64_t source_body(const struct gen_operand *source, bool align16)
{
    uint64_t body = place(source->absolute, BODY_ABSOLUTE) | place(source->negate, BODY_NEGATE) |
                    place(stride_codes[source->vertical], BODY_VERTICAL);
    if (source->indirect)
        body |= place(1, BODY_INDIRECT) | place(source->address_word, BODY_ADDRESS_WORD) |
                place(source->displacement, BODY_DISPLACEMENT);
    else
        body |= place(source->number, BODY_NUMBER) | place(source->offset, BODY_OFFSET);
    if (align16)
        return (body & ~place(~0ULL, BODY_SWIZZLE_XY)) | place(source->swizzle, BODY_SWIZZLE_XY) |
               place(source->swizzle >> 4, BODY_SWIZZLE_ZW);
    return body | place(stride_codes[source->horizontal], BODY_HORIZONTAL) |
           place(logarithms[source->width], BODY_WIDTH);
}

ALWAYS_INLINE void put_sources(struct native *native, const struct gen_inst *inst)
{
    const struct gen_operand *first = &inst->src[0], *second = &inst->src[1];
    put(native, SRC0_FILE, first->file);
    if (first->file == GEN_IMMEDIATE) {
        put(native, SRC0_TYPE, immediate_codes[first->type & 15]);
        if (gen_type_size(first->type) == 8) {
            native->high = (uint64_t)inst->immediate_high << 32 | first->immediate;
        } else {
            /* The absent second source must have the immediate's type. */
            put(native, SRC1_TYPE, immediate_codes[first->type & 15]);
            put(native, IMMEDIATE, first->immediate);
        }
        return;
    }
    put(native, SRC0_TYPE, first->type);
    put(native, SRC0_BODY, source_body(first, inst->align16));
    put(native, SRC0_DISPLACEMENT_SIGN, first->indirect && first->displacement < 0);
    if (gen_opcodes[inst->op].sources < 2) {
        if (inst->op != GEN_WAIT)
            return;
        /* The hardware ignores it; spelling it as Mesa does lets Mesa's bytes come back. */
        static const struct gen_operand unused = {
            .type = GEN_F, .vertical = 8, .width = 8, .horizontal = 1};
        second = &unused;
    }
    put(native, SRC1_FILE, second->file);
    if (second->file == GEN_IMMEDIATE) {
        put(native, SRC1_TYPE, immediate_codes[second->type & 15]);
        put(native, IMMEDIATE, second->immediate);
    } else {
        put(native, SRC1_TYPE, second->type);
        put(native, SRC1_BODY, source_body(second, inst->align16));
        put(native, SRC1_DISPLACEMENT_SIGN, second->indirect && second->displacement < 0);
    }
}

ALWAYS_INLINE void put_three_sources(struct native *native, const struct gen_inst *inst)
{
    put(native, ALIGN16, 1);
    put(native, THREE_SRC1_IS_HALF, inst->src[1].type == GEN_HF);
    put(native, THREE_SRC2_IS_HALF, inst->src[2].type == GEN_HF);
    put(native, THREE_SOURCE_TYPE, three_source_codes[inst->src[0].type & 15]);
    put(native, THREE_DST_TYPE, three_source_codes[inst->dst.type & 15]);
    put(native, THREE_WRITE_MASK, ~inst->masked_components);
    put(native, THREE_DST_DWORD, inst->dst.offset / 4);
    put(native, THREE_DST_NUMBER, inst->dst.number);
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        const struct gen_operand *source = &inst->src[i];
        put(native, THREE_MODIFIERS, (source->negate << 1 | source->absolute) << 2 * i);
        native->high |=
            (place(source->vertical == 0, THREE_REPLICATE) | place(source->swizzle, THREE_SWIZZLE) |
             place(source->offset / 4, THREE_DWORD) | place(source->number, THREE_NUMBER))
            << THREE_SOURCE_BITS * i;
    }
}

ALWAYS_INLINE void put_send(struct native *native, const struct gen_inst *inst)
{
    put_destination(native, inst);
    put(native, SRC0_FILE, inst->src[0].file);
    put(native, SRC0_TYPE, inst->src[0].type);
    put(native, SEND_SRC0_NUMBER, inst->src[0].number);
    put(native, SEND_EXTENDED_0, inst->extended_descriptor >> 16);
    put(native, SEND_EXTENDED_1, inst->extended_descriptor >> 20);
    put(native, SEND_EXTENDED_2, inst->extended_descriptor >> 24);
    put(native, SEND_EXTENDED_3, inst->extended_descriptor >> 28);
    put(native, END_OF_THREAD, inst->end_of_thread);
    if (inst->descriptor_in_a0) {
        put(native, SRC1_BODY, place(GEN_ARF_ADDRESS, BODY_NUMBER));
    } else {
        put(native, SRC1_FILE, GEN_IMMEDIATE);
        put(native, DESCRIPTOR, inst->descriptor);
    }
}

ALWAYS_INLINE void put_split_send(struct native *native, const struct gen_inst *inst)
{
    put(native, SPLIT_DST_IS_GRF, inst->dst.file == GEN_GRF);
    put(native, DST_TYPE, inst->dst.type);
    put(native, DST_NUMBER, inst->dst.number);
    put(native, SEND_SRC0_NUMBER, inst->src[0].number);
    put(native, SPLIT_SRC1_IS_GRF, inst->src[1].file == GEN_GRF);
    put(native, SPLIT_SRC1_NUMBER, inst->src[1].number);
    put(native, END_OF_THREAD, inst->end_of_thread);
    put(native, SPLIT_DESCRIPTOR_IN_A0, inst->descriptor_in_a0);
    put(native, DESCRIPTOR, inst->descriptor_in_a0 ? 0 : inst->descriptor);
    put(native, SPLIT_EXTENDED_IN_A0, inst->extended_in_a0);
    if (inst->extended_in_a0) {
        put(native, SPLIT_EXTENDED_DWORD, inst->extended_descriptor);
    } else {
        put(native, SPLIT_SRC1_LENGTH, inst->second_length);
        put(native, SPLIT_EXTENDED, inst->extended_descriptor >> 16);
    }
}

/* All but the distances. */
ALWAYS_INLINE void put_branch(struct native *native, const struct gen_inst *inst)
{
    if (inst->op == GEN_JMPI) {
        put(native, DST_NUMBER, GEN_ARF_IP);
        put(native, DST_HORIZONTAL, 1);
        put(native, SRC0_BODY, place(GEN_ARF_IP, BODY_NUMBER));
        put(native, SRC1_FILE, GEN_IMMEDIATE);
        put(native, SRC1_TYPE, IMMEDIATE_D);
        return;
    }
    if (inst->op != GEN_ENDIF) {
        put(native, DST_TYPE, GEN_D);
        put(native, DST_HORIZONTAL, 1);
    }
    put(native, SRC0_FILE, GEN_IMMEDIATE);
    put(native, SRC0_TYPE, IMMEDIATE_D);
    if (!(gen_opcodes[inst->op].traits & GEN_HAS_UIP))
        put(native, SRC1_TYPE, IMMEDIATE_D);
}

ALWAYS_INLINE struct native encode(const struct gen_inst *inst)
{
    struct native native = {inst->op, 0};
    unsigned form = gen_opcodes[inst->op].form;
    if (form == GEN_FORM_BARE)
        return native;
    put(&native, ALIGN16, inst->align16);
    put(&native, NO_DEPENDENCY_CLEAR, inst->no_dependency_clear);
    put(&native, NO_DEPENDENCY_CHECK, inst->no_dependency_check);
    put(&native, NIBBLE, inst->channel_offset / 4);
    put(&native, QUARTER, inst->channel_offset / 8);
    put(&native, THREAD_CONTROL, inst->thread_control);
    put(&native, PREDICATE, inst->predicate);
    put(&native, INVERT_PREDICATE, inst->invert_predicate);
    put(&native, EXECUTION_SIZE, logarithms[inst->size]);
    put(&native, FUNCTION, inst->condition | inst->math);
    put(&native, WRITE_ACCUMULATOR, inst->write_accumulator);
    put(&native, BREAKPOINT, inst->breakpoint);
    put(&native, SATURATE, inst->saturate);
    put(&native, FLAG, inst->flag);
    put(&native, NO_MASK, inst->no_mask);
    if (form == GEN_FORM_ALU) {
        put_destination(&native, inst);
        put_sources(&native, inst);
    } else if (form == GEN_FORM_THREE_SOURCE) {
        put_three_sources(&native, inst);
    } else if (form == GEN_FORM_SEND) {
        put_send(&native, inst);
    } else if (form == GEN_FORM_SPLIT_SEND) {
        put_split_send(&native, inst);
    } else {
        put_branch(&native, inst);
    }
    return native;
}

static void put_distances(uint8_t *bytes, const uint32_t *offsets, const struct gen_inst *inst,
                          uint32_t index)
{
    uint32_t origin = offsets[inst->op == GEN_JMPI ? index + 1 : index];
    struct native native;
    memcpy(&native, bytes + offsets[index], sizeof native);
    put(&native, JIP, offsets[inst->jip] - origin);
    if (gen_opcodes[inst->op].traits & GEN_HAS_UIP)
        put(&native, UIP, offsets[inst->uip] - origin);
    memcpy(bytes + offsets[index], &native, sizeof native);
}

struct gen_code gen_encode(struct arena *arena, struct gen_program program)
{
    uint8_t *bytes = arena_allocate(arena, program.count + 1, NATIVE_SIZE);
    size_t mark = arena->used;
    uint32_t *offsets = NEW_UNSET(arena, uint32_t, program.count + 1);
    uint32_t *branches = NEW_UNSET(arena, uint32_t, program.count + 1);
    uint32_t size = 0, branch_count = 0;
    for (uint32_t i = 0; i < program.count; i++) {
        const struct gen_inst *inst = &program.insts[i];
        struct native native = encode(inst);
        uint64_t compact = gen_compact(native);
        if (inst->op == GEN_NOP && size % NATIVE_SIZE && i + 1 == program.count)
            compact = GEN_NOP | place(1, COMPACTED); /* As Mesa pads its code. */
        native.low = compact ? compact : native.low;
        memcpy(bytes + size, &native, sizeof native);
        offsets[i] = size;
        size += compact ? COMPACT_SIZE : NATIVE_SIZE;
        branches[branch_count] = i;
        branch_count += gen_is_branch(inst);
    }
    offsets[program.count] = size;
    for (uint32_t i = 0; i < branch_count; i++)
        put_distances(bytes, offsets, &program.insts[branches[i]], branches[i]);
    arena_release(arena, mark);
    return (struct gen_code){bytes, size};
}
