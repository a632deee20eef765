/* Makes one run: starts workers, stores what they say, and marks the run finished. The run's row
 * is written only once the workers have started, so a mistyped option leaves nothing behind. */
#include "harness/pool/run_plan.h"

#include "harness/system/files.h"
#include "harness/store/recorder.h"

#include <inttypes.h>
#include <time.h>

struct attempt {
    struct measuring *measuring;
    struct pool pool;
    struct recorder *recorder;
    LIST(struct task) tasks;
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

/* What stands before a file's name in the paths as they were typed, if all agree on that. */
static const char *typed_prefix(struct arena *arena, const struct corpus *corpus)
{
    const char *prefix = NULL;
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        if (!ends_with(file->path, file->name))
            return path_join(arena, corpus->root, "");
        size_t length = strlen(file->path) - strlen(file->name);
        prefix = prefix ? prefix : arena_string(arena, file->path, length);
        if (length != strlen(prefix) || !starts_with(file->path, prefix))
            return path_join(arena, corpus->root, "");
    }
    return prefix ? prefix : "";
}

static void store_arguments(const struct measuring *measuring)
{
    struct job *job = measuring->job;
    struct arena *arena = job->arena;
    const struct options *options = &job->options;
    string_list words = settings_arguments(arena, &measuring->compiler.settings);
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
        run_set_property(job->database, measuring->run, arena_format(arena, "argument %09u", i),
                         TEXT(words.items[i]));
    run_set_property(job->database, measuring->run, "folder", TEXT(absolute_path(arena, ".")));
}

string_list stored_arguments(struct database *database, int64_t run, const char **folder)
{
    *folder = run_property(database, run, "folder");
    string_list arguments = {0};
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT value FROM run_properties WHERE run = ? AND key GLOB 'argument *' "
              "ORDER BY key",
              INTEGER(run));
    while (next_row(database, query))
        *APPEND(database->arena, arguments) = column_copy(database, query, 0);
    return arguments;
}

static const char *build_text(const struct measuring *measuring, const struct greeting *greeting)
{
    struct job *job = measuring->job;
    return hash_text(job->arena, greeting->build_hash
                                     ? greeting->build_hash
                                     : compiler_hash(job->session, &measuring->compiler));
}

static const char *property_key(struct arena *arena, const struct worker_property *property)
{
    return arena_format(arena, "worker %s", property->name);
}

/* What a report needs in order to tell a file that was not asked for from one that went missing. */
static void store_scope(const struct measuring *measuring)
{
    struct database *database = measuring->job->database;
    run_set_property(database, measuring->run, "files", INTEGER(measuring->corpus.files.count));
    run_set_property(database, measuring->run, "skipped", TEXT(measuring->corpus.skipped));
    for (uint32_t i = 0; i < measuring->left_out.files.count; i++)
        EXECUTE(database, "INSERT INTO run_properties VALUES (?, 'left out ' || ?, 1)",
                INTEGER(measuring->run), TEXT(measuring->left_out.files.items[i].name));
}

