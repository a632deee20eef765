/* Makes a corpus of a command line and a project file: lists the files, gives each its settings,
 * and multiplies out its permutations.
 *
 * A project is always listed whole, so that its names and its mistakes are the same whichever of
 * its files the command line asks for. */
#include "harness/corpus/corpus.h"

#include "harness/corpus/includes.h"
#include "harness/corpus/paths.h"
#include "harness/corpus/project.h"
#include "harness/corpus/skipped.h"
#include "harness/corpus/suffix.h"
#include "harness/corpus/unused.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PERMUTATION_LIMIT = 1 << 18 }; /* Of all files together. */

/* A file of the walk, and what is to become of it. */
struct candidate {
    const struct walk_file *file;
    const struct project_rule *rule;
    const char *path;                 /* Absolute. */
    struct input_variation variation; /* The project's and the command line's together. */
    bool is_shader, asked_for, wanted;
    uint32_t first, end; /* Its permutations among the corpus's files. */
};

struct finder {
    struct runtime *runtime;
    struct arena *arena;
    string_list typed;              /* The request's paths, as the user gave them. */
    const struct corpus_copy *copy; /* NULL unless it looks in one. */
    struct project project;         /* Its file is NULL if there is none. */
    struct corpus corpus;
    struct walk walk;
    struct candidate *candidates;
    struct includes includes;
};

/* Listing */

static const char *folder_of(struct arena *arena, const char *path)
{
    return walk_is_folder(arena, path) ? path : path_parent(arena, path);
}

/* `root` may be NULL. */
static const char *widened(struct arena *arena, const char *root, string_list paths)
{
    for (uint32_t i = 0; i < paths.count; i++) {
        if (!file_exists(paths.items[i]))
            continue;
        const char *folder = folder_of(arena, paths.items[i]);
        root = root ? path_common(arena, root, folder) : folder;
    }
    return root;
}

static bool lies_in_any(string_list folders, const char *path)
{
    for (uint32_t i = 0; i < folders.count; i++)
        if (path_below(folders.items[i], path))
            return true;
    return false;
}

/* The project's paths, and those of the command line that do not just choose among them. */
static string_list paths_to_list(const struct finder *finder)
{
    string_list paths = {0}, operands = finder->corpus.request.paths;
    strings_extend(finder->arena, &paths, finder->project.paths);
    for (uint32_t i = 0; i < operands.count; i++) {
        bool holds_some = false;
        for (uint32_t j = 0; j < finder->project.paths.count; j++)
            holds_some |= path_below(operands.items[i], finder->project.paths.items[j]) != NULL;
        if (!holds_some)
            *APPEND(finder->arena, paths) = operands.items[i];
    }
    return paths;
}

static void list_files(struct finder *finder)
{
    struct arena *arena = finder->arena;
    struct corpus *corpus = &finder->corpus;
    string_list paths = paths_to_list(finder);
    corpus->root = widened(arena, corpus->root ? corpus->root : finder->project.folder, paths);
    LIST(struct corpus_place) places = {0};
    for (uint32_t i = 0; i < paths.count; i++) {
        if (!file_exists(paths.items[i]))
            continue;
        struct corpus_place place = {paths.items[i], path_below(corpus->root, paths.items[i])};
        if (!finder->project.file) {
            place.path = finder->typed.items[i];
            *APPEND(arena, corpus->operands) = place;
        }
        *APPEND(arena, places) = place;
    }
    finder->walk = walk_places(arena, places.items, places.count);
}

/* Choosing */

/* Lets the command line have the last word. It fixes a macro that the project varies by leaving it
 * one value, so that the programs keep their names. */
