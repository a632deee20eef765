/* The stages that GLSL can be written for, and the words and file names by which people name them.
 * reports/suffixes.py has the words. Letter case never matters. */
#ifndef INPUT_STAGE_KIND_H
#define INPUT_STAGE_KIND_H

#include "support/stage.h"

#include <stdbool.h>
#include <stddef.h>

struct input_stage_kind {
    const char *name; /* glslang's: "vert", "rgen". */
    enum stage stage;
    /* For a stage that has no `enum stage`, as in struct input_file. Otherwise 0 and NULL. */
    int glslang_stage;
    const char *other_stage;
};

/* The stage that a word such as "frag", "fragment" or "PS" names, or NULL. */
const struct input_stage_kind *input_stage_named(const char *word, size_t length);

enum glsl_name_kind {
    NAME_OTHER,      /* No suffix of GLSL. */
    NAME_ANY_STAGE,  /* `.glsl` and the like, which a header may have too. */
    NAME_SHARED,     /* A stage's suffix that other languages use too, such as `.cs`. */
    NAME_CONCLUSIVE, /* One of glslang's suffixes. */
};

struct glsl_name {
    enum glsl_name_kind kind;
    const struct input_stage_kind *stage; /* NULL if the name does not tell. */
};

struct glsl_name input_glsl_name(const char *path);

#endif
