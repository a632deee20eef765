/* Decides how many trials a program gets, and turns what they showed into verdicts. */
#include "check/checker.h"

enum {
    FULL_TRIALS = 8, /* Later ones run the binaries only if they reach something new. */
    MOST_TRIALS = 160,
    PATIENCE = 20, /* Trials that reach nothing new before the search gives up. */
    PATIENT_TRIALS = 2,
    STEP_BUDGET = 300000, /* Of one stage's source, over all trials. */
};

struct checker {
    struct arena *arena;
    const struct check_subject *subject;
    const struct usage *usage;
    const struct pairing *pairing;
    struct stage_check stages[STAGE_COUNT];
    struct binary_check binaries[GEN_MAX_BINARIES];
    bool keeps_memory; /* The current trial has allocated something that lasts. */
};

static void start_checker(struct checker *checker)
{
    const struct check_subject *subject = checker->subject;
    struct arena *arena = checker->arena;
    checker->usage = find_usage(arena, subject->source, subject->optimised);
    checker->pairing = pair_programs(arena, checker->usage, subject->source, subject->optimised,
                                     subject->optimised);
    uint32_t next = 0;
    for (uint32_t index = 0; index < checker->pairing->stage_count; index++) {
        struct stage_check *check = &checker->stages[index];
        start_stage_check(arena, check, &checker->pairing->stages[index]);
        check->binaries = &checker->binaries[next];
        const struct gen_binary *producer = next ? checker->binaries[next - 1].binary : NULL;
        for (; subject->code && next < subject->code->count &&
               subject->code->binaries[next].stage == check->paired->stage;
             next++, check->binary_count++) {
            start_binary_check(arena, &checker->binaries[next], &subject->code->binaries[next],
                               producer);
        }
    }
}

/* The number of an output that the trials say nothing about, that after the last for memory, or
 * -1. */
static int lacking_evidence(const struct finding *finding, const struct paired_stage *paired)
{
    const uint8_t *found =
        memchr(finding->evidence, EVIDENCE_LACKING, paired->outputs.ports.count + 1);
    return found ? (int)(found - finding->evidence) : -1;
}

static bool wants_trial(const struct checker *checker, const struct stage_check *check,
                        uint32_t number)
{
    if (check->finding.wrong)
        return false;
    if (check->patient)
        return number < check->patient_since + PATIENT_TRIALS;
    if (check->steps > STEP_BUDGET && check->finding.compared >= STYLE_COUNT)
        return false;
    if (check->steps > 4 * STEP_BUDGET && number >= FULL_TRIALS)
        return false;
    if (number < FULL_TRIALS)
        return true;
    bool complete = check->finding.compared >= FULL_TRIALS / 2 &&
                    lacking_evidence(&check->finding, check->paired) < 0;
    for (unsigned form = 0; form < FORM_COUNT; form++)
        complete &= check->reached_counts[form] == check->totals[form];
    return !complete && number <= check->last_growth + PATIENCE + checker->usage->most_thresholds;
}

static void run_binaries(struct checker *checker, struct stage_check *check,
                         const struct run *expected)
{
    for (uint32_t at = 0; at < check->binary_count; at++) {
        struct binary_check *binary = &check->binaries[at];
        if (binary->finding.wrong)
            continue;
        if (expected->scene->trial->number != check->last_growth &&
            binary->finding.compared >= FULL_TRIALS &&
            lacking_evidence(&binary->finding, check->paired) < 0)
            continue;
        binary->finding.wrong = check_binary_run(binary, expected);
        checker->keeps_memory |= binary->finding.wrong || !binary->has_run;
        binary->has_run = true;
    }
}

static void run_stage(struct checker *checker, struct stage_check *check, const struct scene *scene,
                      const struct run *runs[FORM_COUNT])
{
    const char *wrong = check_stage_run(check, scene, runs);
    if (wrong) {
        check->finding.wrong = wrong;
        check->finding.wrong_trial = scene->trial->number;
        checker->keeps_memory = true;
    } else if (runs[FORM_OPTIMISED]) {
        run_binaries(checker, check, runs[FORM_OPTIMISED]);
    }
    if (!check->patient && check->cut_off >= 3 && check->cut_off > check->ended) {
        check->patient = true;
        check->patient_since = scene->trial->number + 1;
        check->cut_off = check->ended = 0;
    }
}

