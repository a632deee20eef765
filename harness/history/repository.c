/* Revisions are those of a compiler, and every compiler is given the shaders as they are on disk.
 * Someone who edits a shader in a game's repository and asks for `--against HEAD` means something
 * else, and would be told "No changes". */
#include "harness/history/repository.h"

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
    if (suffix_is_shader(name) || suffix_is(name, ".glsl"))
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
                   "now. If that is what you want, add --repo %s",
                   top, names.items[i], strings_join(arena, revisions, " or "),
                   options->against ? "--against" : "bisect",
                   compiler_repository ? string_shell_quoted(arena, compiler_repository) : "DIR");
}

const char *repository_find(const struct run_context *context,
                            const struct history_options *options, const struct corpus *corpus,
                            string_list revisions)
{
    struct arena *arena = context->arena;
    const char *start = options->repository ? options->repository : ".",
               *home = context->runtime->home;
    const char *top = TRY_GIT(context->runtime, start, "rev-parse", "--show-toplevel"),
               *found = top;
    if (!options->repository && !options->build && !is_our_project(arena, top)) {
        bool at_home = compiler_is_genc(&context->options->settings) &&
                       file_exists(path_join(arena, home, ".git"));
        if (top && !file_is_same(top, home))
            refuse_changed_shaders(context, options, corpus, top, revisions, at_home ? home : NULL);
        found = at_home ? home : top;
        if (top && !at_home && compiler_is_genc(&context->options->settings))
            refuse(arena, "%s is not a checkout of shaderstat; name one with --repo DIR", top);
    }
    if (!found)
        refuse(arena, "%s is not in a git work tree; name the compiler's with --repo DIR",
               path_absolute(arena, start));
    return found;
}
