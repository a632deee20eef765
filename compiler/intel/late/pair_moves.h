/* Joins two eight-channel moves into one, in a finished program. */
#ifndef INTEL_LATE_PAIR_MOVES_H
#define INTEL_LATE_PAIR_MOVES_H

#include "intel/isa/code.h"

/* `fills_payload` marks the moves that may write all eight channels, whatever the execution mask.
 * Neither `cycles` nor `weighted cycles` grows. */
struct gen_program pair_moves(struct arena *arena, const struct intel_device *device,
                              struct gen_program program, const bool *fills_payload,
                              const uint32_t *trip_counts);

#endif
