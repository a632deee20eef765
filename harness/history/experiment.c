/* Runs that come with a report. Standard output has the report and nothing that would spoil it;
 * the runs' closing lines go to standard error. The exit status is that of the last run or of the
 * report, whichever is worse. */
#include "harness/history/experiment.h"

#include "harness/commands/log.h"
#include "harness/history/build_cache.h"

#include <inttypes.h>

struct run_summary run_plan_conclude(const struct run_plan *plan, FILE *closing)
{
    struct run_context *context = plan->context;
    if (context->options.log)
        write_log(plan, context->options.log);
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

/* Where a remark can go that belongs with the report. */
static FILE *beside_report(const struct run_context *context)
{
    const char *format = context->options.format;
    return format && (!strcmp(format, "json") || !strcmp(format, "html")) ? stderr : stdout;
}

/* Returns the name of an earlier run of the experiment, after its closing line. */
static const char *note_earlier_run(const struct run_context *context, int64_t run)
{
    struct run_summary summary = run_summary_read(context->database, run);
    run_summary_print(context->database, run, &summary, stderr);
    return run_name(context->database, run);
}

void check_report_options(const struct run_context *context, const struct compiler *compiler,
                          string_list options)
{
    if (!options.count)
        return;
    string_list words = STRINGS(
        context->arena, compiler && compiler_is_genc(&compiler->settings) ? compiler->genc : "");
    strings_extend(context->arena, &words, options);
    struct process_command command =
        python_command(context->runtime, "harness.history.check_report", words);
    struct process_result outcome = process_capture(context->runtime, &command);
    const char *error = strstr(outcome.errors, "error: ");
    if (outcome.status == EXIT_CANNOT)
        refuse(context->arena, "%s", error ? error + strlen("error: ") : outcome.errors);
}

/* With no baseline there is no verdict, though the report says which programs began to compile. */
static int baseline_status(const struct run_context *context, const char *name)
{
    if (run_summary_read(context->database, run_require(context->database, name)).compiled)
        return EXIT_DONE;
    fprintf(stderr, "shaderstat: no program compiled in '%s', so nothing was compared\n", name);
    return EXIT_CANNOT;
}

static int report(const struct run_plan *last, const struct run_summary *summary, const char *kind,
                  string_list earlier_runs, const char *warning)
{
    struct run_context *context = last->context;
    struct arena *arena = context->arena;
    string_list arguments =
        STRINGS(arena, kind, arena_format(arena, "--db=%s", context->database->path));
    strings_extend(arena, &arguments, context->options.report_arguments);
    if (!context->options.against)
        ADD_STRINGS(arena, &arguments, "--options-may-differ");
    ADD_STRINGS(arena, &arguments, "--");
    strings_extend(arena, &arguments, earlier_runs);
    ADD_STRINGS(arena, &arguments, run_name(context->database, last->run));
    struct process_command command = python_command(context->runtime, "reports", arguments);
    int report_status = process_run(context->runtime, &command);
    if (warning)
        fprintf(beside_report(context), "\n%s\n", warning);
    int run_status = run_plan_verdict(last, summary, beside_report(context));
    int earlier_status = baseline_status(context, earlier_runs.items[0]);
    return MIN(MAX(report_status, MAX(run_status, earlier_status)), EXIT_CANNOT);
}

static void name_by_default(struct run_plan *plan, const char *hint)
{
    if (!plan->naming.name)
        plan->naming = (struct run_naming){hint, NAME_IS_A_HINT};
}

static string_list joined(struct arena *arena, string_list first, string_list second)
{
    string_list both = {0};
    strings_extend(arena, &both, first);
    strings_extend(arena, &both, second);
    return both;
}

/* Returns the name of the earlier run. */
static const char *measure_pair(struct run_plan *before, struct run_plan *after, const char *topic)
{
    struct run_context *context = after->context;
    before->naming = after->naming;
    if (after->naming.name)
        before->naming.name = arena_format(context->arena, "%s-before", after->naming.name);
    name_by_default(before, arena_format(context->arena, "without-%s", topic));
    name_by_default(after, arena_format(context->arena, "with-%s", topic));
    run_plan_execute(before);
    const char *name = note_earlier_run(context, before->run);
    run_plan_execute(after);
    return name;
}

static struct compiler current_genc(const struct run_context *context)
{
    if (!compiler_is_genc(&context->options.settings))
        refuse(context->arena,
               "--without and --try-rule work only with genc; for another compiler, "
               "make two runs with different --env");
    struct compiler compiler = compiler_current(context);
    check_report_options(context, &compiler, context->options.report_arguments);
    return compiler;
}

int experiment_without(struct run_plan *plan)
{
    struct run_context *context = plan->context;
    string_list names = context->options.without;
    plan->compiler = current_genc(context);
    struct run_plan before = *plan;
    before.compiler.settings.skips = joined(context->arena, plan->compiler.settings.skips, names);
    const char *earlier = measure_pair(&before, plan, strings_join(context->arena, names, "+"));
    struct run_summary summary = run_plan_conclude(plan, stderr);
    return report(plan, &summary, "compare", STRINGS(context->arena, earlier), NULL);
}

/* Prints the proof or the counter-example, and returns whether the rule holds. */
static bool prove(const struct run_context *context, const struct compiler *compiler,
                  const char *rule)
{
    struct process_command command = {.arguments =
                                          STRINGS(context->arena, compiler->genc, "--prove", rule)};
    struct process_result outcome = process_capture(context->runtime, &command);
    /* A rule that could not be read has no finding; one that ran out of time has. */
    if (outcome.status > EXIT_FAULT_FOUND && !*outcome.output)
        refuse(context->arena, "%s", *outcome.errors ? outcome.errors : "the prover crashed");
    fprintf(stderr, "%s%s", outcome.errors, *outcome.errors ? "\n" : "");
    fprintf(beside_report(context), "%s\n", outcome.output);
    return outcome.status == EXIT_DONE;
}

static void print_firings(const struct run_context *context, int64_t before, int64_t after)
{
    sqlite3_stmt *query =
        QUERY(context->database,
              "SELECT rule, count FROM rule_firings WHERE run = ? AND rule NOT IN "
              "(SELECT rule FROM rule_firings WHERE run = ?)",
              INTEGER(after), INTEGER(before));
    while (database_next_row(context->database, query)) {
        int64_t count = sqlite3_column_int64(query, 1);
        fprintf(beside_report(context), "%s fired %" PRId64 " time%s\n",
                database_column_text(query, 0), count, string_plural(count));
    }
    fputc('\n', beside_report(context));
}

int experiment_try_rules(struct run_plan *plan)
{
    struct run_context *context = plan->context;
    string_list rules = context->options.tried_rules;
    plan->compiler = current_genc(context);
    const char *warning = NULL;
    for (uint32_t i = 0; i < rules.count; i++)
        if (!prove(context, &plan->compiler, rules.items[i]))
            warning =
                "WARNING: the rule is NOT PROVED, so a shader that it helps may be miscompiled.";
    if (warning)
        fprintf(beside_report(context), "%s\n", warning);

    struct run_plan before = *plan;
    plan->compiler.settings.rules = joined(context->arena, before.compiler.settings.rules, rules);
    const char *name = rules.items[0] + strspn(rules.items[0], " ~");
    const char *earlier =
        measure_pair(&before, plan, arena_string(context->arena, name, strcspn(name, ": (")));
    struct run_summary summary = run_plan_conclude(plan, stderr);
    print_firings(context, before.run, plan->run);
    return report(plan, &summary, "compare", STRINGS(context->arena, earlier), warning);
}

static int against_revision(struct build_cache *cache, struct run_plan *plan)
{
    struct run_context *context = plan->context;
    const char *commit = git_resolve(context->runtime, cache->repository, context->options.against);
    /* Built first, it reports a slip at once and fills ccache for the other build. Anybody else's
     * compiler is built in the checkout, where the baseline's build would replace it. */
    if (cache->builds_genc) {
        plan->compiler = build_cache_work_tree(cache);
        check_report_options(context, &plan->compiler, context->options.report_arguments);
    }
    struct run_plan before = *plan;
    before.naming.name = NULL;
    build_cache_require(cache, commit, &before);
    if (!cache->builds_genc)
        plan->compiler = build_cache_work_tree(cache);
    /* `compare` with no names then means this pair. */
    const char *earlier = note_earlier_run(context, run_make_newest(context->database, before.run));
    name_by_default(plan, "work-tree");
    run_plan_execute(plan);
    struct run_summary summary = run_plan_conclude(plan, stderr);
    return report(plan, &summary, "compare", STRINGS(context->arena, earlier), NULL);
}

static int against_series(struct build_cache *cache, struct run_plan *plan, string_list ends)
{
    struct run_context *context = plan->context;
    const char *range = context->options.against;
    const char *start = git_resolve(context->runtime, cache->repository, ends.items[0]);
    const char *tip = git_resolve(context->runtime, cache->repository, ends.items[1]);
    string_list commits = strings_split_lines(
        context->arena, GIT(context->runtime, cache->repository, "rev-list", "--reverse",
                            "--first-parent", tip, "--not", start, "--"));
    if (!commits.count)
        refuse(context->arena, "there are no commits in %s", range);
    /* If A has moved on since the series forked from it, that is none of the series' doing. */
    const char *base = git_resolve(context->runtime, cache->repository,
                                   arena_format(context->arena, "%s^", commits.items[0]));
    struct compiler last;
    if (cache->builds_genc && context->options.report_arguments.count &&
        !build_cache_compiler(cache, tip, &last))
        check_report_options(context, &last, context->options.report_arguments);
    struct run_plan step = *plan;
    step.naming.name = NULL;
    build_cache_require(cache, base, &step);
    string_list runs = STRINGS(context->arena, note_earlier_run(context, step.run));
    for (uint32_t i = 0; i + 1 < commits.count; i++) {
        step.naming.name = NULL;
        const char *failure = build_cache_measure(cache, commits.items[i], &step);
        if (failure)
            fprintf(stderr,
                    "warning: the next commit's report includes %.12s, which cannot be "
                    "measured: %s\n",
                    commits.items[i], failure);
        else
            *APPEND(context->arena, runs) = note_earlier_run(context, step.run);
    }
    build_cache_require(cache, tip, plan);
    build_cache_forget_failures(cache);
    struct run_summary summary = run_plan_conclude(plan, stderr);
    return report(plan, &summary, "series", runs, NULL);
}

/* One revision, or the two ends of A..B. As in git, an end that is left out is HEAD. */
static string_list revisions_in(struct arena *arena, const char *text)
{
    const char *dots = strstr(text, "..");
    if (!dots)
        return STRINGS(arena, text);
    if (dots[2] == '.')
        refuse(arena, "--against takes a series as A..B, with two dots; it starts where B forked");
    return STRINGS(arena, dots > text ? arena_string(arena, text, dots - text) : "HEAD",
                   dots[2] ? dots + 2 : "HEAD");
}

int experiment_against(struct run_plan *plan)
{
    struct run_context *context = plan->context;
    string_list revisions = revisions_in(context->arena, context->options.against);
    check_report_options(context, NULL, context->options.report_arguments);
    struct build_cache cache = build_cache_open(context, &plan->corpus, revisions);
    return revisions.count > 1 ? against_series(&cache, plan, revisions)
                               : against_revision(&cache, plan);
}
