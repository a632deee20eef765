/* A patch is cut into rings, and each side of a ring is stitched to the same side of the next.
 * Sides go anticlockwise, and a side's last point is the next one's first. */
#include "check/piglit/tessellator.h"

#include <math.h>

enum { HIGHEST_LEVEL = 64 };

/* Positions are multiples of this, so that 1 - x is exact and neighbouring patches meet. */
#define POSITION_STEP 0x1p-16

struct division {
    uint32_t segments;
    double positions[HIGHEST_LEVEL + 1];
};

struct side {
    uint32_t segments;
    uint32_t points[HIGHEST_LEVEL + 1];
};

struct corner {
    double u, v;
};

/* With fractional spacing, the two short segments are the ones beside the middle. */
static struct division divide(enum ir_spacing spacing, double level)
{
    bool even = spacing == IR_SPACING_FRACTIONAL_EVEN, odd = spacing == IR_SPACING_FRACTIONAL_ODD;
    level = fmin(fmax(level, 1 + even), HIGHEST_LEVEL - odd);
    uint32_t count = (uint32_t)ceil(level);
    if (even || odd)
        count += count % 2 != odd;
    else
        level = count;
    struct division division = {.segments = count};
    for (uint32_t i = 0; i <= count / 2; i++) {
        double position = i && i == count / 2 ? 0.5 - count % 2 * 0.5 / level : i / level;
        if (i)
            position = fmax(round(position / POSITION_STEP), 1) * POSITION_STEP;
        division.positions[i] = position;
        division.positions[count - i] = 1 - position;
    }
    return division;
}

/* Where any level is above 1, an inner level of 1 counts as just above it. */
static struct division divide_inside(enum ir_spacing spacing, double level)
{
    return divide(spacing, fmax(level, 1 + POSITION_STEP));
}

static uint32_t add_point(struct piglit_tessellation *result, double u, double v)
{
    *APPEND(result->arena, result->points) = (struct piglit_domain_point){{(float)u, (float)v, 0}};
    return result->points.count - 1;
}

static void add_triangle(struct piglit_tessellation *result, uint32_t a, uint32_t b, uint32_t c)
{
    *APPEND(result->arena, result->indices) = a;
    *APPEND(result->arena, result->indices) = b;
    *APPEND(result->arena, result->indices) = c;
}

/* Each side takes its division without `inset` segments at either end. */
static void add_ring(struct piglit_tessellation *result, unsigned count,
                     const struct corner *corners, const struct division *const *divisions,
                     uint32_t inset, struct side *sides)
{
    uint32_t first = result->points.count;
    for (unsigned i = 0; i < count; i++) {
        struct corner from = corners[i], to = corners[(i + 1) % count];
        const double *positions = divisions[i]->positions + inset;
        sides[i].segments = divisions[i]->segments - 2 * inset;
        for (uint32_t at = 0; at < sides[i].segments; at++) {
            double along = (positions[at] - positions[0]) / (1 - 2 * positions[0]);
            sides[i].points[at] = add_point(result, from.u + along * (to.u - from.u),
                                            from.v + along * (to.v - from.v));
        }
        bool closes = i + 1 == count || !sides[i].segments;
        sides[i].points[sides[i].segments] = closes ? first : result->points.count;
    }
    if (result->points.count == first)
        add_point(result, corners->u, corners->v);
}

static void stitch(struct piglit_tessellation *result, const struct side *outer,
                   const struct side *inner)
{
    for (uint32_t out = 0, in = 0; out < outer->segments || in < inner->segments;) {
        /* The middles of the next segments, as if the inner side had one more at either end. */
        bool outer_first = (2 * out + 1) * (inner->segments + 2) <= (2 * in + 3) * outer->segments;
        if (in == inner->segments || (out < outer->segments && outer_first)) {
            add_triangle(result, outer->points[out], outer->points[out + 1], inner->points[in]);
            out++;
        } else {
            add_triangle(result, outer->points[out], inner->points[in + 1], inner->points[in]);
            in++;
        }
    }
}

