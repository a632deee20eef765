/* Joins two eight-channel moves into one, in a finished program. */
#ifndef GEN_PAIR_MOVES_H
#define GEN_PAIR_MOVES_H

#include "gen/isa/code.h"

/* `fills_payload` marks the moves that may write all eight channels, whatever the execution mask.
 * Neither `cycles` nor `weighted cycles` grows. */
struct gen_program pair_moves(struct arena *arena, struct gen_program program,
                              const bool *fills_payload, const uint32_t *trip_counts);

#endif
