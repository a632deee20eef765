/* An Intel GPU with no hardware or kernel driver behind it. It can compile, but runs nothing. */
#ifndef HARNESS_WORKERS_MESA_DEVICE_H
#define HARNESS_WORKERS_MESA_DEVICE_H

#include <stdint.h>

/* A descriptor that Mesa takes for the render node of this GPU, or -1 with `errno` set. */
int mesa_null_device_open(uint16_t pci_id);

#endif