static struct input_variation combined(struct finder *finder, const struct input_variation *project)
{
    struct arena *arena = finder->arena;
    const struct input_variation *line = &finder->corpus.request.variation;
    struct input_variation both = {input_settings_copy(arena, &project->settings), project->axes};
    both.settings.include_folders = (struct input_words){0};
    input_settings_parse(arena, &both.settings, input_settings_words(arena, &line->settings).items);
    for (uint32_t i = 0; i < project->settings.include_folders.count; i++)
        input_settings_set(arena, &both.settings, "-I", project->settings.include_folders.items[i]);
    if (project->settings.stage)
        both.settings.stage = project->settings.stage;
    for (uint32_t i = 0; i < project->axes.count; i++) {
        struct input_axis fixed = {project->axes.items[i].name, {0}};
        const char *value = input_settings_value(&line->settings, fixed.name);
        finder->corpus.partial |= value || input_variation_axis(line, fixed.name);
        if (value) {
            *APPEND(arena, fixed.values) = value;
            input_variation_vary(arena, &both, fixed);
        }
    }
    for (uint32_t i = 0; i < line->axes.count; i++)
        input_variation_vary(arena, &both, line->axes.items[i]);
    return both;
}

static bool is_or_links(const struct candidate *candidate, const char *operand)
{
    const struct input_words *links = &candidate->rule->variation.settings.links;
    for (uint32_t i = 0; i < links->count; i++)
        if (path_below(operand, links->items[i]))
            return true;
    return path_below(operand, candidate->path);
}

/* A path whose shaders the project all leaves out was named for their sake, so it gets them. */
static void choose_by_operand(struct finder *finder, const char *operand)
{
    struct candidate *end = finder->candidates + finder->walk.files.count;
    bool any = false;
    for (struct candidate *each = finder->candidates; each < end; each++) {
        bool asked_for = is_or_links(each, operand);
        bool wanted = asked_for && each->is_shader && !each->rule->excluded;
        each->asked_for |= asked_for;
        each->wanted |= wanted;
        any |= wanted;
    }
    for (struct candidate *each = finder->candidates; each < end && !any; each++)
        each->wanted |= each->is_shader && path_below(operand, each->path);
}

static void choose_files(struct finder *finder)
{
    static const struct project_rule no_rule;
    struct arena *arena = finder->arena;
    struct corpus *corpus = &finder->corpus;
    string_list operands = corpus->request.paths;
    const struct project_rule **rules =
        finder->project.file
            ? project_rules(finder->runtime, &finder->project, corpus->root, &finder->walk)
            : NULL;
    bool whole = !rules || !operands.count;
    finder->candidates = NEW_ARRAY(arena, struct candidate, finder->walk.files.count);
    for (uint32_t i = 0; i < finder->walk.files.count; i++) {
        struct candidate *each = &finder->candidates[i];
        each->file = &finder->walk.files.items[i];
        each->rule = rules ? rules[i] : &no_rule;
        each->path = path_join(arena, corpus->root, each->file->place.name);
        each->is_shader = each->file->is_shader || each->rule->is_shader;
        each->asked_for = whole;
        each->wanted = whole && each->is_shader && !each->rule->excluded;
    }
    for (uint32_t i = 0; !whole && i < operands.count; i++)
        choose_by_operand(finder, operands.items[i]);
}

/* Expanding */

static bool is_command_lines_link(const struct finder *finder, const char *path)
{
    const struct input_words *links = &finder->corpus.request.variation.settings.links;
    return strings_contain((string_list){links->items, links->count, links->count}, path);
}

/* Before any is made, so that too many are refused at once. */
static void count_permutations(struct finder *finder)
{
    uint64_t total = 0;
    struct input_variation variation = {0};
    const struct project_rule *rule = NULL;
    for (uint32_t i = 0; i < finder->walk.files.count; i++) {
        struct candidate *each = &finder->candidates[i];
        finder->corpus.partial |= each->is_shader && !each->rule->excluded && !each->wanted;
        each->wanted &= !is_command_lines_link(finder, each->path);
        if (!each->wanted)
            continue;
        if (rule != each->rule)
            variation = combined(finder, &(rule = each->rule)->variation);
        each->variation = input_variation_for(finder->arena, &variation, each->file->place.name);
        total += each->variation.axes.count ? input_permutation_count(&each->variation) : 0;
    }
    if (total > PERMUTATION_LIMIT)
        refuse(finder->arena, "there would be %llu permutations, which is over the limit of %d",
               (unsigned long long)total, PERMUTATION_LIMIT);
}

