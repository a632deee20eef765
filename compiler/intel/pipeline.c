/* The back end's passes, and the attempts in which they run. The first attempt aims at the fastest
 * code, and each later one gives up some speed so that the values fit into the registers. */
#include "intel/pipeline.h"

#include "intel/intel.h"
#include "intel/mir/liveness.h"
#include "intel/mir/text.h"
#include "intel/mir/validate.h"
#include "support/stopwatch.h"

enum phase {
    /* These run in each attempt. */
    PHASE_SELECT,
    PHASE_SSA,      /* Its last pass leaves the coalesced form. */
    PHASE_PRESSURE, /* This and the next bring the live registers within the budget. */
    PHASE_SPILL,
    /* These run for each schedule that is tried, and may not write over the shader that they get.
     */
    PHASE_SCHEDULE,
    PHASE_ALLOCATE, /* It fails by leaving the coalesced form as it is. */
    /* These run once. */
    PHASE_LATE, /* Its last pass leaves the native form. */
    PHASE_NATIVE,
};

/* The form that each phase takes, and the step of `--time` that it counts under. */
static const struct {
    enum mir_form form;
    enum step step;
} phases[] = {
    [PHASE_SELECT] = {MIR_SSA, STEP_SELECT},
    [PHASE_SSA] = {MIR_SSA, STEP_COALESCE},
    [PHASE_PRESSURE] = {MIR_COALESCED, STEP_SCHEDULE},
    [PHASE_SPILL] = {MIR_COALESCED, STEP_ALLOCATE},
    [PHASE_SCHEDULE] = {MIR_COALESCED, STEP_SCHEDULE},
    [PHASE_ALLOCATE] = {MIR_COALESCED, STEP_ALLOCATE},
    [PHASE_LATE] = {MIR_ALLOCATED, STEP_ENCODE},
    [PHASE_NATIVE] = {MIR_NATIVE, STEP_ENCODE},
};

enum {
    OPTIONAL = 0,
    REQUIRED = 1 << 0, /* Without it the code would be wrong, so it cannot be skipped. */
    REORDERS = 1 << 1, /* It only moves instructions within blocks, so loops stay where they are. */
};

/* Name, function, phase, flags, summary. They run in this order, after `select`.
 * docs/contributor/back-end.md describes each. */
// clang-format off
#define PASSES(X) \
    X("coalesce", regalloc_coalesce, SSA, OPTIONAL, "remove copies into phis and payloads") \
    X("join_phis", regalloc_join_phis, SSA, REQUIRED, "leave SSA, if coalesce has not") \
    X("reduce_pressure", schedule_for_pressure, PRESSURE, REORDERS, "reorder to free registers") \
    X("spill", regalloc_spill, SPILL, REQUIRED, "keep values in scratch memory") \
    X("schedule", schedule_for_latency, SCHEDULE, REORDERS, "reorder to hide latency") \
    X("allocate", regalloc_allocate, ALLOCATE, REQUIRED, "give each value registers") \
    X("halts", late_halts, LATE, OPTIONAL, "remove halts that skip too little") \
    X("float_modes", late_float_modes, LATE, REQUIRED, "set rounding and denormal modes") \
    X("expand_sends", late_expand_sends, LATE, REQUIRED, "set descriptors, wait at barriers") \
    X("layout", late_layout, LATE, REQUIRED, "put in registers and branch targets") \
    X("predicate_accesses", late_predicate_accesses, NATIVE, OPTIONAL, \
      "predicate guarded accesses") \
    X("workarounds", late_workarounds, NATIVE, REQUIRED, "avoid faults of the hardware") \
    X("pair_moves", late_pair_moves, NATIVE, OPTIONAL, "fill two registers with one move")
// clang-format on

#define X(name, function, phase, flags, summary) mir_pass function;
PASSES(X)
#undef X

static const struct pass_row {
    const char *name, *summary;
    mir_pass *run; /* NULL for selection, which alone reads the IR. */
    enum phase phase;
    unsigned flags;
} passes[] = {{"select", "choose machine instructions", NULL, PHASE_SELECT, REQUIRED},
#define X(name, function, phase, flags, summary) {name, summary, function, PHASE_##phase, flags},
              PASSES(X)
#undef X
};

