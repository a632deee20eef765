/* `genc --time`: a table for all the files, or from a worker, the times of each program. */
#include "genc/times.h"

#include "intel/intel.h"

#include <inttypes.h>

static const char *const step_names[STEP_COUNT] = {
#define X(constant, name) name,
    STEP_TABLE(X)
#undef X
};

static void print_back_end_times(const struct stopwatch_pass *passes)
{
    uint64_t total = 0;
    for (unsigned pass = 0; pass < intel_pass_count(); pass++)
        total += passes[pass].nanoseconds;
    fprintf(stderr, "\n%-20s %10s %7s %9s %9s\n", "back-end pass", "ms", "share", "runs",
            "changes");
    for (unsigned pass = 0; pass < intel_pass_count(); pass++) {
        double nanoseconds = (double)passes[pass].nanoseconds;
        fprintf(stderr, "%-20s %10.2f %6.1f%% %9" PRIu64 " %9" PRIu64 "\n", intel_pass_name(pass),
                nanoseconds / 1e6, 100 * nanoseconds / (double)MAX(total, 1), passes[pass].runs,
                passes[pass].changes);
    }
    fprintf(stderr, "%-20s %10.2f\n", "back-end passes", (double)total / 1e6);
}

void genc_print_times(const struct genc_session *session)
{
    const uint64_t *times = session->stopwatch.nanoseconds;
    uint64_t total = 1;
    for (unsigned step = 0; step < STEP_COUNT; step++)
        total += times[step];
    fprintf(stderr, "%-20s %10s %7s\n", "step", "ms", "share");
    for (unsigned step = 0; step < STEP_COUNT; step++)
        fprintf(stderr, "%-20s %10.2f %6.1f%%\n", step_names[step], (double)times[step] / 1e6,
                100.0 * (double)times[step] / (double)total);
    fprintf(stderr, "%-20s %10.2f\n\n", "total", (double)total / 1e6);
    pass_print_times(stderr, &session->pass_times);
    print_back_end_times(session->stopwatch.back_end);
}

typedef LIST(struct pass_time) pass_time_list;

static int64_t add_time(struct arena *arena, pass_time_list *times, const char *name,
                        int64_t nanoseconds)
{
    if (nanoseconds > 0)
        *APPEND(arena, *times) = (struct pass_time){name, (double)nanoseconds / 1e9};
    return nanoseconds;
}

void genc_take_times(struct arena *arena, struct genc_session *session,
                     struct program_result *result)
{
    struct stopwatch *stopwatch = &session->stopwatch;
    int64_t steps[STEP_COUNT];
    for (unsigned step = 0; step < STEP_COUNT; step++)
        steps[step] = (int64_t)stopwatch->nanoseconds[step];
    /* What is in no pass goes by the name of its step. In the back end, only encoding has any. */
    for (unsigned step = STEP_SELECT; step < STEP_ENCODE; step++)
        steps[STEP_ENCODE] += steps[step];
    pass_time_list times = {0};
    for (unsigned pass = 0; pass < pass_count(); pass++)
        steps[STEP_OPTIMISE] -= add_time(arena, &times, pass_name(pass),
                                         (int64_t)session->pass_times.nanoseconds[pass]);
    for (unsigned pass = 0; pass < intel_pass_count(); pass++)
        steps[STEP_ENCODE] -= add_time(arena, &times, intel_pass_name(pass),
                                       (int64_t)stopwatch->back_end[pass].nanoseconds);
    static const enum step timed[] = {STEP_TRANSLATE, STEP_OPTIMISE, STEP_ENCODE, STEP_MEASURE};
    for (unsigned at = 0; at < ARRAY_LENGTH(timed); at++)
        add_time(arena, &times, step_names[timed[at]], steps[timed[at]]);
    result->times = times.items;
    result->time_count = times.count;
    *stopwatch = (struct stopwatch){.clock = stopwatch->clock};
    session->pass_times = (struct pass_times){0};
}
