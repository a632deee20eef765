/* The changes that every shader gets: directives before the preprocessor, layouts after it. */
#include "input/glsl/dialect.h"

#include "input/glsl/edit.h"
#include "input/source.h"
#include "ir/program.h"

#include <stdlib.h>
#include <strings.h>

#define HAS(extension) "#define GL_" #extension " 1\n"

/* Shaders choose their code by these macros, which the Intel driver has and glslang lacks. */
/* clang-format off */
static const char desktop_macros[] =
    HAS(AMD_conservative_depth) HAS(AMD_texture_texture4) HAS(AMD_vertex_shader_layer)
    HAS(AMD_vertex_shader_viewport_index) HAS(ARB_arrays_of_arrays) HAS(ARB_conservative_depth)
    HAS(ARB_cull_distance) HAS(ARB_draw_buffers) HAS(ARB_draw_instanced)
    HAS(ARB_fragment_layer_viewport) HAS(ARB_shader_atomic_counter_ops)
    HAS(ARB_shader_bit_encoding) HAS(ARB_shader_precision) HAS(ARB_shader_viewport_layer_array)
    HAS(ARB_texture_query_levels) HAS(EXT_draw_instanced) HAS(EXT_gpu_shader4)
    HAS(EXT_shader_integer_mix) HAS(EXT_texture_array) HAS(MESA_shader_integer_functions)
    "#define ftransform() (gl_ModelViewProjectionMatrix * gl_Vertex)\n";
static const char es_macros[] = HAS(EXT_draw_buffers) HAS(KHR_blend_equation_advanced);
/* clang-format on */

static const char *const blend_names[IR_BLEND_EQUATION_COUNT] = {
    "multiply",   "screen",    "overlay",        "darken",    "lighten",
    "colordodge", "colorburn", "hardlight",      "softlight", "difference",
    "exclusion",  "hsl_hue",   "hsl_saturation", "hsl_color", "hsl_luminosity",
};

void glsl_refuse(const struct glsl_unit *unit, uint32_t line, const char *cause)
{
    refuse(unit->arena, "%s: %s",
           input_line_position(unit->arena, unit->file, line + unit->line_shift), cause);
}

/* Removes a directive, and keeps the lines of any comment inside it. */
static void remove_directive(struct glsl_edit *edit, struct token token)
{
    do {
        glsl_edit_token(edit, token, "");
        token = token_next(token);
    } while (token.length && !token.starts_line);
}

static const char *read_version(struct glsl_unit *unit, struct token hash)
{
    struct token number = token_next(token_next(hash)), profile = token_next(number);
    char *end;
    unit->version = (uint32_t)strtoul(number.text, &end, 10);
    if (number.starts_line || !number.length || end != number.text + number.length)
        glsl_refuse(unit, hash.line, "#version needs a number, such as 330");
    return profile.starts_line ? "" : arena_string(unit->arena, profile.text, profile.length);
}

static const char *implied_profile(const struct input_file *file)
{
    if (file->es)
        return file->glsl_version >= 300 ? "es" : "";
    return file->compatibility && file->glsl_version >= 150 ? "compatibility" : "";
}

