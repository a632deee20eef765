/* Tests that are written as IR text. A file holds any number of cases:
 *
 *     # A comment.
 *     --- run flatten algebraic      the words after `run` go to the test's function
 *     IR
 *     --- expect                     or `--- unchanged`, or `--- refused PART OF THE MESSAGE`
 *     IR
 *
 * Both sides must be valid. They are compared in full, whatever their values are called and
 * wherever their floating values stand. */
#ifndef TESTS_COMPILER_IR_CASES_H
#define TESTS_COMPILER_IR_CASES_H

#include "ir/ir.h"

typedef void ir_case_function(struct arena *arena, struct ir_program *program, const char *words);

/* Runs the cases of all files that match the shell pattern, and prints each failure with its
 * place. Returns how many failed; finding no case is a failure. */
unsigned run_ir_cases(const char *pattern, ir_case_function *function);

/* The same for another language. The function parses and validates a section that begins at
 * `line`, does what `words` say unless they are NULL, and gives the result as it is compared. */
typedef const char *text_case_function(struct arena *arena, const char *path, unsigned line,
                                       const char *text, const char *words);
unsigned run_text_cases(const char *pattern, text_case_function *function);

/* Parses and validates, for tests that need a program to work on. A mistake is a refusal. */
struct ir_program *program_from_text(struct arena *arena, const char *text);

/* The form in which programs are compared. */
char *program_as_text(struct arena *arena, const struct ir_program *program);

#endif
