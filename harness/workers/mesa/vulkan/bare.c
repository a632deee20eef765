/* Makes a plan for a shader, or for linked ones, that come without a pipeline. docs/user/vulkan.md
 * lists the state that is assumed. */
#include "harness/workers/mesa/vulkan/bare.h"

#include "harness/workers/mesa/vulkan/partner.h"

enum {
    ATTRIBUTE_SPACING = 16,
    TARGET_SIDE = 64,
    RAY_PAYLOAD_SIZE = 256,
    RAY_ATTRIBUTE_SIZE = 32,
};

/* Notes the locations that a type takes from `first` on, and gives the next. */
static uint32_t place(struct bare *bare, const struct entry_point *shader, const uint32_t *type,
                      uint32_t first, uint32_t component)
{
    const struct module *module = shader->module;
    uint32_t opcode = instruction_opcode(type), count = 1;
    if (first >= MOST_LOCATIONS)
        refuse(bare->plan->arena, "%s uses location %u, which no GPU has", bare->plan->what, first);
    if (opcode == SpvOpTypeStruct) {
        for (uint32_t i = 2; i < instruction_length(type); i++)
            first = place(bare, shader, module_operand(module, type, i), first, 0);
        return first;
    }
    if (opcode == SpvOpTypeArray || opcode == SpvOpTypeMatrix) {
        count = opcode == SpvOpTypeMatrix
                    ? operand(type, 3)
                    : entry_point_constant(shader, module_operand(module, type, 3));
        for (uint32_t i = 0; i < MIN(count, MOST_LOCATIONS + 1); i++)
            first = place(bare, shader, module_operand(module, type, 2), first, component);
        return first;
    }
    if (opcode == SpvOpTypeVector) {
        count = operand(type, 3);
        type = module_operand(module, type, 2);
    }
    bool is_wide = operand(type, 2) == 64;
    struct location *location = &bare->locations[first];
    location->scalar = type;
    location->components = MIN(MAX(location->components, (component >> is_wide) + count), 4);
    return first + 1 + (is_wide && count > 2);
}

static void place_variables(struct bare *bare, const struct entry_point *shader,
                            SpvStorageClass storage)
{
    const struct module *module = shader->module;
    for (uint32_t i = 0; i < module->variables.count; i++) {
        uint32_t variable = module->variables.items[i];
        if (!partner_is_varying(shader, variable, storage))
            continue;
        place(bare, shader, module_pointee(module, variable),
              module_decoration_value(module, variable, NO_MEMBER, SpvDecorationLocation),
              module_decoration_value(module, variable, NO_MEMBER, SpvDecorationComponent));
        bare->blends_two_sources |=
            module_decoration_value(module, variable, NO_MEMBER, SpvDecorationIndex);
    }
}

/* Vulkan numbers the formats of one size as unsigned, signed, float. */
static uint32_t number_kind(const uint32_t *scalar)
{
    return instruction_opcode(scalar) == SpvOpTypeInt ? operand(scalar, 3) != 0 : 2;
}

static VkFormat color_format(const uint32_t *scalar)
{
    static const VkFormat formats[] = {VK_FORMAT_R8G8B8A8_UINT, VK_FORMAT_R8G8B8A8_SINT,
                                       VK_FORMAT_R8G8B8A8_UNORM};
    return scalar ? formats[number_kind(scalar)] : VK_FORMAT_R8G8B8A8_UNORM;
}

