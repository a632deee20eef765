/* What differs between the stages: their thread payloads, inputs and outputs. */
#ifndef INTEL_SELECT_STAGES_H
#define INTEL_SELECT_STAGES_H

#include "intel/select/arithmetic.h"

/* fragment.c and targets.c */

void select_start_fragment(struct selector *selector);
void select_fragment(struct selector *selector, ir_ref at);
/* Keeps a message from acting for helper and discarded pixels. */
void select_only_live_pixels(struct selector *selector, struct gen_inst *native);
struct select_source select_barycentric_set(struct selector *selector, enum ir_barycentric mode);
struct select_source select_flat_input(struct selector *selector, uint32_t location);
void select_end_fragment(struct selector *selector);
void select_fill_target_header(struct selector *selector, mir_ref header, unsigned first,
                               unsigned target);

/* urb.c, patch_outputs.c and vertex_outputs.c */

void select_plan_urb_access(struct selector *selector);
void select_urb_load(struct selector *selector, ir_ref at);
void select_patch_store(struct selector *selector, ir_ref at);
void select_emit_vertex(struct selector *selector, ir_ref at);
void select_end_vertices(struct selector *selector);
void select_end_vertex(struct selector *selector);
void select_end_tess_control(struct selector *selector);

/* payload.c */

void select_plan_payload(struct selector *selector);
struct select_source select_read_input(struct selector *selector, unsigned dword);
struct select_source select_read_system(struct selector *selector, enum ir_system system);
/* A pushed scalar; see enum gen_push_kind. */
struct select_source select_read_driver_value(struct selector *selector, enum gen_push_kind kind,
                                              uint32_t which, enum gen_type type);
/* 0, 1, 2 and so on, as words. */
struct select_source select_channel_index(struct selector *selector);

/* A patch's threads always have eight channels. The surplus ones repeat an invocation, storing the
 * same values in the same places, unless the shader writes memory or could count them: then an
 * `if` turns them off. */
bool select_repeats_invocations(const struct selector *selector);
bool select_masks_surplus_channels(const struct selector *selector);

enum { DEAD_FLAG = GEN_F1_0 }; /* Set for the pixels that are discarded. */

#endif
