/* A file with one GLSL shader, whose suffix gives the stage. Includes are expanded here, not by
 * glslang, so that the cache's key covers them. That happens before any #if is evaluated, so an
 * include that cannot be had becomes an #error, which counts only if it is reached. */
#include "input/glsl/edit.h"
#include "input/glsl/program.h"
#include "input/input_limits.h"
#include "input/source.h"

#include <glslang/Include/glslang_c_shader_types.h>
#include <strings.h>
#include <sys/stat.h>

static const struct stage_suffix {
    const char *suffix;
    enum stage stage;
    glslang_stage_t glslang_stage; /* These two as in struct input_file. */
    const char *other_stage;
} stage_suffixes[] = {
    {".vert", .stage = STAGE_VERTEX},
    {".tesc", .stage = STAGE_TESS_CONTROL},
    {".tese", .stage = STAGE_TESS_EVALUATION},
    {".geom", .stage = STAGE_GEOMETRY},
    {".frag", .stage = STAGE_FRAGMENT},
    {".comp", .stage = STAGE_COMPUTE},
    {".mesh", STAGE_COMPUTE, GLSLANG_STAGE_MESH, "mesh"},
    {".task", STAGE_COMPUTE, GLSLANG_STAGE_TASK, "mesh"},
    {".rgen", STAGE_COMPUTE, GLSLANG_STAGE_RAYGEN, "ray tracing"},
    {".rint", STAGE_COMPUTE, GLSLANG_STAGE_INTERSECT, "ray tracing"},
    {".rahit", STAGE_COMPUTE, GLSLANG_STAGE_ANYHIT, "ray tracing"},
    {".rchit", STAGE_COMPUTE, GLSLANG_STAGE_CLOSESTHIT, "ray tracing"},
    {".rmiss", STAGE_COMPUTE, GLSLANG_STAGE_MISS, "ray tracing"},
    {".rcall", STAGE_COMPUTE, GLSLANG_STAGE_CALLABLE, "ray tracing"},
};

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

static const struct stage_suffix *suffix_of(const char *path)
{
    size_t length = strlen(path);
    if (length > 5 && !strcasecmp(path + length - 5, ".glsl"))
        length -= 5;
    for (size_t i = 0; i < ARRAY_LENGTH(stage_suffixes); i++) {
        size_t size = strlen(stage_suffixes[i].suffix);
        if (length >= size && !strncasecmp(path + length - size, stage_suffixes[i].suffix, size))
            return &stage_suffixes[i];
    }
    return NULL;
}

bool input_has_glsl_suffix(const char *path)
{
    return suffix_of(path);
}

static bool is_for_vulkan(const char *text)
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

struct header {
    dev_t device;
    ino_t inode;
    const char *text;
    bool pragma_once, guarded;
    bool open;    /* Being expanded. */
    bool settled; /* Guarded, and included outside any #if: another copy would be empty. */
};

struct includer {
    struct arena *arena;
    struct input_file *file;
    struct glsl_edit output;
    uint32_t line; /* Of the output. */
    uint32_t depth, count;
    LIST(struct header *) headers;
};

static int conditional_step(struct token token)
{
    if (token_is_directive(token, "if") || token_is_directive(token, "ifdef") ||
        token_is_directive(token, "ifndef"))
        return 1;
    return -token_is_directive(token, "endif");
}

static void find_guard(struct header *header)
{
    struct token token = token_first(header->text, 1);
    struct token name = token_next(token_next(token)), definition = token_next(name);
    struct token defined = token_next(token_next(definition));
    header->guarded = token_is_directive(token, "ifndef") &&
                      token_is_directive(definition, "define") && defined.length == name.length &&
                      !memcmp(defined.text, name.text, name.length);
    for (int depth = 0; token.length; token = token_next(token)) {
        depth += conditional_step(token);
        if ((depth == 0 && conditional_step(token) && token_next(token_next(token)).length) ||
            (depth == 1 &&
             (token_is_directive(token, "else") || token_is_directive(token, "elif"))))
            header->guarded = false;
        header->pragma_once |=
            token_is_directive(token, "pragma") && token_is(token_next(token_next(token)), "once");
    }
}

static void emit(struct includer *includer, const char *text, size_t length)
{
    if (includer->output.copy.count + length > (size_t)LIMIT_TEXT_MB * INPUT_MEGABYTE)
        refuse(includer->arena, "%s: with its includes, the file is larger than the limit of %d MB",
               includer->file->path, LIMIT_TEXT_MB);
    glsl_edit_append(&includer->output, text, length);
    for (size_t i = 0; i < length; i++)
        includer->line += text[i] == '\n';
}

static void emit_line(struct includer *includer, const char *text)
{
    emit(includer, text, strlen(text));
    emit(includer, "\n", 1);
}

