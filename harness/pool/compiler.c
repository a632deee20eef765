/* Says how each kind of compiler is started as a worker, and how to recognise it again. */
#include "harness/pool/compiler.h"

#include "harness/pool/gpus.h"
#include "harness/system/files.h"
#include "harness/system/python.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

bool compiler_is_genc(const struct compiler_settings *settings)
{
    return !settings->command && !settings->driver;
}

struct compiler compiler_current(struct runtime *runtime, const struct compiler_settings *settings,
                                 const char *repository)
{
    struct compiler compiler = {
        .settings = *settings,
        .genc = path_join(runtime->arena, runtime->programs, "genc"),
    };
    if (compiler_is_genc(settings) && file_exists(path_join(runtime->arena, runtime->home, ".git")))
        compiler.source = git_state(runtime, runtime->home);
    else if (repository)
        compiler.source = git_state(runtime, repository);
    return compiler;
}

static void add_each(struct arena *arena, string_list *arguments, const char *option,
                     string_list values)
{
    for (uint32_t i = 0; i < values.count; i++)
        ADD_STRINGS(arena, arguments, option, values.items[i]);
}

string_list compiler_settings_arguments(struct arena *arena,
                                        const struct compiler_settings *settings)
{
    string_list arguments = {0};
    add_each(arena, &arguments, "--compiler", STRINGS(arena, settings->command));
    add_each(arena, &arguments, "--driver", STRINGS(arena, settings->driver));
    add_each(arena, &arguments, "--skip", settings->skips);
    add_each(arena, &arguments, "--option", settings->options);
    add_each(arena, &arguments, "--rule", settings->rules);
    add_each(arena, &arguments, "--env", settings->environment);
    if (settings->check)
        ADD_STRINGS(arena, &arguments, "--check");
    if (settings->no_cache)
        ADD_STRINGS(arena, &arguments, "--no-cache");
    return arguments;
}

const char compiler_without_mesa[] =
    "this shaderstat was built without Mesa. In its checkout, run `scripts/install-packages mesa` "
    "(it installs libegl-dev, libvulkan-dev, libgl1-mesa-dri and the like), then build again";

static const char *mesa_worker(const struct runtime *runtime)
{
    const char *program = path_join(runtime->arena, runtime->programs, "genc-mesa");
    if (!file_exists(program))
        refuse(runtime->arena, "%s", compiler_without_mesa);
    return program;
}

struct process_command compiler_log_command(struct runtime *runtime,
                                            const struct compiler *compiler)
{
    struct arena *arena = runtime->arena;
    struct compiler_settings settings = compiler->settings;
    struct process_command command = {.environment = settings.environment,
                                      .folder = compiler->folder};
    if (settings.command) {
        /* After a newline, the shell would run the first file. */
        int length = (int)strlen(settings.command);
        while (length && strchr(" \t\r\n", settings.command[length - 1]))
            length--;
        command.arguments = STRINGS(
            arena, "sh", "-c", arena_format(arena, "%.*s \"$@\"", length, settings.command), "sh");
        return command;
    }
    command.arguments = STRINGS(arena, settings.driver ? mesa_worker(runtime) : compiler->genc);
    settings.driver = NULL;
    settings.environment = (string_list){0};
    strings_extend(arena, &command.arguments, compiler_settings_arguments(arena, &settings));
    return command;
}

void compiler_check_settings(struct runtime *runtime, const struct compiler *compiler)
{
    /* A worker checks them as it starts, and ends at once when it has no input. */
    for (uint32_t i = 0; i < MAX(gpus_listed(runtime->arena, &compiler->settings).count, 1); i++) {
        struct compiler one = gpus_compiler_for(runtime->arena, compiler, i);
        struct process_command command = compiler_worker_command(runtime, &one);
        struct process_result result = process_capture(runtime, &command);
        if (result.status && !*result.output)
            refuse(runtime->arena, "%s",
                   *result.errors ? result.errors : "the compiler does not start");
    }
}

struct process_command compiler_worker_command(struct runtime *runtime,
                                               const struct compiler *compiler)
{
    struct arena *arena = runtime->arena;
    const struct compiler_settings *settings = &compiler->settings;
    if (settings->command) {
        /* The environment is for the command, and might upset Python. */
        string_list arguments = STRINGS(arena, settings->command);
        strings_extend(arena, &arguments, settings->environment);
        struct process_command command =
            python_command(runtime, "harness.workers.command_worker", arguments);
        command.folder = compiler->folder;
        return command;
    }
    struct process_command command = compiler_log_command(runtime, compiler);
    ADD_STRINGS(arena, &command.arguments, "--worker");
    return command;
}

const char *compiler_options_text(struct arena *arena, const struct compiler *compiler)
{
    const struct compiler_settings *settings = &compiler->settings;
    struct compiler_settings code_settings = {.options = settings->options,
                                              .rules = settings->rules};
    strings_extend(arena, &code_settings.skips, settings->skips);
    strings_sort(code_settings.skips);
    string_list words = compiler_settings_arguments(arena, &code_settings), lines = {0};
    for (uint32_t i = 0; i < words.count; i += 2)
        *APPEND(arena, lines) = arena_format(arena, "%s %s", words.items[i], words.items[i + 1]);
    return strings_join(arena, lines, "\n");
}

static uint64_t hash_in_folder(struct arena *arena, const char *folder, const char *path)
{
    path = folder && *path != '/' ? path_join(arena, folder, path) : path;
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? file_hash(path) : 0;
}

static uint64_t hash_on_search_path(struct arena *arena, const char *name)
{
    const char *search = getenv("PATH");
    char *folders = arena_format(arena, "%s", search ? search : "");
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *path = path_join(arena, *folder ? folder : ".", name);
        if (access(path, X_OK) == 0)
            return hash_in_folder(arena, NULL, path);
    }
    return 0;
}

/* The words of a command up to its first operator, without the assignments that precede it. */
static string_list command_words(struct arena *arena, const char *command)
{
    string_list words = {0};
    wordexp_t expanded;
    if (wordexp(arena_string(arena, command, strcspn(command, "|&;<>(\n")), &expanded,
                WRDE_NOCMD) != 0)
        return STRINGS(arena, arena_string(arena, command, strcspn(command, " \t")));
    for (size_t i = 0; i < expanded.we_wordc; i++) {
        const char *word = expanded.we_wordv[i];
        if (words.count || word[strcspn(word, "=/")] != '=')
            *APPEND(arena, words) = arena_format(arena, "%s", word);
    }
    wordfree(&expanded);
    return words;
}

uint64_t compiler_hash(struct runtime *runtime, const struct compiler *compiler)
{
    struct arena *arena = runtime->arena;
    const char *command = compiler->settings.command;
    if (!command)
        return compiler->settings.driver ? 0 : file_hash(compiler->genc);
    string_list words = command_words(arena, command);
    if (!words.count)
        return 0;
    /* With an interpreter, which may differ between machines, the compiler is the script. */
    const char *program = words.items[0];
    if (fnmatch("?(*/)@(sh|bash|dash|python*([0-9.])|perl)", program, FNM_EXTMATCH) == 0)
        return words.count > 1 ? hash_in_folder(arena, compiler->folder, words.items[1]) : 0;
    return strchr(program, '/') ? hash_in_folder(arena, compiler->folder, program)
                                : hash_on_search_path(arena, program);
}
