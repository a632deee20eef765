/* A commit's run is stored with a key, so that a later command with the same compiler, shaders and
 * settings takes it over and builds nothing. */
#include "harness/history/commit_run.h"

#include "harness/history/build_key.h"
#include "harness/system/files.h"

#include <inttypes.h>

/* A hash of all that the commit's run depends on. */
static const char *reuse_key(const struct build_cache *cache, const char *commit,
                             const struct run_plan *plan)
{
    struct runtime *runtime = cache->context->runtime;
    struct arena *arena = runtime->arena;
    const struct run_options *options = cache->context->options;
    struct compiler_settings settings = options->settings;
    settings.no_cache = false;
    string_list parts = compiler_settings_arguments(arena, &settings);
    strings_extend(arena, &parts, build_key_variables_in(arena, settings.command));
    /* The program that drives the compiler may lie outside the checkout, and change by itself. One
     * inside it is covered by the commit, so relative paths are looked up where nothing is. */
    struct compiler outside = {.settings = settings, .folder = "/dev/null"};
    uint64_t driver = settings.driver ? file_hash(path_join(arena, runtime->programs, "genc-mesa"))
                      : settings.command ? compiler_hash(runtime, &outside)
                                         : 0;
    ADD_STRINGS(arena, &parts,
                arena_format(arena, "%" PRIx64 " %" PRIx64 " %u/%u %g %u", plan->corpus_hash,
                             driver, options->shard.index, options->shard.count,
                             options->limits.seconds, options->limits.megabytes),
                commit, basename(cache->folder), build_cache_key(cache, commit));
    return build_key_hash(arena, parts);
}

/* A time-out may have been the fault of a busy machine. In a kept baseline, it would hide that
 * program from every later comparison. */
static bool is_worth_reusing(const struct build_cache *cache, run_list runs)
{
    struct database *database = cache->context->database;
    for (uint32_t i = 0; cache->options->against && i < runs.count; i++)
        if (runs_are_finished(database, runs) &&
            run_summary_read(database, runs.items[i]).timed_out)
            return false;
    /* The user may have replaced the run of one GPU. */
    for (uint32_t i = 0; i < runs.count; i++)
        if (!run_property(database, runs.items[i], "reuse key"))
            return false;
    return true;
}

static void execute_plan(void *plan)
{
    run_plan_execute(plan);
}

const char *commit_run_try(struct build_cache *cache, const char *commit, struct run_plan *plan)
{
    struct run_context *context = cache->context;
    plan->reuse_key = reuse_key(cache, commit, plan);
    plan->runs = (run_list){0};
    /* A run that the user has named is always a new one. */
    if (!plan->naming.name) {
        plan->naming =
            (struct run_naming){arena_string(context->arena, commit, 12), NAME_IS_A_HINT};
        run_list stored = run_group(
            context->database,
            QUERY_INTEGER(context->database,
                          "SELECT run FROM runs JOIN run_properties ON run = id AND "
                          "key = 'reuse key' WHERE value = ? ORDER BY finished DESC, id DESC",
                          TEXT(plan->reuse_key)));
        if (run_plan_fits(plan, stored) && is_worth_reusing(cache, stored))
            plan->runs = stored;
    }
    if (runs_are_finished(context->database, plan->runs)) {
        /* Files that are not shaders may have come and gone since they were made. */
        for (uint32_t i = 0; i < plan->runs.count; i++) {
            int64_t run = plan->runs.items[i];
            EXECUTE(context->database,
                    "DELETE FROM run_properties WHERE run = ? AND key = 'skipped'", INTEGER(run));
            run_set_property(context->database, run, "skipped", TEXT(plan->corpus.skipped));
        }
        return NULL;
    }
    const char *failure = build_cache_compiler(cache, commit, &plan->compiler);
    if (failure)
        return failure;
    failure = arena_attempt(context->arena, execute_plan, plan);
    if (failure && !plan->compiler_is_unusable)
        refuse(context->arena, "%s", failure);
    return failure ? arena_format(context->arena, "its compiler does not start: %s", failure)
                   : NULL;
}

void commit_run_require(struct build_cache *cache, const char *commit, struct run_plan *plan)
{
    const char *failure = commit_run_try(cache, commit, plan);
    if (failure) {
        build_cache_forget_failures(cache);
        refuse(cache->context->arena, "cannot measure %.12s: %s", commit, failure);
    }
}
