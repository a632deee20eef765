/* Scan conversion in exact integers. A pixel's centre on a left or a top edge is inside, and on
 * a right or a bottom edge it is not, so shapes that share an edge neither overlap nor leave a
 * gap. */
#include "check/piglit/pipeline.h"

/* The first pixel whose centre is at or past numerator / denominator subpixels. */
static int64_t first_pixel(int64_t numerator, int64_t denominator)
{
    int64_t dividend = numerator - SUBPIXELS / 2 * denominator, divisor = SUBPIXELS * denominator;
    return dividend / divisor + (dividend % divisor > 0);
}

static struct piglit_span clamp_span(int64_t start, int64_t end, uint32_t limit)
{
    return (struct piglit_span){(int32_t)MIN(MAX(start, 0), limit),
                                (int32_t)MIN(MAX(end, 0), limit)};
}

struct piglit_span piglit_scan_rows(const struct piglit_shape *shape, uint32_t height)
{
    int64_t low = shape->outline[0][1], high = low;
    for (uint32_t i = 1; i < shape->outline_count; i++) {
        low = MIN(low, shape->outline[i][1]);
        high = MAX(high, shape->outline[i][1]);
    }
    return clamp_span(first_pixel(low + 1, 1), first_pixel(high + 1, 1), height);
}

struct piglit_span piglit_scan_row(const struct piglit_shape *shape, int32_t y, uint32_t width)
{
    int64_t centre = (int64_t)y * SUBPIXELS + SUBPIXELS / 2, start = width, end = 0;
    for (uint32_t i = 0; i < shape->outline_count; i++) {
        const int64_t *from = shape->outline[i];
        const int64_t *to = shape->outline[(i + 1) % shape->outline_count];
        bool rises = from[1] < to[1];
        const int64_t *low = rises ? from : to, *high = rises ? to : from;
        if (centre <= low[1] || centre > high[1])
            continue;
        int64_t height = high[1] - low[1];
        int64_t pixel =
            first_pixel(low[0] * height + (centre - low[1]) * (high[0] - low[0]), height);
        if (rises)
            end = MAX(end, pixel);
        else
            start = MIN(start, pixel);
    }
    return clamp_span(start, end, width);
}
