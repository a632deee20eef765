/* The amdgpu kernel driver, as far as radeonsi and RADV need it to start. It serves where Mesa has
 * no drm-shim for the family. The compilers go by the family, the generation and the number of
 * engines and units; the other answers need only be plausible. */
#include "harness/workers/mesa/device/kernel.h"

#include <amdgpu_drm.h>
#include <errno.h>
#include <sys/ioctl.h>

enum {
    GB_ADDR_CONFIG = 0x263e,         /* The register that describes the layout of tiles. */
    CONFORMANT_TRUNC_COORD = 1 << 3, /* In ids_flags; older kernel headers lack the name. */
    PAGE_BYTES = 4096,
};

static struct drm_amdgpu_info_device describe_device(const struct mesa_gpu *gpu)
{
    struct drm_amdgpu_info_device device = {
        .family = gpu->amd.family,
        .external_rev = gpu->amd.revision,
        .num_shader_engines = gpu->amd.engines,
        .num_shader_arrays_per_engine = gpu->amd.arrays_per_engine,
        .num_cu_per_sh = gpu->amd.units_per_array,
        .cu_active_number =
            gpu->amd.engines * gpu->amd.arrays_per_engine * gpu->amd.units_per_array,
        .num_rb_pipes = gpu->amd.back_ends,
        .enabled_rb_pipes_mask = (1u << gpu->amd.back_ends) - 1,
        .num_tcc_blocks = gpu->discrete ? 16 : 4,
        .ids_flags = (gpu->discrete ? 0 : AMDGPU_IDS_FLAGS_FUSION) |
                     (gpu->generation / 10 == 11 ? CONFORMANT_TRUNC_COORD : 0),
        .gpu_counter_freq = 100000,
        .max_engine_clock = 2000000,
        .max_memory_clock = 1000000,
        .vram_type = AMDGPU_VRAM_TYPE_GDDR5,
        .vram_bit_width = 256,
        .num_hw_gfx_contexts = 8,
        .virtual_address_offset = 2 << 20,
        .virtual_address_max = UINT64_C(1) << (gpu->generation >= 90 ? 47 : 37),
        .virtual_address_alignment = PAGE_BYTES,
        .pte_fragment_size = 2 << 20,
        .gart_page_size = PAGE_BYTES,
        .gc_double_offchip_lds_buf = 1,
        .wave_front_size = gpu->generation >= 100 ? 32 : 64,
    };
    if (gpu->generation >= 90) {
        device.high_va_offset = UINT64_C(0xffff800000000000);
        device.high_va_max = UINT64_C(0xffffffffffe00000);
    }
    /* The table has four rows; later engines go in further columns. */
    for (unsigned engine = 0; engine < gpu->amd.engines; engine++)
        for (unsigned array = 0; array < gpu->amd.arrays_per_engine; array++)
            device.cu_bitmap[engine % 4][array + engine / 4 * 2] =
                (1u << gpu->amd.units_per_array) - 1;
    return device;
}

/* Four pipes that interleave every 256 bytes, in each generation's fields. */
static uint32_t tile_layout(const struct mesa_gpu *gpu)
{
    return gpu->generation >= 103  ? 0x242
           : gpu->generation > 100 ? 0x100044
           : gpu->generation >= 90 ? 0x24000042
                                   : 0x22011002;
}

static int answer_question(const struct mesa_gpu *gpu, const struct drm_amdgpu_info *question)
{
    union {
        struct drm_amdgpu_info_device device;
        struct drm_amdgpu_info_hw_ip block;
        struct drm_amdgpu_info_firmware firmware;
        struct drm_amdgpu_memory_info memory;
        uint32_t word;
    } reply;
    memset(&reply, 0, sizeof reply);
    const struct drm_amdgpu_heap_info heap = {NULL_MEMORY_SIZE, NULL_MEMORY_SIZE, 0,
                                              NULL_MEMORY_SIZE / 2};
    switch (question->query) {
    case AMDGPU_INFO_ACCEL_WORKING:
    case AMDGPU_INFO_HW_IP_COUNT: reply.word = 1; break;
    case AMDGPU_INFO_DEV_INFO: reply.device = describe_device(gpu); break;
    case AMDGPU_INFO_MEMORY:
        reply.memory = (struct drm_amdgpu_memory_info){heap, heap, heap};
        break;
    case AMDGPU_INFO_FW_VERSION: /* Later than every firmware that needs a work-around. */
        reply.firmware = (struct drm_amdgpu_info_firmware){.ver = 9999, .feature = 99};
        break;
    case AMDGPU_INFO_HW_IP_INFO:
        if (question->query_hw_ip.type <= AMDGPU_HW_IP_COMPUTE)
            reply.block = (struct drm_amdgpu_info_hw_ip){
                .hw_ip_version_major = gpu->generation / 10,
                .hw_ip_version_minor = gpu->generation % 10,
                .ib_start_alignment = 32,
                .ib_size_alignment = 32,
                .available_rings = 1,
            };
        break;
    case AMDGPU_INFO_READ_MMR_REG:
        reply.word = question->read_mmr_reg.dword_offset == GB_ADDR_CONFIG ? tile_layout(gpu) : 0;
        break;
    case AMDGPU_INFO_VIDEO_CAPS: break;
    default: return EINVAL;
    }
    /* The driver's structures may be longer or shorter than those of our headers. */
    void *out = null_user_pointer(question->return_pointer);
    memset(out, 0, question->return_size);
    memcpy(out, &reply, MIN(sizeof reply, question->return_size));
    return 0;
}

static int answer(struct null_gpu *gpu, unsigned request, void *argument)
{
    /* The number alone, since the size and direction differ between versions of libdrm. */
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_AMDGPU_INFO): return answer_question(gpu->row, argument);
    case _IOC_NR(DRM_IOCTL_GET_CAP): ((struct drm_get_cap *)argument)->value = 1; break;
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_CREATE):
        ((union drm_amdgpu_gem_create *)argument)->out.handle = ++gpu->last_buffer;
        break;
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_MMAP): {
        union drm_amdgpu_gem_mmap *map = argument;
        map->out.addr_ptr = map->in.handle * NULL_BUFFER_SPACING;
        break;
    }
    /* Their answers lie over their questions, and zeros mean that nothing is busy. */
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_WAIT_IDLE):
    case _IOC_NR(DRM_IOCTL_AMDGPU_WAIT_CS): memset(argument, 0, _IOC_SIZE(request)); break;
    default: break;
    }
    return 0;
}

/* Interface 3.54 is that of Linux 6.6, the oldest that Mesa 26 accepts. */
const struct null_kernel null_amdgpu = {"amdgpu", 3, 54, 0x1002, answer};
