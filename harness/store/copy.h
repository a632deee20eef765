/* Copies runs between databases. */
#ifndef HARNESS_STORE_COPY_H
#define HARNESS_STORE_COPY_H

#include "harness/store/database.h"

/* Adds the results of a run in another database to `run`, in a transaction of its own. Times and
 * counts add up, so copying each shard in turn gives the whole run. */
void copy_run(struct database *database, int64_t run, const char *source_path, int64_t source_run);

#endif
