/* One table of options drives the parser and `--help`, and through `--help` the manual page and
 * the shell's completion. */
#include "harness/commands/options.h"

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
    KIND_REPORT, /* Passed on to `compare`. */
};

#define AT(field) offsetof(struct options, field)
#define MEASURING (FOR_RUN | FOR_BISECT)

static const struct option_row {
    const char *name;
    char letter;
    const char *argument;
    enum option_kind kind;
    size_t offset;
    unsigned commands;
    const char *help;
} rows[] = {
    {"db", 0, "FILE", KIND_TEXT, AT(database), ~(FOR_CAPTURE | FOR_BISECT),
     "the database (default: ./shaderstat.db)"},
    {"db", 0, "FILE", KIND_TEXT, AT(database), FOR_BISECT,
     "keep results here instead of in the cache"},
    {"name", 0, "NAME", KIND_TEXT, AT(name), FOR_RUN | FOR_MERGE, "store the run under this name"},
    {"replace", 0, NULL, KIND_FLAG, AT(replace), FOR_RUN | FOR_MERGE,
     "replace the run that has that name"},
    {"resume", 0, NULL, KIND_FLAG, AT(resume), FOR_RUN,
     "finish the named or the latest unfinished run"},
    {"log", 0, "FILE", KIND_TEXT, AT(log), FOR_RUN, "also write shader-db log lines"},
    {"measure", 0, "NAME", KIND_TEXT, AT(measure), FOR_BISECT,
     "what got worse (default: instructions)"},
    {"jobs", 'j', "N", KIND_COUNT, AT(limits.workers), MEASURING, "workers (default: every core)"},
    {"timeout", 0, "SECONDS", KIND_SECONDS, AT(limits.seconds), MEASURING,
     "limit for one program (default: 60)"},
    {"memory-limit", 0, "MB", KIND_COUNT, AT(limits.megabytes), MEASURING,
     "limit for one worker (default: 2048)"},
    {"shard", 0, "K/N", KIND_SHARD, AT(shard), FOR_RUN, "compile the K-th of N parts, from 1"},
    {"only-changed", 0, "BEFORE AFTER", KIND_PAIR, AT(only_changed), FOR_RUN,
     "compile just what differs between two runs"},
    {"no-cache", 0, NULL, KIND_FLAG, AT(settings.no_cache), MEASURING, "run glslang on everything"},
    {"option", 0, "NAME=VALUE", KIND_ASSIGNMENT, AT(settings.options), MEASURING,
     "a compiler option, such as registers=32"},
    {"env", 0, "NAME=VALUE", KIND_ASSIGNMENT, AT(settings.environment), MEASURING,
     "set for the compiler and stored with the run"},
    {"skip", 0, "NAME", KIND_LIST, AT(settings.skips), MEASURING,
     "compile without this pass or rule"},
    {"rule", 0, "RULE", KIND_LIST, AT(settings.rules), MEASURING, "compile with this extra rule"},
    {"check", 0, NULL, KIND_FLAG, AT(settings.check), MEASURING,
     "execute each shader before and after optimising"},
    {"without", 0, "NAME", KIND_LIST, AT(without), FOR_RUN, "report what this pass or rule gains"},
    {"try-rule", 0, "RULE", KIND_LIST, AT(tried_rules), FOR_RUN,
     "prove a new rule and report what it gains"},
    {"against", 0, "REV", KIND_TEXT, AT(against), FOR_RUN,
     "report the work tree against REV, or a series A..B"},
    {"compiler", 0, "COMMAND", KIND_TEXT, AT(settings.command), MEASURING,
     "measure COMMAND FILE..., which prints log lines"},
    {"driver", 0, "NAME", KIND_TEXT, AT(settings.driver), MEASURING,
     "mesa: measure Mesa's Intel compiler"},
    {"repo", 0, "DIR", KIND_TEXT, AT(repository), MEASURING, "the compiler's git repository"},
    {"build", 0, "COMMAND", KIND_TEXT, AT(build), MEASURING, "builds a checkout of a commit"},
    {"format", 0, "FORMAT", KIND_REPORT, 0, FOR_RUN, "the report's form, as for compare"},
    {"measurements", 'm', "LIST", KIND_REPORT, 0, FOR_RUN, "report only these measures"},
    {"summary-only", 's', NULL, KIND_REPORT, 0, FOR_RUN, "report no single shaders"},
    {"changes-only", 'c', NULL, KIND_REPORT, 0, FOR_RUN, "report only measures that changed"},
    {"ignore-loops", 0, NULL, KIND_REPORT, 0, FOR_RUN, "report shaders whose loops changed too"},
    {"by-app", 0, NULL, KIND_REPORT, 0, FOR_RUN, "report one row per application"},
    {"derive", 0, "NAME=EXPRESSION", KIND_REPORT, 0, FOR_RUN, "report a measure of your own"},
    {"fail-above", 0, "MEASURE=PERCENT", KIND_REPORT, 0, FOR_RUN,
     "exit 1 if a shader gets worse by more, or is lost"},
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
        options->shard.index = read_count(text, '/');
        options->shard.count = options->shard.index ? read_count(strchr(text, '/') + 1, '\0') : 0;
        if (!options->shard.count || options->shard.index > options->shard.count)
            wanted = "K/N with K from 1 to N";
        break;
    case KIND_REPORT:
        *APPEND(arena, options->report_arguments) =
            arena_format(arena, "--%s%s%s", row->name, text ? "=" : "", text ? text : "");
        options->format = strcmp(row->name, "format") ? options->format : text;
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

static void check_settings(struct arena *arena, const struct compiler_settings *settings)
{
    if (settings->driver && strcmp(settings->driver, "mesa") != 0)
        refuse(arena, "there is no driver '%s': use --driver mesa, or --compiler COMMAND",
               settings->driver);
    if (settings->driver && settings->command)
        refuse(arena, "give either --driver or --compiler");
    if (settings->command && settings->options.count)
        refuse(arena, "--option cannot reach --compiler: put it in the command, or use --env");
    if ((settings->command || settings->driver) &&
        (settings->check || settings->skips.count || settings->rules.count))
        refuse(arena, "--check, --skip and --rule work only with genc");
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

    struct options options = {.limits = {core_count(), DEFAULT_SECONDS, DEFAULT_MEGABYTES}};
    string_list words = STRINGS(arena, "shaderstat");
    strings_extend(arena, &words, arguments);
    int count = (int)words.count;
    optind = 0;
    for (int code; (code = getopt_long(count, (char **)words.items, letters, known, NULL)) >= 0;) {
        if (code == 1) {
            *APPEND(arena, options.operands) = optarg;
            continue;
        }
        const struct option_row *row = rows;
        while (row < rows + ARRAY_LENGTH(rows) && code != row->letter &&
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
        *APPEND(arena, options.operands) = words.items[optind++];
    if (options.limits.workers > WORKER_LIMIT)
        refuse(arena, "--jobs is over the limit of %d workers", WORKER_LIMIT);
    check_settings(arena, &options.settings);
    return options;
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
