/* Tells a stage from a word or from the name of a file. */
#include "input/stage_kind.h"

#include "generated/suffixes.h"
#include "support/arena.h"

#include <ctype.h>
#include <glslang/Include/glslang_c_shader_types.h>
#include <strings.h>

static const struct input_stage_kind kinds[] = {
    {"vert", .stage = STAGE_VERTEX},
    {"tesc", .stage = STAGE_TESS_CONTROL},
    {"tese", .stage = STAGE_TESS_EVALUATION},
    {"geom", .stage = STAGE_GEOMETRY},
    {"frag", .stage = STAGE_FRAGMENT},
    {"comp", .stage = STAGE_COMPUTE},
    {"mesh", STAGE_COMPUTE, GLSLANG_STAGE_MESH, "mesh"},
    {"task", STAGE_COMPUTE, GLSLANG_STAGE_TASK, "mesh"},
    {"rgen", STAGE_COMPUTE, GLSLANG_STAGE_RAYGEN, "ray tracing"},
    {"rint", STAGE_COMPUTE, GLSLANG_STAGE_INTERSECT, "ray tracing"},
    {"rahit", STAGE_COMPUTE, GLSLANG_STAGE_ANYHIT, "ray tracing"},
    {"rchit", STAGE_COMPUTE, GLSLANG_STAGE_CLOSESTHIT, "ray tracing"},
    {"rmiss", STAGE_COMPUTE, GLSLANG_STAGE_MISS, "ray tracing"},
    {"rcall", STAGE_COMPUTE, GLSLANG_STAGE_CALLABLE, "ray tracing"},
};

static const struct {
    const char *word, *name;
} words[] = {
#define X(word, name) {word, name},
    SUFFIXES_STAGE_WORDS(X)
#undef X
};

static bool is_separator(char character)
{
    return character == '.' || character == '_' || character == '-' || character == ' ';
}

/* "tess_control" and "TessControl" both spell "tesscontrol". */
static bool spells(const char *text, const char *end, const char *word)
{
    for (; text < end; text++)
        if (*text != '_' && (!*word || tolower((unsigned char)*text) != *word++))
            return false;
    return !*word;
}

const struct input_stage_kind *input_stage_named(const char *word, size_t length)
{
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (!spells(word, word + length, words[i].word))
            continue;
        const struct input_stage_kind *kind = kinds;
        while (strcmp(kind->name, words[i].name) != 0)
            kind++;
        return kind;
    }
    return NULL;
}

/* Whether two words of a name meet here, as in "sky_frag" and "skyFrag". */
static bool is_boundary(const char *at)
{
    return is_separator(at[-1]) || is_separator(*at) ||
           (isupper((unsigned char)*at) && !isupper((unsigned char)at[-1]));
}

/* Words such as "mesh" and "closest" are too common in names to mean a stage, but after a dot. */
static const struct input_stage_kind *stage_in_name(const char *start, const char *end)
{
    const struct input_stage_kind *stage = input_stage_named(start, (size_t)(end - start));
    return stage && stage->other_stage ? NULL : stage;
}

static const struct input_stage_kind *stage_at_end(const char *stem, const char *end)
{
    const struct input_stage_kind *stage = NULL;
    for (const char *at = stem; at < end && !stage; at++)
        if (at == stem || is_boundary(at))
            stage = stage_in_name(at, end);
    return stage;
}

/* At the front, only a short form counts: "vertex_colours" may well be a fragment shader. */
static const struct input_stage_kind *stage_of_stem(const char *stem, const char *end)
{
    const size_t short_form = strlen("frag"), shader = strlen("shader");
    const struct input_stage_kind *stage = stage_at_end(stem, end);
    if (!stage && (size_t)(end - stem) > shader && spells(end - shader, end, "shader"))
        stage = stage_at_end(stem, end - shader - is_separator(*(end - shader - 1)));
    for (const char *at = stem + 1; !stage && at < end && at <= stem + short_form; at++)
        if (is_boundary(at))
            stage = stage_in_name(stem, at);
    return stage;
}

static struct glsl_name name_by_suffix(const char *name, const char *end)
{
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    const struct input_stage_kind *stage =
        dot ? input_stage_named(dot + 1, (size_t)(end - dot - 1)) : NULL;
    if (!stage)
        return (struct glsl_name){NAME_OTHER, NULL};
    return (struct glsl_name){spells(dot + 1, end, stage->name) ? NAME_CONCLUSIVE : NAME_SHARED,
                              stage};
}

struct glsl_name input_glsl_name(const char *path)
{
    static const char *const any_stage[] = {SUFFIXES_ANY_STAGE};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < ARRAY_LENGTH(any_stage); i++) {
        if (strcasecmp(dot, any_stage[i]) != 0)
            continue;
        struct glsl_name found = name_by_suffix(name, dot);
        if (!found.stage)
            return (struct glsl_name){NAME_ANY_STAGE, stage_of_stem(name, dot)};
        if (strcasecmp(dot, SUFFIXES_GLSL) != 0)
            found.kind = NAME_ANY_STAGE;
        return found;
    }
    return name_by_suffix(name, name + strlen(name));
}
