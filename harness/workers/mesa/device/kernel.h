/* What the null device needs of each kernel driver that it imitates. */
#ifndef HARNESS_WORKERS_MESA_DEVICE_KERNEL_H
#define HARNESS_WORKERS_MESA_DEVICE_KERNEL_H

#include "harness/workers/mesa/gpus.h"

#include <stdatomic.h>

#define NULL_MEMORY_SIZE (UINT64_C(8) << 30)

/* Buffer N is the Nth stretch of this many bytes in the device's file. */
#define NULL_BUFFER_SPACING (UINT64_C(1) << 32)

struct null_gpu {
    const struct mesa_gpu *row;
    atomic_uint last_buffer;
};

struct null_kernel {
    const char *name;
    int major, minor;
    uint16_t pci_vendor;
    /* Answers an ioctl, and returns 0 or an error number. Most need only succeed. */
    int (*answer)(struct null_gpu *gpu, unsigned request, void *argument);
};

/* The kernel's structures hold pointers as 64-bit numbers. */
static inline void *null_user_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

extern const struct null_kernel null_i915, null_amdgpu;

#endif
