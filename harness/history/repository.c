/* A name such as HEAD is a revision of the compiler's repository and of the shaders' too. Someone
 * who edits a shader in a game's repository and asks for `--against HEAD` means the second, and
 * would be told "No changes". */
#include "harness/history/repository.h"

#include "harness/corpus/paths.h"
#include "harness/corpus/suffix.h"
#include "harness/system/files.h"

static bool is_our_project(struct arena *arena, const char *top)
{
    return top && file_exists(path_join(arena, top, "compiler/genc"));
}

/* `name` is relative to `top`, and may be of a file that has been deleted. */
static bool is_shader_source(struct arena *arena, const struct corpus *corpus, const char *top,
                             const char *name)
{
    const char *path = path_join(arena, top, name);
    /* C# and F# share these two suffixes with GLSL. */
    bool is_ambiguous = suffix_is(name, ".cs") || suffix_is(name, ".fs");
    if (suffix_is_shader(name) && !is_ambiguous)
        return true;
    for (uint32_t i = 0; is_ambiguous && i < corpus->files.count; i++)
        if (file_is_same(corpus->files.items[i].path, path))
            return true;
    if (corpus->project && file_is_same(corpus->project, path))
        return true;
    for (uint32_t i = 0; i < corpus->included.count; i++)
        if (file_is_same(corpus->included.items[i], path))
            return true;
    /* Git names a submodule, not the files in it. */
    if (!file_exists(path_join(arena, path, ".git")))
        return false;
    const char *submodule = path_join(arena, path_resolved(arena, path), "");
    const char *root = path_resolved(arena, corpus->root);
    for (uint32_t i = 0; i < corpus->files.count; i++)
        if (string_starts_with(path_join(arena, root, corpus->files.items[i].file_name), submodule))
            return true;
    return false;
}

/* Files that differ between the work tree and one of the revisions. None if some revision is not
 * of this repository: then it can only be the compiler's. */
static string_list changed_files(const struct run_context *context, const struct corpus *corpus,
                                 const char *top, string_list revisions)
{
    struct runtime *runtime = context->runtime;
    string_list names = {0};
    for (uint32_t i = 0; i < revisions.count; i++) {
        const char *commit = git_find(runtime, top, revisions.items[i]);
        if (!commit)
            return (string_list){0};
        strings_extend(context->arena, &names,
                       git_paths(context->arena, GIT(runtime, top, "diff-tree", "-r", "--name-only",
                                                     commit, "HEAD", "--")));
    }
    strings_extend(context->arena, &names, git_edited_files(runtime, top));
    /* New files count only in the corpus: the repository may be a whole home folder. */
    const char *root = path_join(context->arena, path_resolved(context->arena, corpus->root), "");
    if (string_starts_with(root, path_join(context->arena, top, "")))
        strings_extend(context->arena, &names,
                       git_paths(context->arena, GIT(runtime, root, "ls-files", "--full-name",
                                                     "--others", "--exclude-standard")));
    return names;
}

static void refuse_changed_shaders(const struct run_context *context,
                                   const struct history_options *options,
                                   const struct corpus *corpus, const char *top,
                                   string_list revisions, const char *compiler_repository)
{
    struct arena *arena = context->arena;
    string_list names = changed_files(context, corpus, top, revisions);
    for (uint32_t i = 0; i < names.count; i++)
        if (is_shader_source(arena, corpus, top, names.items[i]))
            refuse(arena,
                   "the shaders of %s, such as %s, differ from those of %s. That would not be "
                   "measured: %s compares commits of the compiler, on the shaders as they are "
                   "now. If that is what you want, add --repo %s. To measure the edit, use "
                   "`run --shaders-against REV`",
                   top, names.items[i], strings_join(arena, revisions, " or "),
                   options->against ? "--against" : "this bisect",
                   compiler_repository ? string_shell_quoted(arena, compiler_repository) : "DIR");
}

static const char *top_of(const struct run_context *context, const char *folder)
{
    return TRY_GIT(context->runtime, folder, "rev-parse", "--show-toplevel");
}

/* The checkout that we were built in, if it is genc that is measured. */
static const char *our_checkout(const struct run_context *context)
{
    const char *home = context->runtime->home;
    return compiler_is_genc(&context->options->settings) &&
                   file_exists(path_join(context->arena, home, ".git"))
               ? home
               : NULL;
}

