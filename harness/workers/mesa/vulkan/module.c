#include "harness/workers/mesa/vulkan/module.h"

enum {
    LARGEST_BOUND = 0x3fffff, /* The specification's. */
    DEEPEST_CONSTANT = 12,
    MOST_TYPES_IN_SIZE = 1 << 16,
};

struct decoration {
    int member;
    const uint32_t *words; /* The decoration, then its operands. */
    struct decoration *next;
};

static uint32_t checked_id(const struct module *module, uint32_t id)
{
    if (id >= module->bound)
        refuse(module->arena, "%s: invalid SPIR-V: the id %u is past the bound", module->what, id);
    return id;
}

static void add_decoration(struct module *module, const uint32_t *at, bool of_member)
{
    /* A copy, so that an operand that is missing is 0. */
    const uint32_t words[] = {operand(at, 2 + of_member), operand(at, 3 + of_member)};
    struct decoration **list = &module->decorations[checked_id(module, operand(at, 1))];
    struct decoration *added = NEW(module->arena, struct decoration);
    *added = (struct decoration){of_member ? (int)(operand(at, 2) & INT32_MAX) : NO_MEMBER,
                                 arena_copy(module->arena, words, 2, sizeof *words), *list};
    *list = added;
    if (!of_member && words[0] == SpvDecorationBuiltIn && words[1] == SpvBuiltInWorkgroupSize)
        module->workgroup_size = at[1];
}

/* Each target of a group gets the decorations that the group has. */
static void apply_group(struct module *module, const uint32_t *at)
{
    for (uint32_t i = 2; i < instruction_length(at); i++)
        for (const struct decoration *each = module->decorations[checked_id(module, at[1])]; each;
             each = each->next) {
            const uint32_t alone[] = {4 << SpvWordCountShift | SpvOpDecorate, at[i], each->words[0],
                                      each->words[1]};
            add_decoration(module, alone, false);
        }
}

/* The operand that is the result of an instruction outside functions, or 0. Types have theirs
 * first. That holds for types newer than the headers too, whose first operand is a new id. */
static uint32_t result_operand(const struct module *module, const uint32_t *at)
{
    uint32_t opcode = instruction_opcode(at), first = operand(at, 1);
    if (opcode == SpvOpTypeForwardPointer || opcode == SpvOpLine || opcode == SpvOpNoLine ||
        first >= module->bound)
        return 0;
    return module->definitions[first] ? 2 : 1;
}

const struct module *module_read(struct arena *arena, const char *what, struct input_stage code)
{
    struct module *module = NEW(arena, struct module);
    uint32_t bound = MIN(code.words[SPIRV_BOUND_WORD], LARGEST_BOUND) + 1;
    *module = (struct module){arena,
                              what,
                              code,
                              bound,
                              NEW_ARRAY(arena, const uint32_t *, bound),
                              .decorations = NEW_ARRAY(arena, struct decoration *, bound)};
    bool in_types = false, in_functions = false;
    const uint32_t *end = code.words + SPIRV_HEADER_WORDS;
    for (const uint32_t *at = NULL; (at = next_instruction(&code, at));) {
        uint32_t opcode = instruction_opcode(at);
        end = at + instruction_length(at);
        in_types |= opcode >= SpvOpTypeVoid && opcode <= SpvOpTypeForwardPointer;
        in_types |= opcode == SpvOpTypeAccelerationStructureKHR;
        in_functions |= opcode == SpvOpFunction;
        if (opcode == SpvOpDecorate || opcode == SpvOpMemberDecorate)
            add_decoration(module, at, opcode == SpvOpMemberDecorate);
        else if (opcode == SpvOpGroupDecorate)
            apply_group(module, at);
        else if (in_functions ? opcode == SpvOpFunction : in_types && result_operand(module, at))
            module->definitions[checked_id(module, operand(at, result_operand(module, at)))] = at;
        if (opcode == SpvOpVariable && !in_functions && operand(at, 2) < bound &&
            module->definitions[operand(at, 2)] == at)
            *APPEND(arena, module->variables) = at[2];
    }
    if (end != code.words + code.word_count)
        refuse(arena, "%s: invalid SPIR-V: an instruction is cut short", what);
    return module;
}

