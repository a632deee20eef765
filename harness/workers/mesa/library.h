/* What can be learned of one of Mesa's libraries from its file, without loading it. */
#ifndef HARNESS_WORKERS_MESA_LIBRARY_H
#define HARNESS_WORKERS_MESA_LIBRARY_H

#include "support/arena.h"

#include <stdbool.h>

struct mesa_library {
    const char *path;
    const char *bytes; /* Mapped until the process ends. */
    size_t size;
    const char *version; /* Once it is known, from the file or from the running driver. */
};

struct mesa_library *mesa_library_open(struct arena *arena, const char *path);

/* Whether one of its strings ends in this text. The linker lets a string share a longer one's end,
 * so where it begins cannot be told. */
bool mesa_library_has_string(const struct mesa_library *library, const char *text);

/* Such as "Mesa 22.3.6" or "Mesa 26.2.0-devel (git-1a2b3c4d5e)". Of the Vulkan drivers, only
 * RADV shows it in its file. */
#define MESA_UNKNOWN_VERSION "Mesa"
const char *mesa_library_version(struct arena *arena, struct mesa_library *library);

uint64_t mesa_library_hash(const struct mesa_library *library, uint64_t seed);

/* Whether this very file is loaded in the process. */
bool mesa_library_is_loaded(const struct mesa_library *library);

#endif
