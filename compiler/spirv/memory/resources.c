/* Gives uniforms, buffers and images their places, as each is first used. Stages share them: by
 * name in OpenGL, and by set and binding in Vulkan. */
#include "spirv/memory/memory.h"

/* What Vulkan drivers offer at most. One place of this size serves every stage's block. */
enum { PUSH_CONSTANT_BYTES = 256 };

/* Places in the GPU's tables that an array leaves free for what is declared after it. */
enum { SPARE_PLACES = 32 };

/* As declared: 0 if it has no length. */
static uint32_t length_of_array(const struct ir_resource *resource)
{
    return resource->bindless ? resource->descriptor_count : resource->array_length;
}

/* An array with no length, or one too long for a table that has `room` left. */
static bool must_be_bindless(const struct spirv_translator *translator, uint32_t length,
                             uint32_t room)
{
    return !length || (translator->program->vulkan && length > 1 && length + SPARE_PLACES > room);
}

static bool is_same_resource(const struct ir_program *program, const struct ir_resource *a,
                             const struct ir_resource *b)
{
    if (a->kind != b->kind || length_of_array(a) != length_of_array(b) ||
        a->dimension != b->dimension || a->arrayed != b->arrayed ||
        a->multisampled != b->multisampled || a->texel_type != b->texel_type ||
        a->format != b->format)
        return false;
    if (program->vulkan || a->kind == IR_RESOURCE_COUNTERS || !*a->name)
        return a->set == b->set && a->binding == b->binding;
    return !strcmp(a->name, b->name);
}

uint32_t spirv_add_resource(struct spirv_translator *translator, struct ir_resource resource)
{
    struct ir_program *program = translator->program;
    uint32_t first = program->resources.count;
    if (must_be_bindless(translator, resource.array_length,
                         translator->features->max_resources - first)) {
        resource.bindless = true;
        resource.descriptor_count = resource.array_length;
        resource.array_length = 1;
    }
    if (resource.array_length > translator->features->max_resources - first)
        refuse(translator->arena,
               "the program is over the limit of %u buffers, textures and images",
               translator->features->max_resources - 1);
    for (; resource.element < resource.array_length; resource.element++)
        *APPEND(translator->arena, program->resources) = resource;
    return first;
}

/* Gives the number of the first element. */
static uint32_t find_or_add_resource(struct spirv_translator *translator,
                                     struct ir_resource resource)
{
    struct ir_program *program = translator->program;
    for (uint32_t first = 1; first < program->resources.count;) {
        struct ir_resource *known = &program->resources.items[first];
        if (!is_same_resource(program, known, &resource)) {
            first += known->array_length;
            continue;
        }
        for (uint32_t at = 0; at < known->array_length; at++) {
            /* Restrict and read-only hold only if every declaration says so. Coherent and aliased
             * hold if any does. */
            known[at].access = (known[at].access & resource.access) |
                               ((known[at].access | resource.access) & (IR_COHERENT | IR_ALIASED));
            known[at].size = MAX(known[at].size, resource.size);
            known[at].open_stride = MAX(known[at].open_stride, resource.open_stride);
        }
        return first;
    }
    return spirv_add_resource(translator, resource);
}

/* The validator does not hold a module to its NonWritable decorations. */
void spirv_allow_writes(struct spirv_translator *translator, uint32_t resource)
{
    struct ir_resource *first = &translator->program->resources.items[resource];
    first -= first->element;
    for (uint32_t at = first->access & IR_READ_ONLY ? first->array_length : 0; at--;)
        first[at].access &= ~IR_READ_ONLY;
}

void spirv_make_coherent(struct spirv_translator *translator, uint32_t resource)
{
    struct ir_resource *first = &translator->program->resources.items[resource];
    first -= first->element;
    for (uint32_t at = first->access & IR_COHERENT ? 0 : first->array_length; at--;)
        first[at].access |= IR_COHERENT;
}

