/* Where the compiler's time goes, for `genc --time`. The optimiser keeps its passes' times itself.
 */
#ifndef SUPPORT_STOPWATCH_H
#define SUPPORT_STOPWATCH_H

#include <stdint.h>
#include <time.h>

#define STEP_TABLE(X)         \
    X(READ, "read")           \
    X(TRANSLATE, "translate") \
    X(OPTIMISE, "optimise")   \
    X(SELECT, "select")       \
    X(COALESCE, "coalesce")   \
    X(SCHEDULE, "schedule")   \
    X(ALLOCATE, "allocate")   \
    X(ENCODE, "encode")       \
    X(MEASURE, "measure")     \
    X(CHECK, "check")         \
    X(REPORT, "report")

enum step {
#define X(constant, name) STEP_##constant,
    STEP_TABLE(X)
#undef X
        STEP_COUNT
};

enum { STOPWATCH_MAX_PASSES = 32 };

struct stopwatch_pass {
    uint64_t nanoseconds, runs, changes;
};

struct stopwatch {
    uint64_t last, nanoseconds[STEP_COUNT];
    struct stopwatch_pass back_end[STOPWATCH_MAX_PASSES]; /* By the pass's number. */
};

static inline uint64_t stopwatch_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Charges the time since the last lap to `step`. A NULL stopwatch costs nothing. */
static inline void stopwatch_lap(struct stopwatch *stopwatch, enum step step)
{
    if (!stopwatch)
        return;
    uint64_t now = stopwatch_now();
    stopwatch->nanoseconds[step] += now - stopwatch->last;
    stopwatch->last = now;
}

#endif
