/* Takes over stored results in place of compiling the same thing again.
 *
 * A result is taken only from a run of the same build, which is a hash of the compiler and of all
 * its settings, and only for an entry with the same name, contents, includes and macros. */
#ifndef HARNESS_STORE_REUSE_H
#define HARNESS_STORE_REUSE_H

#include "harness/corpus/corpus.h"
#include "harness/store/database.h"

struct reuse {
    struct database *database;
    int64_t run;
    const struct corpus *corpus;
    const uint64_t *hashes; /* For each entry; 0 keeps it from being offered or taken. */
};

/* Records the build, by which later runs find this one. Call it before any result is stored. */
void reuse_prepare(struct database *database, int64_t run, const char *build);

/* Copies what other runs offer into a prepared run. Returns for each entry whether it is done.
 * `rules` are the compiler's, in its own order. */
const bool *reuse_take(const struct reuse *reuse, string_list rules);

/* Offers the run's results to later ones, unless a file was written to while it was being made.
 * Failures are not offered: one may be the machine's fault, and its message has this run's paths.
 */
void reuse_offer(const struct reuse *reuse, bool finished);

#endif
