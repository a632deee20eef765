/* What got worse between two runs, and whether a third run shows it too. */
#ifndef HARNESS_HISTORY_REGRESSIONS_H
#define HARNESS_HISTORY_REGRESSIONS_H

#include "harness/store/runs.h"

/* One way in which one shader or program is worse at the bad end. The gravest comes first. */
struct regression {
    enum { REGRESSION_WRONG, REGRESSION_FAILS, REGRESSION_HURT, REGRESSION_LOST } kind;
    int64_t program, shader;
    const char *path; /* Of the program, within the corpus. */
    const char *name; /* Of the shader, or else the program. */
};

typedef LIST(struct regression) regression_list;

/* The measure that is followed. */
struct metric {
    struct database *database;
    const char *name;
    int64_t measure;
    bool higher_is_better;
};

enum finding { FOUND_GOOD, FOUND_BAD, FOUND_NOTHING, FINDING_COUNT };

/* Refuses a measure that the run lacks, naming those that it has. */
struct metric metric_for(struct database *database, const char *name, int64_t run);

/* Refuses if no shader of the run has the measure. */
void require_metric(const struct metric *metric, int64_t run);

regression_list find_regressions(const struct metric *metric, int64_t good_run, int64_t bad_run);

/* Whether `run` has the regression and `baseline` has not. A run of 0 tells nothing. */
enum finding regression_in(const struct metric *metric, const struct regression *regression,
                           int64_t baseline, int64_t run);

/* Sorts them, the worst first, and prints a line for each. */
void print_regressions(const struct metric *metric, regression_list regressions, int64_t before,
                       int64_t after);

#endif
