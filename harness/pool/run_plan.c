/* Makes one run: starts workers, stores what they say, and marks the run finished. The run's row
 * is written only once the workers have started, so a mistyped option leaves nothing behind. */
#include "harness/pool/run_plan.h"

#include "harness/store/recorder.h"
#include "harness/system/files.h"
#include "harness/system/python.h"

#include <inttypes.h>
#include <time.h>

struct attempt {
    struct run_plan *plan;
    struct pool pool;
    struct recorder *recorder;
    LIST(struct pool_task) tasks;
    const char *name;
};

static double own_cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static const char *hash_text(struct arena *arena, uint64_t hash)
{
    return hash ? arena_format(arena, "%016" PRIx64, hash) : NULL;
}

static const char *typed_prefix(const struct run_plan *plan)
{
    return corpus_typed_prefix(plan->context->arena,
                               plan->corpus.files.count ? &plan->corpus : &plan->left_out);
}

static void store_arguments(const struct run_plan *plan)
{
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    const struct run_options *options = context->options;
    string_list words = compiler_settings_arguments(arena, &plan->compiler.settings);
    ADD_STRINGS(arena, &words, arena_format(arena, "--timeout=%g", options->limits.seconds),
                arena_format(arena, "--memory-limit=%u", options->limits.megabytes));
    if (options->log)
        ADD_STRINGS(arena, &words, "--log", options->log);
    if (options->shard.count)
        ADD_STRINGS(
            arena, &words,
            arena_format(arena, "--shard=%u/%u", options->shard.index, options->shard.count));
    if (options->only_changed.count)
        ADD_STRINGS(arena, &words, "--only-changed", options->only_changed.items[0],
                    options->only_changed.items[1]);
    ADD_STRINGS(arena, &words, "--");
    strings_extend(arena, &words, options->operands);
    for (uint32_t i = 0; i < words.count; i++)
        run_set_property(context->database, plan->run, arena_format(arena, "argument %09u", i),
                         TEXT(words.items[i]));
    run_set_property(context->database, plan->run, "folder", TEXT(path_absolute(arena, ".")));
}

string_list run_plan_stored_arguments(struct database *database, int64_t run, const char **folder)
{
    *folder = run_property(database, run, "folder");
    string_list arguments = {0};
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT value FROM run_properties WHERE run = ? AND key GLOB 'argument *' "
              "ORDER BY key",
              INTEGER(run));
    while (database_next_row(database, query))
        *APPEND(database->arena, arguments) = database_column_copy(database, query, 0);
    return arguments;
}

static const char *build_text(const struct run_plan *plan, const struct pool_greeting *greeting)
{
    struct run_context *context = plan->context;
    return hash_text(context->arena, greeting->build_hash
                                         ? greeting->build_hash
                                         : compiler_hash(context->runtime, &plan->compiler));
}

static const char *property_key(struct arena *arena, const struct worker_property *property)
{
    return arena_format(arena, "worker %s", property->name);
}

/* What a report needs in order to tell a file that was not asked for from one that went missing. */
static void store_scope(const struct run_plan *plan)
{
    struct database *database = plan->context->database;
    run_set_property(database, plan->run, "files", INTEGER(plan->corpus.files.count));
    run_set_property(database, plan->run, "skipped", TEXT(plan->corpus.skipped));
    for (uint32_t i = 0; i < plan->left_out.files.count; i++)
        EXECUTE(database, "INSERT INTO run_properties VALUES (?, 'left out ' || ?, 1)",
                INTEGER(plan->run), TEXT(plan->left_out.files.items[i].name));
}

static void create_run(struct run_plan *plan, const struct pool_greeting *greeting)
{
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    struct database *database = context->database;
    const struct compiler *compiler = &plan->compiler;

    EXECUTE(database, "BEGIN IMMEDIATE");
    database_update_measures(database);
    int64_t run = plan->run = run_create(database, plan->naming);
    EXECUTE(database,
            "UPDATE runs SET compiler = ?, git_commit = ?, dirty = ?, options = ?, env = ?, "
            "corpus = ?, prefix = ?, shard = ?, shard_count = ? WHERE id = ?",
            TEXT(greeting->compiler), TEXT(compiler->source.commit),
            INTEGER(compiler->source.dirty), TEXT(compiler_options_text(arena, compiler)),
            TEXT(strings_join(arena, compiler->settings.environment, "\n")),
            TEXT(plan->corpus.root), TEXT(typed_prefix(plan)),
            INTEGER_OR_NULL(context->options->shard.index),
            INTEGER_OR_NULL(context->options->shard.count), INTEGER(run));
    run_set_property(database, run, "compiler hash", TEXT(build_text(plan, greeting)));
    for (uint32_t i = 0; i < greeting->properties.count; i++)
        run_set_property(database, run, property_key(arena, &greeting->properties.items[i]),
                         TEXT(greeting->properties.items[i].value));
    store_scope(plan);
    run_set_property(database, run, "corpus hash", TEXT(hash_text(arena, plan->corpus_hash)));
    run_set_property(database, run, "check", INTEGER_OR_NULL(compiler->settings.check));
    run_set_property(database, run, "subject", TEXT(compiler->subject));
    run_set_property(database, run, "reuse key", TEXT(plan->reuse_key));
    if (!compiler->folder && !plan->reuse_key)
        store_arguments(plan);
    for (uint32_t i = 0; i < greeting->rules.count; i++)
        EXECUTE(database, "INSERT OR IGNORE INTO rule_firings (run, rule, count) VALUES (?, ?, 0)",
                INTEGER(run), TEXT(greeting->rules.items[i]));
    EXECUTE(database, "COMMIT");
}

