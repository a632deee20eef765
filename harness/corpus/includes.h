/* The files that GLSL shaders include. */
#ifndef HARNESS_CORPUS_INCLUDES_H
#define HARNESS_CORPUS_INCLUDES_H

#include "harness/system/files.h"

/* Remembers each included file, so that it is read once however many shaders include it. */
struct includes {
    struct arena *arena;
    struct arena texts; /* Holds one file at a time. */
    void *headers;      /* A `tsearch` tree. */
    string_list paths;  /* Of the files in that tree. */
    uint32_t shader_count;
};

void includes_open(struct includes *includes, struct arena *arena);
void includes_close(struct includes *includes);

/* A hash of the shader at an absolute path and of every file that the compiler reads for it. */
uint64_t includes_hash_shader(struct includes *includes, const char *path);

/* Whether one of the shaders hashed so far includes this file. */
bool includes_contain(const struct includes *includes, struct file_identity file);

#endif
