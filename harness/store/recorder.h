/* Stores programs' results as they arrive. It has the database to itself until it is stopped. */
#ifndef HARNESS_STORE_RECORDER_H
#define HARNESS_STORE_RECORDER_H

#include "harness/corpus/corpus.h"
#include "harness/store/database.h"
#include "harness/workers/worker.h"

/* It first takes a snapshot of the corpus, while the workers are at their first programs. */
struct recorder *recorder_start(struct database *database, int64_t run, string_list rules,
                                const struct corpus *corpus);

/* Its context is the recorder. `done` is empty, or a range of the file's programs that this one
 * completes, which is stored for `--resume`. Returns false once storing has failed. */
bool recorder_add(void *context, const struct corpus_file *file, struct program_range done,
                  const char *records, size_t size);

/* Stores what is left. Returns NULL, or why storing failed. */
const char *recorder_stop(struct recorder *recorder);

#endif
