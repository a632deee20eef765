/* Compiles programs with Mesa's iris driver, through OpenGL. */
#ifndef HARNESS_WORKERS_MESA_DRIVER_H
#define HARNESS_WORKERS_MESA_DRIVER_H

#include "harness/workers/worker.h"
#include "input/input.h"

struct driver;

/* With `assembly`, each shader comes with its listing. Refuses if Mesa cannot be started. */
struct driver *driver_open(struct arena *arena, uint16_t pci_id, bool assembly);

/* Such as "Mesa 22.3.6". */
const char *driver_version(const struct driver *driver);

/* Fills in `result`, from the arena, or refuses. */
void driver_compile(struct arena *arena, struct driver *driver, const struct input_file *file,
                    struct program_result *result);

#endif
