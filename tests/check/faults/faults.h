/* Faults that scripts/plant_faults.py plants in a scratch copy of the compiler. Each spoils one
 * instruction of a program, which is harder to find than a fault in all of them. */
#ifndef TESTS_CHECK_FAULTS_FAULTS_H
#define TESTS_CHECK_FAULTS_FAULTS_H

#include "intel/isa/code.h"
#include "ir/ir.h"

/* Exactly one function is set. It spoils the instruction and returns true, or leaves one that does
 * not suit it alone. */
struct fault {
    const char *kind;
    const char *opcodes; /* The names of those that it is planted in, each a fault of its own. */
    bool (*in_ir)(struct ir_shader *shader, ir_ref at);
    bool (*in_code)(struct gen_program program, uint32_t at);
};

/* Each ends with a row of zeros. */
extern const struct fault faults[], modern_faults[];

/* Swaps a source with the next, unless that would change nothing. */
bool fault_swap_sources(ir_ref *sources, unsigned first);

/* Gives the users of an instruction its first source instead. */
bool fault_skip_operation(struct ir_shader *shader, ir_ref at);

#endif
