/* Builds and sends messages, and selects those to the sampler and the data ports. */
#ifndef INTEL_SELECT_MESSAGE_H
#define INTEL_SELECT_MESSAGE_H

#include "intel/select/selector.h"

/* message.c */

struct select_parameter {
    struct select_source source; /* None if the value does not matter. */
    ir_ref value;                /* If it is an IR value as it is. */
    bool unmasked;               /* Its register is not laid out by channel. */
};

struct select_message {
    struct gen_inst native; /* Unit, function bits of the descriptor, predicate, end of thread. */
    uint8_t role;
    bool waits_for_pixels; /* `sendc` */
    mir_ref header;        /* A payload of its own, of any size. */
    mir_ref variable_descriptor;
    struct select_parameter parameters[MAX_PARAMETERS];
    unsigned count;
    unsigned leading; /* If not 0, the parameters that form the first payload. */
    struct select_source *results;
    unsigned result_count;
};

void select_add_parameter(struct selector *selector, struct select_message *message, ir_ref value);
void select_add_source(struct select_message *message, struct select_source source);

/* Room for the first `count` components of a vector. */
void select_expect_results(struct selector *selector, struct select_message *message, ir_ref vector,
                           unsigned count);
/* The same, up to the last one that is read. */
void select_expect_used_results(struct selector *selector, struct select_message *message,
                                ir_ref vector);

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

/* The binding table index, or 0 with `variable_descriptor` set. */
unsigned select_address_resource(struct selector *selector, struct select_message *message,
                                 uint32_t resource, ir_ref offset);

/* texture.c, memory.c and scratch.c */

void select_texture(struct selector *selector, ir_ref at);

void select_memory(struct selector *selector, ir_ref at);
struct select_source select_pull_uniform(struct selector *selector, const struct ir_inst *uniform);
void select_end_compute(struct selector *selector);

void select_plan_scratch(struct selector *selector);
void select_variable(struct selector *selector, ir_ref at);

#endif
