/* Builds and measures other commits.
 *
 * The checkout is a repository of its own that borrows the user's objects, so the user's has no
 * work tree added and nothing to clean up, however we end. It stays from one job to the next, and
 * each build is incremental. In the workshop's folder:
 *
 *     tree/        the checkout
 *     built        the commit that was last built there, if that build succeeded
 *     building     exists while a build runs
 *     genc/HASH    kept builds of our own compiler
 *     failed/HASH  the output of a build that failed */
#include "harness/workshop.h"

#include "harness/files.h"
#include "harness/seed.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { WORKSHOPS_KEPT = 8, BUILDS_KEPT = 40, OUTPUT_KEPT = 2000, CLOCK_TICK_MICROSECONDS = 10000 };

static const char *inside(const struct workshop *workshop, const char *name)
{
    return path_join(workshop->job->arena, workshop->folder, name);
}

static const char *text_hash(struct arena *arena, string_list texts)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < texts.count; i++)
        hash = XXH3_64bits_withSeed(texts.items[i], strlen(texts.items[i]), hash);
    return arena_format(arena, "%016" PRIx64, hash);
}

/* A user may well stand in the corpus, which is a repository too. */
static const char *find_repository(const struct job *job)
{
    const struct options *options = &job->options;
    const char *start = options->repository ? options->repository : ".";
    const char *top = TRY_GIT(job->session, start, "rev-parse", "--show-toplevel");
    bool foreign = options->repository || options->build || !is_genc(&options->settings);
    if (!foreign && !(top && file_exists(path_join(job->arena, top, "compiler/genc"))) &&
        file_exists(path_join(job->arena, job->session->home, ".git")))
        top = job->session->home;
    if (!top)
        refuse(job->arena, "%s is not in a git work tree; name the compiler's with --repo DIR",
               absolute_path(job->arena, start));
    return top;
}

