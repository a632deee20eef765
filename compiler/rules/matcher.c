/* Matches the rules that the index offers, and builds the replacement of the first that fits.
 *
 * A pattern's nodes stand sources first, so a walk from the root down to node 0 meets each node
 * after its user has given it a value. Where operands may be swapped, the walk recurses, so that
 * any later failure, the condition's too, comes back to try the other order. */
#include "rules/folding.h"
#include "rules/index.h"
#include "rules/range.h"

/* Replacements are offered to the rules in turn. These bound that for rules that undo each other:
 * the firings within one another, and all those that one instruction may cause. */
enum { MAX_DEPTH = 12, MAX_FIRINGS = 48 };

enum { UNIFORM_DEPTH = 4 }; /* How far back `uniform(a)` looks. */

struct attachment {
    struct rule_matcher *matcher;
    struct rule_bucket *const (*buckets)[IR_BIT_SIZE_COUNT]; /* By opcode and operating size. */
    unsigned float_modes;
    uint32_t depth, firings_left;
    bool skips_next; /* The next instruction is built without trying any rule on it. */
    struct range_cache ranges;
};

struct match {
    struct ir_builder *builder;
    struct attachment *attachment;
    const struct rule *rule;
    const struct rule_node *nodes;
    ir_ref variables[RULE_MAX_VARIABLES];
    ir_ref values[RULE_MAX_NODES];
};

static const struct ir_inst *inst_of(const struct match *match, ir_ref value)
{
    return &match->builder->shader->insts[value];
}

static uint64_t evaluate_fixed(const struct match *match, unsigned at)
{
    const struct rule_node *node = &match->nodes[at];
    if (node->kind == RULE_LITERAL)
        return node->value;
    if (node->kind == RULE_VARIABLE)
        return ir_constant(inst_of(match, match->variables[node->value]));
    uint64_t sources[3] = {0};
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++)
        sources[which] = evaluate_fixed(match, node->src[which]);
    return rule_evaluate(match->nodes, node, sources);
}

/* Whether the builder will fold this node to a constant, which it leaves in `bits`. Raises `loss`
 * to the worst of the operations on the way. The rule's own arithmetic on its capitals counts
 * only with `judge_fixed`, since the prover has that covered. */
static bool folds(const struct match *match, unsigned at, bool judge_fixed, uint64_t *bits,
                  enum fold_loss *loss)
{
    const struct rule_node *node = &match->nodes[at];
    if (node->kind != RULE_OPERATION || (node->fixed && !judge_fixed)) {
        if (!node->fixed && inst_of(match, match->variables[node->value])->op != IR_CONST)
            return false;
        *bits = evaluate_fixed(match, at);
        return true;
    }
    uint64_t sources[3] = {0};
    bool constant = true;
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++)
        constant &= folds(match, node->src[which], judge_fixed, &sources[which], loss);
    if (constant) {
        enum fold_loss own = fold_loss_of(node->op, rule_operating_size(match->nodes, node),
                                          sources[0], sources[1], sources[2]);
        *loss = MAX(*loss, own);
        *bits = rule_evaluate(match->nodes, node, sources);
    }
    return constant;
}

static enum fold_loss loss_below(const struct match *match, unsigned at, bool judge_fixed)
{
    enum fold_loss loss = FOLD_EXACT;
    folds(match, at, judge_fixed, &(uint64_t){0}, &loss);
    return loss;
}

/* With `reals`, nothing is taken to be a NaN. */
static struct range evaluate_range(const struct match *match, unsigned at, bool reals)
{
    const struct rule_node *node = &match->nodes[at];
    if (node->fixed)
        return range_of_constant(node->size, evaluate_fixed(match, at));
    struct range range;
    if (node->kind == RULE_VARIABLE) {
        range = range_of_value(&match->attachment->ranges, match->builder,
                               match->variables[node->value]);
    } else {
        struct range sources[3];
        for (unsigned which = 0; which < ir_ops[node->op].source_count; which++)
            sources[which] = evaluate_range(match, node->src[which], reals);
        range = range_of_operation(node->op,
                                   (const struct range *[]){sources, sources + 1, sources + 2});
    }
    range.number |= reals;
    return range;
}

