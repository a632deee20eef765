/* The tokens of a directive. Unlike the rest of GLSL, it may hold a string. */
#ifndef INPUT_TEXT_LEXER_H
#define INPUT_TEXT_LEXER_H

#include "input/glsl/token.h"
#include "input/text/file.h"

/* Makes one token of all from its first character to `closing`, if the line has that. */
static inline struct token token_enclosed(struct token token, char closing)
{
    const char *end = token.text + 1 + strcspn(token.text + 1, (char[]){closing, '\n', '\0'});
    if (*end == closing)
        token.length = (size_t)(end + 1 - token.text);
    return token;
}

static inline struct token token_with_string(struct token token)
{
    return *token.text == '"' ? token_enclosed(token, '"') : token;
}

static inline struct text_span token_span(struct token token)
{
    return (struct text_span){token.text, token.text + token.length};
}

/* The first token of a span, or an empty one at its end. */
static inline struct token token_in(struct text_span span)
{
    struct token none = {.text = span.end};
    struct token token = span.start < span.end ? token_first(span.start, 1) : none;
    return token.text < span.end ? token_with_string(token) : none;
}

/* The same, and moves the span's start past it. */
static inline struct token token_take(struct text_span *span)
{
    struct token token = token_in(*span);
    span->start = token.text + token.length;
    return token;
}

static inline bool token_is_sign(struct token token, char sign)
{
    return token.length == 1 && *token.text == sign;
}

/* Godot lists its sets of macros under `#[versions]`, as strings, up to the next directive. */
static inline bool token_begins_versions(struct token hash)
{
    struct token bracket = token_next(hash);
    return token_is_sign(bracket, '[') && token_is(token_next(bracket), "versions");
}

#endif
