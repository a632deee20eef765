/* The driver's library is loaded by name, with no loader, so no other driver can answer. */
#include "tests/check/lavapipe/device.h"

#include <dlfcn.h>
#include <spirv/unified1/spirv.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

enum { MOST_SETS = 8, MOST_EXTENSIONS = 512, SPIRV_HEADER_WORDS = 5 };

struct allocation {
    VkBuffer buffer;
    VkDeviceMemory memory;
};

struct lavapipe {
    struct arena *arena;
    const struct ir_program *program;
    PFN_vkGetInstanceProcAddr find;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    struct lavapipe_limits limits;
    VkDescriptorSet sets[MOST_SETS];
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkCommandBuffer commands;
    struct allocation allocations[IR_MAX_RESOURCES];
    uint32_t allocation_count;
};

#define CALL(name, ...) ((PFN_vk##name)vk->find(vk->instance, "vk" #name))(__VA_ARGS__)
#define MUST(name, ...) require_success(vk, "vk" #name, CALL(name, __VA_ARGS__))
#define INFO(type, name, ...) (&(Vk##type){VK_STRUCTURE_TYPE_##name, __VA_ARGS__})

static void require_success(const struct lavapipe *vk, const char *call, VkResult result)
{
    if (result != VK_SUCCESS)
        refuse(vk->arena, "lavapipe's %s gives %d", call, result);
}

static void open_driver(struct lavapipe *vk)
{
    void *library = dlopen("libvulkan_lvp.so", RTLD_NOW);
    if (!library)
        refuse(vk->arena, "%s", dlerror());
    VkResult (*negotiate)(uint32_t *) = dlsym(library, "vk_icdNegotiateLoaderICDInterfaceVersion");
    negotiate(&(uint32_t){5});
    vk->find = dlsym(library, "vk_icdGetInstanceProcAddr");
    MUST(CreateInstance,
         INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO,
              .pApplicationInfo =
                  INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3)),
         NULL, &vk->instance);
    MUST(EnumeratePhysicalDevices, vk->instance, &(uint32_t){1}, &vk->physical);
}

/* The capabilities that some release of lavapipe lacks. */
static void check_capabilities(const struct lavapipe *vk, const struct input_stage *stage,
                               VkSubgroupFeatureFlags subgroups)
{
    static const struct {
        SpvCapability capability;
        VkSubgroupFeatureFlags flag;
        const char *name;
    } needs[] = {
        {SpvCapabilityGroupNonUniformShuffle, VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "shuffles"},
        {SpvCapabilityGroupNonUniformShuffleRelative, VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT,
         "shuffles"},
        {SpvCapabilityGroupNonUniformClustered, VK_SUBGROUP_FEATURE_CLUSTERED_BIT, "clusters"},
        {SpvCapabilityGroupNonUniformQuad, VK_SUBGROUP_FEATURE_QUAD_BIT, "quad operations"},
    };
    for (uint32_t at = SPIRV_HEADER_WORDS; (stage->words[at] & SpvOpCodeMask) == SpvOpCapability;
         at += 2) {
        for (size_t need = 0; need < ARRAY_LENGTH(needs); need++) {
            if (stage->words[at + 1] == needs[need].capability && !(subgroups & needs[need].flag))
                refuse(vk->arena, "this lavapipe has no subgroup %s", needs[need].name);
        }
    }
}

static void read_limits(struct lavapipe *vk, const struct input_stage *stage)
{
    VkPhysicalDeviceSubgroupProperties subgroups = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroups};
    CALL(GetPhysicalDeviceProperties2, vk->physical, &properties);
    const VkPhysicalDeviceLimits *limits = &properties.properties.limits;
    vk->limits = (struct lavapipe_limits){subgroups.subgroupSize, limits->maxStorageBufferRange,
                                          limits->maxPushConstantsSize};
    check_capabilities(vk, stage, subgroups.supportedOperations);
    for (uint32_t at = 0; at < vk->program->resources.count; at++) {
        const struct ir_resource *resource = &vk->program->resources.items[at];
        if (resource->kind == IR_RESOURCE_SHARED &&
            resource->size > limits->maxComputeSharedMemorySize)
            refuse(vk->arena, "lavapipe has only %u bytes of shared memory",
                   limits->maxComputeSharedMemorySize);
        if (resource->set >= MOST_SETS)
            refuse(vk->arena, "there are only %d descriptor sets", MOST_SETS);
    }
}

