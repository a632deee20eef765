/* Turns one program's records into rows of the database, inside the caller's transaction. */
#ifndef HARNESS_STORE_ROWS_H
#define HARNESS_STORE_ROWS_H

#include "harness/store/database.h"
#include "harness/system/buffer.h"

struct row_measurement {
    int64_t shader;
    double value;
};

struct row_measure {
    const char *name;
    int64_t id;
    LIST(struct row_measurement) pending;
};

struct row_writer {
    struct database *database;
    int64_t run;
    string_list rules;
    bool is_reusable; /* See reuse.h. */
    int64_t *firings; /* For each rule, since the last flush. */
    LIST(struct row_measure) measures;
    uint32_t last_measure;
    struct isal_zstream *compressor;
    struct buffer compressed;
};

void rows_start(struct row_writer *writer, struct database *database, int64_t run,
                string_list rules);
void rows_add_program(struct row_writer *writer, const char *file_name, const char *records,
                      size_t size);

/* Writes the rows that were held back. Call it before each commit. */
void rows_flush(struct row_writer *writer);
void rows_stop(struct row_writer *writer);

#endif
