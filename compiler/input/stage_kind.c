/* The stages that GLSL can be written for. reports/suffixes.py has their names. */
#include "input/stage_kind.h"

#include "support/arena.h"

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

const struct input_stage_kind *input_stage_named(const char *word, size_t length)
{
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        if (!strncasecmp(word, kinds[i].name, length) && !kinds[i].name[length])
            return &kinds[i];
    return NULL;
}
