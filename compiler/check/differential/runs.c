/* Runs one stage in one batch, as source IR, optimised IR or machine code, and compares. */
#include "check/differential/checker.h"

#include "check/differential/trial/parts.h"

/* In steps of the whole batch. */
enum { USUAL_STEPS = 40000, LONG_LOOP_STEPS = 3000000 };
/* Workgroups differ much in size, so their steps are counted as those of 32 pixels. */
enum { WORK_OF_USUAL_STEP = 11 };
enum { TIE_DISCOUNT = 8 };

void check_start_stage(struct arena *arena, struct check_stage *check,
                       const struct check_stage_pair *paired)
{
    *check = (struct check_stage){.paired = paired};
    check->finding.evidence = NEW_ARRAY(arena, struct check_evidence, evidence_count(paired));
    for (unsigned form = 0; form < FORM_COUNT; form++)
        check->explorations[form] = check_start_exploration(arena, paired->shaders[form]);
}

/* Chosen inputs often make a loop endless, so they get little more than drawn ones have needed. */
static uint64_t source_step_limit(const struct check_batch *batch, uint64_t longest)
{
    const struct check_trial_spec *spec = batch->trial->spec;
    bool is_long = has_long_loops(spec, batch->paired->stage) || spec->is_known_to_end;
    uint64_t limit = is_long ? LONG_LOOP_STEPS : USUAL_STEPS;
    if (batch->paired->stage == STAGE_COMPUTE && !is_drawn(spec))
        limit = MAX(limit, longest + longest / 2);
    if (longest && !is_drawn(spec) && !spec->has_longer_loop && !spec->is_known_to_end)
        limit = MIN(limit, 4 * longest + USUAL_STEPS / 8);
    return limit + 8 * (uint64_t)batch->paired->shaders[FORM_SOURCE]->count;
}

/* Far more steps than any right translation of a run takes, if the run went a known way. */
static uint64_t step_allowance(const struct check_run *run, uint32_t size)
{
    return (run->result.unpredictable ? 4 : 64) * run->result.steps + 16 * (uint64_t)size + 4096;
}

static bool is_usable(const struct check_run *run)
{
    return run->result.ended && !run->result.broke_barrier && !run->shadow.learnt &&
           !run->overflowed;
}

static const char *describe(const struct check_run *expected, const char *heading,
                            struct check_difference difference)
{
    const struct check_batch *batch = expected->batch;
    struct arena *arena = batch->trial->pair->arena;
    const char *subgroups =
        batch->paired->has_subgroups && batch->subgroup_size
            ? arena_format(arena, ", with subgroups of %u", batch->subgroup_size)
            : "";
    return arena_format(arena, "%s in trial %u%s\n%s%s", heading, batch->trial->number, subgroups,
                        difference.text, check_describe_inputs(expected, difference));
}

static struct check_run *run_source(const struct check_batch *batch,
                                    struct interpreter_options options)
{
    return check_interpret_form(batch, FORM_SOURCE, true, options);
}

/* Quarters and edge cases often tie, in many pixels at once, and right forms may break a tie
 * differently. So what such a trial leaves unexplained counts for less, unless it is the first to
 * execute some code and thus all that is known of it. */
static bool is_prone_to_ties(const struct check_exploration *exploration,
                             const struct interpreter_coverage *coverage,
                             const struct check_trial_spec *spec)
{
    for (ir_ref at = 1; at < exploration->shader->count; at++) {
        if (coverage[at].met && !exploration->ever_met[at])
            return false;
    }
    return trial_style(spec->seed) == STYLE_ROUND || trial_style(spec->seed) == STYLE_EDGE;
}

/* Where the two forms are far apart, or the error bounds are too wide to tell, the source gets a
 * second run in which it rounds as the optimised form did. */
static void weigh_runs(struct check_stage *check, const struct check_run *source,
                       const struct check_run *optimised, bool prone_to_ties)
{
    const struct check_batch *batch = source->batch;
    struct arena *arena = batch->trial->pair->arena;
    struct check_evidence *evidence = check->finding.evidence;
    size_t size = evidence_count(check->paired) * sizeof *evidence;
    const struct check_evidence *before = arena_copy(arena, evidence, size, 1);
    if (!check_gather_evidence(source, optimised, evidence))
        return;
    struct interpreter_options options = {
        .step_limit = optimised->result.steps,
        .roundings =
            interpreter_start_roundings(arena, batch->invocation_count, optimised->result.steps)};
    check_interpret_form(batch, FORM_OPTIMISED, false, options);
    interpreter_complete_roundings(options.roundings);
    options.step_limit = step_allowance(source, 0);
    const struct check_run *guided = run_source(batch, options);
    if (is_usable(guided))
        check_gather_evidence(guided, optimised, memcpy(evidence, before, size));
    for (uint32_t at = 0; prone_to_ties && at < evidence_count(check->paired); at++) {
        uint32_t added = evidence[at].unexplained - before[at].unexplained;
        evidence[at].unexplained =
            before[at].unexplained + (added + TIE_DISCOUNT - 1) / TIE_DISCOUNT;
    }
}

