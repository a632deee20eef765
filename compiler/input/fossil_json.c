#include "input/fossil_json.h"

#include <inttypes.h>
#include <resolv.h>
#include <stdlib.h>

struct fossil_node fossil_member(struct fossil_node node, const char *key)
{
    return (struct fossil_node){cJSON_GetObjectItemCaseSensitive(node.json, key), node.what};
}

_Noreturn void fossil_refuse_field(struct fossil_reader *reader, struct fossil_node node,
                                   const char *key)
{
    refuse(reader->arena, "%s is damaged: \"%s\" is missing or wrong", node.what, key);
}

uint32_t fossil_number(struct fossil_reader *reader, struct fossil_node node, const char *key)
{
    double value = cJSON_GetNumberValue(fossil_member(node, key).json);
    if (!(value >= 0 && value <= UINT32_MAX))
        fossil_refuse_field(reader, node, key);
    return (uint32_t)value;
}

const char *fossil_string(struct fossil_reader *reader, struct fossil_node node, const char *key)
{
    const char *value = cJSON_GetStringValue(fossil_member(node, key).json);
    if (!value)
        fossil_refuse_field(reader, node, key);
    return value;
}

struct input_bytes fossil_base64(struct fossil_reader *reader, struct fossil_node node,
                                 const char *key)
{
    const char *text = fossil_string(reader, node, key);
    size_t room = strlen(text) + 1;
    unsigned char *data = NEW_UNSET(reader->arena, unsigned char, room);
    int size = b64_pton(text, data, room);
    if (size < 0)
        fossil_refuse_field(reader, node, key);
    return (struct input_bytes){(const char *)data, (size_t)size};
}

struct fossil_node fossil_first(struct fossil_node array)
{
    return (struct fossil_node){cJSON_IsArray(array.json) ? array.json->child : NULL, array.what};
}

struct fossil_node fossil_extension(struct fossil_node node, uint32_t type)
{
    FOSSIL_EACH(extension, fossil_member(node, "pNext"))
        if (cJSON_GetNumberValue(fossil_member(extension, "sType").json) == type)
            return extension;
    return (struct fossil_node){NULL, node.what};
}

const char *fossil_attempt(struct fossil_reader *reader, void (*read)(void *), void *argument)
{
    const char *refusal = arena_attempt(reader->arena, read, argument);
    for (uint32_t i = 0; i < reader->documents.count; i++)
        cJSON_Delete(reader->documents.items[i]);
    reader->documents.count = 0;
    return refusal;
}

/* An entry's JSON is {"version": 6, GROUP: {HASH: object}}. */
static struct fossil_node parse_payload(struct fossil_reader *reader, struct archive_entry entry,
                                        struct input_bytes payload)
{
    static const char *const groups[TAG_UNREADABLE] = {
        [TAG_SAMPLER] = "samplers",
        [TAG_SET_LAYOUT] = "setLayouts",
        [TAG_PIPELINE_LAYOUT] = "pipelineLayouts",
        [TAG_SHADER_MODULE] = "shaderModules",
        [TAG_RENDER_PASS] = "renderPasses",
        [TAG_GRAPHICS_PIPELINE] = "graphicsPipelines",
        [TAG_COMPUTE_PIPELINE] = "computePipelines",
        [TAG_RAY_TRACING_PIPELINE] = "raytracingPipelines",
    };
    const char *what = archive_describe(reader->arena, entry), *group = groups[entry.record->tag];
    cJSON **slot = APPEND(reader->arena, reader->documents);
    *slot = cJSON_Parse(payload.data);
    struct fossil_node document = {*slot, what};
    if (!document.json)
        refuse(reader->arena, "%s is damaged: it is not JSON", what);
    if (!group)
        return document;
    if (entry.record->tag == TAG_RENDER_PASS && fossil_member(document, "renderPasses2").json)
        group = "renderPasses2";
    struct fossil_node objects = fossil_member(document, group);
    if (!cJSON_IsObject(objects.json) || !cJSON_IsObject(objects.json->child))
        fossil_refuse_field(reader, objects, group);
    return (struct fossil_node){objects.json->child, what};
}

struct fossil_node fossil_parse(struct fossil_reader *reader, struct archive_entry entry)
{
    return parse_payload(reader, entry, archive_payload(reader->arena, entry));
}

struct archive_entry fossil_find(struct fossil_reader *reader, struct fossil_node reference,
                                 enum archive_tag tag)
{
    const struct archive *archive = reader->archive;
    const char *digits = cJSON_GetStringValue(reference.json);
    char *end = NULL;
    uint64_t hash = digits ? strtoull(digits, &end, 16) : 0;
    if (!digits || *end)
        refuse(reader->arena, "%s is damaged: the hash of a %s is missing or wrong", reference.what,
               archive_tag_name(tag));
    if (!hash)
        return (struct archive_entry){0};
    struct archive_entry entry = archive_find(archive, tag, hash);
    if (!entry.record)
        refuse(reader->arena, "%s needs %s %016" PRIx64 ", which is not in the archive%s%s%s",
               reference.what,
               tag >= TAG_GRAPHICS_PIPELINE ? "pipeline library" : archive_tag_name(tag), hash,
               archive->next ? " or in those beside it" : "", archive->unread_sibling ? "; " : "",
               archive->unread_sibling ? archive->unread_sibling : "");
    return entry;
}

/* Fossilize names a link by an FNV-1 hash, over 32-bit words, of the two entries that it joins. */
static uint64_t link_hash(uint64_t application, const struct archive_record *pipeline)
{
    const uint32_t words[] = {(uint32_t)application, (uint32_t)(application >> 32), pipeline->tag,
                              (uint32_t)pipeline->hash, (uint32_t)(pipeline->hash >> 32)};
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        hash = hash * 0x100000001b3 ^ words[i];
    return hash;
}

struct archive_entry fossil_application(struct archive_entry pipeline)
{
    for (const struct archive *archive = pipeline.archive; archive; archive = archive->next) {
        uint32_t count = archive_first_of(archive, TAG_APPLICATION + 1);
        for (uint32_t i = 1; i < count; i++)
            if (archive_find(pipeline.archive, TAG_APPLICATION_LINK,
                             link_hash(archive->records[i].hash, pipeline.record))
                    .record)
                return (struct archive_entry){archive, &archive->records[i]};
        if (count)
            return (struct archive_entry){archive, archive->records};
    }
    return (struct archive_entry){0};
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

void fossil_read_module(struct fossil_reader *reader, struct archive_entry entry,
                        struct input_stage *stage)
{
    struct input_bytes payload = archive_payload(reader->arena, entry);
    struct fossil_node module = parse_payload(reader, entry, payload);
    if (fossil_member(module, "varintSize").json) {
        size_t start = strlen(payload.data) + 1 + fossil_number(reader, module, "varintOffset");
        size_t size = fossil_number(reader, module, "varintSize");
        stage->word_count = fossil_number(reader, module, "codeSize") / sizeof(uint32_t);
        if (start + size > payload.size || stage->word_count > size)
            fossil_refuse_field(reader, module, "varintSize");
        uint32_t *words = NEW_UNSET(reader->arena, uint32_t, stage->word_count);
        if (!decode_words((const unsigned char *)payload.data + start, size, words,
                          stage->word_count))
            fossil_refuse_field(reader, module, "codeSize");
        stage->words = words;
    } else {
        struct input_bytes code = fossil_base64(reader, module, "code");
        stage->words = (const uint32_t *)code.data;
        stage->word_count = (uint32_t)(code.size / sizeof(uint32_t));
    }
}
