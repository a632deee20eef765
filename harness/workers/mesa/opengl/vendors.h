/* How each vendor's Gallium driver is made to report its shaders. */
#ifndef HARNESS_WORKERS_MESA_OPENGL_VENDORS_H
#define HARNESS_WORKERS_MESA_OPENGL_VENDORS_H

#include "harness/workers/mesa/gpus.h"
#include "harness/workers/mesa/opengl/listings.h"

/* Flags that are added to the user's own in a variable. */
struct opengl_flags {
    const char *variable, *flags;
};

struct opengl_vendor {
    const char *stage_names[STAGE_COUNT];
    unsigned optional_stages; /* A bit for each stage that may have no report under its name. */
    struct opengl_flags statistics, listings;
    opengl_listing_finder *find_listings;
    bool remembers_shaders; /* It prints no NIR for a shader that it has compiled before. */
};

/* Sets the driver's variables, which it reads once. */
const struct opengl_vendor *opengl_prepare_vendor(struct arena *arena, enum mesa_vendor vendor,
                                                  bool assembly);

/* Adds the flags for listings, and returns the value to put back afterwards. They must not stay,
 * since the vendor's Vulkan driver reads the same variable. */
const char *opengl_enable_listings(struct arena *arena, const struct opengl_vendor *vendor);
void opengl_disable_listings(const struct opengl_vendor *vendor, const char *before);

/* The stage that a report's name for it means, or STAGE_COUNT. */
enum stage opengl_stage_named(const struct opengl_vendor *vendor, const char *name);

#endif
