/* Checks every promise that ir.h, opcodes.h and operands.h make, in linear time. */
#ifndef IR_VALIDATE_H
#define IR_VALIDATE_H

#include "ir/ir.h"

/* NULL, or the first fault, as in "FS: `%9 = fneg %4`: %4 is out of scope". */
const char *ir_validate_shader(struct arena *arena, const struct ir_shader *shader);

/* The same for the program's resources, its symbols and all its shaders. */
const char *ir_validate_program(struct arena *arena, const struct ir_program *program);

#endif
