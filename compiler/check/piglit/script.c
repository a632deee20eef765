/* Splits sections into words, and matches the lines of [test] against the command tables. */
#include "check/piglit/script.h"

#include "ir/evaluate.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *pattern, *feature;
} unsupported_commands[] = {
    {"active shader program ...", "choosing a stage's own uniforms"},
    {"active uniform ...", "querying the OpenGL API"},
    {"verify ...", "querying the OpenGL API"},
    {"program binary ...", "saving a program binary"},
    {"xfb ...", "transform feedback"},
    {"probe xfb ...", "transform feedback"},
    {"fb ms ...", "a multisampled framebuffer"},
    {"fbfetch ...", "framebuffer fetch"},
    {"compute group size ...", "a variable workgroup size"},
    {"parameter ...", "ARB assembly"},
    {"resident ...", "a bindless texture"},
    {"vertex attrib handle ...", "a bindless texture"},
    {"uniform handle ...", "a bindless texture"},
    {"hint GL_FRAGMENT_SHADER_DERIVATIVE_HINT GL_NICEST", "a hint for fine derivatives"},
    {"subuniform ...", "a subroutine"},
    {"viewport swizzle ...", "a viewport swizzle"},
};

void piglit_fail_test(struct piglit_script *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_at_line(script->arena, script->file->path, script->line, format, arguments);
}

void piglit_skip_test(struct piglit_script *script, const char *unsupported)
{
    script->skipped = true;
    piglit_fail_test(script, "%s is not supported", unsupported);
}

uint32_t piglit_whole_number(struct piglit_script *script, double value, uint32_t most,
                             const char *what)
{
    if (!(value >= 0 && value <= most) || value != floor(value))
        piglit_fail_test(script, "%s must be a whole number from 0 to %u, not %.10g", what, most,
                         value);
    return (uint32_t)value;
}

int piglit_find_word(const char *const *choices, const char *word)
{
    for (int at = 0; choices[at]; at++) {
        if (!strcmp(choices[at], word))
            return at;
    }
    return -1;
}

uint32_t piglit_choose_word(struct piglit_script *script, const char *const *choices,
                            const char *word)
{
    int choice = piglit_find_word(choices, word);
    if (choice >= 0)
        return (uint32_t)choice;
    const char *list = *choices;
    while (*++choices)
        list = arena_format(script->arena, "%s, %s", list, *choices);
    piglit_fail_test(script, "`%s` is not one of %s", word, list);
}

/* As in C and GLSL, a suffix may follow. */
static bool read_number(const char *word, double *value)
{
    char *end;
    *value = strtod(word, &end);
    return end != word && (!*end || (strchr("fFuU", *end) && !end[1]) || !strcasecmp(end, "lf"));
}

double piglit_parse_number(struct piglit_script *script, const char *word)
{
    double value;
    if (!read_number(word, &value))
        piglit_fail_test(script, "`%s` is not a number", word);
    return value;
}

static bool gives_bits(const char *word)
{
    return !strncmp(word, "0x", 2) && !strpbrk(word, ".pP");
}

static uint64_t parse_wide(struct piglit_script *script, const char *word, bool is_float)
{
    if (is_float && !gives_bits(word))
        return ir_float_bits(IR_64_BIT, piglit_parse_number(script, word));
    char *end;
    errno = 0;
    uint64_t bits = strtoull(word, &end, strpbrk(word, "xX") ? 16 : 10);
    if (end == word || errno || end[strspn(end, "uUlL")])
        piglit_fail_test(script, "`%s` is not an integer of 64 bits", word);
    return bits;
}

static uint32_t parse_word(struct piglit_script *script, const char *word, bool is_float)
{
    double value = piglit_parse_number(script, word);
    if (is_float && !gives_bits(word))
        return ir_as_bits(strtof(word, NULL));
    if (!(value >= -(double)UINT32_MAX && value <= UINT32_MAX) || value != floor(value))
        piglit_fail_test(script, "`%s` is not an integer of 32 bits", word);
    return (uint32_t)(int64_t)value;
}

