/* The i915 kernel driver, as far as iris, crocus, ANV and hasvk need it to start. They accept it
 * even for the GPUs that really have the xe driver, and compile the same code. */
#include "harness/workers/mesa/device/kernel.h"

#include <errno.h>
#include <i915_drm.h>
#include <sys/ioctl.h>

/* Every other parameter asks whether a feature is there. */
static int parameter_value(const struct mesa_gpu *gpu, int parameter)
{
    switch (parameter) {
    case I915_PARAM_CHIPSET_ID: return gpu->intel.pci_id;
    case I915_PARAM_REVISION: return 4; /* Past the early steppings, which need work-arounds. */
    case I915_PARAM_CMD_PARSER_VERSION: return 10;
    case I915_PARAM_MMAP_GTT_VERSION: return 4;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return 12000000;
    default: return 1;
    }
}

/* Writes a mask of `count` ones in whole bytes, and returns its end. */
static uint8_t *put_mask(uint8_t *bytes, int count)
{
    for (; count > 0; count -= 8)
        *bytes++ = (uint8_t)((1u << MIN(count, 8)) - 1);
    return bytes;
}

/* The masks of one slice, of its subslices, and of each subslice's execution units. */
static size_t describe_topology(const struct mesa_gpu *gpu,
                                struct drm_i915_query_topology_info *out)
{
    int subslices = gpu->intel.subslices, units = gpu->intel.units_per_subslice;
    uint8_t *end = put_mask(put_mask(out->data, 1), subslices);
    *out = (struct drm_i915_query_topology_info){
        .max_slices = 1,
        .max_subslices = subslices,
        .max_eus_per_subslice = units,
        .subslice_offset = 1,
        .subslice_stride = (subslices + 7) / 8,
        .eu_offset = end - out->data,
        .eu_stride = (units + 7) / 8,
    };
    for (int i = 0; i < subslices; i++)
        end = put_mask(end, units);
    return (size_t)(end - (uint8_t *)out);
}

static size_t describe_engines(struct drm_i915_query_engine_info *out)
{
    static const uint16_t classes[] = {I915_ENGINE_CLASS_RENDER, I915_ENGINE_CLASS_COPY};
    out->num_engines = ARRAY_LENGTH(classes);
    for (size_t i = 0; i < ARRAY_LENGTH(classes); i++)
        out->engines[i].engine.engine_class = classes[i];
    return sizeof *out + out->num_engines * sizeof out->engines[0];
}

static size_t describe_memory(const struct mesa_gpu *gpu, struct drm_i915_query_memory_regions *out)
{
    static const uint16_t classes[] = {I915_MEMORY_CLASS_SYSTEM, I915_MEMORY_CLASS_DEVICE};
    out->num_regions = gpu->discrete ? 2 : 1;
    for (uint32_t i = 0; i < out->num_regions; i++)
        out->regions[i] = (struct drm_i915_memory_region_info){
            .region.memory_class = classes[i],
            .probed_size = NULL_MEMORY_SIZE,
            .unallocated_size = NULL_MEMORY_SIZE,
        };
    return sizeof *out + out->num_regions * sizeof out->regions[0];
}

/* A query of length 0 asks only for the length. An error is a negative length. */
static void answer_query(const struct mesa_gpu *gpu, struct drm_i915_query_item *item)
{
    uint64_t room[64] = {0};
    void *reply = room;
    size_t size = 0;
    switch (item->query_id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO:
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES: size = describe_topology(gpu, reply); break;
    case DRM_I915_QUERY_ENGINE_INFO: size = describe_engines(reply); break;
    case DRM_I915_QUERY_MEMORY_REGIONS: size = describe_memory(gpu, reply); break;
    default: break;
    }
    bool fits = item->length >= (int)size;
    if (size && fits)
        memcpy(null_user_pointer(item->data_ptr), reply, size);
    item->length = size && (fits || !item->length) ? (int)size : -EINVAL;
}

static int answer(struct null_gpu *gpu, unsigned request, void *argument)
{
#define AS(type) ((struct drm_i915_##type *)argument)
    switch (request) {
    case DRM_IOCTL_I915_GETPARAM:
        *AS(getparam)->value = parameter_value(gpu->row, AS(getparam)->param);
        break;
    case DRM_IOCTL_I915_QUERY: {
        struct drm_i915_query_item *items = null_user_pointer(AS(query)->items_ptr);
        for (uint32_t i = 0; i < AS(query)->num_items; i++)
            answer_query(gpu->row, &items[i]);
        break;
    }
    case DRM_IOCTL_I915_GEM_GET_APERTURE:
        AS(gem_get_aperture)->aper_size = UINT64_C(1) << 32;
        break;
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE:
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT: AS(gem_context_create)->ctx_id = 1; break;
    case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM: {
        uint64_t addresses = UINT64_C(1) << (gpu->row->generation >= 80 ? 48 : 31);
        AS(gem_context_param)->value =
            AS(gem_context_param)->param == I915_CONTEXT_PARAM_GTT_SIZE ? addresses : 1;
        break;
    }
    case DRM_IOCTL_I915_GEM_CREATE:
    case DRM_IOCTL_I915_GEM_CREATE_EXT: AS(gem_create)->handle = ++gpu->last_buffer; break;
    case DRM_IOCTL_I915_GEM_USERPTR: AS(gem_userptr)->handle = ++gpu->last_buffer; break;
    case DRM_IOCTL_I915_GEM_MMAP_OFFSET:
        AS(gem_mmap_offset)->offset = AS(gem_mmap_offset)->handle * NULL_BUFFER_SPACING;
        break;
    case DRM_IOCTL_I915_GEM_MADVISE: AS(gem_madvise)->retained = 1; break;
    default: break;
    }
    return 0;
#undef AS
}

const struct null_kernel null_i915 = {"i915", 1, 6, 0x8086, answer};
