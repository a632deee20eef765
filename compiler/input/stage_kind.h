/* The stages that GLSL can be written for, and the words by which people name them. */
#ifndef INPUT_STAGE_KIND_H
#define INPUT_STAGE_KIND_H

#include "support/stage.h"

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

#endif
