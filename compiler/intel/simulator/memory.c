/* The data ports: constants, scratch memory, buffers, shared and global memory, and images.
 * Channels take their turns in order, and every access completes at once, so a fence has nothing to
 * do. */
#include "intel/simulator/message.h"

/* A thread's scratch memory, which keeps track of undefined values, or one of the world's. */
struct memory {
    const struct sim_message *message;
    struct sim_cell *cells;
    uint32_t descriptor; /* If there are no cells. */
};

static struct memory open_scratch(const struct sim_message *message)
{
    sim_require(message,
                (sim_header_dword(message, 5) & ~0x3FFU) == SCRATCH_BASE &&
                    (sim_header_dword(message, 3) & 15) == SCRATCH_SIZE_CODE,
                "the header does not hold the base and size of scratch memory");
    return (struct memory){message, message->thread->scratch, 0};
}

static bool takes_addresses(const struct sim_message *message)
{
    return message->inst->sfid == GEN_SFID_DATA1 && gen_is_a64(message->descriptor);
}

static struct memory open_memory(const struct sim_message *message)
{
    unsigned surface = gen_surface(message->descriptor);
    if (takes_addresses(message))
        return (struct memory){message, NULL, WORLD_GLOBAL};
    if (surface == GEN_SURFACE_SCRATCH || surface == GEN_SURFACE_STATELESS)
        return open_scratch(message);
    uint32_t resource = sim_message_resource(message);
    enum ir_resource_kind kind = resource_kind(message->world, resource);
    sim_require(message,
                kind != IR_RESOURCE_TEXTURE && kind != IR_RESOURCE_IMAGE &&
                    kind != IR_RESOURCE_GLOBAL,
                "the surface is not a buffer");
    sim_require(message, (kind == IR_RESOURCE_SHARED) == (surface == GEN_SURFACE_SHARED),
                "shared memory has a surface of its own");
    return (struct memory){message, NULL, resource};
}

static struct sim_cell *find_cell(const struct memory *memory, uint64_t offset)
{
    bool inside = offset / 4 < memory->message->thread->gpu->layout->scratch_bytes / 4;
    return inside ? &memory->cells[offset / 4] : NULL;
}

/* A surface checks its bounds, but nothing checks a device address. */
static uint32_t *find_word(const struct memory *memory, uint64_t offset, uint32_t cause)
{
    uint32_t *word = world_word(memory->message->world, memory->descriptor, offset);
    sim_require(memory->message, word || cause || memory->descriptor != WORLD_GLOBAL,
                "there is no memory at the address");
    return word;
}

/* `*cause` comes in as that of the address. */
static uint32_t load(const struct memory *memory, uint64_t offset, uint32_t *cause)
{
    if (!memory->cells) {
        const uint32_t *word = find_word(memory, offset, *cause);
        return word ? *word : 0;
    }
    const struct sim_cell *cell = find_cell(memory, offset);
    if (!*cause)
        *cause = cell && cell->writer ? cell->cause : memory->message->thread->ip + 1;
    return cell ? cell->bits : 0;
}

static void store(const struct memory *memory, uint64_t offset, uint32_t bits, uint32_t cause)
{
    struct sim_thread *thread = memory->message->thread;
    if (memory->cells) {
        struct sim_cell *cell = find_cell(memory, offset);
        sim_require(memory->message, cell || cause, "the write lies outside scratch memory");
        if (cell)
            *cell = (struct sim_cell){bits, cause, thread->ip + 1, 0};
        return;
    }
    if (cause)
        sim_note_undefined(thread->gpu, UNDEFINED_MEMORY, cause);
    uint32_t *word = find_word(memory, offset, cause);
    if (word)
        *word = bits;
}

/* The values at the start of the payload that are the address. */
static unsigned address_values(const struct sim_message *message)
{
    return takes_addresses(message) ? 2 : 1;
}

static uint64_t read_address(const struct sim_message *message, unsigned channel, uint32_t *cause)
{
    return takes_addresses(message) ? sim_payload_quadword(message, 0, channel, cause)
                                    : sim_payload_value(message, 0, channel, cause);
}

static void note_uncertain_effect(const struct sim_message *message)
{
    if (message->uncertain)
        sim_note_undefined(message->thread->gpu, UNDEFINED_CONTROL, message->thread->cause);
}

