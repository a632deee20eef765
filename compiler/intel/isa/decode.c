/* Turns bytes into instructions. Any bytes may come in: a code that the hardware reserves is
 * refused with its offset. Whether the instruction is also legal is the validator's business. */
#include "intel/isa/native.h"

/* A reserved code decodes to a value with this bit, so that one test finds them all. */
enum { RESERVED = 0x40 };

#define TYPE_OF(type, code) [code] = GEN_##type,
static const uint8_t immediate_types[16] = {IMMEDIATE_TYPES(TYPE_OF) RESERVED, RESERVED, RESERVED,
                                            RESERVED};
static const uint8_t three_source_types[8] = {THREE_SOURCE_TYPES(TYPE_OF) RESERVED, RESERVED,
                                              RESERVED};
static const uint8_t strides[16] = {0, 1, 2, 4, 8, 16, 32, [VERTICAL_CODE_VXH] = GEN_VXH};

/* Bit N is set if N is a reserved code for that field. */
enum {
    RESERVED_FILES = 1 << 2,
    RESERVED_TYPES = 0xF800,
    RESERVED_VERTICALS = 0x7F80,
    RESERVED_WIDTHS = 0xE0,
    RESERVED_SIZES = 0xC0,
    RESERVED_PREDICATES = 0xC000,
    RESERVED_CONDITIONS = 0xFC80,
    RESERVED_MATH = 0x0101,
};

ALWAYS_INLINE int displacement(unsigned low_bits, unsigned sign)
{
    return (int)low_bits - (int)(sign << 9);
}

/* This and the like return whether they met a reserved code, in bit 0. */
ALWAYS_INLINE unsigned get_destination(struct native native, struct gen_inst *inst)
{
    struct gen_operand *dst = &inst->dst;
    unsigned offset_mask = ~0U, file = get(native, DST_FILE);
    dst->file = file;
    dst->type = get(native, DST_TYPE);
    dst->horizontal = strides[get(native, DST_HORIZONTAL)];
    if (get(native, ALIGN16)) {
        inst->masked_components = ~get(native, DST_WRITE_MASK);
        offset_mask = ~15U;
    }
    if (get(native, DST_INDIRECT)) {
        dst->indirect = true;
        dst->address_word = get(native, DST_ADDRESS_WORD);
        dst->displacement = displacement(get(native, DST_DISPLACEMENT) & offset_mask,
                                         get(native, DST_DISPLACEMENT_SIGN));
    } else {
        dst->number = get(native, DST_NUMBER);
        dst->offset = get(native, DST_OFFSET) & offset_mask;
    }
    return (file > GEN_GRF) | (get(native, DST_HORIZONTAL) == 0 && !get(native, ALIGN16)) |
           RESERVED_TYPES >> get(native, DST_TYPE);
}

ALWAYS_INLINE unsigned get_register_source(struct gen_operand *source, unsigned file, unsigned type,
                                           uint32_t body, unsigned sign, bool align16)
{
    unsigned reserved = RESERVED_FILES >> file | RESERVED_TYPES >> type |
                        RESERVED_VERTICALS >> extract(body, BODY_VERTICAL);
    source->file = file;
    source->type = type;
    source->absolute = extract(body, BODY_ABSOLUTE);
    source->negate = extract(body, BODY_NEGATE);
    source->vertical = strides[extract(body, BODY_VERTICAL)];
    if (align16) {
        source->swizzle = extract(body, BODY_SWIZZLE_ZW) << 4 | extract(body, BODY_SWIZZLE_XY);
        source->width = 4;
        source->horizontal = 1;
        body &= ~place(~0ULL, BODY_SWIZZLE_XY);
    } else {
        source->swizzle = GEN_XYZW;
        source->width = 1U << extract(body, BODY_WIDTH);
        source->horizontal = strides[extract(body, BODY_HORIZONTAL)];
        reserved |= RESERVED_WIDTHS >> extract(body, BODY_WIDTH);
    }
    if (extract(body, BODY_INDIRECT)) {
        source->indirect = true;
        source->address_word = extract(body, BODY_ADDRESS_WORD);
        source->displacement = displacement(extract(body, BODY_DISPLACEMENT), sign);
    } else {
        source->number = extract(body, BODY_NUMBER);
        source->offset = extract(body, BODY_OFFSET);
    }
    return reserved;
}

