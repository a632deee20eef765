/* Runs that come with a report. Standard output has the report and nothing that would spoil it;
 * the runs' closing lines go to standard error. The exit status is that of the last run or of the
 * report, whichever is worse. */
#include "harness/history/experiment.h"

#include "harness/history/build_cache.h"
#include "harness/commands/log.h"

#include <inttypes.h>

struct tally conclude_run(const struct measuring *measuring, FILE *closing)
{
    struct job *job = measuring->job;
    if (job->options.log)
        write_log(measuring, job->options.log);
    struct tally tally = run_tally(job->database, measuring->run);
    run_print_faults(job->database, measuring->run, stderr);
    run_print_tally(job->database, measuring->run, &tally, closing);
    return tally;
}

int final_verdict(const struct measuring *measuring, const struct tally *tally, FILE *output)
{
    run_print_wrong_count(measuring->job->database, measuring->run, tally, output);
    return tally_status(tally);
}

/* Where a remark can go that belongs with the report. */
static FILE *beside_report(const struct job *job)
{
    const char *format = job->options.format;
    return format && (!strcmp(format, "json") || !strcmp(format, "html")) ? stderr : stdout;
}

/* Returns the name of an earlier run of the experiment, after its closing line. */
static const char *note_earlier_run(const struct job *job, int64_t run)
{
    struct tally tally = run_tally(job->database, run);
    run_print_tally(job->database, run, &tally, stderr);
    return run_name(job->database, run);
}

void check_report_options(const struct job *job, const struct compiler *compiler,
                          string_list options)
{
    if (!options.count)
        return;
    string_list words =
        STRINGS(job->arena, compiler && is_genc(&compiler->settings) ? compiler->genc : "");
    strings_extend(job->arena, &words, options);
    struct command command = python_command(job->session, "harness.history.check_report", words);
    struct outcome outcome = command_capture(job->session, &command);
    const char *error = strstr(outcome.errors, "error: ");
    if (outcome.status == EXIT_CANNOT)
        refuse(job->arena, "%s", error ? error + strlen("error: ") : outcome.errors);
}

/* With no baseline there is no verdict, though the report says which programs began to compile. */
static int baseline_status(const struct job *job, const char *name)
{
    if (run_tally(job->database, run_require(job->database, name)).compiled)
        return EXIT_DONE;
    fprintf(stderr, "shaderstat: no program compiled in '%s', so nothing was compared\n", name);
    return EXIT_CANNOT;
}

static int report(const struct measuring *last, const struct tally *tally, const char *kind,
                  string_list earlier_runs, const char *warning)
{
    struct job *job = last->job;
    struct arena *arena = job->arena;
    string_list arguments =
        STRINGS(arena, kind, arena_format(arena, "--db=%s", job->database->path));
    strings_extend(arena, &arguments, job->options.report_arguments);
    if (!job->options.against)
        ADD_STRINGS(arena, &arguments, "--options-may-differ");
    ADD_STRINGS(arena, &arguments, "--");
    strings_extend(arena, &arguments, earlier_runs);
    ADD_STRINGS(arena, &arguments, run_name(job->database, last->run));
    struct command command = python_command(job->session, "reports", arguments);
    int report_status = command_run(job->session, &command);
    if (warning)
        fprintf(beside_report(job), "\n%s\n", warning);
    int run_status = final_verdict(last, tally, beside_report(job));
    int earlier_status = baseline_status(job, earlier_runs.items[0]);
    return MIN(MAX(report_status, MAX(run_status, earlier_status)), EXIT_CANNOT);
}

static void name_by_default(struct measuring *measuring, const char *hint)
{
    if (!measuring->naming.name)
        measuring->naming = (struct run_naming){hint, NAME_IS_A_HINT};
}

static string_list joined(struct arena *arena, string_list first, string_list second)
{
    string_list both = {0};
    strings_extend(arena, &both, first);
    strings_extend(arena, &both, second);
    return both;
}

/* Returns the name of the earlier run. */
static const char *measure_pair(struct measuring *before, struct measuring *after,
                                const char *topic)
{
    struct job *job = after->job;
    before->naming = after->naming;
    if (after->naming.name)
        before->naming.name = arena_format(job->arena, "%s-before", after->naming.name);
    name_by_default(before, arena_format(job->arena, "without-%s", topic));
    name_by_default(after, arena_format(job->arena, "with-%s", topic));
    measure(before);
    const char *name = note_earlier_run(job, before->run);
    measure(after);
    return name;
}

static struct compiler genc_at_hand(const struct job *job)
{
    if (!is_genc(&job->options.settings))
        refuse(job->arena, "--without and --try-rule work only with genc; for another compiler, "
                           "make two runs with different --env");
    struct compiler compiler = compiler_at_hand(job);
    check_report_options(job, &compiler, job->options.report_arguments);
    return compiler;
}

int experiment_without(struct measuring *plan)
{
    struct job *job = plan->job;
    string_list names = job->options.without;
    plan->compiler = genc_at_hand(job);
    struct measuring before = *plan;
    before.compiler.settings.skips = joined(job->arena, plan->compiler.settings.skips, names);
    const char *earlier = measure_pair(&before, plan, join_strings(job->arena, names, "+"));
    struct tally tally = conclude_run(plan, stderr);
    return report(plan, &tally, "compare", STRINGS(job->arena, earlier), NULL);
}

