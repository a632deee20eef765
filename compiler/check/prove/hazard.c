/* Runs both sides of an inexact rule in floats, on the values at which floats stop behaving like
 * real numbers. A side overflows, underflows or leaves a domain first at the ends of its operands'
 * ranges, at zero, or where two operands cancel, so those are the values that are combined. */
#include "check/prove/hazard.h"

#include "check/interpreter/error_bound.h"
#include "ir/evaluate.h"
#include "rules/folding.h"

#include <float.h>
#include <math.h>

/* An operand is ordinary up to here. Zero and the tiniest numbers are ordinary too, since shaders
 * guard their divisions with them. */
#define LARGEST_ORDINARY 1e30f

/* GLSL allows sums and products to be regrouped, and any regrouping can overflow. A rule that does
 * no more is tried up to here, where a sum of products of two operands is still finite. */
#define LARGEST_FACTOR 1e18f

/* So close to the end of the range, rounding alone may push a result over it. */
#define NEARLY_INFINITE 0x1p126f

/* Two results further apart than this share of the pattern's operands differ beyond rounding. */
#define BEYOND_ROUNDING 0x1p-10f

enum { MOST_CANDIDATES = 6 * RULE_MAX_NODES + 64, MOST_COMBINATIONS = 60000 };

/* What happened on the way to a value. A select passes on only that of the side which it takes. */
enum history {
    MET_NAN = 1 << 0,
    COMPARED_NAN = 1 << 1,
    LEFT_RANGE = 1 << 2, /* An overflow or an underflow. */
    UNDEFINED = 1 << 3,  /* GLSL gives it no value, and the hardware an ordinary number. */
    FROM_INFINITY = 1 << 4,
    COMPARED_INFINITY = 1 << 5,
    VANISHED = 1 << 6, /* A product or a power of values that are no constants underflowed. */
    COMPARED_VANISHED = 1 << 7,
    ROUNDED_SUM = 1 << 8,
    ABSORBED = 1 << 9, /* A sum lost a whole term, and one of its terms is an epsilon or a bound. */
};

static enum fold_loss loss_at(const struct rule *rule, const uint32_t *values, unsigned at)
{
    const uint8_t *sources = rule->nodes[at].src;
    return fold_loss_of(rule->nodes[at].op, values[sources[0]], values[sources[1]],
                        values[sources[2]]);
}

static enum fold_loss loss_below(const struct rule *rule, const uint32_t *values, unsigned at)
{
    const struct rule_node *node = &rule->nodes[at];
    if (node->kind != RULE_OPERATION)
        return FOLD_EXACT;
    enum fold_loss worst = loss_at(rule, values, at);
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++) {
        enum fold_loss loss = loss_below(rule, values, node->src[which]);
        worst = MAX(worst, loss);
    }
    return worst;
}

static bool contains(const struct rule *rule, unsigned root, unsigned wanted)
{
    const struct rule_node *node = &rule->nodes[root];
    unsigned count = node->kind == RULE_OPERATION ? ir_ops[node->op].source_count : 0;
    for (unsigned which = 0; which < count; which++) {
        if (contains(rule, node->src[which], wanted))
            return true;
    }
    return root == wanted;
}

bool prove_computes_constant(const struct rule *rule, unsigned at)
{
    const struct rule_node *node = &rule->nodes[at];
    if (at <= rule->pattern || node->kind != RULE_OPERATION || !node->fixed ||
        node->type != IR_FLOAT)
        return false;
    for (const struct rule_node *user = node; user <= &rule->nodes[rule->condition]; user++) {
        if (rule_asks_about_folding(user) && contains(rule, user->src[1], at))
            return false;
    }
    return true;
}

static bool leaves_range(unsigned op, const uint32_t sources[3], uint32_t result)
{
    if (ir_ops[op].result != IR_FLOAT || (isfinite(ir_as_float(result)) && result << 1))
        return false;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        if (!isfinite(ir_as_float(sources[which])) || (op != IR_FFMA && !(sources[which] << 1)))
            return false;
    }
    return isinf(ir_as_float(result)) ||
           fold_loss_of(op, sources[0], sources[1], sources[2]) == FOLD_UNDERFLOWS;
}

