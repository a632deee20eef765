/* Builds and measures other commits.
 *
 * The checkout is a repository of its own that borrows the user's objects, so the user's has no
 * work tree added and nothing to clean up, however we end. It stays from one job to the next, and
 * builds in it are incremental where that is safe. There is a folder for each repository, build
 * command and set of compiler flags. In it, a BUILD is a commit's hash followed by its build key:
 *
 *     tree/         the checkout
 *     key           the build key of the last build that was begun there
 *     built         the BUILD that was last made there, if it succeeded
 *     building      exists while a build runs
 *     genc/BUILD    kept builds of our own compiler
 *     failed/BUILD  the output of a build that failed */
#include "harness/history/build_cache.h"

#include "harness/history/build_key.h"
#include "harness/system/files.h"
#include "harness/history/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECKOUTS_KEPT = 8, BUILDS_KEPT = 40, OUTPUT_KEPT = 2000, CLOCK_TICK_MICROSECONDS = 10000 };

static const char *inside(const struct build_cache *cache, const char *name)
{
    return path_join(cache->job->arena, cache->folder, name);
}

static const char *caches_folder(struct arena *arena)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return path_join(arena, cache, "shaderstat-builds");
    if (!home || !*home)
        refuse(arena, "set XDG_CACHE_HOME or HOME, so that builds have somewhere to go");
    return path_join(arena, home, ".cache/shaderstat-builds");
}

/* Removes the entries that were used longest ago, apart from any that is locked. */
static void keep_latest(struct arena *arena, const char *folder, uint32_t kept)
{
    string_list names = folder_entries(arena, folder), dated = {0};
    for (uint32_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        struct stat status = {0};
        stat(path, &status);
        *APPEND(arena, dated) = arena_format(arena, "%020lld.%09ld %s", (long long)status.st_mtime,
                                             status.st_mtim.tv_nsec, path);
    }
    strings_sort(dated);
    for (uint32_t i = 0; i + kept < dated.count; i++) {
        const char *path = strchr(dated.items[i], ' ') + 1;
        int lock = open(path, O_RDONLY | O_CLOEXEC);
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            remove_tree(arena, path);
        close(lock);
    }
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
    return GIT(cache->job->session, cache->repository, "rev-parse", "--path-format=absolute",
               "--git-path", name);
}

static void prepare_tree(const struct build_cache *cache)
{
    struct session *session = cache->job->session;
    struct arena *arena = session->arena;
    remove_tree(arena, inside(cache, "tree/.git/index.lock"));
    const char *alternates = inside(cache, "tree/.git/objects/info/alternates");
    if (!file_exists(alternates)) {
        remove_tree(arena, cache->tree);
        const char *format = GIT(session, cache->repository, "rev-parse", "--show-object-format");
        GIT(session, cache->folder, "init", "--template=", "--object-format", format, "tree");
    }
    write_text_file(arena, alternates, git_path(cache, "objects"));
    const char *shallow = file_contents(arena, git_path(cache, "shallow"), NULL);
    if (shallow)
        write_text_file(arena, inside(cache, "tree/.git/shallow"), shallow);
}

/* Otherwise every commit would be measured with the same Mesa, and no change would be found. */
static void require_mesa_of_checkout(const struct job *job)
{
    const struct options *options = &job->options;
    bool names_folder = false;
    for (uint32_t i = 0; i < options->settings.options.count; i++)
        names_folder |= starts_with(options->settings.options.items[i], "build=");
    if (options->settings.driver && !(options->build && names_folder))
        refuse(job->arena, "to measure Mesa's commits, give --build COMMAND, and with --option "
                           "build=DIR the folder in which that leaves the driver");
}

struct build_cache build_cache_open(struct job *job, const struct corpus *corpus,
                                    string_list revisions)
{
    struct arena *arena = job->arena;
    const struct options *options = &job->options;
    require_mesa_of_checkout(job);
    struct build_cache cache = {
        .job = job,
        .repository = find_compiler_repository(job, corpus, revisions),
        .build = options->build,
        .builds_genc = !options->build && is_genc(&options->settings),
    };
    for (uint32_t i = 0; i < revisions.count; i++)
        git_resolve(job->session, cache.repository, revisions.items[i]);
    if (cache.builds_genc)
        cache.build = "make -s -j\"$(nproc)\" BUILD=build build/genc";
    cache.toolchain = toolchain_identity(job->session);
    /* Meson and CMake read CFLAGS and their kin only once, so each set has a checkout of its own.
     */
    string_list identity = STRINGS(arena, cache.repository, cache.build);
    strings_extend(arena, &identity, conventional_build_variables(arena));
    strings_extend(arena, &identity, variables_named_in(arena, cache.build));
    const char *caches = caches_folder(arena);
    cache.folder = path_join(arena, caches, key_of(arena, identity));
    cache.tree = inside(&cache, "tree");
    make_folders(arena, inside(&cache, "genc"));
    lock_folder(&cache);
    keep_latest(arena, caches, CHECKOUTS_KEPT);
    prepare_tree(&cache);
    return cache;
}