uint32_t piglit_parse_words(struct piglit_script *script, const char *word, bool is_float,
                            bool is_wide, uint32_t *words)
{
    uint64_t bits =
        is_wide ? parse_wide(script, word, is_float) : parse_word(script, word, is_float);
    words[0] = (uint32_t)bits;
    if (is_wide)
        words[1] = (uint32_t)(bits >> 32);
    return 1 + is_wide;
}

static struct piglit_line split_line(struct arena *arena, const char *text, uint32_t number)
{
    static const char separators[] = " \t(),;";
    LIST(const char *) words = {0};
    char *position, *copy = arena_string(arena, text, strcspn(text, "#\n"));
    for (char *word = strtok_r(copy, separators, &position); word;
         word = strtok_r(NULL, separators, &position))
        *APPEND(arena, words) = word;
    return (struct piglit_line){number, words.count, words.items};
}

struct piglit_lines piglit_split_lines(const struct piglit_script *script, const char *section_name)
{
    struct piglit_lines lines = {0};
    for (uint32_t i = 0; i < script->file->section_count; i++) {
        const struct input_section *section = &script->file->sections[i];
        if (strcmp(section->name, section_name) != 0)
            continue;
        uint32_t number = section->line;
        for (const char *text = section->text; *text; text = strchr(text, '\n') + 1) {
            struct piglit_line line = split_line(script->arena, text, number++);
            if (line.count)
                *APPEND(script->arena, lines.list) = line;
        }
    }
    return lines;
}

bool piglit_match_line(const char *pattern, const struct piglit_line *line,
                       struct piglit_command *command)
{
    uint32_t at = 0, numbers = 0, words = 0;
    while (*pattern && *pattern != '.') {
        size_t length = strcspn(pattern, " ");
        if (at == line->count)
            return false;
        if (*pattern != '%') {
            if (strncmp(line->words[at], pattern, length) != 0 || line->words[at++][length])
                return false;
        } else if (pattern[1] == 's') {
            command->words[words++] = line->words[at++];
        } else {
            for (int left = pattern[1] - '0'; left; left--) {
                if (at == line->count ||
                    !read_number(line->words[at++], &command->numbers[numbers++]))
                    return false;
            }
        }
        pattern += length + (pattern[length] == ' ');
    }
    command->rest = (struct piglit_line){line->number, line->count - at, line->words + at};
    return *pattern || at == line->count;
}

static struct piglit_command read_command(struct piglit_script *script,
                                          const struct piglit_line *line)
{
    static const struct piglit_command_kind *const tables[] = {
        piglit_uniform_commands,     piglit_draw_commands,           piglit_probe_commands,
        piglit_state_commands,       piglit_buffer_commands,         piglit_texture_commands,
        piglit_framebuffer_commands, piglit_fixed_function_commands,
    };
    struct piglit_command command = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(unsupported_commands); i++) {
        if (piglit_match_line(unsupported_commands[i].pattern, line, &command))
            piglit_skip_test(script, unsupported_commands[i].feature);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(tables); i++) {
        for (const struct piglit_command_kind *kind = tables[i]; kind->pattern; kind++) {
            if (*kind->pattern != *line->words[0])
                continue;
            command = (struct piglit_command){.kind = kind};
            if (piglit_match_line(kind->pattern, line, &command))
                return command;
        }
    }
    const char *text = line->words[0];
    for (uint32_t i = 1; i < MIN(line->count, COMMAND_MOST_NUMBERS); i++)
        text = arena_format(script->arena, "%s %s", text, line->words[i]);
    piglit_fail_test(script, "unknown command, or wrong arguments: %s", text);
}

void piglit_read_commands(struct piglit_script *script)
{
    script->line = 1;
    if (!input_find_section(script->file, "test"))
        piglit_fail_test(script, "there is no [test] section");
    struct piglit_lines lines = piglit_split_lines(script, "test");
    for (uint32_t i = 0; i < lines.list.count; i++) {
        script->line = lines.list.items[i].number;
        struct piglit_command command = read_command(script, &lines.list.items[i]);
        script->flags |= command.kind->flags;
        *APPEND(script->arena, script->commands) = command;
    }
}
