/* A mark of Vulkan counts under any condition, so that all the permutations of a Vulkan shader are
 * for one API. The exception is a shader for both APIs whose macros choose OpenGL. */
#include "input/text/api.h"

#include "input/glsl/token.h"
#include "input/text/expand.h"

#include <ctype.h>

/* Words that only Vulkan's GLSL has, if they follow the given token. */
static const struct {
    const char *before, *word;
} vulkan_marks[] = {
    {NULL, "gl_VertexIndex"},
    {NULL, "gl_InstanceIndex"},
    {NULL, "gl_ViewIndex"},
    {NULL, "push_constant"},
    {NULL, "constant_id"},
    {NULL, "input_attachment_index"},
    {NULL, "local_size_x_id"},
    {NULL, "local_size_y_id"},
    {NULL, "local_size_z_id"},
    {"uniform", "sampler"},
    {"uniform", "texture2D"},
    {"uniform", "texture2DArray"},
    {"uniform", "texture3D"},
    {"uniform", "textureCube"},
    {"uniform", "samplerShadow"},
    {"extension", "GL_EXT_nonuniform_qualifier"},
    {"extension", "GL_EXT_scalar_block_layout"},
    {"extension", "GL_EXT_buffer_reference"},
    {"extension", "GL_EXT_buffer_reference2"},
    {"extension", "GL_EXT_shared_memory_block"},
    {"extension", "GL_EXT_null_initializer"},
    {"extension", "GL_KHR_memory_scope_semantics"},
};

static bool has_vulkan_mark(const char *text)
{
    struct token before = {.text = ""};
    bool in_layout = false;
    for (struct token token = token_first(text, 1); token.length;
         before = token, token = token_next(token)) {
        in_layout = token_is(token, "layout") || (in_layout && *token.text != ')');
        if (in_layout && token_is(before, "set") && *token.text == '=')
            return true;
        for (size_t i = 0; i < ARRAY_LENGTH(vulkan_marks); i++)
            if (token_is(token, vulkan_marks[i].word) &&
                (!vulkan_marks[i].before || token_is(before, vulkan_marks[i].before)))
                return true;
    }
    return false;
}

static bool is_any_of(struct token token, const char *const *words)
{
    while (*words && !token_is(token, *words))
        words++;
    return *words;
}

static bool is_plain_type(struct token token)
{
    static const char *const scalars[] = {"float", "int", "uint", "bool", NULL};
    const char *name = token.text + (token.length > 4 && strchr("iub", *token.text));
    return is_any_of(token, scalars) ||
           ((!strncmp(name, "vec", 3) || !strncmp(name, "mat", 3)) && isdigit((uint8_t)name[3]));
}

/* One of these words, or a uniform outside a block. */
static bool has_opengl_mark(const char *text)
{
    static const char *const words[] = {"gl_VertexID", "gl_InstanceID", "gl_FragColor",
                                        "gl_FragData", "attribute",     "varying",
                                        NULL};
    static const char *const precisions[] = {"lowp", "mediump", "highp", NULL};
    bool in_uniform = false;
    for (struct token token = token_first(text, 1); token.length; token = token_next(token)) {
        if (is_any_of(token, words) || (in_uniform && is_plain_type(token)))
            return true;
        in_uniform = token_is(token, "uniform") || (in_uniform && is_any_of(token, precisions));
    }
    return false;
}

static bool any_section(const struct input_file *file, bool (*has_mark)(const char *))
{
    for (uint32_t i = 0; i < file->section_count; i++)
        if (has_mark(file->sections[i].text))
            return true;
    return false;
}

bool text_is_for_vulkan(struct arena *arena, const struct input_file *file)
{
    if (!any_section(file, has_vulkan_mark))
        return false;
    if (!any_section(file, has_opengl_mark))
        return true;
    bool is_for_opengl = false;
    for (uint32_t i = 0; i < file->section_count; i++) {
        const char *live =
            text_without_dead_branches(arena, file->settings, file->sections[i].text);
        if (has_vulkan_mark(live))
            return true;
        is_for_opengl |= has_opengl_mark(live);
    }
    return !is_for_opengl;
}