uint32_t spirv_constant_table(struct spirv_translator *translator, uint32_t constant)
{
    struct spirv_id *id = &translator->ids[constant];
    if (id->seen)
        return id->seen;
    struct spirv_value value = value_of(translator, constant);
    uint32_t size = align_up(value.type->packed_size, 4);
    uint32_t *data = NEW_ARRAY(translator->arena, uint32_t, size / 4);
    require(translator, size, "an empty constant is indexed");
    spirv_pack_constant(translator, value, data);
    return id->seen = spirv_add_resource(
               translator,
               (struct ir_resource){IR_RESOURCE_TABLE, "", .array_length = 1,
                                    .access = IR_READ_ONLY, .size = size, .data = data});
}

static uint32_t access_of(uint32_t flags)
{
    return (flags & DECORATED_ALIASED    ? IR_ALIASED
            : flags & DECORATED_RESTRICT ? IR_RESTRICT
                                         : 0) |
           (flags & DECORATED_READ_ONLY ? IR_READ_ONLY : 0) |
           (flags & DECORATED_COHERENT ? IR_COHERENT : 0);
}

/* No resource is `restrict`, since another may be used for the very same address. */
uint32_t spirv_global_resource(struct spirv_translator *translator, uint32_t flags)
{
    uint32_t access = access_of(flags & (DECORATED_READ_ONLY | DECORATED_COHERENT));
    const struct ir_program *program = translator->program;
    for (uint32_t at = 1; at < program->resources.count; at++) {
        const struct ir_resource *known = &program->resources.items[at];
        if (known->kind == IR_RESOURCE_GLOBAL && known->access == access)
            return at;
    }
    return spirv_add_resource(
        translator,
        (struct ir_resource){IR_RESOURCE_GLOBAL, "", .array_length = 1, .access = access});
}

/* Up to the end of its last scalar, or the start of a final open array. */
uint64_t spirv_laid_out_size(const struct spirv_type *type, const struct spirv_decorations *member)
{
    switch (type->kind) {
    case TYPE_ARRAY:
        return type->length ? (uint64_t)(type->length - 1) * type->array_stride +
                                  spirv_laid_out_size(type->element, member)
                            : 0;
    case TYPE_MATRIX: {
        bool row_major = member->flags & DECORATED_ROW_MAJOR;
        uint32_t columns = type->length, rows = type->element->length;
        return (uint64_t)member->matrix_stride * ((row_major ? rows : columns) - 1) +
               bytes_in(type->bit_size) * (row_major ? columns : rows);
    }
    case TYPE_STRUCT: {
        const struct spirv_field *last = type->length ? type->fields : NULL;
        for (uint32_t at = 1; at < type->length; at++)
            last = type->fields[at].decorations.offset >= last->decorations.offset
                       ? &type->fields[at]
                       : last;
        uint64_t size = last ? spirv_laid_out_size(last->type, &last->decorations) : 0;
        return last ? last->decorations.offset + MIN(size, INT32_MAX) : 0;
    }
    default: return type->packed_size;
    }
}

/* 0 if the array has no length. */
static uint32_t count_elements(struct spirv_translator *translator, const struct spirv_type *type,
                               bool outermost)
{
    uint64_t count = 1;
    for (; type->kind == TYPE_ARRAY; type = type->element) {
        require(translator, type->length || outermost,
                "only the outermost array may have no length");
        count = MIN(count * type->length, INT32_MAX);
        outermost = false;
    }
    return (uint32_t)count;
}

/* A pipeline's layout gives the length that the shader leaves open, unless it too is open. */
static uint32_t count_descriptors(const struct spirv_translator *translator,
                                  const struct spirv_decorations *own, uint32_t declared)
{
    const struct input_program *input = translator->linker->input;
    for (uint32_t at = 0; at < input->binding_count && !declared; at++) {
        const struct input_binding *binding = &input->bindings[at];
        if (binding->set == own->set && binding->binding == own->binding &&
            !binding->variable_count)
            return MIN(binding->count, INT32_MAX);
    }
    return declared;
}

