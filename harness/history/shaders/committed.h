/* A commit's files, by the paths that they would have in the work tree. */
#ifndef HARNESS_HISTORY_SHADERS_COMMITTED_H
#define HARNESS_HISTORY_SHADERS_COMMITTED_H

#include "harness/history/shaders/versions.h"

bool committed_is_file(struct shader_history *history, const char *commit, const char *path);

/* Stands in for the work tree's corpus, to find one file that the disk need not have. Nothing is
 * read, so the file has no settings. */
struct corpus committed_outline(struct arena *arena, const struct corpus_request *typed,
                                const char *path);

/* The version's corpus, for messages: the disk need not have its paths. */
struct corpus committed_corpus(const struct shader_history *history,
                               const struct shader_version *version);

#endif
