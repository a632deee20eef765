/* Just enough of a GLSL lexer to find words and brackets. */
#ifndef INPUT_GLSL_TOKEN_H
#define INPUT_GLSL_TOKEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A run of letters, digits and underscores, or any one other character. */
struct token {
    const char *text;
    size_t length; /* 0 at the end of the text. */
    uint32_t line;
    bool starts_line;
};

/* The first token of a text that ends in NUL. Comments are skipped. */
struct token first_token(const char *text, uint32_t line);
struct token next_token(struct token token);

bool token_is(struct token token, const char *word);
bool token_is_word(struct token token);

/* Whether the token is the "#" of this directive. */
bool token_is_directive(struct token token, const char *name);

#endif
