/* Builds other commits.
 *
 * The checkout is a repository of its own that borrows the user's objects, so the user's has no
 * work tree added and nothing to clean up, however we end. It stays from one command to the next,
 * and builds in it are incremental where that is safe. There is a folder for each repository, build
 * command and set of compiler flags. In it, a BUILD is a commit's hash followed by its build key:
 *
 *     tree/         the checkout
 *     key           the build key of the last build that was begun there
 *     built         the BUILD that was last made there, if it succeeded
 *     building      exists while a build runs
 *     genc/BUILD    kept builds of our own compiler
 *     failed/BUILD  the output of a build that failed */
#include "harness/history/build_cache.h"

#include "generated/reports.h"
#include "harness/history/build_key.h"
#include "harness/history/repository.h"
#include "harness/pool/gpus.h"
#include "harness/system/cache_folder.h"
#include "harness/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECKOUTS_KEPT = 8, BUILDS_KEPT = 40, OUTPUT_KEPT = 2000, CLOCK_TICK_MICROSECONDS = 10000 };

static const char *inside(const struct build_cache *cache, const char *name)
{
    return path_join(cache->context->arena, cache->folder, name);
}

/* Held until we exit. */
static void lock_folder(const struct build_cache *cache)
{
    int lock = open(cache->folder, O_RDONLY | O_CLOEXEC);
    if (flock(lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        fprintf(stderr, "waiting for another shaderstat that is building in %s\n", cache->folder);
        flock(lock, LOCK_EX);
    }
    futimens(lock, NULL);
}

static const char *git_path(const struct build_cache *cache, const char *name)
{
    return GIT(cache->context->runtime, cache->repository, "rev-parse", "--path-format=absolute",
               "--git-path", name);
}

static void prepare_tree(const struct build_cache *cache)
{
    struct runtime *runtime = cache->context->runtime;
    struct arena *arena = runtime->arena;
    path_remove_tree(arena, inside(cache, "tree/.git/index.lock"));
    const char *alternates = inside(cache, "tree/.git/objects/info/alternates");
    if (!file_exists(alternates)) {
        path_remove_tree(arena, cache->tree);
        const char *format = GIT(runtime, cache->repository, "rev-parse", "--show-object-format");
        GIT(runtime, cache->folder, "init", "--template=", "--object-format", format, "tree");
    }
    file_write_text(arena, alternates, git_path(cache, "objects"));
    const char *shallow = file_contents(arena, git_path(cache, "shallow"), NULL);
    if (shallow)
        file_write_text(arena, inside(cache, "tree/.git/shallow"), shallow);
}

/* Otherwise every commit would be measured with the same Mesa, and no change would be found. */
static void require_mesa_of_checkout(const struct build_cache *cache)
{
    struct arena *arena = cache->context->arena;
    const struct compiler_settings *settings = &cache->context->options->settings;
    const char *folder = NULL;
    for (uint32_t i = 0; i < settings->options.count; i++)
        if (string_starts_with(settings->options.items[i], "build="))
            folder = settings->options.items[i] + strlen("build=");
    if (!settings->driver)
        return;
    if (!cache->build || !folder)
        refuse(arena, "to measure Mesa's commits, give --build COMMAND, and with --option "
                      "build=DIR the folder in which that leaves the driver");
    const char *top = path_join(arena, cache->repository, "");
    if (string_starts_with(folder, top) && !strstr(cache->build, folder))
        refuse(arena,
               "commits are built in a checkout of their own, so %s would hold the same driver "
               "for all of them; give --option build=%s",
               folder, folder + strlen(top));
}

static void open_folder(struct build_cache *cache, const char *name)
{
    struct arena *arena = cache->context->arena;
    const char *caches = cache_folder(arena, REPORTS_COMMIT_BUILDS);
    cache->folder = path_join(arena, caches, name);
    cache->tree = inside(cache, "tree");
    folder_make(arena, inside(cache, "genc"));
    lock_folder(cache);
    cache_keep_latest(arena, caches, CHECKOUTS_KEPT);
    prepare_tree(cache);
}

struct build_cache build_cache_open(struct run_context *context,
                                    const struct history_options *options,
                                    const struct corpus *corpus, string_list revisions)
{
    struct arena *arena = context->arena;
    struct build_cache cache = {
        .context = context,
        .options = options,
        .repository = repository_find(context, options, corpus, revisions),
        .build = options->build,
        .builds_genc = !options->build && compiler_is_genc(&context->options->settings),
    };
    require_mesa_of_checkout(&cache);
    gpus_check_names(context->runtime, &context->options->settings);
    for (uint32_t i = 0; i < revisions.count; i++)
        git_resolve(context->runtime, cache.repository, revisions.items[i]);
    if (cache.builds_genc)
        cache.build = "make -s -j\"$(nproc)\" BUILD=build build/genc";
    cache.toolchain = build_key_toolchain(context->runtime);
    /* Meson and CMake read CFLAGS and the like only once, so each set has its own checkout. */
    string_list identity = STRINGS(arena, cache.repository, cache.build);
    strings_extend(arena, &identity, build_key_standard_variables(arena));
    strings_extend(arena, &identity, build_key_variables_in(arena, cache.build));
    open_folder(&cache, build_key_hash(arena, identity));
    return cache;
}

struct build_cache build_cache_second(const struct build_cache *first)
{
    struct arena *arena = first->context->arena;
    struct build_cache second = *first;
    open_folder(&second, build_key_hash(arena, STRINGS(arena, basename(first->folder), "second")));
    return second;
}

const char *build_cache_key(const struct build_cache *cache, const char *commit)
{
    struct arena *arena = cache->context->arena;
    string_list parts = build_key_variables_in(
        arena, build_key_makefiles(cache->context->runtime, cache->tree, commit));
    ADD_STRINGS(arena, &parts, cache->toolchain);
    return build_key_hash(arena, parts);
}

void build_cache_forget_failures(const struct build_cache *cache)
{
    path_remove_tree(cache->context->arena, inside(cache, "failed"));
}

/* Returns NULL, or the end of a failed build's output. */
static const char *run_build(const struct build_cache *cache, const char *folder)
{
    struct arena *arena = cache->context->arena;
    if (!cache->build)
        return NULL;
    struct process_command command = {
        STRINGS(arena, "sh", "-c", arena_format(arena, "exec 2>&1\n%s", cache->build)),
        /* If a `make` has started us, its options and makefiles are not meant for this one. */
        STRINGS(arena, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "MAKEFLAGS", "GNUMAKEFLAGS",
                "MFLAGS", "MAKEOVERRIDES", "MAKEFILES", "MAKELEVEL"),
        folder,
    };
    /* The Makefile of an early commit does not call ccache by itself. It counts on ccache to notice
     * the `.incbin` of the rule files, which a user's sloppiness setting could turn off. */
    const char *compiler =
        cache->builds_genc && folder == cache->tree &&
                !strstr(build_key_makefiles(cache->context->runtime, folder, "HEAD"), "CCACHE :=")
            ? build_key_cached_cc(cache->context->runtime)
            : NULL;
    if (compiler)
        ADD_STRINGS(arena, &command.environment, arena_format(arena, "CC=%s", compiler),
                    "CCACHE_SLOPPINESS=");
    struct process_result outcome = process_capture(cache->context->runtime, &command);
    size_t length = strlen(outcome.output);
    return outcome.status ? arena_format(arena, "`%s` exited with status %d%s%s", cache->build,
                                         outcome.status, length ? ":\n" : "",
                                         outcome.output + length - MIN(length, OUTPUT_KEPT))
                          : NULL;
}

/* A build that was killed may have left half a file that looks up to date. */
static void undo_interrupted_build(const struct build_cache *cache)
{
    struct arena *arena = cache->context->arena;
    const char *marker = inside(cache, "building");
    if (!file_exists(marker))
        return;
    struct process_command command = {
        .arguments = STRINGS(arena, "find", ".", "-name", ".git", "-prune", "-o", "-type", "f",
                             "-cnewer", marker, "-exec", "rm", "-f", "{}", "+"),
        .folder = cache->tree,
    };
    process_capture(cache->context->runtime, &command);
}

/* Whether an incremental build of the commit could keep something that is out of date. Make goes
 * by file times alone, so it misses new flags, an upgraded library and a source that is gone.
 * Meson, CMake and Cargo keep track of their flags and sources. */
static bool needs_clean_build(const struct build_cache *cache, const char *commit, const char *key)
{
    struct runtime *runtime = cache->context->runtime;
    struct arena *arena = runtime->arena;
    const char *last_key = file_contents(arena, inside(cache, "key"), NULL);
    const char *changes =
        TRY_GIT(runtime, cache->tree, "diff-tree", "-r", "--name-status", "HEAD", commit, "--");
    if (!last_key || !changes)
        return true;
    if (!*GIT(runtime, cache->tree, "ls-tree", commit, "Makefile", "makefile", "GNUmakefile"))
        return false;
    string_list lines = strings_split_lines(arena, changes);
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *path = git_paths(arena, lines.items[i] + strlen("M\t")).items[0];
        if (*lines.items[i] == 'D' || build_key_is_makefile(path) || strstr(cache->build, path))
            return true;
    }
    return strcmp(last_key, key) != 0;
}

