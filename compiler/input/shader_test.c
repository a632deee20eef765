/* Splits a .shader_test file, the format of piglit and shader-db, into its sections. */
#include "input/glsl/program.h"
#include "input/source.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const struct section_kind {
    const char *name;
    enum stage stage;
    const char *unsupported;
} section_kinds[] = {
    {"require", STAGE_COUNT, NULL},
    {"test", STAGE_COUNT, NULL},
    {"vertex data", STAGE_COUNT, NULL},
    {PASSTHROUGH_SECTION, STAGE_COUNT, NULL},
    {"vertex shader", STAGE_VERTEX, NULL},
    {"tessellation control shader", STAGE_TESS_CONTROL, NULL},
    {"tessellation evaluation shader", STAGE_TESS_EVALUATION, NULL},
    {"geometry shader", STAGE_GEOMETRY, NULL},
    {"fragment shader", STAGE_FRAGMENT, NULL},
    {"compute shader", STAGE_COMPUTE, NULL},
    {"vertex program", STAGE_COUNT, "ARB assembly programs"},
    {"fragment program", STAGE_COUNT, "ARB assembly programs"},
    {"vertex shader spirv", STAGE_COUNT, "sections of SPIR-V assembly"},
    {"vertex shader specializations", STAGE_COUNT, "sections of SPIR-V assembly"},
    {"fragment shader spirv", STAGE_COUNT, "sections of SPIR-V assembly"},
    {"compute shader spirv", STAGE_COUNT, "sections of SPIR-V assembly"},
    {"geometry layout", STAGE_COUNT, "geometry shaders of ARB_geometry_shader4"},
    {"shader include", STAGE_COUNT, "named strings of ARB_shading_language_include"},
    {"shader include paths", STAGE_COUNT, "named strings of ARB_shading_language_include"},
    {"task shader", STAGE_COUNT, "mesh shaders"},
    {"mesh shader", STAGE_COUNT, "mesh shaders"},
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* A header is words in brackets, with at most a comment after them. GLSL has lines that start
 * with a bracket too, such as "[index]" or "[[unroll]]", but never two plain words in one. */
static const struct section_kind *parse_header(struct arena *arena, const struct input_file *file,
                                               const char *text, uint32_t line, bool in_glsl)
{
    const char *name = skip_blanks(text + 1);
    size_t length = 0;
    while (isalpha((unsigned char)name[length]) || name[length] == ' ')
        length++;
    const char *rest = skip_blanks(name + length + (name[length] == ']'));
    if (name[length] != ']' || (*rest != '\n' && *rest != '#' && strncmp(rest, "//", 2) != 0))
        return NULL;
    while (length && name[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < ARRAY_LENGTH(section_kinds); i++) {
        const struct section_kind *kind = &section_kinds[i];
        if (strlen(kind->name) != length || strncasecmp(kind->name, name, length) != 0)
            continue;
        if (kind->unsupported)
            refuse(arena, "%s:%u: %s are not supported", file->path, line, kind->unsupported);
        return kind;
    }
    if (length && (!in_glsl || memchr(name, ' ', length)))
        refuse(arena, "%s:%u: unknown section [%.*s]", file->path, line, (int)length, name);
    return NULL;
}

/* Whether a block comment is still open at `end`, given whether one was at `text`. */
static bool ends_in_comment(const char *text, const char *end, bool in_comment)
{
    while ((text = memchr(text, in_comment ? '*' : '/', (size_t)(end - text)))) {
        text++;
        if (!in_comment && *text == '/')
            return false;
        if (*text == (in_comment ? '/' : '*')) {
            in_comment = !in_comment;
            text++;
        }
    }
    return in_comment;
}

static void split_sections(struct arena *arena, struct input_file *file, char *text)
{
    LIST(struct input_section) sections = {0};
    struct input_section *current = NULL;
    uint32_t line = 1, comment_line = 0;
    for (char *next; *text; text = next, line++) {
        next = strchr(text, '\n') + 1;
        bool in_glsl = current && current->stage != STAGE_COUNT;
        const char *first = skip_blanks(text);
        const struct section_kind *kind =
            *first == '[' && !comment_line ? parse_header(arena, file, first, line, in_glsl) : NULL;
        if (kind) {
            *text = '\0';
            current = APPEND(arena, sections);
            *current = (struct input_section){kind->name, next, 0, line + 1, kind->stage};
        } else if (current) {
            current->length = (size_t)(next - current->text);
            if (!in_glsl || !ends_in_comment(text, next, comment_line))
                comment_line = 0;
            else if (!comment_line)
                comment_line = line;
        }
    }
    if (comment_line)
        refuse(arena, "%s:%u: this comment is never closed", file->path, comment_line);
    file->sections = sections.items;
    file->section_count = sections.count;
}

/* Steps over `words` and the blanks around them, if the text goes on with them. */
static bool accept(const char **text, const char *words)
{
    const char *at = skip_blanks(*text);
    if (strncmp(at, words, strlen(words)) != 0)
        return false;
    *text = skip_blanks(at + strlen(words));
    return true;
}

/* "1.30" and "1.3" are both 130. Gives 0 for anything else. */
static uint32_t parse_version(const char *text)
{
    if (!isdigit((unsigned char)text[0]) || text[1] != '.' || !isdigit((unsigned char)text[2]))
        return 0;
    uint32_t units = isdigit((unsigned char)text[3]) ? (uint32_t)(text[3] - '0') : 0;
    return (uint32_t)(text[0] - '0') * 100 + (uint32_t)(text[2] - '0') * 10 + units;
}

static void read_requirements(struct arena *arena, struct input_file *file,
                              const struct input_section *section)
{
    uint32_t line = section->line;
    for (const char *text = section->text; *text; text = strchr(text, '\n') + 1, line++) {
        if (accept(&text, "GLSL")) {
            bool es = accept(&text, "ES");
            if (!accept(&text, ">=") && !accept(&text, "=="))
                continue;
            file->es = es;
            file->glsl_version = parse_version(text);
            if (!file->glsl_version)
                refuse(arena, "%s:%u: expected a GLSL version such as 1.30", file->path, line);
        } else if (accept(&text, "GL")) {
            file->compatibility |= accept(&text, "COMPAT");
        } else if (accept(&text, "SSO")) {
            file->separate |= accept(&text, "ENABLED");
        }
    }
}

void open_shader_test(struct arena *arena, struct input_file *file, struct bytes bytes)
{
    split_sections(arena, file, (char *)clean_text(arena, file->path, bytes).data);
    file->glsl_version = 110;
    bool has_shader = input_find_section(file, PASSTHROUGH_SECTION);
    for (uint32_t i = 0; i < file->section_count; i++) {
        has_shader |= file->sections[i].stage != STAGE_COUNT;
        if (!strcmp(file->sections[i].name, "require"))
            read_requirements(arena, file, &file->sections[i]);
    }
    if (!has_shader)
        refuse(arena, "%s:1: no shader section, such as [fragment shader]", file->path);
    file->source->load = load_glsl_program;
}
