/* Counts passes and firings down to the step that was asked for. */
#include "genc/replay.h"

#include "rules/matcher.h"

struct countdown {
    struct arena *arena;
    struct rule_matcher *matcher;
    uint32_t steps, passes, fired_before;
    const char *last_step;
};

static bool count_pass(void *argument, const struct ir_program *program, enum stage stage,
                       const char *pass)
{
    (void)program;
    (void)stage;
    struct countdown *countdown = argument;
    struct rule_matcher *matcher = countdown->matcher;
    if (++countdown->passes + matcher->fired < countdown->steps) {
        matcher->limit = countdown->steps - countdown->passes - 1;
        countdown->fired_before = matcher->fired;
        return true;
    }
    countdown->last_step =
        matcher->fired > countdown->fired_before
            ? arena_format(countdown->arena, "the rule %s", matcher->last_fired->name)
            : arena_format(countdown->arena, "the pass %s", pass);
    return false;
}

const struct ir_program *genc_replay_steps(void *context, uint32_t steps, const char **last_step)
{
    const struct genc_replay *replay = context;
    struct options quiet = *replay->optimiser->options;
    quiet.dumped.count = 0;
    struct countdown countdown = {replay->arena, replay->optimiser->rules, steps, 0, 0, NULL};
    rule_matcher_reset(countdown.matcher);
    countdown.matcher->limit = steps - 1;
    struct ir_program *program = ir_copy_program(replay->arena, replay->source);
    pass_optimise_program(replay->arena,
                          &(struct pass_optimiser){.options = &quiet,
                                                   .rules = countdown.matcher,
                                                   .observe = count_pass,
                                                   .observer_argument = &countdown},
                          program);
    /* A pass whose rules are all held back changes nothing, and so is not counted above. */
    bool held_back = countdown.matcher->fired == countdown.matcher->limit;
    *last_step = countdown.last_step ?: held_back ? "the pass algebraic" : NULL;
    return program;
}
