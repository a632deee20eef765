/* One GPU with one Mesa: the library that serves each API, and what stands in for the kernel. */
#ifndef HARNESS_WORKERS_MESA_TARGET_H
#define HARNESS_WORKERS_MESA_TARGET_H

#include "harness/workers/mesa/build_folder.h"
#include "harness/workers/mesa/gpus.h"

struct mesa_target {
    const struct mesa_gpu *gpu;
    struct mesa_build *build;
    /* Each API has either a library, or a sentence that says what is missing and how to get it. */
    struct mesa_library *libraries[MESA_API_COUNT];
    const char *missing[MESA_API_COUNT];
    struct mesa_library *shim; /* Mesa's drm-shim, if it knows the GPU, */
    const char *shim_gpu;      /* and its name for the GPU. */
    const char *radv_family;   /* For RADV_FORCE_FAMILY, where RADV has it: no kernel is needed. */
};

/* Looks only at files; nothing is loaded. */
struct mesa_target mesa_target_find(struct arena *arena, struct mesa_build *build,
                                    const struct mesa_gpu *gpu);

/* The sentence for a driver that is there but does not start. `printed` is what it wrote. */
const char *mesa_target_explain(struct arena *arena, const struct mesa_target *target,
                                enum mesa_api api, const char *cause, const char *printed);

/* A hash of the drivers' files, which tells two builds of a version apart. */
uint64_t mesa_target_hash(const struct mesa_target *target);

#endif
