/* Terms that must have the same size form a class, found by union-find. The opcodes and literals of
 * a class limit its sizes, and each choice of sizes for the pattern's classes gives an instance.
 *
 * In `u2u32(iadd(a@N, 300))`, the sum, `a` and 300 are one class. The conversion takes 8, 16 or 64
 * bits, and 300 does not fit in 8, so there are two instances. */
#include "rules/sizes.h"

#include "ir/evaluate.h"
#include "rules/folding.h"

struct classes {
    const struct rule_reader *reader;
    const struct rule_template *template;
    uint8_t pattern;
    uint8_t parent[RULE_MAX_NODES];
    uint8_t sizes[RULE_MAX_NODES];  /* By class: enum ir_size_mask. */
    uint8_t chosen[RULE_MAX_NODES]; /* By class: its size in the instance being made. */
    uint8_t named[RULE_MAX_SIZES];  /* The first node with each name of a size. */
};

static unsigned class_of(const struct classes *classes, unsigned at)
{
    while (classes->parent[at] != at)
        at = classes->parent[at];
    return at;
}

static void limit(struct classes *classes, unsigned at, unsigned sizes)
{
    uint8_t *own = &classes->sizes[class_of(classes, at)];
    const struct rule_token *token = &classes->template->sizings[at].token;
    if (!(*own & sizes))
        rule_reject(classes->reader, token->start, "`%.*s` cannot have %u bits, as it must here",
                    TOKEN_TEXT(*token), ir_bits(__builtin_ctz(sizes)));
    *own &= sizes;
}

/* The earliest node stands for its class, so a class is in the pattern if that node is. */
static void unite(struct classes *classes, unsigned at, unsigned other)
{
    unsigned first = class_of(classes, at), second = class_of(classes, other);
    limit(classes, at, classes->sizes[second]);
    classes->sizes[second] = classes->sizes[first];
    classes->parent[MAX(first, second)] = MIN(first, second);
}

/* Outside the pattern, these are spelled out for the sizes that the IR does not have. */
static bool counts_bits(unsigned op)
{
    return op == IR_BIT_COUNT || op == IR_FIND_LSB;
}

static void relate_operation(struct classes *classes, unsigned at)
{
    const struct rule_node *node = &classes->template->nodes[at];
    unsigned op = node->op, conversion = classes->template->sizings[at].conversion;
    if (conversion) {
        limit(classes, node->src[0], conversion == CONVERT_FLOAT ? IR_FLOAT_SIZES : IR_ALL_SIZES);
        return;
    }
    if (at > classes->pattern && counts_bits(op)) {
        limit(classes, at, IR_AT_32);
        return;
    }
    unsigned operand = node->src[op == IR_BCSEL];
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        bool is_sized = ir_source_is_sized(op, which);
        limit(classes, node->src[which], is_sized ? ir_op_sizes(op) : IR_AT_32);
        if (is_sized)
            unite(classes, node->src[which], operand);
    }
    if (ir_ops[op].result_bits || ir_op_compares(op))
        limit(classes, at, 1u << ir_result_size(op, IR_32_BIT));
    else
        unite(classes, at, operand);
}

static void find_classes(struct classes *classes, const struct rule *rule)
{
    const struct rule_template *template = classes->template;
    uint8_t variables[RULE_MAX_VARIABLES];
    memset(variables, RULE_MAX_NODES, sizeof variables);
    memset(classes->named, RULE_MAX_NODES, sizeof classes->named);
    for (unsigned at = 0; at < template->node_count; at++) {
        const struct rule_node *node = &template->nodes[at];
        const struct rule_sizing *sizing = &template->sizings[at];
        classes->parent[at] = at;
        classes->sizes[at] = sizing->sizes;
        if (node->kind == RULE_OPERATION)
            relate_operation(classes, at);
        if (node->kind == RULE_VARIABLE)
            unite(classes, at, variables[node->value] = MIN(variables[node->value], at));
        if (sizing->name) {
            uint8_t *first = &classes->named[sizing->name - 1];
            unite(classes, at, *first = MIN(*first, at));
        }
    }
    unite(classes, rule->replacement, rule->pattern);
    limit(classes, rule->condition, IR_AT_32);
}

struct instance {
    const struct classes *classes;
    uint32_t count;
    struct rule_node nodes[RULE_MAX_NODES];
    uint8_t places[RULE_MAX_NODES]; /* Of the template's nodes. */
    bool settled[RULE_MAX_NODES];   /* A literal that follows from the sizes. */
};

static uint8_t append(struct instance *instance, struct rule_node node)
{
    const struct classes *classes = instance->classes;
    if (instance->count == RULE_MAX_NODES)
        rule_reject(classes->reader, classes->template->sizings[classes->pattern].token.start,
                    "the rule is over the limit of %d terms", RULE_MAX_NODES);
    instance->settled[instance->count] = false;
    instance->nodes[instance->count] = node;
    return instance->count++;
}

