/* Finds what a loop may write, since the phis at its head come before its body. The sets of inner
 * loops and of functions are made once and reused. */
#include "spirv/structure.h"

static void gather(struct translator *translator, struct id_set *set, struct node *node);

static void add_root(struct translator *translator, struct id_set *set, uint32_t pointer)
{
    uint32_t root = id_at(translator, pointer)->root;
    if (root)
        *APPEND(translator->arena, set->ids) = root;
}

static void add_all(struct translator *translator, struct id_set *set, const struct id_set *other)
{
    spend(translator, other->ids.count);
    for (uint32_t at = 0; at < other->ids.count; at++)
        *APPEND(translator->arena, set->ids) = other->ids.items[at];
}

/* Keeps one of each id that is defined before word `end`, and has no home from `sequence` on. */
static void settle(struct translator *translator, struct id_set *set, uint32_t end,
                   uint32_t sequence)
{
    uint32_t number = ++translator->set_count, kept = 0;
    for (uint32_t at = 0; at < set->ids.count; at++) {
        struct id *id = &translator->ids[set->ids.items[at]];
        if (id->seen != number && id->at < end && (id->home < sequence || id->home == ABSENT))
            set->ids.items[kept++] = set->ids.items[at];
        id->seen = number;
    }
    set->ids.count = kept;
}

static const struct id_set *global_writes(struct translator *translator, uint32_t id)
{
    struct function *function = function_of(translator, id);
    if (!function->writes.known) {
        /* Set first, so that recursion ends here and is refused where it is inlined. */
        function->writes.known = true;
        struct id_set writes = {.known = true};
        gather(translator, &writes, function->body->first);
        settle(translator, &writes, translator->first_function, ABSENT);
        function->writes = writes;
    }
    return &function->writes;
}

static void gather_block(struct translator *translator, struct id_set *set,
                         const struct block *block)
{
    for (instruction words = block->first; words != block->end; words += length_of(words)) {
        switch (opcode_of(words)) {
        case SpvOpStore:
        case SpvOpCopyMemory: add_root(translator, set, words[1]); break;
        case SpvOpExtInst:
            if (length_of(words) == 7 && words[3] == translator->glsl_set)
                add_root(translator, set, words[6]);
            break;
        case SpvOpFunctionCall:
            add_all(translator, set, global_writes(translator, word(translator, words, 3)));
            for (uint32_t at = 4; at < length_of(words); at++)
                add_root(translator, set, words[at]);
            break;
        default: break;
        }
    }
}

static void gather(struct translator *translator, struct id_set *set, struct node *node)
{
    if (!node)
        return;
    descend(translator);
    for (; node; node = node->next) {
        if (node->kind == NODE_BLOCK) {
            gather_block(translator, set, node->block);
        } else if (node->kind == NODE_LOOP) {
            add_all(translator, set, loop_writes(translator, node));
        } else if (node->kind == NODE_SWITCH) {
            for (struct node *each = node->first; each; each = each->next)
                gather(translator, set, each->first);
        } else {
            gather(translator, set, node->first);
            gather(translator, set, node->second);
        }
    }
    ascend(translator);
}

const struct id_set *loop_writes(struct translator *translator, struct node *loop)
{
    if (!loop->writes.known) {
        loop->writes.known = true;
        struct id_set writes = {.known = true};
        gather(translator, &writes, loop->first->first);
        gather(translator, &writes, loop->second->first);
        settle(translator, &writes, ABSENT, loop->inner_sequence);
        loop->writes = writes;
    }
    return &loop->writes;
}
