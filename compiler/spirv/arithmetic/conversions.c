/* Conversions between numbers of any type and size, and between integers and device addresses. */
#include "ir/formulas.h"
#include "spirv/arithmetic/arithmetic.h"

static ir_ref to_integer(struct ir_builder *builder, ir_ref a, enum ir_bit_size size,
                         bool is_signed)
{
    if (size == IR_64_BIT)
        return ir_unary(builder, is_signed ? IR_F2I64 : IR_F2U64, a);
    return ir_resize(builder, ir_unary(builder, is_signed ? IR_F2I : IR_F2U, a), size, false);
}

static ir_ref from_integer(struct ir_builder *builder, ir_ref a, enum ir_bit_size size,
                           bool is_signed)
{
    unsigned op = size == IR_64_BIT   ? (is_signed ? IR_I2F64 : IR_U2F64)
                  : size == IR_16_BIT ? (is_signed ? IR_I2F16 : IR_U2F16)
                                      : (is_signed ? IR_I2F : IR_U2F);
    return ir_unary(builder, op, a);
}

/* Vulkan allows the decoration only on a conversion to 16 bits, and only these two modes. */
static ir_ref round_as_decorated(struct spirv_translator *translator, ir_ref a,
                                 enum ir_bit_size size, uint32_t rounding)
{
    struct ir_builder *builder = &translator->builder;
    if (rounding == ABSENT || ir_bits(size) >= ir_bits(size_of(builder, a)))
        return ir_resize_float(builder, a, size);
    if (size != IR_16_BIT || rounding > SpvFPRoundingModeRTZ)
        spirv_unsupported(translator, "rounding modes other than RTE and RTZ to 16 bits");
    return ir_unary(builder, rounding == SpvFPRoundingModeRTZ ? IR_F2F16_RTZ : IR_F2F16_RTNE, a);
}

static ir_ref convert(struct spirv_translator *translator, spirv_instruction words, ir_ref a,
                      enum ir_bit_size size)
{
    struct ir_builder *builder = &translator->builder;
    uint32_t opcode = opcode_of(words);
    switch (opcode) {
    case SpvOpConvertFToU:
    case SpvOpConvertFToS: return to_integer(builder, a, size, opcode == SpvOpConvertFToS);
    case SpvOpConvertUToF:
    case SpvOpConvertSToF: return from_integer(builder, a, size, opcode == SpvOpConvertSToF);
    case SpvOpFConvert:
        return round_as_decorated(translator, a, size,
                                  spirv_decorations_of(translator, words[2], NULL, 0).rounding);
    default: return ir_resize(builder, a, size, opcode == SpvOpSConvert);
    }
}

bool spirv_translate_conversion(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t opcode = opcode_of(words);
    if ((opcode < SpvOpConvertFToU || opcode > SpvOpFConvert) && opcode != SpvOpConvertPtrToU &&
        opcode != SpvOpConvertUToPtr)
        return false;
    const struct spirv_type *type = result_type(translator, words);
    const ir_ref *from = scalars_of(translator, words, 3, type->scalars);
    ir_ref *results = spirv_define_result(translator, words);
    for (uint32_t at = 0; at < type->scalars; at++)
        results[at] = convert(translator, words, from[at], type->bit_size);
    return true;
}