static uint8_t append_step(struct instance *instance, unsigned op, uint8_t first, uint8_t second)
{
    return append(instance, (struct rule_node){.kind = RULE_OPERATION,
                                               .op = op,
                                               .type = ir_ops[op].result,
                                               .fixed = instance->nodes[first].fixed,
                                               .src = {first, second}});
}

static uint8_t append_bit_count(struct instance *instance, unsigned op, uint8_t source)
{
    uint8_t low = append_step(instance, op, append_step(instance, IR_U2U32, source, 0), 0);
    if (instance->nodes[source].size != IR_64_BIT)
        return low;
    uint8_t high = append_step(instance, op, append_step(instance, IR_UNPACK_64_Y, source, 0), 0);
    if (op == IR_BIT_COUNT)
        return append_step(instance, IR_IADD, low, high);
    struct rule_node offset = {.kind = RULE_LITERAL, .type = IR_UINT, .fixed = true, .value = 32};
    high = append_step(instance, IR_IOR, high, append(instance, offset));
    return append_step(instance, IR_UMIN, low, high);
}

static unsigned conversion_op(enum rule_conversion conversion, enum ir_bit_size from,
                              enum ir_bit_size to)
{
    static const uint8_t ops[][IR_BIT_SIZE_COUNT] = {
        [CONVERT_UNSIGNED] = {IR_U2U32, IR_U2U8, IR_U2U16, IR_U2U64},
        [CONVERT_SIGNED] = {IR_I2I32, IR_NOP, IR_I2I16, IR_I2I64},
        [CONVERT_FLOAT] = {IR_F2F32, IR_NOP, IR_F2F16, IR_F2F64},
    };
    bool narrows = conversion == CONVERT_SIGNED && ir_bits(to) < ir_bits(from);
    return ops[narrows ? CONVERT_UNSIGNED : conversion][to];
}

/* Arithmetic on the names of sizes is done here, once. */
static uint8_t append_operation(struct instance *instance, struct rule_node node)
{
    uint64_t sources[3] = {0};
    bool settled = false, literal = node.type != IR_FLOAT;
    for (unsigned which = 0; which < ir_ops[node.op].source_count; which++) {
        literal &= instance->nodes[node.src[which]].kind == RULE_LITERAL;
        settled |= instance->settled[node.src[which]];
        sources[which] = instance->nodes[node.src[which]].value;
    }
    if (!literal || !settled)
        return append(instance, node);
    node.value = rule_evaluate(instance->nodes, &node, sources);
    node.kind = RULE_LITERAL;
    uint8_t at = append(instance, node);
    instance->settled[at] = true;
    return at;
}

/* Returns false if the pattern has no instruction to match at these sizes. */
static bool place_node(struct instance *instance, unsigned at)
{
    const struct classes *classes = instance->classes;
    const struct rule_sizing *sizing = &classes->template->sizings[at];
    struct rule_node node = classes->template->nodes[at];
    uint8_t *place = &instance->places[at];
    node.size = classes->chosen[class_of(classes, at)];
    if (node.kind == RULE_LITERAL && sizing->stands_for) {
        unsigned named = class_of(classes, classes->named[sizing->stands_for - 1]);
        unsigned bits = ir_bits(classes->chosen[named]);
        node.value = node.type == IR_FLOAT ? ir_float_bits(node.size, bits) : bits;
    } else if (node.kind == RULE_LITERAL) {
        node.value = sizing->bits[node.size];
    }
    for (unsigned which = 0; which < rule_source_count(&node); which++)
        node.src[which] = instance->places[node.src[which]];
    if (node.kind != RULE_OPERATION) {
        *place = append(instance, node);
        instance->settled[*place] = sizing->stands_for;
        return true;
    }
    enum ir_bit_size from = instance->nodes[node.src[0]].size;
    bool in_pattern = at <= classes->pattern;
    if (sizing->conversion && from == node.size) {
        *place = node.src[0];
        return !in_pattern;
    }
    if (sizing->conversion)
        node.op = conversion_op(sizing->conversion, from, node.size);
    *place = counts_bits(node.op) && from != IR_32_BIT
                 ? append_bit_count(instance, node.op, node.src[0])
             : in_pattern ? append(instance, node)
                          : append_operation(instance, node);
    return !in_pattern || sizing->conversion != CONVERT_SIGNED || ir_ops[node.op].result == IR_INT;
}

static bool is_ruled_out(const struct rule_node *nodes, unsigned condition)
{
    const struct rule_node *node = &nodes[condition];
    if (node->kind == RULE_OPERATION && node->op == IR_IAND)
        return is_ruled_out(nodes, node->src[0]) || is_ruled_out(nodes, node->src[1]);
    return node->kind == RULE_LITERAL && !node->value;
}

