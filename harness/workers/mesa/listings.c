/* Mesa prints the listings of all a stage's widths before it reports the first, so they are told
 * apart by their headings. A listing ends at the first empty line that is not before a label,
 * and begins with two lines such as these:
 *
 *     Native code for unnamed fragment shader GLSL1 (sha1 0e6e...)
 *     SIMD16 shader: 249 instructions. 0 loops. ...
 *
 * The headings are not kept: they have names and counts, not code. */
#include "harness/workers/mesa/listings.h"

#include "support/stage.h"

static const char *const stage_words[STAGE_COUNT] = {
    [STAGE_VERTEX] = " vertex shader ",
    [STAGE_TESS_CONTROL] = " tessellation control shader ",
    [STAGE_TESS_EVALUATION] = " tessellation evaluation shader ",
    [STAGE_GEOMETRY] = " geometry shader ",
    [STAGE_FRAGMENT] = " fragment shader ",
    [STAGE_COMPUTE] = " compute shader ",
};

static const char *after_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + (*text != '\0');
}

struct listing mesa_take_listing(struct arena *arena, char *dump,
                                 const struct shader_result *shader)
{
    const char *stage = NULL, *width = arena_format(arena, "%s shader: ", shader->variant);
    for (unsigned i = 0; i < STAGE_COUNT; i++)
        stage = strcmp(shader->stage, stage_name(i)) ? stage : stage_words[i];
    for (char *heading = dump; stage && (heading = strstr(heading, "Native code for "));
         heading++) {
        const char *code = after_line(after_line(heading));
        size_t length = (size_t)(code - heading);
        if (!memmem(heading, length, stage, strlen(stage)) ||
            !memmem(heading, length, width, strlen(width)))
            continue;
        memset(heading, ' ', length);
        const char *end = strstr(code, "\n\n");
        while (end && !strncmp(end + 2, "LABEL", strlen("LABEL")))
            end = strstr(end + 2, "\n\n");
        return (struct listing){code, end ? (size_t)(end + 1 - code) : strlen(code), 0};
    }
    return (struct listing){0};
}
