/* Reads files, and gives text one form however it was saved. */
#include "input/source.h"

#include "input/input_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct reading {
    struct arena *arena;
    const char *path;
    unsigned limit_mb;
    int descriptor;
    struct input_bytes bytes;
};

static void read_open_file(void *argument)
{
    struct reading *reading = argument;
    struct arena *arena = reading->arena;
    struct stat status;
    if (fstat(reading->descriptor, &status) || !S_ISREG(status.st_mode))
        refuse(arena, "%s: not a regular file", reading->path);
    size_t size = (size_t)status.st_size, done = 0;
    if (size > (size_t)reading->limit_mb * INPUT_MEGABYTE)
        refuse(arena, "%s: the file is larger than the limit of %u MB", reading->path,
               reading->limit_mb);
    char *data = NEW_UNSET(arena, char, size);
    while (done < size) {
        ssize_t count = read(reading->descriptor, data + done, size - done);
        if (count < 0)
            refuse(arena, "%s: %s", reading->path, strerror(errno));
        if (count == 0)
            break;
        done += (size_t)count;
    }
    reading->bytes = (struct input_bytes){data, done};
}

struct input_bytes input_read_bytes(struct arena *arena, const char *path, unsigned limit_mb)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for ever. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        refuse(arena, "%s: %s", path, strerror(errno));
    struct reading reading = {arena, path, limit_mb, descriptor, {0}};
    const char *failure = arena_attempt(arena, read_open_file, &reading);
    close(descriptor);
    if (failure)
        refuse(arena, "%s", failure);
    return reading.bytes;
}

static bool begins_with(struct input_bytes bytes, const char *prefix)
{
    return bytes.size >= strlen(prefix) && !memcmp(bytes.data, prefix, strlen(prefix));
}

struct input_bytes input_clean_text(struct arena *arena, const char *path, struct input_bytes bytes)
{
    if (begins_with(bytes, "\xff\xfe") || begins_with(bytes, "\xfe\xff"))
        refuse(arena, "%s:1: the file is in UTF-16; save it as UTF-8", path);
    const char *at = bytes.data + (begins_with(bytes, "\xef\xbb\xbf") ? 3 : 0);
    const char *end = bytes.data + bytes.size;
    char *text = NEW_UNSET(arena, char, bytes.size + 2), *out = text;
    while (at < end) {
        const char *carriage_return = memchr(at, '\r', (size_t)(end - at));
        const char *stop = carriage_return ? carriage_return : end;
        out = mempcpy(out, at, (size_t)(stop - at));
        at = stop;
        if (carriage_return && (++at == end || *at != '\n'))
            *out++ = '\n';
    }
    if (out > text && out[-1] != '\n')
        *out++ = '\n';
    *out = '\0';

    size_t size = (size_t)(out - text);
    if (strlen(text) < size) {
        uint32_t line = 1;
        for (const char *character = text; *character; character++)
            line += *character == '\n';
        refuse(arena, "%s:%u: a NUL byte; the file is not text, or is in UTF-16", path, line);
    }
    return (struct input_bytes){text, size};
}

struct input_place input_line_place(const struct input_file *file, uint32_t line)
{
    const struct input_origin *origins = file->source->origins.items;
    uint32_t low = 0, high = file->source->origins.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (origins[middle].first <= line)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return (struct input_place){file->path, line};
    const struct input_origin *origin = &origins[low - 1];
    return (struct input_place){origin->path, origin->line + (line - origin->first)};
}

const char *input_line_position(struct arena *arena, const struct input_file *file, uint32_t line)
{
    struct input_place place = input_line_place(file, line);
    return line ? arena_format(arena, "%s:%u", place.path, place.line) : file->path;
}
