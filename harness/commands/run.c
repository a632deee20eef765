/* `shaderstat run`: works out the corpus and the form of run that the options ask for. */
#include "harness/history/experiment.h"
#include "harness/pool/environment.h"
#include "harness/store/only_changed.h"
#include "harness/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int count_experiments(const struct options *options)
{
    return !!options->without.count + !!options->tried_rules.count + !!options->against;
}

static void check_options(const struct run_context *context)
{
    const struct options *options = &context->options;
    int experiments = count_experiments(options);
    if (experiments > 1)
        refuse(context->arena, "give only one of --without, --try-rule and --against");
    if (experiments && options->resume)
        refuse(context->arena, "--resume finishes one run, so it does not go with --without, "
                               "--try-rule or --against");
    if (!experiments && options->report_arguments.count)
        refuse(context->arena,
               "%s is for a report: add --without, --try-rule or --against, or give it "
               "to compare",
               options->report_arguments.items[0]);
    if (options->build && !options->against)
        refuse(context->arena, "--build is for --against and bisect");
    if (options->repository && !options->against && compiler_is_genc(&options->settings))
        refuse(context->arena, "--repo is for --against, bisect, and another compiler's commit");
    if (options->replace && (!options->name || options->resume))
        refuse(context->arena, "--replace needs --name, and does not go with --resume");
    if (options->only_changed.count > 2)
        refuse(context->arena, "give --only-changed once");
}

static void refuse_if_input(const struct run_context *context, const char *path,
                            const struct corpus *corpus)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return;
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        if (file->size == (uint64_t)status.st_size && file_is_same(path, file->path))
            refuse(context->arena, "%s would overwrite the shader %s; write to another file", path,
                   file->path);
    }
}

