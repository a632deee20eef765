/* A file's contents are stored once, by their hash, and a snapshot is named by a hash of its rows.
 * So a run of shaders that the database has seen adds one property and nothing else.
 *
 * Contents are not compressed: even the fastest deflate would add 2% to the work of a run. */
#include "harness/store/snapshot.h"

#include "harness/corpus/paths.h"
#include "harness/system/files.h"

#include <stdlib.h>
#include <xxhash.h>

/* A file past either limit is left out, and is looked for on disk when it is needed. */
enum { FILE_LIMIT = 16 << 20, SNAPSHOT_LIMIT = 256 << 20 };

struct snapshot_file {
    const char *path; /* From the corpus's root. */
    const char *absolute;
    uint64_t size, modified, hash;
    bool included;
};

typedef LIST(struct snapshot_file) file_list;

/* Smallest first. Of the entries for one path, an included one comes first. */
static int by_size_and_path(const void *left, const void *right)
{
    const struct snapshot_file *first = left, *second = right;
    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    int order = strcmp(first->path, second->path);
    return order ? order : second->included - first->included;
}

static file_list files_to_keep(struct arena *arena, const struct corpus *corpus)
{
    file_list all = {0}, kept = {0};
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        *APPEND(arena, all) =
            (struct snapshot_file){file->file_name, path_join(arena, corpus->root, file->file_name),
                                   .size = file->size, .modified = file->modified};
    }
    for (uint32_t i = 0; i < corpus->included.count; i++) {
        const char *path = corpus->included.items[i];
        struct stat status;
        if (stat(path, &status) == 0)
            *APPEND(arena, all) =
                (struct snapshot_file){path_relative(arena, corpus->root, path), path,
                                       status.st_size, file_modified_at(&status), .included = true};
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_size_and_path);
    uint64_t total = 0;
    for (struct snapshot_file *file = all.items; file < all.items + all.count; file++) {
        if (file > all.items && !strcmp(file->path, file[-1].path))
            continue; /* Another permutation of the same file. */
        total += file->size;
        if (file->size > FILE_LIMIT || total > SNAPSHOT_LIMIT)
            break;
        file->hash = file_hash(file->absolute);
        if (file->hash)
            *APPEND(arena, kept) = *file;
    }
    return kept;
}

static uint64_t snapshot_hash(file_list files)
{
    uint64_t hash = 0;
    for (const struct snapshot_file *file = files.items; file < files.items + files.count; file++)
        hash = XXH3_64bits_withSeed(file->path, strlen(file->path),
                                    file_hash_mix(hash + file->included, file->hash));
    return hash;
}

static bool is_stored(struct database *database, uint64_t snapshot)
{
    return QUERY_INTEGER(database, "SELECT 1 FROM snapshots WHERE snapshot = ?", INTEGER(snapshot));
}

static void store_contents(struct database *database, struct snapshot_file *file)
{
    if (QUERY_INTEGER(database, "SELECT 1 FROM contents WHERE hash = ?", INTEGER(file->hash)))
        return;
    size_t mark = database->arena->used, size;
    const char *data = file_contents(database->arena, file->absolute, &size);
    if (data) {
        struct stat status;
        if (stat(file->absolute, &status) < 0 || file_modified_at(&status) != file->modified ||
            size != file->size)
            file->hash = XXH3_64bits(data, size); /* It was edited a moment ago. */
        EXECUTE(database, "INSERT OR IGNORE INTO contents (hash, data) VALUES (?, ?)",
                INTEGER(file->hash), BLOB(data, size));
    }
    arena_release(database->arena, mark);
}

void snapshot_keep(struct database *database, int64_t run, const struct corpus *corpus)
{
    size_t mark = database->arena->used;
    file_list files = files_to_keep(database->arena, corpus);
    uint64_t snapshot = snapshot_hash(files);
    EXECUTE(database, "BEGIN IMMEDIATE");
    database_add_tables(database);
    if (!is_stored(database, snapshot)) {
        for (uint32_t i = 0; i < files.count; i++)
            store_contents(database, &files.items[i]);
        snapshot = snapshot_hash(files);
        for (struct snapshot_file *file = files.items; file < files.items + files.count; file++)
            EXECUTE(database, "INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?)",
                    INTEGER(snapshot), TEXT(file->path), INTEGER(file->hash),
                    INTEGER(file->included));
    }
    EXECUTE(database, "INSERT OR IGNORE INTO run_properties VALUES (?1, 'snapshot ' || ?2, ?2)",
            INTEGER(run), INTEGER(snapshot));
    EXECUTE(database, "COMMIT");
    arena_release(database->arena, mark);
}

#define SNAPSHOTS_OF(table) "FROM " table " WHERE run = ?1 AND key GLOB 'snapshot *'"

void snapshot_copy(struct database *database, int64_t run, int64_t source_run)
{
    if (!QUERY_INTEGER(database, "SELECT 1 " SNAPSHOTS_OF("source.run_properties"),
                       INTEGER(source_run)))
        return; /* The source may lack the tables. */
    database_add_tables(database);
    EXECUTE(database,
            "INSERT OR IGNORE INTO main.run_properties SELECT ?2, key, value " SNAPSHOTS_OF(
                "source.run_properties"),
            INTEGER(source_run), INTEGER(run));
    EXECUTE(database,
            "INSERT OR IGNORE INTO main.snapshots SELECT * FROM source.snapshots WHERE snapshot IN "
            "(SELECT value " SNAPSHOTS_OF("source.run_properties") ")",
            INTEGER(source_run));
    EXECUTE(database,
            "INSERT OR IGNORE INTO main.contents SELECT hash, data FROM source.contents "
            "WHERE hash IN (SELECT hash FROM source.snapshots WHERE snapshot IN "
            "(SELECT value " SNAPSHOTS_OF("source.run_properties") "))",
            INTEGER(source_run));
}

void snapshot_release(struct database *database, int64_t run)
{
    if (!QUERY_INTEGER(database, "SELECT 1 " SNAPSHOTS_OF("run_properties"), INTEGER(run)))
        return;
    EXECUTE(database,
            "DELETE FROM snapshots WHERE snapshot IN (SELECT value " SNAPSHOTS_OF(
                "run_properties AS own") " AND NOT EXISTS (SELECT 1 FROM runs CROSS JOIN "
                                         "run_properties ON run = id AND key = own.key "
                                         "WHERE id <> ?1))",
            INTEGER(run));
    if (sqlite3_changes(database->handle))
        EXECUTE(database, "DELETE FROM contents WHERE hash IN "
                          "(SELECT hash FROM contents EXCEPT SELECT hash FROM snapshots)");
}
