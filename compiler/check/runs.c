/* Runs one stage in one scene, as source IR, optimised IR or machine code, and compares. */
#include "check/checker.h"

/* In steps of the whole batch. */
enum { USUAL_STEPS = 40000, PATIENT_STEPS = 3000000 };

static bool is_counted(unsigned op)
{
    return !ir_op_is(op, IR_FLOATING | IR_MARKER) && op != IR_NOP && op != IR_PHI &&
           op != IR_COMPONENT;
}

/* Instructions, and the ways of those that choose. With no `reached`, all that there are. */
static uint32_t count_reached(const struct ir_shader *shader, const uint8_t *reached)
{
    uint32_t count = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        if (is_counted(op))
            count += reached ? (reached[at] & 1) + (reached[at] >> 1 & 1) + (reached[at] >> 2)
                             : 1 + 2 * is_choice(op);
    }
    return count;
}

void start_stage_check(struct arena *arena, struct stage_check *check,
                       const struct paired_stage *paired)
{
    *check = (struct stage_check){.paired = paired};
    check->finding.evidence = NEW_ARRAY(arena, uint8_t, paired->outputs.ports.count + 1);
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        check->reached[form] = NEW_ARRAY(arena, uint8_t, paired->shaders[form]->count);
        check->totals[form] = count_reached(paired->shaders[form], NULL);
    }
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

const char *check_stage_run(struct stage_check *check, const struct scene *scene,
                            const struct run *runs[FORM_COUNT])
{
    const struct ir_shader *const *shaders = check->paired->shaders;
    runs[FORM_SOURCE] = runs[FORM_OPTIMISED] = NULL;
    uint64_t limit =
        (check->patient ? PATIENT_STEPS : USUAL_STEPS) + 8 * shaders[FORM_SOURCE]->count;
    /* A trial that shows nothing must not count as having reached anything. */
    uint8_t *reached[FORM_COUNT];
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        reached[form] =
            arena_copy(scene->trial->pairing->arena, check->reached[form], shaders[form]->count, 1);
    }
    const struct run *source =
        interpret_form(scene, FORM_SOURCE, true, limit, reached[FORM_SOURCE]);
    check->steps += source->result.steps;
    check->ended += source->result.ended;
    check->cut_off += !source->result.ended;
    check->barriers_broken += source->result.broke_barrier;
    if (!is_usable(source))
        return NULL;

    limit = step_allowance(source, shaders[FORM_OPTIMISED]->count);
    const struct run *optimised =
        interpret_form(scene, FORM_OPTIMISED, false, limit, reached[FORM_OPTIMISED]);
    struct difference difference = {NULL, 0, DIFFERENCE_NO_PORT};
    if (!optimised->result.ended || optimised->result.broke_barrier) {
        if (source->result.strayed)
            return NULL;
        difference.text = optimised->result.ended ? "some invocations miss a barrier"
                                                  : "expected it to end, but a loop goes on";
    } else if (optimised->overflowed && source->result.strayed) {
        return NULL;
    } else {
        difference = compare_runs(source, optimised, check->finding.evidence);
        /* A true identity may round more than its source did. That is seldom worth working out. */
        if (difference.text) {
            difference =
                compare_runs(source, interpret_form(scene, FORM_OPTIMISED, true, limit, NULL),
                             check->finding.evidence);
        }
    }
    if (difference.text)
        return describe(source, "the optimised IR differs from the source", difference);

    check->finding.compared++;
    runs[FORM_SOURCE] = source;
    runs[FORM_OPTIMISED] = is_usable(optimised) ? optimised : NULL;
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        uint32_t count = count_reached(shaders[form], reached[form]);
        if (count > check->reached_counts[form])
            check->last_growth = scene->trial->number;
        check->reached_counts[form] = count;
        memcpy(check->reached[form], reached[form], shaders[form]->count);
    }
    return NULL;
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
                        const struct gen_binary *binary, const struct gen_binary *producer)
{
    *check = (struct binary_check){.binary = binary};
    check->finding.evidence = NEW_ARRAY(arena, uint8_t, PORT_COUNT + 1);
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
        difference = compare_runs(expected, run, check->finding.evidence);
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
    check->finding.compared++;
    return NULL;
}
