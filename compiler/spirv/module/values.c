/* Values: constants, which are made on first use, and composites, which only rearrange scalars. */
#include "ir/formulas.h"
#include "spirv/module/module.h"

ir_ref *spirv_new_scalars(struct spirv_translator *translator, uint32_t count)
{
    if (count > LIMIT_SCALARS)
        refuse(translator->arena, "a value is over the limit of %d components", LIMIT_SCALARS);
    count_work(translator, count);
    return NEW_UNSET(translator->arena, ir_ref, count);
}

/* Room for the result's scalars. Call it once the operands are read: one may name the result. */
ir_ref *spirv_define_result(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_type *type = result_type(translator, words);
    ir_ref *scalars = spirv_new_scalars(translator, type->scalars);
    define_value(translator, word(translator, words, 2), (struct spirv_value){type, scalars});
    return scalars;
}

/* Every scalar is `bits`, or else undefined. */
static void define_repeated(struct spirv_translator *translator, spirv_instruction words,
                            bool is_defined, uint64_t bits)
{
    struct ir_builder *builder = &translator->builder;
    const struct spirv_type *type = result_type(translator, words);
    ir_ref *scalars = spirv_define_result(translator, words);
    for (uint32_t at = 0; at < type->scalars; at++) {
        enum ir_bit_size size = type->has_sizes ? spirv_scalar_size(type, at) : IR_32_BIT;
        scalars[at] =
            is_defined ? ir_sized_const(builder, size, bits) : ir_sized_undef(builder, size);
    }
}

static uint64_t literal_of(struct spirv_translator *translator, spirv_instruction words)
{
    return word(translator, words, 3) | (length_of(words) > 4 ? (uint64_t)words[4] << 32 : 0);
}

static uint64_t specialized(struct spirv_translator *translator, uint32_t id, uint64_t standard)
{
    const struct input_stage *input = translator->input;
    uint32_t number = spirv_decorations_of(translator, id, NULL, 0).specialization;
    count_work(translator, input->specialization_count);
    for (uint32_t at = 0; at < input->specialization_count && number != ABSENT; at++) {
        if (input->specializations[at].id == number)
            return input->specializations[at].value;
    }
    return standard;
}

/* Translates the instruction that it wraps, which the builder then folds. */
static void fold_operation(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t opcode = word(translator, words, 3), length = length_of(words) - 1;
    uint32_t *inner = arena_copy(translator->arena, words + 1, length, sizeof *words);
    inner[0] = length << SpvWordCountShift | (opcode & SpvOpCodeMask);
    inner[1] = words[1];
    inner[2] = words[2];
    if (!spirv_translate_composite(translator, inner) &&
        !translator->fold_arithmetic(translator, inner))
        spirv_unsupported_instruction(translator, inner);
}

static void make_constant(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t opcode = opcode_of(words);
    uint64_t bits = 0;
    switch (opcode) {
    case SpvOpConstant: bits = literal_of(translator, words); break;
    case SpvOpConstantTrue: bits = IR_TRUE; break;
    case SpvOpConstantFalse:
    case SpvOpConstantNull: break;
    case SpvOpSpecConstant:
        bits = specialized(translator, words[2], literal_of(translator, words));
        break;
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
        bits = specialized(translator, words[2], opcode == SpvOpSpecConstantTrue) ? IR_TRUE : 0;
        break;
    case SpvOpConstantComposite:
    case OP_CONSTANT_COMPOSITE_REPLICATE:
    case OP_SPEC_CONSTANT_COMPOSITE_REPLICATE:
    case SpvOpSpecConstantComposite: spirv_translate_composite(translator, words); return;
    case SpvOpSpecConstantOp: fold_operation(translator, words); return;
    default:
        if (opcode != SpvOpUndef && words < translator->words + translator->first_function)
            spirv_unsupported_instruction(translator, words);
        /* OpUndef, or something that only a discarded pixel can reach without defining it. */
        define_repeated(translator, words, false, 0);
        return;
    }
    define_repeated(translator, words, true, bits);
}

