/* The forms of `run` that make several runs and report on them. Each returns the exit status. */
#ifndef HARNESS_HISTORY_EXPERIMENT_H
#define HARNESS_HISTORY_EXPERIMENT_H

#include "harness/history/history_options.h"
#include "harness/history/report.h"

/* `plan` has the context, the corpus, and the name that the user gave the last run, if any. */
int experiment_without(struct run_plan *plan, struct report *report, string_list names);
int experiment_try_rules(struct run_plan *plan, struct report *report, string_list rules);
int experiment_against(struct run_plan *plan, struct report *report,
                       const struct history_options *options);

#endif