struct operand {
    uint32_t bits;
    uint16_t history;
    bool fixed;    /* Made of constants alone. */
    bool computed; /* The result of an operation. */
};

static bool is_guard(struct operand operand)
{
    float size = fabsf(ir_as_float(operand.bits));
    return operand.fixed && (size > FOLD_WIDEST_TERM || size < 1 / FOLD_WIDEST_TERM);
}

static uint16_t history_of_sum(unsigned op, const struct operand operands[3], uint32_t sum)
{
    if ((op != IR_FADD && op != IR_FFMA) ||
        fold_loss_of(op, operands[0].bits, operands[1].bits, operands[2].bits) == FOLD_EXACT)
        return 0;
    bool absorbs = op == IR_FADD && (sum == operands[0].bits || sum == operands[1].bits) &&
                   (is_guard(operands[0]) || is_guard(operands[1]));
    return ROUNDED_SUM | (absorbs ? ABSORBED : 0);
}

static bool can_vanish(unsigned op, const struct operand operands[3])
{
    return op == IR_FEXP2 || op == IR_FPOW ||
           (op == IR_FMUL && !operands[0].fixed && !operands[1].fixed);
}

static struct operand evaluate_operation(unsigned op, const struct operand operands[3]);

static struct operand evaluate_term(const struct ir_term *term, const struct operand sources[3])
{
    if (term->op == IR_NOP)
        return sources[term->value];
    if (term->op == IR_CONST)
        return (struct operand){.bits = term->value, .fixed = true};
    struct operand operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = evaluate_term(term->operands[which], sources);
    return evaluate_operation(term->op, operands);
}

static struct operand evaluate_operation(unsigned op, const struct operand operands[3])
{
    if (ir_ops[op].definition)
        return evaluate_term(ir_ops[op].definition, operands);
    uint32_t sources[3] = {0};
    uint16_t history = 0;
    bool fixed = true;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        sources[which] = operands[which].bits;
        fixed &= operands[which].fixed;
        if (op == IR_BCSEL && which && (which == 1) != (sources[0] != 0))
            continue;
        history |= operands[which].history;
        if (ir_source_type(op, which) == IR_FLOAT && is_nan_bits(sources[which]))
            history |= MET_NAN;
        if (ir_source_type(op, which) == IR_FLOAT && isinf(ir_as_float(sources[which])) &&
            !operands[which].computed)
            history |= FROM_INFINITY;
    }
    uint32_t result = ir_evaluate(op, sources[0], sources[1], sources[2]);
    if (ir_op_compares(op)) {
        history |= (history & MET_NAN ? COMPARED_NAN : 0) |
                   (history & FROM_INFINITY ? COMPARED_INFINITY : 0) |
                   (history & VANISHED ? COMPARED_VANISHED : 0);
    }
    if (leaves_range(op, sources, result))
        history |= LEFT_RANGE | (!(result << 1) && can_vanish(op, operands) ? VANISHED : 0);
    history |= history_of_sum(op, operands, result);
    if (prove_is_undefined(op, ir_as_float(sources[0]), ir_as_float(sources[1])))
        history |= UNDEFINED;
    return (struct operand){result, history, fixed, true};
}

/* Sets the node's value, and returns its history. */
static uint16_t evaluate_node(const struct rule *rule, uint32_t *values, const uint16_t *histories,
                              unsigned at)
{
    const struct rule_node *node = &rule->nodes[at];
    struct operand operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++) {
        unsigned source = node->src[which];
        operands[which] =
            (struct operand){values[source], histories[source], rule->nodes[source].fixed,
                             rule->nodes[source].kind == RULE_OPERATION};
    }
    struct operand result = evaluate_operation(node->op, operands);
    values[at] = result.bits;
    return result.history;
}

/* The range analysis tells an inexact rule that `a >= 0.0` holds of a square root, though it may
 * be a NaN. */
