/* Variables and pointers. A pointer is no value of the IR: it is a variable and a place in it.
 * memory/addresses.c turns one into scalars and back, where the shader uses it as a value. */
#ifndef SPIRV_MODULE_POINTER_H
#define SPIRV_MODULE_POINTER_H

#include "spirv/module/module.h"

/* Where a variable is stored. */
enum spirv_space {
    SPACE_UNDECLARED,
    SPACE_SSA,      /* SSA variables: see ssa.h. Most outputs are, until the shader ends. */
    SPACE_LOCAL,    /* An IR variable. */
    SPACE_CONSTANT, /* Only ever holds one constant. */
    SPACE_IO,       /* An input, or an output of a tessellation control shader. */
    SPACE_UNIFORM,  /* From here on, offsets are in bytes. */
    SPACE_MEMORY,
    SPACE_GLOBAL, /* Behind a device address, which is the dynamic part of the offset. */
};

struct spirv_variable {
    enum spirv_space space;
    uint32_t id;
    SpvStorageClass storage;
    const struct spirv_type *type;
    uint32_t flags;
    uint32_t first;  /* Its first SSA variable, IR variable, resource, or its constant's id. */
    ir_ref chosen;   /* Behind a variable pointer: the resource, if it is not known. */
    uint32_t offset; /* In its resource. */
    bool has_layout; /* Offsets and strides are decorated. Otherwise scalars are packed. */
    bool per_vertex; /* The outermost array is over vertices, and `io` describes one. */
    bool of_patch;
    struct spirv_io_scalar *io;
    uint32_t io_count;
    uint32_t *handles; /* By member: the number of the first resource or sampler. */
};

/* A dynamic index into something that has no addresses. Each element is selected by comparison. */
struct spirv_indirect {
    const struct spirv_indirect *outer;
    ir_ref index;
    uint32_t length, stride;
    uint32_t packed_stride; /* In bytes, in a table. */
};

/* A constant plus a value, which may be IR_NONE. */
struct spirv_offset {
    uint32_t constant;
    ir_ref dynamic;
};

struct spirv_pointer {
    struct spirv_variable *variable;
    const struct spirv_type *type;
    struct spirv_offset offset;  /* In scalars or bytes. For I/O, the dynamic part is in slots. */
    struct spirv_offset element; /* Within the member, or within an array of resources. */
    uint32_t member;
    uint32_t further_slots; /* How far `offset.dynamic` may lead. */
    uint32_t column_stride, component_stride;
    uint32_t flags;
    /* What is known of a byte address: of its lowest two bits, those that are not in
     * `unknown_bits` are those of `offset.constant + skew`. */
    uint8_t unknown_bits, skew;
    ir_ref vertex;
    const struct spirv_indirect *indirects;
    spirv_instruction texel; /* The OpImageTexelPointer that made it, if one did. */
};

void spirv_define_pointer(struct spirv_translator *translator, uint32_t id,
                          const struct spirv_pointer *pointer);

/* The type of what the OpVariable `words` holds. */
const struct spirv_type *spirv_variable_type(struct spirv_translator *translator,
                                             spirv_instruction words);

/* For the OpVariable `words`, whose id then points to all of it. It has no storage yet. */
struct spirv_variable *spirv_new_variable(struct spirv_translator *translator,
                                          spirv_instruction words);

#endif
