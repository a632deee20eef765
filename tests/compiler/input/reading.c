/* What the tests of the input readers share. */
#include "tests/compiler/input/reading.h"

#define kDefaultMaxIdBound disassembler_id_bound /* As in input/spirv_file.c. */

#include <ftw.h>
#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>

int reading_begin(void **state)
{
    struct reading *reading = *state = calloc(1, sizeof *reading);
    arena_create(&reading->arena, 256 << 20);
    const char *base = getenv("TMPDIR");
    reading->folder =
        mkdtemp(arena_format(&reading->arena, "%s/shaderstat-XXXXXX", base ? base : "/tmp"));
    return !reading->folder;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int reading_end(void **state)
{
    struct reading *reading = *state;
    int failed = nftw(reading->folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    arena_destroy(&reading->arena);
    free(reading);
    return failed;
}

const char *write_file(struct reading *reading, const char *name, const char *text)
{
    const char *path = arena_format(&reading->arena, "%s/%s", reading->folder, name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

struct opening {
    struct reading *reading;
    const char *path;
};

static void open_file(void *argument)
{
    const struct opening *opening = argument;
    opening->reading->file = input_open(&opening->reading->arena, opening->path);
}

const struct input_program *load_file(struct reading *reading, const char *name)
{
    struct arena *arena = &reading->arena;
    struct opening opening = {reading, arena_format(arena, "%s/%s", reading->folder, name)};
    struct input_program *program = NEW(arena, struct input_program);
    const char *refusal = arena_attempt(arena, open_file, &opening);
    if (refusal)
        program->refusal = arena_format(arena, "%s", refusal);
    else
        *program = *input_load(arena, reading->file, 0, &reading->options);
    if (program->refusal) {
        assert_memory_equal(program->refusal, reading->folder, strlen(reading->folder));
        program->refusal += strlen(reading->folder) + 1;
    }
    return program;
}

const struct input_program *load_text(struct reading *reading, const char *text)
{
    write_file(reading, "a.shader_test", text);
    return load_file(reading, "a.shader_test");
}

const struct input_program *compiled(struct reading *reading, const char *text)
{
    const struct input_program *program = load_text(reading, text);
    if (program->refusal)
        fail_msg("%s\nin\n%s", program->refusal, text);
    return program;
}

void assert_refusal(const struct input_program *program, const char *beginning)
{
    if (!program->refusal || strncmp(program->refusal, beginning, strlen(beginning)) != 0)
        fail_msg("expected \"%s\", got \"%s\"", beginning,
                 program->refusal ? program->refusal : "no refusal");
}

void assert_same_code(const struct input_program *a, const struct input_program *b)
{
    assert_string_equal(a->refusal ? a->refusal : "", "");
    assert_string_equal(b->refusal ? b->refusal : "", "");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        assert_int_equal(a->stages[stage].word_count, b->stages[stage].word_count);
        assert_int_equal(a->stages[stage].blend_equations, b->stages[stage].blend_equations);
        assert_memory_equal(a->stages[stage].words, b->stages[stage].words,
                            a->stages[stage].word_count * sizeof(uint32_t));
    }
}

const char *disassembly(struct reading *reading, const struct input_stage *stage)
{
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_text text = NULL;
    assert_int_equal(spvBinaryToText(context, stage->words, stage->word_count,
                                     SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, &text, NULL),
                     SPV_SUCCESS);
    const char *copy = arena_string(&reading->arena, text->str, text->length);
    spvTextDestroy(text);
    spvContextDestroy(context);
    return copy;
}

void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in\n%s", part, text);
}

const char *repeated(struct reading *reading, const char *text, size_t count)
{
    char *whole = NEW_ARRAY(&reading->arena, char, strlen(text) * count + 1);
    for (char *end = whole; count; count--)
        end = stpcpy(end, text);
    return whole;
}
