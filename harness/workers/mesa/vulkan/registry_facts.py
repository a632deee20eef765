"""What Vulkan's registry does not say: how Fossilize writes structs, which features a value needs,
and what is newer than Debian 12's headers (1.3.239). generate_tables.py joins it to the registry.

A need is a list of names with `|` between them, of which the device must have one: features,
extensions, VK_VERSION_1_x, float controls, or subgroup operations."""
from __future__ import annotations

# The structs that an entry of an archive, or a pNext chain in one, can hold. Without "Vk".
RECORDED = """
    ApplicationInfo SamplerCreateInfo DescriptorSetLayoutCreateInfo PipelineLayoutCreateInfo
    RenderPassCreateInfo RenderPassCreateInfo2 GraphicsPipelineCreateInfo ComputePipelineCreateInfo
    RayTracingPipelineCreateInfoKHR

    SamplerCustomBorderColorCreateInfoEXT SamplerReductionModeCreateInfo
    SamplerYcbcrConversionCreateInfo SamplerBorderColorComponentMappingCreateInfoEXT
    DescriptorSetLayoutBindingFlagsCreateInfo MutableDescriptorTypeCreateInfoEXT

    RenderPassMultiviewCreateInfo RenderPassInputAttachmentAspectCreateInfo MemoryBarrier2
    AttachmentDescriptionStencilLayout AttachmentReferenceStencilLayout
    SubpassDescriptionDepthStencilResolve FragmentShadingRateAttachmentInfoKHR
    RenderPassCreationControlEXT MultisampledRenderToSingleSampledInfoEXT
    RenderPassFragmentDensityMapCreateInfoEXT SampleLocationsInfoEXT

    PipelineTessellationDomainOriginStateCreateInfo PipelineVertexInputDivisorStateCreateInfoEXT
    PipelineRasterizationDepthClipStateCreateInfoEXT PipelineRasterizationStateStreamCreateInfoEXT
    PipelineRasterizationConservativeStateCreateInfoEXT PipelineRasterizationLineStateCreateInfoEXT
    PipelineRasterizationProvokingVertexStateCreateInfoEXT PipelineColorWriteCreateInfoEXT
    PipelineColorBlendAdvancedStateCreateInfoEXT PipelineSampleLocationsStateCreateInfoEXT
    PipelineShaderStageRequiredSubgroupSizeCreateInfo PipelineRenderingCreateInfo
    PipelineDiscardRectangleStateCreateInfoEXT PipelineFragmentShadingRateStateCreateInfoKHR
    PipelineViewportDepthClipControlCreateInfoEXT PipelineRobustnessCreateInfoEXT
    GraphicsPipelineLibraryCreateInfoEXT PipelineLibraryCreateInfoKHR
""".split()

# A member's key is its name without the `p` of a pointer, but for these.
KEYS = {"pVertexAttributeDescriptions": "attributes", "pVertexBindingDescriptions": "bindings",
        "pDynamicStates": "dynamicState"}
# Structs that are written in another shape: the type, C designator and array length of each key.
RESHAPED = {
    "VkRect2D": [("int32_t", "offset.x", 1), ("int32_t", "offset.y", 1),
                 ("uint32_t", "extent.width", 1), ("uint32_t", "extent.height", 1)],
    "VkClearColorValue": [("uint32_t", "uint32", 4)],
}
HANDLES = {"VkSampler": "TAG_SAMPLER", "VkDescriptorSetLayout": "TAG_SET_LAYOUT",
           "VkPipelineLayout": "TAG_PIPELINE_LAYOUT", "VkShaderModule": "TAG_SHADER_MODULE",
           "VkRenderPass": "TAG_RENDER_PASS", "VkPipeline": "TAG_GRAPHICS_PIPELINE"}
