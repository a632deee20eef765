/* Compiles each stage, and chooses its widths by Mesa's rules. */
#include "intel/intel.h"

#include "intel/late/finish.h"
#include "intel/pipeline.h"
#include "intel/regalloc/regalloc.h"
#include "passes/trip_count.h"
#include "support/stopwatch.h"

enum {
    MAX_THREADS = 56,     /* Of a workgroup, on one subslice of Kaby Lake. */
    ROOM_FOR_VALUES = 40, /* Registers that pushed constants leave beside the inputs. */
};

struct compilation {
    struct arena *arena;
    const struct options *options;
    struct shader_plan plan;
    const uint32_t *trip_counts;
    struct gen_result *result;
    struct gen_statistics statistics; /* Of the last binary. */
    uint64_t cycle_limit;
};

static void check_code(const struct mir_shader *machine, struct gen_code code)
{
    const char *faults = gen_validate(machine->arena, machine->options->device,
                                      gen_decode(machine->arena, machine->options->device, code));
    if (faults)
        refuse(machine->arena, "the code of the %s SIMD%u is not legal:\n%s",
               stage_name(machine->stage), machine->width, faults);
}

struct attempt {
    struct mir_shader *machine;
    const struct shader_plan *plan;
    struct fit *fit;
    bool fits;
};

static void attempt_fit(void *argument)
{
    struct attempt *attempt = argument;
    attempt->fits = fit_in_registers(attempt->machine, attempt->plan, attempt->fit);
}

/* Adds a binary to the result, and returns whether it has no spills. A width that is not `required`
 * is left out if it would spill or pass any limit; a required one spills, or refuses the program.
 */
static bool compile_width(struct compilation *compilation, unsigned width, bool required)
{
    struct arena *arena = compilation->arena;
    const struct options *options = compilation->options;
    size_t mark = arena->used;
    struct mir_shader machine = {.arena = arena,
                                 .options = options,
                                 .stage = compilation->plan.shader->stage,
                                 .width = width};
    struct fit fit = {.cycle_limit = compilation->cycle_limit};
    struct attempt attempt = {&machine, &compilation->plan, &fit, false};
    if (required)
        attempt_fit(&attempt);
    else
        arena_attempt(arena, attempt_fit, &attempt);
    if (!attempt.fits) {
        arena_release(arena, mark);
        if (!required)
            return false;
        fit_with_spills(&machine, &compilation->plan, &fit);
    }
    if (options->validate)
        verify_assignment(&machine, fit.order, fit.registers);
    struct gen_code code =
        gen_encode(arena, options->device,
                   finish_program(&machine, fit.order, fit.registers, compilation->trip_counts));
    if (options->validate)
        check_code(&machine, code);
    stopwatch_lap(options->stopwatch, STEP_ENCODE);
    struct gen_statistics statistics = compilation->statistics = gen_measure_program(
        arena, options->device, gen_decode(arena, options->device, code), compilation->trip_counts);
    stopwatch_lap(options->stopwatch, STEP_MEASURE);

    compilation->result->binaries[compilation->result->count++] = (struct gen_binary){
        .device = options->device,
        .stage = machine.stage,
        .width = width,
        .code = arena_keep(arena, mark, code.bytes, code.size),
        .size = code.size,
        .layout = machine.layout,
        .counts = {statistics.instructions, statistics.loops, statistics.cycles, statistics.spills,
                   statistics.fills, statistics.sends, fit.peak, MAX(fit.peak, fit.demand),
                   statistics.weighted_cycles},
    };
    return attempt.fits;
}

/* Twice the channels take the sampler and the render cache twice as long. */
static bool is_bound_by_messages(const struct gen_statistics *statistics)
{
    return MAX(statistics->loads[GEN_UNIT_RENDER], statistics->loads[GEN_UNIT_SAMPLER]) ==
           statistics->bottleneck;
}

static void compile_fragment(struct compilation *compilation)
{
    struct gen_result *result = compilation->result;
    if (!compile_width(compilation, 8, true))
        return;
    const struct gen_layout *layout = &result->binaries[result->count - 1].layout;
    uint64_t cost = 4 * (uint64_t)compilation->statistics.bottleneck; /* Of 32 channels. */
    if (layout->fragment.writes_stencil || !compile_width(compilation, 16, false))
        return;
    cost = MIN(cost, 2 * (uint64_t)compilation->statistics.bottleneck);
    if (layout->fragment.dual_source || is_bound_by_messages(&compilation->statistics))
        return;
    compilation->cycle_limit = cost;
    if (compile_width(compilation, 32, false) && compilation->statistics.bottleneck >= cost)
        result->count--;
}

static void compile_compute(struct compilation *compilation)
{
    const uint32_t *size = compilation->plan.shader->program->local_size;
    uint64_t invocations = (uint64_t)size[0] * size[1] * size[2];
    if (invocations > 32 * MAX_THREADS)
        refuse(compilation->arena, "a workgroup is over the limit of %d invocations",
               32 * MAX_THREADS);
    uint32_t required = compilation->plan.shader->program->subgroup_size;
    if (required) {
        if (invocations > (uint64_t)required * MAX_THREADS)
            refuse(compilation->arena,
                   "a workgroup is over the limit of %d subgroups of the required size %u",
                   MAX_THREADS, required);
        compile_width(compilation, required, true);
        return;
    }
    unsigned narrowest = 8;
    while (narrowest * MAX_THREADS < invocations)
        narrowest *= 2;
    if (narrowest > 8 || invocations <= 8 || !compile_width(compilation, 16, false))
        compile_width(compilation, narrowest, true);
}

static unsigned push_registers(const struct options *options, const struct ir_shader *shader,
                               const struct interface *interface)
{
    unsigned inputs = shader->stage == STAGE_VERTEX     ? 4 * interface->inputs.entry.slots
                      : shader->stage == STAGE_FRAGMENT ? 2 * interface->inputs.entry.slots
                                                        : 0;
    if (options->registers < GEN_REGISTER_COUNT)
        return options->registers / 4;
    unsigned room = GEN_REGISTER_COUNT - ROOM_FOR_VALUES;
    return MIN(room - MIN(inputs, room), MAX_PUSH_REGISTERS);
}

void gen_compile(struct arena *arena, const struct options *options,
                 const struct ir_program *program, struct gen_result *result)
{
    struct interface interfaces[STAGE_COUNT];
    plan_interfaces(arena, program, interfaces);
    result->count = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        const struct ir_shader *shader = program->shaders[stage];
        if (!shader)
            continue;
        struct compilation compilation = {
            .arena = arena,
            .options = options,
            .plan = {shader, &interfaces[stage], find_facts(arena, shader), NULL},
            .trip_counts = find_trip_counts(arena, shader),
            .result = result,
        };
        compilation.plan.push = plan_push(arena, shader, compilation.plan.facts.uses,
                                          push_registers(options, shader, &interfaces[stage]));
        if (stage == STAGE_FRAGMENT)
            compile_fragment(&compilation);
        else if (stage == STAGE_COMPUTE)
            compile_compute(&compilation);
        else
            compile_width(&compilation, 8, true);
    }
}