const uint32_t *module_operand(const struct module *module, const uint32_t *user, uint32_t index)
{
    uint32_t id = checked_id(module, operand(user, index));
    const uint32_t *definition = module->definitions[id];
    if (!definition || definition >= user)
        refuse(module->arena, "%s: invalid SPIR-V: the id %u is not defined before its use",
               module->what, id);
    return definition;
}

const uint32_t *module_decoration(const struct module *module, uint32_t id, int member,
                                  SpvDecoration decoration)
{
    for (const struct decoration *each = module->decorations[checked_id(module, id)]; each;
         each = each->next)
        if (each->member == member && each->words[0] == decoration)
            return each->words + 1;
    return NULL;
}

uint32_t module_decoration_value(const struct module *module, uint32_t id, int member,
                                 SpvDecoration decoration)
{
    const uint32_t *operands = module_decoration(module, id, member, decoration);
    return operands ? *operands : 0;
}

bool module_has_capability(const struct module *module, SpvCapability capability)
{
    for (const uint32_t *at = NULL;
         (at = next_instruction(&module->code, at)) && instruction_opcode(at) == SpvOpCapability;)
        if (operand(at, 1) == capability)
            return true;
    return false;
}

SpvStorageClass module_storage(const struct module *module, uint32_t variable)
{
    return operand(module->definitions[variable], 3);
}

const uint32_t *module_pointee(const struct module *module, uint32_t variable)
{
    return module_operand(module, module_operand(module, module->definitions[variable], 1), 3);
}

VkShaderStageFlagBits module_stage_of(SpvExecutionModel model)
{
    switch (model) {
    case SpvExecutionModelTaskEXT: return VK_SHADER_STAGE_TASK_BIT_EXT;
    case SpvExecutionModelMeshEXT: return VK_SHADER_STAGE_MESH_BIT_EXT;
    case SpvExecutionModelRayGenerationKHR: return VK_SHADER_STAGE_RAYGEN_BIT_KHR;
    case SpvExecutionModelIntersectionKHR: return VK_SHADER_STAGE_INTERSECTION_BIT_KHR;
    case SpvExecutionModelAnyHitKHR: return VK_SHADER_STAGE_ANY_HIT_BIT_KHR;
    case SpvExecutionModelClosestHitKHR: return VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR;
    case SpvExecutionModelMissKHR: return VK_SHADER_STAGE_MISS_BIT_KHR;
    case SpvExecutionModelCallableKHR: return VK_SHADER_STAGE_CALLABLE_BIT_KHR;
    default: return model <= SpvExecutionModelGLCompute ? 1 << model : 0;
    }
}

/* The operands of an instruction that may be a global variable: [first, end). */
struct operands {
    uint32_t first, end;
};

static struct operands pointer_operands(const uint32_t *at)
{
    uint32_t opcode = instruction_opcode(at);
    switch (opcode) {
    case SpvOpStore:
    case SpvOpCopyMemory: return (struct operands){1, 3};
    case SpvOpAtomicStore: return (struct operands){1, 2};
    case SpvOpFunctionCall:
    case SpvOpSelect:
    case SpvOpPhi: return (struct operands){3, instruction_length(at)};
    case SpvOpLoad:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpArrayLength:
    case SpvOpImageTexelPointer:
    case SpvOpCopyObject: return (struct operands){3, 4};
    default:
        return (struct operands){3, opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor ? 4 : 3};
    }
}

static void mark_used(struct entry_point *entry)
{
    const struct module *module = entry->module;
    LIST(uint32_t) functions = {0};
    *APPEND(module->arena, functions) = checked_id(module, entry->instruction[2]);
    while (functions.count) {
        const uint32_t *at = module->definitions[functions.items[--functions.count]];
        for (; at && instruction_opcode(at) != SpvOpFunctionEnd;
             at = next_instruction(&module->code, at)) {
            struct operands range = pointer_operands(at);
            for (uint32_t i = range.first; i < range.end; i++) {
                uint32_t id = checked_id(module, operand(at, i));
                if (!entry->used[id] && i == 3 && instruction_opcode(at) == SpvOpFunctionCall)
                    *APPEND(module->arena, functions) = id;
                entry->used[id] = true;
            }
        }
    }
}

