/* The pipelines of a Fossilize archive. Each is a program, made of the modules that its stages
 * name, with their entry points and specialisation constants, and of the state that changes what
 * those must do. */
#include "input/fossil_json.h"
#include "input/input_limits.h"
#include "input/stored_index.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

/* From vulkan_core.h. */
enum {
    PIPELINE_CREATE_LIBRARY_BIT = 0x800,
    STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT = 1,
    STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT = 2,
    DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT = 8,
    BUFFER_BEHAVIOR_DEVICE_DEFAULT = 0,
    BUFFER_BEHAVIOR_DISABLED = 1,
    STRUCTURE_TYPE_PIPELINE_RENDERING = 1000044002,
    STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW = 1000053000,
    STRUCTURE_TYPE_PIPELINE_ROBUSTNESS = 1000068000,
    STRUCTURE_TYPE_SET_LAYOUT_BINDING_FLAGS = 1000161000,
    STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2 = 1000470005,
    DYNAMIC_STATE_PATCH_CONTROL_POINTS = 1000377000,
    DYNAMIC_STATE_RASTERIZATION_SAMPLES = 1000455005,
};

struct fossil {
    struct archive *archive;
    uint32_t *pipelines; /* For each program, the number of its record. */
    char suffix[sizeof ":byte-18446744073709551615"];
};

/* The loading of one pipeline. */
struct reader {
    struct fossil_reader json;
    struct archive_entry pipeline;
    struct input_program *program;
    struct archive_entry modules[STAGE_COUNT];
    LIST(struct input_binding) bindings;
    uint32_t part_count;
    bool is_library, has_stages;
    bool robust_by_default; /* The application enabled robustBufferAccess. */
    const char *cache_folder;
};

/* Fossilize leaves out some members that are ignored, and those that it did not yet record. */
static uint32_t number_or_zero(struct reader *reader, struct fossil_node node, const char *key)
{
    return fossil_member(node, key).json ? fossil_number(&reader->json, node, key) : 0;
}

/* The object that `reference` names, if it is there and names one. */
static struct fossil_node follow(struct reader *reader, struct fossil_node reference,
                                 enum archive_tag tag)
{
    struct archive_entry entry = {0};
    if (reference.json)
        entry = fossil_find(&reader->json, reference, tag);
    return entry.record ? fossil_parse(&reader->json, entry)
                        : (struct fossil_node){NULL, reference.what};
}

static void read_specializations(struct fossil_reader *json, struct fossil_node info,
                                 struct input_stage *stage)
{
    LIST(struct input_specialization) constants = {0};
    struct fossil_node entries = fossil_member(info, "mapEntries");
    if (!fossil_first(entries).json)
        return;
    struct input_bytes data = fossil_base64(json, info, "data");
    FOSSIL_EACH(entry, entries) {
        size_t offset = fossil_number(json, entry, "offset");
        size_t size = fossil_number(json, entry, "size");
        struct input_specialization constant = {fossil_number(json, entry, "constantID"), 0};
        if (size > sizeof constant.value || offset + size > data.size)
            fossil_refuse_field(json, entry, "mapEntries");
        for (size_t i = 0; i < size; i++)
            constant.value |= (uint64_t)(unsigned char)data.data[offset + i] << 8 * i;
        *APPEND(json->arena, constants) = constant;
    }
    stage->specializations = constants.items;
    stage->specialization_count = constants.count;
}

/* As in ANV, only a compute shader can require a size. */
static void read_subgroup_size(struct reader *reader, struct fossil_node stage)
{
    FOSSIL_EACH(extension, fossil_member(stage, "pNext")) {
        if (!fossil_member(extension, "requiredSubgroupSize").json)
            continue;
        uint32_t size = fossil_number(&reader->json, extension, "requiredSubgroupSize");
        if (size != 8 && size != 16 && size != 32)
            refuse(reader->json.arena, "%s: a required subgroup size of %u is not supported",
                   stage.what, size);
        reader->program->subgroup_size = size;
    }
}

