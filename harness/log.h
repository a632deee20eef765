/* `run --log`: a stored run as shader-db's log lines. */
#ifndef HARNESS_LOG_H
#define HARNESS_LOG_H

#include "harness/measure.h"

void write_log(const struct measuring *measuring, const char *path);

#endif
