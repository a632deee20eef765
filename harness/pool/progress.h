/* A progress bar on standard error, shown only on a terminal. */
#ifndef HARNESS_POOL_PROGRESS_H
#define HARNESS_POOL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *label;
    uint32_t files_done, file_count;
    uint64_t pipelines_done, pipeline_count; /* Of the archives that have been opened. */
    uint64_t work_done, work;                /* In any unit that is about proportional to time. */
    double started, drawn;
    bool enabled, colour, visible;
};

struct progress progress_start(const char *label);

/* Cheap to call often: it draws a few times a second. */
void progress_draw(struct progress *progress);

/* Clears the bar's line, for a message or for good. */
void progress_hide(struct progress *progress);

#endif
