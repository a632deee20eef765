/* Follows a shader's includes, and divides its text among its stages. The compiler makes its input
 * from the pieces. The harness learns from the same walk which files macros name, so that the two
 * cannot disagree. */
#ifndef INPUT_TEXT_EXPAND_H
#define INPUT_TEXT_EXPAND_H

#include "input/stage_kind.h"
#include "input/text/macros.h"

struct text_piece {
    struct text_span text;
    struct input_place place;             /* Of its first line. */
    const struct input_stage_kind *stage; /* NULL if it is part of every stage. */
    bool is_version;                      /* It is a #version that may be reached, and no more. */
};

struct text_stage {
    const struct input_stage_kind *kind;
    struct input_place place; /* Of the first directive that names it. */
};

struct text_expansion {
    /* The caller sets these three. */
    struct arena *arena;
    struct text_files *files;
    const struct input_settings *settings;

    LIST(struct text_piece) pieces;
    LIST(struct text_stage) stages;          /* Those that the text names. */
    LIST(const struct text_path *) included; /* Each file once, in the order of first use. */
    LIST(struct text_span) missing; /* The names, or macros, of includes that were not found. */
    uint64_t hash;                  /* Of the contents of the shader and of those. */
    /* The first mistake, as "FILE:LINE: cause". The walk goes on past it, to find the files. */
    const char *mistake;
};

/* Refuses only at a limit, and leaves what it has found until then. */
void text_expand(struct text_expansion *expansion, const struct text_path *shader);

/* A copy of a text that has no includes, with blanks for the branches that cannot be taken. */
const char *text_without_dead_branches(struct arena *arena, const struct input_settings *settings,
                                       const char *text);

/* Refuses a shader that has grown to this many bytes, if that is too many. */
void text_limit_size(struct arena *arena, const char *path, size_t size);

#endif
