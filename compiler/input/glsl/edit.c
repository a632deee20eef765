/* Copies a text from front to back, with some of its parts replaced. */
#include "input/glsl/edit.h"

void glsl_edit_append(struct glsl_edit *edit, const char *text, size_t length)
{
    size_t needed = edit->copy.count + length + 1;
    if (needed > edit->copy.capacity) {
        char *grown = NEW_UNSET(edit->arena, char, 2 * needed);
        if (edit->copy.count)
            memcpy(grown, edit->copy.items, edit->copy.count);
        edit->copy.items = grown;
        edit->copy.capacity = (uint32_t)(2 * needed);
    }
    *(char *)mempcpy(edit->copy.items + edit->copy.count, text, length) = '\0';
    edit->copy.count += (uint32_t)length;
}

void glsl_edit_replace(struct glsl_edit *edit, const char *start, size_t length,
                       const char *replacement)
{
    glsl_edit_append(edit, edit->rest, (size_t)(start - edit->rest));
    glsl_edit_append(edit, replacement, strlen(replacement));
    edit->rest = start + length;
}

void glsl_edit_token(struct glsl_edit *edit, struct token token, const char *replacement)
{
    glsl_edit_replace(edit, token.text, token.length, replacement);
}

const char *glsl_edit_finish(struct glsl_edit *edit)
{
    if (!edit->copy.items)
        return edit->rest;
    glsl_edit_append(edit, edit->rest, strlen(edit->rest));
    return edit->copy.items;
}
