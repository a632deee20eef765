/* What the user chose for a compilation. Read-only once the command line is parsed. */
#ifndef SUPPORT_OPTIONS_H
#define SUPPORT_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The settings of `--option NAME=VALUE`: name, default, least, greatest, meaning. */
#define OPTION_TABLE(X)                                                                       \
    X(validate, 0, 0, 2, "check the IR after each pass; 2 also prints and parses machine IR") \
    X(registers, 128, 24, 128, "size of the register file, to test spilling")                 \
    X(lower_extract_byte, 0, 0, 1, "turn byte and word extraction back into shifts")          \
    X(robust, 0, 0, 1, "make accesses past the end of a buffer harmless")                     \
    X(push_immediates, 1, 0, 1, "push the constants that cannot be immediates")

struct name_list {
    const char **names;
    uint32_t count;
};

struct ir_shader;

/* Sees a shader after each turn of a pass, also of one that was skipped or changed nothing. */
struct pass_tracer {
    void (*after_pass)(void *argument, const struct ir_shader *shader, const char *pass);
    void *argument;
};

struct options {
#define X(name, standard, least, greatest, meaning) uint32_t name;
    OPTION_TABLE(X)
#undef X
    struct name_list skipped; /* Passes and rules. */
    struct name_list dumped;
    struct stopwatch *stopwatch;      /* NULL unless the steps are timed. */
    const struct pass_tracer *tracer; /* NULL unless the steps are explained. */
    /* The GPU: what every folder may know of it, and the back end's own description. */
    const struct ir_features *features;
    const struct intel_device *device;
};

/* These name no GPU. A back end's own function adds it. */
static inline struct options default_options(void)
{
#define X(name, standard, least, greatest, meaning) .name = (standard),
    return (struct options){OPTION_TABLE(X)};
#undef X
}

static inline void trace_pass(const struct options *options, const struct ir_shader *shader,
                              const char *pass)
{
    if (options->tracer && shader)
        options->tracer->after_pass(options->tracer->argument, shader, pass);
}

static inline bool is_listed(const struct name_list *list, const char *name)
{
    for (uint32_t at = 0; at < list->count; at++) {
        if (!strcmp(list->names[at], name))
            return true;
    }
    return false;
}

#endif
