/* Makes a plan's runs: starts workers, stores what they say, and marks each run finished. Rows are
 * written only once workers have started, so a mistyped option leaves nothing behind. */
#include "harness/pool/run_plan.h"

#include "harness/pool/gpus.h"
#include "harness/pool/provenance.h"
#include "harness/pool/reduce_hint.h"
#include "harness/pool/run_reuse.h"
#include "harness/store/recorder.h"
#include "harness/system/files.h"
#include "harness/system/python.h"
#include "harness/workers/records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

/* The work on one of the runs. */
struct attempt {
    struct run_plan *plan;
    struct compiler compiler;
    int64_t run; /* 0 until it is created. */
    const char *group_name;
    struct pool pool;
    struct recorder *recorder;
    struct reuse reuse;
    LIST(struct task_file) files;
};

static double own_cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static struct attempt attempt_for(struct run_plan *plan, uint32_t index)
{
    struct run_context *context = plan->context;
    struct compiler compiler = gpus_compiler_for(context->arena, &plan->compiler, index);
    if (plan->shaders.version) /* The commit is then the shaders', whatever compiles them. */
        compiler.source = plan->compiler.source;
    return (struct attempt){
        .plan = plan,
        .compiler = compiler,
        .run = plan->runs.count ? plan->runs.items[index] : 0,
        .pool = {context->runtime, compiler_worker_command(context->runtime, &compiler),
                 context->options->limits, .shard = context->options->shard},
    };
}

static void read_stored_ranges(const struct attempt *attempt, struct task_file *files)
{
    struct run_context *context = attempt->plan->context;
    const struct corpus *corpus = &attempt->plan->corpus;
    sqlite3_stmt *query =
        QUERY(context->database,
              "SELECT substr(key, length('done ') + 1), value FROM run_properties "
              "WHERE run = ? AND key GLOB 'done *' ORDER BY key",
              INTEGER(attempt->run));
    while (database_next_row(context->database, query)) {
        char *name;
        uint32_t first = strtoul(database_column_text(query, 0), &name, 10);
        const struct corpus_file *file = *name ? corpus_file_named(corpus, name + 1) : NULL;
        if (file)
            *APPEND(context->arena, files[file - corpus->files.items].done) =
                (struct program_range){first, sqlite3_column_int64(query, 1)};
    }
}

static void plan_files(struct attempt *attempt)
{
    struct run_context *context = attempt->plan->context;
    const struct corpus *corpus = &attempt->plan->corpus;
    struct task_file *files = NEW_ARRAY(context->arena, struct task_file, corpus->files.count);
    bool *file_done = NEW_ARRAY(context->arena, bool, corpus->files.count);
    sqlite3_stmt *query = QUERY(
        context->database, "SELECT path FROM outcomes JOIN programs ON id = program WHERE run = ?",
        INTEGER(attempt->run));
    while (database_next_row(context->database, query)) {
        const char *program = database_column_text(query, 0);
        int64_t index = corpus_file_of(corpus, program);
        if (index < 0)
            continue;
        files[index].programs_done++;
        /* Only the compiler knows whether an archive holds more programs. */
        file_done[index] |= !strcmp(program, corpus->files.items[index].name);
    }
    read_stored_ranges(attempt, files);
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = files[i].file = &corpus->files.items[i];
        files[i].path = attempt->compiler.folder
                            ? path_join(context->arena, corpus->root, file->file_name)
                            : file->path;
        files[i].settings = corpus_settings_words(context->arena, corpus, file,
                                                  attempt->compiler.folder ? CORPUS_PATHS_ABSOLUTE
                                                                           : CORPUS_PATHS_TYPED);
        files[i].failed = file_done[i];
        if (!file_done[i] || files[i].done.count)
            *APPEND(context->arena, attempt->files) = files[i];
    }
}

static void require_no_settings(const struct attempt *attempt)
{
    struct arena *arena = attempt->plan->context->arena;
    const struct corpus *corpus = &attempt->plan->corpus;
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        string_list words = corpus_settings_words(arena, corpus, file, CORPUS_PATHS_TYPED);
        if (words.count)
            refuse(arena, "%s is too old to take %s, which %s needs",
                   attempt->pool.greeting.compiler, strings_join(arena, words, " "), file->name);
    }
}

static void start_workers(void *argument)
{
    struct attempt *attempt = argument;
    attempt->plan->compiler_is_unusable = true;
    pool_start(&attempt->pool);
    if (!attempt->pool.greeting.takes_settings)
        require_no_settings(attempt);
    attempt->plan->compiler_is_unusable = false;
}

static struct provenance provenance_of(const struct attempt *attempt)
{
    return (struct provenance){attempt->plan, attempt->compiler, attempt->pool.greeting};
}

/* All in one transaction, so that `--resume` finds every GPU however the command ends. */
static void create_runs(struct run_plan *plan, const struct provenance *provenances)
{
    struct database *database = plan->context->database;
    EXECUTE(database, "BEGIN IMMEDIATE");
    database_update_measures(database);
    plan->runs = runs_create(database, plan->naming,
                             gpus_listed(plan->context->arena, &plan->compiler.settings));
    for (uint32_t i = 0; i < plan->runs.count; i++)
        provenance_store(&provenances[i], plan->runs.items[i]);
    EXECUTE(database, "COMMIT");
}

