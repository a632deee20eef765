/* The parsed form of `[~]NAME: PATTERN [when CONDITION] -> REPLACEMENT`. docs/user/rules.md
 * has the language. All three parts are trees of the IR's arithmetic opcodes: `A == -2.0 * B` is
 * feq(A, fmul(-2.0, B)), and `&&`, `||` and `!` are iand, ior and inot.
 *
 * A rule claims that pattern and replacement are equal whenever the condition is true and every
 * boolean operand in the pattern is all clear or all set.
 *
 * A rule that applies at several bit sizes is a list of instances. In each, every node has one size
 * and every literal its bits, so the matcher and the prover see the very same claim. */
#ifndef RULES_RULE_H
#define RULES_RULE_H

#include "ir/evaluate.h"
#include "support/arena.h"

enum {
    RULE_MAX_NODES = 200,
    RULE_MAX_VARIABLES = 16,
    RULE_MAX_SIZES = 4,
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
    uint8_t type;   /* enum ir_type. IR_ANY if nothing in the rule says what it is. */
    uint8_t size;   /* enum ir_bit_size: of its value. */
    bool once : 1;  /* In a pattern: the instruction has no other user. */
    bool fused : 1; /* In a pattern: an ffma that does not stand for an fadd of an fmul. */
    bool fixed : 1; /* Made of literals and constants alone. */
    uint8_t src[3];
    uint64_t value;
};

static inline unsigned rule_source_count(const struct rule_node *node)
{
    return node->kind == RULE_OPERATION ? ir_ops[node->op].source_count
           : node->kind == RULE_KNOWN   ? 2
                                        : 0;
}

static inline enum ir_bit_size rule_operating_size(const struct rule_node *nodes,
                                                   const struct rule_node *operation)
{
    return nodes[operation->src[operation->op == IR_BCSEL]].size;
}

static inline uint64_t rule_evaluate(const struct rule_node *nodes,
                                     const struct rule_node *operation, const uint64_t sources[3])
{
    return ir_evaluate_sized(operation->op, rule_operating_size(nodes, operation), 0, sources[0],
                             sources[1], sources[2]);
}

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

    bool has_other_sizes; /* Some node does not have 32 bits. */
    uint8_t float_modes;  /* enum ir_float_mode: those under which its proof does not hold. */
    /* The sizes that tell the instances apart, and their names. */
    uint8_t size_count, sizes[RULE_MAX_SIZES];
    const char *const *size_names;
    /* The instance with 32 bits throughout, if there is one, is the first. Only the first has the
     * right `name`. */
    const struct rule *next_instance;
};

static inline enum ir_bit_size rule_variable_size(const struct rule *rule, unsigned variable)
{
    const struct rule_node *node = rule->nodes;
    while (node->kind != RULE_VARIABLE || node->value != variable)
        node++;
    return node->size;
}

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
