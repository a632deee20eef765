/* Builds compute shaders in IR text, for the tests of sized values and of subgroups. */
#ifndef TESTS_COMPILER_INTEL_KERNELS_H
#define TESTS_COMPILER_INTEL_KERNELS_H

#include "tests/compiler/intel/compiling.h"

/* A shader starts with the words %a0 to %a3, which differ between invocations, the uniform words
 * %u0 to %u3, and the booleans %t and %once, one of each kind. */
struct kernel {
    struct arena *arena;
    unsigned width, invocations;
    const char *settings; /* More words for the `program` line. */
    LIST(char) body;
    unsigned values, stores;
};

__attribute__((format(printf, 2, 3))) void kernel_line(struct kernel *kernel, const char *format,
                                                       ...);
/* Adds `%N = ...`, and gives the name. */
__attribute__((format(printf, 2, 3))) const char *kernel_value(struct kernel *kernel,
                                                               const char *format, ...);
/* A value of that size, from the words of one kind: 'a' or 'u'. */
const char *kernel_input(struct kernel *kernel, char kind, unsigned which, unsigned bits);
void kernel_store(struct kernel *kernel, const char *value, unsigned bits);
/* As compile_and_run. */
struct gen_binary kernel_run(const struct kernel *kernel, struct options options);

#endif
