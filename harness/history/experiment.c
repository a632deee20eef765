/* `run --without` and `run --try-rule`: two runs of one genc, with and without something. */
#include "harness/history/experiment.h"

#include "harness/timing/compile_time.h"

#include <inttypes.h>

static string_list joined(struct arena *arena, string_list first, string_list second)
{
    string_list both = {0};
    strings_extend(arena, &both, first);
    strings_extend(arena, &both, second);
    return both;
}

static struct compiler current_genc(const struct run_plan *plan, struct report *report)
{
    const struct run_context *context = plan->context;
    if (!compiler_is_genc(&context->options->settings))
        refuse(context->arena, "--without and --try-rule work only with genc; for another "
                               "compiler, make two runs with different --env");
    struct compiler compiler =
        compiler_current(context->runtime, &context->options->settings, NULL);
    report_check_names(report, &compiler, &plan->corpus);
    report->options_differ = true;
    return compiler;
}

/* Returns the name of the earlier run, as a list of one. */
static string_list execute_pair(const struct report *report, struct run_plan *before,
                                struct run_plan *after, const char *topic)
{
    struct arena *arena = after->context->arena;
    if (after->naming.name) {
        before->naming.name = arena_format(arena, "%s-before", after->naming.name);
    } else {
        before->naming =
            (struct run_naming){arena_format(arena, "without-%s", topic), NAME_IS_A_HINT};
        after->naming = (struct run_naming){arena_format(arena, "with-%s", topic), NAME_IS_A_HINT};
    }
    run_plan_execute(before);
    const char *name = report_earlier_runs(report, before->runs);
    run_plan_execute(after);
    compile_time_measure(before, after);
    return STRINGS(arena, name);
}

int experiment_without(struct run_plan *plan, struct report *report, string_list names)
{
    struct arena *arena = plan->context->arena;
    plan->compiler = current_genc(plan, report);
    for (uint32_t i = 0; i < names.count; i++)
        if (strings_contain(plan->compiler.settings.skips, names.items[i]))
            refuse(arena,
                   "--skip %s leaves it out of both runs, so --without has nothing to measure",
                   names.items[i]);
    struct run_plan before = *plan;
    before.compiler.settings.skips = joined(arena, plan->compiler.settings.skips, names);
    string_list earlier = execute_pair(report, &before, plan, strings_join(arena, names, "+"));
    return report_print(report, "compare", earlier, plan, NULL);
}

/* Prints the proof or the counter-example, and returns whether the rule holds. */
static bool prove(const struct report *report, const struct compiler *compiler, const char *rule)
{
    const struct run_context *context = report->context;
    struct process_command command = {.arguments =
                                          STRINGS(context->arena, compiler->genc, "--prove", rule)};
    struct process_result outcome = process_capture(context->runtime, &command);
    /* A rule that could not be read has no finding; one that ran out of time has. */
    if (outcome.status > EXIT_FAULT_FOUND && !*outcome.output)
        refuse(context->arena, "%s", *outcome.errors ? outcome.errors : "the prover crashed");
    fprintf(stderr, "%s%s", outcome.errors, *outcome.errors ? "\n" : "");
    fprintf(report->remarks, "%s\n", outcome.output);
    return outcome.status == EXIT_DONE;
}

static void print_firings(const struct report *report, int64_t before, int64_t after)
{
    const struct run_context *context = report->context;
    const char *gpu = run_gpu(context->database, after);
    sqlite3_stmt *query =
        QUERY(context->database,
              "SELECT rule, count FROM rule_firings WHERE run = ? AND rule NOT IN "
              "(SELECT rule FROM rule_firings WHERE run = ?)",
              INTEGER(after), INTEGER(before));
    while (database_next_row(context->database, query)) {
        int64_t count = sqlite3_column_int64(query, 1);
        fprintf(report->remarks, "%s fired %" PRId64 " time%s%s%s\n",
                database_column_text(query, 0), count, string_plural(count), gpu ? " on " : "",
                gpu ? gpu : "");
    }
}

int experiment_try_rules(struct run_plan *plan, struct report *report, string_list rules)
{
    struct arena *arena = plan->context->arena;
    plan->compiler = current_genc(plan, report);
    const char *warning = NULL;
    for (uint32_t i = 0; i < rules.count; i++)
        if (!prove(report, &plan->compiler, rules.items[i]))
            warning =
                "WARNING: the rule is NOT PROVED, so a shader that it helps may be miscompiled.";
    if (warning)
        fprintf(report->remarks, "%s\n", warning);

    struct run_plan before = *plan;
    plan->compiler.settings.rules = joined(arena, before.compiler.settings.rules, rules);
    compiler_check_settings(plan->context->runtime, &plan->compiler);
    const char *name = rules.items[0] + strspn(rules.items[0], " ~");
    string_list earlier =
        execute_pair(report, &before, plan, arena_string(arena, name, strcspn(name, ": (")));
    for (uint32_t i = 0; i < plan->runs.count; i++)
        print_firings(report, before.runs.items[i], plan->runs.items[i]);
    fputc('\n', report->remarks);
    return report_print(report, "compare", earlier, plan, warning);
}