/* Dword i of a block belongs to channel i modulo 16. Unless `by_dword`, any of four channels
 * enables all their dwords. */
static void transfer_block(struct sim_message *message, const struct memory *memory, bool writes,
                           bool by_dword, uint64_t offset, unsigned bytes, uint32_t address_cause)
{
    unsigned registers = (bytes + GEN_REGISTER_SIZE - 1) / GEN_REGISTER_SIZE;
    sim_require(message,
                writes ? message->length == 1 + registers : message->response_length <= registers,
                "the lengths do not fit the size of the block");
    for (unsigned i = 0; i < bytes / 4; i++) {
        if (!(message->channels & (by_dword ? 1U << i % 16 : 15U << (i & 12))))
            continue;
        uint32_t cause = address_cause, bits;
        /* A spilled register may hold narrow values, with gaps between them. */
        struct sim_cell *cell = memory->cells ? find_cell(memory, offset + 4 * i) : NULL;
        if (writes) {
            bits = sim_payload_value(message, i / 8, i % 8, &cause);
            store(memory, offset + 4 * i, bits, cause);
            if (cell && !address_cause)
                cell->defined_bytes = ~message->undefined[1 + i / 8] >> i % 8 * 4 & 15;
            continue;
        }
        if (!takes_addresses(message) ||
            !sim_read_record(message->thread->gpu, offset + 4 * i, &bits))
            bits = load(memory, offset + 4 * i, &cause);
        sim_respond(message, i / 8, i % 8, bits, cause);
        if (cell && !address_cause && !message->uncertain && i / 8 < message->response_length)
            message->thread->undefined[message->inst->dst.number + i / 8] &=
                ~((uint32_t)cell->defined_bytes << i % 8 * 4);
    }
}

static void access_block(struct sim_message *message, bool writes, bool unaligned)
{
    struct memory memory = open_memory(message);
    sim_require(message, gen_has_header(message->descriptor), "the message needs a header");
    uint32_t cause = 0;
    message->first_value = 0;
    uint64_t offset = takes_addresses(message)
                          ? sim_payload_quadword(message, 0, 0, &cause)
                          : sim_payload_value(message, 0, 2, &cause) * (unaligned ? 1ULL : 16);
    message->first_value = 1;
    transfer_block(message, &memory, writes, writes, offset, gen_block_bytes(message->descriptor),
                   cause);
}

/* The bytes of a dword above those that were read are left undefined. */
static void respond_with_bytes(const struct sim_message *message, unsigned channel, uint32_t bits,
                               unsigned bytes, uint32_t cause)
{
    sim_respond(message, 0, channel, bits, cause);
    if (channel / REGISTER_WORDS < message->response_length)
        message->thread->undefined[message->inst->dst.number + channel / REGISTER_WORDS] |=
            (15U << bytes & 15) << channel % REGISTER_WORDS * 4;
}

static void scatter(struct sim_message *message, bool writes, bool by_bytes)
{
    struct memory memory = open_memory(message);
    uint32_t descriptor = message->descriptor;
    bool sixteen = takes_addresses(message) ? descriptor & GEN_A64_BYTES_SIMD16
                                            : gen_port_control(descriptor) & 1;
    sim_set_message_width(message, sixteen ? 16 : 8);
    unsigned bytes = by_bytes ? gen_scattered_bytes(descriptor) : 4, data = address_values(message);
    uint64_t base = gen_has_header(descriptor) ? sim_header_dword(message, 2) : 0;
    sim_require(message, bytes <= 4 && sim_payload_value_count(message) == data + writes,
                "the message has the wrong length or size");
    EACH_CHANNEL(channel, message->channels) {
        uint32_t cause = 0;
        uint64_t offset = (base + read_address(message, channel, &cause)) * (by_bytes ? 1 : 4);
        uint32_t bits = writes ? sim_payload_bytes(message, data, channel, bytes, &cause) : 0;
        if (bytes == 4 && offset % 4 == 0) {
            if (writes) {
                store(&memory, offset, bits, cause);
            } else {
                bits = load(&memory, offset, &cause);
                sim_respond(message, 0, channel, bits, cause);
            }
            continue;
        }
        for (unsigned i = 0; i < bytes; i++) {
            unsigned shift = (offset + i) % 4 * 8;
            uint32_t ignored = cause, word = load(&memory, offset + i, writes ? &ignored : &cause);
            if (writes)
                store(&memory, offset + i,
                      (word & ~(0xFFU << shift)) | (bits >> 8 * i & 0xFF) << shift, cause);
            else
                bits |= (word >> shift & 0xFF) << 8 * i;
        }
        if (!writes)
            respond_with_bytes(message, channel, bits, bytes, cause);
    }
}

