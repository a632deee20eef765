/* Where the inputs and outputs of each stage lie, and which uniforms are pushed. None of this
 * depends on the SIMD width. */
#ifndef INTEL_SELECT_INTERFACE_H
#define INTEL_SELECT_INTERFACE_H

#include "intel/isa/binary.h"
#include "intel/isa/isa.h"

enum { NO_POSITION = 0xffff };

/* An entry, and the way back from a location to its dword. */
struct select_entry_map {
    struct gen_entry entry;
    uint16_t *positions; /* By location, or NO_POSITION. */
};

struct select_interface {
    struct select_entry_map inputs, outputs, patch;
    uint64_t flat_slots;
    struct gen_entry rasterised; /* The vertex that a fragment shader's inputs come from. */
    uint32_t first_read_slot;
    uint16_t system_positions[IR_DRAW_ID + 1]; /* Among a vertex shader's attributes. */
};

/* Fills in the entries of the stages that the program has. */
void select_plan_interfaces(struct arena *arena, const struct intel_device *device,
                            const struct ir_program *program,
                            struct select_interface interfaces[STAGE_COUNT]);

/* The widths of a shader share one push buffer, so the first width fixes its size. */
struct select_push_plan {
    struct gen_push entries[8 * GEN_MAX_PUSH_REGISTERS];
    uint32_t count, capacity;
    uint32_t first_immediate;
    uint32_t block_dwords;      /* The ranges of uniform blocks come first. */
    uint64_t guarded_registers; /* Those of the ranges that are read, if access is robust. */
    uint16_t *positions; /* For each `uniform` instruction, or NO_POSITION if it is pulled. */
};

struct select_push_plan *select_plan_push(struct arena *arena, const struct ir_shader *shader,
                                          const uint32_t *uses, unsigned registers);

/* The position of a value of the driver's, which the plan has for each access that needs one. */
unsigned select_find_pushed(const struct select_push_plan *plan, enum gen_push_kind kind,
                            uint32_t which);

/* The position of a constant in the buffer, which is added if there is room; or NO_POSITION. */
unsigned select_push_immediate(struct select_push_plan *plan, uint32_t bits);

/* Pads the buffer to whole registers, and keeps it from growing past them. */
void select_close_push(struct select_push_plan *plan, struct gen_layout *layout);

#endif
