/* Turns bytes into instructions, by a generation's table; only the file of such a table includes
 * this. Any bytes may come in: a code that the hardware reserves is refused with its offset.
 * Whether the instruction is also legal is the validator's business.
 *
 * Each `get_` function returns, in bit 0, whether it met a reserved code. */
#ifndef INTEL_ISA_DECODER_H
#define INTEL_ISA_DECODER_H

#include "intel/isa/compaction.h"
#include "intel/isa/messages.h"

static const uint8_t strides[16] = {0, 1, 2, 4, 8, 16, 32, [GEN_VERTICAL_CODE_VXH] = GEN_VXH};

/* Bit N is set if N is a reserved code for that field. */
enum {
    RESERVED_FILES = 1 << 2,
    RESERVED_VERTICALS = 0x7F80,
    RESERVED_WIDTHS = 0xE0,
    RESERVED_SIZES = 0xC0,
    RESERVED_PREDICATES = 0xC000,
    RESERVED_CONDITIONS = 0xFC80,
    RESERVED_MATH = 0x0101,
};

GEN_INLINE unsigned get_type(struct gen_native native, const struct gen_field *field,
                             const struct gen_type_codes *codes, struct gen_operand *operand)
{
    unsigned code = gen_get(native, field);
    operand->type = codes->type[code];
    return ~(unsigned)codes->known_codes >> code;
}

/* What a destination and a source have in common. */
GEN_INLINE unsigned get_register(const struct gen_encoding *encoding, struct gen_native native,
                                 const struct gen_operand_fields *fields,
                                 struct gen_operand *operand, bool align16)
{
    int offset_mask = align16 ? ~15 : ~0;
    operand->file = gen_get(native, &fields->file);
    if (gen_get(native, &fields->indirect)) {
        operand->indirect = true;
        operand->address_word = gen_get(native, &fields->address_word);
        operand->displacement = gen_get_signed(native, &fields->displacement) & offset_mask;
    } else {
        operand->number = gen_get(native, &fields->number);
        operand->offset = gen_get(native, &fields->offset) & offset_mask;
    }
    return get_type(native, &fields->type, &encoding->register_types, operand);
}

GEN_INLINE unsigned get_destination(const struct gen_encoding *encoding, struct gen_native native,
                                    struct gen_inst *inst)
{
    const struct gen_operand_fields *fields = &encoding->dst;
    unsigned stride = gen_get(native, &fields->horizontal);
    unsigned reserved = gen_get(native, &fields->file) > GEN_GRF;
    inst->dst.horizontal = strides[stride];
    if (!gen_get(native, &encoding->align16))
        return reserved | !stride | get_register(encoding, native, fields, &inst->dst, false);
    inst->masked_components = ~gen_get(native, &fields->components);
    return reserved | get_register(encoding, native, fields, &inst->dst, true);
}

GEN_INLINE unsigned get_register_source(const struct gen_encoding *encoding,
                                        struct gen_native native,
                                        const struct gen_operand_fields *fields,
                                        struct gen_operand *source)
{
    unsigned vertical = gen_get(native, &fields->vertical), width = gen_get(native, &fields->width);
    unsigned reserved =
        RESERVED_FILES >> gen_get(native, &fields->file) | RESERVED_VERTICALS >> vertical;
    source->absolute = gen_get(native, &fields->absolute);
    source->negate = gen_get(native, &fields->negate);
    source->vertical = strides[vertical];
    if (gen_get(native, &encoding->align16)) {
        source->swizzle = gen_get(native, &fields->components);
        source->width = 4;
        source->horizontal = 1;
        return reserved | get_register(encoding, native, fields, source, true);
    }
    source->swizzle = GEN_XYZW;
    source->width = 1U << width;
    source->horizontal = strides[gen_get(native, &fields->horizontal)];
    return reserved | RESERVED_WIDTHS >> width |
           get_register(encoding, native, fields, source, false);
}

GEN_INLINE unsigned get_immediate(const struct gen_encoding *encoding, struct gen_native native,
                                  const struct gen_operand_fields *fields,
                                  struct gen_operand *source)
{
    source->file = GEN_IMMEDIATE;
    source->immediate = gen_get(native, &encoding->immediate);
    return get_type(native, &fields->type, &encoding->immediate_types, source);
}

