/* The instructions that load, store and copy, with their memory operands. */
#include "ir/formulas.h"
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

static const struct spirv_type *array_of(struct spirv_translator *translator,
                                         const struct spirv_type *element, uint64_t length)
{
    struct spirv_type *array = arena_copy(translator->arena, element, 1, sizeof *element);
    array->kind = TYPE_ARRAY;
    array->element = element;
    array->array_stride = element->packed_size;
    array->length = MIN(length, LIMIT_SCALARS + 1);
    array->scalars = array->packed_size = array->length * element->scalars;
    return array;
}

static const struct spirv_type *row_of_bytes(struct spirv_translator *translator, uint64_t length)
{
    static const struct spirv_type byte = {TYPE_SCALAR,      IR_UINT,          IR_8_BIT,
                                           .scalars = 1,     .packed_size = 1, .has_numbers = true,
                                           .has_sizes = true};
    return array_of(translator, &byte, length);
}

static void copy(struct spirv_translator *translator, const struct spirv_pointer *to,
                 const struct spirv_pointer *from)
{
    if (from->type->unsupported)
        spirv_unsupported(translator, from->type->unsupported);
    ir_ref *scalars = spirv_new_scalars(translator, from->type->scalars);
    spirv_load(translator, from, scalars);
    spirv_store(translator, to, (struct spirv_value){from->type, scalars});
}

/* A loop over the pieces from number `first` up to `end`, each of `bytes` bytes. */
static void copy_pieces(struct spirv_translator *translator, struct spirv_pointer to,
                        struct spirv_pointer from, uint32_t bytes, ir_ref first, ir_ref end)
{
    struct ir_builder *builder = &translator->builder;
    to.type = from.type = array_of(translator, row_of_bytes(translator, bytes), 0);
    ir_marker(builder, IR_LOOP);
    struct spirv_offset piece = {0, ir_phi(builder, first, IR_NONE)};
    ir_unary(builder, IR_BREAK_IF, ir_binary(builder, IR_UGE, piece.dynamic, end));
    spirv_step_into(translator, &to, piece);
    spirv_step_into(translator, &from, piece);
    copy(translator, &to, &from);
    ir_ref next = ir_binary_imm(builder, IR_IADD, piece.dynamic, 1);
    builder->shader->insts[piece.dynamic].src[1] = next;
    ir_marker(builder, IR_END_LOOP);
}

/* Whole words, then the bytes that are left. */
static void copy_varying_size(struct spirv_translator *translator, const struct spirv_pointer *to,
                              const struct spirv_pointer *from, ir_ref size)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref zero = ir_const(builder, 0), terminated = spirv_has_terminated(translator);
    size = spirv_convert(builder, size, IR_UINT, IR_32_BIT);
    /* A terminated pixel runs on, with a size that may be anything. */
    if (!ir_is_bits(builder->shader, terminated, 0))
        size = ir_bcsel(builder, terminated, zero, size);
    copy_pieces(translator, *to, *from, 4, zero, ir_binary_imm(builder, IR_USHR, size, 2));
    copy_pieces(translator, *to, *from, 1, ir_binary_imm(builder, IR_IAND, size, ~3u), size);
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
    ir_ref size = has_size ? scalar_of(translator, words, 3) : IR_NONE;
    if (has_size) {
        const struct ir_inst *inst = inst_at(translator, size);
        source.type = target.type =
            row_of_bytes(translator, inst->op == IR_CONST ? ir_constant(inst) : 0);
        require(translator,
                translator->is_unvalidated &&
                    spirv_pointer_of(translator, words[1])->variable->has_layout &&
                    spirv_pointer_of(translator, words[2])->variable->has_layout,
                "bytes are copied where there is no layout");
    }
    const struct spirv_pointer *from = spirv_qualified_pointer(translator, words[2], source);
    const struct spirv_pointer *to = spirv_qualified_pointer(translator, words[1], target);
    if (size && !ir_is_const(translator->builder.shader, size))
        copy_varying_size(translator, to, from, size);
    else
        copy(translator, to, from);
}