ALWAYS_INLINE unsigned get_immediate(struct gen_operand *source, unsigned code, uint32_t bits)
{
    source->file = GEN_IMMEDIATE;
    source->type = immediate_types[code];
    source->immediate = bits;
    return source->type == RESERVED;
}

ALWAYS_INLINE unsigned get_sources(struct native native, struct gen_inst *inst, unsigned count)
{
    if (get(native, SRC0_FILE) == GEN_IMMEDIATE) {
        unsigned reserved =
            get_immediate(&inst->src[0], get(native, SRC0_TYPE), get(native, IMMEDIATE));
        if (gen_type_size(inst->src[0].type) == 8) {
            inst->src[0].immediate = (uint32_t)native.high;
            inst->immediate_high = native.high >> 32;
        }
        return reserved;
    }
    bool align16 = get(native, ALIGN16);
    unsigned reserved =
        get_register_source(&inst->src[0], get(native, SRC0_FILE), get(native, SRC0_TYPE),
                            get(native, SRC0_BODY), get(native, SRC0_DISPLACEMENT_SIGN), align16);
    if (count < 2)
        return reserved;
    if (get(native, SRC1_FILE) == GEN_IMMEDIATE)
        return reserved |
               get_immediate(&inst->src[1], get(native, SRC1_TYPE), get(native, IMMEDIATE));
    return reserved | get_register_source(&inst->src[1], get(native, SRC1_FILE),
                                          get(native, SRC1_TYPE), get(native, SRC1_BODY),
                                          get(native, SRC1_DISPLACEMENT_SIGN), align16);
}

ALWAYS_INLINE unsigned get_three_sources(struct native native, struct gen_inst *inst)
{
    unsigned type = three_source_types[get(native, THREE_SOURCE_TYPE)];
    inst->masked_components = ~get(native, THREE_WRITE_MASK);
    inst->dst.file = GEN_GRF;
    inst->dst.type = three_source_types[get(native, THREE_DST_TYPE)];
    inst->dst.number = get(native, THREE_DST_NUMBER);
    inst->dst.offset = get(native, THREE_DST_DWORD) * 4;
    inst->dst.horizontal = 1;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        struct gen_operand *source = &inst->src[i];
        uint64_t bits = native.high >> THREE_SOURCE_BITS * i;
        unsigned packed = !extract(bits, THREE_REPLICATE);
        source->file = GEN_GRF;
        source->type = type;
        source->absolute = get(native, THREE_MODIFIERS) >> 2 * i & 1;
        source->negate = get(native, THREE_MODIFIERS) >> (2 * i + 1) & 1;
        source->number = extract(bits, THREE_NUMBER);
        source->offset = extract(bits, THREE_DWORD) * 4;
        source->vertical = 4 * packed;
        source->width = 1 + 3 * packed;
        source->horizontal = packed;
        source->swizzle = extract(bits, THREE_SWIZZLE);
    }
    if (type == GEN_HF || get(native, 36, 35)) {
        inst->src[1].type = get(native, THREE_SRC1_IS_HALF) ? GEN_HF : GEN_F;
        inst->src[2].type = get(native, THREE_SRC2_IS_HALF) ? GEN_HF : GEN_F;
    }
    return ((type | inst->dst.type) & RESERVED) || !get(native, ALIGN16);
}

