/* One compiler on one corpus, into one stored run, or one for each GPU of a list. */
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
    const char *reuse_key; /* Set if the compiler is exactly some commit's, or the shaders are. */
    struct {
        const char *version; /* A commit or "work tree", if versions of them are compared. */
        uint64_t command_id; /* The same for all the runs of one command, and for no others. */
        const struct corpus *committed; /* If the runs are not of `corpus`, but of a commit's. */
    } shaders;

    run_list runs;                /* Unfinished ones to go on with, if any. Afterwards, the runs. */
    bool compiler_is_unusable;    /* Says why `run_plan_execute` refused. */
    string_list report_arguments; /* The budgets as typed, which --resume recalls. */
};

/* Whether stored runs are one for each GPU that the options name, and in their order. */
bool run_plan_fits(const struct run_plan *plan, run_list runs);

/* Refuses if the run cannot be finished. What was compiled by then is kept. */
void run_plan_execute(struct run_plan *plan);

/* The files of `--log`: none, one, or NAME@GPU.EXTENSION for each GPU of a list. */
string_list run_plan_logs(const struct run_plan *plan);

/* Ends any form of `run`: the logs, what went wrong, and the closing lines on `closing`. Returns
 * the faults of all the runs. */
struct run_summary run_plan_conclude(const struct run_plan *plan, FILE *closing);

/* With `--check`, prints the last line. Returns the exit status. */
int run_plan_verdict(const struct run_plan *plan, const struct run_summary *summary, FILE *output);

#endif
