/* The fixed-function hardware after a shader: reads the URB entries and render target writes that
 * the threads left, and tells the world. */
#include "intel/simulator/gpu.h"

enum { MOST_CONTROL_WORDS = 64 };

static void report(struct sim_gpu *gpu, uint32_t invocation, uint32_t vertex, uint32_t location,
                   struct sim_cell cell)
{
    if (!cell.writer)
        return;
    if (cell.cause)
        sim_note_undefined(gpu, UNDEFINED_OUTPUT, cell.cause);
    gpu->simulator->output_send = cell.writer - 1;
    gpu->world->output(gpu->world, invocation, vertex, location, cell.bits, !cell.cause);
}

static void report_entry(struct sim_gpu *gpu, uint32_t invocation, uint32_t vertex,
                         const struct gen_entry *entry, const struct sim_cell *cells)
{
    for (uint32_t i = 0; i < 4 * entry->slots; i++)
        if (entry->locations[i] != GEN_NO_LOCATION)
            report(gpu, invocation, vertex, entry->locations[i], cells[i]);
}

/* Where the tessellator looks for a level: backwards from dword 7, except for isolines. */
static uint32_t level_dword(enum ir_primitive domain, uint32_t location)
{
    unsigned outer = location - 4 * IR_PATCH_OUTER, inner = location - 4 * IR_PATCH_INNER;
    if (domain == IR_ISOLINES)
        return outer < 2 ? 6 + outer : UINT32_MAX;
    unsigned outers = domain == IR_QUADS ? 4 : 3;
    return outer < outers ? 7 - outer : inner < outers - 2 ? 7 - outers - inner : UINT32_MAX;
}

static void collect_patch(struct sim_thread *thread)
{
    struct sim_gpu *gpu = thread->gpu;
    const struct gen_layout *layout = gpu->layout;
    const struct ir_program *program = gpu->world->program;
    enum ir_primitive domain = program->tessellation.domain;
    bool known = domain == IR_TRIANGLES || domain == IR_QUADS || domain == IR_ISOLINES;
    for (uint32_t i = 0; i < 4 * layout->patch.slots && known; i++) {
        uint32_t expected = level_dword(domain, layout->patch.locations[i]);
        if (expected != UINT32_MAX && expected != i)
            sim_fault(thread, "a tessellation level lies in dword %u of the patch, not %u", i,
                      expected);
    }
    report_entry(gpu, 0, WORLD_NO_VERTEX, &layout->patch, gpu->entries);
    for (uint32_t vertex = 0; vertex < program->tessellation.output_vertices; vertex++)
        report_entry(gpu, 0, vertex, &layout->outputs,
                     gpu->entries + 4 * (layout->patch.slots + vertex * layout->outputs.slots));
}

/* A word that steers the fixed-function hardware. */
static uint32_t control_word(struct sim_thread *thread, struct sim_cell cell, const char *name)
{
    if (!cell.writer)
        sim_fault(thread, "the thread has not written its %s", name);
    if (cell.cause)
        sim_note_undefined(thread->gpu, UNDEFINED_CONTROL, cell.cause);
    return cell.bits;
}

static void collect_primitives(struct sim_thread *thread, uint32_t invocation,
                               const struct sim_cell *cells)
{
    struct sim_gpu *gpu = thread->gpu;
    const struct gen_layout *layout = gpu->layout;
    const struct ir_program *program = gpu->world->program;
    uint32_t count = layout->geometry.static_count;
    if (layout->geometry.static_count < 0) {
        count = control_word(thread, *cells, "vertex count");
        cells += 8;
    }
    if (count > program->geometry.max_vertices)
        sim_fault(thread, "%u vertices are more than the shader declares", count);

    uint32_t control[MOST_CONTROL_WORDS] = {0};
    uint32_t words = (count * (program->geometry.stream_bits ? 2 : 1) + 31) / 32;
    for (uint32_t i = 0;
         i < MIN(words, MIN(4 * layout->geometry.control_slots, MOST_CONTROL_WORDS)); i++)
        control[i] = control_word(thread, cells[i], "cut or stream bits");
    cells += 4 * layout->geometry.control_slots;

    for (uint32_t vertex = 0; vertex < count; vertex++)
        report_entry(gpu, invocation, vertex, &layout->outputs,
                     cells + 4 * vertex * layout->geometry.vertex_slots);
    gpu->world->end_vertices(gpu->world, invocation, count,
                             layout->geometry.control_slots ? control : NULL);
}

static void collect_pixels(struct sim_thread *thread)
{
    struct sim_gpu *gpu = thread->gpu;
    uint64_t locations = gpu->written_locations;
    for (unsigned slot = 0; slot <= IR_SLOT_SECOND_SOURCE; slot++)
        locations &=
            ~((uint64_t)(~gpu->layout->fragment.written_components[slot] & 15) << 4 * slot);
    EACH_CHANNEL(channel, gpu->kept_pixels) {
        uint32_t invocation = thread->first_invocation + channel;
        for (uint64_t rest = locations; rest; rest &= rest - 1) {
            unsigned location = __builtin_ctzll(rest);
            report(gpu, invocation, WORLD_NO_VERTEX, location, gpu->pixels[location][channel]);
        }
        gpu->world->keep_pixel(gpu->world, invocation);
    }
}

void sim_collect_results(struct sim_thread *thread)
{
    struct sim_gpu *gpu = thread->gpu;
    if (gpu->stage == STAGE_FRAGMENT) {
        collect_pixels(thread);
    } else if (gpu->stage == STAGE_TESS_CONTROL) {
        collect_patch(thread);
    } else if (gpu->stage != STAGE_COMPUTE) {
        EACH_CHANNEL(channel, thread->dispatched) {
            const struct sim_cell *cells = gpu->entries + channel * gpu->entry_size;
            uint32_t invocation = thread->first_invocation + channel;
            if (gpu->stage == STAGE_GEOMETRY)
                collect_primitives(thread, invocation, cells);
            else
                report_entry(gpu, invocation, WORLD_NO_VERTEX, &gpu->layout->outputs, cells);
        }
    }
}
