/* The IR as text, for people and for tests. docs/contributor/ir.md describes the form. */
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

/* The same without the shaders. */
void ir_print_declarations(FILE *file, const struct ir_program *program);

/* One shader with its variables. */
void ir_print_shader(FILE *file, const struct ir_shader *shader, unsigned options);

/* An instruction line of the text. */
struct ir_line {
    ir_ref at;
    bool swapped; /* Its first two sources are printed the other way round. */
};

/* The lines that `ir_print_shader` prints with these options. Returns how many there are. */
uint32_t ir_list_lines(struct arena *arena, const struct ir_shader *shader, unsigned options,
                       struct ir_line **lines);

/* A constant as it would stand in a source of that type. Returns `text`. */
enum { IR_CONSTANT_TEXT_SIZE = 32 };
char *ir_format_constant(char text[IR_CONSTANT_TEXT_SIZE], uint32_t bits, enum ir_type type);

/* The same at any size. One other than 32 bits follows a colon, as in `1.5:16`. */
char *ir_format_sized_constant(char text[IR_CONSTANT_TEXT_SIZE], enum ir_bit_size size,
                               uint64_t bits, enum ir_type type);

/* The names of a vector's components. The last is a sparse texture's residency. */
#define IR_COMPONENT_LETTERS "xyzws"

/* One instruction, as in `%7 = fadd %5, 1.0`. */
char *ir_format_inst(struct arena *arena, const struct ir_shader *shader, ir_ref at);

/* Takes the instructions as they are written: nothing is folded or validated. A mistake
 * is refused as `name:line: ...`, where the text begins at line `first_line`. */
struct ir_program *ir_parse(struct arena *arena, const char *name, unsigned first_line,
                            const char *text);

/* Where an instruction was written. The line is 0 for one that stands inside another's line. */
struct ir_origin {
    uint32_t line;
    const char *name; /* With its `%`, or NULL. */
};

/* The line of everything in a parsed program, for error messages. */
struct ir_source_map {
    uint32_t shader_lines[STAGE_COUNT];
    LIST(uint32_t) resource_lines, symbol_lines;
    LIST(struct ir_origin) origins[STAGE_COUNT]; /* By instruction. */
};

struct ir_program *ir_parse_with_map(struct arena *arena, const char *name, unsigned first_line,
                                     const char *text, struct ir_source_map *map);

#endif
