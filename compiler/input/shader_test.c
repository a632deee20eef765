/* Splits a .shader_test file, the format of piglit and shader-db, into its sections. */
#include "input/glsl/program.h"
#include "input/text/section.h"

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

/* The length of the blank that a text starts with, or 0. Text pasted from a web page often has
 * no-break spaces, in UTF-8 or Latin-1. */
static size_t blank_length(const char *text)
{
    if (!strncmp(text, "\xc2\xa0", 2))
        return 2;
    return *text && strchr(" \t\f\v\xa0", *text);
}

static const char *skip_blanks(const char *text)
{
    while (blank_length(text))
        text += blank_length(text);
    return text;
}

static bool starts_line_comment(const char *text)
{
    return *text == '#' || !strncmp(text, "//", 2);
}

/* Whether the rest of the line is blanks and whole comments. */
static bool is_empty(const char *text)
{
    const char *end = strchr(text, '\n');
    for (text = skip_blanks(text); !strncmp(text, "/*", 2); text = skip_blanks(text + 2)) {
        text = memmem(text + 2, (size_t)(end - text - 2), "*/", 2);
        if (!text)
            return false;
    }
    return text == end || starts_line_comment(text);
}

/* A header is words in brackets, with at most comments after them. GLSL has lines that start
 * with a bracket too, such as "[index]" or "[[unroll]]", but never two plain words in one. */
static const struct section_kind *parse_header(struct arena *arena, const struct input_file *file,
                                               const char *text, uint32_t line, bool in_glsl)
{
    char *name = NEW_ARRAY(arena, char, strcspn(text, "\n")), *end = name;
    for (text = skip_blanks(text + 1); isalpha((unsigned char)*text); text = skip_blanks(text)) {
        if (end > name)
            *end++ = ' ';
        while (isalpha((unsigned char)*text))
            *end++ = *text++;
    }
    if (*text != ']' || !is_empty(text + 1))
        return NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(section_kinds); i++) {
        const struct section_kind *kind = &section_kinds[i];
        if (strcasecmp(kind->name, name) != 0)
            continue;
        if (kind->unsupported)
            refuse(arena, "%s:%u: %s are not supported", file->path, line, kind->unsupported);
        return kind;
    }
    if (*name && (!in_glsl || strchr(name, ' ')))
        refuse(arena, "%s:%u: unknown section [%s]", file->path, line, name);
    return NULL;
}

/* The letters and brackets of a line, in lower case and without its comments. */
static const char *outline(struct arena *arena, const char *text, bool *in_comment)
{
    char *letters = NEW_ARRAY(arena, char, strcspn(text, "\n") + 1), *end = letters;
    for (; *text && *text != '\n' && (*in_comment || !starts_line_comment(text)); text++) {
        if (!strncmp(text, *in_comment ? "*/" : "/*", 2)) {
            *in_comment = !*in_comment;
            text++;
        } else if (!*in_comment && (isalpha((unsigned char)*text) || strchr("[]", *text))) {
            *end++ = (char)tolower((unsigned char)*text);
        }
    }
    return letters;
}

/* Whether an outline has a section's name at a bracket, or is nothing but a name. One-word names
 * such as "test" are ordinary words, and count only where the line has no other. */
static bool has_section_name(const char *letters, const char *section)
{
    char name[64] = "";
    size_t length = 0;
    for (const char *at = section; *at; at++)
        if (*at != ' ')
            name[length++] = *at;
    if (!strchr(section, ' '))
        return !strncmp(letters, name, length) && !strcmp(letters + length, "]");
    const char *found = strstr(letters, name);
    return found && (found[length] == ']' || (found > letters ? found[-1] == '[' : !found[length]));
}

static bool names_section(const char *letters)
{
    for (size_t i = 0; *letters && i < ARRAY_LENGTH(section_kinds); i++)
        if (has_section_name(letters, section_kinds[i].name))
            return true;
    return false;
}

#define MALFORMED_HEADER \
    "%s:%u: malformed section header; expected a line such as [fragment shader]"

/* Within a shader, glslang would refuse a mistyped header as a syntax error, and not say why. After
 * the end of a function, a bracket cannot be an index. */
