/* Regroups sums and products of floats, where GLSL allows it and an instruction is saved.
 *
 * Operands that occur together in several trees are combined first, so that value numbering finds
 * them:
 * `(r * a) * b` and `(g * a) * b` share `a * b`. In a sum the products go last, so that each can
 * be a mad: `(a * b + c * d) + e` is three instructions, and `(e + a * b) + c * d` two.
 * A factor that several of the products have is taken out, as in the dot product of a normalised
 * vector.
 *
 * A tree that holds a guard keeps its order. `(a - b) + 1e-8` is there to stay off zero, and
 * `(a + 1e-8) - b` does not; `(0 / max(a, 1e-30)) / max(b, 1e-30)` is 0, but the product of the
 * two reciprocals is infinite. A half has so little range that its products always keep theirs. */
#include "passes/reassociate.h"

#include "passes/rebuild.h"
#include "rules/folding.h"

#include <math.h>

enum { MOST_LEAVES = 8, GUARD_DEPTH = 4 };

/* A factor is a guard if it is further from 1 than this. Eight within it cannot leave the range of
 * floats. */
#define WIDEST_FACTOR 0x1p15f

struct leaf {
    ir_ref value;
    /* Wherever the leaf is combined, that counts at this instruction's line: its user's, or its own
     * if it is a product that will be fused. */
    ir_ref charged;
    bool negated;
};

struct tree {
    struct leaf leaves[MOST_LEAVES];
    uint8_t op, size, count;
    ir_ref factor; /* Of a sum: what to take out of its products, if anything. */
    bool regrouped;
    bool wastes_product; /* Some addition has two products, and can fuse only one. */
};

struct pair {
    uint64_t key;
    uint32_t trees;
};

struct forest {
    const struct ir_shader *shader;
    const struct pass_analysis *analysis;
    struct tree **trees; /* By root. */
    bool *inner;
    bool *near_pole; /* It goes into a function that is infinite or undefined at zero. */
    struct pair *pairs;
    uint32_t pair_mask;
};

static bool is_inexact(const struct ir_inst *inst, unsigned op)
{
    return inst->op == op && !(inst->flags & IR_EXACT);
}

/* Moves a negation into `leaf->negated`. Returns whether the value, and the negation if there is
 * one, have only one use. */
static bool strip(const struct forest *forest, struct leaf *leaf)
{
    bool alone = forest->analysis->uses[leaf->value] == 1;
    if (forest->shader->insts[leaf->value].op != IR_FNEG)
        return alone;
    leaf->value = forest->shader->insts[leaf->value].src[0];
    leaf->negated = !leaf->negated;
    return alone && forest->analysis->uses[leaf->value] == 1;
}

static bool is_product(const struct forest *forest, struct leaf leaf)
{
    return strip(forest, &leaf) && is_inexact(&forest->shader->insts[leaf.value], IR_FMUL);
}

/* `waiting` is how many leaves the callers have yet to add. */
static void gather(struct forest *forest, struct tree *tree, struct leaf node, unsigned waiting)
{
    const struct ir_inst *inst = &forest->shader->insts[node.value];
    unsigned products = 0;
    for (unsigned which = 0; which < 2; which++) {
        struct leaf leaf = {inst->src[which], node.value,
                            node.negated && (tree->op == IR_FADD || !which)};
        if (is_product(forest, leaf)) {
            products++;
            leaf.charged = tree->op == IR_FADD ? leaf.value : leaf.charged;
        }
        if (strip(forest, &leaf) && is_inexact(&forest->shader->insts[leaf.value], tree->op) &&
            forest->analysis->scope[leaf.value] == forest->analysis->scope[node.value] &&
            tree->count + waiting + !which + 2 <= MOST_LEAVES) {
            forest->inner[leaf.value] = true;
            gather(forest, tree, leaf, waiting + !which);
        } else {
            tree->leaves[tree->count++] = leaf;
        }
    }
    tree->wastes_product |= tree->op == IR_FADD && products == 2;
}

