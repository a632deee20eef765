/* The sampler: turns each channel's parameters into a request to the world. It also serves
 * buffers, as `ld` at a byte offset and `resinfo` for the size. */
#include "intel/isa/encoding.h"
#include "intel/simulator/message.h"

struct sampler_header {
    int32_t offsets[3];
    unsigned skipped, gather_component, group;
    bool residency, bindless;
    uint32_t bindless_sampler;
};

static int32_t sign_extend(uint32_t value, unsigned bits)
{
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static struct sampler_header read_header(const struct sim_message *message)
{
    if (!gen_has_header(message->descriptor))
        return (struct sampler_header){0};
    uint32_t control = sim_header_dword(message, 2);
    uint32_t pointer = sim_header_dword(message, 3) & ~31U;
    sim_require(message, (control & ~GEN_SAMPLER_RESIDENCY) >> 18 == 0,
                "dword 2 of the header has reserved bits set");
    struct sampler_header header = {
        .offsets = {sign_extend(control >> 8, 4), sign_extend(control >> 4, 4),
                    sign_extend(control, 4)},
        .skipped = gen_bits(control, 15, 12),
        .gather_component = gen_bits(control, 17, 16),
        .residency = control & GEN_SAMPLER_RESIDENCY,
    };
    header.bindless = sim_find_bindless_sampler(pointer, &header.bindless_sampler);
    if (header.bindless) {
        sim_require(message, !gen_sampler_index(message->descriptor),
                    "the descriptor moves on from a bindless sampler");
        return header;
    }
    pointer -= SAMPLER_STATE_POINTER;
    header.group = pointer / GEN_SAMPLER_GROUP_BYTES;
    sim_require(message, pointer % GEN_SAMPLER_GROUP_BYTES == 0 && header.group < 16,
                "dword 3 of the header does not point at the sampler states");
    return header;
}

static enum ir_texture_kind texture_kind(enum gen_sampler_message type)
{
    switch (type) {
    case GEN_SAMPLE:
    case GEN_SAMPLE_C: return IR_SAMPLE;
    case GEN_SAMPLE_B:
    case GEN_SAMPLE_B_C: return IR_SAMPLE_BIAS;
    case GEN_SAMPLE_L:
    case GEN_SAMPLE_L_C:
    case GEN_SAMPLE_LZ:
    case GEN_SAMPLE_C_LZ: return IR_SAMPLE_LOD;
    case GEN_SAMPLE_D:
    case GEN_SAMPLE_D_C: return IR_SAMPLE_GRADIENT;
    case GEN_GATHER4:
    case GEN_GATHER4_C:
    case GEN_GATHER4_PO:
    case GEN_GATHER4_PO_C: return IR_GATHER;
    case GEN_LD:
    case GEN_LD_LZ:
    case GEN_LD_MCS: return IR_FETCH;
    case GEN_LD2DMS_W: return IR_FETCH_SAMPLE;
    case GEN_RESINFO: return IR_QUERY_SIZE;
    case GEN_LOD: return IR_QUERY_LOD;
    default: return IR_QUERY_SAMPLES;
    }
}

/* The letters are those of GEN_SAMPLER_MESSAGES. No surface here is compressed, so the
 * multisample control words mean nothing. */
static void set_parameter(struct world_sample *request, char letter, uint32_t bits)
{
    switch (letter) {
    case 'u': request->coordinates[0] = bits; break;
    case 'v': request->coordinates[1] = bits; break;
    case 'r': request->coordinates[2] = bits; break;
    case 'a': request->coordinates[3] = bits; break;
    case 'b':
    case 'l':
    case 's': request->lod = bits; break;
    case 'L': request->min_lod = bits; break;
    case 'c': request->reference = bits; break;
    case 'x':
    case 'y':
    case 'z': request->ddx[letter - 'x'] = bits; break;
    case 'X':
    case 'Y':
    case 'Z': request->ddy[letter - 'X'] = bits; break;
    case 'o':
    case 'p': request->offsets[letter - 'o'] += sign_extend(bits, 6); break;
    default: break;
    }
}

static struct world_sample common_request(const struct sim_message *message,
                                          const struct sampler_header *header)
{
    unsigned type = gen_sampler_type(message->descriptor);
    const uint8_t *samplers = message->thread->gpu->simulator->samplers;
    struct world_sample request = {
        .kind = texture_kind(type),
        .resource = sim_message_resource(message),
        .compares = gen_sampler_messages[type].parameters[0] == 'c',
    };
    if (request.kind <= IR_GATHER || request.kind == IR_QUERY_LOD)
        request.sampler =
            header->bindless
                ? header->bindless_sampler
                : samplers[16 * header->group + gen_sampler_index(message->descriptor)];
    if (request.kind == IR_GATHER)
        request.gather_component = header->gather_component;
    if (request.kind <= IR_GATHER)
        memcpy(request.offsets, header->offsets, sizeof request.offsets);
    return request;
}

static void serve(const struct sim_message *message, const struct world_sample *request,
                  uint32_t result[4])
{
    struct world *world = message->world;
    enum ir_resource_kind kind = resource_kind(world, request->resource);
    if (gen_sampler_type(message->descriptor) == GEN_LD_MCS)
        return;
    if (kind == IR_RESOURCE_TEXTURE || kind == IR_RESOURCE_IMAGE) {
        world->sample(world, request, result);
    } else if (request->kind == IR_QUERY_SIZE) {
        result[0] = world_buffer_size(world, request->resource);
    } else {
        sim_require(message, request->kind == IR_FETCH, "a buffer cannot be filtered");
        for (unsigned i = 0; i < 4; i++)
            result[i] = buffer_word(world, request->resource, request->coordinates[0] + 4ULL * i);
    }
}

/* The sampler reads all of a quad's coordinates, whether or not their channels run. */
static void add_gradients(const struct sim_message *message, const char *parameters,
                          unsigned channel, struct world_sample *request)
{
    for (unsigned i = 0; i < sim_payload_value_count(message); i++) {
        static const char axes[] = "uvr";
        const char *axis = strchr(axes, parameters[i]);
        uint32_t at[3], cause = 0;
        if (!axis)
            continue;
        for (unsigned pixel = 0; pixel < 3; pixel++)
            at[pixel] = sim_payload_value(message, i, (channel & ~3U) + pixel, &cause);
        world_set_gradients(request, axis - axes, at);
    }
}

void sim_run_sampler(struct sim_message *message)
{
    uint32_t descriptor = message->descriptor;
    const char *parameters = gen_sampler_messages[gen_sampler_type(descriptor)].parameters;
    sim_require(message,
                !parameters || gen_has_sampler_message(message->thread->gpu->device,
                                                       gen_sampler_type(descriptor)),
                "the GPU has no such sampler message");
    sim_require(message, parameters && !(descriptor & GEN_SAMPLER_HALF_RETURN),
                "this sampler message is not simulated");
    sim_set_message_width(message, gen_sampler_width(descriptor));
    struct sampler_header header = read_header(message);
    struct world_sample common = common_request(message, &header);
    unsigned count = sim_payload_value_count(message);
    sim_require(message, count <= strlen(parameters), "the message has too many parameters");
    sim_require(message, common.kind != IR_SAMPLE_GRADIENT || message->width == 8,
                "gradients are for 8 channels only");
    sim_require(message,
                gen_has_header(descriptor) ||
                    (common.kind != IR_GATHER && common.kind != IR_QUERY_SAMPLES),
                "the message needs a header");
    unsigned sent = (4 - __builtin_popcount(header.skipped)) * message->width / 8;
    sim_require(message,
                gen_has_header(descriptor) ? message->response_length == sent + header.residency
                                           : message->response_length <= sent,
                "the response's length does not fit the components that are asked for");

    uint32_t resident = first_channels(message->width), residency_cause = 0;
    EACH_CHANNEL(channel, message->channels) {
        struct world_sample request = common;
        uint32_t cause = 0, result[4] = {0};
        for (unsigned i = 0; i < count; i++)
            set_parameter(&request, parameters[i], sim_payload_value(message, i, channel, &cause));
        for (unsigned i = 0; i < 3 && request.kind == IR_FETCH; i++)
            request.coordinates[i] += header.offsets[i];
        if (message->world->wants_gradients && world_has_implicit_level(request.kind))
            add_gradients(message, parameters, channel, &request);
        serve(message, &request, result);
        for (unsigned i = 0, value = 0; i < 4; i++)
            if (!(header.skipped >> i & 1))
                sim_respond(message, value++, channel, result[i], cause);
        if (header.residency && !world_is_resident(message->world, &request))
            resident &= ~(1U << channel);
        residency_cause = cause ? cause : residency_cause;
    }
    if (header.residency)
        set_word(message->thread, (message->inst->dst.number + sent) * REGISTER_WORDS, resident,
                 residency_cause);
}
