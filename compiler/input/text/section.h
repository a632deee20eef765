/* Joins the pieces of an expansion into the text that a compiler is given for one stage. */
#ifndef INPUT_TEXT_SECTION_H
#define INPUT_TEXT_SECTION_H

#include "input/text/expand.h"

/* All the sections of a file share one count of lines, which `origins` maps to the user's. */
struct section_writer {
    struct arena *arena;
    struct input_file *file;
    uint32_t line; /* The next that is free. */
    size_t size;   /* Of all that was written. */
    struct text_files files;
};

/* Expands a text with the file's settings, and adds what it includes to the file's `other_paths`.
 * Refuses one that has a mistake. */
const struct text_expansion *section_expand(struct section_writer *writer,
                                            const struct text_path *source);

/* Sets the section's text, length and line. The text has its #version first, then the macros of the
 * settings, then the pieces of `stage.kind`. An error that has no line is put at `stage.place`. */
void section_write(struct section_writer *writer, const struct text_expansion *expansion,
                   struct text_stage stage, struct input_section *section);

#endif
