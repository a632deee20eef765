#include "harness/workers/mesa/vulkan/instance.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static PFN_vkGetInstanceProcAddr load(struct arena *arena, const char *library, const char *symbol)
{
    void *handle = dlopen(library, RTLD_LAZY), *function = handle ? dlsym(handle, symbol) : NULL;
    if (!function)
        refuse(arena, "%s", dlerror());
    return (PFN_vkGetInstanceProcAddr)function;
}

/* The loader learns of a driver only from a manifest. Gives that file's path. */
static const char *write_manifest(struct arena *arena, const char *library)
{
    const char *folder = getenv("TMPDIR");
    char *path = arena_format(arena, "%s/shaderstat-XXXXXX.json", folder ? folder : "/tmp");
    int descriptor = mkstemps(path, sizeof ".json" - 1);
    if (descriptor < 0)
        refuse(arena, "%s: %s", path, strerror(errno));
    dprintf(descriptor,
            "{\"file_format_version\": \"1.0.0\", "
            "\"ICD\": {\"library_path\": \"%s\", \"api_version\": \"1.3.0\"}}\n",
            library);
    close(descriptor);
    setenv("VK_DRIVER_FILES", path, true);
    setenv("VK_ICD_FILENAMES", path, true);
    setenv("NODEVICE_SELECT", "1", true);
    return path;
}

struct instance instance_create(struct arena *arena, const char *library,
                                VkApplicationInfo application)
{
    /* The version only says which functions may be called, and the replay calls those of 1.3. */
    application.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO;
    application.apiVersion = VK_API_VERSION_1_3;
    /* Render passes name the layout for presenting, whose extension needs this one. */
    const char *surface = VK_KHR_SURFACE_EXTENSION_NAME, *manifest = NULL;
    VkInstanceCreateInfo info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
                                 .enabledExtensionCount = 1, .ppEnabledExtensionNames = &surface};
    struct instance instance = {0};
    const char *setting = getenv("VK_INSTANCE_LAYERS");
    if (setting && *setting) {
        /* The loader reads the variable too, but would pass over a layer that is missing. */
        LIST(const char *) layers = {0};
        for (char *rest = arena_string(arena, setting, strlen(setting)); rest;)
            *APPEND(arena, layers) = strsep(&rest, ":");
        info.enabledLayerCount = layers.count;
        info.ppEnabledLayerNames = layers.items;
        instance.find = load(arena, "libvulkan.so.1", "vkGetInstanceProcAddr");
        manifest = write_manifest(arena, library);
    } else {
        instance.find = load(arena, library, "vk_icdGetInstanceProcAddr");
    }

    PFN_vkCreateInstance create = (PFN_vkCreateInstance)instance.find(NULL, "vkCreateInstance");
    VkResult result = create(&info, NULL, &instance.handle);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT) {
        info.enabledExtensionCount = 0; /* This Mesa was built for no window system. */
        result = create(&info, NULL, &instance.handle);
    }
    if (manifest)
        unlink(manifest);
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        refuse(arena, "VK_INSTANCE_LAYERS=%s names a layer that is not installed", setting);
    if (result != VK_SUCCESS)
        refuse(arena, "%s cannot create an instance (VkResult %d)", library, result);

    uint32_t count = 1;
    result = ((PFN_vkEnumeratePhysicalDevices)instance.find(
        instance.handle, "vkEnumeratePhysicalDevices"))(instance.handle, &count,
                                                        &instance.physical);
    if (result == VK_INCOMPLETE)
        refuse(arena, "%s finds more GPUs than the one that stands in", library);
    if (result != VK_SUCCESS || !count)
        refuse(arena, "%s does not support this GPU", library);
    return instance;
}
