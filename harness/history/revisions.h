/* The revision, or the range of them, that an option names. */
#ifndef HARNESS_HISTORY_REVISIONS_H
#define HARNESS_HISTORY_REVISIONS_H

#include "harness/system/git.h"

/* One revision, or the two ends of A..B. As in git, an end that is left out is HEAD. */
string_list revisions_in(struct arena *arena, const char *option, const char *text);

/* The commit that a range starts from, and then each of its own, following first parents. */
string_list revisions_series(struct runtime *runtime, const char *repository, string_list ends);

/* Says that a commit inside a series has no report of its own, and why. */
void revisions_warn_skipped(const char *commit, const char *failure);

/* Refuses if this is a shallow clone, in which `what` may be only for want of older commits. */
void revisions_require_history(struct runtime *runtime, const char *repository, const char *what);

#endif