static bool is_uniform(const struct match *match, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = inst_of(match, value);
    if (!ir_op_is(inst->op, IR_ARITHMETIC) || !depth)
        return inst->op == IR_CONST || inst->op == IR_UNIFORM;
    for (unsigned which = 0; which < inst->count; which++) {
        if (!is_uniform(match, inst->src[which], depth - 1))
            return false;
    }
    return true;
}

static bool is_reciprocal(const struct match *match, ir_ref value)
{
    const struct ir_inst *inst = inst_of(match, value);
    if (inst->op == IR_FNEG || inst->op == IR_FABS ||
        (inst->op == IR_FMUL && inst_of(match, inst->src[1])->op == IR_CONST))
        inst = inst_of(match, inst->src[0]);
    return inst->op == IR_FRCP || inst->op == IR_FRSQ;
}

static bool answer(const struct match *match, enum rule_question question, unsigned subject)
{
    const struct rule_node *node = &match->nodes[subject];
    ir_ref value = node->kind == RULE_VARIABLE ? match->variables[node->value] : IR_NONE;
    if (question == RULE_HAS)
        return !rule_gpu_lacks(match->attachment->matcher->features, node->value);
    if (question == RULE_CONSTANT)
        return node->fixed || inst_of(match, value)->op == IR_CONST;
    if (question == RULE_UNIFORM)
        return node->fixed || is_uniform(match, value, UNIFORM_DEPTH);
    if (question == RULE_RECIPROCAL)
        return !node->fixed && is_reciprocal(match, value);
    if (question == RULE_SAFE)
        return fold_loss_is_safe(loss_below(match, subject, true));
    if (question == RULE_EXACT)
        return loss_below(match, subject, true) == FOLD_EXACT;
    /* The comparisons of an inexact rule disregard NaNs, but `number(...)` must not. */
    struct range range =
        evaluate_range(match, subject, match->rule->inexact && question == RULE_HOLDS);
    switch (question) {
    case RULE_HOLDS: return range.most == -1 && range.least == -1;
    case RULE_BOOLEAN: return range_is_boolean(&range);
    case RULE_INTEGRAL: return range.integral;
    default: return range.number;
    }
}

static bool holds(const struct match *match, unsigned at)
{
    const struct rule_node *node = &match->nodes[at];
    if (node->kind == RULE_KNOWN)
        return answer(match, node->op, node->src[1]);
    switch (node->kind == RULE_OPERATION ? node->op : IR_NOP) {
    case IR_IAND: return holds(match, node->src[0]) && holds(match, node->src[1]);
    case IR_IOR: return holds(match, node->src[0]) || holds(match, node->src[1]);
    case IR_INOT: return !holds(match, node->src[0]);
    default: return evaluate_fixed(match, at);
    }
}

static bool match_below(struct match *match, unsigned above, uint32_t bound);

static inline bool match_either_way(struct match *match, unsigned at, uint32_t bound, ir_ref first,
                                    ir_ref second, ir_ref third)
{
    const struct rule_node *node = &match->nodes[at];
    if (third)
        match->values[node->src[2]] = third;
    match->values[node->src[0]] = first;
    match->values[node->src[1]] = second;
    if (match_below(match, at, bound))
        return true;
    match->values[node->src[0]] = second;
    match->values[node->src[1]] = first;
    return first != second && match_below(match, at, bound);
}

