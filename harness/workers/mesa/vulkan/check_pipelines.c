/* Checks a pipeline's stages and state. A driver takes on trust that they keep to its limits and
 * fit together, and may crash where they do not. */
#include "harness/workers/mesa/vulkan/plan.h"

enum {
    ALL_PARTS = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
    TESSELLATION =
        VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT | VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
    MESHING = VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT,
    RAY_TRACING = (VK_SHADER_STAGE_CALLABLE_BIT_KHR << 1) - VK_SHADER_STAGE_RAYGEN_BIT_KHR,
};

static void expect(struct plan *plan, const struct object *pipeline, bool holds, const char *key)
{
    if (!holds)
        refuse(plan->arena, "%s is damaged: \"%s\" is missing or wrong", pipeline->what, key);
}

static bool serves_as(VkDescriptorType given, VkDescriptorType used)
{
    switch (given) {
    case VK_DESCRIPTOR_TYPE_MUTABLE_EXT: return true;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return used == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        return used == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return used <= VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    default: return given == used;
    }
}

static bool has_descriptor(const VkPipelineLayoutCreateInfo *layout, const struct descriptor *used)
{
    if (used->set >= layout->setLayoutCount || !layout->pSetLayouts[used->set])
        return false;
    const VkDescriptorSetLayoutCreateInfo *set =
        ((const struct object *)layout->pSetLayouts[used->set])->info;
    for (uint32_t i = 0; i < set->bindingCount; i++)
        if (set->pBindings[i].binding == used->binding && set->pBindings[i].descriptorCount)
            return serves_as(set->pBindings[i].descriptorType, used->type);
    return false;
}

static void check_variables(struct plan *plan, const struct entry_point *entry,
                            const VkPipelineLayoutCreateInfo *layout)
{
    const struct module *module = entry->module;
    uint64_t shared = 0;
    for (uint32_t i = 0; i < module->variables.count; i++) {
        uint32_t variable = module->variables.items[i];
        struct descriptor used;
        if (!entry->used[variable])
            continue;
        if (entry_point_descriptor(entry, variable, &used) && !has_descriptor(layout, &used))
            refuse(plan->arena,
                   "%s: a shader uses set %u, binding %u as %s, which its layout lacks", plan->what,
                   used.set, used.binding,
                   vulkan_find_value(&vulkan_VkDescriptorType, used.type)->name);
        if (module_storage(module, variable) != SpvStorageClassWorkgroup)
            continue;
        const uint32_t *type = module_pointee(module, variable);
        uint64_t size = entry_point_size_of(entry, type);
        bool overlaps = module_decoration(module, operand(type, 1), NO_MEMBER, SpvDecorationBlock);
        shared = overlaps ? MAX(shared, size) : shared + size;
    }
    if (entry->stage == VK_SHADER_STAGE_COMPUTE_BIT)
        CHECK_LIMIT(plan, maxComputeSharedMemorySize, shared);
}

/* The built-in constant takes the place of either execution mode. */
static uint32_t workgroup_side(const struct entry_point *entry, uint32_t axis)
{
    const struct module *module = entry->module;
    const uint32_t *holder = module->definitions[module->workgroup_size];
    if (!module->workgroup_size || !holder || instruction_opcode(holder) == SpvOpVariable)
        holder = entry_point_mode(entry, SpvExecutionModeLocalSizeId);
    if (holder) {
        uint32_t id = operand(holder, 3 + axis);
        return id < module->bound && module->definitions[id]
                   ? entry_point_constant(entry, module->definitions[id])
                   : 0;
    }
    holder = entry_point_mode(entry, SpvExecutionModeLocalSize);
    return holder ? operand(holder, 3 + axis) : 0;
}

