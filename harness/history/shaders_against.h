/* `run --shaders-against`. */
#ifndef HARNESS_HISTORY_SHADERS_AGAINST_H
#define HARNESS_HISTORY_SHADERS_AGAINST_H

#include "harness/history/history_options.h"
#include "harness/history/report.h"

/* `plan` has the context, the corpus with its hash, and the name that the user gave the last run,
 * if any. Returns the exit status. */
int shaders_against(const struct run_plan *plan, struct report *report,
                    const struct history_options *options);

#endif