/* An ffma in a pattern also matches an addition and a multiplication that may be fused. */
static bool match_unfused(struct match *match, unsigned at, uint32_t bound,
                          const struct ir_inst *sum)
{
    for (unsigned which = 0; which < 2; which++) {
        const struct ir_inst *product = inst_of(match, sum->src[which]);
        if (product->op == IR_FMUL && !((sum->flags | product->flags) & IR_EXACT) &&
            match_either_way(match, at, bound, product->src[0], product->src[1], sum->src[!which]))
            return true;
    }
    return false;
}

static inline bool match_operation(struct match *match, unsigned at, uint32_t bound,
                                   const struct ir_inst *inst)
{
    const struct rule_node *node = &match->nodes[at];
    if (inst->op != node->op)
        return rule_matches_unfused(node) && inst->op == IR_FADD &&
               match_unfused(match, at, bound, inst);
    if (inst->flags & IR_EXACT && match->rule->inexact)
        return false;
    if (ir_op_is(inst->op, IR_COMMUTATIVE))
        return match_either_way(match, at, bound, inst->src[0], inst->src[1], inst->src[2]);
    for (unsigned which = 0; which < inst->count; which++)
        match->values[node->src[which]] = inst->src[which];
    return match_below(match, at, bound);
}

/* An inexact rule is about real numbers, so for it 0.0 also matches -0.0. */
static bool is_literal(const struct match *match, const struct rule_node *node,
                       const struct ir_inst *inst)
{
    uint64_t bits = ir_constant(inst);
    return inst->op == IR_CONST &&
           (bits == node->value || (match->rule->inexact && node->type == IR_FLOAT &&
                                    (bits | node->value) == ir_sign_bit(node->size)));
}

static bool pattern_has(const struct rule *rule, unsigned op, enum ir_bit_size size)
{
    for (const struct rule_node *node = rule->nodes; node <= &rule->nodes[rule->pattern]; node++) {
        if (node->kind == RULE_OPERATION && node->op == op &&
            rule_operating_size(rule->nodes, node) == size)
            return true;
    }
    return false;
}

/* Whether the replacement brings in an operation that `lower_sizes` would have to take away. The
 * two would otherwise undo each other. */
static bool needs_lacking_size(const struct rule *rule, const struct ir_features *features)
{
    for (unsigned at = rule->condition + 1; features && at < rule->node_count; at++) {
        const struct rule_node *node = &rule->nodes[at];
        if (node->kind != RULE_OPERATION || node->fixed)
            continue;
        enum ir_bit_size size = rule_operating_size(rule->nodes, node);
        if (features->lacks_sizes[node->op] >> size & 1 && !pattern_has(rule, node->op, size))
            return true;
    }
    return false;
}

static bool may_fire(const struct match *match)
{
    const struct rule *rule = match->rule;
    if (!holds(match, rule->condition) || rule->float_modes & match->attachment->float_modes ||
        (rule->has_other_sizes && needs_lacking_size(rule, match->attachment->matcher->features)))
        return false;
    /* A name in lower case may have matched a constant too. The replacement then folds arithmetic
     * that the prover took to happen at run time, so its safety is checked here. */
    return !rule->inexact || fold_loss_is_safe(loss_below(match, rule->replacement, false));
}

/* Matches the nodes before `above`. `bound` has a bit for each variable that has its value. */
static bool match_below(struct match *match, unsigned above, uint32_t bound)
{
    for (unsigned at = above; at-- > 0;) {
        const struct rule_node *node = &match->nodes[at];
        ir_ref value = match->values[at];
        if (inst_of(match, value)->bit_size != node->size)
            return false;
        if (node->kind == RULE_OPERATION) {
            return !(node->once && match->builder->notes[value].uses > 1) &&
                   match_operation(match, at, bound, inst_of(match, value));
        }
        if (node->kind == RULE_LITERAL) {
            if (!is_literal(match, node, inst_of(match, value)))
                return false;
        } else if (bound >> node->value & 1) {
            if (match->variables[node->value] != value)
                return false;
        } else {
            if (node->fixed && inst_of(match, value)->op != IR_CONST)
                return false;
            match->variables[node->value] = value;
            bound |= 1u << node->value;
        }
    }
    return may_fire(match);
}