# A derivative's base is a hint for the time that creation takes.
IGNORED = ("basePipelineHandle", "basePipelineIndex")
# Arrays whose absence has a meaning of its own.
MAY_BE_NULL = ("pViewports", "pScissors", "pResolveAttachments", "pImmutableSamplers",
               "pColorAttachmentLocations", "pColorAttachmentInputIndices")
# Masks in which applications set bits that the device does not have, as Vulkan lets them. A
# pipeline's flags are checked later, once it is known which of their two forms counts.
UNCHECKED = ("VkShaderStageFlags", "VkAccessFlags", "VkPipelineStageFlags", "VkImageAspectFlags",
             "VkColorComponentFlags", "VkPipelineCreateFlags")

# The feature that a struct, an enumerant, or a member that is not 0 needs. It takes the place of
# the extension that the registry gives.
NEEDS = {
    "anisotropyEnable": "samplerAnisotropy", "depthClampEnable": "depthClamp",
    "sampleShadingEnable": "sampleRateShading", "alphaToOneEnable": "alphaToOne",
    "depthBoundsTestEnable": "depthBounds", "logicOpEnable": "logicOp", "viewMask": "multiview",
    "rasterizationStream": "geometryStreams", "negativeOneToOne": "depthClipControl",
    "stippledLineEnable": "stippledRectangularLines|stippledBresenhamLines|stippledSmoothLines",
    "VkSamplerYcbcrConversionCreateInfo": "samplerYcbcrConversion",
    "VkMutableDescriptorTypeCreateInfoEXT": "mutableDescriptorType",
    "VkPipelineShaderStageRequiredSubgroupSizeCreateInfo": "subgroupSizeControl",
    "VkPipelineRenderingCreateInfo": "dynamicRendering",
    "VkPipelineRobustnessCreateInfoEXT": "pipelineRobustness",
    "VkGraphicsPipelineLibraryCreateInfoEXT": "graphicsPipelineLibrary",
    "VkRayTracingPipelineCreateInfoKHR": "rayTracingPipeline",
    "VkFragmentShadingRateAttachmentInfoKHR": "attachmentFragmentShadingRate",
    "CooperativeMatrixNV": "VK_NV_cooperative_matrix",  # The KHR feature has the same name.
    "VK_POLYGON_MODE_LINE": "fillModeNonSolid", "VK_POLYGON_MODE_POINT": "fillModeNonSolid",
    "VK_BLEND_FACTOR_SRC1_COLOR": "dualSrcBlend", "VK_BLEND_FACTOR_SRC1_ALPHA": "dualSrcBlend",
    "VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR": "dualSrcBlend",
    "VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA": "dualSrcBlend",
    "VK_LINE_RASTERIZATION_MODE_RECTANGULAR": "rectangularLines",
    "VK_LINE_RASTERIZATION_MODE_BRESENHAM": "bresenhamLines",
    "VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH": "smoothLines",
    "VK_PROVOKING_VERTEX_MODE_LAST_VERTEX": "provokingVertexLast",
    "VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS": "extendedDynamicState2PatchControlPoints",
    "VK_DYNAMIC_STATE_LOGIC_OP": "extendedDynamicState2LogicOp",
    "VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK": "inlineUniformBlock",
    "VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT": "descriptorBindingPartiallyBound",
    "VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT":
        "descriptorBindingVariableDescriptorCount",
    "VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT":
        "descriptorBindingUpdateUnusedWhilePending",
    "VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT": "computeFullSubgroups",
    "VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2": "robustBufferAccess2",
    "VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2": "robustImageAccess2",
}

