/* Counts the mentions of variables in a walk over preprocessed GLSL, to tell which stretches of it
 * may be constant expressions. Names are told apart by their hashes and not by scope, so a variable
 * may be missed. A constant is counted only if its type is declared along with it. */
#ifndef INPUT_GLSL_VARIABLES_H
#define INPUT_GLSL_VARIABLES_H

#include "input/glsl/token.h"
#include "support/arena.h"

struct glsl_variable_count {
    uint8_t *kinds;              /* By the hash of a name. */
    bool in_constant;            /* The latest token is within the declaration of a constant. */
    uint32_t variables, lengths; /* Mentions so far, and calls of `.length()`. */
};

struct glsl_variable_count glsl_start_counting_variables(struct arena *arena);
void glsl_count_variable(struct glsl_variable_count *count, struct token before,
                         struct token token);

/* Whether the text between two states of a count may be a constant expression. */
bool glsl_may_be_constant(const struct glsl_variable_count *start,
                          const struct glsl_variable_count *end);

#endif
