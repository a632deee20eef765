/* Counts what became of a run's programs, and prints its closing lines. */
#include "harness/store/summary.h"

#include <inttypes.h>

struct run_summary run_summary_read(struct database *database, int64_t run)
{
    struct run_summary summary = {0};
    int64_t *const columns[] = {&summary.compiled,  &summary.refused,   &summary.crashed,
                                &summary.timed_out, &summary.shaders,   &summary.right,
                                &summary.wrong,     &summary.unchecked, &summary.reached,
                                &summary.reachable};
    sqlite3_stmt *query = QUERY(
        database,
        "SELECT * FROM (SELECT sum(status = 'compiled'), sum(status = 'refused'), "
        "    sum(status = 'crashed'), sum(status = 'timed out') FROM outcomes WHERE run = ?1), "
        "(SELECT count(*) FROM results WHERE run = ?1), "
        "(SELECT sum(verdict = 'right'), sum(verdict = 'wrong'), sum(verdict = 'unchecked'), "
        "    sum(reached), sum(total) FROM verdicts WHERE run = ?1)",
        INTEGER(run));
    while (database_next_row(database, query))
        for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
            *columns[i] = sqlite3_column_int64(query, (int)i);
    /* A shard may have no file, and `--only-changed` may find none. */
    const char *files = run_property(database, run, "files");
    summary.found_nothing = !summary.shaders && !(files && !strcmp(files, "0"));
    summary.unclean_exit = run_property(database, run, "unclean exit");
    return summary;
}

enum exit_status run_summary_status(const struct run_summary *summary)
{
    bool faulty = summary->crashed || summary->timed_out || summary->wrong ||
                  summary->found_nothing || summary->unclean_exit;
    return faulty ? EXIT_FAULT_FOUND : EXIT_DONE;
}

void run_summary_print_wrong_count(struct database *database, int64_t run,
                                   const struct run_summary *summary, FILE *output)
{
    if (run_property(database, run, "check"))
        fprintf(output, "WRONG: %" PRId64 "\n", summary->wrong);
}

void run_summary_print_faults(struct database *database, int64_t run, FILE *output)
{
    run_summary_print_hinted_faults(database, run, NULL, NULL, output);
}

void run_summary_print_hinted_faults(struct database *database, int64_t run, run_fault_hint *hint,
                                     void *context, FILE *output)
{
    /* A refusal that begins with its own file and line needs no name before it. */
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT * FROM (SELECT status || ': ' || "
              "    iif(instr(message, prefix || path || ':') = 1, '', prefix || path || ': ') || "
              "    coalesce(message, ''), iif(status = 'refused', '', path), '' "
              "FROM runs JOIN outcomes ON run = runs.id JOIN programs ON programs.id = program "
              "WHERE run = ?1 AND status <> 'compiled' ORDER BY path) UNION ALL "
              "SELECT * FROM (SELECT 'wrong result: ' || prefix || shader_names.shader || ': ' || "
              "    coalesce(detail, ''), path, "
              "    iif(min(stage) OVER program < max(stage) OVER program, stage, '') "
              "FROM runs JOIN verdicts ON run = runs.id "
              "JOIN shader_names ON shader_names.id = verdicts.shader "
              "WHERE run = ?1 AND verdict = 'wrong' WINDOW program AS (PARTITION BY path) "
              "ORDER BY 1)",
              INTEGER(run));
    const char *gpu = run_gpu(database, run);
    while (database_next_row(database, query)) {
        fprintf(output, "%s%s%s\n", gpu ? gpu : "", gpu ? ": " : "",
                database_column_text(query, 0));
        const char *program = database_column_text(query, 1);
        const char *line =
            hint && *program ? hint(context, program, database_column_text(query, 2)) : NULL;
        if (line)
            fprintf(output, "%s\n", line);
    }
}

static void print_closing_lines(struct database *database, int64_t run,
                                const struct run_summary *summary, FILE *output)
{
    fprintf(
        output,
        "%s: %" PRId64 " compiled, %" PRId64 " refused, %" PRId64 " crashed, %" PRId64
        " timed out; %" PRId64 " shader%s%s\n",
        run_name(database, run), summary->compiled, summary->refused, summary->crashed,
        summary->timed_out, summary->shaders, string_plural(summary->shaders),
        QUERY_TEXT(database,
                   "SELECT iif(wall_seconds, printf(' in %.2f s', wall_seconds), '') || "
                   "iif(value, printf(' (%d program%s reused)', value, iif(value = 1, '', 's')), "
                   "iif(wall_seconds, printf(' (%.2f s of CPU)', cpu_seconds), '')) FROM runs "
                   "LEFT JOIN run_properties ON run = id AND key = 'reused' WHERE id = ?",
                   INTEGER(run)));
    const char *skipped = run_property(database, run, "skipped");
    if (skipped)
        fprintf(output, "%s\n", skipped);
    if (summary->unclean_exit)
        fputs("a worker failed after its last program\n", output);
    if (summary->found_nothing)
        fputs("no shader was compiled, so there is nothing to compare\n", output);
    if (!run_property(database, run, "check"))
        return;
    /* A shader that the compiler gave no verdict is not known to be right. */
    int64_t unchecked = summary->shaders - summary->right - summary->wrong;
    fprintf(output,
            "checked: %" PRId64 " right, %" PRId64 " wrong, %" PRId64
            " unchecked; %.1f%% of instructions reached\n",
            summary->right, summary->wrong, unchecked,
            100.0 * (double)summary->reached / (double)MAX(summary->reachable, 1));
}

struct run_summary run_summary_print_each(struct database *database, run_list runs, FILE *output)
{
    struct run_summary faults = {0};
    for (uint32_t i = 0; i < runs.count; i++) {
        struct run_summary summary = run_summary_read(database, runs.items[i]);
        print_closing_lines(database, runs.items[i], &summary, output);
        faults.crashed += summary.crashed;
        faults.timed_out += summary.timed_out;
        faults.wrong += summary.wrong;
        faults.found_nothing |= summary.found_nothing;
        faults.unclean_exit |= summary.unclean_exit;
    }
    return faults;
}
