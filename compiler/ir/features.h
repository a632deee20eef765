/* What the code outside a back end may know of the GPU that it compiles for. The back end fills it
 * in, and the translator, the passes and the rules reach it as `options->features`. */
#ifndef IR_FEATURES_H
#define IR_FEATURES_H

#include "ir/opcodes.h"

#include <stdbool.h>
#include <stdint.h>

struct ir_features {
    uint32_t max_resources; /* Of a program, with resource 0. At most IR_MAX_RESOURCES. */
    uint32_t max_samplers;  /* Of one stage. */
    uint32_t max_shared_bytes;
    uint32_t max_workgroup_invocations;
    uint32_t max_patch_vertices;
    uint32_t max_geometry_vertices, max_geometry_invocations;

    /* For an opcode that ir/opcodes.h defines in terms of others: whether the back end has code of
     * its own for it. If not, a pass expands it. */
    bool has_defined_opcode[IR_OP_COUNT];
    /* By opcode, an enum ir_size_mask: the operating sizes that `lower_sizes` must take away. */
    uint8_t lacks_sizes[IR_OP_COUNT];
    /* A shader can load from an image of any format without naming the format. */
    bool loads_any_image_format;
    /* An operation can be predicated, to write over another value. */
    bool predicates_arithmetic;
    /* Inputs of the geometry and evaluation stages at a fixed place arrive in registers. */
    bool pushes_inputs;
};

#endif
