/* The pipelines of a Fossilize archive. Each is a program, made of the modules that its stages
 * name, with their entry points and specialisation constants. */
#include "input/archive.h"
#include "input/input_limits.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <resolv.h>
#include <stdlib.h>
#include <xxhash.h>

struct fossil {
    struct archive *archive;
    LIST(const struct archive_entry *) pipelines;
};

/* The loading of one pipeline. */
struct reader {
    struct arena *arena;
    struct archive *archive;
    const struct input_options *options;
    const struct archive_entry *pipeline;
    struct input_program *program;
    LIST(cJSON *) documents; /* From malloc, so freed apart. */
};

/* An object of an entry's JSON, and the entry's name for messages. */
struct node {
    const cJSON *json;
    const char *what;
};

static struct node member(struct node node, const char *key)
{
    return (struct node){cJSON_GetObjectItemCaseSensitive(node.json, key), node.what};
}

_Noreturn static void refuse_field(struct reader *reader, struct node node, const char *key)
{
    refuse(reader->arena, "%s is damaged: \"%s\" is missing or wrong", node.what, key);
}

static uint32_t number(struct reader *reader, struct node node, const char *key)
{
    double value = cJSON_GetNumberValue(member(node, key).json);
    if (!(value >= 0 && value <= UINT32_MAX))
        refuse_field(reader, node, key);
    return (uint32_t)value;
}

static const char *string(struct reader *reader, struct node node, const char *key)
{
    const char *value = cJSON_GetStringValue(member(node, key).json);
    if (!value)
        refuse_field(reader, node, key);
    return value;
}

static struct bytes base64(struct reader *reader, struct node node, const char *key)
{
    const char *text = string(reader, node, key);
    size_t room = strlen(text) + 1;
    unsigned char *data = NEW_UNSET(reader->arena, unsigned char, room);
    int size = b64_pton(text, data, room);
    if (size < 0)
        refuse_field(reader, node, key);
    return (struct bytes){(const char *)data, (size_t)size};
}

/* An entry's JSON is {"version": 6, GROUP: {HASH: object}}. Gives that object. */
static struct node parse_entry(struct reader *reader, const struct archive_entry *entry,
                               const char *group, struct bytes *payload)
{
    *payload = archive_payload(reader->arena, reader->archive, entry);
    const char *what = archive_describe(reader->arena, reader->archive, entry);
    cJSON **document = APPEND(reader->arena, reader->documents);
    *document = cJSON_Parse(payload->data);
    if (!*document)
        refuse(reader->arena, "%s is damaged: it is not JSON", what);
    struct node objects = member((struct node){*document, what}, group);
    if (!cJSON_IsObject(objects.json) || !cJSON_IsObject(objects.json->child))
        refuse_field(reader, objects, group);
    return (struct node){objects.json->child, what};
}

/* Each word is stored seven bits to a byte, low bits first. Returns false unless all fits. */
static bool decode_words(const unsigned char *bytes, size_t size, uint32_t *words, size_t count)
{
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        words[i] = 0;
        unsigned shift = 0;
        do {
            if (at == size || shift >= 32)
                return false;
            words[i] |= (uint32_t)(bytes[at] & 0x7f) << shift;
            shift += 7;
        } while (bytes[at++] & 0x80);
    }
    return at == size;
}

static void read_module(struct reader *reader, struct archive_entry *entry,
                        struct input_stage *stage)
{
    struct bytes payload;
    struct node module = parse_entry(reader, entry, "shaderModules", &payload);
    if (member(module, "varintSize").json) {
        size_t start = strlen(payload.data) + 1 + number(reader, module, "varintOffset");
        size_t size = number(reader, module, "varintSize");
        stage->word_count = number(reader, module, "codeSize") / sizeof(uint32_t);
        if (start + size > payload.size || stage->word_count > size)
            refuse_field(reader, module, "varintSize");
        uint32_t *words = NEW_UNSET(reader->arena, uint32_t, stage->word_count);
        if (!decode_words((const unsigned char *)payload.data + start, size, words,
                          stage->word_count))
            refuse_field(reader, module, "codeSize");
        stage->words = words;
    } else {
        struct bytes code = base64(reader, module, "code");
        stage->words = (const uint32_t *)code.data;
        stage->word_count = (uint32_t)(code.size / sizeof(uint32_t));
    }
    if (!entry->validated)
        validate_module(reader->arena, module.what, stage->words, stage->word_count,
                        reader->options->cache_folder);
    entry->validated = true;
}