/* Starts a worker for each GPU, so that one that cannot be had is known before any work. */
static void begin_group(struct run_plan *plan, uint32_t gpu_count)
{
    struct arena *arena = plan->context->arena;
    struct provenance *provenances = NEW_ARRAY(arena, struct provenance, gpu_count);
    for (uint32_t i = 0; i < gpu_count; i++) {
        struct attempt attempt = attempt_for(plan, i);
        attempt.pool.limits.workers = 1;
        const char *refusal = arena_attempt(arena, start_workers, &attempt);
        pool_stop(&attempt.pool);
        if (refusal)
            refuse(arena, "%s", refusal);
        provenances[i] = provenance_of(&attempt);
        if (attempt.run && !plan->reuse_key)
            provenance_check(&provenances[i], attempt.run);
    }
    if (!plan->runs.count)
        create_runs(plan, provenances);
}

/* A command does not know what a file includes, so it gives no hash of the source. One that it does
 * give comes later, and so replaces ours. */
static bool record_with_hash(void *context, const struct corpus_file *file,
                             struct program_range done, const char *records, size_t size)
{
    const struct attempt *attempt = context;
    if (!file->text_hash)
        return recorder_add(attempt->recorder, file, done, records, size);
    uint64_t hash = corpus_file_hash(attempt->plan->context->arena, &attempt->plan->corpus, file);
    struct buffer all = {0};
    record_add(&all, RECORD_SOURCE_HASH, &hash, sizeof hash, NULL);
    buffer_add(&all, records, size);
    bool stored = recorder_add(attempt->recorder, file, done, all.data, all.size);
    buffer_free(&all);
    return stored;
}

static void take_stored_results(struct attempt *attempt, const struct provenance *provenance)
{
    const bool *taken = run_reuse_begin(&attempt->reuse, provenance, attempt->run);
    if (!taken)
        return;
    uint32_t left = 0;
    for (uint32_t i = 0; i < attempt->files.count; i++)
        if (!taken[attempt->files.items[i].file - attempt->plan->corpus.files.items])
            attempt->files.items[left++] = attempt->files.items[i];
    attempt->files.count = left;
}

