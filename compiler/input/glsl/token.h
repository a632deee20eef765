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
struct token token_first(const char *text, uint32_t line);
struct token token_next(struct token token);

bool token_is(struct token token, const char *word);
bool token_is_word(struct token token);

bool token_equal(struct token a, struct token b);

/* Whether the token can end a type, so that a name after it is being declared. */
bool token_is_type(struct token token);

/* Whether the token is the "=" of an assignment or initialiser, and not part of a comparison. It
 * must not be among the first two characters of the text. */
bool token_is_assignment(struct token token);

/* 1 for an opening bracket of any kind, -1 for a closing one, or 0. */
int token_bracket_step(struct token token);

/* The bracket that closes this one, or the end of the text. */
struct token token_closing_bracket(struct token open);

struct token token_last_of_line(struct token token);

/* Whether a token is within the declaration of a constant, given whether the one before it was. */
bool token_is_in_constant(bool was_in_constant, struct token token);

/* Whether the token is the "#" of this directive. */
bool token_is_directive(struct token token, const char *name);

#endif
