/* Finds the joins of a function: blocks where branches meet although no merge instruction says so.
 * SPIR-V allows them inside a selection, as when one arm goes on into the other, or both into a
 * block before the merge block.
 *
 * Each join is listed at its immediate dominator, in reverse postorder. structure.c puts a scope
 * around the dominator's branch for each, so that a branch to the join leaves that scope (Ramsey,
 * "Beyond Relooper", 2022). Few functions have any, and only those pay for dominators. */
#include "spirv/control_flow/structure.h"

struct graph {
    struct spirv_translator *translator;
    uint32_t start, end; /* Of the function, in words. */
};

static struct spirv_block *labelled(const struct graph *graph, spirv_instruction words,
                                    uint32_t which)
{
    return spirv_block_within(graph->translator, word(graph->translator, words, which),
                              graph->start, graph->end);
}

/* NULL after the last. */
static struct spirv_block *successor(const struct graph *graph, const struct spirv_block *block,
                                     uint32_t which)
{
    spirv_instruction words = block->branch;
    switch (opcode_of(words)) {
    case SpvOpBranch: return which ? NULL : labelled(graph, words, 1);
    case SpvOpBranchConditional:
        if (which > 1 || (which && word(graph->translator, words, 3) == words[2]))
            return NULL;
        return labelled(graph, words, 2 + which);
    case SpvOpSwitch: {
        uint32_t at = 2 + (1 + spirv_literal_length(graph->translator, words)) * which;
        return at < length_of(words) ? labelled(graph, words, at) : NULL;
    }
    default: return NULL;
    }
}

static bool is_loop_header(const struct spirv_block *block)
{
    return block->merge && opcode_of(block->merge) == SpvOpLoopMerge;
}

static bool is_join(const struct spirv_block *block)
{
    return !block->is_structured_target && block->predecessor_count > 1u + is_loop_header(block);
}

static void count_predecessors(const struct graph *graph, struct spirv_block *entry)
{
    for (struct spirv_block *block = entry, *to; block; block = block->next) {
        if (block->merge)
            labelled(graph, block->merge, 1)->is_structured_target = true;
        if (is_loop_header(block) && labelled(graph, block->merge, 2) != block)
            labelled(graph, block->merge, 2)->is_structured_target = true;
        for (uint32_t which = 0; (to = successor(graph, block, which)); which++) {
            to->predecessor_count++;
            to->is_structured_target |= opcode_of(block->branch) == SpvOpSwitch;
        }
    }
}

struct block_list {
    LIST(struct spirv_block *) blocks;
};

/* Numbers the blocks that can be reached, from 1. A chain of blocks may be too long to recurse. */
static struct block_list walk_in_postorder(const struct graph *graph, struct spirv_block *entry)
{
    struct step {
        struct spirv_block *block;
        uint32_t next_successor;
    };
    struct arena *arena = graph->translator->arena;
    struct block_list order = {0};
    LIST(struct step) stack = {0};
    *APPEND(arena, stack) = (struct step){entry, 0};
    entry->postorder = ABSENT;
    while (stack.count) {
        struct step *top = &stack.items[stack.count - 1];
        struct spirv_block *to = successor(graph, top->block, top->next_successor++);
        if (!to) {
            *APPEND(arena, order.blocks) = top->block;
            top->block->postorder = order.blocks.count;
            stack.count--;
        } else if (!to->postorder) {
            to->postorder = ABSENT;
            *APPEND(arena, stack) = (struct step){to, 0};
        }
    }
    return order;
}

static struct spirv_block *common_dominator(struct spirv_translator *translator,
                                            struct spirv_block *a, struct spirv_block *b)
{
    while (a != b) {
        count_work(translator, 1);
        if (a->postorder < b->postorder)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

void spirv_find_joins(struct spirv_translator *translator, struct spirv_block *entry,
                      uint32_t start, uint32_t end)
{
    const struct graph graph = {translator, start, end};
    count_predecessors(&graph, entry);
    const struct spirv_block *first_join = entry;
    while (first_join && !is_join(first_join))
        first_join = first_join->next;
    if (!first_join)
        return;

    /* A back edge leads to a dominator, so one sweep over the forward edges is enough. */
    struct block_list order = walk_in_postorder(&graph, entry);
    for (uint32_t at = order.blocks.count; at--;) {
        struct spirv_block *block = order.blocks.items[at], *to;
        if (is_join(block) && block->dominator &&
            opcode_of(block->dominator->branch) == SpvOpBranchConditional) {
            block->earlier_join = block->dominator->last_join;
            block->dominator->last_join = block;
        }
        for (uint32_t which = 0; (to = successor(&graph, block, which)); which++) {
            if (to->postorder < block->postorder)
                to->dominator =
                    to->dominator ? common_dominator(translator, to->dominator, block) : block;
        }
    }
}
