/* A driver asks the kernel about the GPU and for buffers, and then compiles without it. The
 * functions here replace libc's and libdrm's for the whole process (the program exports them), and
 * answer in the kernel's place when they are given our device. Other calls go on to the next
 * library, which is Mesa's drm-shim if one is loaded.
 *
 * The device is a sparse file in memory, so the driver maps its buffers as usual. */
#include "harness/workers/mesa/device/null_device.h"

#include "harness/workers/mesa/device/kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

#define DEVICE_SIZE ((off_t)1 << 62)
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum { DRM_DEVICE_MAJOR = 226, MOST_DEVICES = 64 };

/* A global, because the functions that we replace take no context. */
static struct {
    const struct null_kernel *kernel; /* NULL until the device is made. */
    struct null_gpu gpu;
    char path[32];
} device;

void mesa_null_device_create(struct arena *arena, const struct mesa_gpu *gpu)
{
    int file = memfd_create("null GPU", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, DEVICE_SIZE))
        refuse(arena, "cannot make a device for Mesa: %s", strerror(errno));
    snprintf(device.path, sizeof device.path, "/proc/self/fd/%d", file);
    device.gpu.row = gpu;
    device.kernel = gpu->platform->vendor == MESA_INTEL ? &null_i915 : &null_amdgpu;
}

enum file_kind { OTHER_FILE, NULL_DEVICE, REAL_GPU };

/* drm-shim disguises its device to fstat, but not to fstatat. */
static enum file_kind kind_of(int descriptor)
{
    struct stat status;
    if (descriptor < 0 || fstatat(descriptor, "", &status, AT_EMPTY_PATH))
        return OTHER_FILE;
    if (S_ISCHR(status.st_mode) && major(status.st_rdev) == DRM_DEVICE_MAJOR)
        return REAL_GPU;
    return device.kernel && status.st_size == DEVICE_SIZE ? NULL_DEVICE : OTHER_FILE;
}

/* One block, because that is what libdrm's drmFreeDevice frees. */
static int describe_device(drmDevicePtr *description)
{
    struct {
        drmDevice device;
        char *nodes[DRM_NODE_MAX];
        drmPciBusInfo bus;
        drmPciDeviceInfo pci;
    } *block = calloc(1, sizeof *block);
    if (!block)
        return -ENOMEM;
    for (int i = 0; i < DRM_NODE_MAX; i++)
        block->nodes[i] = device.path;
    block->bus.dev = 2; /* Where Intel's integrated GPUs sit. */
    block->pci = (drmPciDeviceInfo){
        .vendor_id = device.kernel->pci_vendor,
        .device_id = device.kernel == &null_i915 ? device.gpu.row->intel.pci_id : 0,
        .revision_id = 4,
    };
    block->device = (drmDevice){block->nodes, 1 << DRM_NODE_RENDER, DRM_BUS_PCI,
                                .businfo.pci = &block->bus, .deviceinfo.pci = &block->pci};
    *description = &block->device;
    return 0;
}

static bool belongs_to_shim(drmDevicePtr description)
{
    if (!(description->available_nodes & 1 << DRM_NODE_RENDER))
        return false;
    int node = open(description->nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC);
    if (node < 0)
        return false;
    bool shim = kind_of(node) != REAL_GPU;
    close(node);
    return shim;
}

/* libdrm asks twice: for the lengths, then for the strings. */
static void give_string(char *buffer, __kernel_size_t *length, const char *text)
{
    if (buffer)
        strncpy(buffer, text, *length);
    *length = strlen(text);
}

static int answer(int descriptor, unsigned request, void *argument)
{
    if (request == DRM_IOCTL_VERSION) {
        struct drm_version *version = argument;
        version->version_major = device.kernel->major;
        version->version_minor = device.kernel->minor;
        version->version_patchlevel = 0;
        give_string(version->name, &version->name_len, device.kernel->name);
        give_string(version->date, &version->date_len, "none");
        give_string(version->desc, &version->desc_len, "no hardware");
    } else if (request == DRM_IOCTL_GEM_CLOSE) {
        off_t start = (off_t)(((struct drm_gem_close *)argument)->handle * NULL_BUFFER_SPACING);
        return fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start,
                         NULL_BUFFER_SPACING);
    } else if (request == DRM_IOCTL_SYNCOBJ_CREATE) {
        ((struct drm_syncobj_create *)argument)->handle = 1;
    } else if (request == DRM_IOCTL_PRIME_HANDLE_TO_FD ||
               request == DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD) {
        /* We have no descriptor to give, and the driver would close whichever it thought it got. */
        errno = EINVAL;
        return -1;
    } else {
        int error = device.kernel->answer(&device.gpu, request, argument);
        if (error) {
            errno = error;
            return -1;
        }
    }
    return 0;
}

/* The names of the parameters below are glibc's and libdrm's. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    switch (kind_of(descriptor)) {
    case NULL_DEVICE: return answer(descriptor, (unsigned)request, argument);
    case REAL_GPU: errno = ENODEV; return -1;
    default: return NEXT(ioctl)(descriptor, request, argument);
    }
}

int drmGetNodeTypeFromFd(int descriptor)
{
    return kind_of(descriptor) == NULL_DEVICE ? DRM_NODE_RENDER
                                              : NEXT(drmGetNodeTypeFromFd)(descriptor);
}

char *drmGetRenderDeviceNameFromFd(int descriptor)
{
    return kind_of(descriptor) == NULL_DEVICE ? strdup(device.path)
                                              : NEXT(drmGetRenderDeviceNameFromFd)(descriptor);
}

char *drmGetDeviceNameFromFd2(int descriptor)
{
    return kind_of(descriptor) == NULL_DEVICE ? strdup(device.path)
                                              : NEXT(drmGetDeviceNameFromFd2)(descriptor);
}

int drmGetDevice2(int descriptor, uint32_t flags, drmDevicePtr *description)
{
    return kind_of(descriptor) == NULL_DEVICE ? describe_device(description)
                                              : NEXT(drmGetDevice2)(descriptor, flags, description);
}

/* Lists one GPU at most: ours, or the shim's. */
int drmGetDevices2(uint32_t flags, drmDevicePtr descriptions[], int room)
{
    drmDevicePtr all[MOST_DEVICES], found = NULL;
    if (device.kernel)
        describe_device(&found);
    int count = device.kernel ? 0 : NEXT(drmGetDevices2)(flags, all, MOST_DEVICES);
    for (int i = 0; i < MIN(count, MOST_DEVICES); i++) {
        if (!found && belongs_to_shim(all[i]))
            found = all[i];
        else
            drmFreeDevice(&all[i]);
    }
    if (!found)
        return 0;
    if (descriptions && room > 0)
        descriptions[0] = found;
    else
        drmFreeDevice(&found);
    return 1;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
