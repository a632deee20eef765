/* Says how each kind of compiler is started as a worker, and how to recognise it again. */
#include "harness/compiler.h"

#include "harness/files.h"

bool is_genc(const struct settings *settings)
{
    return !settings->command && !settings->driver;
}

struct compiler compiler_at_hand(const struct job *job)
{
    struct session *session = job->session;
    struct compiler compiler = {
        .settings = job->options.settings,
        .genc = path_join(job->arena, session->programs, "genc"),
    };
    if (is_genc(&compiler.settings) && file_exists(path_join(job->arena, session->home, ".git")))
        compiler.source = git_state(session, session->home);
    else if (job->options.repository)
        compiler.source = git_state(session, job->options.repository);
    return compiler;
}

static struct command program_command(struct arena *arena, const char *program,
                                      const struct compiler *compiler)
{
    struct settings passed = compiler->settings;
    passed.driver = NULL;
    passed.environment = (string_list){0};
    struct command command = {STRINGS(arena, program), compiler->settings.environment,
                              compiler->folder};
    strings_extend(arena, &command.arguments, settings_arguments(arena, &passed));
    return command;
}

struct command genc_command(struct arena *arena, const struct compiler *compiler)
{
    return program_command(arena, compiler->genc, compiler);
}

static const char *mesa_worker(const struct session *session)
{
    const char *program = path_join(session->arena, session->programs, "genc-mesa");
    if (!file_exists(program))
        refuse(session->arena,
               "this shaderstat was built without Mesa. In its checkout, run "
               "`scripts/install-packages mesa` (it installs libegl-dev, libgbm-dev, "
               "libgl1-mesa-dri and the like), then build again");
    return program;
}

struct command worker_command(struct session *session, const struct compiler *compiler)
{
    struct arena *arena = session->arena;
    const struct settings *settings = &compiler->settings;
    if (settings->command) {
        /* The environment is for the command, and might upset Python. */
        string_list arguments = STRINGS(arena, settings->command);
        strings_extend(arena, &arguments, settings->environment);
        struct command command = python_command(session, "harness.command_worker", arguments);
        command.folder = compiler->folder;
        return command;
    }
    struct command command =
        program_command(arena, settings->driver ? mesa_worker(session) : compiler->genc, compiler);
    ADD_STRINGS(arena, &command.arguments, "--worker");
    return command;
}

const char *compiler_options_text(struct arena *arena, const struct compiler *compiler)
{
    const struct settings *settings = &compiler->settings;
    struct settings shaping = {.options = settings->options, .rules = settings->rules};
    strings_extend(arena, &shaping.skips, settings->skips);
    strings_sort(shaping.skips);
    string_list words = settings_arguments(arena, &shaping), lines = {0};
    for (uint32_t i = 0; i < words.count; i += 2)
        *APPEND(arena, lines) = arena_format(arena, "%s %s", words.items[i], words.items[i + 1]);
    return join_strings(arena, lines, "\n");
}

uint64_t compiler_hash(struct session *session, const struct compiler *compiler)
{
    struct arena *arena = session->arena;
    const char *command = compiler->settings.command;
    if (!command)
        return compiler->settings.driver ? 0 : file_hash(compiler->genc);
    const char *program = arena_string(arena, command, strcspn(command, " \t"));
    if (!strchr(program, '/'))
        return 0;
    bool elsewhere = compiler->folder && *program != '/';
    return file_hash(elsewhere ? path_join(arena, compiler->folder, program) : program);
}
