/* Saves most of a build of `genc` by borrowing the objects of one that the user already has. */
#ifndef HARNESS_SEED_H
#define HARNESS_SEED_H

#include "harness/session.h"

/* Gets `tree`, just moved from commit `previous` (or NULL) to `commit`, ready for `make`.
 * Returns whether objects were borrowed. */
bool seed_build(struct session *session, const char *tree, const char *repository,
                const char *previous, const char *commit);

#endif
