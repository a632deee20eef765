/* Runs the passes of the table over a program.
 *
 * The stages go through the loop last first, so that none spends time on an output that is not
 * read. Constants then cross forwards, which may leave more outputs unread. */
#include "passes/passes.h"

#include "ir/text.h"
#include "ir/validate.h"
#include "passes/table.h"
#include "support/stopwatch.h"

/* The passes of the loop only ever make a shader simpler; a rule under trial need not. */
enum { MOST_ROUNDS = 64 };

/* A shader's arrays are copied here after each pass, so that all else can be freed. */
struct home {
    struct ir_inst *insts;
    bool *was_shared;
    ir_ref *lists;
    uint32_t inst_capacity, list_capacity;
};

struct pipeline {
    struct arena *arena;
    const struct optimiser *optimiser;
    struct ir_program *program;
    struct pass passes[STAGE_COUNT];
    struct home homes[STAGE_COUNT];
    unsigned stage_count;
    uint64_t skipped; /* A bit for each pass. */
    uint64_t clock;
    bool stopped;
};

static void make_room(struct pass *pass, struct home *home)
{
    const struct ir_shader *shader = pass->shader;
    if (shader->count > home->inst_capacity) {
        home->inst_capacity = shader->count + shader->count / 4;
        home->insts = NEW_UNSET(pass->arena, struct ir_inst, home->inst_capacity);
        home->was_shared = NEW_UNSET(pass->arena, bool, home->inst_capacity);
    }
    if (shader->lists.count >= home->list_capacity) {
        home->list_capacity = 2 * shader->lists.count + 16;
        home->lists = NEW_UNSET(pass->arena, ir_ref, home->list_capacity);
    }
    reserve_analysis(pass->arena, &pass->analysis, shader->count);
}

static bool is_above(const struct arena *arena, size_t mark, const void *memory)
{
    return (uintptr_t)memory - (uintptr_t)arena->start - mark < arena->used - mark;
}

static void free_scratch(struct pass *pass, struct home *home, size_t mark)
{
    struct arena *arena = pass->arena;
    struct ir_shader *shader = pass->shader;
    make_room(pass, home);
    if (is_above(arena, mark, shader->insts)) {
        shader->insts = memcpy(home->insts, shader->insts, shader->count * sizeof *shader->insts);
        pass->was_shared = memcpy(home->was_shared, pass->was_shared, shader->count);
        if (shader->lists.count)
            memcpy(home->lists, shader->lists.items, shader->lists.count * sizeof(ir_ref));
        shader->lists.items = home->lists;
        shader->lists.capacity = home->list_capacity;
    }
    if (!is_above(arena, mark, home->insts) && !is_above(arena, mark, home->lists) &&
        !is_above(arena, mark, pass->analysis.uses) &&
        !is_above(arena, mark, shader->variables.items))
        arena_release(arena, mark);
}

static void dump_step(const struct optimiser *optimiser, const struct ir_shader *shader,
                      const char *name, bool changed)
{
    const struct name_list *dumped = &optimiser->options->dumped;
    if (!is_listed(dumped, "all") && !(changed && is_listed(dumped, name)))
        return;
    FILE *file = optimiser->dump ? optimiser->dump : stdout;
    fprintf(file, "# %s %s %s\n", stage_name(shader->stage), changed ? "after" : "unchanged by",
            name);
    if (changed)
        ir_print_shader(file, shader, 0);
}

static void report_change(struct pipeline *pipeline, const struct ir_shader *shader,
                          const char *name)
{
    const struct optimiser *optimiser = pipeline->optimiser;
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

static uint64_t lap(struct pipeline *pipeline)
{
    uint64_t before = pipeline->clock;
    pipeline->clock = stopwatch_now();
    return pipeline->clock - before;
}

static bool run_pass(struct pipeline *pipeline, unsigned stage, unsigned number)
{
    if (pipeline->stopped || pipeline->skipped >> number & 1)
        return false;
    struct pass *pass = &pipeline->passes[stage];
    struct pass_times *times = pipeline->optimiser->times;
    bool was_analysed = pass->analysed;
    size_t mark = pipeline->arena->used;
    pass->rules = pass_table[number].rules;
    bool applies = pass->has_rules ? pass->rules != RULES_NONE : pass->rules == RULES_LOWER_EXTRACT;
    pass->matcher = applies ? pipeline->optimiser->rules : NULL;
    bool changed = pass_table[number].run(pass);
    bool allocated = pipeline->arena->used != mark;
    if (allocated)
        free_scratch(pass, &pipeline->homes[stage], mark);
    if (times) {
        /* Reading the clock takes far longer than a pass that finds nothing to look at. */
        if (allocated || changed || pass->analysed != was_analysed)
            times->nanoseconds[number] += lap(pipeline);
        times->runs[number]++;
        times->changes[number] += changed;
    }
    dump_step(pipeline->optimiser, pass->shader, pass_table[number].name, changed);
    if (changed)
        report_change(pipeline, pass->shader, pass_table[number].name);
    return changed;
}

static bool run_phase(struct pipeline *pipeline, unsigned stage, enum pass_phase phase)
{
    bool changed = false;
    for (unsigned number = 0, count = pass_count(); number < count; number++) {
        if (pass_table[number].phase == phase)
            changed |= run_pass(pipeline, stage, number);
    }
    return changed;
}

/* Ends as soon as each pass has had its turn since the last change. */
static void run_loop(struct pipeline *pipeline, unsigned stage)
{
    unsigned count = pass_count();
    for (unsigned step = 0, quiet = 0; quiet < count && step < MOST_ROUNDS * count; step++) {
        unsigned number = step % count;
        bool changed = pass_table[number].phase == PHASE_LOOP && run_pass(pipeline, stage, number);
        quiet = changed ? 0 : quiet + 1;
    }
}

static void start_pipeline(struct pipeline *pipeline, struct arena *arena,
                           const struct optimiser *optimiser, struct ir_program *program)
{
    *pipeline = (struct pipeline){.arena = arena, .optimiser = optimiser, .program = program};
    const struct options *options = optimiser->options;
    if (optimiser->times)
        lap(pipeline);
    for (unsigned number = 0; options->skipped.count && number < pass_count(); number++) {
        if (pass_can_be_skipped(number) && is_listed(&options->skipped, pass_name(number)))
            pipeline->skipped |= (uint64_t)1 << number;
    }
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
        make_room(pass, &pipeline->homes[pipeline->stage_count++]);
    }
}

void optimise_program(struct arena *arena, const struct optimiser *optimiser,
                      struct ir_program *program)
{
    struct pipeline pipeline;
    start_pipeline(&pipeline, arena, optimiser, program);
    for (unsigned stage = pipeline.stage_count; stage--;) {
        run_phase(&pipeline, stage, PHASE_START);
        run_phase(&pipeline, stage, PHASE_OUTPUTS);
        run_loop(&pipeline, stage);
    }
    for (unsigned stage = 0; stage < pipeline.stage_count; stage++) {
        if (run_phase(&pipeline, stage, PHASE_INPUTS))
            run_loop(&pipeline, stage);
    }
    for (unsigned stage = pipeline.stage_count; stage--;) {
        if (run_phase(&pipeline, stage, PHASE_OUTPUTS))
            run_loop(&pipeline, stage);
        if (run_phase(&pipeline, stage, PHASE_LOWER))
            run_loop(&pipeline, stage);
        run_phase(&pipeline, stage, PHASE_FINISH);
    }
}

bool run_named_pass(struct arena *arena, const struct optimiser *optimiser,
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
