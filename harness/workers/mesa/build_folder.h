/* Finds the files of one Mesa: the system's, or those in a folder that the user names. That may be
 * a Meson build folder, an installation prefix, or packages that were unpacked there. */
#ifndef HARNESS_WORKERS_MESA_BUILD_FOLDER_H
#define HARNESS_WORKERS_MESA_BUILD_FOLDER_H

#include "harness/workers/mesa/library.h"

struct mesa_file;

struct mesa_build {
    const char *folder;           /* As the user wrote it, or NULL for the system's Mesa. */
    LIST(struct mesa_file) files; /* Of two with one name, the first is used. */
    const char *settings;         /* Its own drirc.d folder, or NULL. */
};

struct mesa_build *mesa_build_open(struct arena *arena, const char *folder);

/* The file whose name fits the pattern, or NULL. */
struct mesa_library *mesa_build_find(struct arena *arena, struct mesa_build *build,
                                     const char *pattern);

/* Mesa's own EGL library, or NULL. */
struct mesa_library *mesa_build_find_egl(struct arena *arena, struct mesa_build *build);

/* The library that holds every Gallium driver from Mesa 24.2 on, or NULL. */
struct mesa_library *mesa_build_find_gallium(struct arena *arena, struct mesa_build *build);

/* The folders of its libraries, joined by colons. */
const char *mesa_build_library_path(struct arena *arena, const struct mesa_build *build);

#endif
