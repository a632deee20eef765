/* What the text of a shader leaves out: the exact order of its instructions. The text gives no
 * place to constants, components and nops, and may sort floating values and commutative sources.
 * None of that changes a shader's meaning, but passes and the back end break ties by it. */
#ifndef IR_ORDER_H
#define IR_ORDER_H

#include "ir/text.h"

/* Prints, as words on the current line, the order that `ir_print_shader` with `options` loses. */
void ir_print_order(struct arena *arena, FILE *file, const struct ir_shader *shader,
                    unsigned options);

/* Puts a shader that was just parsed, and its part of `map`, in that order. `words` is consumed.
 * They can only move what the text says, never change it: if they do not fit the text, this
 * returns false and changes nothing. */
bool ir_apply_order(struct arena *arena, struct ir_shader *shader, struct ir_source_map *map,
                    char *words);

#endif
