/* Reads and writes the records of the worker protocol. */
#include "harness/workers/records.h"

/* The least that each payload holds. Unknown tags hold anything. */
static const struct layout {
    uint8_t fixed_bytes, texts;
} layouts[UINT8_MAX + 1] = {
    [RECORD_COMPILER] = {0, 1},    [RECORD_RULE] = {0, 1},        [RECORD_BATCH] = {4, 0},
    [RECORD_BEGIN] = {0, 1},       [RECORD_REFUSAL] = {0, 1},     [RECORD_CRASH] = {0, 1},
    [RECORD_TIMEOUT] = {0, 1},     [RECORD_SHADER] = {0, 2},      [RECORD_MEASURE] = {8, 1},
    [RECORD_LABEL] = {0, 2},       [RECORD_CODE] = {8, 0},        [RECORD_ASSEMBLY] = {8, 0},
    [RECORD_IR] = {8, 0},          [RECORD_CHECK] = {12, 1},      [RECORD_ABANDON] = {0, 1},
    [RECORD_SOURCE_HASH] = {8, 0}, [RECORD_ASIDE] = {8, 0},       [RECORD_PROPERTY] = {0, 2},
    [RECORD_BUILD] = {8, 0},       [RECORD_DESCRIPTION] = {4, 3}, [RECORD_COUNT] = {4, 0},
};

static bool fits_layout(const struct record *record)
{
    struct layout layout = layouts[record->tag];
    size_t used = layout.fixed_bytes;
    for (int i = 0; i < layout.texts && used <= record->size; i++)
        used += strnlen(record->payload + used, record->size - used) + 1;
    return used <= record->size;
}

enum record_state record_next(const char *data, size_t size, size_t *offset, struct record *record)
{
    if (size - *offset < RECORD_HEADER_SIZE)
        return RECORD_IS_PARTIAL;
    record->tag = (uint8_t)data[*offset];
    memcpy(&record->size, data + *offset + 1, sizeof record->size);
    record->payload = data + *offset + RECORD_HEADER_SIZE;
    if (record->size > RECORD_SIZE_LIMIT)
        return RECORD_IS_DAMAGED;
    if (size - *offset - RECORD_HEADER_SIZE < record->size)
        return RECORD_IS_PARTIAL;
    if (!fits_layout(record))
        return RECORD_IS_DAMAGED;
    *offset += RECORD_HEADER_SIZE + record->size;
    return RECORD_IS_WHOLE;
}

void record_add(struct buffer *buffer, enum record_tag tag, const void *head, size_t head_size,
                const char *text_or_null)
{
    size_t text_size = text_or_null ? strlen(text_or_null) + 1 : 0;
    uint32_t size = head_size + text_size;
    buffer_add(buffer, &(char){tag}, 1);
    buffer_add(buffer, &size, sizeof size);
    buffer_add(buffer, head, head_size);
    buffer_add(buffer, text_or_null, text_size);
}
