/* Finds the pass or rule behind a wrong result, by bisecting the steps of optimisation. */
#include "check/differential/checker.h"

struct search {
    struct arena *arena;
    const struct check_subject *subject;
    const struct ir_features *features;
    const struct check_use_analysis *analysis;
    const struct check_trial_spec *spec;
    uint32_t wrong;
};

static bool fails(const struct search *search, const struct ir_program *candidate)
{
    const struct check_subject *subject = search->subject;
    const struct check_program_pair *pair =
        check_pair_programs(search->arena, search->features, search->analysis, subject->source,
                            candidate, subject->optimised);
    struct check_stage check;
    check_start_stage(search->arena, &check, &pair->stages[search->wrong]);
    const struct check_run *runs[FORM_COUNT];
    return check_stage_run(&check, check_replay_batch(pair, search->spec, search->wrong), runs);
}

/* True too if there are fewer steps, since all of them together are known to fail. */
static bool fails_after(const struct search *search, uint32_t steps)
{
    size_t mark = search->arena->used;
    const char *name;
    const struct ir_program *candidate =
        search->subject->replay(search->subject->context, steps, &name);
    bool failed = !name || fails(search, candidate);
    arena_release(search->arena, mark);
    return failed;
}

const char *check_bisect_passes(const struct check_state *checker, uint32_t wrong)
{
    const struct check_subject *subject = checker->subject;
    const struct search search = {checker->arena,
                                  subject,
                                  checker->pair->features,
                                  checker->analysis,
                                  checker->stages[wrong].finding.wrong_spec,
                                  wrong};
    uint32_t good = 0, bad = 64;
    while (!fails_after(&search, bad)) {
        good = bad;
        bad *= 4;
    }
    while (bad - good > 1) {
        uint32_t middle = good + (bad - good) / 2;
        if (fails_after(&search, middle))
            bad = middle;
        else
            good = middle;
    }
    const char *name;
    subject->replay(subject->context, bad, &name);
    return name;
}
