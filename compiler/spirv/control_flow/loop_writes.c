/* Finds what a loop may write, since the phis at its head come before its body. The sets of inner
 * loops and of functions are made once and reused. */
#include "spirv/control_flow/structure.h"

static void gather(struct spirv_translator *translator, struct spirv_id_set *set,
                   struct spirv_node *node);

static void add_root(struct spirv_translator *translator, struct spirv_id_set *set,
                     uint32_t pointer)
{
    uint32_t root = id_at(translator, pointer)->root;
    if (root)
        *APPEND(translator->arena, set->ids) = root;
}

static void add_all(struct spirv_translator *translator, struct spirv_id_set *set,
                    const struct spirv_id_set *other)
{
    count_work(translator, other->ids.count);
    for (uint32_t at = 0; at < other->ids.count; at++)
        *APPEND(translator->arena, set->ids) = other->ids.items[at];
}

/* Keeps one of each id that is defined before word `end`, and whose lexical scope, if it has one,
 * begins before `sequence`. */
static void prune_set(struct spirv_translator *translator, struct spirv_id_set *set, uint32_t end,
                      uint32_t sequence)
{
    uint32_t number = ++translator->set_count, kept = 0;
    for (uint32_t at = 0; at < set->ids.count; at++) {
        struct spirv_id *id = &translator->ids[set->ids.items[at]];
        if (id->seen != number && id->at < end &&
            (id->lexical_scope < sequence || id->lexical_scope == ABSENT))
            set->ids.items[kept++] = set->ids.items[at];
        id->seen = number;
    }
    set->ids.count = kept;
}

static const struct spirv_id_set *global_writes(struct spirv_translator *translator, uint32_t id)
{
    struct spirv_function *function = spirv_function_of(translator, id);
    if (!function->writes.known) {
        /* Set first, so that recursion ends here and is refused where it is inlined. */
        function->writes.known = true;
        struct spirv_id_set writes = {.known = true};
        gather(translator, &writes, function->body->first);
        prune_set(translator, &writes, translator->first_function, ABSENT);
        function->writes = writes;
    }
    return &function->writes;
}

static void gather_block(struct spirv_translator *translator, struct spirv_id_set *set,
                         const struct spirv_block *block)
{
    for (spirv_instruction words = block->first; words != block->end; words += length_of(words)) {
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

static void gather(struct spirv_translator *translator, struct spirv_id_set *set,
                   struct spirv_node *node)
{
    if (!node)
        return;
    spirv_enter_nesting(translator);
    for (; node; node = node->next) {
        if (node->kind == NODE_BLOCK) {
            gather_block(translator, set, node->block);
        } else if (node->kind == NODE_LOOP) {
            add_all(translator, set, spirv_loop_writes(translator, node));
        } else if (node->kind == NODE_SWITCH) {
            for (struct spirv_node *each = node->first; each; each = each->next)
                gather(translator, set, each->first);
        } else {
            gather(translator, set, node->first);
            gather(translator, set, node->second);
        }
    }
    leave_nesting(translator);
}

const struct spirv_id_set *spirv_loop_writes(struct spirv_translator *translator,
                                             struct spirv_node *loop)
{
    if (!loop->writes.known) {
        loop->writes.known = true;
        struct spirv_id_set writes = {.known = true};
        gather(translator, &writes, loop->first->first);
        gather(translator, &writes, loop->second->first);
        prune_set(translator, &writes, ABSENT, loop->inner_sequence);
        loop->writes = writes;
    }
    return &loop->writes;
}
