/* Builds and sends messages, and selects those to the sampler and the data ports. */
#ifndef INTEL_SELECT_MESSAGE_H
#define INTEL_SELECT_MESSAGE_H

#include "intel/select/selector.h"

/* message.c */

struct select_parameter {
    struct select_source source; /* None if the value does not matter. */
    ir_ref value;                /* If it is an IR value as it is. */
    bool unmasked;               /* Its register is not laid out by channel. */
    uint32_t location;           /* Of its copy, if that is not the message's. */
};

struct select_message {
    struct gen_inst native; /* Unit, function bits of the descriptor, predicate, end of thread. */
    uint8_t role;
    bool waits_for_pixels; /* `sendc` */
    mir_ref header;        /* A payload of its own, of any size. */
    mir_ref variable_descriptor;
    /* Of a bindless surface: its handle is this scalar plus `handle_offset`. */
    struct select_source handle;
    uint32_t handle_offset;
    /* Sources of the type GEN_UQ are quadwords. A payload's parameters are all of one size. */
    struct select_parameter parameters[MAX_PARAMETERS];
    unsigned count;
    unsigned leading; /* If not 0, the parameters that form the first payload. */
    struct select_source *results;
    unsigned result_count;
    struct select_source residency; /* If present: gets whether a sampler's texels are resident. */
};

void select_add_parameter(struct selector *selector, struct select_message *message, ir_ref value);
/* The same for the value of an `output`, or for nothing, at the line that stored it. */
void select_add_output(struct selector *selector, struct select_message *message, ir_ref output);
void select_add_source(struct select_message *message, struct select_source source);

/* Room for the first `count` components of a vector. */
void select_expect_results(struct selector *selector, struct select_message *message, ir_ref vector,
                           unsigned count);
/* The same, up to the last one that is read. */
void select_expect_used_results(struct selector *selector, struct select_message *message,
                                ir_ref vector);

/* The same for just the components in `wanted`, which come back side by side. */
void select_expect_chosen_results(struct selector *selector, struct select_message *message,
                                  ir_ref vector, unsigned wanted);

/* Sends the message for `lanes` channels from `first` on. */
void select_send_message(struct selector *selector, const struct select_message *message,
                         unsigned first, unsigned lanes);

/* Sends `payload` as it is, and gives `response` (which may be 0) back whole. */
struct mir_inst *select_send_registers(struct selector *selector, struct gen_inst native,
                                       mir_ref payload, mir_ref response, enum mir_role role);

/* A register that starts as a copy of r0. */
mir_ref select_copy_thread_header(struct selector *selector);

/* resources.c */

/* An index that is the same in all live channels, as a scalar; and `base` plus that. Only the low
 * 31 bits are meaningful. */
struct select_source select_read_uniform_index(struct selector *selector, ir_ref value);
struct select_source select_uniform_sum(struct selector *selector, ir_ref value, uint32_t base);

/* A value that is `same_in_thread`, as a scalar or an immediate. */
struct select_source select_read_scalar(struct selector *selector, ir_ref value,
                                        enum gen_type type);

/* The binding table index, or 0 with `variable_descriptor` set. It may set `handle`. */
unsigned select_address_resource(struct selector *selector, struct select_message *message,
                                 uint32_t resource, ir_ref offset);

/* Writes to `place` the address of an element of a bindless array of samplers. */
void select_address_bindless_sampler(struct selector *selector, struct select_source place,
                                     unsigned sampler, ir_ref index);

/* A register with the record, as isa/binary.h has it, of a storage buffer. */
mir_ref select_read_buffer_record(struct selector *selector, uint32_t resource, ir_ref index);

/* memory.c */

void select_memory(struct selector *selector, ir_ref at);

/* Whether any thread may write to the resource's memory while the program runs. */
bool select_may_be_written(const struct ir_program *program, uint32_t resource);

/* Sets the unit, the role, the predicate and the resource. Gives the surface, if there is one. */
unsigned select_start_access(struct selector *selector, struct select_message *message,
                             const struct ir_inst *inst);

/* Sets the descriptor of a load or a store that goes through the data port. */
void select_describe_transfer(const struct selector *selector, struct select_message *message,
                              const struct ir_inst *inst, unsigned surface, unsigned components,
                              unsigned width);

/* uniform_loads.c */

void select_uniform_load(struct selector *selector, ir_ref at);
struct select_source select_pull_uniform(struct selector *selector, const struct ir_inst *uniform);

/* Sends a message that has its header, unit and descriptor, and gives the block. */
mir_ref select_read_block(struct selector *selector, struct select_message *message,
                          unsigned bytes);

/* texture.c, fences.c and scratch.c */

void select_texture(struct selector *selector, ir_ref at);

void select_plan_ordering(struct selector *selector);
void select_ordering(struct selector *selector, ir_ref at);
void select_end_compute(struct selector *selector);

void select_plan_scratch(struct selector *selector);
void select_variable(struct selector *selector, ir_ref at);

#endif
