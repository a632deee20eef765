/* What a shader reads and writes outside itself. An I/O index names one scalar input or output: it
 * is the location for a vertex's, and FIRST_PATCH_IO_INDEX plus the location for a patch's. */
#ifndef CHECK_INTERPRETER_INTERFACE_H
#define CHECK_INTERPRETER_INTERFACE_H

#include "ir/world.h"

enum { FIRST_PATCH_IO_INDEX = IR_LOCATION_COUNT, IO_INDEX_COUNT = 2 * IR_LOCATION_COUNT };

enum interpreter_read_kind {
    READ_DIRECTLY = 1 << 0,
    READ_INTERPOLATED = 1 << 1,
    READ_BY_INDEX = 1 << 2
};

struct interpreter_interface {
    uint8_t reads[IO_INDEX_COUNT]; /* enum interpreter_read_kind */
    bool writes[IO_INDEX_COUNT];
    bool *uses, *asks_size; /* By resource. */
    bool writes_memory, has_subgroups;
    bool writes_results; /* To memory other than shared memory. */
};

/* The first I/O index of a `load_input`, `load_output` or `store_output`. */
static inline uint32_t entry_io_index(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return inst->index + (ir_source(shader, inst, IR_ENTRY_VERTEX) ? 0 : FIRST_PATCH_IO_INDEX);
}

/* A tessellation level that the domain does not use. It has no storage, and no defined value. */
static inline bool is_absent_level(const struct ir_program *program, uint32_t io_index)
{
    if (io_index < FIRST_PATCH_IO_INDEX || io_index >= FIRST_PATCH_IO_INDEX + 4 * IR_PATCH_GENERIC)
        return false;
    enum ir_primitive domain = program->tessellation.domain;
    uint32_t outer_levels = domain == IR_ISOLINES ? 2 : domain == IR_TRIANGLES ? 3 : 4;
    bool inner = (io_index - FIRST_PATCH_IO_INDEX) / 4 == IR_PATCH_INNER;
    return io_index % 4 >= outer_levels - 2 * inner;
}

static inline bool names_resource(unsigned op)
{
    return op == IR_UNIFORM || op == IR_TEXTURE || ir_op_is(op, IR_BUFFER | IR_IMAGE);
}

/* The source that has the index of an access's resource. */
static inline unsigned resource_source(unsigned op)
{
    return op == IR_TEXTURE         ? IR_TEXTURE_RESOURCE
           : ir_op_is(op, IR_IMAGE) ? IR_IMAGE_RESOURCE
                                    : IR_MEMORY_RESOURCE;
}

static inline uint32_t indexed_descriptor(const struct ir_shader *shader,
                                          const struct ir_inst *inst, uint32_t index)
{
    return shader->program->resources.items[inst->index].bindless
               ? world_descriptor(inst->index, index)
               : inst->index + index;
}

/* Whether an access past its end has a defined result. */
static inline bool is_robust_resource(const struct ir_program *program, uint32_t resource)
{
    enum ir_resource_kind kind = program->resources.items[resource].kind;
    return program->robust && (kind == IR_RESOURCE_STORAGE || kind == IR_RESOURCE_UNIFORM_BLOCK);
}

/* A vote gives a boolean too, but compares nothing. */
static inline bool is_comparison(unsigned op)
{
    return ir_op_compares(op) && ir_op_is(op, IR_ARITHMETIC);
}

/* Whether its result depends on the SIMD width. */
static inline bool depends_on_subgroup(const struct ir_inst *inst)
{
    return ir_op_is(inst->op, IR_SUBGROUP) ||
           (inst->op == IR_SYSTEM &&
            (inst->index == IR_SUBGROUP_ID || inst->index == IR_SUBGROUP_INVOCATION ||
             inst->index == IR_SUBGROUP_SIZE));
}

/* `resource_count` may be more than the shader's program has. */
const struct interpreter_interface *interpreter_find_interface(struct arena *arena,
                                                               const struct ir_shader *shader,
                                                               uint32_t resource_count);

/* Some I/O indices, numbered from 0. */
struct interpreter_io_list {
    LIST(uint16_t) indices;
    uint16_t numbers[IO_INDEX_COUNT]; /* Plus 1; 0 for an I/O index that is not in the list. */
};

void interpreter_add_io_index(struct arena *arena, struct interpreter_io_list *list,
                              uint32_t io_index);

/* "position.x", "color 0.w", "attribute 2.y". */
const char *interpreter_io_name(struct arena *arena, enum stage stage, bool is_output,
                                uint32_t io_index);

#endif
