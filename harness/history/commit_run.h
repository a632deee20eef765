/* Measures a commit, or finds that it has been measured. */
#ifndef HARNESS_HISTORY_COMMIT_RUN_H
#define HARNESS_HISTORY_COMMIT_RUN_H

#include "harness/history/build_cache.h"
#include "harness/pool/run_plan.h"

/* Sets `plan->runs` to finished runs of this commit: stored ones if there are any, else new ones,
 * from one build for all GPUs. Returns NULL, or why the commit cannot be measured. */
const char *commit_run_try(struct build_cache *cache, const char *commit, struct run_plan *plan);

/* The same, but refuses such a commit. */
void commit_run_require(struct build_cache *cache, const char *commit, struct run_plan *plan);

#endif
