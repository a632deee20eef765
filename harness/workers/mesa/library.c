/* A run is named and identified before any input says which driver it needs, and loading a driver
 * that is not needed would cost more than compiling a small corpus. */
#include "harness/workers/mesa/library.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

struct mesa_library *mesa_library_open(struct arena *arena, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    off_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);
    const char *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    if (size < 0 || bytes == MAP_FAILED)
        refuse(arena, "%s: %s", path, strerror(errno));
    close(file);
    struct mesa_library *library = NEW(arena, struct mesa_library);
    *library = (struct mesa_library){.path = path, .bytes = bytes, .size = size};
    return library;
}

bool mesa_library_has_string(const struct mesa_library *library, const char *text)
{
    return memmem(library->bytes, library->size, text, strlen(text) + 1);
}

/* Only a string that is a format for printf is sure to lie whole in the file; the C compiler cuts
 * the others up. Gallium's is "%s%u.%u%s Mesa VERSION", and RADV's is "Mesa VERSION%s". */
static size_t version_length(const char *text, size_t before, size_t room)
{
    size_t length = strnlen(text, room);
    if (length == room || !isdigit((unsigned char)text[strlen("Mesa ")]))
        return 0;
    if (before >= strlen("%s ") && !memcmp(text - strlen("%s "), "%s ", strlen("%s ")))
        return length;
    size_t plain = strcspn(text, "%:");
    return !strcmp(text + plain, "%s") && text[plain - 1] != ' ' ? plain : 0;
}

const char *mesa_library_version(struct arena *arena, struct mesa_library *library)
{
    const char *at = library->bytes, *end = at + library->size;
    for (; !library->version && (at = memmem(at, end - at, "Mesa ", strlen("Mesa "))); at++) {
        size_t length = version_length(at, at - library->bytes, end - at);
        if (length)
            library->version = arena_string(arena, at, length);
    }
    return library->version ? library->version : MESA_UNKNOWN_VERSION;
}

uint64_t mesa_library_hash(const struct mesa_library *library, uint64_t seed)
{
    return XXH3_64bits_withSeed(library->bytes, library->size, seed);
}

bool mesa_library_is_loaded(const struct mesa_library *library)
{
    return dlopen(library->path, RTLD_LAZY | RTLD_NOLOAD);
}
