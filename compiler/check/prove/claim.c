/* Walks a rule's nodes, sources first, and gives each its meaning. */
#include "check/prove/claim.h"

#include "check/prove/example.h"
#include "rules/folding.h"

static struct prove_value plain(struct prove_formula *formula, Z3_ast word)
{
    return (struct prove_value){.word = word, .defined = ALWAYS, .word_is_determined = true};
}

static struct prove_value state_node(struct prove_claim *claim, const struct rule_node *node,
                                     bool reals)
{
    struct prove_formula *formula = &claim->formula;
    if (node->kind == RULE_VARIABLE)
        return claim->variables[node->value];
    if (node->kind == RULE_LITERAL)
        return reals ? prove_real_literal(formula, node->size, node->value)
                     : plain(formula, BITS(ir_bits(node->size), node->value));
    if (node->kind == RULE_KNOWN) {
        const struct prove_value *implied = &claim->values[node->src[0]];
        Z3_ast answer = Z(fresh_const, "known", Z3_mk_bool_sort(formula->z3));
        return plain(formula, TRUTH(ALL(answer, implied->defined, IS_SET(implied->word))));
    }
    struct prove_value sources[3] = {0};
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++)
        sources[which] = claim->values[node->src[which]];
    if (reals)
        return prove_real_meaning(formula, node->op, sources);
    return plain(formula, prove_word_meaning(formula, node->op, sources[0].word, sources[1].word,
                                             sources[2].word));
}

static bool takes_boolean(const struct rule_node *node)
{
    return node->kind == RULE_OPERATION && ir_source_type(node->op, 0) == IR_BOOL;
}

static Z3_ast booleans_are_whole(struct prove_claim *claim, const struct rule *rule, unsigned first,
                                 unsigned last)
{
    struct prove_formula *formula = &claim->formula;
    Z3_ast all = ALWAYS;
    for (unsigned at = first; at <= last; at++) {
        if (!takes_boolean(&rule->nodes[at]))
            continue;
        const struct prove_value *source = &claim->values[rule->nodes[at].src[0]];
        all = ALL(all, ANY(EQUAL(source->word, WORD(0)), EQUAL(source->word, WORD(UINT32_MAX))));
    }
    return all;
}

static void state_variables(struct prove_claim *claim, const struct rule *rule, bool reals)
{
    struct prove_formula *formula = &claim->formula;
    for (unsigned at = 0; at < rule->variable_count; at++) {
        enum ir_type type = rule->variables[at].type;
        enum ir_bit_size size = rule_variable_size(rule, at);
        claim->variables[at] =
            reals
                ? prove_real_unknown(formula, type != IR_ANY ? type : prove_result_type(rule), size)
                : plain(formula, unknown_word(formula, size));
    }
}

/* Which variables are operands of a kind that is worth taking value by value. */
static void find_splits(struct prove_claim *claim, const struct rule *rule)
{
    for (unsigned at = 0; at <= rule->pattern; at++) {
        const struct rule_node *node = &rule->nodes[at];
        unsigned op = node->kind == RULE_OPERATION ? node->op : IR_NOP;
        for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
            const struct rule_node *source = &rule->nodes[node->src[which]];
            bool shifts = ir_op_is(op, IR_SHIFT);
            bool multiplies = ir_op_is(op, IR_PRODUCT | IR_DIVISION);
            enum prove_split split = ir_source_type(op, which) == IR_BOOL ? SPLIT_BOOLEAN
                                     : shifts && which                    ? SPLIT_COUNT
                                     : multiplies && source->fixed        ? SPLIT_POWERS
                                                                          : SPLIT_NONE;
            if (source->kind != RULE_VARIABLE || split <= claim->splits[source->value])
                continue;
            claim->splits[source->value] = split;
            claim->cases[source->value] =
                split == SPLIT_BOOLEAN ? 2 : ir_bits(rule_operating_size(rule->nodes, node));
        }
    }
}