/* NULL, or what the run was begun with in place of what the worker states. */
static const char *changed_property(const struct run_plan *plan,
                                    const struct pool_greeting *greeting)
{
    struct run_context *context = plan->context;
    for (uint32_t i = 0; i < greeting->properties.count; i++) {
        const struct worker_property *property = &greeting->properties.items[i];
        const char *stored =
            run_property(context->database, plan->run, property_key(context->arena, property));
        if (!stored || strcmp(stored, property->value) != 0)
            return arena_format(context->arena, "%s %s, not %s", property->name,
                                stored ? stored : "unknown", property->value);
    }
    return NULL;
}

/* Half a run from one compiler and half from another would be worse than none. */
static void check_resumable(const struct run_plan *plan, const struct pool_greeting *greeting)
{
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    const struct compiler *compiler = &plan->compiler;
    const char *difference = QUERY_TEXT(
        context->database,
        "SELECT CASE WHEN options <> ?2 OR ?4 <> EXISTS (SELECT 1 FROM run_properties "
        "    WHERE run = ?1 AND key = 'check') THEN 'other options' "
        "WHEN env <> ?3 THEN printf('other options: the environment (%s), not (%s)', "
        "    replace(env, char(10), ' '), replace(?3, char(10), ' ')) "
        "WHEN (shard, shard_count) IS NOT (?5, ?6) THEN 'another --shard' "
        "WHEN compiler <> ?7 OR ?8 IS NOT (SELECT value FROM run_properties "
        "    WHERE run = ?1 AND key = 'compiler hash') THEN 'another build of the compiler' "
        "WHEN ?9 IS NOT (SELECT value FROM run_properties "
        "    WHERE run = ?1 AND key = 'corpus hash') THEN 'other shaders' END "
        "FROM runs WHERE id = ?1",
        INTEGER(plan->run), TEXT(compiler_options_text(arena, compiler)),
        TEXT(strings_join(arena, compiler->settings.environment, "\n")),
        INTEGER(compiler->settings.check), INTEGER_OR_NULL(context->options->shard.index),
        INTEGER_OR_NULL(context->options->shard.count), TEXT(greeting->compiler),
        TEXT(build_text(plan, greeting)), TEXT(hash_text(arena, plan->corpus_hash)));
    if (!difference)
        difference = changed_property(plan, greeting);
    if (difference)
        refuse(arena, "cannot resume '%s': it was begun with %s; --replace starts it afresh",
               run_name(context->database, plan->run), difference);
}

static void plan_tasks(struct attempt *attempt)
{
    const struct run_plan *plan = attempt->plan;
    struct run_context *context = plan->context;
    const struct corpus *corpus = &plan->corpus;
    uint32_t *programs_done = NEW_ARRAY(context->arena, uint32_t, corpus->files.count);
    bool *file_done = NEW_ARRAY(context->arena, bool, corpus->files.count);
    sqlite3_stmt *query = QUERY(
        context->database, "SELECT path FROM outcomes JOIN programs ON id = program WHERE run = ?",
        INTEGER(plan->run));
    while (database_next_row(context->database, query)) {
        const char *program = database_column_text(query, 0);
        int64_t index = corpus_file_of(corpus, program);
        if (index < 0)
            continue;
        programs_done[index]++;
        /* Only the compiler knows whether an archive holds more programs. */
        file_done[index] |= !strcmp(program, corpus->files.items[index].name);
    }
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        const char *path = plan->compiler.folder
                               ? path_join(context->arena, corpus->root, file->name)
                               : file->path;
        if (!file_done[i])
            *APPEND(context->arena, attempt->tasks) =
                (struct pool_task){.file = file, .path = path, .programs_done = programs_done[i]};
    }
}

static void compile_tasks(void *argument)
{
    struct attempt *attempt = argument;
    struct run_plan *plan = attempt->plan;
    struct database *database = plan->context->database;
    plan->compiler_is_unusable = true;
    pool_start(&attempt->pool);
    plan->compiler_is_unusable = false;

    if (plan->run && !plan->reuse_key)
        check_resumable(plan, &attempt->pool.greeting);
    else if (!plan->run)
        create_run(plan, &attempt->pool.greeting);
    attempt->name = run_name(database, plan->run);
    if (!attempt->tasks.count || run_is_finished(database, plan->run))
        return;
    attempt->recorder = recorder_start(database, plan->run, attempt->pool.greeting.rules);
    plan->compiler_is_unusable = true;
    pool_work(&attempt->pool, attempt->tasks.items, attempt->tasks.count, attempt->name,
              recorder_add, attempt->recorder);
    plan->compiler_is_unusable = false;
}

