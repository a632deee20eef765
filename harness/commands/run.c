/* `shaderstat run`: works out the corpus and the form of run that the options ask for. */
#include "harness/commands/commands.h"
#include "harness/corpus/paths.h"
#include "harness/history/experiment.h"
#include "harness/history/repository.h"
#include "harness/history/shaders_against.h"
#include "harness/pool/environment.h"
#include "harness/pool/gpus.h"
#include "harness/pool/provenance.h"
#include "harness/store/only_changed.h"
#include "harness/system/files.h"
#include "harness/system/python.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static int count_experiments(const struct options *options)
{
    return !!options->history.without.count + !!options->history.tried_rules.count +
           !!options->history.against + !!options->history.shaders_against;
}

static void check_options(const struct run_context *context, const struct options *options)
{
    int experiments = count_experiments(options);
    if (experiments > 1)
        refuse(context->arena,
               "give only one of --without, --try-rule, --against and --shaders-against");
    if (experiments && options->resume)
        refuse(context->arena, "--resume finishes one run, so it does not go with --without, "
                               "--try-rule, --against or --shaders-against");
    if (options->history.shaders_against &&
        (options->run.shard.count || options->run.only_changed.count))
        refuse(context->arena, "--shaders-against compiles only what has changed, and does not go "
                               "with --shard or --only-changed");
    if (options->run.time && !experiments)
        refuse(context->arena, "--time compares two runs of one command: add --without, "
                               "--try-rule, --against or --shaders-against");
    if (options->run.time_limit && !options->run.time)
        refuse(context->arena, "--time-limit is for --time; --timeout limits one program");
    if (options->history.build && !options->history.against)
        refuse(context->arena, "--build is for --against and bisect");
    if (options->history.repository && !options->history.against &&
        !options->history.shaders_against && compiler_is_genc(&options->run.settings))
        refuse(context->arena,
               "--repo is for --against, --shaders-against, bisect, and another compiler's commit");
    if (options->replace && (!options->name || options->resume))
        refuse(context->arena, "--replace needs --name, and does not go with --resume");
    if (options->run.only_changed.count > 2)
        refuse(context->arena, "give --only-changed once");
}

/* The path of the shader that is this file, under whatever name, or NULL. */
static const char *shader_at(const char *path, const struct corpus *corpus)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return NULL;
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        if (file->size == (uint64_t)status.st_size && file_is_same(path, file->path))
            return file->path;
    }
    for (uint32_t i = 0; i < corpus->included.count; i++)
        if (file_is_same(path, corpus->included.items[i]))
            return corpus->included.items[i];
    return NULL;
}

/* reports/overwrite.py judges every output alike. It is told which of them are in the corpus. */
static void check_outputs(const struct run_plan *plan, const struct report *report)
{
    const struct run_context *context = plan->context;
    string_list outputs = run_plan_logs(plan);
    ADD_STRINGS(context->arena, &outputs, report->output);
    string_list words = STRINGS(context->arena, context->database->handle
                                                    ? database_absolute_path(context->database)
                                                    : run_context_database_path(context));
    for (uint32_t i = 0; i < outputs.count; i++) {
        const char *shader = shader_at(outputs.items[i], &plan->corpus);
        shader = shader ? shader : shader_at(outputs.items[i], &plan->left_out);
        ADD_STRINGS(context->arena, &words, outputs.items[i], shader ? shader : "");
    }
    if (words.count > 1)
        python_ask(context->runtime, "reports.overwrite", words);
}

/* Returns none if there is nothing to resume but the command can start afresh, as a retried
 * cluster job needs. */
