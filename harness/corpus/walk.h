/* Lists the files in folders. */
#ifndef HARNESS_CORPUS_WALK_H
#define HARNESS_CORPUS_WALK_H

#include "harness/corpus/corpus.h"
#include "harness/system/files.h"

struct walk_file {
    struct corpus_place place;
    struct file_identity identity;
    uint64_t size, modified;
    bool named;     /* It is one of the places itself, and was not just found in one. */
    bool is_shader; /* By its name, or because it is named. */
};

struct walk {
    LIST(struct walk_file) files; /* In order of name. */
    string_list hidden_folders;   /* Their paths. They are not entered. */
};

/* Refuses anything that is neither that nor a file. */
bool walk_is_folder(struct arena *arena, const char *path);

struct walk walk_places(struct arena *arena, const struct corpus_place *places, uint32_t count);

#endif
