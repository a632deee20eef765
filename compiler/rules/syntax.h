/* A rule as it is written: trees of terms that have a place in the text, but no types yet. */
#ifndef RULES_SYNTAX_H
#define RULES_SYNTAX_H

#include "rules/rule.h"

/* Constant, spelling, and how tightly it binds between two operands. As in Python, the operators
 * on bits bind tighter than comparisons. Longer spellings come first. */
// clang-format off
#define RULE_SYMBOLS(X) \
    X(OPEN, "(", 0) X(CLOSE, ")", 0) X(COMMA, ",", 0) X(COLON, ":", 0) X(ARROW, "->", 0) \
    X(OR, "||", 1) X(AND, "&&", 2) X(EQUAL, "==", 3) X(UNEQUAL, "!=", 3) \
    X(AT_MOST, "<=", 3) X(AT_LEAST, ">=", 3) X(SHIFT_LEFT, "<<", 7) X(SHIFT_RIGHT, ">>", 7) \
    X(LESS, "<", 3) X(GREATER, ">", 3) X(BIT_OR, "|", 4) X(BIT_XOR, "^", 5) X(BIT_AND, "&", 6) \
    X(PLUS, "+", 8) X(MINUS, "-", 8) X(TIMES, "*", 9) X(DIVIDE, "/", 9) X(REMAINDER, "%", 9) \
    X(NOT, "!", 0) X(TILDE, "~", 0) X(OPEN_SETS, "[", 0) X(CLOSE_SETS, "]", 0) \
    X(AT, "@", 0)
// clang-format on

enum rule_token_kind {
#define X(constant, spelling, precedence) TOKEN_##constant,
    RULE_SYMBOLS(X)
#undef X
        TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_END,
};

struct rule_token {
    const char *start;
    uint32_t length;
    uint8_t kind;
    bool starts_line;
};

enum rule_term_kind { TERM_NAME, TERM_NUMBER, TERM_CALL, TERM_PREFIX, TERM_INFIX };

struct rule_term {
    struct rule_token token; /* The name, number or operator. */
    struct rule_token size;  /* What follows a name's `@`. Empty if there is none. */
    uint8_t kind, count;
    const struct rule_term *operands[3];
};

struct rule_syntax {
    struct rule_token name; /* Empty if there is none. */
    bool inexact;
    const struct rule_term *pattern, *condition, *replacement;
    const char *start, *end;
    uint32_t line;
};

struct rule_reader {
    struct arena *arena;
    const char *path, *text, *end;
    struct rule_token token; /* The next one. */
    const char *consumed;    /* The end of the one before. */
    uint32_t line, depth, term_count;
    struct rule_term terms[RULE_MAX_NODES];
};

/* The text must be followed by a NUL. */
void rule_reader_start(struct rule_reader *reader, struct arena *arena, const char *path,
                       const char *text, size_t length);

/* Reads `[main late]`, and returns a bit for each set. */
unsigned rule_read_sets(struct rule_reader *reader);

/* The terms last until the next call. */
struct rule_syntax rule_read(struct rule_reader *reader);

/* Refuses, with the line of `place` and a caret under it. */
_Noreturn void rule_reject(const struct rule_reader *reader, const char *place, const char *format,
                           ...) __attribute__((format(printf, 3, 4)));

/* Gives the terms their types and opcodes. Fills in the rule's variables and instances. */
void rule_resolve(const struct rule_reader *reader, const struct rule_syntax *written,
                  struct rule *rule);

static inline bool rule_token_spells(const struct rule_token *token, const char *word)
{
    return token->start[0] == word[0] && !strncmp(token->start, word, token->length) &&
           !word[token->length];
}

/* For "%.*s". */
#define TOKEN_TEXT(token) (int)MIN((token).length, 60), (token).start

#endif
