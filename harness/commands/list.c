/* `shaderstat list` and `remove`. */
#include "harness/commands/commands.h"
#include "harness/store/runs.h"

enum { NAME, TIME, COMPILER, COMMIT, SHADERS, FAILED, CPU, NOTES, COLUMN_COUNT };
enum { RUN_ID = COLUMN_COUNT, IS_FINISHED };

struct table_row {
    const char *cells[COLUMN_COUNT];
};

/* A finished run has its counts among its properties, so its results are not read. */
static const char runs_query[] =
    "SELECT name, replace(rtrim(time, 'Z'), 'T', ' '), compiler, "
    "  coalesce(substr(git_commit, 1, 12) || iif(dirty, '+', ''), '-'), "
    "  coalesce((SELECT value FROM run_properties WHERE run = id AND key = 'shaders'), "
    "           (SELECT count(*) FROM results WHERE run = id)), "
    "  coalesce((SELECT value FROM run_properties WHERE run = id AND key = 'failed'), "
    "           (SELECT count(*) FROM outcomes WHERE run = id AND status <> 'compiled')), "
    "  iif(cpu_seconds IS NULL, '-', printf('%.2f', cpu_seconds)), "
    "  trim(coalesce((SELECT value || ' WRONG ' FROM run_properties "
    "                 WHERE run = id AND key = 'wrong' AND value), '') || "
    "       coalesce('--shard ' || shard || '/' || shard_count || ' ', '') || "
    "       replace(trim(options || char(10) || env, char(10)), char(10), ' ')), "
    "  id, finished FROM runs ORDER BY id";

/* In characters: the later bytes of one are 10xxxxxx in UTF-8. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void print_table(const struct table_row *rows, uint32_t count)
{
    int widths[NOTES] = {0};
    for (const struct table_row *row = rows; row < rows + count; row++)
        for (int i = 0; i < NOTES; i++)
            widths[i] = MAX(widths[i], width_of(row->cells[i]));
    for (const struct table_row *row = rows; row < rows + count; row++) {
        for (int i = 0; i < NOTES; i++) {
            int padding = widths[i] - width_of(row->cells[i]), left = i >= SHADERS ? padding : 0;
            printf("%*s%s%*s", left + (i ? 2 : 0), "", row->cells[i], padding - left, "");
        }
        printf("%s%s\n", *row->cells[NOTES] ? "  " : "", row->cells[NOTES]);
    }
}

int command_list(struct run_context *context, struct options *options)
{
    if (options->run.operands.count)
        refuse(context->arena, "list takes no names: use `show RUN`, or --db for another database");
    run_context_open_database(context, DATABASE_EXISTING);
    LIST(struct table_row) rows = {0};
    *APPEND(context->arena, rows) = (struct table_row){
        {"Run", "Time (UTC)", "Compiler", "Commit", "Shaders", "Failed", "CPU s", "Notes"}};
    sqlite3_stmt *query = QUERY(context->database, runs_query);
    while (database_next_row(context->database, query)) {
        struct table_row *row = APPEND(context->arena, rows);
        for (int i = 0; i < COLUMN_COUNT; i++)
            row->cells[i] = database_column_copy(context->database, query, i);
        if (sqlite3_column_int(query, IS_FINISHED))
            continue;
        bool running =
            database_run_is_claimed(context->database, sqlite3_column_int64(query, RUN_ID));
        row->cells[NOTES] =
            arena_format(context->arena, "%s%s%s", running ? "running" : "unfinished",
                         *row->cells[NOTES] ? " " : "", row->cells[NOTES]);
    }
    print_table(rows.items, rows.count);
    return EXIT_DONE;
}

int command_remove(struct run_context *context, struct options *options)
{
    string_list names = options->run.operands;
    if (!names.count)
        refuse(context->arena, "name the runs to remove; `shaderstat list` shows them");
    run_context_open_database(context, DATABASE_EXISTING);
    EXECUTE(context->database, "BEGIN IMMEDIATE");
    for (uint32_t i = 0; i < names.count; i++)
        runs_require(context->database, names.items[i]);
    string_list removed = {0};
    for (uint32_t i = 0; i < names.count; i++) {
        run_list runs = runs_find(context->database, names.items[i]);
        for (uint32_t j = 0; j < runs.count; j++)
            *APPEND(context->arena, removed) = run_name(context->database, runs.items[j]);
        runs_delete(context->database, runs);
    }
    runs_delete_unused_listings(context->database);
    EXECUTE(context->database, "COMMIT");
    printf("removed %s\n", strings_join(context->arena, removed, ", "));
    return EXIT_DONE;
}
