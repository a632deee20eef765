/* Tells measure.py how to start each side and what to give it. A corpus is too long for a command
 * line, so that goes in a file in memory; job.py has its form. */
#include "harness/timing/compile_time.h"

#include "harness/pool/gpus.h"
#include "harness/system/files.h"
#include "harness/system/python.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

enum { DEFAULT_LIMIT_SECONDS = 30 };

static void put_each(FILE *file, const char *key, string_list values)
{
    for (uint32_t i = 0; i < values.count; i++)
        fprintf(file, "%s=%s%c", key, values.items[i], '\0');
}

static void describe_side(FILE *file, const struct run_plan *plan, uint32_t gpu)
{
    struct arena *arena = plan->context->arena;
    struct compiler compiler = gpus_compiler_for(arena, &plan->compiler, gpu);
    struct compiler_settings *settings = &compiler.settings;
    /* Neither is timed, and either would take up most of the limit. With `--no-cache`, the sides
     * get an empty cache of their own. */
    settings->check = settings->no_cache = false;
    if (settings->driver) {
        /* A driver prints its listings while it compiles. Of two options, the last counts. */
        string_list options = {0};
        strings_extend(arena, &options, settings->options);
        ADD_STRINGS(arena, &options, "assembly=0");
        settings->options = options;
    }
    struct process_command command =
        settings->command ? compiler_log_command(plan->context->runtime, &compiler)
                          : compiler_worker_command(plan->context->runtime, &compiler);
    const char *kind = settings->command ? "command" : settings->driver ? "mesa" : "genc";
    fprintf(file, "run=%" PRId64 "%ckind=%s%c", plan->runs.items[gpu], '\0', kind, '\0');
    put_each(file, "word", command.arguments);
    put_each(file, "env", command.environment);
    put_each(file, "folder", STRINGS(arena, command.folder));
    for (uint32_t i = 0; i < plan->corpus.files.count; i++) {
        const struct corpus_file *entry = &plan->corpus.files.items[i];
        put_each(file, "entry", STRINGS(arena, entry->name));
        put_each(file, "path",
                 STRINGS(arena, path_join(arena, plan->corpus.root, entry->file_name)));
        put_each(file, "setting",
                 corpus_settings_words(arena, &plan->corpus, entry, CORPUS_PATHS_ABSOLUTE));
    }
}

void compile_time_measure(const struct run_plan *before, const struct run_plan *after)
{
    const struct run_context *context = after->context;
    const struct run_options *options = context->options;
    struct arena *arena = context->arena;
    double limit = options->time_limit ? options->time_limit : DEFAULT_LIMIT_SECONDS;
    for (uint32_t gpu = 0; options->time && gpu < after->runs.count; gpu++) {
        FILE *file = fdopen(memfd_create("sides", 0), "w+");
        if (!file)
            refuse(arena, "cannot make a file in memory: %s", strerror(errno));
        describe_side(file, before, gpu);
        describe_side(file, after, gpu);
        rewind(file);
        fprintf(stderr, "timing %s against %s, for up to %g s\n",
                run_name(context->database, after->runs.items[gpu]),
                run_name(context->database, before->runs.items[gpu]), limit);
        string_list words =
            STRINGS(arena, database_absolute_path(context->database),
                    arena_format(arena, "%d", fileno(file)), arena_format(arena, "%g", limit),
                    arena_format(arena, "%u", options->limits.workers),
                    arena_format(arena, "%g", options->limits.seconds),
                    options->settings.no_cache ? "--own-cache" : NULL);
        const char *warning = python_ask(context->runtime, "harness.timing.measure", words);
        fclose(file);
        fprintf(stderr, "%s%s", warning, *warning ? "\n" : "");
    }
}