static const VkPipelineVertexInputStateCreateInfo *vertex_input(struct bare *bare)
{
    struct plan *plan = bare->plan;
    LIST(VkVertexInputAttributeDescription) attributes = {0};
    uint32_t stride = 0;
    if (bare->first->stage == VK_SHADER_STAGE_VERTEX_BIT)
        place_variables(bare, bare->first, SpvStorageClassInput);
    for (uint32_t i = 0; i < MOST_LOCATIONS; i++) {
        struct location location = bare->locations[i];
        if (!location.scalar)
            continue;
        bool is_wide = operand(location.scalar, 2) == 64;
        VkFormat format = (is_wide ? VK_FORMAT_R64_UINT : VK_FORMAT_R32_UINT) +
                          3 * (MAX(location.components, 1) - 1) + number_kind(location.scalar);
        *APPEND(plan->arena, attributes) =
            (VkVertexInputAttributeDescription){i, 0, format, stride};
        stride += ATTRIBUTE_SPACING << is_wide;
    }
    memset(bare->locations, 0, sizeof bare->locations);
    return KEEP(
        plan, VkPipelineVertexInputStateCreateInfo, TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
        .vertexBindingDescriptionCount = stride != 0,
        .pVertexBindingDescriptions = KEEP(plan, VkVertexInputBindingDescription, .stride = stride),
        .vertexAttributeDescriptionCount = attributes.count,
        .pVertexAttributeDescriptions = attributes.items);
}

static bool is_multisampled(const uint32_t *image)
{
    enum { MULTISAMPLED = 6 };
    return image && operand(image, MULTISAMPLED);
}

/* With one sample, a driver would remove all that a shader does for each. */
static VkSampleCountFlagBits sample_count(const struct bare *bare)
{
    bool several = bare->last->stage == VK_SHADER_STAGE_FRAGMENT_BIT &&
                   module_has_capability(bare->last->module, SpvCapabilitySampleRateShading);
    for (size_t i = 0; i < MOST_LOCATIONS; i++)
        several |= is_multisampled(bare->subpass_inputs[i]);
    return several ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT;
}

struct attachments {
    VkAttachmentDescription2 *items;
    uint32_t count, capacity;
};

