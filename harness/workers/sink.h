/* What the two destinations of results have in common. Each embeds this as its first member. */
#ifndef HARNESS_WORKERS_SINK_H
#define HARNESS_WORKERS_SINK_H

#include "harness/workers/worker.h"

struct result_sink {
    struct program_range (*range)(struct result_sink *sink, uint32_t program_count);
    bool (*begin)(struct result_sink *sink, const char *suffix);
    void (*describe)(struct result_sink *sink, const struct measure_description *description);
    void (*finish)(struct result_sink *sink, const struct program_result *result);
    void (*stop)(struct result_sink *sink, const char *reason);
};

#endif
