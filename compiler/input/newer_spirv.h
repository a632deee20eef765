/* The numbers of the SPIR-V extensions that are supported, but are newer than Debian 12's headers
 * and validator. */
#ifndef INPUT_NEWER_SPIRV_H
#define INPUT_NEWER_SPIRV_H

#include <stdbool.h>
#include <stdint.h>

enum newer_opcode {
    OP_TYPE_UNTYPED_POINTER = 4417,
    OP_UNTYPED_VARIABLE = 4418,
    OP_UNTYPED_ACCESS_CHAIN = 4419,
    OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN = 4420,
    OP_UNTYPED_PTR_ACCESS_CHAIN = 4423,
    OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN = 4424,
    OP_UNTYPED_ARRAY_LENGTH = 4425,
    OP_FMA = 4427,
    OP_EXT_INST_WITH_FORWARD_REFS = 4433,
    OP_CONSTANT_COMPOSITE_REPLICATE = 4461,
    OP_SPEC_CONSTANT_COMPOSITE_REPLICATE = 4462,
    OP_COMPOSITE_CONSTRUCT_REPLICATE = 4463,
    OP_QUAD_ALL = 5110,
    OP_QUAD_ANY = 5111,
};

enum newer_capability {
    CAPABILITY_UNTYPED_POINTERS = 4473,
    CAPABILITY_QUAD_CONTROL = 5087,
    CAPABILITY_REPLICATED_COMPOSITES = 6024,
    CAPABILITY_FLOAT_CONTROLS_2 = 6029,
    CAPABILITY_FMA = 6030,
};

enum newer_execution_mode {
    MODE_QUAD_DERIVATIVES = 5088,
    MODE_REQUIRE_FULL_QUADS = 5089,
    MODE_MAXIMALLY_RECONVERGES = 6023,
    MODE_FP_FAST_MATH_DEFAULT = 6028,
};

static inline bool is_newer_capability(uint32_t capability)
{
    return capability == CAPABILITY_UNTYPED_POINTERS || capability == CAPABILITY_QUAD_CONTROL ||
           capability == CAPABILITY_REPLICATED_COMPOSITES ||
           capability == CAPABILITY_FLOAT_CONTROLS_2 || capability == CAPABILITY_FMA;
}

/* Only the last changes the translation. The hardware runs whole quads and takes derivatives in
 * them, and its channels meet again at the end of every construct. */
static inline bool is_newer_mode(uint32_t mode)
{
    return mode == MODE_QUAD_DERIVATIVES || mode == MODE_REQUIRE_FULL_QUADS ||
           mode == MODE_MAXIMALLY_RECONVERGES || mode == MODE_FP_FAST_MATH_DEFAULT;
}

#endif
