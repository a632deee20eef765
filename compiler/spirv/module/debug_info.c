/* Finds the location of each instruction, from OpLine, NonSemantic.Shader.DebugInfo.100 and
 * OpenCL.DebugInfo.100. The last two agree in all that is read here, but that the second has its
 * lines in OpLine.
 *
 * The translator's copy of a module from outside lacks those instructions, so that they cannot
 * change the code. The original is walked beside it. Nothing has validated what only the original
 * has: a part of that which makes no sense is passed over. */
#include "spirv/module/debug_info.h"

#include "input/embedded_text.h"
#include "input/glsl/condition_lines.h"
#include "input/glsl/program.h"
#include "input/spirv_words.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#define DEBUG(name) NonSemanticShaderDebugInfo100Debug##name

enum {
    GENERATOR_WORD = 2,
    GENERATOR_GLSLANG = 8,
    GENERATOR_SHADERC = 13,
    FIRST_OPERAND = 5, /* Of OpExtInst. */
    DEEPEST_SCOPE = 256,
};

struct source_text {
    LIST(char) characters;
    uint32_t file; /* One more than its index among the program's files, once it has one. */
};

struct reader {
    struct spirv_translator *translator;
    const struct input_file *file;
    struct input_stage module;      /* The original. */
    spirv_instruction *definitions; /* By id, of strings, constants and debug instructions. */
    struct source_text **texts;     /* By the id of the string that is the file's name. */
    bool *is_debug_set;             /* By id. */
    const char **names;             /* By id. */
    struct ir_location place;       /* Its file and line, which is 0 if there is none. */
    const char *function, *inlined; /* The latter from DebugScope, for what is inlined already. */
    bool is_guess;                  /* No instruction has stated `place` for this point. */
    struct glsl_conditions conditions;
    const char *text_of_conditions;
};

static spirv_instruction definition(const struct reader *reader, spirv_instruction words,
                                    uint32_t which)
{
    return words && which < length_of(words) && words[which] < reader->translator->id_count
               ? reader->definitions[words[which]]
               : NULL;
}

static const char *string_at(const struct reader *reader, spirv_instruction words, uint32_t which)
{
    spirv_instruction string = definition(reader, words, which);
    return string && opcode_of(string) == SpvOpString ? instruction_string(string, 2) : NULL;
}

static bool is_debug(const struct reader *reader, spirv_instruction words, uint32_t instruction)
{
    return words && opcode_of(words) == SpvOpExtInst && length_of(words) > FIRST_OPERAND &&
           words[3] < reader->translator->id_count && reader->is_debug_set[words[3]] &&
           words[4] == instruction;
}

/* For the file that word `which` names; NULL if it names none. */
static struct source_text *text_of(const struct reader *reader, spirv_instruction words,
                                   uint32_t which)
{
    if (!string_at(reader, words, which))
        return NULL;
    struct source_text **text = &reader->texts[words[which]];
    return *text = *text ?: NEW(reader->translator->arena, struct source_text);
}

static void append_text(const struct reader *reader, struct source_text *text, const char *more)
{
    for (; text && more && *more; more++)
        *APPEND(reader->translator->arena, text->characters) = *more;
}

/* A module may have a file's text twice, once in each kind of debug information. */
static struct source_text *begin_text(const struct reader *reader, spirv_instruction words,
                                      uint32_t which, const char *first_part)
{
    struct source_text *text = text_of(reader, words, which);
    if (!text || text->characters.count)
        return NULL;
    append_text(reader, text, first_part);
    return text;
}

/* Later versions of the first set only add to it. */
static bool is_debug_set(const char *name)
{
    static const char family[] = "NonSemantic.Shader.DebugInfo.";
    return !strncmp(name, family, strlen(family)) || !strcmp(name, "OpenCL.DebugInfo.100");
}

static void note_definition(struct reader *reader, spirv_instruction words)
{
    uint32_t opcode = opcode_of(words);
    uint32_t which = opcode == SpvOpString || opcode == SpvOpExtInstImport ? 1
                     : opcode == SpvOpConstant || opcode == SpvOpExtInst   ? 2
                                                                           : 0;
    if (!which || which + 1 >= length_of(words) || words[which] >= reader->translator->id_count)
        return;
    reader->definitions[words[which]] = words;
    const char *set = opcode == SpvOpExtInstImport ? instruction_string(words, 2) : NULL;
    if (set)
        reader->is_debug_set[words[1]] = is_debug_set(set);
}

static void name_after_variable(const struct reader *reader, spirv_instruction words)
{
    spirv_instruction variable = definition(reader, words, FIRST_OPERAND);
    if (length_of(words) > FIRST_OPERAND + 1 && is_debug(reader, variable, DEBUG(LocalVariable)) &&
        words[FIRST_OPERAND + 1] < reader->translator->id_count)
        reader->names[words[FIRST_OPERAND + 1]] = string_at(reader, variable, FIRST_OPERAND);
}

