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