static struct pair *find_pair(const struct forest *forest, unsigned op, struct leaf a,
                              struct leaf b)
{
    unsigned kind = op == IR_FMUL ? 2 : a.negated != b.negated;
    uint64_t key = (uint64_t)MIN(a.value, b.value) << 32 | MAX(a.value, b.value) << 2 | kind;
    for (uint32_t place = key * 0x9e3779b97f4a7c15u >> 32;; place++) {
        struct pair *pair = &forest->pairs[place & forest->pair_mask];
        if (!pair->key || pair->key == key) {
            pair->key = key;
            return pair;
        }
    }
}

static uint32_t trees_with_pair(const struct forest *forest, const struct tree *tree, unsigned a,
                                unsigned b)
{
    struct leaf first = tree->leaves[a], second = tree->leaves[b];
    if (ir_is_const(forest->shader, first.value) && ir_is_const(forest->shader, second.value))
        return UINT32_MAX;
    if (first.value == second.value)
        return 0;
    return find_pair(forest, tree->op, first, second)->trees;
}

static void count_pairs(struct forest *forest, const struct tree *tree)
{
    for (unsigned a = 0; a < tree->count; a++) {
        for (unsigned b = 0; b < a; b++) {
            if (forest->analysis->uses[tree->leaves[a].value] > 1 ||
                forest->analysis->uses[tree->leaves[b].value] > 1)
                find_pair(forest, tree->op, tree->leaves[a], tree->leaves[b])->trees++;
        }
    }
}

/* Moves a leaf forward, keeping the others in order. */
static void promote(struct tree *tree, unsigned from, unsigned to)
{
    struct leaf leaf = tree->leaves[from];
    memmove(&tree->leaves[to + 1], &tree->leaves[to], (from - to) * sizeof leaf);
    tree->leaves[to] = leaf;
}

/* Puts the leaves that are shared first, and returns how many they are. */
static unsigned order_shared(const struct forest *forest, struct tree *tree)
{
    uint32_t most = 1;
    unsigned best[2] = {0};
    for (unsigned b = 1; b < tree->count; b++) {
        for (unsigned a = 0; a < b; a++) {
            uint32_t trees = trees_with_pair(forest, tree, a, b);
            if (trees > most) {
                most = trees;
                best[0] = a;
                best[1] = b;
            }
        }
    }
    if (most == 1)
        return 0;
    promote(tree, best[0], 0);
    promote(tree, best[1], 1);
    for (unsigned placed = 2;; placed++) {
        unsigned next = 0;
        most = 1;
        for (unsigned leaf = placed; leaf < tree->count; leaf++) {
            uint32_t trees =
                MIN(trees_with_pair(forest, tree, 0, leaf), trees_with_pair(forest, tree, 1, leaf));
            next = trees > most ? leaf : next;
            most = MAX(most, trees);
        }
        if (!next)
            return placed;
        promote(tree, next, placed);
    }
}

/* Returns whether the new order is better than the old. */
static bool order_leaves(const struct forest *forest, struct tree *tree)
{
    for (unsigned leaf = 1; leaf < tree->count; leaf++) {
        unsigned to = leaf;
        while (to && tree->leaves[to - 1].value > tree->leaves[leaf].value)
            to--;
        promote(tree, leaf, to);
    }
    unsigned shared = order_shared(forest, tree), placed = shared;
    for (unsigned leaf = placed; leaf < tree->count && tree->op == IR_FADD && !placed; leaf++) {
        if (!is_product(forest, tree->leaves[leaf]))
            promote(tree, leaf, placed++);
    }
    return shared || (placed && tree->wastes_product);
}

/* The tree's `count` if it has no such leaf. */
static unsigned find_leaf(const struct tree *tree, ir_ref value)
{
    unsigned leaf = 0;
    while (leaf < tree->count && tree->leaves[leaf].value != value)
        leaf++;
    return leaf;
}

/* The product that a leaf of a sum is, if it has this factor. */
static const struct tree *term_with(const struct forest *forest, struct leaf leaf, ir_ref factor)
{
    const struct tree *term = forest->trees[leaf.value];
    return term && term->op == IR_FMUL && is_product(forest, leaf) &&
                   find_leaf(term, factor) < term->count
               ? term
               : NULL;
}