static bool is_skipped(const struct project_rule *rule, struct input_words assignments)
{
    string_list have = {assignments.items, assignments.count, assignments.count};
    for (uint32_t i = 0; i < rule->skips.count; i++) {
        bool all = true;
        for (uint32_t j = 0; j < rule->skips.items[i].count; j++)
            all &= strings_contain(have, rule->skips.items[i].items[j]);
        if (all)
            return true;
    }
    return false;
}

static bool is_all_skipped(const struct candidate *candidate)
{
    return candidate->wanted && candidate->first == candidate->end;
}

static void add_permutations(struct finder *finder, struct candidate *candidate, const char *here)
{
    struct arena *arena = finder->arena;
    struct corpus *corpus = &finder->corpus;
    const struct walk_file *file = candidate->file;
    const char *path = here ? path_relative(arena, here, candidate->path) : file->place.path;
    candidate->first = corpus->files.count;
    for (uint32_t i = 0; i < input_permutation_count(&candidate->variation); i++) {
        struct input_permutation permutation =
            input_permutation_at(arena, &candidate->variation, i);
        if (is_skipped(candidate->rule, permutation.assignments))
            continue;
        const struct input_settings *settings =
            arena_copy(arena, &permutation.settings, 1, sizeof *settings);
        uint64_t hash = includes_hash_shader(&finder->includes, candidate->path, settings);
        const char *name = file->place.name;
        *APPEND(arena, corpus->files) = (struct corpus_file){
            .name =
                *permutation.suffix ? arena_format(arena, "%s%s", name, permutation.suffix) : name,
            .file_name = name,
            .path = path,
            .settings = settings,
            .size = file->size,
            .modified = file->modified,
            .text_hash = hash,
        };
    }
    candidate->end = corpus->files.count;
    if (is_all_skipped(candidate) && !corpus->partial && !finder->copy)
        refuse(arena, "%s: every permutation of %s is left out; to leave out the file, exclude it",
               finder->project.shown, file->place.name);
    const struct input_words *folders = &candidate->variation.settings.include_folders;
    for (uint32_t i = 0; i < folders->count; i++)
        if (!strings_contain(corpus->include_folders, folders->items[i]))
            *APPEND(arena, corpus->include_folders) = folders->items[i];
}

/* Whether some permutation of it is a program, which an included file is not. */
static bool keep_programs(struct finder *finder, const struct candidate *candidate, uint32_t *kept)
{
    struct corpus_file *files = finder->corpus.files.items;
    uint32_t before = *kept;
    for (uint32_t i = candidate->first; i < candidate->end; i++)
        if (includes_is_program(&finder->includes, candidate->path, files[i].settings,
                                candidate->file->named))
            files[(*kept)++] = files[i];
    return *kept > before;
}

static void note_passed_over(struct finder *finder, const struct candidate *candidate,
                             struct skipped *skipped)
{
    const char *name = basename(candidate->path);
    if (!candidate->asked_for || candidate->rule->excluded || is_all_skipped(candidate) ||
        includes_contain(&finder->includes, candidate->file->identity))
        return;
    for (uint32_t i = candidate->first; i < candidate->end; i++)
        *APPEND(finder->arena, finder->corpus.non_programs) = finder->corpus.files.items[i];
    if (strcmp(name, PROJECT_FILE_NAME) != 0)
        *APPEND(finder->arena, skipped->files) = name;
    else if (!finder->copy && !finder->corpus.request.no_project &&
             !(finder->project.file && file_is_same(candidate->path, finder->project.file)))
        fprintf(stderr, "warning: %s is not used; --project would name it\n",
                candidate->file->place.path);
}

