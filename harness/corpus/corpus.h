/* The files that a run compiles. */
#ifndef HARNESS_CORPUS_CORPUS_H
#define HARNESS_CORPUS_CORPUS_H

#include "harness/system/runtime.h"

struct corpus_file {
    const char *name;        /* Its path within the corpus: the same on every machine. */
    const char *path;        /* As the user gave it. */
    uint64_t size, modified; /* The time is in nanoseconds. */
    uint64_t text_hash;      /* Of a GLSL file and all that it includes; else 0. */
    uint32_t shard;          /* The one that has its first programs, from 1; 0 if not sharded. */
};

/* A file or folder: its path as the user gave it, and its name within the corpus. */
struct corpus_place {
    const char *path, *name;
};

struct corpus {
    const char *root;               /* The absolute path of the folder that holds all the inputs. */
    LIST(struct corpus_file) files; /* In order of name. */
    LIST(struct corpus_place) operands; /* What the user named. */
    string_list included;               /* The absolute paths of the files that shaders include. */
    /* NULL, or what the folders hold that is not compiled: "skipped 3 files: 2 .glsl, 1 .txt". */
    const char *skipped;
};

/* Refuses paths that do not exist, and a corpus with no shader in it. */
struct corpus corpus_find(struct arena *arena, string_list paths);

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
 * that, the root. */
const char *corpus_typed_prefix(struct arena *arena, const struct corpus *corpus);

/* NULL if there is none. */
const struct corpus_file *corpus_file_named(const struct corpus *corpus, const char *name);

/* The index of the file that a program came from, or -1. A program's name is its file's, perhaps
 * with a suffix. */
int64_t corpus_file_of(const struct corpus *corpus, const char *program);

/* Changes if a name does, or the contents of a file or of one that the compiler reads for it.
 * Going by time spares reading most files, but then a copy of the corpus has another hash. */
enum corpus_hash_basis { HASH_BY_CONTENTS, HASH_BY_TIME };
uint64_t corpus_hash(struct arena *arena, const struct corpus *corpus,
                     enum corpus_hash_basis basis);

#endif
