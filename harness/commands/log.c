/* A report on the log must reach the same verdict as one on the run. So the statistics, in order of
 * path, are followed by the run's faults and by what it was not asked to compile, in the lines of
 * docs/formats.md. shader-db's scripts pass over those. */
#include "harness/commands/log.h"

#include "harness/workers/worker.h"

#include <ctype.h>
#include <errno.h>

/* A program's name within the corpus, with its file's path as the user typed it. */
static const char *typed_path(const struct measuring *measuring, const char *program)
{
    int64_t index = corpus_file_of(&measuring->corpus, program);
    if (index < 0)
        return program;
    const struct corpus_file *file = &measuring->corpus.files.items[index];
    return arena_format(measuring->job->arena, "%s%s", file->path, program + strlen(file->name));
}

static void write_statistics(const struct measuring *measuring, FILE *log)
{
    struct database *database = measuring->job->database;
    struct arena *arena = measuring->job->arena;
    int64_t run = measuring->run;
    struct column {
        const char *name;
        int64_t id;
    };
    LIST(struct column) columns = {0};
    sqlite3_stmt *query = QUERY(database,
                                "SELECT atom, measures.id FROM json_each(?) AS listed "
                                "JOIN measures ON name = atom ORDER BY key",
                                TEXT(run_property(database, run, "measures")));
    while (next_row(database, query))
        *APPEND(arena, columns) =
            (struct column){column_copy(database, query, 0), sqlite3_column_int64(query, 1)};

    struct measure *measures = NEW_ARRAY(arena, struct measure, columns.count);
    query = QUERY(database,
                  "SELECT shader, path, stage, variant FROM results "
                  "JOIN shaders ON shaders.id = shader JOIN programs ON programs.id = program "
                  "WHERE run = ? ORDER BY path, shader",
                  INTEGER(run));
    while (next_row(database, query)) {
        size_t mark = arena->used;
        struct shader_result shader = {column_text(query, 2), column_text(query, 3),
                                       .measures = measures};
        for (uint32_t i = 0; i < columns.count; i++) {
            measures[shader.measure_count].name = columns.items[i].name;
            shader.measure_count +=
                run_value(database, run, columns.items[i].id, sqlite3_column_int64(query, 0),
                          &measures[shader.measure_count].value);
        }
        print_log_lines(log, typed_path(measuring, column_text(query, 1)),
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

static void write_faults(const struct measuring *measuring, FILE *log)
{
    struct database *database = measuring->job->database;
    sqlite3_stmt *query = QUERY(database, faults_query, INTEGER(measuring->run));
    while (next_row(database, query)) {
        fprintf(log, "%s: %s%s: ", column_text(query, 0),
                typed_path(measuring, column_text(query, 1)), column_text(query, 2));
        for (const char *letter = column_text(query, 3); *letter; letter++)
            fputc(isspace((unsigned char)*letter) ? ' ' : *letter, log);
        fputc('\n', log);
    }
}

static void write_scope(const struct measuring *measuring, FILE *log)
{
    for (uint32_t i = 0; i < measuring->left_out.files.count; i++)
        fprintf(log, "SKIP: %s: left out by --only-changed\n",
                measuring->left_out.files.items[i].path);
    struct shard shard = measuring->job->options.shard;
    if (shard.count)
        fprintf(log, "SHARD: %u/%u\n", shard.index, shard.count);
}

void write_log(const struct measuring *measuring, const char *path)
{
    struct arena *arena = measuring->job->arena;
    FILE *log = fopen(path, "we");
    if (!log)
        refuse(arena, "cannot write %s: %s", path, strerror(errno));
    write_statistics(measuring, log);
    write_faults(measuring, log);
    write_scope(measuring, log);
    if (ferror(log) | fclose(log))
        refuse(arena, "cannot write %s: %s", path, strerror(errno));
}
