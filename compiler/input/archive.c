/* An archive has no index, so each header's size leads to the next. Where that chain breaks, the
 * search goes on at the next bytes that look like a header, and only the entries between are lost.
 */
#include "input/archive.h"

#include "input/input_limits.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

enum { FILE_HEADER_SIZE = 16, OLDEST_VERSION = 5, NEWEST_VERSION = 6 };
enum { STORED = 1, DEFLATED = 2 };

static const char magic[FILE_HEADER_SIZE - 1] = "\x81"
                                                "FOSSILIZEDB";

struct header {
    char padding[8], tag[16], hash[16];
    uint32_t stored_size, format, checksum, size;
};

static struct header header_at(struct input_bytes bytes, size_t offset)
{
    struct header header;
    memcpy(&header, bytes.data + offset, sizeof header);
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

static bool has_name(struct input_bytes bytes, size_t offset)
{
    if (bytes.size - offset < sizeof(struct header))
        return false;
    for (size_t i = 0; i < offsetof(struct header, stored_size); i++)
        if (!isxdigit((unsigned char)bytes.data[offset + i]))
            return false;
    return true;
}

/* The first header in [offset, end), or `end`. */
static size_t find_header(struct input_bytes bytes, size_t offset, size_t end)
{
    for (; offset < end; offset++) {
        uint32_t format = has_name(bytes, offset) ? header_at(bytes, offset).format : 0;
        if (format == STORED || format == DEFLATED)
            break;
    }
    return offset;
}

static int compare_names(const void *left, const void *right)
{
    const struct archive_entry *a = left, *b = right;
    if (a->tag != b->tag)
        return a->tag < b->tag ? -1 : 1;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static int compare_names_and_offsets(const void *left, const void *right)
{
    const struct archive_entry *a = left, *b = right;
    return compare_names(a, b) ? compare_names(a, b)
                               : (a->offset > b->offset) - (a->offset < b->offset);
}

/* Adds the entry at `offset` and returns where the next begins. */
static size_t add_entry(struct arena *arena, struct archive *archive, size_t offset)
{
    struct input_bytes bytes = archive->bytes;
    struct archive_entry *entry = APPEND(arena, archive->entries);
    if (!has_name(bytes, offset)) {
        *entry = (struct archive_entry){TAG_UNREADABLE, offset, offset, archive,
                                        .cut_short = bytes.size - offset < sizeof(struct header)};
        return find_header(bytes, offset + 1, bytes.size);
    }
    struct header header = header_at(bytes, offset);
    size_t payload = offset + sizeof header;
    *entry =
        (struct archive_entry){parse_digits(header.tag), parse_digits(header.hash), offset, archive,
                               .cut_short = header.stored_size > bytes.size - payload};
    size_t end = entry->cut_short ? bytes.size : payload + header.stored_size;
    if (!entry->cut_short && (end == bytes.size || has_name(bytes, end)))
        return end;
    /* Either this size or the next header is damaged. If it is the size, the payload may hold
     * further entries. */
    size_t next = find_header(bytes, payload, end);
    if (entry->cut_short && entry->tag != TAG_GRAPHICS_PIPELINE &&
        entry->tag != TAG_COMPUTE_PIPELINE && next == bytes.size)
        *APPEND(arena, archive->entries) =
            (struct archive_entry){TAG_UNREADABLE, offset, offset, archive, .cut_short = true};
    return next;
}

struct archive *archive_open(struct arena *arena, const char *path, struct input_bytes bytes)
{
    if (bytes.size < FILE_HEADER_SIZE || memcmp(bytes.data, magic, sizeof magic) != 0)
        refuse(arena, "%s: not a Fossilize archive", path);
    int version = (unsigned char)bytes.data[sizeof magic];
    if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        refuse(arena, "%s: the archive has version %d; only %d and %d are supported", path, version,
               OLDEST_VERSION, NEWEST_VERSION);
    struct archive *archive = NEW(arena, struct archive);
    archive->path = path;
    archive->bytes = bytes;
    for (size_t offset = FILE_HEADER_SIZE; offset < bytes.size;)
        offset = add_entry(arena, archive, offset);
    if (!archive->entries.count)
        return archive;

    /* Of entries with one name, the first counts. */
    struct archive_entry *entries = archive->entries.items;
    qsort(entries, archive->entries.count, sizeof *entries, compare_names_and_offsets);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < archive->entries.count; i++)
        if (compare_names(&entries[i], &entries[kept - 1]))
            entries[kept++] = entries[i];
    archive->entries.count = kept;
    return archive;
}

struct archive_entry *archive_find(const struct archive *archive, uint64_t tag, uint64_t hash)
{
    struct archive_entry key = {.tag = tag, .hash = hash}, *cut_short = NULL;
    for (; archive; archive = archive->next) {
        if (!archive->entries.count)
            continue;
        struct archive_entry *entry = bsearch(&key, archive->entries.items, archive->entries.count,
                                              sizeof key, compare_names);
        if (entry && !entry->cut_short)
            return entry;
        cut_short = cut_short ? cut_short : entry;
    }
    return cut_short;
}

const char *archive_describe(struct arena *arena, const struct archive_entry *entry)
{
    const struct archive *archive = entry->archive;
    if (entry->tag == TAG_UNREADABLE)
        return arena_format(arena, "%s: the entry at byte %zu", archive->path, entry->offset);
    return arena_format(arena, "%s: %s %016" PRIx64, archive->path,
                        entry->tag == TAG_SHADER_MODULE ? "shader module" : "pipeline",
                        entry->hash);
}

struct input_bytes archive_payload(struct arena *arena, const struct archive_entry *entry)
{
    const struct archive *archive = entry->archive;
    const char *what = archive_describe(arena, entry);
    if (entry->cut_short)
        refuse(arena, "%s is cut short", what);
    if (entry->tag == TAG_UNREADABLE)
        refuse(arena, "%s is damaged: it has no header", what);
    struct header header = header_at(archive->bytes, entry->offset);
    const Bytef *stored = (const Bytef *)archive->bytes.data + entry->offset + sizeof header;
    if (header.checksum && header.checksum != crc32(0, stored, header.stored_size))
        refuse(arena, "%s is damaged: its checksum is wrong", what);
    if (header.size > (size_t)LIMIT_MODULE_MB * INPUT_MEGABYTE)
        refuse(arena, "%s is larger than the limit of %d MB", what, LIMIT_MODULE_MB);
    if (header.format == STORED && header.size == header.stored_size)
        return (struct input_bytes){arena_string(arena, (const char *)stored, header.size),
                                    header.size};

    char *payload = NEW_UNSET(arena, char, header.size + 1);
    uLongf size = header.size;
    if (header.format != DEFLATED ||
        uncompress((Bytef *)payload, &size, stored, header.stored_size) != Z_OK ||
        size != header.size)
        refuse(arena, "%s is damaged: it cannot be unpacked", what);
    payload[size] = '\0';
    return (struct input_bytes){payload, size};
}