/* #version moves to a line of its own in front: drivers let comments go before it, even in ES. */
void glsl_prepare_text(struct glsl_unit *unit)
{
    const struct input_section *section = unit->section;
    /* Only a shader that reads __LINE__ can tell that its #line directives are gone. It must see
     * the same numbers with `file_lines`, so it gets the file's only once it is preprocessed. */
    bool reads_line = unit->has_own_numbering = strstr(section->text, "__LINE__");
    uint32_t first_line = unit->file_lines && !reads_line ? section->line + 1 : 2;
    unit->line_shift = (int32_t)section->line - (int32_t)first_line;

    const char *profile = NULL;
    struct glsl_edit edit = {unit->arena, section->text, {0}};
    for (struct token token = token_first(section->text, first_line); token.length;
         token = token_next(token)) {
        if (*token.text != '#')
            continue;
        if (token_is_directive(token, "version") && !profile) {
            profile = read_version(unit, token);
            remove_directive(&edit, token);
        } else if (token_is_directive(token, "line") && !reads_line) {
            remove_directive(&edit, token);
        } else if (token_is_directive(token, "include")) {
            /* glslang would read the file, which the cache's key knows nothing of. */
            glsl_edit_token(&edit, token_next(token), "error only a GLSL file can include");
        } else if (token_is_directive(token, "extension") && unit->lenient) {
            /* What the shader really uses of an unknown extension still fails, by name. */
            struct token behaviour = token_next(token_next(token_next(token_next(token))));
            if (token_is(behaviour, "require")) {
                glsl_edit_token(&edit, behaviour, "enable");
                token = behaviour;
            }
        }
    }
    if (!profile) {
        unit->version = unit->file->glsl_version;
        profile = implied_profile(unit->file);
    }
    unit->es = unit->version == 100 || !strcmp(profile, "es");

    char *lines = NEW_ARRAY(unit->arena, char, first_line);
    memset(lines, '\n', first_line - 1);
    /* Before GLSL 3.30, "#line N" names the line that it stands on, not the next. */
    const char *numbering = unit->es || unit->version >= 330 ? "#line 1\n" : "#line 0\n";
    unit->line_shift += reads_line;
    /* glslang does not even preprocess a stage that only an extension gives to this version. For a
     * compute shader before 1.50, it also prints all of its built-ins on standard output. */
    uint32_t version = unit->version;
    if ((unit->lenient || version < 150) && !unit->es && section->stage == STAGE_COMPUTE)
        version = MAX(version, 420);
    else if (unit->lenient && !unit->es && section->stage != STAGE_VERTEX &&
             section->stage != STAGE_FRAGMENT)
        version = MAX(version, 150);
    unit->text = arena_format(unit->arena, "#version %u %s%s%s%s", version, profile, lines,
                              reads_line ? numbering : "", glsl_edit_finish(&edit));
    unit->preamble = unit->file->vulkan ? "" : unit->es ? es_macros : desktop_macros;
}

/* The names in a layout are not case-sensitive. */
static bool names_layout(struct token token, const char *name)
{
    return token.length == strlen(name) && !strncasecmp(token.text, name, token.length);
}

static uint32_t blend_equations_named(struct token token)
{
    const size_t prefix = strlen("blend_support_");
    if (strncasecmp(token.text, "blend_support_", prefix) != 0)
        return 0;
    token.text += prefix;
    token.length -= prefix;
    for (unsigned equation = 0; equation < IR_BLEND_EQUATION_COUNT; equation++)
        if (names_layout(token, blend_names[equation]))
            return 1u << equation;
    return names_layout(token, "all_equations") ? (1u << IR_BLEND_EQUATION_COUNT) - 1 : 0;
}

/* What the layouts of one declaration say. */
struct layout {
    const char *packing;
    bool push_constant, aligns;
};

/* Reads a layout's list up to its ")". */
static void read_layout(struct glsl_unit *unit, struct glsl_edit *edit, struct token *token,
                        struct layout *layout)
{
    static const char *const packings[] = {"std140", "std430", "scalar"};
    struct token before = *token;
    for (int depth = 0; (*token = token_next(*token)).length; before = *token) {
        depth += token_bracket_step(*token);
        if (depth <= 0)
            break;
        if (depth > 1 || (*before.text != '(' && *before.text != ','))
            continue;
        unit->blend_equations |= blend_equations_named(*token);
        layout->push_constant |= names_layout(*token, "push_constant");
        layout->aligns |= names_layout(*token, "align");
        for (size_t i = 0; i < ARRAY_LENGTH(packings); i++)
            if (names_layout(*token, packings[i]))
                layout->packing = packings[i];
        if (names_layout(*token, "shared") || names_layout(*token, "packed")) {
            layout->packing = "std140";
            glsl_edit_token(edit, *token, layout->packing);
        }
    }
}

