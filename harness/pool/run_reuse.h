/* Decides which results a run offers to later ones, and takes those of earlier ones for a run of
 * one version of the shaders. */
#ifndef HARNESS_POOL_RUN_REUSE_H
#define HARNESS_POOL_RUN_REUSE_H

#include "harness/pool/provenance.h"
#include "harness/store/reuse.h"

/* Call it before the run's first program is compiled. Fills in `reuse`, and returns for each entry
 * of the corpus whether its results were taken over. NULL means that none was. */
const bool *run_reuse_begin(struct reuse *reuse, const struct provenance *provenance, int64_t run);

/* Call it once the run's costs are stored. `reuse` may be all zeros. */
void run_reuse_end(const struct reuse *reuse, bool finished);

#endif
