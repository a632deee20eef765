/* The data ports: constants, scratch memory, buffers, shared memory and images. Channels take
 * their turns in order, and every access completes at once, so a fence has nothing to do. */
#include "intel/simulator/message.h"
#include "ir/evaluate.h"

/* A thread's scratch memory, which keeps track of undefined values, or one of the world's. */
struct memory {
    const struct sim_message *message;
    struct sim_cell *cells;
    struct world_buffer buffer;
};

static struct memory open_scratch(const struct sim_message *message)
{
    sim_require(message,
                (sim_header_dword(message, 5) & ~0x3FFU) == SCRATCH_BASE &&
                    (sim_header_dword(message, 3) & 15) == SCRATCH_SIZE_CODE,
                "the header does not hold the base and size of scratch memory");
    struct sim_thread *thread = message->thread;
    return (struct memory){message, thread->scratch, {NULL, thread->gpu->layout->scratch_bytes}};
}

static struct memory open_memory(const struct sim_message *message)
{
    unsigned surface = gen_surface(message->descriptor);
    if (surface == GEN_SURFACE_SCRATCH || surface == GEN_SURFACE_STATELESS)
        return open_scratch(message);
    uint32_t resource = sim_message_resource(message);
    enum ir_resource_kind kind = message->world->program->resources.items[resource].kind;
    sim_require(message, kind != IR_RESOURCE_TEXTURE && kind != IR_RESOURCE_IMAGE,
                "the surface is not a buffer");
    sim_require(message, (kind == IR_RESOURCE_SHARED) == (surface == GEN_SURFACE_SHARED),
                "shared memory has a surface of its own");
    return (struct memory){message, NULL, message->world->buffers[resource]};
}

/* `*cause` comes in as that of the address. */
static uint32_t load(const struct memory *memory, uint64_t offset, uint32_t *cause)
{
    if (!memory->cells)
        return buffer_word(memory->buffer, offset);
    struct sim_cell cell = {0};
    if (offset / 4 < memory->buffer.size / 4)
        cell = memory->cells[offset / 4];
    if (!*cause)
        *cause = cell.writer ? cell.cause : memory->message->thread->ip + 1;
    return cell.bits;
}

static void store(const struct memory *memory, uint64_t offset, uint32_t bits, uint32_t cause)
{
    struct sim_thread *thread = memory->message->thread;
    bool inside = offset / 4 < memory->buffer.size / 4;
    if (memory->cells) {
        sim_require(memory->message, inside || cause, "the write lies outside scratch memory");
        if (inside)
            memory->cells[offset / 4] = (struct sim_cell){bits, cause, thread->ip + 1};
        return;
    }
    if (cause)
        sim_note_undefined(thread->gpu, UNDEFINED_MEMORY, cause);
    if (inside)
        memory->buffer.words[offset / 4] = bits;
}

static void note_uncertain_effect(const struct sim_message *message)
{
    if (message->uncertain)
        sim_note_undefined(message->thread->gpu, UNDEFINED_CONTROL, message->thread->cause);
}

/* Dword i of a block belongs to channel i modulo 16. Unless `by_dword`, any of four channels
 * enables all their dwords. */
static void transfer_block(struct sim_message *message, const struct memory *memory, bool writes,
                           bool by_dword, uint64_t offset, unsigned bytes)
{
    unsigned registers = (bytes + GEN_REGISTER_SIZE - 1) / GEN_REGISTER_SIZE;
    sim_require(message,
                writes ? message->length == 1 + registers : message->response_length <= registers,
                "the lengths do not fit the size of the block");
    for (unsigned i = 0; i < bytes / 4; i++) {
        if (!(message->channels & (by_dword ? 1U << i % 16 : 15U << (i & 12))))
            continue;
        uint32_t cause = 0;
        uint32_t bits = writes ? sim_payload_value(message, i / 8, i % 8, &cause)
                               : load(memory, offset + 4 * i, &cause);
        if (writes)
            store(memory, offset + 4 * i, bits, cause);
        else
            sim_respond(message, i / 8, i % 8, bits, cause);
    }
}

