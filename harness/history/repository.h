/* Which git repository the revisions of `--against` and `bisect` belong to. */
#ifndef HARNESS_HISTORY_REPOSITORY_H
#define HARNESS_HISTORY_REPOSITORY_H

#include "harness/history/history_options.h"
#include "harness/pool/run_context.h"

/* The top of the compiler's work tree. Refuses if there is none, or if the user may well mean the
 * `revisions` as versions of their shaders, which would not be measured. */
const char *repository_find(const struct run_context *context,
                            const struct history_options *options, const struct corpus *corpus,
                            string_list revisions);

#endif
