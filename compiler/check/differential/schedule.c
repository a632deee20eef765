/* Decides which trials a program gets: drawn ones, then shaped ones, then steered ones, and then
 * drawn ones again for a stage that still has unreached code or too little evidence. */
#include "check/differential/checker.h"

enum {
    /* Later ones run the binaries only if they are steered or meet something new. */
    FULL_TRIALS = 8,
    MOST_DRAWN_TRIALS = 160,
    PATIENCE = 20, /* Drawn trials that meet nothing new before the search gives up. */
    LONG_LOOP_TRIALS = 2,
    STEP_BUDGET = 300000, /* Of one stage's source, over all trials. */
    FOUND_TRIAL_INVOCATIONS = 40,
    FOUND_TRIAL_WORK = 400000, /* In steps of one invocation of the source. */
    MOST_SHORT_TRIALS = 36,
    MOST_STEERED_TRIALS = 64,
    STEERING_BUDGET = 2000000, /* For one stage, in the solver's steps. */
};

static bool lacks_evidence(const struct check_finding *finding,
                           const struct check_stage_pair *paired)
{
    uint32_t entry;
    return check_find_lacking_evidence(paired, finding->evidence, &entry);
}

static bool wants_run(const struct check_state *checker, const struct check_stage *check,
                      const struct check_binary *binary, const struct check_trial_spec *spec)
{
    bool needs_more =
        binary->finding.compared < FULL_TRIALS || lacks_evidence(&binary->finding, check->paired);
    return !binary->finding.wrong && (check->has_grown || check->repeats_growth ||
                                      checker->steered == check || (needs_more && !spec->singular));
}

static void run_binaries(struct check_state *checker, struct check_stage *check,
                         const struct check_run *expected)
{
    const struct check_trial_spec *spec = expected->batch->trial->spec;
    for (uint32_t at = 0; at < check->binary_count; at++) {
        struct check_binary *binary = &check->binaries[at];
        if ((check->subgroup_sizes && binary->binary->width != spec->subgroup_size) ||
            !wants_run(checker, check, binary, spec))
            continue;
        binary->finding.wrong = check_binary_run(binary, expected);
        checker->keeps_memory |= binary->finding.wrong || !binary->has_run;
        binary->has_run = true;
    }
}

static void run_stage(struct check_state *checker, struct check_stage *check,
                      const struct check_batch *batch, const struct check_run *runs[FORM_COUNT])
{
    const char *wrong = check_stage_run(check, batch, runs);
    if (wrong) {
        check->finding.wrong = wrong;
        check->finding.wrong_spec = batch->trial->spec;
        checker->keeps_memory = true;
    } else if (runs[FORM_OPTIMISED]) {
        run_binaries(checker, check, runs[FORM_OPTIMISED]);
    }
}

/* Runs the stages that have a bit in `wanted`, and those that feed them. Returns all their bits. */
static unsigned run_stages(struct check_state *checker, const struct check_trial_spec *plan,
                           unsigned wanted)
{
    uint32_t count = checker->pair->stage_count;
    struct check_trial_spec *spec = arena_copy(checker->arena, plan, 1, sizeof *plan);
    spec->long_loop_stages = 0;
    for (uint32_t index = count; index-- > 0;) {
        const struct check_stage *check = &checker->stages[index];
        if (wanted >> index & 2 && check[1].paired->needs_producer && !check->finding.wrong &&
            !check->has_long_loops)
            wanted |= 1u << index;
        spec->long_loop_stages |= check->has_long_loops << check->paired->stage;
    }
    size_t mark = checker->arena->used;
    checker->keeps_memory = false;
    struct check_trial trial = check_start_trial(checker->pair, spec, checker->trial_count++);
    struct check_batch batches[STAGE_COUNT];
    const struct check_run *runs[FORM_COUNT] = {0};
    for (uint32_t index = 0; index < count; index++) {
        struct check_stage *check = &checker->stages[index];
        if (wanted >> index & 1) {
            batches[index] = check_make_batch(&trial, check->paired, runs);
            run_stage(checker, check, &batches[index], runs);
        } else {
            runs[FORM_SOURCE] = runs[FORM_OPTIMISED] = NULL;
        }
    }
    if (!checker->keeps_memory)
        arena_release(checker->arena, mark);
    return wanted;
}

static unsigned least_subgroup_size(const struct check_stage *check)
{
    return check->subgroup_sizes & -check->subgroup_sizes;
}

static bool wants_subgroup_size(const struct check_state *checker, const struct check_stage *check,
                                const struct check_trial_spec *spec)
{
    for (uint32_t at = 0; at < check->binary_count; at++) {
        if (check->binaries[at].binary->width == spec->subgroup_size)
            return wants_run(checker, check, &check->binaries[at], spec);
    }
    return true;
}

