/* Copies a text from front to back, with some of its parts replaced. */
#ifndef INPUT_GLSL_EDIT_H
#define INPUT_GLSL_EDIT_H

#include "input/glsl/token.h"
#include "support/arena.h"

struct glsl_edit {
    struct arena *arena;
    const char *rest; /* The first character of the original that has not been dealt with. */
    LIST(char) copy;
};

void glsl_edit_append(struct glsl_edit *edit, const char *text, size_t length);

/* Copies up to `start`, then puts `replacement` in place of the `length` characters there. */
void glsl_edit_replace(struct glsl_edit *edit, const char *start, size_t length,
                       const char *replacement);
void glsl_edit_token(struct glsl_edit *edit, struct token token, const char *replacement);

/* The edited text, or the original itself if nothing was changed. */
const char *glsl_edit_finish(struct glsl_edit *edit);

#endif
