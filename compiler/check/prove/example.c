/* Trying values finds most wrong rules at once, and with examples that are easy to read. It is also
 * the judge of what the solver finds. */
#include "check/prove/example.h"

#include "check/interpreter/error_bound.h"
#include "rules/folding.h"

enum { SEARCHES = 3, TRIES = 400 };

enum ir_type prove_result_type(const struct rule *rule)
{
    enum ir_type type = rule->nodes[rule->pattern].type;
    return type != IR_ANY ? type : rule->nodes[rule->replacement].type;
}

static bool is_same_float(enum ir_bit_size size, uint64_t a, uint64_t b)
{
    double x = fold_value(size, a), y = fold_value(size, b);
    return (x == y && !signbit(x) == !signbit(y)) || (isnan(x) && isnan(y));
}

bool prove_is_undefined(unsigned op, double x, double y)
{
    switch (op) {
    case IR_FPOW: return (x == 0 && y < 0) || (!(x > 0) && y == 0) || (x == 1 && isnan(y));
    case IR_FSIGN: return isnan(x);
    case IR_F2U: return !(x > -1 && x < 0x1p32);
    case IR_F2I: return !(x >= -0x1p31 && x < 0x1p31);
    case IR_F2U64: return !(x > -1 && x < 0x1p64);
    case IR_F2I64: return !(x >= -0x1p63 && x < 0x1p63);
    default: return false;
    }
}

/* Of an operation in an inexact rule. */
static float error_bound_at(const struct rule *rule, const uint64_t *values, const float *bounds,
                            unsigned at)
{
    const struct rule_node *node = &rule->nodes[at];
    struct error_bound_operation operation = {
        .op = node->op, .size = rule_operating_size(rule->nodes, node), .inexact = true};
    uint64_t sources[3] = {0};
    float source_bounds[3] = {0};
    for (unsigned which = 0; which < rule_source_count(node); which++) {
        sources[which] = values[node->src[which]];
        source_bounds[which] = bounds[node->src[which]];
    }
    return prove_is_undefined(node->op, fold_value(operation.size, sources[0]),
                              fold_value(operation.size, sources[1]))
               ? ERROR_BOUND_UNDEFINED
               : error_bound_of_result(&operation, values[at], sources, source_bounds);
}

static void evaluate(const struct rule *rule, struct prove_example *example, float *bounds,
                     unsigned at)
{
    const struct rule_node *node = &rule->nodes[at];
    uint64_t *values = example->values;
    bounds[at] = ERROR_BOUND_NONE;
    if (node->kind == RULE_LITERAL) {
        values[at] = node->value;
    } else if (node->kind == RULE_VARIABLE) {
        values[at] = example->variables[node->value];
    } else if (node->kind == RULE_KNOWN) {
        values[at] = values[node->src[0]] && !example->unknown[at] ? IR_TRUE : 0;
        bounds[at] = bounds[node->src[0]];
    } else {
        const uint8_t *src = node->src;
        values[at] = rule_evaluate(rule->nodes, node,
                                   (uint64_t[]){values[src[0]], values[src[1]], values[src[2]]});
        if (rule->inexact)
            bounds[at] = error_bound_at(rule, values, bounds, at);
    }
}

int prove_find_non_boolean(const struct rule *rule, const uint64_t *values, unsigned first,
                           unsigned last)
{
    for (const struct rule_node *node = &rule->nodes[first]; node <= &rule->nodes[last]; node++) {
        if (node->kind == RULE_OPERATION && ir_source_type(node->op, 0) == IR_BOOL &&
            (uint32_t)values[node->src[0]] + 1 > 1)
            return node->src[0];
    }
    return -1;
}

