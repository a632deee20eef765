/* Reads the text of rules into terms, by precedence climbing. A rule may go on over several lines;
 * the next one starts on a line of its own. */
#include "rules/syntax.h"

#include <stdarg.h>
#include <stdio.h>

enum { SHOWN_AROUND_ERROR = 300 };

static const struct symbol {
    char spelling[3];
    uint8_t precedence;
} symbols[TOKEN_END + 1] = {
#define X(constant, spelling, precedence) {spelling, precedence},
    RULE_SYMBOLS(X)
#undef X
};

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void rule_reject(const struct rule_reader *reader, const char *place, const char *format, ...)
{
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    const char *start = reader->text;
    uint32_t line = 1, column = 1;
    for (const char *at = reader->text; at < place; at++) {
        column += !continues_character(*at);
        if (*at == '\n') {
            start = at + 1;
            line++;
            column = 1;
        }
    }
    char shown[2 * SHOWN_AROUND_ERROR + 1], indent[SHOWN_AROUND_ERROR + 1];
    int length = 0, width = 0;
    for (const char *at = place - MIN(place - start, SHOWN_AROUND_ERROR);
         at < reader->end && *at != '\n' && at - place < SHOWN_AROUND_ERROR; at++) {
        shown[length++] = (unsigned char)*at < ' ' ? ' ' : *at;
        if (at < place && !continues_character(*at))
            indent[width++] = ' ';
    }
    refuse(reader->arena, "%s:%u:%u: %s\n%.*s\n%.*s^", reader->path, line, column, cause, length,
           shown, width, indent);
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_word_character(char character)
{
    return (unsigned)((character | 0x20) - 'a') < 26 || is_digit(character) || character == '_';
}

/* Takes all that could be meant as one number; its meaning is checked when its type is known. */
static const char *end_of_number(const char *at)
{
    char exponent = at[0] == '0' && (at[1] | 0x20) == 'x' ? 'p' : 'e';
    while (is_word_character(*at) || *at == '.' ||
           ((*at == '-' || *at == '+') && (at[-1] | 0x20) == exponent && is_digit(at[1])))
        at++;
    return at;
}

static const char *skip_space(struct rule_reader *reader, const char *at)
{
    for (;; at++) {
        while (*at == ' ')
            at++;
        if (*at == '#') {
            const char *newline = memchr(at, '\n', reader->end - at);
            at = newline ? newline : reader->end;
        }
        if (*at != '\n' && *at != '\t' && *at != '\r')
            return at;
        reader->line += *at == '\n';
    }
}

static unsigned find_symbol(const struct rule_reader *reader, const char *at)
{
    for (unsigned kind = 0; kind < TOKEN_NAME; kind++) {
        const char *spelling = symbols[kind].spelling;
        if (spelling[0] == at[0] && (!spelling[1] || spelling[1] == at[1]))
            return kind;
    }
    if (*at == '=')
        rule_reject(reader, at, "a single `=`: equality is `==`, and the arrow is `->`");
    if (*at > ' ' && *at < 0x7f)
        rule_reject(reader, at, "unexpected `%c`", *at);
    rule_reject(reader, at, "unexpected byte 0x%02x: rules are plain ASCII", (unsigned char)*at);
}

static struct rule_token take(struct rule_reader *reader)
{
    struct rule_token taken = reader->token;
    uint32_t line = reader->line, kind;
    reader->consumed = taken.start + taken.length;
    const char *start = skip_space(reader, reader->consumed), *end = start;
    if (start == reader->end) {
        kind = TOKEN_END;
    } else if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
        kind = TOKEN_NUMBER;
        end = end_of_number(start);
    } else if (is_word_character(*start)) {
        kind = TOKEN_NAME;
        while (is_word_character(*end))
            end++;
    } else {
        kind = find_symbol(reader, start);
        end += symbols[kind].spelling[1] ? 2 : 1;
    }
    reader->token = (struct rule_token){start, end - start, kind, reader->line != line};
    return taken;
}

static bool accept(struct rule_reader *reader, enum rule_token_kind kind)
{
    if (reader->token.kind != kind)
        return false;
    take(reader);
    return true;
}

/* What is missing at the end of a line is pointed at there, not on the next. */
static _Noreturn void reject_token(const struct rule_reader *reader, const char *expected)
{
    if (reader->token.kind == TOKEN_END || reader->token.starts_line)
        rule_reject(reader, reader->consumed, "expected %s", expected);
    rule_reject(reader, reader->token.start, "expected %s, not `%.*s`", expected,
                TOKEN_TEXT(reader->token));
}

static void expect(struct rule_reader *reader, enum rule_token_kind kind, const char *expected)
{
    if (!accept(reader, kind))
        reject_token(reader, expected);
}

void rule_reader_start(struct rule_reader *reader, struct arena *arena, const char *path,
                       const char *text, size_t length)
{
    size_t byte_order_mark = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
    reader->arena = arena;
    reader->path = path;
    reader->text = text + byte_order_mark;
    reader->end = text + length;
    reader->token = (struct rule_token){.start = reader->text};
    reader->line = 1;
    take(reader);
}

