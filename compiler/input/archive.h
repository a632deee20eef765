/* The container of a Fossilize .foz file: a run of entries, each named by a tag and a hash. Only an
 * index is held in memory. A payload is read when it is asked for, and no file stays open. */
#ifndef INPUT_ARCHIVE_H
#define INPUT_ARCHIVE_H

#include "input/cache.h"

enum archive_tag {
    TAG_APPLICATION = 0,
    TAG_SAMPLER = 1,
    TAG_SET_LAYOUT = 2,
    TAG_PIPELINE_LAYOUT = 3,
    TAG_SHADER_MODULE = 4,
    TAG_RENDER_PASS = 5,
    TAG_GRAPHICS_PIPELINE = 6,
    TAG_COMPUTE_PIPELINE = 7,
    TAG_APPLICATION_LINK = 8, /* Indexed only in an archive of several applications. */
    TAG_RAY_TRACING_PIPELINE = 9,
    TAG_UNREADABLE = 10, /* In the index only: damaged bytes. The hash is their offset. */
};

struct archive_record {
    uint64_t hash;
    uint64_t offset : 55; /* Of its header. */
    uint64_t tag : 6;
    uint64_t cut_short : 1;
    uint64_t names_module : 1; /* A graphics pipeline was seen to; one without this still may. */
    uint64_t validated : 1;    /* For the reader of modules. */
};

struct archive {
    const char *path;
    struct input_bytes bytes;       /* `data` is NULL for an archive in a file. */
    struct cache_key identity;      /* Changes whenever the file does. */
    struct archive_record *records; /* Sorted by tag and hash, with no repeats. */
    uint32_t record_count;
    struct archive *next;       /* A sibling, once archive_open_siblings has run. */
    const char *unread_sibling; /* Why one of those could not be opened. */
};

/* All zeros stands for none. */
struct archive_entry {
    const struct archive *archive;
    struct archive_record *record;
};

/* Finds the entries in `bytes`, or in the file if their `data` is NULL. Only a file that is no
 * archive at all is refused. */
struct archive *archive_open(struct arena *arena, const char *path, struct input_bytes bytes);

/* The number of records before the first with this tag or a higher one. */
uint32_t archive_first_of(const struct archive *archive, enum archive_tag tag);

/* Looks in the archive, then in its open siblings. A whole entry goes before one that is cut short,
 * since Fossilize drops that and writes it again to the next archive. */
struct archive_entry archive_find(const struct archive *archive, enum archive_tag tag,
                                  uint64_t hash);

/* For messages: "shader module". */
const char *archive_tag_name(enum archive_tag tag);

/* For messages: "FILE: shader module 00c4e1a97b3d5f20". */
const char *archive_describe(struct arena *arena, struct archive_entry entry);

/* The payload, checked and unpacked, with a NUL after it. Refuses a damaged one by name. */
struct input_bytes archive_payload(struct arena *arena, struct archive_entry entry);

struct archive_paths {
    const char **items;
    uint32_t count, capacity;
};

/* The other archives named NAME.foz or NAME.N.foz in the folder of one of these, sorted. */
struct archive_paths archive_find_siblings(struct arena *arena, const char *path);

/* Opens the siblings of a NAME.N.foz. */
void archive_open_siblings(struct arena *arena, struct archive *archive);

#endif
