/* `run --shaders-against`: the work tree's shaders against those of a commit, or each commit of a
 * series against the last. */
#include "harness/history/shaders_against.h"

#include "harness/history/repository.h"
#include "harness/history/revisions.h"
#include "harness/history/shaders/committed.h"
#include "harness/timing/compile_time.h"

struct request {
    struct report *report;
    string_list commits;          /* One, or a series after the commit that it starts from. */
    const char *named_repository; /* By --repo, or NULL. */
};

static int against_revision(struct shader_history *history, void *argument)
{
    const struct request *request = argument;
    struct run_plan *work_tree = &history->work_tree;
    struct shader_version *before = shader_version_require(history, request->commits.items[0]);
    /* With a stored baseline, the report itself finds a mistaken name about as soon. */
    if (!QUERY_INTEGER(history->context->database,
                       "SELECT 1 FROM runs CROSS JOIN run_properties ON run = id AND "
                       "key = 'shaders of' WHERE finished AND value = ?",
                       TEXT(request->commits.items[0])))
        report_check_names(request->report, &work_tree->compiler, &work_tree->corpus);
    shader_version_run(history, before);
    const char *earlier = report_earlier_runs(request->report, before->plan.runs);
    shader_history_run_work_tree(history, before);
    compile_time_measure(&before->plan, work_tree);
    return report_print(request->report, "compare", STRINGS(history->context->arena, earlier),
                        work_tree, NULL);
}

/* The work tree may have another version of a shader that fails, or none. */
static void point_hints_at(struct shader_history *history, const struct shader_version *version,
                           const char *named_repository)
{
    struct arena *arena = history->context->arena;
    struct corpus corpus = committed_corpus(history, version);
    history->work_tree.shaders.committed = arena_copy(arena, &corpus, 1, sizeof corpus);
    string_list *words = &history->context->options->reduce_words;
    ADD_STRINGS(arena, words, "--shaders-of",
                arena_format(arena, "%.12s", version->plan.shaders.version));
    if (named_repository)
        ADD_STRINGS(arena, words, "--repo", named_repository);
}

static int against_series(struct shader_history *history, void *argument)
{
    const struct request *request = argument;
    string_list commits = request->commits, runs = {0};
    struct shader_version *first = shader_version_require(history, commits.items[0]);
    struct shader_version *last = shader_version_require(history, commits.items[commits.count - 1]);
    last->plan.naming = history->work_tree.naming;
    report_check_names(request->report, &history->work_tree.compiler, &history->work_tree.corpus);
    shader_version_run(history, first);
    struct shader_version *previous = first;
    for (uint32_t i = 1; i < commits.count; i++) {
        struct shader_version *step = last;
        const char *failure =
            i + 1 < commits.count ? shader_version_try(history, commits.items[i], &step) : NULL;
        if (failure) {
            revisions_warn_skipped(commits.items[i], failure);
            continue;
        }
        *APPEND(history->context->arena, runs) =
            report_earlier_runs(request->report, previous->plan.runs);
        shader_version_run(history, step);
        compile_time_measure(&previous->plan, &step->plan);
        if (previous != first)
            shader_version_release(previous);
        previous = step;
    }
    if (runs.count > 1)
        compile_time_measure(&first->plan, &last->plan);
    /* The log spells its paths as the work tree's were typed. */
    history->work_tree.runs = last->plan.runs;
    point_hints_at(history, last, request->named_repository);
    return report_print(request->report, "series", runs, &history->work_tree, NULL);
}

int shaders_against(const struct run_plan *plan, struct report *report,
                    const struct history_options *options)
{
    struct run_context *context = plan->context;
    string_list ends = revisions_in(context->arena, "--shaders-against", options->shaders_against);
    const char *repository = repository_of_shaders(context, options, &plan->corpus);
    struct request request = {
        report,
        ends.count > 1
            ? revisions_series(context->runtime, repository, ends)
            : STRINGS(context->arena, git_resolve(context->runtime, repository, ends.items[0])),
        options->repository};
    return shader_history_with(plan, repository, ends.count > 1 ? against_series : against_revision,
                               &request);
}
