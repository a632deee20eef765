/* `run --only-changed BEFORE AFTER`: splits a corpus by whether two runs differ on each file. */
#ifndef HARNESS_STORE_ONLY_CHANGED_H
#define HARNESS_STORE_ONLY_CHANGED_H

#include "harness/corpus/corpus.h"
#include "harness/store/database.h"

struct only_changed_parts {
    struct corpus changed, left_out;
};

/* `names` are of two runs, or of two groups: then a file that differs on any GPU is changed. With
 * no paths, the corpus is that of the later one, and with no settings, so are they. `changed` is
 * empty only if nothing differs within it. */
struct only_changed_parts only_changed_split(struct runtime *runtime, struct database *database,
                                             string_list names, struct corpus_request request);

#endif
