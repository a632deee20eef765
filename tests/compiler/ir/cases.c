/* Reads files of IR cases and runs them. */
#include "tests/compiler/ir/cases.h"

#include "ir/text.h"
#include "ir/validate.h"

#include <glob.h>
#include <stdlib.h>

struct section {
    const char *heading; /* What follows `--- `. */
    const char *text;
    unsigned line; /* Of the heading. */
};

struct trial {
    struct arena *arena;
    const char *path;
    struct section given, wanted;
    ir_case_function *function; /* One of these two. */
    text_case_function *text_function;
};

static void validate(struct arena *arena, const struct ir_program *program, const char *what)
{
    const char *message = ir_validate_program(arena, program);
    if (message)
        refuse(arena, "%s is invalid: %s", what, message);
}

struct ir_program *program_from_text(struct arena *arena, const char *text)
{
    struct ir_program *program = ir_parse(arena, "text", 1, text);
    validate(arena, program, "the text");
    return program;
}

char *program_as_text(struct arena *arena, const struct ir_program *program)
{
    char *text;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    ir_print_program(file, program, IR_PRINT_RENUMBERED);
    fclose(file);
    char *copy = arena_string(arena, text, length);
    free(text);
    return copy;
}

/* What follows the word, or NULL if the heading begins with another. */
static const char *after(const char *heading, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(heading, word, length) != 0 || (heading[length] && heading[length] != ' '))
        return NULL;
    return heading + length + strspn(heading + length, " ");
}

static const char *result_of(const struct trial *trial, const struct section *section,
                             const char *words)
{
    struct arena *arena = trial->arena;
    if (trial->text_function)
        return trial->text_function(arena, trial->path, section->line + 1, section->text, words);
    struct ir_program *program = ir_parse(arena, trial->path, section->line + 1, section->text);
    validate(arena, program, section == &trial->given ? "the input" : "the expected IR");
    if (words) {
        trial->function(arena, program, words);
        validate(arena, program, "the result");
    }
    return program_as_text(arena, program);
}

static void run_trial(void *argument)
{
    const struct trial *trial = argument;
    struct arena *arena = trial->arena;
    const char *found = result_of(trial, &trial->given, after(trial->given.heading, "run"));
    if (after(trial->wanted.heading, "refused"))
        return;
    bool unchanged = after(trial->wanted.heading, "unchanged");
    const char *wanted = result_of(trial, unchanged ? &trial->given : &trial->wanted, NULL);
    if (strcmp(found, wanted) != 0) {
        fprintf(stderr, "--- expected\n%s--- found\n%s", wanted, found);
        refuse(arena, "the result differs, as shown above");
    }
}

static bool passes(struct trial *trial)
{
    const char *heading = trial->wanted.heading, *refusal = after(heading, "refused");
    const char *message = "a case is `--- run`, then `--- expect`, `unchanged` or `refused TEXT`";
    if (after(trial->given.heading, "run") &&
        (after(heading, "expect") || after(heading, "unchanged") || (refusal && *refusal))) {
        message = arena_attempt(trial->arena, run_trial, trial);
        if (refusal && !message)
            message = "it was not refused";
        else if (refusal && strstr(message, refusal))
            message = NULL;
    }
    if (message)
        fprintf(stderr, "%s:%u: %s\n\n", trial->path, trial->given.line, message);
    return !message;
}

/* Cuts the next section out of the text at `*rest`, which is NULL after the last. */
static struct section cut_section(char **rest, unsigned *line)
{
    struct section section = {"", "", *line};
    if (!*rest)
        return section;
    char *text = *rest + strcspn(*rest, "\n"), *next = strstr(text, "\n--- ");
    for (const char *at = text; *at && (!next || at <= next); at++)
        *line += *at == '\n';
    section.heading = *rest;
    section.text = *text && text != next ? text + 1 : "";
    *text = '\0';
    if (next)
        *next = '\0';
    *rest = next ? next + strlen("\n--- ") : NULL;
    return section;
}

static unsigned run_file(struct trial *trial)
{
    FILE *file = fopen(trial->path, "r");
    char *text = NULL;
    size_t size = 0;
    bool readable = file && getdelim(&text, &size, '\0', file) > 0;
    char *rest = readable ? arena_format(trial->arena, "\n%s", text) : NULL;
    free(text);
    if (file)
        fclose(file);
    unsigned line = 0, failures = 0;
    cut_section(&rest, &line);
    size_t mark = trial->arena->used;
    do {
        trial->given = cut_section(&rest, &line);
        trial->wanted = cut_section(&rest, &line);
        failures += !passes(trial);
        arena_release(trial->arena, mark);
    } while (rest);
    return failures;
}

static unsigned run_files(const char *pattern, struct trial trial)
{
    glob_t paths;
    if (glob(pattern, 0, NULL, &paths) != 0) {
        fprintf(stderr, "no file matches %s\n", pattern);
        return 1;
    }
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    unsigned failures = 0;
    for (size_t at = 0; at < paths.gl_pathc; at++) {
        trial.arena = &arena;
        trial.path = paths.gl_pathv[at];
        failures += run_file(&trial);
    }
    arena_destroy(&arena);
    globfree(&paths);
    return failures;
}

unsigned run_ir_cases(const char *pattern, ir_case_function *function)
{
    return run_files(pattern, (struct trial){.function = function});
}

unsigned run_text_cases(const char *pattern, text_case_function *function)
{
    return run_files(pattern, (struct trial){.text_function = function});
}
