/* Copies a run's rows from another database. */
#include "harness/store/copy.h"

#include "harness/store/runs.h"
#include "harness/store/snapshot.h"
#include "harness/system/files.h"

/* Each takes the run here as ?1 and the run in `source` as ?2. Names have other ids there. */
static const char *const copies[] = {
    "UPDATE main.runs SET (time, compiler, git_commit, dirty, options, env, corpus, prefix) = "
    "  (SELECT time, compiler, git_commit, dirty, options, env, corpus, prefix "
    "   FROM source.runs WHERE id = ?2) WHERE id = ?1 AND compiler = ''",
    "UPDATE main.runs AS whole SET (cpu_seconds, wall_seconds) = "
    "  (SELECT coalesce(whole.cpu_seconds, 0) + part.cpu_seconds, "
    "     max(coalesce(whole.wall_seconds, 0), part.wall_seconds) "
    "   FROM source.runs AS part WHERE id = ?2) WHERE id = ?1",
    "INSERT OR IGNORE INTO main.run_properties SELECT ?1, key, value FROM source.run_properties "
    "  WHERE run = ?2 AND (key GLOB 'worker *' OR key GLOB 'left out *' OR key GLOB 'measure *' OR "
    "  key GLOB 'settings *' OR key IN ('project', 'partial project') OR "
    "  key GLOB 'untracked *' OR key IN ('shaders of', 'reused') OR "
    "  key IN ('subject', 'unread', 'check', 'corpus hash', 'compiler hash', 'skipped', 'shards', "
    "    'unclean exit'))",
    "INSERT INTO main.run_properties SELECT ?1, key, value FROM source.run_properties "
    "  WHERE run = ?2 AND key IN ('aside seconds', 'files') "
    "  ON CONFLICT DO UPDATE SET value = value + excluded.value",
    "INSERT OR IGNORE INTO main.programs (path) SELECT path FROM source.outcomes "
    "  CROSS JOIN source.programs ON id = program WHERE run = ?2",
    "INSERT INTO main.outcomes SELECT ?1, here.id, status, message, source_hash "
    "  FROM source.outcomes CROSS JOIN source.programs AS there ON there.id = program "
    "  CROSS JOIN main.programs AS here USING (path) WHERE run = ?2 "
    /* Each shard that could not open an archive has a failure under its name. */
    "  ON CONFLICT DO NOTHING",
    "INSERT OR IGNORE INTO main.shaders (program, stage, variant, occurrence) "
    "  SELECT programs.id, stage, variant, occurrence FROM source.results "
    "  CROSS JOIN source.shader_names AS there ON there.id = results.shader "
    "  CROSS JOIN main.programs USING (path) WHERE run = ?2 ORDER BY results.shader",
    "INSERT INTO temp.moved SELECT there.id, here.id FROM source.results "
    "  CROSS JOIN source.shader_names AS there ON there.id = results.shader "
    "  CROSS JOIN main.shader_names AS here USING (path, stage, variant, occurrence) "
    "  WHERE run = ?2",
    "INSERT INTO main.results SELECT ?1, here, source_hash, code_hash, ir_hash "
    "  FROM source.results CROSS JOIN temp.moved USING (shader) WHERE run = ?2",
    "INSERT OR IGNORE INTO main.measures (name, direction, unit) "
    "  SELECT name, direction, unit FROM source.measures",
    "INSERT INTO main.measurements SELECT ?1, ours.id, here, value FROM source.measures AS theirs "
    "  CROSS JOIN main.measures AS ours USING (name) "
    "  CROSS JOIN source.measurements ON run = ?2 AND measure = theirs.id "
    "  CROSS JOIN temp.moved USING (shader)",
    "INSERT INTO main.labels SELECT ?1, name, here, text "
    "  FROM source.labels CROSS JOIN temp.moved USING (shader) WHERE run = ?2",
    "INSERT INTO main.verdicts SELECT ?1, here, verdict, detail, reached, total "
    "  FROM source.verdicts CROSS JOIN temp.moved USING (shader) WHERE run = ?2",
    "INSERT INTO main.rule_firings SELECT ?1, rule, count FROM source.rule_firings WHERE run = ?2 "
    "  ON CONFLICT DO UPDATE SET count = count + excluded.count",
    "INSERT OR IGNORE INTO main.listings SELECT hash, kind, data FROM source.listings "
    "  WHERE hash IN (SELECT code_hash FROM source.results WHERE run = ?2 UNION "
    "   SELECT ir_hash FROM source.results WHERE run = ?2)",
    "DELETE FROM temp.moved",
};

void copy_run(struct database *database, int64_t run, const char *source_path, int64_t source_run)
{
    EXECUTE(database, "CREATE TEMP TABLE IF NOT EXISTS moved "
                      "(shader INTEGER PRIMARY KEY, here INTEGER)");
    EXECUTE(database, "ATTACH ? AS source", TEXT(path_absolute(database->arena, source_path)));
    /* Not IMMEDIATE, which would ask to write to the source too. */
    EXECUTE(database, "BEGIN");
    for (size_t i = 0; i < ARRAY_LENGTH(copies); i++)
        EXECUTE(database, copies[i], INTEGER(run), INTEGER(source_run));
    snapshot_copy(database, run, source_run);
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT atom FROM json_each((SELECT value FROM source.run_properties "
              "WHERE run = ? AND key = 'measures'))",
              INTEGER(source_run));
    while (database_next_row(database, query))
        run_list_measure(database, run, database_column_text(query, 0));
    EXECUTE(database, "COMMIT");
    EXECUTE(database, "DETACH source");
}