/* The same, and again for each other subgroup size that the last stage has a use for. */
static unsigned run_trial(struct check_state *checker, const struct check_trial_spec *plan,
                          unsigned wanted)
{
    uint32_t last = checker->pair->stage_count - 1;
    struct check_stage *check = &checker->stages[last];
    struct check_trial_spec spec = *plan;
    spec.subgroup_size = spec.subgroup_size ?: least_subgroup_size(check);
    wanted = run_stages(checker, &spec, wanted);
    bool has_grown = check->has_grown;
    for (unsigned left = check->subgroup_sizes & ~spec.subgroup_size;
         left && wanted >> last & 1 && !check->finding.wrong; left &= left - 1) {
        spec.subgroup_size = left & -left;
        if (!wants_subgroup_size(checker, check, &spec))
            continue;
        check->repeats_growth = has_grown;
        run_stages(checker, &spec, 1u << last);
        check->has_grown = has_grown |= check->has_grown;
    }
    check->repeats_growth = false;
    return wanted;
}

static bool wants_drawn_trial(const struct check_state *checker, const struct check_stage *check,
                              bool searching)
{
    uint32_t seed = checker->next_seed;
    if (check->finding.wrong)
        return false;
    if (check->has_long_loops)
        return seed < check->long_loops_since + LONG_LOOP_TRIALS;
    if (check->steps > STEP_BUDGET && check->finding.compared >= STYLE_COUNT)
        return false;
    if (seed < FULL_TRIALS)
        return true;
    if (!searching || check->steps > 4 * STEP_BUDGET)
        return false;
    bool complete = check->finding.compared >= FULL_TRIALS / 2 &&
                    !lacks_evidence(&check->finding, check->paired);
    for (uint32_t at = 0; at < check->binary_count; at++)
        complete &= !lacks_evidence(&check->binaries[at].finding, check->paired);
    for (unsigned form = 0; form < FORM_COUNT; form++)
        complete &= check_is_all_executed(&check->explorations[form]);
    return !complete && seed <= check->last_growth + PATIENCE;
}

static void after_drawn_trial(struct check_stage *check, uint32_t seed)
{
    if (check->has_grown)
        check->last_growth = seed;
    if (!check->has_long_loops && !check->search && check->cut_off >= 3 &&
        check->cut_off > check->ended) {
        check->has_long_loops = true;
        check->long_loops_since = seed + 1;
        check->cut_off = check->ended = 0;
    }
}

static void run_drawn_trials(struct check_state *checker, bool searching)
{
    uint32_t count = checker->pair->stage_count;
    for (; checker->next_seed < MOST_DRAWN_TRIALS; checker->next_seed++) {
        unsigned wanted = 0;
        for (uint32_t index = 0; index < count; index++)
            wanted |= wants_drawn_trial(checker, &checker->stages[index], searching) << index;
        if (!wanted)
            return;
        wanted = run_trial(checker, &(struct check_trial_spec){.seed = checker->next_seed}, wanted);
        for (uint32_t index = 0; index < count; index++) {
            if (wanted >> index & 1)
                after_drawn_trial(&checker->stages[index], checker->next_seed);
        }
    }
}

static bool can_afford_more(const struct check_stage *check)
{
    return !check->finding.wrong && !check->has_long_loops && check->steps <= 2 * STEP_BUDGET;
}

static void run_shaped_trials(struct check_state *checker)
{
    /* All but the last start from quarters, so that differences vanish exactly. */
    static const struct {
        enum check_shape shape;
        uint32_t seed;
    } plans[] = {{SHAPE_ZEROS, 13}, {SHAPE_ONES, 25},  {SHAPE_EQUAL, 9},
                 {SHAPE_MIXED, 17}, {SHAPE_MIXED, 37}, {SHAPE_EXTREME, 8}};
    for (size_t at = 0; at < ARRAY_LENGTH(plans); at++) {
        unsigned wanted = 0;
        for (uint32_t index = 0; index < checker->pair->stage_count; index++)
            wanted |= can_afford_more(&checker->stages[index]) << index;
        const struct check_search *search = checker->stages[checker->pair->stage_count - 1].search;
        struct check_trial_spec spec = search ? search->found[0] : (struct check_trial_spec){0};
        spec.seed = plans[at].seed;
        spec.shape = plans[at].shape;
        spec.singular = true;
        spec.is_known_to_end = false;
        /* Pixels differ little where whole vectors are the same at every corner. */
        spec.most_invocations[STAGE_FRAGMENT] = 8;
        if (wanted)
            run_trial(checker, &spec, wanted);
    }
}

/* Cuts one robust buffer short at a time, so that the others can show what was read past its end.
 */
