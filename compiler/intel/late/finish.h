/* The last step before encoding. */
#ifndef INTEL_LATE_FINISH_H
#define INTEL_LATE_FINISH_H

#include "intel/mir/mir.h"

/* The native instructions, in `order` (if not NULL), with each value's registers put in.
 * `trip_counts` are as for gen_measure_program. */
struct gen_program finish_program(const struct mir_shader *machine, const uint32_t *order,
                                  const uint8_t *registers, const uint32_t *trip_counts);

#endif