static bool may_answer_yes(const struct rule *rule, const uint32_t *values,
                           const uint16_t *histories, const struct rule_node *question)
{
    if (rule_asks_about_folding(question)) {
        enum fold_loss loss = loss_below(rule, values, question->src[1]);
        return question->op == RULE_SAFE ? fold_loss_is_safe(loss) : loss == FOLD_EXACT;
    }
    return values[question->src[0]] ||
           (question->op == RULE_HOLDS && histories[question->src[0]] & MET_NAN);
}

/* `has(...)` says nothing about the values, so it gets whichever answer lets the rule apply: yes,
 * or no under an odd number of `!`. */
static bool enabling_answer(const struct rule *rule, unsigned question)
{
    bool answer = true;
    for (unsigned at = question + 1, inner = question; at <= rule->condition; at++) {
        const struct rule_node *node = &rule->nodes[at];
        if (node->kind == RULE_OPERATION && (node->src[0] == inner || node->src[1] == inner)) {
            answer ^= node->op == IR_INOT;
            inner = at;
        }
    }
    return answer;
}

/* Returns whether the rule applies. */
static bool evaluate(const struct rule *rule, struct prove_example *example, uint16_t *histories)
{
    uint32_t *values = example->values;
    example->outcome = EXAMPLE_IDLE;
    for (unsigned at = 0; at < rule->node_count; at++) {
        const struct rule_node *node = &rule->nodes[at];
        histories[at] = 0;
        if (node->kind == RULE_OPERATION)
            histories[at] = evaluate_node(rule, values, histories, at);
        else if (node->kind == RULE_KNOWN && node->op == RULE_HAS)
            values[at] = -enabling_answer(rule, at);
        else if (node->kind == RULE_KNOWN)
            values[at] = -(!example->unknown[at] && may_answer_yes(rule, values, histories, node));
        else
            values[at] = node->kind == RULE_LITERAL ? node->value : example->variables[node->value];
        if (at == rule->condition &&
            (!values[at] || prove_find_non_boolean(rule, values, 0, rule->pattern) >= 0))
            return false;
    }
    example->outcome = EXAMPLE_HOLDS;
    return true;
}

bool prove_example_loses_constant(const struct rule *rule, struct prove_example *example)
{
    uint16_t histories[RULE_MAX_NODES];
    if (!evaluate(rule, example, histories))
        return false;
    for (unsigned at = rule->pattern; at < rule->node_count; at++) {
        if (prove_computes_constant(rule, at) &&
            !fold_loss_is_safe(loss_at(rule, example->values, at))) {
            example->culprit = at;
            example->outcome = EXAMPLE_LOSES_CONSTANT;
            return true;
        }
    }
    return false;
}

static bool differs_beyond_rounding(const struct rule *rule, const uint32_t *values)
{
    if (prove_result_type(rule) != IR_FLOAT)
        return values[rule->pattern] != values[rule->replacement];
    float scale = 0;
    for (unsigned at = 0; at <= rule->pattern; at++) {
        if (rule->nodes[at].type == IR_FLOAT && isfinite(ir_as_float(values[at])))
            scale = fmaxf(scale, fabsf(ir_as_float(values[at])));
    }
    float distance = ir_as_float(values[rule->pattern]) - ir_as_float(values[rule->replacement]);
    return fabsf(distance) > scale * BEYOND_ROUNDING;
}

static bool pattern_has_floats(const struct rule *rule)
{
    for (unsigned at = 0; at <= rule->pattern; at++) {
        if (rule->nodes[at].type == IR_FLOAT)
            return true;
    }
    return prove_result_type(rule) == IR_FLOAT;
}

/* If the pattern's sums are exact, its result is significant, however small beside its operands. */
static bool loses_term(const struct rule *rule, const uint32_t *values, const uint16_t *histories)
{
    if (histories[rule->pattern] || !(histories[rule->replacement] & ABSORBED))
        return false;
    if (prove_result_type(rule) != IR_FLOAT)
        return values[rule->pattern] != values[rule->replacement];
    float before = ir_as_float(values[rule->pattern]);
    return fabsf(before - ir_as_float(values[rule->replacement])) > fabsf(before) / 2;
}

