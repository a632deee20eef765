/* The records that pass between the harness and a worker; docs/contributor/worker-protocol.md
 * describes them. A tag never changes its meaning and readers skip unknown ones, so any harness can
 * measure any worker. The version rises only if that promise has to be broken. */
#ifndef HARNESS_WORKERS_PROTOCOL_H
#define HARNESS_WORKERS_PROTOCOL_H

#include <assert.h>
#include <stdint.h>

#define PROTOCOL_GREETING "shaderstat worker 1\n"

/* A record is its tag in one byte, its payload's size in four, and the payload. Text ends in NUL.
 * Numbers are little-endian, which lets both ends copy them as they are. */
enum { RECORD_HEADER_SIZE = 5, RECORD_SIZE_LIMIT = 1 << 28 };
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are copied as they lie");

enum record_tag {
    /* To the worker. */
    RECORD_COMPILE = 'C',  /* u32 programs to pass over, text path */
    RECORD_LIMIT = 'L',    /* u32 programs at most, for the next RECORD_COMPILE */
    RECORD_SETTINGS = 'A', /* any number of: text word; for the next RECORD_COMPILE */
    RECORD_GO = 'G',       /* ends a batch; only for a worker that asked for batches */

    /* From the worker, once. */
    RECORD_COMPILER = 'N',       /* text */
    RECORD_PROPERTY = 'P',       /* text name, text value */
    RECORD_BUILD = 'I',          /* u64 hash of the compiler's own binary */
    RECORD_RULE = 'R',           /* text; rules are numbered from 0 in this order */
    RECORD_BATCH = 'W',          /* u32 files that it would like at once */
    RECORD_SHARES = 'V',         /* it obeys RECORD_LIMIT */
    RECORD_TAKES_SETTINGS = 'Q', /* it obeys RECORD_SETTINGS */
    RECORD_READY = 'Y',

    /* From the worker, for each program. */
    RECORD_BEGIN = 'B',       /* text suffix */
    RECORD_SOURCE_HASH = 'H', /* u64 */
    RECORD_REFUSAL = 'X',     /* text */
    RECORD_CRASH = '!',       /* text */
    RECORD_TIMEOUT = 'T',     /* text */
    RECORD_FIRINGS = 'F',     /* any number of: u32 rule, u32 count */
    RECORD_ASIDE = 'U',       /* f64 CPU seconds that went on reading and checking it */
    RECORD_TIME = 't',        /* f64 CPU seconds, text pass; together, its compile time */
    RECORD_DESCRIPTION = 'd', /* u32 direction, text measure, text unit, text description */
    RECORD_SHADER = 'S',      /* text stage, text variant; the next six describe this shader */
    RECORD_MEASURE = 'm',     /* f64 value, text name */
    RECORD_LABEL = 'l',       /* text name, text value */
    RECORD_CODE = 'c',        /* u64 hash, bytes; no bytes if the shader before had the same */
    RECORD_ASSEMBLY = 'a',    /* likewise */
    RECORD_IR = 'i',          /* likewise */
    RECORD_CHECK = 'k',       /* u32 verdict, u32 reached, u32 total, text detail */
    RECORD_FINISH = 'E',

    /* From the worker, after a file's last program. */
    RECORD_COUNT = 'n',      /* u32 programs in the whole file; answers RECORD_LIMIT */
    RECORD_NO_PROGRAM = 'O', /* the file rightly has none */
    RECORD_FILE_DONE = 'D',

    /* From the worker, at any time: no file can be compiled. */
    RECORD_ABANDON = 'Z', /* text */
};

#endif