struct entry_point module_entry_point(const struct module *module,
                                      const VkPipelineShaderStageCreateInfo *stage)
{
    for (const uint32_t *at = NULL; (at = next_instruction(&module->code, at));) {
        const char *name =
            instruction_opcode(at) == SpvOpEntryPoint ? instruction_string(at, 3) : NULL;
        if (!name || !stage->stage || module_stage_of(at[1]) != stage->stage ||
            strcmp(name, stage->pName) != 0)
            continue;
        struct entry_point entry = {module,
                                    at,
                                    name,
                                    stage->stage,
                                    stage->pSpecializationInfo,
                                    NEW_ARRAY(module->arena, bool, module->bound)};
        mark_used(&entry);
        return entry;
    }
    refuse(module->arena, "%s has no entry point \"%s\" for its stage", module->what, stage->pName);
}

const uint32_t *entry_point_mode(const struct entry_point *entry, SpvExecutionMode mode)
{
    for (const uint32_t *at = entry->instruction;
         (at = next_instruction(&entry->module->code, at)) &&
         instruction_opcode(at) != SpvOpFunction;)
        if ((instruction_opcode(at) == SpvOpExecutionMode ||
             instruction_opcode(at) == SpvOpExecutionModeId) &&
            instruction_length(at) > 2 && at[1] == entry->instruction[2] && at[2] == mode)
            return at;
    return NULL;
}

bool entry_point_lists(const struct entry_point *entry, uint32_t variable)
{
    for (size_t i = 4 + strlen(entry->name) / 4; i < instruction_length(entry->instruction); i++)
        if (entry->instruction[i] == variable)
            return true;
    return false;
}

static uint32_t specialised(const struct entry_point *entry, const uint32_t *constant)
{
    const VkSpecializationInfo *info = entry->constants;
    const uint32_t *id =
        module_decoration(entry->module, operand(constant, 2), NO_MEMBER, SpvDecorationSpecId);
    for (uint32_t i = 0; id && info && i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *given = &info->pMapEntries[i];
        uint32_t value = 0;
        if (given->constantID != *id || !given->size)
            continue;
        memcpy(&value, (const char *)info->pData + given->offset, MIN(given->size, sizeof value));
        return value;
    }
    return operand(constant, 3);
}

static bool evaluate(const struct entry_point *entry, const uint32_t *constant, int depth,
                     uint32_t *value)
{
    uint32_t opcode = instruction_opcode(constant), a, b;
    if (opcode == SpvOpConstant || opcode == SpvOpSpecConstant) {
        *value = specialised(entry, constant);
        return true;
    }
    if (opcode != SpvOpSpecConstantOp || depth == DEEPEST_CONSTANT ||
        instruction_length(constant) != 6)
        return false;
    const uint32_t *left = module_operand(entry->module, constant, 4);
    if (constant[3] == SpvOpCompositeExtract)
        return instruction_opcode(left) == SpvOpSpecConstantComposite && constant[5] < 4 &&
               evaluate(entry, module_operand(entry->module, left, 3 + constant[5]), depth + 1,
                        value);
    if (!evaluate(entry, left, depth + 1, &a) ||
        !evaluate(entry, module_operand(entry->module, constant, 5), depth + 1, &b))
        return false;
    switch (constant[3]) {
    case SpvOpIAdd: *value = a + b; return true;
    case SpvOpISub: *value = a - b; return true;
    case SpvOpIMul: *value = a * b; return true;
    case SpvOpShiftLeftLogical: *value = a << b % 32; return true;
    case SpvOpUDiv:
    case SpvOpSDiv: *value = b ? a / b : 0; return b && (a | b) <= INT32_MAX;
    default: return false;
    }
}

uint32_t entry_point_constant(const struct entry_point *entry, const uint32_t *constant)
{
    uint32_t value;
    return evaluate(entry, constant, 0, &value) ? value : 0;
}

/* A matrix's layout is given by the struct that holds it, at any depth of arrays. */
struct matrix_layout {
    uint32_t stride;
    bool by_rows;
};

