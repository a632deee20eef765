/* Writes a partner as SPIR-V, with copies of the shader's own types, so that the two match. */
#include "harness/workers/mesa/vulkan/partner.h"

enum {
    MOST_PATCH_VERTICES = 32, /* Also the length of an array of inputs whose length is not given. */
    MOST_SCALARS = 8192,      /* Several times what any GPU lets a stage pass on. */
    MESH_VERTICES = 3,
};

struct words {
    uint32_t *items;
    uint32_t count, capacity;
};

struct builder {
    struct arena *arena;
    const struct entry_point *shader;
    SpvExecutionModel model;
    struct words capabilities, modes, annotations, globals, code, interface;
    uint32_t last_id, main, float_type, uint_type;
    uint32_t *copies; /* For each of the shader's structs, the partner's. */
    bool needs_meshes;
    uint32_t seed; /* An integer that the driver cannot know. */
    uint32_t sum;  /* A float that depends on all that has been read. */
    uint32_t factor, step_count;
};

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, ARRAY_LENGTH(((const uint32_t[]){__VA_ARGS__}))
#define EMIT(builder, section, op, ...) \
    emit(builder, &(builder)->section, SpvOp##op, WORDS(__VA_ARGS__))
#define DECLARE(builder, op, type, ...) declare(builder, SpvOp##op, type, WORDS(__VA_ARGS__))
#define COMPUTE(builder, op, type, ...) compute(builder, op, type, WORDS(__VA_ARGS__))

static void append(struct builder *builder, struct words *to, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *APPEND(builder->arena, *to) = words[i];
}

static void emit(struct builder *builder, struct words *to, SpvOp op, const uint32_t *operands,
                 size_t count)
{
    *APPEND(builder->arena, *to) = (uint32_t)(count + 1) << SpvWordCountShift | op;
    append(builder, to, operands, count);
}

/* Adds an instruction with a result, after `type` unless that is 0. */
static uint32_t emit_result(struct builder *builder, struct words *to, SpvOp op, uint32_t type,
                            const uint32_t *operands, size_t count)
{
    struct words all = {0};
    append(builder, &all, &type, type != 0);
    *APPEND(builder->arena, all) = ++builder->last_id;
    append(builder, &all, operands, count);
    emit(builder, to, op, all.items, all.count);
    return builder->last_id;
}

static uint32_t compute(struct builder *builder, SpvOp op, uint32_t type, const uint32_t *operands,
                        size_t count)
{
    return emit_result(builder, &builder->code, op, type, operands, count);
}

/* A type or a constant, of which there is only ever one alike. */
static uint32_t declare(struct builder *builder, SpvOp op, uint32_t type, const uint32_t *operands,
                        size_t count)
{
    size_t result = type ? 2 : 1;
    for (uint32_t at = 0; at < builder->globals.count;) {
        const uint32_t *other = &builder->globals.items[at];
        at += instruction_length(other);
        if (instruction_opcode(other) == op && instruction_length(other) == result + 1 + count &&
            (!type || other[1] == type) &&
            !memcmp(other + result + 1, operands, count * sizeof *other))
            return other[result];
    }
    return emit_result(builder, &builder->globals, op, type, operands, count);
}

static void need(struct builder *builder, SpvCapability capability)
{
    for (uint32_t i = 1; i < builder->capabilities.count; i += 2)
        if (builder->capabilities.items[i] == capability)
            return;
    EMIT(builder, capabilities, Capability, capability);
}

static uint32_t constant(struct builder *builder, uint32_t value)
{
    return DECLARE(builder, Constant, builder->uint_type, value);
}

static uint32_t array_of(struct builder *builder, uint32_t element, uint32_t length)
{
    return DECLARE(builder, TypeArray, 0, element, constant(builder, length));
}

static uint32_t add_variable(struct builder *builder, SpvStorageClass storage, uint32_t type)
{
    uint32_t pointer = DECLARE(builder, TypePointer, 0, storage, type);
    uint32_t variable =
        emit_result(builder, &builder->globals, SpvOpVariable, pointer, WORDS(storage));
    return *APPEND(builder->arena, builder->interface) = variable;
}

static uint32_t add_built_in(struct builder *builder, SpvStorageClass storage, uint32_t type,
                             SpvBuiltIn which)
{
    uint32_t variable = add_variable(builder, storage, type);
    EMIT(builder, annotations, Decorate, variable, SpvDecorationBuiltIn, which);
    return variable;
}

static uint32_t load_built_in(struct builder *builder, uint32_t type, SpvBuiltIn which)
{
    return COMPUTE(builder, SpvOpLoad, type,
                   add_built_in(builder, SpvStorageClassInput, type, which));
}

static uint32_t element_pointer(struct builder *builder, SpvStorageClass storage, uint32_t element,
                                uint32_t array, uint32_t index)
{
    return COMPUTE(builder, SpvOpAccessChain, DECLARE(builder, TypePointer, 0, storage, element),
                   array, index);
}

/* Those that the two sides of an interface must agree on. */
static void copy_decorations(struct builder *builder, uint32_t from, int member, uint32_t to)
{
    static const SpvDecoration copied[] = {SpvDecorationLocation, SpvDecorationComponent,
                                           SpvDecorationPatch,    SpvDecorationPerPrimitiveEXT,
                                           SpvDecorationFlat,     SpvDecorationBlock};
    for (size_t i = 0; i < ARRAY_LENGTH(copied); i++) {
        const uint32_t *value = module_decoration(builder->shader->module, from, member, copied[i]);
        bool has_value = copied[i] == SpvDecorationLocation || copied[i] == SpvDecorationComponent;
        if (!value)
            continue;
        builder->needs_meshes |= copied[i] == SpvDecorationPerPrimitiveEXT;
        if (member == NO_MEMBER)
            emit(builder, &builder->annotations, SpvOpDecorate,
                 (const uint32_t[]){to, copied[i], *value}, 2u + has_value);
        else
            emit(builder, &builder->annotations, SpvOpMemberDecorate,
                 (const uint32_t[]){to, (uint32_t)member, copied[i], *value}, 3u + has_value);
    }
}

static bool is_scalar(const uint32_t *type)
{
    return instruction_opcode(type) == SpvOpTypeInt || instruction_opcode(type) == SpvOpTypeFloat;
}

static uint32_t part_count(struct builder *builder, const uint32_t *type)
{
    const struct module *module = builder->shader->module;
    uint32_t opcode = instruction_opcode(type), count = 0;
    if (opcode == SpvOpTypeStruct)
        count = instruction_length(type) - 2;
    else if (opcode == SpvOpTypeArray)
        count = entry_point_constant(builder->shader, module_operand(module, type, 3));
    else if (opcode == SpvOpTypeVector || opcode == SpvOpTypeMatrix)
        count = operand(type, 3);
    if (!count)
        refuse(builder->arena,
               "%s: the type of an input or output is not supported in a bare module",
               module->what);
    return count;
}

static const uint32_t *part_type(struct builder *builder, const uint32_t *type, uint32_t index)
{
    return module_operand(builder->shader->module, type,
                          2 + (instruction_opcode(type) == SpvOpTypeStruct ? index : 0));
}

static uint32_t copy_scalar_type(struct builder *builder, const uint32_t *type)
{
    uint32_t bits = operand(type, 2);
    bool is_float = instruction_opcode(type) == SpvOpTypeFloat;
    if (bits == 16) {
        need(builder, SpvCapabilityStorageInputOutput16);
        need(builder, is_float ? SpvCapabilityFloat16 : SpvCapabilityInt16);
    } else if (bits == 64) {
        need(builder, is_float ? SpvCapabilityFloat64 : SpvCapabilityInt64);
    }
    return is_float ? DECLARE(builder, TypeFloat, 0, bits)
                    : DECLARE(builder, TypeInt, 0, bits, operand(type, 3));
}

static uint32_t copy_type(struct builder *builder, const uint32_t *type)
{
    if (is_scalar(type))
        return copy_scalar_type(builder, type);
    uint32_t opcode = instruction_opcode(type), count = part_count(builder, type);
    if (opcode != SpvOpTypeStruct) {
        uint32_t element = copy_type(builder, part_type(builder, type, 0));
        return opcode == SpvOpTypeArray ? array_of(builder, element, count)
                                        : declare(builder, opcode, 0, WORDS(element, count));
    }
    uint32_t *copy = &builder->copies[type[1]];
    if (*copy)
        return *copy;
    uint32_t *members = NEW_ARRAY(builder->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = copy_type(builder, part_type(builder, type, i));
    *copy = emit_result(builder, &builder->globals, SpvOpTypeStruct, 0, members, count);
    for (int member = NO_MEMBER; member < (int)count; member++)
        copy_decorations(builder, type[1], member, *copy);
    return *copy;
}

static void count_step(struct builder *builder)
{
    if (++builder->step_count > MOST_SCALARS)
        refuse(builder->arena, "%s: the shader has more inputs or outputs than a GPU can pass on",
               builder->shader->module->what);
}

/* No two are alike, or the driver would pass on only one of them. */
static uint32_t new_integer(struct builder *builder)
{
    count_step(builder);
    return COMPUTE(builder, SpvOpIMul, builder->uint_type, builder->seed,
                   constant(builder, 2 * builder->step_count + 1));
}

static uint32_t new_floats(struct builder *builder, uint32_t type, uint32_t count)
{
    uint32_t parts[4];
    for (uint32_t i = 0; i < count; i++)
        parts[i] = COMPUTE(builder, SpvOpConvertUToF, builder->float_type, new_integer(builder));
    return compute(builder, SpvOpCompositeConstruct, type, parts, count);
}

static uint32_t new_value(struct builder *builder, const uint32_t *type)
{
    uint32_t copy = copy_type(builder, type);
    if (is_scalar(type)) {
        SpvOp op = instruction_opcode(type) == SpvOpTypeFloat ? SpvOpConvertUToF
                   : operand(type, 2) != 32                   ? SpvOpSConvert
                                                              : SpvOpBitcast;
        uint32_t integer = new_integer(builder);
        return copy == builder->uint_type ? integer : COMPUTE(builder, op, copy, integer);
    }
    struct words parts = {0};
    for (uint32_t i = 0; i < part_count(builder, type); i++) {
        uint32_t part = new_value(builder, part_type(builder, type, i));
        *APPEND(builder->arena, parts) = part;
    }
    return compute(builder, SpvOpCompositeConstruct, copy, parts.items, parts.count);
}

/* Drivers move arithmetic on inputs alone into the stage before, which would count against the
 * shader. So each step also has an operand that only this stage knows. */
static void add_to_sum(struct builder *builder, uint32_t value)
{
    count_step(builder);
    uint32_t product = COMPUTE(builder, SpvOpFMul, builder->float_type, builder->sum, value);
    builder->sum = COMPUTE(builder, SpvOpFAdd, builder->float_type, product, builder->factor);
}

/* Returns whether the value holds anything that cannot be interpolated. */
static bool use_value(struct builder *builder, const uint32_t *type, uint32_t value)
{
    if (is_scalar(type)) {
        bool is_float = instruction_opcode(type) == SpvOpTypeFloat;
        if (!is_float || operand(type, 2) != 32)
            value = COMPUTE(builder, is_float ? SpvOpFConvert : SpvOpConvertUToF,
                            builder->float_type, value);
        add_to_sum(builder, value);
        return !is_float || operand(type, 2) == 64;
    }
    bool is_flat = false;
    for (uint32_t i = 0; i < part_count(builder, type); i++) {
        const uint32_t *part = part_type(builder, type, i);
        is_flat |=
            use_value(builder, part,
                      COMPUTE(builder, SpvOpCompositeExtract, copy_type(builder, part), value, i));
    }
    return is_flat;
}

/* A decoration may be on the variable, or on the members of its block. */
static bool is_decorated(const struct module *module, uint32_t variable, SpvDecoration decoration)
{
    const uint32_t *type = module_pointee(module, variable);
    while (instruction_opcode(type) == SpvOpTypeArray)
        type = module_operand(module, type, 2);
    return module_decoration(module, variable, NO_MEMBER, decoration) ||
           module_decoration(module, operand(type, 1), 0, decoration);
}

bool partner_is_varying(const struct entry_point *shader, uint32_t variable,
                        SpvStorageClass storage)
{
    return module_storage(shader->module, variable) == storage &&
           entry_point_lists(shader, variable) &&
           !is_decorated(shader->module, variable, SpvDecorationBuiltIn);
}

/* Whether the shader's variable is an array with an element for each vertex or primitive. */
static bool is_arrayed(const struct entry_point *shader, uint32_t variable)
{
    const struct module *module = shader->module;
    VkShaderStageFlags stages =
        VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT |
        (module_storage(module, variable) == SpvStorageClassInput
             ? VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT | VK_SHADER_STAGE_GEOMETRY_BIT
             : VK_SHADER_STAGE_MESH_BIT_EXT);
    return instruction_opcode(module_pointee(module, variable)) == SpvOpTypeArray &&
           (is_decorated(module, variable, SpvDecorationPerVertexKHR) ||
            (shader->stage & stages && !is_decorated(module, variable, SpvDecorationPatch)));
}

static uint32_t output_vertices(const struct entry_point *shader)
{
    const uint32_t *mode = entry_point_mode(shader, SpvExecutionModeOutputVertices);
    return mode ? MIN(operand(mode, 3), MOST_PATCH_VERTICES) : 0;
}

uint32_t partner_patch_size(const struct entry_point *shader)
{
    const struct module *module = shader->module;
    for (uint32_t i = 0; i < module->variables.count; i++) {
        uint32_t variable = module->variables.items[i];
        if (!partner_is_varying(shader, variable, SpvStorageClassInput) ||
            !is_arrayed(shader, variable))
            continue;
        uint32_t length = entry_point_constant(
            shader, module_operand(module, module_pointee(module, variable), 3));
        if (length && length < MOST_PATCH_VERTICES)
            return length;
    }
    if (output_vertices(shader))
        return output_vertices(shader);
    return entry_point_mode(shader, SpvExecutionModeQuads) ||
                   entry_point_mode(shader, SpvExecutionModeIsolines)
               ? 4
               : 3;
}

/* The length of the partner's arrays for each vertex, or 0 if it has none. */
static uint32_t vertex_count(struct builder *builder)
{
    const struct entry_point *shader = builder->shader;
    switch (builder->model) {
    case SpvExecutionModelTessellationControl: return partner_patch_size(shader);
    case SpvExecutionModelTessellationEvaluation:
        return output_vertices(shader) ? output_vertices(shader) : partner_patch_size(shader);
    case SpvExecutionModelMeshEXT: return MESH_VERTICES;
    default: return 0;
    }
}

static void mirror_variable(struct builder *builder, uint32_t variable, uint32_t own_vertex)
{
    const struct module *module = builder->shader->module;
    const uint32_t *type = module_pointee(module, variable);
    if (is_arrayed(builder->shader, variable))
        type = module_operand(module, type, 2);
    uint32_t element = copy_type(builder, type);
    uint32_t length =
        is_decorated(module, variable, SpvDecorationPatch) ? 0 : vertex_count(builder);
    bool writes = module_storage(module, variable) == SpvStorageClassInput;
    SpvStorageClass storage = writes ? SpvStorageClassOutput : SpvStorageClassInput;
    uint32_t mirror =
        add_variable(builder, storage, length ? array_of(builder, element, length) : element);
    copy_decorations(builder, variable, NO_MEMBER, mirror);
    if (writes) {
        uint32_t target =
            length ? element_pointer(builder, storage, element, mirror, own_vertex) : mirror;
        EMIT(builder, code, Store, target, new_value(builder, type));
        return;
    }
    bool is_flat = false;
    for (uint32_t i = 0; i < MAX(length, 1); i++) {
        uint32_t source =
            length ? element_pointer(builder, storage, element, mirror, constant(builder, i))
                   : mirror;
        is_flat |= use_value(builder, type, COMPUTE(builder, SpvOpLoad, element, source));
    }
    if (is_flat && builder->model == SpvExecutionModelFragment &&
        !module_decoration(module, variable, NO_MEMBER, SpvDecorationFlat))
        EMIT(builder, annotations, Decorate, mirror, SpvDecorationFlat);
}

/* The modes of tessellation may be in either stage, so the partner adds those that are missing. */
static void begin_tessellation(struct builder *builder)
{
    static const SpvExecutionMode choices[][3] = {
        {SpvExecutionModeTriangles, SpvExecutionModeQuads, SpvExecutionModeIsolines},
        {SpvExecutionModeSpacingEqual, SpvExecutionModeSpacingFractionalEven,
         SpvExecutionModeSpacingFractionalOdd},
        {SpvExecutionModeVertexOrderCw, SpvExecutionModeVertexOrderCcw,
         SpvExecutionModeVertexOrderCw},
    };
    need(builder, SpvCapabilityTessellation);
    for (size_t i = 0; i < ARRAY_LENGTH(choices); i++) {
        SpvExecutionMode mode = choices[i][0];
        for (size_t j = 1; j < ARRAY_LENGTH(choices[i]); j++)
            mode = entry_point_mode(builder->shader, choices[i][j]) ? choices[i][j] : mode;
        EMIT(builder, modes, ExecutionMode, builder->main, mode);
    }
    EMIT(builder, modes, ExecutionMode, builder->main, SpvExecutionModeOutputVertices,
         vertex_count(builder));
}

static void write_level(struct builder *builder, SpvBuiltIn which, uint32_t count)
{
    uint32_t type = array_of(builder, builder->float_type, count);
    uint32_t levels = add_built_in(builder, SpvStorageClassOutput, type, which);
    EMIT(builder, annotations, Decorate, levels, SpvDecorationPatch);
    EMIT(builder, code, Store, levels, new_floats(builder, type, count));
}

/* Each of its invocations writes one vertex and one triangle. Gives the number of those. */
static uint32_t begin_mesh(struct builder *builder)
{
    uint32_t main = builder->main, uint_type = builder->uint_type;
    uint32_t triple = DECLARE(builder, TypeVector, 0, uint_type, 3);
    builder->needs_meshes = true;
    EMIT(builder, modes, ExecutionMode, main, SpvExecutionModeLocalSize, MESH_VERTICES, 1, 1);
    EMIT(builder, modes, ExecutionMode, main, SpvExecutionModeOutputVertices, MESH_VERTICES);
    EMIT(builder, modes, ExecutionMode, main, SpvExecutionModeOutputPrimitivesEXT, MESH_VERTICES);
    EMIT(builder, modes, ExecutionMode, main, SpvExecutionModeOutputTrianglesEXT);
    builder->seed = COMPUTE(builder, SpvOpCompositeExtract, uint_type,
                            load_built_in(builder, triple, SpvBuiltInGlobalInvocationId), 0);
    uint32_t own = load_built_in(builder, uint_type, SpvBuiltInLocalInvocationIndex);
    uint32_t count = constant(builder, MESH_VERTICES);
    EMIT(builder, code, SetMeshOutputsEXT, count, count);
    uint32_t indices =
        add_built_in(builder, SpvStorageClassOutput, array_of(builder, triple, MESH_VERTICES),
                     SpvBuiltInPrimitiveTriangleIndicesEXT);
    uint32_t corners[] = {constant(builder, 0), constant(builder, 1), constant(builder, 2)};
    uint32_t target = element_pointer(builder, SpvStorageClassOutput, triple, indices, own);
    EMIT(builder, code, Store, target,
         compute(builder, SpvOpCompositeConstruct, triple, corners, 3));
    return own;
}

static uint32_t begin_control(struct builder *builder)
{
    begin_tessellation(builder);
    builder->seed = load_built_in(builder, builder->uint_type, SpvBuiltInPrimitiveId);
    write_level(builder, SpvBuiltInTessLevelOuter, 4);
    write_level(builder, SpvBuiltInTessLevelInner, 2);
    uint32_t own = load_built_in(builder, builder->uint_type, SpvBuiltInInvocationId);
    builder->seed = COMPUTE(builder, SpvOpIAdd, builder->uint_type, builder->seed, own);
    return own;
}

static void begin_sum(struct builder *builder, SpvBuiltIn coordinate, uint32_t width)
{
    uint32_t type = DECLARE(builder, TypeVector, 0, builder->float_type, width);
    builder->sum = builder->factor = COMPUTE(builder, SpvOpCompositeExtract, builder->float_type,
                                             load_built_in(builder, type, coordinate), 0);
}

static void begin_evaluation(struct builder *builder, uint32_t vector)
{
    begin_tessellation(builder);
    begin_sum(builder, SpvBuiltInTessCoord, 3);
    uint32_t count = vertex_count(builder), array = array_of(builder, vector, count);
    uint32_t positions = load_built_in(builder, array, SpvBuiltInPosition);
    for (uint32_t i = 0; i < 4 * count; i++)
        add_to_sum(builder, COMPUTE(builder, SpvOpCompositeExtract, builder->float_type, positions,
                                    i / 4, i % 4));
}

static void write_body(struct builder *builder, enum partner_role role)
{
    const struct module *module = builder->shader->module;
    uint32_t vector = DECLARE(builder, TypeVector, 0, builder->float_type, 4), own_vertex = 0;
    switch (builder->model) {
    case SpvExecutionModelTessellationControl: own_vertex = begin_control(builder); break;
    case SpvExecutionModelTessellationEvaluation: begin_evaluation(builder, vector); break;
    case SpvExecutionModelMeshEXT: own_vertex = begin_mesh(builder); break;
    case SpvExecutionModelFragment:
        EMIT(builder, modes, ExecutionMode, builder->main, SpvExecutionModeOriginUpperLeft);
        begin_sum(builder, SpvBuiltInFragCoord, 4);
        break;
    default: builder->seed = load_built_in(builder, builder->uint_type, SpvBuiltInVertexIndex);
    }
    for (uint32_t i = 0; role != PARTNER_ONLY_FILLS && i < module->variables.count; i++)
        if (partner_is_varying(builder->shader, module->variables.items[i],
                               role == PARTNER_WRITES ? SpvStorageClassInput
                                                      : SpvStorageClassOutput))
            mirror_variable(builder, module->variables.items[i], own_vertex);

    uint32_t sum = builder->sum;
    uint32_t value = sum ? COMPUTE(builder, SpvOpCompositeConstruct, vector, sum, sum, sum, sum)
                         : new_floats(builder, vector, 4);
    uint32_t target =
        add_variable(builder, SpvStorageClassOutput,
                     own_vertex ? array_of(builder, vector, vertex_count(builder)) : vector);
    if (builder->model == SpvExecutionModelFragment)
        EMIT(builder, annotations, Decorate, target, SpvDecorationLocation, 0);
    else
        EMIT(builder, annotations, Decorate, target, SpvDecorationBuiltIn, SpvBuiltInPosition);
    if (own_vertex)
        target = element_pointer(builder, SpvStorageClassOutput, vector, target, own_vertex);
    EMIT(builder, code, Store, target, value);
}

static void append_string(struct builder *builder, struct words *to, const char *text)
{
    size_t count = strlen(text) / sizeof(uint32_t) + 1;
    append(builder, to, memcpy(NEW_ARRAY(builder->arena, uint32_t, count), text, strlen(text)),
           count);
}

static struct input_stage assemble(struct builder *builder)
{
    struct words all = {0}, extension = {0}, entry = {0};
    /* Mesh shaders need SPIR-V 1.4, and 16-bit interfaces 1.3. */
    append(builder, &all,
           WORDS(SpvMagicNumber, builder->needs_meshes ? 0x10400 : 0x10300, 0, builder->last_id + 1,
                 0));
    if (builder->needs_meshes) {
        need(builder, SpvCapabilityMeshShadingEXT);
        append_string(builder, &extension, "SPV_EXT_mesh_shader");
        emit(builder, &builder->capabilities, SpvOpExtension, extension.items, extension.count);
    }
    append(builder, &all, builder->capabilities.items, builder->capabilities.count);
    emit(builder, &all, SpvOpMemoryModel, WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    append(builder, &entry, WORDS(builder->model, builder->main));
    append_string(builder, &entry, "main");
    append(builder, &entry, builder->interface.items, builder->interface.count);
    emit(builder, &all, SpvOpEntryPoint, entry.items, entry.count);
    const struct words sections[] = {builder->modes, builder->annotations, builder->globals,
                                     builder->code};
    for (size_t i = 0; i < ARRAY_LENGTH(sections); i++)
        append(builder, &all, sections[i].items, sections[i].count);
    return (struct input_stage){.words = all.items, .word_count = all.count, .entry_point = "main"};
}

struct input_stage partner_make(const struct entry_point *shader, SpvExecutionModel model,
                                enum partner_role role)
{
    struct arena *arena = shader->module->arena;
    struct builder state = {arena, shader, model,
                            .copies = NEW_ARRAY(arena, uint32_t, shader->module->bound)};
    struct builder *builder = &state;
    need(builder, SpvCapabilityShader);
    builder->float_type = DECLARE(builder, TypeFloat, 0, 32);
    builder->uint_type = DECLARE(builder, TypeInt, 0, 32, 0);
    uint32_t nothing = emit_result(builder, &builder->globals, SpvOpTypeVoid, 0, NULL, 0);
    builder->main = COMPUTE(builder, SpvOpFunction, nothing, SpvFunctionControlMaskNone,
                            DECLARE(builder, TypeFunction, 0, nothing));
    compute(builder, SpvOpLabel, 0, NULL, 0);
    write_body(builder, role);
    emit(builder, &builder->code, SpvOpReturn, NULL, 0);
    emit(builder, &builder->code, SpvOpFunctionEnd, NULL, 0);
    return assemble(builder);
}
