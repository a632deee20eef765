/* The macros of -D are written into the text. So the source hash and the cache's key cover them,
 * and every compiler gets them in the same way. */
#include "input/text/section.h"

#include "input/glsl/edit.h"
#include "input/text/lexer.h"

const struct text_expansion *section_expand(struct section_writer *writer,
                                            const struct text_path *source)
{
    struct input_words *paths = &writer->file->other_paths;
    struct text_expansion *expansion = NEW(writer->arena, struct text_expansion);
    *expansion = (struct text_expansion){
        .arena = writer->arena, .files = &writer->files, .settings = writer->file->settings};
    text_expand(expansion, source);
    if (expansion->mistake)
        refuse(writer->arena, "%s", expansion->mistake);
    for (uint32_t i = 0, known = paths->count; i < expansion->included.count; i++) {
        const char *path = expansion->included.items[i]->path;
        uint32_t at = 0;
        while (at < known && paths->items[at] != path)
            at++;
        if (at == known)
            *APPEND(writer->arena, *paths) = path;
    }
    return expansion;
}

static void continue_at(struct section_writer *writer, struct input_place place)
{
    *APPEND(writer->arena, writer->file->source->origins) =
        (struct input_origin){writer->line, place.line, place.path};
}

static void write_text(struct section_writer *writer, struct glsl_edit *output,
                       struct text_span text, struct input_place place)
{
    writer->size += text_length(text);
    text_limit_size(writer->arena, writer->file->path, writer->size);
    continue_at(writer, place);
    glsl_edit_append(output, text.start, text_length(text));
    for (const char *at = text.start; at < text.end; at++)
        writer->line += *at == '\n';
}

static bool belongs(const struct text_piece *piece, const struct input_stage_kind *stage)
{
    return !piece->stage || piece->stage == stage;
}

/* The first #version of the stage's own text, or else of the text that all stages share. */
static const struct text_piece *find_version(const struct text_expansion *expansion,
                                             const struct input_stage_kind *stage)
{
    const struct text_piece *found = NULL;
    for (uint32_t i = 0; i < expansion->pieces.count; i++) {
        const struct text_piece *piece = &expansion->pieces.items[i];
        if (piece->is_version && belongs(piece, stage) &&
            (!found || (piece->stage && !found->stage && piece->place.path == found->place.path)))
            found = piece;
    }
    return found;
}

static bool comes_first(const struct text_expansion *expansion, const struct text_piece *version,
                        const struct input_stage_kind *stage)
{
    for (const struct text_piece *piece = expansion->pieces.items; piece < version; piece++)
        if (belongs(piece, stage) && !piece->is_version && token_in(piece->text).length)
            return false;
    return !version->stage;
}

void section_write(struct section_writer *writer, const struct text_expansion *expansion,
                   struct text_stage stage, struct input_section *section)
{
    /* As in a .shader_test, the line before a section stands for the whole of it. */
    if (writer->line > 1) {
        continue_at(writer, stage.place);
        writer->line++;
    }
    section->line = writer->line;
    struct glsl_edit output = {writer->arena, "", {0}};
    const struct input_settings *settings = expansion->settings;
    const struct text_piece *version = find_version(expansion, stage.kind);
    if (version && (settings->macros.count || !comes_first(expansion, version, stage.kind))) {
        write_text(writer, &output, version->text, version->place);
        write_text(writer, &output, text_span_of("\n"), version->place);
        version = NULL;
    }
    for (uint32_t i = 0; i < settings->macros.count; i++) {
        const struct input_macro *macro = &settings->macros.items[i];
        const char *line =
            arena_format(writer->arena, "#define %s %s\n", macro->name, macro->value);
        write_text(writer, &output, text_span_of(line), stage.place);
    }
    for (uint32_t i = 0; i < expansion->pieces.count; i++) {
        const struct text_piece *piece = &expansion->pieces.items[i];
        if (belongs(piece, stage.kind) && (!piece->is_version || piece == version))
            write_text(writer, &output, piece->text, piece->place);
    }
    if (output.copy.count && output.copy.items[output.copy.count - 1] != '\n') {
        glsl_edit_append(&output, "\n", 1);
        writer->line++;
    }
    section->text = glsl_edit_finish(&output);
    section->length = output.copy.count;
    writer->line++; /* A compiler puts an error at the end of the text on the line after it. */
}
