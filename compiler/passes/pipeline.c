/* Runs the passes over a program, step by step as table.c orders them, from the start or from the
 * checkpoint of a dump. */
#include "passes/passes.h"

#include "ir/validate.h"
#include "passes/dump.h"
#include "passes/rebuild.h"
#include "support/stopwatch.h"

/* A shader's arrays are copied here after each pass, so that the pass's other memory can be freed.
 */
struct shader_storage {
    struct ir_inst *insts;
    bool *was_shared;
    ir_ref *lists;
    uint32_t inst_capacity, list_capacity;
};

struct pipeline {
    struct arena *arena;
    const struct pass_optimiser *optimiser;
    struct ir_program *program;
    struct pass passes[STAGE_COUNT];
    struct shader_storage storages[STAGE_COUNT];
    unsigned stage_count;
    uint64_t skipped; /* A bit for each pass. */
    struct lap_clock clock;
    bool stopped;
    enum pass_progress progress;
    struct pass_position position;      /* Its step and round are those that are running. */
    const struct pass_position *resume; /* Not reached yet, or NULL. */
    struct pass_dump_history dumped;
};

static void make_room(struct pass *pass, struct shader_storage *storage)
{
    const struct ir_shader *shader = pass->shader;
    if (shader->count > storage->inst_capacity) {
        storage->inst_capacity = shader->count + shader->count / 4;
        storage->insts = NEW_UNSET(pass->arena, struct ir_inst, storage->inst_capacity);
        storage->was_shared = NEW_UNSET(pass->arena, bool, storage->inst_capacity);
    }
    if (shader->lists.count >= storage->list_capacity) {
        storage->list_capacity = 2 * shader->lists.count + 16;
        storage->lists = NEW_UNSET(pass->arena, ir_ref, storage->list_capacity);
    }
    pass_reserve_analysis(pass->arena, &pass->analysis, shader->count);
}

static bool is_above(const struct arena *arena, size_t mark, const void *memory)
{
    return (uintptr_t)memory - (uintptr_t)arena->start - mark < arena->used - mark;
}

static void free_scratch(struct pass *pass, struct shader_storage *storage, size_t mark)
{
    struct arena *arena = pass->arena;
    struct ir_shader *shader = pass->shader;
    make_room(pass, storage);
    if (is_above(arena, mark, shader->insts)) {
        shader->insts =
            memcpy(storage->insts, shader->insts, shader->count * sizeof *shader->insts);
        pass->was_shared = memcpy(storage->was_shared, pass->was_shared, shader->count);
        if (shader->lists.count)
            memcpy(storage->lists, shader->lists.items, shader->lists.count * sizeof(ir_ref));
        shader->lists.items = storage->lists;
        shader->lists.capacity = storage->list_capacity;
    }
    if (!is_above(arena, mark, storage->insts) && !is_above(arena, mark, storage->lists) &&
        !is_above(arena, mark, pass->analysis.uses) &&
        !is_above(arena, mark, shader->variables.items))
        arena_release(arena, mark);
}

static void dump_step(struct pipeline *pipeline, const struct pass *pass, unsigned number,
                      bool changed)
{
    const struct name_list *dumped = &pipeline->optimiser->options->dumped;
    const char *name = pass_table[number].name;
    if (!is_listed(dumped, "all") && !(changed && is_listed(dumped, name)))
        return;
    FILE *file = pipeline->optimiser->dump ? pipeline->optimiser->dump : stdout;
    if (!changed) {
        fprintf(file, "# %s unchanged by %s\n", stage_name(pass->shader->stage), name);
        return;
    }
    struct pass_checkpoint checkpoint = {.progress = pipeline->progress,
                                         .position = pipeline->position};
    checkpoint.position.stage = pass->shader->stage;
    checkpoint.position.pass = number;
    for (unsigned stage = 0; stage < pipeline->stage_count; stage++) {
        const struct pass *each = &pipeline->passes[stage];
        checkpoint.stages[each->shader->stage] =
            (struct pass_stage_state){.settled = each->settled,
                                      .last_rules = each->last_rules,
                                      .was_shared = each->was_shared,
                                      .count = each->shader->count};
    }
    pass_dump_step(pipeline->arena, file, &pipeline->dumped, pipeline->program, &checkpoint);
}

