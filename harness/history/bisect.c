/* `shaderstat bisect`: finds, for each shader that is worse, the commit that made it so. The
 * commits are those of the compiler, or else of the shaders.
 *
 * Git picks the commit that halves a range. The shaders are then sorted by what that commit does
 * to them, and each group goes on in its own half. No state is kept but the runs and the builds: an
 * interrupted search takes the same steps again, and finds them done. */
#include "harness/history/bisect.h"

#include "harness/history/bisection.h"
#include "harness/history/report.h"
#include "harness/history/repository.h"
#include "harness/history/revisions.h"
#include "harness/pool/gpus.h"
#include "harness/system/files.h"

#include <stdlib.h>

enum { RUNS_KEPT = 100 };

static enum regression_finding finding_in(const struct bisection *bisection,
                                          const struct regression *regression, run_list baseline,
                                          run_list runs)
{
    uint32_t gpu = regression->gpu;
    return runs.count ? regression_in(&bisection->metrics[gpu], regression, baseline.items[gpu],
                                      runs.items[gpu])
                      : FOUND_NOTHING;
}

/* A branch that forked before `origin` lacks its gains, and is not to blame for that. */
static run_list baseline_for(struct bisection *bisection, const char *origin, const char *commit)
{
    const char *fork = TRY_GIT_IN_REPOSITORY(bisection, "merge-base", origin, commit);
    return bisection_runs(bisection, fork && bisection_runs(bisection, fork).count ? fork : origin);
}

static string_list commits_in(const struct bisection *bisection, const struct search *search,
                              const char *order)
{
    struct arena *arena = bisection->context->arena;
    string_list words = STRINGS(arena, "rev-list", order, search->bad, "--not");
    strings_extend(arena, &words, search->goods);
    ADD_STRINGS(arena, &words, "--");
    struct process_command command = git_command(arena, bisection->repository, words);
    string_list commits =
        strings_split_lines(arena, git_output(bisection->context->runtime, command, true));
    for (uint32_t i = 0; i < commits.count; i++)
        commits.items[i] = arena_string(arena, commits.items[i], strcspn(commits.items[i], " "));
    return commits;
}

/* Commits that do not build come in stretches, so each miss goes twice as far from the middle. */
static const char *next_commit(const struct bisection *bisection, const struct search *search)
{
    string_list best_first = commits_in(bisection, search, "--bisect-all");
    const char *choice = NULL;
    uint64_t to_pass = (UINT64_C(1) << MIN(search->misses, 32)) - 1;
    for (uint32_t i = 0; i < best_first.count; i++) {
        const char *commit = best_first.items[i];
        if (!strcmp(commit, search->bad) || strings_contain(search->skipped, commit))
            continue;
        choice = commit;
        if (!to_pass--)
            break;
    }
    return choice;
}

static string_list prepended(struct arena *arena, string_list list, const char *commit)
{
    string_list longer = STRINGS(arena, commit);
    strings_extend(arena, &longer, list);
    return longer;
}

static void split_search(struct bisection *bisection, const struct search *search,
                         const char *commit)
{
    struct arena *arena = bisection->context->arena;
    run_list runs = bisection_runs(bisection, commit);
    run_list baseline = runs.count ? baseline_for(bisection, search->origin, commit) : runs;
    struct search groups[FINDING_COUNT];
    for (int i = 0; i < FINDING_COUNT; i++) {
        groups[i] = *search;
        groups[i].regressions = (regression_list){0};
        groups[i].misses = i == FOUND_NOTHING ? search->misses + 1 : 0;
    }
    groups[FOUND_GOOD].goods = prepended(arena, search->goods, commit);
    groups[FOUND_BAD].bad = commit;
    groups[FOUND_NOTHING].skipped = prepended(arena, search->skipped, commit);
    for (uint32_t i = 0; i < search->regressions.count; i++) {
        const struct regression *regression = &search->regressions.items[i];
        enum regression_finding finding = finding_in(bisection, regression, baseline, runs);
        *APPEND(arena, groups[finding].regressions) = *regression;
    }
    if (runs.count)
        fprintf(stderr, "%.12s: %u of %u worse\n", commit, groups[FOUND_BAD].regressions.count,
                search->regressions.count);
    for (int i = 0; i < FINDING_COUNT; i++)
        if (groups[i].regressions.count)
            *APPEND(arena, bisection->searches) = groups[i];
}

