/* Trying values finds most wrong rules at once, and with examples that are easy to read. It is also
 * the judge of what the solver finds. */
#include "check/prove/example.h"

#include "check/interpreter/error_bound.h"

enum { SEARCHES = 3, TRIES = 400 };

enum ir_type prove_result_type(const struct rule *rule)
{
    enum ir_type type = rule->nodes[rule->pattern].type;
    return type != IR_ANY ? type : rule->nodes[rule->replacement].type;
}

static bool is_same_float(uint32_t a, uint32_t b)
{
    return ir_flush(a) == ir_flush(b) || (is_nan_bits(a) && is_nan_bits(b));
}

bool prove_is_undefined(unsigned op, float x, float y)
{
    switch (op) {
    case IR_FPOW: return (x == 0 && y < 0) || (!(x > 0) && y == 0) || (x == 1 && isnan(y));
    case IR_FSIGN: return isnan(x);
    case IR_F2U: return !(x > -1 && x < 0x1p32f);
    case IR_F2I: return !(x >= -0x1p31f && x < 0x1p31f);
    default: return false;
    }
}

static void evaluate(const struct rule *rule, struct prove_example *example, float *bounds,
                     unsigned at)
{
    const struct rule_node *node = &rule->nodes[at];
    uint32_t *values = example->values;
    bounds[at] = ERROR_BOUND_NONE;
    if (node->kind == RULE_LITERAL) {
        values[at] = node->value;
    } else if (node->kind == RULE_VARIABLE) {
        values[at] = example->variables[node->value];
    } else if (node->kind == RULE_KNOWN) {
        values[at] = values[node->src[0]] && !example->unknown[at] ? IR_TRUE : 0;
        bounds[at] = bounds[node->src[0]];
    } else {
        struct interpreter_row sources[3];
        for (unsigned which = 0; which < 3; which++)
            sources[which] =
                (struct interpreter_row){&values[node->src[which]], &bounds[node->src[which]]};
        values[at] = ir_evaluate(node->op, *sources[0].bits, *sources[1].bits, *sources[2].bits);
        if (!rule->inexact)
            return;
        error_bound_propagate(node->op, true, (struct interpreter_row){&values[at], &bounds[at]},
                              sources, &(uint8_t){1}, 1);
        if (prove_is_undefined(node->op, ir_as_float(*sources[0].bits),
                               ir_as_float(*sources[1].bits)))
            bounds[at] = ERROR_BOUND_UNDEFINED;
    }
}

int prove_find_non_boolean(const struct rule *rule, const uint32_t *values, unsigned first,
                           unsigned last)
{
    for (const struct rule_node *node = &rule->nodes[first]; node <= &rule->nodes[last]; node++) {
        if (node->kind == RULE_OPERATION && ir_source_type(node->op, 0) == IR_BOOL &&
            values[node->src[0]] + 1 > 1)
            return node->src[0];
    }
    return -1;
}

static bool sides_differ(const struct rule *rule, const uint32_t *values, const float *bounds)
{
    uint32_t a = values[rule->pattern], b = values[rule->replacement];
    if (prove_result_type(rule) != IR_FLOAT)
        return a != b && bounds[rule->pattern] == ERROR_BOUND_NONE &&
               bounds[rule->replacement] == ERROR_BOUND_NONE;
    if (!rule->inexact)
        return !is_same_float(a, b);
    float slack = fmaxf(bounds[rule->pattern], 0) + fmaxf(bounds[rule->replacement], 0);
    float distance = fabsf(ir_as_float(a) - ir_as_float(b));
    return isfinite(distance) && distance > 2 * slack + ERROR_BOUND_LEAST_RADIUS;
}

bool prove_example_refutes(const struct rule *rule, struct prove_example *example)
{
    float bounds[RULE_MAX_NODES] = {0};
    for (unsigned at = 0; at < rule->node_count; at++)
        evaluate(rule, example, bounds, at);
    const uint32_t *values = example->values;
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

static uint32_t draw(const struct rule *rule, enum ir_type type, unsigned search, uint64_t *state)
{
    static const float plain[] = {0, 1, 2, -1, 0.5f, 3, -0.5f, -2};
    static const float edges[] = {-0.0f,   INFINITY, -INFINITY, NAN,
                                  FLT_MAX, -FLT_MAX, FLT_MIN,   0.1f};
    static const uint32_t integers[] = {0, 1, 2, -1u, 3, 8, 16, -2u};
    static const uint32_t limits[] = {31, 32, 24, 0xff, 0xffff, INT32_MAX, IR_SIGN_BIT, 0x12345678};
    uint32_t choice = next_random(state), bits = next_random(state), which = choice >> 29;
    unsigned kind = (choice >> 16 & 0xff) % (search + 1);
    if (type == IR_BOOL)
        return which & 1 ? IR_TRUE : 0;
    if (type != IR_FLOAT)
        return kind == 0 ? integers[which] : kind == 1 ? limits[which] : bits;
    if (kind && rule->inexact)
        return ir_as_bits((float)((int32_t)bits >> 24) / 16);
    return kind == 0 ? ir_as_bits(plain[which]) : kind == 1 ? ir_as_bits(edges[which]) : bits;
}

bool prove_find_counter_example(const struct rule *rule, struct prove_example *example,
                                bool *applies)
{
    uint64_t state = 1;
    *applies = false;
    *example = (struct prove_example){0};
    for (unsigned attempt = 0; attempt < SEARCHES * TRIES; attempt++) {
        for (unsigned at = 0; at < rule->variable_count; at++)
            example->variables[at] = draw(rule, rule->variables[at].type, attempt / TRIES, &state);
        memset(example->unknown, attempt % 4 == 3, sizeof example->unknown);
        if (prove_example_refutes(rule, example))
            return *applies = true;
        *applies |= example->outcome == EXAMPLE_HOLDS;
    }
    return false;
}
