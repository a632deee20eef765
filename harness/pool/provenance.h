/* What a run is made from: the compiler, its settings, the corpus and the command line. */
#ifndef HARNESS_POOL_PROVENANCE_H
#define HARNESS_POOL_PROVENANCE_H

#include "harness/pool/run_plan.h"

/* One of a plan's runs. */
struct provenance {
    const struct run_plan *plan;
    struct compiler compiler; /* For the run's own GPU. */
    struct pool_greeting greeting;
};

/* Call it inside the transaction that creates the run. */
void provenance_store(const struct provenance *provenance, int64_t run);

/* Refuses if the run was begun with anything else. */
void provenance_check(const struct provenance *provenance, int64_t run);

/* What stands before each file's name in the paths as they were typed. */
const char *provenance_typed_prefix(const struct run_plan *plan);

/* The arguments that would start an unfinished run again, and the folder that they start from.
 * The list is empty for a run that only the command that began it can finish. */
string_list provenance_arguments(struct database *database, int64_t run, const char **folder);

#endif
