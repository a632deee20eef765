/* The limits on what is read. Each is far above what applications need; docs/user/inputs.md has
 * them. */
#ifndef INPUT_INPUT_LIMITS_H
#define INPUT_INPUT_LIMITS_H

enum {
    INPUT_MEGABYTE = 1 << 20,
    LIMIT_TEXT_MB = 16,     /* A text file, with all that it includes. */
    LIMIT_MODULE_MB = 64,   /* A .spv file, or one entry of an archive once unpacked. */
    LIMIT_NESTING = 1000,   /* Of brackets, and of macros, in GLSL. */
    LIMIT_OPERATORS = 4000, /* In one chain, as in a + b + c. glslang recurses for each. */
    LIMIT_EXPANDED_TOKENS = 4000000,
    LIMIT_FOLDING_MB = 64, /* Parsed again and again, to fold the calls that glslang does not. */
    LIMIT_INCLUDE_DEPTH = 64,
    LIMIT_INCLUDES = 10000,
    LIMIT_PIPELINE_PARTS = 64, /* The libraries that one pipeline links. */
    LIMIT_CACHE_MB = 1024,
};

#endif
