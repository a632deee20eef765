/* Makes a plan from a pipeline of an archive. The tables say which member each key of the JSON
 * fills, and what each struct and value needs. Anything that they lack is refused by name. */
#include "harness/workers/mesa/vulkan/plan.h"
#include "input/input_limits.h"

#include <float.h>
#include <xxhash.h>

enum {
    MOST_UNWRITTEN = 64, /* Elements of an array that Fossilize left out, as it is dynamic. */
    DEEPEST_CHAIN = 16,
};

struct decoder {
    struct plan *plan;
    struct fossil_reader *reader;
    enum archive_tag pipeline_tag; /* That of its libraries too. */
    uint32_t pipeline_count, depth;
    bool is_second_reading; /* Of a render pass, only to check it. */
};

static struct object *add_entry(struct decoder *decoder, struct archive_entry entry);
static void decode_struct(struct decoder *decoder, const struct vulkan_struct *type,
                          struct fossil_node node, char *out);

/* Numbers are little-endian, so the low bytes come first whatever the size. */
static void store(char *out, size_t size, uint64_t value)
{
    memcpy(out, &value, size);
}

static uint64_t load(const char *in, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, in, size);
    return value;
}

static void decode_number(struct decoder *decoder, const struct vulkan_field *field,
                          struct fossil_node node, char *out)
{
    double value =
        cJSON_IsBool(node.json) ? cJSON_IsTrue(node.json) : cJSON_GetNumberValue(node.json);
    if (field->kind == FIELD_FLOAT && cJSON_IsNumber(node.json)) {
        float narrow = (float)MAX(MIN(value, FLT_MAX), -FLT_MAX);
        memcpy(out, &narrow, sizeof narrow);
        return;
    }
    double end = field->size == sizeof(uint64_t) ? 0x1p64 : (double)(1ull << 8 * field->size);
    double start = field->kind == FIELD_SIGNED ? -end / 2 : 0;
    if (!(value >= start && value < start + end))
        fossil_refuse_field(decoder->reader, node, field->key);
    uint64_t number = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    store(out, field->size, number);
    if (field->kind == FIELD_ENUM)
        plan_require_value(decoder->plan, field->values, number);
    if (number)
        plan_require(decoder->plan, field->need, field->key);
}

static void decode_element(struct decoder *decoder, const struct vulkan_field *field,
                           struct fossil_node node, char *out)
{
    if (field->kind == FIELD_STRUCT) {
        decode_struct(decoder, field->type, node, out);
    } else if (field->kind == FIELD_HANDLE) {
        struct archive_entry entry =
            fossil_find(decoder->reader, node,
                        field->tag == TAG_GRAPHICS_PIPELINE ? decoder->pipeline_tag : field->tag);
        if (entry.record)
            plan_refer(decoder->plan, out, add_entry(decoder, entry));
    } else if (field->kind == FIELD_STRING) {
        const char *text = cJSON_GetStringValue(node.json);
        if (!text)
            fossil_refuse_field(decoder->reader, node, field->key);
        memcpy(out, &text, sizeof text);
    } else if (field->kind != FIELD_IGNORED) {
        decode_number(decoder, field, node, out);
    }
}

/* A count may have a key of its own or belong to several arrays, and then all must agree. */
static void set_count(struct decoder *decoder, const struct vulkan_field *field,
                      struct fossil_node node, char *owner, size_t count)
{
    uint64_t stated = load(owner + field->count_offset, field->count_size);
    if (stated && stated != count)
        fossil_refuse_field(decoder->reader, node, field->key);
    store(owner + field->count_offset, field->count_size, count);
}

static void decode_field(struct decoder *decoder, const struct vulkan_field *field,
                         struct fossil_node node, char *owner)
{
    bool is_array = field->length != 1;
    size_t count = is_array ? (size_t)cJSON_GetArraySize(node.json) : 1;
    if (is_array && (!cJSON_IsArray(node.json) || (field->length && count != field->length)))
        fossil_refuse_field(decoder->reader, node, field->key);
    char *out = owner + field->offset;
    if (field->is_pointer) {
        /* A sample mask has no count, and two words are enough for any number of samples. */
        char *elements = count ? arena_zeroed(decoder->plan->arena, count + 1, field->size) : NULL;
        memcpy(out, &elements, sizeof elements);
        out = elements;
    }
    if (field->count_size && count)
        set_count(decoder, field, node, owner, count);
    if (!is_array)
        decode_element(decoder, field, node, out);
    for (struct fossil_node item = fossil_first(node); is_array && out && item.json;
         item.json = item.json->next, out += field->size)
        decode_element(decoder, field, item, out);
}

