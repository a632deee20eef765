/* Bridges the gap between the GLSL that drivers accept and the GLSL that glslang does.
 * No change made here moves a line. */
#ifndef INPUT_GLSL_DIALECT_H
#define INPUT_GLSL_DIALECT_H

#include "input/input.h"

/* One shader on its way through glslang. */
struct unit {
    const struct input_file *file;
    const struct input_section *section;
    uint32_t version; /* As the user wrote or implied it. */
    bool es;
    uint32_t blend_equations;
    const char *text;     /* For the next step. Its first line is #version, the section follows. */
    const char *preamble; /* Goes before the text, in that step. */
};

/* Sets up the preprocessor's step. With `file_lines`, line numbers are those of the file. */
void dialect_prepare(struct arena *arena, struct unit *unit, bool file_lines);

/* Sets up the parser's step from the preprocessor's output, which `text` remains if it will do.
 * `lenient` asks for the newest version of the language, whatever the shader declares. */
void dialect_adapt(struct arena *arena, struct unit *unit, const char *preprocessed, bool lenient);

#endif