# Structs: the sType, the need, and each member as "TYPE NAME", "TYPE *NAME" or "TYPE *NAME COUNT".
NEWER_STRUCTS = {
    "VkPipelineCreateFlags2CreateInfo": (1000470005, "", ["uint64_t flags"]),
    "VkDepthBiasRepresentationInfoEXT": (1000283002, "depthBiasControl", [
        "uint32_t depthBiasRepresentation", "uint32_t depthBiasExact"]),
    "VkDepthClampRangeEXT": (0, "", ["float minDepthClamp", "float maxDepthClamp"]),
    "VkPipelineViewportDepthClampControlCreateInfoEXT": (1000582001, "depthClampControl", [
        "uint32_t depthClampMode", "VkDepthClampRangeEXT *pDepthClampRange"]),
    "VkRenderingAttachmentLocationInfo": (1000232001, "dynamicRenderingLocalRead", [
        "uint32_t colorAttachmentCount",
        "uint32_t *pColorAttachmentLocations colorAttachmentCount"]),
    "VkRenderingInputAttachmentIndexInfo": (1000232002, "dynamicRenderingLocalRead", [
        "uint32_t colorAttachmentCount",
        "uint32_t *pColorAttachmentInputIndices colorAttachmentCount",
        "uint32_t *pDepthInputAttachmentIndex", "uint32_t *pStencilInputAttachmentIndex"]),
}
# For each enum: the value, its name and its need.
NEWER_VALUES = {
    "VkDynamicState": [
        (1000099001, "VK_DYNAMIC_STATE_DISCARD_RECTANGLE_ENABLE_EXT", "VK_EXT_discard_rectangles"),
        (1000099002, "VK_DYNAMIC_STATE_DISCARD_RECTANGLE_MODE_EXT", "VK_EXT_discard_rectangles"),
        (1000524000, "VK_DYNAMIC_STATE_ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT",
         "attachmentFeedbackLoopDynamicState"),
        (1000582000, "VK_DYNAMIC_STATE_DEPTH_CLAMP_RANGE_EXT", "depthClampControl")],
    "VkFormat": [(1000470000, "VK_FORMAT_A1B5G5R5_UNORM_PACK16", "maintenance5"),
                 (1000470001, "VK_FORMAT_A8_UNORM", "maintenance5")],
    "VkImageLayout": [
        (1000232000, "VK_IMAGE_LAYOUT_RENDERING_LOCAL_READ", "dynamicRenderingLocalRead")],
    "VkPipelineCreateFlagBits": [
        (1 << 34, "VK_PIPELINE_CREATE_2_ENABLE_LEGACY_DITHERING_BIT_EXT", "legacyDithering"),
        (1 << 38, "VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT", "deviceGeneratedCommands"),
        (1 << 43, "VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT", "shader64BitIndexing")],
    "Capability": [
        (4166, "TileImageColorReadAccessEXT", "VK_EXT_shader_tile_image"),
        (4167, "TileImageDepthReadAccessEXT", "VK_EXT_shader_tile_image"),
        (4168, "TileImageStencilReadAccessEXT", "VK_EXT_shader_tile_image"),
        (4174, "TensorsARM", "VK_ARM_tensors"),
        (4191, "GraphARM", "VK_ARM_data_graph"),
        (4212, "Float8EXT", "shaderFloat8"),
        (4213, "Float8CooperativeMatrixEXT", "shaderFloat8CooperativeMatrix"),
        (4473, "UntypedPointersKHR", "shaderUntypedPointers"),
        (5087, "QuadControlKHR", "shaderQuadControl"),
        (5116, "BFloat16TypeKHR", "shaderBFloat16Type"),
        (5117, "BFloat16DotProductKHR", "shaderBFloat16DotProduct"),
        (5118, "BFloat16CooperativeMatrixKHR", "shaderBFloat16CooperativeMatrix"),
        (5128, "DescriptorHeapEXT", "VK_EXT_descriptor_heap"),
        (5336, "RayTracingPositionFetchKHR", "rayTracingPositionFetch"),
        (5391, "RayQueryPositionFetchKHR", "rayTracingPositionFetch"),
        (5394, "CooperativeVectorNV", "VK_NV_cooperative_vector"),
        (5425, "LongVectorEXT", "longVector"),
        (5426, "Shader64BitIndexingEXT", "shader64BitIndexing"),
        (5629, "ExpectAssumeKHR", "shaderExpectAssume"),
        (6022, "CooperativeMatrixKHR", "cooperativeMatrix"),
        (6024, "ReplicatedCompositesEXT", "shaderReplicatedComposites"),
        (6026, "GroupNonUniformRotateKHR", "shaderSubgroupRotate"),
        (6029, "FloatControls2", "shaderFloatControls2"),
        (6030, "FMAKHR", "shaderFmaFloat16|shaderFmaFloat32|shaderFmaFloat64")],
}
# Extensions of SPIR-V that bring no capability of their own.
NEWER_SPIRV_EXTENSIONS = {
    "SPV_KHR_compute_shader_derivatives": "VK_KHR_compute_shader_derivatives",
    "SPV_KHR_maximal_reconvergence": "shaderMaximalReconvergence",
    "SPV_KHR_relaxed_extended_instruction": "shaderRelaxedExtendedInstruction",
}
# Structs of features: the sType, the extension and the members.
NEWER_FEATURES = [
    (1000141000, "VK_KHR_shader_bfloat16",
     "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"),
    (1000190002, "VK_KHR_vertex_attribute_divisor",
     "vertexAttributeInstanceRateDivisor vertexAttributeInstanceRateZeroDivisor"),
    (1000201000, "VK_KHR_compute_shader_derivatives",
     "computeDerivativeGroupQuads computeDerivativeGroupLinear"),
    (1000232000, "VK_KHR_dynamic_rendering_local_read", "dynamicRenderingLocalRead"),
    (1000235000, "VK_KHR_shader_quad_control", "shaderQuadControl"),
    (1000283000, "VK_EXT_depth_bias_control", "depthBiasControl "
     "leastRepresentableValueForceUnormRepresentation floatRepresentation depthBiasExact"),
    (1000387000, "VK_KHR_shader_untyped_pointers", "shaderUntypedPointers"),
    (1000416000, "VK_KHR_shader_subgroup_rotate",
     "shaderSubgroupRotate shaderSubgroupRotateClustered"),
    (1000434000, "VK_KHR_shader_maximal_reconvergence", "shaderMaximalReconvergence"),
    (1000470000, "VK_KHR_maintenance5", "maintenance5"),
    (1000481000, "VK_KHR_ray_tracing_position_fetch", "rayTracingPositionFetch"),
    (1000482000, "VK_EXT_shader_object", "shaderObject"),
    (1000498000, "VK_EXT_pipeline_library_group_handles", "pipelineLibraryGroupHandles"),
    (1000499000, "VK_EXT_dynamic_rendering_unused_attachments",
     "dynamicRenderingUnusedAttachments"),
    (1000506000, "VK_KHR_cooperative_matrix",
     "cooperativeMatrix cooperativeMatrixRobustBufferAccess"),
    (1000524000, "VK_EXT_attachment_feedback_loop_dynamic_state",
     "attachmentFeedbackLoopDynamicState"),
    (1000528000, "VK_KHR_shader_float_controls2", "shaderFloatControls2"),
    (1000544000, "VK_KHR_shader_expect_assume", "shaderExpectAssume"),
    (1000545000, "VK_KHR_maintenance6", "maintenance6"),
    (1000558000, "VK_KHR_shader_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"),
    (1000564000, "VK_EXT_shader_replicated_composites", "shaderReplicatedComposites"),
    (1000567000, "VK_EXT_shader_float8", "shaderFloat8 shaderFloat8CooperativeMatrix"),
    (1000572000, "VK_EXT_device_generated_commands",
     "deviceGeneratedCommands dynamicGeneratedPipelineLayout"),
    (1000579000, "VK_KHR_shader_fma", "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"),
    (1000582000, "VK_EXT_depth_clamp_control", "depthClampControl"),
    (1000627000, "VK_EXT_shader_64bit_indexing", "shader64BitIndexing"),
    (1000635000, "VK_EXT_shader_long_vector", "longVector"),
]
