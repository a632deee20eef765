/* The limits of translation. Each is far above what applications need;
 * docs/contributor/translation.md has them. The IR's limits on instructions and nesting, and the
 * GPU's in ir/features.h, hold too. */
#ifndef SPIRV_MODULE_SPIRV_LIMITS_H
#define SPIRV_MODULE_SPIRV_LIMITS_H

enum {
    LIMIT_INLINED_WORK = 1 << 23, /* Instructions and scalars of a program, every call inlined. */
    LIMIT_DEPTH = 1024,           /* Of control flow and calls together, and of constants. */
    LIMIT_TYPE_DEPTH = 255,
    LIMIT_SCALARS = 1 << 20, /* In one value or variable, other than a buffer. */
    LIMIT_UNUSED_IDS = 1 << 20,
    LIMIT_UNIFORM_BYTES = 1 << 20,
    LIMIT_DISTANCES = 8, /* Clip and cull distances together. */
};

#endif
