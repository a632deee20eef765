/* A GPU with no hardware or kernel driver behind it. It can compile, but runs nothing.
 * Whether or not one is made, no library in this process can list or command a real GPU. */
#ifndef HARNESS_WORKERS_MESA_DEVICE_NULL_DEVICE_H
#define HARNESS_WORKERS_MESA_DEVICE_NULL_DEVICE_H

#include "harness/workers/mesa/gpus.h"

/* Makes this Intel or AMD GPU the only one that the process has. */
void mesa_null_device_create(struct arena *arena, const struct mesa_gpu *gpu);

#endif