static void fetch_include(void *context, const char *path)
{
    const struct corpus_copy *copy = context;
    copy->fetch(copy->context, path, false);
}

static void make_files(void *argument)
{
    struct finder *finder = argument;
    struct corpus *corpus = &finder->corpus;
    const char *here = finder->project.file && *finder->project.shown != '/' && !finder->copy
                           ? path_absolute(finder->arena, ".")
                           : NULL;
    for (uint32_t i = 0; i < finder->walk.files.count; i++)
        if (finder->candidates[i].wanted)
            add_permutations(finder, &finder->candidates[i], here);
    struct skipped skipped = {0};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < finder->walk.files.count; i++)
        if (!keep_programs(finder, &finder->candidates[i], &kept))
            note_passed_over(finder, &finder->candidates[i], &skipped);
    corpus->files.count = kept;
    for (uint32_t i = 0; i < finder->walk.hidden_folders.count; i++) {
        const char *path = finder->walk.hidden_folders.items[i];
        if (!finder->project.file)
            *APPEND(finder->arena, skipped.hidden_folders) = path;
        else if (!corpus->request.paths.count || lies_in_any(corpus->request.paths, path))
            *APPEND(finder->arena, skipped.hidden_folders) = path_below(corpus->root, path);
    }
    corpus->included = finder->includes.paths;
    corpus->missing_includes = finder->includes.missing;
    corpus->passed_over = skipped;
    corpus->skipped = skipped_describe(finder->arena, &skipped);
}

/* Otherwise a path that reaches the project through a link would give its files other names. */
static void spell_as_project_does(const struct finder *finder)
{
    const char *top = widened(finder->arena, finder->project.folder, finder->project.paths);
    string_list paths = finder->corpus.request.paths;
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *rest = path_below_any_spelling(finder->arena, top, paths.items[i]);
        if (rest)
            paths.items[i] = path_from(finder->arena, top, rest);
    }
}

