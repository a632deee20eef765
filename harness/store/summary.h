/* What became of a run's programs: its counts, its closing lines and its exit status. */
#ifndef HARNESS_STORE_SUMMARY_H
#define HARNESS_STORE_SUMMARY_H

#include "harness/store/runs.h"

#include <stdio.h>

struct run_summary {
    int64_t compiled, refused, crashed, timed_out, shaders;
    int64_t right, wrong, unchecked, reached, reachable;
    bool found_nothing; /* It was given files, and no shader came of them. */
    bool unclean_exit;  /* A worker failed after its last program, as on a leak report. */
};

struct run_summary run_summary_read(struct database *database, int64_t run);
enum exit_status run_summary_status(const struct run_summary *summary);

/* Each failed program and wrong shader, with its message. */
void run_summary_print_faults(struct database *database, int64_t run, FILE *output);

/* The same, with a last line for all but a refusal, unless `hint` gives NULL. `stage` is empty
 * unless the program is wrong in several. */
typedef const char *run_fault_hint(void *context, const char *program, const char *stage);
void run_summary_print_hinted_faults(struct database *database, int64_t run, run_fault_hint *hint,
                                     void *context, FILE *output);

/* Each run's closing lines: the counts, the files that were skipped, and what `--check` covered.
 * Returns a summary that has only the faults, of all the runs together. */
struct run_summary run_summary_print_each(struct database *database, run_list runs, FILE *output);

/* The last line of a run with `--check`. */
void run_summary_print_wrong_count(struct database *database, int64_t run,
                                   const struct run_summary *summary, FILE *output);

#endif