/* Returns whether every level is 1, in which case the outline is the whole result. */
static bool add_outline(struct piglit_tessellation *result, enum ir_spacing spacing, unsigned count,
                        const float *outer, const float *inner, struct side *sides)
{
    static const struct corner triangle[] = {{0, 0}, {1, 0}, {0, 1}};
    static const struct corner square[] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    struct division divisions[4];
    const struct division *pointers[4] = {0};
    bool undivided = true;
    for (unsigned i = 0; i < count; i++) {
        divisions[i] = divide(spacing, outer[(i + 1) % count]); /* Level 0 is for u = 0. */
        pointers[i] = &divisions[i];
        undivided &= divisions[i].segments == 1 && !(i < count - 2 && inner[i] > 1);
    }
    add_ring(result, count, count == 3 ? triangle : square, pointers, 0, sides);
    for (uint32_t i = 2; i < count && undivided; i++)
        add_triangle(result, 0, i - 1, i);
    return undivided;
}

static void cut_triangle(struct piglit_tessellation *result, enum ir_spacing spacing,
                         const float *outer, const float *inner)
{
    struct side sides[3], next[3];
    if (add_outline(result, spacing, 3, outer, inner, sides))
        return;
    struct division division = divide_inside(spacing, inner[0]);
    const struct division *divisions[] = {&division, &division, &division};
    for (uint32_t ring = 1; 2 * ring <= division.segments; ring++) {
        double near = division.positions[ring] * 2 / 3, far = 1 - 2 * near;
        add_ring(result, 3, (struct corner[]){{near, near}, {far, near}, {near, far}}, divisions,
                 ring, next);
        for (unsigned i = 0; i < 3; i++)
            stitch(result, &sides[i], &next[i]);
        memcpy(sides, next, sizeof sides);
    }
    if (division.segments % 2)
        add_triangle(result, sides[0].points[0], sides[1].points[0], sides[2].points[0]);
}

static void cut_quad(struct piglit_tessellation *result, enum ir_spacing spacing,
                     const float *outer, const float *inner)
{
    struct side sides[4];
    if (add_outline(result, spacing, 4, outer, inner, sides))
        return;
    struct division across = divide_inside(spacing, inner[0]),
                    up = divide_inside(spacing, inner[1]);
    uint32_t first = result->points.count, columns = across.segments - 1, rows = up.segments - 1;
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t column = 0; column < columns; column++) {
            uint32_t point = add_point(result, across.positions[column + 1], up.positions[row + 1]);
            if (row && column) {
                add_triangle(result, point - columns - 1, point - columns, point);
                add_triangle(result, point - columns - 1, point, point - 1);
            }
        }
    }
    const uint32_t steps[4] = {1, columns, -1U, -columns};
    for (uint32_t i = 0, point = first; i < 4; i++) {
        struct side side = {(i % 2 ? rows : columns) - 1, {point}};
        for (uint32_t at = 1; at <= side.segments; at++)
            side.points[at] = point += steps[i];
        stitch(result, &sides[i], &side);
    }
}

static void cut_isolines(struct piglit_tessellation *result, enum ir_spacing spacing,
                         const float *outer)
{
    struct division lines = divide(IR_SPACING_EQUAL, outer[0]), along = divide(spacing, outer[1]);
    for (uint32_t line = 0; line < lines.segments; line++) {
        add_point(result, 0, lines.positions[line]);
        for (uint32_t at = 1; at <= along.segments; at++) {
            uint32_t point = add_point(result, along.positions[at], lines.positions[line]);
            *APPEND(result->arena, result->indices) = point - 1;
            *APPEND(result->arena, result->indices) = point;
        }
    }
}

void piglit_tessellate(struct piglit_tessellation *result, enum ir_primitive domain,
                       enum ir_spacing spacing, const float outer[4], const float inner[2])
{
    result->points.count = result->indices.count = 0;
    for (unsigned i = 0; i < (domain == IR_QUADS ? 4U : domain == IR_ISOLINES ? 2U : 3U); i++) {
        if (!(outer[i] > 0))
            return;
    }
    if (domain == IR_ISOLINES) {
        cut_isolines(result, spacing, outer);
    } else if (domain == IR_QUADS) {
        cut_quad(result, spacing, outer, inner);
    } else {
        cut_triangle(result, spacing, outer, inner);
        for (uint32_t i = 0; i < result->points.count; i++) {
            float *point = result->points.items[i].coordinates;
            point[2] = (float)(1.0 - point[0] - point[1]);
        }
    }
}