static const char *build_in_tree(const struct build_cache *cache, const char *commit,
                                 const char *key)
{
    struct runtime *runtime = cache->context->runtime;
    struct arena *arena = runtime->arena;
    const char *built = inside(cache, "built"), *building = inside(cache, "building");
    const char *name = arena_format(arena, "%s-%s", commit, key);
    const char *previous = file_contents(arena, built, NULL);
    if (previous && !strcmp(previous, name))
        return NULL;
    if (cache->build)
        fprintf(stderr, "building %.12s\n", commit);
    path_remove_tree(arena, built);
    undo_interrupted_build(cache);
    if (cache->build && needs_clean_build(cache, commit, key))
        GIT(runtime, cache->tree, "clean", "-ffdxq");
    file_write_text(arena, inside(cache, "key"), key);

    file_write_text(arena, building, "");
    /* File times move in ticks, and a new source must be newer than the last build's outputs. */
    usleep(CLOCK_TICK_MICROSECONDS);
    GIT(runtime, cache->tree, "read-tree", "--reset", "-u", commit);
    file_write_text(arena, inside(cache, "tree/.git/HEAD"), arena_format(arena, "%s\n", commit));
    const char *failure = run_build(cache, cache->tree);
    path_remove_tree(arena, building);
    if (!failure)
        file_write_text(arena, built, name);
    return failure;
}

