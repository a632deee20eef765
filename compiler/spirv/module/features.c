/* Every capability, execution mode, decoration and operand bit that the translator accepts, and why
 * it may. Any other is refused by name, so that nothing which changes a module's meaning is passed
 * over. docs/contributor/translation.md has a summary. */
#define kDefaultMaxIdBound features_id_bound /* The header defines it in every file. */
#include "spirv/module/module.h"

#include <spirv-tools/libspirv.h>

// clang-format off
#define CAPABILITIES(X) \
    /* These only permit instructions, types or built-ins that are translated. */ \
    X(Matrix) X(Shader) X(Geometry) X(Tessellation) X(AtomicStorage) X(AtomicStorageOps) \
    X(TessellationPointSize) X(GeometryPointSize) X(GeometryStreams) X(TransformFeedback) \
    X(ClipDistance) X(CullDistance) X(SampleRateShading) X(InterpolationFunction) \
    X(DerivativeControl) X(MultiViewport) X(ShaderLayer) X(ShaderViewportIndex) \
    X(ShaderViewportIndexLayerEXT) X(DrawParameters) X(DeviceGroup) X(MultiView) \
    X(StencilExportEXT) X(SampleMaskPostDepthCoverage) X(DemoteToHelperInvocation) \
    X(ComputeDerivativeGroupQuadsNV) X(ComputeDerivativeGroupLinearNV) X(UniformDecoration) \
    X(ImageGatherExtended) X(ImageCubeArray) X(SampledCubeArray) X(ImageRect) X(SampledRect) \
    X(Image1D) X(Sampled1D) X(ImageBuffer) X(SampledBuffer) X(InputAttachment) X(ImageQuery) \
    X(StorageImageExtendedFormats) X(StorageImageReadWithoutFormat) \
    X(StorageImageWriteWithoutFormat) X(VulkanMemoryModel) X(VulkanMemoryModelDeviceScope) \
    X(DenormFlushToZero) X(SignedZeroInfNanPreserve) X(RoundingModeRTE) X(BitInstructions) \
    X(ShaderNonUniform) X(RuntimeDescriptorArray) \
    X(UniformBufferArrayDynamicIndexing) X(UniformBufferArrayNonUniformIndexing) \
    X(SampledImageArrayDynamicIndexing) X(SampledImageArrayNonUniformIndexing) \
    X(StorageBufferArrayDynamicIndexing) X(StorageBufferArrayNonUniformIndexing) \
    X(StorageImageArrayDynamicIndexing) X(StorageImageArrayNonUniformIndexing) \
    X(InputAttachmentArrayDynamicIndexing) X(InputAttachmentArrayNonUniformIndexing) \
    X(UniformTexelBufferArrayDynamicIndexing) X(UniformTexelBufferArrayNonUniformIndexing) \
    X(StorageTexelBufferArrayDynamicIndexing) X(StorageTexelBufferArrayNonUniformIndexing) \
    X(Float16) X(Float64) X(Int8) X(Int16) X(Int64) X(Int64Atomics) X(AtomicFloat32MinMaxEXT) \
    X(StorageBuffer16BitAccess) X(UniformAndStorageBuffer16BitAccess) X(StoragePushConstant16) \
    X(StorageInputOutput16) X(StorageBuffer8BitAccess) X(UniformAndStorageBuffer8BitAccess) \
    X(StoragePushConstant8) X(DenormPreserve) X(RoundingModeRTZ) \
    X(PhysicalStorageBufferAddresses) X(VariablePointers) X(VariablePointersStorageBuffer) \
    X(WorkgroupMemoryExplicitLayoutKHR) X(WorkgroupMemoryExplicitLayout8BitAccessKHR) \
    X(WorkgroupMemoryExplicitLayout16BitAccessKHR) X(SparseResidency) X(MinLod) \
    X(GroupNonUniform) X(GroupNonUniformVote) X(GroupNonUniformArithmetic) \
    X(GroupNonUniformBallot) X(GroupNonUniformShuffle) X(GroupNonUniformShuffleRelative) \
    X(GroupNonUniformClustered) X(GroupNonUniformQuad) X(GroupNonUniformRotateKHR) \
    X(SubgroupBallotKHR) X(SubgroupVoteKHR) X(IntegerFunctions2INTEL) \
    X(DotProduct) X(DotProductInputAll) X(DotProductInput4x8Bit) X(DotProductInput4x8BitPacked) \
    X(FragmentShaderPixelInterlockEXT) X(FragmentShaderSampleInterlockEXT) X(ShaderClockKHR) \
    X(ExpectAssumeKHR) X(Int64ImageEXT) \
    /* What these permit is refused where it is used, which may be in another entry point. */ \
    X(Float16ImageAMD) X(Linkage) X(StorageImageMultisample) X(ImageMSArray) \
    X(ImageGatherBiasLodAMD) X(ImageReadWriteLodAMD) X(FragmentMaskAMD) X(ImageFootprintNV) \
    X(Groups) X(GroupNonUniformPartitionedNV) \
    X(AtomicFloat16AddEXT) X(AtomicFloat32AddEXT) X(AtomicFloat64AddEXT) \
    X(AtomicFloat16MinMaxEXT) X(AtomicFloat64MinMaxEXT) \
    X(FragmentShaderShadingRateInterlockEXT) X(FragmentShadingRateKHR) X(FragmentDensityEXT) \
    X(FragmentBarycentricKHR) X(FragmentFullyCoveredEXT) \
    X(RayQueryKHR) X(RayTracingKHR) X(RayTracingNV) X(RayTraversalPrimitiveCullingKHR) \
    X(MeshShadingEXT) X(MeshShadingNV) X(ShaderViewportMaskNV) X(ShaderStereoViewNV) \
    X(PerViewAttributesNV)

