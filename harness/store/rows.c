/* Turns records into rows. Measurements are most of them, so they are held back and written many
 * to a statement, in the order of their table's key. */
#include "harness/store/rows.h"

#include "harness/store/runs.h"
#include "harness/workers/records.h"
#include "harness/workers/worker.h"

#include <isa-l/igzip_lib.h>
#include <math.h>
#include <stdlib.h>

enum { ROWS_PER_STATEMENT = 32 };

#define FOUR_ROWS "(?1, ?2, ?, ?), (?1, ?2, ?, ?), (?1, ?2, ?, ?), (?1, ?2, ?, ?)"
#define SIXTEEN_ROWS FOUR_ROWS ", " FOUR_ROWS ", " FOUR_ROWS ", " FOUR_ROWS

struct program_rows {
    struct row_writer *writer;
    int64_t program, source_hash;
    bool is_new; /* No run has had this program, so there is nothing of it to look up. */
    const char *status, *message;
    struct record firings;
    const char *records; /* Those before `shader_offset` are of its earlier shaders. */
    size_t shader_offset;
    int64_t shader, code_hash, ir_hash; /* Of the shader that is being read. */
};

void rows_start(struct row_writer *writer, struct database *database, int64_t run,
                string_list rules)
{
    *writer = (struct row_writer){
        .database = database,
        .run = run,
        .rules = rules,
        .is_reusable = run_property(database, run, "build"),
        .firings = NEW_ARRAY(database->arena, int64_t, rules.count),
        .compressor = NEW(database->arena, struct isal_zstream),
    };
}

void rows_stop(struct row_writer *writer)
{
    buffer_free(&writer->compressed);
}

/* An archive may hold two programs of one name. */
static void begin_program(struct program_rows *rows, const char *file, const char *suffix)
{
    struct database *database = rows->writer->database;
    size_t mark = database->arena->used;
    const char *name = *suffix ? arena_format(database->arena, "%s%s", file, suffix) : file;
    for (int repeat = 2;; repeat++) {
        rows->program =
            QUERY_INTEGER(database, "SELECT id FROM programs WHERE path = ?", TEXT(name));
        if (!rows->program ||
            !QUERY_INTEGER(database, "SELECT 1 FROM outcomes WHERE run = ? AND program = ?",
                           INTEGER(rows->writer->run), INTEGER(rows->program)))
            break;
        name = arena_format(database->arena, "%s%s#%d", file, suffix, repeat);
    }
    rows->is_new = !rows->program;
    if (rows->is_new) {
        EXECUTE(database, "INSERT INTO programs (path) VALUES (?)", TEXT(name));
        rows->program = sqlite3_last_insert_rowid(database->handle);
    }
    arena_release(database->arena, mark);
}

static int64_t shader_id(const struct program_rows *rows, const struct record *shader)
{
    struct database *database = rows->writer->database;
    int occurrence = 1;
    struct record earlier;
    for (size_t offset = 0;
         record_next(rows->records, rows->shader_offset, &offset, &earlier) == RECORD_IS_WHOLE;)
        occurrence += earlier.tag == RECORD_SHADER && earlier.size == shader->size &&
                      !memcmp(earlier.payload, shader->payload, shader->size);
    const struct database_value key[] = {INTEGER(rows->program),
                                         TEXT(shader->payload),
                                         TEXT(record_second_text(shader)),
                                         INTEGER(occurrence),
                                         {0}};
    int64_t id = rows->is_new ? 0
                              : database_integer(database,
                                                 "SELECT id FROM shaders WHERE program = ? AND "
                                                 "stage = ? AND variant = ? AND occurrence = ?",
                                                 key);
    if (id)
        return id;
    database_integer(database,
                     "INSERT INTO shaders (program, stage, variant, occurrence) "
                     "VALUES (?, ?, ?, ?)",
                     key);
    return sqlite3_last_insert_rowid(database->handle);
}

static void end_shader(struct program_rows *rows)
{
    if (rows->shader)
        EXECUTE(rows->writer->database,
                "INSERT INTO results (run, shader, source_hash, code_hash, ir_hash) "
                "VALUES (?, ?, ?, ?, ?)",
                INTEGER(rows->writer->run), INTEGER(rows->shader),
                INTEGER_OR_NULL(rows->source_hash), INTEGER_OR_NULL(rows->code_hash),
                INTEGER_OR_NULL(rows->ir_hash));
    rows->shader = rows->code_hash = rows->ir_hash = 0;
}

static struct row_measure *learn_measure(struct row_writer *writer, const char *name)
{
    struct database *database = writer->database;
    EXECUTE(database, "INSERT OR IGNORE INTO measures (name) VALUES (?)", TEXT(name));
    run_list_measure(database, writer->run, name);
    struct row_measure *measure = APPEND(database->arena, writer->measures);
    *measure = (struct row_measure){
        .name = arena_string(database->arena, name, strlen(name)),
        .id = QUERY_INTEGER(database, "SELECT id FROM measures WHERE name = ?", TEXT(name)),
    };
    return measure;
}

