/* A growing run of bytes. */
#include "harness/system/buffer.h"

#include "harness/system/runtime.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        buffer->capacity = MAX(2 * buffer->capacity, buffer->size + size + 1);
        char *grown = realloc(buffer->data, buffer->capacity);
        if (!grown) {
            fputs("shaderstat: out of memory\n", stderr);
            _exit(EXIT_CANNOT);
        }
        buffer->data = grown;
    }
    return buffer->data + buffer->size;
}

void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (size)
        memmove(buffer->data, buffer->data + size, buffer->size);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

bool buffer_read(struct buffer *buffer, int pipe, size_t enough)
{
    enum { BLOCK = 1 << 16 };
    for (size_t start = buffer->size; buffer->size - start < enough;) {
        ssize_t length = read(pipe, buffer_reserve(buffer, BLOCK), BLOCK);
        if (length <= 0)
            return length < 0 && errno == EAGAIN;
        buffer->size += length;
        if (length < BLOCK)
            break;
    }
    return true;
}
