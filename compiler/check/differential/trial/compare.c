/* Compares pixels kept, vertices emitted, outputs and memory, each within its error bound. */
#include "check/differential/trial/compare.h"

#include "check/differential/trial/parts.h"

#include <inttypes.h>

struct comparison {
    struct arena *arena;
    const struct check_batch *batch;
    const struct check_run *expected, *actual;
    bool of_binary;
    /* Invocations are interpreted in lockstep, so a lost barrier shows only as a new race. */
    bool has_new_race;
};

static const char *describe_values(const struct comparison *comparison,
                                   const struct check_part *part)
{
    struct arena *arena = comparison->arena;
    const char *margin = part->bound > 0 ? arena_format(arena, " +- %.3g", part->bound) : "";
    return arena_format(arena, "expected %s%s, got %s",
                        check_describe_bits(arena, part->size, part->expected), margin,
                        !part->present                                ? "no value"
                        : part->actual_bound == ERROR_BOUND_UNDEFINED ? "an undefined value"
                        : part->actual_bound == ERROR_BOUND_OPEN && comparison->has_new_race
                            ? "the result of a race"
                            : check_describe_bits(arena, part->size, part->actual));
}

/* Widens the expected value's bound by the actual value's own, unless the value must be exact. The
 * widening is capped, so that a badly conditioned rewrite is still wrong. Trials of extreme values
 * have no cap, since there any identity that cancels has a large error. */
static float shared_bound(const struct comparison *comparison, const struct check_part *part)
{
    if (error_bound_fixes_bits(part->bound) || part->actual_bound <= 0 ||
        !isfinite(float_value(part->size, part->actual)))
        return part->bound;
    const struct check_trial_spec *spec = comparison->batch->trial->spec;
    if (spec->shape == SHAPE_EXTREME ||
        (trial_style(spec->seed) == STYLE_EDGE && !error_bound_allows_any(part->actual_bound)))
        return MIN(fabsf(part->bound) + part->actual_bound, ERROR_BOUND_UNKNOWN);
    double gross = (fabs(float_value(part->size, part->expected)) + 1) / 1024;
    return error_bound_allows_any(part->actual_bound)
               ? part->bound
               : fabsf(part->bound) + (float)MIN(part->actual_bound, gross);
}

static bool agree(const struct comparison *comparison, const struct check_part *part)
{
    if (part->expected == part->actual && part->present && part->actual_bound < ERROR_BOUND_OPEN)
        return true;
    if (error_bound_allows_any(error_bound_of_number(expected_single(part), part->bound)))
        return true;
    /* The simulator cannot see every way in which an undefined value is masked. */
    bool excused = comparison->of_binary && comparison->expected->result.met_undefined;
    if (!part->present || (part->actual_bound == ERROR_BOUND_UNDEFINED && !excused))
        return false;
    if (part->actual_bound == ERROR_BOUND_OPEN && comparison->has_new_race)
        return false;
    return error_bound_allows(part->size, part->expected, shared_bound(comparison, part),
                              part->actual);
}

/* NULL if all agree. */
static const struct check_part *find_wrong_part(const struct comparison *comparison,
                                                const struct check_parts *parts)
{
    for (unsigned at = 0; at < parts->count; at++) {
        if (!agree(comparison, &parts->items[at]))
            return &parts->items[at];
    }
    return NULL;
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
        struct check_parts parts;
        check_output_parts(comparison->expected, comparison->actual, output, row, &parts);
        const struct check_part *wrong = find_wrong_part(comparison, &parts);
        if (wrong) {
            return (struct check_difference){
                arena_format(comparison->arena, "%s of %s: %s",
                             interpreter_io_name(comparison->arena, paired->stage, true, io_index),
                             io_index >= FIRST_PATCH_IO_INDEX ? "the patch"
                                                              : describe_row(comparison, row, each),
                             describe_values(comparison, wrong)),
                row / each, io_index};
        }
    }
    return (struct check_difference){0};
}

static const char *describe_word(const struct comparison *comparison, uint32_t word, unsigned byte)
{
    struct arena *arena = comparison->arena;
    const struct check_trial *trial = comparison->batch->trial;
    const struct check_line *line = &trial->memory->lines[word / LINE_WORDS];
    const uint32_t *at = line->at;
    uint32_t offset = at[0] + 4 * (word % LINE_WORDS) + byte;
    if (line->descriptor == WORLD_GLOBAL)
        return arena_format(arena, "address 0x%x%08x", at[1], offset);
    uint32_t index = world_resource(line->descriptor);
    const struct ir_resource *resource = &trial->pair->program->resources.items[index];
    const char *name = resource->name ?: "";
    if (resource->bindless)
        name = arena_format(arena, "%s[%u]", name, world_element(line->descriptor));
    if (resource->kind != IR_RESOURCE_IMAGE)
        return arena_format(arena, "byte %u of buffer %u %s", offset, index, name);
    return arena_format(arena, "texel (%d, %d, %d).%c of image %u %s", (int)at[0], (int)at[1],
                        (int)at[2], "xyzw"[word % LINE_WORDS], index, name);
}

static const char *compare_memory(const struct comparison *comparison)
{
    const struct check_run *expected = comparison->expected, *actual = comparison->actual;
    for (uint32_t word = 0; word < touched_words(expected, actual); word++) {
        /* The low word of a double answers for the high one. */
        bool same = check_word_after(expected, word) == check_word_after(actual, word) &&
                    check_word_after(expected, word | 1) == check_word_after(actual, word | 1);
        if ((same && !comparison->has_new_race) || !check_outlasts_run(expected, word))
            continue;
        struct check_parts parts;
        check_memory_parts(expected, actual, word, &parts);
        const struct check_part *wrong = find_wrong_part(comparison, &parts);
        if (wrong) {
            return arena_format(comparison->arena, "%s: %s",
                                describe_word(comparison, word, wrong->offset),
                                describe_values(comparison, wrong));
        }
    }
    return NULL;
}

/* Compares the counts of fences, of volatile accesses and of writes outside an interlock, since
 * losing one changes no bits when invocations run in lockstep. The simulator does not count them.
 */
static const char *compare_ordering(const struct comparison *comparison)
{
    struct interpreter_result expected = comparison->expected->result,
                              actual = comparison->actual->result;
    if (comparison->of_binary || expected.unpredictable)
        return NULL;
    if (actual.fences < expected.fences)
        return "a write has lost the memory barrier after it";
    if (actual.unlocked_writes > expected.unlocked_writes && expected.has_interlock)
        return "a write has left the critical section of an interlock";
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
