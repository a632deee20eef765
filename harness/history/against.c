/* `run --against`: the work tree against a commit, or each commit of a series against the last. */
#include "harness/history/experiment.h"

#include "harness/history/commit_run.h"
#include "harness/history/revisions.h"
#include "harness/timing/compile_time.h"

/* A commit, the checkout that builds it, and its runs. */
struct measured_commit {
    const char *commit;
    struct build_cache *cache;
    struct run_plan plan;
};

/* `--time` needs both sides' compilers at once. Builds of genc are kept, but any other lasts only
 * until its checkout's next build. */
static struct build_cache other_checkout(const struct build_cache *cache)
{
    const struct run_options *options = cache->context->options;
    return options->time && !compiler_is_genc(&options->settings) ? build_cache_second(cache)
                                                                  : *cache;
}

/* A run that was kept comes without its compiler, which may have to be built again. */
static const struct run_plan *with_compiler(struct measured_commit *measured)
{
    struct run_context *context = measured->cache->context;
    const char *failure =
        context->options->time
            ? build_cache_compiler(measured->cache, measured->commit, &measured->plan.compiler)
            : NULL;
    if (failure) {
        build_cache_forget_failures(measured->cache);
        refuse(context->arena, "cannot time %.12s: %s", measured->commit, failure);
    }
    return &measured->plan;
}

static void time_commits(struct measured_commit *before, struct measured_commit *after)
{
    const struct run_plan *earlier = with_compiler(before);
    compile_time_measure(earlier, with_compiler(after));
}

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
    struct build_cache other = other_checkout(cache);
    struct measured_commit before = {commit, &other, *plan};
    before.plan.naming.name = NULL;
    commit_run_require(&other, commit, &before.plan);
    if (!cache->builds_genc)
        plan->compiler = build_cache_work_tree(cache);
    /* `compare` with no names then means this pair. */
    run_list runs = before.plan.runs;
    for (uint32_t i = 0; i < runs.count; i++)
        runs.items[i] = run_make_newest(context->database, runs.items[i]);
    const char *earlier = report_earlier_runs(report, runs);
    report_check_names(report, &plan->compiler, &plan->corpus);
    if (!plan->naming.name)
        plan->naming = (struct run_naming){"work-tree", NAME_IS_A_HINT};
    run_plan_execute(plan);
    compile_time_measure(with_compiler(&before), plan);
    return report_print(report, "compare", STRINGS(context->arena, earlier), plan, NULL);
}

static int against_series(struct build_cache *cache, struct report *report, struct run_plan *plan,
                          string_list ends)
{
    struct run_context *context = plan->context;
    string_list commits = revisions_series(context->runtime, cache->repository, ends);
    const char *base = commits.items[0], *tip = commits.items[commits.count - 1];
    struct compiler last;
    if (report_wants_compiler(report, &context->options->settings) &&
        !build_cache_compiler(cache, tip, &last))
        report_check_names(report, &last, &plan->corpus);
    struct build_cache other = other_checkout(cache);
    struct measured_commit first = {base, cache, *plan};
    first.plan.naming.name = NULL;
    commit_run_require(cache, base, &first.plan);
    struct measured_commit previous = first;
    string_list runs = {0};
    for (uint32_t i = 1; i < commits.count; i++) {
        struct measured_commit step = {commits.items[i], previous.cache == cache ? &other : cache,
                                       *plan};
        const char *failure = NULL;
        if (i + 1 < commits.count) {
            step.plan.naming.name = NULL;
            failure = commit_run_try(step.cache, step.commit, &step.plan);
        } else {
            commit_run_require(step.cache, step.commit, &step.plan);
        }
        if (failure) {
            revisions_warn_skipped(step.commit, failure);
            continue;
        }
        *APPEND(context->arena, runs) = report_earlier_runs(report, previous.plan.runs);
        time_commits(&previous, &step);
        previous = step;
    }
    first.cache = previous.cache == cache ? &other : cache;
    if (runs.count > 1)
        time_commits(&first, &previous);
    *plan = previous.plan;
    build_cache_forget_failures(cache);
    build_cache_forget_failures(&other);
    return report_print(report, "series", runs, plan, NULL);
}

int experiment_against(struct run_plan *plan, struct report *report,
                       const struct history_options *options)
{
    string_list revisions = revisions_in(plan->context->arena, "--against", options->against);
    struct build_cache cache = build_cache_open(plan->context, options, &plan->corpus, revisions);
    return revisions.count > 1 ? against_series(&cache, report, plan, revisions)
                               : against_revision(&cache, report, plan);
}
