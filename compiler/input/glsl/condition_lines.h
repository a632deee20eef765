/* glslang 12 states no line for an `if` or a `switch` on a plain variable, so its comparisons and
 * branches would count at the statement before it. Such a statement is found in the text by its
 * variable's name, and by lying between the lines that are stated around it. */
#ifndef INPUT_GLSL_CONDITION_LINES_H
#define INPUT_GLSL_CONDITION_LINES_H

#include "input/input.h"

struct glsl_conditions {
    struct glsl_condition *items;
    uint32_t count, capacity;
};

/* Adds those of a text whose line N is called N + `line_shift`. */
void glsl_find_conditions(struct arena *arena, const char *text, int32_t line_shift,
                          struct glsl_conditions *conditions);

/* The id of the variable that a selection tests, if it starts at this instruction of a block, or
 * else 0. */
uint32_t glsl_tested_variable(const uint32_t *instruction);

/* Takes the first statement that tests `variable` between two lines, and gives its line, or 0. */
uint32_t glsl_take_condition(struct glsl_conditions *conditions, const char *variable,
                             uint32_t first, uint32_t last);

/* Adds their lines to a module that glslang has just made. */
void glsl_mark_conditions(struct arena *arena, struct glsl_conditions *conditions,
                          struct input_stage *module);

#endif
