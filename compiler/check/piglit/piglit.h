/* `genc --test`: compiles a .shader_test file and runs its [test] section on the simulator.
 * docs/user/shader-tests.md lists the commands. */
#ifndef CHECK_PIGLIT_PIGLIT_H
#define CHECK_PIGLIT_PIGLIT_H

#include "input/input.h"
#include "passes/passes.h"

/* Prints `pass FILE`, `fail FILE` or `skip FILE` for each, and reasons on standard error. Resets
 * the arena after each file. Returns the exit status: 1 if a test failed, otherwise 0. */
int piglit_test_files(struct arena *arena, const struct input_options *input,
                      const struct pass_optimiser *optimiser, char *const *paths, int path_count);

#endif
