/* iris asks the kernel about the GPU and for buffers, and then compiles without it. The functions
 * here replace libc's and libdrm's for the whole process (the program exports them), and answer
 * in the kernel's place when they are given our device.
 *
 * The device is a sparse file in memory, known by its size, and holds all of its own state.
 * Its first page describes the GPU. Buffer N is the Nth stretch of BUFFER_SPACING bytes, which
 * the driver maps as usual, and the file's position counts the buffers. */
#include "harness/workers/mesa/device.h"

#include <errno.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

#define DEVICE_SIZE ((off_t)1 << 60)
#define BUFFER_SPACING ((off_t)1 << 28)
#define NODE_PATH "/dev/null" /* Mesa only wants the node to have a name. */

enum { INTEL_VENDOR = 0x8086 };

int mesa_null_device_open(uint16_t pci_id)
{
    int device = memfd_create("i915", MFD_CLOEXEC);
    if (device < 0 || ftruncate(device, DEVICE_SIZE) ||
        pwrite(device, &pci_id, sizeof pci_id, 0) < 0)
        return -1;
    return device;
}

static int real_status(int descriptor, struct stat *status)
{
    return fstatat(descriptor, "", status, AT_EMPTY_PATH);
}

static bool is_device(int descriptor)
{
    struct stat status;
    return descriptor >= 0 && !real_status(descriptor, &status) && status.st_size == DEVICE_SIZE;
}

static uint16_t pci_id_of(int device)
{
    uint16_t pci_id;
    return pread(device, &pci_id, sizeof pci_id, 0) == sizeof pci_id ? pci_id : 0;
}

/* The names of the parameters below are glibc's and libdrm's. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int fstat64(int descriptor, struct stat64 *status)
{
    if (descriptor < 0) {
        errno = EBADF;
        return -1;
    }
    int result = fstatat64(descriptor, "", status, AT_EMPTY_PATH);
    if (!result && status->st_size == DEVICE_SIZE)
        status->st_mode = S_IFCHR | S_IRUSR | S_IWUSR;
    return result;
}

int drmGetNodeTypeFromFd(int descriptor)
{
    return is_device(descriptor) ? DRM_NODE_RENDER : -1;
}

char *drmGetRenderDeviceNameFromFd(int descriptor)
{
    return is_device(descriptor) ? strdup(NODE_PATH) : NULL;
}

char *drmGetDeviceNameFromFd2(int descriptor)
{
    return drmGetRenderDeviceNameFromFd(descriptor);
}

/* The machine's real GPUs stay hidden. */
int drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int room)
{
    (void)flags, (void)devices, (void)room;
    return 0;
}

/* One block, because that is what libdrm's drmFreeDevice frees. */
int drmGetDevice2(int descriptor, uint32_t flags, drmDevicePtr *device)
{
    (void)flags;
    struct {
        drmDevice device;
        char *nodes[DRM_NODE_MAX];
        drmPciBusInfo bus;
        drmPciDeviceInfo pci;
    } *block = is_device(descriptor) ? calloc(1, sizeof *block) : NULL;
    if (!block)
        return -ENODEV;
    for (int i = 0; i < DRM_NODE_MAX; i++)
        block->nodes[i] = NODE_PATH;
    block->bus.dev = 2; /* Where Intel's integrated GPUs sit. */
    block->pci = (drmPciDeviceInfo){
        .vendor_id = INTEL_VENDOR, .device_id = pci_id_of(descriptor), .revision_id = 4};
    block->device = (drmDevice){block->nodes, 1 << DRM_NODE_RENDER, DRM_BUS_PCI,
                                .businfo.pci = &block->bus, .deviceinfo.pci = &block->pci};
    *device = &block->device;
    return 0;
}

/* The figures are those of a GT2 part. Every other parameter asks whether a feature is there. */
static int parameter_value(int device, int parameter)
{
    static const int figures[][2] = {
        {I915_PARAM_EU_TOTAL, 24},
        {I915_PARAM_SUBSLICE_TOTAL, 3},
        {I915_PARAM_SUBSLICE_MASK, 0x7},
        {I915_PARAM_MMAP_GTT_VERSION, 4},
        {I915_PARAM_CS_TIMESTAMP_FREQUENCY, 12000000},
    };
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        if (figures[i][0] == parameter)
            return figures[i][1];
    return parameter == I915_PARAM_CHIPSET_ID ? pci_id_of(device) : 1;
}

/* libdrm asks twice: for the lengths, then for the strings. */
static void give_string(char *buffer, __kernel_size_t *length, const char *text)
{
    if (buffer)
        strncpy(buffer, text, *length);
    *length = strlen(text);
}

static int answer(int device, unsigned request, void *argument)
{
    union {
        struct drm_version version;
        struct drm_i915_getparam parameter;
        struct drm_i915_gem_get_aperture aperture;
        struct drm_i915_gem_context_param context_parameter;
        struct drm_i915_gem_create create;
        struct drm_i915_gem_mmap_offset map;
    } *call = argument;
    /* These may be aligned to four bytes only. */
    union {
        struct drm_i915_gem_context_create context;
        struct drm_i915_gem_madvise advice;
        struct drm_gem_close close;
        struct drm_syncobj_create fence;
    } *small = argument;

    switch (request) {
    case DRM_IOCTL_VERSION:
        call->version.version_major = 1;
        call->version.version_minor = 6;
        give_string(call->version.name, &call->version.name_len, "i915");
        give_string(call->version.date, &call->version.date_len, "none");
        give_string(call->version.desc, &call->version.desc_len, "no hardware");
        break;
    case DRM_IOCTL_I915_GETPARAM:
        *call->parameter.value = parameter_value(device, call->parameter.param);
        break;
    case DRM_IOCTL_I915_QUERY: /* The driver then takes the topology from the parameters. */
        errno = EINVAL;
        return -1;
    case DRM_IOCTL_I915_GEM_GET_APERTURE: call->aperture.aper_size = UINT64_C(1) << 32; break;
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE:
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT: small->context.ctx_id = 1; break;
    case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM:
        call->context_parameter.value =
            call->context_parameter.param == I915_CONTEXT_PARAM_GTT_SIZE ? UINT64_C(1) << 48 : 1;
        break;
    case DRM_IOCTL_I915_GEM_CREATE:
        call->create.handle = (uint32_t)lseek(device, 1, SEEK_CUR);
        break;
    case DRM_IOCTL_I915_GEM_MMAP_OFFSET:
        call->map.offset = call->map.handle * BUFFER_SPACING;
        break;
    case DRM_IOCTL_I915_GEM_MADVISE: small->advice.retained = 1; break;
    case DRM_IOCTL_GEM_CLOSE:
        if (!small->close.handle)
            break;
        return fallocate(device, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                         small->close.handle * BUFFER_SPACING, BUFFER_SPACING);
    case DRM_IOCTL_SYNCOBJ_CREATE: small->fence.handle = 1; break;
    default: break;
    }
    return 0;
}

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (is_device(descriptor))
        return answer(descriptor, (unsigned)request, argument);
    return (int)syscall(SYS_ioctl, descriptor, request, argument);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
