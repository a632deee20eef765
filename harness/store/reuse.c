/* The table `reusable` has a row for each program of a prepared run. Its hash is set last, when the
 * results are known to be those of the files that were hashed. */
#include "harness/store/reuse.h"

#include "harness/corpus/suffix.h"
#include "harness/store/runs.h"
#include "harness/system/files.h"

/* An entry that was just edited is in no run, and is looked for in no more than this many. */
enum { RUNS_SEARCHED = 64 };

void reuse_prepare(struct database *database, int64_t run, const char *build)
{
    EXECUTE(database, "BEGIN IMMEDIATE");
    database_add_tables(database);
    run_set_property(database, run, "build", TEXT(build));
    EXECUTE(database, "COMMIT");
}

#define TAKEN_PROGRAMS "program IN (SELECT program FROM temp.taken)"
#define TAKEN_SHADERS "shader IN (SELECT id FROM temp.taken CROSS JOIN shaders USING (program))"

/* Each takes the new run as ?1 and the stored one as ?2. A `+` has SQLite read the stored run once,
 * in order, where it would otherwise look up each shader under each measure. */
static const char *const copies[] = {
    "INSERT INTO outcomes SELECT ?1, program, status, message, source_hash FROM outcomes "
    "  WHERE run = ?2 AND " TAKEN_PROGRAMS,
    "INSERT INTO reusable SELECT ?1, program, NULL, firings FROM reusable "
    "  WHERE run = ?2 AND " TAKEN_PROGRAMS,
    "INSERT INTO results SELECT ?1, shader, source_hash, code_hash, ir_hash FROM results "
    "  WHERE run = ?2 AND " TAKEN_SHADERS,
    "INSERT INTO measurements SELECT ?1, measure, shader, value FROM measurements "
    "  WHERE run = ?2 AND +" TAKEN_SHADERS,
    "INSERT INTO labels SELECT ?1, name, shader, text FROM labels "
    "  WHERE run = ?2 AND +" TAKEN_SHADERS,
    "INSERT INTO verdicts SELECT ?1, shader, verdict, detail, reached, total FROM verdicts "
    "  WHERE run = ?2 AND " TAKEN_SHADERS,
    "INSERT OR IGNORE INTO run_properties SELECT ?1, key, value FROM run_properties "
    "  WHERE run = ?2 AND key GLOB 'measure *'",
};

static void take_from(const struct reuse *reuse, int64_t source)
{
    struct database *database = reuse->database;
    EXECUTE(database,
            "INSERT INTO temp.taken SELECT program, entry_hash FROM reusable "
            "WHERE run = ? AND entry_hash IN (SELECT entry_hash FROM temp.wanted)",
            INTEGER(source));
    if (!sqlite3_changes(database->handle))
        return;
    for (size_t i = 0; i < ARRAY_LENGTH(copies); i++)
        EXECUTE(database, copies[i], INTEGER(reuse->run), INTEGER(source));
    sqlite3_stmt *query = QUERY(database, "SELECT atom FROM json_each(?)",
                                TEXT(run_property(database, source, "measures")));
    while (database_next_row(database, query))
        run_list_measure(database, reuse->run, database_column_text(query, 0));
    EXECUTE(database,
            "DELETE FROM temp.wanted WHERE entry_hash IN (SELECT entry_hash FROM temp.taken)");
    EXECUTE(database, "DELETE FROM temp.taken");
}

/* A run of the very same shaders comes first, and then the newest. */
static run_list sources_for(const struct reuse *reuse)
{
    struct database *database = reuse->database;
    run_list sources = {0};
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT id FROM runs CROSS JOIN run_properties AS build ON build.run = id AND "
              "build.key = 'build' LEFT JOIN run_properties AS shaders ON shaders.run = id AND "
              "shaders.key = 'corpus hash' WHERE id <> ? AND build.value = ? "
              "ORDER BY finished AND shaders.value IS ? DESC, id DESC LIMIT ?",
              INTEGER(reuse->run), TEXT(run_property(database, reuse->run, "build")),
              TEXT(run_property(database, reuse->run, "corpus hash")), INTEGER(RUNS_SEARCHED));
    while (database_next_row(database, query))
        *APPEND(database->arena, sources) = sqlite3_column_int64(query, 0);
    return sources;
}

static void count_firings(const struct reuse *reuse, string_list rules)
{
    struct database *database = reuse->database;
    int64_t *counts = NEW_ARRAY(database->arena, int64_t, rules.count);
    sqlite3_stmt *query =
        QUERY(database, "SELECT firings FROM reusable WHERE run = ?", INTEGER(reuse->run));
    while (database_next_row(database, query)) {
        const char *pairs = sqlite3_column_blob(query, 0);
        uint32_t pair[2];
        for (size_t at = 0; at + sizeof pair <= (size_t)sqlite3_column_bytes(query, 0);
             at += sizeof pair) {
            memcpy(pair, pairs + at, sizeof pair);
            if (pair[0] < rules.count)
                counts[pair[0]] += pair[1];
        }
    }
    for (uint32_t i = 0; i < rules.count; i++)
        if (counts[i])
            EXECUTE(database,
                    "UPDATE rule_firings SET count = count + ? WHERE run = ? AND rule = ?",
                    INTEGER(counts[i]), INTEGER(reuse->run), TEXT(rules.items[i]));
}