/* A stage's own robustness takes the place of its pipeline's, and that of the device's. */
static bool is_robust(struct reader *reader, struct fossil_node pipeline, struct fossil_node stage,
                      const char *buffers)
{
    struct fossil_node state = fossil_extension(stage, STRUCTURE_TYPE_PIPELINE_ROBUSTNESS);
    if (!state.json)
        state = fossil_extension(pipeline, STRUCTURE_TYPE_PIPELINE_ROBUSTNESS);
    uint32_t behavior = number_or_zero(reader, state, buffers);
    return behavior == BUFFER_BEHAVIOR_DEVICE_DEFAULT ? reader->robust_by_default
                                                      : behavior != BUFFER_BEHAVIOR_DISABLED;
}

static void read_stage(struct reader *reader, struct fossil_node pipeline, struct fossil_node node)
{
    /* VkShaderStageFlagBits has our stages in our order, then the task and mesh stages. */
    struct fossil_reader *json = &reader->json;
    uint32_t bit = fossil_number(json, node, "stage");
    if (bit == 1u << STAGE_COUNT || bit == 2u << STAGE_COUNT)
        refuse(json->arena, "%s: mesh shaders are not supported", node.what);
    if (__builtin_popcount(bit) != 1 || bit > 1u << STAGE_COMPUTE)
        fossil_refuse_field(json, node, "stage");
    enum stage which = (enum stage)__builtin_ctz(bit);
    struct input_stage *stage = &reader->program->stages[which];
    if (reader->modules[which].record ||
        (which == STAGE_COMPUTE) != (reader->pipeline.record->tag == TAG_COMPUTE_PIPELINE))
        fossil_refuse_field(json, node, "stage");

    const char *name = fossil_string(json, node, "name");
    stage->entry_point = arena_string(json->arena, name, strlen(name));
    reader->modules[which] = fossil_find(json, fossil_member(node, "module"), TAG_SHADER_MODULE);
    if (!reader->modules[which].record)
        fossil_refuse_field(json, node, "module");
    reader->has_stages = true;
    read_specializations(json, fossil_member(node, "specializationInfo"), stage);
    uint32_t flags = number_or_zero(reader, node, "flags");
    stage->varying_subgroups = flags & STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT;
    reader->program->full_subgroups |= flags & STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    reader->program->robust |= is_robust(reader, pipeline, node, "uniformBuffers") ||
                               is_robust(reader, pipeline, node, "storageBuffers");
    if (which == STAGE_COMPUTE)
        read_subgroup_size(reader, node);
}

static bool has_set(const struct reader *reader, uint32_t set)
{
    for (uint32_t i = 0; i < reader->bindings.count; i++)
        if (reader->bindings.items[i].set == set)
            return true;
    return false;
}

/* The libraries of a pipeline may each leave out sets, and must agree on those that they share. */
static void read_layout(struct reader *reader, struct fossil_node pipeline)
{
    struct fossil_reader *json = &reader->json;
    struct fossil_node layout =
        follow(reader, fossil_member(pipeline, "layout"), TAG_PIPELINE_LAYOUT);
    uint32_t set_count = 0;
    FOSSIL_EACH(reference, fossil_member(layout, "setLayouts")) {
        uint32_t number = set_count++;
        if (has_set(reader, number))
            continue;
        struct fossil_node set = follow(reader, reference, TAG_SET_LAYOUT);
        const cJSON *flags =
            fossil_first(
                fossil_member(fossil_extension(set, STRUCTURE_TYPE_SET_LAYOUT_BINDING_FLAGS),
                              "bindingFlags"))
                .json;
        FOSSIL_EACH(binding, fossil_member(set, "bindings")) {
            *APPEND(json->arena, reader->bindings) = (struct input_binding){
                .set = number,
                .binding = fossil_number(json, binding, "binding"),
                .count = fossil_number(json, binding, "descriptorCount"),
                .variable_count =
                    flags && flags->valueint & DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT,
            };
            flags = flags ? flags->next : NULL;
        }
    }
}

