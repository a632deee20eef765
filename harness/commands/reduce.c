/* `shaderstat reduce`: works out the program and the compilers, and hands them to harness/reduce/,
 * whose job.py reads the words that are made here. */
#include "harness/commands/commands.h"
#include "harness/corpus/paths.h"
#include "harness/history/build_cache.h"
#include "harness/history/repository.h"
#include "harness/history/revisions.h"
#include "harness/history/shaders/committed.h"
#include "harness/pool/environment.h"
#include "harness/pool/gpus.h"
#include "harness/system/files.h"
#include "harness/system/python.h"

/* What a report calls PATH:A=1:B=x:SUFFIX FS SIMD8. */
struct program_name {
    const char *path, *suffix, *shader;
};

/* Where the shader is looked for. */
struct origin {
    struct shader_history *history; /* NULL for the disk. */
    const char *commit;
};

struct comparison {
    struct compiler tested, baseline;
    const char *baseline_name; /* NULL if there is no baseline. */
};

static void check_options(struct arena *arena, const struct options *options)
{
    const struct history_options *history = &options->history;
    int baselines = !!history->without.count + !!history->tried_rules.count + !!history->against;
    if (!options->run.operands.count)
        refuse(arena, "name the shader to reduce, as a report names it");
    if (!options->output)
        refuse(arena, "name a folder for the result with -o DIR");
    if (baselines > 1)
        refuse(arena, "give only one of --without, --try-rule and --against");
    if (history->measure && !baselines)
        refuse(arena, "--measure compares two settings: add --without, --try-rule or --against");
    if (history->build && !history->against)
        refuse(arena, "--build is for --against");
    if (history->repository && !history->against && !history->shaders_of)
        refuse(arena, "--repo is for --against and --shaders-of");
    if (file_exists(options->output) && !file_exists(path_join(arena, options->output, ".")))
        refuse(arena, "-o names a folder for the result, and %s is a file", options->output);
}

