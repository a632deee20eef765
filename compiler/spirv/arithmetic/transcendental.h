/* The functions of one or two floats that the hardware lacks. */
#ifndef SPIRV_ARITHMETIC_TRANSCENDENTAL_H
#define SPIRV_ARITHMETIC_TRANSCENDENTAL_H

#include "ir/formulas.h"

#include <spirv/unified1/GLSL.std.450.h>

/* From GLSLstd450Tan to GLSLstd450Atan2, and Exp and Log. */
ir_ref spirv_build_transcendental(struct ir_builder *builder, enum GLSLstd450 function,
                                  const ir_ref *x);

#endif
