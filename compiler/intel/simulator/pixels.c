/* The shared functions of fragment shaders: render targets and the pixel interpolator. They
 * address pixels by the descriptor, not by the instruction's channel offset; the two must agree. */
#include "intel/simulator/message.h"

enum { HEADER_REGISTERS = 2, HEADER_TARGET = 2, HEADER_PIXEL_MASK = 15 };

static unsigned first_pixel(const struct sim_message *message, bool high_quads)
{
    unsigned first = (message->descriptor & GEN_RENDER_UPPER_HALF ? 16 : 0) + (high_quads ? 8 : 0);
    sim_require(message, message->thread->gpu->stage == STAGE_FRAGMENT,
                "only a fragment shader has pixels");
    sim_require(message, first == message->inst->channel_offset,
                "the descriptor and the channel offset name different pixels");
    return first;
}

struct target_write {
    struct sim_message *message;
    unsigned first;  /* Pixel. */
    uint32_t pixels; /* From the first. */
    unsigned next;   /* Register of the payload. */
};

/* Takes the next value from the payload: `bytes` for each pixel, after `skipped` others. */
static void take(struct target_write *write, unsigned location, unsigned bytes, unsigned skipped)
{
    const struct sim_message *message = write->message;
    struct sim_gpu *gpu = message->thread->gpu;
    unsigned start = write->next * GEN_REGISTER_SIZE + skipped * bytes;
    write->next += bytes == 4 ? message->width / 8 : 1;
    sim_require(message, write->next <= message->length, "the message is too short");
    gpu->written_locations |= 1ULL << location;
    EACH_CHANNEL(i, write->pixels) {
        unsigned at = start + i * bytes;
        gpu->pixels[location][write->first + i] =
            (struct sim_cell){message->words[at / 4] >> at % 4 * 8 & first_channels(8 * bytes),
                              message->causes[at / 4], message->thread->ip + 1, 0};
    }
}

static void take_color(struct target_write *write, unsigned slot)
{
    for (unsigned i = 0; i < 4; i++)
        take(write, 4 * slot + i, 4, 0);
}

static void take_replicated_color(struct target_write *write, unsigned slot)
{
    const struct sim_message *message = write->message;
    struct sim_gpu *gpu = message->thread->gpu;
    unsigned at = write->next++ * REGISTER_WORDS;
    sim_require(message, write->next <= message->length, "the message is too short");
    gpu->written_locations |= 15ULL << 4 * slot;
    EACH_CHANNEL(pixel, write->pixels << write->first)
        for (unsigned i = 0; i < 4; i++)
            gpu->pixels[4 * slot + i][pixel] = (struct sim_cell){
                message->words[at + i], message->causes[at + i], message->thread->ip + 1, 0};
}

/* A header's pixel mask stands in for the dispatched one and for the execution mask. */
static uint32_t written_pixels(const struct sim_message *message, unsigned first)
{
    struct sim_thread *thread = message->thread;
    uint32_t dispatched = thread->gpu->pixel_mask >> first & first_channels(message->width);
    if (!gen_has_header(message->descriptor)) {
        if (message->uncertain & dispatched)
            sim_note_undefined(thread->gpu, UNDEFINED_CONTROL, thread->cause);
        return dispatched & message->channels;
    }
    sim_require(message, message->length > HEADER_REGISTERS, "the message is too short");
    if (message->causes[HEADER_PIXEL_MASK])
        sim_note_undefined(thread->gpu, UNDEFINED_CONTROL, message->causes[HEADER_PIXEL_MASK]);
    uint32_t pixels =
        message->words[HEADER_PIXEL_MASK] >> first % 16 & first_channels(message->width);
    sim_require(message, message->causes[HEADER_PIXEL_MASK] || !(pixels & ~dispatched),
                "the header's mask has pixels that the primitive does not cover");
    return pixels & dispatched;
}

