/* Runs one workgroup of a compute shader on lavapipe, Mesa's Vulkan driver for the CPU. */
#ifndef TESTS_CHECK_LAVAPIPE_DEVICE_H
#define TESTS_CHECK_LAVAPIPE_DEVICE_H

#include "input/input.h"
#include "ir/ir.h"

struct lavapipe;

struct lavapipe_limits {
    uint32_t subgroup_size, buffer_bytes, push_bytes;
};

/* Refuses a shader that lavapipe cannot run. `program` gives the bindings. */
struct lavapipe *lavapipe_open(struct arena *arena, const struct input_stage *stage,
                               const struct ir_program *program, struct lavapipe_limits *limits);

/* Memory of zeros, which lasts until `lavapipe_release`. */
struct lavapipe_buffer {
    void *handle;
    uint8_t *bytes;
    uint32_t size;
};

struct lavapipe_buffer lavapipe_allocate(struct lavapipe *vk, uint32_t size);
void lavapipe_release(struct lavapipe *vk);

/* `buffers` is by resource. There is one workgroup, at `position`. */
void lavapipe_dispatch(struct lavapipe *vk, const struct lavapipe_buffer *buffers,
                       const void *push_constants, const uint32_t position[3]);

static inline bool is_bound_buffer(const struct ir_resource *resource)
{
    return resource->kind == IR_RESOURCE_UNIFORM_BLOCK || resource->kind == IR_RESOURCE_STORAGE;
}

#endif
