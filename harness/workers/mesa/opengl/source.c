/* The forms in which a shader's text is given to the driver. */
#include "harness/workers/mesa/opengl/source.h"

#include "input/glsl/edit.h"

const char *opengl_version_line(struct arena *arena, const struct input_file *file,
                                const char *text)
{
    if (token_is_directive(token_first(text, 1), "version"))
        return "";
    return arena_format(arena, "#version %u%s\n", file->glsl_version,
                        file->es && file->glsl_version >= 300 ? " es" : "");
}

static bool is_unwanted(struct token hash)
{
    return token_is_directive(hash, "line") ||
           (token_is_directive(hash, "extension") &&
            !strncmp(token_next(token_next(hash)).text, "GL_GOOGLE_", strlen("GL_GOOGLE_")));
}

const char *opengl_plain_text(struct arena *arena, const char *text)
{
    struct glsl_edit edit = {arena, text, {0}};
    bool removing = false;
    for (struct token token = token_first(text, 1); token.length; token = token_next(token)) {
        removing = token.starts_line ? is_unwanted(token) : removing;
        if (removing)
            glsl_edit_token(&edit, token, "");
    }
    return glsl_edit_finish(&edit);
}
