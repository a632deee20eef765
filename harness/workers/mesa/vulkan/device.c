/* Everything that the GPU has is enabled, as Fossilize's replayer does, with three exceptions: what
 * has no bearing on pipelines, what changes the code and so must have been recorded, and what few
 * pipelines need. */
#include "harness/workers/mesa/vulkan/device.h"

#include "harness/workers/mesa/dump.h"
#include "harness/workers/mesa/vulkan/instance.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEVICE_ARENA_SIZE = 1 << 20, NEWEST_MINOR = 3 };

/* Extensions that need a window system or more of the kernel, or that exclude another. */
static const char unused_extensions[] =
    "*display* *present* *swapchain_* *hdr_metadata *video* *performance_query *_fault *_report "
    "*external_* *pipeline_binary *descriptor_heap VK_EXT_buffer_device_address VK_NV_mesh_shader "
    "VK_NV_device_generated_commands* VK_AMD_negative_viewport_height *queue_family_foreign";

/* Features that are off unless the application had them on. */
static const char recorded_only[] =
    "robust* *RobustBufferAccess vertexAttributeRobustness nullDescriptor *CaptureReplay* "
    "shaderObject meshShaderQueries primitiveFragmentShadingRateMeshShader "
    "primitivesGeneratedQuery* *2DViewOf3D descriptorBufferImageLayoutIgnored protectedMemory";

/* Groups of extensions that change the code of other pipelines, or make a device slow to create.
 * A pipeline gets a device with those that it needs or that its application enabled. */
static const char *const on_demand[] = {
    "*shading_rate*",
    "*mesh_shader",
    "*descriptor_buffer",
    "*density_map*",
    "*_ray_* *acceleration_structure *micromap *library_group_handles",
    "*device_generated_commands",
    "*vertex_input_dynamic_state *legacy_vertex_attributes *shader_object",
};

static const char subgroup_operations[] =
    "VK_SUBGROUP_FEATURE_BASIC_BIT VK_SUBGROUP_FEATURE_VOTE_BIT VK_SUBGROUP_FEATURE_ARITHMETIC_BIT "
    "VK_SUBGROUP_FEATURE_BALLOT_BIT VK_SUBGROUP_FEATURE_SHUFFLE_BIT "
    "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT VK_SUBGROUP_FEATURE_CLUSTERED_BIT "
    "VK_SUBGROUP_FEATURE_QUAD_BIT VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV";

struct feature_struct {
    VkBaseOutStructure base;
    VkBool32 values[];
};

struct words {
    const char **items;
    uint32_t count, capacity;
};

struct feature_block {
    struct feature_struct *features;
    struct words names;
    const char *extension; /* Or the version that it comes with. */
    uint32_t groups;
};

static struct words split(struct arena *arena, const char *text)
{
    struct words words = {0};
    for (char *rest = arena_string(arena, text, strlen(text)); rest;)
        *APPEND(arena, words) = strsep(&rest, " ");
    return words;
}

/* Whether one of the patterns, which have spaces between them, matches the name. */
static bool matches(const char *patterns, const char *name)
{
    char pattern[VK_MAX_EXTENSION_NAME_SIZE];
    for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
        length = strcspn(patterns, " ");
        *(char *)mempcpy(pattern, patterns, length) = '\0';
        if (!fnmatch(pattern, name, 0))
            return true;
    }
    return false;
}

bool device_knows_feature(const char *name)
{
    for (const struct vulkan_features *row = vulkan_feature_structs; row->names; row++)
        if (matches(row->names, name))
            return true;
    return false;
}

static uint32_t groups_of(const char *extension)
{
    uint32_t groups = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(on_demand); i++)
        groups |= (uint32_t)matches(on_demand[i], extension) << i;
    return groups;
}

const struct offer *device_find_offer(const struct device *device, const char *need)
{
    for (size_t length; *need; need += length + (need[length] == '|')) {
        length = strcspn(need, "|");
        for (uint32_t i = 0; i < device->offers.count; i++) {
            const struct offer *offer = &device->offers.items[i];
            if (!strncmp(offer->name, need, length) && !offer->name[length])
                return offer;
        }
    }
    return NULL;
}

