/* Types, worked out on first use. A value of any type is a flat row of scalars. */
#include "spirv/module/module.h"

static uint32_t bounded(uint64_t count)
{
    return (uint32_t)MIN(count, (uint64_t)LIMIT_SCALARS + 1);
}

static uint32_t bounded_bytes(uint64_t size)
{
    return (uint32_t)MIN(size, 1u << 30);
}

static void contain(struct spirv_translator *translator, struct spirv_type *type,
                    const struct spirv_type *part)
{
    require(translator, part->kind != TYPE_VOID, "a type holds void");
    type->depth = MAX(type->depth, part->depth + 1);
    if (type->depth > LIMIT_TYPE_DEPTH)
        refuse(translator->arena, "a type is nested over the limit of %d levels", LIMIT_TYPE_DEPTH);
    type->has_handles |= part->has_handles;
    type->has_numbers |= part->has_numbers;
    type->has_sizes |= part->has_sizes;
    type->packed_alignment = MAX(type->packed_alignment, part->packed_alignment);
    if (!type->unsupported)
        type->unsupported = part->unsupported;
}

static void make_scalar(struct spirv_type *type, enum ir_type scalar, uint32_t width)
{
    enum ir_bit_size size = width == 64   ? IR_64_BIT
                            : width == 16 ? IR_16_BIT
                            : width == 8  ? IR_8_BIT
                                          : IR_32_BIT;
    *type = (struct spirv_type){TYPE_SCALAR,
                                scalar,
                                size,
                                .scalars = 1,
                                .members = words_in(size),
                                .packed_size = bytes_in(size),
                                .packed_alignment = bytes_in(size),
                                .has_numbers = true,
                                .has_sizes = size != IR_32_BIT};
    if (width != ir_bits(size) || (scalar == IR_FLOAT && size == IR_8_BIT))
        type->unsupported = "numbers of this width";
}

/* What it points to is worked out when it is followed, since that may hold the pointer itself. */
static void make_pointer(struct spirv_translator *translator, struct spirv_type *type,
                         spirv_instruction words)
{
    SpvStorageClass storage = word(translator, words, 2);
    make_scalar(type, IR_UINT, storage == SpvStorageClassPhysicalStorageBuffer ? 64 : 32);
    type->kind = TYPE_POINTER;
    type->storage_class = storage;
    type->pointee = opcode_of(words) == SpvOpTypePointer ? word(translator, words, 3) : 0;
    if (translator->ids[words[1]].annotations)
        type->array_stride = spirv_decorations_of(translator, words[1], NULL, 0).array_stride;
    if (storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassWorkgroup) {
        type->scalars = type->members = POINTER_SCALARS;
        type->packed_size = 4 * POINTER_SCALARS;
    } else if (storage != SpvStorageClassPhysicalStorageBuffer) {
        type->unsupported = "variable pointers outside storage buffers and shared memory";
    }
}

static void make_row(struct spirv_translator *translator, struct spirv_type *type,
                     enum spirv_type_kind kind, uint32_t element, uint32_t length)
{
    const struct spirv_type *part = type->element = spirv_type_of(translator, element);
    require(translator,
            kind == TYPE_ARRAY || (part->kind == kind - 1 && length >= 2 && length <= 4),
            "a vector or matrix has the wrong shape");
    contain(translator, type, part);
    type->kind = kind;
    type->scalar = part->scalar;
    type->length = length;
    type->scalars = bounded((uint64_t)part->scalars * (length ? length : ABSENT));
    type->bit_size = part->bit_size;
    type->members = kind == TYPE_VECTOR ? length * part->members : part->members;
    type->packed_size = bounded_bytes((uint64_t)part->packed_size * (length ? length : ABSENT));
    /* So that a vector of narrow scalars can move as whole words. */
    if (kind == TYPE_VECTOR && length != 3)
        type->packed_alignment = MAX(type->packed_alignment, MIN(type->packed_size, 4));
    type->is_block = part->is_block;
}

