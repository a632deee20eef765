/* The `reduce` command that ends the message of a wrong or crashed program. */
#ifndef HARNESS_POOL_REDUCE_HINT_H
#define HARNESS_POOL_REDUCE_HINT_H

#include "harness/pool/run_plan.h"

/* As run_summary_print_faults, for the plan's run of this index. */
void reduce_hint_print_faults(const struct run_plan *plan, uint32_t index, FILE *output);

#endif
