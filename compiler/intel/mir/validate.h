/* Checks what the back end's passes assume of the machine IR. The hardware's own rules are checked
 * on the finished code, by gen_validate. */
#ifndef INTEL_MIR_VALIDATE_H
#define INTEL_MIR_VALIDATE_H

#include "intel/mir/mir.h"

/* NULL for a shader that is valid in its form; otherwise the first fault. */
const char *mir_validate(const struct mir_shader *machine);

/* The validator's parts. Each refuses at a fault. */
void mir_validate_registers(const struct mir_shader *machine);
_Noreturn void mir_reject(const struct mir_shader *machine, uint32_t at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
