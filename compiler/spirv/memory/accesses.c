/* The instructions that load, store and copy, with their memory operands. */
#include "spirv/memory/memory.h"

/* What the memory operands at word `*next` say. Moves `*next` past them. */
static struct spirv_qualifiers memory_operands(struct spirv_translator *translator,
                                               spirv_instruction words, uint32_t *next)
{
    const uint32_t scoped =
        SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask;
    struct spirv_qualifiers qualifiers = {0};
    if (*next >= length_of(words))
        return qualifiers;
    uint32_t mask = spirv_require_feature(translator, FEATURE_MEMORY_OPERANDS, words, (*next)++);
    if (mask & SpvMemoryAccessAlignedMask)
        qualifiers.alignment = word(translator, words, (*next)++);
    *next += __builtin_popcount(mask & scoped);
    /* Vulkan's memory model says on each access what GLSL's says on the variable. */
    qualifiers.flags =
        (mask & SpvMemoryAccessVolatileMask ? DECORATED_VOLATILE : 0) |
        (mask & (scoped | SpvMemoryAccessNonPrivatePointerMask) ? DECORATED_COHERENT : 0);
    return qualifiers;
}

/* The pointer of a load or store, which is word `which`. Memory operands begin at word `first`. */
static inline const struct spirv_pointer *accessed_pointer(struct spirv_translator *translator,
                                                           spirv_instruction words, uint32_t which,
                                                           uint32_t first,
                                                           const struct spirv_type *type)
{
    uint32_t id = word(translator, words, which);
    if (length_of(words) <= first && !translator->is_unvalidated)
        return spirv_pointer_of(translator, id);
    struct spirv_qualifiers qualifiers = memory_operands(translator, words, &first);
    qualifiers.type = type;
    return spirv_qualified_pointer(translator, id, qualifiers);
}

void spirv_translate_load(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_type *type = result_type(translator, words);
    const struct spirv_pointer *pointer = accessed_pointer(translator, words, 3, 4, type);
    require(translator, pointer->type->scalars == type->scalars && !pointer->texel,
            "a load has the wrong type");
    ir_ref *scalars = spirv_new_scalars(translator, type->scalars);
    spirv_load(translator, pointer, scalars);
    define_value(translator, words[2], (struct spirv_value){type, scalars});
}

void spirv_translate_store(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_type *type =
        translator->is_unvalidated ? value_of(translator, words[2]).type : NULL;
    const struct spirv_pointer *pointer = accessed_pointer(translator, words, 1, 3, type);
    /* glslang stores a constant array anew wherever it is indexed, however long it is. */
    if (pointer->variable->space != SPACE_CONSTANT)
        spirv_store(translator, pointer, value_of(translator, words[2]));
}

static const struct spirv_type *declared_pointee(struct spirv_translator *translator, uint32_t id)
{
    return spirv_pointee_of(translator,
                            spirv_type_of(translator, definition_of(translator, id)[1]));
}

/* What OpCopyMemorySized copies. */
static const struct spirv_type *row_of_bytes(struct spirv_translator *translator, uint32_t size_id)
{
    static const struct spirv_type byte = {TYPE_SCALAR,      IR_UINT,          IR_8_BIT,
                                           .scalars = 1,     .packed_size = 1, .has_numbers = true,
                                           .has_sizes = true};
    const struct ir_inst *size = inst_at(translator, *vector_of(translator, size_id, 1));
    if (size->op != IR_CONST)
        spirv_unsupported(translator, "copies whose size is not constant");
    struct spirv_type *row = arena_copy(translator->arena, &byte, 1, sizeof byte);
    row->kind = TYPE_ARRAY;
    row->element = &byte;
    row->length = row->scalars = MIN(ir_constant(size), LIMIT_SCALARS + 1);
    return row;
}

/* One set of memory operands is for both sides. Of two, the first is the target's. One side may be
 * untyped, or both if the copy has a size. */
void spirv_translate_copy(struct spirv_translator *translator, spirv_instruction words)
{
    bool has_size = opcode_of(words) == SpvOpCopyMemorySized;
    uint32_t next = 3 + has_size;
    struct spirv_qualifiers target = memory_operands(translator, words, &next);
    struct spirv_qualifiers source =
        next < length_of(words) ? memory_operands(translator, words, &next) : target;
    source.type = declared_pointee(translator, word(translator, words, 2));
    target.type = declared_pointee(translator, word(translator, words, 1));
    source.type = source.type->kind == TYPE_VOID ? target.type : source.type;
    target.type = target.type->kind == TYPE_VOID ? source.type : target.type;
    if (has_size) {
        source.type = target.type = row_of_bytes(translator, word(translator, words, 3));
        require(translator,
                translator->is_unvalidated &&
                    spirv_pointer_of(translator, words[1])->variable->has_layout &&
                    spirv_pointer_of(translator, words[2])->variable->has_layout,
                "bytes are copied where there is no layout");
    }
    const struct spirv_pointer *from = spirv_qualified_pointer(translator, words[2], source);
    if (from->type->unsupported)
        spirv_unsupported(translator, from->type->unsupported);
    ir_ref *scalars = spirv_new_scalars(translator, from->type->scalars);
    spirv_load(translator, from, scalars);
    spirv_store(translator, spirv_qualified_pointer(translator, words[1], target),
                (struct spirv_value){from->type, scalars});
}
