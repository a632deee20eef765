/* Picks a file's reader by its suffix. */
#include "input/input.h"

#include "generated/suffixes.h"
#include "input/constants.h"
#include "input/input_limits.h"
#include "input/source.h"
#include "input/stage_kind.h"

#include <spirv/unified1/spirv.h>
#include <strings.h>

static const struct format {
    const char *suffix;
    unsigned limit_mb; /* 0 if the reader takes the file in parts, by itself. */
    void (*open)(struct arena *arena, struct input_file *file, struct input_bytes bytes);
} formats[] = {
    {SUFFIXES_SHADER_TEST, LIMIT_TEXT_MB, input_open_shader_test},
    {SUFFIXES_SPIRV, LIMIT_MODULE_MB, input_open_spirv},
    {SUFFIXES_ARCHIVE, 0, input_open_fossil},
};

static const struct format *format_of(struct arena *arena, const char *path,
                                      const struct input_settings *settings)
{
    static const struct format glsl = {"", LIMIT_TEXT_MB, input_open_glsl};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < ARRAY_LENGTH(formats); i++)
        if (!strcasecmp(suffix, formats[i].suffix))
            return &formats[i];
    if (input_glsl_name(path).kind == NAME_OTHER && !(settings && settings->stage))
        refuse(arena,
               "%s: unknown kind of file; expected " SUFFIXES_DESCRIPTION ". Other GLSL needs "
               "--shader-stage, and HLSL must be compiled to .spv",
               path);
    return &glsl;
}

const struct input_file *input_open_bytes(struct arena *arena, const char *path, const void *bytes,
                                          size_t size, const struct input_settings *settings)
{
    static const struct input_settings none;
    struct input_file *file = NEW(arena, struct input_file);
    file->path = arena_string(arena, path, strlen(path));
    file->settings = settings ? settings : &none;
    file->program_count = 1;
    file->source = NEW(arena, struct input_source);
    format_of(arena, path, settings)->open(arena, file, (struct input_bytes){bytes, size});
    return file;
}

const struct input_file *input_open(struct arena *arena, const char *path)
{
    return input_open_with(arena, path, NULL);
}

const struct input_file *input_open_with(struct arena *arena, const char *path,
                                         const struct input_settings *settings)
{
    unsigned limit_mb = format_of(arena, path, settings)->limit_mb;
    struct input_bytes bytes =
        limit_mb ? input_read_bytes(arena, path, limit_mb) : (struct input_bytes){0};
    return input_open_bytes(arena, path, bytes.data, bytes.size, settings);
}

const char *input_suffix(const struct input_file *file, uint32_t index)
{
    if (file->source->suffix)
        return file->source->suffix(file, index);
    return file->source->suffixes ? file->source->suffixes[index] : "";
}

struct loading {
    struct arena *arena;
    const struct input_file *file;
    uint32_t index;
    const struct input_options *options;
    struct input_program *program;
};

static void load(void *argument)
{
    const struct loading *loading = argument;
    if (loading->index >= loading->file->program_count)
        refuse(loading->arena, "%s: the file holds no program", loading->file->path);
    if (loading->file->other_stage && !loading->options->other_stages)
        refuse(loading->arena, "%s: %s shaders are not supported", loading->file->path,
               loading->file->other_stage);
    loading->file->source->load(loading->arena, loading->file, loading->index, loading->options,
                                loading->program);
    input_apply_constants(loading->arena, loading->file, loading->program);
}

const struct input_program *input_load(struct arena *arena, const struct input_file *file,
                                       uint32_t index, const struct input_options *options)
{
    struct input_program *program = NEW(arena, struct input_program);
    program->suffix =
        arena_format(arena, "%s", index < file->program_count ? input_suffix(file, index) : "");
    size_t mark = arena->used;
    struct loading loading = {arena, file, index, options, program};
    const char *refusal = arena_attempt(arena, load, &loading);
    if (refusal) {
        arena_release(arena, mark);
        memset(program->stages, 0, sizeof program->stages);
        program->refusal = arena_string(arena, refusal, strlen(refusal));
    }
    return program;
}

const struct input_section *input_find_section(const struct input_file *file, const char *name)
{
    for (uint32_t i = 0; i < file->section_count; i++)
        if (!strcmp(file->sections[i].name, name))
            return &file->sections[i];
    return NULL;
}

const char *input_position(struct arena *arena, const struct input_file *file,
                           const struct input_stage *stage, uint32_t offset)
{
    /* The lines in a binary's OpLine are those of some source that we do not have. */
    if (!file->section_count || stage->passthrough)
        return file->path;
    uint32_t line = 0;
    for (uint32_t at = SPIRV_HEADER_WORDS; at <= offset && at + 2 < stage->word_count;
         at += MAX(stage->words[at] >> SpvWordCountShift, 1))
        if ((stage->words[at] & SpvOpCodeMask) == SpvOpLine)
            line = stage->words[at + 2];
    return input_line_position(arena, file, line);
}
