/* How one file is read: what a build system would tell the compiler beside the file's name.
 * Settings are given, sent to workers and stored as command-line words. */
#ifndef INPUT_SETTINGS_H
#define INPUT_SETTINGS_H

#include "support/arena.h"

#include <stdbool.h>

struct input_words {
    const char **items;
    uint32_t count, capacity;
};

struct input_macro {
    const char *name;  /* With its parameters, if it has any: "SQUARE(x)". */
    const char *value; /* "1" if none was given. */
};

struct input_constant {
    uint32_t id;       /* The SpecId decoration, or GLSL's `constant_id`. */
    const char *value; /* As it was typed: only the module knows its type. */
};

enum input_api { API_UNSTATED, API_OPENGL, API_VULKAN };

/* All zeros reads a file as it is. Relative paths start from the working folder. */
struct input_settings {
    LIST(struct input_macro) macros;       /* -D, in order of name. */
    struct input_words include_folders;    /* -I, in the order of the search. */
    LIST(struct input_constant) constants; /* --constant, in order of id. */
    const struct input_stage_kind *stage;  /* --shader-stage, for GLSL that names none; or NULL. */
    enum input_api api;                    /* --api, for GLSL files. */
    struct input_words links;              /* --link: GLSL files with the program's other stages. */
};

/* Each option, the name of its value, and its meaning. */
#define INPUT_SETTINGS_OPTIONS(X)                                                      \
    X("-D", "NAME[=VALUE]", "define a macro in GLSL")                                  \
    X("-I", "DIR", "look for includes here too")                                       \
    X("--constant", "ID=VALUE", "set a specialisation constant")                       \
    X("--shader-stage", "STAGE", "the stage of GLSL that names none: vert, frag, ...") \
    X("--api", "API", "compile GLSL files for `opengl` or `vulkan`")                   \
    X("--link", "FILE", "link with the stages in this GLSL file")

/* Applies one of those options, and copies what it keeps. A later value of a macro, a constant,
 * the stage or the API replaces an earlier one. A bad value is refused. No file is looked at. */
void input_settings_set(struct arena *arena, struct input_settings *settings, const char *option,
                        const char *value);

/* Applies words that end in NULL. A value is joined to its option, as in `-DA=1` and
 * `--shader-stage=frag`, or is the next word. Any other word is refused. */
void input_settings_parse(struct arena *arena, struct input_settings *settings,
                          const char *const *words);

/* One word for each setting, followed by a NULL that is not counted. Settings that mean the same
 * give the same words, and input_settings_parse reads them back. */
struct input_words input_settings_words(struct arena *arena, const struct input_settings *settings);

/* A copy that can be changed without changing the original. */
struct input_settings input_settings_copy(struct arena *arena,
                                          const struct input_settings *settings);

/* Of all but the paths, which differ between two copies of a project: what is found through them
 * counts by its contents. 0 if nothing else is set. */
uint64_t input_settings_hash(const struct input_settings *settings);

#endif