static const char *keep_genc(const struct build_cache *cache, const char *kept)
{
    struct arena *arena = cache->context->arena;
    const char *partial = inside(cache, "genc.partial");
    struct process_command copy = {
        .arguments = STRINGS(arena, "cp", "-f", inside(cache, "tree/build/genc"), partial)};
    if (!file_exists(copy.arguments.items[2]))
        return "the build made no build/genc; name another compiler with --compiler COMMAND";
    struct process_result outcome = process_capture(cache->context->runtime, &copy);
    if (outcome.status || rename(partial, kept) < 0)
        refuse(arena, "cannot keep a build in %s: %s", cache->folder, outcome.errors);
    cache_keep_latest(arena, inside(cache, "genc"), BUILDS_KEPT);
    return NULL;
}

const char *build_cache_compiler(struct build_cache *cache, const char *commit,
                                 struct compiler *compiler)
{
    struct run_context *context = cache->context;
    struct arena *arena = context->arena;
    bool genc = compiler_is_genc(&context->options->settings);
    const char *key = build_cache_key(cache, commit),
               *name = arena_format(arena, "%s-%s", commit, key);
    *compiler = (struct compiler){
        .settings = context->options->settings,
        .genc = path_join(arena, inside(cache, "genc"), name),
        .folder = genc ? NULL : cache->tree,
        .source = {commit, false},
        .subject = git_subject(context->runtime, cache->tree, commit),
    };
    if (genc && utimensat(AT_FDCWD, compiler->genc, NULL, 0) == 0)
        return NULL;
    if (cache->builds_genc && getenv("GLSLANG_PREFIX") && *getenv("GLSLANG_PREFIX") &&
        !strstr(build_key_makefiles(context->runtime, cache->tree, commit), "GLSLANG_PREFIX"))
        return "its makefiles do not know GLSLANG_PREFIX, and would take the system's glslang";
    const char *failed = path_join(arena, inside(cache, "failed"), name);
    const char *failure = file_contents(arena, failed, NULL);
    if (failure)
        return failure;
    failure = build_in_tree(cache, commit, key);
    if (!failure && genc)
        failure = keep_genc(cache, compiler->genc);
    if (failure) {
        folder_make(arena, inside(cache, "failed"));
        file_write_text(arena, failed, failure);
    }
    return failure;
}