static uint64_t size_of(const struct entry_point *entry, const uint32_t *type,
                        struct matrix_layout matrix, uint32_t *types_seen)
{
    const struct module *module = entry->module;
    if (++*types_seen > MOST_TYPES_IN_SIZE)
        return 0;
    uint32_t opcode = instruction_opcode(type);
    uint64_t size = 0;
    if (opcode == SpvOpTypeInt || opcode == SpvOpTypeFloat)
        return operand(type, 2) / 8;
    if (opcode == SpvOpTypeBool || opcode == SpvOpTypePointer)
        return opcode == SpvOpTypeBool ? sizeof(uint32_t) : sizeof(uint64_t);
    if (opcode == SpvOpTypeVector || opcode == SpvOpTypeMatrix || opcode == SpvOpTypeArray) {
        const uint32_t *element = module_operand(module, type, 2);
        uint64_t count = opcode == SpvOpTypeArray
                             ? entry_point_constant(entry, module_operand(module, type, 3))
                             : operand(type, 3);
        if (opcode == SpvOpTypeMatrix && matrix.stride)
            return matrix.stride * (matrix.by_rows ? operand(element, 3) : count);
        uint32_t stride =
            module_decoration_value(module, type[1], NO_MEMBER, SpvDecorationArrayStride);
        size = size_of(entry, element, matrix, types_seen);
        return count ? MIN((count - 1) * (stride ? stride : size) + size, UINT32_MAX) : 0;
    }
    for (int i = 0; opcode == SpvOpTypeStruct && i + 2u < instruction_length(type); i++) {
        const uint32_t *offset = module_decoration(module, type[1], i, SpvDecorationOffset);
        const uint32_t *member = module->definitions[checked_id(module, type[i + 2])];
        /* Only a pointer may be defined after the struct that holds it. */
        if (!member || instruction_opcode(member) != SpvOpTypePointer)
            member = module_operand(module, type, i + 2u);
        matrix = (struct matrix_layout){
            module_decoration_value(module, type[1], i, SpvDecorationMatrixStride),
            module_decoration(module, type[1], i, SpvDecorationRowMajor)};
        uint64_t end = (offset ? *offset : size) + size_of(entry, member, matrix, types_seen);
        size = MAX(size, end);
    }
    return MIN(size, UINT32_MAX);
}

uint64_t entry_point_size_of(const struct entry_point *entry, const uint32_t *type)
{
    return size_of(entry, type, (struct matrix_layout){0}, &(uint32_t){0});
}

static VkDescriptorType opaque_type(const struct module *module, const uint32_t *type)
{
    enum { DIMENSION = 3, SAMPLED = 7, WITHOUT_SAMPLER = 2 };
    bool combined = instruction_opcode(type) == SpvOpTypeSampledImage;
    if (combined)
        type = module_operand(module, type, 2);
    if (instruction_opcode(type) == SpvOpTypeSampler)
        return VK_DESCRIPTOR_TYPE_SAMPLER;
    if (instruction_opcode(type) == SpvOpTypeAccelerationStructureKHR)
        return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    if (instruction_opcode(type) != SpvOpTypeImage)
        refuse(module->arena, "%s: a uniform outside a block is for OpenGL, not for Vulkan",
               module->what);
    bool storage = operand(type, SAMPLED) == WITHOUT_SAMPLER;
    if (operand(type, DIMENSION) == SpvDimSubpassData)
        return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    if (operand(type, DIMENSION) == SpvDimBuffer)
        return storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                       : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    if (combined)
        return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    return storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

bool entry_point_descriptor(const struct entry_point *entry, uint32_t variable,
                            struct descriptor *descriptor)
{
    const struct module *module = entry->module;
    SpvStorageClass storage = module_storage(module, variable);
    if (storage != SpvStorageClassUniformConstant && storage != SpvStorageClassUniform &&
        storage != SpvStorageClassStorageBuffer)
        return false;
    const uint32_t *type = module_pointee(module, variable);
    *descriptor = (struct descriptor){
        module_decoration_value(module, variable, NO_MEMBER, SpvDecorationDescriptorSet),
        module_decoration_value(module, variable, NO_MEMBER, SpvDecorationBinding), .count = 1};
    for (; instruction_opcode(type) == SpvOpTypeArray ||
           instruction_opcode(type) == SpvOpTypeRuntimeArray;
         type = module_operand(module, type, 2))
        descriptor->count *= instruction_opcode(type) == SpvOpTypeArray
                                 ? entry_point_constant(entry, module_operand(module, type, 3))
                                 : 0;
    descriptor->element = type;
    if (storage == SpvStorageClassUniformConstant)
        descriptor->type = opaque_type(module, type);
    else if (storage == SpvStorageClassStorageBuffer ||
             module_decoration(module, operand(type, 1), NO_MEMBER, SpvDecorationBufferBlock))
        descriptor->type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    else
        descriptor->type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    return true;
}
