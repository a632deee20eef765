/* Checks a report's options before the runs, and prints it after them. Standard output has the
 * report and nothing that would spoil it; the runs' closing lines go to standard error. */
#include "harness/history/report.h"

#include "harness/corpus/suffix.h"
#include "harness/pool/gpus.h"
#include "harness/system/files.h"
#include "harness/system/python.h"

enum { SAMPLE_FILES = 16 };

static const char checker[] = "harness.history.check_report";

static struct report prepare(const struct run_context *context, string_list arguments, bool one_run)
{
    struct report report = {context, arguments, .remarks = stdout};
    if (!arguments.count)
        return report;
    string_list words = STRINGS(context->arena, one_run ? "--one-run" : NULL);
    ADD_STRINGS(context->arena, &words, "--");
    strings_extend(context->arena, &words, arguments);
    const char *answer = python_ask(context->runtime, checker, words);
    const char *output = strchrnul(answer, '\n');
    const char *facts = arena_string(context->arena, answer, output - answer);
    report.output = *output ? output + 1 : NULL;
    report.remarks = strstr(facts, "exclusive") ? stderr : stdout;
    report.names = strstr(facts, "uncommon") ? REPORT_NAMES_UNCOMMON
                   : strstr(facts, "common") ? REPORT_NAMES_COMMON
                                             : REPORT_NAMES_NONE;
    return report;
}

struct report report_prepare(const struct run_context *context, string_list arguments)
{
    return prepare(context, arguments, false);
}

struct report report_prepare_one_run(const struct run_context *context, string_list arguments)
{
    return prepare(context, arguments, true);
}

/* The builds of genc are kept, so an early one costs nothing. Another compiler's is replaced by the
 * next. */
bool report_wants_compiler(const struct report *report, const struct compiler_settings *settings)
{
    return compiler_is_genc(settings) ? report->names != REPORT_NAMES_NONE
                                      : report->names == REPORT_NAMES_UNCOMMON;
}

static void add_each(struct arena *arena, string_list *words, const char *option,
                     string_list values)
{
    for (uint32_t i = 0; i < values.count; i++)
        *APPEND(arena, *words) = arena_format(arena, "%s=%s", option, values.items[i]);
}

/* Each GPU, and each API, has a driver with measures of its own. */
static void add_drivers(struct arena *arena, string_list *words,
                        const struct compiler_settings *settings, const struct corpus *corpus)
{
    string_list gpus = gpus_listed(arena, settings);
    for (uint32_t i = 0; i < gpus.count; i++)
        add_each(arena, words, "--gpu", STRINGS(arena, gpus_plain_name(gpus.items[i])));
    bool only_opengl = true;
    for (uint32_t i = 0; i < corpus->files.count; i++)
        only_opengl &= suffix_is(corpus->files.items[i].file_name, ".shader_test");
    if (!only_opengl)
        ADD_STRINGS(arena, words, "--vulkan");
}

void report_check_names(struct report *report, const struct compiler *compiler,
                        const struct corpus *corpus)
{
    const struct run_context *context = report->context;
    struct arena *arena = context->arena;
    bool foreign = compiler->settings.command;
    /* A sample could not show that such a compiler lacks a common measure. */
    if (report->names == REPORT_NAMES_NONE || (foreign && report->names == REPORT_NAMES_COMMON))
        return;
    /* Nor could one compiler speak for the others of a list. */
    if (gpus_are_mixed(arena, &compiler->settings))
        return;
    struct compiler first = gpus_compiler_for(arena, compiler, 0);
    struct process_command command = compiler_log_command(context->runtime, &first);
    string_list words =
        STRINGS(arena, arena_format(arena, "--timeout=%g", context->options->limits.seconds));
    add_each(arena, &words, "--word", command.arguments);
    add_each(arena, &words, "--env", command.environment);
    add_each(arena, &words, "--folder", STRINGS(arena, command.folder));
    if (compiler->settings.driver)
        add_drivers(arena, &words, &compiler->settings, corpus);
    /* It may read only one kind of input, so it is tried on some of the user's own. */
    uint32_t stride = corpus->files.count / SAMPLE_FILES + 1;
    for (uint32_t i = 0; foreign && i < corpus->files.count; i += stride)
        add_each(arena, &words, "--sample",
                 STRINGS(arena, path_join(arena, corpus->root, corpus->files.items[i].file_name)));
    ADD_STRINGS(arena, &words, "--");
    strings_extend(arena, &words, report->arguments);
    python_ask(context->runtime, checker, words);
    report->names = REPORT_NAMES_NONE;
}

const char *report_earlier_runs(const struct report *report, run_list runs)
{
    struct database *database = report->context->database;
    run_summary_print_each(database, runs, stderr);
    return run_group_name(database, runs.items[0]);
}

/* With no baseline there is no verdict, though the report says which programs began to compile. */
static int baseline_status(struct database *database, const char *name)
{
    int status = EXIT_DONE;
    run_list runs = runs_require(database, name);
    for (uint32_t i = 0; i < runs.count; i++) {
        struct run_summary summary = run_summary_read(database, runs.items[i]);
        bool had_no_shaders_yet =
            !summary.found_nothing && run_property(database, runs.items[i], "shaders of");
        if (summary.compiled || had_no_shaders_yet)
            continue;
        fprintf(stderr, "shaderstat: no program compiled in '%s', so nothing was compared\n",
                run_name(database, runs.items[i]));
        status = EXIT_CANNOT;
    }
    return status;
}

/* Runs one of the commands of reports/ on these runs, and returns its exit status. */
static int run_command(const struct report *report, const char *command, string_list earlier_runs,
                       const struct run_plan *last)
{
    const struct run_context *context = report->context;
    struct arena *arena = context->arena;
    string_list words =
        STRINGS(arena, command, arena_format(arena, "--db=%s", context->database->path));
    strings_extend(arena, &words, report->arguments);
    if (report->options_differ)
        ADD_STRINGS(arena, &words, "--options-may-differ");
    ADD_STRINGS(arena, &words, "--");
    strings_extend(arena, &words, earlier_runs);
    ADD_STRINGS(arena, &words,
                last->runs.count > 1 ? run_group_name(context->database, last->runs.items[0])
                                     : run_name(context->database, last->runs.items[0]));
    struct process_command python = python_command(context->runtime, "reports", words);
    return process_run(context->runtime, &python);
}

int report_one_run(const struct report *report, const struct run_plan *plan)
{
    struct run_summary summary = run_plan_conclude(plan, stdout);
    int status = report->arguments.count ? run_command(report, "budgets", (string_list){0}, plan)
                                         : EXIT_DONE;
    int run_status = run_plan_verdict(plan, &summary, stdout);
    return MIN(MAX(status, run_status), EXIT_CANNOT);
}

int report_print(const struct report *report, const char *command, string_list earlier_runs,
                 const struct run_plan *last, const char *warning)
{
    const struct run_context *context = report->context;
    struct run_summary summary = run_plan_conclude(last, stderr);
    int report_status = run_command(report, command, earlier_runs, last);
    if (warning)
        fprintf(report->remarks, "\n%s\n", warning);
    int run_status = run_plan_verdict(last, &summary, report->remarks);
    int earlier_status = baseline_status(context->database, earlier_runs.items[0]);
    return MIN(MAX(report_status, MAX(run_status, earlier_status)), EXIT_CANNOT);
}
