/* `run --only-changed BEFORE AFTER`: splits a corpus by whether two runs differ on each file. */
#ifndef HARNESS_STORE_ONLY_CHANGED_H
#define HARNESS_STORE_ONLY_CHANGED_H

#include "harness/pool/run_context.h"

struct only_changed_parts {
    struct corpus changed, left_out;
};

/* `changed` is empty only if nothing differs within the paths that were asked for. */
struct only_changed_parts only_changed_split(const struct run_context *context);

#endif
