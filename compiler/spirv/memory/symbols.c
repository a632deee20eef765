/* Lists uniforms and members of buffers under the names that the API knows them by. */
#include "spirv/memory/memory.h"

/* Each field of each element of an array of structs is a symbol, so a variable's list is cut off.
 * Names serve only tests and messages; code never depends on them. */
enum { MAX_SYMBOLS = 4096 };

struct naming {
    struct spirv_translator *translator;
    uint32_t room;
};

const char *spirv_join_names(struct arena *arena, const char *outer, const char *inner)
{
    if (!*outer)
        return inner;
    char *name = NEW_UNSET(arena, char, strlen(outer) + strlen(inner) + 2);
    stpcpy(stpcpy(stpcpy(name, outer), "."), inner);
    return name;
}

const char *spirv_element_name(struct arena *arena, const char *array, uint32_t element)
{
    char suffix[] = "[4294967295]", *first = suffix + sizeof suffix - 2;
    do
        *--first = (char)('0' + element % 10);
    while (element /= 10);
    *--first = '[';
    char *name = NEW_UNSET(arena, char, strlen(array) + sizeof suffix);
    stpcpy(stpcpy(name, array), first);
    return name;
}

static void name_leaf(struct naming *naming, const struct spirv_pointer *pointer, const char *name)
{
    const struct spirv_type *type = pointer->type, *leaf = spirv_innermost_element(type);
    struct ir_symbol symbol = spirv_symbol_of(IR_SYMBOL_BUFFER_MEMBER, name, leaf,
                                              type == leaf ? 1 : MAX(type->length, 1));
    bool laid_out = pointer->variable->has_layout;
    symbol.resource = pointer->variable->first;
    symbol.offset = pointer->offset.constant;
    if (type != leaf)
        symbol.array_stride = laid_out ? type->array_stride : leaf->packed_size;
    if (leaf->kind == TYPE_MATRIX) {
        symbol.row_major = pointer->component_stride > bytes_in(leaf->bit_size);
        symbol.matrix_stride = laid_out ? MAX(pointer->column_stride, pointer->component_stride)
                                        : leaf->element->packed_size;
    }
    *APPEND(naming->translator->arena, naming->translator->program->symbols) = symbol;
}

static void name_parts(struct naming *naming, const struct spirv_pointer *pointer, const char *name)
{
    const struct spirv_type *type = pointer->type;
    struct arena *arena = naming->translator->arena;
    naming->room--;
    if (!type->has_numbers)
        return;
    if ((type->kind == TYPE_ARRAY ? type->element : type)->kind <= TYPE_MATRIX) {
        if (!type->unsupported)
            name_leaf(naming, pointer, name);
        return;
    }
    for (uint32_t at = 0; at < MAX(type->length, 1) && naming->room; at++) {
        struct spirv_pointer part = *pointer;
        spirv_step_into(naming->translator, &part, (struct spirv_offset){at, IR_NONE});
        name_parts(naming, &part,
                   type->kind == TYPE_STRUCT
                       ? spirv_join_names(arena, name, type->fields[at].decorations.name)
                       : spirv_element_name(arena, name, at));
    }
}

/* The members of an array of blocks are listed once, with its first resource. */
void spirv_name_buffer_members(struct spirv_translator *translator,
                               const struct spirv_variable *variable, const char *name)
{
    struct naming naming = {translator, MAX_SYMBOLS};
    struct spirv_pointer pointer = {(struct spirv_variable *)variable,
                                    variable->has_layout ? spirv_innermost_element(variable->type)
                                                         : variable->type,
                                    .offset = {variable->offset, IR_NONE}};
    name_parts(&naming, &pointer, name);
    count_work(translator, MAX_SYMBOLS - naming.room);
}
