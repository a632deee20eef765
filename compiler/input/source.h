/* What the readers of the file formats share. */
#ifndef INPUT_SOURCE_H
#define INPUT_SOURCE_H

#include "input/input.h"

enum { SPIRV_BOUND_WORD = 3, SPIRV_HEADER_WORDS = 5 };

/* From line `first` on, a text with its includes expanded continues at `line` of `path`. */
struct input_origin {
    uint32_t first, line;
    const char *path;
};

struct input_source {
    void (*load)(struct arena *arena, const struct input_file *file, uint32_t index,
                 const struct input_options *options, struct input_program *program);
    const char **suffixes; /* One for each program, or NULL if all are empty. */
    const char *(*suffix)(const struct input_file *file, uint32_t index); /* In place of those. */
    LIST(struct input_origin) origins;
    void *format; /* The reader's own. */
};

struct input_bytes {
    const char *data;
    size_t size;
};

/* The whole file. Refused if it cannot be read or exceeds the limit. */
struct input_bytes input_read_bytes(struct arena *arena, const char *path, unsigned limit_mb);

/* A copy without byte-order mark, in which every line ends in "\n", followed by a NUL. */
struct input_bytes input_clean_text(struct arena *arena, const char *path,
                                    struct input_bytes bytes);

struct input_place {
    const char *path;
    uint32_t line;
};

/* Where the user wrote a line as the file's sections count them. That count runs on through
 * includes and linked files. */
struct input_place input_line_place(const struct input_file *file, uint32_t line);

/* "FILE:LINE" for a line as the file's sections count them; "FILE" for line 0. */
const char *input_line_position(struct arena *arena, const struct input_file *file, uint32_t line);

/* The readers. Each fills in `file` and its `source`, or refuses. */
void input_open_shader_test(struct arena *arena, struct input_file *file, struct input_bytes bytes);
void input_open_glsl(struct arena *arena, struct input_file *file, struct input_bytes bytes);
void input_open_spirv(struct arena *arena, struct input_file *file, struct input_bytes bytes);
void input_open_fossil(struct arena *arena, struct input_file *file, struct input_bytes bytes);

/* Replaces a module from outside by a copy without what cannot change its meaning. Refuses it,
 * named `what` in the message, unless it is valid. `validated` remembers that for the next call. */
void input_accept_module(struct arena *arena, const char *what, struct input_stage *module,
                         bool *validated, const char *cache_folder);

/* Whether a valid module has an entry point of this name for the stage. */
bool input_has_entry_point(const struct input_stage *module, enum stage stage);

#endif
