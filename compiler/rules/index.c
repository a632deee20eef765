/* Makes a matcher: puts each rule that is not skipped in a bucket of its root opcode. */
#include "rules/index.h"

static void accept_node(uint64_t accepts[KEY_COUNT], uint64_t bit, const struct rule_node *node)
{
    if (node->kind == RULE_LITERAL) {
        accepts[rule_constant_key((uint32_t)node->value)] |= bit;
        /* An inexact rule takes the two zeros as one, and those of a half have different keys. */
        if (node->type == IR_FLOAT && node->size == IR_16_BIT)
            accepts[rule_constant_key((uint32_t)(node->value ^ ir_sign_bit(IR_16_BIT)))] |= bit;
    } else if (node->kind == RULE_OPERATION) {
        accepts[node->op] |= bit;
        accepts[IR_FADD] |= rule_matches_unfused(node) ? bit : 0;
    } else if (node->fixed) {
        for (unsigned key = KEY_CONSTANT; key < KEY_COUNT; key++)
            accepts[key] |= bit;
    } else {
        accepts[KEY_OTHER] |= bit;
    }
}

/* A rule that accepts KEY_OTHER accepts anything. Saying so once for all the rules of a bucket
 * shortens the start of the process. */
static void accept_anything(struct rule_bucket *bucket, unsigned op)
{
    for (; bucket; bucket = bucket->next) {
        for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
            struct rule_source_masks *masks = &bucket->sources[which];
            uint64_t itself = masks->itself[KEY_OTHER], below = masks->below[KEY_OTHER];
            for (unsigned key = 0; key < KEY_COUNT; key++) {
                masks->itself[key] |= itself;
                masks->below[key] |= below;
            }
        }
    }
}

static unsigned source_count(const struct rule_node *node)
{
    return node->kind == RULE_OPERATION && !rule_matches_unfused(node)
               ? ir_ops[node->op].source_count
               : 0;
}

/* The source of `node` that fewest instructions would pass for: an operation, else a constant. */
static const struct rule_node *rarest_source(const struct rule *rule, const struct rule_node *node)
{
    static const struct rule_node any_value = {.kind = RULE_VARIABLE};
    const struct rule_node *rarest = &any_value;
    for (unsigned which = 0; which < source_count(node); which++) {
        const struct rule_node *source = &rule->nodes[node->src[which]];
        if (source->kind < rarest->kind || (rarest->kind == RULE_VARIABLE && source->fixed))
            rarest = source;
    }
    return rarest;
}

static uint32_t name_bit(const struct rule_node *node)
{
    return node->kind == RULE_VARIABLE ? 1u << node->value : 0;
}

static void note_repeated_names(struct rule_bucket *bucket, uint64_t bit, const struct rule *rule)
{
    const struct rule_node *root = &rule->nodes[rule->pattern];
    uint32_t direct = 0, below = 0;
    for (unsigned which = 0; which < source_count(root); which++) {
        const struct rule_node *source = &rule->nodes[root->src[which]];
        bucket->needs_equal_sources |= direct & name_bit(source) ? bit : 0;
        direct |= name_bit(source);
        for (unsigned inner = 0; inner < source_count(source); inner++)
            below |= name_bit(&rule->nodes[source->src[inner]]);
    }
    bucket->needs_nested_source |= direct & below ? bit : 0;
}

/* `op` and `sources` are those of the root, or of the addition that an ffma stands for. */
static void add_to_bucket(struct arena *arena, struct rule_bucket *buckets[][IR_BIT_SIZE_COUNT],
                          const struct rule *rule, uint32_t number, unsigned op,
                          const struct rule_node *const sources[3])
{
    struct rule_bucket **place =
        &buckets[op][rule_operating_size(rule->nodes, &rule->nodes[rule->pattern])];
    while (*place && (*place)->count == RULE_BUCKET_SIZE)
        place = &(*place)->next;
    if (!*place) {
        *place = NEW(arena, struct rule_bucket);
        (*place)->sources = NEW_ARRAY(arena, struct rule_source_masks, ir_ops[op].source_count);
    }
    struct rule_bucket *bucket = *place;
    uint64_t bit = UINT64_C(1) << bucket->count;
    bucket->instances[bucket->count] = rule;
    bucket->rules[bucket->count++] = number;
    note_repeated_names(bucket, bit, rule);
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        accept_node(bucket->sources[which].itself, bit, sources[which]);
        accept_node(bucket->sources[which].below, bit, rarest_source(rule, sources[which]));
    }
}

