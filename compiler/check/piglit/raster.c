/* Culls and clips a primitive, and turns it into a shape in the window. Clipping changes only the
 * outline: the weights of the original corners hold across all of it. */
#include "check/piglit/pipeline.h"

#include <math.h>

enum { VIEW_PLANES = 6, DEPTH_PLANE = 4, PLANE_COUNT = VIEW_PLANES + CLIP_PLANE_COUNT };
enum { LARGEST_POINT = 255 };

struct clip_vertex {
    double position[4];
    double distances[PLANE_COUNT]; /* Inside is not negative. */
};

struct setup {
    struct piglit_context *context;
    const double *viewport;
    struct piglit_shape shape;
};

static double component(const uint32_t *vertex, unsigned slot, unsigned which)
{
    return ir_as_float(vertex[4 * slot + which]);
}

static double user_distance(const struct piglit_context *context, const uint32_t *vertex,
                            unsigned plane)
{
    if (context->program->clip_count)
        return plane < context->program->clip_count ? component(vertex, IR_SLOT_CLIP, plane) : 0;
    unsigned slot = context->pipeline->has_clip_vertex ? IR_SLOT_CLIP_VERTEX : IR_SLOT_POSITION;
    double distance = 0;
    for (unsigned i = 0; i < 4; i++)
        distance += context->clip_planes[plane][i] * component(vertex, slot, i);
    return distance;
}

/* False if the position is not finite. */
static bool read_vertex(const struct piglit_context *context, const uint32_t *vertex,
                        struct clip_vertex *result)
{
    double *position = result->position;
    for (unsigned i = 0; i < 4; i++)
        position[i] = component(vertex, IR_SLOT_POSITION, i);
    for (unsigned plane = 0; plane < VIEW_PLANES; plane++)
        result->distances[plane] = position[3] + (plane % 2 ? -1 : 1) * position[plane / 2];
    for (unsigned plane = 0; plane < CLIP_PLANE_COUNT; plane++)
        result->distances[VIEW_PLANES + plane] =
            is_enabled(context, plane) ? user_distance(context, vertex, plane) : 0;
    return isfinite(position[0] + position[1] + position[2] + position[3]);
}

static bool is_culled(const struct ir_program *program, const struct piglit_primitive *primitive)
{
    for (uint32_t i = 0; i < program->cull_count && program->clip_count + i < 8; i++) {
        bool outside = true;
        for (uint32_t at = 0; at < primitive->count; at++)
            outside &=
                component(primitive->vertices[at], IR_SLOT_CLIP, program->clip_count + i) < 0;
        if (outside)
            return true;
    }
    return false;
}

static struct clip_vertex cross_plane(const struct clip_vertex *inside,
                                      const struct clip_vertex *outside, unsigned plane)
{
    struct clip_vertex result = *inside;
    double along =
        inside->distances[plane] / (inside->distances[plane] - outside->distances[plane]);
    if (!(along >= 0 && along <= 1))
        return result;
    for (unsigned i = 0; i < 4; i++)
        result.position[i] += along * (outside->position[i] - inside->position[i]);
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        result.distances[i] += along * (outside->distances[i] - inside->distances[i]);
    return result;
}

static uint32_t clip_polygon(struct clip_vertex *polygon, uint32_t count, unsigned first_plane)
{
    for (unsigned plane = first_plane; plane < PLANE_COUNT; plane++) {
        struct clip_vertex kept[2 * MOST_POLYGON_CORNERS];
        uint32_t kept_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            const struct clip_vertex *from = &polygon[i], *to = &polygon[(i + 1) % count];
            bool from_inside = from->distances[plane] >= 0;
            if (from_inside)
                kept[kept_count++] = *from;
            if (from_inside != (to->distances[plane] >= 0))
                kept[kept_count++] =
                    from_inside ? cross_plane(from, to, plane) : cross_plane(to, from, plane);
        }
        count = MIN(kept_count, MOST_POLYGON_CORNERS);
        memcpy(polygon, kept, count * sizeof *kept);
    }
    return count;
}

static double window_coordinate(const struct setup *setup, const double position[4], unsigned axis)
{
    double place =
        setup->viewport[axis] + setup->viewport[2 + axis] / 2 * (position[axis] / position[3] + 1);
    return rint(place * SUBPIXELS) / SUBPIXELS;
}

/* The bound keeps products of coordinates within 64 bits. */
static void add_outline_point(struct piglit_shape *shape, double x, double y)
{
    const double bound = 0x1p29;
    int64_t *point = shape->outline[shape->outline_count++];
    point[0] = (int64_t)rint(fmin(fmax(x * SUBPIXELS, -bound), bound));
    point[1] = (int64_t)rint(fmin(fmax(y * SUBPIXELS, -bound), bound));
}

