/* What the tests of the input readers share. Each test has an arena and an empty folder. */
#ifndef TESTS_COMPILER_INPUT_READING_H
#define TESTS_COMPILER_INPUT_READING_H

#include "input/input.h"

#include <stdarg.h>

#include <cmocka.h>

struct reading {
    struct arena arena;
    struct input_options options;
    const char *folder;
    const struct input_file *file; /* The latest that was opened. */
};

int reading_begin(void **state);
int reading_end(void **state);
#define READING_TEST(name) cmocka_unit_test_setup_teardown(name, reading_begin, reading_end)

/* Writes a file into the folder and gives its path. */
const char *write_file(struct reading *reading, const char *name, const char *text);

/* The first program of a file in the folder, or of a text named "a.shader_test". A refusal of the
 * whole file is given as that program's. Messages have the folder taken off their front. */
const struct input_program *load_file(struct reading *reading, const char *name);
const struct input_program *load_text(struct reading *reading, const char *text);

/* The same for a text that must compile. */
const struct input_program *compiled(struct reading *reading, const char *text);

void assert_refusal(const struct input_program *program, const char *beginning);
void assert_same_code(const struct input_program *a, const struct input_program *b);

/* The stage in the words of spirv-dis. */
const char *disassembly(struct reading *reading, const struct input_stage *stage);
void assert_has(const char *text, const char *part);

const char *repeated(struct reading *reading, const char *text, size_t count);

#endif
