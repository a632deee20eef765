/* Prints results as log lines, which begin as Mesa's do so that shader-db's scripts read them.
 * Their words are those of reports/formats/log_line.py. */
#include "generated/log_line.h"
#include "harness/workers/sink.h"
#include "input/permutations.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct log_sink {
    struct result_sink sink;
    const char *path, *permutation;
    char *name;
    bool any_wrong;
    unsigned shader_count, unchecked_count;
};

/* Readers of logs take no exponent. */
static void print_value(FILE *log, const char *before, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    if (strchr(text, 'e'))
        fprintf(log, "%s%.*f", before, value > -1 && value < 1 ? 20 : 0, value);
    else
        fprintf(log, "%s%s", before, text);
}

static void print_measures(FILE *log, const struct measure *measure, const struct measure *end)
{
    for (const char *separator = ""; measure < end; measure++, separator = ", ") {
        print_value(log, separator, measure->value);
        if (measure + 1 < end && !strcmp(measure->name, LOG_JOINED_FIRST) &&
            !strcmp(measure[1].name, LOG_JOINED_SECOND)) {
            print_value(log, ":", (++measure)->value);
            fputs(" " LOG_JOINED_FIRST ":" LOG_JOINED_SECOND, log);
        } else {
            fprintf(log, " %s",
                    strcmp(measure->name, LOG_LONG_NAME) ? measure->name : LOG_SHORT_NAME);
        }
    }
}

/* One line per shader: `NAME - FS SIMD16 shader: 180 inst, 0 loops, ...`. */
static void print_log_lines(FILE *log, const char *name, const struct program_result *result)
{
    for (uint32_t i = 0; i < result->shader_count; i++) {
        const struct shader_result *shader = &result->shaders[i];
        fprintf(log, "%s" LOG_BEFORE_STAGE "%s%s%s" LOG_AFTER_STAGE, name, shader->stage,
                *shader->variant ? " " : "", shader->variant);
        print_measures(log, shader->measures, shader->measures + shader->measure_count);
        for (uint32_t j = 0; j < shader->label_count; j++)
            fprintf(log, ", %s %s", shader->labels[j].text, shader->labels[j].name);
        fputc('\n', log);
    }
}

static struct program_range whole_range(struct result_sink *sink, uint32_t program_count)
{
    (void)sink;
    return (struct program_range){0, program_count};
}

/* A log has no place for it. */
static void ignore_description(struct result_sink *sink,
                               const struct measure_description *description)
{
    (void)sink, (void)description;
}

static void stop_logged(struct result_sink *sink, const char *reason)
{
    (void)sink;
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, reason);
}

static bool begin_logged(struct result_sink *sink, const char *suffix)
{
    struct log_sink *log = (struct log_sink *)sink;
    free(log->name);
    if (asprintf(&log->name, "%s%s%s", log->path, log->permutation, suffix) < 0)
        abort();
    return true;
}

static void finish_logged(struct result_sink *sink, const struct program_result *result)
{
    struct log_sink *log = (struct log_sink *)sink;
    print_log_lines(stdout, log->name, result);
    /* A later crash must not take these lines with it. */
    fflush(stdout);
    if (result->refusal)
        fprintf(stderr, LOG_ERROR "%s: %s\n", log->name, result->refusal);
    for (uint32_t i = 0; i < result->shader_count; i++) {
        const struct shader_result *shader = &result->shaders[i];
        bool wrong = shader->check.verdict == VERDICT_WRONG;
        if (wrong || shader->check.verdict == VERDICT_UNCHECKED)
            fprintf(stderr, "%s%s %s %s: %s\n", wrong ? LOG_WRONG : LOG_UNCHECKED, log->name,
                    shader->stage, shader->variant,
                    shader->check.detail ? shader->check.detail : "");
        log->any_wrong |= wrong;
        log->shader_count++;
        log->unchecked_count += shader->check.verdict == VERDICT_UNCHECKED;
    }
}

int worker_print(const struct worker_compiler *compiler, const struct input_variation *variation,
                 char *const *paths, int path_count)
{
    struct log_sink log = {
        .sink = {whole_range, begin_logged, ignore_description, finish_logged, stop_logged}};
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    for (int i = 0; i < path_count; i++) {
        struct input_variation own = input_variation_for(&arena, variation, log.path = paths[i]);
        for (uint32_t index = 0; index < input_permutation_count(&own); index++) {
            struct input_permutation permutation = input_permutation_at(&arena, &own, index);
            log.permutation = permutation.suffix;
            compiler->compile_file(compiler->context, paths[i], &permutation.settings, &log.sink);
        }
        arena_release(&arena, 0);
    }
    arena_destroy(&arena);
    if (log.unchecked_count)
        fprintf(stderr, LOG_UNCHECKED "%u of %u shaders\n", log.unchecked_count, log.shader_count);
    free(log.name);
    return log.any_wrong;
}

struct program_range sink_range(struct result_sink *sink, uint32_t program_count)
{
    return sink->range(sink, program_count);
}

void sink_describe(struct result_sink *sink, const struct measure_description *description)
{
    sink->describe(sink, description);
}

void sink_stop(struct result_sink *sink, const char *reason)
{
    sink->stop(sink, reason);
    fflush(NULL);
    /* A driver that failed to start may not survive its own exit handlers. */
    _exit(2);
}

bool sink_begin(struct result_sink *sink, const char *suffix)
{
    return sink->begin(sink, suffix);
}

void sink_finish(struct result_sink *sink, const struct program_result *result)
{
    sink->finish(sink, result);
}
