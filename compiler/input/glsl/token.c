/* Just enough of a GLSL lexer to find words and brackets. */
#include "input/glsl/token.h"

#include <string.h>

static bool in_word(char character)
{
    return (unsigned)((character | 0x20) - 'a') < 26 || (unsigned)(character - '0') < 10 ||
           character == '_';
}

static struct token scan(const char *at, uint32_t line, bool starts_line)
{
    for (;; at++) {
        if (*at == '\n') {
            line++;
            starts_line = true;
        } else if (at[0] == '\\' && at[1] == '\n') {
            line++;
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n') - 1;
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/'); at++)
                line += *at == '\n';
            at += *at ? 1 : -1;
        } else if (*at != ' ' && *at != '\t' && *at != '\f' && *at != '\v') {
            break;
        }
    }
    size_t length = 0;
    while (in_word(at[length]))
        length++;
    return (struct token){at, length ? length : *at != '\0', line, starts_line};
}

struct token token_first(const char *text, uint32_t line)
{
    return scan(text, line, true);
}

struct token token_next(struct token token)
{
    return scan(token.text + token.length, token.line, false);
}

bool token_is(struct token token, const char *word)
{
    return *token.text == *word && !strncmp(token.text, word, token.length) && !word[token.length];
}

bool token_is_word(struct token token)
{
    return in_word(*token.text);
}

bool token_equal(struct token a, struct token b)
{
    return a.length == b.length && !memcmp(a.text, b.text, a.length);
}

bool token_is_type(struct token token)
{
    if (token_is(token, "return") || token_is(token, "else") || token_is(token, "case") ||
        token_is(token, "do"))
        return false;
    return token_is_word(token) || *token.text == ']';
}

bool token_is_assignment(struct token token)
{
    const char *at = token.text;
    return *at == '=' && at[1] != '=' && !strchr("=!", at[-1]) &&
           (!strchr("<>", at[-1]) || at[-2] == at[-1]);
}

int token_bracket_step(struct token token)
{
    return token.length
               ? (strchr("([{", *token.text) != NULL) - (strchr(")]}", *token.text) != NULL)
               : 0;
}

struct token token_closing_bracket(struct token open)
{
    for (int depth = 1; depth && open.length; depth += token_bracket_step(open))
        open = token_next(open);
    return open;
}

struct token token_last_of_line(struct token token)
{
    for (struct token next; (next = token_next(token)).length && !next.starts_line;)
        token = next;
    return token;
}

/* A function's body ends what a `const` parameter began. */
bool token_is_in_constant(bool was_in_constant, struct token token)
{
    if (*token.text == ';' ||
        (was_in_constant && *token.text == ')' && *token_next(token).text == '{'))
        return false;
    return was_in_constant || token_is(token, "const");
}

bool token_is_directive(struct token token, const char *name)
{
    return *token.text == '#' && token.starts_line && token_is(token_next(token), name);
}