/* What the source leaves undefined, the binary need not compute as the optimised IR does. */
static void excuse_undefined(struct check_run *optimised, const struct check_run *source)
{
    const struct check_batch *batch = source->batch;
    optimised->result.out_of_range = source->result.out_of_range;
    optimised->result.unpredictable |= source->result.out_of_range;
    if (!source->result.out_of_range && !source->result.left_domain)
        return;
    for (uint32_t at = 0; at < batch->invocation_count; at++) {
        if (source->outcomes[at].bound == ERROR_BOUND_OPEN)
            optimised->outcomes[at].bound = ERROR_BOUND_OPEN;
    }
    for (size_t at = 0; at < (size_t)batch->paired->outputs.indices.count * batch->output_rows;
         at++) {
        if (error_bound_of_whole(source->outputs[at].bound) == ERROR_BOUND_OPEN)
            optimised->outputs[at].bound = MAX(optimised->outputs[at].bound, ERROR_BOUND_OPEN);
    }
    for (uint32_t word = 0; word < touched_words(source, optimised); word++) {
        if (!check_outlasts_run(source, word))
            continue;
        struct check_parts parts;
        check_memory_parts(source, optimised, word, &parts);
        for (const struct check_part *part = parts.items; part < parts.items + parts.count;
             part++) {
            struct interpreter_shadow_access access = {
                .region = check_resource_of_word(batch->trial, word),
                .index = optimised->shadow.first_of_memory + word,
                .part = {part->offset, part->size},
                .before = check_word_after(optimised, word)};
            if (part->bound == ERROR_BOUND_OPEN)
                interpreter_shadow_widen(&optimised->shadow, &access, ERROR_BOUND_OPEN);
        }
    }
}

const char *check_stage_run(struct check_stage *check, const struct check_batch *batch,
                            const struct check_run *runs[FORM_COUNT])
{
    const struct ir_shader *const *shaders = check->paired->shaders;
    const struct check_trial_spec *spec = batch->trial->spec;
    runs[FORM_SOURCE] = runs[FORM_OPTIMISED] = NULL;
    check->has_grown = false;
    /* A trial that shows nothing must not count as having reached anything. */
    struct interpreter_coverage *coverage[FORM_COUNT];
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        coverage[form] = arena_copy(batch->trial->pair->arena, check->explorations[form].coverage,
                                    shaders[form]->count, sizeof *coverage[form]);
    }
    const struct check_run *source =
        run_source(batch, (struct interpreter_options){source_step_limit(batch, check->longest),
                                                       .coverage = coverage[FORM_SOURCE]});
    check->steps += check->paired->stage == STAGE_COMPUTE
                        ? check_work_of(batch, source->result.steps) / WORK_OF_USUAL_STEP
                        : source->result.steps;
    check->has_endless_runs |= source->result.is_endless;
    if (is_drawn(spec)) {
        check->ended += source->result.ended;
        check->cut_off += !source->result.ended && !source->result.is_endless;
        check->barriers_broken += source->result.broke_barrier;
    }
    if (source->result.ended && (is_drawn(spec) || spec->is_known_to_end))
        check->longest = MAX(check->longest, source->result.steps);
    if (!is_usable(source))
        return NULL;

    uint64_t limit = step_allowance(source, shaders[FORM_OPTIMISED]->count);
    struct check_run *optimised = check_interpret_form(
        batch, FORM_OPTIMISED, false,
        (struct interpreter_options){limit, .coverage = coverage[FORM_OPTIMISED]});
    struct check_difference difference = {NULL, 0, DIFFERENCE_NO_IO_INDEX};
    if (!optimised->result.ended || optimised->result.broke_barrier) {
        if (source->result.unpredictable)
            return NULL;
        difference.text = optimised->result.ended ? "some invocations miss a barrier"
                                                  : "expected it to end, but a loop goes on";
    } else if (optimised->overflowed && source->result.unpredictable) {
        return NULL;
    } else {
        difference = check_compare_runs(source, optimised);
        /* A true identity may round more than its source did. That is seldom worth working out. */
        if (difference.text) {
            difference = check_compare_runs(
                source, check_interpret_form(batch, FORM_OPTIMISED, true,
                                             (struct interpreter_options){.step_limit = limit}));
        }
    }
    if (difference.text)
        return describe(source, "the optimised IR differs from the source", difference);

    if (!spec->singular) {
        check->finding.compared++;
        weigh_runs(
            check, source, optimised,
            is_prone_to_ties(&check->explorations[FORM_SOURCE], coverage[FORM_SOURCE], spec));
    }
    if (source->result.tested_undefined_nan)
        check_gather_nan_tests(source, optimised, check->finding.evidence);
    excuse_undefined(optimised, source);
    runs[FORM_SOURCE] = source;
    runs[FORM_OPTIMISED] = is_usable(optimised) ? optimised : NULL;
    for (unsigned form = 0; form < FORM_COUNT; form++)
        check->has_grown |= check_note_coverage(&check->explorations[form], coverage[form], spec);
    return NULL;
}

