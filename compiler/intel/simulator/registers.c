/* Operands: regions, indirect addresses, immediates and flags, as raw bits for each channel.
 * The validator has passed the program, so direct GRF operands lie within the file. The
 * accumulator is wider than any type, and is left to conversions.c. */
#include "intel/simulator/gpu.h"

enum {
    FLAG_ADDRESS = FLAG_REGISTERS * GEN_REGISTER_SIZE,
    UNKNOWN_ADDRESS = UINT32_MAX,
};

void sim_note_cause(struct sim_thread *thread, unsigned number)
{
    if (!thread->cause)
        thread->cause = thread->causes[number] ? thread->causes[number] : thread->ip + 1;
}

static uint64_t flag_bits(const struct sim_thread *thread)
{
    uint64_t bits;
    memcpy(&bits, thread->bytes + FLAG_ADDRESS, sizeof bits);
    return bits;
}

/* Where a direct operand begins. `span` is how many bytes it covers. */
static unsigned direct_address(struct sim_thread *thread, struct gen_operand operand, unsigned span)
{
    if (operand.file == GEN_GRF)
        return operand.number * GEN_REGISTER_SIZE + operand.offset;
    unsigned start, size;
    switch (operand.number) {
    case GEN_ARF_ADDRESS: start = ADDRESS_REGISTER * GEN_REGISTER_SIZE, size = 32; break;
    case GEN_ARF_FLAG: start = FLAG_ADDRESS, size = 4; break;
    case GEN_ARF_FLAG + 1: start = FLAG_ADDRESS + 4, size = 4; break;
    case GEN_ARF_CHANNEL_ENABLE: start = ENABLE_REGISTER * GEN_REGISTER_SIZE, size = 4; break;
    case GEN_ARF_STATE: start = STATE_REGISTER * GEN_REGISTER_SIZE, size = 16; break;
    case GEN_ARF_CONTROL: start = CONTROL_REGISTER * GEN_REGISTER_SIZE, size = 12; break;
    case GEN_ARF_TIMESTAMP:
        start = TIMESTAMP_REGISTER * GEN_REGISTER_SIZE, size = 8;
        memcpy(thread->bytes + start, &thread->steps, size);
        break;
    default: sim_fault(thread, "this architecture register is not simulated");
    }
    if (operand.offset + span > size)
        sim_fault(thread, "an operand runs past the end of an architecture register");
    return start + operand.offset;
}

/* UNKNOWN_ADDRESS if that word of a0 is undefined, or the element lies outside the GRF. */
static uint32_t indirect_address(struct sim_thread *thread, struct gen_operand operand,
                                 unsigned row, unsigned offset)
{
    unsigned at = (operand.address_word + row) * 2, size = gen_type_size(operand.type);
    uint16_t base;
    memcpy(&base, thread->bytes + ADDRESS_REGISTER * GEN_REGISTER_SIZE + at, sizeof base);
    uint32_t address = base + operand.displacement + offset;
    if (thread->undefined[ADDRESS_REGISTER] >> at & 3 ||
        address > thread->gpu->device->register_count * GEN_REGISTER_SIZE - size || address % size)
        return UNKNOWN_ADDRESS;
    return address;
}

static uint64_t flag_bytes(unsigned address, unsigned size)
{
    return (uint64_t)first_channels(8 * size) << 8 * (address - FLAG_ADDRESS);
}

/* A bit for each byte. */
static unsigned undefined_bytes(const struct sim_thread *thread, unsigned address, unsigned size)
{
    if (address / GEN_REGISTER_SIZE == FLAG_REGISTERS)
        return thread->undefined_flags & flag_bytes(address, size) ? first_channels(size) : 0;
    return thread->undefined[address / GEN_REGISTER_SIZE] >> address % GEN_REGISTER_SIZE &
           first_channels(size);
}

/* An element of a VF immediate: a sign, 3 bits of exponent with a bias of 3, and 4 of fraction. */
static uint32_t restricted_float(uint32_t byte)
{
    uint32_t sign = (byte & 0x80) << 24;
    return byte & 0x7F ? sign | (((byte & 0x7F) << 19) + ((127 - 3) << 23)) : sign;
}

static void read_immediate(const struct gen_inst *inst, struct gen_operand source,
                           struct sim_lanes *lanes)
{
    uint32_t bits = source.immediate;
    if (!gen_type_is_vector(source.type)) {
        bits &= gen_type_size(source.type) == 2 ? 0xFFFF : UINT32_MAX;
        for (unsigned i = 0; i < MAX_CHANNELS; i++)
            lanes->low[i] = bits;
        for (unsigned i = 0; i < inst->size && gen_type_size(source.type) == 8; i++)
            lanes->high[i] = inst->immediate_high;
        return;
    }
    for (unsigned i = 0; i < inst->size; i++) {
        uint32_t nibble = bits >> i % 8 * 4 & 15;
        lanes->low[i] = source.type == GEN_VF  ? restricted_float(bits >> i % 4 * 8 & 0xFF)
                        : source.type == GEN_V ? ((nibble ^ 8) - 8) & 0xFFFF
                                               : nibble;
    }
}