static void check_subgroups(struct plan *plan, const VkPipelineShaderStageCreateInfo *stage,
                            uint64_t invocations)
{
    const VkPhysicalDeviceSubgroupSizeControlProperties *offered = &plan->device->subgroup_sizes;
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required =
        IN_CHAIN(stage, PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    if (!required)
        return;
    uint32_t size = required->requiredSubgroupSize;
    if (size < offered->minSubgroupSize || size > offered->maxSubgroupSize || size & (size - 1))
        refuse(plan->arena,
               "%s needs a requiredSubgroupSize of %u, and the GPU has subgroups of %u to %u",
               plan->what, size, offered->minSubgroupSize, offered->maxSubgroupSize);
    if (!(offered->requiredSubgroupSizeStages & stage->stage))
        refuse(plan->arena,
               "%s needs a subgroup size for a stage that requiredSubgroupSizeStages lacks",
               plan->what);
    plan_check_limit(plan, "maxComputeWorkgroupSubgroups", (invocations + size - 1) / size,
                     offered->maxComputeWorkgroupSubgroups);
}

static void check_stage(struct plan *plan, const struct object *pipeline,
                        const VkPipelineShaderStageCreateInfo *stage, VkPipelineLayout layout)
{
    if (!stage->module)
        refuse(plan->arena,
               "%s: a stage has no module; Fossilize could not resolve its module identifier",
               pipeline->what);
    expect(plan, pipeline, stage->pName, "name");
    expect(plan, pipeline, layout, "layout");
    const VkSpecializationInfo *constants = stage->pSpecializationInfo;
    for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++)
        expect(plan, pipeline,
               constants->pMapEntries[i].size <= sizeof(uint64_t) &&
                   constants->pMapEntries[i].offset + constants->pMapEntries[i].size <=
                       constants->dataSize,
               "mapEntries");
    const struct module *module = ((const struct object *)stage->module)->module;
    if (!module)
        return;
    struct entry_point entry = module_entry_point(module, stage);
    if (stage->stage & MESHING)
        plan_require(plan,
                     stage->stage == VK_SHADER_STAGE_TASK_BIT_EXT ? "taskShader" : "meshShader",
                     "a stage");
    check_variables(plan, &entry, ((const struct object *)layout)->info);

    uint64_t invocations = stage->stage == VK_SHADER_STAGE_COMPUTE_BIT;
    for (uint32_t axis = 0; invocations && axis < 3; axis++) {
        uint32_t side = workgroup_side(&entry, axis);
        plan_check_limit(plan, "maxComputeWorkGroupSize", side,
                         plan->device->properties.properties.limits.maxComputeWorkGroupSize[axis]);
        invocations *= side;
    }
    CHECK_LIMIT(plan, maxComputeWorkGroupInvocations, invocations);
    check_subgroups(plan, stage, invocations);
}

static void check_libraries(struct plan *plan, const struct object *pipeline,
                            const VkPipelineLibraryCreateInfoKHR *libraries)
{
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
        const struct object *library = (const struct object *)libraries->pLibraries[i];
        expect(plan, pipeline,
               library && ((const VkGraphicsPipelineCreateInfo *)library->info)->flags &
                              VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
               "libraries");
    }
}

static void check_ray_tracing(struct plan *plan, const struct object *pipeline)
{
    const VkRayTracingPipelineCreateInfoKHR *info = pipeline->info;
    for (uint32_t i = 0; i < info->stageCount; i++) {
        expect(plan, pipeline, info->pStages[i].stage & RAY_TRACING, "stage");
        check_stage(plan, pipeline, &info->pStages[i], info->layout);
    }
    for (uint32_t i = 0; i < info->groupCount; i++) {
        const VkRayTracingShaderGroupCreateInfoKHR *group = &info->pGroups[i];
        const uint32_t shaders[] = {group->generalShader, group->closestHitShader,
                                    group->anyHitShader, group->intersectionShader};
        for (size_t j = 0; j < ARRAY_LENGTH(shaders); j++)
            expect(plan, pipeline,
                   shaders[j] == VK_SHADER_UNUSED_KHR || shaders[j] < info->stageCount, "groups");
    }
    expect(plan, pipeline, info->layout, "layout");
    check_libraries(plan, pipeline, info->pLibraryInfo);
}

