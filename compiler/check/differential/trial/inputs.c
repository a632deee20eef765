/* Fills a batch's inputs.
 *
 * Linking may replace an input by a constant, a uniform or another input. An input that it has
 * touched therefore takes, in each form, what that form of the stage before produced. All others
 * are drawn afresh, which reaches far more branches and adds no error. */
#include "check/differential/trial/trial.h"

/* The producer's rows that hold a whole vertex in both forms. */
struct vertices {
    uint32_t *rows, count;
};

static struct vertices find_vertices(struct arena *arena,
                                     const struct check_run *const produced[FORM_COUNT])
{
    if (!produced[FORM_SOURCE] || !produced[FORM_OPTIMISED])
        return (struct vertices){0};
    const struct check_batch *batch = produced[FORM_SOURCE]->batch;
    struct vertices vertices = {NEW_UNSET(arena, uint32_t, batch->output_rows), 0};
    uint32_t each = batch->output_rows / batch->invocation_count;
    for (uint32_t row = 0; row < batch->output_rows; row++) {
        const struct check_outcome *outcome = &produced[FORM_SOURCE]->outcomes[row / each];
        if (batch->paired->stage != STAGE_GEOMETRY ||
            (outcome->bound == ERROR_BOUND_NONE && row % each < outcome->count))
            vertices.rows[vertices.count++] = row;
    }
    return vertices;
}

static void pass_on(const struct check_batch *batch, const struct check_run *run,
                    struct vertices vertices, uint32_t io_index, struct check_value *column)
{
    const struct interpreter_io_list *outputs = &batch->paired->producer->outputs;
    bool colour = io_index / 4 == IR_SLOT_COLOR || io_index / 4 == IR_SLOT_SECONDARY_COLOR;
    if (colour && batch->back_facing && outputs->numbers[io_index + 4])
        io_index += 4;
    for (uint32_t row = 0; row < batch->input_rows; row++) {
        column[row] = (struct check_value){0, ERROR_BOUND_UNDEFINED, true};
        if (!vertices.count || !outputs->numbers[io_index])
            continue;
        uint32_t from = io_index >= FIRST_PATCH_IO_INDEX ? 0 : vertices.rows[row % vertices.count];
        struct check_value value = check_output_value(run, outputs->numbers[io_index] - 1, from);
        if (value.present)
            column[row] = value;
    }
}

/* Whether linking could rightly have found that `replaced` always equals `kept`. */
static bool could_be_equal(const struct check_value *replaced, const struct check_value *kept,
                           uint32_t rows)
{
    bool known = false;
    for (uint32_t row = 0; row < rows; row++) {
        float bound = error_bound_merge(replaced[row].bound, kept[row].bound);
        if (!error_bound_allows(IR_32_BIT, replaced[row].bits, bound > 0 ? 2 * bound : bound,
                                kept[row].bits))
            return false;
        known |= error_bound_is_packed(replaced[row].bound) ||
                 !error_bound_allows_any(replaced[row].bound);
    }
    return known;
}

static bool is_free(const struct check_batch *batch, uint32_t input)
{
    const struct check_stage_pair *paired = batch->paired;
    const struct check_value *inputs = batch->inputs[FORM_SOURCE];
    size_t rows = batch->input_rows;
    if (!paired->kept[input] || !paired->needs_producer)
        return paired->kept[input];
    if (!paired->producer->outputs.numbers[paired->inputs.indices.items[input]])
        return true;
    for (uint32_t other = 0; other < paired->inputs.indices.count; other++) {
        if (!paired->kept[other] &&
            could_be_equal(&inputs[other * rows], &inputs[input * rows], rows))
            return false;
    }
    return true;
}

static uint32_t draw_input(const struct check_batch *batch, uint32_t io_index, uint32_t row,
                           const struct check_hint *hint)
{
    uint32_t drawn =
        check_draw(batch->trial->seed, mix(mix(batch->seed, io_index), row), hint, hint->uses);
    /* An interpolated vector is zero only if it is at all three corners. */
    uint32_t vertex = batch->paired->stage == STAGE_FRAGMENT ? 0 : row;
    return check_apply_shape(batch->trial->spec, mix(mix(batch->seed, io_index / 4), vertex),
                             hint->uses, drawn);
}

void check_fill_inputs(struct check_batch *batch,
                       const struct check_run *const produced[FORM_COUNT])
{
    const struct check_program_pair *pair = batch->trial->pair;
    const struct check_stage_pair *paired = batch->paired;
    size_t rows = batch->input_rows, count = paired->inputs.indices.count;
    struct vertices vertices = find_vertices(pair->arena, produced);
    batch->drawn = NEW_UNSET(pair->arena, bool, count);
    for (unsigned form = 0; form < FORM_COUNT; form++) {
        batch->inputs[form] = NEW_UNSET(pair->arena, struct check_value, count * rows);
        for (uint32_t at = 0; paired->needs_producer && at < count; at++) {
            pass_on(batch, produced[form], vertices, paired->inputs.indices.items[at],
                    &batch->inputs[form][at * rows]);
        }
    }
    for (uint32_t at = 0; at < count; at++) {
        batch->drawn[at] = is_free(batch, at);
        if (!batch->drawn[at])
            continue;
        uint32_t io_index = paired->inputs.indices.items[at];
        const struct check_hint *hint = &pair->analysis->inputs[paired->stage][io_index];
        const struct check_fixed_input *fixed = find_fixed_input(
            batch->trial->spec, origin_at(ORIGIN_IO_INDEX, paired->stage, io_index));
        for (uint32_t row = 0; row < rows; row++) {
            struct check_value value = {
                fixed ? (uint32_t)fixed->bits : draw_input(batch, io_index, row, hint), 0, true};
            batch->inputs[FORM_SOURCE][at * rows + row] = value;
            batch->inputs[FORM_OPTIMISED][at * rows + row] = value;
        }
    }
}
