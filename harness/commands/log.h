/* `run --log`: a stored run as shader-db's log lines. */
#ifndef HARNESS_COMMANDS_LOG_H
#define HARNESS_COMMANDS_LOG_H

#include "harness/pool/run_plan.h"

void write_log(const struct run_plan *plan, const char *path);

#endif