/* Prints the proof or the counter-example, and returns whether the rule holds. */
static bool prove(const struct job *job, const struct compiler *compiler, const char *rule)
{
    struct command command = {.arguments = STRINGS(job->arena, compiler->genc, "--prove", rule)};
    struct outcome outcome = command_capture(job->session, &command);
    /* A rule that could not be read has no finding; one that ran out of time has. */
    if (outcome.status > EXIT_FAULT_FOUND && !*outcome.output)
        refuse(job->arena, "%s", *outcome.errors ? outcome.errors : "the prover crashed");
    fprintf(stderr, "%s%s", outcome.errors, *outcome.errors ? "\n" : "");
    fprintf(beside_report(job), "%s\n", outcome.output);
    return outcome.status == EXIT_DONE;
}

static void print_firings(const struct job *job, int64_t before, int64_t after)
{
    sqlite3_stmt *query =
        QUERY(job->database,
              "SELECT rule, count FROM rule_firings WHERE run = ? AND rule NOT IN "
              "(SELECT rule FROM rule_firings WHERE run = ?)",
              INTEGER(after), INTEGER(before));
    while (next_row(job->database, query)) {
        int64_t count = sqlite3_column_int64(query, 1);
        fprintf(beside_report(job), "%s fired %" PRId64 " time%s\n", column_text(query, 0), count,
                plural(count));
    }
    fputc('\n', beside_report(job));
}

int experiment_try_rules(struct measuring *plan)
{
    struct job *job = plan->job;
    string_list rules = job->options.tried_rules;
    plan->compiler = genc_at_hand(job);
    const char *warning = NULL;
    for (uint32_t i = 0; i < rules.count; i++)
        if (!prove(job, &plan->compiler, rules.items[i]))
            warning =
                "WARNING: the rule is NOT PROVED, so a shader that it helps may be miscompiled.";
    if (warning)
        fprintf(beside_report(job), "%s\n", warning);

    struct measuring before = *plan;
    plan->compiler.settings.rules = joined(job->arena, before.compiler.settings.rules, rules);
    const char *name = rules.items[0] + strspn(rules.items[0], " ~");
    const char *earlier =
        measure_pair(&before, plan, arena_string(job->arena, name, strcspn(name, ": (")));
    struct tally tally = conclude_run(plan, stderr);
    print_firings(job, before.run, plan->run);
    return report(plan, &tally, "compare", STRINGS(job->arena, earlier), warning);
}

static int against_revision(struct build_cache *cache, struct measuring *plan)
{
    struct job *job = plan->job;
    const char *commit = git_resolve(job->session, cache->repository, job->options.against);
    /* Built first, it reports a slip at once and fills ccache for the other build. Anybody else's
     * compiler is built in the checkout, where the baseline's build would replace it. */
    if (cache->builds_genc) {
        plan->compiler = build_cache_work_tree(cache);
        check_report_options(job, &plan->compiler, job->options.report_arguments);
    }
    struct measuring before = *plan;
    before.naming.name = NULL;
    build_cache_require(cache, commit, &before);
    if (!cache->builds_genc)
        plan->compiler = build_cache_work_tree(cache);
    /* `compare` with no names then means this pair. */
    const char *earlier = note_earlier_run(job, run_make_newest(job->database, before.run));
    name_by_default(plan, "work-tree");
    measure(plan);
    struct tally tally = conclude_run(plan, stderr);
    return report(plan, &tally, "compare", STRINGS(job->arena, earlier), NULL);
}

static int against_series(struct build_cache *cache, struct measuring *plan, string_list ends)
{
    struct job *job = plan->job;
    const char *range = job->options.against;
    const char *start = git_resolve(job->session, cache->repository, ends.items[0]);
    const char *tip = git_resolve(job->session, cache->repository, ends.items[1]);
    string_list commits =
        split_lines(job->arena, GIT(job->session, cache->repository, "rev-list", "--reverse",
                                    "--first-parent", tip, "--not", start, "--"));
    if (!commits.count)
        refuse(job->arena, "there are no commits in %s", range);
    /* If A has moved on since the series forked from it, that is none of the series' doing. */
    const char *base = git_resolve(job->session, cache->repository,
                                   arena_format(job->arena, "%s^", commits.items[0]));
    struct compiler last;
    if (cache->builds_genc && job->options.report_arguments.count &&
        !build_cache_compiler(cache, tip, &last))
        check_report_options(job, &last, job->options.report_arguments);
    struct measuring step = *plan;
    step.naming.name = NULL;
    build_cache_require(cache, base, &step);
    string_list runs = STRINGS(job->arena, note_earlier_run(job, step.run));
    for (uint32_t i = 0; i + 1 < commits.count; i++) {
        step.naming.name = NULL;
        const char *failure = build_cache_measure(cache, commits.items[i], &step);
        if (failure)
            fprintf(stderr,
                    "warning: the next commit's report includes %.12s, which cannot be "
                    "measured: %s\n",
                    commits.items[i], failure);
        else
            *APPEND(job->arena, runs) = note_earlier_run(job, step.run);
    }
    build_cache_require(cache, tip, plan);
    build_cache_forget_failures(cache);
    struct tally tally = conclude_run(plan, stderr);
    return report(plan, &tally, "series", runs, NULL);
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

int experiment_against(struct measuring *plan)
{
    struct job *job = plan->job;
    string_list revisions = revisions_in(job->arena, job->options.against);
    check_report_options(job, NULL, job->options.report_arguments);
    struct build_cache cache = build_cache_open(job, &plan->corpus, revisions);
    return revisions.count > 1 ? against_series(&cache, plan, revisions)
                               : against_revision(&cache, plan);
}