static void continue_at(struct includer *includer, const char *path, uint32_t line)
{
    *APPEND(includer->arena, includer->file->source->origins) =
        (struct input_origin){includer->line, line, path};
}

/* Looks beside the file that has the directive, then beside the shader. */
static struct header *find_header(struct includer *includer, const char *from, const char **path)
{
    const char *const neighbours[] = {from, includer->file->path};
    for (size_t i = 0; i < ARRAY_LENGTH(neighbours); i++) {
        const char *slash = **path == '/' ? NULL : strrchr(neighbours[i], '/');
        int folder = slash ? (int)(slash + 1 - neighbours[i]) : 0;
        const char *whole = arena_format(includer->arena, "%.*s%s", folder, neighbours[i], *path);
        struct stat status;
        if (stat(whole, &status) || !S_ISREG(status.st_mode))
            continue;
        *path = whole;
        for (uint32_t known = 0; known < includer->headers.count; known++) {
            struct header *header = includer->headers.items[known];
            if (header->device == status.st_dev && header->inode == status.st_ino)
                return header;
        }
        struct header *header = NEW(includer->arena, struct header);
        struct input_bytes bytes = input_read_bytes(includer->arena, whole, LIMIT_TEXT_MB);
        *header = (struct header){status.st_dev, status.st_ino,
                                  .text = input_clean_text(includer->arena, whole, bytes).data};
        find_guard(header);
        return *APPEND(includer->arena, includer->headers) = header;
    }
    return NULL;
}

static void expand(struct includer *includer, const char *path, const char *text, int conditions);

/* Returns where the directive ends. */
static const char *include(struct includer *includer, const char *from, struct token hash,
                           int conditions)
{
    struct arena *arena = includer->arena;
    const char *name = token_next(token_next(hash)).text;
    const char *end = *name ? name + 1 + strcspn(name + 1, "\">\n") : name;
    if (!(*name == '"' && *end == '"') && !(*name == '<' && *end == '>'))
        refuse(arena, "%s:%u: expected #include \"FILE\"", from, hash.line);
    if (includer->depth >= LIMIT_INCLUDE_DEPTH)
        refuse(arena, "%s:%u: includes are nested deeper than the limit of %d", from, hash.line,
               LIMIT_INCLUDE_DEPTH);
    if (++includer->count > LIMIT_INCLUDES)
        refuse(arena, "%s:%u: past the limit of %d includes", from, hash.line, LIMIT_INCLUDES);

    const char *path = arena_string(arena, name + 1, (size_t)(end - name - 1));
    struct header *header = find_header(includer, from, &path);
    bool once = header && (header->guarded || header->pragma_once);
    if (!header || (header->open && !once)) {
        emit_line(includer, arena_format(arena, "#error \"%s\" %s", path,
                                         header ? "includes itself" : "is not found"));
    } else if (!header->open && !header->settled) {
        uint32_t number = 0;
        while (includer->headers.items[number] != header)
            number++;
        if (header->pragma_once)
            emit_line(includer, arena_format(arena,
                                             "#ifndef shaderstat_once_%u\n"
                                             "#define shaderstat_once_%u",
                                             number, number));
        header->open = true;
        includer->depth++;
        expand(includer, path, header->text, conditions - header->guarded);
        includer->depth--;
        header->open = false;
        header->settled = once && !conditions;
        if (header->pragma_once)
            emit_line(includer, "#endif");
    }
    continue_at(includer, from, hash.line);
    return end + 1;
}

/* `conditions` counts the #if directives that are open, other than guards. */
static void expand(struct includer *includer, const char *path, const char *text, int conditions)
{
    continue_at(includer, path, 1);
    for (struct token token = token_first(text, 1); token.length; token = token_next(token)) {
        conditions += conditional_step(token);
        if (!token_is_directive(token, "include"))
            continue;
        emit(includer, text, (size_t)(token.text - text));
        text = include(includer, path, token, conditions);
        token.length = (size_t)(text - token.text);
    }
    emit(includer, text, strlen(text));
}

void input_open_glsl(struct arena *arena, struct input_file *file, struct input_bytes bytes)
{
    const struct stage_suffix *suffix = suffix_of(file->path);
    struct includer includer = {arena, file, {arena, "", {0}}, .line = 1};
    expand(&includer, file->path, input_clean_text(arena, file->path, bytes).data, 0);

    struct input_section *section = NEW(arena, struct input_section);
    *section = (struct input_section){suffix->suffix + 1, includer.output.copy.items,
                                      includer.output.copy.count, 1, suffix->stage};
    file->sections = section;
    file->section_count = 1;
    file->separate = true;
    file->other_stage = suffix->other_stage;
    file->glslang_stage = (int)suffix->glslang_stage;
    file->vulkan = file->other_stage || is_for_vulkan(section->text);
    file->glsl_version = file->vulkan ? 450 : 110;
    file->source->load = glsl_load_program;
}