static_assert(ARRAY_LENGTH(passes) <= STOPWATCH_MAX_PASSES, "the stopwatch has a row for each");

enum {
    /* Vectors that scheduling leaves free, since groups leave gaps between them. */
    SLACK = 4,
    /* Registers over the budget, up to which less coalescing may still make a shader fit. */
    NEAR_MISS = 12,
};

/* Each attempt starts again from selection. Only a width that is required goes on to spill. */
static const struct attempt {
    enum mir_coalescing coalescing;
    bool only_after_near_miss; /* Of the attempt before, and not at SIMD32. */
    uint8_t spill_reserve; /* Vectors kept free for the spiller's temporaries; 0 for no spills. */
    bool reduces_pressure, reuses_reloads;
} attempts[] = {
    {MIR_COALESCE_ALL, .reduces_pressure = true},
    /* Large groups may have been what did not fit. */
    {MIR_COALESCE_NEARBY, .only_after_near_miss = true, .reduces_pressure = true},
    {MIR_COALESCE_NEARBY, .spill_reserve = 4, .reduces_pressure = true, .reuses_reloads = true},
    {MIR_COALESCE_NEARBY, .spill_reserve = 8, .reduces_pressure = true, .reuses_reloads = true},
    {MIR_COALESCE_NEARBY, .spill_reserve = 16, .reduces_pressure = true, .reuses_reloads = true},
    /* Payloads are filled just before their messages, and in the end all else is spilled. */
    {MIR_COALESCE_PHIS, .spill_reserve = 32},
    {MIR_COALESCE_PHIS, .spill_reserve = 64},
    {MIR_COALESCE_PHIS, .spill_reserve = 128},
};

/* Within an attempt, scheduling and allocation are tried with each of these margins in turn, which
 * are registers taken off the scheduler's target. Last comes allocation with no scheduling. */
static const uint8_t schedule_margins[] = {0, 12, 36, 84};

/* The dumps of an attempt are held back until it is known to be the one that is kept. */
struct intel_dump {
    const struct intel_dump *previous;
    const char *pass;
    const char *text; /* NULL if only the heading is wanted. */
    bool changed;
};

unsigned intel_pass_count(void)
{
    return ARRAY_LENGTH(passes);
}

const char *intel_pass_name(unsigned pass)
{
    return passes[pass].name;
}

const char *intel_pass_summary(unsigned pass)
{
    return passes[pass].summary;
}

bool intel_pass_can_be_skipped(unsigned pass)
{
    return !(passes[pass].flags & REQUIRED);
}

int intel_pass_find(const char *name)
{
    for (unsigned pass = 0; pass < ARRAY_LENGTH(passes); pass++) {
        if (!strcmp(passes[pass].name, name))
            return (int)pass;
    }
    return -1;
}

static void note_dump(struct intel_pipeline *pipeline, const char *pass, bool changed)
{
    const struct mir_shader *machine = &pipeline->machine;
    bool named = is_listed(&machine->options->dumped, pass);
    if (!named && !is_listed(&machine->options->dumped, "all"))
        return;
    struct intel_dump *dump = NEW(machine->arena, struct intel_dump);
    *dump = (struct intel_dump){pipeline->last_dump, pass,
                                named || changed ? mir_print(machine, 0) : NULL, changed};
    pipeline->last_dump = dump;
}

static void print_dumps(FILE *file, const struct mir_shader *machine, const struct intel_dump *dump)
{
    if (!dump)
        return;
    print_dumps(file, machine, dump->previous);
    fprintf(file, "# %s SIMD%u %s %s\n%s", stage_name(machine->stage), machine->width,
            dump->changed ? "after" : "unchanged by", dump->pass, dump->text ? dump->text : "");
}

void intel_print_dumps(FILE *file, const struct intel_pipeline *pipeline)
{
    print_dumps(file, &pipeline->machine, pipeline->last_dump);
}