static void scatter(struct sim_message *message, bool writes, bool by_bytes)
{
    struct memory memory = open_memory(message);
    sim_set_message_width(message, gen_port_control(message->descriptor) & 1 ? 16 : 8);
    unsigned bytes = by_bytes ? gen_scattered_bytes(message->descriptor) : 4;
    uint64_t base = gen_has_header(message->descriptor) ? sim_header_dword(message, 2) : 0;
    sim_require(message, bytes <= 4 && sim_payload_value_count(message) == 1U + writes,
                "the message has the wrong length or size");
    EACH_CHANNEL(channel, message->channels) {
        uint32_t cause = 0;
        uint64_t offset =
            (base + sim_payload_value(message, 0, channel, &cause)) * (by_bytes ? 1 : 4);
        uint32_t bits = writes ? sim_payload_value(message, 1, channel, &cause) : 0;
        if (writes && bytes == 4 && offset % 4 == 0) {
            store(&memory, offset, bits, cause);
            continue;
        }
        for (unsigned i = 0; i < bytes; i++) {
            unsigned shift = (offset + i) % 4 * 8;
            uint32_t ignored = 0, word = load(&memory, offset + i, writes ? &ignored : &cause);
            if (writes)
                store(&memory, offset + i,
                      (word & ~(0xFFU << shift)) | (bits >> 8 * i & 0xFF) << shift, cause);
            else
                bits |= (word >> shift & 0xFF) << 8 * i;
        }
        if (!writes)
            sim_respond(message, 0, channel, bits, cause);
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
                       gen_scratch_block_registers(descriptor) * GEN_REGISTER_SIZE);
        return;
    }
    if (type >= GEN_BLOCK_WRITE)
        note_uncertain_effect(message);
    switch (type) {
    case GEN_BLOCK_READ:
    case GEN_UNALIGNED_BLOCK_READ:
    case GEN_BLOCK_WRITE: {
        struct memory memory = open_memory(message);
        uint64_t offset =
            sim_header_dword(message, 2) * (type == GEN_UNALIGNED_BLOCK_READ ? 1ULL : 16);
        transfer_block(message, &memory, type == GEN_BLOCK_WRITE, type == GEN_BLOCK_WRITE, offset,
                       gen_block_bytes(descriptor));
        break;
    }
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

static unsigned atomic_operand_count(uint32_t descriptor)
{
    unsigned operation = gen_atomic_operation(descriptor);
    if (gen_port_type(descriptor) == GEN_UNTYPED_FLOAT_ATOMIC)
        return operation == GEN_ATOMIC_FCOMPARE_EXCHANGE ? 2 : 1;
    if (operation == GEN_ATOMIC_INCREMENT || operation == GEN_ATOMIC_DECREMENT ||
        operation == GEN_ATOMIC_PREDECREMENT)
        return 0;
    return operation == GEN_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
}

static uint32_t combine(const struct sim_message *message, uint32_t old, uint32_t a, uint32_t b)
{
    unsigned operation = gen_atomic_operation(message->descriptor);
    if (gen_port_type(message->descriptor) == GEN_UNTYPED_FLOAT_ATOMIC) {
        if (operation == GEN_ATOMIC_FCOMPARE_EXCHANGE)
            return ir_evaluate(IR_FEQ, old, a, 0) ? b : old;
        return ir_evaluate(operation == GEN_ATOMIC_FMAX ? IR_FMAX : IR_FMIN, old, a, 0);
    }
    switch (operation) {
    case GEN_ATOMIC_AND: return old & a;
    case GEN_ATOMIC_OR: return old | a;
    case GEN_ATOMIC_XOR: return old ^ a;
    case GEN_ATOMIC_EXCHANGE: return a;
    case GEN_ATOMIC_INCREMENT: return old + 1;
    case GEN_ATOMIC_DECREMENT:
    case GEN_ATOMIC_PREDECREMENT: return old - 1;
    case GEN_ATOMIC_ADD: return old + a;
    case GEN_ATOMIC_SUBTRACT: return old - a;
    case GEN_ATOMIC_REVERSE_SUBTRACT: return a - old;
    case GEN_ATOMIC_IMAX: return MAX((int32_t)old, (int32_t)a);
    case GEN_ATOMIC_IMIN: return MIN((int32_t)old, (int32_t)a);
    case GEN_ATOMIC_UMAX: return MAX(old, a);
    case GEN_ATOMIC_UMIN: return MIN(old, a);
    case GEN_ATOMIC_COMPARE_EXCHANGE: return old == a ? b : old;
    default: sim_fault(message->thread, "no such atomic operation");
    }
}

/* Responds, and gives the new value. The operands begin at value `first` of the payload. */
static uint32_t apply_atomic(const struct sim_message *message, unsigned first, unsigned channel,
                             uint32_t old, uint32_t *cause)
{
    uint32_t operands[2] = {0}, address_cause = *cause;
    for (unsigned i = 0; i < atomic_operand_count(message->descriptor); i++)
        operands[i] = sim_payload_value(message, first + i, channel, cause);
    uint32_t combined = combine(message, old, operands[0], operands[1]);
    bool early = gen_atomic_operation(message->descriptor) == GEN_ATOMIC_PREDECREMENT;
    if (message->descriptor & GEN_ATOMIC_RETURNS)
        sim_respond(message, 0, channel, early ? combined : old, address_cause);
    return combined;
}

enum access { READ, WRITE, ATOMIC };

/* The values in the payload that follow the address. */
static unsigned data_count(const struct sim_message *message, enum access access)
{
    unsigned components = gen_port_components(message->descriptor);
    if (access == ATOMIC)
        return atomic_operand_count(message->descriptor);
    sim_require(message, access == READ || (components && !(components & (components + 1))),
                "a write must take its components from x on");
    return access == WRITE ? __builtin_popcount(components) : 0;
}

static void access_buffer(struct sim_message *message, enum access access)
{
    struct memory memory = open_memory(message);
    unsigned mode = gen_port_control(message->descriptor) >> 4;
    sim_set_message_width(message, access == ATOMIC ? (mode & 1 ? 8 : 16)
                                   : mode == 2      ? 8
                                   : mode == 1      ? 16
                                                    : 0);
    sim_require(message, sim_payload_value_count(message) == 1 + data_count(message, access),
                "the message has the wrong length");
    EACH_CHANNEL(channel, message->channels) {
        uint32_t address_cause = 0;
        uint64_t offset = sim_payload_value(message, 0, channel, &address_cause);
        if (access == ATOMIC) {
            uint32_t old = load(&memory, offset, &address_cause);
            uint32_t combined = apply_atomic(message, 1, channel, old, &address_cause);
            store(&memory, offset, combined, address_cause);
            continue;
        }
        for (unsigned i = 0, value = 0; i < 4; i++) {
            if (!(gen_port_components(message->descriptor) >> i & 1))
                continue;
            uint32_t cause = address_cause;
            uint32_t bits = access == WRITE ? sim_payload_value(message, ++value, channel, &cause)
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
    sim_require(message, world->program->resources.items[resource].kind == IR_RESOURCE_IMAGE,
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
            texel[0] = apply_atomic(message, coordinates, channel, texel[0], &cause);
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
    if (type != GEN_UNTYPED_READ && type != GEN_TYPED_READ)
        note_uncertain_effect(message);
    switch (type) {
    case GEN_UNTYPED_READ: access_buffer(message, READ); break;
    case GEN_UNTYPED_WRITE: access_buffer(message, WRITE); break;
    case GEN_UNTYPED_ATOMIC:
    case GEN_UNTYPED_FLOAT_ATOMIC: access_buffer(message, ATOMIC); break;
    case GEN_TYPED_READ: access_image(message, READ); break;
    case GEN_TYPED_WRITE: access_image(message, WRITE); break;
    case GEN_TYPED_ATOMIC: access_image(message, ATOMIC); break;
    default: sim_fault(message->thread, "this data cache message is not simulated");
    }
}
