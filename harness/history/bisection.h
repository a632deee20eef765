/* The state of a bisect, which its search and its answer share. */
#ifndef HARNESS_HISTORY_BISECTION_H
#define HARNESS_HISTORY_BISECTION_H

#include "harness/history/build_cache.h"
#include "harness/history/regressions.h"
#include "harness/history/shaders/versions.h"

struct measured {
    const char *commit;
    run_list runs; /* One for each GPU; none if it does not build. */
};

/* Shaders that are known to have gone bad after `goods`, and by `bad`. */
struct search {
    regression_list regressions;
    const char *origin; /* The commit that they are judged against. */
    string_list goods, skipped;
    const char *bad;
    uint32_t misses; /* Commits in a row that could not be judged. */
};

struct culprit {
    string_list commits; /* Newest first. Several, if skipped commits hide the answer. */
    regression_list regressions;
    long depth; /* How many ancestors it has; sorting by it puts older commits first. */
};

struct bisection {
    struct run_context *context;
    const struct history_options *options;
    const char *repository;
    struct shader_history *shaders; /* If they are what is bisected; else the compiler is, */
    struct build_cache cache;       /* and is built here. */
    struct run_plan plan;
    struct regression_metric *metrics; /* One for each GPU. */
    uint32_t gpu_count;
    const char *good, *bad;
    LIST(struct measured) measured;
    LIST(struct search) searches;
    LIST(struct culprit) culprits;
};

#define TRY_GIT_IN_REPOSITORY(bisection, ...) \
    TRY_GIT((bisection)->context->runtime, (bisection)->repository, __VA_ARGS__)

/* Measures a commit, unless it has been. Empty if it cannot be; an end of the range must. */
run_list bisection_runs(struct bisection *bisection, const char *commit);

/* Prints the culprits, oldest first, and returns the exit status. */
int bisection_print_answer(struct bisection *bisection);

#endif
