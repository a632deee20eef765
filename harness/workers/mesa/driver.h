/* Compiles programs with Mesa's iris driver, through OpenGL. */
#ifndef HARNESS_WORKERS_MESA_DRIVER_H
#define HARNESS_WORKERS_MESA_DRIVER_H

#include "harness/workers/worker.h"
#include "input/input.h"

struct mesa_driver;

/* With `assembly`, each shader comes with its listing. Refuses if Mesa cannot be started. */
struct mesa_driver *mesa_driver_open(struct arena *arena, uint16_t pci_id, bool assembly);

/* Such as "Mesa 22.3.6". */
const char *mesa_driver_version(const struct mesa_driver *driver);

/* Fills in `result`, from the arena, or refuses. */
void mesa_driver_compile(struct arena *arena, struct mesa_driver *driver,
                         const struct input_file *file, struct program_result *result);

#endif
