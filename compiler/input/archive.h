/* The container of a Fossilize .foz file: a run of entries, each named by a tag and a hash. */
#ifndef INPUT_ARCHIVE_H
#define INPUT_ARCHIVE_H

#include "input/source.h"

enum archive_tag {
    TAG_SHADER_MODULE = 4,
    TAG_GRAPHICS_PIPELINE = 6,
    TAG_COMPUTE_PIPELINE = 7,
    TAG_RAY_TRACING_PIPELINE = 9,
    TAG_UNREADABLE = 0x7fffffff, /* Ours: bytes that are no entry. The hash is their offset. */
};

struct archive_entry {
    uint64_t tag, hash;
    size_t offset; /* Of its header. */
    bool cut_short;
    bool validated; /* For the reader of modules. */
};

struct archive {
    const char *path;
    struct bytes bytes;
    LIST(struct archive_entry) entries; /* Sorted by tag and hash, with no repeats. */
};

/* Finds the entries. Only a file that is no archive at all is refused. */
struct archive *archive_open(struct arena *arena, const char *path, struct bytes bytes);

struct archive_entry *archive_find(const struct archive *archive, uint64_t tag, uint64_t hash);

/* For messages: "FILE: shader module 00c4e1a97b3d5f20". */
const char *archive_describe(struct arena *arena, const struct archive *archive,
                             const struct archive_entry *entry);

/* The payload, checked and unpacked, with a NUL after it. Refuses a damaged one by name. */
struct bytes archive_payload(struct arena *arena, const struct archive *archive,
                             const struct archive_entry *entry);

#endif