const bool *reuse_take(const struct reuse *reuse, string_list rules)
{
    struct database *database = reuse->database;
    uint32_t count = reuse->corpus->files.count;
    EXECUTE(database, "CREATE TEMP TABLE IF NOT EXISTS wanted (entry_hash INTEGER PRIMARY KEY)");
    EXECUTE(database,
            "CREATE TEMP TABLE IF NOT EXISTS taken (program INTEGER PRIMARY KEY, entry_hash)");
    EXECUTE(database, "BEGIN IMMEDIATE");
    for (uint32_t i = 0; i < count; i++)
        if (reuse->hashes[i])
            EXECUTE(database, "INSERT INTO temp.wanted VALUES (?)", INTEGER(reuse->hashes[i]));
    run_list sources = sources_for(reuse);
    for (uint32_t i = 0; i < sources.count && QUERY_INTEGER(database, "SELECT 1 FROM temp.wanted");
         i++)
        take_from(reuse, sources.items[i]);
    bool *done = NEW_ARRAY(database->arena, bool, count);
    for (uint32_t i = 0; i < count; i++)
        done[i] = reuse->hashes[i] &&
                  !QUERY_INTEGER(database, "SELECT 1 FROM temp.wanted WHERE entry_hash = ?",
                                 INTEGER(reuse->hashes[i]));
    EXECUTE(database, "DELETE FROM temp.wanted");
    count_firings(reuse, rules);
    int64_t programs =
        QUERY_INTEGER(database, "SELECT count(*) FROM outcomes WHERE run = ?", INTEGER(reuse->run));
    run_set_property(database, reuse->run, "reused", INTEGER_OR_NULL(programs));
    EXECUTE(database, "COMMIT");
    return done;
}

/* Unlike the time of modification, that of a change cannot be set back. */
static bool changed_since(const char *path, uint64_t moment)
{
    struct stat status;
    return stat(path, &status) < 0 ||
           (uint64_t)status.st_ctime * 1000000000 + status.st_ctim.tv_nsec > moment;
}

/* Sets `edited` for each entry that may have been compiled from other text than was hashed. */
static void mark_edited(struct arena *arena, const struct corpus *corpus, bool *edited)
{
    bool any_included = false;
    for (uint32_t i = 0; i < corpus->included.count; i++)
        any_included |= changed_since(corpus->included.items[i], corpus->found_at);
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const char *path = path_join(arena, corpus->root, corpus->files.items[i].file_name);
        edited[i] = any_included || changed_since(path, corpus->found_at);
    }
}

void reuse_offer(const struct reuse *reuse, bool finished)
{
    struct database *database = reuse->database;
    const struct corpus *corpus = reuse->corpus;
    size_t mark = database->arena->used;
    bool *edited = NEW_ARRAY(database->arena, bool, corpus->files.count);
    mark_edited(database->arena, corpus, edited);
    struct stored_program {
        int64_t id, entry;
    };
    LIST(struct stored_program) programs = {0};
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT id, path, status FROM outcomes JOIN programs ON id = program WHERE run = ?",
              INTEGER(reuse->run));
    while (database_next_row(database, query)) {
        const char *name = database_column_text(query, 1), *status = database_column_text(query, 2);
        int64_t entry = corpus_file_of(corpus, name);
        if (entry < 0)
            continue;
        const struct corpus_file *file = &corpus->files.items[entry];
        bool is_one_of_many = strcmp(name, file->name) != 0;
        /* Few archives have no pipeline that is refused, and they take the longest. */
        bool is_settled =
            !strcmp(status, "compiled") ||
            (!strcmp(status, "refused") && is_one_of_many && suffix_is_archive(file->file_name));
        edited[entry] |= !is_settled || (is_one_of_many && !finished);
        *APPEND(database->arena, programs) =
            (struct stored_program){sqlite3_column_int64(query, 0), entry};
    }
    EXECUTE(database, "BEGIN IMMEDIATE");
    for (const struct stored_program *each = programs.items; each < programs.items + programs.count;
         each++)
        if (!edited[each->entry] && reuse->hashes[each->entry])
            EXECUTE(database, "UPDATE reusable SET entry_hash = ? WHERE run = ? AND program = ?",
                    INTEGER(reuse->hashes[each->entry]), INTEGER(reuse->run), INTEGER(each->id));
    EXECUTE(database, "COMMIT");
    arena_release(database->arena, mark);
}
