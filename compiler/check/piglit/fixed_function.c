/* The compatibility profile's state, as built-in uniforms and attributes show it. No command
 * changes the model-view or texture matrices, so eye space is object space. */
#include "check/piglit/context.h"

#include <ctype.h>

enum { LIGHT_COUNT = 8, FIXED_VERTEX = 0, FIXED_COLOR, FIXED_TEXTURE_COORD };

static const double identity[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

/* OpenGL's initial values, where they are not zero. A star stands for every light or unit. */
static const struct {
    const char *name;
    double value[9];
} initial_values[] = {
    {"gl_NormalMatrix", {1, 0, 0, 0, 1, 0, 0, 0, 1}},
    {"gl_DepthRange.far", {1}},
    {"gl_DepthRange.diff", {1}},
    {"gl_NormalScale", {1}},
    {"gl_Point.size", {1}},
    {"gl_Point.sizeMax", {255}},
    {"gl_Point.fadeThresholdSize", {1}},
    {"gl_Point.distanceConstantAttenuation", {1}},
    {"gl_Fog.density", {1}},
    {"gl_Fog.end", {1}},
    {"gl_Fog.scale", {1}},
    {"gl_FrontMaterial.emission", {0, 0, 0, 1}},
    {"gl_FrontMaterial.ambient", {0.2, 0.2, 0.2, 1}},
    {"gl_FrontMaterial.diffuse", {0.8, 0.8, 0.8, 1}},
    {"gl_FrontMaterial.specular", {0, 0, 0, 1}},
    {"gl_BackMaterial.emission", {0, 0, 0, 1}},
    {"gl_BackMaterial.ambient", {0.2, 0.2, 0.2, 1}},
    {"gl_BackMaterial.diffuse", {0.8, 0.8, 0.8, 1}},
    {"gl_BackMaterial.specular", {0, 0, 0, 1}},
    {"gl_LightModel.ambient", {0.2, 0.2, 0.2, 1}},
    {"gl_LightSource[*].ambient", {0, 0, 0, 1}},
    {"gl_LightSource[*].diffuse", {0, 0, 0, 1}},
    {"gl_LightSource[*].specular", {0, 0, 0, 1}},
    {"gl_LightSource[*].position", {0, 0, 1, 0}},
    {"gl_LightSource[*].halfVector", {0, 0, 1, 1}},
    {"gl_LightSource[*].spotDirection", {0, 0, -1}},
    {"gl_LightSource[*].spotCutoff", {180}},
    {"gl_LightSource[*].spotCosCutoff", {-1}},
    {"gl_LightSource[*].constantAttenuation", {1}},
    {"gl_LightSource[0].diffuse", {1, 1, 1, 1}},
    {"gl_LightSource[0].specular", {1, 1, 1, 1}},
    {"gl_EyePlaneS[*]", {1}},
    {"gl_EyePlaneT[*]", {0, 1}},
    {"gl_ObjectPlaneS[*]", {1}},
    {"gl_ObjectPlaneT[*]", {0, 1}},
};

static void set_initial_value(struct piglit_context *context, const char *name, const double *value)
{
    const char *star = strchr(name, '*');
    char *copy = arena_string(context->arena, name, strlen(name));
    for (int i = 0; i < (star ? LIGHT_COUNT : 1); i++) {
        if (star)
            copy[star - name] = (char)('0' + i);
        piglit_set_built_in(context, copy, value);
    }
}

static void set_matrix(struct piglit_context *context, const char *name, const char *index,
                       const double matrix[16], const double inverse[16])
{
    static const char *const suffixes[] = {"", "Transpose", "Inverse", "InverseTranspose"};
    for (unsigned form = 0; form < 4; form++) {
        double values[16];
        for (unsigned i = 0; i < 16; i++)
            values[i] = (form & 2 ? inverse : matrix)[form & 1 ? i % 4 * 4 + i / 4 : i];
        set_initial_value(
            context, arena_format(context->arena, "%s%s%s", name, suffixes[form], index), values);
    }
}

static void set_projection(struct piglit_context *context, const double matrix[16],
                           const double inverse[16])
{
    memcpy(context->projection, matrix, sizeof context->projection);
    set_matrix(context, "gl_ProjectionMatrix", "", matrix, inverse);
    set_matrix(context, "gl_ModelViewProjectionMatrix", "", matrix, inverse);
}

static void set_ortho(struct piglit_context *context, const struct piglit_command *command)
{
    const double whole[4] = {0, context->draw.width, 0, context->draw.height};
    const double *sides = command->kind->variant ? command->numbers : whole;
    double matrix[16] = {[10] = -1, [15] = 1}, inverse[16] = {[10] = -1, [15] = 1};
    for (size_t axis = 0; axis < 2; axis++, sides += 2) {
        inverse[5 * axis] = (sides[1] - sides[0]) / 2;
        inverse[12 + axis] = (sides[1] + sides[0]) / 2;
        matrix[5 * axis] = 1 / inverse[5 * axis];
        matrix[12 + axis] = -inverse[12 + axis] / inverse[5 * axis];
    }
    set_projection(context, matrix, inverse);
}

static void set_frustum(struct piglit_context *context, const struct piglit_command *command)
{
    const double *sides = command->numbers, near = sides[4], far = sides[5];
    double matrix[16] = {
        [10] = (far + near) / (near - far), [11] = -1, [14] = 2 * far * near / (near - far)};
    double inverse[16] = {[11] = 1 / matrix[14], [14] = -1, [15] = matrix[10] / matrix[14]};
    for (size_t axis = 0; axis < 2; axis++, sides += 2) {
        matrix[5 * axis] = 2 * near / (sides[1] - sides[0]);
        matrix[8 + axis] = (sides[1] + sides[0]) / (sides[1] - sides[0]);
        inverse[5 * axis] = 1 / matrix[5 * axis];
        inverse[12 + axis] = matrix[8 + axis] / matrix[5 * axis];
    }
    set_projection(context, matrix, inverse);
}

static void set_clip_plane(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t plane = piglit_whole_number(context->script, command->numbers[0], CLIP_PLANE_COUNT - 1,
                                         "a clip plane");
    memcpy(context->clip_planes[plane], command->numbers + 1, sizeof *context->clip_planes);
    piglit_set_built_in(context, arena_format(context->arena, "gl_ClipPlane[%u]", plane),
                        command->numbers + 1);
}

static void set_light(struct piglit_context *context, const struct piglit_command *command)
{
    static const char *const names[] = {"GL_AMBIENT", "GL_DIFFUSE", "GL_SPECULAR", "GL_POSITION",
                                        NULL};
    uint32_t light =
        piglit_whole_number(context->script, command->numbers[0], LIGHT_COUNT - 1, "a light");
    const char *field = names[piglit_choose_word(context->script, names, command->words[0])] + 3;
    char *name = arena_format(context->arena, "gl_LightSource[%u].%s", light, field);
    for (char *letter = strchr(name, '.'); *letter; letter++)
        *letter = (char)tolower(*letter);
    piglit_set_built_in(context, name, command->numbers + 1);
}

int piglit_attribute_slot(const struct piglit_context *context, const char *name, uint32_t column)
{
    static const char *const fixed[FIXED_FUNCTION_SLOTS + 1] = {
        "gl_Vertex",         "gl_Color",          "gl_MultiTexCoord0", "gl_MultiTexCoord1",
        "gl_MultiTexCoord2", "gl_MultiTexCoord3", "gl_MultiTexCoord4", "gl_MultiTexCoord5",
        "gl_MultiTexCoord6", "gl_MultiTexCoord7",
    };
    if (!context->program->shaders[STAGE_VERTEX])
        return piglit_find_word(fixed, name);
    uint32_t element;
    const struct ir_symbol *symbol =
        piglit_find_symbol(context, IR_SYMBOL_ATTRIBUTE, name, NULL, &element);
    if (!symbol || element >= symbol->array_length)
        return -1;
    uint32_t location =
        symbol->offset + element * symbol->array_stride + MAX(symbol->matrix_stride, 4) * column;
    return location < IR_LOCATION_COUNT ? (int)(location / 4) : -1;
}

static void set_current(struct piglit_context *context, const char *name, const double value[4])
{
    int slot = piglit_attribute_slot(context, name, 0);
    if (slot >= 0)
        memcpy(context->vertex_data.attributes[slot].current, piglit_float_texel(value).words,
               sizeof(struct piglit_texel));
}

static void set_color(struct piglit_context *context, const struct piglit_command *command)
{
    set_current(context, "gl_Color", command->numbers);
}

static void set_texture_coord(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t unit = piglit_whole_number(context->script, command->numbers[0],
                                        TEXTURE_COORD_COUNT - 1, "a unit");
    set_current(context, arena_format(context->arena, "gl_MultiTexCoord%u", unit),
                command->numbers + 1);
}

void piglit_transform_vertex(const struct piglit_context *context, const uint32_t *fetched,
                             uint32_t *vertex)
{
    double position[4] = {0};
    for (unsigned i = 0; i < 16; i++)
        position[i % 4] += context->projection[i] * ir_as_float(fetched[4 * FIXED_VERTEX + i / 4]);
    const size_t slot = sizeof(struct piglit_texel);
    memcpy(vertex + 4 * IR_SLOT_POSITION, piglit_float_texel(position).words, slot);
    memcpy(vertex + 4 * IR_SLOT_CLIP_VERTEX, fetched + 4 * FIXED_VERTEX, slot);
    memcpy(vertex + 4 * IR_SLOT_COLOR, fetched + 4 * FIXED_COLOR, slot);
    memcpy(vertex + 4 * IR_SLOT_TEXTURE_COORD, fetched + 4 * FIXED_TEXTURE_COORD,
           TEXTURE_COORD_COUNT * slot);
}

void piglit_start_fixed_function(struct piglit_context *context)
{
    for (size_t i = 0; i < ARRAY_LENGTH(initial_values); i++)
        set_initial_value(context, initial_values[i].name, initial_values[i].value);
    set_matrix(context, "gl_ModelViewMatrix", "", identity, identity);
    set_matrix(context, "gl_TextureMatrix", "[*]", identity, identity);
    set_projection(context, identity, identity);
    for (unsigned slot = 0; slot < IR_SLOT_COUNT; slot++)
        context->vertex_data.attributes[slot].current[3] = IR_FLOAT_ONE;
    set_current(context, "gl_Color", (double[]){1, 1, 1, 1});
    set_current(context, "gl_Normal", (double[]){0, 0, 1, 1});
}

const struct piglit_command_kind piglit_fixed_function_commands[] = {
    {"ortho", set_ortho, false, 0},
    {"ortho %4", set_ortho, true, 0},
    {"frustum %6", set_frustum, 0, 0},
    {"clip plane %5", set_clip_plane, 0, 0},
    {"light %1 %s float %4", set_light, 0, 0},
    {"color %4", set_color, 0, 0},
    {"texcoord %5", set_texture_coord, 0, 0},
    {0},
};
