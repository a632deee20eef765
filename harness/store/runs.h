/* Stored runs as wholes: finding, naming and finishing them. A run is its `id`. */
#ifndef HARNESS_STORE_RUNS_H
#define HARNESS_STORE_RUNS_H

#include "harness/store/database.h"

/* `run_find` gives 0 if there is none; `run_require` refuses, naming the latest runs. */
int64_t run_find(struct database *database, const char *name);
int64_t run_require(struct database *database, const char *name);
const char *run_name(struct database *database, int64_t run);
bool run_is_finished(struct database *database, int64_t run);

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

/* Refuses now what `run_create` would refuse later. */
void run_check_name(struct database *database, struct run_naming naming);

/* Adds an unfinished run that is claimed by this process. Call it inside a transaction. */
int64_t run_create(struct database *database, struct run_naming naming);

/* The unfinished run that is to take this name over, or 0. */
int64_t run_find_replacement(struct database *database, const char *name);

/* Marks it finished, and puts it in the place of any that it replaces. */
void run_finish(struct database *database, int64_t run);

/* Takes over an unfinished run. Refuses if another process is writing it. */
void run_claim(struct database *database, int64_t run);

/* Refuses if another process is writing it. Call it inside a transaction. */
void run_delete(struct database *database, int64_t run);
void runs_delete_unused_listings(struct database *database);

/* Makes a run the newest, as if it had just been made, and returns its new id. */
int64_t run_make_newest(struct database *database, int64_t run);

/* False if the shader lacks this measure in this run. */
bool run_value(struct database *database, int64_t run, int64_t measure, int64_t shader,
               double *value);

#endif
