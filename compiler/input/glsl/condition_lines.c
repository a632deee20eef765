/* Finds the statements in the text, and matches the module's selections with them. */
#include "input/glsl/condition_lines.h"

#include "input/glsl/dialect.h"
#include "input/glsl/token.h"
#include "input/spirv_words.h"

enum { LINE_WORDS = 4, LINE_WORD = 2 };

struct glsl_condition {
    const char *variable;
    uint32_t line; /* 0 once it is used. */
};

void glsl_find_conditions(struct arena *arena, const char *text, int32_t line_shift,
                          struct glsl_conditions *conditions)
{
    for (struct token token = token_first(text, 1); token.length; token = token_next(token)) {
        if (!token_is(token, "if") && !token_is(token, "switch"))
            continue;
        struct token name = token_next(token);
        while (*name.text == '(')
            name = token_next(name);
        if (token_is_word(name) && *token_next(name).text == ')')
            *APPEND(arena, *conditions) = (struct glsl_condition){
                glsl_original_name(arena_string(arena, name.text, name.length)),
                token.line + line_shift};
    }
}

static uint32_t next_line(const struct input_stage *module, const uint32_t *at)
{
    while ((at = next_instruction(module, at)) && instruction_opcode(at) != SpvOpFunctionEnd)
        if (instruction_opcode(at) == SpvOpLine)
            return at[LINE_WORD];
    return UINT32_MAX;
}

uint32_t glsl_take_condition(struct glsl_conditions *conditions, const char *variable,
                             uint32_t first, uint32_t last)
{
    for (uint32_t i = 0; i < conditions->count; i++) {
        uint32_t line = conditions->items[i].line;
        if (line && line >= first && line <= last &&
            !strcmp(conditions->items[i].variable, variable)) {
            conditions->items[i].line = 0;
            return line;
        }
    }
    return 0;
}

/* A parameter that is `const` needs no load. */
uint32_t glsl_tested_variable(const uint32_t *instruction)
{
    const uint32_t *next = instruction + instruction_length(instruction);
    if (instruction_opcode(instruction) == SpvOpLoad)
        return instruction_opcode(next) == SpvOpSelectionMerge ? instruction[3] : 0;
    return instruction_opcode(instruction) == SpvOpSelectionMerge && instruction_length(next) > 1
               ? next[1]
               : 0;
}

void glsl_mark_conditions(struct arena *arena, struct glsl_conditions *conditions,
                          struct input_stage *module)
{
    if (!conditions->count)
        return;
    const char **names = NEW_ARRAY(arena, const char *, module->words[SPIRV_BOUND_WORD]);
    uint32_t *words =
        NEW_UNSET(arena, uint32_t, module->word_count + (size_t)LINE_WORDS * conditions->count);
    uint32_t *to = mempcpy(words, module->words, SPIRV_HEADER_WORDS * sizeof *words);
    const uint32_t *latest = NULL;
    for (const uint32_t *at = NULL; (at = next_instruction(module, at));) {
        if (instruction_opcode(at) == SpvOpName)
            names[at[1]] = instruction_string(at, 2);
        latest = instruction_opcode(at) == SpvOpLine ? at : latest;
        const char *variable = latest ? names[glsl_tested_variable(at)] : NULL;
        uint32_t line = variable ? glsl_take_condition(conditions, variable, latest[LINE_WORD],
                                                       next_line(module, at))
                                 : 0;
        if (line) {
            memcpy(to, latest, LINE_WORDS * sizeof *to);
            to[LINE_WORD] = line;
            to += LINE_WORDS;
        }
        to = mempcpy(to, at, instruction_length(at) * sizeof *to);
    }
    module->words = words;
    module->word_count = (uint32_t)(to - words);
}
