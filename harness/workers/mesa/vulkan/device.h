/* A Vulkan device as one application had it. Drivers choose work-arounds by the application's name
 * and generate code by its features, so each of those has an instance and a device of its own. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_DEVICE_H
#define HARNESS_WORKERS_MESA_VULKAN_DEVICE_H

#include "harness/workers/mesa/vulkan/tables.h"

/* The driver's function vkNAME. */
#define VK(device, name) ((PFN_vk##name)(device)->find((device)->instance, "vk" #name))

struct recorded_feature {
    const char *name;
    bool enabled;
};

struct application {
    uint64_t hash; /* 0 for none, as with a bare module. */
    VkApplicationInfo info;
    LIST(struct recorded_feature) features;
};

/* A feature, an extension, a version, a float control or a subgroup operation that the GPU has. */
struct offer {
    const char *name;
    uint32_t groups; /* See `on_demand` in device.c. */
};

struct device {
    struct arena arena;
    uint64_t application;
    uint32_t groups;
    PFN_vkGetInstanceProcAddr find;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice handle; /* NULL until device_start. */
    LIST(struct offer) offers;
    LIST(const char *) extensions;
    LIST(struct feature_block) features;
    VkPhysicalDeviceProperties2 properties;
    VkPhysicalDeviceDescriptorIndexingProperties indexing;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceMultiviewProperties multiview;
    VkPhysicalDevicePushDescriptorPropertiesKHR push_descriptors;
    VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes;
    VkPhysicalDeviceInlineUniformBlockProperties inline_blocks;
};

enum { KEPT_DEVICES = 4 };

struct device_pool {
    const char *library;                  /* The driver's file. */
    struct device *devices[KEPT_DEVICES]; /* The last that was used is first. */
};

/* The device for an application, with these groups of extensions. It can be asked what the GPU has,
 * and lasts until KEPT_DEVICES others have been asked for. */
struct device *device_get(struct arena *arena, struct device_pool *pool,
                          const struct application *application, uint32_t groups);

/* Creates the logical device, unless it is there. */
void device_start(struct arena *arena, struct device *device,
                  const struct application *application);

/* The first of a need's names that the GPU has, or NULL. */
const struct offer *device_find_offer(const struct device *device, const char *need);

/* Whether a name is that of a feature in the tables. */
bool device_knows_feature(const char *name);

#endif
