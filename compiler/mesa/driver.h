/* Compiles programs with Mesa's iris driver, through OpenGL. */
#ifndef MESA_DRIVER_H
#define MESA_DRIVER_H

#include "input/input.h"
#include "worker/worker.h"

struct driver;

/* With `assembly`, each shader comes with its listing. Refuses if Mesa cannot be started. */
struct driver *driver_open(struct arena *arena, uint16_t pci_id, bool assembly);

/* Such as "Mesa 22.3.6". */
const char *driver_version(const struct driver *driver);

/* Fills in `result`, from the arena, or refuses. */
void driver_compile(struct arena *arena, struct driver *driver, const struct input_file *file,
                    struct program_result *result);

#endif
