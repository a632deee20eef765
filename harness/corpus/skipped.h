/* Says what a search for shaders has passed over. */
#ifndef HARNESS_CORPUS_SKIPPED_H
#define HARNESS_CORPUS_SKIPPED_H

#include "harness/system/runtime.h"

struct skipped {
    string_list files;          /* Their names, without a folder. */
    string_list hidden_folders; /* Their paths. */
};

/* One line, such as "skipped 14 files: 12 .glsl, 2 .txt", or NULL if there is nothing to say. */
const char *skipped_describe(struct arena *arena, const struct skipped *skipped);

#endif
