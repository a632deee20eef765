/* A program in another language may hold a whole shader in a string, so the first sign decides. */
#include "input/text/language.h"

#include "input/text/lexer.h"

/* GLSL reserves the first three. */
static const char *const foreign_words[] = {
    "class", "namespace", "using", "cbuffer", "numthreads", "SamplerState", "\"", "`",
};

static bool is_foreign_word(struct token token)
{
    for (size_t i = 0; i < ARRAY_LENGTH(foreign_words); i++)
        if (token_is(token, foreign_words[i]))
            return true;
    return false;
}

/* As in `float4 main() : SV_Target`. */
static bool is_semantic(struct token before, struct token token)
{
    return *before.text == ':' && (!strncmp(token.text, "SV_", 3) || token_is(token, "POSITION") ||
                                   !strncmp(token.text, "TEXCOORD", 8));
}

static bool is_glsl_main(struct token before, struct token token)
{
    if (!token_is(token, "main") || !token_is(before, "void"))
        return false;
    struct token open = token_next(token), close = token_next(open);
    if (token_is(close, "void"))
        close = token_next(close);
    return *open.text == '(' && *close.text == ')';
}

static bool is_glsl_word(struct token token)
{
    return !strncmp(token.text, "gl_", 3) || (token.length == 4 && !strncmp(token.text, "vec", 3));
}

/* Without its NUL bytes, UTF-16 reads as ASCII. Such a shader is then refused, and not passed
 * over. */
static const char *readable_text(const struct text_file *file)
{
    if (!file->failure)
        return file->text;
    char *text = NEW_ARRAY(file->arena, char, file->bytes.size + 1), *end = text;
    for (size_t i = 0; i < file->bytes.size; i++)
        if (file->bytes.data[i] && !(file->bytes.data[i] & 0x80) && file->bytes.data[i] != '\r')
            *end++ = file->bytes.data[i];
    return text;
}

struct text_language text_language_of(struct text_file *file)
{
    if (file->language)
        return *file->language;
    struct text_language language = {0};
    struct token before = {.text = ""};
    bool has_glsl_word = false;
    for (struct token token = token_first(readable_text(file), 1);
         token.length && !language.has_main && !language.is_foreign; token = token_next(token)) {
        if (*token.text == '#' && token.starts_line) {
            language.has_version |=
                token_is_directive(token, "version") || token_begins_versions(token);
            token = token_last_of_line(token);
            continue;
        }
        language.is_foreign =
            !language.has_version && (is_foreign_word(token) || is_semantic(before, token));
        language.has_main = is_glsl_main(before, token);
        has_glsl_word |= is_glsl_word(token);
        before = token;
    }
    language.may_be_glsl = !language.is_foreign && (has_glsl_word || !before.length);
    file->language = arena_copy(file->arena, &language, 1, sizeof language);
    return language;
}
