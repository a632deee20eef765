/* The fixed-function hardware and the driver: builds each thread's payload from the layout and
 * the world, and runs the threads. Only what the hardware delivers is marked as defined. */
#include "intel/simulator/message.h"

static void put(struct sim_thread *thread, unsigned number, unsigned dword, uint32_t bits)
{
    unsigned word = number * REGISTER_WORDS + dword;
    if (word >= thread->gpu->device->register_count * REGISTER_WORDS)
        sim_fault(thread, "the payload does not fit into the registers");
    set_word(thread, word, bits, 0);
}

static uint32_t system_value(const struct sim_thread *thread, unsigned channel,
                             enum ir_system which)
{
    struct world *world = thread->gpu->world;
    return world->system(world, thread->first_invocation + channel, which);
}

/* One dword for each channel, of those from `first` on that `count` covers. */
static void put_system(struct sim_thread *thread, unsigned number, unsigned first, unsigned count,
                       enum ir_system which)
{
    EACH_CHANNEL(i, thread->dispatched >> first & first_channels(count))
        put(thread, number, i, system_value(thread, first + i, which));
}

static void put_header(struct sim_thread *thread)
{
    for (unsigned i = 0; i < REGISTER_WORDS; i++)
        put(thread, 0, i, 0);
    put(thread, 0, 3, SAMPLER_STATE_POINTER | SCRATCH_SIZE_CODE);
    put(thread, 0, 5, SCRATCH_BASE | 0x2A); /* The low bits are the thread's number. */
    /* Code may rely on a clear dword 2 in these two stages only. */
    if (thread->gpu->stage != STAGE_VERTEX && thread->gpu->stage != STAGE_FRAGMENT)
        put(thread, 0, 2, 0x00400321);
}

static void put_constants(struct sim_thread *thread, unsigned fixed_registers)
{
    const struct gen_layout *layout = thread->gpu->layout;
    if (layout->push_register < fixed_registers ||
        layout->input_register != layout->push_register + layout->push_count / REGISTER_WORDS)
        sim_fault(thread, "the layout's constants and inputs do not follow the %u fixed registers",
                  fixed_registers);
    for (uint32_t i = 0; i < layout->push_count; i++) {
        if (layout->push[i].resource != GEN_PUSH_PADDING)
            put(thread, layout->push_register, i, sim_pushed_dword(thread->gpu, i));
    }
}

static struct sim_cell unwritten(const struct sim_thread *thread)
{
    return (struct sim_cell){.cause = thread->ip + 1};
}

static struct sim_cell read_input(struct sim_thread *thread, const struct gen_entry *entry,
                                  uint32_t invocation, uint32_t vertex, uint32_t dword)
{
    struct world *world = thread->gpu->world;
    if (dword >= 4 * entry->slots || entry->locations[dword] == GEN_NO_LOCATION ||
        invocation >= world->invocation_count ||
        (vertex != WORLD_NO_VERTEX && vertex >= world->input_vertices))
        return unwritten(thread);
    unsigned location = entry->locations[dword];
    if (location >= GEN_SYSTEM_LOCATION)
        return (struct sim_cell){
            .bits = world->system(world, invocation, location - GEN_SYSTEM_LOCATION)};
    return (struct sim_cell){.bits = world->input(world, invocation, vertex, location)};
}

struct sim_cell sim_read_entry(struct sim_thread *thread, uint32_t handle, unsigned channel,
                               uint32_t dword)
{
    struct sim_gpu *gpu = thread->gpu;
    const struct gen_layout *layout = gpu->layout;
    bool patch = handle == make_handle(HANDLE_PATCH, 0, 0);
    if (handle >> 12 == HANDLE_INPUT) {
        unsigned owner = handle >> 8 & 15;
        uint32_t invocation =
            thread->first_invocation + (owner == HANDLE_OWN_CHANNEL ? channel : owner);
        return read_input(thread, &layout->inputs, gpu->stage == STAGE_GEOMETRY ? invocation : 0,
                          handle & 0xFF, dword);
    }
    if (patch && gpu->stage == STAGE_TESS_CONTROL)
        return dword < gpu->entry_size && gpu->entries[dword].writer ? gpu->entries[dword]
                                                                     : unwritten(thread);
    if (!patch || gpu->stage != STAGE_TESS_EVALUATION)
        return unwritten(thread);
    if (dword < 4 * layout->patch.slots || !layout->inputs.slots)
        return read_input(thread, &layout->patch, 0, WORLD_NO_VERTEX, dword);
    dword -= 4 * layout->patch.slots;
    return read_input(thread, &layout->inputs, 0, dword / (4 * layout->inputs.slots),
                      dword % (4 * layout->inputs.slots));
}