static void create_run(struct measuring *measuring, const struct greeting *greeting)
{
    struct job *job = measuring->job;
    struct arena *arena = job->arena;
    struct database *database = job->database;
    const struct compiler *compiler = &measuring->compiler;
    const struct corpus *typed =
        measuring->corpus.files.count ? &measuring->corpus : &measuring->left_out;
    EXECUTE(database, "BEGIN IMMEDIATE");
    database_update_measures(database, job->session);
    int64_t run = measuring->run = run_create(database, measuring->naming);
    EXECUTE(database,
            "UPDATE runs SET compiler = ?, git_commit = ?, dirty = ?, options = ?, env = ?, "
            "corpus = ?, prefix = ?, shard = ?, shard_count = ? WHERE id = ?",
            TEXT(greeting->compiler), TEXT(compiler->source.commit),
            INTEGER(compiler->source.dirty), TEXT(compiler_options_text(arena, compiler)),
            TEXT(join_strings(arena, compiler->settings.environment, "\n")),
            TEXT(measuring->corpus.root), TEXT(typed_prefix(arena, typed)),
            INTEGER_OR_NULL(job->options.shard.index), INTEGER_OR_NULL(job->options.shard.count),
            INTEGER(run));
    run_set_property(database, run, "compiler hash", TEXT(build_text(measuring, greeting)));
    for (uint32_t i = 0; i < greeting->properties.count; i++)
        run_set_property(database, run, property_key(arena, &greeting->properties.items[i]),
                         TEXT(greeting->properties.items[i].value));
    store_scope(measuring);
    run_set_property(database, run, "corpus hash", TEXT(hash_text(arena, measuring->corpus_hash)));
    run_set_property(database, run, "check", INTEGER_OR_NULL(compiler->settings.check));
    run_set_property(database, run, "subject", TEXT(compiler->subject));
    run_set_property(database, run, "reuse key", TEXT(measuring->reuse_key));
    if (!compiler->folder && !measuring->reuse_key)
        store_arguments(measuring);
    for (uint32_t i = 0; i < greeting->rules.count; i++)
        EXECUTE(database, "INSERT OR IGNORE INTO rule_firings (run, rule, count) VALUES (?, ?, 0)",
                INTEGER(run), TEXT(greeting->rules.items[i]));
    EXECUTE(database, "COMMIT");
}

/* NULL, or what the run was begun with in place of what the worker states. */
static const char *changed_property(const struct measuring *measuring,
                                    const struct greeting *greeting)
{
    struct job *job = measuring->job;
    for (uint32_t i = 0; i < greeting->properties.count; i++) {
        const struct worker_property *property = &greeting->properties.items[i];
        const char *stored =
            run_property(job->database, measuring->run, property_key(job->arena, property));
        if (!stored || strcmp(stored, property->value) != 0)
            return arena_format(job->arena, "%s %s, not %s", property->name,
                                stored ? stored : "unknown", property->value);
    }
    return NULL;
}

/* Half a run from one compiler and half from another would be worse than none. */
static void check_same_job(const struct measuring *measuring, const struct greeting *greeting)
{
    struct job *job = measuring->job;
    struct arena *arena = job->arena;
    const struct compiler *compiler = &measuring->compiler;
    const char *difference = QUERY_TEXT(
        job->database,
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
        INTEGER(measuring->run), TEXT(compiler_options_text(arena, compiler)),
        TEXT(join_strings(arena, compiler->settings.environment, "\n")),
        INTEGER(compiler->settings.check), INTEGER_OR_NULL(job->options.shard.index),
        INTEGER_OR_NULL(job->options.shard.count), TEXT(greeting->compiler),
        TEXT(build_text(measuring, greeting)), TEXT(hash_text(arena, measuring->corpus_hash)));
    if (!difference)
        difference = changed_property(measuring, greeting);
    if (difference)
        refuse(arena, "cannot resume '%s': it was begun with %s; --replace starts it afresh",
               run_name(job->database, measuring->run), difference);
}

static void plan_tasks(struct attempt *attempt)
{
    const struct measuring *measuring = attempt->measuring;
    struct job *job = measuring->job;
    const struct corpus *corpus = &measuring->corpus;
    uint32_t *programs_done = NEW_ARRAY(job->arena, uint32_t, corpus->files.count);
    bool *file_done = NEW_ARRAY(job->arena, bool, corpus->files.count);
    sqlite3_stmt *query = QUERY(
        job->database, "SELECT path FROM outcomes JOIN programs ON id = program WHERE run = ?",
        INTEGER(measuring->run));
    while (next_row(job->database, query)) {
        const char *program = column_text(query, 0);
        int64_t index = corpus_file_of(corpus, program);
        if (index < 0)
            continue;
        programs_done[index]++;
        /* Only the compiler knows whether an archive holds more programs. */
        file_done[index] |= !strcmp(program, corpus->files.items[index].name);
    }
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        const char *path = measuring->compiler.folder
                               ? path_join(job->arena, corpus->root, file->name)
                               : file->path;
        if (!file_done[i])
            *APPEND(job->arena, attempt->tasks) =
                (struct task){.file = file, .path = path, .programs_done = programs_done[i]};
    }
}