static VkAttachmentReference2 attach(struct plan *plan, struct attachments *attachments,
                                     VkFormat format, VkSampleCountFlagBits samples)
{
    *APPEND(plan->arena, *attachments) = (VkAttachmentDescription2){
        TYPE(ATTACHMENT_DESCRIPTION_2), .format = format, .samples = samples,
        .initialLayout = VK_IMAGE_LAYOUT_GENERAL, .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    return (VkAttachmentReference2){
        TYPE(ATTACHMENT_REFERENCE_2), .attachment = attachments->count - 1,
        .layout = VK_IMAGE_LAYOUT_GENERAL, .aspectMask = VK_IMAGE_ASPECT_COLOR_BIT};
}

static bool has_views(const struct bare *bare)
{
    for (const struct entry_point *shader = bare->first; shader <= bare->last; shader++)
        if (module_has_capability(shader->module, SpvCapabilityMultiView))
            return true;
    return false;
}

static struct object *add_render_pass(struct bare *bare)
{
    struct plan *plan = bare->plan;
    const struct module *module = bare->last->module;
    if (bare->last->stage == VK_SHADER_STAGE_FRAGMENT_BIT)
        place_variables(bare, bare->last, SpvStorageClassOutput);
    VkAttachmentReference2 *colors = NEW_ARRAY(plan->arena, VkAttachmentReference2, MOST_LOCATIONS);
    VkAttachmentReference2 *inputs = NEW_ARRAY(plan->arena, VkAttachmentReference2, MOST_LOCATIONS);
    VkSubpassDescription2 *subpass =
        KEEP(plan, VkSubpassDescription2, TYPE(SUBPASS_DESCRIPTION_2), .pColorAttachments = colors,
             .pInputAttachments = inputs, .viewMask = has_views(bare) ? 3 : 0);
    struct attachments attachments = {0};
    VkSampleCountFlagBits samples = sample_count(bare);
    for (uint32_t i = 0; i < MOST_LOCATIONS; i++) {
        const uint32_t *image = bare->subpass_inputs[i];
        colors[i] = inputs[i] = (VkAttachmentReference2){TYPE(ATTACHMENT_REFERENCE_2),
                                                         .attachment = VK_ATTACHMENT_UNUSED};
        if (bare->locations[i].scalar ||
            (!i && bare->last->stage != VK_SHADER_STAGE_FRAGMENT_BIT)) {
            colors[i] =
                attach(plan, &attachments, color_format(bare->locations[i].scalar), samples);
            subpass->colorAttachmentCount = i + 1;
        }
        if (image) {
            inputs[i] = attach(plan, &attachments, color_format(module_operand(module, image, 2)),
                               is_multisampled(image) ? samples : VK_SAMPLE_COUNT_1_BIT);
            subpass->inputAttachmentCount = i + 1;
        }
    }
    VkAttachmentReference2 depth = attach(
        plan, &attachments,
        module_has_capability(module, SpvCapabilityStencilExportEXT) ? VK_FORMAT_D32_SFLOAT_S8_UINT
                                                                     : VK_FORMAT_D32_SFLOAT,
        samples);
    depth.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    subpass->pDepthStencilAttachment = arena_copy(plan->arena, &depth, 1, sizeof depth);
    struct object *object =
        plan_add(plan, TAG_RENDER_PASS, plan->what,
                 KEEP(plan, VkRenderPassCreateInfo2, TYPE(RENDER_PASS_CREATE_INFO_2),
                      .attachmentCount = attachments.count, .pAttachments = attachments.items,
                      .subpassCount = 1, .pSubpasses = subpass));
    object->pass = object->info;
    return object;
}

static const VkPipelineColorBlendStateCreateInfo *blending(const struct bare *bare, uint32_t count)
{
    VkPipelineColorBlendAttachmentState *states =
        NEW_ARRAY(bare->plan->arena, VkPipelineColorBlendAttachmentState, count + 1);
    if (bare->blends_two_sources) {
        plan_require(bare->plan, "dualSrcBlend", "an output with an index");
        states[0] = (VkPipelineColorBlendAttachmentState){
            .blendEnable = true,
            .srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
            .dstColorBlendFactor = VK_BLEND_FACTOR_SRC1_COLOR,
            .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
            .dstAlphaBlendFactor = VK_BLEND_FACTOR_SRC1_ALPHA};
    }
    for (uint32_t i = 0; i < count; i++)
        states[i].colorWriteMask = 0xf;
    return KEEP(bare->plan, VkPipelineColorBlendStateCreateInfo,
                TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = count,
                .pAttachments = states);
}

static void add_partner(struct bare *bare, const struct entry_point *shader,
                        SpvExecutionModel model, enum partner_role role)
{
    struct plan *plan = bare->plan;
    struct input_stage code = partner_make(shader, model, role);
    VkPipelineShaderStageCreateInfo *stage = &bare->stages[bare->stage_count++];
    *stage = (VkPipelineShaderStageCreateInfo){TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                               .stage = module_stage_of(model),
                                               .pName = code.entry_point};
    plan_refer(
        plan, &stage->module,
        plan_add(plan, TAG_SHADER_MODULE, plan->what,
                 KEEP(plan, VkShaderModuleCreateInfo, TYPE(SHADER_MODULE_CREATE_INFO),
                      .codeSize = code.word_count * sizeof *code.words, .pCode = code.words)));
}

static void add_partners_before(struct bare *bare, const struct entry_point *shader)
{
    const SpvExecutionModel vertex = SpvExecutionModelVertex, mesh = SpvExecutionModelMeshEXT;
    switch (shader->stage) {
    case VK_SHADER_STAGE_FRAGMENT_BIT:
        add_partner(bare, shader,
                    module_has_capability(shader->module, SpvCapabilityMeshShadingEXT) ? mesh
                                                                                       : vertex,
                    PARTNER_WRITES);
        break;
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT:
        add_partner(bare, shader, vertex, PARTNER_ONLY_FILLS);
        add_partner(bare, shader, SpvExecutionModelTessellationControl, PARTNER_WRITES);
        break;
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT:
    case VK_SHADER_STAGE_GEOMETRY_BIT: add_partner(bare, shader, vertex, PARTNER_WRITES); break;
    default: break;
    }
}

static void add_partners_after(struct bare *bare, const struct entry_point *shader)
{
    enum partner_role fragment_role = PARTNER_READS;
    switch (shader->stage) {
    case VK_SHADER_STAGE_FRAGMENT_BIT: return;
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT:
        add_partner(bare, shader, SpvExecutionModelTessellationEvaluation, PARTNER_READS);
        fragment_role = PARTNER_ONLY_FILLS;
        break;
    case VK_SHADER_STAGE_TASK_BIT_EXT:
        add_partner(bare, shader, SpvExecutionModelMeshEXT, PARTNER_ONLY_FILLS);
        break;
    default: break;
    }
    add_partner(bare, shader, SpvExecutionModelFragment, fragment_role);
}

/* Partners stand only at the ends, so the stages between must be complete. */
static void add_partners(struct bare *bare)
{
    const VkShaderStageFlags control = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                             evaluation = VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT;
    VkShaderStageFlags tessellation = bare->own_stages & (control | evaluation);
    if ((tessellation == control && bare->last->stage != control) ||
        (tessellation == evaluation && bare->first->stage != evaluation))
        refuse(bare->plan->arena, "%s: Vulkan needs both tessellation stages, or neither",
               bare->plan->what);
    add_partners_before(bare, bare->first);
    add_partners_after(bare, bare->last);
}

static VkPrimitiveTopology topology(const struct entry_point *shader)
{
    if (shader->stage &
        (VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT | VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT))
        return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    if (entry_point_mode(shader, SpvExecutionModeInputPoints))
        return VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    if (entry_point_mode(shader, SpvExecutionModeInputLines))
        return VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
    if (entry_point_mode(shader, SpvExecutionModeInputLinesAdjacency))
        return VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY;
    if (entry_point_mode(shader, SpvExecutionModeInputTrianglesAdjacency))
        return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY;
    return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

static void add_graphics_pipeline(struct bare *bare, struct object *layout)
{
    static const VkViewport viewport = {.width = TARGET_SIDE, .height = TARGET_SIDE, .maxDepth = 1};
    static const VkRect2D scissor = {.extent = {TARGET_SIDE, TARGET_SIDE}};
    static const VkPipelineViewportStateCreateInfo views = {
        TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, .pViewports = &viewport,
        .scissorCount = 1, .pScissors = &scissor};
    static const VkPipelineRasterizationStateCreateInfo rasterization = {
        TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1};
    static const VkPipelineDepthStencilStateCreateInfo depth = {
        TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO), .depthTestEnable = true,
        .depthWriteEnable = true, .depthCompareOp = VK_COMPARE_OP_LESS};

    struct plan *plan = bare->plan;
    /* The stage after the vertex shader decides which primitives are drawn. */
    const struct entry_point *assembled =
        bare->first +
        (bare->first < bare->last && bare->first->stage == VK_SHADER_STAGE_VERTEX_BIT);
    add_partners(bare);
    const VkPipelineVertexInputStateCreateInfo *vertices = vertex_input(bare);
    struct object *pass = add_render_pass(bare);
    VkGraphicsPipelineCreateInfo *info =
        KEEP(plan, VkGraphicsPipelineCreateInfo, TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
             .stageCount = bare->stage_count, .pStages = bare->stages,
             .pVertexInputState = vertices, .pViewportState = &views,
             .pRasterizationState = &rasterization, .pDepthStencilState = &depth,
             .pColorBlendState = blending(bare, pass->pass->pSubpasses->colorAttachmentCount));
    info->pInputAssemblyState =
        KEEP(plan, VkPipelineInputAssemblyStateCreateInfo,
             TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = topology(assembled));
    info->pMultisampleState = KEEP(plan, VkPipelineMultisampleStateCreateInfo,
                                   TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                   .rasterizationSamples = sample_count(bare));
    if (info->pInputAssemblyState->topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST)
        info->pTessellationState = KEEP(plan, VkPipelineTessellationStateCreateInfo,
                                        TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO),
                                        .patchControlPoints = partner_patch_size(assembled));
    plan_refer(plan, &info->layout, layout);
    plan_refer(plan, &info->renderPass, pass);
    plan_add(plan, TAG_GRAPHICS_PIPELINE, plan->what, info);
}

