/* Runs both sides of an inexact rule in floats, and notes on the way where they stop behaving like
 * real numbers. */
#include "check/prove/hazard.h"

#include "ir/ir.h"
#include "rules/folding.h"

/* So close to the end of the range, rounding alone may push a result over it. */
static const double nearly_infinite[IR_BIT_SIZE_COUNT] = {
    [IR_16_BIT] = 0x1p14, [IR_32_BIT] = 0x1p126, [IR_64_BIT] = 0x1p1022};

/* Two results further apart than this share of the pattern's operands differ beyond rounding. */
static const double beyond_rounding[IR_BIT_SIZE_COUNT] = {
    [IR_16_BIT] = 0x1p-5, [IR_32_BIT] = 0x1p-10, [IR_64_BIT] = 0x1p-30};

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

static double number_at(const struct rule *rule, const uint64_t *values, unsigned at)
{
    return fold_value(rule->nodes[at].size, values[at]);
}

static enum fold_loss loss_at(const struct rule *rule, const uint64_t *values, unsigned at)
{
    const uint8_t *sources = rule->nodes[at].src;
    return fold_loss_of(rule->nodes[at].op, rule_operating_size(rule->nodes, &rule->nodes[at]),
                        values[sources[0]], values[sources[1]], values[sources[2]]);
}

static enum fold_loss loss_below(const struct rule *rule, const uint64_t *values, unsigned at)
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

struct operand {
    uint64_t bits;
    double number;
    uint8_t size;
    uint16_t history;
    bool fixed;    /* Made of constants alone. */
    bool computed; /* The result of an operation. */
};

static enum fold_loss loss_of(unsigned op, const struct operand operands[3])
{
    return fold_loss_of(op, operands[0].size, operands[0].bits, operands[1].bits, operands[2].bits);
}

static bool leaves_range(unsigned op, const struct operand operands[3], struct operand result)
{
    if (ir_ops[op].result != IR_FLOAT ||
        (isfinite(result.number) && result.bits & ir_float_bits(result.size, INFINITY)))
        return false;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        double number = operands[which].number;
        if (ir_source_type(op, which) == IR_FLOAT &&
            (!isfinite(number) || (op != IR_FFMA && number == 0)))
            return false;
    }
    return isinf(result.number) || loss_of(op, operands) == FOLD_UNDERFLOWS;
}

static bool is_guard(struct operand operand)
{
    double size = fabs(operand.number), widest = fold_widest_term(operand.size);
    return operand.fixed && (size > widest || size < 1 / widest);
}

static uint16_t history_of_sum(unsigned op, const struct operand operands[3], uint64_t sum)
{
    if ((op != IR_FADD && op != IR_FFMA) || loss_of(op, operands) == FOLD_EXACT)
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
        return (struct operand){
            .bits = term->value, .number = fold_value(IR_32_BIT, term->value), .fixed = true};
    struct operand operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = evaluate_term(term->operands[which], sources);
    return evaluate_operation(term->op, operands);
}

static struct operand evaluate_operation(unsigned op, const struct operand operands[3])
{
    if (ir_ops[op].definition)
        return evaluate_term(ir_ops[op].definition, operands);
    uint16_t history = 0;
    bool fixed = true;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        fixed &= operands[which].fixed;
        if (op == IR_BCSEL && which && (which == 1) != (operands[0].bits != 0))
            continue;
        history |= operands[which].history;
        if (ir_source_type(op, which) == IR_FLOAT && isnan(operands[which].number))
            history |= MET_NAN;
        if (ir_source_type(op, which) == IR_FLOAT && isinf(operands[which].number) &&
            !operands[which].computed)
            history |= FROM_INFINITY;
    }
    enum ir_bit_size size = operands[op == IR_BCSEL].size;
    struct operand result = {.size = ir_result_size(op, size), .fixed = fixed, .computed = true};
    result.bits =
        ir_evaluate_sized(op, size, 0, operands[0].bits, operands[1].bits, operands[2].bits);
    result.number = fold_value(result.size, result.bits);
    if (ir_op_compares(op)) {
        history |= (history & MET_NAN ? COMPARED_NAN : 0) |
                   (history & FROM_INFINITY ? COMPARED_INFINITY : 0) |
                   (history & VANISHED ? COMPARED_VANISHED : 0);
    }
    if (leaves_range(op, operands, result))
        history |= LEFT_RANGE | (result.number == 0 && can_vanish(op, operands) ? VANISHED : 0);
    history |= history_of_sum(op, operands, result.bits);
    if (prove_is_undefined(op, operands[0].number, operands[1].number))
        history |= UNDEFINED;
    result.history = history;
    return result;
}

