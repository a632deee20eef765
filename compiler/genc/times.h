/* What `genc --time` does with the stopwatch's times. */
#ifndef GENC_TIMES_H
#define GENC_TIMES_H

#include "genc/session.h"

/* On standard error. */
void genc_print_times(const struct genc_session *session);

/* Moves the times of compiling into the result, and sets the stopwatch back to zero. Reading,
 * checking and reporting are left out. */
void genc_take_times(struct arena *arena, struct genc_session *session,
                     struct program_result *result);

#endif
