/* A driver comes from the chosen Mesa or not at all: what that lacks is never made up from the
 * system's. */
#include "harness/workers/mesa/target.h"

#include <ctype.h>

#define NEWER_MESA "name a newer Mesa with --option build=DIR"
#define RADV_FAMILY_REMOVED "Please use AMDGPU drm-shim now.\n"

static const char *lacks(struct arena *arena, const struct mesa_target *target, const char *what,
                         const char *package, const char *meson_option)
{
    enum mesa_vendor vendor = target->gpu->platform->vendor;
    if (target->build->folder)
        return arena_format(arena, "%s has no %s; build Mesa there with %s", target->build->folder,
                            what, meson_option);
    if (vendor == MESA_INTEL || vendor == MESA_AMD)
        return arena_format(arena, "this system's Mesa has no %s; install %s", what, package);
    return arena_format(arena,
                        "this system's Mesa has no %s; give --option build=DIR, with a Mesa built "
                        "with %s -Dtools=drm-shim",
                        what, meson_option);
}

static const char *lacks_driver(struct arena *arena, const struct mesa_target *target,
                                enum mesa_api api)
{
    const struct mesa_driver *driver = &target->gpu->platform->drivers[api];
    bool opengl = api == MESA_OPENGL;
    return lacks(arena, target, arena_format(arena, "%s driver", driver->name),
                 opengl ? "libgl1-mesa-dri and libegl-mesa0" : "mesa-vulkan-drivers",
                 arena_format(arena,
                              opengl ? "-Dgallium-drivers=%s -Degl=enabled" : "-Dvulkan-drivers=%s",
                              driver->meson_name));
}

static struct mesa_library *find_driver(struct arena *arena, struct mesa_build *build,
                                        enum mesa_api api, const char *module)
{
    if (api == MESA_VULKAN)
        return mesa_build_find(arena, build, arena_format(arena, "libvulkan_%s.so", module));
    struct mesa_library *gallium = mesa_build_find_gallium(arena, build);
    if (gallium)
        return gallium;
    /* The older kind of driver, in a folder of its own, works with the system's EGL. The newer kind
     * does not, and beside it NAME_dri.so is only a stub for the X server. */
    if (!mesa_build_find_egl(arena, build) &&
        (!build->folder || mesa_build_find(arena, build, "libgallium-*")))
        return NULL;
    return mesa_build_find(arena, build, arena_format(arena, "%s_dri.so", module));
}

/* The name under which the library knows an AMD family, or NULL. Drivers write it in capitals. */
static const char *family_name(struct arena *arena, const struct mesa_library *library,
                               const struct mesa_gpu *gpu, bool capitals)
{
    const char *const names[] = {gpu->name, gpu->other_name};
    for (size_t i = 0; i < ARRAY_LENGTH(names) && names[i]; i++) {
        char *name = arena_format(arena, "%s", names[i]);
        for (char *letter = name; capitals && *letter; letter++)
            *letter = (char)toupper(*letter);
        if (mesa_library_has_string(library, name))
            return names[i];
    }
    return NULL;
}

static void find_shim(struct arena *arena, struct mesa_target *target)
{
    const struct mesa_platform *platform = target->gpu->platform;
    if (platform->shim.library)
        target->shim = mesa_build_find(arena, target->build, platform->shim.library);
    target->shim_gpu = target->gpu->other_name;
    if (target->shim && platform->vendor == MESA_AMD) {
        target->shim_gpu = family_name(arena, target->shim, target->gpu, false);
        target->shim = target->shim_gpu ? target->shim : NULL;
    }
}

/* Returns NULL if the library can compile for the GPU, as far as its file shows. */
static const char *find_obstacle(struct arena *arena, struct mesa_target *target, enum mesa_api api,
                                 struct mesa_library *library)
{
    const struct mesa_gpu *gpu = target->gpu;
    bool has_device = target->shim || gpu->platform->vendor == MESA_INTEL;
    if (gpu->platform->vendor == MESA_AMD) {
        const char *family = family_name(arena, library, gpu, true);
        if (!family)
            return arena_format(arena, "%s of %s does not know %s; " NEWER_MESA,
                                gpu->platform->drivers[api].name,
                                mesa_library_version(arena, library), gpu->name);
        if (api == MESA_VULKAN && mesa_library_has_string(library, "RADV_FORCE_FAMILY") &&
            !mesa_library_has_string(library, RADV_FAMILY_REMOVED))
            target->radv_family = family;
        has_device |= gpu->amd.family || target->radv_family;
    }
    return has_device ? NULL
                      : lacks(arena, target, arena_format(arena, "drm-shim for %s", gpu->name),
                              "mesa-drm-shim", "-Dtools=drm-shim");
}

struct mesa_target mesa_target_find(struct arena *arena, struct mesa_build *build,
                                    const struct mesa_gpu *gpu)
{
    struct mesa_target target = {.gpu = gpu, .build = build};
    find_shim(arena, &target);
    for (enum mesa_api api = 0; api < MESA_API_COUNT; api++) {
        const char *module = gpu->platform->drivers[api].module;
        struct mesa_library *library = module ? find_driver(arena, build, api, module) : NULL;
        target.missing[api] = !module    ? arena_format(arena, "%s is not measured through %s",
                                                        gpu->name, mesa_api_name(api))
                              : !library ? lacks_driver(arena, &target, api)
                                         : find_obstacle(arena, &target, api, library);
        target.libraries[api] = target.missing[api] ? NULL : library;
    }
    return target;
}

const char *mesa_target_explain(struct arena *arena, const struct mesa_target *target,
                                enum mesa_api api, const char *cause, const char *printed)
{
    /* What Gallium's stub for a driver that was not built says. */
    if (strstr(printed, ": driver missing"))
        return lacks_driver(arena, target, api);
    printed += strspn(printed, "\n");
    const char *words = *printed ? printed : cause;
    return arena_format(arena,
                        "%s of %s does not start for %s (%.*s); if it is too old, " NEWER_MESA,
                        target->gpu->platform->drivers[api].name,
                        mesa_library_version(arena, target->libraries[api]), target->gpu->name,
                        (int)strcspn(words, "\t\n"), words);
}

uint64_t mesa_target_hash(const struct mesa_target *target)
{
    uint64_t hash = 0;
    for (enum mesa_api api = 0; api < MESA_API_COUNT; api++)
        if (target->libraries[api])
            hash = mesa_library_hash(target->libraries[api], hash);
    return hash;
}