/* The slow part of `value_of`. */
struct spirv_value spirv_fetch_value(struct spirv_translator *translator, uint32_t id)
{
    struct spirv_id *entry = &translator->ids[id];
    if (entry->kind != ID_VALUE) {
        spirv_instruction words = definition_of(translator, id);
        if (entry->kind == ID_POINTER || is_variable(words))
            return translator->pointer_as_value(translator, id);
        require(translator, entry->kind == ID_UNKNOWN && word(translator, words, 2) == id,
                "an operand is no value");
        spirv_enter_nesting(translator);
        make_constant(translator, words);
        leave_nesting(translator);
    }
    struct spirv_value value = entry->value;
    count_work(translator, value.type->scalars / 4);
    uint32_t first = 0;
    while (first < value.type->scalars && ir_in_scope(&translator->builder, value.scalars[first]))
        first++;
    if (first == value.type->scalars) {
        entry->scope = translator->builder.scope;
        return value;
    }
    ir_ref *scalars = spirv_new_scalars(translator, value.type->scalars);
    for (uint32_t at = 0; at < value.type->scalars; at++)
        scalars[at] = spirv_bring_into_scope(translator, value.scalars[at]);
    return (struct spirv_value){value.type, scalars};
}

uint32_t spirv_constant_of(struct spirv_translator *translator, uint32_t id)
{
    spirv_instruction words = definition_of(translator, id);
    if (opcode_of(words) == SpvOpConstant)
        return word(translator, words, 3);
    struct spirv_value value = value_of(translator, id);
    require(translator,
            value.type->scalars && inst_at(translator, value.scalars[0])->op == IR_CONST,
            "an operand is not constant");
    return inst_at(translator, value.scalars[0])->index;
}

void spirv_note_invariant(struct spirv_translator *translator, struct spirv_value value)
{
    count_work(translator, value.type->scalars);
    for (uint32_t at = 0; at < value.type->scalars; at++)
        *APPEND(translator->arena, translator->invariants) = value.scalars[at];
}

/* Follows the literal indices from word `first` on, to a part of `count` scalars. */
static uint32_t find_part(struct spirv_translator *translator, const struct spirv_type *type,
                          spirv_instruction words, uint32_t first, uint32_t count)
{
    uint32_t offset = 0;
    for (uint32_t at = first; at < length_of(words); at++) {
        require(translator, words[at] < type->length, "an index is past the end of a composite");
        if (type->kind == TYPE_STRUCT) {
            offset += type->fields[words[at]].first_scalar;
            type = type->fields[words[at]].type;
        } else {
            type = type->element;
            offset += words[at] * type->scalars;
        }
    }
    require(translator, type->scalars == count, "a part of a composite has the wrong type");
    return offset;
}

static void construct(struct spirv_translator *translator, spirv_instruction words, ir_ref *scalars,
                      uint32_t count)
{
    for (uint32_t at = 3; at < length_of(words); at++) {
        struct spirv_value part = value_of(translator, words[at]);
        require(translator, part.type->scalars <= count, "a composite has too many parts");
        for (uint32_t which = 0; which < part.type->scalars; which++)
            *scalars++ = part.scalars[which];
        count -= part.type->scalars;
    }
    require(translator, !count, "a composite has too few parts");
}

static void replicate(struct spirv_translator *translator, spirv_instruction words, ir_ref *scalars,
                      uint32_t count)
{
    struct spirv_value part = operand(translator, words, 3);
    require(translator, part.type->scalars || !count, "a composite has too few parts");
    for (uint32_t at = 0; at < count; at++)
        scalars[at] = part.scalars[at % part.type->scalars];
}

static void shuffle(struct spirv_translator *translator, spirv_instruction words, ir_ref *scalars,
                    uint32_t count)
{
    struct spirv_value first = operand(translator, words, 3),
                       second = operand(translator, words, 4);
    for (uint32_t at = 0; at < count; at++) {
        uint32_t which = word(translator, words, 5 + at), beyond = which - first.type->scalars;
        scalars[at] = which < first.type->scalars ? first.scalars[which]
                      : beyond < second.type->scalars
                          ? second.scalars[beyond]
                          : ir_sized_undef(&translator->builder, first.type->bit_size);
    }
}

static void insert(struct spirv_translator *translator, spirv_instruction words, ir_ref *scalars,
                   uint32_t count)
{
    struct spirv_value part = operand(translator, words, 3), whole = operand(translator, words, 4);
    require(translator, whole.type->scalars == count, "a composite changes its type");
    memcpy(scalars, whole.scalars, count * sizeof *scalars);
    memcpy(scalars + find_part(translator, whole.type, words, 5, part.type->scalars), part.scalars,
           part.type->scalars * sizeof *scalars);
}

