/* Decides where each variable lives. Scalars, vectors and matrices become SSA values at once.
 * Arrays and structs become IR variables, which the optimiser splits and promotes. */
#include "spirv/cells.h"

void define_pointer(struct translator *translator, uint32_t id, const struct pointer *pointer)
{
    struct id *entry = id_at(translator, id);
    entry->kind = ID_POINTER;
    entry->pointer = pointer;
}

static struct variable *new_variable(struct translator *translator, instruction words)
{
    struct {
        struct variable variable;
        struct pointer pointer;
    } *both = arena_zeroed(translator->arena, 1, sizeof *both);
    const struct type *type = type_of(translator, words[1]);
    require(translator, type->kind == TYPE_POINTER && type->element, "a variable is no pointer");
    both->variable = (struct variable){
        .id = words[2], .storage = word(translator, words, 3), .type = type->element};
    both->pointer =
        (struct pointer){.variable = &both->variable,
                         .type = type->element,
                         .flags = translator->ids[words[2]].exact ? DECORATED_PRECISE : 0};
    define_pointer(translator, words[2], &both->pointer);
    return &both->variable;
}

struct variable *declare_variable(struct translator *translator, uint32_t id)
{
    return new_variable(translator, definition_of(translator, id));
}

static bool is_constant_composite(struct translator *translator, uint32_t id)
{
    if (id >= translator->id_count || !translator->ids[id].at)
        return false;
    SpvOp opcode = opcode_of(definition_of(translator, id));
    return opcode == SpvOpConstantComposite || opcode == SpvOpSpecConstantComposite ||
           opcode == SpvOpConstantNull;
}

void initialize_variable(struct translator *translator, uint32_t id)
{
    instruction words = definition_of(translator, id);
    if (length_of(words) > 4)
        store(translator, pointer_of(translator, id), value_of(translator, words[4]));
}

void declare_local(struct translator *translator, instruction words)
{
    struct variable *variable = new_variable(translator, words);
    const struct type *type = variable->type;
    uint32_t stored = translator->ids[words[2]].stored;
    bool aggregate = type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
    /* The first use is refused, and has the better position. */
    if (type->unsupported)
        return;
    if (aggregate && is_constant_composite(translator, stored)) {
        variable->space = SPACE_CONSTANT;
        variable->first = stored;
        return;
    }
    if (aggregate && !type->has_handles) {
        struct ir_shader *shader = translator->builder.shader;
        variable->space = SPACE_LOCAL;
        variable->first = shader->variables.count;
        uint32_t *lengths = member_lengths(translator, type);
        if (type->members)
            *APPEND(translator->arena, shader->variables) =
                (struct ir_variable){type->members, lengths};
    } else {
        variable->space = SPACE_CELLS;
        variable->first = new_cells(translator, type->scalars);
    }
    initialize_variable(translator, words[2]);
}

/* Cells must exist before any construct opens, so these cannot wait for their first use. */
void declare_globals(struct translator *translator)
{
    declare_interface(translator);
    for (uint32_t at = 0; at < translator->globals.count; at++) {
        instruction words = definition_of(translator, translator->globals.items[at]);
        if (word(translator, words, 3) == SpvStorageClassPrivate)
            declare_local(translator, words);
        /* An initial value holds for the stages that use it, even if this one does not. */
        bool initialized = words[3] == SpvStorageClassUniformConstant && length_of(words) > 4;
        const struct type *type = initialized ? type_of(translator, words[1])->element : NULL;
        if (type && !type->unsupported)
            pointer_of(translator, words[2]);
    }
}

const struct pointer *pointer_of(struct translator *translator, uint32_t id)
{
    const struct id *entry = id_at(translator, id);
    if (entry->kind != ID_POINTER) {
        instruction words = definition_of(translator, id);
        if (opcode_of(words) != SpvOpVariable) {
            result_type(translator, words);
            malformed(translator, "an operand is no pointer");
        }
        struct variable *variable = new_variable(translator, words);
        if (!variable->type->unsupported || variable->type->is_block)
            declare_resource(translator, variable, length_of(words) > 4 ? words[4] : 0);
        struct pointer *pointer = (struct pointer *)entry->pointer;
        pointer->offset.constant = variable->offset;
        pointer->flags = variable->flags;
    }
    const struct variable *variable = entry->pointer->variable;
    if (variable->space == SPACE_UNDECLARED)
        unsupported(translator, variable->type->unsupported);
    return entry->pointer;
}

/* The same, with more decoration flags. */
const struct pointer *qualified_pointer(struct translator *translator, uint32_t id, uint32_t flags)
{
    const struct pointer *pointer = pointer_of(translator, id);
    if (!(flags & ~pointer->flags))
        return pointer;
    struct pointer *qualified = arena_copy(translator->arena, pointer, 1, sizeof *pointer);
    qualified->flags |= flags;
    return qualified;
}
