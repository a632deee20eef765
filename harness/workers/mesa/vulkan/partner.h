/* A driver compiles a graphics shader only as part of a pipeline, and removes what the stages
 * around it do not use. A partner is a made-up stage that keeps a bare shader's interface whole. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_PARTNER_H
#define HARNESS_WORKERS_MESA_VULKAN_PARTNER_H

#include "harness/workers/mesa/vulkan/module.h"

enum partner_role {
    PARTNER_ONLY_FILLS, /* It is there since a pipeline must have that stage. */
    PARTNER_WRITES,     /* A different, unknown value to each of the shader's inputs. */
    PARTNER_READS,      /* All of the shader's outputs. */
};

/* A module whose entry point is "main", for a vertex, tessellation, mesh or fragment stage. */
struct input_stage partner_make(const struct entry_point *shader, SpvExecutionModel model,
                                enum partner_role role);

/* Whether the variable is an input or output of the shader's own, and no built-in. */
bool partner_is_varying(const struct entry_point *shader, uint32_t variable,
                        SpvStorageClass storage);

/* The number of vertices in the patches that a tessellation shader is taken to get. */
uint32_t partner_patch_size(const struct entry_point *shader);

#endif
