/* What a compiler hands back for a file, and the two places that it can go: log lines, or a
 * harness on the other end of a pipe. A compiler writes one `compile_file` function for both.
 *
 *     static void compile_file(void *context, const char *path,
 *                              const struct input_settings *settings, struct result_sink *sink)
 *     {
 *         struct program_range wanted = sink_range(sink, the file's number of programs);
 *         for (uint32_t index = wanted.first; index < wanted.end; index++) {
 *             if (!sink_begin(sink, suffix))
 *                 continue;
 *             struct program_result result = ...;
 *             sink_finish(sink, &result);
 *         }
 *     }
 *
 * Programs are handed over one at a time, so that a crash costs only the one that was begun. */
#ifndef HARNESS_WORKERS_WORKER_H
#define HARNESS_WORKERS_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Any name will do. Ours, in the order of a log line: instructions, loops, cycles, spills, fills,
 * sends, registers, ir, peak registers, weighted cycles, bytes. */
struct measure {
    const char *name;
    double value;
};

/* Which way is better. Unless it is stated, schema.sql decides by the name: by default, lower. */
enum measure_direction { DIRECTION_UNSTATED, DIRECTION_LOWER, DIRECTION_HIGHER, DIRECTION_NONE };

struct measure_description {
    const char *name;
    enum measure_direction direction;
    const char *unit, *text; /* "bytes" and "Size of the code". Either may be NULL. */
};

/* A fact about a shader that is no quantity, such as a scheduler mode or the driver's hash. */
struct label {
    const char *name, *text;
};

/* Bytes that are stored once under their hash. Leave it all zeros if there are none. */
struct listing {
    const void *data;
    size_t size;
    uint64_t hash; /* Computed on the way to the harness; compilers leave it 0. */
};

enum verdict { VERDICT_NONE, VERDICT_RIGHT, VERDICT_WRONG, VERDICT_UNCHECKED };

struct check_result {
    enum verdict verdict;
    const char *detail;      /* Why it is wrong or unchecked; may be several lines, or NULL. */
    uint32_t reached, total; /* Instructions that some input executed, and all of them. */
};

struct shader_result {
    const char *stage;   /* "FS" */
    const char *variant; /* "SIMD16", or "" */
    const struct measure *measures;
    uint32_t measure_count;
    const struct label *labels;
    uint32_t label_count;
    struct listing code;     /* Gen9 machine code, as `genc` decodes it. */
    struct listing assembly; /* Text, from a compiler whose code `genc` cannot decode. */
    struct listing ir;       /* Text. The widths of one stage should share one pointer. */
    struct check_result check;
};

struct pass_time {
    const char *name;
    double seconds; /* Of CPU time. */
};

struct program_result {
    const char *refusal; /* NULL if it compiled; otherwise "FILE:LINE: cause", and no shaders. */
    uint64_t source_hash;
    const struct shader_result *shaders;
    uint32_t shader_count;
    const uint32_t *rule_firings; /* NULL, or a count for each of the compiler's `rule_names`. */
    /* CPU time that went on reading and checking. It depends on the cache and on `--check`, not on
     * the patch, so reports leave it out. */
    double aside_seconds;
    /* For `run --time`: the parts of its compile time, which do not overlap. There may be none. */
    const struct pass_time *times;
    uint32_t time_count;
};

/* Something other than the compiler's own source that its results depend on, such as
 * {"glslang", "12.0.0"}. It is stored with the run. Reports warn of runs that differ in it, and
 * neither `merge` nor `--resume` mixes them. */
struct worker_property {
    const char *name, *value;
};

struct input_settings;
struct input_variation;
struct result_sink;

struct worker_compiler {
    const char *name; /* With its version and target: "genc 1.0", "Mesa 22.3.6 kbl". */
    /* For a compiler in a shared library, a hash of that file; otherwise 0. With it, `merge` and
     * `--resume` tell two builds of one version apart. */
    uint64_t build_hash;
    const struct worker_property *properties;
    uint32_t property_count;
    const char *const *rule_names;
    uint32_t rule_count;
    /* Begins no program only if the file rightly has none, as an archive of modules does. A file
     * that cannot be read is one refused program. The settings are never NULL. */
    void (*compile_file)(void *context, const char *path, const struct input_settings *settings,
                         struct result_sink *sink);
    void *context;
};

struct program_range {
    uint32_t first, end;
};

/* Which of the file's programs are wanted: workers share those of an archive. Call it before the
 * first `sink_begin`, and then begin just these, in order. A compiler that does not call it begins
 * every program, and is slower on large archives. */
struct program_range sink_range(struct result_sink *sink, uint32_t program_count);

/* Announces the file's next program, whose name is the path followed by `suffix`: "" for a file's
 * only program, otherwise something like ":00c4e1a97b3d5f20". Returns false if the program is not
 * wanted, because it is another worker's. */
bool sink_begin(struct result_sink *sink, const char *suffix);

/* Says what a measure means, for the whole run. Call it between `sink_begin` and `sink_finish`, as
 * often as is convenient: the first description of a name counts. */
void sink_describe(struct result_sink *sink, const struct measure_description *description);

/* Hands over the program that was begun. Nothing in `result` is used after this returns. */
void sink_finish(struct result_sink *sink, const struct program_result *result);

/* Ends the process and the run, for a compiler that finds that it can compile nothing at all. */
_Noreturn void sink_stop(struct result_sink *sink, const char *reason);

/* Compiles files for the harness until standard input ends, and returns the exit status. Whatever
 * the compiler prints on standard output meanwhile goes to standard error. */
int worker_serve(const struct worker_compiler *compiler);

/* Compiles each permutation of the files, with log lines on standard output, and refusals and the
 * details of wrong results on standard error. Returns the exit status: 1 if a shader was wrong,
 * otherwise 0. */
int worker_print(const struct worker_compiler *compiler, const struct input_variation *variation,
                 char *const *paths, int path_count);

#endif
