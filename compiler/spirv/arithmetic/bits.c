/* Bit fields and counts of bits. The IR has them for words; a narrow integer is widened, and a wide
 * one is taken as two words or shifted. */
#include "ir/formulas.h"
#include "spirv/arithmetic/arithmetic.h"

/* A search gives -1 if it finds nothing, which an `ior` keeps and which loses as it should. */
ir_ref spirv_count_bits(struct ir_builder *builder, unsigned op, ir_ref a)
{
    if (size_of(builder, a) != IR_64_BIT)
        return ir_unary(builder, op, ir_resize(builder, a, IR_32_BIT, op == IR_IFIND_MSB));
    if (op == IR_IFIND_MSB) {
        a = ir_binary(builder, IR_IXOR, a, ir_binary_imm(builder, IR_ISHR, a, 63));
        op = IR_UFIND_MSB;
    }
    ir_ref words[2];
    spirv_to_words(builder, a, IR_UINT, words);
    ir_ref low = ir_unary(builder, op, words[0]), high = ir_unary(builder, op, words[1]);
    if (op == IR_BIT_COUNT)
        return ir_binary(builder, IR_IADD, low, high);
    return ir_binary(builder, op == IR_FIND_LSB ? IR_UMIN : IR_IMAX, low,
                     ir_binary_imm(builder, IR_IOR, high, 32));
}

ir_ref spirv_reverse_bits(struct ir_builder *builder, ir_ref a)
{
    enum ir_bit_size size = size_of(builder, a);
    ir_ref words[2];
    spirv_to_words(builder, a, IR_UINT, words);
    ir_ref first = ir_unary(builder, IR_BITFIELD_REVERSE, words[0]);
    if (size == IR_64_BIT)
        return ir_binary(builder, IR_PACK_64, ir_unary(builder, IR_BITFIELD_REVERSE, words[1]),
                         first);
    return spirv_part_of_word(builder, first, 4 - bytes_in(size), size);
}

/* The hardware takes five bits of a field's width, so a whole word is a case of its own. */
static ir_ref unless_full_width(struct ir_builder *builder, ir_ref width, ir_ref field,
                                ir_ref whole)
{
    return ir_bcsel(builder, ir_binary_imm(builder, IR_ULT, width, 32), field, whole);
}

/* Likewise, no shift clears all 64 bits. */
static ir_ref unless_empty(struct ir_builder *builder, ir_ref width, ir_ref field)
{
    ir_ref is_empty = ir_binary_imm(builder, IR_IEQ, width, 0);
    return ir_bcsel(builder, is_empty, ir_sized_const(builder, IR_64_BIT, 0), field);
}

ir_ref spirv_extract_bits(struct ir_builder *builder, ir_ref a, ir_ref offset, ir_ref width,
                          bool is_signed)
{
    enum ir_bit_size size = size_of(builder, a);
    if (size == IR_64_BIT) {
        ir_ref above = ir_unary(builder, IR_INEG, ir_binary(builder, IR_IADD, offset, width));
        ir_ref top = spirv_shift_modulo(builder, IR_ISHL, a, above);
        return unless_empty(builder, width,
                            spirv_shift_modulo(builder, is_signed ? IR_ISHR : IR_USHR, top,
                                               ir_unary(builder, IR_INEG, width)));
    }
    ir_ref field = ir_build(builder, is_signed ? IR_IBFE : IR_UBFE,
                            ir_resize(builder, a, IR_32_BIT, false), offset, width);
    return size == IR_32_BIT ? unless_full_width(builder, width, field, a)
                             : ir_resize(builder, field, size, false);
}

ir_ref spirv_insert_bits(struct ir_builder *builder, ir_ref base, ir_ref field, ir_ref offset,
                         ir_ref width)
{
    enum ir_bit_size size = size_of(builder, base);
    if (size == IR_64_BIT) {
        ir_ref ones = ir_sized_const(builder, size, UINT64_MAX);
        ones = spirv_shift_modulo(builder, IR_USHR, ones, ir_unary(builder, IR_INEG, width));
        ir_ref mask =
            spirv_shift_modulo(builder, IR_ISHL, unless_empty(builder, width, ones), offset);
        ir_ref changes =
            ir_binary(builder, IR_IXOR, base, spirv_shift_modulo(builder, IR_ISHL, field, offset));
        return ir_binary(builder, IR_IXOR, base, ir_binary(builder, IR_IAND, changes, mask));
    }
    ir_ref mask = ir_binary(builder, IR_BFM, width, offset);
    ir_ref wide_field = ir_resize(builder, field, IR_32_BIT, false);
    ir_ref merged =
        ir_build(builder, IR_BFI, mask, wide_field, ir_resize(builder, base, IR_32_BIT, false));
    return size == IR_32_BIT ? unless_full_width(builder, width, merged, field)
                             : ir_resize(builder, merged, size, false);
}
