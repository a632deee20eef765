/* Makes a matcher: puts each rule that is not skipped on a shelf of its first opcode. */
#include "rules/index.h"

static void accept_node(uint64_t accepts[KEY_COUNT], uint64_t bit, const struct rule_node *node)
{
    if (node->kind == RULE_LITERAL) {
        accepts[constant_key(node->value)] |= bit;
    } else if (node->kind == RULE_OPERATION) {
        accepts[node->op] |= bit;
        accepts[IR_FADD] |= matches_unfused(node) ? bit : 0;
    } else {
        unsigned end = node->fixed ? KEY_FLOAT_ONE + 1 : KEY_COUNT;
        for (unsigned key = node->fixed ? KEY_CONSTANT : 0; key < end; key++)
            accepts[key] |= bit;
    }
}

static bool repeats_a_name(const struct rule *rule, const struct rule_node *root)
{
    uint32_t seen = 0;
    for (unsigned which = 0; which < ir_ops[root->op].source_count; which++) {
        const struct rule_node *source = &rule->nodes[root->src[which]];
        uint32_t bit = source->kind == RULE_VARIABLE ? 1u << source->value : 0;
        if (seen & bit)
            return true;
        seen |= bit;
    }
    return false;
}

/* `op` and `sources` are those of the root, or of the addition that an ffma stands for. */
static void shelve(struct arena *arena, struct rule_index *index, const struct rule *rule,
                   uint32_t number, unsigned op, const struct rule_node *const sources[3])
{
    struct shelf **place = &index->shelves[op];
    while (*place && (*place)->count == SHELF_SIZE)
        place = &(*place)->next;
    if (!*place) {
        *place = NEW(arena, struct shelf);
        (*place)->accepts = arena_zeroed(arena, ir_ops[op].source_count, sizeof *(*place)->accepts);
    }
    struct shelf *shelf = *place;
    uint64_t bit = UINT64_C(1) << shelf->count;
    shelf->rules[shelf->count++] = number;
    for (unsigned set = 0; set < RULE_SET_COUNT; set++)
        shelf->sets[set] |= rule->sets >> set & 1 ? bit : 0;
    const struct rule_node *root = &rule->nodes[rule->pattern];
    shelf->all_different |= op == root->op && repeats_a_name(rule, root) ? 0 : bit;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++)
        accept_node(shelf->accepts[which], bit, sources[which]);
}

static void add_rule(struct arena *arena, struct rule_index *index, const struct rule *rule,
                     uint32_t number)
{
    static const struct rule_node product = {.kind = RULE_OPERATION, .op = IR_FMUL};
    const struct rule_node *root = &rule->nodes[rule->pattern], *sources[3];
    for (unsigned which = 0; which < 3; which++)
        sources[which] = &rule->nodes[root->src[which]];
    shelve(arena, index, rule, number, root->op, sources);
    if (matches_unfused(root))
        shelve(arena, index, rule, number, IR_FADD,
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

struct rule_matcher *rule_matcher_create(struct arena *arena, const struct rule_book *book,
                                         const struct name_list *skipped)
{
    struct rule_index *index = NEW(arena, struct rule_index);
    for (unsigned built_in = 0; built_in < 2; built_in++) {
        for (uint32_t number = 0; number < book->rules.count; number++) {
            const struct rule *rule = &book->rules.items[number];
            if (rule->from_user != built_in && !is_skipped(rule, skipped))
                add_rule(arena, index, rule, number);
        }
    }
    struct rule_matcher *matcher = NEW(arena, struct rule_matcher);
    matcher->book = book;
    matcher->firings = NEW_UNSET(arena, uint32_t, book->rules.count);
    matcher->index = index;
    rule_matcher_reset(matcher);
    return matcher;
}

void rule_matcher_reset(struct rule_matcher *matcher)
{
    memset(matcher->firings, 0, matcher->book->rules.count * sizeof *matcher->firings);
    matcher->fired = 0;
    matcher->limit = UINT32_MAX;
    matcher->last_fired = NULL;
}

static bool has_opcodes_of(const struct rule *rule, const bool has[IR_OP_COUNT])
{
    for (unsigned at = 0; at <= rule->pattern; at++) {
        const struct rule_node *node = &rule->nodes[at];
        if (node->kind == RULE_OPERATION && !has[node->op] &&
            !(matches_unfused(node) && has[IR_FADD] && has[IR_FMUL]))
            return false;
    }
    return true;
}

bool rule_matcher_could_fire(const struct rule_matcher *matcher, enum rule_set set,
                             const bool has[IR_OP_COUNT])
{
    for (unsigned op = IR_FADD; op < KEY_COUNT; op++) {
        const struct shelf *shelf = has[op] ? matcher->index->shelves[op] : NULL;
        for (; shelf; shelf = shelf->next) {
            for (uint64_t left = shelf->sets[set]; left; left &= left - 1) {
                unsigned number = shelf->rules[__builtin_ctzll(left)];
                if (has_opcodes_of(&matcher->book->rules.items[number], has))
                    return true;
            }
        }
    }
    return false;
}
