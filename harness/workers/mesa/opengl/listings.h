/* Finds each shader's final NIR and assembly in what a driver prints under its debug flags. */
#ifndef HARNESS_WORKERS_MESA_OPENGL_LISTINGS_H
#define HARNESS_WORKERS_MESA_OPENGL_LISTINGS_H

#include "harness/workers/worker.h"
#include "support/arena.h"
#include "support/stage.h"

struct opengl_printout {
    char *whole;        /* Of the program. A finder may mark what it has taken. */
    const char *recent; /* The part since the report before this shader's, up to its own. */
};

/* Sets the shader's `ir` and `assembly`, as far as they are found. */
typedef void opengl_listing_finder(struct arena *arena, struct opengl_printout printout,
                                   enum stage stage, struct shader_result *shader);

opengl_listing_finder opengl_find_intel_listings, opengl_find_radeonsi_listings,
    opengl_find_ir3_listings, opengl_find_asahi_listings;

#endif