static void blame(struct bisection *bisection, string_list commits, regression_list regressions)
{
    struct arena *arena = bisection->context->arena;
    struct culprit *culprit = NULL;
    for (uint32_t i = 0; i < bisection->culprits.count; i++)
        if (!strcmp(bisection->culprits.items[i].commits.items[0], commits.items[0]) &&
            bisection->culprits.items[i].commits.count == commits.count)
            culprit = &bisection->culprits.items[i];
    if (!culprit) {
        const char *depth =
            TRY_GIT_IN_REPOSITORY(bisection, "rev-list", "--count", commits.items[0], "--");
        culprit = APPEND(arena, bisection->culprits);
        *culprit = (struct culprit){commits, .depth = depth ? strtol(depth, NULL, 10) : 0};
    }
    for (uint32_t i = 0; i < regressions.count; i++)
        *APPEND(arena, culprit->regressions) = regressions.items[i];
}

static void end_search(struct bisection *bisection, const struct search *search)
{
    struct arena *arena = bisection->context->arena;
    /* A merge of two branches whose regressions are already found is not blamed as well. */
    bool repeats = strcmp(search->origin, bisection->good) != 0 &&
                   TRY_GIT_IN_REPOSITORY(bisection, "rev-parse", "--verify",
                                         arena_format(arena, "%s^2", search->bad));
    if (!repeats)
        blame(bisection, commits_in(bisection, search, "--topo-order"), search->regressions);

    /* A shader may get worse again later, so the search goes on from this commit. */
    struct search rest = {.origin = search->bad,
                          .goods = prepended(arena, search->goods, search->bad),
                          .skipped = search->skipped,
                          .bad = bisection->bad};
    run_list here = bisection_runs(bisection, search->bad),
             last = bisection_runs(bisection, bisection->bad);
    for (uint32_t i = 0; i < search->regressions.count; i++)
        if (finding_in(bisection, &search->regressions.items[i], here, last) == FOUND_BAD)
            *APPEND(arena, rest.regressions) = search->regressions.items[i];
    if (rest.regressions.count)
        *APPEND(arena, bisection->searches) = rest;
}

static void resolve_ends(struct bisection *bisection)
{
    struct run_context *context = bisection->context;
    const char *const *names = context->options->operands.items;
    const char *good = git_resolve(context->runtime, bisection->repository, names[0]);
    bisection->bad = git_resolve(context->runtime, bisection->repository, names[1]);
    bisection->good = TRY_GIT_IN_REPOSITORY(bisection, "merge-base", good, bisection->bad);
    if (!bisection->good) {
        const char *what =
            arena_format(context->arena, "%s and %s have no history in common", names[0], names[1]);
        revisions_require_history(context->runtime, bisection->repository, what);
        refuse(context->arena, "%s", what);
    }
    if (!strcmp(bisection->good, good))
        return;
    if (!strcmp(bisection->good, bisection->bad))
        refuse(context->arena, "%s is older than %s: give GOOD first, then BAD", names[1],
               names[0]);
    fprintf(stderr, "%s is not an ancestor of %s; starting from %.12s, where they fork\n", names[0],
            names[1], bisection->good);
}

static bool any_is_renamed(struct bisection *bisection, regression_list regressions)
{
    run_list bad_runs = bisection_runs(bisection, bisection->bad);
    for (const struct regression *each = regressions.items;
         each < regressions.items + regressions.count; each++)
        if (regression_as_in(bisection->metrics, each, bad_runs.items[each->gpu]).program !=
            each->program)
            return true;
    return false;
}