/* Returns false if no stage wants it. */
static bool run_trial(struct checker *checker, uint32_t number)
{
    uint32_t count = checker->pairing->stage_count;
    bool wanted[STAGE_COUNT + 1] = {0}, any = false;
    for (uint32_t index = count; index-- > 0;) {
        const struct stage_check *check = &checker->stages[index];
        bool feeds = wanted[index + 1] && checker->stages[index + 1].paired->needs_producer &&
                     !check->finding.wrong && !check->patient;
        wanted[index] = feeds || wants_trial(checker, check, number);
        any |= wanted[index];
    }
    if (!any)
        return false;
    size_t mark = checker->arena->used;
    checker->keeps_memory = false;
    struct trial trial = start_trial(checker->pairing, number);
    struct scene scenes[STAGE_COUNT];
    const struct run *runs[FORM_COUNT] = {0};
    for (uint32_t index = 0; index < count; index++) {
        struct stage_check *check = &checker->stages[index];
        if (wanted[index]) {
            scenes[index] = set_scene(&trial, check->paired, check->patient, runs);
            run_stage(checker, check, &scenes[index], runs);
        } else {
            runs[FORM_SOURCE] = runs[FORM_OPTIMISED] = NULL;
        }
    }
    if (!checker->keeps_memory)
        arena_release(checker->arena, mark);
    return true;
}

static void run_trials(void *argument)
{
    struct checker *checker = argument;
    start_checker(checker);
    for (uint32_t number = 0; number < MOST_TRIALS && run_trial(checker, number);)
        number++;
    for (uint32_t index = 0; checker->subject->replay && index < checker->pairing->stage_count;
         index++) {
        struct finding *finding = &checker->stages[index].finding;
        if (!finding->wrong)
            continue;
        const char *culprit =
            find_culprit(checker->arena, checker->subject, checker->usage, checker->stages, index);
        if (culprit) {
            finding->wrong =
                arena_format(checker->arena, "%s\nfirst wrong after: %s", finding->wrong, culprit);
        }
    }
}

/* NULL if the finding is enough to call its side right. */
static const char *why_unchecked(struct arena *arena, const struct stage_check *check,
                                 const struct finding *finding)
{
    const struct paired_stage *paired = check->paired;
    if (check->cut_off > check->ended)
        return "a loop does not end within the step limit";
    if (!finding->compared) {
        return check->barriers_broken ? "in every trial, some invocations miss a barrier"
                                      : "in every trial, undefined values or races steer it";
    }
    int output = lacking_evidence(finding, paired);
    if (output < 0)
        return NULL;
    return arena_format(
        arena, "%s differs, but rounding or a race could explain any value in every trial",
        (uint32_t)output == paired->outputs.ports.count
            ? "memory"
            : port_name(arena, paired->stage, true, paired->outputs.ports.items[output]));
}

static struct check_result judge(struct arena *arena, const struct stage_check *check,
                                 const struct finding *finding)
{
    if (finding->wrong)
        return (struct check_result){.verdict = VERDICT_WRONG, .detail = finding->wrong};
    const char *detail = why_unchecked(arena, check, finding);
    return (struct check_result){.verdict = detail ? VERDICT_UNCHECKED : VERDICT_RIGHT,
                                 .detail = detail};
}

static struct check_result judge_binary(struct arena *arena, const struct stage_check *check,
                                        const struct binary_check *binary)
{
    struct check_result result = judge(arena, check, &check->finding);
    if (result.verdict == VERDICT_RIGHT ||
        (result.verdict != VERDICT_WRONG && binary->finding.wrong))
        result = judge(arena, check, &binary->finding);
    result.total = binary->binary->counts.instructions;
    if (binary->simulator) {
        result.total = binary->simulator->program.count;
        for (uint32_t at = 0; at < result.total; at++)
            result.reached += binary->simulator->reached[at];
    }
    return result;
}

/* Runs the trials. If they are refused, every result says so and false is returned. */
static bool attempt(struct checker *checker, struct check_result *results, uint32_t count)
{
    size_t mark = checker->arena->used;
    const char *refusal = arena_attempt(checker->arena, run_trials, checker);
    if (!refusal)
        return true;
    arena_release(checker->arena, mark);
    refusal = arena_format(checker->arena, "it cannot be run: %s", refusal);
    for (uint32_t at = 0; at < count; at++)
        results[at] = (struct check_result){.verdict = VERDICT_UNCHECKED, .detail = refusal};
    return false;
}

void check_program(struct arena *arena, const struct check_subject *subject,
                   struct check_result results[GEN_MAX_BINARIES])
{
    struct checker checker = {.arena = arena, .subject = subject};
    if (!attempt(&checker, results, subject->code->count))
        return;
    for (uint32_t index = 0; index < checker.pairing->stage_count; index++) {
        const struct stage_check *check = &checker.stages[index];
        for (uint32_t at = 0; at < check->binary_count; at++)
            *results++ = judge_binary(arena, check, &check->binaries[at]);
    }
}

void check_optimisation(struct arena *arena, const struct check_subject *subject,
                        struct check_result results[STAGE_COUNT])
{
    struct check_subject without_code = *subject;
    without_code.code = NULL;
    struct checker checker = {.arena = arena, .subject = &without_code};
    memset(results, 0, STAGE_COUNT * sizeof *results);
    if (!attempt(&checker, results, STAGE_COUNT))
        return;
    for (uint32_t index = 0; index < checker.pairing->stage_count; index++) {
        const struct stage_check *check = &checker.stages[index];
        results[check->paired->stage] = judge(arena, check, &check->finding);
    }
}
