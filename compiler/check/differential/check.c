/* Sets up the check of a program, and turns what its trials showed into verdicts. */
#include "check/differential/checker.h"

static unsigned subgroup_sizes_of(const struct check_state *checker,
                                  const struct check_stage *check)
{
    if (!check->paired->has_subgroups || check->paired->stage < STAGE_FRAGMENT)
        return 0;
    unsigned sizes = 0;
    for (uint32_t at = 0; at < check->binary_count; at++)
        sizes |= check->binaries[at].binary->width;
    return sizes ?: checker->pair->program->subgroup_size ?: 8 | 16 | 32;
}

static void start_checker(struct check_state *checker)
{
    const struct check_subject *subject = checker->subject;
    struct arena *arena = checker->arena;
    const struct intel_device *device = subject->code && subject->code->count
                                            ? subject->code->binaries[0].device
                                            : INTEL_DEFAULT_DEVICE;
    checker->analysis = check_analyse_uses(arena, subject->source, subject->optimised);
    checker->pair = check_pair_programs(arena, &device->features, checker->analysis,
                                        subject->source, subject->optimised, subject->optimised);
    uint32_t next = 0;
    for (uint32_t index = 0; index < checker->pair->stage_count; index++) {
        struct check_stage *check = &checker->stages[index];
        check_start_stage(arena, check, &checker->pair->stages[index]);
        check->binaries = &checker->binaries[next];
        const struct gen_binary *producer = next ? checker->binaries[next - 1].binary : NULL;
        for (; subject->code && next < subject->code->count &&
               subject->code->binaries[next].stage == check->paired->stage;
             next++, check->binary_count++) {
            check_start_binary(arena, &checker->binaries[next], check->paired,
                               &subject->code->binaries[next], producer);
        }
        check->subgroup_sizes = subgroup_sizes_of(checker, check);
    }
}

static void run_trials(void *argument)
{
    struct check_state *checker = argument;
    start_checker(checker);
    check_run_trials(checker);
    for (uint32_t index = 0; checker->subject->replay && index < checker->pair->stage_count;
         index++) {
        struct check_finding *finding = &checker->stages[index].finding;
        if (!finding->wrong)
            continue;
        const char *culprit = check_bisect_passes(checker, index);
        if (culprit) {
            finding->wrong =
                arena_format(checker->arena, "%s\nfirst wrong after: %s", finding->wrong, culprit);
        }
    }
}

static const char *result_name(struct arena *arena, const struct check_stage_pair *paired,
                               uint32_t entry)
{
    uint32_t outputs = paired->outputs.indices.count;
    if (entry < outputs)
        return interpreter_io_name(arena, paired->stage, true,
                                   paired->outputs.indices.items[entry]);
    if (entry == outputs + EVIDENCE_OF_MEMORY)
        return "memory";
    return paired->stage == STAGE_FRAGMENT ? "the set of pixels kept"
                                           : "the set of vertices emitted";
}

/* NULL if the finding is enough to call its side right. */
static const char *why_unchecked(struct arena *arena, const struct check_stage *check,
                                 const struct check_finding *finding)
{
    const struct check_stage_pair *paired = check->paired;
    if (check->search ? check->search->is_mostly_cut_off : check->cut_off > check->ended)
        return "a loop does not end within the step limit";
    if (!finding->compared) {
        if (check->has_endless_runs)
            return "a loop does not end, and never would";
        return check->barriers_broken ? "in every trial, some invocations miss a barrier"
                                      : "in every trial, undefined values or races steer it";
    }
    if (paired->stage == STAGE_COMPUTE && paired->interfaces[FORM_OPTIMISED]->writes_results &&
        !finding->evidence[paired->outputs.indices.count + EVIDENCE_OF_MEMORY].is_written)
        return "no trial that ends writes to memory";
    uint32_t entry;
    const char *lack = check_find_lacking_evidence(paired, finding->evidence, &entry);
    return lack ? arena_format(arena, "%s %s", result_name(arena, paired, entry), lack) : NULL;
}

static struct check_result judge(struct arena *arena, const struct check_stage *check,
                                 const struct check_finding *finding)
{
    if (finding->wrong)
        return (struct check_result){.verdict = VERDICT_WRONG, .detail = finding->wrong};
    const char *detail = why_unchecked(arena, check, finding);
    return (struct check_result){.verdict = detail ? VERDICT_UNCHECKED : VERDICT_RIGHT,
                                 .detail = detail};
}

static struct check_result judge_binary(struct arena *arena, const struct check_stage *check,
                                        const struct check_binary *binary)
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
static bool attempt(struct check_state *checker, struct check_result *results, uint32_t count)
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
                   struct check_result results[INTEL_MAX_BINARIES])
{
    struct check_state checker = {.arena = arena, .subject = subject};
    if (!attempt(&checker, results, subject->code->count))
        return;
    for (uint32_t index = 0; index < checker.pair->stage_count; index++) {
        const struct check_stage *check = &checker.stages[index];
        for (uint32_t at = 0; at < check->binary_count; at++)
            *results++ = judge_binary(arena, check, &check->binaries[at]);
    }
}

void check_optimisation(struct arena *arena, const struct check_subject *subject,
                        struct check_result results[STAGE_COUNT])
{
    struct check_subject without_code = *subject;
    without_code.code = NULL;
    struct check_state checker = {.arena = arena, .subject = &without_code};
    memset(results, 0, STAGE_COUNT * sizeof *results);
    if (!attempt(&checker, results, STAGE_COUNT))
        return;
    for (uint32_t index = 0; index < checker.pair->stage_count; index++) {
        const struct check_stage *check = &checker.stages[index];
        results[check->paired->stage] = judge(arena, check, &check->finding);
    }
}