static bool is_dynamic(const VkGraphicsPipelineCreateInfo *info, VkDynamicState state)
{
    for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++)
        if (info->pDynamicState->pDynamicStates[i] == state)
            return true;
    return false;
}

#define IS_DYNAMIC(state) is_dynamic(info, VK_DYNAMIC_STATE_##state)

static void check_vertex_input(struct plan *plan, const struct object *pipeline,
                               const VkPipelineVertexInputStateCreateInfo *state)
{
    for (uint32_t i = 0; i < state->vertexBindingDescriptionCount; i++)
        CHECK_LIMIT(plan, maxVertexInputBindings,
                    state->pVertexBindingDescriptions[i].binding + 1ull);
    for (uint32_t i = 0; i < state->vertexAttributeDescriptionCount; i++) {
        const VkVertexInputAttributeDescription *attribute =
            &state->pVertexAttributeDescriptions[i];
        CHECK_LIMIT(plan, maxVertexInputAttributes, attribute->location + 1ull);
        CHECK_LIMIT(plan, maxVertexInputAttributeOffset, attribute->offset);
        plan_check_format(plan, attribute->format, VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT,
                          "a vertex attribute");
        bool is_bound = false;
        for (uint32_t j = 0; j < state->vertexBindingDescriptionCount; j++)
            is_bound |= state->pVertexBindingDescriptions[j].binding == attribute->binding;
        expect(plan, pipeline, is_bound, "bindings");
    }
    const VkPipelineVertexInputDivisorStateCreateInfoEXT *divisors =
        IN_CHAIN(state, PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT);
    for (uint32_t i = 0; divisors && i < divisors->vertexBindingDivisorCount; i++)
        CHECK_LIMIT(plan, maxVertexInputBindings,
                    divisors->pVertexBindingDivisors[i].binding + 1ull);
}

/* What a pipeline draws to, by its subpass or by dynamic rendering. */
struct targets {
    bool has_color, has_depth;
    uint32_t view_mask;
};

static struct targets check_dynamic_targets(struct plan *plan,
                                            const VkGraphicsPipelineCreateInfo *info, bool outputs)
{
    const VkPipelineRenderingCreateInfo *rendering = IN_CHAIN(info, PIPELINE_RENDERING_CREATE_INFO);
    if (!rendering || !outputs)
        return (struct targets){.view_mask = rendering ? rendering->viewMask : 0};
    struct targets targets = {.view_mask = rendering->viewMask};
    CHECK_LIMIT(plan, maxColorAttachments, rendering->colorAttachmentCount);
    for (uint32_t i = 0; i < rendering->colorAttachmentCount; i++)
        if (rendering->pColorAttachmentFormats[i]) {
            targets.has_color = true;
            plan_check_format(plan, rendering->pColorAttachmentFormats[i],
                              VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT, "a colour attachment");
        }
    const VkFormat others[] = {rendering->depthAttachmentFormat,
                               rendering->stencilAttachmentFormat};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
        if (others[i]) {
            targets.has_depth = true;
            plan_check_format(plan, others[i], VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT,
                              "a depth attachment");
        }
    return targets;
}

static struct targets check_subpass(struct plan *plan, const struct object *pipeline)
{
    const VkGraphicsPipelineCreateInfo *info = pipeline->info;
    const VkRenderPassCreateInfo2 *pass = ((const struct object *)info->renderPass)->pass;
    expect(plan, pipeline, info->subpass < pass->subpassCount, "subpass");
    const VkSubpassDescription2 *subpass = &pass->pSubpasses[info->subpass];
    const VkRenderPassMultiviewCreateInfo *views =
        IN_CHAIN(pass, RENDER_PASS_MULTIVIEW_CREATE_INFO);
    struct targets targets = {
        .has_depth = subpass->pDepthStencilAttachment &&
                     subpass->pDepthStencilAttachment->attachment != VK_ATTACHMENT_UNUSED,
        .view_mask =
            views && views->subpassCount ? views->pViewMasks[info->subpass] : subpass->viewMask,
    };
    for (uint32_t i = 0; i < subpass->colorAttachmentCount; i++)
        targets.has_color |= subpass->pColorAttachments[i].attachment != VK_ATTACHMENT_UNUSED;
    return targets;
}