Z3_ast prove_is_power_of_two(struct prove_formula *formula, Z3_ast word)
{
    Z3_ast any = NEVER;
    for (unsigned bit = 0; bit < WIDTH(word); bit++)
        any = ANY(any, EQUAL(word, LIKE(word, UINT64_C(1) << bit)));
    return any;
}

static Z3_ast split_on(struct prove_formula *formula, Z3_ast question, Z3_ast word,
                       enum prove_split split, unsigned count)
{
    Z3_ast cases[64];
    unsigned low = __builtin_ctz(count);
    for (unsigned at = 0; at < count; at++) {
        Z3_ast value = split == SPLIT_COUNT ? Z(concat, Z(extract, 31, low, word), BITS(low, at))
                       : split == SPLIT_BOOLEAN ? WORD(-at)
                                                : LIKE(word, UINT64_C(1) << at);
        Z3_ast special = Z3_substitute(formula->z3, question, 1, &word, &value);
        cases[at] = ALL(EQUAL(word, value), Z3_simplify(formula->z3, special));
    }
    return Z(or, count, cases);
}

Z3_ast prove_claim_question(struct prove_claim *claim, bool with_definitions, unsigned max_cases)
{
    struct prove_formula *formula = &claim->formula;
    Z3_ast question = ALL(claim->premise, claim->failure, formula->facts,
                          with_definitions ? formula->definitions : ALWAYS);
    for (enum prove_split split = SPLIT_BOOLEAN; split > SPLIT_NONE; split--) {
        for (unsigned at = 0; at < RULE_MAX_VARIABLES; at++) {
            unsigned count = claim->cases[at];
            if (claim->splits[at] != split || count > max_cases)
                continue;
            question = split_on(formula, question, claim->variables[at].word, split, count);
            max_cases /= count;
        }
    }
    return question;
}

static Z3_ast sides_agree(struct prove_claim *claim, const struct rule *rule, bool reals)
{
    struct prove_formula *formula = &claim->formula;
    const struct prove_value *a = &claim->values[rule->pattern],
                             *b = &claim->values[rule->replacement];
    if (prove_result_type(rule) != IR_FLOAT) {
        formula->approximate |= !a->word_is_determined || !b->word_is_determined;
        return EQUAL(a->word, b->word);
    }
    if (!reals)
        return prove_same_float(formula, a->word, b->word);
    formula->approximate |= !a->real_is_determined || !b->real_is_determined;
    return EQUAL(a->real, b->real);
}

struct prove_claim *prove_state_claim(struct arena *arena, Z3_context z3, const struct rule *rule,
                                      enum prove_claim_form form)
{
    struct prove_claim *claim = NEW(arena, struct prove_claim);
    struct prove_formula *formula = &claim->formula;
    bool reals = form == CLAIM_REALS;
    formula_start(formula, arena, z3);
    formula->multiplies = form == CLAIM_PRODUCTS;
    formula->hides_products = form == CLAIM_FACTORS;
    state_variables(claim, rule, reals);
    find_splits(claim, rule);
    float factors[RULE_MAX_NODES];
    unsigned factor_count = 0;
    for (unsigned at = 0; at < rule->node_count; at++) {
        const struct rule_node *node = &rule->nodes[at];
        claim->values[at] = state_node(claim, node, reals);
        if (node->kind == RULE_LITERAL && node->type == IR_FLOAT)
            factors[factor_count++] = (float)fold_value(node->size, node->value);
    }
    if (reals)
        prove_add_power_laws(formula, factors, factor_count);
    claim->premise =
        ALL(IS_SET(claim->values[rule->condition].word), claim->values[rule->pattern].defined,
            booleans_are_whole(claim, rule, 0, rule->pattern));
    claim->failure =
        NOT(ALL(sides_agree(claim, rule, reals), claim->values[rule->replacement].defined,
                booleans_are_whole(claim, rule, rule->condition + 1, rule->node_count - 1)));
    return claim;
}
