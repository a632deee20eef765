/* Compiles each stage, and chooses its widths by Mesa's rules. */
#include "intel/intel.h"

#include "intel/pipeline.h"
#include "passes/trip_count.h"
#include "support/stopwatch.h"

enum { ROOM_FOR_VALUES = 40 }; /* Registers that pushed constants leave beside the inputs. */

struct compilation {
    struct arena *arena;
    const struct options *options;
    struct select_plan plan;
    const uint32_t *trip_counts;
    struct intel_result *result;
    struct gen_statistics statistics; /* Of the last binary. */
    uint64_t cycle_limit;             /* If not 0, a width that takes as long is left out. */
};

static void check_code(const struct mir_shader *machine, struct gen_code code)
{
    const char *faults = gen_validate(machine->arena, machine->options->device,
                                      gen_decode(machine->arena, machine->options->device, code));
    if (faults)
        refuse(machine->arena, "the code of the %s SIMD%u is not legal:\n%s",
               stage_name(machine->stage), machine->width, faults);
}

/* Says why a width is not tried, if the program is being explained. */
static void leave_out(struct compilation *compilation, unsigned width, const char *reason,
                      const char *text)
{
    struct intel_explanation *explanation = compilation->result->explanation;
    if (explanation)
        *APPEND(compilation->arena, explanation->widths) = (struct intel_width){
            compilation->plan.shader->stage, width, .reason = reason, .text = text};
}

static struct intel_record *new_record(const struct compilation *compilation, unsigned width)
{
    const struct ir_shader *shader = compilation->plan.shader;
    if (!compilation->result->explanation)
        return NULL;
    struct intel_record *record = NEW(compilation->arena, struct intel_record);
    record->locations = shader->program->locations;
    record->width = (struct intel_width){.stage = shader->stage, .width = width};
    return record;
}

/* Gives up a width that was tried. All that was allocated for it since `mark` is done with. */
static void drop_width(struct compilation *compilation, const struct intel_pipeline *pipeline,
                       size_t mark)
{
    if (!pipeline->record) {
        arena_release(compilation->arena, mark);
        return;
    }
    if (is_listed(&compilation->options->dumped, "explanation"))
        intel_print_dumps(stdout, pipeline);
    *APPEND(compilation->arena, compilation->result->explanation->widths) = pipeline->record->width;
}

/* Adds a binary to the result, and returns whether it has no spills. A width that is not `required`
 * is left out if it would spill or pass any limit; a required one spills, or refuses the program.
 */
static bool compile_width(struct compilation *compilation, unsigned width, bool required)
{
    struct arena *arena = compilation->arena;
    const struct options *options = compilation->options;
    size_t mark = arena->used;
    struct intel_pipeline pipeline = {
        .machine = {.arena = arena,
                    .options = options,
                    .stage = compilation->plan.shader->stage,
                    .width = width,
                    .trip_counts = compilation->trip_counts},
        .plan = &compilation->plan,
        .required = required,
        .cycle_limit = compilation->cycle_limit,
        .record = new_record(compilation, width),
    };
    const struct mir_shader *machine = &pipeline.machine;
    if (!intel_run_pipeline(&pipeline)) {
        drop_width(compilation, &pipeline, mark);
        return false;
    }
    struct gen_code code = gen_encode(arena, options->device, machine->native);
    if (options->validate)
        check_code(machine, code);
    stopwatch_lap(options->stopwatch, STEP_ENCODE);
    struct gen_program decoded = gen_decode(arena, options->device, code);
    struct gen_statistics statistics = compilation->statistics =
        gen_measure_program(arena, options->device, decoded, compilation->trip_counts);
    stopwatch_lap(options->stopwatch, STEP_MEASURE);
    if (compilation->cycle_limit && statistics.bottleneck >= compilation->cycle_limit) {
        if (pipeline.record)
            intel_record_slowness(pipeline.record, arena, statistics.bottleneck,
                                  compilation->cycle_limit);
        drop_width(compilation, &pipeline, mark);
        return false;
    }

    intel_print_dumps(stdout, &pipeline);
    uint32_t peak = machine->estimates.peak;
    struct gen_binary *binary = &compilation->result->binaries[compilation->result->count++];
    *binary = (struct gen_binary){
        .device = options->device,
        .stage = machine->stage,
        .width = width,
        .code = pipeline.record ? code.bytes : arena_keep(arena, mark, code.bytes, code.size),
        .size = code.size,
        .layout = machine->layout,
        .counts = {statistics.instructions, statistics.loops, statistics.cycles, statistics.spills,
                   statistics.fills, statistics.sends, peak,
                   MAX(peak, pipeline.peak_before_spilling), statistics.weighted_cycles},
    };
    if (pipeline.record) {
        intel_record_code(pipeline.record, machine, decoded);
        pipeline.record->width.binary = binary;
        *APPEND(arena, compilation->result->explanation->widths) = pipeline.record->width;
    }
    return !machine->spills;
}

/* Twice the channels take the sampler and the render cache twice as long. */
static bool is_bound_by_messages(const struct gen_statistics *statistics)
{
    return MAX(statistics->loads[GEN_UNIT_RENDER], statistics->loads[GEN_UNIT_SAMPLER]) ==
           statistics->bottleneck;
}

