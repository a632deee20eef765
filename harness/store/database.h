/* Opens a database of ours and runs SQL on it. Any failure is a refusal that names the file. */
#ifndef HARNESS_STORE_DATABASE_H
#define HARNESS_STORE_DATABASE_H

#include "harness/system/runtime.h"

#include <sqlite3.h>

enum { STATEMENT_LIMIT = 256 };

struct database {
    struct arena *arena; /* That of the thread that is using it. */
    const char *path;
    sqlite3 *handle;
    int file; /* For locks on runs. Closing it would drop SQLite's locks, so it is closed last. */
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENT_LIMIT];
    uint32_t prepared_count;
};

enum database_mode { DATABASE_EXISTING, DATABASE_CREATE };

/* A file that is not ours, or is of a newer format, is refused untouched. */
void database_open(struct database *database, struct runtime *runtime, const char *path,
                   enum database_mode mode);

/* Unlike `path`, it stays right when the working folder changes. */
const char *database_absolute_path(const struct database *database);

/* Adds the measures that schema.sql lists and an older database lacks. One that was stored while
 * its name was unknown has the default direction, which is corrected if higher is better. */
void database_update_measures(struct database *database);

/* Adds the tables that an older database of this format lacks. Call it inside a transaction. */
void database_add_tables(struct database *database);

/* Rolls back what is not committed. Harmless on a database that is all zeros. */
void database_close(struct database *database);

/* Marks a run as being written by this process, until it ends. False if another one has. */
bool database_claim_run(struct database *database, int64_t run);
bool database_run_is_claimed(const struct database *database, int64_t run);

struct database_value {
    enum { VALUE_END, VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BLOB } kind;
    int64_t integer; /* Also a blob's size. */
    double real;
    const void *data;
};

#define INTEGER(number) ((struct database_value){VALUE_INTEGER, .integer = (int64_t)(number)})
#define INTEGER_OR_NULL(number) \
    ((struct database_value){(number) ? VALUE_INTEGER : VALUE_NULL, .integer = (int64_t)(number)})
#define REAL(number) ((struct database_value){VALUE_REAL, .real = (number)})
#define TEXT(text) ((struct database_value){VALUE_TEXT, .data = (text)}) /* NULL is SQL's NULL. */
#define BLOB(bytes, size) \
    ((struct database_value){VALUE_BLOB, .integer = (int64_t)(size), .data = (bytes)})

/* Each takes the database, SQL that lives as long as it does, and a value for each parameter. */
#define QUERY(database, ...) WITH_VALUES(database_query, database, __VA_ARGS__, {0})
#define EXECUTE(database, ...) (void)QUERY_INTEGER(database, __VA_ARGS__)
#define QUERY_INTEGER(database, ...) WITH_VALUES(database_integer, database, __VA_ARGS__, {0})
#define QUERY_TEXT(database, ...) WITH_VALUES(database_text, database, __VA_ARGS__, {0})
#define WITH_VALUES(function, database, sql, ...) \
    function(database, sql, (const struct database_value[]){__VA_ARGS__})

sqlite3_stmt *database_query(struct database *database, const char *sql,
                             const struct database_value *values);

/* The first column of the first row; 0 or NULL if there is none. */
int64_t database_integer(struct database *database, const char *sql,
                         const struct database_value *values);
const char *database_text(struct database *database, const char *sql,
                          const struct database_value *values);

/* Steps a query. Read it to its end, or it keeps the database locked. */
bool database_next_row(struct database *database, sqlite3_stmt *query);

/* "" for NULL. It lasts until the next row; `database_column_copy` makes one that stays. */
const char *database_column_text(sqlite3_stmt *query, int column);
const char *database_column_copy(struct database *database, sqlite3_stmt *query, int column);

#endif
