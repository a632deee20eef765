/* A commit's shaders are exported into the cache and compiled there. What is stored then speaks of
 * the work tree's paths, so that the run pairs with any other and outlives the export. */
#include "harness/history/shaders/versions.h"

#include "harness/corpus/paths.h"
#include "harness/history/build_key.h"
#include "harness/system/cache_folder.h"
#include "harness/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

const char *shader_history_cache(struct arena *arena)
{
    const char *folder = cache_folder(arena, "shaderstat-shaders");
    folder_make(arena, path_join(arena, folder, "exports"));
    return path_resolved(arena, folder);
}

/* A command that was killed has left its folder, but not its lock on it. Returns our own lock. */
static int make_scratch(struct shader_history *history)
{
    struct arena *arena = history->context->arena;
    const char *exports = path_join(arena, shader_history_cache(arena), "exports");
    int guard = open(exports, O_RDONLY | O_CLOEXEC);
    flock(guard, LOCK_EX);
    cache_keep_latest(arena, exports, 0);
    history->scratch = mkdtemp(arena_format(arena, "%s/XXXXXX", exports));
    if (!history->scratch)
        refuse(arena, "cannot make a folder in %s: %s", exports, strerror(errno));
    int lock = open(history->scratch, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    close(guard);
    return lock;
}

struct call {
    struct shader_history history;
    int (*work)(struct shader_history *history, void *argument);
    void *argument;
    int status;
};

static void make_call(void *argument)
{
    struct call *call = argument;
    call->status = call->work(&call->history, call->argument);
}

int shader_history_with(const struct run_plan *plan, const char *repository,
                        int (*work)(struct shader_history *history, void *argument), void *argument)
{
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    struct call call = {{context, repository, .work_tree = *plan}, work, .argument = argument};
    struct shader_history *history = &call.history;
    history->work_tree.compiler = (struct compiler){
        context->options->settings, .genc = path_join(arena, context->runtime->programs, "genc")};
    history->work_tree.shaders.command_id = plan->corpus.found_at;
    int lock = make_scratch(history);
    arena_create(&history->arena, ARENA_DEFAULT_LIMIT);
    history->store =
        object_store_open(context->runtime, &history->arena, repository, history->scratch);
    const char *refusal = arena_attempt(arena, make_call, &call);
    refusal = refusal ? arena_format(arena, "%s", refusal) : NULL;
    for (struct shader_version *version = history->versions; version; version = version->next)
        shader_version_release(version);
    object_store_close(history->store);
    arena_destroy(&history->arena);
    path_remove_tree(arena, history->scratch);
    close(lock);
    if (refusal)
        refuse(arena, "%s", refusal);
    return call.status;
}

void shader_version_release(struct shader_version *version)
{
    export_close(&version->export);
}

/* NULL unless the path lies in the export. */
static const char *original_path(const struct export *export, const char *path)
{
    size_t length = strlen(export->folder);
    if (strncmp(path, export->folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path[length] ? path + length : "/";
}

static void fetch(void *context, const char *path, bool shaders_below)
{
    struct export *export = context;
    struct arena *arena = export->store->runtime->arena;
    size_t mark = arena->used;
    const char *original = original_path(export, path);
    export_fetch(export, original ? original : path, shaders_below);
    /* The compiler cannot be led to the export's copy of such a file. */
    if (!original &&
        file_hash(path) != file_hash(arena_format(arena, "%s%s", export->folder, path)))
        refuse(arena,
               "%s has changed, and is included by that absolute path, which leads to the work "
               "tree from any commit; include it by a relative path, or through -I",
               path);
    arena_release(arena, mark);
}

/* The corpus's folder as the work tree's messages spell it, with a slash unless it is empty. */
static const char *typed_root(struct arena *arena, const struct corpus *corpus)
{
    const struct corpus_file *file = corpus->files.items;
    return string_ends_with(file->path, file->file_name)
               ? arena_string(arena, file->path, strlen(file->path) - strlen(file->file_name))
               : path_join(arena, corpus->root, "");
}

static const char *replaced(struct arena *arena, const char *text, const char *old, const char *new)
{
    const char *result = "";
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
        result = arena_format(arena, "%s%.*s%s", result, (int)(at - text), text, new);
    return arena_format(arena, "%s%s", result, text);
}

/* The text with the user's paths in place of the export's. */
static const char *as_typed(const struct shader_history *history, const struct export *export,
                            const char *text)
{
    struct arena *arena = history->context->arena;
    const struct corpus *corpus = &history->work_tree.corpus;
    const char *root =
        arena_format(arena, "%s%s", export->folder, path_join(arena, corpus->root, ""));
    const char *here = arena_format(arena, "%s%s", export->folder,
                                    path_join(arena, path_absolute(arena, "."), ""));
    text = replaced(arena, text, root, typed_root(arena, corpus));
    return replaced(arena, replaced(arena, text, here, ""), export->folder, "");
}

/* A command may have include folders of its own, and would read the work tree's on both sides. */
static void require_includes_known(const struct shader_history *history,
                                   const struct corpus *corpus)
{
    struct run_context *context = history->context;
    string_list words = STRINGS(context->arena, "ls-files", "--");
    for (uint32_t i = 0; context->options->settings.command && i < corpus->missing_includes.count;
         i++) {
        const char *name = corpus->missing_includes.items[i];
        if (*name != '/' && !strstr(name, "../"))
            ADD_STRINGS(context->arena, &words, arena_format(context->arena, ":(glob)**/%s", name));
    }
    if (words.count == 2)
        return;
    string_list found = git_paths(
        context->arena, git_output(context->runtime,
                                   git_command(context->arena, history->repository, words), true));
    if (found.count)
        refuse(context->arena,
               "a shader includes %s, but not from a folder that shaderstat knows of, so both "
               "sides would get the work tree's; name the folder with -I, or as `include` in the "
               "project file",
               found.items[0]);
}

static void keep_only(struct arena *arena, struct corpus *corpus, string_list programs)
{
    bool *wanted = NEW_ARRAY(arena, bool, corpus->files.count);
    for (uint32_t i = 0; i < programs.count; i++) {
        int64_t entry = corpus_file_of(corpus, programs.items[i]);
        if (entry >= 0)
            wanted[entry] = true;
    }
    *corpus = corpus_subset(arena, corpus, wanted);
}

struct search {
    struct shader_history *history;
    struct shader_version *version;
};

/* The commit's project file, if it has just one that the work tree lacks; or NULL. */
static const char *former_project(const struct shader_history *history, const char *commit)
{
    struct run_context *context = history->context;
    struct arena *arena = context->arena;
    const char *name = basename(history->work_tree.corpus.project), *found = NULL;
    const char *listed =
        TRY_GIT(context->runtime, history->repository, "ls-tree", "-r", "--name-only", commit);
    string_list paths = git_paths(arena, listed ? listed : "");
    for (uint32_t i = 0; i < paths.count; i++) {
        if (strcmp(basename(paths.items[i]), name) != 0)
            continue;
        const char *path = path_join(arena, history->repository, paths.items[i]);
        if (file_exists(path))
            continue;
        if (found)
            return NULL;
        found = path;
    }
    return found;
}

/* A project whose folder has moved would seem to be new, and no gate would apply to it. */
static struct corpus corpus_of(const struct shader_history *history, struct shader_version *version)
{
    struct runtime *runtime = history->context->runtime;
    struct corpus original = history->work_tree.corpus;
    struct corpus_copy copy = {version->export.folder, fetch, &version->export};
    struct corpus corpus = corpus_find_in_copy(runtime, &original, &copy);
    if (corpus.files.count || !original.project || original.request.paths.count)
        return corpus;
    original.project = former_project(history, version->export.commit);
    if (!original.project)
        return corpus;
    original.root = path_parent(runtime->arena, original.project);
    return corpus_find_in_copy(runtime, &original, &copy);
}

static void find_version(void *argument)
{
    struct shader_history *history = ((struct search *)argument)->history;
    struct shader_version *version = ((struct search *)argument)->version;
    struct run_context *context = history->context;
    struct run_plan *plan = &version->plan;
    plan->corpus = corpus_of(history, version);
    /* The export's files were written while they were being found. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    plan->corpus.found_at = (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    if (history->only.count)
        keep_only(context->arena, &plan->corpus, history->only);
    plan->corpus_hash = corpus_hash(context->arena, &plan->corpus, HASH_BY_CONTENTS);
}

const char *shader_version_try(struct shader_history *history, const char *commit,
                               struct shader_version **found)
{
    struct run_context *context = history->context;
    struct arena *arena = context->arena;
    if (!history->versions)
        require_includes_known(history, &history->work_tree.corpus);
    struct shader_version *version = NEW(arena, struct shader_version);
    *version = (struct shader_version){.plan = history->work_tree, .next = history->versions};
    history->versions = version;
    version->plan.naming.name = NULL;
    version->plan.runs = (run_list){0};
    version->plan.shaders.version = version->plan.compiler.source.commit = commit;
    version->plan.compiler.source.dirty = false;
    version->plan.compiler.subject = git_subject(context->runtime, history->repository, commit);
    export_open(&version->export, history->store, commit,
                arena_format(arena, "%s/%u.commit", history->scratch, history->version_count++));
    const char *failure = arena_attempt(arena, find_version, &(struct search){history, version});
    if (!failure) {
        *found = version;
        return NULL;
    }
    failure = as_typed(history, &version->export, failure);
    shader_version_release(version);
    return failure;
}

struct shader_version *shader_version_require(struct shader_history *history, const char *commit)
{
    struct shader_version *version = NULL;
    const char *failure = shader_version_try(history, commit, &version);
    if (failure)
        refuse(history->context->arena, "cannot measure the shaders of %.12s: %s", commit, failure);
    return version;
}

/* The files that the commit does not have, and that were taken from the disk. */
static string_list untracked_files(const struct shader_history *history,
                                   struct shader_version *version)
{
    struct arena *arena = history->context->arena;
    const struct corpus *corpus = &version->plan.corpus;
    string_list paths = {0}, untracked = {0};
    strings_extend(arena, &paths, corpus->included);
    for (uint32_t i = 0; i < corpus->files.count; i++)
        if (!i ||
            strcmp(corpus->files.items[i].file_name, corpus->files.items[i - 1].file_name) != 0)
            ADD_STRINGS(arena, &paths,
                        path_join(arena, corpus->root, corpus->files.items[i].file_name));
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *original = original_path(&version->export, paths.items[i]);
        if (export_is_borrowed(&version->export, original ? original : paths.items[i]))
            ADD_STRINGS(arena, &untracked, as_typed(history, &version->export, paths.items[i]));
    }
    if (paths.count && untracked.count == paths.count)
        refuse(arena,
               "git tracks none of these shaders, such as %s, so a commit has no version of them; "
               "if a build makes them, store a run of each build and compare the two",
               untracked.items[untracked.count - 1]);
    return untracked;
}

static void store_typed_paths(const struct shader_history *history,
                              const struct shader_version *version, int64_t run)
{
    struct database *database = history->context->database;
    const struct corpus *corpus = &history->work_tree.corpus;
    const char *folder = version->export.folder;
    EXECUTE(database, "UPDATE runs SET corpus = ?, prefix = ? WHERE id = ?",
            TEXT(original_path(&version->export, version->plan.corpus.root)),
            TEXT(corpus_typed_prefix(database->arena, corpus)), INTEGER(run));
    EXECUTE(database,
            "UPDATE run_properties SET value = replace(value, ?2, '') "
            "WHERE run = ?1 AND instr(value, ?2)",
            INTEGER(run), TEXT(folder));
    static const char *const texts[][2] = {
        {"SELECT program, message FROM outcomes WHERE run = ? AND instr(message, ?)",
         "UPDATE outcomes SET message = ? WHERE run = ? AND program = ?"},
        {"SELECT shader, detail FROM verdicts WHERE run = ? AND instr(detail, ?)",
         "UPDATE verdicts SET detail = ? WHERE run = ? AND shader = ?"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        sqlite3_stmt *query = QUERY(database, texts[i][0], INTEGER(run), TEXT(folder));
        while (database_next_row(database, query))
            EXECUTE(database, texts[i][1],
                    TEXT(as_typed(history, &version->export, database_column_text(query, 1))),
                    INTEGER(run), INTEGER(sqlite3_column_int64(query, 0)));
    }
}

/* Whether the plan's runs hold all that an older group does, and nobody is using that. */
static bool supersedes(const struct run_plan *plan, run_list older, bool even_finished)
{
    struct database *database = plan->context->database;
    bool same_build = even_finished && older.count == plan->runs.count;
    for (uint32_t i = 0; i < older.count; i++) {
        if (older.items[i] == plan->runs.items[0] ||
            database_run_is_claimed(database, older.items[i]))
            return false;
        same_build =
            same_build && QUERY_INTEGER(database,
                                        "SELECT count(DISTINCT value) < 2 FROM run_properties "
                                        "WHERE run IN (?, ?) AND key = 'compiler hash'",
                                        INTEGER(older.items[i]), INTEGER(plan->runs.items[i]));
    }
    return older.count && (same_build || !runs_are_finished(database, older));
}

/* A command that is repeated leaves one run of each commit, under the name that it had. */
static void replace_older_runs(const struct run_plan *plan, bool even_finished)
{
    struct database *database = plan->context->database;
    run_list candidates = {0};
    const char *name = NULL;
    EXECUTE(database, "BEGIN IMMEDIATE");
    sqlite3_stmt *query = QUERY(database,
                                "SELECT id FROM runs CROSS JOIN run_properties ON run = id AND "
                                "key = 'reuse key' WHERE value = ? AND id < ? ORDER BY id DESC",
                                TEXT(plan->reuse_key), INTEGER(plan->runs.items[0]));
    while (database_next_row(database, query))
        *APPEND(database->arena, candidates) = sqlite3_column_int64(query, 0);
    for (uint32_t i = 0; i < candidates.count; i++) {
        if (!run_name(database, candidates.items[i]))
            continue; /* It went with its group. */
        run_list older = run_group(database, candidates.items[i]);
        if (!supersedes(plan, older, even_finished))
            continue;
        name = run_group_name(database, older.items[0]);
        runs_delete(database, older);
    }
    for (uint32_t i = 0; name && i < plan->runs.count; i++)
        EXECUTE(database, "UPDATE runs SET name = ? || coalesce('@' || ?, '') WHERE id = ?",
                TEXT(name), TEXT(run_gpu(database, plan->runs.items[i])),
                INTEGER(plan->runs.items[i]));
    EXECUTE(database, "COMMIT");
}

/* Returns whether the name is ours to choose. A run that the user named is never replaced. */
static bool name_runs(const struct shader_history *history, struct run_plan *plan, const char *hint,
                      uint64_t corpus_hash)
{
    struct arena *arena = history->context->arena;
    const struct pool_limits *limits = &history->context->options->limits;
    string_list parts = compiler_settings_arguments(arena, &plan->compiler.settings);
    ADD_STRINGS(
        arena, &parts, plan->shaders.version, history->work_tree.corpus.root,
        arena_format(arena, "%" PRIx64 " %g %u", corpus_hash, limits->seconds, limits->megabytes),
        plan->naming.name);
    plan->reuse_key = build_key_hash(arena, parts);
    if (plan->naming.name)
        return false;
    plan->naming = (struct run_naming){hint, NAME_IS_A_HINT};
    return true;
}

static void execute_plan(void *plan)
{
    run_plan_execute(plan);
}

static void keep_earlier_programs(struct shader_history *history, struct run_plan *plan)
{
    struct arena *arena = history->context->arena;
    if (history->earlier && corpus_keep_programs_of(arena, &plan->corpus, history->earlier))
        plan->corpus_hash = corpus_hash(arena, &plan->corpus, HASH_BY_CONTENTS);
    if (!history->only.count)
        history->earlier = &plan->corpus;
}

void shader_version_run(struct shader_history *history, struct shader_version *version)
{
    struct arena *arena = history->context->arena;
    struct database *database = history->context->database;
    struct run_plan *plan = &version->plan;
    keep_earlier_programs(history, plan);
    string_list untracked = untracked_files(history, version);
    bool unnamed =
        name_runs(history, plan, arena_string(arena, plan->shaders.version, 12), plan->corpus_hash);
    const char *refusal = arena_attempt(arena, execute_plan, plan);
    refusal = refusal ? as_typed(history, &version->export, refusal) : NULL;
    /* If the database is at fault, it cannot be written to. */
    if (refusal && !history->context->runtime->interrupted_by)
        refuse(arena, "%s", refusal);
    EXECUTE(database, "BEGIN IMMEDIATE");
    for (uint32_t i = 0; i < plan->runs.count; i++) {
        store_typed_paths(history, version, plan->runs.items[i]);
        for (uint32_t j = 0; j < untracked.count; j++)
            run_set_property(database, plan->runs.items[i],
                             arena_format(arena, "untracked %s", untracked.items[j]), INTEGER(1));
    }
    EXECUTE(database, "COMMIT");
    if (refusal)
        refuse(arena, "%s", refusal);
    if (unnamed)
        replace_older_runs(plan, true);
}

/* `git status` would read every asset that was touched, through filters that write. */
static bool differs_from(struct shader_history *history, const char *commit,
                         const struct shader_version *known)
{
    if (!strcmp(known->plan.shaders.version, commit))
        return known->plan.corpus_hash != history->work_tree.corpus_hash;
    struct shader_version *version = NULL;
    if (shader_version_try(history, commit, &version))
        return true;
    shader_version_release(version);
    return version->plan.corpus_hash != history->work_tree.corpus_hash;
}

void shader_history_run_work_tree(struct shader_history *history,
                                  const struct shader_version *baseline)
{
    struct run_plan *plan = &history->work_tree;
    const char *head = git_find(history->context->runtime, history->repository, "HEAD");
    plan->compiler.source =
        (struct git_state){head, !head || differs_from(history, head, baseline)};
    plan->shaders.version = "work tree";
    keep_earlier_programs(history, plan);
    bool unnamed = name_runs(history, plan, "work-tree", 0);
    run_plan_execute(plan);
    if (unnamed)
        replace_older_runs(plan, false);
}
