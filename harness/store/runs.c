/* Stored runs as wholes. */
#include "harness/store/runs.h"

#include "generated/reports.h"
#include "harness/store/summary.h"

/* `sql` is one of the messages of reports/database.py. */
static _Noreturn void refuse_run(struct database *database, const char *sql, const char *name)
{
    refuse(database->arena, "%s", QUERY_TEXT(database, sql, TEXT(database->path), TEXT(name)));
}

int64_t run_find(struct database *database, const char *name)
{
    return QUERY_INTEGER(database, "SELECT id FROM runs WHERE name = ?", TEXT(name));
}

int64_t run_require(struct database *database, const char *name)
{
    int64_t run = run_find(database, name);
    if (!run)
        refuse_run(database, REPORTS_NO_SUCH_RUN_SQL, name);
    return run;
}

const char *run_name(struct database *database, int64_t run)
{
    return QUERY_TEXT(database, "SELECT name FROM runs WHERE id = ?", INTEGER(run));
}

bool run_is_finished(struct database *database, int64_t run)
{
    return QUERY_INTEGER(database, "SELECT finished FROM runs WHERE id = ?", INTEGER(run));
}

void run_set_property(struct database *database, int64_t run, const char *key,
                      struct database_value value)
{
    EXECUTE(database,
            "INSERT OR REPLACE INTO run_properties SELECT ?1, ?2, ?3 WHERE ?3 IS NOT NULL",
            INTEGER(run), TEXT(key), value);
}

const char *run_property(struct database *database, int64_t run, const char *key)
{
    return QUERY_TEXT(database, "SELECT value FROM run_properties WHERE run = ? AND key = ?",
                      INTEGER(run), TEXT(key));
}

void run_list_measure(struct database *database, int64_t run, const char *name)
{
    EXECUTE(database,
            "INSERT INTO run_properties VALUES (?1, 'measures', json_array(?2)) "
            "ON CONFLICT DO UPDATE SET value = json_insert(value, '$[#]', ?2) "
            "WHERE lower(?2) NOT IN (SELECT lower(atom) FROM json_each(run_properties.value))",
            INTEGER(run), TEXT(name));
}

static void require_idle(struct database *database, int64_t run)
{
    if (run && database_run_is_claimed(database, run) && !run_is_finished(database, run))
        refuse_run(database, REPORTS_RUN_IS_BUSY_SQL, run_name(database, run));
}

void run_claim(struct database *database, int64_t run)
{
    if (!database_claim_run(database, run))
        refuse_run(database, REPORTS_RUN_IS_BUSY_SQL, run_name(database, run));
}

void run_delete(struct database *database, int64_t run)
{
    require_idle(database, run);
    EXECUTE(database, "DELETE FROM runs WHERE id = ?", INTEGER(run));
}

void runs_delete_unused_listings(struct database *database)
{
    EXECUTE(database, "DELETE FROM listings WHERE hash IN (SELECT hash FROM listings EXCEPT "
                      "SELECT code_hash FROM results EXCEPT SELECT ir_hash FROM results)");
}

int64_t run_find_replacement(struct database *database, const char *name)
{
    return QUERY_INTEGER(database,
                         "SELECT run FROM run_properties WHERE key = 'replaces' AND value = ?",
                         TEXT(name));
}

void run_check_name(struct database *database, struct run_naming naming)
{
    int64_t holder = naming.kind == NAME_IS_A_HINT ? 0 : run_find(database, naming.name);
    if (!holder)
        return;
    require_idle(database, holder);
    if (naming.kind == NAME_MUST_BE_FREE)
        refuse_run(database, REPORTS_NAME_IS_TAKEN_SQL, naming.name);
}

int64_t run_create(struct database *database, struct run_naming naming)
{
    run_check_name(database, naming);
    bool replaces = naming.kind == NAME_REPLACES && run_find(database, naming.name);
    if (naming.kind != NAME_IS_A_HINT)
        run_delete(database, run_find_replacement(database, naming.name));
    const char *stem = arena_format(database->arena, "%s%s", naming.name, replaces ? "-new" : "");
    const char *name = stem;
    for (int number = 2; run_find(database, name); number++)
        name = arena_format(database->arena, "%s-%d", stem, number);
    EXECUTE(database, "INSERT INTO runs (name) VALUES (?)", TEXT(name));
    int64_t run = sqlite3_last_insert_rowid(database->handle);
    database_claim_run(database, run);
    run_set_property(database, run, "replaces", TEXT(replaces ? naming.name : NULL));
    return run;
}

void run_finish(struct database *database, int64_t run)
{
    EXECUTE(database, "BEGIN IMMEDIATE");
    const char *name = run_property(database, run, "replaces");
    if (name)
        run_delete(database, run_find(database, name));
    EXECUTE(database, "DELETE FROM run_properties WHERE run = ? AND key = 'replaces'",
            INTEGER(run));
    EXECUTE(database, "UPDATE runs SET finished = 1, name = coalesce(?, name) WHERE id = ?",
            TEXT(name), INTEGER(run));
    /* Kept so that `list` need not count, and stays quick with many runs. */
    struct run_summary summary = run_summary_read(database, run);
    run_set_property(database, run, "shaders", INTEGER(summary.shaders));
    run_set_property(database, run, "failed",
                     INTEGER(summary.refused + summary.crashed + summary.timed_out));
    run_set_property(database, run, "wrong", INTEGER(summary.wrong));
    EXECUTE(database, "COMMIT");
}

int64_t run_make_newest(struct database *database, int64_t run)
{
    static const char *const moves[] = {
        "UPDATE runs SET id = ?2 WHERE id = ?1",
        "UPDATE sqlite_sequence SET seq = ?2 WHERE name = 'runs'",
        "UPDATE run_properties SET run = ?2 WHERE run = ?1",
        "UPDATE outcomes SET run = ?2 WHERE run = ?1",
        "UPDATE results SET run = ?2 WHERE run = ?1",
        "UPDATE measurements SET run = ?2 WHERE run = ?1",
        "UPDATE labels SET run = ?2 WHERE run = ?1",
        "UPDATE verdicts SET run = ?2 WHERE run = ?1",
        "UPDATE rule_firings SET run = ?2 WHERE run = ?1",
    };
    if (run == QUERY_INTEGER(database, "SELECT max(id) FROM runs"))
        return run;
    EXECUTE(database, "BEGIN IMMEDIATE");
    int64_t newest =
        QUERY_INTEGER(database, "SELECT seq + 1 FROM sqlite_sequence WHERE name = 'runs'");
    for (size_t i = 0; i < ARRAY_LENGTH(moves); i++)
        EXECUTE(database, moves[i], INTEGER(run), INTEGER(newest));
    EXECUTE(database, "COMMIT");
    return newest;
}

bool run_value(struct database *database, int64_t run, int64_t measure, int64_t shader,
               double *value)
{
    sqlite3_stmt *query = QUERY(
        database, "SELECT value FROM measurements WHERE run = ? AND measure = ? AND shader = ?",
        INTEGER(run), INTEGER(measure), INTEGER(shader));
    bool found = false;
    for (; database_next_row(database, query); found = true)
        *value = sqlite3_column_double(query, 0);
    return found;
}
