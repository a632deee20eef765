/* The source text that a SPIR-V module may hold. */
#ifndef INPUT_EMBEDDED_TEXT_H
#define INPUT_EMBEDDED_TEXT_H

#include "support/arena.h"

/* Lays out the text of the file `path` so that line N is the one that the module calls N. Compilers
 * put lines of their own before it, or embed it preprocessed, and make up for that with #line. */
const char *input_number_embedded_text(struct arena *arena, const char *path, const char *text,
                                       size_t length);

#endif
