/* The forms in which a shader's text is given to the driver. */
#ifndef HARNESS_WORKERS_MESA_OPENGL_SOURCE_H
#define HARNESS_WORKERS_MESA_OPENGL_SOURCE_H

#include "input/input.h"

/* The line that goes before a text that has no #version, or "". */
const char *opengl_version_line(struct arena *arena, const struct input_file *file,
                                const char *text);

/* The text without the directives that glslang has and OpenGL lacks, and without #line, so that the
 * driver counts lines as the section does. It is the text itself if there are none. */
const char *opengl_plain_text(struct arena *arena, const char *text);

#endif
