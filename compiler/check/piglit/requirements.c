/* The [require] section. A requirement that is not named here is taken as met, so a test of
 * something that the compiler lacks fails instead of being skipped unseen. */
#include "check/piglit/context.h"

enum { DEFAULT_WINDOW = 250 };

static const char *const unsupported_extensions[] = {
    "GL_ARB_bindless_texture",
    "GL_ARB_compute_variable_group_size",
    "GL_ARB_geometry_shader4",
    "GL_ARB_shader_subroutine",
    "GL_EXT_shader_framebuffer_fetch",
    "GL_EXT_shader_framebuffer_fetch_non_coherent",
    "GL_INTEL_shader_atomic_float_minmax",
    "GL_NV_shader_atomic_float",
    "GL_NV_shader_atomic_int64",
    "GL_NV_viewport_array2",
    "GL_NV_viewport_swizzle",
    NULL,
};

void piglit_read_requirements(struct piglit_script *script)
{
    script->window[0] = script->window[1] = DEFAULT_WINDOW;
    struct piglit_lines lines = piglit_split_lines(script, "require");
    for (uint32_t i = 0; i < lines.list.count; i++) {
        const struct piglit_line *line = &lines.list.items[i];
        struct piglit_command match;
        script->line = line->number;
        if (piglit_find_word(unsupported_extensions, line->words[0]) >= 0)
            piglit_skip_test(script, line->words[0]);
        if (piglit_match_line("SPIRV ONLY", line, &match))
            piglit_skip_test(script, "SPIR-V assembly");
        if (strcmp(line->words[0], "SIZE") != 0)
            continue;
        if (!piglit_match_line("SIZE %2", line, &match))
            piglit_fail_test(script, "SIZE needs a width and a height");
        for (unsigned axis = 0; axis < 2; axis++)
            script->window[axis] = piglit_surface_side(script, match.numbers[axis]);
    }
}
