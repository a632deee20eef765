/* Checks the objects that a pipeline is built on: samplers, layouts and render passes. */
#include "harness/workers/mesa/vulkan/plan.h"

#include <inttypes.h>

enum { HIGHEST_BINDING = 1 << 20 }; /* Mesa has an element for each number up to the highest. */

void plan_check_limit(struct plan *plan, const char *limit, uint64_t wanted, uint64_t most)
{
    if (wanted > most)
        refuse(plan->arena, "%s needs %s of %" PRIu64 ", and the GPU has %" PRIu64, plan->what,
               limit, wanted, most);
}

void plan_check_format(struct plan *plan, VkFormat format, VkFormatFeatureFlags features,
                       const char *use)
{
    const struct device *device = plan->device;
    VkFormatProperties offered = {0};
    VK(device, GetPhysicalDeviceFormatProperties)(device->physical, format, &offered);
    if (!(features & (features == VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT
                          ? offered.bufferFeatures
                          : offered.optimalTilingFeatures | offered.linearTilingFeatures)))
        refuse(plan->arena, "%s needs %s, which the GPU lacks, for %s", plan->what,
               vulkan_find_value(&vulkan_VkFormat, format)->name, use);
}

_Noreturn static void refuse_damaged(struct plan *plan, const struct object *object,
                                     const char *fault)
{
    refuse(plan->arena, "%s is damaged: %s", object->what, fault);
}

static void check_sampler(struct plan *plan, const VkSamplerCreateInfo *info)
{
    const VkSamplerYcbcrConversionCreateInfo *conversion =
        IN_CHAIN(info, SAMPLER_YCBCR_CONVERSION_CREATE_INFO);
    if (conversion)
        plan_check_format(plan, conversion->format,
                          VK_FORMAT_FEATURE_MIDPOINT_CHROMA_SAMPLES_BIT |
                              VK_FORMAT_FEATURE_COSITED_CHROMA_SAMPLES_BIT,
                          "a Y'CbCr conversion");
}

static const char *update_after_bind_need(VkDescriptorType type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER: return "descriptorBindingUniformBufferUpdateAfterBind";
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: return "descriptorBindingStorageBufferUpdateAfterBind";
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return "descriptorBindingStorageImageUpdateAfterBind";
    default: return "descriptorBindingSampledImageUpdateAfterBind";
    }
}

static void check_set_layout(struct plan *plan, const struct object *object)
{
    const VkDescriptorSetLayoutCreateInfo *info = object->info;
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
        IN_CHAIN(info, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    const VkMutableDescriptorTypeCreateInfoEXT *lists =
        IN_CHAIN(info, MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
    if (flags && flags->bindingCount && flags->bindingCount != info->bindingCount)
        refuse_damaged(plan, object, "its flags are not one for each binding");
    uint64_t total = 0;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *binding = &info->pBindings[i];
        if (binding->binding > HIGHEST_BINDING)
            refuse(plan->arena, "%s: binding %u is past the limit of %d", object->what,
                   binding->binding, HIGHEST_BINDING);
        if (flags && flags->bindingCount &&
            flags->pBindingFlags[i] & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT)
            plan_require(plan, update_after_bind_need(binding->descriptorType),
                         "VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT");
        if (binding->descriptorType == VK_DESCRIPTOR_TYPE_MUTABLE_EXT &&
            (!lists || i >= lists->mutableDescriptorTypeListCount))
            refuse_damaged(plan, object, "a mutable binding has no list of types");
        bool has_samplers = binding->pImmutableSamplers &&
                            binding->descriptorType <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
        for (uint32_t j = 0; has_samplers && j < binding->descriptorCount; j++)
            if (!binding->pImmutableSamplers[j])
                refuse_damaged(plan, object, "an immutable sampler is missing");
        if (binding->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
            plan_check_limit(plan, "maxInlineUniformBlockSize", binding->descriptorCount,
                             plan->device->inline_blocks.maxInlineUniformBlockSize);
        else
            total += binding->descriptorCount;
    }
    if (info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR)
        plan_check_limit(plan, "maxPushDescriptors", total,
                         plan->device->push_descriptors.maxPushDescriptors);
}

/* The descriptors of a layout that some stages see, whose type is among the bits of `types`. */
static uint64_t count_descriptors(const VkPipelineLayoutCreateInfo *layout, uint32_t types,
                                  VkShaderStageFlags stages, bool with_update_after_bind)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < layout->setLayoutCount; i++) {
        const struct object *object = (const struct object *)layout->pSetLayouts[i];
        const VkDescriptorSetLayoutCreateInfo *set = object ? object->info : NULL;
        if (!set || (!with_update_after_bind &&
                     set->flags & (VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT |
                                   VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT)))
            continue;
        for (uint32_t j = 0; j < set->bindingCount; j++) {
            const VkDescriptorSetLayoutBinding *binding = &set->pBindings[j];
            if (binding->descriptorType <= VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT &&
                types >> binding->descriptorType & 1 && binding->stageFlags & stages)
                count += binding->descriptorCount;
        }
    }
    return count;
}

#define BIT(type) (1u << VK_DESCRIPTOR_TYPE_##type)
#define PER_STAGE(kind, types)                                                       \
    {                                                                                \
        "maxPerStageDescriptor" #kind, "maxPerStageDescriptorUpdateAfterBind" #kind, \
            limits->maxPerStageDescriptor##kind,                                     \
            plan->device->indexing.maxPerStageDescriptorUpdateAfterBind##kind, types \
    }

