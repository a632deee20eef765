/* A growing array of bytes on the heap. Unlike an arena's memory, it can be drained and reused. */
#ifndef HARNESS_SYSTEM_BUFFER_H
#define HARNESS_SYSTEM_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty one. */
struct buffer {
    char *data;
    size_t size, capacity;
};

/* Makes room for `size` more bytes, and returns where they go. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, const void *data, size_t size);
void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

/* Adds what a non-blocking pipe holds, stopping once it has read `enough`. False at its end. */
bool buffer_read(struct buffer *buffer, int pipe, size_t enough);

#endif