static void report_change(struct pipeline *pipeline, const struct ir_shader *shader,
                          const char *name)
{
    const struct pass_optimiser *optimiser = pipeline->optimiser;
    if (optimiser->options->validate) {
        size_t mark = pipeline->arena->used;
        const char *fault = ir_validate_shader(pipeline->arena, shader);
        if (fault)
            refuse(pipeline->arena, "invalid IR after the pass %s: %s", name, fault);
        arena_release(pipeline->arena, mark);
    }
    if (optimiser->observe)
        pipeline->stopped = !optimiser->observe(optimiser->observer_argument, pipeline->program,
                                                shader->stage, name);
}

static bool run_pass(struct pipeline *pipeline, unsigned stage, unsigned number)
{
    struct pass *pass = &pipeline->passes[stage];
    if (pipeline->stopped || pipeline->skipped >> number & 1) {
        trace_pass(pass->options, pass->shader, pass_table[number].name);
        return false;
    }
    struct pass_times *times = pipeline->optimiser->times;
    size_t mark = pipeline->arena->used;
    pass->rules = pass_table[number].rules;
    bool applies = pass->has_rules ? pass->rules != RULES_NONE : pass->rules == RULES_LOWER_EXTRACT;
    pass->matcher = applies ? pipeline->optimiser->rules : NULL;
    bool changed = pass_table[number].run(pass);
    if (pipeline->arena->used != mark)
        free_scratch(pass, &pipeline->storages[stage], mark);
    if (times) {
        times->nanoseconds[number] += lap_clock_lap(&pipeline->clock);
        times->runs[number]++;
        times->changes[number] += changed;
    }
    if (pipeline->optimiser->options->dumped.count)
        dump_step(pipeline, pass, number, changed);
    trace_pass(pass->options, pass->shader, pass_table[number].name);
    if (changed)
        report_change(pipeline, pass->shader, pass_table[number].name);
    return changed;
}

static bool run_phase(struct pipeline *pipeline, unsigned stage, enum pass_phase phase,
                      unsigned first_pass)
{
    bool changed = false;
    for (unsigned number = first_pass, count = pass_count(); number < count; number++) {
        if (pass_table[number].phase == phase)
            changed |= run_pass(pipeline, stage, number);
    }
    return changed;
}

/* Ends as soon as each pass has had its turn since the last change. Turns are counted through all
 * the rounds. */
static void run_loop(struct pipeline *pipeline, unsigned stage, unsigned first_turn)
{
    unsigned count = pass_count();
    for (unsigned turn = first_turn, quiet = 0; quiet < count && turn < PASS_MAX_ROUNDS * count;
         turn++) {
        unsigned number = turn % count;
        pipeline->position.round = turn / count;
        bool changed = pass_table[number].phase == PHASE_LOOP && run_pass(pipeline, stage, number);
        quiet = changed ? 0 : quiet + 1;
    }
    pipeline->position.round = 0;
}

/* `changed` tells whether the step before changed the shader, and the result whether this one did.
 * When resuming, all that comes before the checkpoint is passed over. A checkpoint directly follows
 * a pass that made a change, so its step counts as having made one. */
static bool run_step(struct pipeline *pipeline, unsigned stage, unsigned number, bool changed)
{
    const struct pass_step *step = &pass_steps[number];
    const struct pass_position *resume = pipeline->resume;
    if (resume ? resume->step != number || resume->stage != pipeline->passes[stage].shader->stage
               : step->only_after_change && !changed)
        return false;
    pipeline->resume = NULL;
    pipeline->position.step = number;
    unsigned first = resume ? resume->round * pass_count() + resume->pass + 1 : 0;
    if (step->phase != PHASE_LOOP)
        return run_phase(pipeline, stage, step->phase, first) || resume;
    run_loop(pipeline, stage, first);
    return false;
}

static void run_sweep(struct pipeline *pipeline, enum pass_sweep sweep)
{
    for (unsigned turn = 0; turn < pipeline->stage_count; turn++) {
        unsigned stage = sweep == SWEEP_FORWARDS ? turn : pipeline->stage_count - 1 - turn;
        bool changed = false;
        for (unsigned number = 0; number < PASS_STEP_COUNT; number++) {
            if (pass_steps[number].sweep == sweep)
                changed = run_step(pipeline, stage, number, changed);
        }
    }
}

