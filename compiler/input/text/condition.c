/* Evaluates the expression of an #if. glslang computes in 32 bits and Mesa in 64, so a value that
 * needs more than 32 is not known. */
#include "input/text/macros.h"

#include <ctype.h>
#include <stdlib.h>

enum { DEEPEST_EXPRESSION = 200 };

struct number {
    int64_t value;
    bool known;
};

struct parser {
    const char *at;
    uint32_t depth;
    bool malformed;
};

/* Longer spellings go first. `code` tells the operators apart in `apply`. */
static const struct binary {
    char text[3], code;
    int precedence;
} binaries[] = {
    {"||", 'o', 1}, {"&&", 'a', 2}, {"==", '=', 6}, {"!=", '!', 6}, {"<=", 'l', 7}, {">=", 'g', 7},
    {"<<", 'L', 8}, {">>", 'R', 8}, {"|", '|', 3},  {"^", '^', 4},  {"&", '&', 5},  {"<", '<', 7},
    {">", '>', 7},  {"+", '+', 9},  {"-", '-', 9},  {"*", '*', 10}, {"/", '/', 10}, {"%", '%', 10},
};

static const struct number unknown = {0, false};

static struct number known(int64_t value)
{
    return value >= INT32_MIN && value <= INT32_MAX ? (struct number){value, true} : unknown;
}

static enum truth truth_of(struct number number)
{
    return !number.known ? MAYBE : number.value ? YES : NO;
}

static struct number number_of(enum truth truth)
{
    return truth == MAYBE ? unknown : known(truth == YES);
}

static struct number apply(char code, struct number left, struct number right)
{
    if (code == 'o')
        return number_of(MAX(truth_of(left), truth_of(right)));
    if (code == 'a')
        return number_of(MIN(truth_of(left), truth_of(right)));
    if (!left.known || !right.known)
        return unknown;
    int64_t a = left.value, b = right.value;
    bool shifts = a >= 0 && b >= 0 && b < 32;
    switch (code) {
    case '=': return known(a == b);
    case '!': return known(a != b);
    case 'l': return known(a <= b);
    case 'g': return known(a >= b);
    case '<': return known(a < b);
    case '>': return known(a > b);
    case 'L': return shifts ? known(a << b) : unknown;
    case 'R': return shifts ? known(a >> b) : unknown;
    case '|': return known(a | b);
    case '^': return known(a ^ b);
    case '&': return known(a & b);
    case '+': return known(a + b);
    case '-': return known(a - b);
    case '*': return known(a * b);
    case '/': return b ? known(a / b) : unknown;
    default: return b ? known(a % b) : unknown;
    }
}

static char peek(struct parser *parser)
{
    while (*parser->at == ' ')
        parser->at++;
    return *parser->at;
}

static struct number parse_binary(struct parser *parser, int least_precedence);

/* A name that is still there after expansion is no macro, and counts as 0. */
static struct number parse_word(struct parser *parser)
{
    const char *start = parser->at;
    while (isalnum((unsigned char)*parser->at) || *parser->at == '_')
        parser->at++;
    parser->malformed |= parser->at == start;
    if (!isdigit((unsigned char)*start))
        return known(0);
    char *end;
    int64_t value = strtoll(start, &end, 0);
    return end == parser->at ? known(value) : unknown;
}

static struct number parse_unary(struct parser *parser)
{
    char sign = peek(parser);
    if (sign == MACRO_UNKNOWN) {
        parser->at++;
        return unknown;
    }
    if (!sign || !strchr("(+-~!", sign) || parser->depth == DEEPEST_EXPRESSION)
        return parse_word(parser);
    parser->at++;
    parser->depth++;
    struct number operand = sign == '(' ? parse_binary(parser, 1) : parse_unary(parser);
    parser->depth--;
    switch (sign) {
    case '-': return apply('-', known(0), operand);
    case '~': return apply('^', known(-1), operand);
    case '!': return apply('=', known(0), operand);
    case '(':
        parser->malformed |= peek(parser) != ')';
        parser->at += !parser->malformed;
        return operand;
    default: return operand;
    }
}

static const struct binary *next_binary(struct parser *parser)
{
    char first = peek(parser);
    for (const struct binary *row = binaries; first && row < binaries + ARRAY_LENGTH(binaries);
         row++)
        if (row->text[0] == first && (!row->text[1] || row->text[1] == parser->at[1]))
            return row;
    return NULL;
}

static struct number parse_binary(struct parser *parser, int least_precedence)
{
    struct number left = parse_unary(parser);
    for (const struct binary *binary; !parser->malformed && (binary = next_binary(parser)) &&
                                      binary->precedence >= least_precedence;) {
        parser->at += strlen(binary->text);
        left = apply(binary->code, left, parse_binary(parser, binary->precedence + 1));
    }
    return left;
}

enum truth macros_evaluate(struct macro_table *table, struct text_span condition)
{
    size_t mark = table->arena->used;
    struct parser parser = {.at = macros_expand(table, condition)};
    struct number result = parse_binary(&parser, 1);
    bool malformed = parser.malformed || peek(&parser);
    arena_release(table->arena, mark);
    return malformed ? MAYBE : truth_of(result);
}
