/* The variables of the caller's environment that can change what a compiler produces. */
#ifndef HARNESS_POOL_ENVIRONMENT_H
#define HARNESS_POOL_ENVIRONMENT_H

#include "harness/pool/compiler.h"

/* Adds them to `settings->environment`, as if `--env` had given them, so that they are stored with
 * the run and compared wherever that is. `--env` wins over the caller's own value. The list ends
 * up sorted, with each name once, so equal environments have equal text. */
void environment_inherit(struct arena *arena, struct compiler_settings *settings);

#endif