static void outline_box(struct piglit_shape *shape, const double low[2], const double high[2])
{
    shape->outline_count = 0;
    add_outline_point(shape, low[0], low[1]);
    add_outline_point(shape, high[0], low[1]);
    add_outline_point(shape, high[0], high[1]);
    add_outline_point(shape, low[0], high[1]);
}

static void outline_viewport_part(struct setup *setup, double low[2], double high[2])
{
    for (unsigned axis = 0; axis < 2; axis++) {
        low[axis] = fmax(low[axis], setup->viewport[axis]);
        high[axis] = fmin(high[axis], setup->viewport[axis] + setup->viewport[2 + axis]);
        high[axis] = fmax(high[axis], low[axis]);
    }
    outline_box(&setup->shape, low, high);
}

/* The second and third weights are the point's coordinates, from its upper left. */
static void draw_point(struct setup *setup, const uint32_t *vertex, struct clip_vertex point)
{
    for (unsigned plane = 0; plane < PLANE_COUNT; plane++) {
        if (!(point.distances[plane] >= 0 && point.position[3] > 0))
            return;
    }
    double size = 1, low[2], high[2], w = point.position[3];
    if (is_enabled(setup->context, ENABLE_POINT_SIZE))
        size = fmin(fmax(component(vertex, IR_SLOT_HEADER, 3), 1), LARGEST_POINT);
    for (unsigned axis = 0; axis < 2; axis++) {
        low[axis] = window_coordinate(setup, point.position, axis) - size / 2;
        high[axis] = low[axis] + size;
    }
    struct piglit_shape *shape = &setup->shape;
    double step = 1 / (size * w);
    const double weights[3][3] = {{-step, step, 1 / w + (low[0] - high[1]) * step},
                                  {step, 0, -low[0] * step},
                                  {0, -step, high[1] * step}};
    memcpy(shape->weights, weights, sizeof weights);
    shape->corners[0] = shape->corners[1] = shape->corners[2] = vertex;
    outline_box(shape, low, high);
    piglit_shade_shape(setup->context, shape);
}

/* Each end's share of the clipped point, which lies between them. */
static double share_of_second(const double first[4], const double second[4], const double at[4])
{
    double product = 0, square = 0;
    for (unsigned i = 0; i < 4; i++) {
        product += (at[i] - first[i]) * (second[i] - first[i]);
        square += (second[i] - first[i]) * (second[i] - first[i]);
    }
    return product / square;
}

static bool clip_line(struct clip_vertex ends[2])
{
    for (unsigned plane = 0; plane < PLANE_COUNT; plane++) {
        bool first_inside = ends[0].distances[plane] >= 0;
        if (first_inside != (ends[1].distances[plane] >= 0))
            ends[first_inside] = cross_plane(&ends[!first_inside], &ends[first_inside], plane);
        else if (!first_inside)
            return false;
    }
    return ends[0].position[3] > 0 && ends[1].position[3] > 0;
}

/* A line is a parallelogram one pixel thick across its longer axis. It differs from the diamond
 * rule by at most a pixel at either end, which OpenGL allows. */
static void draw_line(struct setup *setup, const uint32_t *const vertices[2],
                      const struct clip_vertex whole[2])
{
    struct clip_vertex ends[2] = {whole[0], whole[1]};
    if (!clip_line(ends))
        return;
    double places[2][2], delta[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        for (unsigned end = 0; end < 2; end++)
            places[end][axis] = window_coordinate(setup, ends[end].position, axis);
        delta[axis] = places[1][axis] - places[0][axis];
    }
    double square = delta[0] * delta[0] + delta[1] * delta[1];
    if (square == 0)
        return;
    struct piglit_shape *shape = &setup->shape;
    memset(shape->weights, 0, sizeof shape->weights);
    const double along[3] = {delta[0] / square, delta[1] / square,
                             -(places[0][0] * delta[0] + places[0][1] * delta[1]) / square};
    for (unsigned end = 0; end < 2; end++) {
        double share = share_of_second(whole[0].position, whole[1].position, ends[end].position);
        for (unsigned i = 0; i < 3; i++) {
            double weight = (end ? along[i] : (i == 2) - along[i]) / ends[end].position[3];
            shape->weights[0][i] += (1 - share) * weight;
            shape->weights[1][i] += share * weight;
        }
    }
    shape->corners[0] = shape->corners[2] = vertices[0];
    shape->corners[1] = vertices[1];

    bool steep = fabs(delta[1]) > fabs(delta[0]);
    double left_x = steep ? copysign(0.5, -delta[1]) : 0;
    double left_y = steep ? 0 : copysign(0.5, delta[0]);
    shape->outline_count = 0;
    add_outline_point(shape, places[0][0] - left_x, places[0][1] - left_y);
    add_outline_point(shape, places[1][0] - left_x, places[1][1] - left_y);
    add_outline_point(shape, places[1][0] + left_x, places[1][1] + left_y);
    add_outline_point(shape, places[0][0] + left_x, places[0][1] + left_y);
    piglit_shade_shape(setup->context, shape);
}

