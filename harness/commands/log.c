/* A report on the log must reach the same verdict as one on the run. So the statistics, in order of
 * path, are followed by the run's faults and by what it was not asked to compile, in the lines of
 * docs/formats.md. shader-db's scripts pass over those. */
#include "harness/commands/log.h"

#include "harness/workers/worker.h"

#include <ctype.h>
#include <errno.h>

/* A program's name within the corpus, with its file's path as the user typed it. */
static const char *typed_path(const struct run_plan *plan, const char *program)
{
    int64_t index = corpus_file_of(&plan->corpus, program);
    if (index < 0)
        return program;
    const struct corpus_file *file = &plan->corpus.files.items[index];
    return arena_format(plan->context->arena, "%s%s", file->path, program + strlen(file->name));
}

static void write_statistics(const struct run_plan *plan, FILE *log)
{
    struct database *database = plan->context->database;
    struct arena *arena = plan->context->arena;
    int64_t run = plan->run;
    struct column {
        const char *name;
        int64_t id;
    };
    LIST(struct column) columns = {0};
    sqlite3_stmt *query = QUERY(database,
                                "SELECT atom, measures.id FROM json_each(?) AS listed "
                                "JOIN measures ON name = atom ORDER BY key",
                                TEXT(run_property(database, run, "measures")));
    while (database_next_row(database, query))
        *APPEND(arena, columns) = (struct column){database_column_copy(database, query, 0),
                                                  sqlite3_column_int64(query, 1)};

    struct measure *measures = NEW_ARRAY(arena, struct measure, columns.count);
    query = QUERY(database,
                  "SELECT shader, path, stage, variant FROM results "
                  "JOIN shaders ON shaders.id = shader JOIN programs ON programs.id = program "
                  "WHERE run = ? ORDER BY path, shader",
                  INTEGER(run));
    while (database_next_row(database, query)) {
        size_t mark = arena->used;
        struct shader_result shader = {database_column_text(query, 2),
                                       database_column_text(query, 3), .measures = measures};
        for (uint32_t i = 0; i < columns.count; i++) {
            measures[shader.measure_count].name = columns.items[i].name;
            shader.measure_count +=
                run_value(database, run, columns.items[i].id, sqlite3_column_int64(query, 0),
                          &measures[shader.measure_count].value);
        }
        print_log_lines(log, typed_path(plan, database_column_text(query, 1)),
                        &(struct program_result){.shaders = &shader, .shader_count = 1});
        arena_release(arena, mark);
    }
}

/* Each row is a line's first word, a program, what follows its name, and a message. */
static const char faults_query[] =
    "SELECT 'ERROR', path, ': ' || status, coalesce(message, '') "
    "FROM outcomes JOIN programs ON id = program WHERE run = ?1 AND status <> 'compiled' UNION ALL "
    "SELECT 'WRONG', path, substr(shader_names.shader, length(path) + 1), coalesce(detail, '') "
    "FROM verdicts JOIN shader_names ON id = verdicts.shader WHERE run = ?1 AND verdict = 'wrong' "
    "ORDER BY 1, 2, 3";

static void write_faults(const struct run_plan *plan, FILE *log)
{
    struct database *database = plan->context->database;
    sqlite3_stmt *query = QUERY(database, faults_query, INTEGER(plan->run));
    while (database_next_row(database, query)) {
        fprintf(log, "%s: %s%s: ", database_column_text(query, 0),
                typed_path(plan, database_column_text(query, 1)), database_column_text(query, 2));
        for (const char *letter = database_column_text(query, 3); *letter; letter++)
            fputc(isspace((unsigned char)*letter) ? ' ' : *letter, log);
        fputc('\n', log);
    }
}

static void write_scope(const struct run_plan *plan, FILE *log)
{
    for (uint32_t i = 0; i < plan->left_out.files.count; i++)
        fprintf(log, "SKIP: %s: left out by --only-changed\n", plan->left_out.files.items[i].path);
    struct corpus_shard shard = plan->context->options.shard;
    if (shard.count)
        fprintf(log, "SHARD: %u/%u\n", shard.index, shard.count);
}

void write_log(const struct run_plan *plan, const char *path)
{
    struct arena *arena = plan->context->arena;
    FILE *log = fopen(path, "we");
    if (!log)
        refuse(arena, "cannot write %s: %s", path, strerror(errno));
    write_statistics(plan, log);
    write_faults(plan, log);
    write_scope(plan, log);
    if (ferror(log) | fclose(log))
        refuse(arena, "cannot write %s: %s", path, strerror(errno));
}