static void check_pipeline_layout(struct plan *plan, const VkPipelineLayoutCreateInfo *info)
{
    const VkPhysicalDeviceLimits *limits = &plan->device->properties.properties.limits;
    CHECK_LIMIT(plan, maxBoundDescriptorSets, info->setLayoutCount);
    for (uint32_t i = 0; i < info->setLayoutCount; i++)
        if (!info->pSetLayouts[i])
            plan_require(plan, "graphicsPipelineLibrary", "a layout that leaves out a set");
    for (uint32_t i = 0; i < info->pushConstantRangeCount; i++)
        CHECK_LIMIT(plan, maxPushConstantsSize,
                    (uint64_t)info->pPushConstantRanges[i].offset +
                        info->pPushConstantRanges[i].size);
    CHECK_LIMIT(plan, maxDescriptorSetUniformBuffersDynamic,
                count_descriptors(info, BIT(UNIFORM_BUFFER_DYNAMIC), VK_SHADER_STAGE_ALL, true));
    CHECK_LIMIT(plan, maxDescriptorSetStorageBuffersDynamic,
                count_descriptors(info, BIT(STORAGE_BUFFER_DYNAMIC), VK_SHADER_STAGE_ALL, true));

    const struct {
        const char *name, *wider_name;
        uint32_t most, wider_most, types;
    } rows[] = {
        PER_STAGE(Samplers, BIT(SAMPLER) | BIT(COMBINED_IMAGE_SAMPLER)),
        PER_STAGE(SampledImages,
                  BIT(SAMPLED_IMAGE) | BIT(COMBINED_IMAGE_SAMPLER) | BIT(UNIFORM_TEXEL_BUFFER)),
        PER_STAGE(StorageImages, BIT(STORAGE_IMAGE) | BIT(STORAGE_TEXEL_BUFFER)),
        PER_STAGE(UniformBuffers, BIT(UNIFORM_BUFFER) | BIT(UNIFORM_BUFFER_DYNAMIC)),
        PER_STAGE(StorageBuffers, BIT(STORAGE_BUFFER) | BIT(STORAGE_BUFFER_DYNAMIC)),
        PER_STAGE(InputAttachments, BIT(INPUT_ATTACHMENT)),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++)
        for (uint32_t stage = 1; stage <= VK_SHADER_STAGE_CALLABLE_BIT_KHR; stage <<= 1) {
            plan_check_limit(plan, rows[i].name,
                             count_descriptors(info, rows[i].types, stage, false), rows[i].most);
            plan_check_limit(plan, rows[i].wider_name,
                             count_descriptors(info, rows[i].types, stage, true),
                             MAX(rows[i].most, rows[i].wider_most));
        }
}

static void check_references(struct plan *plan, const struct object *object,
                             const VkAttachmentReference2 *references, uint32_t count,
                             VkFormatFeatureFlags features, const char *use)
{
    for (uint32_t i = 0; references && i < count; i++) {
        if (references[i].attachment == VK_ATTACHMENT_UNUSED)
            continue;
        if (references[i].attachment >= object->pass->attachmentCount)
            refuse_damaged(plan, object, "a subpass uses an attachment that is not there");
        plan_check_format(plan, object->pass->pAttachments[references[i].attachment].format,
                          features, use);
    }
}

static void check_render_pass(struct plan *plan, const struct object *object)
{
    const VkFormatFeatureFlags color = VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT;
    const VkFormatFeatureFlags depth = VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
    const VkRenderPassCreateInfo2 *pass = object->pass;
    const VkRenderPassMultiviewCreateInfo *views =
        IN_CHAIN(pass, RENDER_PASS_MULTIVIEW_CREATE_INFO);
    if (views && ((views->subpassCount && views->subpassCount != pass->subpassCount) ||
                  (views->dependencyCount && views->dependencyCount != pass->dependencyCount)))
        refuse_damaged(plan, object, "its views do not match its subpasses");
    for (uint32_t i = 0; i < pass->subpassCount; i++) {
        const VkSubpassDescription2 *subpass = &pass->pSubpasses[i];
        uint32_t count = subpass->colorAttachmentCount;
        CHECK_LIMIT(plan, maxColorAttachments, count);
        check_references(plan, object, subpass->pColorAttachments, count, color,
                         "a colour attachment");
        check_references(plan, object, subpass->pResolveAttachments, count, color, "a resolve");
        check_references(plan, object, subpass->pDepthStencilAttachment, 1, depth,
                         "a depth attachment");
        check_references(plan, object, subpass->pInputAttachments, subpass->inputAttachmentCount,
                         color | depth, "an input attachment");
        const VkSubpassDescriptionDepthStencilResolve *resolve =
            IN_CHAIN(subpass, SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
        if (resolve)
            check_references(plan, object, resolve->pDepthStencilResolveAttachment, 1, depth,
                             "a resolve");
    }
    for (uint32_t i = 0; i < pass->dependencyCount; i++) {
        const uint32_t ends[] = {pass->pDependencies[i].srcSubpass,
                                 pass->pDependencies[i].dstSubpass};
        for (size_t j = 0; j < ARRAY_LENGTH(ends); j++)
            if (ends[j] != VK_SUBPASS_EXTERNAL && ends[j] >= pass->subpassCount)
                refuse_damaged(plan, object, "a dependency names a subpass that is not there");
    }
}

void plan_check_layout(struct plan *plan, const struct object *object)
{
    switch (object->tag) {
    case TAG_SAMPLER: check_sampler(plan, object->info); break;
    case TAG_SET_LAYOUT: check_set_layout(plan, object); break;
    case TAG_PIPELINE_LAYOUT: check_pipeline_layout(plan, object->info); break;
    case TAG_RENDER_PASS: check_render_pass(plan, object); break;
    default: break;
    }
}