/* Inverts the matrix of the corners' homogeneous window positions. That needs no division by a
 * w that may be 0, and its determinant's sign is the facing. False if there is no area. */
static bool weigh_corners(struct setup *setup, const struct clip_vertex corners[3])
{
    double rows[3][3], determinant = 0;
    for (unsigned i = 0; i < 3; i++) {
        const double *position = corners[i].position, *viewport = setup->viewport;
        double w = rows[i][2] = position[3];
        for (unsigned axis = 0; axis < 2; axis++)
            rows[i][axis] =
                w > 0 ? window_coordinate(setup, position, axis) * w
                      : viewport[axis] * w + viewport[2 + axis] / 2 * (position[axis] + w);
    }
    double(*weights)[3] = setup->shape.weights;
    for (unsigned i = 0; i < 3; i++) {
        const double *a = rows[(i + 1) % 3], *b = rows[(i + 2) % 3];
        for (unsigned j = 0; j < 3; j++)
            weights[i][j] = a[(j + 1) % 3] * b[(j + 2) % 3] - a[(j + 2) % 3] * b[(j + 1) % 3];
        determinant += rows[i][2] * weights[i][2];
    }
    setup->shape.front_facing = determinant > 0;
    for (unsigned i = 0; i < 9 && determinant != 0; i++)
        weights[i / 3][i % 3] /= determinant;
    return determinant != 0;
}

static void fill_triangle(struct setup *setup, struct clip_vertex *polygon)
{
    bool fills_box = setup->context->polygon_mode == POLYGON_RECTANGLE;
    uint32_t count = clip_polygon(polygon, 3, fills_box ? DEPTH_PLANE : 0);
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    struct piglit_shape *shape = &setup->shape;
    for (uint32_t i = 0; i < count; i++) {
        const double *position = polygon[shape->front_facing ? i : count - 1 - i].position;
        double place[2];
        for (unsigned axis = 0; axis < 2; axis++) {
            place[axis] = window_coordinate(setup, position, axis);
            low[axis] = fmin(low[axis], place[axis]);
            high[axis] = fmax(high[axis], place[axis]);
        }
        if (position[3] > 0)
            add_outline_point(shape, place[0], place[1]);
    }
    if (shape->outline_count < 3)
        return;
    if (fills_box)
        outline_viewport_part(setup, low, high);
    piglit_shade_shape(setup->context, shape);
}

static void draw_triangle(struct setup *setup, const uint32_t *const *vertices,
                          struct clip_vertex *polygon)
{
    uint32_t mode = setup->context->polygon_mode;
    bool has_area = weigh_corners(setup, polygon);
    if (mode == POLYGON_FILL || mode == POLYGON_RECTANGLE) {
        memcpy(setup->shape.corners, vertices, sizeof setup->shape.corners);
        if (has_area)
            fill_triangle(setup, polygon);
        return;
    }
    for (unsigned i = 0; i < 3; i++) {
        unsigned next = (i + 1) % 3;
        if (mode == POLYGON_POINT)
            draw_point(setup, vertices[i], polygon[i]);
        else
            draw_line(setup, (const uint32_t *[]){vertices[i], vertices[next]},
                      (struct clip_vertex[]){polygon[i], polygon[next]});
    }
}

void piglit_rasterise(struct piglit_context *context, const struct piglit_primitive *primitive)
{
    struct clip_vertex polygon[MOST_POLYGON_CORNERS];
    for (uint32_t i = 0; i < primitive->count; i++) {
        if (!read_vertex(context, primitive->vertices[i], &polygon[i]))
            return;
    }
    if (is_culled(context->program, primitive))
        return;
    uint32_t layer = primitive->provoking[4 * IR_SLOT_HEADER + 1];
    uint32_t viewport = primitive->provoking[4 * IR_SLOT_HEADER + 2];
    struct setup setup = {
        .context = context,
        .viewport = context->viewports[viewport < VIEWPORT_COUNT ? viewport : 0],
        .shape = {.provoking = primitive->provoking,
                  .id = primitive->id,
                  .layer = layer < context->draw.layers ? layer : 0,
                  .front_facing = true},
    };
    if (primitive->count == 1)
        draw_point(&setup, primitive->vertices[0], polygon[0]);
    else if (primitive->count == 2)
        draw_line(&setup, primitive->vertices, polygon);
    else if (primitive->count == 3)
        draw_triangle(&setup, primitive->vertices, polygon);
}
