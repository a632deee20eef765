/* Tells shaders by their names, in any letter case. reports/suffixes.py has the list. */
#ifndef HARNESS_CORPUS_SUFFIX_H
#define HARNESS_CORPUS_SUFFIX_H

#include "harness/system/strings.h"

bool suffix_is(const char *name, const char *suffix);
bool suffix_is_archive(const char *name);
bool suffix_is_container(const char *name); /* A .shader_test, .spv or .foz. */

/* These say only that a file may be a shader. includes_is_program looks inside. */
bool suffix_is_glsl(const char *name);
bool suffix_is_shader(const char *name);

/* ".shader_test, .spv, ..." */
const char *suffix_describe_all(struct arena *arena);

#endif