static void declare_block(struct spirv_translator *translator, struct spirv_variable *variable,
                          const struct spirv_decorations *own)
{
    const struct spirv_type *block = spirv_innermost_element(variable->type);
    require(translator, block->is_block && block->length, "a buffer is no block");
    bool storage =
        variable->storage == SpvStorageClassStorageBuffer || block->flags & DECORATED_BUFFER_BLOCK;
    uint32_t all = UINT32_MAX, any = 0;
    for (uint32_t at = 0; at < block->length; at++) {
        all &= block->fields[at].decorations.flags;
        any |= block->fields[at].decorations.flags;
    }
    const struct spirv_type *last = block->fields[block->length - 1].type;
    struct ir_resource resource = {
        storage ? IR_RESOURCE_STORAGE : IR_RESOURCE_UNIFORM_BLOCK,
        block->name,
        own->set,
        own->binding,
        .array_length =
            count_descriptors(translator, own, count_elements(translator, variable->type, true)),
        .access =
            storage ? access_of(own->flags | all | (any & (DECORATED_COHERENT | DECORATED_ALIASED)))
                    : 0,
        .size = MIN(spirv_laid_out_size(block, own) + 3, INT32_MAX) & ~3u,
        .open_stride = last->kind == TYPE_ARRAY && !last->length ? last->array_stride : 0};
    uint32_t count = translator->program->resources.count;
    variable->space = storage ? SPACE_MEMORY : SPACE_UNIFORM;
    variable->has_layout = true;
    variable->first = find_or_add_resource(translator, resource);
    if (variable->first == count)
        spirv_name_buffer_members(translator, variable, *own->name ? block->name : "");
}

static void declare_push_constants(struct spirv_translator *translator,
                                   struct spirv_variable *variable,
                                   const struct spirv_decorations *own)
{
    require(translator, variable->type->kind == TYPE_STRUCT, "push constants are no block");
    variable->space = SPACE_UNIFORM;
    variable->has_layout = true;
    uint64_t size = (spirv_laid_out_size(variable->type, own) + 3) & ~3ull;
    spirv_place_uniform(translator, variable, "push constants", MAX(size, PUSH_CONSTANT_BYTES));
    translator->program->push_constant_offset = variable->offset;
    spirv_name_buffer_members(translator, variable, *own->name ? variable->type->name : "");
}

/* An input attachment is read in the layer that is being drawn. That is the first, unless a stage
 * before, one that is not part of this program, or the view chooses another. */
bool spirv_attachments_have_layers(const struct spirv_translator *translator)
{
    const struct spirv_stage_link *inputs = &translator->linker->inputs;
    return inputs->has_layer || !inputs->has_producer || translator->program->separate ||
           translator->program->view_mask;
}

static uint32_t declare_image(struct spirv_translator *translator, const struct spirv_type *image,
                              const struct spirv_decorations *own, const char *name, uint32_t count)
{
    static const enum ir_dimension dimensions[] = {
        [SpvDim1D] = IR_1D,         [SpvDim2D] = IR_2D,          [SpvDim3D] = IR_3D,
        [SpvDimCube] = IR_CUBE,     [SpvDimRect] = IR_RECTANGLE, [SpvDimBuffer] = IR_TEXEL_BUFFER,
        [SpvDimSubpassData] = IR_2D};
    bool arrayed = image->dimension == SpvDimSubpassData ? spirv_attachments_have_layers(translator)
                                                         : image->arrayed;
    return find_or_add_resource(
        translator, (struct ir_resource){image->storage ? IR_RESOURCE_IMAGE : IR_RESOURCE_TEXTURE,
                                         name, own->set, own->binding, .array_length = count,
                                         .access = image->storage ? access_of(own->flags) : 0,
                                         .dimension = dimensions[image->dimension],
                                         .arrayed = arrayed, .multisampled = image->multisampled,
                                         .texel_type = image->scalar, .format = image->format});
}

static uint32_t declare_samplers(struct spirv_translator *translator, uint32_t count)
{
    uint32_t first = translator->sampler_count, room = translator->features->max_samplers - first;
    bool bindless = must_be_bindless(translator, count, room);
    count = bindless ? 1 : count;
    if (count > room)
        refuse(translator->arena, "the %s is over the limit of %u samplers",
               stage_name(translator->stage), translator->features->max_samplers);
    translator->bindless_samplers[first] = bindless;
    translator->sampler_count += count;
    return first;
}

