/* Measures the commits of a bisect, be they the compiler's or the shaders'. */
#include "harness/history/bisection.h"

#include "harness/history/commit_run.h"

/* Each of these two returns NULL, or why a commit that is not `required` cannot be measured. */
static const char *measure_compiler(struct bisection *bisection, const char *commit, bool required,
                                    run_list *runs)
{
    struct run_plan plan = bisection->plan;
    if (required)
        commit_run_require(&bisection->cache, commit, &plan);
    const char *failure = required ? NULL : commit_run_try(&bisection->cache, commit, &plan);
    if (!failure)
        *runs = plan.runs;
    return failure;
}

static const char *measure_shaders(struct shader_history *history, const char *commit,
                                   bool required, run_list *runs)
{
    struct shader_version *version = required ? shader_version_require(history, commit) : NULL;
    const char *failure = required ? NULL : shader_version_try(history, commit, &version);
    if (failure)
        return failure;
    shader_version_run(history, version);
    shader_version_release(version);
    *runs = version->plan.runs;
    return NULL;
}

run_list bisection_runs(struct bisection *bisection, const char *commit)
{
    for (uint32_t i = 0; i < bisection->measured.count; i++)
        if (!strcmp(bisection->measured.items[i].commit, commit))
            return bisection->measured.items[i].runs;
    bool is_end = !strcmp(commit, bisection->good) || !strcmp(commit, bisection->bad);
    run_list runs = {0};
    const char *failure = bisection->shaders
                              ? measure_shaders(bisection->shaders, commit, is_end, &runs)
                              : measure_compiler(bisection, commit, is_end, &runs);
    if (failure)
        fprintf(stderr, "stepping over %.12s: %s\n", commit, failure);
    *APPEND(bisection->context->arena, bisection->measured) = (struct measured){commit, runs};
    for (uint32_t gpu = 0; bisection->shaders && gpu < runs.count; gpu++)
        regressions_follow_names(bisection->context->runtime, bisection->context->database,
                                 bisection_runs(bisection, bisection->good).items[gpu],
                                 runs.items[gpu]);
    return runs;
}
