/* A side of a rule overflows, underflows or leaves a domain first at the ends of its operands'
 * ranges, at zero, or where two operands cancel, so those are the values that are combined. */
#include "check/prove/hazard_search.h"

#include "rules/folding.h"

#include <float.h>

enum { MOST_CANDIDATES = 6 * RULE_MAX_NODES + 64, MOST_COMBINATIONS = 60000 };

static const struct float_scale {
    /* An epsilon, a number whose square underflows, a smaller one, the least normal one, the least
     * of all if denormals count, and a large one. */
    double edges[6];
    /* GLSL allows sums and products to be regrouped, and any regrouping can overflow. A rule that
     * does no more is tried up to here, where a sum of products of two operands is still finite. */
    double largest_factor;
    /* An operand is ordinary up to here. Zero and the tiniest numbers are ordinary too, since
     * shaders guard their divisions with them. */
    double largest_ordinary;
    double largest;
} scales[IR_BIT_SIZE_COUNT] = {
    [IR_16_BIT] = {{2e-3, 4e-4, 1e-4, 0x1p-14, 0x1p-24, 10}, 100, 6000, 65504},
    [IR_32_BIT] = {{1e-8, 1e-20, 1e-30, FLT_MIN, 0, 1e9}, 1e18f, 1e30f, FLT_MAX},
    [IR_64_BIT] = {{1e-17, 1e-170, 1e-240, DBL_MIN, DBL_TRUE_MIN, 1e17}, 1e150, 1e240, DBL_MAX},
};

struct candidates {
    uint64_t bits[MOST_CANDIDATES];
    enum ir_bit_size size;
    unsigned count;
};

static void offer(struct candidates *candidates, uint64_t bits)
{
    for (unsigned at = 0; at < candidates->count; at++) {
        if (candidates->bits[at] == bits)
            return;
    }
    candidates->bits[candidates->count++] = bits;
}

static void offer_float(struct candidates *candidates, double value, double largest)
{
    if (fabs(value) <= largest) {
        offer(candidates, ir_float_bits(candidates->size, value));
        offer(candidates, ir_float_bits(candidates->size, -value));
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
                                        const uint64_t *seed)
{
    enum ir_bit_size size = rule_variable_size(rule, variable);
    uint64_t sign = ir_sign_bit(size);
    const uint64_t integers[] = {0, UINT64_MAX, 1, 2, 255, sign - 1, sign - 2, sign};
    struct candidates candidates = {.size = size};
    bool constant = rule->variables[variable].constant;
    enum ir_type type = rule->variables[variable].type;
    type = type != IR_ANY ? type : prove_result_type(rule);
    if (seed && (constant || type != IR_FLOAT))
        offer(&candidates, seed[variable]);
    if (seed && constant)
        return candidates;
    if (type != IR_FLOAT) {
        for (unsigned at = 0; at < (type == IR_BOOL ? 2 : ARRAY_LENGTH(integers)); at++)
            offer(&candidates, integers[at] & ir_all_ones(size));
        return candidates;
    }
    const struct float_scale *scale = &scales[size];
    const double *edges = scale->edges;
    const double floats[] = {0,
                             1,
                             2,
                             0.5,
                             0.1,
                             200,
                             edges[0],
                             edges[1],
                             edges[2],
                             edges[3],
                             edges[4],
                             edges[5],
                             scale->largest_factor,
                             scale->largest_ordinary,
                             scale->largest};
    double largest = constant             ? scale->largest
                     : has_function(rule) ? scale->largest_ordinary
                                          : scale->largest_factor;
    for (unsigned at = 0; at < ARRAY_LENGTH(floats); at++)
        offer_float(&candidates, floats[at], largest);
    for (unsigned at = 0; seed && at < rule->variable_count; at++)
        offer_float(&candidates, fold_value(rule_variable_size(rule, at), seed[at]), largest);
    for (const struct rule_node *node = rule->nodes; node < rule->nodes + rule->node_count;
         node++) {
        if (node->kind != RULE_LITERAL || node->type != IR_FLOAT ||
            fold_value(node->size, node->value) == 0)
            continue;
        for (int step = -1; step <= 1; step++)
            offer_float(&candidates, fold_value(node->size, node->value + step), largest);
    }
    if (!constant) {
        offer(&candidates, ir_float_bits(size, NAN));
        if (rule->variables[variable].type == IR_FLOAT)
            offer_float(&candidates, INFINITY, INFINITY);
    }
    return candidates;
}

static bool all_finite(const struct rule *rule, const struct prove_example *example)
{
    for (unsigned at = 0; at < rule->variable_count; at++) {
        if (rule->variables[at].type == IR_FLOAT &&
            !isfinite(fold_value(rule_variable_size(rule, at), example->variables[at])))
            return false;
    }
    return true;
}

bool prove_find_hazard(const struct rule *rule, prove_hazard_test *test, const uint64_t *seed,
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
        *applies = *applies || (example->outcome != EXAMPLE_IDLE && all_finite(rule, example));
    }
    return false;
}
