/* What a driver prints while it starts is held back: if it fails, that is the best account of why,
 * and it belongs in our one line. */
#include "harness/workers/mesa/drivers.h"

#include "harness/workers/mesa/dump.h"
#include "harness/workers/mesa/opengl/opengl.h"
#include "harness/workers/mesa/vulkan/vulkan.h"

static void start_opengl(void *argument)
{
    struct mesa_drivers *drivers = argument;
    drivers->opengl = opengl_driver_open(drivers->arena, &drivers->target, drivers->assembly);
}

static void start_vulkan(void *argument)
{
    struct mesa_drivers *drivers = argument;
    drivers->vulkan =
        vulkan_driver_open(drivers->arena, drivers->target.libraries[MESA_VULKAN]->path,
                           drivers->assembly, !drivers->no_cache);
}

const char *mesa_drivers_start(struct mesa_drivers *drivers, enum mesa_api api)
{
    struct arena *arena = drivers->arena;
    struct mesa_target *target = &drivers->target;
    bool opengl = api == MESA_OPENGL;
    if (target->missing[api] || (opengl ? !!drivers->opengl : !!drivers->vulkan))
        return target->missing[api];
    struct mesa_dump dump = mesa_dump_begin(arena);
    const char *cause = arena_attempt(arena, opengl ? start_opengl : start_vulkan, drivers);
    cause = cause ? arena_format(arena, "%s", cause) : NULL;
    const char *printed = mesa_dump_end(arena, &dump);
    if (cause)
        target->missing[api] = mesa_target_explain(arena, target, api, cause, printed);
    else if (!drivers->assembly)
        fputs(printed, stderr);
    return target->missing[api];
}
