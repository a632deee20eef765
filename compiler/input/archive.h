/* The container of a Fossilize .foz file: a run of entries, each named by a tag and a hash. */
#ifndef INPUT_ARCHIVE_H
#define INPUT_ARCHIVE_H

#include "input/source.h"

enum archive_tag {
    TAG_SHADER_MODULE = 4,
    TAG_GRAPHICS_PIPELINE = 6,
    TAG_COMPUTE_PIPELINE = 7,
    TAG_RAY_TRACING_PIPELINE = 9,
    TAG_UNREADABLE = 0x7fffffff, /* Not Fossilize's: damaged bytes. The hash is their offset. */
};

struct archive_entry {
    uint64_t tag, hash;
    size_t offset; /* Of its header. */
    const struct archive *archive;
    bool cut_short;
    bool validated; /* For the reader of modules. */
};

struct archive {
    const char *path;
    struct input_bytes bytes;
    LIST(struct archive_entry) entries; /* Sorted by tag and hash, with no repeats. */
    struct archive *next;               /* A sibling, once archive_open_siblings has run. */
};

/* Finds the entries. Only a file that is no archive at all is refused. */
struct archive *archive_open(struct arena *arena, const char *path, struct input_bytes bytes);

/* Looks in the archive, then in its open siblings. A whole entry goes before one that is cut short,
 * since Fossilize drops that and writes it again to the next archive. */
struct archive_entry *archive_find(const struct archive *archive, uint64_t tag, uint64_t hash);

/* For messages: "FILE: shader module 00c4e1a97b3d5f20". */
const char *archive_describe(struct arena *arena, const struct archive_entry *entry);

/* The payload, checked and unpacked, with a NUL after it. Refuses a damaged one by name. */
struct input_bytes archive_payload(struct arena *arena, const struct archive_entry *entry);

struct archive_paths {
    const char **items;
    uint32_t count, capacity;
};

/* The other archives named NAME.foz or NAME.N.foz in the folder of one of these, sorted. */
struct archive_paths archive_find_siblings(struct arena *arena, const char *path);

/* Opens the siblings of a NAME.N.foz. Gives the reason against the first that fails, or NULL. */
const char *archive_open_siblings(struct arena *arena, struct archive *archive);

#endif
