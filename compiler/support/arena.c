/* A bump allocator over one reservation. Under AddressSanitizer, memory that is not handed out
 * is poisoned and allocations are kept apart, so that overruns are still caught. */
#include "support/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define ARENA_SANITIZED
#endif
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(ARENA_SANITIZED)
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#define POISON ASAN_POISON_MEMORY_REGION
#define UNPOISON ASAN_UNPOISON_MEMORY_REGION
#else
enum { GAP = 0 };
#define POISON(address, size) ((void)0)
#define UNPOISON(address, size) ((void)0)
#endif

enum { ALIGNMENT = 16, KEPT_BYTES = 32 << 20 };

void arena_create(struct arena *arena, size_t limit)
{
    *arena = (struct arena){.limit = limit};
    arena->start = mmap(NULL, limit, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena->start == MAP_FAILED) {
        fprintf(stderr, "cannot reserve %zu MB of address space\n", limit >> 20);
        exit(2);
    }
    /* Page faults are otherwise a tenth of a large shader's time. It is only a hint. */
    madvise(arena->start, limit, MADV_HUGEPAGE);
}

void arena_destroy(struct arena *arena)
{
    UNPOISON(arena->start, MAX(arena->high_water, arena->used));
    munmap(arena->start, arena->limit);
}

void arena_release(struct arena *arena, size_t mark)
{
    arena->high_water = MAX(arena->high_water, arena->used);
    POISON(arena->start + mark, arena->used - mark);
    arena->used = mark;
}

void *arena_keep(struct arena *arena, size_t mark, const void *data, size_t size)
{
    UNPOISON(arena->start + mark, size);
    memmove(arena->start + mark, data, size);
    arena_release(arena, mark);
    return arena_allocate(arena, size, 1);
}

void arena_reset(struct arena *arena)
{
    arena_release(arena, 0);
    if (arena->high_water > KEPT_BYTES) {
        UNPOISON(arena->start + KEPT_BYTES, arena->high_water - KEPT_BYTES);
        madvise(arena->start + KEPT_BYTES, arena->high_water - KEPT_BYTES, MADV_DONTNEED);
        arena->high_water = KEPT_BYTES;
    }
}

void refuse(struct arena *arena, const char *format, ...)
{
    /* Formatted apart, because an argument may be the message of an inner refusal. */
    char message[ARENA_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(arena->message, message, strlen(message) + 1);
    if (arena->on_refusal)
        longjmp(*arena->on_refusal, 1);
    fprintf(stderr, "%s\n", message);
    abort();
}

void refuse_at_line(struct arena *arena, const char *file, uint32_t line, const char *format,
                    va_list arguments)
{
    char cause[ARENA_MESSAGE_SIZE];
    vsnprintf(cause, sizeof cause, format, arguments);
    refuse(arena, "%s:%u: %s", file, line, cause);
}

const char *arena_attempt(struct arena *arena, void (*work)(void *), void *argument)
{
    jmp_buf here;
    jmp_buf *outer = arena->on_refusal;
    if (setjmp(here)) {
        arena->on_refusal = outer;
        return arena->message;
    }
    arena->on_refusal = &here;
    work(argument);
    arena->on_refusal = outer;
    return NULL;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > arena->limit ||
        bytes + GAP + ALIGNMENT > arena->limit - arena->used)
        refuse(arena, "the program needs more than the limit of %zu MB of memory",
               arena->limit >> 20);
    char *memory = arena->start + arena->used;
    size_t taken = (bytes + GAP + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    arena->used += taken;
    POISON(memory, taken);
    UNPOISON(memory, bytes);
    return memory;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
    return memset(arena_allocate(arena, count, size), 0, count * size);
}

void *arena_copy(struct arena *arena, const void *data, size_t count, size_t size)
{
    void *copy = arena_allocate(arena, count, size);
    return count ? memcpy(copy, data, count * size) : copy;
}

char *arena_string(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(struct arena *arena, void *items, uint32_t *capacity, size_t size)
{
    size_t wanted = *capacity ? 2 * (size_t)*capacity : 8;
    void *grown = arena_allocate(arena, wanted, size);
    if (*capacity)
        memcpy(grown, items, *capacity * size);
    *capacity = (uint32_t)wanted;
    return grown;
}