#define ADDRESSING_MODELS(X) X(Logical) X(PhysicalStorageBuffer64)

#define MEMORY_MODELS(X) X(Simple) X(GLSL450) X(Vulkan)

#define EXECUTION_MODES(X) \
    /* Honoured, in modes.c. */ \
    X(Invocations) X(InputPoints) X(InputLines) X(InputLinesAdjacency) X(Triangles) \
    X(InputTrianglesAdjacency) X(Quads) X(Isolines) X(OutputVertices) X(OutputPoints) \
    X(OutputLineStrip) X(OutputTriangleStrip) X(SpacingFractionalEven) X(SpacingFractionalOdd) \
    X(VertexOrderCw) X(PointMode) X(Xfb) X(PixelCenterInteger) X(OriginUpperLeft) \
    X(EarlyFragmentTests) X(PostDepthCoverage) X(LocalSize) X(LocalSizeId) \
    X(DerivativeGroupQuadsNV) X(DerivativeGroupLinearNV) X(SignedZeroInfNanPreserve) \
    X(DenormFlushToZero) X(DenormPreserve) X(RoundingModeRTZ) \
    /* What is done anyway. */ \
    X(SpacingEqual) X(VertexOrderCcw) X(OriginLowerLeft) X(RoundingModeRTE) X(DepthReplacing) \
    X(StencilRefReplacingEXT) \
    /* Promises that only fixed function can use. */ \
    X(DepthGreater) X(DepthLess) X(DepthUnchanged) \
    /* The hardware's interlock is ordered and covers the pixel, the most that any asks. */ \
    X(PixelInterlockOrderedEXT) X(PixelInterlockUnorderedEXT) X(SampleInterlockOrderedEXT) \
    X(SampleInterlockUnorderedEXT) \
    /* Channels always meet again at the end of a construct. */ \
    X(SubgroupUniformControlFlowKHR)