static bool sides_differ(const struct rule *rule, const uint64_t *values, const float *bounds)
{
    enum ir_bit_size size = rule->nodes[rule->pattern].size;
    uint64_t a = values[rule->pattern], b = values[rule->replacement];
    if (prove_result_type(rule) != IR_FLOAT)
        return a != b && bounds[rule->pattern] == ERROR_BOUND_NONE &&
               bounds[rule->replacement] == ERROR_BOUND_NONE;
    if (!rule->inexact)
        return !is_same_float(size, a, b);
    float slack = fmaxf(bounds[rule->pattern], 0) + fmaxf(bounds[rule->replacement], 0);
    double distance = fabs(fold_value(size, a) - fold_value(size, b));
    return !error_bound_allows_any(slack) && isfinite(distance) &&
           distance > 2 * slack + ERROR_BOUND_LEAST_RADIUS;
}

bool prove_example_refutes(const struct rule *rule, struct prove_example *example)
{
    float bounds[RULE_MAX_NODES] = {0};
    for (unsigned at = 0; at < rule->node_count; at++)
        evaluate(rule, example, bounds, at);
    const uint64_t *values = example->values;
    int culprit = prove_find_non_boolean(rule, values, rule->condition + 1, rule->node_count - 1);
    example->culprit = MAX(culprit, 0);
    if (!values[rule->condition] || bounds[rule->condition] != ERROR_BOUND_NONE ||
        error_bound_allows_any(bounds[rule->pattern]) ||
        prove_find_non_boolean(rule, values, 0, rule->pattern) >= 0)
        example->outcome = EXAMPLE_IDLE;
    else if (sides_differ(rule, values, bounds))
        example->outcome = EXAMPLE_DIFFERS;
    else
        example->outcome = culprit >= 0 ? EXAMPLE_NO_BOOLEAN : EXAMPLE_HOLDS;
    return example->outcome >= EXAMPLE_DIFFERS;
}

static uint64_t draw(const struct rule *rule, unsigned variable, unsigned search, uint64_t *state)
{
    enum ir_type type = rule->variables[variable].type;
    enum ir_bit_size size = rule_variable_size(rule, variable);
    uint32_t choice = next_random(state), which = choice >> 29;
    uint64_t bits = next_random(state), sign = ir_sign_bit(size), ones = ir_all_ones(size);
    bits = size == IR_64_BIT ? bits << 32 | next_random(state) : bits & ones;
    unsigned kind = (choice >> 16 & 0xff) % (search + 1), width = ir_bits(size);
    if (type == IR_BOOL)
        return which & 1 ? IR_TRUE : 0;
    if (type != IR_FLOAT) {
        static const int64_t plain[] = {0, 1, 2, -1, 3, 8, 16, -2};
        uint64_t limits[] = {width - 1,         width,    24,   0xff,
                             ones >> width / 2, sign - 1, sign, 0x12345678};
        return (kind == 0 ? (uint64_t)plain[which] : kind == 1 ? limits[which] : bits) & ones;
    }
    static const double plain[] = {0, 1, 2, -1, 0.5, 3, -0.5, -2};
    if (kind && rule->inexact)
        return ir_float_bits(size, (double)(ir_sign_extend(size, bits) >> (width - 8)) / 16);
    uint64_t infinite = ir_float_bits(size, INFINITY);
    uint64_t edges[] = {sign,
                        infinite,
                        sign | infinite,
                        ir_float_bits(size, NAN),
                        infinite - 1,
                        sign | (infinite - 1),
                        infinite & -infinite,
                        ir_float_bits(size, 0.1)};
    return kind == 0 ? ir_float_bits(size, plain[which]) : kind == 1 ? edges[which] : bits;
}

bool prove_find_counter_example(const struct rule *rule, struct prove_example *example,
                                bool *applies)
{
    uint64_t state = 1;
    *applies = false;
    *example = (struct prove_example){0};
    for (unsigned attempt = 0; attempt < SEARCHES * TRIES; attempt++) {
        for (unsigned at = 0; at < rule->variable_count; at++)
            example->variables[at] = draw(rule, at, attempt / TRIES, &state);
        memset(example->unknown, attempt % 4 == 3, sizeof example->unknown);
        if (prove_example_refutes(rule, example))
            return *applies = true;
        *applies |= example->outcome == EXAMPLE_HOLDS;
    }
    return false;
}
