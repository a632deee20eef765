/* shaderstat: picks the command, and turns a refusal into a message and an exit status. */
#include "generated/reports.h"
#include "harness/commands/commands.h"
#include "harness/history/bisect.h"
#include "harness/pool/environment.h"
#include "harness/system/python.h"
#include "support/version.h"

#include <errno.h>
#include <signal.h>

static int command_bisect(struct run_context *context, struct options *options)
{
    environment_inherit(context->arena, &options->run.settings);
    return bisect_run(context, &options->history);
}

static const struct command_row {
    const char *name, *summary;
    /* NULL for those that reports/ provides. */
    int (*execute)(struct run_context *context, struct options *options);
    enum options_command bit;
    const char *operands, *examples;
} commands[] = {
    {"run", "Compile shaders and store their statistics", command_run, FOR_RUN, "[PATH...]",
     "--name before shader-db/shaders\n"
     "--against HEAD shader-db/shaders\n"
     "--shaders-against main --fail-above cycles=2 game/shaders\n"
     "--try-rule 'twice: iadd(a, a) -> ishl(a, 1)' --check\n"
     "--driver mesa --option gpu=navi21,tgl --name before fossils"},
#define X(command, text) {.name = (command), .summary = (text)},
    REPORTS_COMMANDS(X)
#undef X
        {"list", "List the stored runs", command_list, FOR_LIST, "", "--db nightly.db"},
    {"gpus", "List the GPUs, and what can measure each of them here", command_gpus, FOR_GPUS, "",
     "--option build=$HOME/mesa/build"},
    {"bisect", "Find the commits that made shaders worse", command_bisect, FOR_BISECT,
     "GOOD BAD [PATH...]",
     "--measure cycles v1.0 HEAD shader-db/shaders\n"
     "--shaders v1.0 HEAD game/shaders\n"
     "--repo mesa --build ./build.sh --compiler ./stats.sh main topic shaders"},
    {"reduce", "Shrink a shader that fails, for as long as it fails in the same way",
     command_reduce, FOR_REDUCE, "-o DIR SHADER",
     "--check -o small shaders/arena/water.shader_test\n"
     "--against HEAD --measure cycles -o small 'game/lit.frag:SHADOWS=1 FS SIMD16'\n"
     "--driver mesa --option gpu=navi21 -o small game.foz:00c4e1a97b3d5f20"},
    {"merge", "Join the shards of a run, or copy runs, from other databases", command_merge,
     FOR_MERGE, "FROM...", "--db whole.db part-1.db part-2.db part-3.db"},
    {"remove", "Delete stored runs", command_remove, FOR_REMOVE, "RUN...", "before after"},
    {"capture", "Collect the shaders of an OpenGL application", command_capture, FOR_CAPTURE,
     "FOLDER -- COMMAND...", "corpus/glmark2 -- glmark2 --off-screen"},
};

struct invocation {
    struct run_context context;
    struct options options;
    string_list words;
    int status;
};

static void print_overview(FILE *output)
{
    fputs("usage: shaderstat COMMAND [OPTIONS] [ARGUMENTS]\n\n"
          "Measures a shader compiler on a corpus, with no GPU, and reports what a change did.\n\n"
          "commands:\n",
          output);
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
        fprintf(output, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\noptions:\n"
          "  -h, --help  print this text; after a command, that command's options\n"
          "  --version   print the version\n\n"
          "examples:\n"
          "  shaderstat run --name before --skip algebraic\n"
          "  shaderstat run --name after\n"
          "  shaderstat compare before after\n",
          output);
}

static void print_help(struct arena *arena, const struct command_row *command)
{
    printf("usage: shaderstat %s [OPTIONS] %s\n\n%s.\n\noptions:\n", command->name,
           command->operands, command->summary);
    options_print_help(stdout, command->bit);
    puts("\nexamples:");
    string_list examples = strings_split_lines(arena, command->examples);
    for (uint32_t i = 0; i < examples.count; i++)
        printf("  shaderstat %s %s\n", command->name, examples.items[i]);
}

static const struct command_row *find_command(struct arena *arena, const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
        if (!strcmp(commands[i].name, name))
            return &commands[i];
    refuse(arena, "'%s' is not a command; --help lists them", name);
}

static int execute(struct run_context *context, struct options *options, string_list words)
{
    if (!words.count) {
        print_overview(stderr);
        return EXIT_CANNOT;
    }
    if (strings_contain(STRINGS(context->arena, "help", "--help", "-h"), words.items[0])) {
        if (words.count == 1) {
            print_overview(stdout);
            return EXIT_DONE;
        }
        words = STRINGS(context->arena, words.items[1], "--help");
    }
    if (!strcmp(words.items[0], "--version")) {
        puts("shaderstat " SHADERSTAT_VERSION);
        return EXIT_DONE;
    }
    const struct command_row *command = find_command(context->arena, words.items[0]);
    runtime_locate(context->runtime);
    if (!command->execute) {
        struct process_command python = python_command(context->runtime, "reports", words);
        process_exec(context->runtime, &python);
    }
    *options = options_parse(context->arena, command->bit, strings_from(words, 1));
    if (!options->help)
        return command->execute(context, options);
    print_help(context->arena, command);
    return EXIT_DONE;
}

static void invoke(void *argument)
{
    struct invocation *invocation = argument;
    invocation->status = execute(&invocation->context, &invocation->options, invocation->words);
    if (fflush(stdout) || ferror(stdout))
        refuse(invocation->context.arena, "cannot write the output: %s", strerror(errno));
}

int main(int argument_count, char **arguments)
{
    /* A limit on file size is then an error that SQLite recovers from, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    /* If our parent ignores this, children would vanish before we could ask how they ended. */
    signal(SIGCHLD, SIG_DFL);
    /* Counting its memory would have SQLite take a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    struct runtime runtime = {.arena = &arena};
    struct database database = {0};
    struct invocation invocation = {
        .context = {&runtime, &arena, &invocation.options.run, &database},
        .words = {(const char **)arguments + 1, argument_count - 1, argument_count - 1},
    };
    const char *refusal = arena_attempt(&arena, invoke, &invocation);
    fflush(stdout);
    if (refusal)
        fprintf(stderr, "shaderstat: %s\n", refusal);
    database_close(&database);
    process_end_all(&runtime);
    arena_destroy(&arena);
    /* A shell stops its script only if the program died of the signal. */
    if (runtime.interrupted_by)
        raise(runtime.interrupted_by);
    return refusal ? EXIT_CANNOT : invocation.status;
}
