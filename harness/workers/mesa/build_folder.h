/* Loads Mesa from a folder that the user names: a Meson build folder or an installation prefix. */
#ifndef HARNESS_WORKERS_MESA_BUILD_FOLDER_H
#define HARNESS_WORKERS_MESA_BUILD_FOLDER_H

#include "support/arena.h"

/* The dynamic linker reads its search path only at start-up, so this starts the program again
 * with the folder's libraries first. It returns, with the real path, once that is done. */
const char *mesa_use_build_folder(struct arena *arena, const char *folder, char *const *arguments);

/* Refuses if the driver that was loaded is from elsewhere: Mesa falls back without a word. */
void mesa_require_driver_from(struct arena *arena, const char *folder);

/* A hash of the loaded files that hold the compiler, which tells two builds of a version apart. */
uint64_t mesa_hash_loaded_driver(struct arena *arena);

#endif
