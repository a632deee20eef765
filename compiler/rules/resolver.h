/* What resolve.c and conditions.c share while they turn one rule's terms into nodes. */
#ifndef RULES_RESOLVER_H
#define RULES_RESOLVER_H

#include "rules/sizes.h"

struct resolver {
    const struct rule_reader *reader;
    bool in_pattern;
    uint32_t variable_count, pattern_operations;
    struct rule_template template;
    struct rule_variable variables[RULE_MAX_VARIABLES];
};

#define REJECT(resolver, term, ...) \
    rule_reject((resolver)->reader, (term)->token.start, __VA_ARGS__)

/* What the name of a call stands for. `second`, if set, is applied to the second operand. */
struct callee {
    uint8_t op, second;
    bool any_size; /* A conversion that does not name its result's size. */
};

static inline bool is_call_of(const struct rule_term *term, const char *name)
{
    return term->kind == TERM_CALL && rule_token_spells(&term->token, name);
}

static inline bool is_logic(const struct rule_term *term)
{
    return term->token.kind == TOKEN_AND || term->token.kind == TOKEN_OR ||
           term->token.kind == TOKEN_NOT;
}

/* Those that add or resolve return the place of the new node. */
uint8_t rule_add_node(struct resolver *resolver, const struct rule_term *term,
                      struct rule_node node);
uint8_t rule_add_literal(struct resolver *resolver, const struct rule_term *term, enum ir_type type,
                         uint32_t bits);
uint8_t rule_add_operation(struct resolver *resolver, const struct rule_term *term, unsigned op,
                           const uint8_t sources[3]);
struct callee rule_find_opcode(const struct resolver *resolver, const struct rule_term *term);
uint8_t rule_resolve_term(struct resolver *resolver, const struct rule_term *term,
                          enum ir_type type);
void rule_check_boolean(const struct resolver *resolver, const struct rule_term *term,
                        uint8_t node);
void rule_check_count(const struct resolver *resolver, const struct rule_term *term,
                      unsigned count);
int rule_find_question(const struct rule_term *term);
uint8_t rule_resolve_condition(struct resolver *resolver, const struct rule_term *term);

#endif
