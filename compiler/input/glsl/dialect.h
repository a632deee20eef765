/* Bridges the gap between the GLSL that drivers accept and the GLSL that glslang does.
 * No change made here moves a line. */
#ifndef INPUT_GLSL_DIALECT_H
#define INPUT_GLSL_DIALECT_H

#include "input/input.h"

/* Goes before a user's name that the newest GLSL reserves. It is taken off again in the SPIR-V. */
#define RENAMED_PREFIX "shaderstat_renamed_"

/* One shader on its way through glslang. */
struct unit {
    struct arena *arena;
    const struct input_file *file;
    const struct input_section *section;
    /* Compile as the newest desktop GLSL, which has what extensions add to the older ones. */
    bool lenient;
    /* Line N of `text` is line N + line_shift of the file. With `file_lines`, the shift is 0. */
    bool file_lines;
    int32_t line_shift;
    uint32_t version; /* As the user wrote or implied it. */
    bool es;
    uint32_t blend_equations;
    const char *text;     /* For the next step. It begins with the #version line. */
    const char *preamble; /* Goes before the text, in that step. */
};

/* Sets up the preprocessor's step. */
void dialect_prepare(struct unit *unit);

/* Sets up the parser's step from the preprocessor's output, which `text` remains if it will do. */
void dialect_adapt(struct unit *unit, const char *preprocessed);

/* Respells the preprocessed text of an older GLSL, or of its extensions, for the newest one. */
const char *modernise(const struct unit *unit, const char *preprocessed);

/* Refuse what would take glslang very long or overflow its stack, before and after macros. */
void limit_macros(const struct unit *unit);
void limit_nesting(const struct unit *unit, const char *preprocessed);

struct precise_names {
    const char **items;
    uint32_t count, capacity;
};

/* Collects what a preprocessed text declares `precise`, and decorates it in the finished module. */
void find_precise_names(struct arena *arena, struct precise_names *names, const char *text);
void mark_precise_names(struct arena *arena, struct precise_names *names,
                        struct input_stage *stage);

_Noreturn void refuse_unit(const struct unit *unit, uint32_t line, const char *cause);

#endif