const char *repository_find(const struct run_context *context,
                            const struct history_options *options, const struct corpus *corpus,
                            string_list revisions)
{
    struct arena *arena = context->arena;
    const char *start = options->repository ? options->repository : ".";
    const char *top = top_of(context, start), *found = top;
    if (!options->repository && !options->build && !is_our_project(arena, top)) {
        const char *ours = our_checkout(context);
        if (top && !file_is_same(top, context->runtime->home))
            refuse_changed_shaders(context, options, corpus, top, revisions, ours);
        found = ours ? ours : top;
        if (top && !ours && compiler_is_genc(&context->options->settings))
            refuse(arena, "%s is not a checkout of shaderstat; name one with --repo DIR", top);
    }
    if (!found)
        refuse(arena, "%s is not in a git work tree; name the compiler's with --repo DIR",
               path_absolute(arena, start));
    return found;
}

static const char *folder_of_shaders(struct arena *arena, const struct corpus *corpus)
{
    return corpus->project ? path_parent(arena, corpus->project) : corpus->root;
}

/* Someone who stands in a superproject means its revisions, as git itself would. */
static const char *top_of_shaders(const struct run_context *context, const struct corpus *corpus)
{
    const char *own = top_of(context, folder_of_shaders(context->arena, corpus));
    const char *here = top_of(context, ".");
    for (const char *top = own; top && *top && here;
         top = TRY_GIT(context->runtime, top, "rev-parse", "--show-superproject-working-tree"))
        if (file_is_same(top, here))
            return here;
    return own;
}

const char *repository_of_shaders(const struct run_context *context,
                                  const struct history_options *options,
                                  const struct corpus *corpus)
{
    struct arena *arena = context->arena;
    const char *top = options->repository ? top_of(context, options->repository)
                                          : top_of_shaders(context, corpus);
    if (top)
        return path_resolved(arena, top);
    /* Git's own words tell a folder outside any repository from one that it does not trust. */
    const char *folder =
        options->repository ? options->repository : folder_of_shaders(arena, corpus);
    struct process_command command =
        git_command(arena, folder, STRINGS(arena, "rev-parse", "--show-toplevel"));
    refuse(arena, "the shaders have no commits, since %s is not in a git work tree: %s", folder,
           process_capture(context->runtime, &command).errors);
}

const char *repository_default_shaders(const struct run_context *context)
{
    return is_our_project(context->arena, top_of(context, ".")) ? NULL : ".";
}

static bool has_revisions(const struct run_context *context, const char *top, string_list revisions)
{
    for (uint32_t i = 0; top && i < revisions.count; i++)
        if (!git_find(context->runtime, top, revisions.items[i]))
            return false;
    return top;
}

static bool shaders_differ(const struct run_context *context, const struct corpus *corpus,
                           const char *top, string_list ends)
{
    struct runtime *runtime = context->runtime;
    const char *names = TRY_GIT(runtime, top, "diff-tree", "-r", "--name-only",
                                git_resolve(runtime, top, ends.items[0]),
                                git_resolve(runtime, top, ends.items[1]), "--");
    string_list paths = git_paths(context->arena, names ? names : "");
    for (uint32_t i = 0; i < paths.count; i++)
        if (is_shader_source(context->arena, corpus, top, paths.items[i]))
            return true;
    return !names;
}

bool repository_bisects_shaders(const struct run_context *context,
                                const struct history_options *options, const struct corpus *corpus,
                                string_list ends)
{
    if (options->of_shaders || options->repository || options->build)
        return options->of_shaders;
    const struct compiler_settings *settings = &context->options->settings;
    const char *shaders = top_of_shaders(context, corpus), *here = top_of(context, ".");
    if (!shaders || is_our_project(context->arena, shaders))
        return false;
    bool stands_there = here && file_is_same(here, shaders);
    const char *compiler = is_our_project(context->arena, here) ? here
                           : compiler_is_genc(settings)         ? our_checkout(context)
                           : settings->driver && stands_there   ? NULL
                                                                : here;
    if (!has_revisions(context, compiler, ends))
        return stands_there || has_revisions(context, shaders, ends);
    return stands_there && has_revisions(context, shaders, ends) &&
           shaders_differ(context, corpus, shaders, ends);
}
