/* OpenGL's tessellation primitive generator. */
#ifndef CHECK_PIGLIT_TESSELLATOR_H
#define CHECK_PIGLIT_TESSELLATOR_H

#include "ir/program.h"

struct piglit_domain_point {
    float coordinates[3];
};

/* Each point is listed once. The indices make triangles that turn anticlockwise in u and v, or
 * lines for isolines. */
struct piglit_tessellation {
    struct arena *arena;
    LIST(struct piglit_domain_point) points;
    LIST(uint32_t) indices;
};

/* Replaces the lists' content. They are empty if the levels discard the patch. */
void piglit_tessellate(struct piglit_tessellation *result, enum ir_primitive domain,
                       enum ir_spacing spacing, const float outer[4], const float inner[2]);

#endif
