/* What got worse between two runs, and whether a third run shows it too. */
#ifndef HARNESS_HISTORY_REGRESSIONS_H
#define HARNESS_HISTORY_REGRESSIONS_H

#include "harness/store/runs.h"

#include <stdio.h>

/* One way in which one shader or program is worse at the bad end. Most serious kind first. */
struct regression {
    enum { REGRESSION_WRONG, REGRESSION_FAILS, REGRESSION_HURT, REGRESSION_LOST } kind;
    uint32_t gpu; /* Its place in the list of GPUs; 0 if there is none. */
    int64_t program, shader;
    const char *path; /* Of the program, within the corpus. */
    const char *name; /* Of the shader, or else the program. */
};

typedef LIST(struct regression) regression_list;

/* The measure that is followed, on one GPU. */
struct regression_metric {
    struct database *database;
    const char *name;
    const char *spellings; /* A JSON list: drivers rename measures, and APIs differ. */
    bool higher_is_better;
    bool programs_vary; /* The commits are the shaders', so a program that is absent is no fault. */
};

/* FOUND_NOTHING: the run cannot tell, as when the shader does not compile in it. */
enum regression_finding { FOUND_GOOD, FOUND_BAD, FOUND_NOTHING, FINDING_COUNT };

/* Refuses a measure that the run lacks, naming those that it has. */
struct regression_metric regression_metric_for(struct runtime *runtime, struct database *database,
                                               const char *name, int64_t run);

/* Refuses if no shader of the run has the measure. */
void regression_require_metric(const struct regression_metric *metric, int64_t run);

/* For versions of the shaders: finds what the good run's programs are called in another run. It
 * must be told of each run before any function below is, and of the good run too. */
void regressions_follow_names(struct runtime *runtime, struct database *database, int64_t good_run,
                              int64_t run);

/* The regression with the ids and names that its program and shader have in this run. */
struct regression regression_as_in(const struct regression_metric *metric,
                                   const struct regression *regression, int64_t run);

/* Adds to the list. */
void regressions_find(const struct regression_metric *metric, uint32_t gpu, int64_t good_run,
                      int64_t bad_run, regression_list *regressions);

/* Whether `run` has the regression and `baseline` has not. A run of 0 tells nothing. */
enum regression_finding regression_in(const struct regression_metric *metric,
                                      const struct regression *regression, int64_t baseline,
                                      int64_t run);

/* Sorts them, the worst first, and prints a line for each. */
void regressions_print(const struct regression_metric *metric, regression_list regressions,
                       int64_t before, int64_t after, FILE *output);

#endif