/* A commit can hold only a submodule's commit, not the edits in its work tree. */
static void refuse_edited_submodules(const struct build_cache *cache)
{
    struct arena *arena = cache->context->arena;
    string_list edited = git_edited_files(cache->context->runtime, cache->repository);
    for (uint32_t i = 0; i < edited.count; i++) {
        const char *path = path_join(arena, cache->repository, edited.items[i]);
        if (file_exists(path_join(arena, path, ".git")) &&
            git_edited_files(cache->context->runtime, path).count)
            refuse(arena, "the edits in the submodule %s would not be measured; commit them there",
                   path);
    }
}

/* Makes a commit of the user's work tree, with an index and objects that are ours. */
static const char *snapshot(const struct build_cache *cache, const char *parent)
{
    struct runtime *runtime = cache->context->runtime;
    struct arena *arena = runtime->arena;
    refuse_edited_submodules(cache);
    const char *index = inside(cache, "index");
    path_remove_tree(arena, inside(cache, "index.lock"));
    string_list environment = STRINGS(
        arena, arena_format(arena, "GIT_INDEX_FILE=%s", index),
        arena_format(arena, "GIT_OBJECT_DIRECTORY=%s/.git/objects", cache->tree),
        "GIT_AUTHOR_DATE=@0 +0000", "GIT_COMMITTER_DATE=@0 +0000", "GIT_AUTHOR_NAME=shaderstat",
        "GIT_COMMITTER_NAME=shaderstat", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_EMAIL=");
    const string_list steps[] = {
        STRINGS(arena, "read-tree", "--reset", parent),
        STRINGS(arena, "add", "--all", "--", ".", ":!*.db", ":!*.db-journal"),
        STRINGS(arena, "write-tree"),
        STRINGS(arena, "commit-tree", "--no-gpg-sign", "-m", "work tree", "-p", parent),
    };
    const char *result = "";
    for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
        struct process_command command = git_command(arena, cache->repository, steps[i]);
        strings_extend(arena, &command.environment, environment);
        if (i + 1 == ARRAY_LENGTH(steps))
            ADD_STRINGS(arena, &command.arguments, result);
        result = git_output(runtime, command, true);
    }
    return result;
}

struct compiler build_cache_work_tree(struct build_cache *cache)
{
    struct run_context *context = cache->context;
    struct compiler compiler = {
        .settings = context->options->settings,
        .genc = path_join(context->arena, cache->repository, "build/genc"),
    };
    struct git_state source = git_state(context->runtime, cache->repository);
    /* Our build stays in build/, which git ignores. Anybody else's might litter the work tree. */
    const char *failure =
        cache->builds_genc
            ? run_build(cache, cache->repository)
            : build_cache_compiler(
                  cache, snapshot(cache, git_resolve(context->runtime, cache->repository, "HEAD")),
                  &compiler);
    if (failure) {
        build_cache_forget_failures(cache);
        refuse(context->arena, "the work tree does not build: %s", failure);
    }
    compiler.source = source;
    compiler.subject = NULL;
    return compiler;
}
