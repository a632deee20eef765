/* `genc-mesa --probe`: says what can be measured. Each line has six fields between tabs: the GPU,
 * its description, the API, the driver or "-", then "ok" and the version, or "missing" and a
 * sentence. */
#ifndef HARNESS_WORKERS_MESA_PROBE_H
#define HARNESS_WORKERS_MESA_PROBE_H

#include "harness/workers/mesa/drivers.h"

/* For a target whose environment has been entered. */
void mesa_probe_gpu(struct mesa_drivers *drivers);

void mesa_probe_every_gpu(struct arena *arena, struct mesa_build *build);

#endif
