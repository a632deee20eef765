/* One table of options drives the parser and `--help`, and through `--help` the manual page and
 * the shell's completion. The rows of the report's options are generated from its own parser. */
#include "harness/commands/options.h"

#include "generated/reports.h"
#include "harness/pool/gpus.h"

#include <getopt.h>
#include <sched.h>
#include <stdlib.h>

enum { DEFAULT_SECONDS = 60, DEFAULT_MEGABYTES = 2048, WORKER_LIMIT = 1024, HELP_COLUMN = 30 };
enum { FIRST_LONG_CODE = 256, LARGEST_COUNT = 1 << 24 };

enum option_kind {
    KIND_FLAG,
    KIND_TEXT,
    KIND_LIST,
    KIND_ASSIGNMENT, /* A list of NAME=VALUE. */
    KIND_PAIR,       /* Takes two words. */
    KIND_COUNT,
    KIND_SECONDS,
    KIND_SHARD,
    KIND_INPUT,  /* How shaders are read: compiler/input/ parses it. */
    KIND_REPORT, /* Passed on to `compare`. */
};

#define AT(field) offsetof(struct options, field)
#define FOR_COMPILING (FOR_RUN | FOR_BISECT | FOR_REDUCE)

static const struct option_row {
    const char *name;
    char letter;
    const char *argument;
    enum option_kind kind;
    size_t offset;
    unsigned commands;
    const char *help;
} rows[] = {
    {"db", 0, "FILE", KIND_TEXT, AT(run.database),
     ~(FOR_CAPTURE | FOR_BISECT | FOR_GPUS | FOR_REDUCE),
     "the database (default: ./" REPORTS_DEFAULT_DATABASE ")"},
    {"db", 0, "FILE", KIND_TEXT, AT(run.database), FOR_BISECT,
     "keep results here instead of in the cache"},
    {"name", 0, "NAME", KIND_TEXT, AT(name), FOR_RUN | FOR_MERGE, "store the run under this name"},
    {"replace", 0, NULL, KIND_FLAG, AT(replace), FOR_RUN | FOR_MERGE,
     "replace the run that has that name"},
    {"resume", 0, NULL, KIND_FLAG, AT(resume), FOR_RUN,
     "finish the named or the latest unfinished run"},
    {"log", 0, "FILE", KIND_TEXT, AT(run.log), FOR_RUN, "also write shader-db log lines"},
    {"output", 'o', "DIR", KIND_TEXT, AT(output), FOR_REDUCE, "the folder for the result"},
    {"measure", 0, "NAME", KIND_TEXT, AT(history.measure), FOR_BISECT | FOR_REDUCE,
     "what got worse (default: instructions)"},
    {"jobs", 'j', "N", KIND_COUNT, AT(run.limits.workers), FOR_COMPILING,
     "workers (default: every core)"},
    {"timeout", 0, "SECONDS", KIND_SECONDS, AT(run.limits.seconds), FOR_COMPILING,
     "limit for one program (default: 60)"},
    {"memory-limit", 0, "MB", KIND_COUNT, AT(run.limits.megabytes), FOR_COMPILING,
     "limit for one worker (default: 2048)"},
    {"shard", 0, "K/N", KIND_SHARD, AT(run.shard), FOR_RUN, "compile the K-th of N parts, from 1"},
    {"only-changed", 0, "BEFORE AFTER", KIND_PAIR, AT(run.only_changed), FOR_RUN,
     "compile just what differs between two runs"},
    {"project", 0, "FILE", KIND_TEXT, AT(run.request.project), FOR_COMPILING,
     "the project file (default: the nearest shaderstat.toml)"},
    {"no-project", 0, NULL, KIND_FLAG, AT(run.request.no_project), FOR_COMPILING,
     "use no project file"},
    {"define", 'D', "NAME[=VALUE]", KIND_INPUT, 0, FOR_COMPILING, "define a macro in GLSL"},
    {"include", 'I', "DIR", KIND_INPUT, 0, FOR_COMPILING, "look for includes here too"},
    {"constant", 0, "ID=VALUE", KIND_INPUT, 0, FOR_COMPILING, "set a specialisation constant"},
    {"vary", 0, "NAME=A,B,C", KIND_INPUT, 0, FOR_COMPILING,
     "compile each program with each value of a macro"},
    {"shader-stage", 0, "STAGE", KIND_INPUT, 0, FOR_COMPILING,
     "the stage of GLSL that names none: vert, frag, ..."},
    {"api", 0, "API", KIND_INPUT, 0, FOR_COMPILING, "compile GLSL files for opengl or vulkan"},
    {"link", 0, "FILE", KIND_INPUT, 0, FOR_COMPILING, "link with the stages in this GLSL file"},
    {"no-cache", 0, NULL, KIND_FLAG, AT(run.settings.no_cache), FOR_COMPILING,
     "run glslang on everything"},
    {"option", 0, "NAME=VALUE", KIND_ASSIGNMENT, AT(run.settings.options), FOR_COMPILING,
     "a compiler option, such as registers=32 or gpu=kbl,mesa:navi21"},
    {"option", 0, "NAME=VALUE", KIND_ASSIGNMENT, AT(run.settings.options), FOR_GPUS,
     "build=DIR for another Mesa; gpu=LIST for just these"},
    {"env", 0, "NAME=VALUE", KIND_ASSIGNMENT, AT(run.settings.environment), FOR_COMPILING,
     "set for the compiler and stored with the run"},
    {"skip", 0, "NAME", KIND_LIST, AT(run.settings.skips), FOR_COMPILING,
     "compile without this pass or rule"},
    {"rule", 0, "RULE", KIND_LIST, AT(run.settings.rules), FOR_COMPILING,
     "compile with this extra rule"},
    {"check", 0, NULL, KIND_FLAG, AT(run.settings.check), FOR_COMPILING,
     "execute each shader before and after optimising"},
    {"without", 0, "NAME", KIND_LIST, AT(history.without), FOR_RUN,
     "report what this pass or rule gains"},
    {"try-rule", 0, "RULE", KIND_LIST, AT(history.tried_rules), FOR_RUN,
     "prove a new rule and report what it gains"},
    {"against", 0, "REV", KIND_TEXT, AT(history.against), FOR_RUN,
     "report the work tree against REV, or a series A..B"},
    {"time", 0, NULL, KIND_FLAG, AT(run.time), FOR_RUN,
     "with two runs: repeat them, and judge compile time"},
    {"time-limit", 0, "SECONDS", KIND_SECONDS, AT(run.time_limit), FOR_RUN,
     "for --time on each pair of runs (default: 30)"},
    {"shaders-against", 0, "REV", KIND_TEXT, AT(history.shaders_against), FOR_RUN,
     "report the shaders against their own REV, or a series A..B"},
    {"shaders", 0, NULL, KIND_FLAG, AT(history.of_shaders), FOR_BISECT,
     "GOOD and BAD are commits of the shaders, not the compiler"},
    {"without", 0, "NAME", KIND_LIST, AT(history.without), FOR_REDUCE,
     "keep it worse than without this pass or rule"},
    {"try-rule", 0, "RULE", KIND_LIST, AT(history.tried_rules), FOR_REDUCE,
     "keep it worse with this new rule than without"},
    {"against", 0, "REV", KIND_TEXT, AT(history.against), FOR_REDUCE,
     "keep it worse than at REV, or at B than at A for A..B"},
    {"shaders-of", 0, "REV", KIND_TEXT, AT(history.shaders_of), FOR_REDUCE,
     "take the shader from this commit, not from the work tree"},
    {"compiler", 0, "COMMAND", KIND_TEXT, AT(run.settings.command), FOR_COMPILING,
     "measure COMMAND FILE..., which prints log lines"},
    {"driver", 0, "NAME", KIND_TEXT, AT(run.settings.driver), FOR_COMPILING,
     "mesa: measure Mesa's OpenGL and Vulkan drivers"},
    {"repo", 0, "DIR", KIND_TEXT, AT(history.repository), FOR_COMPILING,
     "the git repository of the commits"},
    {"build", 0, "COMMAND", KIND_TEXT, AT(history.build), FOR_COMPILING,
     "builds a checkout of a commit"},
#define X(name, letter, argument, help) {name, letter, argument, KIND_REPORT, 0, FOR_RUN, help},
    REPORTS_OPTIONS(X)
#undef X
        {"help", 'h', NULL, KIND_FLAG, AT(help), ~0u, "print this text"},
};

