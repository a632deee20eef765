/* Runs one stage in one scene, as source IR, optimised IR or machine code, and compares. */
#include "check/differential/checker.h"

/* In steps of the whole batch. */
enum { USUAL_STEPS = 40000, PATIENT_STEPS = 3000000 };

void start_stage_check(struct arena *arena, struct stage_check *check,
                       const struct paired_stage *paired)
{
    *check = (struct stage_check){.paired = paired};
    check->finding.evidence = NEW_ARRAY(arena, struct evidence, evidence_count(paired));
    for (unsigned form = 0; form < FORM_COUNT; form++)
        check->explorations[form] = start_exploration(arena, paired->shaders[form]);
}

/* Chosen inputs often make a loop endless, so they get little more than drawn ones have needed. */
static uint64_t source_step_limit(const struct scene *scene, uint64_t longest)
{
    const struct recipe *recipe = scene->trial->recipe;
    uint64_t limit = is_patient(recipe, scene->paired->stage) ? PATIENT_STEPS : USUAL_STEPS;
    if (longest && !is_drawn(recipe))
        limit = MIN(limit, 4 * longest + USUAL_STEPS / 8);
    return limit + 8 * (uint64_t)scene->paired->shaders[FORM_SOURCE]->count;
}

/* Far more steps than any right translation of a run takes, if the run went a known way. */
static uint64_t step_allowance(const struct run *run, uint32_t size)
{
    return (run->result.strayed ? 4 : 64) * run->result.steps + 16 * (uint64_t)size + 4096;
}

static bool is_usable(const struct run *run)
{
    return run->result.ended && !run->result.broke_barrier && !run->watch.learnt &&
           !run->overflowed;
}

static const char *describe(const struct run *expected, const char *heading,
                            struct difference difference)
{
    return arena_format(expected->scene->trial->pairing->arena, "%s in trial %u\n%s%s", heading,
                        expected->scene->trial->number, difference.text,
                        describe_inputs(expected, difference));
}

static struct run *run_source(const struct scene *scene, struct interpreter_options options)
{
    return interpret_form(scene, FORM_SOURCE, true, options);
}

/* Where the two forms are far apart, the source gets a second run in which it rounds as the
 * optimised form did. */
static void weigh_runs(struct stage_check *check, const struct run *source,
                       const struct run *optimised)
{
    const struct scene *scene = source->scene;
    struct arena *arena = scene->trial->pairing->arena;
    struct evidence *evidence = check->finding.evidence;
    size_t size = evidence_count(check->paired) * sizeof *evidence;
    const struct evidence *before = arena_copy(arena, evidence, size, 1);
    if (!gather_evidence(source, optimised, evidence))
        return;
    struct interpreter_options options = {
        .step_limit = optimised->result.steps,
        .roundings = start_roundings(arena, scene->invocation_count, optimised->result.steps)};
    interpret_form(scene, FORM_OPTIMISED, false, options);
    complete_roundings(options.roundings);
    options.step_limit = step_allowance(source, 0);
    const struct run *guided = run_source(scene, options);
    if (is_usable(guided))
        gather_evidence(guided, optimised, memcpy(evidence, before, size));
}

/* What the source leaves undefined, the binary need not compute as the optimised IR does. */
static void excuse_undefined(struct run *optimised, const struct run *source)
{
    const struct scene *scene = source->scene;
    optimised->result.out_of_range = source->result.out_of_range;
    optimised->result.strayed |= source->result.out_of_range;
    if (!source->result.out_of_range && !source->result.left_domain)
        return;
    for (uint32_t at = 0; at < scene->invocation_count; at++) {
        if (source->fates[at].doubt == DOUBT_OPEN)
            optimised->fates[at].doubt = DOUBT_OPEN;
    }
    for (size_t at = 0; at < (size_t)scene->paired->outputs.ports.count * scene->output_rows;
         at++) {
        if (source->outputs[at].doubt == DOUBT_OPEN)
            optimised->outputs[at].doubt = MAX(optimised->outputs[at].doubt, DOUBT_OPEN);
    }
    for (uint32_t resource = 0; resource < source->watch.region_count; resource++) {
        struct watched_region *region = optimised->watch.regions[resource];
        for (uint32_t word = 0; region && word < region->count; word++) {
            if (watch_result(&source->watch, resource, word) == DOUBT_OPEN)
                region->words[word].doubt = MAX(region->words[word].doubt, DOUBT_OPEN);
        }
    }
}

