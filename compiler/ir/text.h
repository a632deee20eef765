/* The IR as text, for people and for tests. docs/ir.md describes the form. */
#ifndef IR_TEXT_H
#define IR_TEXT_H

#include "ir/ir.h"

#include <stdio.h>

enum ir_print_option {
    /* Numbers values in the order of their lines, not by their place in the array, so that
     * programs which differ only in nops and in where their constants stand print alike. */
    IR_PRINT_RENUMBERED = 1 << 0,
};

/* Settings, resources, symbols and every shader. The IR need not be valid. */
void ir_print_program(FILE *file, const struct ir_program *program, unsigned options);

/* One shader with its variables. */
void ir_print_shader(FILE *file, const struct ir_shader *shader, unsigned options);

/* One instruction, as in `%7 = fadd %5, 1.0`. */
char *ir_format_inst(struct arena *arena, const struct ir_shader *shader, ir_ref at);

/* Takes the instructions as they are written: nothing is folded, merged or validated. A mistake
 * is refused as `name:line: ...`, where the text begins at line `first_line`. */
struct ir_program *ir_parse(struct arena *arena, const char *name, unsigned first_line,
                            const char *text);

#endif
