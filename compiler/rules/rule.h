/* The parsed form of `[~]NAME: PATTERN [when CONDITION] -> REPLACEMENT`. docs/user/rules.md
 * has the language. All three parts are trees of the IR's arithmetic opcodes: `A == -2.0 * B` is
 * feq(A, fmul(-2.0, B)), and `&&`, `||` and `!` are iand, ior and inot.
 *
 * A rule claims that pattern and replacement are equal whenever the condition is true and every
 * boolean operand in the pattern is all clear or all set. */
#ifndef RULES_RULE_H
#define RULES_RULE_H

#include "ir/opcodes.h"
#include "support/arena.h"

enum {
    RULE_MAX_NODES = 200,
    RULE_MAX_VARIABLES = 16,
    RULE_MAX_PATTERN_OPERATIONS = 16,
    RULE_MAX_COUNT = 2048,
};

/* When a rule applies. A rule file chooses with a line such as `[main late]`. */
enum rule_set { RULES_MAIN, RULES_EXTRACT, RULES_LOWER_EXTRACT, RULES_LATE, RULE_SET_COUNT };

/* As a rule file spells them. */
extern const char *const rule_set_names[RULE_SET_COUNT];

enum rule_node_kind {
    RULE_OPERATION, /* `op` of `src`. */
    RULE_LITERAL,   /* `value` is its bits. */
    RULE_VARIABLE,  /* `value` indexes the rule's variables. */
    /* Only in a condition: a question to the compiler. A yes implies that src[0] is true, and a no
     * implies nothing. `op` is an enum rule_question, about the value src[1]. */
    RULE_KNOWN,
};

enum rule_question {
    RULE_HOLDS,
    RULE_BOOLEAN,
    RULE_INTEGRAL,
    RULE_NUMBER,
    RULE_CONSTANT,
    RULE_UNIFORM,
    RULE_RECIPROCAL,
    RULE_HAS, /* About the GPU. src[1] is a literal that holds an opcode. */
    /* About arithmetic on constants; see folding.h. */
    RULE_SAFE,
    RULE_EXACT,
};

struct rule_node {
    uint8_t kind, op;
    uint8_t type; /* enum ir_type. IR_ANY if nothing in the rule says what it is. */
    bool once;    /* In a pattern: the instruction has no other user. */
    bool fused;   /* In a pattern: an ffma that does not stand for an fadd of an fmul. */
    bool fixed;   /* Made of literals and constants alone. */
    uint8_t src[3];
    uint32_t value;
};

static inline bool rule_matches_unfused(const struct rule_node *node)
{
    return node->op == IR_FFMA && !node->fused;
}

static inline bool rule_asks_about_folding(const struct rule_node *node)
{
    return node->kind == RULE_KNOWN && (node->op == RULE_SAFE || node->op == RULE_EXACT);
}

struct rule_variable {
    const char *name;
    uint8_t type;  /* enum ir_type: that of the first typed operand that it is. */
    bool constant; /* Written in capitals. */
};

struct rule {
    const char *name;
    const char *group; /* The name of its file, without folder or ending. */
    const char *text;  /* From the `~` or name to the end of the replacement. */
    uint32_t line;
    uint8_t sets; /* A bit for each enum rule_set. */
    bool inexact, from_user;
    /* The three roots. Sources come before their users, and the pattern's nodes come first. With
     * no `when`, the condition is the literal `true`. */
    uint8_t pattern, condition, replacement;
    uint8_t node_count, variable_count;
    const struct rule_node *nodes;
    const struct rule_variable *variables;
};

/* All zeros is an empty table. A rule's number is its place here. */
struct rule_table {
    LIST(struct rule) rules;
    uint16_t *by_name; /* An open hash table of rule numbers, plus 1. */
};

/* These return NULL, or an error of three lines with no final newline: `FILE:LINE:COLUMN: cause`,
 * the line itself, and a caret under the column. Rules and errors live in `arena`. */

/* Adds the rules of compiler/rules/, which are part of the executable. */
const char *rule_table_add_built_in(struct arena *arena, struct rule_table *table);

/* Adds the rules of a file's text. */
const char *rule_table_add_file(struct arena *arena, struct rule_table *table, const char *path,
                                const char *text, size_t length);

/* Adds exactly one rule from the command line, to the group RULE_USER_GROUP. If it has no `NAME:`,
 * it is called `rule`. It is tried before the built-in ones, and one of those that has its name
 * becomes `built_in_NAME`. */
const char *rule_table_add_user(struct arena *arena, struct rule_table *table, const char *text);

#define RULE_USER_GROUP "user"
#define RULE_EVERY_GROUP "algebraic"

/* Whether `name` is that of the rule, of its group, or RULE_EVERY_GROUP. */
bool rule_answers_to(const struct rule *rule, const char *name);

/* Whether any rule answers to `name`. */
bool rule_table_has_name(const struct rule_table *table, const char *name);

/* The rules' names, by number. */
const char **rule_table_names(struct arena *arena, const struct rule_table *table);

#endif
