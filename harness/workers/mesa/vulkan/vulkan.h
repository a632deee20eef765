/* The Vulkan side of the Mesa worker: replays pipelines on a driver, and reports what
 * VK_KHR_pipeline_executable_properties says of them. docs/user/vulkan.md describes it. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_VULKAN_H
#define HARNESS_WORKERS_MESA_VULKAN_VULKAN_H

#include "harness/workers/worker.h"
#include "input/input.h"

struct vulkan_driver;

/* Loads the driver in `library`, which must see exactly one GPU, or refuses. With `assembly`,
 * results have the driver's listings. The cache is ours, for glslang and the validator of SPIR-V.
 */
struct vulkan_driver *vulkan_driver_open(struct arena *permanent, const char *library,
                                         bool assembly, bool uses_cache);

/* As the driver gives it: "Mesa 22.3.6". */
const char *vulkan_driver_version(const struct vulkan_driver *driver);

/* Hands each program of an archive, a module or a file of Vulkan's GLSL to the sink. */
void vulkan_compile_file(struct arena *scratch, struct vulkan_driver *driver,
                         const struct input_file *file, struct result_sink *sink);

#endif
