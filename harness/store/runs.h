/* Stored runs as wholes: finding, naming and finishing them. A run is its `id`.
 *
 * A list of GPUs makes a group of runs, NAME@GPU, each with the property `gpu`. They are created,
 * replaced and removed together. Any other run is a group of one. */
#ifndef HARNESS_STORE_RUNS_H
#define HARNESS_STORE_RUNS_H

#include "harness/store/database.h"

typedef LIST(int64_t) run_list;

/* The run of this name, or else the group. `runs_require` refuses if there is neither. */
run_list runs_find(struct database *database, const char *name);
run_list runs_require(struct database *database, const char *name);

/* Empty for the run 0. */
run_list run_group(struct database *database, int64_t run);
const char *run_name(struct database *database, int64_t run);
const char *run_group_name(struct database *database, int64_t run);

/* NULL unless the run was made for a list of GPUs. */
const char *run_gpu(struct database *database, int64_t run);
string_list runs_gpus(struct database *database, run_list runs);

bool run_is_finished(struct database *database, int64_t run);
bool runs_are_finished(struct database *database, run_list runs);

void run_set_property(struct database *database, int64_t run, const char *key,
                      struct database_value value);
const char *run_property(struct database *database, int64_t run, const char *key);

/* Reports give a run's measures in the order and spelling in which they are listed. */
void run_list_measure(struct database *database, int64_t run, const char *name);

struct run_naming {
    const char *name;
    enum {
        NAME_MUST_BE_FREE,
        NAME_REPLACES,  /* The old run stays until the new one has finished. */
        NAME_IS_A_HINT, /* A number is added if it is taken. */
    } kind;
};

/* Refuses now what `runs_create` would refuse later. */
void run_check_name(struct database *database, struct run_naming naming, string_list gpus);

/* Adds an unfinished run for each GPU, or one if there are none, claimed by this process. Call it
 * inside a transaction. */
run_list runs_create(struct database *database, struct run_naming naming, string_list gpus);

/* The unfinished group that is to take this name over, if any. */
run_list runs_find_replacement(struct database *database, const char *name);

/* Marks it finished. The last of a group to finish puts them in the place of any they replace. */
void run_finish(struct database *database, int64_t run);

/* Takes over an unfinished run. Refuses if another process is writing it. */
void run_claim(struct database *database, int64_t run);

/* Refuses if another process is writing it. Call it inside a transaction. */
void runs_delete(struct database *database, run_list runs);
void runs_delete_unused_listings(struct database *database);

/* Makes a run the newest, as if it had just been made, and returns its new id. */
int64_t run_make_newest(struct database *database, int64_t run);

#endif
