/* The state of parse.c, and its ways of taking a word of the text apart. */
#ifndef INTEL_MIR_PARSER_H
#define INTEL_MIR_PARSER_H

#include "intel/mir/syntax.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

struct parser {
    struct mir_shader *machine;
    const char *name;
    unsigned line;
    char *rest;               /* Of the line, after the word. */
    const char *word;         /* Empty at the end of the line. */
    const char *at;           /* What is left of the word. */
    LIST(const char *) names; /* Of the values that follow the numbered ones. */
    mir_ref first_named;
    LIST(uint8_t) registers;
    LIST(struct gen_inst) native;
    LIST(bool) fills_payload;
    LIST(uint32_t) trip_counts;
};

__attribute__((format(printf, 2, 3))) static inline _Noreturn void fail(const struct parser *parser,
                                                                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_at_line(parser->machine->arena, parser->name, parser->line, format, arguments);
}

static inline _Noreturn void expected(const struct parser *parser, const char *what)
{
    if (!*parser->word)
        fail(parser, "expected %s at the end of the line", what);
    fail(parser, "expected %s in '%.80s'", what, parser->word);
}

static inline void next_word(struct parser *parser)
{
    if (*parser->at)
        fail(parser, "unexpected '%.80s' in '%.80s'", parser->at, parser->word);
    char *word = parser->rest + strspn(parser->rest, " \t\r"), *end = word + strcspn(word, " \t\r");
    parser->rest = end + (*end != '\0');
    *end = '\0';
    parser->at = parser->word = word;
}

static inline bool is_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static inline bool take(struct parser *parser, const char *text)
{
    size_t length = strlen(text);
    if (strncmp(parser->at, text, length) != 0)
        return false;
    parser->at += length;
    return true;
}

static inline void require(struct parser *parser, const char *text)
{
    if (!take(parser, text))
        expected(parser, arena_format(parser->machine->arena, "'%s'", text));
}

/* Takes `name` only if no letter follows. */
static inline bool take_name(struct parser *parser, const char *name)
{
    size_t length = strlen(name);
    return !strncmp(parser->at, name, length) && !is_letter(parser->at[length]) &&
           take(parser, name);
}

/* The index of the name that comes next, or -1. */
static inline int take_one_of(struct parser *parser, const char *const *names, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        if (names[at] && *names[at] && take_name(parser, names[at]))
            return (int)at;
    }
    return -1;
}

static inline unsigned read_one_of(struct parser *parser, const char *const *names, size_t count,
                                   const char *what)
{
    int index = take_one_of(parser, names, count);
    if (index < 0)
        expected(parser, what);
    return (unsigned)index;
}

#define TAKE_ONE_OF(parser, names) take_one_of(parser, names, ARRAY_LENGTH(names))
#define READ_ONE_OF(parser, names, what) read_one_of(parser, names, ARRAY_LENGTH(names), what)

static inline int64_t read_number(struct parser *parser, int64_t least, int64_t greatest)
{
    char *end;
    int64_t number = strtoll(parser->at, &end, strncmp(parser->at, "0x", 2) == 0 ? 16 : 10);
    if (end == parser->at || number < least || number > greatest)
        expected(parser, arena_format(parser->machine->arena, "a number from %lld to %lld",
                                      (long long)least, (long long)greatest));
    parser->at = end;
    return number;
}

/* Each expands to one arm of an if-else chain. */
#define TAKE_FLAG(word, field)   \
    if (take_name(parser, word)) \
        subject->field = true;   \
    else
#define TAKE_NUMBER(word, field, least, greatest)              \
    if (take(parser, word "="))                                \
        subject->field = read_number(parser, least, greatest); \
    else

#endif
