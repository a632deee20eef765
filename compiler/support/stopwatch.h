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

enum { STOPWATCH_MAX_PASSES = 32, STOPWATCH_LONG_LAP_NANOSECONDS = 100000 };

/* Measures a thread's CPU time from lap to lap. That clock takes a system call, which costs more
 * than many passes do. So a short lap is read from the wall clock, which needs none: in so short a
 * time the thread has hardly ever waited. All zeros is a clock whose first lap means nothing. */
struct lap_clock {
    uint64_t wall, cpu;
};

struct stopwatch_pass {
    uint64_t nanoseconds, runs, changes;
};

struct stopwatch {
    struct lap_clock clock;
    uint64_t nanoseconds[STEP_COUNT];
    struct stopwatch_pass back_end[STOPWATCH_MAX_PASSES]; /* By the pass's number. */
};

static inline uint64_t stopwatch_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t stopwatch_now(void)
{
    return stopwatch_read(CLOCK_THREAD_CPUTIME_ID);
}

/* The CPU time of all our threads, for a driver that compiles on threads of its own. */
static inline double stopwatch_process_seconds(void)
{
    return (double)stopwatch_read(CLOCK_PROCESS_CPUTIME_ID) / 1e9;
}

/* The nanoseconds since the last call. */
static inline uint64_t lap_clock_lap(struct lap_clock *clock)
{
    struct lap_clock last = *clock;
    clock->wall = stopwatch_read(CLOCK_MONOTONIC);
    clock->cpu += clock->wall - last.wall;
    if (clock->wall - last.wall > STOPWATCH_LONG_LAP_NANOSECONDS) {
        clock->cpu = stopwatch_now();
        clock->wall = stopwatch_read(CLOCK_MONOTONIC);
    }
    return clock->cpu > last.cpu ? clock->cpu - last.cpu : 0;
}

/* Charges the time since the last lap to `step`, and returns it. A NULL stopwatch costs nothing. */
static inline uint64_t stopwatch_lap(struct stopwatch *stopwatch, enum step step)
{
    if (!stopwatch)
        return 0;
    uint64_t nanoseconds = lap_clock_lap(&stopwatch->clock);
    stopwatch->nanoseconds[step] += nanoseconds;
    return nanoseconds;
}

#endif