/* A product of two factors is free in a mad, so of those only the one that starts the sum gains. */
static int gain_of_factor(const struct forest *forest, const struct tree *sum, ir_ref factor)
{
    int longer = 0, shorter = 0;
    for (unsigned leaf = 0; leaf < sum->count; leaf++) {
        const struct tree *term = term_with(forest, sum->leaves[leaf], factor);
        longer += term && term->count > 2;
        shorter |= term && term->count == 2;
    }
    return longer + shorter - 1;
}

static ir_ref choose_factor(const struct forest *forest, const struct tree *sum)
{
    ir_ref best = IR_NONE;
    int most = 0;
    for (unsigned leaf = 0; leaf < sum->count; leaf++) {
        const struct tree *term = forest->trees[sum->leaves[leaf].value];
        if (!term || term->count == 2 || !is_product(forest, sum->leaves[leaf]))
            continue;
        for (unsigned which = 0; which < term->count; which++) {
            int gain = gain_of_factor(forest, sum, term->leaves[which].value);
            best = gain > most ? term->leaves[which].value : best;
            most = MAX(most, gain);
        }
    }
    return best;
}

static double constant_value(const struct ir_inst *inst)
{
    return inst->op == IR_CONST ? ir_float_value(inst->bit_size, ir_constant(inst)) : 0;
}

static bool is_far_from_one(const struct ir_inst *inst, double widest)
{
    double size = fabs(constant_value(inst));
    return size != 0 && !(size < widest && size > 1 / widest);
}

/* Whether a factor is a guard, or takes its size from one, as `1 / sqrt(a + 1e-20)` does. */
static bool is_guarded(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    switch (depth ? inst->op : IR_CONST) {
    case IR_FRCP:
    case IR_FRSQ:
    case IR_FSQRT:
    case IR_FABS:
    case IR_FNEG: return is_guarded(shader, inst->src[0], depth - 1);
    case IR_FADD:
    case IR_FMAX:
    case IR_FMIN:
        return is_guarded(shader, inst->src[0], depth - 1) ||
               is_guarded(shader, inst->src[1], depth - 1);
    case IR_BCSEL:
        return is_guarded(shader, inst->src[1], depth - 1) ||
               is_guarded(shader, inst->src[2], depth - 1);
    default: return is_far_from_one(inst, WIDEST_FACTOR);
    }
}

/* Terms of one sign cannot cancel, so a guard among them is safe in any place. */
static bool may_cancel(const struct ir_shader *shader, const struct tree *sum)
{
    for (const struct leaf *leaf = sum->leaves; leaf < sum->leaves + sum->count; leaf++) {
        const struct ir_inst *inst = &shader->insts[leaf->value];
        bool square = inst->op == IR_FMUL && inst->src[0] == inst->src[1];
        if (leaf->negated || !(square || constant_value(inst) > 0))
            return true;
    }
    return false;
}

/* Users come later, so this sees them first if it is called from the last instruction back. */
static void note_poles(struct forest *forest, ir_ref at)
{
    const struct ir_inst *inst = &forest->shader->insts[at];
    bool passes_on = inst->op == IR_FABS || inst->op == IR_FNEG || inst->op == IR_FSQRT;
    if (inst->op == IR_FRCP || inst->op == IR_FRSQ || inst->op == IR_FLOG2 ||
        (passes_on && forest->near_pole[at]))
        forest->near_pole[inst->src[0]] |= forest->analysis->uses[at] != 0;
}

/* An epsilon may also be a uniform, which is recognised by being the last term of a divisor. */
static bool ends_in_uniform(const struct ir_shader *shader, const struct ir_inst *sum)
{
    for (unsigned which = 0; which < 2; which++) {
        const struct ir_inst *term = &shader->insts[sum->src[which]];
        if (term->op == IR_COMPONENT)
            term = &shader->insts[term->src[0]];
        if (term->op == IR_UNIFORM || term->op == IR_LOAD_UBO)
            return true;
    }
    return false;
}