/* Of infinite operands, only the answers of comparisons are kept, and only where the pattern
 * makes no NaN of them and neither side overflows by itself. */
static enum prove_example_outcome judge_infinite(const struct rule *rule, const uint32_t *values,
                                                 const uint16_t *histories)
{
    uint16_t history = histories[rule->pattern] | (histories[rule->replacement] & LEFT_RANGE);
    bool tests = history & COMPARED_INFINITY && !(history & (MET_NAN | UNDEFINED | LEFT_RANGE));
    return tests && differs_beyond_rounding(rule, values) ? EXAMPLE_DROPS_INFINITY_TEST
                                                          : EXAMPLE_HOLDS;
}

static unsigned infinite_operands(const struct rule *rule, const struct prove_example *example)
{
    unsigned count = 0;
    for (unsigned at = 0; at < rule->variable_count; at++)
        count += isinf(ir_as_float(example->variables[at])) && rule->variables[at].type == IR_FLOAT;
    return count;
}

static enum prove_example_outcome judge(const struct rule *rule, const uint32_t *values,
                                        const uint16_t *histories)
{
    float before = ir_as_float(values[rule->pattern]);
    float after = ir_as_float(values[rule->replacement]);
    uint16_t history = histories[rule->pattern];
    bool floats = prove_result_type(rule) == IR_FLOAT;
    if (history & UNDEFINED || (floats && isnan(before)) ||
        (floats && isinf(after) && before * after > 0 && fabsf(before) >= NEARLY_INFINITE))
        return EXAMPLE_HOLDS;
    if (floats && (isnan(after) || (isinf(after) && isfinite(before))))
        return history & MET_NAN ? EXAMPLE_DROPS_NAN_TEST : EXAMPLE_NOT_FINITE;
    if (loses_term(rule, values, histories))
        return EXAMPLE_LOSES_TERM;
    if (!differs_beyond_rounding(rule, values))
        return EXAMPLE_HOLDS;
    if (!pattern_has_floats(rule))
        return EXAMPLE_ROUNDS_INTEGERS;
    if (history & COMPARED_NAN)
        return EXAMPLE_DROPS_NAN_TEST;
    if (history & COMPARED_VANISHED)
        return EXAMPLE_DROPS_UNDERFLOW_TEST;
    /* min, max and clamp may give any number for a NaN, and a pattern that has left the range
     * itself has no answer worth keeping. */
    if (history & (MET_NAN | LEFT_RANGE))
        return EXAMPLE_HOLDS;
    return histories[rule->replacement] & (MET_NAN | LEFT_RANGE) ? EXAMPLE_LEAVES_RANGE
                                                                 : EXAMPLE_HOLDS;
}

bool prove_example_changes_class(const struct rule *rule, struct prove_example *example)
{
    uint16_t histories[RULE_MAX_NODES];
    if (!evaluate(rule, example, histories))
        return false;
    /* Two infinities may cancel in any regrouping. */
    unsigned infinite = infinite_operands(rule, example);
    if (infinite == 1)
        example->outcome = judge_infinite(rule, example->values, histories);
    else if (!infinite)
        example->outcome = judge(rule, example->values, histories);
    return example->outcome > EXAMPLE_HOLDS;
}

struct candidates {
    uint32_t bits[MOST_CANDIDATES];
    unsigned count;
};

static void offer(struct candidates *candidates, uint32_t bits)
{
    for (unsigned at = 0; at < candidates->count; at++) {
        if (candidates->bits[at] == bits)
            return;
    }
    candidates->bits[candidates->count++] = bits;
}

static void offer_float(struct candidates *candidates, float value, float largest)
{
    if (fabsf(value) <= largest) {
        offer(candidates, ir_as_bits(value));
        offer(candidates, ir_as_bits(-value));
    }
}

static bool has_function(const struct rule *rule)
{
    for (unsigned at = 0; at < rule->node_count; at++) {
        if (rule->nodes[at].kind == RULE_OPERATION && ir_op_is(rule->nodes[at].op, IR_FUNCTION))
            return true;
    }
    return false;
}

