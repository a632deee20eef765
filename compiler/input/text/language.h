/* Tells GLSL from the other languages that share its suffixes: C#, F#, Apps Script and HLSL. */
#ifndef INPUT_TEXT_LANGUAGE_H
#define INPUT_TEXT_LANGUAGE_H

#include "input/text/file.h"

struct text_language {
    bool is_foreign; /* Something that GLSL cannot have comes before any #version or `main`. */
    bool has_main;   /* As GLSL writes it. */
    bool has_version;
    bool may_be_glsl; /* It has words of GLSL, or nothing but directives. */
};

struct text_language text_language_of(struct text_file *file);

#endif