static void narrow_corpus(struct bisection *bisection, regression_list regressions)
{
    struct arena *arena = bisection->context->arena;
    if (bisection->shaders) {
        /* A program that has another name at each end may have a third in between. */
        bool keeps_all = any_is_renamed(bisection, regressions);
        for (uint32_t i = 0; !keeps_all && i < regressions.count; i++)
            *APPEND(arena, bisection->shaders->only) = regressions.items[i].path;
        fprintf(stderr, "%u regression%s\n", regressions.count, string_plural(regressions.count));
        return;
    }
    struct run_plan *plan = &bisection->plan;
    bool *wanted = NEW_ARRAY(arena, bool, plan->corpus.files.count);
    for (uint32_t i = 0; i < regressions.count; i++)
        wanted[corpus_file_of(&plan->corpus, regressions.items[i].path)] = true;
    plan->corpus = corpus_subset(arena, &plan->corpus, wanted);
    plan->corpus_hash = corpus_hash(arena, &plan->corpus, HASH_BY_CONTENTS);
    fprintf(stderr, "%u regression%s in %u file%s\n", regressions.count,
            string_plural(regressions.count), plan->corpus.files.count,
            string_plural(plan->corpus.files.count));
}

/* The closing lines of an end say how much of the corpus the search can judge. */
static struct run_summary measure_end(struct bisection *bisection, const char *commit)
{
    return run_summary_print_each(bisection->context->database, bisection_runs(bisection, commit),
                                  stderr);
}

/* No commit in the range is to blame for a fault that both ends have, but it is still a fault. */
static int report_no_regression(const struct bisection *bisection, run_list bad_runs,
                                const struct run_summary *faults)
{
    for (uint32_t gpu = 0; gpu < bad_runs.count; gpu++)
        regression_require_metric(&bisection->metrics[gpu], bad_runs.items[gpu]);
    printf("nothing to bisect: the ends do not differ for the worse in %s, and no program "
           "began to fail\n",
           bisection->metrics->name);
    if (run_summary_status(faults) != EXIT_DONE) {
        fputs("these faults are older than the good commit:\n", stderr);
        for (uint32_t gpu = 0; gpu < bad_runs.count; gpu++)
            run_summary_print_faults(bisection->context->database, bad_runs.items[gpu], stderr);
    }
    return run_summary_status(faults);
}

/* The good end is built next in any case, unless its run is stored. */
static void check_measure(struct bisection *bisection, const char *measure)
{
    struct run_context *context = bisection->context;
    struct report report = report_prepare(
        context,
        STRINGS(context->arena, arena_format(context->arena, "--measurements=%s", measure)));
    struct compiler good;
    if (bisection->shaders)
        report_check_names(&report, &bisection->shaders->work_tree.compiler,
                           &bisection->plan.corpus);
    else if (report_wants_compiler(&report, &context->options->settings) &&
             !build_cache_compiler(&bisection->cache, bisection->good, &good))
        report_check_names(&report, &good, &bisection->plan.corpus);
}