static void make_array(struct spirv_translator *translator, struct spirv_type *type,
                       spirv_instruction words)
{
    bool open = opcode_of(words) == SpvOpTypeRuntimeArray;
    uint32_t length = open ? 0 : spirv_constant_of(translator, word(translator, words, 3));
    /* Drivers accept a length that specialisation has left at 0. Any access is then past the end.
     */
    if (!open && opcode_of(definition_of(translator, words[3])) != SpvOpConstant)
        length = MAX(length, 1);
    require(translator, open || length, "an array has no elements");
    make_row(translator, type, TYPE_ARRAY, word(translator, words, 2), length);
    type->array_stride = spirv_decorations_of(translator, words[1], NULL, 0).array_stride;
}

static void make_struct(struct spirv_translator *translator, struct spirv_type *type,
                        spirv_instruction words)
{
    type->kind = TYPE_STRUCT;
    type->length = length_of(words) - 2;
    struct spirv_field *fields = NEW_UNSET(translator->arena, struct spirv_field, type->length);
    struct spirv_decorations own = spirv_decorations_of(translator, words[1], fields, type->length);
    type->fields = fields;
    type->name = own.name;
    type->flags = own.flags;
    type->is_block = own.flags & (DECORATED_BLOCK | DECORATED_BUFFER_BLOCK);
    for (uint32_t at = 0; at < type->length; at++) {
        const struct spirv_type *part = fields[at].type = spirv_type_of(translator, words[2 + at]);
        contain(translator, type, part);
        fields[at].first_scalar = type->scalars;
        fields[at].first_member = type->members;
        fields[at].packed_offset = align_up(type->packed_size, part->packed_alignment);
        type->scalars = bounded((uint64_t)type->scalars + part->scalars);
        type->members = bounded((uint64_t)type->members + part->members);
        type->packed_size = bounded_bytes((uint64_t)fields[at].packed_offset + part->packed_size);
    }
    type->packed_size = align_up(type->packed_size, type->packed_alignment);
}

static void make_handle(struct spirv_type *type, enum spirv_type_kind kind, uint32_t handles)
{
    type->kind = kind;
    type->scalars = type->members = handles * HANDLE_SCALARS;
    type->packed_size = 4 * type->scalars;
    type->packed_alignment = 4;
    type->has_handles = true;
}

static void make_image(struct spirv_translator *translator, struct spirv_type *type,
                       spirv_instruction words)
{
    type->format = word(translator, words, 8);
    const struct spirv_type *texel = spirv_type_of(translator, words[2]);
    make_handle(type, TYPE_IMAGE, 1);
    type->scalar =
        texel->kind == TYPE_SCALAR && texel->scalar != IR_BOOL ? texel->scalar : IR_FLOAT;
    if (texel->has_sizes && (texel->bit_size != IR_64_BIT || texel->scalar == IR_FLOAT))
        type->unsupported = "images of narrow scalars or of doubles";
    /* A driver binds a texel of 64 bits as two words. */
    if (texel->bit_size == IR_64_BIT) {
        type->scalar = IR_UINT;
        type->format = type->format ? SpvImageFormatRg32ui : SpvImageFormatUnknown;
    }
    type->dimension = words[3];
    type->arrayed = words[5];
    type->multisampled = words[6];
    type->storage = words[7] == 2 && type->dimension != SpvDimSubpassData;
    require(translator, words[3] <= SpvDimSubpassData, "an image has an unknown dimension");
    require(translator, !type->arrayed || type->dimension != SpvDim3D, "a 3D image is arrayed");
}