/* Regrouping folds a tree's constants into one. */
static bool loses_constant(const struct ir_shader *shader, const struct tree *tree)
{
    uint64_t folded = tree->op == IR_FMUL ? ir_float_bits(tree->size, 1) : 0;
    for (const struct leaf *leaf = tree->leaves; leaf < tree->leaves + tree->count; leaf++) {
        if (!ir_is_const(shader, leaf->value))
            continue;
        uint64_t bits = ir_constant(&shader->insts[leaf->value]) ^
                        (leaf->negated ? ir_sign_bit(tree->size) : 0);
        if (!fold_loss_is_safe(fold_loss_of(tree->op, tree->size, folded, bits, 0)))
            return true;
        folded = ir_evaluate_sized(tree->op, tree->size, 0, folded, bits, 0);
    }
    return false;
}

/* One guard in a product does no harm, since it takes two to leave the range. */
static bool holds_guard(const struct ir_shader *shader, const struct tree *tree)
{
    if (tree->op == IR_FMUL && tree->size == IR_16_BIT)
        return true;
    unsigned guards = 0;
    for (const struct leaf *leaf = tree->leaves; leaf < tree->leaves + tree->count; leaf++) {
        guards += tree->op == IR_FMUL
                      ? is_guarded(shader, leaf->value, GUARD_DEPTH)
                      : is_far_from_one(&shader->insts[leaf->value], fold_widest_term(tree->size));
    }
    return (tree->op == IR_FMUL ? guards > 1 : guards && may_cancel(shader, tree)) ||
           loses_constant(shader, tree);
}

static ir_ref signed_value(struct rebuild *rebuild, ir_ref value, bool negated)
{
    return negated ? ir_unary(&rebuild->builder, IR_FNEG, value) : value;
}

static ir_ref leaf_value(struct rebuild *rebuild, struct leaf leaf)
{
    rebuild_locate(rebuild, leaf.charged);
    return signed_value(rebuild, rebuilt(rebuild, leaf.value), leaf.negated);
}

/* Signs are left to the last step, so that they do not tell the shared parts apart. */
static ir_ref build_tree(struct rebuild *rebuild, const struct tree *tree)
{
    if (tree->count == 1)
        return leaf_value(rebuild, tree->leaves[0]);
    ir_ref result = rebuilt(rebuild, tree->leaves[0].value);
    bool negated = tree->leaves[0].negated;
    for (unsigned which = 1; which < tree->count; which++) {
        struct leaf leaf = tree->leaves[which];
        bool last = which + 1 == tree->count;
        if (tree->op == IR_FMUL) {
            negated ^= leaf.negated;
            leaf.negated = last && negated;
        } else if (last) {
            result = signed_value(rebuild, result, negated);
        } else {
            leaf.negated ^= negated;
        }
        result = ir_binary(&rebuild->builder, tree->op, result, leaf_value(rebuild, leaf));
    }
    return result;
}

static ir_ref combine(struct rebuild *rebuild, unsigned op, ir_ref so_far, ir_ref next)
{
    return so_far ? ir_binary(&rebuild->builder, op, so_far, next) : next;
}

static void remove_factor(struct tree *term, ir_ref factor)
{
    promote(term, find_leaf(term, factor), 0);
    term->leaves[1].negated ^= term->leaves[0].negated;
    memmove(term->leaves, term->leaves + 1, --term->count * sizeof *term->leaves);
}

/* A factor of every term that is worth taking out, or IR_NONE. */
static ir_ref common_factor(const struct tree *terms, unsigned count)
{
    for (unsigned leaf = 0; leaf < terms->count; leaf++) {
        unsigned with = 0, longer = 0;
        for (const struct tree *term = terms; term < terms + count; term++) {
            with += term->count > 1 && find_leaf(term, terms->leaves[leaf].value) < term->count;
            longer += term->count > 2;
        }
        if (with == count && longer)
            return terms->leaves[leaf].value;
    }
    return IR_NONE;
}

