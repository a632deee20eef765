/* Finds settings that can have no effect, which are nearly always misspelled. */
#ifndef HARNESS_CORPUS_UNUSED_H
#define HARNESS_CORPUS_UNUSED_H

#include "harness/corpus/corpus.h"

/* Refuses a constant that no shader has, and settings for GLSL if there is none. Warns of a macro
 * that no shader mentions. `project` names the project file in messages, or is NULL. */
void unused_check(struct arena *arena, const struct corpus *corpus, const char *project);

#endif
