/* Fills a scene's inputs.
 *
 * Linking may replace an input by a constant, a uniform or another input. An input that it has
 * touched therefore takes, in each form, what that form of the stage before produced. All others
 * are drawn afresh, which reaches far more branches and adds no doubt. */
#include "check/differential/trial/trial.h"

/* The producer's rows that hold a whole vertex in both forms. */
struct vertices {
    uint32_t *rows, count;
};

static struct vertices find_vertices(struct arena *arena,
                                     const struct run *const produced[FORM_COUNT])
{
    if (!produced[FORM_SOURCE] || !produced[FORM_OPTIMISED])
        return (struct vertices){0};
    const struct scene *scene = produced[FORM_SOURCE]->scene;
    struct vertices vertices = {NEW_UNSET(arena, uint32_t, scene->output_rows), 0};
    uint32_t each = scene->output_rows / scene->invocation_count;
    for (uint32_t row = 0; row < scene->output_rows; row++) {
        const struct fate *fate = &produced[FORM_SOURCE]->fates[row / each];
        if (scene->paired->stage != STAGE_GEOMETRY ||
            (fate->doubt == DOUBT_NONE && row % each < fate->count))
            vertices.rows[vertices.count++] = row;
    }
    return vertices;
}

static void pass_on(const struct scene *scene, const struct run *run, struct vertices vertices,
                    uint32_t port, struct value *column)
{
    const struct port_list *outputs = &scene->paired->producer->outputs;
    bool colour = port / 4 == IR_SLOT_COLOR || port / 4 == IR_SLOT_SECONDARY_COLOR;
    if (colour && scene->back_facing && outputs->numbers[port + 4])
        port += 4;
    for (uint32_t row = 0; row < scene->input_rows; row++) {
        column[row] = (struct value){0, DOUBT_UNDEFINED, true};
        if (!vertices.count || !outputs->numbers[port])
            continue;
        uint32_t from = port >= FIRST_PATCH_PORT ? 0 : vertices.rows[row % vertices.count];
        struct value value = output_value(run, outputs->numbers[port] - 1, from);
        if (value.present)
            column[row] = value;
    }
}

/* Whether linking could rightly have found that `replaced` always equals `kept`. */
static bool could_be_equal(const struct value *replaced, const struct value *kept, uint32_t rows)
{
    bool known = false;
    for (uint32_t row = 0; row < rows; row++) {
        float doubt = doubt_merge(replaced[row].doubt, kept[row].doubt);
        if (!doubt_allows(replaced[row].bits, doubt > 0 ? 2 * doubt : doubt, kept[row].bits))
            return false;
        known |= !doubt_is_total(replaced[row].doubt);
    }
    return known;
}

static bool is_free(const struct scene *scene, uint32_t input)
{
    const struct paired_stage *paired = scene->paired;
    const struct value *inputs = scene->inputs[FORM_SOURCE];
    size_t rows = scene->input_rows;
    if (!paired->kept[input] || !paired->needs_producer)
        return paired->kept[input];
    if (!paired->producer->outputs.numbers[paired->inputs.ports.items[input]])
        return true;
    for (uint32_t other = 0; other < paired->inputs.ports.count; other++) {
        if (!paired->kept[other] &&
            could_be_equal(&inputs[other * rows], &inputs[input * rows], rows))
            return false;
    }
    return true;
}

static uint32_t draw_input(const struct scene *scene, uint32_t port, uint32_t row,
                           const struct hint *hint)
{
    uint32_t drawn = draw(scene->trial->seed, mix(mix(scene->seed, port), row), hint, hint->uses);
    /* An interpolated vector is zero only if it is at all three corners. */
    uint32_t vertex = scene->paired->stage == STAGE_FRAGMENT ? 0 : row;
    return apply_shape(scene->trial->recipe, mix(mix(scene->seed, port / 4), vertex), hint->uses,
                       drawn);
}

void fill_inputs(struct scene *scene, const struct run *const produced[FORM_COUNT])
{
    const struct pairing *pairing = scene->trial->pairing;
    const struct paired_stage *paired = scene->paired;
    size_t rows = scene->input_rows, count = paired->inputs.ports.count;
    struct vertices vertices = find_vertices(pairing->arena, produced);
    scene->drawn = NEW_UNSET(pairing->arena, bool, count);
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        scene->inputs[form] = NEW_UNSET(pairing->arena, struct value, count * rows);
        for (uint32_t at = 0; paired->needs_producer && at < count; at++) {
            pass_on(scene, produced[form], vertices, paired->inputs.ports.items[at],
                    &scene->inputs[form][at * rows]);
        }
    }
    for (uint32_t at = 0; at < count; at++) {
        scene->drawn[at] = is_free(scene, at);
        if (!scene->drawn[at])
            continue;
        uint32_t port = paired->inputs.ports.items[at];
        const struct hint *hint = &pairing->usage->ports[paired->stage][port];
        const struct fixed_input *fixed = find_fixed_input(
            scene->trial->recipe, (struct origin){ORIGIN_PORT, paired->stage, port});
        for (uint32_t row = 0; row < rows; row++) {
            struct value value = {fixed ? fixed->bits : draw_input(scene, port, row, hint), 0,
                                  true};
            scene->inputs[FORM_SOURCE][at * rows + row] = value;
            scene->inputs[FORM_OPTIMISED][at * rows + row] = value;
        }
    }
}
