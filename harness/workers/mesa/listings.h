/* Finds each shader's assembly in what INTEL_DEBUG makes Mesa print. */
#ifndef HARNESS_WORKERS_MESA_LISTINGS_H
#define HARNESS_WORKERS_MESA_LISTINGS_H

#include "harness/workers/worker.h"
#include "support/arena.h"

/* Takes the listing of the shader's stage and width out of `dump`, so that it is found only once.
 * The result points into `dump`, and is all zeros if there is no such listing. */
struct listing mesa_take_listing(struct arena *arena, char *dump,
                                 const struct shader_result *shader);

#endif
