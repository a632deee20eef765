/* SPIR-V declares every local variable at the top of its function. This finds the scope that the
 * source gave it: its home is the sequence in which it is first written whole, if every other use
 * follows within that sequence. No construct around its home needs phis for it. Without this,
 * nested loops would each carry the counters of all those inside them. */
#include "spirv/structure.h"

struct search {
    struct translator *translator;
    LIST(bool) open; /* By sequence. They are numbered from 1, as they begin. */
};

static void note_use(struct search *search, uint32_t pointer, uint32_t writing_sequence)
{
    struct translator *translator = search->translator;
    uint32_t root = id_at(translator, pointer)->root;
    struct id *variable = &translator->ids[root];
    if (variable->at <= translator->first_function || variable->home == ABSENT)
        return;
    if (!variable->home)
        variable->home = writing_sequence && root == pointer &&
                                 opcode_of(translator->words + variable->at) == SpvOpVariable
                             ? writing_sequence
                             : ABSENT;
    else if (variable->home >= search->open.count || !search->open.items[variable->home])
        variable->home = ABSENT;
}

static void search_block(struct search *search, const struct block *block, uint32_t sequence)
{
    struct translator *translator = search->translator;
    for (instruction words = block->first; words != block->end; words += length_of(words)) {
        switch (opcode_of(words)) {
        case SpvOpLoad: note_use(search, word(translator, words, 3), 0); break;
        case SpvOpStore: note_use(search, words[1], sequence); break;
        case SpvOpCopyMemory:
            note_use(search, word(translator, words, 2), 0);
            note_use(search, words[1], sequence);
            break;
        case SpvOpExtInst:
            if (length_of(words) == 7 && words[3] == translator->glsl_set)
                note_use(search, words[6], 0);
            break;
        case SpvOpFunctionCall:
            for (uint32_t at = 4; at < length_of(words); at++)
                note_use(search, words[at], 0);
            break;
        default: break;
        }
    }
}

static void search_sequence(struct search *search, struct node *node)
{
    if (!node)
        return;
    uint32_t sequence = search->open.count;
    *APPEND(search->translator->arena, search->open) = true;
    descend(search->translator);
    for (; node; node = node->next) {
        node->inner_sequence = search->open.count;
        if (node->kind == NODE_BLOCK) {
            search_block(search, node->block, sequence);
        } else if (node->kind == NODE_SWITCH) {
            for (struct node *each = node->first; each; each = each->next)
                search_sequence(search, each->first);
        } else {
            search_sequence(search, node->kind == NODE_LOOP ? node->first->first : node->first);
            search_sequence(search, node->kind == NODE_LOOP ? node->second->first : node->second);
        }
    }
    ascend(search->translator);
    search->open.items[sequence] = false;
}

void find_homes(struct translator *translator, struct function *function)
{
    struct search search = {.translator = translator};
    *APPEND(translator->arena, search.open) = false;
    search_sequence(&search, function->body->first);
}