static struct rule_term *take_term(struct rule_reader *reader, enum rule_term_kind kind)
{
    if (reader->term_count == RULE_MAX_NODES)
        rule_reject(reader, reader->token.start, "the rule is over the limit of %d terms",
                    RULE_MAX_NODES);
    struct rule_term *term = &reader->terms[reader->term_count++];
    *term = (struct rule_term){.token = take(reader), .kind = kind};
    return term;
}

static const struct rule_term *read_expression(struct rule_reader *reader,
                                               unsigned least_precedence);

static const struct rule_term *read_name_or_call(struct rule_reader *reader)
{
    struct rule_term *term = take_term(reader, TERM_NAME);
    if (accept(reader, TOKEN_AT)) {
        if (reader->token.kind != TOKEN_NAME && reader->token.kind != TOKEN_NUMBER)
            reject_token(reader, "a size, as in `a@16` or `a@N`");
        term->size = take(reader);
    }
    if (!accept(reader, TOKEN_OPEN))
        return term;
    term->kind = TERM_CALL;
    do {
        if (term->count == ARRAY_LENGTH(term->operands))
            rule_reject(reader, reader->token.start, "too many operands for `%.*s`",
                        TOKEN_TEXT(term->token));
        const struct rule_term *operand = read_expression(reader, 1);
        term->operands[term->count++] = operand;
    } while (accept(reader, TOKEN_COMMA));
    expect(reader, TOKEN_CLOSE, "`,` or `)`");
    return term;
}

static const struct rule_term *read_bracketed(struct rule_reader *reader)
{
    if (++reader->depth > RULE_MAX_NODES)
        rule_reject(reader, reader->token.start, "brackets are nested over the limit of %d",
                    RULE_MAX_NODES);
    take(reader);
    const struct rule_term *inner = read_expression(reader, 1);
    expect(reader, TOKEN_CLOSE, "`)`");
    reader->depth--;
    return inner;
}

static const struct rule_term *read_operand(struct rule_reader *reader)
{
    switch (reader->token.kind) {
    case TOKEN_NUMBER: return take_term(reader, TERM_NUMBER);
    case TOKEN_OPEN: return read_bracketed(reader);
    case TOKEN_MINUS:
    case TOKEN_TILDE:
    case TOKEN_NOT: {
        struct rule_term *term = take_term(reader, TERM_PREFIX);
        term->operands[term->count++] = read_operand(reader);
        return term;
    }
    default:
        if (reader->token.kind != TOKEN_NAME || rule_token_spells(&reader->token, "when"))
            reject_token(reader, "a name, a number or an operation");
        return read_name_or_call(reader);
    }
}

static const struct rule_term *read_expression(struct rule_reader *reader,
                                               unsigned least_precedence)
{
    const struct rule_term *left = read_operand(reader);
    for (unsigned precedence;
         (precedence = symbols[reader->token.kind].precedence) >= least_precedence;) {
        struct rule_term *term = take_term(reader, TERM_INFIX);
        term->count = 2;
        term->operands[0] = left;
        term->operands[1] = read_expression(reader, precedence + 1);
        if (precedence == symbols[TOKEN_EQUAL].precedence &&
            precedence == symbols[reader->token.kind].precedence)
            rule_reject(reader, reader->token.start, "comparisons do not chain: join them by `&&`");
        left = term;
    }
    return left;
}

const char *const rule_set_names[RULE_SET_COUNT] = {"main", "extract", "lower_extract", "late"};

unsigned rule_read_sets(struct rule_reader *reader)
{
    unsigned sets = 0;
    take(reader);
    do {
        unsigned set = 0;
        while (set < RULE_SET_COUNT && !rule_token_spells(&reader->token, rule_set_names[set]))
            set++;
        if (set == RULE_SET_COUNT)
            reject_token(reader, "`main`, `extract`, `lower_extract` or `late`");
        sets |= 1u << set;
        take(reader);
    } while (!accept(reader, TOKEN_CLOSE_SETS));
    return sets;
}

static bool colon_follows(const struct rule_token *token)
{
    const char *after = token->start + token->length;
    return after[strspn(after, " \t")] == ':';
}

struct rule_syntax rule_read(struct rule_reader *reader)
{
    struct rule_syntax rule = {.start = reader->token.start, .line = reader->line};
    reader->term_count = reader->depth = 0;
    rule.inexact = accept(reader, TOKEN_TILDE);
    if (reader->token.kind == TOKEN_NAME && colon_follows(&reader->token)) {
        rule.name = take(reader);
        take(reader);
    }
    rule.pattern = read_expression(reader, 1);
    if (!rule.name.length && reader->token.kind == TOKEN_COLON)
        rule_reject(reader, rule.start, "a rule's name is made of letters, digits and `_`");
    if (!rule.name.length && rule.pattern->kind == TERM_NAME && reader->token.kind == TOKEN_NAME)
        rule_reject(reader, reader->consumed, "expected `:` after the rule's name");
    if (rule_token_spells(&reader->token, "when")) {
        take(reader);
        rule.condition = read_expression(reader, 1);
    }
    expect(reader, TOKEN_ARROW, rule.condition ? "`->`" : "`when` or `->`");
    rule.replacement = read_expression(reader, 1);
    rule.end = reader->consumed;
    if (rule_token_spells(&reader->token, "when"))
        rule_reject(reader, reader->token.start, "the condition goes before the `->`");
    if (reader->token.kind != TOKEN_END && !reader->token.starts_line)
        reject_token(reader, "the end of the rule");
    return rule;
}