static uint32_t read_view_mask(struct reader *reader, struct fossil_node pipeline)
{
    struct fossil_node pass =
        follow(reader, fossil_member(pipeline, "renderPass"), TAG_RENDER_PASS);
    if (!pass.json)
        return number_or_zero(reader, fossil_extension(pipeline, STRUCTURE_TYPE_PIPELINE_RENDERING),
                              "viewMask");
    int index = (int)MIN(number_or_zero(reader, pipeline, "subpass"), INT32_MAX);
    struct fossil_node subpass = {cJSON_GetArrayItem(fossil_member(pass, "subpasses").json, index),
                                  pass.what};
    if (!subpass.json)
        fossil_refuse_field(&reader->json, pipeline, "subpass");
    /* The first form of render pass has the masks in an extension. */
    const cJSON *mask = cJSON_GetArrayItem(
        fossil_member(fossil_extension(pass, STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW), "viewMasks")
            .json,
        index);
    if (!mask)
        return number_or_zero(reader, subpass, "viewMask");
    if (!(cJSON_GetNumberValue(mask) >= 0 && mask->valuedouble <= UINT32_MAX))
        fossil_refuse_field(&reader->json, pass, "viewMasks");
    return (uint32_t)mask->valuedouble;
}

/* Dynamic state is set at each draw, so the pipeline's value for it is ignored. */
static bool is_dynamic(struct fossil_node pipeline, uint32_t state)
{
    FOSSIL_EACH(item, fossil_member(fossil_member(pipeline, "dynamicState"), "dynamicState"))
        if (cJSON_GetNumberValue(item.json) == state)
            return true;
    return false;
}

/* Vulkan asks for minSampleShading * rasterizationSamples invocations for each pixel. The hardware
 * has one for the pixel, or one for each sample. */
static bool shades_samples(struct fossil_reader *json, struct fossil_node pipeline)
{
    enum { MOST_SAMPLES = 16 };
    struct fossil_node state = fossil_member(pipeline, "multisampleState");
    if (!cJSON_IsObject(state.json) || !fossil_number(json, state, "sampleShadingEnable"))
        return false;
    const cJSON *fraction = fossil_member(state, "minSampleShading").json;
    if (!cJSON_IsNumber(fraction))
        fossil_refuse_field(json, state, "minSampleShading");
    uint32_t samples = is_dynamic(pipeline, DYNAMIC_STATE_RASTERIZATION_SAMPLES)
                           ? MOST_SAMPLES
                           : fossil_number(json, state, "rasterizationSamples");
    return fraction->valuedouble * samples > 1;
}

/* A VkPipelineCreateFlags2CreateInfo takes the place of the pipeline's own flags. */
static bool is_library(struct fossil_node pipeline)
{
    struct fossil_node newer = fossil_extension(pipeline, STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2);
    double value = cJSON_GetNumberValue(fossil_member(newer.json ? newer : pipeline, "flags").json);
    return value >= 0 && value < 0x1p64 && (uint64_t)value & PIPELINE_CREATE_LIBRARY_BIT;
}

/* Calls `visit` for a graphics pipeline, and for each library that it links at any depth. */
static void visit_parts(struct reader *reader, struct fossil_node pipeline,
                        void (*visit)(struct reader *, struct fossil_node))
{
    if (reader->part_count++ > LIMIT_PIPELINE_PARTS)
        refuse(reader->json.arena, "%s links more than the limit of %d libraries", pipeline.what,
               LIMIT_PIPELINE_PARTS);
    visit(reader, pipeline);
    FOSSIL_EACH(extension, fossil_member(pipeline, "pNext"))
        FOSSIL_EACH(library, fossil_member(extension, "libraries"))
            visit_parts(reader, follow(reader, library, TAG_GRAPHICS_PIPELINE), visit);
}

