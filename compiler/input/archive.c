/* An archive has no index, so each header's size leads to the next. Where that chain breaks, the
 * search goes on at the next bytes that look like a header, and only the entries between are lost.
 */
#include "input/archive.h"

#include "input/input_limits.h"
#include "input/stored_index.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

enum { FILE_HEADER_SIZE = 16, OLDEST_VERSION = 5, NEWEST_VERSION = 6 };
enum { STORED = 1, DEFLATED = 2 };
enum {
    INDEX_FORMAT = 2, /* Raise it when a stored index would mean something else. */
    WINDOW_SIZE = 1 << 15,
    RECORDS_AT_ONCE = 256,
    MOST_FOR_QSORT = 1 << 16,
};

static const char magic[FILE_HEADER_SIZE - 1] = "\x81"
                                                "FOSSILIZEDB";

struct header {
    char padding[8], tag[16], hash[16];
    uint32_t stored_size, format, checksum, size;
};

/* An archive while its file is open. */
struct reading {
    struct arena *arena;
    const struct archive *archive;
    int descriptor;
    size_t size;
    char *window; /* What was last read. */
    size_t window_size, window_start, window_end;
};

static void read_at(struct reading *reading, size_t offset, void *out, size_t size)
{
    const struct archive *archive = reading->archive;
    if (archive->bytes.data) {
        memcpy(out, archive->bytes.data + offset, size);
        return;
    }
    for (ssize_t count; size; size -= (size_t)count, offset += (size_t)count) {
        count = pread(reading->descriptor, out, size, (off_t)offset);
        if (count <= 0)
            refuse(reading->arena, "%s: %s", archive->path,
                   count ? strerror(errno) : "the file has changed since it was opened");
        out = (char *)out + count;
    }
}

