/* All the Vulkan objects that one program takes, as create infos. A plan is made from an archive or
 * from a bare module, and checked against the GPU, before the driver gets any of it. Until then,
 * a member that is to hold a handle points to that object's `struct object`. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_PLAN_H
#define HARNESS_WORKERS_MESA_VULKAN_PLAN_H

#include "harness/workers/mesa/vulkan/device.h"
#include "harness/workers/mesa/vulkan/module.h"
#include "harness/workers/worker.h"
#include "input/fossil_json.h"

struct object {
    enum archive_tag tag;
    uint64_t hash; /* 0 unless it is from an archive. */
    const char *what;
    void *info;
    const VkRenderPassCreateInfo2 *pass; /* A render pass of either form, in the second. */
    const struct module *module;         /* NULL for a partner of a bare module. */
    LIST(void *) references;             /* The members that get its handle. */
    void *handle;
    VkSamplerYcbcrConversion conversion;
};

struct plan {
    struct arena *arena;
    const char *what; /* The program, for messages. */
    const char *cache_folder;
    const struct input_settings *settings;
    struct device_pool *pool;
    struct application application;
    struct device *device;
    uint32_t groups;               /* Those of device_get that the plan needs. */
    LIST(struct object *) objects; /* Each after those that it refers to; the program is last. */
    VkShaderStageFlags reported;   /* Executables for none of these stages are left out. */
    uint64_t source_hash;
    VkPipelineCache cache;
    struct pass_time creation; /* The time that the driver took to create the objects. */
};

struct object *plan_add(struct plan *plan, enum archive_tag tag, const char *what, void *info);

/* Adds a module once the GPU is known to have its capabilities, and it is known to be valid. */
struct object *plan_add_module(struct plan *plan, const char *what, struct input_stage code,
                               bool *validated);

/* Makes the handle at `member` stand for the object. */
void plan_refer(struct plan *plan, void *member, struct object *object);

/* Refuses the plan unless the GPU meets the need, which `cause` has. */
void plan_require(struct plan *plan, const char *need, const char *cause);

/* The same for a value of an enum, or for each bit of a mask. An unknown one is refused too. */
void plan_require_value(struct plan *plan, const struct vulkan_enum *values, uint64_t value);

/* recorded.c */
void plan_recorded_pipeline(struct plan *plan, struct fossil_reader *reader,
                            struct archive_entry pipeline);

/* constants.c */
void plan_specialize_stage(struct plan *plan, VkPipelineShaderStageCreateInfo *stage);
void plan_specialize_pipelines(struct plan *plan);

struct bare_module {
    struct input_stage code;
    SpvExecutionModel model;
};

/* bare.c. Several modules are the linked stages of a graphics pipeline, in its order. */
void plan_bare_modules(struct plan *plan, const struct bare_module *modules, uint32_t count,
                       bool validated);

/* check_layouts.c and check_pipelines.c. They refuse what is past the GPU's limits, and what a
 * driver would crash on. */
void plan_check_layout(struct plan *plan, const struct object *object);
void plan_check_pipeline(struct plan *plan, const struct object *object);
void plan_check_limit(struct plan *plan, const char *limit, uint64_t wanted, uint64_t most);
void plan_check_format(struct plan *plan, VkFormat format, VkFormatFeatureFlags features,
                       const char *use);

#define CHECK_LIMIT(plan, limit, wanted) \
    plan_check_limit(plan, #limit, wanted, (plan)->device->properties.properties.limits.limit)

/* Checks and creates the objects, and gives the last. Each pipeline also gets `flags`. */
VkPipeline plan_create(struct plan *plan, VkPipelineCreateFlags flags);

/* Destroys those that were created. */
void plan_destroy(struct plan *plan);

#endif
