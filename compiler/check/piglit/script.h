/* The text of a test: its requirements and commands, checked before anything is compiled. */
#ifndef CHECK_PIGLIT_SCRIPT_H
#define CHECK_PIGLIT_SCRIPT_H

#include "input/input.h"
#include "ir/features.h"

/* One line, split at blanks, commas and parentheses, without its comment. Never empty. */
struct piglit_line {
    uint32_t number, count;
    const char *const *words;
};

struct piglit_lines {
    LIST(struct piglit_line) list;
};

struct piglit_context;
struct piglit_command;

enum piglit_command_flag {
    COMMAND_READS_PIXELS = 1 << 0,
    COMMAND_MOVES_PIXELS = 1 << 1, /* A probe's place no longer says which pixels matter. */
    COMMAND_EXPECTS_REFUSAL = 1 << 2,
};

/* In a pattern, "%4" stands for four numbers, "%s" for any word, and "..." for the rest. */
struct piglit_command_kind {
    const char *pattern;
    void (*run)(struct piglit_context *,
                const struct piglit_command *); /* NULL if it changes nothing here. */
    uint32_t variant;                           /* For `run` to read. */
    uint32_t flags;
};

enum { COMMAND_MOST_NUMBERS = 24, COMMAND_MOST_WORDS = 3 };

struct piglit_command {
    const struct piglit_command_kind *kind;
    double numbers[COMMAND_MOST_NUMBERS];
    const char *words[COMMAND_MOST_WORDS];
    struct piglit_line rest;
};

struct piglit_script {
    struct arena *arena;
    const struct input_file *file;
    const struct ir_features *features;
    uint32_t line; /* What a message blames. */
    bool skipped;
    uint32_t window[2];
    uint32_t flags; /* Of all the commands together. */
    LIST(struct piglit_command) commands;
};

/* Each ends with a NULL pattern. The first pattern that fits a line is taken. */
extern const struct piglit_command_kind piglit_state_commands[], piglit_uniform_commands[],
    piglit_buffer_commands[], piglit_fixed_function_commands[], piglit_texture_commands[],
    piglit_framebuffer_commands[], piglit_draw_commands[], piglit_probe_commands[];

void piglit_read_requirements(struct piglit_script *script);
void piglit_read_commands(struct piglit_script *script);

/* The lines of all sections of this name. */
struct piglit_lines piglit_split_lines(const struct piglit_script *script,
                                       const char *section_name);
bool piglit_match_line(const char *pattern, const struct piglit_line *line,
                       struct piglit_command *command);

/* Both leave through `refuse`. */
_Noreturn void piglit_fail_test(struct piglit_script *script, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void piglit_skip_test(struct piglit_script *script, const char *unsupported);

/* `value` as an integer from 0 to `most`; otherwise the test fails, naming `what`. */
uint32_t piglit_whole_number(struct piglit_script *script, double value, uint32_t most,
                             const char *what);

/* The position of `word` in a list that ends with NULL; or -1. */
int piglit_find_word(const char *const *choices, const char *word);

/* Like piglit_find_word, but the test fails if `word` is not there. */
uint32_t piglit_choose_word(struct piglit_script *script, const char *const *choices,
                            const char *word);

double piglit_parse_number(struct piglit_script *script, const char *word);

/* Writes a float's or an integer's one or two words, and gives their number. In hexadecimal, a
 * float too is given as its bits. */
uint32_t piglit_parse_words(struct piglit_script *script, const char *word, bool is_float,
                            bool is_wide, uint32_t *words);

#endif
