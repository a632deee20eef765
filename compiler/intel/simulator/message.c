/* Sends: gathering the payload, and the shared functions that need little: the URB, the barrier
 * gateway and the thread spawner. */
#include "intel/simulator/message.h"

void sim_require(const struct sim_message *message, bool condition, const char *complaint)
{
    if (!condition)
        sim_fault(message->thread, "%s", complaint);
}

void sim_set_message_width(struct sim_message *message, unsigned width)
{
    sim_require(message, (width == 8 || width == 16) && message->inst->size <= width,
                "the message's width does not fit the execution size");
    message->width = width;
}

unsigned sim_payload_value_count(const struct sim_message *message)
{
    sim_require(message, message->first_value <= message->length, "the message is too short");
    return (message->length - message->first_value) * REGISTER_WORDS / message->width;
}

uint32_t sim_payload_value(const struct sim_message *message, unsigned value, unsigned channel,
                           uint32_t *cause)
{
    unsigned at = message->first_value * REGISTER_WORDS + value * message->width + channel;
    sim_require(message, at < message->length * REGISTER_WORDS, "the message is too short");
    if (message->causes[at])
        *cause = message->causes[at];
    return message->words[at];
}

uint32_t sim_payload_bytes(const struct sim_message *message, unsigned value, unsigned channel,
                           unsigned bytes, uint32_t *cause)
{
    uint32_t own = 0, bits = sim_payload_value(message, value, channel, &own);
    unsigned at = message->first_value * REGISTER_WORDS + value * message->width + channel;
    if (message->undefined[at / REGISTER_WORDS] >> at % REGISTER_WORDS * 4 & ((1U << bytes) - 1))
        *cause = own;
    return bits;
}

uint64_t sim_payload_quadword(const struct sim_message *message, unsigned value, unsigned channel,
                              uint32_t *cause)
{
    uint64_t low = sim_payload_value(message, value, 2 * channel, cause);
    return low | (uint64_t)sim_payload_value(message, value, 2 * channel + 1, cause) << 32;
}

uint32_t sim_header_dword(const struct sim_message *message, unsigned dword)
{
    sim_require(message,
                gen_has_header(message->descriptor) && dword < message->length * REGISTER_WORDS,
                "the message needs a header");
    if (message->causes[dword])
        sim_fault(message->thread, "dword %u of the header is undefined", dword);
    return message->words[dword];
}

void sim_respond(const struct sim_message *message, unsigned value, unsigned channel, uint32_t bits,
                 uint32_t cause)
{
    unsigned at = value * message->width + channel;
    if (!cause && message->uncertain >> channel & 1)
        cause = message->thread->cause;
    if (at < message->response_length * REGISTER_WORDS)
        set_word(message->thread, message->inst->dst.number * REGISTER_WORDS + at, bits, cause);
}

uint32_t sim_message_resource(const struct sim_message *message)
{
    unsigned surface = gen_surface(message->descriptor);
    const struct ir_program *program = message->world->program;
    if (surface == GEN_SURFACE_BINDLESS)
        return sim_find_bindless_surface(message);
    if (surface == GEN_SURFACE_SHARED)
        for (uint32_t i = 0; i < program->resources.count; i++)
            if (program->resources.items[i].kind == IR_RESOURCE_SHARED)
                return i;
    uint32_t resource = message->thread->gpu->simulator->resources[surface];
    if (resource == SIMULATOR_NO_RESOURCE || resource >= program->resources.count)
        sim_fault(message->thread, "nothing is bound to surface %u", surface);
    return resource;
}

static void write_entry(const struct sim_message *message, uint32_t handle, uint64_t dword,
                        struct sim_cell cell)
{
    struct sim_gpu *gpu = message->thread->gpu;
    unsigned channel = handle >> 8 & 15;
    bool patch = gpu->stage == STAGE_TESS_CONTROL;
    sim_require(message,
                patch ? handle == make_handle(HANDLE_PATCH, 0, 0)
                      : channel < 8 && handle == make_handle(HANDLE_OUTPUT, channel, 0),
                "the URB handle is not one of the thread's outputs");
    sim_require(message, dword < gpu->entry_size, "the write lies outside the URB entry");
    gpu->entries[channel * gpu->entry_size + dword] = cell;
}