/* The driver lacks this extension. glslang parses it, and then crashes making SPIR-V. */
static void disable_bindless(struct glsl_unit *unit, struct glsl_edit *edit, struct token *token)
{
    *token = token_next(token_next(*token));
    if (token_is(*token, "require"))
        glsl_refuse(unit, token->line, "bindless textures are not supported");
    glsl_edit_token(edit, *token, "disable");
}

static bool aligns_members(struct token open)
{
    const char *end = token_closing_bracket(open).text;
    for (struct token token = open; token.text < end; token = token_next(token))
        if (names_layout(token, "align") && *token_next(token).text == '=')
            return true;
    return false;
}

/* glslang gives no offsets to the members of a `shared` or `packed` block. The layout is the
 * driver's choice: std140, but std430 for a storage block that names no packing. And glslang
 * ignores `align` unless the block itself names its packing, so such a block is made to. */
static void adapt_layouts(struct glsl_unit *unit)
{
    enum storage { UNIFORM, BUFFER, OTHER } storage = OTHER;
    const char *defaults[] = {"std140", "std430"};
    bool uses_default[] = {false, false};
    struct glsl_edit edit = {unit->arena, unit->text, {0}};
    struct layout layout = {0};
    struct token before = {.text = ""};
    for (struct token token = token_first(unit->text, 1); token.length;
         before = token, token = token_next(token)) {
        if (token_is(token, "layout")) {
            read_layout(unit, &edit, &token, &layout);
        } else if (token_is(token, "GL_ARB_bindless_texture")) {
            disable_bindless(unit, &edit, &token);
        } else if (token_is(token, "uniform") || token_is(token, "buffer")) {
            storage = *token.text == 'u' ? UNIFORM : BUFFER;
        } else if (token_is(token, "struct") || *token.text == '=' || *token.text == ')') {
            storage = OTHER;
        } else if (*token.text == ';' || *token.text == '{') {
            bool is_block = *token.text == '{' && storage != OTHER;
            if (is_block && !layout.packing) {
                uses_default[storage] = true;
                if (layout.aligns || aligns_members(token))
                    glsl_edit_replace(
                        &edit, MAX(before.text, edit.rest), 0,
                        arena_format(unit->arena, "layout(%s) ",
                                     layout.push_constant ? "std430" : defaults[storage]));
            }
            if (!is_block && storage != OTHER && layout.packing)
                defaults[storage] = layout.packing;
            layout = (struct layout){0};
            storage = OTHER;
        }
    }
    unit->text = glsl_edit_finish(&edit);
    unit->preamble = unit->file->vulkan
                         ? ""
                         : arena_format(unit->arena, "%s%s",
                                        uses_default[UNIFORM] ? "layout(std140) uniform;\n" : "",
                                        uses_default[BUFFER] ? "layout(std430) buffer;\n" : "");
}

/* Takes the #line directives out of a preprocessed text. The first is ours, on a line of its own.
 */
static const char *number_as_in_file(struct glsl_unit *unit, const char *preprocessed)
{
    uint32_t first_line = unit->section->line + 1;
    struct glsl_edit edit = {unit->arena, preprocessed, {0}};
    for (struct token token = token_first(preprocessed, 1); token.length;
         token = token_next(token)) {
        if (!token_is_directive(token, "line"))
            continue;
        bool is_first = edit.rest == preprocessed;
        size_t length = strcspn(token.text, "\n");
        glsl_edit_replace(&edit, token.text, length + (is_first && token.text[length]), "");
        for (uint32_t line = 2; is_first && line < first_line; line++)
            glsl_edit_append(&edit, "\n", 1);
    }
    unit->line_shift = (int32_t)unit->section->line - (int32_t)first_line;
    return glsl_edit_finish(&edit);
}

void glsl_adapt_text(struct glsl_unit *unit, const char *preprocessed)
{
    if (unit->file_lines && unit->has_own_numbering)
        preprocessed = number_as_in_file(unit, preprocessed);
    const char *text = unit->lenient ? glsl_modernise(unit, preprocessed) : preprocessed;
    unit->text =
        glsl_scope_do_bodies(unit->arena, glsl_trim_constant_comparisons(unit->arena, text));
    adapt_layouts(unit);
}