static run_list find_runs_to_resume(struct run_context *context, struct options *options)
{
    struct database *database = context->database;
    if (!options->name && options->run.operands.count == 1 &&
        !file_exists(options->run.operands.items[0]))
        options->name = options->run.operands.items[--options->run.operands.count];
    if (options->name) {
        run_list runs = runs_find_replacement(database, options->name);
        return runs.count                    ? runs
               : options->run.operands.count ? runs_find(database, options->name)
                                             : runs_require(database, options->name);
    }
    int64_t found = 0;
    sqlite3_stmt *query = QUERY(
        database, "SELECT id FROM runs WHERE NOT finished AND (?1 = 0 OR shard = ?1) ORDER BY id",
        INTEGER(options->run.shard.index));
    while (database_next_row(database, query))
        if (!database_run_is_claimed(database, sqlite3_column_int64(query, 0)))
            found = sqlite3_column_int64(query, 0);
    if (!found && !options->run.operands.count)
        refuse(context->arena, "%s has no unfinished run to resume", database->path);
    return run_group(database, found);
}

/* So that they mean the same in any folder. */
static string_list with_absolute_paths(struct arena *arena, string_list report_arguments)
{
    static const char option[] = "--budgets=";
    string_list words = {0};
    for (uint32_t i = 0; i < report_arguments.count; i++) {
        const char *word = report_arguments.items[i];
        if (string_starts_with(word, option))
            word = arena_format(arena, "%s%s", option, path_absolute(arena, word + strlen(option)));
        *APPEND(arena, words) = word;
    }
    return words;
}

/* Whatever the user has not repeated is as it was. */
static void recall_options(struct run_context *context, struct options *options, int64_t run)
{
    struct arena *arena = context->arena;
    const char *folder;
    string_list arguments = provenance_arguments(context->database, run, &folder);
    if (!arguments.count)
        refuse(arena, "'%s' was not begun by a plain run; repeat the command that began it",
               run_name(context->database, run));
    struct options stored = options_parse(arena, FOR_RUN, arguments);
    struct pool_limits defaults = options_parse(arena, FOR_RUN, (string_list){0}).run.limits;
    if (options->run.limits.seconds == defaults.seconds)
        options->run.limits.seconds = stored.run.limits.seconds;
    if (options->run.limits.megabytes == defaults.megabytes)
        options->run.limits.megabytes = stored.run.limits.megabytes;
    if (!compiler_settings_arguments(arena, &options->run.settings).count)
        options->run.settings = stored.run.settings;
    struct corpus typed = {.request = options->run.request};
    if (!corpus_request_words(arena, &typed, CORPUS_PATHS_ABSOLUTE).count)
        options->run.request.variation = stored.run.request.variation;
    if (!options->run.shard.count)
        options->run.shard = stored.run.shard;
    if (!options->run.only_changed.count)
        options->run.only_changed = stored.run.only_changed;
    string_list *budgets = &options->history.report_arguments;
    *budgets =
        budgets->count ? with_absolute_paths(arena, *budgets) : stored.history.report_arguments;
    if (options->run.operands.count || options->run.request.project)
        return;
    options->run.operands = stored.run.operands;
    options->run.request.project = stored.run.request.project;
    options->run.request.no_project = stored.run.request.no_project;
    options->run.log = options->run.log ? path_absolute(arena, options->run.log) : stored.run.log;
    if (!file_is_same(".", folder))
        context->database->path = path_absolute(arena, context->database->path);
    if (chdir(folder) < 0)
        refuse(arena, "the run was begun in %s: %s; give its paths again", folder, strerror(errno));
}

/* Call it once the GPUs are known, which a project file may name. */
static run_list group_to_resume(const struct run_plan *plan, const struct options *options)
{
    struct run_context *context = plan->context;
    run_list runs = plan->runs;
    /* NAME@GPU stands for its whole group, unless the options name just that GPU. */
    if (gpus_listed(context->arena, &options->run.settings).count)
        runs = run_group(context->database, runs.items[0]);
    if (!run_plan_fits(plan, runs))
        refuse(context->arena,
               "cannot resume '%s': it was begun with other GPUs; --replace starts it afresh",
               run_group_name(context->database, runs.items[0]));
    return runs;
}

static struct run_naming numbered_name(const struct run_context *context)
{
    int64_t last =
        QUERY_INTEGER(context->database, "SELECT seq FROM sqlite_sequence WHERE name = 'runs'");
    return (struct run_naming){arena_format(context->arena, "run-%ld", (long)last + 1),
                               NAME_IS_A_HINT};
}

