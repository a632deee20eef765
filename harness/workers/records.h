/* Reads and writes the records of the worker protocol. A worker is not trusted to be in good
 * order: a record is checked once, as it arrives, and after that its fields can simply be used. */
#ifndef HARNESS_WORKERS_RECORDS_H
#define HARNESS_WORKERS_RECORDS_H

#include "harness/system/buffer.h"
#include "harness/workers/protocol.h"

#include <string.h>

struct record {
    enum record_tag tag;
    const char *payload;
    uint32_t size;
};

enum record_state { RECORD_IS_WHOLE, RECORD_IS_PARTIAL, RECORD_IS_DAMAGED };

/* Looks at the record that starts at `*offset`, and moves past it if it is whole. */
enum record_state record_next(const char *data, size_t size, size_t *offset, struct record *record);

void record_add(struct buffer *buffer, enum record_tag tag, const void *head, size_t head_size,
                const char *text_or_null);

static inline uint32_t record_u32(const struct record *record, size_t index)
{
    uint32_t value;
    memcpy(&value, record->payload + index * sizeof value, sizeof value);
    return value;
}

static inline int64_t record_hash(const struct record *record)
{
    int64_t value;
    memcpy(&value, record->payload, sizeof value);
    return value;
}

static inline const char *record_second_text(const struct record *record)
{
    return record->payload + strlen(record->payload) + 1;
}

#endif
