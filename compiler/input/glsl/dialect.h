/* Bridges the gap between the GLSL that drivers accept and the GLSL that glslang does.
 * No change made here moves a line. */
#ifndef INPUT_GLSL_DIALECT_H
#define INPUT_GLSL_DIALECT_H

#include "input/input.h"

/* Goes before a user's name that the newest GLSL reserves. It is taken off again in the SPIR-V. */
#define RENAMED_PREFIX "shaderstat_renamed_"

/* One shader on its way through glslang. */
struct glsl_unit {
    struct arena *arena;
    const struct input_file *file;
    const struct input_section *section;
    /* Compile as the newest desktop GLSL, which has what extensions add to the older ones. */
    bool lenient;
    /* Line N of `text` is line N + line_shift of the file. With `file_lines`, the shift is the
     * same for every section, since several may go into one module. */
    bool file_lines;
    bool has_own_numbering; /* The preprocessor's step keeps #line directives, for __LINE__. */
    int32_t line_shift;
    uint32_t version; /* As the user wrote or implied it. */
    bool es;
    uint32_t blend_equations;
    const char *text;     /* For the next step. It begins with the #version line. */
    const char *preamble; /* Goes before the text, in that step. */
};

/* Sets up the preprocessor's step. */
void glsl_prepare_text(struct glsl_unit *unit);

/* Sets up the parser's step from the preprocessor's output, which `text` remains if it will do. */
void glsl_adapt_text(struct glsl_unit *unit, const char *preprocessed);

/* Rewrites the preprocessed text of an older GLSL, or of its extensions, for the newest one. */
const char *glsl_modernise(const struct glsl_unit *unit, const char *preprocessed);

/* A name without the prefix that `glsl_modernise` may have given it. */
const char *glsl_original_name(const char *name);

/* These rewrite what glslang would translate wrongly. The last is only for a shader in which an
 * `out` argument is converted. */
const char *glsl_trim_constant_comparisons(struct arena *arena, const char *text);
const char *glsl_scope_do_bodies(struct arena *arena, const char *text);
void glsl_pin_output_indices(struct glsl_unit *unit);

/* Parses a text in the unit's setting, and gives glslang's log of all its errors. The log lasts
 * until the next call. */
struct glsl_parser {
    const char *(*errors_of)(void *context, const char *text);
    void *context;
};

/* Replaces the constant calls that glslang does not fold by their values. Returns whether any. */
bool glsl_fold_built_ins(struct glsl_unit *unit, const struct glsl_parser *parser);

struct glsl_hidden_tables {
    struct glsl_hidden_table *items;
    uint32_t count, capacity;
};

/* Makes variables of long constant arrays, and returns whether any. If glslang refuses that text,
 * or if its module cannot be given their values, the shader must be compiled again as it was. */
bool glsl_hide_tables(struct glsl_unit *unit, struct glsl_hidden_tables *tables);
bool glsl_fill_tables(struct arena *arena, const struct glsl_hidden_tables *tables,
                      struct input_stage *module);

/* Refuse what would take glslang very long or overflow its stack, before and after macros. */
void glsl_limit_macros(const struct glsl_unit *unit);
void glsl_limit_nesting(const struct glsl_unit *unit, const char *preprocessed);

/* What a stage declares about exact results, as far as glslang does not pass it on. */
struct glsl_exactness {
    LIST(const char *) precise_names;
    bool all_invariant;
};

/* Collects that from a preprocessed text, and decorates the finished module with it. */
void glsl_find_exactness(struct arena *arena, struct glsl_exactness *exactness, const char *text);
void glsl_mark_exactness(struct arena *arena, struct glsl_exactness *exactness,
                         struct input_stage *stage);

_Noreturn void glsl_refuse(const struct glsl_unit *unit, uint32_t line, const char *cause);

#endif
