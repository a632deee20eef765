#include "input/glsl/dialect.h"

#include "input/glsl/token.h"
#include "input/source.h"
#include <stdlib.h>

void dialect_prepare(struct arena *arena, struct unit *unit, bool file_lines)
{
    const struct input_file *file = unit->file;
    char *text = arena_string(arena, unit->section->text, unit->section->length);
    unit->version = file->glsl_version;
    const char *profile = file->es && unit->version >= 300              ? "es"
                          : file->compatibility && unit->version >= 150 ? "compatibility"
                                                                        : "";
    for (struct token token = first_token(text, 1); token.length; token = next_token(token)) {
        if (token_is_directive(token, "version")) {
            struct token number = next_token(next_token(token)), word = next_token(number);
            unit->version = (uint32_t)atoi(number.text);
            profile = word.starts_line ? "" : arena_string(arena, word.text, word.length);
            struct token last = word.starts_line ? number : word;
            memset((char *)token.text, ' ', last.text + last.length - token.text);
            break;
        }
    }
    unit->es = unit->version == 100 || !strcmp(profile, "es");
    uint32_t pad = file_lines ? unit->section->line - 1 : 1;
    char *lines = arena_zeroed(arena, pad + 2, 1);
    memset(lines, '\n', MAX(pad, 1));
    unit->text = arena_format(arena, "#version %u %s%s%s", unit->version, profile, lines, text);
    unit->preamble = "#define ftransform() (gl_ModelViewProjectionMatrix * gl_Vertex)\n";
}

static const char *const equations[] = {
    "multiply",   "screen",    "overlay",        "darken",    "lighten",
    "colordodge", "colorburn", "hardlight",      "softlight", "difference",
    "exclusion",  "hsl_hue",   "hsl_saturation", "hsl_color", "hsl_luminosity"};

void dialect_adapt(struct arena *arena, struct unit *unit, const char *preprocessed, bool lenient)
{
    unit->text = preprocessed;
    unit->preamble = "";
    if (strstr(preprocessed, "blend_support_all_equations"))
        unit->blend_equations = (1u << ARRAY_LENGTH(equations)) - 1;
    if (lenient && !unit->es)
        unit->text = arena_format(arena, "#version %u compatibility%s", MAX(unit->version, 330),
                                  strchr(preprocessed, '\n'));
}