static void check_views(struct plan *plan, uint32_t view_mask, VkShaderStageFlags stages)
{
    if (!view_mask)
        return;
    plan_require(plan, "multiview", "a view mask");
    plan_check_limit(plan, "maxMultiviewViewCount", 32 - (uint32_t)__builtin_clz(view_mask),
                     plan->device->multiview.maxMultiviewViewCount);
    if (stages & VK_SHADER_STAGE_GEOMETRY_BIT)
        plan_require(plan, "multiviewGeometryShader", "a view mask");
    if (stages & TESSELLATION)
        plan_require(plan, "multiviewTessellationShader", "a view mask");
    if (stages & MESHING)
        plan_require(plan, "multiviewMeshShader", "a view mask");
}

static void check_values(struct plan *plan, const struct object *pipeline)
{
    const VkGraphicsPipelineCreateInfo *info = pipeline->info;
    const VkPhysicalDeviceLimits *limits = &plan->device->properties.properties.limits;
    if (info->pVertexInputState && !IS_DYNAMIC(VERTEX_INPUT_EXT))
        check_vertex_input(plan, pipeline, info->pVertexInputState);
    if (info->pTessellationState && !IS_DYNAMIC(PATCH_CONTROL_POINTS_EXT))
        CHECK_LIMIT(plan, maxTessellationPatchSize, info->pTessellationState->patchControlPoints);
    if (info->pColorBlendState)
        CHECK_LIMIT(plan, maxColorAttachments, info->pColorBlendState->attachmentCount);
    const VkPipelineViewportStateCreateInfo *views = info->pViewportState;
    if (views) {
        CHECK_LIMIT(plan, maxViewports, MAX(views->viewportCount, views->scissorCount));
        expect(plan, pipeline,
               views->pViewports || !views->viewportCount || IS_DYNAMIC(VIEWPORT) ||
                   IS_DYNAMIC(VIEWPORT_WITH_COUNT),
               "viewports");
        expect(plan, pipeline,
               views->pScissors || !views->scissorCount || IS_DYNAMIC(SCISSOR) ||
                   IS_DYNAMIC(SCISSOR_WITH_COUNT),
               "scissors");
    }
    if (info->pMultisampleState && !IS_DYNAMIC(RASTERIZATION_SAMPLES_EXT)) {
        uint32_t samples = info->pMultisampleState->rasterizationSamples;
        expect(plan, pipeline, __builtin_popcount(samples) == 1, "rasterizationSamples");
        if (!(samples & (limits->framebufferColorSampleCounts |
                         limits->framebufferNoAttachmentsSampleCounts)))
            refuse(plan->arena,
                   "%s needs %u samples, which the GPU lacks (framebufferColorSampleCounts)",
                   plan->what, samples);
    }
}

