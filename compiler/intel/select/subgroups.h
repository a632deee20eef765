/* Operations across the channels of a thread: votes and reads of other channels (subgroups.c),
 * shuffles with known lanes (permutations.c), and reductions and scans (reductions.c). */
#ifndef INTEL_SELECT_SUBGROUPS_H
#define INTEL_SELECT_SUBGROUPS_H

#include "intel/select/selector.h"

void select_subgroup(struct selector *selector, ir_ref at);
void select_reduction(struct selector *selector, ir_ref at);

enum { ANY_LANE = UINT8_MAX };

/* Gives each channel what its entry of `lanes` has of `value`, which is a vector. Gives no source
 * if that would take too many moves. */
struct select_source select_permutation(struct selector *selector, ir_ref value,
                                        const uint8_t *lanes);

/* What the first running channel has in `source`, which has no modifier, as a scalar. */
struct select_source select_first_channel(struct selector *selector, struct select_source source);

/* Whether the first channel, or every channel of the width, is known to be running here. */
bool select_first_channel_runs(const struct selector *selector);
bool select_all_channels_run(const struct selector *selector);
/* Comes before a0 gets an address for each channel. The hardware follows those of the channels that
 * are not running too, and can hang on a bad one. */
void select_clear_addresses(struct selector *selector, unsigned lanes);

/* Registers with `count` elements side by side, which may be written whatever the mask. */
struct select_source select_new_row(struct selector *selector, enum gen_type type, unsigned count);

/* One channel's element of a vector or a row, as a scalar. */
struct select_source select_lane(const struct selector *selector, struct select_source source,
                                 unsigned lane);

/* `count` of its elements from `first` on, `step` apart. The first lies within `step` of the start
 * of a register, or of a part of one that holds them all. */
struct select_source select_every(const struct selector *selector, struct select_source source,
                                  unsigned first, unsigned step, unsigned count);

#endif
