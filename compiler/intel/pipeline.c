/* Tries the fastest arrangement first, and gives up speed step by step until the values fit. */
#include "intel/pipeline.h"

#include "intel/schedule/schedule.h"
#include "support/stopwatch.h"

/* Registers, at eight channels, that are left for the gaps between groups. */
enum { SLACK = 4, RETRY_STEP = 12, SPILL_RESERVE = 4 };

static unsigned vector_size(const struct mir_shader *machine)
{
    return MIN(machine->width, 16) / 8;
}

static bool assign(struct mir_shader *machine, const uint32_t *order,
                   const struct liveness *liveness, struct fit *fit)
{
    fit->order = order;
    fit->peak = liveness->peak;
    fit->registers = assign_registers(machine, order, liveness);
    stopwatch_lap(machine->options->stopwatch, STEP_ALLOCATE);
    return fit->registers;
}

static bool arrange(struct mir_shader *machine, bool may_reorder, struct fit *fit)
{
    struct stopwatch *stopwatch = machine->options->stopwatch;
    unsigned budget = register_budget(machine), roomy = budget - SLACK * vector_size(machine);
    struct loop_nest nest = mir_find_loops(machine);
    struct liveness before = find_liveness(machine, &nest, NULL);
    if (before.peak > roomy && may_reorder) {
        reorder_for_pressure(machine, &nest, roomy);
        before = find_liveness(machine, &nest, NULL);
    }
    fit->least_peak = before.peak;
    if (before.peak > budget) {
        stopwatch_lap(stopwatch, STEP_SCHEDULE);
        return false;
    }
    struct graph graph = find_dependencies(machine);
    for (int limit = (int)roomy, step = RETRY_STEP; limit > 0; limit -= step, step *= 2) {
        struct schedule schedule = schedule_for_latency(machine, &graph, &before, limit);
        stopwatch_lap(stopwatch, STEP_SCHEDULE);
        if (fit->cycle_limit && schedule.cycles >= fit->cycle_limit)
            return false;
        struct liveness after = find_liveness(machine, &nest, schedule.order);
        if (assign(machine, schedule.order, &after, fit))
            return true;
    }
    return assign(machine, NULL, &before, fit);
}

static void prepare(struct mir_shader *machine, const struct shader_plan *plan,
                    enum coalescing coalescing, bool spills)
{
    *machine = (struct mir_shader){.arena = machine->arena,
                                   .options = machine->options,
                                   .stage = machine->stage,
                                   .width = machine->width,
                                   .spills = spills};
    select_instructions(machine, plan);
    stopwatch_lap(machine->options->stopwatch, STEP_SELECT);
    if (machine->layout.payload_registers > GEN_REGISTER_COUNT)
        refuse(machine->arena, "the inputs of the %s are over the limit of %d registers",
               stage_name(machine->stage), GEN_REGISTER_COUNT);
    coalesce(machine, coalescing);
    stopwatch_lap(machine->options->stopwatch, STEP_COALESCE);
}

bool fit_in_registers(struct mir_shader *machine, const struct shader_plan *plan, struct fit *fit)
{
    size_t mark = machine->arena->used;
    prepare(machine, plan, COALESCE_ALL, false);
    if (arrange(machine, true, fit))
        return true;
    /* Large groups may have been what did not fit. */
    if (machine->width == 32 || fit->least_peak > register_budget(machine) + RETRY_STEP)
        return false;
    arena_release(machine->arena, mark);
    prepare(machine, plan, COALESCE_NEARBY, false);
    return arrange(machine, true, fit);
}

void fit_with_spills(struct mir_shader *machine, const struct shader_plan *plan, struct fit *fit)
{
    size_t mark = machine->arena->used;
    for (unsigned round = 0;; round++) {
        bool gentle = round < 3;
        prepare(machine, plan, gentle ? COALESCE_NEARBY : COALESCE_PHIS, true);
        unsigned budget = register_budget(machine);
        unsigned reserve = MIN(SPILL_RESERVE * vector_size(machine) << round, budget);
        if (gentle) {
            struct loop_nest nest = mir_find_loops(machine);
            reorder_for_pressure(machine, &nest, budget);
        }
        uint32_t demand = spill(machine, budget - reserve, gentle);
        fit->demand = round ? fit->demand : demand;
        stopwatch_lap(machine->options->stopwatch, STEP_ALLOCATE);
        if (arrange(machine, false, fit))
            return;
        if (!gentle && reserve == budget)
            refuse(machine->arena, "the %s does not fit in %u registers, even with spilling",
                   stage_name(machine->stage), budget);
        arena_release(machine->arena, mark);
    }
}