static void run_data0(struct sim_message *message)
{
    uint32_t descriptor = message->descriptor;
    unsigned type = gen_port_type(descriptor);
    bool constant = message->inst->sfid == GEN_SFID_CONSTANT;
    sim_require(message, !constant || type <= GEN_DWORD_READ, "the constant cache only reads");
    if (descriptor & GEN_SCRATCH_BLOCK) {
        /* Intel's compiler relies on the execution mask for a write in dword mode, and for no other
         * form of this message. */
        bool writes = descriptor & GEN_SCRATCH_BLOCK_WRITE;
        bool by_dword = descriptor & GEN_SCRATCH_BLOCK_DWORDS;
        sim_require(message, message->inst->no_mask || (writes && by_dword),
                    "only a scratch write in dword mode is known to follow the execution mask");
        struct memory memory = open_scratch(message);
        transfer_block(message, &memory, writes, by_dword,
                       gen_scratch_block_offset(descriptor) * GEN_REGISTER_SIZE,
                       gen_scratch_block_registers(descriptor) * GEN_REGISTER_SIZE, 0);
        return;
    }
    if (type >= GEN_BLOCK_WRITE)
        note_uncertain_effect(message);
    switch (type) {
    case GEN_BLOCK_READ:
    case GEN_UNALIGNED_BLOCK_READ:
    case GEN_BLOCK_WRITE:
        access_block(message, type == GEN_BLOCK_WRITE, type == GEN_UNALIGNED_BLOCK_READ);
        break;
    case GEN_DWORD_READ:
    case GEN_DWORD_WRITE: scatter(message, type == GEN_DWORD_WRITE, false); break;
    case GEN_BYTE_READ:
    case GEN_BYTE_WRITE: scatter(message, type == GEN_BYTE_WRITE, true); break;
    case GEN_FENCE:
        for (unsigned i = 0; i < REGISTER_WORDS; i++)
            sim_respond(message, 0, i, 0, 0);
        break;
    default: sim_fault(message->thread, "this data cache message is not simulated");
    }
}

enum access { READ, WRITE, ATOMIC };

/* The values in the payload that follow the address. */
static unsigned data_count(const struct sim_message *message, enum access access)
{
    unsigned components = gen_port_components(message->descriptor);
    if (access == ATOMIC)
        return gen_atomic_operand_count(message->descriptor) << is_wide_atomic(message->descriptor);
    sim_require(message, access == READ || (components && !(components & (components + 1))),
                "a write must take its components from x on");
    return access == WRITE ? __builtin_popcount(components) : 0;
}

static void update(struct memory memory, unsigned channel, uint64_t offset, uint32_t cause)
{
    const struct sim_message *message = memory.message;
    bool wide = is_wide_atomic(message->descriptor);
    if (wide && sim_find_buffer(message->thread->gpu, offset, &memory.descriptor)) {
        offset = (uint32_t)offset;
        sim_require(message,
                    cause || !ir_defines_stray_accesses(message->world->program) ||
                        world_word(message->world, memory.descriptor, offset + 4),
                    "the atomic lies outside its buffer");
    }
    uint64_t old = load(&memory, offset, &cause);
    if (wide)
        old |= (uint64_t)load(&memory, offset + 4, &cause) << 32;
    uint64_t combined = sim_apply_atomic(message, address_values(message), channel, old, &cause);
    store(&memory, offset, combined, cause);
    if (wide)
        store(&memory, offset + 4, combined >> 32, cause);
}

static unsigned untyped_width(const struct sim_message *message, enum access access)
{
    unsigned mode = gen_port_control(message->descriptor) >> 4;
    if (access == ATOMIC)
        return mode & 1 || takes_addresses(message) ? 8 : 16;
    return mode == 2 ? 8 : mode == 1 ? 16 : 0;
}

