/* `shaderstat bisect`. */
#ifndef HARNESS_HISTORY_BISECT_H
#define HARNESS_HISTORY_BISECT_H

#include "harness/history/history_options.h"
#include "harness/pool/run_context.h"

/* The operands are GOOD, BAD and the shaders. Opens the database, and returns the exit status. */
int bisect_run(struct run_context *context, const struct history_options *options);

#endif