const char *check_stage_run(struct stage_check *check, const struct scene *scene,
                            const struct run *runs[FORM_COUNT])
{
    const struct ir_shader *const *shaders = check->paired->shaders;
    const struct recipe *recipe = scene->trial->recipe;
    runs[FORM_SOURCE] = runs[FORM_OPTIMISED] = NULL;
    check->has_grown = false;
    /* A trial that shows nothing must not count as having reached anything. */
    struct coverage *coverage[FORM_COUNT];
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        coverage[form] =
            arena_copy(scene->trial->pairing->arena, check->explorations[form].coverage,
                       shaders[form]->count, sizeof *coverage[form]);
    }
    const struct run *source =
        run_source(scene, (struct interpreter_options){source_step_limit(scene, check->longest),
                                                       .coverage = coverage[FORM_SOURCE]});
    check->steps += source->result.steps;
    if (is_drawn(recipe)) {
        check->ended += source->result.ended;
        check->cut_off += !source->result.ended;
        check->barriers_broken += source->result.broke_barrier;
        check->longest = MAX(check->longest, source->result.ended ? source->result.steps : 0);
    }
    if (!is_usable(source))
        return NULL;

    uint64_t limit = step_allowance(source, shaders[FORM_OPTIMISED]->count);
    struct run *optimised =
        interpret_form(scene, FORM_OPTIMISED, false,
                       (struct interpreter_options){limit, .coverage = coverage[FORM_OPTIMISED]});
    struct difference difference = {NULL, 0, DIFFERENCE_NO_PORT};
    if (!optimised->result.ended || optimised->result.broke_barrier) {
        if (source->result.strayed)
            return NULL;
        difference.text = optimised->result.ended ? "some invocations miss a barrier"
                                                  : "expected it to end, but a loop goes on";
    } else if (optimised->overflowed && source->result.strayed) {
        return NULL;
    } else {
        difference = compare_runs(source, optimised);
        /* A true identity may round more than its source did. That is seldom worth working out. */
        if (difference.text) {
            difference = compare_runs(
                source, interpret_form(scene, FORM_OPTIMISED, true,
                                       (struct interpreter_options){.step_limit = limit}));
        }
    }
    if (difference.text)
        return describe(source, "the optimised IR differs from the source", difference);

    if (!recipe->singular) {
        check->finding.compared++;
        weigh_runs(check, source, optimised);
    }
    excuse_undefined(optimised, source);
    runs[FORM_SOURCE] = source;
    runs[FORM_OPTIMISED] = is_usable(optimised) ? optimised : NULL;
    for (unsigned form = 0; form < FORM_COUNT; form++)
        check->has_grown |= note_coverage(&check->explorations[form], coverage[form], recipe);
    return NULL;
}

static void run_producer(const struct scene *scene, const struct run *runs[FORM_COUNT])
{
    struct interpreter_options options = {.step_limit = source_step_limit(scene, 0)};
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        const struct run *run = interpret_form(scene, form, form == FORM_SOURCE, options);
        runs[form] = is_usable(run) ? run : NULL;
        options.step_limit = step_allowance(run, scene->paired->shaders[FORM_OPTIMISED]->count);
    }
}

const struct scene *replay_scene(const struct pairing *pairing, const struct recipe *recipe,
                                 uint32_t index)
{
    struct trial *trial = NEW(pairing->arena, struct trial);
    *trial = start_trial(pairing, recipe, 0);
    uint32_t first = index;
    while (first && pairing->stages[first].needs_producer)
        first--;
    const struct run *runs[FORM_COUNT] = {0};
    for (;; first++) {
        struct scene *scene = NEW(pairing->arena, struct scene);
        *scene = set_scene(trial, &pairing->stages[first], runs);
        if (first == index)
            return scene;
        run_producer(scene, runs);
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
    struct binary_check *check;
};

static void load(void *argument)
{
    struct loading *loading = argument;
    loading->check->simulator = simulator_load(loading->arena, loading->check->binary);
}

void start_binary_check(struct arena *arena, struct binary_check *check,
                        const struct paired_stage *paired, const struct gen_binary *binary,
                        const struct gen_binary *producer)
{
    *check = (struct binary_check){.binary = binary};
    check->finding.evidence = NEW_ARRAY(arena, struct evidence, evidence_count(paired));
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

const char *check_binary_run(struct binary_check *check, const struct run *expected)
{
    struct arena *arena = expected->scene->trial->pairing->arena;
    struct simulator *simulator = check->simulator;
    struct run *run = start_run(expected->scene, FORM_OPTIMISED);
    struct simulation simulation =
        simulator_run(simulator, &run->world, step_allowance(expected, simulator->program.count));
    bool strayed = expected->result.strayed;
    struct difference difference = {NULL, 0, DIFFERENCE_NO_PORT};
    if (simulation.end != SIMULATION_FINISHED || run->overflowed) {
        if (strayed)
            return NULL;
        difference.text = simulation.end == SIMULATION_FAULT ? simulation.fault
                          : run->overflowed ? "it touches texels that the IR does not"
                                            : "expected it to end, but a loop goes on";
    } else {
        difference = compare_runs(expected, run);
    }
    if (!difference.text && simulation.undefined & ~UNDEFINED_OUTPUT && !strayed &&
        !expected->result.met_undefined)
        difference.text = "a branch or a store depends on a register that nothing wrote";
    if (difference.text) {
        if (simulation.undefined) {
            difference.text = arena_format(arena, "%s\nfirst undefined read: %s", difference.text,
                                           simulation.undefined_read);
        }
        return describe(expected, "the back end's code differs from the optimised IR", difference);
    }
    if (!expected->scene->trial->recipe->singular) {
        check->finding.compared++;
        gather_evidence(expected, run, check->finding.evidence);
    }
    return NULL;
}
