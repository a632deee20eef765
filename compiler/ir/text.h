/* The IR as text, for people and for tests. docs/ir.md describes the form. */
#ifndef IR_TEXT_H
#define IR_TEXT_H

#include "ir/ir.h"

#include <stdio.h>

enum ir_print_option {
    /* For comparing: floating values come first, sorted; values are numbered by their lines and
     * not by their place in the array; commutative sources are in the order of those numbers. */
    IR_PRINT_RENUMBERED = 1 << 0,
};

/* Settings, resources, symbols and every shader. The IR need not be valid. */
void ir_print_program(FILE *file, const struct ir_program *program, unsigned options);

/* One shader with its variables. */
void ir_print_shader(FILE *file, const struct ir_shader *shader, unsigned options);

/* A constant as it would stand in a source of that type. Returns `text`. */
enum { IR_CONSTANT_TEXT_SIZE = 24 };
char *ir_format_constant(char text[IR_CONSTANT_TEXT_SIZE], uint32_t bits, enum ir_type type);

/* One instruction, as in `%7 = fadd %5, 1.0`. */
char *ir_format_inst(struct arena *arena, const struct ir_shader *shader, ir_ref at);

/* Takes the instructions as they are written: nothing is folded or validated. A mistake
 * is refused as `name:line: ...`, where the text begins at line `first_line`. */
struct ir_program *ir_parse(struct arena *arena, const char *name, unsigned first_line,
                            const char *text);

#endif
