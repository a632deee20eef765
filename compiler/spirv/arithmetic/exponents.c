/* ldexp and frexp, which work on a float's exponent field. A 16-bit float is taken through 32 bits,
 * where none is denormal. Of a 64-bit one, the field is in the high word. */
#include "ir/formulas.h"
#include "spirv/arithmetic/arithmetic.h"

struct format {
    uint32_t bias;
    uint32_t shift; /* Of the exponent field, in its word. */
};

static struct format format_of(enum ir_bit_size size)
{
    return size == IR_64_BIT ? (struct format){1023, 20} : (struct format){127, 23};
}

static ir_ref power_of_two(struct ir_builder *builder, ir_ref exponent, enum ir_bit_size size)
{
    struct format format = format_of(size);
    ir_ref high = ir_binary_imm(
        builder, IR_ISHL, ir_binary_imm(builder, IR_IADD, exponent, format.bias), format.shift);
    return size == IR_64_BIT ? ir_binary(builder, IR_PACK_64, ir_const(builder, 0), high) : high;
}

/* In two steps, since a float can be scaled by more than any one float. */
ir_ref spirv_load_exponent(struct ir_builder *builder, ir_ref x, ir_ref exponent)
{
    enum ir_bit_size size = size_of(builder, x);
    if (size == IR_16_BIT)
        return ir_resize_float(
            builder, spirv_load_exponent(builder, ir_resize_float(builder, x, IR_32_BIT), exponent),
            size);
    int64_t most = 2 * format_of(size).bias;
    if (size_of(builder, exponent) != IR_64_BIT)
        exponent = ir_resize(builder, exponent, IR_32_BIT, true);
    exponent = ir_binary_imm(builder, IR_IMAX, exponent, -most);
    exponent = ir_resize(builder, ir_binary_imm(builder, IR_IMIN, exponent, most), IR_32_BIT, true);
    ir_ref half = ir_binary_imm(builder, IR_ISHR, exponent, 1);
    ir_ref rest = ir_binary(builder, IR_IADD, exponent, ir_unary(builder, IR_INEG, half));
    x = ir_binary_exact(builder, IR_FMUL, x, power_of_two(builder, half, size));
    return ir_binary_exact(builder, IR_FMUL, x, power_of_two(builder, rest, size));
}

static bool keeps_denormals(const struct ir_builder *builder, enum ir_bit_size size)
{
    unsigned modes = ir_float_modes(builder->shader);
    return size == IR_64_BIT ? !(modes & IR_FLUSH_DENORMALS_64) : modes & IR_KEEP_DENORMALS_32;
}

static void split_normal(struct ir_builder *builder, ir_ref x, ir_ref *fraction, ir_ref *exponent)
{
    enum ir_bit_size size = size_of(builder, x);
    struct format format = format_of(size);
    ir_ref is_number = ir_binary_float(builder, IR_FNEU, x, 0), words[2];
    ir_ref *high = &words[spirv_to_words(builder, x, IR_UINT, words) - 1];
    ir_ref field = ir_binary_imm(
        builder, IR_USHR, ir_binary_imm(builder, IR_IAND, *high, ~IR_SIGN_BIT), format.shift);
    *exponent = ir_binary(builder, IR_IAND, ir_binary_imm(builder, IR_IADD, field, 1 - format.bias),
                          is_number);
    ir_ref kept = ir_binary_imm(builder, IR_IAND, *high, IR_SIGN_BIT | ((1u << format.shift) - 1));
    *high =
        ir_bcsel(builder, is_number,
                 ir_binary_imm(builder, IR_IOR, kept, (format.bias - 1) << format.shift), *high);
    *fraction = spirv_from_words(builder, words, IR_UINT, size);
}

void spirv_split_exponent(struct ir_builder *builder, ir_ref x, ir_ref *fraction, ir_ref *exponent)
{
    enum { SCALE = 64 }; /* Makes any denormal normal. */
    enum ir_bit_size size = size_of(builder, x);
    if (size == IR_16_BIT) {
        split_normal(builder, ir_resize_float(builder, x, IR_32_BIT), fraction, exponent);
        *fraction = ir_resize_float(builder, *fraction, size);
    } else if (keeps_denormals(builder, size)) {
        ir_ref is_small = ir_binary_float(builder, IR_FLT, ir_fabs(builder, x), 1);
        is_small = ir_binary(builder, IR_IAND, is_small, ir_binary_float(builder, IR_FNEU, x, 0));
        ir_ref scaled = ir_binary_exact(builder, IR_FMUL, x, ir_sized_float(builder, size, 0x1p64));
        split_normal(builder, ir_bcsel(builder, is_small, scaled, x), fraction, exponent);
        *exponent = ir_binary(builder, IR_IADD, *exponent,
                              ir_binary_imm(builder, IR_IAND, is_small, -SCALE));
    } else {
        split_normal(builder, x, fraction, exponent);
    }
}