static void compile_files(void *argument)
{
    struct attempt *attempt = argument;
    struct run_plan *plan = attempt->plan;
    struct database *database = plan->context->database;
    start_workers(attempt);
    struct provenance provenance = provenance_of(attempt);
    if (!attempt->run) {
        create_runs(plan, &provenance);
        attempt->run = plan->runs.items[0];
    } else if (!plan->reuse_key) {
        provenance_check(&provenance, attempt->run);
    }
    attempt->group_name = run_group_name(database, attempt->run);
    if (run_is_finished(database, attempt->run))
        return;
    take_stored_results(attempt, &provenance);
    if (!attempt->files.count)
        return;
    const char *label = run_name(database, attempt->run);
    attempt->recorder =
        recorder_start(database, attempt->run, attempt->pool.greeting.rules, &plan->corpus);
    plan->compiler_is_unusable = true;
    bool is_command = attempt->compiler.settings.command;
    pool_work(&attempt->pool, attempt->files.items, attempt->files.count, label,
              is_command ? record_with_hash : recorder_add,
              is_command ? (void *)attempt : attempt->recorder);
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

static void delete_if_empty(struct database *database, run_list runs)
{
    for (uint32_t i = 0; i < runs.count; i++)
        if (QUERY_INTEGER(database, "SELECT 1 FROM outcomes WHERE run = ?", INTEGER(runs.items[i])))
            return;
    EXECUTE(database, "BEGIN IMMEDIATE");
    runs_delete(database, runs);
    EXECUTE(database, "COMMIT");
}

static void store_costs(const struct attempt *attempt, double own_cpu, double wall_seconds)
{
    struct database *database = attempt->plan->context->database;
    EXECUTE(database,
            "UPDATE runs SET cpu_seconds = round(coalesce(cpu_seconds, 0) + ?, 3), "
            "wall_seconds = round(coalesce(wall_seconds, 0) + ?, 3) WHERE id = ?",
            REAL(attempt->pool.cpu_seconds + own_cpu), REAL(wall_seconds), INTEGER(attempt->run));
    if (attempt->pool.aside_seconds)
        EXECUTE(database,
                "INSERT INTO run_properties VALUES (?, 'aside seconds', ?) "
                "ON CONFLICT DO UPDATE SET value = value + excluded.value",
                INTEGER(attempt->run), REAL(attempt->pool.aside_seconds));
}

static void execute_run(struct run_plan *plan, uint32_t index)
{
    struct run_context *context = plan->context;
    struct database *database = context->database;
    double started = runtime_seconds(), cpu_before = own_cpu_seconds();
    struct attempt attempt = attempt_for(plan, index);
    plan_files(&attempt);
    uint32_t useful = tasks_useful_workers(attempt.files.items, attempt.files.count);
    attempt.pool.limits.workers = MAX(MIN(attempt.pool.limits.workers, useful), 1);
    const char *refusal = arena_attempt(context->arena, compile_files, &attempt);
    pool_stop(&attempt.pool);
    const char *failure = attempt.recorder ? recorder_stop(attempt.recorder) : NULL;
    if (failure)
        leave_unfinished(plan, attempt.group_name, failure);
    if (refusal && attempt.recorder)
        delete_if_empty(database, plan->runs);
    if (refusal)
        refuse(context->arena, "%s", refusal);
    if (run_is_finished(database, attempt.run))
        return;

    store_costs(&attempt, own_cpu_seconds() - cpu_before, runtime_seconds() - started);
    if (attempt.pool.unclean_exit)
        run_set_property(database, attempt.run, "unclean exit", INTEGER(1));
    run_reuse_end(&attempt.reuse, !context->runtime->interrupted_by);
    if (context->runtime->interrupted_by)
        leave_unfinished(plan, attempt.group_name, "interrupted");
    run_finish(database, attempt.run);
}

bool run_plan_fits(const struct run_plan *plan, run_list runs)
{
    struct run_context *context = plan->context;
    string_list gpus = gpus_listed(context->arena, &context->options->settings);
    if (!gpus.count)
        return runs.count == 1;
    return !strcmp(strings_join(context->arena, gpus, ","),
                   strings_join(context->arena, runs_gpus(context->database, runs), ","));
}

static void execute_runs(void *argument)
{
    struct run_plan *plan = argument;
    struct run_context *context = plan->context;
    string_list gpus = gpus_listed(context->arena, &plan->compiler.settings);
    if (!plan->runs.count)
        run_check_name(context->database, plan->naming, gpus);
    for (uint32_t i = 0; i < plan->runs.count; i++)
        run_claim(context->database, plan->runs.items[i]);
    plan->compiler_is_unusable = true;
    gpus_check_drivers(context->runtime, &plan->compiler, &plan->corpus);
    plan->compiler_is_unusable = false;
    if (gpus.count)
        begin_group(plan, gpus.count);
    for (uint32_t i = 0; i < MAX(gpus.count, 1); i++)
        execute_run(plan, i);
}

void run_plan_execute(struct run_plan *plan)
{
    struct arena *arena = plan->context->arena;
    if (!arena_attempt(arena, execute_runs, plan))
        return;
    const char *refusal = arena_format(arena, "%s", arena->message);
    if (!plan->compiler_is_unusable || !strstr(refusal, "there is no GPU"))
        refuse(arena, "%s", refusal);
    const char *origin = plan->context->options->gpus_origin;
    refuse(arena, "%s%s%s%s", origin ? origin : "", origin ? ": " : "", refusal,
           string_starts_with(refusal, "genc: ")
               ? ". For one of Mesa's, which `shaderstat gpus` lists, write mesa:NAME"
               : "");
}

string_list run_plan_logs(const struct run_plan *plan)
{
    struct arena *arena = plan->context->arena;
    const char *path = plan->context->options->log;
    string_list gpus = gpus_listed(arena, &plan->context->options->settings), paths = {0};
    if (!path || !gpus.count)
        return STRINGS(arena, path);
    if (string_starts_with(path, "/dev/"))
        refuse(arena, "--log writes a file for each GPU of a list, so it cannot be %s", path);
    const char *name = basename(path), *dot = strrchr(name, '.');
    const char *extension = dot && dot > name ? dot : name + strlen(name);
    for (uint32_t i = 0; i < gpus.count; i++)
        *APPEND(arena, paths) = arena_format(arena, "%.*s@%s%s", (int)(extension - path), path,
                                             gpus_file_label(arena, gpus.items[i]), extension);
    return paths;
}

/* reports/ has the lines of a log. It is told how to spell each path as the user typed it. */
static void write_log(const struct run_plan *plan, int64_t run, const char *path)
{
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    const char *prefix = provenance_typed_prefix(plan);
    string_list words = STRINGS(arena, database_absolute_path(context->database),
                                arena_format(arena, "%" PRId64, run), path, prefix);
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
               run_name(context->database, run));
}

struct run_summary run_plan_conclude(const struct run_plan *plan, FILE *closing)
{
    struct database *database = plan->context->database;
    string_list logs = run_plan_logs(plan);
    for (uint32_t i = 0; i < logs.count; i++)
        write_log(plan, plan->runs.items[i], logs.items[i]);
    for (uint32_t i = 0; i < plan->runs.count; i++)
        reduce_hint_print_faults(plan, i, stderr);
    return run_summary_print_each(database, plan->runs, closing);
}

int run_plan_verdict(const struct run_plan *plan, const struct run_summary *summary, FILE *output)
{
    /* In a list that mixes compilers, only some runs are checked. */
    struct database *database = plan->context->database;
    uint32_t at = 0;
    while (at + 1 < plan->runs.count && !run_property(database, plan->runs.items[at], "check"))
        at++;
    run_summary_print_wrong_count(database, plan->runs.items[at], summary, output);
    return run_summary_status(summary);
}