static void make_type(struct spirv_translator *translator, struct spirv_type *type,
                      spirv_instruction words)
{
    switch (opcode_of(words)) {
    case SpvOpTypeVoid: break;
    case SpvOpTypeBool: make_scalar(type, IR_BOOL, 32); break;
    case SpvOpTypeFloat:
        make_scalar(type, IR_FLOAT, word(translator, words, 2));
        if (length_of(words) > 3)
            type->unsupported = "floats in other encodings than IEEE's";
        break;
    case SpvOpTypeInt: {
        enum ir_type scalar = word(translator, words, 3) ? IR_INT : IR_UINT;
        make_scalar(type, scalar, words[2]);
        break;
    }
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: {
        uint32_t length = word(translator, words, 3);
        make_row(translator, type, opcode_of(words) == SpvOpTypeVector ? TYPE_VECTOR : TYPE_MATRIX,
                 words[2], length);
        break;
    }
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: make_array(translator, type, words); break;
    case SpvOpTypeStruct: make_struct(translator, type, words); break;
    case SpvOpTypeImage: make_image(translator, type, words); break;
    case SpvOpTypeSampler: make_handle(type, TYPE_SAMPLER, 1); break;
    case SpvOpTypeSampledImage:
        type->element = spirv_type_of(translator, word(translator, words, 2));
        require(translator, type->element->kind == TYPE_IMAGE, "a sampled image has no image");
        type->unsupported = type->element->unsupported;
        make_handle(type, TYPE_SAMPLED_IMAGE, 2);
        break;
    case SpvOpTypePointer:
    case OP_TYPE_UNTYPED_POINTER: make_pointer(translator, type, words); break;
    case SpvOpTypeAccelerationStructureKHR:
    case SpvOpTypeRayQueryKHR:
        make_scalar(type, IR_UINT, 32);
        type->unsupported = "ray tracing types";
        break;
    default: spirv_unsupported_instruction(translator, words);
    }
}

/* The slow part of `spirv_type_of`. */
const struct spirv_type *spirv_make_type(struct spirv_translator *translator, uint32_t id)
{
    struct spirv_id *entry = &translator->ids[id];
    struct spirv_type *type = NEW(translator->arena, struct spirv_type);
    type->packed_alignment = 1;
    spirv_enter_nesting(translator);
    make_type(translator, type, definition_of(translator, id));
    leave_nesting(translator);
    entry->kind = ID_TYPE;
    return entry->type = type;
}

/* An untyped pointer leads to void, until an access says what is there. */
const struct spirv_type *spirv_pointee_of(struct spirv_translator *translator,
                                          const struct spirv_type *pointer)
{
    static const struct spirv_type nothing = {TYPE_VOID, .packed_alignment = 1};
    require(translator, pointer->kind == TYPE_POINTER, "an operand is no pointer");
    return pointer->pointee ? spirv_type_of(translator, pointer->pointee) : &nothing;
}

enum ir_bit_size spirv_scalar_size(const struct spirv_type *type, uint32_t which)
{
    while (type->has_sizes && type->kind >= TYPE_ARRAY) {
        if (type->kind == TYPE_ARRAY) {
            type = type->element;
            which %= MAX(type->scalars, 1);
            continue;
        }
        const struct spirv_field *field = type->fields;
        for (uint32_t count = type->length; count > 1; count -= count / 2)
            field += field[count / 2].first_scalar <= which ? count / 2 : 0;
        type = field->type;
        which -= field->first_scalar;
    }
    return type->has_sizes ? type->bit_size : IR_32_BIT;
}

const struct spirv_type *spirv_innermost_element(const struct spirv_type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}

static void fill_lengths(struct spirv_translator *translator, const struct spirv_type *type,
                         uint32_t length, uint32_t *lengths)
{
    count_work(translator, 1);
    if (type->kind == TYPE_STRUCT) {
        for (uint32_t at = 0; at < type->length; at++)
            fill_lengths(translator, type->fields[at].type, length,
                         lengths + type->fields[at].first_member);
    } else if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) {
        fill_lengths(translator, type->element, length * type->length, lengths);
    } else {
        for (uint32_t at = 0; at < type->members; at++)
            lengths[at] = length;
    }
}

/* As in struct ir_variable. A matrix is an array of columns. */
uint32_t *spirv_member_lengths(struct spirv_translator *translator, const struct spirv_type *type)
{
    if (type->scalars > LIMIT_SCALARS)
        refuse(translator->arena, "a variable is over the limit of %d components", LIMIT_SCALARS);
    uint32_t *lengths = spirv_new_scalars(translator, type->members);
    fill_lengths(translator, type, 1, lengths);
    return lengths;
}

/* The symbol of a scalar, vector or matrix, without its place. */
struct ir_symbol spirv_symbol_of(enum ir_symbol_kind kind, const char *name,
                                 const struct spirv_type *type, uint32_t array_length)
{
    uint32_t columns = type->kind == TYPE_MATRIX ? type->length : 1;
    return (struct ir_symbol){kind,
                              name,
                              type->scalar,
                              type->scalars / columns,
                              columns,
                              .array_length = array_length,
                              .bit_size = type->bit_size};
}
