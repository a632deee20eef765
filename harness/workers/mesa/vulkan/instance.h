/* A Vulkan instance of one driver, and its one GPU. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_INSTANCE_H
#define HARNESS_WORKERS_MESA_VULKAN_INSTANCE_H

#include "harness/workers/mesa/vulkan/tables.h"

struct instance {
    PFN_vkGetInstanceProcAddr find;
    VkInstance handle;
    VkPhysicalDevice physical;
};

/* The driver in `library` is called directly, so that no other driver and no layer can take part.
 * Only if VK_INSTANCE_LAYERS names layers does the loader come between, with this driver alone. */
struct instance instance_create(struct arena *arena, const char *library,
                                VkApplicationInfo application);

#endif
