/* Compiles IR text with every check on, and runs the code against the interpreter. */
#ifndef TESTS_COMPILER_INTEL_COMPILING_H
#define TESTS_COMPILER_INTEL_COMPILING_H

#include "intel/intel.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* cmocka's set-up and tear-down for a test whose state is an arena. */
int open_arena(void **state);
int close_arena(void **state);

#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, open_arena, close_arena)

/* Fails the test unless every binary is legal and gives the interpreter's results. Unless
 * `options` ask for less validation, the machine IR also goes through its text after each pass. */
struct intel_result compile_and_run(struct arena *arena, struct options options, const char *text);

/* Fails the test unless the binary has just these instructions, in any order. All kinds of send
 * are `send`. */
void expect_mnemonics(struct arena *arena, const struct gen_binary *binary, const char *expected);

#endif
