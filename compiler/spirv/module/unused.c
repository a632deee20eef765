/* Finds the instructions whose results go only into variables that nothing reads. It ignores the
 * order of stores and loads, and takes every word of an instruction for an id, so it may call an
 * unused instruction used but never the reverse. */
#include "spirv/module/debug_info.h"

#include "input/spirv_words.h"

struct store {
    spirv_instruction words;
    const struct store *next;
};

struct search {
    struct spirv_translator *translator;
    bool *is_used;               /* By id. */
    const struct store **stores; /* By variable. */
    LIST(uint32_t) pending;
};

static bool only_gives_result(const struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t opcode = opcode_of(words), last = words[length_of(words) - 1];
    if (length_of(words) < 4 || opcode == SpvOpImageWrite || words[2] >= translator->id_count)
        return false;
    /* Modf and Frexp write through their last operand. */
    if (opcode == SpvOpExtInst)
        return last >= translator->id_count || !translator->ids[last].root;
    return opcode == SpvOpLoad || opcode == SpvOpAccessChain ||
           (opcode >= SpvOpVectorExtractDynamic && opcode <= SpvOpFwidthCoarse);
}

/* The variable that the instruction stores to, if only this invocation can read it; or 0. */
static uint32_t stored_local(const struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t root = opcode_of(words) == SpvOpStore ? translator->ids[words[1]].root : 0;
    spirv_instruction variable = translator->words + translator->ids[root].at;
    return root && opcode_of(variable) == SpvOpVariable && length_of(variable) > 3 &&
                   (variable[3] == SpvStorageClassFunction || variable[3] == SpvStorageClassPrivate)
               ? root
               : 0;
}

static void use_operands(struct search *search, spirv_instruction words)
{
    for (uint32_t at = 1; at < length_of(words); at++) {
        uint32_t id = words[at];
        if (id >= search->translator->id_count || search->is_used[id])
            continue;
        search->is_used[id] = true;
        *APPEND(search->translator->arena, search->pending) = id;
    }
}

const bool *spirv_find_unused(struct spirv_translator *translator)
{
    struct arena *arena = translator->arena;
    const struct input_stage *module = translator->input;
    struct search search = {translator, NEW_ARRAY(arena, bool, translator->id_count),
                            .stores = NEW_ARRAY(arena, const struct store *, translator->id_count)};
    spirv_instruction first = translator->words + translator->first_function;
    for (spirv_instruction words = first; words; words = next_instruction(module, words)) {
        uint32_t variable = stored_local(translator, words);
        if (variable) {
            struct store store = {words, search.stores[variable]};
            search.stores[variable] = arena_copy(arena, &store, 1, sizeof store);
        } else if (!only_gives_result(translator, words) && opcode_of(words) != SpvOpVariable &&
                   opcode_of(words) != SpvOpLine) {
            use_operands(&search, words);
        }
    }
    while (search.pending.count) {
        uint32_t id = search.pending.items[--search.pending.count];
        if (translator->ids[id].at > translator->first_function)
            use_operands(&search, translator->words + translator->ids[id].at);
        for (const struct store *store = search.stores[id]; store; store = store->next)
            use_operands(&search, store->words);
    }
    bool *unused = NEW_ARRAY(arena, bool, module->word_count);
    for (spirv_instruction words = first; words; words = next_instruction(module, words))
        unused[words - translator->words] =
            only_gives_result(translator, words) && !search.is_used[words[2]];
    return unused;
}
