/* What a shader reads and writes outside itself. A port is a location of a vertex or, from
 * FIRST_PATCH_PORT on, of a patch. */
#ifndef CHECK_INTERPRETER_INTERFACE_H
#define CHECK_INTERPRETER_INTERFACE_H

#include "ir/ir.h"

enum { FIRST_PATCH_PORT = IR_LOCATION_COUNT, PORT_COUNT = 2 * IR_LOCATION_COUNT };

enum port_read { READ_DIRECTLY = 1 << 0, READ_INTERPOLATED = 1 << 1, READ_BY_INDEX = 1 << 2 };

struct interface {
    uint8_t reads[PORT_COUNT]; /* enum port_read */
    bool writes[PORT_COUNT];
    bool *uses; /* By resource. */
    bool writes_memory;
};

/* The first port of a `load_input`, `load_output` or `store_output`. */
static inline uint32_t entry_port(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return inst->index + (ir_source(shader, inst, IR_ENTRY_VERTEX) ? 0 : FIRST_PATCH_PORT);
}

/* A tessellation level that the domain does not use. It has no storage, and no defined value. */
static inline bool is_absent_level(const struct ir_program *program, uint32_t port)
{
    if (port < FIRST_PATCH_PORT || port >= FIRST_PATCH_PORT + 4 * IR_PATCH_GENERIC)
        return false;
    enum ir_primitive domain = program->tessellation.domain;
    uint32_t outer_levels = domain == IR_ISOLINES ? 2 : domain == IR_TRIANGLES ? 3 : 4;
    bool inner = (port - FIRST_PATCH_PORT) / 4 == IR_PATCH_INNER;
    return port % 4 >= outer_levels - 2 * inner;
}

static inline bool names_resource(unsigned op)
{
    return op == IR_UNIFORM || op == IR_TEXTURE || ir_op_is(op, IR_BUFFER | IR_IMAGE);
}

/* `resource_count` may be more than the shader's program has. */
const struct interface *find_interface(struct arena *arena, const struct ir_shader *shader,
                                       uint32_t resource_count);

/* Some ports, numbered from 0. */
struct port_list {
    LIST(uint16_t) ports;
    uint16_t numbers[PORT_COUNT]; /* Plus 1; 0 for a port that is not in the list. */
};

void add_port(struct arena *arena, struct port_list *list, uint32_t port);

/* "position.x", "color 0.w", "attribute 2.y". */
const char *port_name(struct arena *arena, enum stage stage, bool is_output, uint32_t port);

#endif