static void read_declarations(struct reader *reader)
{
    for (spirv_instruction words = NULL; (words = next_instruction(&reader->module, words));)
        note_definition(reader, words);
    struct source_text *open = NULL;
    for (spirv_instruction words = NULL; (words = next_instruction(&reader->module, words));) {
        if (opcode_of(words) == SpvOpSource)
            open = begin_text(reader, words, 3, instruction_string(words, 4));
        else if (opcode_of(words) == SpvOpSourceContinued)
            append_text(reader, open, instruction_string(words, 1));
        else if (is_debug(reader, words, DEBUG(Source)))
            open = begin_text(reader, words, FIRST_OPERAND,
                              string_at(reader, words, FIRST_OPERAND + 1));
        else if (is_debug(reader, words, DEBUG(SourceContinued)))
            append_text(reader, open, string_at(reader, words, FIRST_OPERAND));
        else if (is_debug(reader, words, DEBUG(Value)))
            name_after_variable(reader, words);
    }
}

static uint32_t add_file(const struct reader *reader, struct ir_source_file file)
{
    return ir_add_file(reader->translator->arena, reader->translator->program->locations, file);
}

static const char *program_name(const struct reader *reader)
{
    return reader->translator->program->locations->files.items[0].path;
}

/* A line of the file that word `which` names. */
static struct ir_location place_in(const struct reader *reader, spirv_instruction words,
                                   uint32_t which, uint32_t line)
{
    if (reader->file->section_count) {
        /* The text of a pass-through shader is ours, and its header is all that the user wrote. */
        if (reader->translator->input->passthrough)
            line = input_find_section(reader->file, PASSTHROUGH_SECTION)->line - 1;
        struct input_place place = input_line_place(reader->file, line);
        return (struct ir_location){add_file(reader, (struct ir_source_file){.path = place.path}),
                                    .line = place.line};
    }
    struct source_text *text = text_of(reader, words, which);
    if (!text)
        return (struct ir_location){0};
    if (!text->file) {
        const char *path = string_at(reader, words, which);
        struct ir_source_file file = {.path = *path ? path : program_name(reader)};
        if (text->characters.count)
            file.text = input_number_embedded_text(reader->translator->arena, path,
                                                   text->characters.items, text->characters.count);
        text->file = add_file(reader, file) + 1;
    }
    return (struct ir_location){text->file - 1, .line = line};
}

/* The line that the instruction states. It is 0 if it states none. */
static struct ir_location stated_place(const struct reader *reader, spirv_instruction words)
{
    if (opcode_of(words) == SpvOpLine && length_of(words) > 2)
        return place_in(reader, words, 1, words[2]);
    if (!is_debug(reader, words, DEBUG(Line)))
        return (struct ir_location){0};
    spirv_instruction source = definition(reader, words, FIRST_OPERAND);
    spirv_instruction line = definition(reader, words, FIRST_OPERAND + 1);
    if (!is_debug(reader, source, DEBUG(Source)) || !line || opcode_of(line) != SpvOpConstant)
        return (struct ir_location){0};
    return place_in(reader, source, FIRST_OPERAND, line[3]);
}

/* The next that is stated before the opcode `stop`, within the function. */
static struct ir_location next_place(const struct reader *reader, spirv_instruction words,
                                     SpvOp stop)
{
    struct ir_location place = {0};
    while (!place.line && (words = next_instruction(&reader->module, words)) &&
           opcode_of(words) != stop && opcode_of(words) != SpvOpFunctionEnd)
        place = stated_place(reader, words);
    return place;
}

/* What has no line, such as the code that an optimiser adds, mostly prepares for what follows. So
 * it takes the next line before the opcode `stop`, and if there is none, keeps the last. */
static void guess_place(struct reader *reader, spirv_instruction words, SpvOp stop)
{
    reader->is_guess = true;
    struct ir_location place = next_place(reader, words, stop);
    if (place.line)
        reader->place = place;
}

static const char *function_of_scope(const struct reader *reader, spirv_instruction words)
{
    spirv_instruction scope = definition(reader, words, FIRST_OPERAND);
    for (unsigned depth = 0; depth < DEEPEST_SCOPE && is_debug(reader, scope, DEBUG(LexicalBlock));
         depth++)
        scope = definition(reader, scope, FIRST_OPERAND + 3);
    return is_debug(reader, scope, DEBUG(Function)) ? string_at(reader, scope, FIRST_OPERAND)
                                                    : NULL;
}

static bool is_from_glslang(const struct reader *reader)
{
    uint32_t generator = reader->module.words[GENERATOR_WORD] >> 16;
    return generator == GENERATOR_GLSLANG || generator == GENERATOR_SHADERC;
}

