/* Compares pixels kept, vertices emitted, outputs and memory, each within its error bound. */
#include "check/differential/trial/compare.h"

#include <inttypes.h>

struct comparison {
    struct arena *arena;
    const struct check_batch *batch;
    const struct check_run *expected, *actual;
    bool of_binary;
    /* Invocations are interpreted in lockstep, so a lost barrier shows only as a new race. */
    bool has_new_race;
};

static const char *describe_values(const struct comparison *comparison, struct check_value expected,
                                   struct check_value actual)
{
    struct arena *arena = comparison->arena;
    const char *margin = expected.bound > 0 ? arena_format(arena, " +- %.3g", expected.bound) : "";
    return arena_format(arena, "expected %s%s, got %s", check_describe_bits(arena, expected.bits),
                        margin,
                        !actual.present                         ? "no value"
                        : actual.bound == ERROR_BOUND_UNDEFINED ? "an undefined value"
                        : actual.bound == ERROR_BOUND_OPEN && comparison->has_new_race
                            ? "the result of a race"
                            : check_describe_bits(arena, actual.bits));
}

/* Widens the expected value's bound by the actual value's own, unless the value must be exact. The
 * widening is capped, so that a badly conditioned rewrite is still wrong. Trials of extreme values
 * have no cap, since there any identity that cancels has a large error. */
static float shared_bound(const struct comparison *comparison, struct check_value expected,
                          struct check_value actual)
{
    if (error_bound_fixes_bits(expected.bound) || actual.bound <= 0 || !is_finite_bits(actual.bits))
        return expected.bound;
    const struct check_trial_spec *spec = comparison->batch->trial->spec;
    if (spec->shape == SHAPE_EXTREME ||
        (trial_style(spec->seed) == STYLE_EDGE && !error_bound_allows_any(actual.bound)))
        return MIN(fabsf(expected.bound) + actual.bound, ERROR_BOUND_UNKNOWN);
    float gross = (fabsf(ir_as_float(expected.bits)) + 1) / 1024;
    return error_bound_allows_any(actual.bound) ? expected.bound
                                                : fabsf(expected.bound) + MIN(actual.bound, gross);
}

static bool agree(const struct comparison *comparison, struct check_value expected,
                  struct check_value actual)
{
    if (error_bound_allows_any(error_bound_of_number(expected.bits, expected.bound)))
        return true;
    /* The simulator cannot see every way in which an undefined value is masked. */
    bool excused = comparison->of_binary && comparison->expected->result.met_undefined;
    if (!actual.present || (actual.bound == ERROR_BOUND_UNDEFINED && !excused))
        return false;
    if (actual.bound == ERROR_BOUND_OPEN && comparison->has_new_race)
        return false;
    return error_bound_allows(expected.bits, shared_bound(comparison, expected, actual),
                              actual.bits);
}

static const char *compare_outcomes(const struct comparison *comparison, uint32_t invocation)
{
    struct check_outcome expected = comparison->expected->outcomes[invocation];
    struct check_outcome actual = comparison->actual->outcomes[invocation];
    if (expected.bound != ERROR_BOUND_NONE || same_outcome(expected, actual))
        return NULL;
    if (comparison->batch->paired->stage == STAGE_FRAGMENT) {
        return arena_format(comparison->arena, "pixel %u: expected %s, got %s", invocation,
                            expected.count ? "kept" : "discarded",
                            actual.count ? "kept" : "discarded");
    }
    return arena_format(comparison->arena, "invocation %u: expected %u vertices, got %u%s",
                        invocation, expected.count, actual.count,
                        expected.count == actual.count ? " with other cuts or streams" : "");
}

static const char *describe_row(const struct comparison *comparison, uint32_t row, uint32_t each)
{
    enum stage stage = comparison->batch->paired->stage;
    if (stage == STAGE_GEOMETRY)
        return arena_format(comparison->arena, "vertex %u of invocation %u", row % each,
                            row / each);
    return arena_format(comparison->arena, "%s %u", stage == STAGE_FRAGMENT ? "pixel" : "vertex",
                        row);
}

