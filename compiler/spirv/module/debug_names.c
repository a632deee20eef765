/* Names values after the variables that the source keeps them in. */
#include "spirv/module/debug_info.h"

#include "input/spirv_words.h"

enum { DEEPEST_REARRANGEMENT = 4 };

struct naming {
    struct spirv_translator *translator;
    const char **names;
    spirv_instruction *member_names; /* By struct type: the first of its OpMemberName. */
};

static spirv_instruction defined_by(const struct naming *naming, uint32_t id, SpvOp opcode)
{
    const struct spirv_translator *translator = naming->translator;
    uint32_t at = id < translator->id_count ? translator->ids[id].at : 0;
    return at && opcode_of(translator->words + at) == opcode &&
                   length_of(translator->words + at) > 3
               ? translator->words + at
               : NULL;
}

static const char *name_of(const struct naming *naming, uint32_t id)
{
    return id < naming->translator->id_count ? naming->names[id] : NULL;
}

/* glslang adds the types of the parameters to a function's name, and calls the copy of an argument
 * "param". DXC calls that "param.var.NAME". */
static const char *as_written(struct arena *arena, const char *name)
{
    if (!name || !*name || !strcmp(name, "param") || !strncmp(name, "param.", strlen("param.")))
        return NULL;
    return arena_string(arena, name, strcspn(name, "("));
}

/* The members of a block that has no name of its own are the source's variables. */
static const char *member_name(const struct naming *naming, spirv_instruction chain)
{
    spirv_instruction variable = defined_by(naming, chain[3], SpvOpVariable);
    spirv_instruction pointer = variable ? defined_by(naming, variable[1], SpvOpTypePointer) : NULL;
    spirv_instruction index =
        length_of(chain) > 4 ? defined_by(naming, chain[4], SpvOpConstant) : NULL;
    if (!pointer || !index || pointer[3] >= naming->translator->id_count)
        return NULL;
    for (spirv_instruction words = naming->member_names[pointer[3]];
         words && opcode_of(words) == SpvOpMemberName && words[1] == pointer[3];
         words += length_of(words)) {
        if (length_of(words) > 3 && words[2] == index[3])
            return instruction_string(words, 3);
    }
    return NULL;
}

/* What is only rearranged on its way into a variable is a part of that variable. */
static void name_value(const struct naming *naming, uint32_t id, const char *name, unsigned depth)
{
    const struct spirv_translator *translator = naming->translator;
    if (id >= translator->id_count || translator->ids[id].at < translator->first_function ||
        naming->names[id] || depth > DEEPEST_REARRANGEMENT)
        return;
    naming->names[id] = name;
    spirv_instruction words = translator->words + translator->ids[id].at;
    uint32_t end = 0;
    switch (opcode_of(words)) {
    case SpvOpCompositeConstruct: end = length_of(words); break;
    case SpvOpVectorShuffle:
    case SpvOpCompositeInsert: end = 5; break;
    case SpvOpCompositeExtract: end = 4; break;
    default: break;
    }
    for (uint32_t at = 3; at < MIN(end, length_of(words)); at++)
        name_value(naming, words[at], name, depth + 1);
}

/* Indexing has checked the lengths of these instructions, and their ids against the bound. */
static void note_instruction(struct naming *naming, spirv_instruction words)
{
    const char **names = naming->names;
    switch (opcode_of(words)) {
    case SpvOpName:
        names[words[1]] = as_written(naming->translator->arena, instruction_string(words, 2));
        break;
    case SpvOpMemberName:
        naming->member_names[words[1]] = naming->member_names[words[1]] ?: words;
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        names[words[2]] = names[words[3]] ?: member_name(naming, words);
        break;
    case SpvOpLoad: names[words[2]] = names[words[2]] ?: names[words[3]]; break;
    case SpvOpVectorShuffle:
    case SpvOpCompositeExtract:
        if (length_of(words) > 3 && defined_by(naming, words[3], SpvOpLoad))
            names[words[2]] = names[words[2]] ?: names[words[3]];
        break;
    case SpvOpStore:
        if (name_of(naming, words[1]))
            name_value(naming, words[2], names[words[1]], 0);
        break;
    default: break;
    }
}

const char **spirv_find_names(struct spirv_translator *translator)
{
    struct naming naming = {translator,
                            NEW_ARRAY(translator->arena, const char *, translator->id_count),
                            NEW_ARRAY(translator->arena, spirv_instruction, translator->id_count)};
    for (spirv_instruction words = NULL; (words = next_instruction(translator->input, words));)
        note_instruction(&naming, words);
    return naming.names;
}