static void refuse_mistyped_header(struct arena *arena, const struct input_file *file,
                                   const char *shader, const char *text, uint32_t line)
{
    const char *before = text;
    while (before > shader && isspace((unsigned char)before[-1]))
        before--;
    if (before == shader || before[-1] != '}')
        return;
    size_t mark = arena->used;
    const char *letters = outline(arena, text, &(bool){false});
    if (*letters == '[' && names_section(letters))
        refuse(arena, MALFORMED_HEADER, file->path, line);
    arena_release(arena, mark);
}

/* The compiler reads no more of the text outside the shaders, so a shader whose header is mistyped
 * or missing would be lost there. */
static void refuse_lost_section(struct arena *arena, const struct input_file *file,
                                const char *text, uint32_t line, bool *in_comment)
{
    size_t mark = arena->used;
    const char *letters = outline(arena, text, in_comment);
    bool is_header = (*letters == '[' && *skip_blanks(text) == '[') ||
                     (strchr(letters, ']') && !strchr(letters, '['));
    if (is_header || names_section(letters))
        refuse(arena, MALFORMED_HEADER, file->path, line);
    if (strstr(letters, "voidmain") || !strcmp(letters, "void"))
        refuse(arena, "%s:%u: GLSL outside a shader's section; is a header missing above it?",
               file->path, line);
    arena_release(arena, mark);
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
    bool in_other_comment = false; /* Outside GLSL, where a comment does not hide a header. */
    for (char *next; *text; text = next, line++) {
        next = strchr(text, '\n') + 1;
        bool in_glsl = current && current->stage != STAGE_COUNT;
        const char *first = skip_blanks(text);
        const struct section_kind *kind =
            *first == '[' && !comment_line ? parse_header(arena, file, first, line, in_glsl) : NULL;
        if (!kind && !in_glsl)
            refuse_lost_section(arena, file, text, line, &in_other_comment);
        else if (!kind && !comment_line && (*first == '[' || *first & 0x80))
            refuse_mistyped_header(arena, file, current->text, text, line);
        if (kind) {
            *text = '\0';
            in_other_comment = false;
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

/* The other sections keep their lines, so the shaders' new ones are counted from the file's end. */
static void apply_settings(struct arena *arena, struct input_file *file)
{
    struct input_section *sections = (struct input_section *)file->sections;
    const struct input_section *last = &sections[file->section_count - 1];
    struct section_writer writer = {arena, file, last->line + 1, .files.arena = arena};
    for (const char *at = last->text; *at; at++)
        writer.line += *at == '\n';
    for (struct input_section *section = sections; section <= last; section++) {
        if (section->stage == STAGE_COUNT)
            continue;
        struct text_file text = {
            .arena = arena, .text = section->text, .first_line = section->line};
        const struct text_expansion *expansion =
            section_expand(&writer, &(struct text_path){file->path, &text});
        /* The harness looks for the includes of a .shader_test only if there are such folders. */
        if (expansion->included.count && !file->settings->include_folders.count)
            refuse(arena, "%s:%u: a .shader_test can include only with -I", file->path,
                   section->line - 1);
        struct text_stage stage = {expansion->stages.count ? expansion->stages.items[0].kind : NULL,
                                   {file->path, section->line - 1}};
        if (expansion->stages.count > 1)
            refuse(arena, "%s:%u: a section holds one stage", file->path, stage.place.line);
        section_write(&writer, expansion, stage, section);
    }
}

void input_open_shader_test(struct arena *arena, struct input_file *file, struct input_bytes bytes)
{
    split_sections(arena, file, (char *)input_clean_text(arena, file->path, bytes).data);
    file->glsl_version = 110;
    bool has_shader = input_find_section(file, PASSTHROUGH_SECTION);
    for (uint32_t i = 0; i < file->section_count; i++) {
        has_shader |= file->sections[i].stage != STAGE_COUNT;
        if (!strcmp(file->sections[i].name, "require"))
            read_requirements(arena, file, &file->sections[i]);
    }
    if (!has_shader)
        refuse(arena, "%s:1: no shader section, such as [fragment shader]", file->path);
    if (file->settings->macros.count || file->settings->include_folders.count)
        apply_settings(arena, file);
    file->source->load = glsl_load_program;
}
