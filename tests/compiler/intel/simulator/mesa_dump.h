/* Turns what Mesa prints under INTEL_DEBUG into binaries with layouts, as its driver would set the
 * hardware up. It knows only what the shaders in mesa/ need: each stands alone, has explicit
 * locations, binds each kind of resource from 0 in the order of use, and pushes one range of one
 * block. Those in anv/ have one thread, and nothing but push constants and shared memory. */
#ifndef TESTS_COMPILER_INTEL_SIMULATOR_MESA_DUMP_H
#define TESTS_COMPILER_INTEL_SIMULATOR_MESA_DUMP_H

#include "intel/simulator/simulator.h"

#define MESA_DUMP_FLAGS "vs,tcs,tes,gs,fs,cs,bt,hex"
#define MESA_SHADER_HEADING "Binding table for "

/* `dump` is the text of one shader, from its heading on. Gives the number of binaries. */
unsigned mesa_binaries(struct arena *arena, const char *dump, const struct ir_shader *shader,
                       struct gen_binary binaries[3]);

/* Binds the program's resources where Mesa's binding table has them. */
void mesa_bind(const char *dump, const struct ir_program *program, struct simulator *simulator);

#endif