/* An operation that the rule only moves stays at its own line. The others go to the root's. */
static uint32_t location_for(const struct match *match, unsigned op, uint32_t of_root)
{
    unsigned root = match->rule->pattern;
    for (unsigned at = 0; match->nodes[root].op != op && at < root; at++) {
        if (match->nodes[at].kind == RULE_OPERATION && match->nodes[at].op == op)
            return inst_of(match, match->values[at])->location;
    }
    return of_root;
}

static ir_ref build(struct match *match, unsigned at)
{
    const struct rule_node *node = &match->nodes[at];
    if (node->kind == RULE_VARIABLE)
        return match->variables[node->value];
    if (node->fixed)
        return ir_sized_const(match->builder, node->size, evaluate_fixed(match, at));
    ir_ref sources[3] = {0};
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++)
        sources[which] = build(match, node->src[which]);
    /* What a user asks to measure must not be undone on the spot by a built-in rule. */
    match->attachment->skips_next = match->rule->from_user;
    uint32_t location = match->builder->location;
    if (location)
        match->builder->location = location_for(match, node->op, location);
    ir_ref value = ir_build(match->builder, node->op, sources[0], sources[1], sources[2]);
    match->builder->location = location;
    match->attachment->skips_next = false;
    return value;
}

static ir_ref fire(struct match *match, uint32_t number, uint8_t flags)
{
    struct attachment *attachment = match->attachment;
    struct rule_matcher *matcher = attachment->matcher;
    if (!attachment->depth)
        attachment->firings_left = MAX_FIRINGS;
    if (attachment->depth == MAX_DEPTH || !attachment->firings_left ||
        matcher->fired == matcher->limit)
        return IR_NONE;
    attachment->firings_left--;
    matcher->firings[number]++;
    matcher->fired++;
    matcher->last_fired = &matcher->table->rules.items[number];
    if (matcher->observe)
        matcher->observe(matcher->observer_argument, match->builder->shader->stage, number,
                         match->builder->location);

    uint8_t outer_flags = match->builder->flags;
    match->builder->flags = flags;
    attachment->depth++;
    ir_ref value = build(match, match->rule->replacement);
    attachment->depth--;
    match->builder->flags = outer_flags;
    return value;
}

static __attribute__((noinline)) ir_ref try_rules(struct ir_builder *builder,
                                                  const struct ir_inst *inst,
                                                  const struct rule_bucket *bucket,
                                                  uint64_t candidates)
{
    struct match match;
    match.builder = builder;
    match.attachment = builder->simplifier_state;
    if (match.attachment->skips_next)
        return IR_NONE;
    for (; candidates; candidates &= candidates - 1) {
        unsigned place = __builtin_ctzll(candidates);
        match.rule = bucket->instances[place];
        match.nodes = match.rule->nodes;
        if (match_operation(&match, match.rule->pattern, 0, inst))
            return fire(&match, bucket->rules[place], inst->flags);
    }
    return IR_NONE;
}

static inline uint64_t accepted_below(const struct rule_source_masks *masks,
                                      const struct ir_inst *insts, const struct ir_inst *source)
{
    uint64_t accepted = masks->below[rule_source_key(&insts[source->src[0]])];
    if (source->count > 1)
        accepted |= masks->below[rule_source_key(&insts[source->src[1]])];
    if (source->count > 2)
        accepted |= masks->below[rule_source_key(&insts[source->src[2]])];
    return accepted;
}

/* Left to itself, GCC makes this a call, at up to five places for each instruction. */
static inline __attribute__((always_inline)) uint64_t narrow(uint64_t candidates,
                                                             const struct rule_source_masks *masks,
                                                             const struct ir_inst *insts,
                                                             const struct ir_inst *source)
{
    return candidates && ir_op_is(source->op, IR_ARITHMETIC)
               ? candidates & accepted_below(masks, insts, source)
               : candidates;
}