GEN_INLINE unsigned get_sources(const struct gen_encoding *encoding, struct gen_native native,
                                struct gen_inst *inst, unsigned count)
{
    if (gen_get(native, &encoding->src[0].file) == GEN_IMMEDIATE) {
        unsigned reserved = get_immediate(encoding, native, &encoding->src[0], &inst->src[0]);
        if (gen_type_size(inst->src[0].type) == 8) {
            inst->src[0].immediate = gen_get(native, &encoding->immediate64_low);
            inst->immediate_high = gen_get(native, &encoding->immediate64_high);
        }
        return reserved;
    }
    unsigned reserved = get_register_source(encoding, native, &encoding->src[0], &inst->src[0]);
    if (count < 2)
        return reserved;
    if (gen_get(native, &encoding->src[1].file) == GEN_IMMEDIATE)
        return reserved | get_immediate(encoding, native, &encoding->src[1], &inst->src[1]);
    return reserved | get_register_source(encoding, native, &encoding->src[1], &inst->src[1]);
}

GEN_INLINE unsigned get_three_sources(const struct gen_encoding *encoding, struct gen_native native,
                                      struct gen_inst *inst)
{
    const struct gen_type_codes *types = &encoding->three_source_types;
    unsigned reserved = get_type(native, &encoding->three_source.source_type, types, &inst->src[0]);
    reserved |= get_type(native, &encoding->three_source.dst_type, types, &inst->dst);
    unsigned type = inst->src[0].type;
    inst->masked_components = ~gen_get(native, &encoding->three_source.write_mask);
    inst->dst.file = GEN_GRF;
    inst->dst.number = gen_get(native, &encoding->three_source.dst_number);
    inst->dst.offset = gen_get(native, &encoding->three_source.dst_dword) * 4;
    inst->dst.horizontal = 1;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        const struct gen_three_source_fields *fields = &encoding->three_source.src[i];
        struct gen_operand *source = &inst->src[i];
        unsigned packed = !gen_get(native, &fields->replicate);
        source->file = GEN_GRF;
        source->type = type;
        source->absolute = gen_get(native, &fields->absolute);
        source->negate = gen_get(native, &fields->negate);
        source->number = gen_get(native, &fields->number);
        source->offset = gen_get(native, &fields->dword) * 4;
        source->vertical = 4 * packed;
        source->width = 1 + 3 * packed;
        source->horizontal = packed;
        source->swizzle = gen_get(native, &fields->swizzle);
    }
    bool second_is_half = gen_get(native, &encoding->three_source.src[1].is_half);
    bool third_is_half = gen_get(native, &encoding->three_source.src[2].is_half);
    if (type == GEN_HF || second_is_half || third_is_half) {
        inst->src[1].type = second_is_half ? GEN_HF : GEN_F;
        inst->src[2].type = third_is_half ? GEN_HF : GEN_F;
    }
    return reserved | !gen_get(native, &encoding->align16);
}

GEN_INLINE unsigned get_send(const struct gen_encoding *encoding, struct gen_native native,
                             struct gen_inst *inst)
{
    const struct gen_operand_fields *payload = &encoding->src[0];
    unsigned reserved = get_type(native, &payload->type, &encoding->register_types, &inst->src[0]);
    inst->src[0] = gen_vector(gen_get(native, &payload->number), inst->src[0].type);
    inst->src[0].file = gen_get(native, &payload->file);
    inst->descriptor_in_a0 = gen_get(native, &encoding->src[1].file) != GEN_IMMEDIATE;
    inst->extended_descriptor = gen_get(native, &encoding->send.extended) << 16;
    return reserved | (inst->src[0].file > GEN_GRF) | get_destination(encoding, native, inst);
}

