/* The fixed-function hardware and the driver: builds each thread's payload from the layout and
 * the world, and runs the threads. Only what the hardware delivers is marked as defined. */
#include "intel/simulator/message.h"

enum { LARGEST_GROUP = 1024, LARGEST_SCRATCH = 2 << 20, MOST_PATCH_VERTICES = 32 };

static void put(struct thread *thread, unsigned number, unsigned dword, uint32_t bits)
{
    unsigned word = number * REGISTER_WORDS + dword;
    if (word >= GEN_REGISTER_COUNT * REGISTER_WORDS)
        thread_fault(thread, "the payload does not fit into the registers");
    set_word(thread, word, bits, 0);
}

static uint32_t system_value(const struct thread *thread, unsigned channel, enum ir_system which)
{
    struct world *world = thread->machine->world;
    return world->system(world, thread->first_invocation + channel, which);
}

/* One dword for each channel, of those from `first` on that `count` covers. */
static void put_system(struct thread *thread, unsigned number, unsigned first, unsigned count,
                       enum ir_system which)
{
    EACH_CHANNEL(i, thread->dispatched >> first & first_channels(count))
        put(thread, number, i, system_value(thread, first + i, which));
}

static void put_header(struct thread *thread)
{
    for (unsigned i = 0; i < REGISTER_WORDS; i++)
        put(thread, 0, i, 0);
    put(thread, 0, 3, SAMPLER_STATE_POINTER | SCRATCH_SIZE_CODE);
    put(thread, 0, 5, SCRATCH_BASE | 0x2A); /* The low bits are the thread's number. */
    /* Code may rely on a clear dword 2 in these two stages only. */
    if (thread->machine->stage != STAGE_VERTEX && thread->machine->stage != STAGE_FRAGMENT)
        put(thread, 0, 2, 0x00400321);
}

static void put_constants(struct thread *thread, unsigned fixed_registers)
{
    const struct gen_layout *layout = thread->machine->layout;
    const struct world *world = thread->machine->world;
    if (layout->push_register < fixed_registers ||
        layout->input_register != layout->push_register + layout->push_count / REGISTER_WORDS)
        thread_fault(thread,
                     "the layout's constants and inputs do not follow the %u fixed registers",
                     fixed_registers);
    for (uint32_t i = 0; i < layout->push_count; i++) {
        struct gen_push push = layout->push[i];
        if (push.resource == GEN_PUSH_IMMEDIATE)
            put(thread, layout->push_register, i, push.offset);
        else if (push.resource != GEN_PUSH_PADDING)
            put(thread, layout->push_register, i,
                buffer_word(world->buffers[push.resource], push.offset));
    }
}

static struct cell unwritten(const struct thread *thread)
{
    return (struct cell){.cause = thread->ip + 1};
}

static struct cell read_input(struct thread *thread, const struct gen_entry *entry,
                              uint32_t invocation, uint32_t vertex, uint32_t dword)
{
    struct world *world = thread->machine->world;
    if (dword >= 4 * entry->slots || entry->locations[dword] == GEN_NO_LOCATION ||
        invocation >= world->invocation_count ||
        (vertex != WORLD_NO_VERTEX && vertex >= world->input_vertices))
        return unwritten(thread);
    unsigned location = entry->locations[dword];
    if (location >= GEN_SYSTEM_LOCATION)
        return (struct cell){.bits =
                                 world->system(world, invocation, location - GEN_SYSTEM_LOCATION)};
    return (struct cell){.bits = world->input(world, invocation, vertex, location)};
}

