/* What the two destinations of results have in common. Each embeds this as its first member. */
#ifndef HARNESS_WORKERS_SINK_H
#define HARNESS_WORKERS_SINK_H

#include "harness/workers/worker.h"

struct result_sink {
    bool (*begin)(struct result_sink *sink, const char *suffix);
    void (*finish)(struct result_sink *sink, const struct program_result *result);
};

#endif