/* Calls `work` with a struct that begins with `reading`, and closes the file come what may. */
static void with_open_file(struct reading *reading, void (*work)(void *))
{
    const struct archive *archive = reading->archive;
    reading->size = archive->bytes.size;
    if (archive->bytes.data) {
        work(reading);
        return;
    }
    reading->descriptor = open(archive->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (reading->descriptor < 0)
        refuse(reading->arena, "%s: %s", archive->path, strerror(errno));
    const char *failure = arena_attempt(reading->arena, work, reading);
    close(reading->descriptor);
    if (failure)
        refuse(reading->arena, "%s", failure);
}

/* Bytes that must fit both in the archive and in the window. */
static const char *peek(struct reading *reading, size_t offset, size_t count)
{
    if (offset < reading->window_start || offset + count > reading->window_end) {
        size_t size = MIN(reading->window_size, reading->size - offset);
        read_at(reading, offset, reading->window, size);
        reading->window_start = offset;
        reading->window_end = offset + size;
    }
    return reading->window + (offset - reading->window_start);
}

static struct header header_at(struct reading *reading, size_t offset)
{
    struct header header;
    memcpy(&header, peek(reading, offset, sizeof header), sizeof header);
    header.stored_size = le32toh(header.stored_size);
    header.format = le32toh(header.format);
    header.checksum = le32toh(header.checksum);
    header.size = le32toh(header.size);
    return header;
}

static uint64_t parse_digits(const char digits[static 16])
{
    char text[17] = {0};
    return strtoull(memcpy(text, digits, 16), NULL, 16);
}

static bool has_name(struct reading *reading, size_t offset)
{
    if (reading->size - offset < sizeof(struct header))
        return false;
    const char *name = peek(reading, offset, sizeof(struct header));
    for (size_t i = 0; i < offsetof(struct header, stored_size); i++)
        if (!isxdigit((unsigned char)name[i]))
            return false;
    return true;
}

/* The first header in [offset, end), or `end`. */
static size_t find_header(struct reading *reading, size_t offset, size_t end)
{
    for (; offset < end; offset++) {
        uint32_t format = has_name(reading, offset) ? header_at(reading, offset).format : 0;
        if (format == STORED || format == DEFLATED)
            break;
    }
    return offset;
}

static int compare_names(const void *left, const void *right)
{
    const struct archive_record *a = left, *b = right;
    if (a->tag != b->tag)
        return a->tag < b->tag ? -1 : 1;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static int compare_names_and_offsets(const void *left, const void *right)
{
    const struct archive_record *a = left, *b = right;
    int order = compare_names(a, b);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

/* The C library's qsort takes as much memory again, so it gets only parts of a large index. */
static void sort_records(struct archive_record *records, size_t count)
{
    while (count > MOST_FOR_QSORT) {
        const struct archive_record pivot = records[XXH3_64bits(&count, sizeof count) % count];
        size_t below = 0;
        for (size_t i = 0; i < count; i++)
            if (compare_names_and_offsets(&records[i], &pivot) <= 0) {
                struct archive_record moved = records[i];
                records[i] = records[below];
                records[below++] = moved;
            }
        sort_records(records + below, count - below);
        count = below;
    }
    if (count)
        qsort(records, count, sizeof *records, compare_names_and_offsets);
}

struct scan {
    struct reading reading;
    struct archive *archive;
    size_t mark; /* Of the arena, where the records begin. */
    size_t entry_count;
    bool keeps_links;
};

/* The records are the arena's last allocation, so they grow in place. */
static void add_record(struct scan *scan, enum archive_tag tag, uint64_t hash, size_t offset,
                       bool cut_short)
{
    struct archive *archive = scan->archive;
    struct arena *arena = scan->reading.arena;
    if (archive->record_count % RECORDS_AT_ONCE == 0) {
        size_t size = ((size_t)archive->record_count + RECORDS_AT_ONCE) * sizeof *archive->records;
        if (size > (arena->limit - scan->mark) / 4 * 3)
            refuse(arena, "%s: the archive has more than the limit of %u entries", archive->path,
                   archive->record_count);
        arena->used = scan->mark;
        archive->records = arena_allocate(arena, size, 1);
    }
    archive->records[archive->record_count++] =
        (struct archive_record){hash, offset, tag, .cut_short = cut_short};
}

/* Nearly every pipeline names a module. Seeing that while the file is read in order spares the
 * reader of pipelines a second pass, at random, to find those that hold only state. */
static bool names_module(struct reading *reading, struct header header, size_t offset)
{
    if (header.stored_size > reading->window_size)
        return false;
    const void *text = peek(reading, offset, header.stored_size);
    Bytef unpacked[WINDOW_SIZE];
    uLongf size = header.stored_size;
    if (header.format == DEFLATED) {
        size = sizeof unpacked;
        if (uncompress(unpacked, &size, text, header.stored_size) != Z_OK)
            return false;
        text = unpacked;
    }
    return memmem(text, size, "\"module\"", strlen("\"module\""));
}

/* Adds the entry at `offset` and returns where the next begins. */
static size_t add_entry(struct scan *scan, size_t offset)
{
    struct reading *reading = &scan->reading;
    if (!has_name(reading, offset)) {
        add_record(scan, TAG_UNREADABLE, offset, offset,
                   reading->size - offset < sizeof(struct header));
        return find_header(reading, offset + 1, reading->size);
    }
    struct header header = header_at(reading, offset);
    size_t payload = offset + sizeof header;
    uint64_t tag = parse_digits(header.tag);
    bool cut_short = header.stored_size > reading->size - payload;
    if (tag < TAG_UNREADABLE && (tag != TAG_APPLICATION_LINK || scan->keeps_links))
        add_record(scan, (enum archive_tag)tag, parse_digits(header.hash), offset, cut_short);
    if (tag == TAG_GRAPHICS_PIPELINE && !cut_short)
        scan->archive->records[scan->archive->record_count - 1].names_module =
            names_module(reading, header, payload);
    size_t end = cut_short ? reading->size : payload + header.stored_size;
    if (!cut_short && (end == reading->size || has_name(reading, end)))
        return end;
    /* Either this size or the next header is damaged. If it is the size, the payload may hold
     * further entries. */
    size_t next = find_header(reading, payload, end);
    if (cut_short && tag != TAG_GRAPHICS_PIPELINE && tag != TAG_COMPUTE_PIPELINE &&
        tag != TAG_RAY_TRACING_PIPELINE && next == reading->size)
        add_record(scan, TAG_UNREADABLE, offset, offset, true);
    return next;
}

static void index_entries(struct scan *scan)
{
    struct archive *archive = scan->archive;
    archive->record_count = 0;
    for (size_t offset = FILE_HEADER_SIZE; offset < scan->reading.size; scan->entry_count++)
        offset = add_entry(scan, offset);

    /* Of entries with one name, the first counts. */
    struct archive_record *records = archive->records;
    sort_records(records, archive->record_count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < archive->record_count; i++)
        if (!kept || compare_names(&records[i], &records[kept - 1]))
            records[kept++] = records[i];
    archive->record_count = kept;
}

static void identify_file(struct scan *scan)
{
    struct stat status;
    if (fstat(scan->reading.descriptor, &status) || !S_ISREG(status.st_mode))
        refuse(scan->reading.arena, "%s: not a regular file", scan->archive->path);
    const int64_t facts[] = {INDEX_FORMAT,          (int64_t)status.st_dev, (int64_t)status.st_ino,
                             status.st_size,        status.st_mtim.tv_sec,  status.st_mtim.tv_nsec,
                             status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    XXH128_hash_t hash = XXH3_128bits(facts, sizeof facts);
    scan->archive->identity = (struct cache_key){hash.high64, hash.low64};
    scan->archive->bytes.size = scan->reading.size = (size_t)status.st_size;
}

static void scan_archive(void *argument)
{
    struct scan *scan = argument;
    struct arena *arena = scan->reading.arena;
    struct archive *archive = scan->archive;
    bool in_file = !archive->bytes.data;
    if (in_file)
        identify_file(scan);
    unsigned char start[FILE_HEADER_SIZE] = {0};
    if (archive->bytes.size >= sizeof start)
        read_at(&scan->reading, 0, start, sizeof start);
    if (memcmp(start, magic, sizeof magic) != 0)
        refuse(arena, "%s: not a Fossilize archive", archive->path);
    int version = start[sizeof magic];
    if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        refuse(arena, "%s: the archive has version %d; only %d and %d are supported", archive->path,
               version, OLDEST_VERSION, NEWEST_VERSION);

    size_t size;
    if (in_file && (archive->records = stored_index_find(arena, archive->identity, &size))) {
        archive->record_count = (uint32_t)(size / sizeof *archive->records);
        return;
    }
    scan->mark = arena->used;
    index_entries(scan);
    /* Half of all entries are links, which tell nothing unless there is a choice. */
    if (archive_first_of(archive, TAG_APPLICATION + 1) > 1) {
        scan->keeps_links = true;
        index_entries(scan);
    }
    if (in_file && scan->entry_count >= STORED_INDEX_LEAST_ENTRIES)
        stored_index_store(arena, archive->identity, archive->records,
                           archive->record_count * sizeof *archive->records);
}

struct archive *archive_open(struct arena *arena, const char *path, struct input_bytes bytes)
{
    struct archive *archive = NEW(arena, struct archive);
    *archive = (struct archive){.path = path, .bytes = bytes};
    char window[WINDOW_SIZE];
    struct scan scan = {{arena, archive, .window = window, .window_size = sizeof window},
                        .archive = archive};
    with_open_file(&scan.reading, scan_archive);
    return archive;
}

/* The number of records that sort before this name. */
static uint32_t count_before(const struct archive *archive, enum archive_tag tag, uint64_t hash)
{
    const struct archive_record key = {.hash = hash, .tag = tag};
    uint32_t low = 0, high = archive->record_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_names(&archive->records[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t archive_first_of(const struct archive *archive, enum archive_tag tag)
{
    return count_before(archive, tag, 0);
}

struct archive_entry archive_find(const struct archive *archive, enum archive_tag tag,
                                  uint64_t hash)
{
    struct archive_entry cut_short = {0};
    for (; archive; archive = archive->next) {
        uint32_t at = count_before(archive, tag, hash);
        if (at == archive->record_count)
            continue;
        struct archive_entry entry = {archive, &archive->records[at]};
        if (entry.record->tag != tag || entry.record->hash != hash)
            continue;
        if (!entry.record->cut_short)
            return entry;
        cut_short = cut_short.record ? cut_short : entry;
    }
    return cut_short;
}

const char *archive_tag_name(enum archive_tag tag)
{
    switch (tag) {
    case TAG_APPLICATION: return "application info";
    case TAG_SAMPLER: return "sampler";
    case TAG_SET_LAYOUT: return "descriptor set layout";
    case TAG_PIPELINE_LAYOUT: return "pipeline layout";
    case TAG_SHADER_MODULE: return "shader module";
    case TAG_RENDER_PASS: return "render pass";
    default: return "pipeline";
    }
}

const char *archive_describe(struct arena *arena, struct archive_entry entry)
{
    const char *path = entry.archive->path;
    if (entry.record->tag == TAG_UNREADABLE)
        return arena_format(arena, "%s: the entry at byte %" PRIu64, path, entry.record->hash);
    return arena_format(arena, "%s: %s %016" PRIx64, path, archive_tag_name(entry.record->tag),
                        entry.record->hash);
}

struct unpacking {
    struct reading reading;
    const struct archive_record *record;
    const char *what;
    struct input_bytes payload;
};

static void unpack(void *argument)
{
    struct unpacking *unpacking = argument;
    struct reading *reading = &unpacking->reading;
    struct arena *arena = reading->arena;
    const char *what = unpacking->what;
    size_t offset = unpacking->record->offset;
    struct header header = header_at(reading, offset);
    if (parse_digits(header.hash) != unpacking->record->hash)
        refuse(arena, "%s: the file has changed since it was opened", reading->archive->path);
    if (MAX(header.size, header.stored_size) > (size_t)LIMIT_MODULE_MB * INPUT_MEGABYTE)
        refuse(arena, "%s is larger than the limit of %d MB", what, LIMIT_MODULE_MB);

    char *payload = NEW_UNSET(arena, char, header.size + 1);
    size_t mark = arena->used;
    bool is_plain = header.format == STORED && header.size == header.stored_size;
    Bytef *stored = is_plain ? (Bytef *)payload : NEW_UNSET(arena, Bytef, header.stored_size);
    read_at(reading, offset + sizeof header, stored, header.stored_size);
    if (header.checksum && header.checksum != crc32(0, stored, header.stored_size))
        refuse(arena, "%s is damaged: its checksum is wrong", what);
    uLongf size = header.size;
    if (!is_plain && (header.format != DEFLATED ||
                      uncompress((Bytef *)payload, &size, stored, header.stored_size) != Z_OK ||
                      size != header.size))
        refuse(arena, "%s is damaged: it cannot be unpacked", what);
    arena_release(arena, mark);
    payload[size] = '\0';
    unpacking->payload = (struct input_bytes){payload, size};
}

struct input_bytes archive_payload(struct arena *arena, struct archive_entry entry)
{
    const char *what = archive_describe(arena, entry);
    if (entry.record->cut_short)
        refuse(arena, "%s is cut short", what);
    if (entry.record->tag == TAG_UNREADABLE)
        refuse(arena, "%s is damaged: it has no header", what);
    char window[sizeof(struct header)];
    struct unpacking unpacking = {
        {arena, entry.archive, .window = window, .window_size = sizeof window},
        entry.record,
        .what = what};
    with_open_file(&unpacking.reading, unpack);
    return unpacking.payload;
}