static _Noreturn void leave_unfinished(const struct run_plan *plan, const char *name,
                                       const char *cause)
{
    struct run_context *context = plan->context;
    if (plan->reuse_key || plan->compiler.folder)
        refuse(context->arena, "%s; the same command goes on from here", cause);
    const char *database = context->options->database;
    refuse(context->arena, "%s; to finish the run: shaderstat run --resume --name %s%s%s", cause,
           string_shell_quoted(context->arena, name), database ? " --db " : "",
           database ? string_shell_quoted(context->arena, database) : "");
}

void run_plan_execute(struct run_plan *plan)
{
    struct run_context *context = plan->context;
    struct database *database = context->database;
    double started = runtime_seconds(), cpu_before = own_cpu_seconds();
    if (!plan->run)
        run_check_name(database, plan->naming);
    else
        run_claim(database, plan->run);

    struct attempt attempt = {
        .plan = plan,
        .pool = {context->runtime, compiler_worker_command(context->runtime, &plan->compiler),
                 context->options->limits, .workers = NULL},
    };
    plan_tasks(&attempt);
    attempt.pool.limits.workers = MAX(MIN(attempt.pool.limits.workers, attempt.tasks.count), 1);
    const char *refusal = arena_attempt(context->arena, compile_tasks, &attempt);
    pool_stop(&attempt.pool);
    const char *failure = attempt.recorder ? recorder_stop(attempt.recorder) : NULL;
    if (failure)
        leave_unfinished(plan, attempt.name, failure);
    if (refusal && attempt.recorder)
        EXECUTE(database,
                "DELETE FROM runs WHERE id = ?1 AND NOT EXISTS "
                "(SELECT 1 FROM outcomes WHERE run = ?1)",
                INTEGER(plan->run));
    if (refusal)
        refuse(context->arena, "%s", refusal);
    if (run_is_finished(database, plan->run))
        return;

    EXECUTE(database,
            "UPDATE runs SET cpu_seconds = round(coalesce(cpu_seconds, 0) + ?, 3), "
            "wall_seconds = round(coalesce(wall_seconds, 0) + ?, 3) WHERE id = ?",
            REAL(attempt.pool.cpu_seconds + own_cpu_seconds() - cpu_before),
            REAL(runtime_seconds() - started), INTEGER(plan->run));
    if (attempt.pool.unclean_exit)
        run_set_property(database, plan->run, "unclean exit", INTEGER(1));
    if (attempt.pool.aside_seconds)
        EXECUTE(database,
                "INSERT INTO run_properties VALUES (?, 'aside seconds', ?) "
                "ON CONFLICT DO UPDATE SET value = value + excluded.value",
                INTEGER(plan->run), REAL(attempt.pool.aside_seconds));
    if (context->runtime->interrupted_by)
        leave_unfinished(plan, attempt.name, "interrupted");
    run_finish(database, plan->run);
}

/* reports/ has the lines of a log. It is told how to spell each path as the user typed it. */
static void write_log(const struct run_plan *plan, const char *path)
{
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    const char *prefix = typed_prefix(plan);
    string_list words = STRINGS(arena, database_absolute_path(context->database),
                                arena_format(arena, "%" PRId64, plan->run), path, prefix);
    for (uint32_t i = 0; i < plan->corpus.operands.count; i++) {
        struct corpus_place place = plan->corpus.operands.items[i];
        if (!string_starts_with(place.path, prefix) ||
            strcmp(place.path + strlen(prefix), place.name) != 0)
            ADD_STRINGS(arena, &words, place.name, place.path);
    }
    /* On our own streams, since the path may be /dev/stdout. */
    struct process_command command =
        python_command(context->runtime, "harness.pool.write_log", words);
    if (process_run(context->runtime, &command))
        refuse(arena, "the run '%s' is stored, but its log is not written",
               run_name(context->database, plan->run));
}

struct run_summary run_plan_conclude(const struct run_plan *plan, FILE *closing)
{
    struct run_context *context = plan->context;
    if (context->options->log)
        write_log(plan, context->options->log);
    struct run_summary summary = run_summary_read(context->database, plan->run);
    run_summary_print_faults(context->database, plan->run, stderr);
    run_summary_print(context->database, plan->run, &summary, closing);
    return summary;
}

int run_plan_verdict(const struct run_plan *plan, const struct run_summary *summary, FILE *output)
{
    run_summary_print_wrong_count(plan->context->database, plan->run, summary, output);
    return run_summary_status(summary);
}