static void decode_chain(struct decoder *decoder, struct fossil_node links,
                         VkBaseOutStructure *last)
{
    struct arena *arena = decoder->plan->arena;
    if (links.json && !cJSON_IsArray(links.json))
        fossil_refuse_field(decoder->reader, links, "pNext");
    FOSSIL_EACH(link, links) {
        uint32_t number = fossil_number(decoder->reader, link, "sType");
        const struct vulkan_struct *const *type = vulkan_recorded_structs;
        while (*type && (*type)->type != number)
            type++;
        if (number == VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT)
            continue; /* Fossilize names the module that it stands for, or no module at all. */
        if (!*type)
            refuse(arena, "%s: the struct with sType %u is not supported", link.what, number);
        last = last->pNext = arena_zeroed(arena, 1, (*type)->size);
        decode_struct(decoder, *type, link, (char *)last);
    }
}

/* A few structs are written as an array: that of their one array, or else of all their members. */
static void decode_struct_as_array(struct decoder *decoder, const struct vulkan_struct *type,
                                   struct fossil_node node, char *out)
{
    const struct vulkan_field *field = type->fields, *last = &field[type->field_count - 1];
    if (last->length != 1) {
        decode_field(decoder, last, node, out);
        return;
    }
    if ((uint32_t)cJSON_GetArraySize(node.json) != type->field_count)
        fossil_refuse_field(decoder->reader, node, type->name);
    FOSSIL_EACH(item, node)
        decode_field(decoder, field++, item, out);
}

static void decode_members(struct decoder *decoder, const struct vulkan_struct *type,
                           struct fossil_node node, char *out)
{
    struct arena *arena = decoder->plan->arena;
    for (const cJSON *member = node.json->child; member; member = member->next) {
        bool known = type->has_type &&
                     (!strcmp(member->string, "sType") || !strcmp(member->string, "pNext"));
        for (uint32_t i = 0; i < type->field_count && !known; i++)
            known = !strcmp(member->string, type->fields[i].key);
        if (!known)
            refuse(arena, "%s: the member \"%s\" of %s is not supported", node.what, member->string,
                   type->name);
    }
    /* In the order of the struct, in which a count comes before its arrays. */
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct vulkan_field *field = &type->fields[i];
        struct fossil_node member = fossil_member(node, field->key);
        if (member.json && field->kind == FIELD_BYTES) {
            struct input_bytes bytes = fossil_base64(decoder->reader, node, field->key);
            set_count(decoder, field, node, out, bytes.size);
            memcpy(out + field->offset, &bytes.data, sizeof bytes.data);
        } else if (member.json) {
            decode_field(decoder, field, member, out);
        }
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct vulkan_field *field = &type->fields[i];
        uint64_t count = load(out + field->count_offset, field->count_size);
        if (!count || field->may_be_null || load(out + field->offset, sizeof(void *)))
            continue;
        if (count > MOST_UNWRITTEN || field->kind == FIELD_HANDLE ||
            (field->type && field->type->has_type))
            fossil_refuse_field(decoder->reader, node, field->key);
        store(out + field->offset, sizeof(void *),
              (uintptr_t)arena_zeroed(arena, count, field->size));
    }
}

static void decode_struct(struct decoder *decoder, const struct vulkan_struct *type,
                          struct fossil_node node, char *out)
{
    if (!decoder->is_second_reading)
        plan_require(decoder->plan, type->need, type->name);
    if (cJSON_IsArray(node.json) && !type->has_type) {
        decode_struct_as_array(decoder, type, node, out);
        return;
    }
    if (!cJSON_IsObject(node.json))
        fossil_refuse_field(decoder->reader, node, type->name);
    decode_members(decoder, type, node, out);
    if (!type->has_type)
        return;
    ((VkBaseOutStructure *)out)->sType = type->type;
    if (decoder->depth++ > DEEPEST_CHAIN + LIMIT_PIPELINE_PARTS)
        fossil_refuse_field(decoder->reader, node, "pNext");
    decode_chain(decoder, fossil_member(node, "pNext"), (VkBaseOutStructure *)out);
    decoder->depth--;
}

static void *decode_new(struct decoder *decoder, const struct vulkan_struct *type,
                        struct fossil_node node)
{
    char *info = arena_zeroed(decoder->plan->arena, 1, type->size);
    decode_struct(decoder, type, node, info);
    return info;
}

/* The keys of the first form of render pass are among those of the second. */
static struct object *add_render_pass(struct decoder *decoder, struct fossil_node node)
{
    bool is_first_form =
        !fossil_member(fossil_first(fossil_member(node, "subpasses")), "viewMask").json;
    void *first = is_first_form ? decode_new(decoder, &vulkan_VkRenderPassCreateInfo, node) : NULL;
    decoder->is_second_reading = is_first_form;
    void *second = decode_new(decoder, &vulkan_VkRenderPassCreateInfo2, node);
    decoder->is_second_reading = false;
    struct object *object =
        plan_add(decoder->plan, TAG_RENDER_PASS, node.what, first ? first : second);
    object->pass = second;
    return object;
}

static struct object *add_module(struct decoder *decoder, struct archive_entry entry)
{
    struct input_stage code = {0};
    fossil_read_module(decoder->reader, entry, &code);
    bool validated = entry.record->validated;
    struct object *object = plan_add_module(
        decoder->plan, archive_describe(decoder->plan->arena, entry), code, &validated);
    entry.record->validated = validated;
    return object;
}