/* Stands for what the commit's build depends on, beyond the commit and the cache's folder. */
static const char *build_key(const struct build_cache *cache, const char *commit)
{
    struct arena *arena = cache->job->arena;
    string_list parts =
        variables_named_in(arena, makefiles_text(cache->job->session, cache->tree, commit));
    ADD_STRINGS(arena, &parts, cache->toolchain);
    return key_of(arena, parts);
}

void build_cache_forget_failures(const struct build_cache *cache)
{
    remove_tree(cache->job->arena, inside(cache, "failed"));
}

/* Returns NULL, or the end of a failed build's output. */
static const char *run_build(const struct build_cache *cache, const char *folder)
{
    struct arena *arena = cache->job->arena;
    if (!cache->build)
        return NULL;
    struct command command = {
        STRINGS(arena, "sh", "-c", arena_format(arena, "exec 2>&1\n%s", cache->build)),
        /* If a `make` has started us, its options and makefiles are not meant for this one. */
        STRINGS(arena, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "MAKEFLAGS", "GNUMAKEFLAGS",
                "MFLAGS", "MAKEOVERRIDES", "MAKEFILES", "MAKELEVEL"),
        folder,
    };
    /* The Makefile of an early commit does not call ccache by itself. It counts on ccache to notice
     * the `.incbin` of the rule files, which a user's sloppiness setting could turn off. */
    const char *compiler = cache->builds_genc && folder == cache->tree &&
                                   !file_exists(path_join(arena, folder, "harness/system/toolchain.sh"))
                               ? cached_c_compiler(cache->job->session)
                               : NULL;
    if (compiler)
        ADD_STRINGS(arena, &command.environment, arena_format(arena, "CC=%s", compiler),
                    "CCACHE_SLOPPINESS=");
    struct outcome outcome = command_capture(cache->job->session, &command);
    size_t length = strlen(outcome.output);
    return outcome.status ? arena_format(arena, "`%s` exited with status %d%s%s", cache->build,
                                         outcome.status, length ? ":\n" : "",
                                         outcome.output + length - MIN(length, OUTPUT_KEPT))
                          : NULL;
}

/* A build that was killed may have left half a file that looks up to date. */
static void undo_interrupted_build(const struct build_cache *cache)
{
    struct arena *arena = cache->job->arena;
    const char *marker = inside(cache, "building");
    if (!file_exists(marker))
        return;
    struct command command = {
        .arguments = STRINGS(arena, "find", ".", "-name", ".git", "-prune", "-o", "-type", "f",
                             "-cnewer", marker, "-exec", "rm", "-f", "{}", "+"),
        .folder = cache->tree,
    };
    command_capture(cache->job->session, &command);
}

/* Whether an incremental build of the commit could keep something that is out of date. Make goes
 * by file times alone, so it misses new flags, an upgraded library and a source that is gone.
 * Meson, CMake and Cargo keep track of their flags and sources. */
static bool needs_clean_build(const struct build_cache *cache, const char *commit, const char *key)
{
    struct session *session = cache->job->session;
    struct arena *arena = session->arena;
    const char *last_key = file_contents(arena, inside(cache, "key"), NULL);
    const char *changes =
        TRY_GIT(session, cache->tree, "diff-tree", "-r", "--name-status", "HEAD", commit, "--");
    if (!last_key || !changes)
        return true;
    if (!*GIT(session, cache->tree, "ls-tree", commit, "Makefile", "makefile", "GNUmakefile"))
        return false;
    string_list lines = split_lines(arena, changes);
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *path = git_paths(arena, lines.items[i] + strlen("M\t")).items[0];
        if (*lines.items[i] == 'D' || is_makefile(path) || strstr(cache->build, path))
            return true;
    }
    return strcmp(last_key, key) != 0;
}

