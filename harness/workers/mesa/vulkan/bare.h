/* The pipeline that is being made for shaders that come without one. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_BARE_H
#define HARNESS_WORKERS_MESA_VULKAN_BARE_H

#include "harness/workers/mesa/vulkan/plan.h"

enum {
    MOST_LOCATIONS = 64, /* More than any GPU has for attributes or attachments. */
    MOST_STAGES = 5,
};

#define KEEP(plan, type, ...) \
    ((type *)arena_copy((plan)->arena, &(type){__VA_ARGS__}, 1, sizeof(type)))

/* What a vertex input or a fragment output has at one location. */
struct location {
    const uint32_t *scalar; /* The type, or NULL if the location is unused. */
    uint32_t components;
};

struct bare {
    struct plan *plan;
    struct entry_point shaders[MOST_STAGES]; /* In the pipeline's order. */
    const struct entry_point *first, *last;
    VkShaderStageFlags own_stages;
    struct location locations[MOST_LOCATIONS];
    const uint32_t *subpass_inputs[MOST_LOCATIONS]; /* The types of their images. */
    VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    bool blends_two_sources;
};

/* bare_layout.c. It also fills in `subpass_inputs`. */
struct object *bare_add_layout(struct bare *bare);

#endif