/* Each image or sampler within a type becomes one array, over all the arrays around it. */
static void declare_handles(struct spirv_translator *translator, uint32_t *handles,
                            const struct spirv_type *type, const struct spirv_decorations *own,
                            const char *name, uint64_t count)
{
    count = MIN(count * count_elements(translator, type, count == 1), INT32_MAX);
    count = count_descriptors(translator, own, count);
    for (; type->kind == TYPE_ARRAY; type = type->element) {
        if (type->element->kind == TYPE_ARRAY || type->element->kind == TYPE_STRUCT)
            name = spirv_element_name(translator->arena, name, type->length);
    }
    count_work(translator, 1 + type->length);
    for (uint32_t at = 0; type->kind == TYPE_STRUCT && at < type->length; at++) {
        const struct spirv_field *field = &type->fields[at];
        if (field->type->has_handles)
            declare_handles(translator, handles + field->first_member, field->type, own,
                            spirv_join_names(translator->arena, name, field->decorations.name),
                            count);
    }
    if (type->kind == TYPE_IMAGE || type->kind == TYPE_SAMPLED_IMAGE)
        *handles =
            declare_image(translator, type->element ? type->element : type, own, name, count);
    if (type->kind == TYPE_SAMPLER || type->kind == TYPE_SAMPLED_IMAGE)
        handles[type->scalars - HANDLE_SCALARS] = declare_samplers(translator, count);
}

static void declare_loose(struct spirv_translator *translator, struct spirv_variable *variable,
                          const struct spirv_decorations *own, uint32_t initializer)
{
    const struct spirv_type *type = variable->type;
    require(translator, !type->is_block, "a block is a loose uniform");
    /* For OpenGL, glslang declares gl_SubGroupSizeARB as a uniform. */
    if (own->built_in == SpvBuiltInSubgroupSize && type->kind == TYPE_SCALAR) {
        variable->space = SPACE_IO;
        variable->io = NEW(translator->arena, struct spirv_io_scalar);
        *variable->io = (struct spirv_io_scalar){own->built_in, .type = IR_UINT};
        return;
    }
    variable->space = SPACE_UNIFORM;
    if (type->has_handles) {
        variable->handles = spirv_new_scalars(translator, type->members);
        declare_handles(translator, variable->handles, type, own, own->name, 1);
    }
    if (!type->has_numbers)
        return;
    if (spirv_place_uniform(translator, variable, own->name, align_up(type->packed_size, 4)))
        spirv_name_buffer_members(translator, variable, own->name);
    if (!initializer)
        return;
    struct spirv_value value = value_of(translator, initializer);
    require(translator, value.type->packed_size == type->packed_size,
            "an initializer has the wrong type");
    uint32_t *initial = spirv_initial_values_at(translator, variable->offset);
    memset(initial, 0, align_up(type->packed_size, 4));
    spirv_pack_constant(translator, value, initial);
}

static void declare_counters(struct spirv_translator *translator, struct spirv_variable *variable,
                             const struct spirv_decorations *own)
{
    require(translator, !variable->type->is_block, "a block is an atomic counter");
    variable->space = SPACE_MEMORY;
    variable->offset = own->offset;
    variable->first = find_or_add_resource(
        translator,
        (struct ir_resource){IR_RESOURCE_COUNTERS, "", .binding = own->binding, .array_length = 1,
                             .size = own->offset + 4 * variable->type->scalars});
    spirv_name_buffer_members(translator, variable, own->name);
}

void spirv_declare_resource(struct spirv_translator *translator, struct spirv_variable *variable,
                            uint32_t initializer)
{
    struct spirv_decorations own = spirv_decorations_of(translator, variable->id, NULL, 0);
    variable->flags = own.flags;
    switch (variable->storage) {
    case SpvStorageClassUniformConstant:
        declare_loose(translator, variable, &own, initializer);
        break;
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer: declare_block(translator, variable, &own); break;
    case SpvStorageClassPushConstant: declare_push_constants(translator, variable, &own); break;
    case SpvStorageClassWorkgroup: spirv_declare_shared(translator, variable); break;
    case SpvStorageClassAtomicCounter: declare_counters(translator, variable, &own); break;
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
    case SpvStorageClassFunction:
        spirv_malformed(translator, "a variable is not the entry point's");
    default: refuse(translator->arena, "storage class %u is not supported", variable->storage);
    }
}