static struct check_difference compare_output(const struct comparison *comparison, uint32_t output)
{
    const struct check_batch *batch = comparison->batch;
    const struct check_stage_pair *paired = batch->paired;
    uint32_t io_index = paired->outputs.indices.items[output];
    uint32_t each = batch->output_rows / batch->invocation_count;
    for (uint32_t row = 0; row < batch->output_rows; row++) {
        struct check_value expected = check_output_value(comparison->expected, output, row);
        struct check_value actual = comparison->actual->outputs[output * batch->output_rows + row];
        if (expected.present && !agree(comparison, expected, actual)) {
            return (struct check_difference){
                arena_format(comparison->arena, "%s of %s: %s",
                             interpreter_io_name(comparison->arena, paired->stage, true, io_index),
                             io_index >= FIRST_PATCH_IO_INDEX ? "the patch"
                                                              : describe_row(comparison, row, each),
                             describe_values(comparison, expected, actual)),
                row / each, io_index};
        }
    }
    return (struct check_difference){0};
}

static const char *describe_word(const struct comparison *comparison, uint32_t resource,
                                 uint32_t word)
{
    const struct check_trial *trial = comparison->batch->trial;
    const char *name = trial->pair->program->resources.items[resource].name ?: "";
    if (!trial->places[resource])
        return arena_format(comparison->arena, "byte %u of buffer %u %s", 4 * word, resource, name);
    const uint32_t *at = trial->places[resource][word / 4].at;
    return arena_format(comparison->arena, "texel (%d, %d, %d).%c of image %u %s", (int)at[0],
                        (int)at[1], (int)at[2], "xyzw"[word % 4], resource, name);
}

static const char *compare_memory(const struct comparison *comparison)
{
    const struct check_run *expected = comparison->expected, *actual = comparison->actual;
    const struct ir_program *program = expected->world.program;
    for (uint32_t resource = 0; resource < program->resources.count; resource++) {
        if (!check_outlasts_run(expected, resource))
            continue;
        const struct world_buffer *buffer = &expected->world.buffers[resource];
        const uint32_t *words = actual->world.buffers[resource].words;
        for (uint32_t word = 0; word < buffer->size / 4; word++) {
            float bound = comparison->of_binary
                              ? ERROR_BOUND_NONE
                              : interpreter_shadow_bound(&actual->shadow, resource, word);
            if (buffer->words[word] == words[word] &&
                !(comparison->has_new_race && bound == ERROR_BOUND_OPEN))
                continue;
            struct check_value wanted = check_memory_value(expected, resource, word);
            struct check_value got = {words[word], bound, true};
            if (!agree(comparison, wanted, got)) {
                return arena_format(comparison->arena, "%s: %s",
                                    describe_word(comparison, resource, word),
                                    describe_values(comparison, wanted, got));
            }
        }
    }
    return NULL;
}

/* Compares the counts of fences and volatile accesses, since losing one changes no bits when
 * invocations run in lockstep. The simulator does not count them. */
static const char *compare_ordering(const struct comparison *comparison)
{
    struct interpreter_result expected = comparison->expected->result,
                              actual = comparison->actual->result;
    if (comparison->of_binary || expected.unpredictable)
        return NULL;
    if (actual.fences < expected.fences)
        return "a write has lost the memory barrier after it";
    if (actual.volatile_accesses == expected.volatile_accesses)
        return NULL;
    return arena_format(comparison->arena, "expected %" PRIu64 " volatile accesses, got %" PRIu64,
                        expected.volatile_accesses, actual.volatile_accesses);
}

struct check_difference check_compare_runs(const struct check_run *expected,
                                           const struct check_run *actual)
{
    const struct check_batch *batch = expected->batch;
    const struct check_stage_pair *paired = batch->paired;
    struct comparison comparison = {
        batch->trial->pair->arena,
        batch,
        expected,
        actual,
        expected->form == actual->form,
        !expected->result.unpredictable &&
            interpreter_shadow_has_more_races(&actual->shadow, &expected->shadow)};
    for (uint32_t invocation = 0; invocation < batch->invocation_count; invocation++) {
        const char *text = compare_outcomes(&comparison, invocation);
        if (text)
            return (struct check_difference){text, invocation, DIFFERENCE_NO_IO_INDEX};
    }
    for (uint32_t output = 0; output < paired->outputs.indices.count; output++) {
        if (!paired->required[output])
            continue;
        struct check_difference difference = compare_output(&comparison, output);
        if (difference.text)
            return difference;
    }
    /* Between stages, a location that nothing reads does no harm. */
    if (actual->stray_io_index && paired->stage == STAGE_FRAGMENT) {
        return (struct check_difference){
            arena_format(comparison.arena, "%s: expected no value, got one",
                         interpreter_io_name(comparison.arena, paired->stage, true,
                                             actual->stray_io_index - 1)),
            0, DIFFERENCE_NO_IO_INDEX};
    }
    return (struct check_difference){compare_memory(&comparison) ?: compare_ordering(&comparison),
                                     0, DIFFERENCE_NO_IO_INDEX};
}