/* A library needs no other stage, and keeps the driver from inlining this one. */
static void add_ray_tracing_library(struct bare *bare, struct object *layout)
{
    struct plan *plan = bare->plan;
    VkRayTracingShaderGroupCreateInfoKHR *group = KEEP(
        plan, VkRayTracingShaderGroupCreateInfoKHR, TYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR),
        .type = VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR,
        .generalShader = VK_SHADER_UNUSED_KHR, .closestHitShader = VK_SHADER_UNUSED_KHR,
        .anyHitShader = VK_SHADER_UNUSED_KHR, .intersectionShader = VK_SHADER_UNUSED_KHR);
    switch (bare->first->stage) {
    case VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR: group->closestHitShader = 0; break;
    case VK_SHADER_STAGE_ANY_HIT_BIT_KHR: group->anyHitShader = 0; break;
    case VK_SHADER_STAGE_INTERSECTION_BIT_KHR:
        group->type = VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR;
        group->intersectionShader = 0;
        break;
    default: group->type = VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR; group->generalShader = 0;
    }
    VkRayTracingPipelineCreateInfoKHR *info =
        KEEP(plan, VkRayTracingPipelineCreateInfoKHR, TYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
             .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, .stageCount = 1, .pStages = bare->stages,
             .groupCount = 1, .pGroups = group, .maxPipelineRayRecursionDepth = 1);
    info->pLibraryInterface = KEEP(plan, VkRayTracingPipelineInterfaceCreateInfoKHR,
                                   TYPE(RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR),
                                   .maxPipelineRayPayloadSize = RAY_PAYLOAD_SIZE,
                                   .maxPipelineRayHitAttributeSize = RAY_ATTRIBUTE_SIZE);
    plan_refer(plan, &info->layout, layout);
    plan_add(plan, TAG_RAY_TRACING_PIPELINE, plan->what, info);
}

