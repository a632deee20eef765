/* glslang marks only the + - * / that feed a `precise` variable, and not fma, floor or any other
 * function. So the variable itself gets a NoContraction, and translation follows the values back.
 * Names are matched without regard to scope: marking too much is safe. */
#include "input/glsl/dialect.h"
#include "input/glsl/token.h"
#include "input/source.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

void find_precise_names(struct arena *arena, struct precise_names *names, const char *text)
{
    if (!strstr(text, "precise"))
        return;
    bool declaring = false;
    int depth = 0;
    for (struct token token = first_token(text, 1); token.length; token = next_token(token)) {
        depth += declaring ? (*token.text == '(') - (*token.text == ')') : 0;
        if (*token.text == ';' || *token.text == '{' || depth < 0) {
            declaring = false;
            depth = 0;
        }
        if (declaring && !depth && token_is_word(token))
            *APPEND(arena, *names) = arena_string(arena, token.text, token.length);
        declaring |= token_is(token, "precise");
    }
}

/* A function's name goes on with "(" and its parameters' types. */
static int compare_names(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    size_t a_length = strcspn(a, "("), b_length = strcspn(b, "(");
    return a_length != b_length ? (a_length < b_length ? -1 : 1) : memcmp(a, b, a_length);
}

void mark_precise_names(struct arena *arena, struct precise_names *names, struct input_stage *stage)
{
    if (!names->count)
        return;
    qsort(names->items, names->count, sizeof *names->items, compare_names);
    const uint32_t *from = stage->words;
    LIST(uint32_t) added = {0};
    uint32_t names_end = 0;
    for (uint32_t at = SPIRV_HEADER_WORDS; at < stage->word_count;
         at += from[at] >> SpvWordCountShift) {
        SpvOp opcode = from[at] & SpvOpCodeMask;
        uint32_t targets = opcode == SpvOpName ? 1 : opcode == SpvOpMemberName ? 2 : 0;
        if (targets || opcode == SpvOpModuleProcessed)
            names_end = at + (from[at] >> SpvWordCountShift);
        const char *name = (const char *)(from + at + 1 + targets);
        if (!targets || !bsearch(&name, names->items, names->count, sizeof name, compare_names))
            continue;
        *APPEND(arena, added) = (2 + targets) << SpvWordCountShift |
                                (targets == 1 ? SpvOpDecorate : SpvOpMemberDecorate);
        for (uint32_t target = 1; target <= targets; target++)
            *APPEND(arena, added) = from[at + target];
        *APPEND(arena, added) = SpvDecorationNoContraction;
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
