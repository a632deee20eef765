/* Regroups sums and products of floats, where GLSL allows it and an instruction is saved.
 *
 * Operands that meet in several trees are combined first, so that value numbering finds them:
 * `(r * a) * b` and `(g * a) * b` share `a * b`. In a sum the products go last, so that each can
 * be a mad: `(a * b + c * d) + e` is three instructions, and `(e + a * b) + c * d` two. */
#include "passes/rebuild.h"

enum { MOST_LEAVES = 8 };

struct leaf {
    ir_ref value;
    bool negated;
};

struct tree {
    struct leaf leaves[MOST_LEAVES];
    uint8_t op, count;
    bool wastes_product; /* Some addition has two products, and can fuse only one. */
};

struct pair {
    uint64_t key;
    uint32_t trees;
};

struct forest {
    const struct ir_shader *shader;
    const struct analysis *analysis;
    struct tree **trees; /* By root. */
    bool *inner;
    struct pair *pairs;
    uint32_t pair_mask;
};

static bool is_inexact(const struct ir_inst *inst, unsigned op)
{
    return inst->op == op && !(inst->flags & IR_EXACT);
}

/* Takes negations off, and says whether all that it passed has no other use. */
static bool strip(const struct forest *forest, struct leaf *leaf)
{
    bool alone = forest->analysis->uses[leaf->value] == 1;
    if (forest->shader->insts[leaf->value].op != IR_FNEG)
        return alone;
    *leaf = (struct leaf){forest->shader->insts[leaf->value].src[0], !leaf->negated};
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
        struct leaf leaf = {inst->src[which], node.negated && (tree->op == IR_FADD || !which)};
        products += is_product(forest, leaf);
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

static uint32_t meetings(const struct forest *forest, const struct tree *tree, unsigned a,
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
            uint32_t trees = meetings(forest, tree, a, b);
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
            uint32_t trees = MIN(meetings(forest, tree, 0, leaf), meetings(forest, tree, 1, leaf));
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

static ir_ref signed_value(struct rebuild *rebuild, ir_ref value, bool negated)
{
    return negated ? ir_unary(&rebuild->builder, IR_FNEG, value) : value;
}

/* Signs are left to the last step, so that they do not tell the shared parts apart. */
static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct tree *tree = ((struct forest *)rebuild->state)->trees[at];
    if (!tree)
        return IR_NONE;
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
        ir_ref operand = signed_value(rebuild, rebuilt(rebuild, leaf.value), leaf.negated);
        result = ir_binary(&rebuild->builder, tree->op, result, operand);
    }
    rebuild_define(rebuild, at, result);
    return at + 1;
}

bool reassociate(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    struct forest forest = {.shader = shader,
                            .analysis = analysis_of(pass),
                            .trees = NEW_ARRAY(pass->arena, struct tree *, shader->count),
                            .inner = NEW_ARRAY(pass->arena, bool, shader->count)};
    LIST(ir_ref) roots = {0};
    uint32_t pairs = 0, size = 16;
    bool any = false;
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        if ((!is_inexact(inst, IR_FADD) && !is_inexact(inst, IR_FMUL)) || forest.inner[at] ||
            !forest.analysis->uses[at])
            continue;
        struct tree *tree = forest.trees[at] = NEW(pass->arena, struct tree);
        tree->op = inst->op;
        gather(&forest, tree, (struct leaf){at, false}, 0);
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
        struct tree **tree = &forest.trees[roots.items[root]];
        if ((*tree)->count == 2 || !order_leaves(&forest, *tree))
            *tree = NULL;
        any |= *tree != NULL;
    }
    if (any)
        rebuild_shader(pass, visit, &forest);
    return any;
}