static void set_nodes(struct arena *arena, struct rule *rule, const struct rule_node *nodes,
                      uint32_t count)
{
    rule->node_count = count;
    rule->nodes = arena_copy(arena, nodes, count, sizeof *nodes);
    for (const struct rule_node *node = nodes; node < nodes + count; node++) {
        rule->has_other_sizes |= node->size != IR_32_BIT;
        if (node->kind == RULE_OPERATION)
            rule->float_modes |= fold_modes_affecting(node->op, rule_operating_size(nodes, node));
        else if (node->type == IR_FLOAT)
            rule->float_modes |= fold_modes_affecting(IR_FNEG, node->size);
    }
}

/* `rule` starts with the template's roots. Returns false if it cannot apply at the chosen sizes. */
static bool make_instance(const struct classes *classes, struct rule *rule)
{
    struct instance instance;
    instance.classes = classes;
    instance.count = 0;
    for (unsigned at = 0; at < classes->template->node_count; at++) {
        if (!place_node(&instance, at))
            return false;
    }
    rule->pattern = instance.places[rule->pattern];
    rule->condition = instance.places[rule->condition];
    rule->replacement = instance.places[rule->replacement];
    if (is_ruled_out(instance.nodes, rule->condition))
        return false;
    set_nodes(classes->reader->arena, rule, instance.nodes, instance.count);
    return true;
}

static const char *name_of_class(const struct classes *classes, unsigned class)
{
    const struct rule_template *template = classes->template;
    const struct rule_token *token = &template->sizings[class].token;
    for (unsigned name = 0; name < template->size_name_count; name++) {
        if (class_of(classes, classes->named[name]) == class)
            token = &template->size_names[name];
    }
    return arena_string(classes->reader->arena, token->start, token->length);
}

/* Lists the classes that the shader chooses. The others get 32 bits if they can, else the most. */
static void find_free_classes(struct classes *classes, struct rule *rule, uint8_t *free_classes)
{
    const char *names[RULE_MAX_SIZES];
    for (unsigned at = 0; at < classes->template->node_count; at++) {
        unsigned sizes = classes->sizes[at];
        classes->chosen[at] = sizes & IR_AT_32 ? IR_32_BIT : 31 - __builtin_clz(sizes);
        if (classes->parent[at] != at || at > classes->pattern || !(sizes & (sizes - 1)))
            continue;
        if (rule->size_count == RULE_MAX_SIZES)
            rule_reject(classes->reader, classes->template->sizings[at].token.start,
                        "the rule is over the limit of %d sizes that vary", RULE_MAX_SIZES);
        names[rule->size_count] = name_of_class(classes, at);
        free_classes[rule->size_count++] = at;
    }
    rule->size_names = arena_copy(classes->reader->arena, names, rule->size_count, sizeof *names);
}

static bool speaks_of_sizes(const struct rule_template *template)
{
    for (unsigned at = 0; at < template->node_count; at++) {
        const struct rule_node *node = &template->nodes[at];
        if (node->kind == RULE_OPERATION && !ir_op_works_on_words(node->op))
            return true;
    }
    return template->names_size;
}

static void keep_to_words(const struct rule_reader *reader, const struct rule_template *template,
                          struct rule *rule)
{
    for (unsigned at = 0; at < template->node_count; at++) {
        const struct rule_sizing *sizing = &template->sizings[at];
        if (!(sizing->sizes & IR_AT_32))
            rule_reject(reader, sizing->token.start, "`%.*s` does not fit in 32 bits",
                        TOKEN_TEXT(sizing->token));
    }
    set_nodes(reader->arena, rule, template->nodes, template->node_count);
}

void rule_instantiate(const struct rule_reader *reader, const struct rule_template *template,
                      struct rule *rule)
{
    if (!speaks_of_sizes(template)) {
        keep_to_words(reader, template, rule);
        return;
    }
    struct classes classes = {.reader = reader, .template = template, .pattern = rule->pattern};
    uint8_t free_classes[RULE_MAX_SIZES] = {0};
    find_classes(&classes, rule);
    find_free_classes(&classes, rule, free_classes);
    const struct rule model = *rule;
    struct rule *last = NULL;
    for (unsigned choice = 0; choice < 1u << 2 * model.size_count; choice++) {
        struct rule instance = model;
        bool allowed = true;
        for (unsigned which = 0; which < model.size_count; which++) {
            unsigned size = instance.sizes[which] = choice >> 2 * which & 3;
            classes.chosen[free_classes[which]] = size;
            allowed &= classes.sizes[free_classes[which]] >> size & 1;
        }
        if (!allowed || !make_instance(&classes, &instance))
            continue;
        struct rule *place = last ? NEW_UNSET(reader->arena, struct rule, 1) : rule;
        *place = instance;
        if (last)
            last->next_instance = place;
        last = place;
    }
    if (!last)
        rule_reject(reader, template->sizings[model.pattern].token.start,
                    "the rule applies at no size");
}
