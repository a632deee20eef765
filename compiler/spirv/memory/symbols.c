/* Lists uniforms, attributes and render targets under the names that the API knows them by. */
#include "spirv/translator.h"

/* Each field of each element of an array of structs is a symbol, so a variable's list is cut off.
 * Names serve only tests and messages; code never depends on them. */
enum { MOST_SYMBOLS = 4096 };

struct naming {
    struct translator *translator;
    uint32_t room;
};

const char *join_names(struct arena *arena, const char *outer, const char *inner)
{
    if (!*outer)
        return inner;
    char *name = NEW_UNSET(arena, char, strlen(outer) + strlen(inner) + 2);
    stpcpy(stpcpy(stpcpy(name, outer), "."), inner);
    return name;
}

const char *element_name(struct arena *arena, const char *array, uint32_t element)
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

static struct ir_symbol shape_of(enum ir_symbol_kind kind, const char *name,
                                 const struct type *type, uint32_t array_length)
{
    uint32_t columns = type->kind == TYPE_MATRIX ? type->length : 1;
    return (struct ir_symbol){
        kind, name, type->scalar, type->scalars / columns, columns, .array_length = array_length};
}

static void name_leaf(struct naming *naming, const struct pointer *pointer, const char *name)
{
    const struct type *type = pointer->type, *leaf = innermost_element(type);
    struct ir_symbol symbol =
        shape_of(IR_SYMBOL_BUFFER_MEMBER, name, leaf, type == leaf ? 1 : MAX(type->length, 1));
    bool laid_out = pointer->variable->has_layout;
    symbol.resource = pointer->variable->first;
    symbol.offset = pointer->offset.constant;
    if (type != leaf)
        symbol.array_stride = laid_out ? type->array_stride : 4 * leaf->scalars;
    if (leaf->kind == TYPE_MATRIX) {
        symbol.row_major = pointer->component_stride > 4;
        symbol.matrix_stride =
            laid_out ? MAX(pointer->column_stride, pointer->component_stride) : 4 * symbol.rows;
    }
    *APPEND(naming->translator->arena, naming->translator->program->symbols) = symbol;
}

static void name_parts(struct naming *naming, const struct pointer *pointer, const char *name)
{
    const struct type *type = pointer->type;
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
        struct pointer part = *pointer;
        step_into(naming->translator, &part, (struct sum){at, IR_NONE});
        name_parts(naming, &part,
                   type->kind == TYPE_STRUCT
                       ? join_names(arena, name, type->fields[at].decorations.name)
                       : element_name(arena, name, at));
    }
}

/* The members of an array of blocks are listed once, with its first resource. */
void name_buffer_members(struct translator *translator, const struct variable *variable,
                         const char *name)
{
    struct naming naming = {translator, MOST_SYMBOLS};
    struct pointer pointer = {(struct variable *)variable,
                              variable->has_layout ? innermost_element(variable->type)
                                                   : variable->type,
                              .offset = {variable->offset, IR_NONE}};
    name_parts(&naming, &pointer, name);
    spend(translator, MOST_SYMBOLS - naming.room);
}

/* For a vertex shader's input or a fragment shader's output. */
void name_port(struct translator *translator, const struct variable *variable, const char *name)
{
    const struct type *leaf = innermost_element(variable->type);
    if (leaf->kind > TYPE_MATRIX || variable->ports->built_in != ABSENT ||
        variable->ports->location == NO_LOCATION)
        return;
    struct ir_symbol symbol =
        shape_of(variable->storage == SpvStorageClassInput ? IR_SYMBOL_ATTRIBUTE : IR_SYMBOL_TARGET,
                 name, leaf, variable->type->scalars / leaf->scalars);
    symbol.offset = variable->ports->location;
    symbol.array_stride = leaf == variable->type ? 0 : 4 * symbol.columns;
    symbol.matrix_stride = leaf->kind == TYPE_MATRIX ? 4 : 0;
    *APPEND(translator->arena, translator->program->symbols) = symbol;
}