ALWAYS_INLINE unsigned get_send(struct native native, struct gen_inst *inst)
{
    inst->src[0] = gen_vector(get(native, SEND_SRC0_NUMBER), get(native, SRC0_TYPE));
    inst->src[0].file = get(native, SRC0_FILE);
    inst->descriptor_in_a0 = get(native, SRC1_FILE) != GEN_IMMEDIATE;
    inst->extended_descriptor =
        get(native, SEND_EXTENDED_0) << 16 | get(native, SEND_EXTENDED_1) << 20 |
        get(native, SEND_EXTENDED_2) << 24 | get(native, SEND_EXTENDED_3) << 28;
    return get_destination(native, inst) | (get(native, SRC0_FILE) > GEN_GRF) |
           RESERVED_TYPES >> get(native, SRC0_TYPE);
}

ALWAYS_INLINE unsigned get_split_send(struct native native, struct gen_inst *inst)
{
    inst->dst.file = get(native, SPLIT_DST_IS_GRF);
    inst->dst.type = get(native, DST_TYPE);
    inst->dst.number = get(native, DST_NUMBER);
    inst->dst.horizontal = 1;
    inst->src[0] = gen_vector(get(native, SEND_SRC0_NUMBER), GEN_UD);
    inst->src[1] = gen_vector(get(native, SPLIT_SRC1_NUMBER), GEN_UD);
    inst->src[1].file = get(native, SPLIT_SRC1_IS_GRF);
    inst->descriptor_in_a0 = get(native, SPLIT_DESCRIPTOR_IN_A0);
    inst->extended_in_a0 = get(native, SPLIT_EXTENDED_IN_A0);
    if (inst->extended_in_a0) {
        inst->extended_descriptor = get(native, SPLIT_EXTENDED_DWORD);
    } else {
        inst->second_length = get(native, SPLIT_SRC1_LENGTH);
        inst->extended_descriptor = get(native, SPLIT_EXTENDED) << 16;
    }
    return RESERVED_TYPES >> get(native, DST_TYPE);
}

struct reader {
    struct arena *arena;
    struct gen_code code;
    uint32_t offset;
    uint32_t address_constants[8]; /* The immediate of the last write to each dword of a0. */
};

static uint32_t branch_target(const struct reader *reader, uint32_t at, uint32_t origin,
                              uint32_t distance)
{
    int64_t target = (int64_t)origin + (int32_t)distance;
    if (target < 0 || target > reader->code.size || target % COMPACT_SIZE)
        refuse(reader->arena, "byte %u: the branch does not lead to an instruction", at);
    return target;
}

/* Lengths in a0 cannot be read from the send, but compilers put them there as an immediate. */
static void note_address_write(struct reader *reader, const struct gen_inst *inst)
{
    const struct gen_operand *last = &inst->src[gen_source_count(inst) - 1];
    if (inst->dst.offset < sizeof reader->address_constants && inst->dst.offset % 4 == 0)
        reader->address_constants[inst->dst.offset / 4] =
            last->file == GEN_IMMEDIATE ? last->immediate : 0;
}