static inline bool reads(const struct ir_inst *inst, ir_ref value)
{
    return inst->src[0] == value || inst->src[1] == value || inst->src[2] == value;
}

static inline bool has_nested_source(const struct ir_inst *insts, const struct ir_inst *inst)
{
    const ir_ref *sources = inst->src;
    if (reads(&insts[sources[0]], sources[1]) || reads(&insts[sources[1]], sources[0]))
        return true;
    return inst->count == 3 &&
           (reads(&insts[sources[0]], sources[2]) || reads(&insts[sources[1]], sources[2]) ||
            reads(&insts[sources[2]], sources[0]) || reads(&insts[sources[2]], sources[1]));
}

static inline uint64_t find_candidates(const struct rule_bucket *bucket,
                                       const struct ir_inst *insts, const struct ir_inst *inst)
{
    const struct rule_source_masks *masks = bucket->sources;
    const struct ir_inst *a = &insts[inst->src[0]], *b = &insts[inst->src[1]];
    unsigned first = rule_source_key(a);
    if (inst->count == 1)
        return narrow(masks[0].itself[first], masks, insts, a);
    bool has_equal_sources = a == b || inst->src[0] == inst->src[2] || inst->src[1] == inst->src[2];
    uint64_t allowed = has_equal_sources ? UINT64_MAX : ~bucket->needs_equal_sources;
    if (inst->count == 3)
        allowed &= masks[2].itself[rule_source_key(&insts[inst->src[2]])];
    unsigned second = rule_source_key(b);
    uint64_t straight = allowed & masks[0].itself[first] & masks[1].itself[second];
    uint64_t crossed = ir_op_is(inst->op, IR_COMMUTATIVE)
                           ? allowed & masks[0].itself[second] & masks[1].itself[first]
                           : 0;
    if (!(straight | crossed))
        return 0;
    straight = narrow(narrow(straight, &masks[0], insts, a), &masks[1], insts, b);
    crossed = narrow(narrow(crossed, &masks[0], insts, b), &masks[1], insts, a);
    uint64_t candidates = straight | crossed;
    if (inst->count == 3)
        candidates = narrow(candidates, &masks[2], insts, &insts[inst->src[2]]);
    if (candidates & bucket->needs_nested_source && !has_nested_source(insts, inst))
        candidates &= ~bucket->needs_nested_source;
    return candidates;
}

static ir_ref apply_rules(struct ir_builder *builder, const struct ir_inst *inst)
{
    const struct attachment *attachment = builder->simplifier_state;
    enum ir_bit_size size = ir_operating_size(builder->shader, inst);
    for (const struct rule_bucket *bucket = attachment->buckets[inst->op][size]; bucket;
         bucket = bucket->next) {
        uint64_t candidates = find_candidates(bucket, builder->shader->insts, inst);
        ir_ref value = candidates ? try_rules(builder, inst, bucket, candidates) : IR_NONE;
        if (value)
            return value;
    }
    return IR_NONE;
}

void rule_matcher_attach(struct rule_matcher *matcher, struct ir_builder *builder,
                         enum rule_set set)
{
    struct attachment *attachment = NEW(builder->arena, struct attachment);
    attachment->matcher = matcher;
    attachment->buckets = matcher->index->buckets[set];
    attachment->float_modes = ir_float_modes(builder->shader);
    builder->simplify = apply_rules;
    builder->simplifier_state = attachment;
}

struct range rule_matcher_range(struct ir_builder *builder, ir_ref value)
{
    if (!builder->simplifier_state)
        builder->simplifier_state = NEW(builder->arena, struct attachment);
    struct attachment *attachment = builder->simplifier_state;
    return range_of_value(&attachment->ranges, builder, value);
}
