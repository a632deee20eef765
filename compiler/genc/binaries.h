/* `genc --binary`: a file for each stage and width. */
#ifndef GENC_BINARIES_H
#define GENC_BINARIES_H

#include "intel/intel.h"

/* `suffix` is the program's, as in its name. Exits with status 2 if a file cannot be written, or is
 * there already and holds something other than machine code. */
void genc_write_binaries(struct arena *arena, const char *folder, const char *suffix,
                         const struct intel_result *code);

#endif
