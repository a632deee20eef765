/* Sets the process up so that Mesa finds the target's libraries and GPU, and nothing else. */
#ifndef HARNESS_WORKERS_MESA_ENVIRONMENT_H
#define HARNESS_WORKERS_MESA_ENVIRONMENT_H

#include "harness/workers/mesa/target.h"

/* The dynamic linker takes its search path and a drm-shim only at start-up, so this may start the
 * program again with the same arguments. It returns once that is done. */
void mesa_enter_environment(struct arena *arena, const struct mesa_target *target,
                            char *const *arguments);

#endif
