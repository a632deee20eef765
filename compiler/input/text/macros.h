/* As much of the preprocessor as it takes to tell which files a shader includes. The macros that a
 * compiler predefines, such as GL_ES and __VERSION__, differ between compilers, so an answer that
 * depends on them is MAYBE. */
#ifndef INPUT_TEXT_MACROS_H
#define INPUT_TEXT_MACROS_H

#include "input/text/file.h"

/* In this order, so that MIN is "and" and MAX is "or". */
enum truth { NO, MAYBE, YES };

/* Stands in an expansion for what cannot be known. */
#define MACRO_UNKNOWN '\1'

struct macro_table {
    struct arena *arena;
    struct text_macro **buckets;
    /* What is defined under one scope is not seen under another. All see what was under NULL. */
    const void *scope;
    LIST(struct text_macro *) changed; /* In order, for macros_make_unknown. */
    size_t work;                       /* Characters that expansion has made. */
};

/* Starts with the macros of the settings. */
void macros_open(struct macro_table *table, struct arena *arena,
                 const struct input_settings *settings);

/* `rest` is what follows the name in a #define, or all zeros if that is not known. */
void macros_define(struct macro_table *table, struct text_span name, struct text_span rest);
void macros_undefine(struct macro_table *table, struct text_span name);
enum truth macros_is_defined(const struct macro_table *table, struct text_span name);

/* Makes MAYBE of every macro that changed after `changed.count` was `mark`. */
void macros_make_unknown(struct macro_table *table, uint32_t mark);

/* The text with its macros expanded, and each `defined NAME` replaced by its value. */
const char *macros_expand(struct macro_table *table, struct text_span text);

/* condition.c: the value of an #if. One that is malformed is MAYBE, and left to the compiler. */
enum truth macros_evaluate(struct macro_table *table, struct text_span condition);

#endif