static void add_rule(struct arena *arena, struct rule_bucket *buckets[][IR_BIT_SIZE_COUNT],
                     const struct rule *rule, uint32_t number)
{
    const struct rule_node *root = &rule->nodes[rule->pattern], *sources[3];
    const struct rule_node product = {
        .kind = RULE_OPERATION, .op = IR_FMUL, .src = {root->src[0], root->src[1]}};
    for (unsigned which = 0; which < 3; which++)
        sources[which] = &rule->nodes[root->src[which]];
    add_to_bucket(arena, buckets, rule, number, root->op, sources);
    if (rule_matches_unfused(root))
        add_to_bucket(arena, buckets, rule, number, IR_FADD,
                      (const struct rule_node *[3]){&product, sources[2]});
}

static bool is_skipped(const struct rule *rule, const struct name_list *skipped)
{
    for (uint32_t at = 0; skipped && at < skipped->count; at++) {
        if (rule_answers_to(rule, skipped->names[at]))
            return true;
    }
    return false;
}

struct rule_matcher *rule_matcher_create(struct arena *arena, const struct rule_table *table,
                                         const struct name_list *skipped)
{
    struct rule_index *index = NEW(arena, struct rule_index);
    for (unsigned built_in = 0; built_in < 2; built_in++) {
        for (uint32_t number = 0; number < table->rules.count; number++) {
            const struct rule *rule = &table->rules.items[number];
            if (rule->from_user == built_in || is_skipped(rule, skipped))
                continue;
            for (; rule; rule = rule->next_instance) {
                for (unsigned sets = rule->sets; sets; sets &= sets - 1)
                    add_rule(arena, index->buckets[__builtin_ctz(sets)], rule, number);
            }
        }
    }
    for (unsigned set = 0; set < RULE_SET_COUNT; set++) {
        for (unsigned op = 0; op < IR_OP_COUNT; op++) {
            for (unsigned size = 0; size < IR_BIT_SIZE_COUNT; size++)
                accept_anything(index->buckets[set][op][size], op);
        }
    }
    struct rule_matcher *matcher = NEW(arena, struct rule_matcher);
    matcher->table = table;
    matcher->firings = NEW_UNSET(arena, uint32_t, table->rules.count);
    matcher->index = index;
    rule_matcher_reset(matcher);
    return matcher;
}

void rule_matcher_reset(struct rule_matcher *matcher)
{
    memset(matcher->firings, 0, matcher->table->rules.count * sizeof *matcher->firings);
    matcher->fired = 0;
    matcher->limit = UINT32_MAX;
    matcher->last_fired = NULL;
}

static bool has_opcodes_of(const struct rule *rule, const bool has[IR_OP_COUNT])
{
    for (unsigned at = 0; at <= rule->pattern; at++) {
        const struct rule_node *node = &rule->nodes[at];
        if (node->kind == RULE_OPERATION && !has[node->op] &&
            !(rule_matches_unfused(node) && has[IR_FADD] && has[IR_FMUL]))
            return false;
    }
    return true;
}

static bool bucket_could_fire(const struct rule_bucket *bucket, const bool has[IR_OP_COUNT])
{
    for (; bucket; bucket = bucket->next) {
        for (unsigned at = 0; at < bucket->count; at++) {
            if (has_opcodes_of(bucket->instances[at], has))
                return true;
        }
    }
    return false;
}

bool rule_matcher_could_fire(const struct rule_matcher *matcher, enum rule_set set,
                             const bool has[IR_OP_COUNT])
{
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        for (unsigned size = 0; has[op] && size < IR_BIT_SIZE_COUNT; size++) {
            if (bucket_could_fire(matcher->index->buckets[set][op][size], has))
                return true;
        }
    }
    return false;
}