static void extract_dynamic(struct spirv_translator *translator, spirv_instruction words,
                            ir_ref *scalars, uint32_t count)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_value vector = operand(translator, words, 3);
    ir_ref index = scalar_of(translator, words, 4);
    require(translator, count == 1 && vector.type->kind == TYPE_VECTOR, "an operand is no vector");
    *scalars = vector.scalars[0];
    for (uint32_t at = 1; at < vector.type->scalars; at++)
        *scalars = ir_bcsel(builder, ir_binary_imm(builder, IR_IEQ, index, at), vector.scalars[at],
                            *scalars);
}

static void insert_dynamic(struct spirv_translator *translator, spirv_instruction words,
                           ir_ref *scalars, uint32_t count)
{
    struct ir_builder *builder = &translator->builder;
    const ir_ref *vector = scalars_of(translator, words, 3, count);
    ir_ref part = scalar_of(translator, words, 4), index = scalar_of(translator, words, 5);
    for (uint32_t at = 0; at < count; at++)
        scalars[at] =
            ir_bcsel(builder, ir_binary_imm(builder, IR_IEQ, index, at), part, vector[at]);
}

static void select_parts(struct spirv_translator *translator, spirv_instruction words,
                         ir_ref *scalars, uint32_t count)
{
    struct spirv_value condition = operand(translator, words, 3);
    bool one = condition.type->scalars == 1;
    require(translator, one || condition.type->scalars == count, "a condition has the wrong type");
    const ir_ref *yes = scalars_of(translator, words, 4, count);
    const ir_ref *no = scalars_of(translator, words, 5, count);
    for (uint32_t at = 0; at < count; at++)
        scalars[at] =
            ir_bcsel(&translator->builder, condition.scalars[one ? 0 : at], yes[at], no[at]);
}

/* The result has the bits of operand `which`. */
void spirv_translate_cast(struct spirv_translator *translator, spirv_instruction words,
                          uint32_t which)
{
    struct spirv_value from = operand(translator, words, which);
    const struct spirv_type *type = result_type(translator, words);
    require(translator,
            type->scalars && type->kind <= TYPE_VECTOR && from.type->scalars &&
                from.type->scalars * bytes_in(size_of(&translator->builder, *from.scalars)) ==
                    type->scalars * bytes_in(type->bit_size),
            "a cast changes the number of bits");
    spirv_recast(&translator->builder, from.scalars, from.type->scalars, type->bit_size,
                 spirv_define_result(translator, words));
}

/* Returns false if the instruction is of another kind. */
bool spirv_translate_composite(struct spirv_translator *translator, spirv_instruction words)
{
    void (*fill)(struct spirv_translator *, spirv_instruction, ir_ref *, uint32_t);
    switch (opcode_of(words)) {
    case SpvOpCompositeExtract: {
        const struct spirv_type *type = result_type(translator, words);
        struct spirv_value whole = operand(translator, words, 3);
        uint32_t offset = find_part(translator, whole.type, words, 4, type->scalars);
        define_value(translator, words[2], (struct spirv_value){type, whole.scalars + offset});
        return true;
    }
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpExpectKHR:
    case SpvOpImage: {
        const struct spirv_type *type = result_type(translator, words);
        const ir_ref *scalars = scalars_of(translator, words, 3, type->scalars);
        define_value(translator, words[2], (struct spirv_value){type, scalars});
        return true;
    }
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpSampledImage:
    case SpvOpCompositeConstruct: fill = construct; break;
    case OP_CONSTANT_COMPOSITE_REPLICATE:
    case OP_SPEC_CONSTANT_COMPOSITE_REPLICATE:
    case OP_COMPOSITE_CONSTRUCT_REPLICATE: fill = replicate; break;
    case SpvOpBitcast: spirv_translate_cast(translator, words, 3); return true;
    case SpvOpVectorShuffle: fill = shuffle; break;
    case SpvOpCompositeInsert: fill = insert; break;
    case SpvOpVectorExtractDynamic: fill = extract_dynamic; break;
    case SpvOpVectorInsertDynamic: fill = insert_dynamic; break;
    case SpvOpSelect: fill = select_parts; break;
    default: return false;
    }
    const struct spirv_type *type = result_type(translator, words);
    ir_ref *scalars = spirv_new_scalars(translator, type->scalars);
    fill(translator, words, scalars, type->scalars);
    define_value(translator, word(translator, words, 2), (struct spirv_value){type, scalars});
    return true;
}
