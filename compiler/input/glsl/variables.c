/* Tells the names of variables from those of constants, types and built-in functions. */
#include "input/glsl/variables.h"

#include <ctype.h>
#include <xxhash.h>

enum { NAME_BUCKETS = 1 << 16 };
enum { NAME_OF_CONSTANT = 1, NAME_OF_FUNCTION = 2 };

struct glsl_variable_count glsl_start_counting_variables(struct arena *arena)
{
    return (struct glsl_variable_count){.kinds = NEW_ARRAY(arena, uint8_t, NAME_BUCKETS)};
}

static bool is_built_in_constant(struct token word)
{
    return token_is(word, "true") || token_is(word, "false") ||
           token_is(word, "gl_WorkGroupSize") || !strncmp(word.text, "gl_Max", strlen("gl_Max")) ||
           !strncmp(word.text, "gl_Min", strlen("gl_Min"));
}

void glsl_count_variable(struct glsl_variable_count *count, struct token before, struct token token)
{
    count->in_constant = token_is_in_constant(count->in_constant, token);
    if (!token_is_word(token) || isdigit((unsigned char)*token.text))
        return;
    if (*before.text == '.') {
        count->lengths += token_is(token, "length");
        return;
    }
    struct token after = token_next(token);
    while (*after.text == '[')
        after = token_next(token_closing_bracket(after));
    uint8_t *kind = &count->kinds[XXH3_64bits(token.text, token.length) % NAME_BUCKETS];
    if (count->in_constant && *after.text == '=' && after.text[1] != '=')
        *kind |= NAME_OF_CONSTANT;
    if (*after.text == '(' && token_is_type(before))
        *kind |= NAME_OF_FUNCTION;
    /* A call of the user's own function is never constant. */
    if (*after.text == '(')
        count->variables += *kind == NAME_OF_FUNCTION;
    else
        count->variables += !(*kind & NAME_OF_CONSTANT) && !is_built_in_constant(token);
}

/* The length of a variable is constant. */
bool glsl_may_be_constant(const struct glsl_variable_count *start,
                          const struct glsl_variable_count *end)
{
    return start->variables == end->variables || start->lengths < end->lengths;
}
