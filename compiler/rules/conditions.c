/* Turns a rule's condition into nodes. What cannot be computed from constants becomes a question
 * to the compiler, together with what a yes implies, which is all that the prover is told. */
#include "rules/resolver.h"

static const char *const questions[] = {
    [RULE_HOLDS] = "known",   [RULE_BOOLEAN] = "boolean",   [RULE_INTEGRAL] = "integral",
    [RULE_NUMBER] = "number", [RULE_CONSTANT] = "constant", [RULE_UNIFORM] = "uniform",
    [RULE_SAFE] = "safe",     [RULE_EXACT] = "exact",       [RULE_RECIPROCAL] = "reciprocal",
    [RULE_HAS] = "has",
};

int rule_find_question(const struct rule_term *term)
{
    for (unsigned question = 0; question < ARRAY_LENGTH(questions); question++) {
        if (is_call_of(term, questions[question]))
            return (int)question;
    }
    return -1;
}

static uint8_t add_question(struct resolver *resolver, const struct rule_term *term,
                            unsigned question, uint8_t subject)
{
    uint8_t implied = subject;
    if (question == RULE_BOOLEAN) {
        if (!(resolver->template.sizings[subject].sizes &= IR_AT_32))
            REJECT(resolver, term, "a boolean has 32 bits");
        uint8_t sign = rule_add_operation(
            resolver, term, IR_ISHR,
            (uint8_t[3]){subject, rule_add_literal(resolver, term, IR_UINT, 31)});
        implied = rule_add_operation(resolver, term, IR_IEQ, (uint8_t[3]){subject, sign});
    } else if (question == RULE_INTEGRAL) {
        uint8_t floor = rule_add_operation(resolver, term, IR_FFLOOR, (uint8_t[3]){subject});
        uint8_t below = rule_add_operation(resolver, term, IR_FLT, (uint8_t[3]){floor, subject});
        implied = rule_add_operation(resolver, term, IR_INOT, (uint8_t[3]){below});
    } else if (question == RULE_NUMBER) {
        implied = rule_add_operation(resolver, term, IR_FEQ, (uint8_t[3]){subject, subject});
    } else if (question != RULE_HOLDS) {
        implied = rule_add_literal(resolver, term, IR_BOOL, UINT32_MAX);
    }
    struct rule_node node = {
        .kind = RULE_KNOWN, .op = question, .type = IR_BOOL, .src = {implied, subject}};
    uint8_t at = rule_add_node(resolver, term, node);
    resolver->template.sizings[at].sizes = IR_AT_32;
    return at;
}

static bool asks_question(const struct rule_term *term)
{
    if (!is_logic(term))
        return rule_find_question(term) >= 0;
    return asks_question(term->operands[0]) ||
           (term->kind == TERM_INFIX && asks_question(term->operands[1]));
}

uint8_t rule_resolve_condition(struct resolver *resolver, const struct rule_term *term)
{
    if (is_logic(term) && (term->kind == TERM_INFIX || asks_question(term))) {
        uint8_t sources[3] = {0};
        for (unsigned which = 0; which < term->count; which++)
            sources[which] = rule_resolve_condition(resolver, term->operands[which]);
        unsigned op =
            term->kind == TERM_INFIX ? (term->token.kind == TOKEN_AND ? IR_IAND : IR_IOR) : IR_INOT;
        return rule_add_operation(resolver, term, op, sources);
    }
    int question = rule_find_question(term);
    if (question >= 0)
        rule_check_count(resolver, term, 1);
    if (question == RULE_HAS) {
        if (term->operands[0]->kind != TERM_NAME)
            REJECT(resolver, term->operands[0], "`has` takes the name of an opcode");
        unsigned op = rule_find_opcode(resolver, term->operands[0]).op;
        return add_question(resolver, term, question,
                            rule_add_literal(resolver, term, IR_UINT, op));
    }
    if (question > RULE_HOLDS) {
        bool folding = question == RULE_SAFE || question == RULE_EXACT;
        bool floats = folding || question == RULE_INTEGRAL || question == RULE_NUMBER;
        uint8_t subject =
            rule_resolve_term(resolver, term->operands[0], floats ? IR_FLOAT : IR_ANY);
        if (folding && !resolver->template.nodes[subject].fixed)
            REJECT(resolver, term, "`%s` takes arithmetic on constants, such as `B + C`",
                   questions[question]);
        return add_question(resolver, term, question, subject);
    }
    const struct rule_term *claim = question == RULE_HOLDS ? term->operands[0] : term;
    uint8_t node = rule_resolve_term(resolver, claim, IR_BOOL);
    rule_check_boolean(resolver, claim, node);
    return resolver->template.nodes[node].fixed ? node
                                                : add_question(resolver, term, RULE_HOLDS, node);
}
