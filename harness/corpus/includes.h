/* The files that GLSL shaders include or are linked with, and which files are programs. */
#ifndef HARNESS_CORPUS_INCLUDES_H
#define HARNESS_CORPUS_INCLUDES_H

#include "harness/system/files.h"
#include "input/text/file.h"

struct includes {
    struct arena *arena;
    /* Each included file is read once, however many shaders include it. The caller may set its
     * `before_looking`. */
    struct text_files files;
    string_list paths;   /* Of the files that are included or linked, under any condition. */
    void *places;        /* Another tree, of those paths without `.` and `..`. */
    string_list missing; /* The names of the includes that were found nowhere. */

    struct arena shader_arena, scratch;
    struct text_path shader; /* The latest, which its permutations share. */
    void *headers;           /* A `tsearch` tree. */
    uint32_t shader_count;
};

void includes_open(struct includes *includes, struct arena *arena);
void includes_close(struct includes *includes);

/* A hash of the settings, of the GLSL at an absolute path, and of every file that a compiler may
 * read for it. The bytes of a .shader_test, .spv or .foz are left to the caller, and such a file
 * gives 0 if it has no settings. */
uint64_t includes_hash_shader(struct includes *includes, const char *path,
                              const struct input_settings *settings);

/* Whether one of the shaders hashed so far includes this file or is linked with it. */
bool includes_contain(const struct includes *includes, struct file_identity file);

/* Ask once all shaders are hashed. False for a file that is only part of others, and, unless the
 * user `named` it, for one that has no GLSL shader in it. */
bool includes_is_program(struct includes *includes, const char *path,
                         const struct input_settings *settings, bool named);

#endif
