/* The pipelines of a Fossilize archive. Each is a program, made of the modules that its stages
 * name, with their entry points and specialisation constants, and of the state that changes what
 * those must do. The keys of the JSON are the names of Vulkan's members. */
#include "input/archive.h"
#include "input/input_limits.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <resolv.h>
#include <stdlib.h>
#include <xxhash.h>

/* From vulkan_core.h. */
enum {
    PIPELINE_CREATE_LIBRARY_BIT = 0x800,
    STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2 = 1000470005,
    DYNAMIC_STATE_PATCH_CONTROL_POINTS = 1000377000,
    DYNAMIC_STATE_RASTERIZATION_SAMPLES = 1000455005,
};

struct fossil {
    struct archive *archive;
    LIST(const struct archive_entry *) pipelines;
    const char *unread_sibling; /* Why one of the archives beside it could not be opened. */
};

/* The loading of one pipeline. */
struct reader {
    struct arena *arena;
    const struct fossil *fossil;
    const struct archive_entry *pipeline;
    struct input_program *program;
    struct archive_entry *modules[STAGE_COUNT];
    bool is_library;
    bool lacks_entry;        /* It was refused for an entry that a sibling may have. */
    LIST(cJSON *) documents; /* From malloc, so the arena does not free it. */
    const char *cache_folder;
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

static struct input_bytes base64(struct reader *reader, struct node node, const char *key)
{
    const char *text = string(reader, node, key);
    size_t room = strlen(text) + 1;
    unsigned char *data = NEW_UNSET(reader->arena, unsigned char, room);
    int size = b64_pton(text, data, room);
    if (size < 0)
        refuse_field(reader, node, key);
    return (struct input_bytes){(const char *)data, (size_t)size};
}

/* An entry's JSON is {"version": 6, GROUP: {HASH: object}}. Gives that object. */
static struct node parse_entry(struct reader *reader, const struct archive_entry *entry,
                               const char *group, struct input_bytes *payload)
{
    *payload = archive_payload(reader->arena, entry);
    const char *what = archive_describe(reader->arena, entry);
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
    struct input_bytes payload;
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
        struct input_bytes code = base64(reader, module, "code");
        stage->words = (const uint32_t *)code.data;
        stage->word_count = (uint32_t)(code.size / sizeof(uint32_t));
    }
}

static void read_specializations(struct reader *reader, struct node info, struct input_stage *stage)
{
    LIST(struct input_specialization) constants = {0};
    const cJSON *entries = member(info, "mapEntries").json, *item;
    if (!cJSON_GetArraySize(entries))
        return;
    struct input_bytes data = base64(reader, info, "data");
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
    const struct fossil *fossil = reader->fossil;
    uint64_t hash = strtoull(digits, NULL, 16);
    struct archive_entry *entry = archive_find(fossil->archive, tag, hash);
    reader->lacks_entry |= !entry || entry->cut_short;
    if (!entry)
        refuse(reader->arena, "%s needs %s %016" PRIx64 ", which is not in the archive%s%s%s",
               user.what, tag == TAG_SHADER_MODULE ? "shader module" : "pipeline library", hash,
               fossil->archive->next ? " or in those beside it" : "",
               fossil->unread_sibling ? "; " : "",
               fossil->unread_sibling ? fossil->unread_sibling : "");
    return entry;
}

/* Only a compute shader can depend on the size: subgroup operations are refused, and what is left
 * is a barrier for the subgroup between accesses to shared memory. */
static void read_subgroup_size(struct reader *reader, struct node stage)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, member(stage, "pNext").json)
    {
        struct node extension = {item, stage.what};
        if (!member(extension, "requiredSubgroupSize").json)
            continue;
        uint32_t size = number(reader, extension, "requiredSubgroupSize");
        if (size != 8 && size != 16 && size != 32)
            refuse(reader->arena, "%s: a required subgroup size of %u is not supported", stage.what,
                   size);
        reader->program->subgroup_size = size;
    }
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
    if (reader->modules[which] ||
        (which == STAGE_COMPUTE) != (reader->pipeline->tag == TAG_COMPUTE_PIPELINE))
        refuse_field(reader, node, "stage");

    const char *name = string(reader, node, "name");
    stage->entry_point = arena_string(reader->arena, name, strlen(name));
    reader->modules[which] =
        find_entry(reader, node, TAG_SHADER_MODULE, string(reader, node, "module"));
    read_specializations(reader, member(node, "specializationInfo"), stage);
    if (which == STAGE_COMPUTE)
        read_subgroup_size(reader, node);
}