void options_print_help(FILE *output, enum options_command command)
{
    for (const struct option_row *row = rows; row < rows + ARRAY_LENGTH(rows); row++) {
        if (!(row->commands & command))
            continue;
        int width = fprintf(output, "  ");
        if (row->letter)
            width += fprintf(output, "-%c, ", row->letter);
        width += fprintf(output, "--%s %s", row->name, row->argument ? row->argument : "");
        fprintf(output, "%*s  %s\n", MAX(HELP_COLUMN - width, 0), "", row->help);
    }
}

/* Reads a whole number from 1 up, followed by `end`. Gives 0 for anything else. */
static uint32_t read_count(const char *text, char end)
{
    char *after;
    long count = strtol(text, &after, 10);
    return *after == end && count > 0 && count <= LARGEST_COUNT ? count : 0;
}

static void store(struct arena *arena, struct options *options, const struct option_row *row,
                  const char *text)
{
    void *field = (char *)options + row->offset;
    const char *wanted = NULL;
    char *after;
    switch (row->kind) {
    case KIND_FLAG: *(bool *)field = true; break;
    case KIND_TEXT:
        *(const char **)field = text;
        wanted = *text ? NULL : row->argument;
        break;
    case KIND_ASSIGNMENT:
        wanted = *text == '=' || !strchr(text, '=') ? row->argument : NULL;
        /* fall through */
    case KIND_LIST:
    case KIND_PAIR: *APPEND(arena, *(string_list *)field) = text; break;
    case KIND_COUNT:
        *(uint32_t *)field = read_count(text, '\0');
        wanted = *(uint32_t *)field ? NULL : "a whole number from 1 up";
        break;
    case KIND_SECONDS:
        *(double *)field = strtod(text, &after);
        wanted = !*after && *(double *)field > 0 ? NULL : "a number of seconds above 0";
        break;
    case KIND_SHARD:
        options->run.shard.index = read_count(text, '/');
        options->run.shard.count =
            options->run.shard.index ? read_count(strchr(text, '/') + 1, '\0') : 0;
        if (!options->run.shard.count || options->run.shard.index > options->run.shard.count)
            wanted = "K/N with K from 1 to N";
        break;
    case KIND_INPUT:
        input_variation_set(arena, &options->run.request.variation,
                            row->letter ? arena_format(arena, "-%c", row->letter)
                                        : arena_format(arena, "--%s", row->name),
                            text);
        break;
    case KIND_REPORT:
        *APPEND(arena, options->history.report_arguments) =
            arena_format(arena, "--%s%s%s", row->name, text ? "=" : "", text ? text : "");
        break;
    }
    if (wanted)
        refuse(arena, "--%s takes %s, not '%s'", row->name, wanted, text);
}

