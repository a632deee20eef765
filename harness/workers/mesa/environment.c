/* The user's variables that steer a compiler stand. Those that would pick another driver, GPU or a
 * cache are overruled. */
#include "harness/workers/mesa/environment.h"

#include "harness/workers/mesa/device/null_device.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define RESTARTED "SHADERSTAT_MESA_RESTARTED"

static const char *const removed[] = {
    "LIBGL_ALWAYS_SOFTWARE", "DRI_PRIME",
    "GALLIUM_NOOP",          "INTEL_DEVID_OVERRIDE",
    "INTEL_NO_HW",           "INTEL_STUB_GPU_JSON",
    "RADV_FORCE_FAMILY",     "AMD_FORCE_FAMILY",
    "SI_FORCE_FAMILY",       "MESA_LOG",
    "MESA_LOG_FILE",
};

static void set_variables(struct arena *arena, const struct mesa_target *target)
{
    const struct mesa_gpu *gpu = target->gpu;
    for (size_t i = 0; i < ARRAY_LENGTH(removed); i++)
        unsetenv(removed[i]);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", true);
    setenv("MESA_DEBUG", "silent", false);
    setenv("MESA_VK_IGNORE_CONFORMANCE_WARNING", "true", false);
    if (target->build->settings)
        setenv("DRIRC_CONFIGDIR", target->build->settings, false);
    if (target->shim && gpu->platform->shim.variable)
        setenv(gpu->platform->shim.variable, target->shim_gpu, true);
    if (target->radv_family)
        setenv("RADV_FORCE_FAMILY", target->radv_family, true);
    /* Mesa has a new GPU's compiler for some releases before it enables the GPU. */
    if (gpu->platform->vendor == MESA_INTEL)
        setenv("INTEL_FORCE_PROBE", arena_format(arena, "%x", gpu->intel.pci_id), true);
}

static const char *join(struct arena *arena, const char *first, const char *second)
{
    return second && *second ? arena_format(arena, "%s%s%s", first, *first ? ":" : "", second)
                             : first;
}

/* The target's shim, and what the user preloads other than a shim. The shim goes by its bare name,
 * since the list cannot hold a path with a space. */
static const char *preloads(struct arena *arena, const struct mesa_target *target)
{
    const char *list = target->shim ? target->gpu->platform->shim.library : "";
    const char *users = getenv("LD_PRELOAD");
    for (char *rest = users ? arena_format(arena, "%s", users) : NULL; rest;) {
        const char *library = strsep(&rest, ": ");
        if (!strstr(library, "drm_shim"))
            list = join(arena, list, library);
    }
    return list;
}

_Noreturn static void restart(struct arena *arena, const struct mesa_target *target,
                              char *const *arguments)
{
    struct mesa_build *build = target->build;
    char *program = realpath("/proc/self/exe", NEW_ARRAY(arena, char, PATH_MAX));
    if (!program)
        refuse(arena, "cannot find this program to start it again: %s", strerror(errno));
    LIST(const char *) command = {0};
    if (build->folder) {
        setenv("LD_LIBRARY_PATH",
               join(arena, mesa_build_library_path(arena, build), getenv("LD_LIBRARY_PATH")), true);
        /* A C library works only with the dynamic linker of its own release. */
        const struct mesa_library *linker = mesa_build_find(arena, build, "ld-linux*");
        if (linker)
            *APPEND(arena, command) = linker->path;
    }
    *APPEND(arena, command) = program;
    do
        *APPEND(arena, command) = *++arguments;
    while (*arguments);
    setenv("LD_PRELOAD", preloads(arena, target), true);
    setenv(RESTARTED, "1", true);
    execv(command.items[0], (char *const *)command.items);
    refuse(arena, "cannot start %s: %s", command.items[0], strerror(errno));
}

void mesa_enter_environment(struct arena *arena, const struct mesa_target *target,
                            char *const *arguments)
{
    set_variables(arena, target);
    const char *preloaded = getenv("LD_PRELOAD");
    if (!getenv(RESTARTED) &&
        (target->build->folder || target->shim || (preloaded && strstr(preloaded, "drm_shim"))))
        restart(arena, target, arguments);
    enum mesa_vendor vendor = target->gpu->platform->vendor;
    if (target->shim && !mesa_library_is_loaded(target->shim))
        refuse(arena, "%s does not load", target->shim->path);
    if (vendor == MESA_INTEL || (vendor == MESA_AMD && !target->shim && target->gpu->amd.family))
        mesa_null_device_create(arena, target->gpu);
}