/* Found out before the run, not after it. The old contents stay until there are new ones. */
static void check_log(const struct run_plan *plan)
{
    const struct run_context *context = plan->context;
    const char *path = context->options.log;
    refuse_if_input(context, path, &plan->corpus);
    refuse_if_input(context, path, &plan->left_out);
    /* Resuming may have changed the working folder since the database was opened. */
    const char *database = context->database->handle
                               ? sqlite3_db_filename(context->database->handle, "main")
                               : run_context_database_path(context);
    /* The reports' own check, so that every output is judged alike. */
    struct process_command check = python_command(context->runtime, "reports.overwrite",
                                                  STRINGS(context->arena, path, database));
    struct process_result outcome = process_capture(context->runtime, &check);
    if (outcome.status)
        refuse(context->arena, "%s", outcome.errors);
    int file = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
    if (file < 0 && errno != ENXIO)
        refuse(context->arena, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
}

/* Returns 0 if there is nothing to resume but the command can start afresh, as a retried job
 * needs. */
static int64_t find_run_to_resume(struct run_context *context)
{
    struct database *database = context->database;
    struct options *options = &context->options;
    if (!options->name && options->operands.count == 1 && !file_exists(options->operands.items[0]))
        options->name = options->operands.items[--options->operands.count];
    if (options->name) {
        int64_t run = run_find_replacement(database, options->name);
        return run                       ? run
               : options->operands.count ? run_find(database, options->name)
                                         : run_require(database, options->name);
    }
    int64_t found = 0;
    sqlite3_stmt *query = QUERY(
        database, "SELECT id FROM runs WHERE NOT finished AND (?1 = 0 OR shard = ?1) ORDER BY id",
        INTEGER(options->shard.index));
    while (database_next_row(database, query))
        if (!database_run_is_claimed(database, sqlite3_column_int64(query, 0)))
            found = sqlite3_column_int64(query, 0);
    if (!found && !options->operands.count)
        refuse(context->arena, "%s has no unfinished run to resume", database->path);
    return found;
}

/* Whatever the user has not repeated is as it was. */
static void recall_options(struct run_context *context, int64_t run)
{
    struct arena *arena = context->arena;
    struct options *options = &context->options;
    const char *folder;
    string_list arguments = run_stored_arguments(context->database, run, &folder);
    if (!arguments.count)
        refuse(arena, "'%s' was not begun by a plain run; repeat the command that began it",
               run_name(context->database, run));
    struct options stored = options_parse(arena, FOR_RUN, arguments);
    struct pool_limits defaults = options_parse(arena, FOR_RUN, (string_list){0}).limits;
    if (options->limits.seconds == defaults.seconds)
        options->limits.seconds = stored.limits.seconds;
    if (options->limits.megabytes == defaults.megabytes)
        options->limits.megabytes = stored.limits.megabytes;
    if (!compiler_settings_arguments(arena, &options->settings).count)
        options->settings = stored.settings;
    if (!options->shard.count)
        options->shard = stored.shard;
    if (!options->only_changed.count)
        options->only_changed = stored.only_changed;
    if (options->operands.count)
        return;
    options->operands = stored.operands;
    options->log = options->log ? path_absolute(arena, options->log) : stored.log;
    if (chdir(folder) < 0)
        refuse(arena, "the run was begun in %s: %s; give its paths again", folder, strerror(errno));
}

static struct run_naming numbered_name(const struct run_context *context)
{
    int64_t last =
        QUERY_INTEGER(context->database, "SELECT seq FROM sqlite_sequence WHERE name = 'runs'");
    return (struct run_naming){arena_format(context->arena, "run-%ld", (long)last + 1),
                               NAME_IS_A_HINT};
}

int command_run(struct run_context *context)
{
    const struct options *options = &context->options;
    check_options(context);
    struct run_plan plan = {.context = context};
    /* Where the database is not needed to find the corpus, a mistyped path does not create one. */
    bool reads_runs = options->resume || options->only_changed.count;
    if (reads_runs)
        run_context_open_database(context, options->resume && options->operands.count
                                               ? DATABASE_CREATE
                                               : DATABASE_EXISTING);
    plan.run = options->resume ? find_run_to_resume(context) : 0;
    if (plan.run)
        recall_options(context, plan.run);
    environment_inherit(context->arena, &context->options.settings);
    if (options->only_changed.count) {
        struct only_changed_parts split = only_changed_split(context);
        plan.corpus = split.changed;
        plan.left_out = split.left_out;
    } else {
        plan.corpus = run_context_corpus(context, options->operands);
    }
    if (!plan.corpus.files.count) {
        printf("nothing differs between %s and %s\n", options->only_changed.items[0],
               options->only_changed.items[1]);
        /* A script will go on to read the run or the log that it named, so those are made. */
        if (count_experiments(options) || !(options->name || options->log))
            return EXIT_DONE;
    }
    if (options->log)
        check_log(&plan);
    if (!reads_runs)
        run_context_open_database(context, DATABASE_CREATE);
    plan.naming =
        (struct run_naming){options->name, options->replace ? NAME_REPLACES : NAME_MUST_BE_FREE};
    if (options->name && !plan.run)
        run_check_name(context->database, plan.naming);
    /* A shard must match those of other machines, and a baseline that of another checkout. */
    bool shared = options->shard.count || options->against;
    plan.corpus_hash =
        corpus_hash(context->arena, &plan.corpus, shared ? HASH_BY_CONTENTS : HASH_BY_TIME);
    if (options->shard.count)
        plan.corpus =
            corpus_shard(context->arena, &plan.corpus, options->shard.index, options->shard.count);

    if (options->without.count)
        return experiment_without(&plan);
    if (options->tried_rules.count)
        return experiment_try_rules(&plan);
    if (options->against)
        return experiment_against(&plan);
    plan.compiler = compiler_current(context);
    plan.naming = options->name ? plan.naming : numbered_name(context);
    run_plan_execute(&plan);
    struct run_summary summary = run_plan_conclude(&plan, stdout);
    return run_plan_verdict(&plan, &summary, stdout);
}
