/* Memory for one program, freed in bulk, and the way out when that program must be refused.
 * The two belong together: since nothing is freed piecemeal, a refusal can simply jump out. */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { ARENA_DEFAULT_LIMIT = 1 << 30, ARENA_MESSAGE_SIZE = 4096 };

struct arena {
    char *start; /* One reservation of address space; pages are touched only when used. */
    size_t used, limit, high_water;
    jmp_buf *on_refusal; /* Where `refuse` goes. With none, it prints its message and aborts. */
    char message[ARENA_MESSAGE_SIZE];
};

void arena_create(struct arena *arena, size_t limit);
void arena_destroy(struct arena *arena);

/* Frees everything allocated since `arena->used` was `mark`. */
void arena_release(struct arena *arena, size_t mark);

/* The same, but for `size` bytes at `data`, which move down. Gives their new address. */
void *arena_keep(struct arena *arena, size_t mark, const void *data, size_t size);

/* Frees everything, and hands the pages of an unusually large program back to the system. */
void arena_reset(struct arena *arena);

/* Gives up on the current program: stores the message and jumps to `on_refusal`. */
_Noreturn void refuse(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Refuses with `FILE:LINE: cause`, for a parser's own function that takes a format. */
_Noreturn void refuse_at_line(struct arena *arena, const char *file, uint32_t line,
                              const char *format, va_list arguments)
    __attribute__((format(printf, 4, 0)));

/* Runs `work` and returns NULL, or the message if it was refused. Calls may nest. */
const char *arena_attempt(struct arena *arena, void (*work)(void *), void *argument);

/* Room for `count` elements, aligned to 16 bytes. Past the arena's limit, a refusal. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);
void *arena_zeroed(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t count, size_t size);
char *arena_string(struct arena *arena, const char *text, size_t length);
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void *arena_grow(struct arena *arena, void *items, uint32_t *capacity, size_t size);

#define NEW(arena, type) ((type *)arena_zeroed(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))
#define NEW_UNSET(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

/* A growing array. All zeros is an empty one. */
#define LIST(type)                \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

/* Adds an element and gives its address: `*APPEND(arena, list) = value`. */
#define APPEND(arena, list)                                                                    \
    ((list).count == (list).capacity                                                           \
         ? (void)((list).items =                                                               \
                      arena_grow(arena, (list).items, &(list).capacity, sizeof *(list).items)) \
         : (void)0,                                                                            \
     &(list).items[(list).count++])

#endif
