/* Integer dot products, and the functions of SPV_INTEL_shader_integer_functions2. */
#include "ir/formulas.h"
#include "spirv/arithmetic/arithmetic.h"

static ir_ref dot_of_vectors(struct ir_builder *builder, struct spirv_value first,
                             const ir_ref *second, enum ir_bit_size size, const bool is_signed[2])
{
    ir_ref sum = IR_NONE;
    for (uint32_t at = 0; at < first.type->scalars; at++) {
        ir_ref a = ir_resize(builder, first.scalars[at], size, is_signed[0]);
        ir_ref term =
            ir_binary(builder, IR_IMUL, a, ir_resize(builder, second[at], size, is_signed[1]));
        sum = at ? ir_binary(builder, IR_IADD, sum, term) : term;
    }
    return sum;
}

/* The opcodes go signed, unsigned, mixed, and then the same with a saturating accumulator. */
static void translate_dot(struct spirv_translator *translator, spirv_instruction words)
{
    static const uint8_t packed[] = {IR_SDOT_4X8_IADD, IR_UDOT_4X8_UADD, IR_SUDOT_4X8_IADD};
    struct ir_builder *builder = &translator->builder;
    unsigned kind = (opcode_of(words) - SpvOpSDot) % 3;
    const bool is_signed[2] = {kind != 1, kind == 0};
    const struct spirv_type *type = result_type(translator, words);
    struct spirv_value first = operand(translator, words, 3);
    require(translator, type->scalars == 1 && first.type->scalars,
            "a dot product has the wrong type");
    const ir_ref *second = scalars_of(translator, words, 4, first.type->scalars);
    ir_ref sum;
    if (first.type->kind == TYPE_SCALAR) {
        sum = ir_build(builder, packed[kind], *first.scalars, *second, ir_const(builder, 0));
        sum = ir_resize(builder, sum, type->bit_size, is_signed[0]);
    } else {
        sum = dot_of_vectors(builder, first, second, type->bit_size, is_signed);
    }
    if (opcode_of(words) >= SpvOpSDotAccSat)
        sum = ir_binary(builder, is_signed[0] ? IR_IADD_SAT : IR_UADD_SAT, sum,
                        scalar_of(translator, words, 5));
    *spirv_define_result(translator, words) = sum;
}

static ir_ref subtract(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_binary(builder, IR_IADD, a, ir_unary(builder, IR_INEG, b));
}

static ir_ref distance(struct ir_builder *builder, bool is_signed, ir_ref a, ir_ref b)
{
    ir_ref greater = ir_binary(builder, is_signed ? IR_IMAX : IR_UMAX, a, b);
    return subtract(builder, greater, ir_binary(builder, is_signed ? IR_IMIN : IR_UMIN, a, b));
}

/* The bits that both have count whole, and those that only one has count half. */
static ir_ref average(struct ir_builder *builder, bool is_signed, bool rounds_up, ir_ref a,
                      ir_ref b)
{
    ir_ref half =
        ir_binary_imm(builder, is_signed ? IR_ISHR : IR_USHR, ir_binary(builder, IR_IXOR, a, b), 1);
    return rounds_up ? subtract(builder, ir_binary(builder, IR_IOR, a, b), half)
                     : ir_binary(builder, IR_IADD, ir_binary(builder, IR_IAND, a, b), half);
}

static ir_ref integer_function(struct ir_builder *builder, uint32_t opcode, ir_ref a, ir_ref b)
{
    enum ir_bit_size size = size_of(builder, a);
    ir_ref part;
    switch (opcode) {
    case SpvOpUCountLeadingZerosINTEL:
        part = ir_unary(builder, IR_INEG, spirv_count_bits(builder, IR_UFIND_MSB, a));
        return ir_binary_imm(builder, IR_IADD, part, ir_bits(size) - 1);
    case SpvOpUCountTrailingZerosINTEL:
        return ir_binary_imm(builder, IR_UMIN, spirv_count_bits(builder, IR_FIND_LSB, a),
                             ir_bits(size));
    case SpvOpAbsISubINTEL:
    case SpvOpAbsUSubINTEL: return distance(builder, opcode == SpvOpAbsISubINTEL, a, b);
    case SpvOpIAddSatINTEL: return ir_binary(builder, IR_IADD_SAT, a, b);
    case SpvOpUAddSatINTEL: return ir_binary(builder, IR_UADD_SAT, a, b);
    case SpvOpIAverageINTEL:
    case SpvOpUAverageINTEL: return average(builder, opcode == SpvOpIAverageINTEL, false, a, b);
    case SpvOpIAverageRoundedINTEL:
    case SpvOpUAverageRoundedINTEL:
        return average(builder, opcode == SpvOpIAverageRoundedINTEL, true, a, b);
    /* ~a + b is ~(a - b), and the complement maps each limit to the other. */
    case SpvOpISubSatINTEL:
    case SpvOpUSubSatINTEL:
        return ir_inot(builder,
                       ir_binary(builder, opcode == SpvOpISubSatINTEL ? IR_IADD_SAT : IR_UADD_SAT,
                                 ir_inot(builder, a), b));
    default:
        part = ir_resize(builder, b, IR_16_BIT, false);
        return ir_binary(builder, IR_IMUL, a,
                         ir_resize(builder, part, size, opcode == SpvOpIMul32x16INTEL));
    }
}

bool spirv_translate_integer_function(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    uint32_t opcode = opcode_of(words);
    if (opcode >= SpvOpSDot && opcode <= SpvOpSUDotAccSat) {
        translate_dot(translator, words);
        return true;
    }
    if (opcode < SpvOpUCountLeadingZerosINTEL || opcode > SpvOpUMul32x16INTEL)
        return false;
    const struct spirv_type *type = result_type(translator, words);
    struct spirv_operands operands;
    spirv_read_operands(translator, words, 3, opcode <= SpvOpUCountTrailingZerosINTEL ? 1 : 2,
                        type->scalars, &operands);
    ir_ref *results = spirv_define_result(translator, words), x[2] = {0};
    for (uint32_t at = 0; at < type->scalars; at++) {
        take_component(&operands, at, x);
        results[at] = ir_resize(builder, integer_function(builder, opcode, x[0], x[1]),
                                type->bit_size, false);
    }
    return true;
}
