/* What the commands share. */
#include "harness/pool/run_context.h"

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
    return context->options.database ? context->options.database : "shaderstat.db";
}

void run_context_open_database(struct run_context *context, enum database_mode mode)
{
    database_open(context->database, context->runtime, run_context_database_path(context), mode);
}

/* Not `python3 -m`, which would prefer a folder called `reports` where the user stands. */
struct process_command python_command(const struct runtime *runtime, const char *module,
                                      string_list arguments)
{
    static const char loader[] = "import runpy, sys; sys.path[0] = sys.argv.pop(1); "
                                 "runpy.run_module(sys.argv.pop(1), run_name='__main__')";
    struct process_command command = {
        .arguments = STRINGS(runtime->arena, "python3", "-c", loader, runtime->home, module),
        .environment =
            STRINGS(runtime->arena,
                    arena_format(runtime->arena, "SHADERSTAT_GENC=%s/genc", runtime->programs)),
    };
    strings_extend(runtime->arena, &command.arguments, arguments);
    return command;
}