static const char *build_in_tree(const struct build_cache *cache, const char *commit,
                                 const char *key)
{
    struct session *session = cache->job->session;
    struct arena *arena = session->arena;
    const char *built = inside(cache, "built"), *building = inside(cache, "building");
    const char *name = arena_format(arena, "%s-%s", commit, key);
    const char *previous = file_contents(arena, built, NULL);
    if (previous && !strcmp(previous, name))
        return NULL;
    if (cache->build)
        fprintf(stderr, "building %.12s\n", commit);
    remove_tree(arena, built);
    undo_interrupted_build(cache);
    if (cache->build && needs_clean_build(cache, commit, key))
        GIT(session, cache->tree, "clean", "-ffdxq");
    write_text_file(arena, inside(cache, "key"), key);

    write_text_file(arena, building, "");
    /* File times move in ticks, and a new source must be newer than the last build's outputs. */
    usleep(CLOCK_TICK_MICROSECONDS);
    GIT(session, cache->tree, "read-tree", "--reset", "-u", commit);
    write_text_file(arena, inside(cache, "tree/.git/HEAD"), arena_format(arena, "%s\n", commit));
    const char *failure = run_build(cache, cache->tree);
    remove_tree(arena, building);
    if (!failure)
        write_text_file(arena, built, name);
    return failure;
}

static const char *keep_genc(const struct build_cache *cache, const char *kept)
{
    struct arena *arena = cache->job->arena;
    const char *partial = inside(cache, "genc.partial");
    struct command copy = {
        .arguments = STRINGS(arena, "cp", "-f", inside(cache, "tree/build/genc"), partial)};
    if (!file_exists(copy.arguments.items[2]))
        return "the build made no build/genc; name another compiler with --compiler COMMAND";
    struct outcome outcome = command_capture(cache->job->session, &copy);
    if (outcome.status || rename(partial, kept) < 0)
        refuse(arena, "cannot keep a build in %s: %s", cache->folder, outcome.errors);
    keep_latest(arena, inside(cache, "genc"), BUILDS_KEPT);
    return NULL;
}

const char *build_cache_compiler(struct build_cache *cache, const char *commit,
                                 struct compiler *compiler)
{
    struct job *job = cache->job;
    struct arena *arena = job->arena;
    bool genc = is_genc(&job->options.settings);
    const char *key = build_key(cache, commit), *name = arena_format(arena, "%s-%s", commit, key);
    *compiler = (struct compiler){
        .settings = job->options.settings,
        .genc = path_join(arena, inside(cache, "genc"), name),
        .folder = genc ? NULL : cache->tree,
        .source = {commit, false},
        .subject = git_subject(job->session, cache->tree, commit),
    };
    if (genc && utimensat(AT_FDCWD, compiler->genc, NULL, 0) == 0)
        return NULL;
    if (cache->builds_genc && getenv("GLSLANG_PREFIX") && *getenv("GLSLANG_PREFIX") &&
        !strstr(makefiles_text(job->session, cache->tree, commit), "GLSLANG_PREFIX"))
        return "its makefiles do not know GLSLANG_PREFIX, and would take the system's glslang";
    const char *failed = path_join(arena, inside(cache, "failed"), name);
    const char *failure = file_contents(arena, failed, NULL);
    if (failure)
        return failure;
    failure = build_in_tree(cache, commit, key);
    if (!failure && genc)
        failure = keep_genc(cache, compiler->genc);
    if (failure) {
        make_folders(arena, inside(cache, "failed"));
        write_text_file(arena, failed, failure);
    }
    return failure;
}

/* A commit can hold only a submodule's commit, not the edits in its work tree. */
static void refuse_edited_submodules(const struct build_cache *cache)
{
    struct arena *arena = cache->job->arena;
    string_list edited = git_edited_files(cache->job->session, cache->repository);
    for (uint32_t i = 0; i < edited.count; i++) {
        const char *path = path_join(arena, cache->repository, edited.items[i]);
        if (file_exists(path_join(arena, path, ".git")) &&
            git_edited_files(cache->job->session, path).count)
            refuse(arena, "the edits in the submodule %s would not be measured; commit them there",
                   path);
    }
}

/* Makes a commit of the user's work tree, with an index and objects that are ours. */
static const char *snapshot(const struct build_cache *cache, const char *parent)
{
    struct session *session = cache->job->session;
    struct arena *arena = session->arena;
    refuse_edited_submodules(cache);
    const char *index = inside(cache, "index");
    remove_tree(arena, inside(cache, "index.lock"));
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
        struct command command = git_command(arena, cache->repository, steps[i]);
        strings_extend(arena, &command.environment, environment);
        if (i + 1 == ARRAY_LENGTH(steps))
            ADD_STRINGS(arena, &command.arguments, result);
        result = git_output(session, command, true);
    }
    return result;
}