/* The fast path, for packed and scalar dwords that are all defined. Returns false for others. */
static bool read_quickly(const struct sim_thread *thread, const struct gen_inst *inst,
                         struct gen_operand source, struct sim_lanes *lanes)
{
    if (source.file != GEN_GRF || source.indirect || gen_type_size(source.type) != 4)
        return false;
    const uint32_t *words = thread->words + source.number * REGISTER_WORDS + source.offset / 4;
    uint64_t undefined = thread->undefined[source.number] |
                         (uint64_t)thread->undefined[source.number + 1] << GEN_REGISTER_SIZE;
    undefined >>= source.offset;
    if (source.vertical == 0 && source.horizontal == 0) {
        for (unsigned i = 0; i < MAX_CHANNELS / 2; i++)
            lanes->low[i] = *words;
        return !(undefined & 15) && inst->size <= MAX_CHANNELS / 2;
    }
    if (source.vertical != source.width || source.horizontal != 1 || source.swizzle != GEN_XYZW)
        return false;
    memcpy(lanes->low, words, 2 * GEN_REGISTER_SIZE);
    return !(undefined << (64 - 4 * inst->size));
}

static unsigned element_index(const struct gen_inst *inst, struct gen_operand source, unsigned i)
{
    if (inst->align16 && source.width > 1)
        return i / 4 * source.vertical + (source.swizzle >> i % 4 * 2 & 3);
    unsigned row = source.vertical == GEN_VXH ? 0 : i >> __builtin_ctz(source.width);
    return row * source.vertical + (i & (source.width - 1)) * source.horizontal;
}

void sim_read_source(struct sim_thread *thread, const struct gen_inst *inst,
                     struct gen_operand source, uint32_t wanted, struct sim_lanes *lanes)
{
    lanes->undefined = 0;
    if (source.file == GEN_IMMEDIATE) {
        read_immediate(inst, source, lanes);
        return;
    }
    if (read_quickly(thread, inst, source, lanes))
        return;
    /* ce0 knows nothing of the dispatch mask, and moves with the channel offset. */
    thread->words[ENABLE_REGISTER * REGISTER_WORDS] =
        (thread->running | ~thread->dispatched) >> inst->channel_offset;

    unsigned size = gen_type_size(source.type), start = 0;
    if (!source.indirect)
        start = direct_address(thread, source,
                               (element_index(inst, source, inst->size - 1) + 1) * size);
    for (unsigned i = 0; i < inst->size; i++) {
        uint32_t address = start + element_index(inst, source, i) * size;
        if (source.indirect)
            address = indirect_address(thread, source,
                                       source.vertical == GEN_VXH ? i / source.width : 0, address);
        if (address == UNKNOWN_ADDRESS && source.vertical == GEN_VXH && !(wanted >> i & 1))
            sim_fault(thread, "a channel that is off has a bad address, which can hang the GPU");
        uint64_t bits = 0;
        if (address != UNKNOWN_ADDRESS) {
            memcpy(&bits, thread->bytes + address, sizeof bits);
            bits &= UINT64_MAX >> (64 - 8 * size);
        }
        lanes->low[i] = bits;
        lanes->high[i] = bits >> 32;
        lanes->undefined_bytes[i] =
            address == UNKNOWN_ADDRESS ? UINT8_MAX : undefined_bytes(thread, address, size);
        if (wanted >> i & 1 && lanes->undefined_bytes[i]) {
            lanes->undefined |= 1U << i;
            sim_note_cause(thread, address == UNKNOWN_ADDRESS ? ADDRESS_REGISTER
                                                              : address / GEN_REGISTER_SIZE);
        }
    }
}

/* `undefined` has a bit for each byte. */
static void write_element(struct sim_thread *thread, unsigned address, unsigned size, uint64_t bits,
                          unsigned undefined)
{
    unsigned number = address / GEN_REGISTER_SIZE;
    if (size == 4)
        thread->words[address / 4] = bits;
    else
        memcpy(thread->bytes + address, &bits, size);
    if (undefined)
        thread->causes[number] = thread->cause;
    if (number == FLAG_REGISTERS) {
        uint64_t mask = flag_bytes(address, size);
        thread->undefined_flags = (thread->undefined_flags & ~mask) | (undefined ? mask : 0);
    } else {
        uint32_t mask = first_channels(size) << address % GEN_REGISTER_SIZE;
        thread->undefined[number] =
            (thread->undefined[number] & ~mask) | (undefined << address % GEN_REGISTER_SIZE & mask);
    }
}

