/* Drivers let an old shader use much of the newer language, through extensions that glslang knows
 * in part or not at all. Such a shader is compiled as the newest GLSL. Its names that have since
 * become keywords get a prefix, and the extensions' spellings become the core ones. */
#include "input/glsl/dialect.h"
#include "input/glsl/edit.h"

/* A word is free for users before `version`, unless the shader names one of the extensions. */
static const struct keyword {
    const char *word;
    uint32_t version;
    const char *extensions[3];
} keywords[] = {
    {"active", 130, {0}},
    {"buffer", 430, {"_shader_storage_buffer_object"}},
    {"coherent", 420, {"_shader_image_load_store", "_shader_storage_buffer_object"}},
    {"common", 130, {0}},
    {"filter", 130, {0}},
    {"flat", 130, {"_gpu_shader4"}},
    {"noperspective", 130, {"_gpu_shader4", "_noperspective"}},
    {"partition", 130, {0}},
    {"patch", 400, {"_tessellation_shader"}},
    {"precise", 400, {"_gpu_shader5"}},
    {"readonly", 420, {"_shader_image_load_store", "_shader_storage_buffer_object"}},
    {"resource", 420, {0}},
    {"restrict", 420, {"_shader_image_load_store", "_shader_storage_buffer_object"}},
    {"sample", 400, {"_gpu_shader5", "_shader_multisample_interpolation"}},
    {"shared", 140, {"_compute_shader", "_uniform_buffer_object"}},
    {"smooth", 130, {0}},
    {"subroutine", 400, {"_shader_subroutine"}},
    {"superp", 130, {0}},
    {"texture", 130, {0}}, /* No keyword, but a variable of that name would hide the function. */
    {"writeonly", 420, {"_shader_image_load_store", "_shader_storage_buffer_object"}},
};

static const struct synonym {
    const char *word, *core;
} synonyms[] = {
    {"gl_FragDepthEXT", "gl_FragDepth"},
    {"gl_InstanceIDARB", "gl_InstanceID"},
    {"gl_InstanceIDEXT", "gl_InstanceID"},
    {"samplerExternalOES", "sampler2D"},
};

/* glslang would report these as mere syntax errors. */
static const struct {
    const char *word, *refusal;
} unsupported[] = {
    {"bindless_image", "bindless textures are not supported"},
    {"bindless_sampler", "bindless textures are not supported"},
    {"gl_LastFragData", "framebuffer fetch is not supported"},
    {"local_size_variable", "variable workgroup sizes are not supported"},
    {"subroutine", "subroutines are not supported"},
};

/* A call that begins `call` and has `closing` before its last parenthesis. */
struct respelling {
    const char *call, *closing;
};

static const struct {
    const char *name;
    struct respelling respelling;
} functions[] = {
    /* GLSL 4.40 defines noise as zero, which is what drivers gave before. */
    {"noise1", {"(", ", 0.0"}},           {"noise2", {"(", ", vec2(0.0)"}},
    {"noise3", {"(", ", vec3(0.0)"}},     {"noise4", {"(", ", vec4(0.0)"}},
    {"texture4", {"textureGather(", ""}}, {"textureQueryLOD", {"textureQueryLod(", ""}},
    {"truncate", {"trunc(", ""}},
};

struct rewrite {
    const struct glsl_unit *unit;
    struct glsl_edit edit;
    bool is_free[ARRAY_LENGTH(keywords)];
    LIST(struct token) own_functions; /* The user's, where they have a name that we respell. */
    LIST(const char *) closings;      /* One for each open parenthesis. */
};

/* The desktop version with the same keywords. */
static uint32_t desktop_version(const struct glsl_unit *unit)
{
    if (!unit->es)
        return unit->version;
    return unit->version >= 310 ? 450 : unit->version >= 300 ? 330 : 120;
}

static bool skip_any(const char **text, const char *const *choices)
{
    for (; *choices; choices++)
        if (!strncmp(*text, *choices, strlen(*choices))) {
            *text += strlen(*choices);
            return true;
        }
    return false;
}

#define SKIP(text, ...) skip_any(text, (const char *const[]){__VA_ARGS__, NULL})

/* Old texture functions name their sampler: shadow2DArrayGradOffset is textureGradOffset. */
static struct respelling respell_texture_function(struct arena *arena, struct token name)
{
    const char *at = name.text;
    bool shadow = SKIP(&at, "shadow");
    if (!shadow && !SKIP(&at, "textureSize", "texelFetch", "texture"))
        return (struct respelling){0};
    int verb = (int)(at - name.text);
    if (!SKIP(&at, "1DArray", "2DArray", "2DRect", "1D", "2D", "3D", "Cube", "Buffer"))
        return (struct respelling){0};
    const char *variant = at;
    SKIP(&at, "Proj");
    SKIP(&at, "Lod", "Grad");
    SKIP(&at, "Offset");
    int variant_length = (int)(at - variant);
    bool scalar = SKIP(&at, "EXT");
    SKIP(&at, "ARB");
    if (at != name.text + name.length)
        return (struct respelling){0};
    if (shadow && !scalar)
        return (struct respelling){
            arena_format(arena, "vec4(texture%.*s(", variant_length, variant), ")"};
    return (struct respelling){arena_format(arena, "%.*s%.*s(", shadow ? 7 : verb,
                                            shadow ? "texture" : name.text, variant_length,
                                            variant),
                               ""};
}

