/* The forms of `run` that make several runs and report on them. Each returns the exit status. */
#ifndef HARNESS_HISTORY_EXPERIMENT_H
#define HARNESS_HISTORY_EXPERIMENT_H

#include "harness/pool/run_plan.h"

/* `plan` has the job, the corpus, and the name that the user gave the last run, if any. */
int experiment_without(struct measuring *plan);
int experiment_try_rules(struct measuring *plan);
int experiment_against(struct measuring *plan);

/* Refuses now the options that a report would refuse after the runs. The names of measures can be
 * checked only against a build of `genc`; `compiler` may be NULL. */
void check_report_options(const struct job *job, const struct compiler *compiler,
                          string_list options);

/* Ends any form of `run`: the log, what went wrong, and the closing line on `closing`. */
struct tally conclude_run(const struct measuring *measuring, FILE *closing);

/* With `--check`, prints the last line. Returns the exit status. */
int final_verdict(const struct measuring *measuring, const struct tally *tally, FILE *output);

#endif
