/* The forms of `run` that make several runs and report on them. Each returns the exit status. */
#ifndef HARNESS_HISTORY_EXPERIMENT_H
#define HARNESS_HISTORY_EXPERIMENT_H

#include "harness/pool/run_plan.h"

/* `plan` has the job, the corpus, and the name that the user gave the last run, if any. */
int experiment_without(struct run_plan *plan);
int experiment_try_rules(struct run_plan *plan);
int experiment_against(struct run_plan *plan);

/* Refuses now the options that a report would refuse after the runs. The names of measures can be
 * checked only against a build of `genc`; `compiler` may be NULL. */
void check_report_options(const struct run_context *context, const struct compiler *compiler,
                          string_list options);

/* Ends any form of `run`: the log, what went wrong, and the closing line on `closing`. */
struct run_summary run_plan_conclude(const struct run_plan *plan, FILE *closing);

/* With `--check`, prints the last line. Returns the exit status. */
int run_plan_verdict(const struct run_plan *plan, const struct run_summary *summary, FILE *output);

#endif