static void write_target(struct sim_message *message)
{
    struct sim_gpu *gpu = message->thread->gpu;
    const struct gen_layout *layout = gpu->layout;
    unsigned form = gen_render_form(message->descriptor), target = gen_surface(message->descriptor);
    bool dual = form == GEN_RENDER_DUAL_LOW || form == GEN_RENDER_DUAL_HIGH;
    sim_require(message, form <= GEN_RENDER_SIMD8, "no such form of render target write");
    sim_require(message, target < IR_TARGET_COUNT, "the surface is not a render target");
    sim_require(message, dual == layout->fragment.dual_source,
                "the form and the layout disagree about a second source");
    sim_set_message_width(message, form <= GEN_RENDER_REPLICATED ? 16 : 8);
    struct target_write write = {message, first_pixel(message, form == GEN_RENDER_DUAL_HIGH), 0, 0};
    write.pixels = written_pixels(message, write.first);

    uint32_t present = 0;
    if (gen_has_header(message->descriptor)) {
        present = sim_header_dword(message, 0);
        sim_require(message, sim_header_dword(message, HEADER_TARGET) == target,
                    "the header names another render target");
        write.next = HEADER_REGISTERS;
    }
    if (present & GEN_RENDER_HEADER_ALPHA)
        write.next += message->width / 8;
    if (layout->fragment.writes_sample_mask)
        take(&write, IR_LOCATION_SAMPLE_MASK, 2, write.first % 16);
    if (form == GEN_RENDER_REPLICATED)
        take_replicated_color(&write, target);
    else
        take_color(&write, target);
    if (dual)
        take_color(&write, IR_SLOT_SECOND_SOURCE);
    if (layout->fragment.writes_depth)
        take(&write, IR_LOCATION_DEPTH, 4, 0);
    if (layout->fragment.writes_stencil) {
        sim_require(message,
                    !gen_has_header(message->descriptor) || present & GEN_RENDER_HEADER_STENCIL,
                    "the header does not announce the stencil value");
        sim_require(message, message->width == 8, "a stencil value is for 8 channels only");
        take(&write, IR_LOCATION_STENCIL, 1, 0);
    }
    sim_require(message, write.next == message->length, "the message is too long");

    if (message->descriptor & GEN_RENDER_LAST)
        gpu->kept_pixels |= write.pixels << write.first;
    else
        sim_require(message, !message->inst->end_of_thread,
                    "the write that ends the thread must be marked as the last");
}

static void read_target(struct sim_message *message)
{
    struct sim_thread *thread = message->thread;
    unsigned target = gen_surface(message->descriptor) - thread->gpu->simulator->first_target_read;
    sim_require(message, target < IR_TARGET_COUNT, "the surface is not a render target");
    sim_set_message_width(message, gen_port_control(message->descriptor) & 1 ? 8 : 16);
    unsigned first = first_pixel(message, false);
    sim_require(message, !(sim_header_dword(message, 0) & GEN_RENDER_HEADER_PARTS),
                "the header of a read announces parts of a write");
    /* The pixels' positions come from the header's copy of the payload. */
    for (unsigned quad = 0; quad < message->width / 4; quad++)
        if (message->channels >> 4 * quad & 15)
            sim_require(message,
                        sim_header_dword(message, REGISTER_WORDS + 2 + quad) ==
                            thread->gpu->quad_positions[first / 4 + quad],
                        "the header does not hold the pixels' positions");
    EACH_CHANNEL(channel, message->channels & thread->dispatched >> first) {
        uint32_t color[4];
        message->world->load_target(message->world, thread->first_invocation + first + channel,
                                    target, color);
        for (unsigned i = 0; i < 4; i++)
            sim_respond(message, i, channel, color[i], 0);
    }
}

void sim_run_render_target(struct sim_message *message)
{
    unsigned type = gen_bits(message->descriptor, 17, 14);
    sim_require(message, type == GEN_RENDER_WRITE || type == GEN_RENDER_READ,
                "this render cache message is not simulated");
    if (type == GEN_RENDER_WRITE)
        write_target(message);
    else
        read_target(message);
}

static int32_t nibble(uint32_t bits)
{
    return (int32_t)((bits & 15) ^ 8) - 8;
}

void sim_run_interpolator(struct sim_message *message)
{
    struct sim_thread *thread = message->thread;
    uint32_t descriptor = message->descriptor;
    sim_set_message_width(message, descriptor & GEN_INTERPOLATE_SIMD16 ? 16 : 8);
    unsigned first = first_pixel(message, false), kind = gen_interpolation_mode(descriptor);
    unsigned mode = descriptor & GEN_INTERPOLATE_LINEAR ? IR_LINEAR_PIXEL : IR_PERSPECTIVE_PIXEL;
    EACH_CHANNEL(channel, message->channels & thread->dispatched >> first) {
        struct world *world = message->world;
        uint32_t invocation = thread->first_invocation + first + channel, cause = 0, result[2];
        uint32_t x = descriptor, y = descriptor >> 4;
        if (kind == GEN_AT_CHANNEL_OFFSETS) {
            x = sim_payload_value(message, 0, channel, &cause);
            y = sim_payload_value(message, 1, channel, &cause);
        }
        if (kind == GEN_AT_CENTROID)
            world->barycentric(world, invocation, mode + IR_PERSPECTIVE_CENTROID, WORLD_AT_PAYLOAD,
                               0, 0, result);
        else if (kind == GEN_AT_SAMPLE)
            world->barycentric(world, invocation, mode, WORLD_AT_SAMPLE, y & 15, 0, result);
        else
            world->barycentric(world, invocation, mode, WORLD_AT_OFFSET, nibble(x), nibble(y),
                               result);
        /* The response has u and v of eight channels, then those of the next eight. */
        for (unsigned i = 0; i < 2; i++)
            sim_respond(message, channel / 8, 8 * i + channel % 8, result[i], cause);
    }
}
