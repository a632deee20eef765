/* A cache entry is a `struct entry` followed by the words of each stage, used where it was read. */
#include "input/glsl/program.h"

#include "input/cache.h"
#include "input/glsl/compile.h"

#include <xxhash.h>

struct entry {
    uint32_t glsl_version, es;
    struct {
        uint32_t word_count, blend_equations;
    } stages[STAGE_COUNT];
};

static bool uses_passthrough(const struct input_file *file)
{
    return input_find_section(file, PASSTHROUGH_SECTION);
}

/* Stages count in pipeline order, as the order of sections within a file means nothing. */
static XXH128_hash_t hash_source(struct arena *arena, const struct input_file *file)
{
    uint64_t *parts = NEW_ARRAY(arena, uint64_t, 2 * (size_t)file->section_count + 1);
    size_t count = 0;
    parts[count++] = (uint64_t)file->glsl_version << 8 | file->es << 4 | file->compatibility << 3 |
                     file->separate << 2 | file->vulkan << 1 | uses_passthrough(file);
    parts[0] |= (uint64_t)file->glslang_stage << 48;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        for (uint32_t i = 0; i < file->section_count; i++) {
            const struct input_section *section = &file->sections[i];
            if (section->stage != stage)
                continue;
            XXH128_hash_t hash = XXH3_128bits_withSeed(section->text, section->length, stage);
            parts[count++] = hash.low64;
            parts[count++] = hash.high64;
        }
    return XXH3_128bits(parts, count * sizeof *parts);
}

uint64_t glsl_source_hash(struct arena *arena, const struct input_file *file)
{
    return hash_source(arena, file).low64;
}

/* Line information depends on where the sections lie, too. */
static uint64_t hash_lines(const struct input_file *file)
{
    uint64_t hash = 1;
    for (uint32_t i = 0; i < file->section_count; i++) {
        const uint32_t place[] = {file->sections[i].line, file->sections[i].stage};
        hash = XXH3_64bits_withSeed(place, sizeof place, hash);
    }
    return hash;
}

static struct cache_key key_for(XXH128_hash_t source, uint64_t lines)
{
    /* GLSL_SOURCES_CHECKSUM comes from make, and changes with any file in this folder. */
    const uint64_t parts[] = {source.low64, source.high64, lines, GLSL_SOURCES_CHECKSUM};
    const char *version = input_glslang_version();
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(parts, sizeof parts, XXH3_64bits(version, strlen(version)));
    return (struct cache_key){hash.high64, hash.low64};
}

static struct input_bytes pack(struct arena *arena, const struct input_program *program)
{
    size_t size = sizeof(struct entry);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        size += program->stages[stage].word_count * sizeof(uint32_t);
    struct entry *entry = arena_allocate(arena, size, 1);
    entry->glsl_version = program->glsl_version;
    entry->es = program->es;
    void *words = entry + 1;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        const struct input_stage *from = &program->stages[stage];
        entry->stages[stage].word_count = from->word_count;
        entry->stages[stage].blend_equations = from->blend_equations;
        if (from->words)
            words = mempcpy(words, from->words, from->word_count * sizeof(uint32_t));
    }
    return (struct input_bytes){(const char *)entry, size};
}

static void unpack(struct input_bytes bytes, struct input_program *program)
{
    const struct entry *entry = (const struct entry *)bytes.data;
    program->glsl_version = entry->glsl_version;
    program->es = entry->es;
    const uint32_t *words = (const uint32_t *)(entry + 1);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct input_stage *to = &program->stages[stage];
        to->word_count = entry->stages[stage].word_count;
        to->blend_equations = entry->stages[stage].blend_equations;
        to->words = to->word_count ? words : NULL;
        words += to->word_count;
    }
}

void glsl_load_program(struct arena *arena, const struct input_file *file, uint32_t index,
                       const struct input_options *options, struct input_program *program)
{
    (void)index;
    XXH128_hash_t source = hash_source(arena, file);
    program->source_hash = source.low64;
    program->vulkan = file->vulkan;
    program->separate = file->separate;

    const char *folder = options->cache_folder;
    struct cache_key key = key_for(source, options->line_information ? hash_lines(file) : 0);
    struct input_bytes entry = folder ? cache_find(arena, folder, key) : (struct input_bytes){0};
    if (entry.data) {
        unpack(entry, program);
    } else {
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
            glsl_compile_stage(arena, file, stage, options->line_information, program);
        if (folder)
            cache_store(arena, folder, key, pack(arena, program));
    }
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        program->stages[stage].entry_point = "main";
    program->stages[STAGE_VERTEX].passthrough = uses_passthrough(file);
}