#define DECORATIONS(X) \
    /* Honoured, by way of index.c. */ \
    X(SpecId) X(Block) X(BufferBlock) X(RowMajor) X(ArrayStride) X(MatrixStride) X(Offset) \
    X(BuiltIn) X(Location) X(Component) X(Index) X(Binding) X(DescriptorSet) X(NoPerspective) \
    X(Flat) X(Patch) X(Centroid) X(Sample) X(Invariant) X(NoContraction) X(FPFastMathMode) \
    X(Restrict) X(Aliased) X(Volatile) X(Coherent) X(NonWritable) X(NonUniform) X(FPRoundingMode) \
    /* What is done anyway, or what the offsets say already. */ \
    X(ColMajor) X(GLSLShared) X(GLSLPacked) \
    /* Permissions and promises, which need not be used. */ \
    X(RelaxedPrecision) X(NonReadable) X(Uniform) X(UniformId) X(NoSignedWrap) X(NoUnsignedWrap) \
    X(RestrictPointer) X(AliasedPointer) X(Alignment) X(AlignmentId) X(MaxByteOffset) \
    /* For the driver, fixed function or reflection. Every output is written for every stream. */ \
    X(InputAttachmentIndex) X(Stream) X(XfbBuffer) X(XfbStride) X(CounterBuffer) X(UserSemantic) \
    X(UserTypeGOOGLE) \
    /* Per-vertex inputs are refused where they are used. */ \
    X(PerVertexKHR) X(ExplicitInterpAMD)

#define MEMORY_OPERANDS(X) \
    /* Honoured, in instructions.c. */ \
    X(Volatile) X(MakePointerAvailable) X(MakePointerVisible) X(NonPrivatePointer) X(Aligned) \
    /* A hint. */ \
    X(Nontemporal)

#define IMAGE_OPERANDS(X) \
    /* Honoured, in textures.c. */ \
    X(Bias) X(Lod) X(Grad) X(ConstOffset) X(Offset) X(ConstOffsets) X(Sample) X(VolatileTexel) \
    X(MakeTexelAvailable) X(MakeTexelVisible) X(NonPrivateTexel) X(MinLod) X(Offsets) \
    /* The surface's format, which must agree, decides how a texel is extended. And a hint. */ \
    X(SignExtend) X(ZeroExtend) X(Nontemporal)

/* All are hints or promises. No result depends on them. The two on unrolling are heeded. */
#define FUNCTION_CONTROLS(X) X(Inline) X(DontInline) X(Pure) X(Const)
#define SELECTION_CONTROLS(X) X(Flatten) X(DontFlatten)
#define LOOP_CONTROLS(X) \
    X(Unroll) X(DontUnroll) X(DependencyInfinite) X(DependencyLength) X(MinIterations) \
    X(MaxIterations) X(IterationMultiple) X(PeelCount) X(PartialCount)

#define MEMORY_SEMANTICS(X) \
    /* Honoured, in buffers.c, by one fence for all memory and the widest scope. */ \
    X(Acquire) X(Release) X(AcquireRelease) X(SequentiallyConsistent) X(UniformMemory) \
    X(WorkgroupMemory) X(AtomicCounterMemory) X(ImageMemory) X(MakeAvailable) X(MakeVisible) \
    /* No atomic is ever merged or removed, and the control barrier orders a patch's outputs. */ \
    X(Volatile) X(OutputMemory) \
    /* Vulkan ignores them. */ \
    X(SubgroupMemory) X(CrossWorkgroupMemory)

#define CAPABILITY(name) case SpvCapability##name:
#define ADDRESSING_MODEL(name) case SpvAddressingModel##name:
#define MEMORY_MODEL(name) case SpvMemoryModel##name:
#define EXECUTION_MODE(name) case SpvExecutionMode##name:
#define DECORATION(name) case SpvDecoration##name:
#define MEMORY_OPERAND(name) | SpvMemoryAccess##name##Mask
#define IMAGE_OPERAND(name) | SpvImageOperands##name##Mask
#define FUNCTION_CONTROL(name) | SpvFunctionControl##name##Mask
#define SELECTION_CONTROL(name) | SpvSelectionControl##name##Mask
#define LOOP_CONTROL(name) | SpvLoopControl##name##Mask
#define MEMORY_SEMANTIC(name) | SpvMemorySemantics##name##Mask