struct compiler build_cache_work_tree(struct build_cache *cache)
{
    struct job *job = cache->job;
    struct compiler compiler = {
        .settings = job->options.settings,
        .genc = path_join(job->arena, cache->repository, "build/genc"),
    };
    struct git_state source = git_state(job->session, cache->repository);
    /* Our build stays in build/, which git ignores. Anybody else's might litter the work tree. */
    const char *failure =
        cache->builds_genc
            ? run_build(cache, cache->repository)
            : build_cache_compiler(
                  cache, snapshot(cache, git_resolve(job->session, cache->repository, "HEAD")),
                  &compiler);
    if (failure) {
        build_cache_forget_failures(cache);
        refuse(job->arena, "the work tree does not build: %s", failure);
    }
    compiler.source = source;
    compiler.subject = NULL;
    return compiler;
}

/* Stands for all that the commit's run depends on. */
static const char *reuse_key(const struct build_cache *cache, const char *commit,
                             const struct measuring *measuring)
{
    struct session *session = cache->job->session;
    struct arena *arena = session->arena;
    const struct options *options = &cache->job->options;
    struct settings settings = options->settings;
    settings.no_cache = false;
    string_list parts = settings_arguments(arena, &settings);
    strings_extend(arena, &parts, variables_named_in(arena, settings.command));
    /* The program that drives the compiler may lie outside the checkout, and change by itself. One
     * inside it is covered by the commit, so relative paths are looked up where nothing is. */
    struct compiler outside = {.settings = settings, .folder = "/dev/null"};
    uint64_t driver = settings.driver ? file_hash(path_join(arena, session->programs, "genc-mesa"))
                      : settings.command ? compiler_hash(session, &outside)
                                         : 0;
    ADD_STRINGS(arena, &parts,
                arena_format(arena, "%" PRIx64 " %" PRIx64 " %u/%u %g %u", measuring->corpus_hash,
                             driver, options->shard.index, options->shard.count,
                             options->limits.seconds, options->limits.megabytes),
                commit, basename(cache->folder), build_key(cache, commit));
    return key_of(arena, parts);
}

/* A time-out may have been the fault of a busy machine. In a kept baseline, it would hide that
 * program from every later comparison. */
static bool is_worth_reusing(const struct job *job, int64_t run)
{
    return !job->options.against || !run_is_finished(job->database, run) ||
           !run_tally(job->database, run).timed_out;
}

static void measure_attempt(void *measuring)
{
    measure(measuring);
}

const char *build_cache_measure(struct build_cache *cache, const char *commit,
                                struct measuring *measuring)
{
    struct job *job = cache->job;
    measuring->reuse_key = reuse_key(cache, commit, measuring);
    measuring->run = 0;
    /* A run that the user has named is always a new one. */
    if (!measuring->naming.name) {
        measuring->naming =
            (struct run_naming){arena_string(job->arena, commit, 12), NAME_IS_A_HINT};
        measuring->run = QUERY_INTEGER(
            job->database,
            "SELECT run FROM runs JOIN run_properties ON run = id AND key = 'reuse key' "
            "WHERE value = ? ORDER BY finished DESC, id DESC",
            TEXT(measuring->reuse_key));
        if (!is_worth_reusing(job, measuring->run))
            measuring->run = 0;
    }
    if (run_is_finished(job->database, measuring->run)) {
        /* Files that are not shaders may have come and gone since it was made. */
        EXECUTE(job->database, "DELETE FROM run_properties WHERE run = ? AND key = 'skipped'",
                INTEGER(measuring->run));
        run_set_property(job->database, measuring->run, "skipped", TEXT(measuring->corpus.skipped));
        return NULL;
    }
    const char *failure = build_cache_compiler(cache, commit, &measuring->compiler);
    if (failure)
        return failure;
    failure = arena_attempt(job->arena, measure_attempt, measuring);
    if (failure && !measuring->compiler_is_unusable)
        refuse(job->arena, "%s", failure);
    return failure ? arena_format(job->arena, "its compiler does not start: %s", failure) : NULL;
}

void build_cache_require(struct build_cache *cache, const char *commit, struct measuring *measuring)
{
    const char *failure = build_cache_measure(cache, commit, measuring);
    if (failure) {
        build_cache_forget_failures(cache);
        refuse(cache->job->arena, "cannot measure %.12s: %s", commit, failure);
    }
}
