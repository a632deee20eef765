/* `run --time`: whether one side of a two-run command compiles more slowly than the other. */
#ifndef HARNESS_TIMING_COMPILE_TIME_H
#define HARNESS_TIMING_COMPILE_TIME_H

#include "harness/pool/run_plan.h"

/* Does nothing without `--time`. Otherwise times the programs that both plans' runs compiled, for
 * each GPU, and stores the result with the runs. Both compilers and both corpora must be on disk,
 * even if a run is a kept one. */
void compile_time_measure(const struct run_plan *before, const struct run_plan *after);

#endif