static void run_urb(struct sim_message *message)
{
    struct sim_thread *thread = message->thread;
    uint32_t descriptor = message->descriptor;
    bool writes = gen_urb_operation(descriptor) == GEN_URB_WRITE;
    sim_require(message, writes || gen_urb_operation(descriptor) == GEN_URB_READ,
                "this URB operation is not simulated");
    sim_require(message, gen_has_header(descriptor), "a URB message needs the header bit");
    sim_set_message_width(message, 8);
    message->first_value = 0;
    EACH_CHANNEL(channel, message->channels) {
        uint32_t cause = 0, value = 0, mask = 0xFF;
        uint32_t handle = sim_payload_value(message, value++, channel, &cause) & 0xFFFF;
        uint64_t slot = gen_urb_slot(descriptor);
        if (descriptor & GEN_URB_PER_SLOT)
            slot += sim_payload_value(message, value++, channel, &cause);
        if (!writes) {
            for (unsigned i = 0; i < message->response_length; i++) {
                struct sim_cell cell =
                    sim_read_entry(thread, handle, channel, MIN(4 * slot + i, UINT32_MAX));
                sim_respond(message, i, channel, cell.bits, cause ? cause : cell.cause);
            }
            continue;
        }
        if (descriptor & GEN_URB_MASKED)
            mask = sim_payload_value(message, value++, channel, &cause) >> GEN_URB_MASK_SHIFT;
        sim_require(message, message->length > value && message->length - value <= GEN_MAX_URB_DATA,
                    "a URB write carries 1 to 8 registers of data");
        if (cause || message->uncertain >> channel & 1) {
            sim_note_undefined(thread->gpu, UNDEFINED_CONTROL, cause ? cause : thread->cause);
            continue;
        }
        EACH_CHANNEL(i, mask & first_channels(message->length - value)) {
            struct sim_cell cell = {.writer = thread->ip + 1};
            cell.bits = sim_payload_value(message, value + i, channel, &cell.cause);
            write_entry(message, handle, 4 * slot + i, cell);
        }
        /* Only a mask promises to keep the rest of the last slot. */
        for (unsigned i = message->length - value; i % 4 && !(descriptor & GEN_URB_MASKED); i++)
            write_entry(message, handle, 4 * slot + i, (struct sim_cell){0});
    }
}

static void run_gateway(struct sim_message *message)
{
    struct sim_thread *thread = message->thread;
    struct sim_gpu *gpu = thread->gpu;
    sim_require(message, message->descriptor == GEN_BARRIER_DESCRIPTOR,
                "this gateway message is not simulated");
    uint32_t expected = BARRIER_ID << 24;
    if (gpu->stage == STAGE_TESS_CONTROL)
        expected |= 1 << 15 | gpu->layout->threads << 9;
    sim_require(message, !message->causes[2] && message->words[2] == expected,
                "dword 2 does not name the thread's barrier");
    thread->barrier_signalled = true;
}

static void check_end_of_thread(const struct sim_message *message)
{
    static const uint8_t final_units[STAGE_COUNT] = {
        [STAGE_VERTEX] = GEN_SFID_URB,          [STAGE_TESS_CONTROL] = GEN_SFID_URB,
        [STAGE_TESS_EVALUATION] = GEN_SFID_URB, [STAGE_GEOMETRY] = GEN_SFID_URB,
        [STAGE_FRAGMENT] = GEN_SFID_RENDER,     [STAGE_COMPUTE] = GEN_SFID_SPAWNER,
    };
    sim_require(message, message->inst->sfid == final_units[message->thread->gpu->stage],
                "this stage cannot end with this message");
}

