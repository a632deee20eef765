/* Divergence analysis: what may differ between the channels of one thread. */
#ifndef IR_DIVERGENCE_H
#define IR_DIVERGENCE_H

#include "ir/ir.h"

/* By instruction. For a value: whether the channels that compute it together may get different
 * results. For an `if`: whether they may take different arms. For a `break_if`: whether some of the
 * channels in the loop may leave by it while others stay. For a `loop`: whether it has such a
 * break.
 *
 * A value that is not divergent may still differ from one iteration to the next, so the phis after
 * a divergent loop are divergent. */
bool *ir_find_divergence(struct arena *arena, const struct ir_shader *shader);

#endif
