/* The GPUs that Mesa can compile for, and the drivers that each has. */
#ifndef HARNESS_WORKERS_MESA_GPUS_H
#define HARNESS_WORKERS_MESA_GPUS_H

#include "support/arena.h"

#include <stdbool.h>

enum mesa_api { MESA_OPENGL, MESA_VULKAN, MESA_API_COUNT };

enum mesa_vendor { MESA_INTEL, MESA_AMD, MESA_QUALCOMM, MESA_APPLE, MESA_NVIDIA };

struct mesa_driver {
    const char *name;       /* As Mesa's developers call it. */
    const char *module;     /* The NAME in NAME_dri.so or libvulkan_NAME.so. */
    const char *meson_name; /* In -Dgallium-drivers or -Dvulkan-drivers. */
};

/* Mesa's drm-shim library for a vendor, which stands in for the kernel's driver. */
struct mesa_shim {
    const char *library;
    const char *variable; /* Selects the GPU; NULL if the library has only one. */
};

struct mesa_platform {
    enum mesa_vendor vendor;
    struct mesa_driver drivers[MESA_API_COUNT]; /* All zeros for an API that is not measured. */
    struct mesa_shim shim;
};

struct mesa_gpu {
    const char *name, *description;
    const struct mesa_platform *platform;
    /* What the shim's variable is set to. An AMD family has its own name there, or in an older
     * Mesa this one. */
    const char *other_name;
    uint16_t generation; /* Times ten: 75 for Haswell, 103 for GFX10.3. */
    bool discrete;
    /* What the kernel says of the GPU, for our own null devices. */
    union {
        struct {
            uint16_t pci_id, subslices, units_per_subslice;
        } intel;
        struct {
            uint8_t family, revision; /* The family is 0 if only the driver knows this GPU. */
            uint8_t engines, arrays_per_engine, units_per_array, back_ends;
        } amd;
    };
};

#define MESA_DEFAULT_GPU "kbl"

extern const struct mesa_gpu mesa_gpus[];
extern const uint32_t mesa_gpu_count;

/* A name such as gfx1250 that the table lacks gives an AMD GPU, which a newer Mesa may know.
 * Any other is refused. */
const struct mesa_gpu *mesa_find_gpu(struct arena *arena, const char *name);

const char *mesa_api_name(enum mesa_api api);

#endif