static uint32_t core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static void check_settings(struct arena *arena, struct compiler_settings *settings)
{
    if (settings->driver && strcmp(settings->driver, "mesa") != 0)
        refuse(arena, "there is no driver '%s': use --driver mesa, or --compiler COMMAND",
               settings->driver);
    if (settings->driver && settings->command)
        refuse(arena, "give either --driver or --compiler");
    if (settings->command && settings->options.count)
        refuse(arena, "--option cannot reach --compiler: put it in the command, or use --env");
    gpus_choose_driver(arena, settings);
}

struct options options_parse(struct arena *arena, enum options_command command,
                             string_list arguments)
{
    struct option *known = NEW_ARRAY(arena, struct option, ARRAY_LENGTH(rows) + 1), *next = known;
    /* A captured command keeps its own options. */
    const char *letters = command == FOR_CAPTURE ? "+:" : "-:";
    for (const struct option_row *row = rows; row < rows + ARRAY_LENGTH(rows); row++) {
        if (!(row->commands & command))
            continue;
        *next++ = (struct option){row->name, row->argument != NULL, NULL,
                                  FIRST_LONG_CODE + (int)(row - rows)};
        if (row->letter)
            letters = arena_format(arena, "%s%c%s", letters, row->letter, row->argument ? ":" : "");
    }

    struct options options = {.run.limits = {core_count(), DEFAULT_SECONDS, DEFAULT_MEGABYTES}};
    string_list words = STRINGS(arena, "shaderstat");
    strings_extend(arena, &words, arguments);
    int count = (int)words.count;
    optind = 0;
    for (int code; (code = getopt_long(count, (char **)words.items, letters, known, NULL)) >= 0;) {
        if (code == 1) {
            *APPEND(arena, options.run.operands) = optarg;
            continue;
        }
        const struct option_row *row = rows;
        while (row < rows + ARRAY_LENGTH(rows) &&
               (code != row->letter || !(row->commands & command)) &&
               code != FIRST_LONG_CODE + (row - rows))
            row++;
        if (code == ':')
            refuse(arena, "%s needs a value", words.items[optind - 1]);
        if (row == rows + ARRAY_LENGTH(rows))
            refuse(arena, "%s is not an option of this command; --help lists them",
                   optopt && optopt < FIRST_LONG_CODE ? arena_format(arena, "-%c", optopt)
                                                      : words.items[optind - 1]);
        store(arena, &options, row, optarg);
        if (row->kind == KIND_PAIR && optind == count)
            refuse(arena, "--%s takes %s", row->name, row->argument);
        if (row->kind == KIND_PAIR)
            store(arena, &options, row, words.items[optind++]);
    }
    while (optind < count)
        *APPEND(arena, options.run.operands) = words.items[optind++];
    if (options.run.limits.workers > WORKER_LIMIT)
        refuse(arena, "--jobs is over the limit of %d workers", WORKER_LIMIT);
    check_settings(arena, &options.run.settings);
    return options;
}