static void add_shader(struct bare *bare, struct bare_module given, bool validated)
{
    struct plan *plan = bare->plan;
    struct object *module = plan_add_module(plan, plan->what, given.code, &validated);
    if (!module_stage_of(given.model))
        refuse(plan->arena, "%s: the execution model %u is not supported", plan->what, given.model);
    VkPipelineShaderStageCreateInfo *stage = &bare->stages[bare->stage_count];
    *stage = (VkPipelineShaderStageCreateInfo){TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                               .stage = module_stage_of(given.model),
                                               .pName = given.code.entry_point};
    plan_refer(plan, &stage->module, module);
    plan_specialize_stage(plan, stage);
    bare->shaders[bare->stage_count++] = module_entry_point(module->module, stage);
    bare->own_stages |= stage->stage;
}

void plan_bare_modules(struct plan *plan, const struct bare_module *modules, uint32_t count,
                       bool validated)
{
    plan->device = device_get(plan->arena, plan->pool, &plan->application, 0);
    bool computes = modules->model == SpvExecutionModelGLCompute;
    VkComputePipelineCreateInfo *compute =
        KEEP(plan, VkComputePipelineCreateInfo, TYPE(COMPUTE_PIPELINE_CREATE_INFO));
    struct bare bare = {
        plan, .stages = computes
                            ? &compute->stage
                            : NEW_ARRAY(plan->arena, VkPipelineShaderStageCreateInfo, MOST_STAGES)};
    for (uint32_t i = 0; i < count; i++)
        add_shader(&bare, modules[i], validated);
    bare.first = bare.shaders;
    bare.last = &bare.shaders[count - 1];
    plan->reported = bare.own_stages;

    struct object *layout = bare_add_layout(&bare);
    if (computes) {
        plan_refer(plan, &compute->layout, layout);
        plan_add(plan, TAG_COMPUTE_PIPELINE, plan->what, compute);
    } else if (bare.first->stage >= VK_SHADER_STAGE_RAYGEN_BIT_KHR) {
        add_ray_tracing_library(&bare, layout);
    } else {
        add_graphics_pipeline(&bare, layout);
    }
}
