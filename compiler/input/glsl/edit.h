/* Copies a text from front to back, with some of its parts replaced. */
#ifndef INPUT_GLSL_EDIT_H
#define INPUT_GLSL_EDIT_H

#include "input/glsl/token.h"
#include "support/arena.h"

struct edit {
    struct arena *arena;
    const char *rest; /* The first character of the original that has not been dealt with. */
    LIST(char) copy;
};

void edit_append(struct edit *edit, const char *text, size_t length);

/* Copies up to `start`, then puts `replacement` in place of the `length` characters there. */
void edit_replace(struct edit *edit, const char *start, size_t length, const char *replacement);
void edit_token(struct edit *edit, struct token token, const char *replacement);

/* The edited text, or the original itself if nothing was changed. */
const char *edit_finish(struct edit *edit);

#endif