/* Dynamic state is set at each draw, so the pipeline's value for it is ignored. */
static bool is_dynamic(struct node pipeline, uint32_t state)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, member(member(pipeline, "dynamicState"), "dynamicState").json)
    {
        if (cJSON_GetNumberValue(item) == state)
            return true;
    }
    return false;
}

/* Vulkan asks for minSampleShading * rasterizationSamples invocations for each pixel. The hardware
 * has one for the pixel, or one for each sample. */
static bool shades_samples(struct reader *reader, struct node pipeline)
{
    enum { MOST_SAMPLES = 16 };
    struct node state = member(pipeline, "multisampleState");
    if (!cJSON_IsObject(state.json) || !number(reader, state, "sampleShadingEnable"))
        return false;
    const cJSON *fraction = member(state, "minSampleShading").json;
    if (!cJSON_IsNumber(fraction))
        refuse_field(reader, state, "minSampleShading");
    uint32_t samples = is_dynamic(pipeline, DYNAMIC_STATE_RASTERIZATION_SAMPLES)
                           ? MOST_SAMPLES
                           : number(reader, state, "rasterizationSamples");
    return fraction->valuedouble * samples > 1;
}

/* A VkPipelineCreateFlags2CreateInfo takes the place of the pipeline's own flags. */
static bool is_library(struct node pipeline)
{
    const cJSON *flags = member(pipeline, "flags").json, *item;
    cJSON_ArrayForEach(item, member(pipeline, "pNext").json)
    {
        struct node extension = {item, pipeline.what};
        if (cJSON_GetNumberValue(member(extension, "sType").json) ==
            STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2)
            flags = member(extension, "flags").json;
    }
    double value = cJSON_GetNumberValue(flags);
    return value >= 0 && value < 0x1p64 && (uint64_t)value & PIPELINE_CREATE_LIBRARY_BIT;
}

