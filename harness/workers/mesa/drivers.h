/* The two drivers of a target, each of which is started when it is first needed. */
#ifndef HARNESS_WORKERS_MESA_DRIVERS_H
#define HARNESS_WORKERS_MESA_DRIVERS_H

#include "harness/workers/mesa/target.h"

struct mesa_drivers {
    struct arena *arena; /* Lasts as long as the process. */
    struct mesa_target target;
    bool assembly;
    bool no_cache; /* For glslang and the validator. Mesa's own cache is always off. */
    struct opengl_driver *opengl;
    struct vulkan_driver *vulkan;
};

/* Starts the driver if need be. Returns NULL, or the sentence that says why it cannot be had. */
const char *mesa_drivers_start(struct mesa_drivers *drivers, enum mesa_api api);

/* The same in a child process, which leaves this one without the driver but with its version. */
const char *mesa_drivers_try(struct mesa_drivers *drivers, enum mesa_api api);

/* Such as "Mesa 22.3.6 kbl". A driver whose file does not show its version is tried for it. */
const char *mesa_drivers_name(struct mesa_drivers *drivers);

#endif