static struct respelling respell_call(struct rewrite *rewrite, struct token before,
                                      struct token name)
{
    struct arena *arena = rewrite->unit->arena;
    struct respelling respelling = respell_texture_function(arena, name);
    for (size_t i = 0; i < ARRAY_LENGTH(functions); i++)
        if (token_is(name, functions[i].name))
            respelling = functions[i].respelling;
    if (!respelling.call)
        return respelling;
    for (uint32_t i = 0; i < rewrite->own_functions.count; i++)
        if (token_equal(rewrite->own_functions.items[i], name))
            return (struct respelling){0};
    if (token_is_type(before)) {
        *APPEND(arena, rewrite->own_functions) = name;
        return (struct respelling){0};
    }
    return respelling;
}

static void respell_word(struct rewrite *rewrite, struct token *token)
{
    struct glsl_edit *edit = &rewrite->edit;
    for (size_t i = 0; i < ARRAY_LENGTH(keywords); i++)
        if (rewrite->is_free[i] && token_is(*token, keywords[i].word)) {
            glsl_edit_replace(edit, token->text, 0, RENAMED_PREFIX);
            return;
        }
    for (size_t i = 0; i < ARRAY_LENGTH(unsupported); i++)
        if (token_is(*token, unsupported[i].word))
            glsl_refuse(rewrite->unit, token->line, unsupported[i].refusal);
    if (!strncmp(token->text, "atomicCounter", strlen("atomicCounter")) &&
        !strncmp(token->text + token->length - 3, "ARB", 3))
        glsl_edit_replace(edit, token->text + token->length - 3, 3, "");
    for (size_t i = 0; i < ARRAY_LENGTH(synonyms); i++)
        if (token_is(*token, synonyms[i].word))
            glsl_edit_token(edit, *token, synonyms[i].core);
    /* Two spellings of EXT_gpu_shader4. */
    if (token_is(*token, "varying") && token_is(token_next(*token), "out"))
        glsl_edit_token(edit, *token, "");
    if (token_is(*token, "unsigned") && token_is(token_next(*token), "int")) {
        glsl_edit_token(edit, *token, "");
        *token = token_next(*token);
        glsl_edit_token(edit, *token, "uint");
    }
}

const char *glsl_original_name(const char *name)
{
    size_t prefix = strlen(RENAMED_PREFIX);
    return strncmp(name, RENAMED_PREFIX, prefix) ? name : name + prefix;
}

const char *glsl_modernise(const struct glsl_unit *unit, const char *preprocessed)
{
    struct arena *arena = unit->arena;
    struct rewrite rewrite = {.unit = unit, .edit = {arena, preprocessed, {0}}};
    for (size_t i = 0; i < ARRAY_LENGTH(keywords); i++) {
        rewrite.is_free[i] = desktop_version(unit) < keywords[i].version;
        for (const char *const *extension = keywords[i].extensions; *extension; extension++)
            rewrite.is_free[i] &= !strstr(preprocessed, *extension);
    }
    const char *body = strchrnul(preprocessed, '\n');
    glsl_edit_replace(&rewrite.edit, preprocessed, (size_t)(body - preprocessed),
                      "#version 460 compatibility");

    struct token before = {.text = ""};
    for (struct token token = token_first(body, 1); token.length;
         before = token, token = token_next(token)) {
        if (*token.text == '(') {
            *APPEND(arena, rewrite.closings) = "";
        } else if (*token.text == ')' && rewrite.closings.count) {
            glsl_edit_replace(&rewrite.edit, token.text, 0,
                              rewrite.closings.items[--rewrite.closings.count]);
        } else if (token_is_word(token)) {
            struct token after = token_next(token);
            struct respelling respelling =
                *after.text == '(' ? respell_call(&rewrite, before, token) : (struct respelling){0};
            if (!respelling.call) {
                respell_word(&rewrite, &token);
                continue;
            }
            glsl_edit_token(&rewrite.edit, token, "");
            glsl_edit_token(&rewrite.edit, after, respelling.call);
            *APPEND(arena, rewrite.closings) = respelling.closing;
            token = after;
        }
    }
    return glsl_edit_finish(&rewrite.edit);
}