static struct report prepare_report(const struct run_context *context,
                                    const struct options *options)
{
    return count_experiments(options)
               ? report_prepare(context, options->history.report_arguments)
               : report_prepare_one_run(context, options->history.report_arguments);
}

static void find_corpus(struct run_plan *plan, struct options *options)
{
    struct run_context *context = plan->context;
    if (options->history.shaders_against && !options->run.operands.count)
        options->run.request.default_path = repository_default_shaders(context);
    if (options->run.only_changed.count) {
        struct corpus_request request = options->run.request;
        request.paths = options->run.operands;
        struct only_changed_parts split = only_changed_split(context->runtime, context->database,
                                                             options->run.only_changed, request);
        plan->corpus = split.changed;
        plan->left_out = split.left_out;
        run_context_use_project(context, &plan->corpus);
    } else {
        plan->corpus = run_context_corpus(context, options->run.operands);
    }
    if (options->history.without.count || options->history.tried_rules.count ||
        options->history.against)
        plan->corpus.partial |= gpus_keep_genc(context->arena, &options->run.settings);
}

int command_run(struct run_context *context, struct options *options)
{
    check_options(context, options);
    options->run.reduce_words = command_reduce_words(context->arena, options);
    struct run_plan plan = {.context = context};
    /* Where the database is not needed to find the corpus, a mistyped path does not create one. */
    bool reads_runs = options->resume || options->run.only_changed.count;
    if (reads_runs)
        run_context_open_database(context, options->resume && options->run.operands.count
                                               ? DATABASE_CREATE
                                               : DATABASE_EXISTING);
    if (options->resume)
        plan.runs = find_runs_to_resume(context, options);
    if (plan.runs.count)
        recall_options(context, options, plan.runs.items[0]);
    environment_inherit(context->arena, &context->options->settings);
    find_corpus(&plan, options);
    if (plan.runs.count)
        plan.runs = group_to_resume(&plan, options);
    if (!count_experiments(options))
        plan.report_arguments =
            with_absolute_paths(context->arena, options->history.report_arguments);
    if (plan.corpus.has_budgets)
        ADD_STRINGS(context->arena, &options->history.report_arguments,
                    arena_format(context->arena, "--budgets=%s",
                                 path_shown(context->arena, plan.corpus.project)));
    struct report report = prepare_report(context, options);
    if (!plan.corpus.files.count) {
        printf("nothing differs between %s and %s\n", options->run.only_changed.items[0],
               options->run.only_changed.items[1]);
        /* A script will go on to read the run or the log that it named, so those are made. */
        if (count_experiments(options) || !(options->name || options->run.log))
            return EXIT_DONE;
    }
    check_outputs(&plan, &report);
    if (!reads_runs)
        run_context_open_database(context, DATABASE_CREATE);
    plan.naming =
        (struct run_naming){options->name, options->replace ? NAME_REPLACES : NAME_MUST_BE_FREE};
    if (options->name && !plan.runs.count)
        run_check_name(context->database, plan.naming,
                       gpus_listed(context->arena, &options->run.settings));
    /* A shard must match those of other machines, and a baseline that of another checkout. */
    bool shared =
        options->run.shard.count || options->history.against || options->history.shaders_against;
    plan.corpus_hash =
        corpus_hash(context->arena, &plan.corpus, shared ? HASH_BY_CONTENTS : HASH_BY_TIME);
    if (options->run.shard.count)
        plan.corpus = corpus_shard(context->arena, &plan.corpus, options->run.shard);

    if (options->history.without.count)
        return experiment_without(&plan, &report, options->history.without);
    if (options->history.tried_rules.count)
        return experiment_try_rules(&plan, &report, options->history.tried_rules);
    if (options->history.against)
        return experiment_against(&plan, &report, &options->history);
    if (options->history.shaders_against)
        return shaders_against(&plan, &report, &options->history);
    plan.compiler =
        compiler_current(context->runtime, &options->run.settings, options->history.repository);
    plan.naming = options->name ? plan.naming : numbered_name(context);
    report_check_names(&report, &plan.compiler, &plan.corpus);
    run_plan_execute(&plan);
    return report_one_run(&report, &plan);
}
