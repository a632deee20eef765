/* Which git repository the revisions of `--against`, `--shaders-against` and `bisect` belong to. */
#ifndef HARNESS_HISTORY_REPOSITORY_H
#define HARNESS_HISTORY_REPOSITORY_H

#include "harness/history/history_options.h"
#include "harness/pool/run_context.h"

/* The top of the compiler's work tree. Refuses if there is none, or if the user may well mean the
 * `revisions` as versions of their shaders, which would not be measured. */
const char *repository_find(const struct run_context *context,
                            const struct history_options *options, const struct corpus *corpus,
                            string_list revisions);

/* The top of the shaders' work tree, with links resolved. Refuses if there is none. */
const char *repository_of_shaders(const struct run_context *context,
                                  const struct history_options *options,
                                  const struct corpus *corpus);

/* The `default_path` of shaders whose commits are compared. Our own never change with the user's.
 */
const char *repository_default_shaders(const struct run_context *context);

/* Whether the two ends of a bisect are commits of the shaders, and not of the compiler. */
bool repository_bisects_shaders(const struct run_context *context,
                                const struct history_options *options, const struct corpus *corpus,
                                string_list ends);

#endif