static void put_cell(struct sim_thread *thread, unsigned number, unsigned dword,
                     struct sim_cell cell)
{
    if (!cell.cause)
        put(thread, number, dword, cell.bits);
}

static void put_output_handles(struct sim_thread *thread, unsigned number)
{
    EACH_CHANNEL(i, thread->dispatched)
        put(thread, number, i, make_handle(HANDLE_OUTPUT, i, 0));
}

static void put_vertex_payload(struct sim_thread *thread)
{
    const struct gen_layout *layout = thread->gpu->layout;
    put_output_handles(thread, 1);
    put_constants(thread, 2);
    for (uint32_t dword = 0; dword < 4 * layout->inputs.slots; dword++)
        EACH_CHANNEL(i, thread->dispatched)
            put_cell(thread, layout->input_register + dword, i,
                     read_input(thread, &layout->inputs, thread->first_invocation + i,
                                WORLD_NO_VERTEX, dword));
}

static void put_patch_header(struct sim_thread *thread)
{
    put(thread, 0, 0, make_handle(HANDLE_PATCH, 0, 0));
    put(thread, 0, 1, system_value(thread, 0, IR_PRIMITIVE_ID));
}

static void put_control_payload(struct sim_thread *thread)
{
    put_patch_header(thread);
    put(thread, 0, 2, 1U << 25 | thread->first_invocation / 8 << 17 | BARRIER_ID << 13);
    for (unsigned i = 0; i < MIN(thread->gpu->world->input_vertices,
                                 thread->gpu->device->features.max_patch_vertices);
         i++)
        put(thread, 1, i, make_handle(HANDLE_INPUT, 0, i));
    put_constants(thread, 5);
}

static void put_evaluation_payload(struct sim_thread *thread)
{
    const struct gen_layout *layout = thread->gpu->layout;
    put_patch_header(thread);
    for (unsigned i = 0; i < 3; i++)
        put_system(thread, 1 + i, 0, 8, IR_TESS_COORD_X + i);
    put_output_handles(thread, 4);
    put_constants(thread, 5);
    for (uint32_t dword = 0; dword < 4 * layout->pushed_slots; dword++)
        put_cell(thread, layout->input_register, dword,
                 sim_read_entry(thread, make_handle(HANDLE_PATCH, 0, 0), 0, dword));
}

static void put_geometry_payload(struct sim_thread *thread)
{
    const struct gen_layout *layout = thread->gpu->layout;
    const struct world *world = thread->gpu->world;
    bool instanced = world->program->geometry.invocations > 1;
    EACH_CHANNEL(i, thread->dispatched)
        put(thread, 1, i,
            make_handle(HANDLE_OUTPUT, i, 0) | system_value(thread, i, IR_INVOCATION_ID) << 27);
    unsigned handles = 2;
    if (layout->geometry.primitive_id)
        put_system(thread, handles++, 0, 8, IR_PRIMITIVE_ID);
    put_constants(thread, handles + world->input_vertices);

    for (uint32_t vertex = 0; vertex < world->input_vertices; vertex++) {
        if (instanced)
            put(thread, handles, vertex, make_handle(HANDLE_INPUT, HANDLE_OWN_CHANNEL, vertex));
        EACH_CHANNEL(i, thread->dispatched) {
            if (!instanced)
                put(thread, handles + vertex, i, make_handle(HANDLE_INPUT, i, vertex));
            for (uint32_t dword = 0; dword < 4 * layout->pushed_slots; dword++)
                put_cell(thread, layout->input_register + 4 * layout->pushed_slots * vertex + dword,
                         i,
                         read_input(thread, &layout->inputs, thread->first_invocation + i, vertex,
                                    dword));
        }
    }
}