static void access_buffer(struct sim_message *message, enum access access)
{
    struct memory memory = open_memory(message);
    unsigned data = address_values(message);
    sim_set_message_width(message, untyped_width(message, access));
    sim_require(message, sim_payload_value_count(message) == data + data_count(message, access),
                "the message has the wrong length");
    EACH_CHANNEL(channel, message->channels) {
        uint32_t address_cause = 0;
        uint64_t offset = read_address(message, channel, &address_cause);
        if (access == ATOMIC) {
            update(memory, channel, offset, address_cause);
            continue;
        }
        for (unsigned i = 0, value = 0; i < 4; i++) {
            if (!(gen_port_components(message->descriptor) >> i & 1))
                continue;
            uint32_t cause = address_cause;
            uint32_t bits = access == WRITE
                                ? sim_payload_value(message, data + value++, channel, &cause)
                                : load(&memory, offset + 4 * i, &cause);
            if (access == WRITE)
                store(&memory, offset + 4 * i, bits, cause);
            else
                sim_respond(message, value++, channel, bits, cause);
        }
    }
}

static void access_image(struct sim_message *message, enum access access)
{
    struct world *world = message->world;
    uint32_t resource = sim_message_resource(message);
    unsigned mode = gen_port_control(message->descriptor) >> 4;
    sim_set_message_width(message, 8);
    sim_require(message, resource_kind(world, resource) == IR_RESOURCE_IMAGE,
                "the surface is not an image");
    sim_require(message,
                (access == ATOMIC ? (mode & 1) + 1 : mode) ==
                    message->inst->channel_offset / 8 % 2 + 1U,
                "the descriptor and the channel offset name different channels");
    unsigned data = data_count(message, access),
             coordinates = sim_payload_value_count(message) - data;
    sim_require(message, coordinates >= 1 && coordinates <= 4, "the message has the wrong length");
    EACH_CHANNEL(channel, message->channels) {
        uint32_t cause = 0, at[4] = {0}, texel[4] = {0};
        for (unsigned i = 0; i < coordinates; i++)
            at[i] = sim_payload_value(message, i, channel, &cause);
        if (access != WRITE)
            world->load_image(world, resource, at, texel);
        if (access == READ) {
            for (unsigned i = 0, value = 0; i < 4; i++)
                if (gen_port_components(message->descriptor) >> i & 1)
                    sim_respond(message, value++, channel, texel[i], cause);
            continue;
        }
        if (access == ATOMIC)
            texel[0] = sim_apply_atomic(message, coordinates, channel, texel[0], &cause);
        for (unsigned i = 0; i < data && access == WRITE; i++)
            texel[i] = sim_payload_value(message, coordinates + i, channel, &cause);
        if (cause)
            sim_note_undefined(message->thread->gpu, UNDEFINED_MEMORY, cause);
        world->store_image(world, resource, at, texel);
    }
}

void sim_run_data_port(struct sim_message *message)
{
    unsigned type = gen_port_type(message->descriptor);
    if (message->inst->sfid != GEN_SFID_DATA1) {
        run_data0(message);
        return;
    }
    if (type != GEN_UNTYPED_READ && type != GEN_TYPED_READ && type != GEN_A64_UNTYPED_READ &&
        type != GEN_A64_BYTE_READ && type != GEN_A64_BLOCK_READ)
        note_uncertain_effect(message);
    switch (type) {
    case GEN_UNTYPED_READ:
    case GEN_A64_UNTYPED_READ: access_buffer(message, READ); break;
    case GEN_UNTYPED_WRITE:
    case GEN_A64_UNTYPED_WRITE: access_buffer(message, WRITE); break;
    case GEN_UNTYPED_ATOMIC:
    case GEN_UNTYPED_FLOAT_ATOMIC:
    case GEN_A64_ATOMIC:
    case GEN_A64_FLOAT_ATOMIC: access_buffer(message, ATOMIC); break;
    case GEN_A64_BYTE_READ:
    case GEN_A64_BYTE_WRITE:
        sim_require(message, !(gen_port_control(message->descriptor) & 3),
                    "only bytes are scattered by address here");
        scatter(message, type == GEN_A64_BYTE_WRITE, true);
        break;
    case GEN_A64_BLOCK_READ: access_block(message, false, true); break;
    case GEN_TYPED_READ: access_image(message, READ); break;
    case GEN_TYPED_WRITE: access_image(message, WRITE); break;
    case GEN_TYPED_ATOMIC: access_image(message, ATOMIC); break;
    default: sim_fault(message->thread, "this data cache message is not simulated");
    }
}
