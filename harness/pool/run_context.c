/* What all the runs of one command share. */
#include "harness/pool/run_context.h"

#include "generated/reports.h"
#include "harness/system/files.h"

struct corpus run_context_corpus(const struct run_context *context, string_list paths)
{
    const char *ours = path_join(context->arena, context->runtime->home, "shaders");
    if (!paths.count)
        paths =
            STRINGS(context->arena, file_is_same(".", context->runtime->home) ? "shaders" : ours);
    return corpus_find(context->arena, paths);
}

const char *run_context_database_path(const struct run_context *context)
{
    return context->options->database ? context->options->database : REPORTS_DEFAULT_DATABASE;
}

void run_context_open_database(struct run_context *context, enum database_mode mode)
{
    database_open(context->database, context->runtime, run_context_database_path(context), mode);
}
