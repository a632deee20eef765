#include "harness/workers/mesa/vulkan/plan.h"

#include "support/stopwatch.h"

#include <inttypes.h>
#include <xxhash.h>

_Static_assert(sizeof(VkPipeline) == sizeof(void *), "a handle's member can hold a pointer");

/* VkPipelineCreateFlags2CreateInfo, which is newer than the headers. */
struct flags2 {
    VkBaseOutStructure base;
    uint64_t flags;
};

struct object *plan_add(struct plan *plan, enum archive_tag tag, const char *what, void *info)
{
    struct object *object = NEW(plan->arena, struct object);
    *object = (struct object){tag, .what = what, .info = info};
    return *APPEND(plan->arena, plan->objects) = object;
}

void plan_refer(struct plan *plan, void *member, struct object *object)
{
    memcpy(member, &object, sizeof(void *));
    *APPEND(plan->arena, object->references) = member;
}

void plan_require(struct plan *plan, const char *need, const char *cause)
{
    if (!*need)
        return;
    const struct offer *offer = device_find_offer(plan->device, need);
    if (!offer)
        refuse(plan->arena, "%s needs %.*s, which the GPU lacks, for %s", plan->what,
               (int)strcspn(need, "|"), need, cause);
    plan->groups |= offer->groups;
}

static void require_one(struct plan *plan, const struct vulkan_enum *values, uint64_t value)
{
    const struct vulkan_value *known = vulkan_find_value(values, value);
    if (!known)
        refuse(plan->arena,
               values->is_mask ? "%s: the bit %#" PRIx64 " of %s is not supported"
                               : "%s: the value %" PRIu64 " of %s is not supported",
               plan->what, value, values->name);
    plan_require(plan, known->need, known->name);
}

void plan_require_value(struct plan *plan, const struct vulkan_enum *values, uint64_t value)
{
    if (!values->is_mask)
        require_one(plan, values, value);
    for (; values->is_mask && value; value &= value - 1)
        require_one(plan, values, value & -value);
}

/* Returns whether the module is too new for the validator. */
static bool require_capabilities(struct plan *plan, const struct input_stage *code)
{
    bool is_newer = false;
    for (const uint32_t *at = NULL;
         (at = next_instruction(code, at)) && instruction_opcode(at) != SpvOpMemoryModel;) {
        const char *extension =
            instruction_opcode(at) == SpvOpExtension ? instruction_string(at, 1) : NULL;
        if (instruction_opcode(at) == SpvOpCapability) {
            const struct vulkan_value *known =
                vulkan_find_value(&vulkan_capabilities, operand(at, 1));
            if (!known)
                refuse(plan->arena, "%s: the SPIR-V capability %u is not supported", plan->what,
                       operand(at, 1));
            plan_require(plan, known->need,
                         arena_format(plan->arena, "the SPIR-V capability %s", known->name));
            is_newer |= known->is_newer;
        }
        /* Google's extensions only annotate, and every driver passes over them. */
        if (!extension || !strncmp(extension, "SPV_GOOGLE_", strlen("SPV_GOOGLE_")))
            continue;
        for (const struct vulkan_value *row = vulkan_spirv_extensions.values; row->name; row++)
            if (!strcmp(row->name, extension)) {
                plan_require(plan, row->need, extension);
                is_newer |= row->is_newer;
            }
    }
    return is_newer;
}

struct object *plan_add_module(struct plan *plan, const char *what, struct input_stage code,
                               bool *validated)
{
    struct arena *arena = plan->arena;
    if (code.word_count < SPIRV_HEADER_WORDS || code.words[0] != SpvMagicNumber)
        refuse(arena, "%s: not a binary SPIR-V module", what);
    /* The driver gets the words as they were, since it knows some shaders by their hash. */
    struct input_stage stripped = code;
    if (!require_capabilities(plan, &code) && !*validated)
        input_accept_module(arena, what, &stripped, validated, plan->cache_folder);

    VkShaderModuleCreateInfo *info = NEW(arena, VkShaderModuleCreateInfo);
    *info = (VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), .pCode = code.words,
                                       .codeSize = code.word_count * sizeof *code.words};
    plan->source_hash = XXH3_64bits_withSeed(info->pCode, info->codeSize, plan->source_hash);
    struct object *object = plan_add(plan, TAG_SHADER_MODULE, what, info);
    object->module = module_read(arena, what, code);
    return object;
}

