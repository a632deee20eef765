/* GLSL text as it lies on disk, and the search for included files. Each file is read, and its
 * directives are found, only once, however many shaders and permutations include it. */
#ifndef INPUT_TEXT_FILE_H
#define INPUT_TEXT_FILE_H

#include "input/source.h"

#include <sys/types.h>

/* Part of a text that ends in NUL further on. */
struct text_span {
    const char *start, *end;
};

enum directive_kind {
    DIRECTIVE_IF,
    DIRECTIVE_IFDEF,
    DIRECTIVE_IFNDEF,
    DIRECTIVE_ELIF,
    DIRECTIVE_ELSE,
    DIRECTIVE_ENDIF,
    DIRECTIVE_DEFINE,
    DIRECTIVE_UNDEF,
    DIRECTIVE_INCLUDE,
    DIRECTIVE_VERSION,
    DIRECTIVE_STAGE,       /* `#pragma stage NAME` and its kin. */
    DIRECTIVE_PLACEHOLDER, /* Godot's lists of macros, and the line where it puts one. */
};

struct directive {
    enum directive_kind kind;
    uint32_t line, last_line;
    struct text_span whole;    /* From the "#" to the end of its last token. */
    struct text_span operands; /* What follows the keyword. */
    struct text_span name;     /* The first of those: a macro, a stage, or a path in quotes. */
};

struct text_outline {
    LIST(struct directive) directives;
    LIST(struct text_span) include_names; /* Those that are not macros, with their quotes. */
    struct text_span guard; /* The macro of an #ifndef around the whole text, or all zeros. */
    bool pragma_once, includes_by_macro, has_version, has_stage;
};

struct text_identity {
    dev_t device;
    ino_t inode;
};

struct text_file {
    struct text_identity identity;
    struct arena *arena;
    const char *failure;      /* Why it cannot be used, or NULL. */
    struct input_bytes bytes; /* As they are on disk. `data` is NULL if they cannot be read. */
    const char *text;         /* From input_clean_text; empty after a failure. */
    uint32_t first_line;
    uint64_t hash;
    bool outlines_every_if;         /* Also those that hold only code. */
    struct text_language *language; /* NULL until text_language_of has found it. */
    struct text_outline *outline;   /* NULL until text_outline_of has made it. */
};

/* A file, and one way to it. Its own includes are looked for beside that. */
struct text_path {
    const char *path;
    struct text_file *file;
};

/* The files that have been looked for. Start it with the arena, which holds them. */
struct text_files {
    struct arena *arena;
    /* If set, it is told of each path before that is first looked at, and may put a file there. */
    void (*before_looking)(void *context, const char *path);
    void *context;
    struct text_bucket **by_path, **by_identity;
};

/* Reads a file that is not remembered. It never refuses: see `failure`. */
struct text_file *text_file_read(struct arena *arena, const char *path);
struct text_file *text_file_of_bytes(struct arena *arena, const char *path,
                                     struct input_bytes bytes);

/* NULL unless the path leads to a regular file. */
const struct text_path *text_files_open(struct text_files *files, const char *path);

/* An #include to look for. */
struct text_search {
    const struct input_settings *settings;
    const char *shader, *includer; /* Their paths. */
    struct text_span name;         /* With its quotes or angle brackets. */
};

/* The file that it names, or NULL. */
const struct text_path *text_files_find(struct text_files *files, const struct text_search *search);

const struct text_outline *text_outline_of(struct text_file *file);

static inline size_t text_length(struct text_span span)
{
    return (size_t)(span.end - span.start);
}

static inline struct text_span text_span_of(const char *text)
{
    return (struct text_span){text, text + strlen(text)};
}

static inline bool text_equal(struct text_span a, struct text_span b)
{
    return text_length(a) == text_length(b) && !memcmp(a.start, b.start, text_length(a));
}

static inline bool text_is_quoted(struct text_span name)
{
    return text_length(name) > 2 && ((*name.start == '"' && name.end[-1] == '"') ||
                                     (*name.start == '<' && name.end[-1] == '>'));
}

static inline bool text_is_same_file(const struct text_file *a, const struct text_file *b)
{
    return a->identity.inode == b->identity.inode && a->identity.device == b->identity.device;
}

#endif