static void read_graphics_pipeline(struct reader *reader, const struct archive_entry *entry)
{
    struct input_bytes payload;
    struct node pipeline = parse_entry(reader, entry, "graphicsPipelines", &payload);
    if (reader->documents.count > LIMIT_PIPELINE_PARTS)
        refuse(reader->arena, "%s links more than the limit of %d libraries", pipeline.what,
               LIMIT_PIPELINE_PARTS);
    if (entry == reader->pipeline)
        reader->is_library = is_library(pipeline);
    bool had_tessellation = reader->modules[STAGE_TESS_CONTROL];
    const cJSON *item, *library;
    cJSON_ArrayForEach(item, member(pipeline, "stages").json)
        read_stage(reader, (struct node){item, pipeline.what});

    /* The patch size counts only in the part that has the tessellation shaders. */
    struct node tessellation = member(pipeline, "tessellationState");
    if (reader->modules[STAGE_TESS_CONTROL] && !had_tessellation &&
        cJSON_IsObject(tessellation.json) &&
        !is_dynamic(pipeline, DYNAMIC_STATE_PATCH_CONTROL_POINTS))
        reader->program->patch_vertices = number(reader, tessellation, "patchControlPoints");
    reader->program->sample_shading |= shades_samples(reader, pipeline);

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

/* Reads all of a pipeline but the code of its modules. */
static void read_description(void *argument)
{
    struct reader *reader = argument;
    const struct archive_entry *entry = reader->pipeline;
    struct input_bytes payload;
    if (entry->tag == TAG_RAY_TRACING_PIPELINE)
        refuse(reader->arena, "%s: ray tracing shaders are not supported",
               archive_describe(reader->arena, entry));
    if (entry->tag == TAG_COMPUTE_PIPELINE)
        read_stage(reader,
                   member(parse_entry(reader, entry, "computePipelines", &payload), "stage"));
    else
        read_graphics_pipeline(reader, entry);
}

static bool has_shaders(const struct reader *reader)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        if (reader->modules[stage])
            return true;
    return false;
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

static uint64_t hash_state(const struct input_program *program, uint64_t hash)
{
    const uint32_t state[] = {program->patch_vertices, program->subgroup_size,
                              program->sample_shading, program->separate};
    bool has_state = false;
    for (size_t i = 0; i < ARRAY_LENGTH(state); i++)
        has_state |= state[i] != 0;
    return has_state ? XXH3_64bits_withSeed(state, sizeof state, hash) : hash;
}

static void read_pipeline(void *argument)
{
    struct reader *reader = argument;
    struct arena *arena = reader->arena;
    struct input_program *program = reader->program;
    const char *what = archive_describe(arena, reader->pipeline);
    read_description(reader);
    if (!has_shaders(reader))
        refuse(arena, "%s has no shaders", what);
    program->sample_shading &= reader->modules[STAGE_FRAGMENT] != NULL;

    uint64_t hash = 0;
    for (enum stage which = 0; which < STAGE_COUNT; which++) {
        struct archive_entry *module = reader->modules[which];
        struct input_stage *stage = &program->stages[which];
        if (!module)
            continue;
        read_module(reader, module, stage);
        hash = hash_stage(stage, hash);
        input_accept_module(arena, archive_describe(arena, module), stage, &module->validated,
                            reader->cache_folder);
        if (!input_has_entry_point(stage, which))
            refuse(arena, "%s: its %s module has no entry point \"%s\"", what, stage_name(which),
                   stage->entry_point);
    }
    /* A library with only one side of the rasteriser must suit any library on the other. */
    program->separate =
        reader->is_library && !(reader->modules[STAGE_VERTEX] && reader->modules[STAGE_FRAGMENT]);
    program->source_hash = hash_state(program, hash);
}

static const char *attempt(struct reader *reader, void (*read)(void *))
{
    const char *refusal = arena_attempt(reader->arena, read, reader);
    for (uint32_t i = 0; i < reader->documents.count; i++)
        cJSON_Delete(reader->documents.items[i]);
    return refusal;
}

static void load_pipeline(struct arena *arena, const struct input_file *file, uint32_t index,
                          const struct input_options *options, struct input_program *program)
{
    const struct fossil *fossil = file->source->format;
    struct reader reader = {arena, fossil, fossil->pipelines.items[index], program,
                            .cache_folder = options->cache_folder};
    program->vulkan = true;
    const char *refusal = attempt(&reader, read_pipeline);
    if (refusal)
        refuse(arena, "%s", refusal);
}

enum survey { SURVEY_PROGRAM, SURVEY_LACKS_ENTRY, SURVEY_ONLY_STATE };

/* Libraries for vertex input and for fragment output hold state and no shader: they are no
 * programs. A pipeline that cannot be read is one, so that loading it gives the reason. */
static enum survey list_pipeline(struct arena *arena, const struct fossil *fossil,
                                 const struct archive_entry *entry)
{
    size_t mark = arena->used;
    struct input_program program = {0};
    struct reader reader = {arena, fossil, entry, .program = &program};
    bool readable = !attempt(&reader, read_description);
    arena_release(arena, mark);
    if (reader.lacks_entry)
        return SURVEY_LACKS_ENTRY;
    return readable && reader.is_library && !has_shaders(&reader) ? SURVEY_ONLY_STATE
                                                                  : SURVEY_PROGRAM;
}

/* Unreadable bytes count as a refused program, since they may have been a pipeline. */
void input_open_fossil(struct arena *arena, struct input_file *file, struct input_bytes bytes)
{
    struct fossil *fossil = NEW(arena, struct fossil);
    fossil->archive = archive_open(arena, file->path, bytes);
    LIST(const char *) suffixes = {0};
    bool has_pipelines = false, siblings_open = false;
    for (uint32_t i = 0; i < fossil->archive->entries.count; i++) {
        const struct archive_entry *entry = &fossil->archive->entries.items[i];
        if (entry->tag != TAG_GRAPHICS_PIPELINE && entry->tag != TAG_COMPUTE_PIPELINE &&
            entry->tag != TAG_RAY_TRACING_PIPELINE && entry->tag != TAG_UNREADABLE)
            continue;
        has_pipelines = true;
        enum survey survey = list_pipeline(arena, fossil, entry);
        if (survey == SURVEY_LACKS_ENTRY && !siblings_open) {
            fossil->unread_sibling = archive_open_siblings(arena, fossil->archive);
            siblings_open = true;
            survey = list_pipeline(arena, fossil, entry);
        }
        if (survey == SURVEY_ONLY_STATE)
            continue;
        *APPEND(arena, suffixes) = entry->tag == TAG_UNREADABLE
                                       ? arena_format(arena, ":byte-%zu", entry->offset)
                                       : arena_format(arena, ":%016" PRIx64, entry->hash);
        *APPEND(arena, fossil->pipelines) = entry;
    }
    if (!has_pipelines && !archive_find_siblings(arena, file->path).count)
        refuse(arena, "%s: the archive has no pipelines", file->path);
    file->program_count = suffixes.count;
    file->source->suffixes = suffixes.items;
    file->source->format = fossil;
    file->source->load = load_pipeline;
}