/* r1, or r2 for the channels from 16 on. */
static void put_pixel_data(struct sim_thread *thread, unsigned first)
{
    struct sim_gpu *gpu = thread->gpu;
    uint32_t words[REGISTER_WORDS] = {0};
    EACH_CHANNEL(i, thread->dispatched >> first & 0xFFFF) {
        words[7] |= system_value(thread, first + i, IR_HELPER_INVOCATION) ? 0 : 0x10001U << i;
        if (i % 4)
            continue;
        words[0] |= (system_value(thread, first + i, IR_SAMPLE_ID) & 15) << i;
        words[2 + i / 4] = gpu->quad_positions[(first + i) / 4] =
            (system_value(thread, first + i, IR_PIXEL_X) & 0xFFFF) |
            system_value(thread, first + i, IR_PIXEL_Y) << 16;
    }
    for (unsigned i = 0; i < REGISTER_WORDS; i++)
        put(thread, 1 + first / 16, i, words[i]);
    gpu->pixel_mask |= (words[7] & 0xFFFF) << first;
}

/* The part of the payload that repeats for each 16 channels. Gives the register after it. */
static unsigned put_channel_data(struct sim_thread *thread, unsigned number, unsigned first,
                                 unsigned width)
{
    const struct gen_layout *layout = thread->gpu->layout;
    struct world *world = thread->gpu->world;
    uint32_t channels = thread->dispatched >> first & first_channels(width);
    for (unsigned mode = 0; mode < IR_BARYCENTRIC_COUNT; mode++) {
        if (!(layout->fragment.barycentrics >> mode & 1))
            continue;
        EACH_CHANNEL(i, channels) {
            uint32_t pair[2];
            world->barycentric(world, thread->first_invocation + first + i, mode, WORLD_AT_PAYLOAD,
                               0, 0, pair);
            put(thread, number + i / 8 * 2, i % 8, pair[0]);
            put(thread, number + i / 8 * 2 + 1, i % 8, pair[1]);
        }
        number += width / 4;
    }
    if (layout->fragment.depth) {
        put_system(thread, number, first, width, IR_PIXEL_DEPTH);
        number += width / 8;
    }
    if (layout->fragment.w) {
        put_system(thread, number, first, width, IR_PIXEL_W);
        number += width / 8;
    }
    if (layout->fragment.sample_offsets) {
        uint32_t words[REGISTER_WORDS] = {0};
        EACH_CHANNEL(i, channels)
            words[i / 2] |= ((system_value(thread, first + i, IR_SAMPLE_OFFSET_X) & 0xFF) |
                             (system_value(thread, first + i, IR_SAMPLE_OFFSET_Y) & 0xFF) << 8)
                            << i % 2 * 16;
        for (unsigned i = 0; i < REGISTER_WORDS; i++)
            put(thread, number, i, words[i]);
        number++;
    }
    if (layout->fragment.coverage) {
        put_system(thread, number, first, width, IR_COVERAGE);
        number += width / 8;
    }
    return number;
}

static void put_fragment_payload(struct sim_thread *thread)
{
    struct sim_gpu *gpu = thread->gpu;
    const struct gen_layout *layout = gpu->layout;
    unsigned width = gpu->simulator->binary->width, number = width == 32 ? 3 : 2;
    gpu->pixel_mask = gpu->kept_pixels = 0;
    for (; gpu->written_locations; gpu->written_locations &= gpu->written_locations - 1)
        memset(gpu->pixels[__builtin_ctzll(gpu->written_locations)], 0, sizeof *gpu->pixels);

    /* The low bits are the kind of primitive. Code cannot rely on the others being clear. */
    put(thread, 0, 0,
        (system_value(thread, 0, IR_FRONT_FACING) ? 0 : 1 << 15) |
            GEN_RENDER_HEADER_MASK_AND_DEPTH | 4);
    for (unsigned first = 0; first < width; first += 16) {
        put_pixel_data(thread, first);
        number = put_channel_data(thread, number, first, MIN(width, 16));
    }
    put_constants(thread, number);
    for (uint32_t i = 0; i < 4 * layout->inputs.slots; i++) {
        if (layout->inputs.locations[i] == GEN_NO_LOCATION)
            continue;
        uint32_t plane[3];
        gpu->world->plane(gpu->world, layout->inputs.locations[i],
                          i / 4 < 64 && layout->fragment.flat_slots >> i / 4 & 1, plane);
        put(thread, layout->input_register, 4 * i, plane[0]);
        put(thread, layout->input_register, 4 * i + 1, plane[1]);
        put(thread, layout->input_register, 4 * i + 3, plane[2]);
    }
}

