/* Finds the ids that the entry point may use, in its own function or in those that it calls. */
#include "spirv/module/module.h"

struct range {
    uint32_t first, end;
};

/* The words that may be ids of values. Where a rare literal is taken for one, the answer is only
 * cautious. */
static struct range operands_of(spirv_instruction words)
{
    switch (opcode_of(words)) {
    case SpvOpLine:
    case SpvOpFunction:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge: return (struct range){0, 0};
    case SpvOpSwitch:
    case SpvOpBranchConditional: return (struct range){1, 2};
    case SpvOpStore:
    case SpvOpCopyMemory: return (struct range){1, 3};
    case SpvOpLoad:
    case SpvOpCompositeExtract: return (struct range){3, 4};
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle: return (struct range){3, 5};
    case SpvOpVariable: return (struct range){4, 5};
    case SpvOpExtInst: return (struct range){5, length_of(words)};
    default: return (struct range){1, length_of(words)};
    }
}

const bool *spirv_find_used_ids(struct spirv_translator *translator)
{
    spirv_instruction end = translator->words + translator->input->word_count;
    bool *used = NEW_ARRAY(translator->arena, bool, translator->id_count);
    LIST(uint32_t) pending = {0};
    count_work(translator, translator->input->word_count / 16);
    *APPEND(translator->arena, pending) = translator->entry_point[2];
    while (pending.count) {
        spirv_instruction words = definition_of(translator, pending.items[--pending.count]);
        /* A function leads on to its body, and a global variable only to its initializer. */
        bool has_body = opcode_of(words) == SpvOpFunction;
        do {
            struct range range = operands_of(words);
            for (uint32_t at = range.first; at < MIN(range.end, length_of(words)); at++) {
                uint32_t id = words[at];
                if (id >= translator->id_count || used[id] || !translator->ids[id].at)
                    continue;
                used[id] = true;
                uint32_t opcode = opcode_of(definition_of(translator, id));
                if (opcode == SpvOpFunction || opcode == SpvOpVariable)
                    *APPEND(translator->arena, pending) = id;
            }
            words += length_of(words);
        } while (has_body && words < end && opcode_of(words) != SpvOpFunctionEnd);
    }
    return used;
}

bool spirv_uses_non_uniform(struct spirv_translator *translator)
{
    if (!translator->non_uniform_ids.count)
        return false;
    const bool *used = spirv_find_used_ids(translator);
    for (uint32_t at = 0; at < translator->non_uniform_ids.count; at++) {
        uint32_t id = translator->non_uniform_ids.items[at];
        if (!id_at(translator, id)->at)
            continue;
        /* A group stands for ids that are not listed here. */
        if (opcode_of(definition_of(translator, id)) == SpvOpDecorationGroup || used[id])
            return true;
    }
    return false;
}
