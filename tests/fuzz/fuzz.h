/* What the libFuzzer targets share. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "support/arena.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct fuzz_input {
    struct arena *arena;
    const uint8_t *data;
    size_t size;
};

/* Calls `work` with a `struct fuzz_input` and an empty arena. A refusal is no finding. */
static inline int fuzz_with_arena(void (*work)(void *), const uint8_t *data, size_t size)
{
    static struct arena arena;
    if (!arena.start)
        arena_create(&arena, 256 << 20);
    arena_attempt(&arena, work, &(struct fuzz_input){&arena, data, size});
    arena_reset(&arena);
    return 0;
}

#endif