static void read_specializations(struct reader *reader, struct node info, struct input_stage *stage)
{
    LIST(struct input_specialization) constants = {0};
    const cJSON *entries = member(info, "mapEntries").json, *item;
    if (!cJSON_GetArraySize(entries))
        return;
    struct bytes data = base64(reader, info, "data");
    cJSON_ArrayForEach(item, entries)
    {
        struct node entry = {item, info.what};
        size_t offset = number(reader, entry, "offset"), size = number(reader, entry, "size");
        struct input_specialization constant = {number(reader, entry, "constantID"), 0};
        if (size > sizeof constant.value || offset + size > data.size)
            refuse_field(reader, entry, "mapEntries");
        for (size_t i = 0; i < size; i++)
            constant.value |= (uint64_t)(unsigned char)data.data[offset + i] << 8 * i;
        *APPEND(reader->arena, constants) = constant;
    }
    stage->specializations = constants.items;
    stage->specialization_count = constants.count;
}

static struct archive_entry *find_entry(struct reader *reader, struct node user, uint64_t tag,
                                        const char *digits)
{
    uint64_t hash = strtoull(digits, NULL, 16);
    struct archive_entry *entry = archive_find(reader->archive, tag, hash);
    if (!entry)
        refuse(reader->arena, "%s needs %s %016" PRIx64 ", which is not in the archive", user.what,
               tag == TAG_SHADER_MODULE ? "shader module" : "pipeline library", hash);
    return entry;
}

static void read_stage(struct reader *reader, struct node node)
{
    /* VkShaderStageFlagBits has our stages in our order, then the task and mesh stages. */
    uint32_t bit = number(reader, node, "stage");
    if (bit == 1u << STAGE_COUNT || bit == 2u << STAGE_COUNT)
        refuse(reader->arena, "%s: mesh shaders are not supported", node.what);
    if (__builtin_popcount(bit) != 1 || bit > 1u << STAGE_COMPUTE)
        refuse_field(reader, node, "stage");
    enum stage which = (enum stage)__builtin_ctz(bit);
    struct input_stage *stage = &reader->program->stages[which];
    if (stage->words || (which == STAGE_COMPUTE) != (reader->pipeline->tag == TAG_COMPUTE_PIPELINE))
        refuse_field(reader, node, "stage");

    const char *name = string(reader, node, "name");
    stage->entry_point = arena_string(reader->arena, name, strlen(name));
    read_module(reader, find_entry(reader, node, TAG_SHADER_MODULE, string(reader, node, "module")),
                stage);
    if (!has_entry_point(stage, which))
        refuse(reader->arena, "%s: its %s module has no entry point \"%s\"", node.what,
               stage_name(which), name);
    read_specializations(reader, member(node, "specializationInfo"), stage);
}

static void read_graphics_pipeline(struct reader *reader, const struct archive_entry *entry)
{
    struct bytes payload;
    struct node pipeline = parse_entry(reader, entry, "graphicsPipelines", &payload);
    if (reader->documents.count > LIMIT_PIPELINE_PARTS)
        refuse(reader->arena, "%s links more than the limit of %d modules and libraries",
               pipeline.what, LIMIT_PIPELINE_PARTS);
    const cJSON *item, *library;
    cJSON_ArrayForEach(item, member(pipeline, "stages").json)
        read_stage(reader, (struct node){item, pipeline.what});
    struct node tessellation = member(pipeline, "tessellationState");
    if (cJSON_IsObject(tessellation.json))
        reader->program->patch_vertices = number(reader, tessellation, "patchControlPoints");
    cJSON_ArrayForEach(item, member(pipeline, "pNext").json)
    {
        cJSON_ArrayForEach(library, cJSON_GetObjectItemCaseSensitive(item, "libraries"))
        {
            if (!cJSON_IsString(library))
                refuse_field(reader, pipeline, "libraries");
            read_graphics_pipeline(
                reader, find_entry(reader, pipeline, TAG_GRAPHICS_PIPELINE, library->valuestring));
        }
    }
}