/* Sets the flags that the replay needs, and clears those that speak of the application's caches and
 * of the base of a derivative. Flags in the newer struct move to the pipeline's own member where
 * they fit, as they mean the same there, and older drivers read only that. */
static void settle_flags(struct plan *plan, VkBaseOutStructure *info, VkPipelineCreateFlags *flags,
                         VkPipelineCreateFlags added)
{
    const uint64_t cleared = VK_PIPELINE_CREATE_DERIVATIVE_BIT |
                             VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
                             VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
                             VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    struct flags2 *newer = vulkan_find_in_chain(info, vulkan_VkPipelineCreateFlags2CreateInfo.type);
    uint64_t all = ((newer ? newer->flags : *flags) & ~cleared) | added;
    plan_require_value(plan, &vulkan_VkPipelineCreateFlagBits, all);
    *flags = (VkPipelineCreateFlags)all;
    if (!newer)
        return;
    newer->flags = all;
    if (all > UINT32_MAX) {
        plan_require(plan, "maintenance5", vulkan_VkPipelineCreateFlags2CreateInfo.name);
        return;
    }
    while (info->pNext != &newer->base)
        info = info->pNext;
    info->pNext = newer->base.pNext;
}

/* Fossilize puts the create info of a conversion where the sampler's chain had its handle. */
static VkResult create_sampler(struct plan *plan, struct object *object)
{
    const struct device *device = plan->device;
    VkBaseOutStructure *link = object->info;
    VkSamplerYcbcrConversionCreateInfo *recorded =
        IN_CHAIN(link, SAMPLER_YCBCR_CONVERSION_CREATE_INFO);
    if (recorded) {
        VkSamplerYcbcrConversionInfo *use = NEW(plan->arena, VkSamplerYcbcrConversionInfo);
        *use = (VkSamplerYcbcrConversionInfo){TYPE(SAMPLER_YCBCR_CONVERSION_INFO),
                                              .pNext = recorded->pNext};
        while (link->pNext != (void *)recorded)
            link = link->pNext;
        link->pNext = (void *)use;
        recorded->pNext = NULL;
        VkResult result = VK(device, CreateSamplerYcbcrConversion)(device->handle, recorded, NULL,
                                                                   &use->conversion);
        if (result != VK_SUCCESS)
            return result;
        object->conversion = use->conversion;
    }
    return VK(device, CreateSampler)(device->handle, object->info, NULL, (void *)&object->handle);
}

static VkResult create_set_layout(struct plan *plan, struct object *object)
{
    const struct device *device = plan->device;
    VkDescriptorSetLayoutSupport support = {TYPE(DESCRIPTOR_SET_LAYOUT_SUPPORT)};
    VK(device, GetDescriptorSetLayoutSupport)(device->handle, object->info, &support);
    if (!support.supported)
        refuse(plan->arena,
               "%s needs a larger descriptor set than the GPU has (maxPerSetDescriptors)",
               plan->what);
    return VK(device, CreateDescriptorSetLayout)(device->handle, object->info, NULL,
                                                 (void *)&object->handle);
}

static VkResult create_object(struct plan *plan, struct object *object)
{
    const struct device *device = plan->device;
    VkDevice owner = device->handle;
    void *info = object->info, *out = &object->handle;
    switch (object->tag) {
    case TAG_SAMPLER: return create_sampler(plan, object);
    case TAG_SET_LAYOUT: return create_set_layout(plan, object);
    case TAG_PIPELINE_LAYOUT: return VK(device, CreatePipelineLayout)(owner, info, NULL, out);
    case TAG_SHADER_MODULE: return VK(device, CreateShaderModule)(owner, info, NULL, out);
    case TAG_RENDER_PASS:
        return info == object->pass ? VK(device, CreateRenderPass2)(owner, info, NULL, out)
                                    : VK(device, CreateRenderPass)(owner, info, NULL, out);
    case TAG_GRAPHICS_PIPELINE:
        return VK(device, CreateGraphicsPipelines)(owner, plan->cache, 1, info, NULL, out);
    case TAG_COMPUTE_PIPELINE:
        return VK(device, CreateComputePipelines)(owner, plan->cache, 1, info, NULL, out);
    default:
        return VK(device, CreateRayTracingPipelinesKHR)(owner, NULL, plan->cache, 1, info, NULL,
                                                        out);
    }
}

