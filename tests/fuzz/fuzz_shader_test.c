/* Fuzzes the readers of .shader_test and GLSL files, and all that we do to GLSL on its way to
 * glslang. glslang itself is left out, so the text stands in for its own preprocessed form. */
#include "input/glsl/dialect.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>

/* The section serves as glslang's log too. */
static const char *errors_of(void *section, const char *text)
{
    (void)text;
    return section;
}

static void prepare_sections(struct arena *arena, const struct input_file *file, size_t mode)
{
    for (uint32_t i = 0; i < file->section_count; i++) {
        const struct input_section *section = &file->sections[i];
        assert(strlen(section->text) == section->length);
        assert(!section->length || section->text[section->length - 1] == '\n');
        if (section->stage == STAGE_COUNT)
            continue;
        struct glsl_unit unit = {arena, file, section, .lenient = mode & 1, .file_lines = mode & 2};
        glsl_prepare_text(&unit);
        glsl_limit_macros(&unit);
        glsl_limit_nesting(&unit, unit.text);
        glsl_adapt_text(&unit, unit.text);
        glsl_hide_tables(&unit, &(struct glsl_hidden_tables){0});
        glsl_fold_built_ins(&unit, &(struct glsl_parser){errors_of, (void *)section->text});
        glsl_find_exactness(arena, &(struct glsl_exactness){0}, unit.text);
        glsl_pin_output_indices(&unit);
    }
}

static void read_file(void *argument)
{
    const struct fuzz_input *input = argument;
    static const char *const words[] = {"-DA=B", "-DF(x,y)=x##y #x", "--api=opengl", NULL};
    const char *path = input->size % 4 == 3 ? "fuzz.frag" : "fuzz.shader_test";
    struct input_settings settings = {0};
    if (input->size & 4)
        input_settings_parse(input->arena, &settings, words);
    prepare_sections(input->arena,
                     input_open_bytes(input->arena, path, input->data, input->size, &settings),
                     input->size / 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_with_arena(read_file, data, size);
}
