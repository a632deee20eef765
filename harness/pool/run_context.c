/* What the commands share. */
#include "harness/pool/run_context.h"

#include "harness/system/files.h"

struct corpus job_corpus(const struct job *job, string_list paths)
{
    const char *ours = path_join(job->arena, job->session->home, "shaders");
    if (!paths.count)
        paths = STRINGS(job->arena, same_file(".", job->session->home) ? "shaders" : ours);
    return corpus_find(job->arena, paths);
}

const char *job_database_path(const struct job *job)
{
    return job->options.database ? job->options.database : "shaderstat.db";
}

void job_open_database(struct job *job, enum database_mode mode)
{
    database_open(job->database, job->session, job_database_path(job), mode);
}

/* Not `python3 -m`, which would prefer a folder called `reports` where the user stands. */
struct command python_command(const struct session *session, const char *module,
                              string_list arguments)
{
    static const char loader[] = "import runpy, sys; sys.path[0] = sys.argv.pop(1); "
                                 "runpy.run_module(sys.argv.pop(1), run_name='__main__')";
    struct command command = {
        .arguments = STRINGS(session->arena, "python3", "-c", loader, session->home, module),
        .environment =
            STRINGS(session->arena,
                    arena_format(session->arena, "SHADERSTAT_GENC=%s/genc", session->programs)),
    };
    strings_extend(session->arena, &command.arguments, arguments);
    return command;
}
