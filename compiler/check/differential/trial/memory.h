/* The memory that shaders can write, and that of bindless arrays.
 *
 * A trial keeps only the lines of 16 bytes that some run has touched. So a buffer can be gigabytes
 * long, every device address and every texel has memory, and sizes and strides need not fit
 * together for an access to be in range. Each run has its own copy of the lines.
 *
 * Nothing says in advance what lies where in such memory. So when the source first loads some
 * bytes, they are drawn to suit that load: as a half, an index, a pointer and so on. Only the run
 * that made a line may draw in it, so every run sees the same first content. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_MEMORY_H
#define CHECK_DIFFERENTIAL_TRIAL_MEMORY_H

#include "check/interpreter/trace.h"
#include "ir/world.h"

enum { LINE_WORDS = 4, LINE_BYTES = 4 * LINE_WORDS, MOST_LINES = UINT16_MAX };

struct check_line {
    uint32_t descriptor; /* The same for all resources that alias. */
    uint32_t at[3];      /* A texel's coordinates, or the two words of an offset. */
    uint16_t undrawn;    /* A bit for each byte. */
};

static inline uint64_t check_line_offset(const struct check_line *line)
{
    return line->at[0] | (uint64_t)line->at[1] << 32;
}

struct check_memory {
    struct check_line *lines;
    uint32_t *words; /* As they are before each run. */
    uint32_t line_count;
    uint16_t *slots; /* A hash table of lines, plus 1. */
    /* By resource. */
    uint8_t *aliases; /* The first that has the same memory. */
    uint32_t *sizes;  /* In bytes. */
};

/* One run's copy. A line is copied when it or a later one is first touched. */
struct check_memory_copy {
    uint32_t *words;
    uint32_t line_count;
    uint32_t first_own_line; /* Those from here on were made during this run. */
};

struct check_trial;
struct check_run;

/* Whether all of the resource is in lines. Otherwise the world's `buffers` have it, but for the
 * later elements of a bindless array. */
static inline bool is_writable(const struct ir_resource *resource)
{
    return resource->kind >= IR_RESOURCE_STORAGE && resource->kind != IR_RESOURCE_TEXTURE;
}

/* NULL if the program needs no lines. */
struct check_memory *check_start_memory(const struct check_trial *trial);

/* The callbacks of a world and of an observer. */
uint32_t *check_find_word(struct world *world, uint32_t descriptor, uint64_t offset);
uint32_t check_buffer_size(struct world *world, uint32_t descriptor);
uint32_t check_texel_word(struct world *world, uint32_t descriptor, const uint32_t at[3]);
void check_touch(struct world *world, uint32_t descriptor, uint64_t offset, ir_ref at,
                 unsigned component);

/* The resource under which the shadow knows a word of the lines. */
uint32_t check_resource_of_word(const struct check_trial *trial, uint32_t word);

/* A word of the lines, after a run. */
uint32_t check_word_after(const struct check_run *run, uint32_t word);

#endif