static bool is_known(enum spirv_feature_kind kind, uint32_t value)
{
    static const uint32_t masks[] = {
        [FEATURE_MEMORY_OPERANDS] = 0 MEMORY_OPERANDS(MEMORY_OPERAND),
        [FEATURE_IMAGE_OPERANDS] = 0 IMAGE_OPERANDS(IMAGE_OPERAND),
        [FEATURE_FUNCTION_CONTROL] = 0 FUNCTION_CONTROLS(FUNCTION_CONTROL),
        [FEATURE_SELECTION_CONTROL] = 0 SELECTION_CONTROLS(SELECTION_CONTROL),
        [FEATURE_LOOP_CONTROL] = 0 LOOP_CONTROLS(LOOP_CONTROL),
        [FEATURE_MEMORY_SEMANTICS] = 0 MEMORY_SEMANTICS(MEMORY_SEMANTIC),
    };
    switch (kind) {
    case FEATURE_CAPABILITY:
        switch (value) { CAPABILITIES(CAPABILITY) return true;
                         default: return is_newer_capability(value); }
    case FEATURE_ADDRESSING_MODEL:
        switch (value) { ADDRESSING_MODELS(ADDRESSING_MODEL) return true; default: return false; }
    case FEATURE_MEMORY_MODEL:
        switch (value) { MEMORY_MODELS(MEMORY_MODEL) return true; default: return false; }
    case FEATURE_EXECUTION_MODE:
        switch (value) { EXECUTION_MODES(EXECUTION_MODE) return true;
                         default: return is_newer_mode(value); }
    case FEATURE_DECORATION:
        switch (value) { DECORATIONS(DECORATION) return true; default: return false; }
    default: return !(value & ~masks[kind]);
    }
}
// clang-format on

/* SPIRV-Tools has no call that names an enumerant, so it disassembles a module of this one
 * instruction. Gives NULL if it does not know the enumerant either. */
static const char *name_of_word(struct spirv_translator *translator, spirv_instruction words,
                                uint32_t which)
{
    enum { HEADER_WORDS = 5 };
    uint32_t length = HEADER_WORDS + length_of(words);
    uint32_t *module = NEW_UNSET(translator->arena, uint32_t, length);
    memcpy(module, translator->words, HEADER_WORDS * sizeof *module);
    memcpy(module + HEADER_WORDS, words, length_of(words) * sizeof *module);

    char line[ARENA_MESSAGE_SIZE] = "";
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_text text = NULL;
    spv_diagnostic diagnostic = NULL;
    if (spvBinaryToText(context, module, length, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, &text,
                        &diagnostic) == SPV_SUCCESS)
        memcpy(line, text->str, MIN(text->length, sizeof line - 1));
    spvTextDestroy(text);
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);

    /* Each word before it is one token, and a result is followed by "=". */
    char *rest = line, *token = NULL;
    for (uint32_t count = which + 1 + (strstr(line, " = ") != NULL); count; count--)
        token = strsep(&rest, " \n");
    return token && *token ? arena_string(translator->arena, token, strlen(token)) : NULL;
}

uint32_t spirv_require_feature(struct spirv_translator *translator, enum spirv_feature_kind kind,
                               spirv_instruction words, uint32_t which)
{
    static const char *const kinds[] = {
        [FEATURE_CAPABILITY] = "capability",
        [FEATURE_ADDRESSING_MODEL] = "addressing model",
        [FEATURE_MEMORY_MODEL] = "memory model",
        [FEATURE_EXECUTION_MODE] = "execution mode",
        [FEATURE_DECORATION] = "decoration",
        [FEATURE_MEMORY_OPERANDS] = "memory operand",
        [FEATURE_IMAGE_OPERANDS] = "image operand",
        [FEATURE_FUNCTION_CONTROL] = "function control",
        [FEATURE_SELECTION_CONTROL] = "selection control",
        [FEATURE_LOOP_CONTROL] = "loop control",
        [FEATURE_MEMORY_SEMANTICS] = "memory semantics",
    };
    uint32_t value = word(translator, words, which);
    if (kind == FEATURE_MEMORY_SEMANTICS)
        value = spirv_constant_of(translator, value);
    if (is_known(kind, value))
        return value;
    const char *name =
        kind == FEATURE_MEMORY_SEMANTICS ? NULL : name_of_word(translator, words, which);
    if (!name)
        name =
            arena_format(translator->arena, kind < FEATURE_MEMORY_OPERANDS ? "%u" : "%#x", value);
    refuse(translator->arena, "the %s %s is not supported", kinds[kind], name);
}
