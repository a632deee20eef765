/* For any levels, the tessellator's triangles tile their domain, and have the points that OpenGL
 * prescribes. */
#include "check/piglit/tessellator.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static int create(void **state)
{
    struct arena *arena = malloc(sizeof *arena);
    arena_create(arena, ARENA_DEFAULT_LIMIT);
    struct piglit_tessellation *result = *state = NEW(arena, struct piglit_tessellation);
    result->arena = arena;
    return 0;
}

static int destroy(void **state)
{
    struct arena *arena = ((struct piglit_tessellation *)*state)->arena;
    arena_destroy(arena);
    free(arena);
    return 0;
}

static double covered_area(const struct piglit_tessellation *result)
{
    double total = 0;
    for (uint32_t i = 0; i < result->indices.count; i += 3) {
        const float *a = result->points.items[result->indices.items[i]].coordinates;
        const float *b = result->points.items[result->indices.items[i + 1]].coordinates;
        const float *c = result->points.items[result->indices.items[i + 2]].coordinates;
        double area =
            ((double)(b[0] - a[0]) * (c[1] - a[1]) - (double)(c[0] - a[0]) * (b[1] - a[1]));
        assert_true(area > -1e-7);
        total += area / 2;
    }
    return total;
}

static uint32_t points_where(const struct piglit_tessellation *result, unsigned axis, float value)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < result->points.count; i++)
        count += result->points.items[i].coordinates[axis] == value;
    return count;
}

static uint32_t segments(enum ir_spacing spacing, float level)
{
    uint32_t count = (uint32_t)ceilf(level);
    if (spacing == IR_SPACING_FRACTIONAL_ODD)
        return MIN(count | 1, 63);
    return MIN(spacing == IR_SPACING_EQUAL ? count : count + count % 2, 64);
}

static void test_triangles_tile_the_domain(void **state)
{
    struct piglit_tessellation *result = *state;
    unsigned short seed[3] = {1, 2, 3};
    for (unsigned trial = 0; trial < 1200; trial++) {
        float levels[6];
        for (unsigned i = 0; i < 6; i++)
            levels[i] = (float)(0.1 + erand48(seed) * (trial % 5 ? trial % 5 * 2 : 70));
        bool quads = trial % 2;
        enum ir_spacing spacing = trial % 3;
        piglit_tessellate(result, quads ? IR_QUADS : IR_TRIANGLES, spacing, levels, levels + 4);
        assert_true(fabs(covered_area(result) - (quads ? 1 : 0.5)) < 1e-5);

        uint32_t outline = 0;
        for (unsigned side = 0; side < 3U + quads; side++) {
            uint32_t points = quads ? points_where(result, side % 2, side < 2 ? 0 : 1)
                                    : points_where(result, side, 0);
            assert_int_equal(points, segments(spacing, levels[side]) + 1);
            outline += points - 1;
        }
        /* Euler's formula, which fails if a point is repeated or an edge ends inside another. */
        assert_int_equal(result->indices.count / 3, 2 * result->points.count - outline - 2);
    }
}

static void test_counts_of_points(void **state)
{
    static const struct {
        enum ir_primitive domain;
        enum ir_spacing spacing;
        float outer[4], inner[2];
        uint32_t points;
    } cases[] = {
        {IR_TRIANGLES, IR_SPACING_EQUAL, {1, 1, 1, 0}, {1, 9}, 3},
        {IR_TRIANGLES, IR_SPACING_EQUAL, {2, 1, 1}, {1}, 5},
        {IR_TRIANGLES, IR_SPACING_EQUAL, {4, 4, 4}, {4}, 19},
        {IR_TRIANGLES, IR_SPACING_FRACTIONAL_EVEN, {1, 1, 1}, {1}, 7},
        {IR_TRIANGLES, IR_SPACING_EQUAL, {1, 0, 1}, {1}, 0},
        {IR_QUADS, IR_SPACING_FRACTIONAL_ODD, {1, 1, 1, 1}, {NAN, -1}, 4},
        {IR_QUADS, IR_SPACING_FRACTIONAL_ODD, {1, 1, 1, 1}, {1, 4}, 12},
        {IR_QUADS, IR_SPACING_EQUAL, {1, 1, 1, NAN}, {1, 1}, 0},
        {IR_ISOLINES, IR_SPACING_FRACTIONAL_EVEN, {2.5F, 2.5F}, {0}, 15},
        {IR_ISOLINES, IR_SPACING_EQUAL, {INFINITY, 1}, {0}, 128},
    };
    struct piglit_tessellation *result = *state;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        piglit_tessellate(result, cases[i].domain, cases[i].spacing, cases[i].outer,
                          cases[i].inner);
        assert_int_equal(result->points.count, cases[i].points);
    }
}

static void test_fractional_segments(void **state)
{
    static const float expected[] = {0, 0.4F, 0.5F, 0.6F, 1};
    struct piglit_tessellation *result = *state;
    piglit_tessellate(result, IR_ISOLINES, IR_SPACING_FRACTIONAL_EVEN, (float[4]){1, 2.5F},
                      (float[2]){0});
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++) {
        float u = result->points.items[i].coordinates[0];
        assert_true(fabsf(u - expected[i]) < 1e-4F);
        assert_true(1 - u == result->points.items[4 - i].coordinates[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_triangles_tile_the_domain),
        cmocka_unit_test(test_counts_of_points),
        cmocka_unit_test(test_fractional_segments),
    };
    return cmocka_run_group_tests(tests, create, destroy);
}