/* With every feature and extension that it has, but for robust access. */
static void create_device(struct lavapipe *vk)
{
    VkPhysicalDeviceVulkan13Features newest = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features newer = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &newest};
    VkPhysicalDeviceVulkan11Features new = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &newer};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &new};
    CALL(GetPhysicalDeviceFeatures2, vk->physical, &features);
    features.features.robustBufferAccess = false;
    uint32_t count = MOST_EXTENSIONS;
    VkExtensionProperties *extensions = NEW_ARRAY(vk->arena, VkExtensionProperties, count);
    MUST(EnumerateDeviceExtensionProperties, vk->physical, NULL, &count, extensions);
    const char *names[MOST_EXTENSIONS];
    for (uint32_t at = 0; at < count; at++)
        names[at] = extensions[at].extensionName;
    MUST(CreateDevice, vk->physical,
         INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = &features, .queueCreateInfoCount = 1,
              .pQueueCreateInfos = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                        .queueCount = 1, .pQueuePriorities = &(float){1}),
              .enabledExtensionCount = count, .ppEnabledExtensionNames = names),
         NULL, &vk->device);
    VkCommandPool pool;
    MUST(CreateCommandPool, vk->device,
         INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
              .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
         NULL, &pool);
    MUST(AllocateCommandBuffers, vk->device,
         INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
              .commandBufferCount = 1),
         &vk->commands);
}

static VkDescriptorType descriptor_type(const struct ir_resource *resource)
{
    return resource->kind == IR_RESOURCE_STORAGE ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                                 : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
}

static VkDescriptorSetLayout create_set_layout(struct lavapipe *vk, uint32_t set)
{
    VkDescriptorSetLayoutBinding bindings[IR_MAX_RESOURCES];
    uint32_t count = 0;
    for (uint32_t at = 0; at < vk->program->resources.count; at++) {
        const struct ir_resource *resource = &vk->program->resources.items[at];
        bool is_new = is_bound_buffer(resource) && resource->set == set;
        for (uint32_t earlier = 0; earlier < count; earlier++)
            is_new &= bindings[earlier].binding != resource->binding;
        if (is_new)
            bindings[count++] = (VkDescriptorSetLayoutBinding){
                resource->binding, descriptor_type(resource), resource->array_length,
                VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    }
    VkDescriptorSetLayout layout;
    MUST(CreateDescriptorSetLayout, vk->device,
         INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
              .bindingCount = count, .pBindings = bindings),
         NULL, &layout);
    return layout;
}

static void create_layout(struct lavapipe *vk)
{
    VkDescriptorSetLayout layouts[MOST_SETS];
    for (uint32_t set = 0; set < MOST_SETS; set++)
        layouts[set] = create_set_layout(vk, set);
    const VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, vk->limits.push_bytes};
    MUST(CreatePipelineLayout, vk->device,
         INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = MOST_SETS,
              .pSetLayouts = layouts, .pushConstantRangeCount = 1, .pPushConstantRanges = &push),
         NULL, &vk->layout);
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, IR_MAX_RESOURCES},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, IR_MAX_RESOURCES}};
    VkDescriptorPool pool;
    MUST(CreateDescriptorPool, vk->device,
         INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = MOST_SETS,
              .poolSizeCount = ARRAY_LENGTH(sizes), .pPoolSizes = sizes),
         NULL, &pool);
    MUST(AllocateDescriptorSets, vk->device,
         INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
              .descriptorSetCount = MOST_SETS, .pSetLayouts = layouts),
         vk->sets);
}

