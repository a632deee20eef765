/* Prints what a bisect found: each commit, its regressions, and the cause of the worst. */
#include "harness/history/bisection.h"

#include "harness/pool/gpus.h"
#include "harness/system/python.h"

#include <stdlib.h>

static void explain_compiler(struct bisection *bisection, const struct regression *regression,
                             const char *parent, const char *commit)
{
    struct run_context *context = bisection->context;
    struct arena *arena = context->arena;
    struct compiler before, after;
    if (build_cache_compiler(&bisection->cache, parent, &before) ||
        build_cache_compiler(&bisection->cache, commit, &after))
        return;
    const struct corpus *corpus = &bisection->plan.corpus;
    string_list words = STRINGS(
        arena, context->database->path, bisection->repository,
        corpus->files.items[corpus_file_of(corpus, regression->path)].path, regression->name,
        run_name(context->database, bisection_runs(bisection, parent).items[regression->gpu]),
        before.genc,
        run_name(context->database, bisection_runs(bisection, commit).items[regression->gpu]),
        after.genc);
    struct compiler_settings code_settings =
        gpus_settings_for(arena, &context->options->settings, regression->gpu);
    code_settings.check = false;
    code_settings.environment = (string_list){0};
    strings_extend(arena, &words, compiler_settings_arguments(arena, &code_settings));
    struct process_command command =
        python_command(context->runtime, "harness.history.explain", words);
    strings_extend(arena, &command.environment, context->options->settings.environment);
    process_run(context->runtime, &command);
}

static void explain_shader(struct bisection *bisection, const struct regression *regression,
                           const char *parent, const char *commit)
{
    struct run_context *context = bisection->context;
    struct arena *arena = context->arena;
    struct database *database = context->database;
    int64_t before = bisection_runs(bisection, parent).items[regression->gpu];
    int64_t after = bisection_runs(bisection, commit).items[regression->gpu];
    struct process_command command = python_command(
        context->runtime, "reports",
        STRINGS(arena, "explain", "--db", database_absolute_path(database), "-m",
                bisection->metrics->name, "--", run_name(database, before),
                run_name(database, after),
                arena_format(arena, "%s%s", corpus_typed_prefix(arena, &bisection->plan.corpus),
                             regression_as_in(bisection->metrics, regression, after).name)));
    /* The answer stands without it, as when the parent lacks the shader. */
    struct process_result result = process_capture(context->runtime, &command);
    if (!result.status)
        printf("\n%s\n", result.output);
}

/* The lines of the culprit's regressions on one GPU. Sets `worst` unless it is set. */
static const char *describe_regressions(struct bisection *bisection, const struct culprit *culprit,
                                        const char *parent, uint32_t gpu,
                                        const struct regression **worst)
{
    struct arena *arena = bisection->context->arena;
    regression_list regressions = {0};
    for (uint32_t i = 0; i < culprit->regressions.count; i++)
        if (culprit->regressions.items[i].gpu == gpu)
            *APPEND(arena, regressions) = culprit->regressions.items[i];
    char *text = NULL;
    size_t size = 0;
    FILE *lines = open_memstream(&text, &size);
    if (!lines)
        refuse(arena, "out of memory");
    regressions_print(&bisection->metrics[gpu], regressions,
                      bisection_runs(bisection, parent).items[gpu],
                      bisection_runs(bisection, culprit->commits.items[0]).items[gpu], lines);
    fclose(lines);
    const char *kept = arena_string(arena, text, size);
    free(text);
    *worst = *worst ? *worst : regressions.items;
    return kept;
}

/* GPUs with the same lines share them. Returns the worst regression on the first that has any. */
static const struct regression *print_regressions(struct bisection *bisection,
                                                  const struct culprit *culprit, const char *parent)
{
    struct arena *arena = bisection->context->arena;
    const struct regression *worst = NULL;
    string_list texts = {0}, gpus = gpus_listed(arena, &bisection->context->options->settings);
    for (uint32_t gpu = 0; gpu < bisection->gpu_count; gpu++) {
        const char *text = describe_regressions(bisection, culprit, parent, gpu, &worst);
        *APPEND(arena, texts) = text;
    }
    for (uint32_t gpu = 0; gpu < texts.count; gpu++) {
        const char *text = texts.items[gpu];
        if (strings_contain((string_list){texts.items, gpu, gpu}, text))
            continue;
        string_list alike = {0};
        for (uint32_t other = gpu; other < gpus.count; other++)
            if (!strcmp(texts.items[other], text))
                *APPEND(arena, alike) = gpus.items[other];
        if (alike.count)
            printf("on %s:%s\n", strings_join(arena, alike, ", "), *text ? "" : " no regression");
        fputs(text, stdout);
    }
    return worst;
}

static void print_culprit(struct bisection *bisection, const struct culprit *culprit)
{
    struct run_context *context = bisection->context;
    string_list commits = culprit->commits;
    if (commits.count > 1)
        printf("One of these %u commits; all but the last cannot be measured:\n", commits.count);
    for (uint32_t i = commits.count; i--;)
        printf("commit %s %s\n", commits.items[i],
               git_subject(context->runtime, bisection->repository, commits.items[i]));
    const char *parent = TRY_GIT_IN_REPOSITORY(
        bisection, "rev-parse", "--verify",
        arena_format(context->arena, "%s^", commits.items[commits.count - 1]));
    if (!parent || !bisection_runs(bisection, parent).count)
        parent = bisection->good;
    const struct regression *worst = print_regressions(bisection, culprit, parent);
    if (compiler_is_genc(&context->options->settings) && worst && worst->shader)
        (bisection->shaders ? explain_shader : explain_compiler)(bisection, worst, parent,
                                                                 commits.items[0]);
    putchar('\n');
}

static int oldest_first(const void *left, const void *right)
{
    const struct culprit *first = left, *second = right;
    return first->depth != second->depth
               ? (first->depth > second->depth ? 1 : -1)
               : strcmp(first->commits.items[0], second->commits.items[0]);
}

int bisection_print_answer(struct bisection *bisection)
{
    struct culprit *culprits = bisection->culprits.items;
    qsort(culprits, bisection->culprits.count, sizeof *culprits, oldest_first);
    for (uint32_t i = 0; i < bisection->culprits.count; i++)
        print_culprit(bisection, &culprits[i]);
    for (uint32_t i = bisection->culprits.count; i--;) {
        string_list commits = culprits[i].commits;
        printf("%s bad commit%s:", i ? "later" : "first", commits.count > 1 ? " is one of" : "");
        for (uint32_t j = commits.count; j--;)
            printf(" %s", commits.items[j]);
        putchar('\n');
    }
    return culprits->commits.count > 1 ? EXIT_CANNOT : EXIT_DONE;
}
