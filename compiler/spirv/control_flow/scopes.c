/* SPIR-V declares every local variable at the top of its function. This recovers its lexical scope:
 * the sequence of statements in which it is first written whole, if every other use follows within
 * that sequence. No construct around that scope needs phis for it.
 *
 * In `for (i...) { for (j = 0; ...) {} }`, the scope of j is the outer loop's body, so only the
 * inner loop has a phi for j. Otherwise each loop would carry the counters of all inside it. */
#include "spirv/control_flow/structure.h"

struct search {
    struct spirv_translator *translator;
    LIST(bool) open; /* By sequence. They are numbered from 1, as they begin. */
};

static void note_use(struct search *search, uint32_t pointer, uint32_t writing_sequence)
{
    struct spirv_translator *translator = search->translator;
    uint32_t root = id_at(translator, pointer)->root;
    struct spirv_id *variable = &translator->ids[root];
    if (variable->at <= translator->first_function || variable->lexical_scope == ABSENT)
        return;
    if (!variable->lexical_scope)
        variable->lexical_scope =
            writing_sequence && root == pointer &&
                    opcode_of(translator->words + variable->at) == SpvOpVariable
                ? writing_sequence
                : ABSENT;
    else if (variable->lexical_scope >= search->open.count ||
             !search->open.items[variable->lexical_scope])
        variable->lexical_scope = ABSENT;
}

static void search_block(struct search *search, const struct spirv_block *block, uint32_t sequence)
{
    struct spirv_translator *translator = search->translator;
    for (spirv_instruction words = block->first; words != block->end; words += length_of(words)) {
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

static void search_sequence(struct search *search, struct spirv_node *node)
{
    if (!node)
        return;
    uint32_t sequence = search->open.count;
    *APPEND(search->translator->arena, search->open) = true;
    spirv_enter_nesting(search->translator);
    for (; node; node = node->next) {
        node->inner_sequence = search->open.count;
        if (node->kind == NODE_BLOCK) {
            search_block(search, node->block, sequence);
        } else if (node->kind == NODE_SWITCH) {
            for (struct spirv_node *each = node->first; each; each = each->next)
                search_sequence(search, each->first);
        } else {
            search_sequence(search, node->kind == NODE_LOOP ? node->first->first : node->first);
            search_sequence(search, node->kind == NODE_LOOP ? node->second->first : node->second);
        }
    }
    leave_nesting(search->translator);
    search->open.items[sequence] = false;
}

void spirv_find_lexical_scopes(struct spirv_translator *translator, struct spirv_function *function)
{
    struct search search = {.translator = translator};
    *APPEND(translator->arena, search.open) = false;
    search_sequence(&search, function->body->first);
}
