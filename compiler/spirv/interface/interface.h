/* What a stage exchanges with the other stages, the hardware and the driver: inputs, outputs,
 * built-ins, execution modes and the default uniform block. */
#ifndef SPIRV_INTERFACE_INTERFACE_H
#define SPIRV_INTERFACE_INTERFACE_H

#include "spirv/module/pointer.h"

enum { NO_LOCATION = UINT16_MAX };

/* The least size of a subgroup, and the one that the device states, which is the greatest. */
enum { LEAST_SUBGROUP_SIZE = 8, STATED_SUBGROUP_SIZE = 32 };

/* One scalar of an input or output. */
struct spirv_io_scalar {
    uint32_t built_in; /* A SpvBuiltIn that has no location, or ABSENT. */
    uint16_t location; /* Or the component of that built-in. */
    uint16_t flags;    /* enum decoration_flag */
    /* A location holds a word. A narrow scalar is converted, and a wide one takes the next too. */
    uint8_t type, bit_size;
};

/* Varyings that were given slots by name, between two stages. */
struct spirv_varying {
    const char *name;
    uint32_t slot;
    bool patch;
};

/* What one stage passes to the next. */
struct spirv_stage_link {
    LIST(struct spirv_varying) varyings;
    uint32_t next_slot[2]; /* Of a vertex, and of a patch. */
    uint32_t clip_count, cull_count;
    bool has_producer, has_layer;
};

struct spirv_loose_uniform {
    const char *name;
    uint32_t offset, size;
};

/* What the stages share. */
struct spirv_linker {
    const struct input_program *input;
    struct ir_program *program;
    struct spirv_stage_link inputs, outputs; /* Of the current stage. */
    LIST(struct spirv_loose_uniform) uniforms;
    uint32_t *uniform_table, uniform_mask; /* A hash table of them, from 1. */
    LIST(uint32_t) initial_values;
    uint32_t driver_offsets[IR_DRIVER_UNIFORM_COUNT]; /* Plus 1; 0 until it is used. */
    uint32_t shared_resource;
    bool is_unvalidated;                    /* Some stage is. */
    bool volatile_images[IR_MAX_RESOURCES]; /* By the first resource of their array. */
    uint64_t work;                          /* Of the stages before the current one. */
};

/* modes.c */
void spirv_apply_modes(struct spirv_translator *translator);

/* locations.c */
void spirv_declare_interface(struct spirv_translator *translator);

/* io.c. A pointer to a per-vertex variable must lead into one vertex. */
void spirv_load_io(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                   ir_ref *scalars);
void spirv_store_io(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                    const ir_ref *scalars);
void spirv_write_outputs(struct spirv_translator *translator);
_Noreturn void spirv_refuse_slots(struct spirv_translator *translator);

/* built_ins.c */
ir_ref spirv_load_built_in(struct spirv_translator *translator, SpvBuiltIn built_in,
                           unsigned component);
ir_ref spirv_flip_vertically(struct spirv_translator *translator, ir_ref distance);
/* Whether Vulkan lets the size of the stage's subgroups differ from the stated one. */
bool spirv_subgroups_vary(const struct input_stage *stage);
/* The lanes of a thread, and a mask of those that the API counts in a subgroup. */
ir_ref spirv_thread_width(struct spirv_translator *translator);
ir_ref spirv_subgroup_lanes(struct spirv_translator *translator);
/* Whether the invocation is a pixel that has been discarded other than by demotion. */
ir_ref spirv_has_terminated(struct spirv_translator *translator);
void spirv_translate_clock(struct spirv_translator *translator, spirv_instruction words);
_Noreturn void spirv_refuse_built_in(struct spirv_translator *translator, SpvBuiltIn built_in);

/* geometry.c */
void spirv_start_geometry(struct spirv_translator *translator);
void spirv_translate_geometry(struct spirv_translator *translator, spirv_instruction words);
void spirv_finish_geometry(struct spirv_translator *translator);

/* uniforms.c */
void spirv_start_uniforms(struct arena *arena, struct spirv_linker *linker);
void spirv_finish_uniforms(struct arena *arena, struct spirv_linker *linker);
uint32_t *spirv_initial_values_at(struct spirv_translator *translator, uint32_t offset);
ir_ref spirv_driver_uniform(struct spirv_translator *translator, enum ir_driver_uniform which,
                            unsigned component);

/* Sets the variable's offset. Returns false if an earlier stage has placed it already. */
bool spirv_place_uniform(struct spirv_translator *translator, struct spirv_variable *variable,
                         const char *name, uint64_t size);

#endif
