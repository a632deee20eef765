/* The driver: what it pushes, and where it keeps bindless descriptors, the records of buffers and
 * the buffers that those point at. The places are arbitrary, so that code must work them out from
 * what is pushed. */
#include "intel/simulator/message.h"

enum {
    SURFACE_ELEMENT_BITS = 12, /* Of a handle's 20; the resource is above them. */
    SAMPLER_ELEMENT_BITS = 18,
    /* The top four bits of an address. A descriptor fills the rest of its high half. */
    RECORD_TAG = 0xA,
    BUFFER_TAG = 0xB,
    TAG_SHIFT = 28,
    FIRST_RECORD = 0x5C0,
};

#define BINDLESS_SAMPLERS 0x80000000U
#define BEYOND_THE_BUFFER 0x7E57DA7AU

static uint32_t bounds_of(const struct sim_gpu *gpu, uint32_t first)
{
    uint32_t inside = 0;
    for (uint32_t i = 0; i < 32 && first + i < gpu->layout->push_count; i++) {
        struct gen_push push = gpu->layout->push[first + i];
        if (push.resource < IR_MAX_RESOURCES && world_word(gpu->world, push.resource, push.offset))
            inside |= 1U << i;
    }
    return inside;
}

uint32_t sim_pushed_dword(const struct sim_gpu *gpu, uint32_t position)
{
    struct gen_push push = gpu->layout->push[position];
    switch (push.resource) {
    case GEN_PUSH_IMMEDIATE: return push.offset;
    case GEN_PUSH_SURFACES: return push.offset << SURFACE_ELEMENT_BITS << GEN_SURFACE_HANDLE_SHIFT;
    case GEN_PUSH_SAMPLERS:
        return BINDLESS_SAMPLERS | push.offset << SAMPLER_ELEMENT_BITS << GEN_SAMPLER_HANDLE_SHIFT;
    case GEN_PUSH_RECORDS: return FIRST_RECORD;
    case GEN_PUSH_RECORDS_HIGH: return (uint32_t)RECORD_TAG << TAG_SHIFT | push.offset;
    case GEN_PUSH_BOUNDS: return bounds_of(gpu, push.offset);
    default: break;
    }
    const uint32_t *word = world_word(gpu->world, push.resource, push.offset);
    if (word)
        return *word;
    /* The hardware pushes whatever follows a uniform block. Only a robust program must mind. */
    return gpu->world->program->robust && push.resource != IR_DEFAULT_UNIFORMS ? BEYOND_THE_BUFFER
                                                                               : 0;
}

uint32_t sim_find_bindless_surface(const struct sim_message *message)
{
    const struct ir_program *program = message->world->program;
    uint32_t handle = message->extended_descriptor >> GEN_SURFACE_HANDLE_SHIFT;
    uint32_t resource = handle >> SURFACE_ELEMENT_BITS;
    sim_require(message,
                resource < program->resources.count && program->resources.items[resource].bindless,
                "the handle is that of no surface");
    return world_descriptor(resource, gen_bits(handle, SURFACE_ELEMENT_BITS - 1, 0));
}

bool sim_find_bindless_sampler(uint32_t address, uint32_t *descriptor)
{
    uint32_t number = (address & ~BINDLESS_SAMPLERS) >> GEN_SAMPLER_HANDLE_SHIFT;
    *descriptor = world_descriptor(number >> SAMPLER_ELEMENT_BITS,
                                   gen_bits(number, SAMPLER_ELEMENT_BITS - 1, 0));
    return address & BINDLESS_SAMPLERS;
}

/* Addresses are the world's, except in a shader that has asked for records. */
static bool has_tag(const struct sim_gpu *gpu, uint64_t address, unsigned tag, uint32_t *descriptor)
{
    if (address >> 32 >> TAG_SHIFT != tag)
        return false;
    uint32_t named = gen_bits(address >> 32, TAG_SHIFT - 1, 0);
    for (uint32_t i = 0; i < gpu->layout->push_count; i++) {
        if (gpu->layout->push[i].resource == GEN_PUSH_RECORDS &&
            world_resource(named) < gpu->world->program->resources.count) {
            *descriptor = named;
            return true;
        }
    }
    return false;
}

bool sim_read_record(const struct sim_gpu *gpu, uint64_t address, uint32_t *bits)
{
    uint32_t first;
    if (!has_tag(gpu, address, RECORD_TAG, &first))
        return false;
    const struct ir_program *program = gpu->world->program;
    uint32_t offset = (uint32_t)address - FIRST_RECORD, index = offset / GEN_RECORD_BYTES;
    first = world_resource(first);
    bool bindless = program->resources.items[first].bindless;
    uint32_t descriptor = bindless ? world_descriptor(first, index) : first + index;
    bool exists = bindless ? index < WORLD_MAX_ELEMENTS : descriptor < program->resources.count;
    uint32_t record[GEN_RECORD_BYTES / 4] = {0};
    if (exists) {
        record[1] = (uint32_t)BUFFER_TAG << TAG_SHIFT | descriptor;
        record[GEN_RECORD_SIZE_BYTE / 4] = world_buffer_size(gpu->world, descriptor) & ~7U;
    }
    *bits = record[offset % GEN_RECORD_BYTES / 4];
    return true;
}

bool sim_find_buffer(const struct sim_gpu *gpu, uint64_t address, uint32_t *descriptor)
{
    return has_tag(gpu, address, BUFFER_TAG, descriptor);
}