static struct corpus find(struct finder *finder)
{
    struct arena *arena = finder->arena;
    struct corpus *corpus = &finder->corpus;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    corpus->found_at = (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    if (finder->project.file) {
        project_read(finder->runtime, &finder->project);
        if (!finder->copy)
            spell_as_project_does(finder);
        corpus->project = finder->project.file;
        corpus->gpus = finder->project.gpus;
        corpus->gpus_at = finder->project.gpus_at;
        corpus->options = finder->project.options;
        corpus->project_outline = finder->project.outline;
        corpus->has_budgets = finder->project.has_budgets;
    }
    list_files(finder);
    choose_files(finder);
    count_permutations(finder);
    includes_open(&finder->includes, arena);
    finder->includes.files.before_looking = finder->copy ? fetch_include : NULL;
    finder->includes.files.context = (void *)finder->copy;
    const char *refusal = arena_attempt(arena, make_files, finder);
    includes_close(&finder->includes);
    if (refusal)
        refuse(arena, "%s", refusal);
    corpus_sort(corpus);
    return *corpus;
}

/* The command line's own corpus */

static const char *made_absolute(struct arena *arena, const void *context, const char *path)
{
    (void)context;
    return path_absolute(arena, path);
}

static const char *project_for(struct runtime *runtime, const struct corpus_request *request)
{
    struct arena *arena = runtime->arena;
    if (request->project && request->no_project)
        refuse(arena, "give either a project file or --no-project");
    if (request->project)
        return project_named(arena, request->project);
    if (request->no_project)
        return NULL;
    if (request->paths.count)
        return project_above(arena, widened(arena, NULL, request->paths));
    const char *here = path_absolute(arena, "."), *found = project_above(arena, here);
    if (found || file_is_same(here, runtime->home))
        return found;
    found = project_in_repository(runtime, here);
    if (!found)
        project_refuse_misnamed(arena, here);
    return found;
}

struct corpus corpus_find(struct runtime *runtime, const struct corpus_request *typed)
{
    struct arena *arena = runtime->arena;
    struct finder finder = {runtime, arena, .corpus.request = *typed};
    struct corpus_request *request = &finder.corpus.request;
    request->paths = (string_list){0};
    for (uint32_t i = 0; i < typed->paths.count; i++) {
        const char *path = typed->paths.items[i];
        if (!walk_is_folder(arena, path) && suffix_is(path, ".toml") && !request->project) {
            request->project = path;
            continue;
        }
        *APPEND(arena, finder.typed) = path;
        *APPEND(arena, request->paths) = path_absolute(arena, path);
    }
    input_settings_check_paths(arena, &typed->variation.settings);
    request->variation.settings =
        paths_mapped(arena, &typed->variation.settings, made_absolute, NULL);
    request->project = finder.project.file = project_for(runtime, request);
    if (request->project) {
        finder.project.folder = path_parent(arena, request->project);
    } else if (!request->paths.count) {
        const char *ours = path_join(arena, runtime->home, "shaders");
        const char *path = request->default_path              ? request->default_path
                           : file_is_same(".", runtime->home) ? "shaders"
                                                              : ours;
        finder.typed = STRINGS(arena, path);
        request->paths = STRINGS(arena, path_absolute(arena, path));
        walk_is_folder(arena, path);
    }
    struct corpus corpus = find(&finder);
    for (uint32_t i = 0; i < finder.walk.files.count; i++) {
        if (!is_all_skipped(&finder.candidates[i]))
            continue;
        if (!corpus.files.count)
            refuse(arena, "%s leaves out every permutation that has these values",
                   finder.project.shown);
        fprintf(stderr,
                "warning: %s is not compiled: %s leaves out every permutation of it that "
                "has these values\n",
                finder.candidates[i].file->place.name, finder.project.shown);
    }
    if (!corpus.files.count)
        refuse(arena, "no shaders in %s: looked for %s%s",
               finder.typed.count ? strings_join(arena, finder.typed, ", ")
                                  : arena_format(arena, "the paths of %s", finder.project.shown),
               suffix_describe_all(arena),
               corpus.skipped ? arena_format(arena, "; %s", corpus.skipped) : "");
    unused_check(arena, &corpus, finder.project.shown);
    return corpus;
}

/* The same in another version */

static const char *in_copy(struct arena *arena, const struct corpus_copy *copy, const char *path)
{
    return path_from(arena, copy->folder, path + 1);
}

static const char *fetched(struct arena *arena, const void *context, const char *path)
{
    const struct corpus_copy *copy = context;
    path = in_copy(arena, copy, path);
    copy->fetch(copy->context, path, false);
    return path;
}

struct corpus corpus_find_in_copy(struct runtime *runtime, const struct corpus *original,
                                  const struct corpus_copy *copy)
{
    struct arena *arena = runtime->arena;
    struct finder finder = {
        runtime, arena, .copy = copy,
        .corpus = {in_copy(arena, copy, original->root), .request = original->request}};
    struct corpus_request *request = &finder.corpus.request;
    for (uint32_t i = 0; i < original->request.paths.count; i++) {
        *APPEND(arena, finder.typed) = in_copy(arena, copy, original->request.paths.items[i]);
        copy->fetch(copy->context, finder.typed.items[i], true);
    }
    /* A project may make shaders of files whose names do not say so. */
    for (uint32_t i = 0; i < original->files.count; i++)
        if (!suffix_is_shader(original->files.items[i].file_name))
            fetched(arena, copy,
                    path_join(arena, original->root, original->files.items[i].file_name));
    request->paths = finder.typed;
    request->variation.settings = paths_mapped(arena, &request->variation.settings, fetched, copy);
    if (original->project) {
        const char *own = fetched(arena, copy, original->project);
        request->project = file_exists(own) ? own : original->project;
        finder.project = (struct project){request->project, path_parent(arena, own), .copy = copy};
        if (file_hash(request->project) == file_hash(original->project))
            finder.project.outline = original->project_outline;
    }
    return find(&finder);
}
