/* The text of a test: its requirements and commands, checked before anything is compiled. */
#ifndef CHECK_PIGLIT_SCRIPT_H
#define CHECK_PIGLIT_SCRIPT_H

#include "input/input.h"
#include "ir/features.h"

/* One line, split at blanks, commas and parentheses, without its comment. Never empty. */
struct line {
    uint32_t number, count;
    const char *const *words;
};

struct lines {
    LIST(struct line) list;
};

struct session;
struct command;

enum command_flag {
    COMMAND_READS_PIXELS = 1 << 0,
    COMMAND_MOVES_PIXELS = 1 << 1, /* A probe's place no longer says which pixels matter. */
    COMMAND_EXPECTS_REFUSAL = 1 << 2,
};

/* In a pattern, "%4" stands for four numbers, "%s" for any word, and "..." for the rest. */
struct command_kind {
    const char *pattern;
    void (*run)(struct session *, const struct command *); /* NULL if it changes nothing here. */
    uint32_t variant;                                      /* For `run` to read. */
    uint32_t flags;
};

enum { COMMAND_MOST_NUMBERS = 24, COMMAND_MOST_WORDS = 3 };

struct command {
    const struct command_kind *kind;
    double numbers[COMMAND_MOST_NUMBERS];
    const char *words[COMMAND_MOST_WORDS];
    struct line rest;
};

struct script {
    struct arena *arena;
    const struct input_file *file;
    const struct ir_features *features;
    uint32_t line; /* What a message blames. */
    bool skipped;
    uint32_t window[2];
    uint32_t flags; /* Of all the commands together. */
    LIST(struct command) commands;
};

/* Each ends with a NULL pattern. The first pattern that fits a line is taken. */
extern const struct command_kind state_commands[], uniform_commands[], buffer_commands[],
    fixed_function_commands[], texture_commands[], framebuffer_commands[], draw_commands[],
    probe_commands[];

void read_requirements(struct script *script);
void read_commands(struct script *script);

/* The lines of all sections of this name. */
struct lines split_lines(const struct script *script, const char *section_name);
bool match_line(const char *pattern, const struct line *line, struct command *command);

/* Both leave through `refuse`. */
_Noreturn void fail_test(struct script *script, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void skip_test(struct script *script, const char *unsupported);

/* `value` as an integer from 0 to `most`; otherwise the test fails, naming `what`. */
uint32_t whole_number(struct script *script, double value, uint32_t most, const char *what);

/* The position of `word` in a list that ends with NULL; or -1. */
int find_word(const char *const *choices, const char *word);

/* Like find_word, but the test fails if `word` is not there. */
uint32_t choose_word(struct script *script, const char *const *choices, const char *word);

double parse_number(struct script *script, const char *word);

/* A float's or an integer's 32 bits. In hexadecimal, a float too is given as its bits. */
uint32_t parse_bits(struct script *script, const char *word, bool is_float);

#endif