struct cell read_entry(struct thread *thread, uint32_t handle, unsigned channel, uint32_t dword)
{
    struct machine *machine = thread->machine;
    const struct gen_layout *layout = machine->layout;
    bool patch = handle == make_handle(HANDLE_PATCH, 0, 0);
    if (handle >> 12 == HANDLE_INPUT) {
        unsigned owner = handle >> 8 & 15;
        uint32_t invocation =
            thread->first_invocation + (owner == HANDLE_OWN_CHANNEL ? channel : owner);
        return read_input(thread, &layout->inputs,
                          machine->stage == STAGE_GEOMETRY ? invocation : 0, handle & 0xFF, dword);
    }
    if (patch && machine->stage == STAGE_TESS_CONTROL)
        return dword < machine->entry_size && machine->entries[dword].writer
                   ? machine->entries[dword]
                   : unwritten(thread);
    if (!patch || machine->stage != STAGE_TESS_EVALUATION)
        return unwritten(thread);
    if (dword < 4 * layout->patch.slots || !layout->inputs.slots)
        return read_input(thread, &layout->patch, 0, WORLD_NO_VERTEX, dword);
    dword -= 4 * layout->patch.slots;
    return read_input(thread, &layout->inputs, 0, dword / (4 * layout->inputs.slots),
                      dword % (4 * layout->inputs.slots));
}

static void put_cell(struct thread *thread, unsigned number, unsigned dword, struct cell cell)
{
    if (!cell.cause)
        put(thread, number, dword, cell.bits);
}

static void put_output_handles(struct thread *thread, unsigned number)
{
    EACH_CHANNEL(i, thread->dispatched)
        put(thread, number, i, make_handle(HANDLE_OUTPUT, i, 0));
}

static void put_vertex_payload(struct thread *thread)
{
    const struct gen_layout *layout = thread->machine->layout;
    put_output_handles(thread, 1);
    put_constants(thread, 2);
    for (uint32_t dword = 0; dword < 4 * layout->inputs.slots; dword++)
        EACH_CHANNEL(i, thread->dispatched)
            put_cell(thread, layout->input_register + dword, i,
                     read_input(thread, &layout->inputs, thread->first_invocation + i,
                                WORLD_NO_VERTEX, dword));
}

static void put_patch_header(struct thread *thread)
{
    put(thread, 0, 0, make_handle(HANDLE_PATCH, 0, 0));
    put(thread, 0, 1, system_value(thread, 0, IR_PRIMITIVE_ID));
}

static void put_control_payload(struct thread *thread)
{
    put_patch_header(thread);
    put(thread, 0, 2, 1U << 25 | thread->first_invocation / 8 << 17 | BARRIER_ID << 13);
    for (unsigned i = 0; i < MIN(thread->machine->world->input_vertices, MOST_PATCH_VERTICES); i++)
        put(thread, 1, i, make_handle(HANDLE_INPUT, 0, i));
    put_constants(thread, 5);
}

static void put_evaluation_payload(struct thread *thread)
{
    const struct gen_layout *layout = thread->machine->layout;
    put_patch_header(thread);
    for (unsigned i = 0; i < 3; i++)
        put_system(thread, 1 + i, 0, 8, IR_TESS_COORD_X + i);
    put_output_handles(thread, 4);
    put_constants(thread, 5);
    for (uint32_t dword = 0; dword < 4 * layout->pushed_slots; dword++)
        put_cell(thread, layout->input_register, dword,
                 read_entry(thread, make_handle(HANDLE_PATCH, 0, 0), 0, dword));
}