static void compile_tasks(void *argument)
{
    struct attempt *attempt = argument;
    struct measuring *measuring = attempt->measuring;
    struct database *database = measuring->job->database;
    measuring->compiler_is_unusable = true;
    pool_start(&attempt->pool);
    measuring->compiler_is_unusable = false;

    if (measuring->run && !measuring->reuse_key)
        check_same_job(measuring, &attempt->pool.greeting);
    else if (!measuring->run)
        create_run(measuring, &attempt->pool.greeting);
    attempt->name = run_name(database, measuring->run);
    if (!attempt->tasks.count || run_is_finished(database, measuring->run))
        return;
    attempt->recorder = recorder_start(database, measuring->run, attempt->pool.greeting.rules);
    measuring->compiler_is_unusable = true;
    pool_work(&attempt->pool, attempt->tasks.items, attempt->tasks.count, attempt->name,
              recorder_add, attempt->recorder);
    measuring->compiler_is_unusable = false;
}

static _Noreturn void leave_unfinished(const struct measuring *measuring, const char *name,
                                       const char *cause)
{
    struct job *job = measuring->job;
    if (measuring->reuse_key || measuring->compiler.folder)
        refuse(job->arena, "%s; the same command goes on from here", cause);
    const char *database = job->options.database;
    refuse(job->arena, "%s; to finish the run: shaderstat run --resume --name %s%s%s", cause,
           shell_quoted(job->arena, name), database ? " --db " : "",
           database ? shell_quoted(job->arena, database) : "");
}

void measure(struct measuring *measuring)
{
    struct job *job = measuring->job;
    struct database *database = job->database;
    double started = seconds_now(), cpu_before = own_cpu_seconds();
    if (!measuring->run)
        run_check_name(database, measuring->naming);
    else if (!database_claim_run(database, measuring->run))
        refuse(job->arena, "the run '%s' is being written by another process",
               run_name(database, measuring->run));

    struct attempt attempt = {
        .measuring = measuring,
        .pool = {job->session, worker_command(job->session, &measuring->compiler),
                 job->options.limits, .workers = NULL},
    };
    plan_tasks(&attempt);
    attempt.pool.limits.workers = MAX(MIN(attempt.pool.limits.workers, attempt.tasks.count), 1);
    const char *refusal = arena_attempt(job->arena, compile_tasks, &attempt);
    pool_stop(&attempt.pool);
    const char *failure = attempt.recorder ? recorder_stop(attempt.recorder) : NULL;
    if (failure)
        leave_unfinished(measuring, attempt.name, failure);
    if (refusal && attempt.recorder)
        EXECUTE(database,
                "DELETE FROM runs WHERE id = ?1 AND NOT EXISTS "
                "(SELECT 1 FROM outcomes WHERE run = ?1)",
                INTEGER(measuring->run));
    if (refusal)
        refuse(job->arena, "%s", refusal);
    if (run_is_finished(database, measuring->run))
        return;

    EXECUTE(database,
            "UPDATE runs SET cpu_seconds = round(coalesce(cpu_seconds, 0) + ?, 3), "
            "wall_seconds = round(coalesce(wall_seconds, 0) + ?, 3) WHERE id = ?",
            REAL(attempt.pool.cpu_seconds + own_cpu_seconds() - cpu_before),
            REAL(seconds_now() - started), INTEGER(measuring->run));
    if (attempt.pool.unclean_exit)
        run_set_property(database, measuring->run, "unclean exit", INTEGER(1));
    if (attempt.pool.aside_seconds)
        EXECUTE(database,
                "INSERT INTO run_properties VALUES (?, 'aside seconds', ?) "
                "ON CONFLICT DO UPDATE SET value = value + excluded.value",
                INTEGER(measuring->run), REAL(attempt.pool.aside_seconds));
    if (job->session->interrupted_by)
        leave_unfinished(measuring, attempt.name, "interrupted");
    run_finish(database, measuring->run);
}
