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

struct token first_token(const char *text, uint32_t line)
{
    return scan(text, line, true);
}

struct token next_token(struct token token)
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

bool token_is_directive(struct token token, const char *name)
{
    return *token.text == '#' && token.starts_line && token_is(next_token(token), name);
}