static bool is_file(struct origin origin, const char *path)
{
    if (origin.history)
        return committed_is_file(origin.history, origin.commit, path);
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* The length of the longest start of a name that is a file in the folder, or 0. */
static size_t path_length(struct arena *arena, struct origin origin, const char *folder,
                          const char *name)
{
    size_t length = strlen(name);
    while (length && !(strchr(": ", name[length]) &&
                       is_file(origin, arena_format(arena, "%s%.*s", folder, (int)length, name))))
        length--;
    return length;
}

static void find_project(void *argument)
{
    struct run_context *context = argument;
    struct corpus corpus = corpus_find(context->runtime, &context->options->request);
    context->options->operands =
        STRINGS(context->arena, corpus.project ? path_join(context->arena, corpus.root, "") : NULL);
}

/* A project's programs are named from its own folder, wherever the command is run. */
static const char *project_folder(struct run_context context)
{
    struct run_options options = *context.options;
    context.options = &options;
    bool is_found = !arena_attempt(context.arena, find_project, &context) && options.operands.count;
    return is_found ? options.operands.items[0] : "";
}

/* A permutation in the name narrows `--vary` to those values, or stands in for it. */
static struct program_name read_name(const struct run_context *context, struct origin origin)
{
    struct arena *arena = context->arena;
    string_list operands = context->options->operands;
    const char *typed = strings_join(arena, operands, " ");
    if (operands.count > 1 && file_exists(operands.items[1]))
        refuse(arena, "reduce takes one shader, not %u", operands.count);
    const char *folder = path_length(arena, origin, "", typed) ? "" : project_folder(*context);
    size_t length = path_length(arena, origin, folder, typed);
    if (!length && origin.history)
        refuse(arena, "%s: there is no such file in %.12s", typed, origin.commit);
    if (!length)
        refuse(arena, "%s: %s", typed,
               file_exists(typed) ? "this is a folder; name one shader" : "there is no such file");
    const char *path = arena_format(arena, "%s%.*s", folder, (int)length, typed);
    struct program_name name = {*folder ? path_shown(arena, path) : path, "", ""};
    const char *rest = typed + length;
    while (*rest == ':') {
        char *part = arena_string(arena, rest + 1, strcspn(rest + 1, ": "));
        rest += 1 + strlen(part);
        char *value = strchr(part, '=');
        if (!value) {
            name.suffix = arena_format(arena, "%s:%s", name.suffix, part);
            continue;
        }
        *value++ = '\0';
        struct input_axis axis = {.name = part};
        *APPEND(arena, axis.values) = value;
        input_variation_vary(arena, &context->options->request.variation, axis);
    }
    name.shader = rest + strspn(rest, " -");
    return name;
}

static struct compiler compiler_of_commit(struct build_cache *cache, const char *revision)
{
    struct compiler compiler;
    const char *commit = git_resolve(cache->context->runtime, cache->repository, revision);
    const char *failure = build_cache_compiler(cache, commit, &compiler);
    if (failure) {
        build_cache_forget_failures(cache);
        refuse(cache->context->arena, "cannot build %.12s: %s", commit, failure);
    }
    return compiler;
}

static struct comparison compare_commits(struct run_context *context,
                                         const struct history_options *history,
                                         const struct corpus *corpus)
{
    string_list revisions = revisions_in(context->arena, "--against", history->against);
    struct build_cache cache = build_cache_open(context, history, corpus, revisions);
    struct comparison comparison = {
        .tested = revisions.count > 1 ? compiler_of_commit(&cache, revisions.items[1])
                                      : build_cache_work_tree(&cache),
        .baseline_name = arena_format(context->arena, "at %s", revisions.items[0]),
    };
    /* Builds of genc are kept, but any other lasts only until its checkout's next build. */
    if (!compiler_is_genc(&context->options->settings))
        cache = build_cache_second(&cache);
    comparison.baseline = compiler_of_commit(&cache, revisions.items[0]);
    return comparison;
}

static string_list joined(struct arena *arena, string_list first, string_list second)
{
    string_list both = {0};
    strings_extend(arena, &both, first);
    strings_extend(arena, &both, second);
    return both;
}

static struct comparison choose_compilers(struct run_context *context,
                                          const struct history_options *history,
                                          const struct corpus *corpus)
{
    struct arena *arena = context->arena;
    struct compiler_settings *settings = &context->options->settings;
    if (history->against || history->without.count || history->tried_rules.count)
        gpus_keep_genc(arena, settings);
    if (history->against)
        return compare_commits(context, history, corpus);
    struct compiler current = compiler_current(context->runtime, settings, NULL);
    struct comparison comparison = {.tested = current, .baseline = current};
    if (history->without.count) {
        comparison.baseline.settings.skips = joined(arena, settings->skips, history->without);
        comparison.baseline_name =
            arena_format(arena, "without %s", strings_join(arena, history->without, " and "));
    } else if (history->tried_rules.count) {
        comparison.tested.settings.rules = joined(arena, settings->rules, history->tried_rules);
        comparison.baseline_name = "without the new rule";
    }
    if (comparison.baseline_name && !compiler_is_genc(settings))
        refuse(arena, "--without and --try-rule work only with genc");
    return comparison;
}

static void add_list(struct arena *arena, string_list *words, const char *key, string_list values)
{
    for (uint32_t i = 0; i < values.count; i++)
        *APPEND(arena, *words) = arena_format(arena, "%s=%s", i ? "word" : key, values.items[i]);
}

static void add_worker(struct runtime *runtime, string_list *words, const char *key,
                       struct compiler compiler)
{
    struct arena *arena = runtime->arena;
    /* No candidate is ever compiled again, so it would only crowd the user's cache. */
    compiler.settings.no_cache = true;
    struct process_command command = compiler_worker_command(runtime, &compiler);
    string_list values = STRINGS(arena, command.folder ? command.folder : "",
                                 arena_format(arena, "%u", command.environment.count));
    strings_extend(arena, &values, command.environment);
    add_list(arena, words, key, joined(arena, values, command.arguments));
}

static void add_compilers(struct runtime *runtime, string_list *words,
                          const struct comparison *comparison)
{
    struct arena *arena = runtime->arena;
    string_list gpus = gpus_listed(arena, &comparison->tested.settings);
    for (uint32_t gpu = 0; gpu < MAX(gpus.count, 1); gpu++) {
        struct compiler tested = gpus_compiler_for(arena, &comparison->tested, gpu);
        add_list(arena, words, "gpu", STRINGS(arena, gpus.count ? gpus.items[gpu] : NULL));
        add_list(arena, words, "kind",
                 STRINGS(arena, compiler_is_genc(&tested.settings) ? "genc" : "other"));
        add_worker(runtime, words, "tested", tested);
        if (comparison->baseline_name)
            add_worker(runtime, words, "baseline",
                       gpus_compiler_for(arena, &comparison->baseline, gpu));
    }
}

/* The corpus lies in the folder `copy`, as corpus/copy.h describes, unless that is empty. */
static int reduce(struct run_context *context, const struct options *options,
                  struct program_name name, const struct corpus *corpus, const char *copy)
{
    struct arena *arena = context->arena;
    struct comparison comparison = choose_compilers(context, &options->history, corpus);
    gpus_check_drivers(context->runtime, &comparison.tested, corpus);

    string_list words = {0};
    struct pool_limits limits = options->run.limits;
    const char *const facts[][2] = {
        {"path", arena_format(arena, "%s%s", copy, path_absolute(arena, name.path))},
        {"name", name.path},
        {"copy", copy},
        {"suffix", name.suffix},
        {"shader", name.shader},
        {"output", options->output},
        {"check", options->run.settings.check ? "1" : "0"},
        {"measure", options->history.measure ? options->history.measure : "instructions"},
        {"baseline_name", comparison.baseline_name ? comparison.baseline_name : ""},
        {"jobs", arena_format(arena, "%u", limits.workers)},
        {"seconds", arena_format(arena, "%g", limits.seconds)},
        {"megabytes", arena_format(arena, "%u", limits.megabytes)},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
        add_list(arena, &words, facts[i][0], STRINGS(arena, facts[i][1]));
    add_compilers(context->runtime, &words, &comparison);
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        const char *permutation = file->name + strlen(file->file_name);
        add_list(arena, &words, "entry",
                 joined(arena, STRINGS(arena, arena_format(arena, "%s%s", name.path, permutation)),
                        corpus_settings_words(arena, corpus, file, CORPUS_PATHS_ABSOLUTE)));
    }
    struct process_command command = python_command(context->runtime, "harness.reduce", words);
    int status = process_run_forwarding_signals(context->runtime, &command);
    if (status > 128) {
        /* A shell stops its script only if the program died of the signal. */
        sigset_t signals = process_interrupt_signals();
        sigprocmask(SIG_UNBLOCK, &signals, NULL);
        context->runtime->interrupted_by = sigismember(&signals, status - 128) ? status - 128 : 0;
    }
    return status;
}

static int reduce_committed(struct shader_history *history, void *argument)
{
    const struct options *options = argument;
    struct run_context *context = history->context;
    const char *commit =
        git_resolve(context->runtime, history->repository, options->history.shaders_of);
    struct program_name name = read_name(context, (struct origin){history, commit});
    history->work_tree.corpus = committed_outline(context->arena, &options->run.request, name.path);
    struct shader_version *version = shader_version_require(history, commit);
    if (!version->plan.corpus.files.count)
        refuse(context->arena, "%s holds no such program in %.12s", name.path, commit);
    struct corpus typed = committed_corpus(history, version);
    run_context_use_project(context, &typed);
    return reduce(context, options, name, &version->plan.corpus, version->export.folder);
}

int command_reduce(struct run_context *context, struct options *options)
{
    struct arena *arena = context->arena;
    check_options(arena, options);
    environment_inherit(arena, &options->run.settings);
    if (!options->history.shaders_of) {
        struct program_name name = read_name(context, (struct origin){0});
        struct corpus corpus = run_context_corpus(context, STRINGS(arena, name.path));
        return reduce(context, options, name, &corpus, "");
    }
    const char *typed = strings_join(arena, options->run.operands, " ");
    struct run_plan plan = {
        context, .corpus = committed_outline(context->arena, &options->run.request, typed)};
    /* With --against, --repo names the compiler's repository. */
    struct history_options shaders = {
        .repository = options->history.against ? NULL : options->history.repository};
    return shader_history_with(&plan, repository_of_shaders(context, &shaders, &plan.corpus),
                               reduce_committed, options);
}

string_list command_reduce_words(struct arena *arena, const struct options *options)
{
    const struct history_options *history = &options->history;
    struct pool_limits limits = options->run.limits;
    struct pool_limits defaults = options_parse(arena, FOR_REDUCE, (string_list){0}).run.limits;
    string_list words = {0};
    if (limits.seconds != defaults.seconds)
        ADD_STRINGS(arena, &words, "--timeout", arena_format(arena, "%g", limits.seconds));
    if (limits.megabytes != defaults.megabytes)
        ADD_STRINGS(arena, &words, "--memory-limit", arena_format(arena, "%u", limits.megabytes));
    const char *const choices[][2] = {{"--against", history->against},
                                      {"--repo", history->repository},
                                      {"--build", history->build}};
    for (size_t i = 0; history->against && i < ARRAY_LENGTH(choices); i++)
        if (choices[i][1])
            ADD_STRINGS(arena, &words, choices[i][0], choices[i][1]);
    return words;
}