/* Decodes the instruction at `offset` and moves on. Branch targets are left as byte offsets. */
static void read_instruction(struct reader *reader, struct gen_inst *inst)
{
    uint32_t at = reader->offset, left = reader->code.size - at;
    const uint8_t *bytes = reader->code.bytes + at;
    struct native native = {0};
    if (left >= COMPACT_SIZE)
        memcpy(&native.low, bytes, sizeof native.low);
    bool compacted = get(native, COMPACTED);
    if (compacted)
        native = gen_expand(native.low);
    else if (left >= NATIVE_SIZE)
        memcpy(&native.high, bytes + sizeof native.low, sizeof native.high);
    else
        refuse(reader->arena, "byte %u: the code ends within an instruction", at);
    reader->offset += compacted ? COMPACT_SIZE : NATIVE_SIZE;

    unsigned op = get(native, OPCODE), function = get(native, FUNCTION);
    const struct gen_opcode_info *info = &gen_opcodes[op];
    *inst = (struct gen_inst){
        .op = op,
        .size = 1U << get(native, EXECUTION_SIZE),
        .channel_offset = get(native, QUARTER) * 8 + get(native, NIBBLE) * 4,
        .predicate = get(native, PREDICATE),
        .flag = get(native, FLAG),
        .no_mask = get(native, NO_MASK),
        .invert_predicate = get(native, INVERT_PREDICATE),
        .saturate = get(native, SATURATE),
        .align16 = get(native, ALIGN16),
        .write_accumulator = get(native, WRITE_ACCUMULATOR),
        .no_dependency_clear = get(native, NO_DEPENDENCY_CLEAR),
        .no_dependency_check = get(native, NO_DEPENDENCY_CHECK),
        .breakpoint = get(native, BREAKPOINT),
        .compacted = compacted,
        .thread_control = get(native, THREAD_CONTROL),
    };
    unsigned reserved = RESERVED_SIZES >> get(native, EXECUTION_SIZE) |
                        RESERVED_PREDICATES >> get(native, PREDICATE);
    switch (info->form) {
    case GEN_FORM_ALU:
        *(op == GEN_MATH ? &inst->math : &inst->condition) = function;
        reserved |= (op == GEN_MATH ? RESERVED_MATH : RESERVED_CONDITIONS) >> function |
                    get_destination(native, inst) | get_sources(native, inst, info->sources);
        if (gen_is_arf(inst->dst, GEN_ARF_ADDRESS))
            note_address_write(reader, inst);
        break;
    case GEN_FORM_THREE_SOURCE:
        inst->condition = function;
        reserved |= RESERVED_CONDITIONS >> function | get_three_sources(native, inst);
        break;
    case GEN_FORM_SEND:
    case GEN_FORM_SPLIT_SEND:
        reserved |=
            info->form == GEN_FORM_SEND ? get_send(native, inst) : get_split_send(native, inst);
        inst->sfid = function;
        inst->end_of_thread = get(native, END_OF_THREAD);
        inst->descriptor = inst->descriptor_in_a0 ? reader->address_constants[0] & INT32_MAX
                                                  : get(native, DESCRIPTOR);
        if (inst->extended_in_a0)
            inst->second_length =
                extract(reader->address_constants[inst->extended_descriptor], 9, 6);
        break;
    case GEN_FORM_BRANCH:
        inst->jip =
            branch_target(reader, at, op == GEN_JMPI ? reader->offset : at, get(native, JIP));
        if (info->traits & GEN_HAS_UIP)
            inst->uip = branch_target(reader, at, at, get(native, UIP));
        break;
    case GEN_FORM_BARE:
        *inst = (struct gen_inst){.op = op, .size = 1, .compacted = compacted};
        break;
    default: refuse(reader->arena, "byte %u: 0x%02x is no Gen9 opcode", at, op);
    }
    if (reserved & 1)
        refuse(reader->arena, "byte %u: a field of this %s has a reserved value", at,
               info->mnemonic);
}

struct gen_program gen_decode(struct arena *arena, struct gen_code code)
{
    uint32_t most = code.size / COMPACT_SIZE + 1;
    struct gen_program program = {NEW_UNSET(arena, struct gen_inst, most), 0};
    size_t mark = arena->used;
    uint32_t *ordinals = NEW_ARRAY(arena, uint32_t, most); /* Index + 1 of what starts there. */
    struct reader reader = {.arena = arena, .code = code};
    while (reader.offset < code.size) {
        ordinals[reader.offset / COMPACT_SIZE] = program.count + 1;
        read_instruction(&reader, &program.insts[program.count++]);
    }
    ordinals[most - 1] = program.count + 1;

    uint32_t at = 0;
    for (struct gen_inst *inst = program.insts; inst < program.insts + program.count; inst++) {
        if (gen_is_branch(inst)) {
            inst->jip = ordinals[inst->jip / COMPACT_SIZE] - 1;
            inst->uip = ordinals[inst->uip / COMPACT_SIZE] - 1;
            if (inst->jip > program.count || inst->uip > program.count)
                refuse(arena, "byte %u: the branch does not lead to an instruction", at);
        }
        at += inst->compacted ? COMPACT_SIZE : NATIVE_SIZE;
    }
    arena_release(arena, mark);
    return program;
}