static void put_geometry_payload(struct thread *thread)
{
    const struct gen_layout *layout = thread->machine->layout;
    const struct world *world = thread->machine->world;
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
static void put_pixel_data(struct thread *thread, unsigned first)
{
    struct machine *machine = thread->machine;
    uint32_t words[REGISTER_WORDS] = {0};
    EACH_CHANNEL(i, thread->dispatched >> first & 0xFFFF) {
        words[7] |= system_value(thread, first + i, IR_HELPER_INVOCATION) ? 0 : 0x10001U << i;
        if (i % 4)
            continue;
        words[0] |= (system_value(thread, first + i, IR_SAMPLE_ID) & 15) << i;
        words[2 + i / 4] = machine->quad_positions[(first + i) / 4] =
            (system_value(thread, first + i, IR_PIXEL_X) & 0xFFFF) |
            system_value(thread, first + i, IR_PIXEL_Y) << 16;
    }
    for (unsigned i = 0; i < REGISTER_WORDS; i++)
        put(thread, 1 + first / 16, i, words[i]);
    machine->pixel_mask |= (words[7] & 0xFFFF) << first;
}

/* What each group of up to 16 channels has. Gives the register that follows it. */
static unsigned put_channel_data(struct thread *thread, unsigned number, unsigned first,
                                 unsigned width)
{
    const struct gen_layout *layout = thread->machine->layout;
    struct world *world = thread->machine->world;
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

static void put_fragment_payload(struct thread *thread)
{
    struct machine *machine = thread->machine;
    const struct gen_layout *layout = machine->layout;
    unsigned width = machine->simulator->binary->width, number = width == 32 ? 3 : 2;
    machine->pixel_mask = machine->kept_pixels = 0;
    for (; machine->written_locations; machine->written_locations &= machine->written_locations - 1)
        memset(machine->pixels[__builtin_ctzll(machine->written_locations)], 0,
               sizeof *machine->pixels);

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
        machine->world->plane(machine->world, layout->inputs.locations[i],
                              i / 4 < 64 && layout->fragment.flat_slots >> i / 4 & 1, plane);
        put(thread, layout->input_register, 4 * i, plane[0]);
        put(thread, layout->input_register, 4 * i + 1, plane[1]);
        put(thread, layout->input_register, 4 * i + 3, plane[2]);
    }
}

static void put_compute_payload(struct thread *thread)
{
    const struct gen_binary *binary = thread->machine->simulator->binary;
    put(thread, 0, 1, system_value(thread, 0, IR_WORKGROUP_X));
    put(thread, 0, 2, BARRIER_ID << 24 | 0x00400321);
    put(thread, 0, 6, system_value(thread, 0, IR_WORKGROUP_Y));
    put(thread, 0, 7, system_value(thread, 0, IR_WORKGROUP_Z));
    put_constants(thread, 1);
    put(thread, binary->layout.input_register, 0, thread->first_invocation / binary->width);
}

static void launch(struct thread *thread, uint32_t first_invocation)
{
    static void (*const put_payload[STAGE_COUNT])(struct thread *) = {
        [STAGE_VERTEX] = put_vertex_payload,
        [STAGE_TESS_CONTROL] = put_control_payload,
        [STAGE_TESS_EVALUATION] = put_evaluation_payload,
        [STAGE_GEOMETRY] = put_geometry_payload,
        [STAGE_FRAGMENT] = put_fragment_payload,
        [STAGE_COMPUTE] = put_compute_payload,
    };
    const struct machine *machine = thread->machine;
    const struct world *world = machine->world;
    unsigned width = machine->simulator->binary->width;
    unsigned count = MIN(world->invocation_count - first_invocation, width);
    /* The hardware starts all eight channels of a patch, and the code must mask off the surplus. */
    if (machine->stage == STAGE_TESS_CONTROL &&
        world->invocation_count == world->program->tessellation.output_vertices)
        count = width;
    thread_start(thread, first_invocation, first_channels(count));
    put_header(thread);
    put_payload[machine->stage](thread);
}

/* In slots. The URB is handed out in rows of four. */
static uint32_t entry_slots(const struct machine *machine)
{
    const struct gen_layout *layout = machine->layout;
    const struct ir_program *program = machine->world->program;
    uint32_t slots = layout->outputs.slots;
    if (machine->stage == STAGE_TESS_CONTROL)
        slots = layout->patch.slots + program->tessellation.output_vertices * layout->outputs.slots;
    else if (machine->stage == STAGE_GEOMETRY)
        slots = (layout->geometry.static_count < 0 ? 2 : 0) + layout->geometry.control_slots +
                program->geometry.max_vertices * layout->geometry.vertex_slots;
    return MAX((slots + 3) & ~3U, 4);
}

static void clear_entries(struct machine *machine)
{
    if (machine->stage == STAGE_FRAGMENT || machine->stage == STAGE_COMPUTE)
        return;
    machine->entry_size = 4 * entry_slots(machine);
    uint32_t cells = machine->entry_size * (machine->stage == STAGE_TESS_CONTROL ? 1 : 8);
    if (cells > machine->entry_capacity) {
        machine->entries = NEW_UNSET(machine->arena, struct cell, cells);
        machine->entry_capacity = cells;
    }
    memset(machine->entries, 0, cells * sizeof *machine->entries);
}

/* The threads of a workgroup or a patch take turns, from one barrier to the next. */
static void run_together(struct machine *machine)
{
    unsigned width = machine->simulator->binary->width;
    uint32_t count = (machine->world->invocation_count + width - 1) / width;
    if (count > machine->layout->threads)
        thread_fault(machine->threads, "the layout has too few threads for the invocations");
    clear_entries(machine);
    for (uint32_t i = 0; i < count; i++)
        launch(&machine->threads[i], i * width);
    for (uint32_t ended = 0; ended < count;) {
        struct thread *waiting = NULL;
        for (struct thread *thread = machine->threads; thread < machine->threads + count;
             thread++) {
            thread_run(thread);
            ended += thread->state == THREAD_ENDED;
            waiting = thread->state == THREAD_AT_BARRIER ? thread : waiting;
        }
        if (ended && waiting) {
            waiting->ip--;
            thread_fault(waiting, "another thread has ended without reaching this barrier");
        }
    }
    collect_results(machine->threads);
}

static void run_apart(struct machine *machine)
{
    struct thread *thread = machine->threads;
    for (uint32_t first = 0; first < machine->world->invocation_count;
         first += machine->simulator->binary->width) {
        clear_entries(machine);
        launch(thread, first);
        thread_run(thread);
        if (thread->state != THREAD_ENDED)
            thread_fault(thread, "this stage has no barriers");
        collect_results(thread);
    }
}

static bool runs_together(enum stage stage)
{
    return stage == STAGE_COMPUTE || stage == STAGE_TESS_CONTROL;
}

struct simulation simulator_run(struct simulator *simulator, struct world *world,
                                uint64_t step_limit)
{
    struct machine *machine = simulator->machine;
    machine->world = world;
    machine->step_limit = step_limit;
    machine->result = (struct simulation){0};
    machine->threads->steps = 0;
    if (world->invocation_count && !setjmp(machine->stop))
        (runs_together(machine->stage) ? run_together : run_apart)(machine);
    return machine->result;
}

struct simulator *simulator_load(struct arena *arena, const struct gen_binary *binary)
{
    const struct gen_layout *layout = &binary->layout;
    uint32_t threads = runs_together(binary->stage) ? MAX(layout->threads, 1) : 1;
    bool wide = binary->stage == STAGE_FRAGMENT || binary->stage == STAGE_COMPUTE;
    if (binary->width != 8 && !(wide && (binary->width == 16 || binary->width == 32)))
        refuse(arena, "a %s cannot be SIMD%u", stage_name(binary->stage), binary->width);
    if (threads > LARGEST_GROUP / 8 || layout->scratch_bytes > LARGEST_SCRATCH)
        refuse(arena, "the layout needs more threads or scratch memory than the hardware has");
    if (binary->stage == STAGE_FRAGMENT)
        check_setup(arena, layout);

    struct gen_program program =
        gen_decode(arena, binary->device, (struct gen_code){binary->code, binary->size});
    const char *broken = gen_validate(arena, binary->device, program);
    if (broken)
        refuse(arena, "%s", broken);
    program.count -= program.insts[program.count - 1].op == GEN_NOP;

    struct simulator *simulator = NEW(arena, struct simulator);
    simulator->binary = binary;
    simulator->program = program;
    simulator->reached = NEW_ARRAY(arena, bool, program.count);
    simulator->first_target_read = GEN_FIRST_TARGET_READ;
    for (unsigned i = 0; i < ARRAY_LENGTH(simulator->resources); i++) {
        bool bound = i - GEN_FIRST_RESOURCE < IR_MAX_RESOURCES;
        simulator->resources[i] = bound ? i - GEN_FIRST_RESOURCE : SIMULATOR_NO_RESOURCE;
        simulator->samplers[i] = i;
    }

    struct machine *machine = simulator->machine = NEW(arena, struct machine);
    machine->simulator = simulator;
    machine->arena = arena;
    machine->layout = layout;
    machine->stage = binary->stage;
    machine->threads = NEW_ARRAY(arena, struct thread, threads);
    for (uint32_t i = 0; i < threads; i++) {
        machine->threads[i].machine = machine;
        machine->threads[i].scratch = NEW_UNSET(arena, struct cell, layout->scratch_bytes / 4 + 1);
    }
    return simulator;
}
