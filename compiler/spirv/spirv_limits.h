/* The limits of translation. Each is far above what applications need; docs/translation.md has
 * them. The IR's own limits on instructions, nesting and resources hold too. */
#ifndef SPIRV_SPIRV_LIMITS_H
#define SPIRV_SPIRV_LIMITS_H

enum {
    LIMIT_INLINED_WORK = 1 << 23, /* Instructions and scalars of a program, every call inlined. */
    LIMIT_DEPTH = 1024,           /* Of control flow and calls together, and of constants. */
    LIMIT_TYPE_DEPTH = 255,
    LIMIT_SCALARS = 1 << 20, /* In one value or variable, other than a buffer. */
    LIMIT_UNUSED_IDS = 1 << 20,
    LIMIT_UNIFORM_BYTES = 1 << 20,
    LIMIT_SHARED_BYTES = 1 << 16,
    LIMIT_SAMPLERS = 256,
    LIMIT_OPEN_DESCRIPTORS = 32, /* The places that an array with no length is given. */
    LIMIT_WORKGROUP = 1024,
    LIMIT_PATCH_VERTICES = 32,
    LIMIT_GEOMETRY_VERTICES = 1024,
    LIMIT_GEOMETRY_INVOCATIONS = 32,
    LIMIT_DISTANCES = 8, /* Clip and cull distances together. */
};

#endif
