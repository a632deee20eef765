/* Where instructions come from in the source. An instruction's `location` is an index into its
 * program's table. A program has a table only if it is compiled to be explained; without one, every
 * location is 0. No decision of the compiler may depend on a location. */
#ifndef IR_LOCATIONS_H
#define IR_LOCATIONS_H

#include "support/arena.h"

#include <stdbool.h>

/* The location of what no line asks for, and the driver adds. It is line 0 of file 0. */
enum { IR_DRIVER_LOCATION = 0 };

struct ir_source_file {
    const char *path;
    const char *text; /* Only if a module embeds it. */
    /* For a module that has no lines: its stage. SPIR-V ids then stand in for the lines. */
    const char *module_stage;
};

struct ir_location {
    uint32_t file, line;
    uint32_t caller; /* Of inlined code: the location of the call. */
    /* Each is NULL if it is not known, and is compared by its address. */
    const char *function;
    const char *variable; /* That the value is assigned to, or is loaded from. */
};

struct ir_locations {
    LIST(struct ir_source_file) files;
    LIST(struct ir_location) list;
    uint32_t *table, table_mask; /* Hashes the list. */
};

/* File 0 is the program itself. */
struct ir_locations *ir_new_locations(struct arena *arena, const char *program_name);

/* Each gives the index of an equal entry, if there is one. */
uint32_t ir_add_file(struct arena *arena, struct ir_locations *locations,
                     struct ir_source_file file);
uint32_t ir_add_location(struct arena *arena, struct ir_locations *locations,
                         struct ir_location location);

#endif