/* Whether the hardware lets the fragment shader, whose layout is given, have this width. */
static bool allows_width(struct compilation *compilation, const struct gen_layout *layout,
                         unsigned width)
{
    const struct intel_generation *generation = compilation->options->device->generation;
    if (width > generation->max_width)
        leave_out(compilation, width, "limit", "the GPU has no such width");
    else if (layout->fragment.writes_stencil && width > generation->max_stencil_width)
        leave_out(compilation, width, "stencil", "the GPU cannot write stencil at this width");
    else if (layout->fragment.dual_source && width > generation->max_dual_source_width)
        leave_out(compilation, width, "dual_source",
                  "the GPU cannot write two sources for blending at this width");
    else
        return true;
    return false;
}

static void compile_fragment(struct compilation *compilation)
{
    struct intel_result *result = compilation->result;
    if (!compile_width(compilation, 8, true)) {
        for (unsigned width = 16; width <= 32; width *= 2)
            leave_out(compilation, width, "narrower_spills", "even SIMD8 is short of registers");
        return;
    }
    const struct gen_layout *layout = &result->binaries[result->count - 1].layout;
    uint64_t cost = 4 * (uint64_t)compilation->statistics.bottleneck; /* Of 32 channels. */
    bool has_16 = allows_width(compilation, layout, 16) && compile_width(compilation, 16, false);
    if (!allows_width(compilation, layout, 32))
        return;
    const struct gen_statistics *statistics = &compilation->statistics;
    if (!has_16) {
        leave_out(compilation, 32, "narrower_missing", "there is no SIMD16");
    } else if (is_bound_by_messages(statistics)) {
        leave_out(compilation, 32, "message_bound",
                  statistics->loads[GEN_UNIT_SAMPLER] == statistics->bottleneck
                      ? "SIMD16 is bound by the sampler, so a wider one is no faster"
                      : "SIMD16 is bound by the render cache, so a wider one is no faster");
    } else {
        compilation->cycle_limit = MIN(cost, 2 * (uint64_t)statistics->bottleneck);
        compile_width(compilation, 32, false);
    }
}

/* A compute shader has only one width. */
static void leave_out_others(struct compilation *compilation, unsigned chosen, const char *reason,
                             const char *text)
{
    for (unsigned width = 8; width <= 32; width *= 2) {
        if (width != chosen)
            leave_out(compilation, width, reason, text);
    }
}

static void compile_compute(struct compilation *compilation)
{
    const uint32_t *size = compilation->plan.shader->program->local_size;
    uint64_t invocations = (uint64_t)size[0] * size[1] * size[2];
    const struct intel_device *device = compilation->options->device;
    unsigned threads = device->max_workgroup_threads, widest = device->generation->max_width;
    if (invocations > (uint64_t)widest * threads)
        refuse(compilation->arena, "a workgroup is over the limit of %u invocations",
               widest * threads);
    uint32_t required = compilation->plan.shader->program->subgroup_size;
    if (required) {
        if (invocations > (uint64_t)required * threads)
            refuse(compilation->arena,
                   "a workgroup is over the limit of %u subgroups of the required size %u", threads,
                   required);
        compile_width(compilation, required, true);
        leave_out_others(compilation, required, "subgroup_size",
                         "the pipeline requires another size of subgroup");
        return;
    }
    unsigned narrowest = 8;
    while ((uint64_t)narrowest * threads < invocations)
        narrowest *= 2;
    if (narrowest > 8 || invocations <= 8) {
        compile_width(compilation, narrowest, true);
        leave_out_others(compilation, narrowest, "workgroup",
                         narrowest > 8
                             ? "a workgroup this large gets the narrowest width that holds it"
                             : "the whole workgroup fits in one SIMD8 thread");
        return;
    }
    if (compile_width(compilation, 16, false))
        leave_out(compilation, 8, "wider_chosen", "SIMD16 fits, and takes its place");
    else
        compile_width(compilation, 8, true);
    leave_out(compilation, 32, "workgroup", "only a workgroup too large for SIMD16 gets it");
}

static unsigned push_registers(const struct options *options, const struct ir_shader *shader,
                               const struct select_interface *interface)
{
    unsigned inputs = shader->stage == STAGE_VERTEX     ? 4 * interface->inputs.entry.slots
                      : shader->stage == STAGE_FRAGMENT ? 2 * interface->inputs.entry.slots
                                                        : 0;
    if (options->registers < options->device->register_count)
        return MIN(options->registers / 4, options->device->max_push_registers);
    unsigned room = options->device->register_count - ROOM_FOR_VALUES;
    return MIN(room - MIN(inputs, room), options->device->max_push_registers);
}

void intel_compile(struct arena *arena, const struct options *options,
                   const struct ir_program *program, struct intel_result *result)
{
    struct select_interface interfaces[STAGE_COUNT];
    select_plan_interfaces(arena, options->device, program, interfaces);
    result->count = 0;
    result->explanation = program->locations ? NEW(arena, struct intel_explanation) : NULL;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        const struct ir_shader *shader = program->shaders[stage];
        if (!shader)
            continue;
        struct compilation compilation = {
            .arena = arena,
            .options = options,
            .plan = {shader, &interfaces[stage], select_analyse(arena, shader), NULL},
            .trip_counts = trip_count_loops(arena, shader),
            .result = result,
        };
        compilation.plan.push =
            select_plan_push(arena, shader, compilation.plan.analysis.uses,
                             push_registers(options, shader, &interfaces[stage]));
        if (stage == STAGE_FRAGMENT)
            compile_fragment(&compilation);
        else if (stage == STAGE_COMPUTE)
            compile_compute(&compilation);
        else
            compile_width(&compilation, 8, true);
    }
}