_Static_assert(offsetof(VkGraphicsPipelineCreateInfo, flags) ==
                       offsetof(VkComputePipelineCreateInfo, flags) &&
                   offsetof(VkGraphicsPipelineCreateInfo, flags) ==
                       offsetof(VkRayTracingPipelineCreateInfoKHR, flags),
               "all pipelines have their flags in one place");

VkPipeline plan_create(struct plan *plan, VkPipelineCreateFlags flags)
{
    for (uint32_t i = 0; i < plan->objects.count; i++) {
        struct object *object = plan->objects.items[i];
        if (object->tag < TAG_GRAPHICS_PIPELINE) {
            plan_check_layout(plan, object);
            continue;
        }
        settle_flags(plan, object->info,
                     (void *)((char *)object->info + offsetof(VkGraphicsPipelineCreateInfo, flags)),
                     flags);
        plan_check_pipeline(plan, object);
    }
    struct device *device = plan->device =
        device_get(plan->arena, plan->pool, &plan->application, plan->groups);
    device_start(plan->arena, device, &plan->application);

    /* Without a cache, a driver uses one of its own, which would serve the next pipeline and grow
     * without end. */
    VkPipelineCacheCreateInfo empty = {TYPE(PIPELINE_CACHE_CREATE_INFO)};
    VkResult result = VK(device, CreatePipelineCache)(device->handle, &empty, NULL, &plan->cache);
    double started = stopwatch_process_seconds();
    struct object *object = plan->objects.items[0];
    for (uint32_t i = 0; i < plan->objects.count && result == VK_SUCCESS; i++) {
        object = plan->objects.items[i];
        result = create_object(plan, object);
        if (result != VK_SUCCESS)
            object->handle = NULL;
        for (uint32_t j = 0; j < object->references.count; j++)
            memcpy(object->references.items[j], &object->handle, sizeof object->handle);
    }
    plan->creation = (struct pass_time){"vkCreatePipelines", stopwatch_process_seconds() - started};
    if (result != VK_SUCCESS)
        refuse(plan->arena, "%s: the driver fails to create the %s (VkResult %d)", plan->what,
               archive_tag_name(object->tag), result);
    return object->handle;
}

static void destroy_object(const struct device *device, const struct object *object)
{
    VkDevice owner = device->handle;
    switch (object->tag) {
    case TAG_SAMPLER: VK(device, DestroySampler)(owner, object->handle, NULL); break;
    case TAG_SET_LAYOUT: VK(device, DestroyDescriptorSetLayout)(owner, object->handle, NULL); break;
    case TAG_PIPELINE_LAYOUT: VK(device, DestroyPipelineLayout)(owner, object->handle, NULL); break;
    case TAG_SHADER_MODULE: VK(device, DestroyShaderModule)(owner, object->handle, NULL); break;
    case TAG_RENDER_PASS: VK(device, DestroyRenderPass)(owner, object->handle, NULL); break;
    default: VK(device, DestroyPipeline)(owner, object->handle, NULL);
    }
}

void plan_destroy(struct plan *plan)
{
    const struct device *device = plan->device;
    for (uint32_t i = plan->objects.count; i--;) {
        const struct object *object = plan->objects.items[i];
        if (object->handle)
            destroy_object(device, object);
        if (object->conversion)
            VK(device, DestroySamplerYcbcrConversion)(device->handle, object->conversion, NULL);
    }
    if (plan->cache)
        VK(device, DestroyPipelineCache)(device->handle, plan->cache, NULL);
}