/* Sets the node's value, and returns its history. */
static uint16_t evaluate_node(const struct rule *rule, uint64_t *values, const uint16_t *histories,
                              unsigned at)
{
    const struct rule_node *node = &rule->nodes[at];
    struct operand operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++) {
        unsigned source = node->src[which];
        operands[which] = (struct operand){values[source],
                                           number_at(rule, values, source),
                                           rule->nodes[source].size,
                                           histories[source],
                                           rule->nodes[source].fixed,
                                           rule->nodes[source].kind == RULE_OPERATION};
    }
    struct operand result = evaluate_operation(node->op, operands);
    values[at] = result.bits;
    return result.history;
}

/* The range analysis tells an inexact rule that `a >= 0.0` holds of a square root, though it may
 * be a NaN. */
static bool may_answer_yes(const struct rule *rule, const uint64_t *values,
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
    uint64_t *values = example->values;
    example->outcome = EXAMPLE_IDLE;
    for (unsigned at = 0; at < rule->node_count; at++) {
        const struct rule_node *node = &rule->nodes[at];
        histories[at] = 0;
        if (node->kind == RULE_OPERATION)
            histories[at] = evaluate_node(rule, values, histories, at);
        else if (node->kind == RULE_KNOWN && node->op == RULE_HAS)
            values[at] = enabling_answer(rule, at) ? IR_TRUE : 0;
        else if (node->kind == RULE_KNOWN)
            values[at] = !example->unknown[at] && may_answer_yes(rule, values, histories, node)
                             ? IR_TRUE
                             : 0;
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

static enum ir_bit_size narrowest_float(const struct rule *rule)
{
    enum ir_bit_size size = rule->nodes[rule->pattern].size;
    for (const struct rule_node *node = rule->nodes; node < &rule->nodes[rule->pattern]; node++) {
        if (node->type == IR_FLOAT && ir_bits(node->size) < ir_bits(size))
            size = node->size;
    }
    return size;
}

static bool differs_beyond_rounding(const struct rule *rule, const uint64_t *values)
{
    if (prove_result_type(rule) != IR_FLOAT)
        return values[rule->pattern] != values[rule->replacement];
    double scale = 0;
    for (unsigned at = 0; at <= rule->pattern; at++) {
        if (rule->nodes[at].type == IR_FLOAT && isfinite(number_at(rule, values, at)))
            scale = fmax(scale, fabs(number_at(rule, values, at)));
    }
    double distance =
        number_at(rule, values, rule->pattern) - number_at(rule, values, rule->replacement);
    return fabs(distance) > scale * beyond_rounding[narrowest_float(rule)];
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
static bool loses_term(const struct rule *rule, const uint64_t *values, const uint16_t *histories)
{
    if (histories[rule->pattern] || !(histories[rule->replacement] & ABSORBED))
        return false;
    if (prove_result_type(rule) != IR_FLOAT)
        return values[rule->pattern] != values[rule->replacement];
    double before = number_at(rule, values, rule->pattern);
    return fabs(before - number_at(rule, values, rule->replacement)) > fabs(before) / 2;
}

/* Of infinite operands, only the answers of comparisons are kept, and only where the pattern
 * makes no NaN of them and neither side overflows by itself. */
static enum prove_example_outcome judge_infinite(const struct rule *rule, const uint64_t *values,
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
        count += rule->variables[at].type == IR_FLOAT &&
                 isinf(fold_value(rule_variable_size(rule, at), example->variables[at]));
    return count;
}

static enum prove_example_outcome judge(const struct rule *rule, const uint64_t *values,
                                        const uint16_t *histories)
{
    double before = number_at(rule, values, rule->pattern);
    double after = number_at(rule, values, rule->replacement);
    uint16_t history = histories[rule->pattern];
    bool floats = prove_result_type(rule) == IR_FLOAT;
    if (history & UNDEFINED || (floats && isnan(before)) ||
        (floats && isinf(after) && before * after > 0 &&
         fabs(before) >= nearly_infinite[rule->nodes[rule->pattern].size]))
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
