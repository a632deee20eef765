/* What a driver prints while it starts is held back: if it fails, that is the best account of why,
 * and it belongs in our one line. */
#include "harness/workers/mesa/drivers.h"

#include "harness/workers/mesa/child.h"
#include "harness/workers/mesa/dump.h"
#include "harness/workers/mesa/opengl/opengl.h"
#include "harness/workers/mesa/vulkan/vulkan.h"

#include <sys/wait.h>
#include <unistd.h>

enum { START_SECONDS = 120 };

/* What drm-shim and the drivers say of a kernel that is not real. None of it concerns the code. */
static bool is_shim_remark(const char *line)
{
    static const char *const starts[] = {"DRM_IOCTL_GET_CAP: ", "Unknown DRM_IOCTL_MSM_GET_PARAM ",
                                         "ac_compute_device_uuid's output "};
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
        if (!strncmp(line, starts[i], strlen(starts[i])))
            return true;
    return false;
}

static const char *without_shim_remarks(struct arena *arena, const char *text)
{
    char *kept = NEW_ARRAY(arena, char, strlen(text) + 1), *end = kept;
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n");
        length += text[length] == '\n';
        if (!is_shim_remark(text))
            end = mempcpy(end, text, length);
    }
    return kept;
}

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
    const char *printed = without_shim_remarks(arena, mesa_dump_end(arena, &dump));
    if (cause)
        target->missing[api] = mesa_target_explain(arena, target, api, cause, printed);
    else if (!drivers->assembly)
        fputs(printed, stderr);
    return target->missing[api];
}

/* The child's answer is the version, or else the sentence; its exit status says which. */
const char *mesa_drivers_try(struct mesa_drivers *drivers, enum mesa_api api)
{
    enum { STARTED = 0, MISSING = 100 };
    struct arena *arena = drivers->arena;
    struct mesa_target *target = &drivers->target;
    if (target->missing[api])
        return target->missing[api];
    const char *version = mesa_library_version(arena, target->libraries[api]);
    struct mesa_child child = mesa_child_start(arena);
    if (!child.id) {
        alarm(START_SECONDS);
        mesa_dump_begin(arena); /* Nobody reads it. */
        const char *missing = mesa_drivers_start(drivers, api);
        if (!missing && !strcmp(version, MESA_UNKNOWN_VERSION) && api == MESA_VULKAN)
            version = vulkan_driver_version(drivers->vulkan);
        dprintf(child.answer, "%s", missing ? missing : version);
        _exit(missing ? MISSING : STARTED);
    }
    int status;
    const char *answer = mesa_child_finish(arena, child, &status);
    if (status == STARTED)
        target->libraries[api]->version = answer;
    else if (WIFEXITED(status) && WEXITSTATUS(status) == MISSING)
        target->missing[api] = answer;
    else
        target->missing[api] = mesa_target_explain(
            arena, target, api, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exits", "");
    return target->missing[api];
}

const char *mesa_drivers_name(struct mesa_drivers *drivers)
{
    struct arena *arena = drivers->arena;
    const char *versions = NULL;
    for (enum mesa_api api = 0; api < MESA_API_COUNT; api++) {
        struct mesa_library *library = drivers->target.libraries[api];
        if (library && !strcmp(mesa_library_version(arena, library), MESA_UNKNOWN_VERSION))
            mesa_drivers_try(drivers, api);
        const char *version = library ? library->version : NULL;
        if (version && versions && strcmp(version, versions) != 0)
            versions = arena_format(arena, "%s and %s", versions, version);
        else if (version)
            versions = version;
    }
    return arena_format(arena, "%s %s", versions ? versions : MESA_UNKNOWN_VERSION,
                        drivers->target.gpu->name);
}