static void put_compute_payload(struct sim_thread *thread)
{
    const struct gen_binary *binary = thread->gpu->simulator->binary;
    put(thread, 0, 1, system_value(thread, 0, IR_WORKGROUP_X));
    put(thread, 0, 2, BARRIER_ID << 24 | 0x00400321);
    put(thread, 0, 6, system_value(thread, 0, IR_WORKGROUP_Y));
    put(thread, 0, 7, system_value(thread, 0, IR_WORKGROUP_Z));
    put_constants(thread, 1);
    put(thread, binary->layout.input_register, 0, thread->first_invocation / binary->width);
    for (unsigned i = 0; i < binary->width && binary->layout.local_indices; i++)
        put(thread, binary->layout.input_register + 1, i, thread->first_invocation + i);
}

static void launch(struct sim_thread *thread, uint32_t first_invocation)
{
    static void (*const put_payload[STAGE_COUNT])(struct sim_thread *) = {
        [STAGE_VERTEX] = put_vertex_payload,
        [STAGE_TESS_CONTROL] = put_control_payload,
        [STAGE_TESS_EVALUATION] = put_evaluation_payload,
        [STAGE_GEOMETRY] = put_geometry_payload,
        [STAGE_FRAGMENT] = put_fragment_payload,
        [STAGE_COMPUTE] = put_compute_payload,
    };
    const struct sim_gpu *gpu = thread->gpu;
    const struct world *world = gpu->world;
    unsigned width = gpu->simulator->binary->width;
    unsigned count = MIN(world->invocation_count - first_invocation, width);
    /* The hardware starts all eight channels of a patch, and the code must mask off the surplus. */
    if (gpu->stage == STAGE_TESS_CONTROL &&
        world->invocation_count == world->program->tessellation.output_vertices)
        count = width;
    sim_start_thread(thread, first_invocation, first_channels(count));
    put_header(thread);
    put_payload[gpu->stage](thread);
}

/* In slots. The URB is handed out in rows of four. */
static uint32_t entry_slots(const struct sim_gpu *gpu)
{
    const struct gen_layout *layout = gpu->layout;
    const struct ir_program *program = gpu->world->program;
    uint32_t slots = layout->outputs.slots;
    if (gpu->stage == STAGE_TESS_CONTROL)
        slots = layout->patch.slots + program->tessellation.output_vertices * layout->outputs.slots;
    else if (gpu->stage == STAGE_GEOMETRY)
        slots = (layout->geometry.static_count < 0 ? 2 : 0) + layout->geometry.control_slots +
                program->geometry.max_vertices * layout->geometry.vertex_slots;
    return MAX((slots + 3) & ~3U, 4);
}

static void clear_entries(struct sim_gpu *gpu)
{
    if (gpu->stage == STAGE_FRAGMENT || gpu->stage == STAGE_COMPUTE)
        return;
    gpu->entry_size = 4 * entry_slots(gpu);
    uint32_t cells = gpu->entry_size * (gpu->stage == STAGE_TESS_CONTROL ? 1 : 8);
    if (cells > gpu->entry_capacity) {
        gpu->entries = NEW_UNSET(gpu->arena, struct sim_cell, cells);
        gpu->entry_capacity = cells;
    }
    memset(gpu->entries, 0, cells * sizeof *gpu->entries);
}