/* Goes on from the shader's text, so that whatever the text loses shows in the code. */
static void print_and_parse(void *argument)
{
    struct mir_shader *machine = argument;
    const char *text = mir_print(machine, 0);
    struct mir_shader parsed = mir_parse(machine->arena, machine->options, "its text", 1, text);
    if (strcmp(text, mir_print(&parsed, 0)) != 0)
        refuse(machine->arena, "its text changes when it is parsed and printed");
    for (uint32_t at = 0; machine->form != MIR_NATIVE && at < parsed.insts.count; at++)
        parsed.insts.items[at].native.origin = machine->insts.items[at].native.origin;
    for (uint32_t at = 0; at < parsed.native.count; at++)
        parsed.native.insts[at].origin = machine->native.insts[at].origin;
    parsed.layout = machine->layout;
    parsed.goals = machine->goals;
    parsed.estimates = machine->estimates;
    *machine = parsed;
}

static void validate(struct intel_pipeline *pipeline, const char *pass)
{
    struct mir_shader *machine = &pipeline->machine;
    const char *fault = mir_validate(machine);
    if (!fault && machine->options->validate > 1)
        fault = arena_attempt(machine->arena, print_and_parse, machine);
    if (!fault)
        return;
    pipeline->found_invalid = true;
    refuse(machine->arena, "invalid machine IR in the %s SIMD%u after the pass %s: %s",
           stage_name(machine->stage), machine->width, pass, fault);
}

static bool select_shader(struct intel_pipeline *pipeline)
{
    struct mir_shader *machine = &pipeline->machine;
    uint32_t register_count = machine->options->device->register_count;
    select_instructions(machine, pipeline->plan);
    if (machine->layout.payload_registers > register_count)
        refuse(machine->arena, "the inputs of the %s are over the limit of %u registers",
               stage_name(machine->stage), register_count);
    return true;
}

static bool run_pass(struct intel_pipeline *pipeline, const struct pass_row *pass)
{
    struct mir_shader *machine = &pipeline->machine;
    const struct options *options = machine->options;
    if (!(pass->flags & REQUIRED) && is_listed(&options->skipped, pass->name))
        return false;
    bool changed = pass->run ? pass->run(machine) : select_shader(pipeline);
    if (changed)
        mir_forget_analyses(machine, pass->flags & REORDERS);
    if (options->stopwatch) {
        struct stopwatch_pass *times = &options->stopwatch->back_end[pass - passes];
        times->nanoseconds += stopwatch_lap(options->stopwatch, phases[pass->phase].step);
        times->runs++;
        times->changes += changed;
    }
    if (options->validate)
        validate(pipeline, pass->name);
    if (options->dumped.count)
        note_dump(pipeline, pass->name, changed);
    return changed;
}

static void run_and_record(struct intel_pipeline *pipeline, const struct pass_row *pass)
{
    struct mir_shader *machine = &pipeline->machine;
    bool spills = pass->phase == PHASE_SPILL && machine->spills;
    if (spills)
        intel_record_spilling(pipeline->record, machine);
    run_pass(pipeline, pass);
    if (spills)
        intel_record_spilled(pipeline->record, machine);
    intel_record_step(pipeline->record, machine, pass->name);
}

static void run_phases(struct intel_pipeline *pipeline, enum phase first, enum phase last)
{
    for (const struct pass_row *pass = passes; pass < passes + ARRAY_LENGTH(passes); pass++) {
        if (pass->phase < first || pass->phase > last)
            continue;
        if (pipeline->record)
            run_and_record(pipeline, pass);
        else
            run_pass(pipeline, pass);
    }
}

bool intel_run_named_pass(struct mir_shader *machine, const char *name)
{
    int number = intel_pass_find(name);
    if (number < 0 || !passes[number].run)
        refuse(machine->arena, "there is no pass named %s that takes machine IR", name);
    enum mir_form form = phases[passes[number].phase].form;
    if (machine->form != form)
        refuse(machine->arena, "the pass %s takes the %s form", name, mir_form_names[form]);
    struct intel_pipeline pipeline = {.machine = *machine};
    bool changed = run_pass(&pipeline, &passes[number]);
    *machine = pipeline.machine;
    return changed;
}

