/* `--vary`: one file as several programs, one for each choice of values for some macros. */
#ifndef INPUT_PERMUTATIONS_H
#define INPUT_PERMUTATIONS_H

#include "input/settings.h"

/* The value that leaves a macro undefined, or a constant as the shader has it. */
#define INPUT_UNDEFINED "undefined"

enum { INPUT_PERMUTATION_LIMIT = 4096 }; /* For one file. */

/* A macro, or a specialisation constant by its number, and the values that it takes. */
struct input_axis {
    const char *name;
    struct input_words values;
};

/* All zeros has one permutation, which reads a file as it is. */
struct input_variation {
    struct input_settings settings;
    LIST(struct input_axis) axes; /* In order of name. They override the settings. */
};

struct input_permutation {
    struct input_settings settings;
    struct input_words assignments; /* NAME=VALUE for each axis. */
    const char *suffix;             /* Follows the file's name: ":A=1:B=x", or "". */
};

#define INPUT_VARIATION_OPTIONS(X) \
    INPUT_SETTINGS_OPTIONS(X)      \
    X("--vary", "NAME=A,B,C", "compile with each value of a macro")

/* Applies one of those options from a command line. Refuses a name that is varied twice, or both
 * varied and set, and more permutations than the limit. */
void input_variation_set(struct arena *arena, struct input_variation *variation, const char *option,
                         const char *value);

/* For a compiler's own command line: rows of `getopt_long`, which also needs the letters "D:I:". */
enum { INPUT_LONG_OPTION = 1 << 12 };
#define INPUT_VARIATION_GETOPT_ROWS                                       \
    {"constant", required_argument, NULL, INPUT_LONG_OPTION},             \
        {"shader-stage", required_argument, NULL, INPUT_LONG_OPTION + 1}, \
        {"api", required_argument, NULL, INPUT_LONG_OPTION + 2},          \
        {"link", required_argument, NULL, INPUT_LONG_OPTION + 3},         \
    {                                                                     \
        "vary", required_argument, NULL, INPUT_LONG_OPTION + 4            \
    }

/* Applies what `getopt_long` has returned, or returns false if it is another option. */
bool input_variation_take(struct arena *arena, struct input_variation *variation, int code,
                          const char *value);
void input_variation_print_help(void);

/* Refuses a folder of includes or a file to link with that does not exist. */
void input_settings_check_paths(struct arena *arena, const struct input_settings *settings);

/* Adds an axis, or replaces that of the same name. Refuses a bad name, and a bad or repeated value.
 */
void input_variation_vary(struct arena *arena, struct input_variation *variation,
                          struct input_axis axis);

/* NULL if the name is not varied. */
const struct input_axis *input_variation_axis(const struct input_variation *variation,
                                              const char *name);

/* The value to which the settings fix a macro or a constant's number, or NULL. */
const char *input_settings_value(const struct input_settings *settings, const char *name);

/* Whether an axis of this name varies a constant. */
bool input_names_constant(const char *name);

/* False for SPIR-V and IR, which no preprocessor sees. */
bool input_takes_macros(const char *path);

/* What of the variation can affect this file. Refuses more permutations than the limit. */
struct input_variation
input_variation_for(struct arena *arena, const struct input_variation *variation, const char *path);

uint32_t input_permutation_count(const struct input_variation *variation);
struct input_permutation
input_permutation_at(struct arena *arena, const struct input_variation *variation, uint32_t index);

#endif