/* Measures come in the same order every time, so the search starts after the last one found. */
static struct row_measure *find_measure(struct row_writer *writer, const char *name)
{
    for (uint32_t tries = writer->measures.count; tries; tries--) {
        writer->last_measure = (writer->last_measure + 1) % writer->measures.count;
        if (!strcmp(writer->measures.items[writer->last_measure].name, name))
            return &writer->measures.items[writer->last_measure];
    }
    return learn_measure(writer, name);
}

/* The run keeps what its worker said. The table of measures, which all runs share and the views
 * read, takes it only in place of the defaults. */
static void add_description(struct row_writer *writer, const struct record *record)
{
    static const char *const directions[] = {
        [DIRECTION_LOWER] = "lower", [DIRECTION_HIGHER] = "higher", [DIRECTION_NONE] = "none"};
    uint32_t stated = record_u32(record, 0);
    const char *direction = stated < ARRAY_LENGTH(directions) ? directions[stated] : NULL;
    const char *name = record->payload + sizeof stated, *unit = name + strlen(name) + 1;
    EXECUTE(writer->database,
            "INSERT OR IGNORE INTO run_properties VALUES (?, 'measure ' || ?, json_object("
            "'direction', ?, 'unit', nullif(?, ''), 'description', nullif(?, '')))",
            INTEGER(writer->run), TEXT(name), TEXT(direction), TEXT(unit),
            TEXT(unit + strlen(unit) + 1));
    EXECUTE(writer->database,
            "INSERT INTO measures (name, direction, unit) VALUES (?, coalesce(?, 'lower'), ?) "
            "ON CONFLICT DO UPDATE SET unit = iif(unit = '', excluded.unit, unit), "
            "direction = iif(direction = 'lower', excluded.direction, direction)",
            TEXT(name), TEXT(direction), TEXT(unit));
}

static void add_measurement(const struct program_rows *rows, const struct record *record)
{
    double value;
    memcpy(&value, record->payload, sizeof value);
    struct row_measure *measure = find_measure(rows->writer, record->payload + sizeof value);
    if (!isnan(value))
        *APPEND(rows->writer->database->arena, measure->pending) =
            (struct row_measurement){rows->shader, value};
}

/* ISA-L's level 0 has fixed codes. On pieces this small, building better ones would take three
 * times as long, to save a quarter of the space. */
static struct database_value compressed(struct row_writer *writer, const char *data, size_t size)
{
    struct isal_zstream *stream = writer->compressor;
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)data;
    stream->avail_in = size;
    stream->avail_out = size + size / 8 + ISAL_DEF_MAX_HDR_SIZE;
    stream->next_out = (uint8_t *)buffer_reserve(&writer->compressed, stream->avail_out);
    if (isal_deflate_stateless(stream) != COMP_OK)
        refuse(writer->database->arena, "cannot compress a shader's code");
    return BLOB(writer->compressed.data, stream->total_out);
}

static int64_t add_listing(struct row_writer *writer, const char *kind, const struct record *record)
{
    int64_t hash = record_hash(record);
    size_t size = record->size - sizeof hash;
    if (size &&
        !QUERY_INTEGER(writer->database, "SELECT 1 FROM listings WHERE hash = ?", INTEGER(hash)))
        EXECUTE(writer->database,
                "INSERT OR IGNORE INTO listings (hash, kind, data) VALUES (?, ?, ?)", INTEGER(hash),
                TEXT(kind), compressed(writer, record->payload + sizeof hash, size));
    return hash;
}

static void add_verdict(const struct program_rows *rows, const struct record *record)
{
    uint32_t verdict = record_u32(record, 0);
    const char *name = verdict == VERDICT_RIGHT   ? "right"
                       : verdict == VERDICT_WRONG ? "wrong"
                                                  : "unchecked";
    EXECUTE(rows->writer->database,
            "INSERT OR REPLACE INTO verdicts (run, shader, verdict, detail, reached, total) "
            "VALUES (?, ?, ?, nullif(?, ''), ?, ?)",
            INTEGER(rows->writer->run), INTEGER(rows->shader), TEXT(name),
            TEXT(record->payload + 3 * sizeof verdict), INTEGER(record_u32(record, 1)),
            INTEGER(record_u32(record, 2)));
}

static void add_shader_record(struct program_rows *rows, const struct record *record)
{
    struct row_writer *writer = rows->writer;
    switch (record->tag) {
    case RECORD_MEASURE: add_measurement(rows, record); break;
    case RECORD_CODE: rows->code_hash = add_listing(writer, "gen9", record); break;
    case RECORD_ASSEMBLY:
        if (!rows->code_hash)
            rows->code_hash = add_listing(writer, "assembly", record);
        break;
    case RECORD_IR: rows->ir_hash = add_listing(writer, "ir", record); break;
    case RECORD_CHECK: add_verdict(rows, record); break;
    case RECORD_LABEL:
        EXECUTE(writer->database,
                "INSERT OR REPLACE INTO labels (run, name, shader, text) VALUES (?, ?, ?, ?)",
                INTEGER(writer->run), TEXT(record->payload), INTEGER(rows->shader),
                TEXT(record_second_text(record)));
        break;
    default: break;
    }
}

