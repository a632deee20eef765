/* Runs git. Nothing here writes to the user's repository, not even to refresh its index. */
#ifndef HARNESS_SYSTEM_GIT_H
#define HARNESS_SYSTEM_GIT_H

#include "harness/system/process.h"

struct process_command git_command(struct arena *arena, const char *folder, string_list arguments);

/* GIT gives the output, and refuses if git fails; TRY_GIT then gives NULL. */
#define GIT(runtime, folder, ...)                                                             \
    git_output(runtime,                                                                       \
               git_command((runtime)->arena, folder, STRINGS((runtime)->arena, __VA_ARGS__)), \
               true)
#define TRY_GIT(runtime, folder, ...)                                                         \
    git_output(runtime,                                                                       \
               git_command((runtime)->arena, folder, STRINGS((runtime)->arena, __VA_ARGS__)), \
               false)

const char *git_output(struct runtime *runtime, struct process_command command, bool required);

/* The full hash of a revision. If it names no commit, `git_find` gives NULL and `git_resolve`
 * refuses, with the command that a shallow clone needs. */
const char *git_find(struct runtime *runtime, const char *repository, const char *revision);
const char *git_resolve(struct runtime *runtime, const char *repository, const char *revision);
const char *git_subject(struct runtime *runtime, const char *repository, const char *commit);

bool git_is_shallow(struct runtime *runtime, const char *repository);

/* The paths in git's output, one a line, without the quoting that it gives to unusual ones. */
string_list git_paths(struct arena *arena, const char *output);

/* The tracked files that differ from HEAD, as paths from the top of the work tree. */
string_list git_edited_files(struct runtime *runtime, const char *repository);

struct git_state {
    const char *commit; /* NULL outside a repository, and before its first commit. */
    bool dirty;
};

struct git_state git_state(struct runtime *runtime, const char *repository);

#endif