/* The plainest come first, so that the first failure is easy to read. */
static struct candidates candidates_for(const struct rule *rule, unsigned variable,
                                        const uint32_t *seed)
{
    static const float floats[] = {0,
                                   1,
                                   2,
                                   0.5f,
                                   0.1f,
                                   200,
                                   1e-8f,
                                   1e-20f,
                                   1e-30f,
                                   FLT_MIN,
                                   1e9f,
                                   LARGEST_FACTOR,
                                   LARGEST_ORDINARY,
                                   FLT_MAX};
    static const uint32_t integers[] = {0, -1u, 1, 2, 255, INT32_MAX, INT32_MAX - 1, IR_SIGN_BIT};
    struct candidates candidates = {0};
    bool constant = rule->variables[variable].constant;
    enum ir_type type = rule->variables[variable].type;
    type = type != IR_ANY ? type : prove_result_type(rule);
    if (seed && (constant || type != IR_FLOAT))
        offer(&candidates, seed[variable]);
    if (seed && constant)
        return candidates;
    if (type != IR_FLOAT) {
        for (unsigned at = 0; at < (type == IR_BOOL ? 2 : ARRAY_LENGTH(integers)); at++)
            offer(&candidates, integers[at]);
        return candidates;
    }
    float largest = constant ? FLT_MAX : has_function(rule) ? LARGEST_ORDINARY : LARGEST_FACTOR;
    for (unsigned at = 0; at < ARRAY_LENGTH(floats); at++)
        offer_float(&candidates, floats[at], largest);
    for (unsigned at = 0; seed && at < rule->variable_count; at++)
        offer_float(&candidates, ir_as_float(seed[at]), largest);
    for (const struct rule_node *node = rule->nodes; node < rule->nodes + rule->node_count;
         node++) {
        if (node->kind != RULE_LITERAL || node->type != IR_FLOAT || !(node->value << 1))
            continue;
        for (int step = -1; step <= 1; step++)
            offer_float(&candidates, ir_as_float(node->value + step), largest);
    }
    if (!constant) {
        offer(&candidates, ir_as_bits(NAN));
        if (rule->variables[variable].type == IR_FLOAT)
            offer_float(&candidates, INFINITY, INFINITY);
    }
    return candidates;
}

static bool has_nan(const struct rule *rule, const struct prove_example *example)
{
    for (unsigned at = 0; at < rule->variable_count; at++) {
        if (example->variables[at] == ir_as_bits(NAN))
            return true;
    }
    return false;
}

bool prove_find_hazard(const struct rule *rule, prove_hazard_test *test, const uint32_t *seed,
                       struct prove_example *example, bool *applies)
{
    struct candidates candidates[RULE_MAX_VARIABLES];
    uint64_t combinations = 1, state = 1;
    for (unsigned at = 0; at < rule->variable_count; at++) {
        candidates[at] = candidates_for(rule, at, seed);
        combinations = MIN(combinations * candidates[at].count, MOST_COMBINATIONS + 1);
    }
    *example = (struct prove_example){0};
    *applies = false;
    for (uint32_t attempt = 0; attempt < combinations; attempt++) {
        for (uint32_t at = 0, digits = attempt; at < rule->variable_count; at++) {
            digits = combinations > MOST_COMBINATIONS ? next_random(&state) : digits;
            example->variables[at] = candidates[at].bits[digits % candidates[at].count];
            digits /= candidates[at].count;
        }
        /* A condition with `!known(...)` holds only if the compiler fails to see something. */
        for (unsigned unknown = 0; unknown < 2; unknown++) {
            memset(example->unknown, (int)unknown, rule->condition + 1);
            if (test(rule, example))
                return *applies = true;
            if (example->outcome != EXAMPLE_IDLE)
                break;
        }
        *applies |= example->outcome != EXAMPLE_IDLE && !has_nan(rule, example) &&
                    !infinite_operands(rule, example);
    }
    return false;
}