static void add_firings(struct row_writer *writer, const struct record *record)
{
    for (size_t i = 0; i + 1 < record->size / sizeof(uint32_t); i += 2)
        if (record_u32(record, i) < writer->rules.count)
            writer->firings[record_u32(record, i)] += record_u32(record, i + 1);
}

static const char *failure_status(enum record_tag tag)
{
    return tag == RECORD_REFUSAL   ? "refused"
           : tag == RECORD_CRASH   ? "crashed"
           : tag == RECORD_TIMEOUT ? "timed out"
                                   : NULL;
}

void rows_add_program(struct row_writer *writer, const char *file_name, const char *records,
                      size_t size)
{
    struct program_rows rows = {.writer = writer, .status = "compiled", .records = records};
    struct record record;
    for (size_t offset = 0, start = 0;
         record_next(records, size, &offset, &record) == RECORD_IS_WHOLE; start = offset) {
        if (record.tag == RECORD_BEGIN) {
            begin_program(&rows, file_name, record.payload);
        } else if (record.tag == RECORD_SOURCE_HASH) {
            rows.source_hash = record_hash(&record);
        } else if (record.tag == RECORD_FIRINGS) {
            add_firings(writer, &record);
            rows.firings = record;
        } else if (record.tag == RECORD_DESCRIPTION) {
            add_description(writer, &record);
        } else if (failure_status(record.tag)) {
            rows.status = failure_status(record.tag);
            rows.message = record.payload;
        } else if (record.tag == RECORD_SHADER) {
            end_shader(&rows);
            rows.shader_offset = start;
            rows.shader = shader_id(&rows, &record);
        } else if (rows.shader) {
            add_shader_record(&rows, &record);
        }
    }
    end_shader(&rows);
    EXECUTE(writer->database,
            "INSERT INTO outcomes (run, program, status, message, source_hash) "
            "VALUES (?, ?, ?, ?, ?)",
            INTEGER(writer->run), INTEGER(rows.program), TEXT(rows.status), TEXT(rows.message),
            INTEGER_OR_NULL(rows.source_hash));
    if (writer->is_reusable)
        EXECUTE(writer->database, "INSERT INTO reusable (run, program, firings) VALUES (?, ?, ?)",
                INTEGER(writer->run), INTEGER(rows.program),
                BLOB(rows.firings.payload, rows.firings.size));
}

static int by_shader(const void *left, const void *right)
{
    int64_t first = ((const struct row_measurement *)left)->shader;
    int64_t second = ((const struct row_measurement *)right)->shader;
    return (first > second) - (first < second);
}

static void flush_measure(struct row_writer *writer, struct row_measure *measure)
{
    /* OR IGNORE also spares SQLite a journal for each statement. */
    static const char one_row[] =
        "INSERT OR IGNORE INTO measurements (run, measure, shader, value) VALUES (?, ?, ?, ?)";
    static const char many_rows[] = "INSERT OR IGNORE INTO measurements (run, measure, shader, "
                                    "value) VALUES " SIXTEEN_ROWS ", " SIXTEEN_ROWS;
    const struct row_measurement *next = measure->pending.items;
    bool sorted = true;
    for (uint32_t i = 1; i < measure->pending.count; i++)
        sorted &= next[i - 1].shader <= next[i].shader;
    if (!sorted)
        qsort(measure->pending.items, measure->pending.count, sizeof *next, by_shader);
    while (measure->pending.count) {
        uint32_t count = measure->pending.count >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
        struct database_value values[2 + 2 * ROWS_PER_STATEMENT + 1] = {INTEGER(writer->run),
                                                                        INTEGER(measure->id)};
        for (uint32_t i = 0; i < count; i++, next++) {
            values[2 + 2 * i] = INTEGER(next->shader);
            values[3 + 2 * i] = REAL(next->value);
        }
        database_integer(writer->database, count == 1 ? one_row : many_rows, values);
        measure->pending.count -= count;
    }
}

void rows_flush(struct row_writer *writer)
{
    for (uint32_t i = 0; i < writer->measures.count; i++)
        if (writer->measures.items[i].pending.count)
            flush_measure(writer, &writer->measures.items[i]);
    for (uint32_t i = 0; i < writer->rules.count; i++) {
        if (writer->firings[i])
            EXECUTE(writer->database,
                    "UPDATE rule_firings SET count = count + ? WHERE run = ? AND rule = ?",
                    INTEGER(writer->firings[i]), INTEGER(writer->run),
                    TEXT(writer->rules.items[i]));
        writer->firings[i] = 0;
    }
}