static struct object *add_entry(struct decoder *decoder, struct archive_entry entry)
{
    static const struct vulkan_struct *const types[TAG_UNREADABLE] = {
        [TAG_SAMPLER] = &vulkan_VkSamplerCreateInfo,
        [TAG_SET_LAYOUT] = &vulkan_VkDescriptorSetLayoutCreateInfo,
        [TAG_PIPELINE_LAYOUT] = &vulkan_VkPipelineLayoutCreateInfo,
        [TAG_GRAPHICS_PIPELINE] = &vulkan_VkGraphicsPipelineCreateInfo,
        [TAG_COMPUTE_PIPELINE] = &vulkan_VkComputePipelineCreateInfo,
        [TAG_RAY_TRACING_PIPELINE] = &vulkan_VkRayTracingPipelineCreateInfoKHR,
    };
    struct plan *plan = decoder->plan;
    enum archive_tag tag = entry.record->tag;
    for (uint32_t i = 0; i < plan->objects.count; i++)
        if (plan->objects.items[i]->tag == tag &&
            plan->objects.items[i]->hash == entry.record->hash)
            return plan->objects.items[i];
    /* A ray tracing pipeline may link thousands, so for it only the depth has a limit. */
    if (tag == TAG_GRAPHICS_PIPELINE || tag == TAG_RAY_TRACING_PIPELINE)
        if (decoder->pipeline_count++ > LIMIT_PIPELINE_PARTS)
            refuse(plan->arena, "%s links more than the limit of %d libraries", plan->what,
                   LIMIT_PIPELINE_PARTS);

    struct object *object;
    if (tag == TAG_SHADER_MODULE) {
        object = add_module(decoder, entry);
    } else {
        struct fossil_node node = fossil_parse(decoder->reader, entry);
        object = tag == TAG_RENDER_PASS
                     ? add_render_pass(decoder, node)
                     : plan_add(plan, tag, node.what, decode_new(decoder, types[tag], node));
    }
    decoder->pipeline_count -= tag == TAG_RAY_TRACING_PIPELINE;
    object->hash = entry.record->hash;
    return object;
}

static void add_features(struct decoder *decoder, struct fossil_node features)
{
    struct plan *plan = decoder->plan;
    for (const cJSON *member = cJSON_IsObject(features.json) ? features.json->child : NULL; member;
         member = member->next) {
        if (!strcmp(member->string, "sType") || !strcmp(member->string, "pNext"))
            continue;
        *APPEND(plan->arena, plan->application.features) = (struct recorded_feature){
            member->string, fossil_number(decoder->reader, features, member->string)};
    }
}

static void read_application(struct decoder *decoder, struct archive_entry entry)
{
    struct plan *plan = decoder->plan;
    struct fossil_node document = fossil_parse(decoder->reader, entry);
    struct fossil_node info = fossil_member(document, "applicationInfo");
    if (info.json)
        decode_struct(decoder, &vulkan_VkApplicationInfo, info, (char *)&plan->application.info);
    struct fossil_node features = fossil_member(document, "physicalDeviceFeatures");
    add_features(decoder, features);
    FOSSIL_EACH(link, fossil_member(features, "pNext"))
        /* NVIDIA's mesh shaders are never enabled, and their features have the names of EXT's. */
        if (fossil_number(decoder->reader, link, "sType") !=
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_NV)
            add_features(decoder, link);
    /* Not the entry's own hash, which tools that write archives need not derive from this. */
    struct input_bytes text = archive_payload(plan->arena, entry);
    plan->application.hash = XXH3_64bits(text.data, text.size);
}

/* A feature that the GPU lacks stops only the pipelines that use it. All use robustness. */
static void require_features(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->application.features.count; i++) {
        const struct recorded_feature *feature = &plan->application.features.items[i];
        if (!feature->enabled)
            continue;
        if (!strncmp(feature->name, "robust", strlen("robust")) ||
            device_find_offer(plan->device, feature->name))
            plan_require(plan, feature->name, "its application's features");
        else if (!device_knows_feature(feature->name))
            refuse(plan->arena, "%s: its application's feature %s is not supported", plan->what,
                   feature->name);
    }
}

void plan_recorded_pipeline(struct plan *plan, struct fossil_reader *reader,
                            struct archive_entry pipeline)
{
    struct decoder decoder = {plan, reader, .pipeline_tag = pipeline.record->tag};
    struct archive_entry application = fossil_application(pipeline);
    if (application.record)
        read_application(&decoder, application);
    plan->device = device_get(plan->arena, plan->pool, &plan->application, 0);
    require_features(plan);
    plan->reported = VK_SHADER_STAGE_ALL;
    plan->source_hash = pipeline.record->hash;
    add_entry(&decoder, pipeline);
    plan_specialize_pipelines(plan);
}
