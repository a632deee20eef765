/* What got worse between two runs, and whether a third run shows it too. */
#include "harness/history/regressions.h"

#include "harness/system/python.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { REGRESSIONS_SHOWN = 20 };

#define MEASURE_IDS "(SELECT measures.id FROM json_each(?) CROSS JOIN measures ON name = atom)"

struct regression_metric regression_metric_for(struct runtime *runtime, struct database *database,
                                               const char *name, int64_t run)
{
    const char *listed = run_property(database, run, "measures");
    if (!listed)
        refuse(database->arena, "no program compiles at the good commit: %s",
               QUERY_TEXT(
                   database,
                   "SELECT coalesce(min(message), 'it has no shaders') FROM outcomes WHERE run = ?",
                   INTEGER(run)));
    /* The reports know the other spellings of a measure. */
    const char *gpu = run_gpu(database, run);
    struct regression_metric metric = {
        .database = database,
        .name = name,
        .spellings =
            python_ask(runtime, "reports.measures", STRINGS(database->arena, name, listed, gpu)),
    };
    metric.higher_is_better = QUERY_INTEGER(
        database, "SELECT max(direction = 'higher') FROM measures WHERE id IN " MEASURE_IDS,
        TEXT(metric.spellings));
    return metric;
}

void regression_require_metric(const struct regression_metric *metric, int64_t run)
{
    if (!QUERY_INTEGER(metric->database,
                       "SELECT 1 FROM measurements WHERE run = ? AND measure IN " MEASURE_IDS,
                       INTEGER(run), TEXT(metric->spellings)))
        refuse(metric->database->arena,
               "the bad commit has no measure '%s', so it cannot be judged", metric->name);
}

static bool has_other_programs(struct database *database, int64_t run, int64_t other)
{
    return QUERY_INTEGER(database,
                         "SELECT 1 FROM outcomes WHERE run = ? AND program NOT IN "
                         "(SELECT program FROM outcomes WHERE run = ?)",
                         INTEGER(run), INTEGER(other));
}

void regressions_follow_names(struct runtime *runtime, struct database *database, int64_t good_run,
                              int64_t run)
{
    EXECUTE(database,
            "CREATE TEMP TABLE IF NOT EXISTS renamed (run, old, new, PRIMARY KEY (run, old))");
    if (!has_other_programs(database, good_run, run) ||
        !has_other_programs(database, run, good_run))
        return;
    struct arena *arena = database->arena;
    const char *names = python_ask(runtime, "harness.history.renamed",
                                   STRINGS(arena, database_absolute_path(database),
                                           arena_format(arena, "%" PRId64, good_run),
                                           arena_format(arena, "%" PRId64, run)));
    EXECUTE(database,
            "INSERT OR REPLACE INTO renamed SELECT ?, old.id, new.id FROM json_each(?) "
            "CROSS JOIN programs AS old ON old.path = key "
            "CROSS JOIN programs AS new ON new.path = atom",
            INTEGER(run), TEXT(names));
}

struct regression regression_as_in(const struct regression_metric *metric,
                                   const struct regression *regression, int64_t run)
{
    struct database *database = metric->database;
    struct regression there = *regression;
    if (!metric->programs_vary)
        return there;
    sqlite3_stmt *query = QUERY(
        database,
        "SELECT new, path, (SELECT later.id FROM shaders AS earlier JOIN shaders AS later USING "
        "  (stage, variant, occurrence) WHERE earlier.id = ?3 AND later.program = new) "
        "FROM renamed CROSS JOIN programs ON id = new WHERE run = ?1 AND old = ?2",
        INTEGER(run), INTEGER(regression->program), INTEGER(regression->shader));
    while (database_next_row(database, query)) {
        there.program = sqlite3_column_int64(query, 0);
        there.shader = sqlite3_column_int64(query, 2);
        /* A regression has no names until it is known to be one. */
        if (!regression->name)
            continue;
        there.path = database_column_copy(database, query, 1);
        there.name = arena_format(database->arena, "%s%s", there.path,
                                  regression->name + strlen(regression->path));
    }
    return there;
}

/* From best to worst. A program that a run lacks counts as refused. */
enum ending { ENDED_COMPILED, ENDED_REFUSED, ENDED_BROKEN };

/* What one run says of a regression's shader. */
struct shader_state {
    enum ending ending;
    bool tried, present, wrong, unchecked, measured;
    double value;
};

static struct shader_state read_state(const struct regression_metric *metric,
                                      const struct regression *regression, int64_t run)
{
    struct database *database = metric->database;
    struct regression there = regression_as_in(metric, regression, run);
    struct shader_state state = {.ending = ENDED_REFUSED};
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT status, EXISTS (SELECT 1 FROM results WHERE run = ?1 AND shader = ?3), "
              "coalesce((SELECT verdict FROM verdicts WHERE run = ?1 AND shader = ?3), '') "
              "FROM outcomes WHERE run = ?1 AND program = ?2",
              INTEGER(run), INTEGER(there.program), INTEGER(there.shader));
    while (database_next_row(database, query)) {
        const char *status = database_column_text(query, 0),
                   *verdict = database_column_text(query, 2);
        state.ending = !strcmp(status, "compiled")  ? ENDED_COMPILED
                       : !strcmp(status, "refused") ? ENDED_REFUSED
                                                    : ENDED_BROKEN;
        state.tried = true;
        state.present = sqlite3_column_int(query, 1);
        state.wrong = !strcmp(verdict, "wrong");
        state.unchecked = !strcmp(verdict, "unchecked");
    }
    query = QUERY(
        database,
        "SELECT value FROM measurements WHERE run = ? AND shader = ? AND measure IN " MEASURE_IDS,
        INTEGER(run), INTEGER(there.shader), TEXT(metric->spellings));
    for (; database_next_row(database, query); state.measured = true)
        state.value = sqlite3_column_double(query, 0);
    return state;
}