static int bisect(struct bisection *bisection)
{
    struct run_context *context = bisection->context;
    const char *measure = bisection->options->measure;
    if (measure)
        check_measure(bisection, measure);
    measure_end(bisection, bisection->good);
    run_list good_runs = bisection_runs(bisection, bisection->good);
    bisection->gpu_count = good_runs.count;
    bisection->metrics = NEW_ARRAY(context->arena, struct regression_metric, good_runs.count);
    for (uint32_t gpu = 0; gpu < good_runs.count; gpu++) {
        bisection->metrics[gpu] =
            regression_metric_for(context->runtime, context->database,
                                  measure ? measure : "instructions", good_runs.items[gpu]);
        bisection->metrics[gpu].programs_vary = bisection->shaders;
    }
    struct run_summary faults = measure_end(bisection, bisection->bad);
    run_list bad_runs = bisection_runs(bisection, bisection->bad);
    regression_list regressions = {0};
    for (uint32_t gpu = 0; gpu < good_runs.count; gpu++)
        regressions_find(&bisection->metrics[gpu], gpu, good_runs.items[gpu], bad_runs.items[gpu],
                         &regressions);
    if (!regressions.count)
        return report_no_regression(bisection, bad_runs, &faults);
    narrow_corpus(bisection, regressions);
    *APPEND(context->arena, bisection->searches) =
        (struct search){regressions, bisection->good, STRINGS(context->arena, bisection->good),
                        .bad = bisection->bad};
    while (bisection->searches.count) {
        struct search search = bisection->searches.items[--bisection->searches.count];
        const char *commit = next_commit(bisection, &search);
        if (commit)
            split_search(bisection, &search, commit);
        else
            end_search(bisection, &search);
    }
    return bisection_print_answer(bisection);
}

static void forget_old_runs(struct database *database)
{
    run_list old = {0};
    EXECUTE(database, "BEGIN IMMEDIATE");
    sqlite3_stmt *query = QUERY(database, "SELECT id FROM runs ORDER BY id DESC LIMIT -1 OFFSET ?",
                                INTEGER(RUNS_KEPT));
    while (database_next_row(database, query))
        if (!database_run_is_claimed(database, sqlite3_column_int64(query, 0)))
            *APPEND(database->arena, old) = sqlite3_column_int64(query, 0);
    runs_delete(database, old);
    if (old.count)
        runs_delete_unused_listings(database);
    EXECUTE(database, "COMMIT");
}

/* Unless the user names a database, the runs are kept in this folder of the cache. */
static int bisect_in(struct bisection *bisection, const char *folder)
{
    struct run_context *context = bisection->context;
    resolve_ends(bisection);
    bool in_cache = !context->options->database;
    if (in_cache)
        context->options->database = path_join(context->arena, folder, "bisect.db");
    run_context_open_database(context, DATABASE_CREATE);
    int status = bisect(bisection);
    if (in_cache)
        forget_old_runs(context->database);
    return status;
}

static int bisect_shaders(struct shader_history *history, void *argument)
{
    struct bisection *bisection = argument;
    bisection->shaders = history;
    fprintf(stderr, "bisecting the shaders of %s\n", history->repository);
    return bisect_in(bisection, shader_history_cache(history->context->arena));
}

int bisect_run(struct run_context *context, const struct history_options *options)
{
    string_list operands = context->options->operands;
    if (operands.count < 2)
        refuse(context->arena, "give two commits: shaderstat bisect GOOD BAD [PATH...]");
    if (options->of_shaders && options->build)
        refuse(context->arena, "--shaders uses one compiler throughout, so it takes no --build");
    string_list ends = STRINGS(context->arena, operands.items[0], operands.items[1]);
    struct bisection bisection = {context, options, .plan = {.context = context}};
    struct corpus *corpus = &bisection.plan.corpus;
    corpus->root = ".";
    if (operands.count == 2 && repository_bisects_shaders(context, options, corpus, ends))
        context->options->request.default_path = repository_default_shaders(context);
    *corpus = run_context_corpus(context, strings_from(operands, 2));
    if (repository_bisects_shaders(context, options, corpus, ends)) {
        bisection.repository = repository_of_shaders(context, options, corpus);
        return shader_history_with(&bisection.plan, bisection.repository, bisect_shaders,
                                   &bisection);
    }
    gpus_keep_genc(context->arena, &context->options->settings);
    bisection.plan.corpus_hash = corpus_hash(context->arena, corpus, HASH_BY_CONTENTS);
    bisection.cache = build_cache_open(context, options, corpus, ends);
    bisection.repository = bisection.cache.repository;
    int status = bisect_in(&bisection, bisection.cache.folder);
    build_cache_forget_failures(&bisection.cache);
    return status;
}
