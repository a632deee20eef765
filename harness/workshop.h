/* Builds the compilers of other commits, in a checkout of our own in the cache. */
#ifndef HARNESS_WORKSHOP_H
#define HARNESS_WORKSHOP_H

#include "harness/measure.h"

struct workshop {
    struct job *job;
    const char *repository; /* The top of the user's work tree. */
    const char *folder;     /* Ours, in the cache. */
    const char *tree;       /* The checkout. */
    const char *build;      /* Shell text; NULL if the compiler needs no building. */
    bool builds_genc;       /* With our own Makefile, whose ways we know. */
};

/* Finds the repository that the options mean, and waits until no other process is using its
 * workshop. */
struct workshop workshop_open(struct job *job);

/* Returns NULL and sets `compiler`, or returns why the commit does not build. Unless it is `genc`,
 * the compiler is good only until the next build. */
const char *workshop_build(struct workshop *workshop, const char *commit,
                           struct compiler *compiler);

/* The compiler of the user's work tree as it is now. Refuses if that does not build. */
struct compiler workshop_build_work_tree(struct workshop *workshop);

/* Sets `measuring->run` to a finished run of this commit: a stored one if there is one, else a new
 * one. Returns NULL, or why the commit cannot be measured. */
const char *workshop_measure(struct workshop *workshop, const char *commit,
                             struct measuring *measuring);

/* The same, but refuses such a commit. */
void workshop_require(struct workshop *workshop, const char *commit, struct measuring *measuring);

/* Failed builds are remembered for the sake of a job that is interrupted. Once it has ended, they
 * are forgotten: the cause may have been a missing package. */
void workshop_forget_failures(const struct workshop *workshop);

#endif