static enum regression_finding finding_of(bool can_tell, bool bad)
{
    return !can_tell ? FOUND_NOTHING : bad ? FOUND_BAD : FOUND_GOOD;
}

enum regression_finding regression_in(const struct regression_metric *metric,
                                      const struct regression *regression, int64_t baseline,
                                      int64_t run)
{
    if (!run)
        return FOUND_NOTHING;
    struct shader_state was = read_state(metric, regression, baseline);
    struct shader_state now = read_state(metric, regression, run);
    switch (regression->kind) {
    case REGRESSION_WRONG:
        /* A shader that the baseline lacks or cannot check may have been wrong from its start. */
        return finding_of((now.present || !was.present) &&
                              (!now.unchecked || was.unchecked || !was.present),
                          now.wrong && !was.wrong);
    case REGRESSION_FAILS:
        return finding_of(now.tried || !metric->programs_vary, now.ending > was.ending);
    case REGRESSION_LOST:
        return finding_of(now.ending == ENDED_COMPILED, was.present && !now.present);
    default:
        return finding_of(was.measured && now.measured,
                          metric->higher_is_better ? now.value < was.value : now.value > was.value);
    }
}

void regressions_find(const struct regression_metric *metric, uint32_t gpu, int64_t good_run,
                      int64_t bad_run, regression_list *regressions)
{
    struct database *database = metric->database;
    /* Every program and every shader of the good run is examined, and any new, wrong one. */
    sqlite3_stmt *query = QUERY(
        database,
        "WITH examined (id) AS (SELECT shader FROM results WHERE run = ?1 "
        "  UNION SELECT shader FROM verdicts WHERE run = ?2 AND verdict = 'wrong') "
        "SELECT program, 0, path, path FROM outcomes JOIN programs ON id = program WHERE run = ?1 "
        "UNION ALL SELECT program, id, path, shader_names.shader FROM examined "
        "JOIN shaders USING (id) JOIN shader_names USING (id)",
        INTEGER(good_run), INTEGER(bad_run));
    while (database_next_row(database, query)) {
        struct regression regression = {.gpu = gpu,
                                        .program = sqlite3_column_int64(query, 0),
                                        .shader = sqlite3_column_int64(query, 1)};
        for (regression.kind = REGRESSION_WRONG; regression.kind <= REGRESSION_LOST;
             regression.kind++) {
            if ((regression.kind == REGRESSION_FAILS) != !regression.shader ||
                regression_in(metric, &regression, good_run, bad_run) != FOUND_BAD)
                continue;
            regression.path = database_column_copy(database, query, 2);
            regression.name = database_column_copy(database, query, 3);
            *APPEND(database->arena, *regressions) = regression;
        }
    }
}

struct ranked {
    struct regression regression;
    double before, after;
};

static double relative_change(const struct ranked *ranked)
{
    return fabs(ranked->after - ranked->before) / fmax(fabs(ranked->before), 1);
}

static int worst_first(const void *left, const void *right)
{
    const struct ranked *first = left, *second = right;
    if (first->regression.kind != second->regression.kind)
        return first->regression.kind < second->regression.kind ? -1 : 1;
    if (relative_change(first) != relative_change(second))
        return relative_change(first) > relative_change(second) ? -1 : 1;
    return strcmp(first->regression.name, second->regression.name);
}

static void print_regression(const struct regression_metric *metric, const struct ranked *ranked,
                             int64_t run, FILE *output)
{
    struct database *database = metric->database;
    const struct regression there = regression_as_in(metric, &ranked->regression, run),
                            *regression = &there;
    if (regression->kind == REGRESSION_LOST) {
        fprintf(output, "  LOST: %s\n", regression->name);
    } else if (regression->kind == REGRESSION_HURT) {
        fprintf(output, "  %s HURT: %s: %.15g -> %.15g", metric->name, regression->name,
                ranked->before, ranked->after);
        if (ranked->before != 0)
            fprintf(output, " (%.2f%%)", 100 * (ranked->after / ranked->before - 1));
        fputc('\n', output);
    } else {
        const char *line = QUERY_TEXT(
            database,
            "SELECT iif(?3, 'WRONG', status) || ': ' || ?4 || ': ' || replace(coalesce(message, "
            "(SELECT detail FROM verdicts WHERE run = ?1 AND shader = ?3), ''), char(10), "
            "char(10) || '    ') FROM outcomes WHERE run = ?1 AND program = ?2",
            INTEGER(run), INTEGER(regression->program), INTEGER(regression->shader),
            TEXT(regression->name));
        fprintf(output, "  %s\n",
                line ? line : arena_format(database->arena, "LOST: %s", regression->name));
    }
}

void regressions_print(const struct regression_metric *metric, regression_list regressions,
                       int64_t before, int64_t after, FILE *output)
{
    struct ranked *ranked = NEW_ARRAY(metric->database->arena, struct ranked, regressions.count);
    for (uint32_t i = 0; i < regressions.count; i++)
        ranked[i] = (struct ranked){regressions.items[i],
                                    read_state(metric, &regressions.items[i], before).value,
                                    read_state(metric, &regressions.items[i], after).value};
    qsort(ranked, regressions.count, sizeof *ranked, worst_first);
    for (uint32_t i = 0; i < regressions.count; i++) {
        regressions.items[i] = ranked[i].regression;
        if (i < REGRESSIONS_SHOWN)
            print_regression(metric, &ranked[i], after, output);
    }
    if (regressions.count > REGRESSIONS_SHOWN)
        fprintf(output, "  and %u more\n", regressions.count - REGRESSIONS_SHOWN);
}
