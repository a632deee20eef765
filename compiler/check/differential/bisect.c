/* Finds the pass or rule behind a wrong result, by bisecting the steps of optimisation. */
#include "check/differential/checker.h"

struct search {
    struct arena *arena;
    const struct check_subject *subject;
    const struct ir_features *features;
    const struct usage *usage;
    const struct recipe *recipe;
    uint32_t wrong;
};

static bool fails(const struct search *search, const struct ir_program *candidate)
{
    const struct check_subject *subject = search->subject;
    const struct pairing *pairing = pair_programs(search->arena, search->features, search->usage,
                                                  subject->source, candidate, subject->optimised);
    struct stage_check check;
    start_stage_check(search->arena, &check, &pairing->stages[search->wrong]);
    const struct run *runs[FORM_COUNT];
    return check_stage_run(&check, replay_scene(pairing, search->recipe, search->wrong), runs);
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

const char *find_culprit(const struct checker *checker, uint32_t wrong)
{
    const struct check_subject *subject = checker->subject;
    const struct search search = {checker->arena,
                                  subject,
                                  checker->pairing->features,
                                  checker->usage,
                                  checker->stages[wrong].finding.wrong_recipe,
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