/* Does for a module with embedded text what the GLSL front end does for its own. */
static void place_condition(struct reader *reader, spirv_instruction words)
{
    struct spirv_translator *translator = reader->translator;
    const char *text = translator->program->locations->files.items[reader->place.file].text;
    uint32_t variable =
        text && next_instruction(&reader->module, words) ? glsl_tested_variable(words) : 0;
    if (!variable || variable >= translator->id_count || !reader->names[variable])
        return;
    if (reader->text_of_conditions != text) {
        reader->text_of_conditions = text;
        reader->conditions.count = 0;
        glsl_find_conditions(translator->arena, text, 0, &reader->conditions);
    }
    struct ir_location next = next_place(reader, words, SpvOpFunctionEnd);
    uint32_t last = next.line && next.file == reader->place.file ? next.line : UINT32_MAX;
    reader->place.line =
        glsl_take_condition(&reader->conditions, reader->names[variable], reader->place.line, last)
            ?: reader->place.line;
}

static void follow_lines(struct reader *reader, spirv_instruction words)
{
    struct ir_location stated = stated_place(reader, words);
    uint32_t opcode = opcode_of(words);
    bool ends_line =
        opcode == SpvOpNoLine || (opcode == SpvOpExtInst && length_of(words) == 5 &&
                                  words[3] < reader->translator->id_count &&
                                  reader->is_debug_set[words[3]] && words[4] == DEBUG(NoLine));
    if (stated.line) {
        reader->place = stated;
        reader->is_guess = false;
    } else if (opcode == SpvOpFunction) {
        reader->function = reader->names[words[2]];
        reader->inlined = NULL;
        if (!reader->place.line)
            guess_place(reader, words, SpvOpFunctionEnd);
    } else if (opcode == SpvOpFunctionEnd && !reader->file->section_count) {
        reader->place.line = 0;
    } else if ((opcode == SpvOpLabel && !is_from_glslang(reader)) ||
               (ends_line && !reader->is_guess)) {
        /* A line ends with its block, but older versions of glslang do not state it again. */
        guess_place(reader, words, SpvOpLabel);
    } else if (is_debug(reader, words, DEBUG(Scope))) {
        reader->inlined = function_of_scope(reader, words);
    } else if (reader->place.line && is_from_glslang(reader)) {
        place_condition(reader, words);
    }
}

static uint32_t result_of(const struct spirv_translator *translator, spirv_instruction words)
{
    for (uint32_t which = 1; which <= 2 && which < length_of(words); which++) {
        if (words[which] < translator->id_count &&
            translator->words + translator->ids[words[which]].at == words)
            return words[which];
    }
    return 0;
}

/* With no line, an instruction is known by its result, or else by the last one before it. */
static uint32_t locate(const struct reader *reader, spirv_instruction words, uint32_t *last_result)
{
    struct spirv_translator *translator = reader->translator;
    uint32_t result = result_of(translator, words);
    *last_result = result ?: *last_result;
    struct ir_location location = reader->place;
    if (!location.line) {
        struct ir_source_file module = {program_name(reader), NULL, stage_name(translator->stage)};
        location = (struct ir_location){add_file(reader, module), .line = *last_result};
    }
    location.function = reader->inlined ?: reader->function;
    location.variable = reader->names[opcode_of(words) == SpvOpStore ? words[1] : result];
    return ir_add_location(translator->arena, translator->program->locations, location);
}

struct spirv_debug *spirv_read_debug_info(struct spirv_translator *translator,
                                          const struct input_file *file)
{
    struct arena *arena = translator->arena;
    const struct input_stage *input = translator->input;
    struct reader reader = {
        translator,
        file,
        *input,
        .definitions = NEW_ARRAY(arena, spirv_instruction, translator->id_count),
        .texts = NEW_ARRAY(arena, struct source_text *, translator->id_count),
        .is_debug_set = NEW_ARRAY(arena, bool, translator->id_count),
        .names = spirv_find_names(translator),
    };
    if (input->original_words) {
        reader.module.words = input->original_words;
        reader.module.word_count = input->original_word_count;
    }
    read_declarations(&reader);

    struct spirv_debug *debug = NEW(arena, struct spirv_debug);
    debug->locations = NEW_ARRAY(arena, uint32_t, input->word_count);
    debug->unused = spirv_find_unused(translator);
    spirv_instruction kept = next_instruction(input, NULL);
    uint32_t last_result = 0;
    for (spirv_instruction words = NULL;
         kept && (words = next_instruction(&reader.module, words));) {
        bool is_kept = *words == *kept && !memcmp(words, kept, length_of(words) * sizeof *words);
        uint32_t offset = (uint32_t)(kept - input->words);
        /* The line of a function may stand just before it. */
        if (offset + length_of(kept) >= translator->first_function)
            follow_lines(&reader, words);
        if (!is_kept)
            continue;
        if (offset >= translator->first_function)
            debug->locations[offset] = locate(&reader, kept, &last_result);
        kept = next_instruction(input, kept);
    }
    return debug;
}
