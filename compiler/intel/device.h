/* The GPUs that the back end compiles for. A device is a name, its limits, and a generation; a
 * generation is an instruction set with its encoding, timing and work-arounds. */
#ifndef INTEL_DEVICE_H
#define INTEL_DEVICE_H

#include "ir/features.h"
#include "support/options.h"

/* The tables of each generation, which are in isa/. */
extern const struct gen_encoding gen9_encoding;
extern const struct gen_timing_table gen9_timing;

struct intel_generation {
    const char *name; /* As in "Gen9". */
    const struct gen_encoding *encoding;
    const struct gen_timing_table *timing;

    /* The widest dispatch: of any shader, of one that blends with two sources, and of one that
     * writes the stencil reference. */
    uint8_t max_width, max_dual_source_width, max_stencil_width;

    struct {
        /* An instruction that writes two registers may not directly follow `pow` or `fdiv`. */
        bool nop_after_pow;
        /* A thread may not end while a flag register has been written and not read. */
        bool read_flags_before_eot;
        /* A response that overlaps its payload may not reach the last register. */
        bool no_overlap_in_last_register;
        /* A fragment shader with neither inputs nor pushed constants can hang the GPU. */
        bool fragment_needs_input;
        /* With no texture bound, a size query gives a width of 0 but any number of levels. */
        bool null_texture_has_levels;
    } workarounds;

    /* What the hardware leaves to the shader. lower/ adds the code. */
    struct {
        bool cube_coordinates; /* Dividing a direction by its major coordinate. */
        bool cube_gradients;   /* Finding the level of detail from a cube's gradients. */
        bool cube_image_size;  /* Counting a storage image's layers in cubes, not in faces. */
        bool non_uniform;      /* Accessing different resources in the channels of a thread. */
        bool advanced_blend;
        bool image_formats;      /* Reading normalised and packed formats. */
        bool wide_image_atomics; /* Those on 64-bit texels. */
    } lowers;
};

struct intel_device {
    const char *name;      /* For `--option gpu=`. */
    const char *full_name; /* As in "Kaby Lake". */
    const struct intel_generation *generation;
    struct ir_features features;

    uint32_t register_count;     /* At most GEN_MAX_REGISTERS. */
    uint32_t first_eot_register; /* The payload that ends a thread lies at or above this. */
    uint32_t max_workgroup_threads;
    uint32_t max_scratch_bytes;   /* For each thread. */
    uint32_t max_push_registers;  /* Of constants. At most GEN_MAX_PUSH_REGISTERS. */
    uint32_t max_attribute_slots; /* Of a vertex shader. */
    uint32_t max_urb_slots;       /* Of one entry. */
    uint32_t max_samples;         /* Of a pixel. A power of two. */
};

extern const struct intel_device intel_devices[];
extern const unsigned intel_device_count;

#define INTEL_DEFAULT_DEVICE (&intel_devices[0])

/* NULL if no device has this name. */
const struct intel_device *intel_find_device(const char *name);

/* Makes `options` compile for this device, which must outlive them. */
static inline void intel_set_device(struct options *options, const struct intel_device *device)
{
    options->device = device;
    options->features = &device->features;
}

/* The default options, for the default device. */
struct options intel_default_options(void);

#endif
