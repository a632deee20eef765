/* The project file, `shaderstat.toml`: finding it, and what it says of each file. */
#ifndef HARNESS_CORPUS_PROJECT_H
#define HARNESS_CORPUS_PROJECT_H

#include "harness/corpus/walk.h"

#define PROJECT_FILE_NAME "shaderstat.toml"

struct project {
    /* The caller's to fill in. */
    const char *file, *folder;      /* Both absolute. The file's paths start from the folder. */
    const struct corpus_copy *copy; /* If it is in one, paths and patterns may lead to nothing. */
    string_list outline; /* That of a project with the same text, if one has been read. */

    const char *shown; /* The file, as messages name it. */
    string_list paths; /* Absolute. */
    string_list gpus, options;
    const char *gpus_at;
    bool has_budgets;
};

struct project_rule {
    struct input_variation variation; /* With absolute paths. */
    LIST(string_list) skips;          /* A permutation with all of some NAME=VALUEs is left out. */
    bool is_shader;                   /* Whatever its name says. */
    bool excluded;
};

/* The absolute path of the project file for a folder, which is in it or above it, or NULL. */
const char *project_above(struct arena *arena, const char *folder);

/* The absolute path of the file that `--project` means: it may name the file or its folder. */
const char *project_named(struct arena *arena, const char *typed);

/* At the top of a git work tree, the project file anywhere in it, or NULL. Refuses several. */
const char *project_in_repository(struct runtime *runtime, const char *folder);

/* For a name that Windows makes easy to give, which would leave a bare `run` without its shaders.
 */
void project_refuse_misnamed(struct arena *arena, const char *folder);

void project_read(struct runtime *runtime, struct project *project);

/* One for each file of the walk, whose names start from `root`. */
const struct project_rule **project_rules(struct runtime *runtime, const struct project *project,
                                          const char *root, const struct walk *walk);

#endif
