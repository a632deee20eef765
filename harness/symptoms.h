/* What got worse between two runs, and whether a third run shows it too. */
#ifndef HARNESS_SYMPTOMS_H
#define HARNESS_SYMPTOMS_H

#include "harness/runs.h"

/* One way in which one shader or program is worse at the bad end. The gravest comes first. */
struct symptom {
    enum { SYMPTOM_WRONG, SYMPTOM_FAILS, SYMPTOM_HURT, SYMPTOM_LOST } kind;
    int64_t program, shader;
    const char *path; /* Of the program, within the corpus. */
    const char *name; /* Of the shader, or else the program. */
};

typedef LIST(struct symptom) symptom_list;

/* The measure that is followed. */
struct yardstick {
    struct database *database;
    const char *name;
    int64_t measure;
    bool higher_is_better;
};

enum finding { FOUND_GOOD, FOUND_BAD, FOUND_NOTHING, FINDING_COUNT };

/* Refuses a measure that the run lacks, naming those that it has. */
struct yardstick yardstick_for(struct database *database, const char *name, int64_t run);

symptom_list find_symptoms(const struct yardstick *yardstick, int64_t good_run, int64_t bad_run);

/* Whether `run` has the symptom and `baseline` has not. A run of 0 tells nothing. */
enum finding examine(const struct yardstick *yardstick, const struct symptom *symptom,
                     int64_t baseline, int64_t run);

/* Sorts them, the worst first, and prints a line for each. */
void print_symptoms(const struct yardstick *yardstick, symptom_list symptoms, int64_t before,
                    int64_t after);

#endif
