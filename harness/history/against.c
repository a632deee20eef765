/* `run --against`: the work tree against a commit, or each commit of a series against the last. */
#include "harness/history/experiment.h"

#include "harness/history/commit_run.h"

static int against_revision(struct build_cache *cache, struct report *report, struct run_plan *plan)
{
    struct run_context *context = plan->context;
    const char *commit = git_resolve(context->runtime, cache->repository, cache->options->against);
    /* genc is built first: a mistake shows at once, and ccache fills for the other build. Another
     * compiler is built in the checkout, where the baseline's build replaces it. */
    if (cache->builds_genc || report_wants_compiler(report, &context->options->settings)) {
        plan->compiler = build_cache_work_tree(cache);
        report_check_names(report, &plan->compiler, &plan->corpus);
    }
    if (cache->builds_genc)
        compiler_check_settings(context->runtime, &plan->compiler);
    struct run_plan before = *plan;
    before.naming.name = NULL;
    commit_run_require(cache, commit, &before);
    if (!cache->builds_genc)
        plan->compiler = build_cache_work_tree(cache);
    /* `compare` with no names then means this pair. */
    for (uint32_t i = 0; i < before.runs.count; i++)
        before.runs.items[i] = run_make_newest(context->database, before.runs.items[i]);
    const char *earlier = report_earlier_runs(report, before.runs);
    report_check_names(report, &plan->compiler, &plan->corpus);
    if (!plan->naming.name)
        plan->naming = (struct run_naming){"work-tree", NAME_IS_A_HINT};
    run_plan_execute(plan);
    return report_print(report, "compare", STRINGS(context->arena, earlier), plan, NULL);
}

static int against_series(struct build_cache *cache, struct report *report, struct run_plan *plan,
                          string_list ends)
{
    struct run_context *context = plan->context;
    const char *range = cache->options->against;
    const char *start = git_resolve(context->runtime, cache->repository, ends.items[0]);
    const char *tip = git_resolve(context->runtime, cache->repository, ends.items[1]);
    string_list commits = strings_split_lines(
        context->arena, GIT(context->runtime, cache->repository, "rev-list", "--reverse",
                            "--first-parent", tip, "--not", start, "--"));
    if (!commits.count)
        refuse(context->arena, "there are no commits in %s", range);
    /* If A has moved on since the series forked from it, that is none of the series' doing. */
    const char *base = git_resolve(context->runtime, cache->repository,
                                   arena_format(context->arena, "%s^", commits.items[0]));
    struct compiler last;
    if (report_wants_compiler(report, &context->options->settings) &&
        !build_cache_compiler(cache, tip, &last))
        report_check_names(report, &last, &plan->corpus);
    struct run_plan step = *plan;
    step.naming.name = NULL;
    commit_run_require(cache, base, &step);
    string_list runs = STRINGS(context->arena, report_earlier_runs(report, step.runs));
    for (uint32_t i = 0; i + 1 < commits.count; i++) {
        step.naming.name = NULL;
        const char *failure = commit_run_try(cache, commits.items[i], &step);
        if (failure)
            fprintf(stderr,
                    "warning: the next commit's report includes %.12s, which cannot be "
                    "measured: %s\n",
                    commits.items[i], failure);
        else
            *APPEND(context->arena, runs) = report_earlier_runs(report, step.runs);
    }
    commit_run_require(cache, tip, plan);
    build_cache_forget_failures(cache);
    return report_print(report, "series", runs, plan, NULL);
}

/* One revision, or the two ends of A..B. As in git, an end that is left out is HEAD. */
static string_list revisions_in(struct arena *arena, const char *text)
{
    const char *dots = strstr(text, "..");
    if (!dots)
        return STRINGS(arena, text);
    if (dots[2] == '.')
        refuse(arena, "--against takes a series as A..B, with two dots; it starts where B forked");
    return STRINGS(arena, dots > text ? arena_string(arena, text, dots - text) : "HEAD",
                   dots[2] ? dots + 2 : "HEAD");
}

int experiment_against(struct run_plan *plan, struct report *report,
                       const struct history_options *options)
{
    string_list revisions = revisions_in(plan->context->arena, options->against);
    struct build_cache cache = build_cache_open(plan->context, options, &plan->corpus, revisions);
    return revisions.count > 1 ? against_series(&cache, report, plan, revisions)
                               : against_revision(&cache, report, plan);
}
