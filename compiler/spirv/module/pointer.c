/* Makes the pointer that an OpVariable defines. */
#include "spirv/module/pointer.h"

void spirv_define_pointer(struct spirv_translator *translator, uint32_t id,
                          const struct spirv_pointer *pointer)
{
    struct spirv_id *entry = id_at(translator, id);
    entry->kind = ID_POINTER;
    entry->pointer = pointer;
}

const struct spirv_type *spirv_variable_type(struct spirv_translator *translator,
                                             spirv_instruction words)
{
    return opcode_of(words) == SpvOpVariable
               ? spirv_pointee_of(translator, spirv_type_of(translator, words[1]))
               : spirv_type_of(translator, word(translator, words, 4));
}

struct spirv_variable *spirv_new_variable(struct spirv_translator *translator,
                                          spirv_instruction words)
{
    struct {
        struct spirv_variable variable;
        struct spirv_pointer pointer;
    } *both = arena_zeroed(translator->arena, 1, sizeof *both);
    const struct spirv_type *type = spirv_variable_type(translator, words);
    both->variable = (struct spirv_variable){
        .id = words[2], .storage = word(translator, words, 3), .type = type};
    both->pointer =
        (struct spirv_pointer){.variable = &both->variable,
                               .type = type,
                               .flags = translator->ids[words[2]].exact ? DECORATED_PRECISE : 0};
    spirv_define_pointer(translator, words[2], &both->pointer);
    return &both->variable;
}
