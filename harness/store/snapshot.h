/* A snapshot is the files that a run read, as they were then. With it, `shaderstat explain` can
 * compile a program again after its source was edited or deleted. */
#ifndef HARNESS_STORE_SNAPSHOT_H
#define HARNESS_STORE_SNAPSHOT_H

#include "harness/corpus/corpus.h"
#include "harness/store/database.h"

/* Gives the run a snapshot of the corpus. It makes its own transaction. */
void snapshot_keep(struct database *database, int64_t run, const struct corpus *corpus);

/* Gives the run the snapshots of a run in the attached database `source`. Call it inside a
 * transaction. */
void snapshot_copy(struct database *database, int64_t run, int64_t source_run);

/* Frees what only this run's snapshots hold. Call it in the transaction that deletes the run. */
void snapshot_release(struct database *database, int64_t run);

#endif