GEN_INLINE unsigned get_split_send(const struct gen_encoding *encoding, struct gen_native native,
                                   struct gen_inst *inst)
{
    inst->dst.file = gen_get(native, &encoding->split_send.dst_is_grf);
    inst->dst.number = gen_get(native, &encoding->dst.number);
    inst->dst.horizontal = 1;
    inst->src[0] = gen_vector(gen_get(native, &encoding->src[0].number), GEN_UD);
    inst->src[1] = gen_vector(gen_get(native, &encoding->split_send.src1_number), GEN_UD);
    inst->src[1].file = gen_get(native, &encoding->split_send.src1_is_grf);
    inst->descriptor_in_a0 = gen_get(native, &encoding->split_send.descriptor_in_a0);
    inst->extended_in_a0 = gen_get(native, &encoding->split_send.extended_in_a0);
    if (inst->extended_in_a0) {
        inst->extended_descriptor = gen_get(native, &encoding->split_send.extended_dword);
    } else {
        inst->second_length = gen_get(native, &encoding->split_send.src1_length);
        inst->extended_descriptor = gen_get(native, &encoding->split_send.extended) << 16;
    }
    return get_type(native, &encoding->dst.type, &encoding->register_types, &inst->dst);
}

struct reader {
    const struct intel_device *device;
    struct arena *arena;
    struct gen_code code;
    uint32_t offset;
    uint32_t address_constants[8]; /* The immediate of the last write to each dword of a0. */
};

static inline uint32_t branch_target(const struct reader *reader, uint32_t at, uint32_t origin,
                                     int32_t distance)
{
    int64_t target = (int64_t)origin + distance;
    if (target < 0 || target > reader->code.size || target % GEN_COMPACT_SIZE)
        refuse(reader->arena, "byte %u: the branch does not lead to an instruction", at);
    return target;
}

/* Lengths in a0 cannot be read from the send, but compilers put them there as an immediate. */
static inline void note_address_write(struct reader *reader, const struct gen_inst *inst)
{
    const struct gen_operand *last = &inst->src[gen_source_count(inst) - 1];
    if (inst->dst.offset < sizeof reader->address_constants && inst->dst.offset % 4 == 0)
        reader->address_constants[inst->dst.offset / 4] =
            last->file == GEN_IMMEDIATE ? last->immediate : 0;
}

/* Decodes the instruction at `offset` and moves on. Branch targets are left as byte offsets. */
GEN_INLINE void read_instruction(const struct gen_encoding *encoding, struct reader *reader,
                                 struct gen_inst *inst)
{
    uint32_t at = reader->offset, left = reader->code.size - at;
    const uint8_t *bytes = reader->code.bytes + at;
    struct gen_native native = {0};
    if (left >= GEN_COMPACT_SIZE)
        memcpy(&native.low, bytes, sizeof native.low);
    unsigned code = gen_get(native, &encoding->opcode), op = encoding->opcodes.opcode[code];
    const struct gen_opcode_info *info = &gen_opcodes[op];
    bool compacted = gen_get(native, &encoding->compacted);
    if (compacted)
        native = expand(encoding, info->form, native);
    else if (left >= GEN_NATIVE_SIZE)
        memcpy(&native.high, bytes + sizeof native.low, sizeof native.high);
    else
        refuse(reader->arena, "byte %u: the code ends within an instruction", at);
    reader->offset += compacted ? GEN_COMPACT_SIZE : GEN_NATIVE_SIZE;