static void run_producer(const struct check_batch *batch, const struct check_run *runs[FORM_COUNT])
{
    struct interpreter_options options = {.step_limit = source_step_limit(batch, 0)};
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        const struct check_run *run =
            check_interpret_form(batch, form, form == FORM_SOURCE, options);
        runs[form] = is_usable(run) ? run : NULL;
        options.step_limit = step_allowance(run, batch->paired->shaders[FORM_OPTIMISED]->count);
    }
}

const struct check_batch *check_replay_batch(const struct check_program_pair *pair,
                                             const struct check_trial_spec *spec, uint32_t index)
{
    struct check_trial *trial = NEW(pair->arena, struct check_trial);
    *trial = check_start_trial(pair, spec, 0);
    uint32_t first = index;
    while (first && pair->stages[first].needs_producer)
        first--;
    const struct check_run *runs[FORM_COUNT] = {0};
    for (;; first++) {
        struct check_batch *batch = NEW(pair->arena, struct check_batch);
        *batch = check_make_batch(trial, &pair->stages[first], runs);
        if (first == index)
            return batch;
        run_producer(batch, runs);
    }
}

/* Each stage runs alone, so that they agree on where a location lies is checked here. */
static const char *compare_entries(struct arena *arena, const char *what, struct gen_entry written,
                                   struct gen_entry read)
{
    for (uint32_t at = 0; at < 4 * MIN(read.slots, written.slots); at++) {
        if (read.locations[at] != GEN_NO_LOCATION && written.locations[at] != GEN_NO_LOCATION &&
            written.locations[at] != read.locations[at]) {
            return arena_format(arena,
                                "the back end reads location %u from dword %u of a %s, where the "
                                "stage before writes location %u",
                                read.locations[at], at, what, written.locations[at]);
        }
    }
    return NULL;
}

struct loading {
    struct arena *arena;
    struct check_binary *check;
};

static void load(void *argument)
{
    struct loading *loading = argument;
    loading->check->simulator = simulator_load(loading->arena, loading->check->binary);
}

void check_start_binary(struct arena *arena, struct check_binary *check,
                        const struct check_stage_pair *paired, const struct gen_binary *binary,
                        const struct gen_binary *producer)
{
    *check = (struct check_binary){.binary = binary};
    check->finding.evidence = NEW_ARRAY(arena, struct check_evidence, evidence_count(paired));
    const char *refusal = arena_attempt(arena, load, &(struct loading){arena, check});
    if (refusal) {
        check->finding.wrong = arena_format(arena, "the back end made illegal code\n%s", refusal);
    } else if (producer && binary->stage < STAGE_FRAGMENT) {
        check->finding.wrong =
            compare_entries(arena, "vertex", producer->layout.outputs, binary->layout.inputs);
        if (!check->finding.wrong && producer->stage == STAGE_TESS_CONTROL) {
            check->finding.wrong =
                compare_entries(arena, "patch", producer->layout.patch, binary->layout.patch);
        }
    }
}

const char *check_binary_run(struct check_binary *check, const struct check_run *expected)
{
    struct arena *arena = expected->batch->trial->pair->arena;
    struct simulator *simulator = check->simulator;
    struct check_run *run = check_start_run(expected->batch, FORM_OPTIMISED);
    struct simulation simulation =
        simulator_run(simulator, &run->world, step_allowance(expected, simulator->program.count));
    bool unpredictable = expected->result.unpredictable;
    struct check_difference difference = {NULL, 0, DIFFERENCE_NO_IO_INDEX};
    if (simulation.end != SIMULATION_FINISHED || run->overflowed) {
        if (unpredictable)
            return NULL;
        difference.text = simulation.end == SIMULATION_FAULT ? simulation.fault
                          : run->overflowed ? "it touches memory that the IR does not"
                                            : "expected it to end, but a loop goes on";
    } else {
        difference = check_compare_runs(expected, run);
    }
    if (!difference.text && simulation.undefined & ~UNDEFINED_OUTPUT && !unpredictable &&
        !expected->result.met_undefined)
        difference.text = "a branch or a store depends on a register that nothing wrote";
    if (difference.text) {
        if (simulation.undefined) {
            difference.text = arena_format(arena, "%s\nfirst undefined read: %s", difference.text,
                                           simulation.undefined_read);
        }
        return describe(expected, "the back end's code differs from the optimised IR", difference);
    }
    if (!expected->batch->trial->spec->singular) {
        check->finding.compared++;
        check_gather_evidence(expected, run, check->finding.evidence);
    }
    return NULL;
}