static bool schedule_and_allocate(struct intel_pipeline *pipeline, unsigned target)
{
    const struct intel_pipeline unscheduled = *pipeline;
    struct mir_shader *machine = &pipeline->machine;
    for (unsigned at = 0; at < ARRAY_LENGTH(schedule_margins) && schedule_margins[at] < target;
         at++) {
        machine->goals.schedule_target = target - schedule_margins[at];
        run_phases(pipeline, PHASE_SCHEDULE, PHASE_SCHEDULE);
        if (pipeline->cycle_limit && machine->estimates.cycles >= pipeline->cycle_limit)
            return false;
        run_phases(pipeline, PHASE_ALLOCATE, PHASE_ALLOCATE);
        if (machine->form == MIR_ALLOCATED)
            return true;
        *pipeline = unscheduled;
    }
    run_phases(pipeline, PHASE_ALLOCATE, PHASE_ALLOCATE);
    return machine->form == MIR_ALLOCATED;
}

/* Sets `near_miss` if the shader needed little more than the budget, or no more. */
static bool run_attempt(struct intel_pipeline *pipeline, const struct attempt *attempt,
                        bool *near_miss)
{
    struct mir_shader *machine = &pipeline->machine;
    machine->spills = attempt->spill_reserve;
    run_phases(pipeline, PHASE_SELECT, PHASE_SELECT);
    unsigned budget = mir_register_budget(machine), vector = MIN(machine->width, 16) / 8;
    unsigned target = budget - SLACK * vector;
    machine->goals = (struct mir_goals){
        .coalescing = attempt->coalescing,
        .pressure_target = !attempt->reduces_pressure ? UINT32_MAX
                           : machine->spills          ? budget
                                                      : target,
        .spill_target = budget - MIN(attempt->spill_reserve * vector, budget),
        .reuse_reloads = attempt->reuses_reloads,
    };
    run_phases(pipeline, PHASE_SSA, PHASE_SPILL);
    if (!pipeline->peak_before_spilling)
        pipeline->peak_before_spilling = machine->estimates.peak_before_spilling;
    uint32_t peak = mir_get_liveness(machine)->peak;
    *near_miss = peak <= budget + NEAR_MISS && machine->width < 32;
    return peak <= budget && schedule_and_allocate(pipeline, target);
}

static void record_failure(struct intel_pipeline *pipeline)
{
    struct mir_shader *machine = &pipeline->machine;
    if (pipeline->cycle_limit && machine->estimates.cycles >= pipeline->cycle_limit)
        intel_record_slowness(pipeline->record, machine->arena, machine->estimates.cycles,
                              pipeline->cycle_limit);
    else if (machine->spills || !intel_record_shortage(pipeline->record, machine))
        return;
    pipeline->best_dump = pipeline->last_dump;
}

/* Leaves the shader in the allocated form, if any attempt succeeds. */
static void run_attempts(void *argument)
{
    struct intel_pipeline *pipeline = argument;
    const struct mir_shader empty = pipeline->machine;
    size_t mark = empty.arena->used;
    bool near_miss = false;
    for (const struct attempt *attempt = attempts; attempt < attempts + ARRAY_LENGTH(attempts);
         attempt++) {
        if ((attempt->only_after_near_miss && !near_miss) ||
            (attempt->spill_reserve && !pipeline->required))
            continue;
        if (!pipeline->record)
            arena_release(empty.arena, mark);
        pipeline->machine = empty;
        pipeline->last_dump = NULL;
        if (run_attempt(pipeline, attempt, &near_miss))
            return;
        if (pipeline->record)
            record_failure(pipeline);
    }
    pipeline->last_dump = pipeline->best_dump;
    if (pipeline->required)
        refuse(empty.arena, "the %s does not fit in %u registers, even with spilling",
               stage_name(empty.stage), mir_register_budget(&pipeline->machine));
}

bool intel_run_pipeline(struct intel_pipeline *pipeline)
{
    struct arena *arena = pipeline->machine.arena;
    const char *refusal = arena_attempt(arena, run_attempts, pipeline);
    /* A limit only costs an optional width, but a mistake of ours must not pass unseen. */
    if (refusal && (pipeline->required || pipeline->found_invalid))
        refuse(arena, "%s", refusal);
    struct intel_record *record = pipeline->record;
    if (refusal && record) {
        record->width.reason = "limit";
        record->width.text = arena_format(arena, "%s", refusal);
        record->width.demand = NULL;
    }
    if (pipeline->machine.form != MIR_ALLOCATED)
        return false;
    if (record)
        intel_record_allocation(record, &pipeline->machine);
    run_phases(pipeline, PHASE_LATE, PHASE_NATIVE);
    return true;
}
