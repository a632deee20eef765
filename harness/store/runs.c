/* Stored runs as wholes. */
#include "harness/store/runs.h"

#include "generated/reports.h"
#include "harness/store/snapshot.h"
#include "harness/store/summary.h"

/* `sql` is one of the messages of reports/database.py. */
static _Noreturn void refuse_run(struct database *database, const char *sql, const char *name)
{
    refuse(database->arena, "%s", QUERY_TEXT(database, sql, TEXT(database->path), TEXT(name)));
}

static int64_t run_named(struct database *database, const char *name)
{
    return QUERY_INTEGER(database, "SELECT id FROM runs WHERE name = ?", TEXT(name));
}

static run_list just(struct database *database, int64_t run)
{
    run_list runs = {0};
    if (run)
        *APPEND(database->arena, runs) = run;
    return runs;
}

static run_list group_named(struct database *database, const char *name)
{
    run_list runs = {0};
    sqlite3_stmt *query = QUERY(database,
                                "SELECT id FROM runs CROSS JOIN run_properties ON run = id AND "
                                "key = 'gpu' WHERE name = ? || '@' || value ORDER BY id",
                                TEXT(name));
    while (database_next_row(database, query))
        *APPEND(database->arena, runs) = sqlite3_column_int64(query, 0);
    return runs;
}

run_list runs_find(struct database *database, const char *name)
{
    int64_t run = run_named(database, name);
    return run ? just(database, run) : group_named(database, name);
}

run_list runs_require(struct database *database, const char *name)
{
    run_list runs = runs_find(database, name);
    if (!runs.count)
        refuse_run(database, REPORTS_NO_SUCH_RUN_SQL, name);
    return runs;
}

run_list run_group(struct database *database, int64_t run)
{
    return run_gpu(database, run) ? group_named(database, run_group_name(database, run))
                                  : just(database, run);
}

const char *run_group_name(struct database *database, int64_t run)
{
    const char *name = run_name(database, run), *gpu = run_gpu(database, run);
    const char *at = gpu ? strrchr(name, '@') : NULL;
    return at ? arena_string(database->arena, name, at - name) : name;
}

const char *run_gpu(struct database *database, int64_t run)
{
    return run_property(database, run, "gpu");
}

string_list runs_gpus(struct database *database, run_list runs)
{
    string_list gpus = {0};
    for (uint32_t i = 0; i < runs.count; i++)
        ADD_STRINGS(database->arena, &gpus, run_gpu(database, runs.items[i]));
    return gpus;
}

const char *run_name(struct database *database, int64_t run)
{
    return QUERY_TEXT(database, "SELECT name FROM runs WHERE id = ?", INTEGER(run));
}

bool run_is_finished(struct database *database, int64_t run)
{
    return QUERY_INTEGER(database, "SELECT finished FROM runs WHERE id = ?", INTEGER(run));
}

bool runs_are_finished(struct database *database, run_list runs)
{
    for (uint32_t i = 0; i < runs.count; i++)
        if (!run_is_finished(database, runs.items[i]))
            return false;
    return runs.count;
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

void runs_delete(struct database *database, run_list runs)
{
    for (uint32_t i = 0; i < runs.count; i++) {
        require_idle(database, runs.items[i]);
        snapshot_release(database, runs.items[i]);
        EXECUTE(database, "DELETE FROM runs WHERE id = ?", INTEGER(runs.items[i]));
    }
}

void runs_delete_unused_listings(struct database *database)
{
    EXECUTE(database, "DELETE FROM listings WHERE hash IN (SELECT hash FROM listings EXCEPT "
                      "SELECT code_hash FROM results EXCEPT SELECT ir_hash FROM results)");
}

run_list runs_find_replacement(struct database *database, const char *name)
{
    return run_group(database,
                     QUERY_INTEGER(database,
                                   "SELECT run FROM runs CROSS JOIN run_properties ON run = id AND "
                                   "key = 'replaces' WHERE value = ?",
                                   TEXT(name)));
}

static const char *member_name(struct database *database, const char *name, const char *gpu)
{
    return gpu ? arena_format(database->arena, "%s@%s", name, gpu) : name;
}

/* The runs that stand in the way of new ones of this name. Some may be listed twice. */
static run_list holders_of(struct database *database, const char *name, string_list gpus)
{
    run_list holders = group_named(database, name);
    for (uint32_t i = 0; i <= gpus.count; i++) {
        int64_t run =
            run_named(database, member_name(database, name, i ? gpus.items[i - 1] : NULL));
        if (run)
            *APPEND(database->arena, holders) = run;
    }
    return holders;
}

void run_check_name(struct database *database, struct run_naming naming, string_list gpus)
{
    if (naming.kind == NAME_IS_A_HINT)
        return;
    run_list holders = holders_of(database, naming.name, gpus);
    for (uint32_t i = 0; i < holders.count; i++)
        require_idle(database, holders.items[i]);
    if (holders.count && naming.kind == NAME_MUST_BE_FREE)
        refuse_run(database, REPORTS_NAME_IS_TAKEN_SQL, run_name(database, holders.items[0]));
}

run_list runs_create(struct database *database, struct run_naming naming, string_list gpus)
{
    run_check_name(database, naming, gpus);
    bool replaces = naming.kind == NAME_REPLACES && holders_of(database, naming.name, gpus).count;
    if (naming.kind != NAME_IS_A_HINT)
        runs_delete(database, runs_find_replacement(database, naming.name));
    const char *stem = arena_format(database->arena, "%s%s", naming.name, replaces ? "-new" : "");
    const char *name = stem;
    for (int number = 2; holders_of(database, name, gpus).count; number++)
        name = arena_format(database->arena, "%s-%d", stem, number);
    run_list runs = {0};
    for (uint32_t i = 0; i < MAX(gpus.count, 1); i++) {
        const char *gpu = gpus.count ? gpus.items[i] : NULL;
        EXECUTE(database, "INSERT INTO runs (name) VALUES (?)",
                TEXT(member_name(database, name, gpu)));
        int64_t run = *APPEND(database->arena, runs) = sqlite3_last_insert_rowid(database->handle);
        database_claim_run(database, run);
        run_set_property(database, run, "gpu", TEXT(gpu));
        run_set_property(database, run, "replaces", TEXT(replaces ? naming.name : NULL));
    }
    return runs;
}

static void take_name_over(struct database *database, run_list group, const char *name)
{
    /* A run that is made again for one GPU stays in its group. */
    const char *inherited_gpu = run_gpu(database, run_named(database, name));
    runs_delete(database, holders_of(database, name, runs_gpus(database, group)));
    for (const int64_t *run = group.items; run < group.items + group.count; run++) {
        const char *gpu = run_gpu(database, *run);
        EXECUTE(database, "UPDATE runs SET name = ? WHERE id = ?",
                TEXT(member_name(database, name, gpu)), INTEGER(*run));
        run_set_property(database, *run, "gpu", TEXT(gpu ? gpu : inherited_gpu));
        EXECUTE(database, "DELETE FROM run_properties WHERE run = ? AND key = 'replaces'",
                INTEGER(*run));
    }
}

void run_finish(struct database *database, int64_t run)
{
    EXECUTE(database, "BEGIN IMMEDIATE");
    EXECUTE(database, "UPDATE runs SET finished = 1 WHERE id = ?", INTEGER(run));
    EXECUTE(database, "DELETE FROM run_properties WHERE run = ? AND key GLOB 'done *'",
            INTEGER(run));
    const char *name = run_property(database, run, "replaces");
    run_list group = run_group(database, run);
    if (name && runs_are_finished(database, group))
        take_name_over(database, group, name);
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
