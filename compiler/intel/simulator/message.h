/* A message on its way to a shared function. The payload is copied before anything is written,
 * since the response may land on it. */
#ifndef INTEL_SIMULATOR_MESSAGE_H
#define INTEL_SIMULATOR_MESSAGE_H

#include "intel/simulator/gpu.h"

enum { MAX_PAYLOAD_WORDS = 2 * GEN_MAX_MESSAGE_LENGTH * REGISTER_WORDS };

struct sim_message {
    struct sim_thread *thread;
    struct world *world;
    const struct gen_inst *inst;
    uint32_t descriptor;
    uint32_t channels;                /* From the instruction's first. */
    uint32_t uncertain;               /* Those whose predicate is undefined. */
    unsigned length, response_length; /* In registers. */
    unsigned width;                   /* Channels in each value: 8 or 16. */
    unsigned first_value;             /* The register after the header. */
    uint32_t words[MAX_PAYLOAD_WORDS];
    uint32_t causes[MAX_PAYLOAD_WORDS];
    uint32_t undefined[2 * GEN_MAX_MESSAGE_LENGTH]; /* For each register, a bit for each byte. */
    uint32_t extended_descriptor;
};

/* Sets the width, which must cover the instruction's channels. */
void sim_set_message_width(struct sim_message *message, unsigned width);

/* How many values for each channel follow the header. */
unsigned sim_payload_value_count(const struct sim_message *message);

/* One channel of a value. If it is undefined, its cause is stored in `*cause`. */
uint32_t sim_payload_value(const struct sim_message *message, unsigned value, unsigned channel,
                           uint32_t *cause);

/* The same, where only the low `bytes` matter. */
uint32_t sim_payload_bytes(const struct sim_message *message, unsigned value, unsigned channel,
                           unsigned bytes, uint32_t *cause);

/* The same for a quadword, which takes the room of two values. */
uint64_t sim_payload_quadword(const struct sim_message *message, unsigned value, unsigned channel,
                              uint32_t *cause);

/* A dword of the header, which must be present and defined. */
uint32_t sim_header_dword(const struct sim_message *message, unsigned dword);

/* Writes one channel of a value of the response, if the response is long enough to hold it. */
void sim_respond(const struct sim_message *message, unsigned value, unsigned channel, uint32_t bits,
                 uint32_t cause);

/* Faults with `complaint` unless the condition holds. */
void sim_require(const struct sim_message *message, bool condition, const char *complaint);

/* The world's descriptor for the message's surface. */
uint32_t sim_message_resource(const struct sim_message *message);

static inline enum ir_resource_kind resource_kind(const struct world *world, uint32_t descriptor)
{
    return world->program->resources.items[world_resource(descriptor)].kind;
}

void sim_execute_send(struct sim_thread *thread, const struct gen_inst *inst,
                      struct sim_channels channels);
void sim_run_sampler(struct sim_message *message);
void sim_run_render_target(struct sim_message *message);
void sim_run_interpolator(struct sim_message *message);
void sim_run_data_port(struct sim_message *message);

/* The dword at a byte offset; 0 past the end. */
static inline uint32_t buffer_word(struct world *world, uint32_t descriptor, uint64_t offset)
{
    const uint32_t *word = world_word(world, descriptor, offset);
    return word ? *word : 0;
}

/* atomics.c: carries out one channel's atomic on `old`, responds, and gives the new value. The
 * operands begin at value `first` of the payload. `*cause` comes in as that of the address. */
uint64_t sim_apply_atomic(const struct sim_message *message, unsigned first, unsigned channel,
                          uint64_t old, uint32_t *cause);

static inline bool is_wide_atomic(uint32_t descriptor)
{
    return gen_port_type(descriptor) == GEN_A64_ATOMIC && descriptor & GEN_A64_WIDE_ATOMIC;
}

/* driver.c */

uint32_t sim_pushed_dword(const struct sim_gpu *gpu, uint32_t position);

/* These give the world's descriptor. */
uint32_t sim_find_bindless_surface(const struct sim_message *message);
bool sim_find_bindless_sampler(uint32_t address, uint32_t *descriptor);

/* Whether the address is that of a dword of a buffer's record, or of a byte of a buffer. */
bool sim_read_record(const struct sim_gpu *gpu, uint64_t address, uint32_t *bits);
bool sim_find_buffer(const struct sim_gpu *gpu, uint64_t address, uint32_t *descriptor);

#endif
