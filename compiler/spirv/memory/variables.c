/* Decides where each variable lives. Scalars, vectors and matrices become SSA values at once.
 * Arrays and structs become IR variables, which the optimiser splits and promotes. */
#include "spirv/memory/memory.h"
#include "spirv/module/ssa.h"

static bool is_constant_composite(struct spirv_translator *translator, uint32_t id)
{
    if (id >= translator->id_count || !translator->ids[id].at)
        return false;
    uint32_t opcode = opcode_of(definition_of(translator, id));
    return opcode == SpvOpConstantComposite || opcode == SpvOpSpecConstantComposite ||
           opcode == SpvOpConstantNull || opcode == OP_CONSTANT_COMPOSITE_REPLICATE;
}

static void initialize_variable(struct spirv_translator *translator, uint32_t id)
{
    spirv_instruction words = definition_of(translator, id);
    if (initializer_of(words))
        spirv_store(translator, spirv_pointer_of(translator, id),
                    value_of(translator, initializer_of(words)));
}

void spirv_declare_local(struct spirv_translator *translator, spirv_instruction words)
{
    struct spirv_variable *variable = spirv_new_variable(translator, words);
    const struct spirv_type *type = variable->type;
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
        uint32_t *lengths = spirv_member_lengths(translator, type);
        if (type->members)
            *APPEND(translator->arena, shader->variables) =
                (struct ir_variable){type->members, lengths};
    } else {
        variable->space = SPACE_SSA;
        variable->first = spirv_new_typed_vars(translator, type);
    }
    initialize_variable(translator, words[2]);
}

/* SSA variables must exist before any construct opens, so these cannot wait for their first use. */
void spirv_declare_globals(struct spirv_translator *translator)
{
    spirv_declare_interface(translator);
    if (translator->stage == STAGE_COMPUTE)
        spirv_start_shared_memory(translator);
    for (uint32_t at = 0; at < translator->outputs.count; at++)
        initialize_variable(translator, translator->outputs.items[at]->id);
    for (uint32_t at = 0; at < translator->globals.count; at++) {
        spirv_instruction words = definition_of(translator, translator->globals.items[at]);
        if (word(translator, words, 3) == SpvStorageClassPrivate)
            spirv_declare_local(translator, words);
        /* An initial value holds for the stages that use it, even if this one does not. */
        if (words[3] == SpvStorageClassUniformConstant && initializer_of(words) &&
            !spirv_variable_type(translator, words)->unsupported)
            spirv_pointer_of(translator, words[2]);
    }
}

static __attribute__((noinline)) void declare_on_first_use(struct spirv_translator *translator,
                                                           uint32_t id)
{
    spirv_instruction words = definition_of(translator, id);
    struct spirv_variable *variable = spirv_new_variable(translator, words);
    if (!variable->type->unsupported || variable->type->is_block)
        spirv_declare_resource(translator, variable, initializer_of(words));
    struct spirv_pointer *pointer = (struct spirv_pointer *)translator->ids[id].pointer;
    pointer->offset.constant = variable->offset;
    pointer->flags = variable->flags;
}

const struct spirv_pointer *spirv_pointer_of(struct spirv_translator *translator, uint32_t id)
{
    const struct spirv_id *entry = id_at(translator, id);
    if (entry->kind != ID_POINTER) {
        if (!is_variable(definition_of(translator, id)))
            return spirv_value_as_pointer(translator, value_of(translator, id));
        declare_on_first_use(translator, id);
    }
    const struct spirv_variable *variable = entry->pointer->variable;
    if (variable->space == SPACE_UNDECLARED)
        spirv_unsupported(translator, variable->type->unsupported);
    return entry->pointer;
}

/* The same, with what an access says of it. */
const struct spirv_pointer *spirv_qualified_pointer(struct spirv_translator *translator,
                                                    uint32_t id, struct spirv_qualifiers qualifiers)
{
    const struct spirv_pointer *pointer = spirv_pointer_of(translator, id);
    uint32_t clear_bits = pointer->variable->space == SPACE_GLOBAL && qualifiers.alignment
                              ? (qualifiers.alignment - 1) & pointer->unknown_bits
                              : 0;
    bool is_untyped =
        qualifiers.type && translator->is_unvalidated && pointer->variable->has_layout;
    if (!(qualifiers.flags & ~pointer->flags) && !clear_bits && !is_untyped)
        return pointer;
    struct spirv_pointer *qualified = arena_copy(translator->arena, pointer, 1, sizeof *pointer);
    qualified->flags |= qualifiers.flags;
    if (clear_bits) {
        qualified->unknown_bits &= ~clear_bits;
        qualified->skew = -pointer->offset.constant;
    }
    if (is_untyped && !qualifiers.type->has_handles)
        spirv_retype(translator, qualified, qualifiers.type);
    return qualified;
}
