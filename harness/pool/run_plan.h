/* One compiler on one corpus, into one stored run. */
#ifndef HARNESS_POOL_RUN_PLAN_H
#define HARNESS_POOL_RUN_PLAN_H

#include "harness/pool/run_context.h"
#include "harness/store/runs.h"
#include "harness/store/summary.h"

struct run_plan {
    struct run_context *context;
    struct compiler compiler;
    struct corpus corpus;   /* What is compiled: with `--shard`, one part. */
    uint64_t corpus_hash;   /* Of all the parts. */
    struct corpus left_out; /* The files that `--only-changed` passed over. */
    struct run_naming naming;
    const char *reuse_key; /* Set if the compiler is exactly some commit's. */

    int64_t run;               /* An unfinished run to go on with, or 0. Afterwards, the run. */
    bool compiler_is_unusable; /* Says why `run_plan_execute` refused. */
};

/* Refuses if the run cannot be finished. What was compiled by then is kept. */
void run_plan_execute(struct run_plan *plan);

/* Ends any form of `run`: the log, what went wrong, and the closing line on `closing`. */
struct run_summary run_plan_conclude(const struct run_plan *plan, FILE *closing);

/* With `--check`, prints the last line. Returns the exit status. */
int run_plan_verdict(const struct run_plan *plan, const struct run_summary *summary, FILE *output);

/* The arguments that would start an unfinished run again, and the folder that they start from.
 * The list is empty for a run that only the command that began it can finish. */
string_list run_plan_stored_arguments(struct database *database, int64_t run, const char **folder);

#endif