static void run_short_trials(struct check_state *checker)
{
    const struct check_program_pair *pair = checker->pair;
    unsigned count = 0;
    for (uint32_t seed = 0; seed < 3 * STYLE_COUNT; seed += 2) {
        for (uint32_t resource = 1; resource < pair->program->resources.count; resource++) {
            for (uint32_t index = 0;
                 is_robust_resource(pair->program, resource) && index < pair->stage_count;
                 index++) {
                checker->steered = &checker->stages[index];
                if (stage_uses(&pair->stages[index], resource) &&
                    can_afford_more(checker->steered) && count++ < MOST_SHORT_TRIALS)
                    run_trial(checker,
                              &(struct check_trial_spec){.seed = seed, .short_buffer = resource},
                              1u << index);
            }
        }
    }
    checker->steered = NULL;
}

/* Fills `spec` with a trial for some open cases. Returns false if there are none left. */
static bool plan_steered_trial(struct check_state *checker, uint32_t index, bool at_boundary,
                               struct check_trial_spec *spec, uint64_t *work)
{
    /* The optimised form is shorter, and most of its guards are the source's too. */
    for (unsigned form = FORM_COUNT; form-- > 0;) {
        struct check_exploration *exploration = &checker->stages[index].explorations[form];
        for (ir_ref guard; *work < STEERING_BUDGET &&
                           (guard = check_find_open_guard(exploration, at_boundary));) {
            size_t mark = checker->arena->used;
            const struct check_batch *batch =
                check_replay_batch(checker->pair, exploration->witnesses[guard].spec, index);
            bool found = check_steer(exploration, batch, form, guard, at_boundary, spec, work);
            arena_release(checker->arena, mark);
            if (found)
                return true;
        }
    }
    return false;
}

static void steer_stage(struct check_state *checker, uint32_t index, bool at_boundary)
{
    struct check_trial_spec spec;
    uint64_t work = 0;
    checker->steered = &checker->stages[index];
    for (unsigned count = 0; count < MOST_STEERED_TRIALS && can_afford_more(checker->steered) &&
                             plan_steered_trial(checker, index, at_boundary, &spec, &work);
         count++)
        run_trial(checker, &spec, 1u << index);
    checker->steered = NULL;
}

/* The boundaries are few, so they go first, lest the sides use up the budget. The sides then lead
 * to further guards, which have boundaries too. */
static void run_steered_trials(struct check_state *checker)
{
    for (uint32_t index = 0; index < checker->pair->stage_count; index++) {
        steer_stage(checker, index, true);
        steer_stage(checker, index, false);
        steer_stage(checker, index, true);
    }
}

/* Each found trial runs as it was probed, and again with other data and more invocations. */
static void run_found_trials(struct check_state *checker)
{
    struct check_stage *check = &checker->stages[checker->pair->stage_count - 1];
    if (check->paired->stage != STAGE_COMPUTE)
        return;
    unsigned wanted = 1u << (checker->pair->stage_count - 1);
    struct check_search *search = NEW(checker->arena, struct check_search);
    check_search_sizes(checker->pair, least_subgroup_size(check), search);
    check->search = search->found_count ? search : NULL;
    checker->steered = check;
    for (uint32_t at = 0; at < search->found_count && !check->finding.wrong; at++)
        run_trial(checker, &search->found[at], wanted);
    for (uint32_t at = 0; at < search->large_count && !check->finding.wrong; at++)
        run_trial(checker, &search->large[at], wanted);
    /* Quarters, which keep sums exact; then all bits; then the edge cases. */
    static const uint32_t seeds[] = {1, 0, 3};
    for (uint32_t round = 0; round < ARRAY_LENGTH(seeds); round++) {
        for (uint32_t at = 0; at < (round ? MIN(search->found_count, 1) : search->found_count);
             at++) {
            if (check->finding.wrong || check->steps > STEP_BUDGET / 2)
                break;
            struct check_trial_spec spec = search->found[at];
            uint32_t most = round == 1 ? UINT16_MAX : FOUND_TRIAL_INVOCATIONS;
            spec.most_invocations[STAGE_COMPUTE] =
                MIN(most, 1 + FOUND_TRIAL_WORK / (check->longest + 1));
            spec.is_known_to_end = false;
            spec.seed = seeds[round] + 12 * at;
            run_trial(checker, &spec, wanted);
        }
    }
    checker->steered = NULL;
}

void check_run_trials(struct check_state *checker)
{
    run_found_trials(checker);
    run_drawn_trials(checker, false);
    run_shaped_trials(checker);
    run_short_trials(checker);
    run_steered_trials(checker);
    uint32_t count = checker->trial_count;
    run_drawn_trials(checker, true);
    /* They may have come to new guards. */
    if (checker->trial_count > count)
        run_steered_trials(checker);
}
