/* Arithmetic on scalars, vectors and matrices, and which of it must be exact. */
#ifndef SPIRV_ARITHMETIC_ARITHMETIC_H
#define SPIRV_ARITHMETIC_ARITHMETIC_H

#include "spirv/module/module.h"

/* The operands of an operation on each component. A scalar serves them all. */
struct spirv_operands {
    uint32_t count;
    const ir_ref *scalars[4];
    uint32_t steps[4];
};

/* arithmetic.c. The first returns false if the instruction is of another kind. */
bool spirv_translate_arithmetic(struct spirv_translator *translator, spirv_instruction words);
void spirv_read_operands(struct spirv_translator *translator, spirv_instruction words,
                         uint32_t first, uint32_t count, uint32_t components,
                         struct spirv_operands *operands);

/* conversions.c, and integers.c for dot products and Intel's functions. Each returns false if the
 * instruction is of another kind. */
bool spirv_translate_conversion(struct spirv_translator *translator, spirv_instruction words);
bool spirv_translate_integer_function(struct spirv_translator *translator, spirv_instruction words);

/* bits.c. The IR has these for words alone; they take an integer of any size. `op` is bit_count,
 * find_lsb, ufind_msb or ifind_msb, and its result is a word. So are `offset` and `width`. */
ir_ref spirv_count_bits(struct ir_builder *builder, unsigned op, ir_ref a);
ir_ref spirv_reverse_bits(struct ir_builder *builder, ir_ref a);
ir_ref spirv_extract_bits(struct ir_builder *builder, ir_ref a, ir_ref offset, ir_ref width,
                          bool is_signed);
ir_ref spirv_insert_bits(struct ir_builder *builder, ir_ref base, ir_ref field, ir_ref offset,
                         ir_ref width);

/* exponents.c */
ir_ref spirv_load_exponent(struct ir_builder *builder, ir_ref x, ir_ref exponent);
/* The exponent is a word. */
void spirv_split_exponent(struct ir_builder *builder, ir_ref x, ir_ref *fraction, ir_ref *exponent);

/* subgroups.c. It returns false if the instruction is of another kind. */
bool spirv_translate_subgroup(struct spirv_translator *translator, spirv_instruction words);

/* extended.c */
void spirv_translate_extended(struct spirv_translator *translator, spirv_instruction words);

/* matrices.c */
void spirv_translate_product(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_transpose(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_inverse(struct spirv_translator *translator, spirv_instruction words,
                             bool only_determinant);

/* invariance.c. It runs on the finished shader. */
void spirv_mark_invariants(struct spirv_translator *translator);

static inline void take_component(const struct spirv_operands *operands, uint32_t which,
                                  ir_ref *scalars)
{
    for (uint32_t at = 0; at < operands->count; at++)
        scalars[at] = operands->scalars[at][(size_t)which * operands->steps[at]];
}

#endif