static void read_graphics_part(struct reader *reader, struct fossil_node pipeline)
{
    struct input_program *program = reader->program;
    bool had_tessellation = reader->modules[STAGE_TESS_CONTROL].record;
    struct fossil_node stages = fossil_member(pipeline, "stages");
    FOSSIL_EACH(stage, stages)
        read_stage(reader, pipeline, stage);

    /* State counts only in the part that has the shaders for it. */
    struct fossil_node tessellation = fossil_member(pipeline, "tessellationState");
    if (reader->modules[STAGE_TESS_CONTROL].record && !had_tessellation &&
        cJSON_IsObject(tessellation.json) &&
        !is_dynamic(pipeline, DYNAMIC_STATE_PATCH_CONTROL_POINTS))
        program->patch_vertices = fossil_number(&reader->json, tessellation, "patchControlPoints");
    program->sample_shading |= shades_samples(&reader->json, pipeline);
    if (fossil_first(stages).json) {
        program->has_view_mask = true;
        program->view_mask |= read_view_mask(reader, pipeline);
        read_layout(reader, pipeline);
    }
}

/* Reads all of a pipeline but the code of its modules. */
static void read_description(struct reader *reader, const char *what)
{
    struct fossil_reader *json = &reader->json;
    if (reader->pipeline.record->tag == TAG_RAY_TRACING_PIPELINE)
        refuse(json->arena, "%s: ray tracing shaders are not supported", what);
    struct fossil_node pipeline = fossil_parse(json, reader->pipeline);
    struct archive_entry application = fossil_application(reader->pipeline);
    if (application.record)
        reader->robust_by_default = number_or_zero(
            reader, fossil_member(fossil_parse(json, application), "physicalDeviceFeatures"),
            "robustBufferAccess");
    if (reader->pipeline.record->tag == TAG_COMPUTE_PIPELINE) {
        read_stage(reader, pipeline, fossil_member(pipeline, "stage"));
        read_layout(reader, pipeline);
    } else {
        reader->is_library = is_library(pipeline);
        visit_parts(reader, pipeline, read_graphics_part);
    }
    reader->program->bindings = reader->bindings.items;
    reader->program->binding_count = reader->bindings.count;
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
    struct arena *arena = reader->json.arena;
    struct input_program *program = reader->program;
    const char *what = archive_describe(arena, reader->pipeline);
    read_description(reader, what);
    if (!reader->has_stages)
        refuse(arena, "%s has no shaders", what);
    bool has_fragment = reader->modules[STAGE_FRAGMENT].record;
    program->sample_shading &= has_fragment;

    uint64_t hash = 0;
    for (enum stage which = 0; which < STAGE_COUNT; which++) {
        struct archive_entry module = reader->modules[which];
        struct input_stage *stage = &program->stages[which];
        if (!module.record)
            continue;
        fossil_read_module(&reader->json, module, stage);
        hash = hash_stage(stage, hash);
        bool validated = module.record->validated;
        input_accept_module(arena, archive_describe(arena, module), stage, &validated,
                            reader->cache_folder);
        module.record->validated = validated;
        if (!input_has_entry_point(stage, which))
            refuse(arena, "%s: its %s module has no entry point \"%s\"", what, stage_name(which),
                   stage->entry_point);
    }
    /* A library with only one side of the rasteriser must suit any library on the other. */
    program->separate =
        reader->is_library && !(reader->modules[STAGE_VERTEX].record && has_fragment);
    program->source_hash = hash_state(program, hash);
}

struct archive_entry fossil_pipeline(const struct input_file *file, uint32_t index)
{
    const struct fossil *fossil = file->source->format;
    return (struct archive_entry){fossil->archive,
                                  &fossil->archive->records[fossil->pipelines[index]]};
}

static void load_pipeline(struct arena *arena, const struct input_file *file, uint32_t index,
                          const struct input_options *options, struct input_program *program)
{
    struct archive_entry entry = fossil_pipeline(file, index);
    struct reader reader = {{.arena = arena, .archive = entry.archive},
                            entry,
                            program,
                            .cache_folder = options->cache_folder};
    program->vulkan = true;
    const char *refusal = fossil_attempt(&reader.json, read_pipeline, &reader);
    if (refusal)
        refuse(arena, "%s", refusal);
}