/* The passes and the back end rely on what the builder does, such as folding constants and putting
 * them second. A shader that a person wrote has not been through it. */
static void rebuild_as_written(struct pass *pass)
{
    struct pass plain = *pass;
    plain.has_rules = false;
    rebuild_shader(&plain, NULL, NULL);
    pass->was_shared = plain.was_shared;
}

static void restore_checkpoint(struct pipeline *pipeline, const struct pass_checkpoint *checkpoint)
{
    for (unsigned stage = 0; stage < pipeline->stage_count; stage++) {
        struct pass *pass = &pipeline->passes[stage];
        const struct pass_stage_state *state = &checkpoint->stages[pass->shader->stage];
        if (state->as_written) {
            rebuild_as_written(pass);
            continue;
        }
        pass->settled = state->settled;
        pass->last_rules =
            pass_state_has_rules(state, pass->shader) ? state->last_rules : RULES_NONE;
        pass->was_shared = state->was_shared;
    }
    if (checkpoint->progress == PASS_UNDER_WAY)
        pipeline->resume = &checkpoint->position;
}

/* An edited dump may need the required passes even though their turn has gone by. */
static void run_required_passes(struct pipeline *pipeline)
{
    pipeline->progress = PASS_FINISHED;
    for (unsigned stage = 0; stage < pipeline->stage_count; stage++) {
        for (unsigned number = 0; number < pass_count(); number++) {
            if (pass_table[number].required)
                run_pass(pipeline, stage, number);
        }
    }
}

static void start_pipeline(struct pipeline *pipeline, struct arena *arena,
                           const struct pass_optimiser *optimiser, struct ir_program *program)
{
    *pipeline = (struct pipeline){
        .arena = arena, .optimiser = optimiser, .program = program, .progress = PASS_UNDER_WAY};
    const struct options *options = optimiser->options;
    if (optimiser->times)
        lap_clock_lap(&pipeline->clock);
    for (unsigned number = 0; options->skipped.count && number < pass_count(); number++) {
        if (pass_can_be_skipped(number) && is_listed(&options->skipped, pass_name(number)))
            pipeline->skipped |= (uint64_t)1 << number;
    }
    if (optimiser->rules)
        optimiser->rules->features = options->features;
    bool has_rules = optimiser->rules && !is_listed(&options->skipped, "algebraic");
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (!program->shaders[stage])
            continue;
        struct pass *pass = &pipeline->passes[pipeline->stage_count];
        *pass = (struct pass){.arena = arena,
                              .options = options,
                              .shader = program->shaders[stage],
                              .has_rules = has_rules,
                              .last_rules = RULES_NONE};
        if (pipeline->stage_count && !program->separate && stage != STAGE_COMPUTE) {
            pass->producer = pass - 1;
            pass->producer->consumer = pass;
        }
        make_room(pass, &pipeline->storages[pipeline->stage_count++]);
    }
}

void pass_optimise_program(struct arena *arena, const struct pass_optimiser *optimiser,
                           struct ir_program *program)
{
    struct pipeline pipeline;
    start_pipeline(&pipeline, arena, optimiser, program);
    const struct pass_checkpoint *checkpoint = program->checkpoint;
    program->checkpoint = NULL;
    if (checkpoint)
        restore_checkpoint(&pipeline, checkpoint);
    enum pass_progress progress = checkpoint ? checkpoint->progress : PASS_NOT_STARTED;
    for (enum pass_sweep sweep = 0; progress != PASS_FINISHED && sweep < SWEEP_COUNT; sweep++)
        run_sweep(&pipeline, sweep);
    if (progress != PASS_NOT_STARTED)
        run_required_passes(&pipeline);
}

bool pass_run_named(struct arena *arena, const struct pass_optimiser *optimiser,
                    struct ir_program *program, const char *name)
{
    int number = pass_find(name);
    if (number < 0)
        refuse(arena, "there is no pass named %s", name);
    struct pipeline pipeline;
    start_pipeline(&pipeline, arena, optimiser, program);
    bool changed = false;
    for (unsigned stage = 0; stage < pipeline.stage_count; stage++)
        changed |= run_pass(&pipeline, stage, (unsigned)number);
    return changed;
}
