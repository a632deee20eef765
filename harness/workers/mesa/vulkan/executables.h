/* What a driver says of a pipeline that it has created. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_EXECUTABLES_H
#define HARNESS_WORKERS_MESA_VULKAN_EXECUTABLES_H

#include "harness/workers/mesa/vulkan/plan.h"
#include "harness/workers/worker.h"

/* Gives the result a shader for each executable. Names are the driver's, as in Fossilize's CSV.
 * The sink is told what each statistic means. */
void executables_read(struct plan *plan, VkPipeline pipeline, bool with_listings,
                      struct result_sink *sink, struct program_result *result);

#endif
