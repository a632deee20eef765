/* What all the runs of one command share. */
#include "harness/pool/run_context.h"

#include "generated/reports.h"
#include "harness/corpus/paths.h"
#include "harness/pool/environment.h"
#include "harness/pool/gpus.h"

#include <stdio.h>

struct corpus run_context_corpus(const struct run_context *context, string_list paths)
{
    struct corpus_request request = context->options->request;
    request.paths = paths;
    struct corpus corpus = corpus_find(context->runtime, &request);
    run_context_use_project(context, &corpus);
    return corpus;
}

static void choose_driver(void *argument)
{
    const struct run_context *context = argument;
    gpus_choose_driver(context->arena, &context->options->settings);
}

static void use_projects_gpus(struct run_context context, const struct corpus *corpus)
{
    struct arena *arena = context.arena;
    struct run_options *options = context.options;
    options->gpus_origin = corpus->gpus_at;
    const char *list = arena_format(arena, "gpu=%s", strings_join(arena, corpus->gpus, ","));
    *APPEND(arena, options->settings.options) = list;
    if (arena_attempt(arena, choose_driver, &context))
        refuse(arena, "%s: with these GPUs, %s", corpus->gpus_at,
               arena_format(arena, "%s", arena->message));
    environment_inherit(arena, &options->settings);
}

void run_context_use_project(const struct run_context *context, struct corpus *corpus)
{
    struct arena *arena = context->arena;
    const struct compiler_settings *settings = &context->options->settings;
    if (corpus->project)
        fprintf(stderr, "project: %s\n", path_shown(arena, corpus->project));
    const char *named = gpus_named(settings);
    if (corpus->gpus.count && (settings->command || named))
        corpus->partial |= !named || strcmp(named, strings_join(arena, corpus->gpus, ",")) != 0;
    else if (corpus->gpus.count)
        use_projects_gpus(*context, corpus);
    gpus_add_options(arena, &context->options->settings, corpus->options);
    if (gpus_are_mixed(arena, settings) &&
        (settings->check || settings->skips.count || settings->rules.count))
        fputs("note: --check, --skip and --rule apply to genc's GPUs, and not to Mesa's\n", stderr);
}

const char *run_context_database_path(const struct run_context *context)
{
    return context->options->database ? context->options->database : REPORTS_DEFAULT_DATABASE;
}

void run_context_open_database(struct run_context *context, enum database_mode mode)
{
    database_open(context->database, context->runtime, run_context_database_path(context), mode);
}
