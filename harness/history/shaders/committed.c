/* Translates between the work tree's paths and those of a commit's export. */
#include "harness/history/shaders/committed.h"

#include "harness/corpus/paths.h"
#include "harness/corpus/project.h"

bool committed_is_file(struct shader_history *history, const char *commit, const char *path)
{
    struct arena *arena = history->context->arena;
    struct export export;
    export_open(&export, history->store, commit, path_join(arena, history->scratch, "probe"));
    path = path_absolute(arena, path);
    export_fetch(&export, path, false);
    const char *copy = arena_format(arena, "%s%s", export.folder, path);
    bool is_file = file_exists(copy) && !file_exists(path_join(arena, copy, "."));
    export_close(&export);
    return is_file;
}

static const char *from_here(struct arena *arena, const void *here, const char *path)
{
    return path_from(arena, here, path);
}

struct corpus committed_outline(struct arena *arena, const struct corpus_request *typed,
                                const char *path)
{
    static const struct input_settings no_settings;
    const char *absolute = path_absolute(arena, path), *folder = path_parent(arena, absolute);
    while (!file_exists(path_join(arena, folder, ".")))
        folder = path_parent(arena, folder);
    struct corpus corpus = {folder, .request = *typed};
    if (typed->project)
        corpus.project = project_named(arena, typed->project);
    else if (!typed->no_project)
        corpus.project = project_above(arena, folder);
    if (corpus.project)
        corpus.root = path_common(arena, folder, path_parent(arena, corpus.project));
    corpus.request.project = corpus.project;
    corpus.request.paths = STRINGS(arena, absolute);
    corpus.request.variation.settings =
        paths_mapped(arena, &typed->variation.settings, from_here, path_absolute(arena, "."));
    const char *name = path_below(corpus.root, absolute);
    *APPEND(arena, corpus.files) = (struct corpus_file){name, name, path, .settings = &no_settings};
    return corpus;
}

static const char *in_work_tree(struct arena *arena, const void *folder, const char *path)
{
    const char *rest = path_below(folder, path);
    return rest ? arena_format(arena, "/%s", rest) : path;
}

struct corpus committed_corpus(const struct shader_history *history,
                               const struct shader_version *version)
{
    struct arena *arena = history->context->arena;
    const char *folder = version->export.folder;
    struct corpus corpus = version->plan.corpus;
    corpus.root = in_work_tree(arena, folder, corpus.root);
    corpus.project = history->work_tree.corpus.project;
    memset(&corpus.files, 0, sizeof corpus.files);
    for (uint32_t i = 0; i < version->plan.corpus.files.count; i++) {
        struct corpus_file file = version->plan.corpus.files.items[i];
        struct input_settings settings = paths_mapped(arena, file.settings, in_work_tree, folder);
        file.settings = arena_copy(arena, &settings, 1, sizeof settings);
        file.path = path_shown(arena, in_work_tree(arena, folder, file.path));
        *APPEND(arena, corpus.files) = file;
    }
    return corpus;
}
