/* What a run compiles: files, each with the settings that it is read with. */
#ifndef HARNESS_CORPUS_CORPUS_H
#define HARNESS_CORPUS_CORPUS_H

#include "harness/corpus/copy.h"
#include "harness/corpus/skipped.h"
#include "harness/system/runtime.h"
#include "input/permutations.h"

/* A file, or one permutation of it. */
struct corpus_file {
    const char *name;      /* `file_name` and the permutation: the same on every machine. */
    const char *file_name; /* Its path within the corpus. */
    const char *path;      /* As the user gave it. */
    const struct input_settings *settings; /* Never NULL. Its paths are absolute. */
    uint64_t size, modified;               /* The time is in nanoseconds. */
    uint64_t text_hash; /* Of its settings and what they bring in, and of GLSL itself; or 0. */
    uint32_t shard;     /* The one that has its first programs, from 1; 0 if not sharded. */
};

/* A file or folder: its path as the user gave it, and its name within the corpus. */
struct corpus_place {
    const char *path, *name;
};

/* What the command line says of the corpus. */
struct corpus_request {
    string_list paths;
    const char *project; /* With NULL, a project file is looked for, unless `no_project` is set. */
    bool no_project;
    struct input_variation variation;
    const char *default_path; /* For want of paths and of a project. With NULL, our own shaders. */
};

struct corpus {
    const char *root;               /* The absolute path of the folder that holds all the inputs. */
    LIST(struct corpus_file) files; /* In order of name. */
    /* Files that are named like shaders, but hold none and are part of none. */
    LIST(struct corpus_file) non_programs;
    LIST(struct corpus_place) operands; /* What the user named. None with a project. */
    string_list included; /* The absolute paths of the files that shaders include or link. */
    string_list missing_includes; /* The names of the includes that were found nowhere. */
    string_list include_folders;  /* Absolute too. */
    /* NULL, or what the folders hold that is not compiled: "skipped 3 files: 2 .glsl, 1 .txt". */
    const char *skipped;
    struct skipped passed_over;    /* What that line counts. */
    uint64_t found_at;             /* Before any file was read, in the unit of `modified`. */
    struct corpus_request request; /* With absolute paths. */

    const char *project;         /* The absolute path of the project file, or NULL. */
    string_list gpus;            /* The project's, */
    const char *gpus_at;         /* and their FILE:LINE. */
    string_list options;         /* The project's, for `--option`. */
    string_list project_outline; /* Kept so that a copy of the same file need not be read again. */
    bool has_budgets;
    bool partial; /* Some of the project's programs or GPUs are left out. */
};

/* Refuses paths that do not exist, a mistaken project file, settings that can have no effect, and a
 * corpus with no shader in it. With no paths and no project, it is the shaders that come with us.
 */
struct corpus corpus_find(struct runtime *runtime, const struct corpus_request *typed);

/* The same corpus as it is in a copy. A file that is the same in both has the same name and hash.
 * The copy may lack any path, and even all shaders. If it lacks the project file, the original's
 * applies to it. */
struct corpus corpus_find_in_copy(struct runtime *runtime, const struct corpus *original,
                                  const struct corpus_copy *copy);

/* Takes in the files that hold no shader but were programs in an earlier version, so that they fail
 * to compile and do not pass for deleted. Returns whether there were any. */
bool corpus_keep_programs_of(struct arena *arena, struct corpus *corpus,
                             const struct corpus *earlier);

/* Puts its files in order of name. */
void corpus_sort(struct corpus *corpus);

/* The files whose entry in `wanted` is set, under the same names. */
struct corpus corpus_subset(struct arena *arena, const struct corpus *corpus, const bool *wanted);

struct corpus_shard {
    uint32_t index, count; /* From 1; both 0 for the whole corpus. */
};

/* Which files it has depends on their names alone. It has every archive, since shards share the
 * programs of those. */
struct corpus corpus_shard(struct arena *arena, const struct corpus *corpus,
                           struct corpus_shard shard);

/* What stands before every file's name in the paths as they were typed. If they do not agree on
 * that, the root. A project's names have nothing before them, wherever the command is run. */
const char *corpus_typed_prefix(struct arena *arena, const struct corpus *corpus);

/* NULL if there is none. */
const struct corpus_file *corpus_file_named(const struct corpus *corpus, const char *name);

/* The index of the file that a program came from, or -1. A program's name is its file's, perhaps
 * with a suffix. */
int64_t corpus_file_of(const struct corpus *corpus, const char *program);

enum corpus_paths {
    CORPUS_PATHS_TYPED, /* From the working folder, if the file's own path is. */
    CORPUS_PATHS_ABSOLUTE,
    CORPUS_PATHS_FROM_ROOT, /* The same for every copy of the corpus. */
};

/* A file's settings as genc's options, one word each. */
string_list corpus_settings_words(struct arena *arena, const struct corpus *corpus,
                                  const struct corpus_file *file, enum corpus_paths paths);

/* The command line's settings and `--vary`s, likewise. */
string_list corpus_request_words(struct arena *arena, const struct corpus *corpus,
                                 enum corpus_paths paths);

/* Applies a word of those, whose path starts from `root`. False if it is no such word. */
bool corpus_request_add(struct arena *arena, struct corpus_request *request, const char *root,
                        const char *word);

/* Changes if a name or a setting does, or the contents of a file or of one that the compiler reads
 * for it. Going by time spares reading most files, but then a copy of the corpus has another hash.
 */
enum corpus_hash_basis { HASH_BY_CONTENTS, HASH_BY_TIME };
uint64_t corpus_hash(struct arena *arena, const struct corpus *corpus,
                     enum corpus_hash_basis basis);

/* The same for one file, by contents and without its name. */
uint64_t corpus_file_hash(struct arena *arena, const struct corpus *corpus,
                          const struct corpus_file *file);

#endif