/* Vulkan lets a state be absent where all of it is dynamic; one of those stands for all here. */
static void check_presence(struct plan *plan, const struct object *pipeline, uint32_t parts,
                           VkShaderStageFlags stages, struct targets targets)
{
    const VkGraphicsPipelineCreateInfo *info = pipeline->info;
    if (!(parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT))
        return;
    expect(plan, pipeline,
           !(stages & VK_SHADER_STAGE_VERTEX_BIT) != !(stages & VK_SHADER_STAGE_MESH_BIT_EXT) &&
               __builtin_popcount(stages & TESSELLATION) != 1,
           "stages");
    expect(plan, pipeline, info->pRasterizationState || IS_DYNAMIC(POLYGON_MODE_EXT),
           "rasterizationState");
    if (stages & TESSELLATION && !IS_DYNAMIC(PATCH_CONTROL_POINTS_EXT))
        expect(plan, pipeline,
               info->pTessellationState && info->pTessellationState->patchControlPoints,
               "tessellationState");
    if (parts != ALL_PARTS)
        return;
    if (stages & VK_SHADER_STAGE_VERTEX_BIT) {
        expect(plan, pipeline, info->pVertexInputState || IS_DYNAMIC(VERTEX_INPUT_EXT),
               "vertexInputState");
        expect(plan, pipeline, info->pInputAssemblyState || IS_DYNAMIC(PRIMITIVE_TOPOLOGY),
               "inputAssemblyState");
    }
    if (!IS_DYNAMIC(RASTERIZER_DISCARD_ENABLE) && info->pRasterizationState &&
        info->pRasterizationState->rasterizerDiscardEnable)
        return;
    expect(plan, pipeline, info->pViewportState || IS_DYNAMIC(VIEWPORT_WITH_COUNT),
           "viewportState");
    expect(plan, pipeline, info->pMultisampleState || IS_DYNAMIC(RASTERIZATION_SAMPLES_EXT),
           "multisampleState");
    expect(plan, pipeline,
           info->pDepthStencilState || !targets.has_depth || IS_DYNAMIC(DEPTH_TEST_ENABLE),
           "depthStencilState");
    expect(plan, pipeline,
           info->pColorBlendState || !targets.has_color || IS_DYNAMIC(COLOR_WRITE_MASK_EXT),
           "colorBlendState");
}

static void check_graphics(struct plan *plan, const struct object *pipeline)
{
    const VkGraphicsPipelineCreateInfo *info = pipeline->info;
    const VkPipelineLibraryCreateInfoKHR *libraries =
        IN_CHAIN(info, PIPELINE_LIBRARY_CREATE_INFO_KHR);
    const VkGraphicsPipelineLibraryCreateInfoEXT *stated =
        IN_CHAIN(info, GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    uint32_t parts = stated ? stated->flags : ALL_PARTS;
    if (info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR ||
        (libraries && libraries->libraryCount)) {
        plan_require(plan, "graphicsPipelineLibrary", "a library");
        parts = stated ? parts : 0;
    }
    check_libraries(plan, pipeline, libraries);

    VkShaderStageFlags stages = 0;
    for (uint32_t i = 0; i < info->stageCount; i++) {
        const VkPipelineShaderStageCreateInfo *stage = &info->pStages[i];
        expect(plan, pipeline, stage->stage & (VK_SHADER_STAGE_ALL_GRAPHICS | MESHING) & ~stages,
               "stage");
        stages |= stage->stage;
        check_stage(plan, pipeline, stage, info->layout);
    }
    if (!info->renderPass && parts & ~VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT)
        plan_require(plan, "dynamicRendering", "a pipeline without a render pass");
    struct targets targets =
        info->renderPass
            ? check_subpass(plan, pipeline)
            : check_dynamic_targets(
                  plan, info,
                  parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT);
    check_views(plan, targets.view_mask, stages);
    check_values(plan, pipeline);
    check_presence(plan, pipeline, parts, stages, targets);
}

void plan_check_pipeline(struct plan *plan, const struct object *object)
{
    const VkComputePipelineCreateInfo *compute = object->info;
    if (object->tag == TAG_GRAPHICS_PIPELINE) {
        check_graphics(plan, object);
    } else if (object->tag == TAG_RAY_TRACING_PIPELINE) {
        check_ray_tracing(plan, object);
    } else {
        expect(plan, object, compute->stage.stage == VK_SHADER_STAGE_COMPUTE_BIT, "stage");
        check_stage(plan, object, &compute->stage, compute->layout);
    }
}
