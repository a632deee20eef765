/* Pointers that a shader uses as values: device addresses and variable pointers. One becomes
 * scalars when it is stored, selected, compared or converted, and a pointer again when it is
 * followed. module.h describes the scalars. */
#include "ir/formulas.h"
#include "spirv/memory/memory.h"

struct spirv_value spirv_pointer_as_value(struct spirv_translator *translator, uint32_t id)
{
    const struct spirv_type *type = result_type(translator, definition_of(translator, id));
    const struct spirv_pointer *pointer = spirv_pointer_of(translator, id);
    const struct spirv_variable *variable = pointer->variable;
    bool is_address = type->bit_size == IR_64_BIT;
    require(translator,
            type->kind == TYPE_POINTER && !pointer->texel &&
                variable->space == (is_address ? SPACE_GLOBAL : SPACE_MEMORY),
            "a pointer has the wrong type");
    ir_ref *scalars = spirv_new_scalars(translator, type->scalars);
    scalars[type->scalars - 1] = spirv_build_offset(translator, pointer->offset);
    if (!is_address) {
        scalars[HANDLE_FIRST] = variable->chosen
                                    ? spirv_bring_into_scope(translator, variable->chosen)
                                    : ir_const(&translator->builder, variable->first);
        scalars[HANDLE_INDEX] = spirv_build_offset(translator, pointer->element);
        translator->pointer_qualifiers |=
            pointer->flags & (DECORATED_VOLATILE | DECORATED_COHERENT);
    }
    return (struct spirv_value){type, scalars};
}

static bool is_target(const struct spirv_translator *translator, uint32_t resource)
{
    for (uint32_t at = 0; at < translator->pointer_targets.count; at++) {
        if (translator->pointer_targets.items[at] == resource)
            return true;
    }
    return false;
}

static void note_target(struct spirv_translator *translator, uint32_t id)
{
    uint32_t root = id_at(translator, id)->root;
    spirv_instruction words = root ? definition_of(translator, root) : NULL;
    if (!words || !is_variable(words) || word(translator, words, 3) != SpvStorageClassStorageBuffer)
        return;
    uint32_t resource = spirv_pointer_of(translator, root)->variable->first;
    if (!is_target(translator, resource))
        *APPEND(translator->arena, translator->pointer_targets) = resource;
}

/* Finds the buffers that the module makes values of. A loop may carry one back to an earlier use,
 * so it is not enough to note each as it is translated. */
static void find_targets(struct spirv_translator *translator)
{
    spirv_instruction end = translator->words + translator->input->word_count;
    count_work(translator, translator->input->word_count / 16);
    for (spirv_instruction words = translator->words + translator->first_function; words < end;
         words += length_of(words)) {
        uint32_t first = length_of(words), last = first;
        switch (opcode_of(words)) {
        case SpvOpReturnValue: first = 1; break;
        case SpvOpVariable: first = 4; break;
        case SpvOpStore:
        case SpvOpCompositeInsert:
            first = opcode_of(words) == SpvOpStore ? 2 : 3;
            last = MIN(last, first + 1);
            break;
        case SpvOpSelect:
        case SpvOpPhi:
        case SpvOpFunctionCall:
        case SpvOpBitcast:
        case SpvOpCompositeConstruct: first = 3; break;
        default: break;
        }
        for (; first < last; first++)
            note_target(translator, words[first]);
    }
}

static void choose_buffer(struct spirv_translator *translator, struct spirv_variable *variable,
                          ir_ref chosen)
{
    if (!translator->pointer_targets.count)
        find_targets(translator);
    const struct ir_inst *inst = inst_at(translator, chosen);
    if (inst->op == IR_CONST && is_target(translator, inst->index))
        variable->first = inst->index;
    else if (translator->pointer_targets.count == 1)
        variable->first = translator->pointer_targets.items[0];
    else
        variable->chosen = chosen;
}

/* Its variable has no id. */
const struct spirv_pointer *spirv_value_as_pointer(struct spirv_translator *translator,
                                                   struct spirv_value value)
{
    const struct spirv_type *type = spirv_pointee_of(translator, value.type);
    struct spirv_variable *variable = NEW(translator->arena, struct spirv_variable);
    struct spirv_pointer *pointer = NEW(translator->arena, struct spirv_pointer);
    count_work(translator, 8);
    *variable = (struct spirv_variable){SPACE_MEMORY, .storage = value.type->storage_class,
                                        .type = type, .has_layout = true};
    *pointer = (struct spirv_pointer){
        variable, type, {0, value.scalars[value.type->scalars - 1]}, .unknown_bits = 3};
    if (variable->storage == SpvStorageClassPhysicalStorageBuffer) {
        variable->space = SPACE_GLOBAL;
        return pointer;
    }
    pointer->flags = translator->pointer_qualifiers;
    if (variable->storage == SpvStorageClassWorkgroup) {
        variable->first = spirv_shared_resource(translator);
        variable->has_layout = translator->has_shared_blocks;
    } else {
        choose_buffer(translator, variable, value.scalars[HANDLE_FIRST]);
        pointer->element.dynamic = value.scalars[HANDLE_INDEX];
    }
    return pointer;
}

uint32_t spirv_pointer_stride(struct spirv_translator *translator, const struct spirv_type *type,
                              const struct spirv_type *pointee)
{
    if (type->storage_class == SpvStorageClassWorkgroup && !translator->has_shared_blocks)
        return pointee->packed_size;
    require(translator, type->array_stride, "a pointer that is stepped has no stride");
    return type->array_stride;
}

/* OpPtrEqual, OpPtrNotEqual and OpPtrDiff. */
void spirv_translate_pointer_comparison(struct spirv_translator *translator,
                                        spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_value first = operand(translator, words, 3);
    const struct spirv_type *type = result_type(translator, words);
    const struct spirv_type *pointee = spirv_pointee_of(translator, first.type);
    uint32_t last = first.type->scalars - 1;
    const ir_ref *a = first.scalars, *b = scalars_of(translator, words, 4, last + 1);
    require(translator, type->scalars == 1, "a comparison of pointers is no scalar");
    ir_ref result;
    if (opcode_of(words) == SpvOpPtrDiff) {
        result = ir_binary(builder, IR_IADD, a[last], ir_unary(builder, IR_INEG, b[last]));
        if (first.type->pointee || first.type->array_stride)
            result = ir_binary_imm(builder, IR_IDIV, result,
                                   spirv_pointer_stride(translator, first.type, pointee));
        result = spirv_convert(builder, result, IR_INT, type->bit_size);
    } else {
        result = ir_binary(builder, IR_IEQ, a[last], b[last]);
        for (uint32_t at = 0; at < last; at++)
            result = ir_binary(builder, IR_IAND, result, ir_binary(builder, IR_IEQ, a[at], b[at]));
        if (opcode_of(words) == SpvOpPtrNotEqual)
            result = ir_inot(builder, result);
    }
    *spirv_define_result(translator, words) = result;
}
