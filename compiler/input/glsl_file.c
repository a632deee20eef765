/* A GLSL file, with the files that it is linked with. Each stage of each becomes a section. */
#include "input/glsl/program.h"
#include "input/text/api.h"
#include "input/text/language.h"
#include "input/text/section.h"

struct glsl_reader {
    struct section_writer writer;
    LIST(struct input_section) sections;
    const struct input_stage_kind *first_stage;
    unsigned stages; /* A bit for each `enum stage`. */
};

static void add_section(struct glsl_reader *reader, const struct text_expansion *expansion,
                        struct text_stage stage)
{
    const struct input_stage_kind *kind = stage.kind;
    const struct input_stage_kind *first = reader->first_stage ? reader->first_stage : kind;
    if (first != kind && (first->stage == STAGE_COMPUTE || kind->stage == STAGE_COMPUTE))
        refuse(reader->writer.arena, "%s:%u: the stages %s and %s cannot be linked",
               stage.place.path, stage.place.line, first->name, kind->name);
    reader->first_stage = first;
    reader->stages |= 1u << kind->stage;
    struct input_section *section = APPEND(reader->writer.arena, reader->sections);
    *section = (struct input_section){.name = kind->name, .stage = kind->stage};
    section_write(&reader->writer, expansion, stage, section);
}

/* `stated` is the stage if neither the text nor the name tells one. */
static void add_file(struct glsl_reader *reader, const struct text_path *source,
                     const struct input_stage_kind *stated)
{
    struct arena *arena = reader->writer.arena;
    struct glsl_name name = input_glsl_name(source->path);
    if (name.kind != NAME_CONCLUSIVE && text_language_of(source->file).is_foreign)
        refuse(arena, "%s: this is not GLSL; compile HLSL or Slang to a .spv file first",
               source->path);
    const struct text_expansion *expansion = section_expand(&reader->writer, source);
    for (uint32_t i = 0; i < expansion->stages.count; i++)
        add_section(reader, expansion, expansion->stages.items[i]);
    if (expansion->stages.count)
        return;
    struct text_stage stage = {name.stage ? name.stage : stated, {source->path, 1}};
    if (!stage.kind)
        refuse(arena,
               "%s: cannot tell the stage; name the file like NAME.frag or NAME.frag.glsl, add "
               "`#pragma shader_stage(fragment)`, or give --shader-stage",
               source->path);
    add_section(reader, expansion, stage);
}

/* One setting may serve all the stages of a program, so a file may be told to link with itself. */
static void add_links(struct glsl_reader *reader, const struct text_file *shader)
{
    struct arena *arena = reader->writer.arena;
    struct input_file *file = reader->writer.file;
    for (uint32_t i = 0; i < file->settings->links.count; i++) {
        const char *path = file->settings->links.items[i];
        const struct text_path *linked = text_files_open(&reader->writer.files, path);
        if (!linked || input_glsl_name(path).kind == NAME_OTHER)
            refuse(arena, "%s: cannot link with %s: %s", file->path, path,
                   linked ? "it has no suffix of GLSL" : "there is no such file");
        if (text_is_same_file(linked->file, shader))
            continue;
        *APPEND(arena, file->other_paths) = linked->path;
        add_file(reader, linked, NULL);
    }
}

void input_open_glsl(struct arena *arena, struct input_file *file, struct input_bytes bytes)
{
    const struct input_settings *settings = file->settings;
    struct glsl_reader reader = {.writer = {arena, file, .line = 1, .files.arena = arena}};
    struct text_path shader = {file->path, text_file_of_bytes(arena, file->path, bytes)};
    add_file(&reader, &shader, settings->stage);
    add_links(&reader, shader.file);

    file->sections = reader.sections.items;
    file->section_count = reader.sections.count;
    /* Without both ends of the pipeline, the stages must suit any others. */
    const unsigned ends = 1u << STAGE_VERTEX | 1u << STAGE_FRAGMENT;
    file->separate = (reader.stages & ends) != ends;
    file->other_stage = reader.first_stage->other_stage;
    file->glslang_stage = reader.first_stage->glslang_stage;
    file->vulkan = file->other_stage || settings->api == API_VULKAN ||
                   (settings->api == API_UNSTATED && text_is_for_vulkan(arena, file));
    file->glsl_version = file->vulkan ? 450 : 110;
    file->any_version = true;
    file->source->load = glsl_load_program;
}