    *inst = (struct gen_inst){
        .op = op,
        .size = 1U << gen_get(native, &encoding->execution_size),
        .channel_offset = gen_get(native, &encoding->channel_group) * 4,
        .predicate = gen_get(native, &encoding->predicate),
        .flag = gen_get(native, &encoding->flag),
        .no_mask = gen_get(native, &encoding->no_mask),
        .invert_predicate = gen_get(native, &encoding->invert_predicate),
        .saturate = gen_get(native, &encoding->saturate),
        .align16 = gen_get(native, &encoding->align16),
        .write_accumulator = gen_get(native, &encoding->write_accumulator),
        .no_dependency_clear = gen_get(native, &encoding->no_dependency_clear),
        .no_dependency_check = gen_get(native, &encoding->no_dependency_check),
        .breakpoint = gen_get(native, &encoding->breakpoint),
        .compacted = compacted,
        .thread_control = gen_get(native, &encoding->thread_control),
    };
    unsigned reserved = RESERVED_SIZES >> gen_get(native, &encoding->execution_size) |
                        RESERVED_PREDICATES >> gen_get(native, &encoding->predicate);
    switch (info->form) {
    case GEN_FORM_ALU:
        if (op == GEN_MATH) {
            inst->math = gen_get(native, &encoding->math);
            reserved |= RESERVED_MATH >> inst->math;
        } else {
            inst->condition = gen_get(native, &encoding->condition);
            reserved |= RESERVED_CONDITIONS >> inst->condition;
        }
        reserved |= get_destination(encoding, native, inst);
        reserved |= get_sources(encoding, native, inst, info->sources);
        if (gen_is_arf(inst->dst, GEN_ARF_ADDRESS))
            note_address_write(reader, inst);
        break;
    case GEN_FORM_THREE_SOURCE:
        inst->condition = gen_get(native, &encoding->condition);
        reserved |= RESERVED_CONDITIONS >> inst->condition;
        reserved |= get_three_sources(encoding, native, inst);
        break;
    case GEN_FORM_SEND:
    case GEN_FORM_SPLIT_SEND:
        reserved |= info->form == GEN_FORM_SEND ? get_send(encoding, native, inst)
                                                : get_split_send(encoding, native, inst);
        inst->sfid = gen_get(native, &encoding->send.sfid);
        inst->end_of_thread = gen_get(native, &encoding->send.end_of_thread);
        inst->descriptor = inst->descriptor_in_a0 ? reader->address_constants[0] & INT32_MAX
                                                  : gen_get(native, &encoding->send.descriptor);
        if (inst->extended_in_a0)
            inst->second_length =
                gen_bits(reader->address_constants[inst->extended_descriptor], 9, 6);
        break;
    case GEN_FORM_BRANCH:
        inst->jip = branch_target(reader, at, op == GEN_JMPI ? reader->offset : at,
                                  gen_get_signed(native, &encoding->jip));
        if (info->traits & GEN_HAS_UIP)
            inst->uip = branch_target(reader, at, at, gen_get_signed(native, &encoding->uip));
        break;
    case GEN_FORM_BARE:
        *inst = (struct gen_inst){.op = op, .size = 1, .compacted = compacted};
        break;
    default:
        refuse(reader->arena, "byte %u: 0x%02x is no %s opcode", at, code,
               reader->device->generation->name);
    }
    if (reserved & 1)
        refuse(reader->arena, "byte %u: a field of this %s has a reserved value", at,
               info->mnemonic);
}

GEN_INLINE struct gen_program gen_decode_with(const struct gen_encoding *encoding,
                                              struct arena *arena,
                                              const struct intel_device *device,
                                              struct gen_code code)
{
    uint32_t most = code.size / GEN_COMPACT_SIZE + 1;
    struct gen_program program = {NEW_UNSET(arena, struct gen_inst, most), 0};
    size_t mark = arena->used;
    uint32_t *ordinals = NEW_ARRAY(arena, uint32_t, most); /* Index + 1 of what starts there. */
    struct reader reader = {.device = device, .arena = arena, .code = code};
    while (reader.offset < code.size) {
        ordinals[reader.offset / GEN_COMPACT_SIZE] = program.count + 1;
        read_instruction(encoding, &reader, &program.insts[program.count++]);
    }
    ordinals[most - 1] = program.count + 1;

    uint32_t at = 0;
    for (struct gen_inst *inst = program.insts; inst < program.insts + program.count; inst++) {
        if (gen_is_branch(inst)) {
            inst->jip = ordinals[inst->jip / GEN_COMPACT_SIZE] - 1;
            inst->uip = ordinals[inst->uip / GEN_COMPACT_SIZE] - 1;
            if (inst->jip > program.count || inst->uip > program.count)
                refuse(arena, "byte %u: the branch does not lead to an instruction", at);
        }
        at += inst->compacted ? GEN_COMPACT_SIZE : GEN_NATIVE_SIZE;
    }
    arena_release(arena, mark);
    return program;
}

#endif
