/* The report that ends a run with `--without`, `--try-rule` or `--against`. Its options belong to
 * reports/command_line.py, and are passed on unread; check_report.py says what we need to know. */
#ifndef HARNESS_HISTORY_REPORT_H
#define HARNESS_HISTORY_REPORT_H

#include "harness/pool/run_plan.h"

struct report {
    const struct run_context *context;
    string_list arguments;
    const char *output; /* The file that it goes to, or NULL. */
    FILE *remarks;      /* Where a line can go with it: standard error, if it would spoil it. */
    /* The measures and the stage that the options name, and that are still to be checked. */
    enum { REPORT_NAMES_NONE, REPORT_NAMES_COMMON, REPORT_NAMES_UNCOMMON } names;
    bool options_differ; /* On purpose, so that the report need not warn of it. */
};

/* Refuses whatever is wrong with the options no matter what the compiler is. */
struct report report_prepare(const struct run_context *context, string_list arguments);

/* The same for a run that is compared with none, and so takes only the options of budgets. */
struct report report_prepare_one_run(const struct run_context *context, string_list arguments);

/* Refuses a measure or a stage that this compiler does not have, as far as a few shaders tell. */
void report_check_names(struct report *report, const struct compiler *compiler,
                        const struct corpus *corpus);

/* Whether `report_check_names` is worth a build of the compiler that is not needed otherwise. */
bool report_wants_compiler(const struct report *report, const struct compiler_settings *settings);

/* Prints the closing lines of runs other than the last, and returns the name that they share. */
const char *report_earlier_runs(const struct report *report, run_list runs);

/* `command` is "compare" or "series", and `warning` may be NULL. Returns the exit status of the
 * last run or of the report, whichever is worse. */
int report_print(const struct report *report, const char *command, string_list earlier_runs,
                 const struct run_plan *last, const char *warning);

/* Ends a run that is compared with none, by holding it to its budgets. Returns the exit status. */
int report_one_run(const struct report *report, const struct run_plan *plan);

#endif
