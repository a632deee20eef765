/* Opens a database of ours and runs SQL on it.
 *
 * The journal is SQLite's default, a rollback journal: it needs no shared memory, so it works on a
 * cluster's file system, and a finished database is one file. Writers keep transactions short. */
#include "harness/store/database.h"

#include "generated/reports.h"
#include "harness/system/files.h"
#include "harness/system/python.h"

#include <arpa/inet.h>
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUSY_MILLISECONDS = 10 * 60 * 1000 };

/* The start of every SQLite file; numbers are big-endian. */
struct file_header {
    char unused[60];
    uint32_t user_version, vacuum_mode, application_id;
};

static _Noreturn void fail(struct database *database)
{
    int code = sqlite3_errcode(database->handle), cause = sqlite3_system_errno(database->handle);
    bool from_system = cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    refuse(database->arena, "%s: %s%s%s", database->path, sqlite3_errmsg(database->handle),
           from_system ? ": " : "", from_system ? strerror(cause) : "");
}

static void run_script(struct database *database, const char *sql)
{
    if (sqlite3_exec(database->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(database);
}

/* Whether the file can be opened without asking reports/database_file.py, which has the checks and
 * their messages, but costs the start of Python. That is so if it has exactly this version's
 * header, or is empty and simply called NAME.db. SQLite is not asked: it may write to a file to
 * open it. */
static bool needs_no_check(const char *path)
{
    struct file_header header;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : pread(file, &header, sizeof header, 0);
    if (file >= 0)
        close(file);
    struct stat status;
    if (!size)
        return string_ends_with(path, ".db") &&
               (lstat(path, &status) < 0 || S_ISREG(status.st_mode));
    return size == sizeof header && ntohl(header.application_id) == REPORTS_APPLICATION_ID &&
           ntohl(header.user_version) == REPORTS_DATABASE_FORMAT;
}

static const char *read_schema(const struct database *database, const struct runtime *runtime)
{
    const char *path = path_join(database->arena, runtime->home, "schema.sql");
    const char *schema = file_contents(database->arena, path, NULL);
    if (!schema)
        refuse(database->arena, "%s: %s", path, strerror(errno));
    return schema;
}

static void create_tables(struct database *database, const struct runtime *runtime)
{
    const char *schema = read_schema(database, runtime);
    run_script(database, "BEGIN IMMEDIATE");
    /* Another process may have done it while we waited for the lock. */
    if (!QUERY_INTEGER(database, "PRAGMA user_version"))
        run_script(database, schema);
    run_script(database, "COMMIT");
}

void database_open(struct database *database, struct runtime *runtime, const char *path,
                   enum database_mode mode)
{
    *database = (struct database){.arena = runtime->arena, .path = path, .file = -1};
    bool create = mode == DATABASE_CREATE;
    if (!needs_no_check(path))
        python_ask(runtime, "reports.database_file", STRINGS(runtime->arena, path));
    database->file = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0666);
    if (database->file < 0 && !create)
        database->file = open(path, O_RDONLY | O_CLOEXEC);
    if (database->file < 0)
        refuse(database->arena, "%s: %s", path, strerror(errno));
    /* An absolute path cannot be taken for a URI or for ":memory:". */
    if (sqlite3_open_v2(path_absolute(database->arena, path), &database->handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        fail(database);
    sqlite3_busy_timeout(database->handle, BUSY_MILLISECONDS);
    run_script(database,
               "PRAGMA page_size = 16384; PRAGMA cache_size = -32000; PRAGMA secure_delete = OFF");
    if (QUERY_INTEGER(database, "PRAGMA user_version"))
        return;
    if (!create)
        refuse(database->arena, "%s holds no runs", path);
    create_tables(database, runtime);
}

const char *database_absolute_path(const struct database *database)
{
    return sqlite3_db_filename(database->handle, "main");
}

void database_add_tables(struct database *database)
{
    static const char *const statements[] = {REPORTS_ADDED_TABLES_SQL};
    for (size_t i = 0; i < ARRAY_LENGTH(statements); i++)
        EXECUTE(database, statements[i]);
}

void database_update_measures(struct database *database)
{
    run_script(database, REPORTS_UPDATE_MEASURES_SQL);
}

void database_close(struct database *database)
{
    for (uint32_t i = 0; i < database->prepared_count; i++)
        sqlite3_finalize(database->prepared[i].statement);
    sqlite3_close(database->handle);
    if (database->path && database->file >= 0)
        close(database->file);
    *database = (struct database){0};
}

/* One byte for each run. The system frees it when we die. */
static struct flock run_lock(int64_t run)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = REPORTS_RUN_LOCKS + run, .l_len = 1};
}

bool database_claim_run(struct database *database, int64_t run)
{
    struct flock lock = run_lock(run);
    return fcntl(database->file, F_OFD_SETLK, &lock) == 0 || errno != EAGAIN;
}

bool database_run_is_claimed(const struct database *database, int64_t run)
{
    struct flock lock = run_lock(run);
    return fcntl(database->file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static sqlite3_stmt *prepared(struct database *database, const char *sql)
{
    for (uint32_t i = database->prepared_count; i--;)
        if (database->prepared[i].sql == sql)
            return database->prepared[i].statement;
    assert(database->prepared_count < STATEMENT_LIMIT);
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL) != SQLITE_OK)
        fail(database);
    database->prepared[database->prepared_count].sql = sql;
    return database->prepared[database->prepared_count++].statement = statement;
}

sqlite3_stmt *database_query(struct database *database, const char *sql,
                             const struct database_value *values)
{
    sqlite3_stmt *query = prepared(database, sql);
    for (int index = 1; values->kind != VALUE_END; values++, index++) {
        if (values->kind == VALUE_INTEGER)
            sqlite3_bind_int64(query, index, values->integer);
        else if (values->kind == VALUE_REAL)
            sqlite3_bind_double(query, index, values->real);
        else if (values->kind == VALUE_TEXT)
            sqlite3_bind_text(query, index, values->data, -1, SQLITE_STATIC);
        else if (values->kind == VALUE_BLOB)
            sqlite3_bind_blob64(query, index, values->data, values->integer, SQLITE_STATIC);
        else
            sqlite3_bind_null(query, index);
    }
    return query;
}

bool database_next_row(struct database *database, sqlite3_stmt *query)
{
    if (sqlite3_step(query) == SQLITE_ROW)
        return true;
    if (sqlite3_reset(query) != SQLITE_OK)
        fail(database);
    return false;
}

static void leave_query(struct database *database, sqlite3_stmt *query)
{
    if (sqlite3_reset(query) != SQLITE_OK)
        fail(database);
}

int64_t database_integer(struct database *database, const char *sql,
                         const struct database_value *values)
{
    sqlite3_stmt *query = database_query(database, sql, values);
    if (!database_next_row(database, query))
        return 0;
    int64_t integer = sqlite3_column_int64(query, 0);
    leave_query(database, query);
    return integer;
}

const char *database_text(struct database *database, const char *sql,
                          const struct database_value *values)
{
    sqlite3_stmt *query = database_query(database, sql, values);
    if (!database_next_row(database, query))
        return NULL;
    bool null = sqlite3_column_type(query, 0) == SQLITE_NULL;
    const char *text = null ? NULL : database_column_copy(database, query, 0);
    leave_query(database, query);
    return text;
}

const char *database_column_text(sqlite3_stmt *query, int column)
{
    const unsigned char *text = sqlite3_column_text(query, column);
    return text ? (const char *)text : "";
}

const char *database_column_copy(struct database *database, sqlite3_stmt *query, int column)
{
    const char *text = database_column_text(query, column);
    return arena_string(database->arena, text, strlen(text));
}