static ir_ref build_factored(struct rebuild *rebuild, const struct tree *sum, ir_ref root)
{
    struct tree terms[MOST_LEAVES];
    unsigned count = 0;
    ir_ref inside = IR_NONE, outside = IR_NONE, factors = IR_NONE;
    for (unsigned products = 0; products < 2; products++) {
        for (const struct leaf *leaf = sum->leaves; leaf < sum->leaves + sum->count; leaf++) {
            const struct tree *term = term_with(rebuild->state, *leaf, sum->factor);
            if (term && products) {
                terms[count] = *term;
                terms[count++].leaves[0].negated ^= leaf->negated;
            } else if (!term && is_product(rebuild->state, *leaf) == products) {
                outside = combine(rebuild, IR_FADD, outside, leaf_value(rebuild, *leaf));
            }
        }
    }
    for (ir_ref factor = sum->factor; factor; factor = common_factor(terms, count)) {
        for (unsigned term = 0; term < count; term++)
            remove_factor(&terms[term], factor);
        rebuild_locate(rebuild, root);
        factors = combine(rebuild, IR_FMUL, factors, rebuilt(rebuild, factor));
    }
    for (unsigned products = 0; products < 2; products++) {
        for (const struct tree *term = terms; term < terms + count; term++) {
            if ((term->count > 1) == products)
                inside = combine(rebuild, IR_FADD, inside, build_tree(rebuild, term));
        }
    }
    rebuild_locate(rebuild, root);
    return combine(rebuild, IR_FADD, outside, combine(rebuild, IR_FMUL, inside, factors));
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct tree *tree = ((struct forest *)rebuild->state)->trees[at];
    if (!tree || !tree->regrouped)
        return IR_NONE;
    rebuild_define(rebuild, at,
                   tree->factor ? build_factored(rebuild, tree, at) : build_tree(rebuild, tree));
    return at + 1;
}

static bool reassociate_floats(struct pass *pass)
{
    const struct ir_shader old = *pass->shader, *shader = &old;
    struct forest forest = {.shader = shader,
                            .analysis = pass_analysis_of(pass),
                            .trees = NEW_ARRAY(pass->arena, struct tree *, shader->count),
                            .inner = NEW_ARRAY(pass->arena, bool, shader->count),
                            .near_pole = NEW_ARRAY(pass->arena, bool, shader->count)};
    LIST(ir_ref) roots = {0};
    uint32_t pairs = 0, size = 16;
    bool any = false;
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        note_poles(&forest, at);
        if ((!is_inexact(inst, IR_FADD) && !is_inexact(inst, IR_FMUL)) || forest.inner[at] ||
            !forest.analysis->uses[at] ||
            (ir_float_modes(shader) &&
             ir_float_modes(shader) & fold_modes_affecting(inst->op, inst->bit_size)))
            continue;
        struct tree *tree = forest.trees[at] = NEW(pass->arena, struct tree);
        tree->op = inst->op;
        tree->size = inst->bit_size;
        gather(&forest, tree, (struct leaf){.value = at}, 0);
        bool guards_divisor = forest.near_pole[at] && inst->op == IR_FADD &&
                              ends_in_uniform(shader, inst) && may_cancel(shader, tree);
        if (tree->count > 2 && (guards_divisor || holds_guard(shader, tree))) {
            forest.trees[at] = NULL;
            continue;
        }
        pairs += tree->count * (tree->count - 1) / 2;
        any |= tree->count > 2;
        *APPEND(pass->arena, roots) = at;
    }
    if (!any)
        return false;
    while (size < pairs + pairs / 2)
        size *= 2;
    forest.pairs = NEW_ARRAY(pass->arena, struct pair, size);
    forest.pair_mask = size - 1;
    for (uint32_t root = 0; root < roots.count; root++)
        count_pairs(&forest, forest.trees[roots.items[root]]);
    any = false;
    for (uint32_t root = 0; root < roots.count; root++) {
        struct tree *tree = forest.trees[roots.items[root]];
        tree->factor = tree->op == IR_FADD ? choose_factor(&forest, tree) : IR_NONE;
        tree->regrouped = tree->factor || (tree->count > 2 && order_leaves(&forest, tree));
        any |= tree->regrouped;
    }
    if (any)
        rebuild_shader(pass, visit, &forest);
    return any;
}

bool opt_reassociate(struct pass *pass)
{
    bool changed = reassociate_floats(pass);
    if (pass_analysis_of(pass)->has[IR_IADD])
        changed |= reassociate_offsets(pass);
    if (pass_analysis_of(pass)->has[IR_IADD] && pass->analysis.has[IR_LOOP])
        changed |= reassociate_invariants(pass);
    return changed;
}