/* The threads of a workgroup or a patch take turns, from one barrier to the next. */
static void run_thread_group(struct sim_gpu *gpu)
{
    unsigned width = gpu->simulator->binary->width;
    uint32_t count = (gpu->world->invocation_count + width - 1) / width;
    if (count > gpu->layout->threads)
        sim_fault(gpu->threads, "the layout has too few threads for the invocations");
    clear_entries(gpu);
    for (uint32_t i = 0; i < count; i++)
        launch(&gpu->threads[i], i * width);
    for (uint32_t ended = 0; ended < count;) {
        struct sim_thread *waiting = NULL;
        for (struct sim_thread *thread = gpu->threads; thread < gpu->threads + count; thread++) {
            sim_run_thread(thread);
            ended += thread->state == THREAD_ENDED;
            waiting = thread->state == THREAD_AT_BARRIER ? thread : waiting;
        }
        if (ended && waiting) {
            waiting->ip--;
            sim_fault(waiting, "another thread has ended without reaching this barrier");
        }
    }
    sim_collect_results(gpu->threads);
}

static void run_independent_threads(struct sim_gpu *gpu)
{
    struct sim_thread *thread = gpu->threads;
    for (uint32_t first = 0; first < gpu->world->invocation_count;
         first += gpu->simulator->binary->width) {
        clear_entries(gpu);
        launch(thread, first);
        sim_run_thread(thread);
        if (thread->state != THREAD_ENDED)
            sim_fault(thread, "this stage has no barriers");
        sim_collect_results(thread);
    }
}

static bool has_thread_groups(enum stage stage)
{
    return stage == STAGE_COMPUTE || stage == STAGE_TESS_CONTROL;
}

struct simulation simulator_run(struct simulator *simulator, struct world *world,
                                uint64_t step_limit)
{
    struct sim_gpu *gpu = simulator->gpu;
    gpu->world = world;
    gpu->step_limit = step_limit;
    gpu->result = (struct simulation){0};
    gpu->threads->steps = 0;
    if (world->invocation_count && !setjmp(gpu->stop))
        (has_thread_groups(gpu->stage) ? run_thread_group : run_independent_threads)(gpu);
    return gpu->result;
}

struct simulator *simulator_load(struct arena *arena, const struct gen_binary *binary)
{
    const struct intel_device *device = binary->device;
    const struct gen_layout *layout = &binary->layout;
    uint32_t threads = has_thread_groups(binary->stage) ? MAX(layout->threads, 1) : 1;
    bool wide = binary->stage == STAGE_FRAGMENT || binary->stage == STAGE_COMPUTE;
    if ((binary->width != 8 && !(wide && (binary->width == 16 || binary->width == 32))) ||
        binary->width > device->generation->max_width)
        refuse(arena, "a %s cannot be SIMD%u", stage_name(binary->stage), binary->width);
    if (threads > device->max_workgroup_threads ||
        layout->scratch_bytes > device->max_scratch_bytes)
        refuse(arena, "the layout needs more threads or scratch memory than the hardware has");
    if (binary->stage == STAGE_FRAGMENT)
        sim_check_setup(arena, device, layout);

    struct gen_program program =
        gen_decode(arena, device, (struct gen_code){binary->code, binary->size});
    const char *broken = gen_validate(arena, device, program);
    if (broken)
        refuse(arena, "%s", broken);
    program.count -= program.insts[program.count - 1].op == GEN_NOP;

    struct simulator *simulator = NEW(arena, struct simulator);
    simulator->binary = binary;
    simulator->program = program;
    simulator->reached = NEW_ARRAY(arena, bool, program.count);
    simulator->first_target_read = GEN_FIRST_TARGET_READ;
    for (unsigned i = 0; i < ARRAY_LENGTH(simulator->resources); i++) {
        bool bound = i - GEN_FIRST_RESOURCE < device->features.max_resources;
        simulator->resources[i] = bound ? i - GEN_FIRST_RESOURCE : SIMULATOR_NO_RESOURCE;
        simulator->samplers[i] = i;
    }

    struct sim_gpu *gpu = simulator->gpu = NEW(arena, struct sim_gpu);
    gpu->simulator = simulator;
    gpu->device = device;
    gpu->arena = arena;
    gpu->layout = layout;
    gpu->stage = binary->stage;
    gpu->threads = NEW_ARRAY(arena, struct sim_thread, threads);
    for (uint32_t i = 0; i < threads; i++) {
        gpu->threads[i].gpu = gpu;
        gpu->threads[i].scratch = NEW_UNSET(arena, struct sim_cell, layout->scratch_bytes / 4 + 1);
    }
    return simulator;
}