static const char *pipeline_suffix(const struct input_file *file, uint32_t index)
{
    struct fossil *fossil = file->source->format;
    const struct archive_record *record = fossil_pipeline(file, index).record;
    snprintf(fossil->suffix, sizeof fossil->suffix,
             record->tag == TAG_UNREADABLE ? ":byte-%" PRIu64 : ":%016" PRIx64, record->hash);
    return fossil->suffix;
}

static void note_stages(struct reader *reader, struct fossil_node pipeline)
{
    reader->has_stages |= fossil_first(fossil_member(pipeline, "stages")).json != NULL;
}

static void survey_pipeline(void *argument)
{
    struct reader *reader = argument;
    struct fossil_node pipeline = fossil_parse(&reader->json, reader->pipeline);
    if ((reader->is_library = is_library(pipeline)))
        visit_parts(reader, pipeline, note_stages);
}

/* Libraries for vertex input and for fragment output hold state and no shader: they are no
 * programs. A pipeline that cannot be read is one, so that loading it gives the reason. So are
 * unreadable bytes, since they may have been a pipeline. */
static bool is_program(struct arena *arena, struct archive_entry entry)
{
    if (entry.record->tag != TAG_GRAPHICS_PIPELINE || entry.record->names_module)
        return entry.record->tag != TAG_APPLICATION_LINK;
    size_t mark = arena->used;
    struct reader reader = {{.arena = arena, .archive = entry.archive}, .pipeline = entry};
    bool readable = !fossil_attempt(&reader.json, survey_pipeline, &reader);
    arena_release(arena, mark);
    return !readable || !reader.is_library || reader.has_stages;
}

/* Gives the number of programs. Which pipelines those are can depend on the siblings too. */
static uint32_t list_programs(struct arena *arena, struct fossil *fossil, uint32_t first)
{
    const struct archive *archive = fossil->archive;
    struct cache_key key = {archive->identity.high, 0};
    for (const struct archive *member = archive; member; member = member->next)
        key.low = XXH3_64bits_withSeed(&member->identity, sizeof member->identity, key.low);
    uint32_t most = archive->record_count - first, count = 0;
    bool is_stored = !archive->bytes.data && most >= STORED_INDEX_LEAST_ENTRIES;
    size_t size;
    if (is_stored && (fossil->pipelines = stored_index_find(arena, key, &size)))
        return (uint32_t)(size / sizeof *fossil->pipelines);

    fossil->pipelines = NEW_UNSET(arena, uint32_t, most);
    for (uint32_t i = first; i < archive->record_count; i++)
        if (is_program(arena, (struct archive_entry){archive, &archive->records[i]}))
            fossil->pipelines[count++] = i;
    if (is_stored)
        stored_index_store(arena, key, fossil->pipelines, count * sizeof *fossil->pipelines);
    return count;
}

void input_open_fossil(struct arena *arena, struct input_file *file, struct input_bytes bytes)
{
    struct fossil *fossil = NEW(arena, struct fossil);
    struct archive *archive = fossil->archive = archive_open(arena, file->path, bytes);
    uint32_t first = archive_first_of(archive, TAG_GRAPHICS_PIPELINE);
    uint32_t links = archive_first_of(archive, TAG_APPLICATION_LINK + 1) -
                     archive_first_of(archive, TAG_APPLICATION_LINK);
    if (first + links < archive->record_count)
        archive_open_siblings(arena, archive);
    else if (!archive_find_siblings(arena, file->path).count)
        refuse(arena, "%s: the archive has no pipelines", file->path);
    file->program_count = list_programs(arena, fossil, first);
    file->source->suffix = pipeline_suffix;
    file->source->format = fossil;
    file->source->load = load_pipeline;
}