static void append_payload(struct sim_message *message, unsigned number, unsigned length)
{
    const struct sim_thread *thread = message->thread;
    sim_require(message, number + length <= thread->gpu->device->register_count,
                "the payload runs past the last register");
    for (; length > 0; number++, length--) {
        message->undefined[message->length] = thread->undefined[number];
        unsigned at = message->length++ * REGISTER_WORDS;
        memcpy(message->words + at, thread->words + number * REGISTER_WORDS, GEN_REGISTER_SIZE);
        memset(message->causes + at, 0, GEN_REGISTER_SIZE);
        for (unsigned i = 0; i < REGISTER_WORDS && thread->undefined[number]; i++)
            message->causes[at + i] = word_cause(thread, number * REGISTER_WORDS + i);
    }
}

/* An undefined descriptor gives an undefined response; the message itself is not sent. */
static void undefine_response(const struct sim_message *message, uint32_t cause)
{
    if (!message->response_length)
        sim_note_undefined(message->thread->gpu, UNDEFINED_MEMORY, cause);
    for (unsigned i = 0; i < message->response_length * REGISTER_WORDS; i++)
        set_word(message->thread, message->inst->dst.number * REGISTER_WORDS + i, 0, cause);
}

void sim_execute_send(struct sim_thread *thread, const struct gen_inst *inst,
                      struct sim_channels channels)
{
    struct sim_message message; /* Large, and the payload is filled in below. */
    message.thread = thread;
    message.world = thread->gpu->world;
    message.inst = inst;
    message.channels = channels.enabled & (channels.passing | channels.uncertain);
    message.uncertain = channels.uncertain & channels.enabled;
    message.length = 0;
    message.width = 8;
    if (inst->end_of_thread)
        check_end_of_thread(&message);
    else if (!message.channels)
        return;

    unsigned address = ADDRESS_REGISTER * REGISTER_WORDS;
    uint32_t cause = inst->descriptor_in_a0 ? word_cause(thread, address) : 0;
    message.descriptor =
        inst->descriptor_in_a0 && !cause ? thread->words[address] : inst->descriptor;
    message.first_value = gen_has_header(message.descriptor);
    message.response_length =
        inst->dst.file == GEN_GRF ? gen_response_length(message.descriptor) : 0;
    sim_require(&message,
                inst->dst.number + message.response_length <= thread->gpu->device->register_count,
                "the response runs past the last register");
    message.extended_descriptor = inst->extended_descriptor;
    if (inst->extended_in_a0) {
        address += inst->extended_descriptor;
        cause = cause ? cause : word_cause(thread, address);
        message.extended_descriptor = thread->words[address];
        sim_require(&message,
                    cause || gen_bits(message.extended_descriptor, 11, 0) ==
                                 gen_extended_descriptor(inst->sfid, inst->second_length),
                    "the extended descriptor names another unit or length");
    }
    sim_require(&message, gen_message_length(message.descriptor) > 0, "the message is empty");
    if (cause) {
        undefine_response(&message, cause);
        return;
    }
    append_payload(&message, inst->src[0].number, gen_message_length(message.descriptor));
    append_payload(&message, inst->src[1].number, inst->second_length);

    switch (inst->sfid) {
    case GEN_SFID_SAMPLER: sim_run_sampler(&message); break;
    case GEN_SFID_GATEWAY: run_gateway(&message); break;
    case GEN_SFID_RENDER: sim_run_render_target(&message); break;
    case GEN_SFID_URB: run_urb(&message); break;
    case GEN_SFID_INTERPOLATOR: sim_run_interpolator(&message); break;
    case GEN_SFID_CONSTANT:
    case GEN_SFID_DATA0:
    case GEN_SFID_DATA1: sim_run_data_port(&message); break;
    case GEN_SFID_SPAWNER:
        sim_require(&message,
                    inst->end_of_thread && message.descriptor == GEN_END_COMPUTE_DESCRIPTOR &&
                        !message.causes[5] && (message.words[5] & ~0x3FFU) == SCRATCH_BASE,
                    "the thread spawner takes only a copy of r0 that ends the thread");
        break;
    default: sim_fault(thread, "no shared function has the number %u", inst->sfid);
    }
}
