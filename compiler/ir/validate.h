/* Checks every promise that ir.h, opcodes.h and operands.h make, in linear time. */
#ifndef IR_VALIDATE_H
#define IR_VALIDATE_H

#include "ir/features.h"
#include "ir/ir.h"

/* NULL, or the first fault, as in "FS: `%9 = fneg %4`: %4 is out of scope". */
const char *ir_validate_shader(struct arena *arena, const struct ir_shader *shader);

/* The same for the program's resources, its symbols and all its shaders. */
const char *ir_validate_program(struct arena *arena, const struct ir_program *program);

struct ir_fault {
    const char *message; /* NULL if there is no fault. It does not say where the fault is. */
    enum { IR_FAULT_IN_PROGRAM, IR_FAULT_IN_RESOURCE, IR_FAULT_IN_SYMBOL, IR_FAULT_IN_SHADER } part;
    enum stage stage;
    uint32_t number; /* Of the resource, symbol or instruction. */
};

/* The same again, for a caller that knows where each part of the program was written. */
struct ir_fault ir_find_fault(struct arena *arena, const struct ir_program *program);

/* What else a valid program needs to be compiled: stages that go together, and settings that are
 * complete and within the GPU's limits. */
struct ir_fault ir_find_settings_fault(struct arena *arena, const struct ir_features *features,
                                       const struct ir_program *program);

#endif
