/* What the two destinations of results have in common. Each embeds this as its first member. */
#ifndef WORKER_SINK_H
#define WORKER_SINK_H

#include "worker/worker.h"

struct result_sink {
    bool (*begin)(struct result_sink *sink, const char *suffix);
    void (*finish)(struct result_sink *sink, const struct program_result *result);
};

#endif
