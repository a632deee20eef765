/* Joins the moves that coalescing left in a SIMD8 shader, two into one. */
#ifndef GEN_PAIR_MOVES_H
#define GEN_PAIR_MOVES_H

#include "gen/interface.h"
#include "gen/machine.h"

void pair_moves(struct machine *machine, struct push_plan *push);

#endif
