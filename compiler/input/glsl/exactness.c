/* Restores what glslang loses of `precise` and `invariant`.
 *
 * It marks only the + - * / that feed a `precise` variable, and not fma, floor or any other
 * function. So the variable itself gets a NoContraction, and translation follows the values back.
 * Names are matched without regard to scope: marking too much is safe.
 *
 * Its preprocessor joins the words of `#pragma STDGL invariant(all)`, after which the parser does
 * not know the pragma. So every output gets an Invariant. */
#include "input/glsl/dialect.h"
#include "input/glsl/token.h"
#include "input/spirv_words.h"

#include <stdlib.h>

static bool is_invariant_pragma(struct token hash)
{
    const char *expected = "#pragmaSTDGLinvariant(all)";
    for (const char *at = hash.text; *at && *at != '\n'; at++)
        if (*at != ' ' && *at != *expected++)
            return false;
        else if (!*expected)
            return true;
    return false;
}

/* Takes every word from `precise` to the end of its declaration, but for initialisers, parameters
 * and a function's body. The members of a block are among them. */
static void note_declaration(struct arena *arena, struct glsl_exactness *exactness,
                             struct token token)
{
    bool in_initialiser = false;
    int depth = 0;
    for (struct token before = token; (token = token_next(token)).length; before = token) {
        char character = *token.text;
        if (character == '{' && *before.text == ')')
            return;
        if (character == '(' || character == '[' || (character == '{' && in_initialiser)) {
            token = token_closing_bracket(token);
            continue;
        }
        depth += token_bracket_step(token);
        if (depth < 0 || (character == ';' && !depth) || token_is(token, "precise"))
            return;
        in_initialiser = character == '=' || (in_initialiser && character != ',');
        if (token_is_word(token) && !in_initialiser)
            *APPEND(arena, exactness->precise_names) =
                glsl_original_name(arena_string(arena, token.text, token.length));
    }
}

void glsl_find_exactness(struct arena *arena, struct glsl_exactness *exactness, const char *text)
{
    if (!strstr(text, "precise") && !strstr(text, "STDGL"))
        return;
    for (struct token token = token_first(text, 1); token.length; token = token_next(token)) {
        if (token_is_directive(token, "pragma"))
            exactness->all_invariant |= is_invariant_pragma(token);
        if (token_is(token, "precise"))
            note_declaration(arena, exactness, token);
    }
}

/* A function's name goes on with "(" and its parameters' types. */
static int compare_names(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    size_t a_length = strcspn(a, "("), b_length = strcspn(b, "(");
    return a_length != b_length ? (a_length < b_length ? -1 : 1) : memcmp(a, b, a_length);
}

static bool is_precise(const struct glsl_exactness *exactness, const char *name)
{
    return exactness->precise_names.count &&
           bsearch(&name, exactness->precise_names.items, exactness->precise_names.count,
                   sizeof name, compare_names);
}

struct decorations {
    uint32_t *items;
    uint32_t count, capacity;
};

/* The target is an id, or the id of a struct and the number of a member. */
static void decorate(struct arena *arena, struct decorations *decorations, const uint32_t *target,
                     uint32_t target_words, SpvDecoration decoration)
{
    *APPEND(arena, *decorations) = (2 + target_words) << SpvWordCountShift |
                                   (target_words == 1 ? SpvOpDecorate : SpvOpMemberDecorate);
    for (uint32_t i = 0; i < target_words; i++)
        *APPEND(arena, *decorations) = target[i];
    *APPEND(arena, *decorations) = decoration;
}

void glsl_mark_exactness(struct arena *arena, struct glsl_exactness *exactness,
                         struct input_stage *stage)
{
    if (exactness->precise_names.count)
        qsort(exactness->precise_names.items, exactness->precise_names.count, sizeof(const char *),
              compare_names);
    else if (!exactness->all_invariant)
        return;
    struct decorations added = {0};
    const uint32_t *from = stage->words;
    size_t names_end = 0;
    for (const uint32_t *at = NULL; (at = next_instruction(stage, at));) {
        SpvOp opcode = instruction_opcode(at);
        uint32_t target_words = opcode == SpvOpName ? 1 : opcode == SpvOpMemberName ? 2 : 0;
        if (target_words || opcode == SpvOpModuleProcessed)
            names_end = (size_t)(at - from) + instruction_length(at);
        if (target_words && is_precise(exactness, instruction_string(at, 1 + target_words)))
            decorate(arena, &added, at + 1, target_words, SpvDecorationNoContraction);
        if (exactness->all_invariant && opcode == SpvOpVariable && at[3] == SpvStorageClassOutput)
            decorate(arena, &added, at + 2, 1, SpvDecorationInvariant);
    }
    if (!added.count)
        return;
    uint32_t *words = NEW_UNSET(arena, uint32_t, stage->word_count + added.count);
    void *end = mempcpy(mempcpy(words, from, names_end * sizeof *words), added.items,
                        added.count * sizeof *words);
    memcpy(end, from + names_end, (stage->word_count - names_end) * sizeof *words);
    stage->words = words;
    stage->word_count += added.count;
}