static void add_offer(struct device *device, const char *name, uint32_t groups)
{
    *APPEND(&device->arena, device->offers) = (struct offer){name, groups};
}

static void find_extensions(struct device *device)
{
    uint32_t count = 0;
    VK(device, EnumerateDeviceExtensionProperties)(device->physical, NULL, &count, NULL);
    VkExtensionProperties *all = NEW_ARRAY(&device->arena, VkExtensionProperties, count);
    VK(device, EnumerateDeviceExtensionProperties)(device->physical, NULL, &count, all);
    for (uint32_t i = 0; i < count; i++) {
        const char *name = all[i].extensionName;
        if (matches(unused_extensions, name))
            continue;
        add_offer(device, name, groups_of(name));
        if (!(groups_of(name) & ~device->groups))
            *APPEND(&device->arena, device->extensions) = name;
    }
}

static void chain(void *head, void *link, VkStructureType type)
{
    VkBaseOutStructure *first = head, *added = link;
    *added = (VkBaseOutStructure){type, first->pNext};
    first->pNext = added;
}

static void find_properties(struct device *device)
{
    VkPhysicalDeviceSubgroupProperties subgroups = {0};
    VkPhysicalDeviceFloatControlsProperties floats = {0};
    VkPhysicalDeviceProperties2 *all = &device->properties;
    all->sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
    chain(all, &subgroups, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    chain(all, &floats, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
    chain(all, &device->indexing, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES);
    chain(all, &device->driver, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    chain(all, &device->multiview, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_PROPERTIES);
    chain(all, &device->push_descriptors,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR);
    chain(all, &device->subgroup_sizes,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    chain(all, &device->inline_blocks,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_INLINE_UNIFORM_BLOCK_PROPERTIES);
    VK(device, GetPhysicalDeviceProperties2)(device->physical, all);
    all->pNext = NULL;

    uint32_t newest = MIN(VK_API_VERSION_MINOR(all->properties.apiVersion), NEWEST_MINOR);
    for (uint32_t minor = 0; minor <= newest; minor++)
        add_offer(device, arena_format(&device->arena, "VK_VERSION_1_%u", minor), 0);
    struct words names = split(&device->arena, subgroup_operations);
    for (uint32_t i = 0; i < names.count; i++)
        if (subgroups.supportedOperations >> i & 1)
            add_offer(device, names.items[i], 0);
    names = split(&device->arena, vulkan_float_controls);
    for (uint32_t i = 0; i < names.count; i++)
        if (((const struct feature_struct *)&floats)->values[i])
            add_offer(device, names.items[i], 0);
}

static void find_features(struct device *device)
{
    struct arena *arena = &device->arena;
    uint32_t minor = VK_API_VERSION_MINOR(device->properties.properties.apiVersion);
    for (const struct vulkan_features *row = vulkan_feature_structs; row->names; row++) {
        const struct offer *source = device_find_offer(device, row->need);
        if (!source || (row->replaced_in && row->replaced_in <= minor))
            continue;
        struct feature_block *block = APPEND(arena, device->features);
        *block =
            (struct feature_block){NULL, split(arena, row->names), source->name, source->groups};
        block->features = arena_zeroed(
            arena, 1, sizeof *block->features + (block->names.count + 1) * sizeof(VkBool32));
        block->features->base.sType = row->type;
        if (block != device->features.items)
            chain(device->features.items->features, block->features, row->type);
    }
    VK(device, GetPhysicalDeviceFeatures2)
    (device->physical, (void *)device->features.items->features);
    for (uint32_t i = 0; i < device->features.count; i++) {
        const struct feature_block *block = &device->features.items[i];
        for (uint32_t j = 0; j < block->names.count; j++)
            if (block->features->values[j])
                add_offer(device, block->names.items[j], block->groups);
    }
}

static void destroy(struct device *device)
{
    if (device->handle)
        VK(device, DestroyDevice)(device->handle, NULL);
    VK(device, DestroyInstance)(device->instance, NULL);
    struct arena arena = device->arena;
    arena_destroy(&arena);
}

struct opening {
    struct arena *arena;
    const struct device_pool *pool;
    const struct application *application;
    struct instance instance;
};

static void open_instance(void *argument)
{
    struct opening *opening = argument;
    opening->instance =
        instance_create(opening->arena, opening->pool->library, opening->application->info);
}

/* A driver repeats its warnings for each instance, so only the first may print. */
static struct instance new_instance(struct opening opening)
{
    if (!opening.pool->devices[0]) {
        open_instance(&opening);
        return opening.instance;
    }
    struct mesa_dump dump = mesa_dump_begin(opening.arena);
    const char *failure = arena_attempt(opening.arena, open_instance, &opening);
    const char *printed = mesa_dump_end(opening.arena, &dump);
    if (failure) {
        fputs(printed, stderr);
        refuse(opening.arena, "%s", failure);
    }
    return opening.instance;
}

static struct device *create(struct arena *scratch, const struct device_pool *pool,
                             const struct application *application, uint32_t groups)
{
    struct instance instance =
        new_instance((struct opening){scratch, pool, .application = application});
    struct arena arena;
    arena_create(&arena, DEVICE_ARENA_SIZE);
    struct device *device = NEW(&arena, struct device);
    *device = (struct device){arena,         application->hash, groups,
                              instance.find, instance.handle,   .physical = instance.physical};
    find_extensions(device);
    find_properties(device);
    find_features(device);
    return device;
}

struct device *device_get(struct arena *arena, struct device_pool *pool,
                          const struct application *application, uint32_t groups)
{
    struct device **devices = pool->devices, *found = NULL;
    size_t at = 0;
    for (; at < KEPT_DEVICES && devices[at] && !found; at++)
        if (devices[at]->application == application->hash && devices[at]->groups == groups)
            found = devices[at];
    if (!found) {
        found = create(arena, pool, application, groups);
        if (at == KEPT_DEVICES)
            destroy(devices[at - 1]);
        else
            at++;
    }
    for (; at > 1; at--)
        devices[at - 1] = devices[at - 2];
    return devices[0] = found;
}

static bool is_wanted(const struct application *application, const char *feature)
{
    for (uint32_t i = 0; i < application->features.count; i++)
        if (!strcmp(application->features.items[i].name, feature))
            return application->features.items[i].enabled;
    return !matches(recorded_only, feature);
}

/* Returns false if the features that are turned off were all that the block had. */
static bool choose_features(struct feature_block *block, const struct application *application)
{
    bool had_any = false, has_any = false;
    for (uint32_t i = 0; i < block->names.count; i++) {
        VkBool32 *value = &block->features->values[i];
        had_any |= *value;
        *value = *value && is_wanted(application, block->names.items[i]);
        has_any |= *value;
    }
    return has_any || !had_any;
}

static void drop_extension(struct device *device, const char *name)
{
    for (uint32_t i = 0; i < device->extensions.count; i++)
        if (!strcmp(device->extensions.items[i], name))
            device->extensions.items[i] = device->extensions.items[--device->extensions.count];
}

void device_start(struct arena *arena, struct device *device, const struct application *application)
{
    if (device->handle)
        return;
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    for (uint32_t i = device->features.count; i--;) {
        struct feature_block *block = &device->features.items[i];
        if (block->groups & ~device->groups)
            continue;
        /* Some drivers change their code for an extension even if its features are all off. */
        if (choose_features(block, application))
            chain(&info, block->features, block->features->base.sType);
        else
            drop_extension(device, block->extension);
    }
    info.enabledExtensionCount = device->extensions.count;
    info.ppEnabledExtensionNames = device->extensions.items;
    VkDevice handle;
    VkResult result = VK(device, CreateDevice)(device->physical, &info, NULL, &handle);
    if (result != VK_SUCCESS)
        refuse(arena, "the driver cannot create a device (VkResult %d)", result);
    device->handle = handle;
}
