/* Keeps a copy of each genc that makes a run, so that `shaderstat explain` can compile a program
 * as the run did after genc was rebuilt. */
#ifndef HARNESS_POOL_KEPT_BUILDS_H
#define HARNESS_POOL_KEPT_BUILDS_H

#include "harness/system/runtime.h"

/* `hash` is the run's property `compiler hash`. A cache that cannot be written is no reason to
 * stop a run, so this never refuses. */
void kept_builds_add(struct arena *arena, const char *genc, const char *hash);

#endif