void sim_write_destination(struct sim_thread *thread, const struct gen_inst *inst,
                           uint32_t channels, const struct sim_lanes *lanes,
                           const struct sim_lanes *copied)
{
    struct gen_operand dst = inst->dst;
    unsigned size = gen_type_size(dst.type), stride = size * dst.horizontal;
    if (gen_is_null(dst))
        return;
    if (dst.file == GEN_GRF && !dst.indirect && dst.offset == 0 && stride == 4 && size == 4 &&
        !lanes->undefined && inst->size >= REGISTER_WORDS &&
        channels == first_channels(inst->size)) {
        for (unsigned i = 0; i < inst->size / REGISTER_WORDS; i++) {
            memcpy(thread->words + (dst.number + i) * REGISTER_WORDS,
                   lanes->low + i * REGISTER_WORDS, GEN_REGISTER_SIZE);
            thread->undefined[dst.number + i] = thread->causes[dst.number + i] = 0;
        }
        return;
    }
    unsigned start =
        dst.indirect ? 0 : direct_address(thread, dst, (inst->size - 1) * stride + size);
    EACH_CHANNEL(i, channels) {
        uint32_t address = start + i * stride;
        if (dst.indirect &&
            (address = indirect_address(thread, dst, 0, address)) == UNKNOWN_ADDRESS)
            sim_fault(thread, "the indirect destination is undefined or outside the registers");
        write_element(thread, address, size,
                      lanes->low[i] | (size == 8 ? (uint64_t)lanes->high[i] << 32 : 0),
                      !(lanes->undefined >> i & 1) ? 0
                      : copied                     ? copied->undefined_bytes[i]
                                                   : UINT8_MAX);
    }
}

static unsigned first_flag_bit(const struct gen_inst *inst)
{
    return inst->flag * 16 + inst->channel_offset;
}

void sim_write_flags(struct sim_thread *thread, const struct gen_inst *inst, uint32_t channels,
                     uint32_t values, uint32_t undefined)
{
    unsigned first = first_flag_bit(inst);
    uint64_t mask = (uint64_t)channels << first;
    uint64_t bits = (flag_bits(thread) & ~mask) | ((uint64_t)values << first & mask);
    memcpy(thread->bytes + FLAG_ADDRESS, &bits, sizeof bits);
    thread->undefined_flags =
        (thread->undefined_flags & ~mask) | ((uint64_t)undefined << first & mask);
    if (undefined & channels)
        thread->causes[FLAG_REGISTERS] = thread->cause;
}

/* Sets the whole of each aligned group that has a bit set. */
static uint64_t any_in_groups(uint64_t bits, unsigned group)
{
    uint64_t result = 0;
    for (unsigned first = 0; first < 64; first += group) {
        uint64_t mask = (uint64_t)first_channels(group) << first;
        result |= bits & mask ? mask : 0;
    }
    return result;
}

/* The same for the pairs of bits in one position of f0 and f1. */
static uint64_t any_vertically(uint64_t bits)
{
    return bits | bits << 32 | bits >> 32;
}

void sim_evaluate_predicate(struct sim_thread *thread, const struct gen_inst *inst,
                            struct sim_channels *channels)
{
    uint64_t bits = flag_bits(thread), undefined = thread->undefined_flags;
    if (inst->predicate != GEN_PREDICATE_NORMAL) {
        if (inst->align16)
            sim_fault(thread, "this Align16 predicate is not simulated");
        /* "All" is "not any clear". One defined bit that decides makes the others irrelevant. */
        uint64_t flip = inst->predicate % 2 ? UINT64_MAX : 0;
        uint64_t sets[3] = {bits ^ flip, (bits ^ flip) & ~undefined, undefined};
        for (unsigned i = 0; i < ARRAY_LENGTH(sets); i++)
            sets[i] = inst->predicate <= GEN_PREDICATE_ALLV
                          ? any_vertically(sets[i])
                          : any_in_groups(sets[i], gen_predicate_group(inst->predicate));
        bits = sets[0] ^ flip;
        undefined = sets[2] & ~sets[1];
    }
    channels->passing &= (inst->invert_predicate ? ~bits : bits) >> first_flag_bit(inst);
    channels->uncertain = channels->enabled & undefined >> first_flag_bit(inst);
    if (channels->uncertain)
        sim_note_cause(thread, FLAG_REGISTERS);
}