static const char *workshops_folder(struct arena *arena)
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
static void lock_folder(const struct workshop *workshop)
{
    int lock = open(workshop->folder, O_RDONLY | O_CLOEXEC);
    if (flock(lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        fprintf(stderr, "waiting for another shaderstat that is building in %s\n",
                workshop->folder);
        flock(lock, LOCK_EX);
    }
    futimens(lock, NULL);
}

static const char *git_path(const struct workshop *workshop, const char *name)
{
    return GIT(workshop->job->session, workshop->repository, "rev-parse", "--path-format=absolute",
               "--git-path", name);
}

static void prepare_tree(const struct workshop *workshop)
{
    struct session *session = workshop->job->session;
    struct arena *arena = session->arena;
    remove_tree(arena, inside(workshop, "tree/.git/index.lock"));
    const char *alternates = inside(workshop, "tree/.git/objects/info/alternates");
    if (!file_exists(alternates)) {
        remove_tree(arena, workshop->tree);
        const char *format =
            GIT(session, workshop->repository, "rev-parse", "--show-object-format");
        GIT(session, workshop->folder, "init", "--template=", "--object-format", format, "tree");
    }
    write_text_file(arena, alternates, git_path(workshop, "objects"));
    const char *shallow = file_contents(arena, git_path(workshop, "shallow"), NULL);
    if (shallow)
        write_text_file(arena, inside(workshop, "tree/.git/shallow"), shallow);
}

struct workshop workshop_open(struct job *job)
{
    struct arena *arena = job->arena;
    const struct options *options = &job->options;
    struct workshop workshop = {
        .job = job,
        .repository = find_repository(job),
        .build = options->build,
        .builds_genc = !options->build && is_genc(&options->settings),
    };
    if (workshop.builds_genc)
        workshop.build = "make -s -j\"$(nproc)\" BUILD=build build/genc";
    const char *workshops = workshops_folder(arena);
    workshop.folder = path_join(
        arena, workshops, text_hash(arena, STRINGS(arena, workshop.repository, workshop.build)));
    workshop.tree = inside(&workshop, "tree");
    make_folders(arena, inside(&workshop, "genc"));
    lock_folder(&workshop);
    keep_latest(arena, workshops, WORKSHOPS_KEPT);
    prepare_tree(&workshop);
    return workshop;
}

void workshop_forget_failures(const struct workshop *workshop)
{
    remove_tree(workshop->job->arena, inside(workshop, "failed"));
}

/* Returns NULL, or the end of a failed build's output. */
static const char *run_build(const struct workshop *workshop, const char *folder)
{
    struct arena *arena = workshop->job->arena;
    if (!workshop->build)
        return NULL;
    struct command command = {
        STRINGS(arena, "sh", "-c", arena_format(arena, "exec 2>&1\n%s", workshop->build)),
        STRINGS(arena, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "MAKEFLAGS", "MAKELEVEL"),
        folder,
    };
    struct outcome outcome = command_capture(workshop->job->session, &command);
    size_t length = strlen(outcome.output);
    return outcome.status ? arena_format(arena, "`%s` exited with status %d%s%s", workshop->build,
                                         outcome.status, length ? ":\n" : "",
                                         outcome.output + length - MIN(length, OUTPUT_KEPT))
                          : NULL;
}

/* A build that was killed may have left half a file that looks up to date. */
static void undo_interrupted_build(const struct workshop *workshop)
{
    struct arena *arena = workshop->job->arena;
    const char *marker = inside(workshop, "building");
    if (!file_exists(marker))
        return;
    struct command command = {
        .arguments = STRINGS(arena, "find", ".", "-name", ".git", "-prune", "-o", "-type", "f",
                             "-cnewer", marker, "-exec", "rm", "-f", "{}", "+"),
        .folder = workshop->tree,
    };
    command_capture(workshop->job->session, &command);
}

static const char *build_in_tree(const struct workshop *workshop, const char *commit)
{
    struct session *session = workshop->job->session;
    struct arena *arena = session->arena;
    const char *built = inside(workshop, "built"), *building = inside(workshop, "building");
    const char *previous = file_contents(arena, built, NULL);
    if (previous && !strcmp(previous, commit))
        return NULL;
    if (workshop->build)
        fprintf(stderr, "building %.12s\n", commit);
    remove_tree(arena, built);
    undo_interrupted_build(workshop);
    const char *head = inside(workshop, "tree/.git/HEAD");
    previous = TRY_GIT(session, workshop->tree, "rev-parse", "--verify", "HEAD^{commit}");

    write_text_file(arena, building, "");
    /* File times move in ticks, and a new source must be newer than the last build's outputs. */
    usleep(CLOCK_TICK_MICROSECONDS);
    GIT(session, workshop->tree, "read-tree", "--reset", "-u", commit);
    write_text_file(arena, head, arena_format(arena, "%s\n", commit));
    bool seeded = workshop->builds_genc &&
                  seed_build(session, workshop->tree, workshop->repository, previous, commit);
    const char *failure = run_build(workshop, workshop->tree);
    if (failure && seeded) {
        /* The borrowed objects may have been built with other flags. */
        remove_tree(arena, inside(workshop, "tree/build"));
        failure = run_build(workshop, workshop->tree);
    }
    remove_tree(arena, building);
    if (!failure)
        write_text_file(arena, built, commit);
    return failure;
}

static const char *keep_genc(const struct workshop *workshop, const char *kept)
{
    struct arena *arena = workshop->job->arena;
    const char *partial = inside(workshop, "genc.partial");
    struct command copy = {
        .arguments = STRINGS(arena, "cp", "-f", inside(workshop, "tree/build/genc"), partial)};
    if (!file_exists(copy.arguments.items[2]))
        return "the build made no build/genc; name another compiler with --compiler COMMAND";
    struct outcome outcome = command_capture(workshop->job->session, &copy);
    if (outcome.status || rename(partial, kept) < 0)
        refuse(arena, "cannot keep a build in %s: %s", workshop->folder, outcome.errors);
    keep_latest(arena, inside(workshop, "genc"), BUILDS_KEPT);
    return NULL;
}

const char *workshop_build(struct workshop *workshop, const char *commit, struct compiler *compiler)
{
    struct job *job = workshop->job;
    struct arena *arena = job->arena;
    bool genc = is_genc(&job->options.settings);
    *compiler = (struct compiler){
        .settings = job->options.settings,
        .genc = path_join(arena, inside(workshop, "genc"), commit),
        .folder = genc ? NULL : workshop->tree,
        .source = {commit, false},
        .subject = git_subject(job->session, workshop->tree, commit),
    };
    if (genc && utimensat(AT_FDCWD, compiler->genc, NULL, 0) == 0)
        return NULL;
    const char *failed = path_join(arena, inside(workshop, "failed"), commit);
    const char *failure = file_contents(arena, failed, NULL);
    if (failure)
        return failure;
    failure = build_in_tree(workshop, commit);
    if (!failure && genc)
        failure = keep_genc(workshop, compiler->genc);
    if (failure) {
        make_folders(arena, inside(workshop, "failed"));
        write_text_file(arena, failed, failure);
    }
    return failure;
}

/* Makes a commit of the user's work tree, with an index and objects that are ours. */
static const char *snapshot(const struct workshop *workshop, const char *parent)
{
    struct session *session = workshop->job->session;
    struct arena *arena = session->arena;
    const char *index = inside(workshop, "index");
    remove_tree(arena, inside(workshop, "index.lock"));
    string_list environment = STRINGS(
        arena, arena_format(arena, "GIT_INDEX_FILE=%s", index),
        arena_format(arena, "GIT_OBJECT_DIRECTORY=%s/.git/objects", workshop->tree),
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
        struct command command = git_command(arena, workshop->repository, steps[i]);
        strings_extend(arena, &command.environment, environment);
        if (i + 1 == ARRAY_LENGTH(steps))
            ADD_STRINGS(arena, &command.arguments, result);
        result = git_output(session, command, true);
    }
    return result;
}

struct compiler workshop_build_work_tree(struct workshop *workshop)
{
    struct job *job = workshop->job;
    struct compiler compiler = {
        .settings = job->options.settings,
        .genc = path_join(job->arena, workshop->repository, "build/genc"),
    };
    struct git_state source = git_state(job->session, workshop->repository);
    /* Our build stays in build/, which git ignores. Anybody else's might litter the work tree. */
    const char *failure =
        workshop->builds_genc
            ? run_build(workshop, workshop->repository)
            : workshop_build(
                  workshop,
                  snapshot(workshop, git_resolve(job->session, workshop->repository, "HEAD")),
                  &compiler);
    if (failure) {
        workshop_forget_failures(workshop);
        refuse(job->arena, "the work tree does not build: %s", failure);
    }
    compiler.source = source;
    compiler.subject = NULL;
    return compiler;
}

static const char *reuse_key(const struct workshop *workshop, const char *commit,
                             const struct measuring *measuring)
{
    struct arena *arena = workshop->job->arena;
    const struct options *options = &workshop->job->options;
    struct settings settings = options->settings;
    settings.no_cache = false;
    string_list parts = settings_arguments(arena, &settings);
    ADD_STRINGS(arena, &parts,
                arena_format(arena, "%" PRIx64 " %u/%u %g %u", measuring->corpus_hash,
                             options->shard.index, options->shard.count, options->limits.seconds,
                             options->limits.megabytes),
                commit, workshop->build);
    return text_hash(arena, parts);
}

static void measure_attempt(void *measuring)
{
    measure(measuring);
}

const char *workshop_measure(struct workshop *workshop, const char *commit,
                             struct measuring *measuring)
{
    struct job *job = workshop->job;
    measuring->reuse_key = reuse_key(workshop, commit, measuring);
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
    }
    if (run_is_finished(job->database, measuring->run))
        return NULL;
    const char *failure = workshop_build(workshop, commit, &measuring->compiler);
    if (failure)
        return failure;
    failure = arena_attempt(job->arena, measure_attempt, measuring);
    if (failure && !measuring->compiler_is_unusable)
        refuse(job->arena, "%s", failure);
    return failure ? arena_format(job->arena, "its compiler does not start: %s", failure) : NULL;
}

void workshop_require(struct workshop *workshop, const char *commit, struct measuring *measuring)
{
    const char *failure = workshop_measure(workshop, commit, measuring);
    if (failure) {
        workshop_forget_failures(workshop);
        refuse(workshop->job->arena, "cannot measure %.12s: %s", commit, failure);
    }
}