static void create_pipeline(struct lavapipe *vk, const struct input_stage *stage)
{
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = stage->entry_point},
        .layout = vk->layout};
    MUST(CreateShaderModule, vk->device,
         INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
              .codeSize = stage->word_count * sizeof *stage->words, .pCode = stage->words),
         NULL, &info.stage.module);
    uint32_t count = stage->specialization_count;
    VkSpecializationMapEntry *entries = NEW_ARRAY(vk->arena, VkSpecializationMapEntry, count);
    for (uint32_t at = 0; at < count; at++)
        entries[at] = (VkSpecializationMapEntry){stage->specializations[at].id,
                                                 at * sizeof *stage->specializations +
                                                     offsetof(struct input_specialization, value),
                                                 sizeof(uint64_t)};
    info.stage.pSpecializationInfo = &(VkSpecializationInfo){
        count, entries, count * sizeof *stage->specializations, stage->specializations};
    MUST(CreateComputePipelines, vk->device, VK_NULL_HANDLE, 1, &info, NULL, &vk->pipeline);
}

struct lavapipe *lavapipe_open(struct arena *arena, const struct input_stage *stage,
                               const struct ir_program *program, struct lavapipe_limits *limits)
{
    struct lavapipe *vk = NEW(arena, struct lavapipe);
    vk->arena = arena;
    vk->program = program;
    open_driver(vk);
    read_limits(vk, stage);
    create_device(vk);
    create_layout(vk);
    create_pipeline(vk, stage);
    *limits = vk->limits;
    return vk;
}

struct lavapipe_buffer lavapipe_allocate(struct lavapipe *vk, uint32_t size)
{
    struct allocation *made = &vk->allocations[vk->allocation_count++];
    MUST(CreateBuffer, vk->device,
         INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
              .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT),
         NULL, &made->buffer);
    MUST(AllocateMemory, vk->device,
         INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = size), NULL,
         &made->memory);
    MUST(BindBufferMemory, vk->device, made->buffer, made->memory, 0);
    void *bytes;
    MUST(MapMemory, vk->device, made->memory, 0, VK_WHOLE_SIZE, 0, &bytes);
    return (struct lavapipe_buffer){made->buffer, memset(bytes, 0, size), size};
}

void lavapipe_release(struct lavapipe *vk)
{
    while (vk->allocation_count) {
        const struct allocation *made = &vk->allocations[--vk->allocation_count];
        CALL(DestroyBuffer, vk->device, made->buffer, NULL);
        CALL(FreeMemory, vk->device, made->memory, NULL);
    }
}

void lavapipe_dispatch(struct lavapipe *vk, const struct lavapipe_buffer *buffers,
                       const void *push_constants, const uint32_t position[3])
{
    for (uint32_t at = 0; at < vk->program->resources.count; at++) {
        const struct ir_resource *resource = &vk->program->resources.items[at];
        if (!is_bound_buffer(resource))
            continue;
        const VkDescriptorBufferInfo range = {buffers[at].handle, 0, buffers[at].size};
        CALL(UpdateDescriptorSets, vk->device, 1,
             INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = vk->sets[resource->set],
                  .dstBinding = resource->binding, .dstArrayElement = resource->element,
                  .descriptorCount = 1, .descriptorType = descriptor_type(resource),
                  .pBufferInfo = &range),
             0, NULL);
    }
    VkCommandBuffer commands = vk->commands;
    MUST(BeginCommandBuffer, commands,
         INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0));
    CALL(CmdBindPipeline, commands, VK_PIPELINE_BIND_POINT_COMPUTE, vk->pipeline);
    CALL(CmdBindDescriptorSets, commands, VK_PIPELINE_BIND_POINT_COMPUTE, vk->layout, 0, MOST_SETS,
         vk->sets, 0, NULL);
    CALL(CmdPushConstants, commands, vk->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
         vk->limits.push_bytes, push_constants);
    CALL(CmdDispatchBase, commands, position[0], position[1], position[2], 1, 1, 1);
    MUST(EndCommandBuffer, commands);
    VkQueue queue;
    CALL(GetDeviceQueue, vk->device, 0, 0, &queue);
    MUST(QueueSubmit, queue, 1,
         INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
         VK_NULL_HANDLE);
    MUST(QueueWaitIdle, queue);
}