static uint64_t hash_stage(const struct input_stage *stage, uint64_t hash)
{
    hash = XXH3_64bits_withSeed(stage->words, stage->word_count * sizeof *stage->words, hash);
    hash = XXH3_64bits_withSeed(stage->entry_point, strlen(stage->entry_point), hash);
    for (uint32_t i = 0; i < stage->specialization_count; i++) {
        const uint64_t constant[] = {stage->specializations[i].id, stage->specializations[i].value};
        hash = XXH3_64bits_withSeed(constant, sizeof constant, hash);
    }
    return hash;
}

static void read_pipeline(void *argument)
{
    struct reader *reader = argument;
    const struct archive_entry *entry = reader->pipeline;
    struct input_program *program = reader->program;
    const char *what = archive_describe(reader->arena, reader->archive, entry);
    struct bytes payload;
    if (entry->tag == TAG_RAY_TRACING_PIPELINE)
        refuse(reader->arena, "%s: ray tracing shaders are not supported", what);
    if (entry->tag == TAG_COMPUTE_PIPELINE)
        read_stage(reader,
                   member(parse_entry(reader, entry, "computePipelines", &payload), "stage"));
    else
        read_graphics_pipeline(reader, entry);

    bool has_shader = false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        if (program->stages[stage].words) {
            has_shader = true;
            program->source_hash = hash_stage(&program->stages[stage], program->source_hash);
        }
    if (!has_shader)
        refuse(reader->arena, "%s has no shaders", what);
}

static void load_pipeline(struct arena *arena, const struct input_file *file, uint32_t index,
                          const struct input_options *options, struct input_program *program)
{
    const struct fossil *fossil = file->source->format;
    struct reader reader = {arena, fossil->archive, options, fossil->pipelines.items[index],
                            .program = program};
    program->vulkan = true;
    const char *refusal = arena_attempt(arena, read_pipeline, &reader);
    for (uint32_t i = 0; i < reader.documents.count; i++)
        cJSON_Delete(reader.documents.items[i]);
    if (refusal)
        refuse(arena, "%s", refusal);
}

/* Unreadable bytes count as a refused program, since they may have been a pipeline. */
void open_fossil(struct arena *arena, struct input_file *file, struct bytes bytes)
{
    struct fossil *fossil = NEW(arena, struct fossil);
    fossil->archive = archive_open(arena, file->path, bytes);
    LIST(const char *) suffixes = {0};
    for (uint32_t i = 0; i < fossil->archive->entries.count; i++) {
        const struct archive_entry *entry = &fossil->archive->entries.items[i];
        if (entry->tag == TAG_UNREADABLE)
            *APPEND(arena, suffixes) = arena_format(arena, ":byte-%zu", entry->offset);
        else if (entry->tag == TAG_GRAPHICS_PIPELINE || entry->tag == TAG_COMPUTE_PIPELINE ||
                 entry->tag == TAG_RAY_TRACING_PIPELINE)
            *APPEND(arena, suffixes) = arena_format(arena, ":%016" PRIx64, entry->hash);
        else
            continue;
        *APPEND(arena, fossil->pipelines) = entry;
    }
    if (!suffixes.count)
        refuse(arena, "%s: the archive has no pipelines", file->path);
    file->program_count = suffixes.count;
    file->source->suffixes = suffixes.items;
    file->source->format = fossil;
    file->source->load = load_pipeline;
}
