/* Compares pixels kept, vertices emitted, outputs and memory, each within its doubt. */
#include "check/differential/trial/compare.h"

#include <inttypes.h>

struct comparison {
    struct arena *arena;
    const struct scene *scene;
    const struct run *expected, *actual;
    bool of_binary;
    /* The interpreter's invocations go in step, so a lost barrier changes no bits. */
    bool has_new_race;
};

static const char *describe_values(const struct comparison *comparison, struct value expected,
                                   struct value actual)
{
    struct arena *arena = comparison->arena;
    const char *margin = expected.doubt > 0 ? arena_format(arena, " +- %.3g", expected.doubt) : "";
    return arena_format(arena, "expected %s%s, got %s", describe_bits(arena, expected.bits), margin,
                        !actual.present                   ? "no value"
                        : actual.doubt == DOUBT_UNDEFINED ? "an undefined value"
                        : actual.doubt == DOUBT_OPEN && comparison->has_new_race
                            ? "the result of a race"
                            : describe_bits(arena, actual.bits));
}

/* Widens a doubt by the other side's rounding, unless the value is exact, and short of a gross
 * error. Where magnitudes lie far apart any identity that cancels has one, so there it is free. */
static float shared_doubt(const struct comparison *comparison, struct value expected,
                          struct value actual)
{
    if (doubt_is_firm(expected.doubt) || actual.doubt <= 0 || !is_finite_bits(actual.bits))
        return expected.doubt;
    const struct recipe *recipe = comparison->scene->trial->recipe;
    if (recipe->shape == SHAPE_EXTREME ||
        (trial_style(recipe->seed) == STYLE_EDGE && !doubt_is_total(actual.doubt)))
        return MIN(fabsf(expected.doubt) + actual.doubt, DOUBT_UNKNOWN);
    float gross = (fabsf(ir_as_float(expected.bits)) + 1) / 1024;
    return doubt_is_total(actual.doubt) ? expected.doubt
                                        : fabsf(expected.doubt) + MIN(actual.doubt, gross);
}

static bool agree(const struct comparison *comparison, struct value expected, struct value actual)
{
    if (doubt_is_total(doubt_of_number(expected.bits, expected.doubt)))
        return true;
    /* The simulator cannot see every way in which an undefined value is masked. */
    bool excused = comparison->of_binary && comparison->expected->result.met_undefined;
    if (!actual.present || (actual.doubt == DOUBT_UNDEFINED && !excused))
        return false;
    if (actual.doubt == DOUBT_OPEN && comparison->has_new_race)
        return false;
    return doubt_allows(expected.bits, shared_doubt(comparison, expected, actual), actual.bits);
}

static const char *compare_fates(const struct comparison *comparison, uint32_t invocation)
{
    struct fate expected = comparison->expected->fates[invocation];
    struct fate actual = comparison->actual->fates[invocation];
    if (expected.doubt != DOUBT_NONE || same_fate(expected, actual))
        return NULL;
    if (comparison->scene->paired->stage == STAGE_FRAGMENT) {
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
    enum stage stage = comparison->scene->paired->stage;
    if (stage == STAGE_GEOMETRY)
        return arena_format(comparison->arena, "vertex %u of invocation %u", row % each,
                            row / each);
    return arena_format(comparison->arena, "%s %u", stage == STAGE_FRAGMENT ? "pixel" : "vertex",
                        row);
}

static struct difference compare_output(const struct comparison *comparison, uint32_t output)
{
    const struct scene *scene = comparison->scene;
    const struct paired_stage *paired = scene->paired;
    uint32_t port = paired->outputs.ports.items[output];
    uint32_t each = scene->output_rows / scene->invocation_count;
    for (uint32_t row = 0; row < scene->output_rows; row++) {
        struct value expected = output_value(comparison->expected, output, row);
        struct value actual = comparison->actual->outputs[output * scene->output_rows + row];
        if (expected.present && !agree(comparison, expected, actual)) {
            return (struct difference){
                arena_format(comparison->arena, "%s of %s: %s",
                             port_name(comparison->arena, paired->stage, true, port),
                             port >= FIRST_PATCH_PORT ? "the patch"
                                                      : describe_row(comparison, row, each),
                             describe_values(comparison, expected, actual)),
                row / each, port};
        }
    }
    return (struct difference){0};
}

static const char *describe_word(const struct comparison *comparison, uint32_t resource,
                                 uint32_t word)
{
    const struct trial *trial = comparison->scene->trial;
    const char *name = trial->pairing->program->resources.items[resource].name ?: "";
    if (!trial->places[resource])
        return arena_format(comparison->arena, "byte %u of buffer %u %s", 4 * word, resource, name);
    const uint32_t *at = trial->places[resource][word / 4].at;
    return arena_format(comparison->arena, "texel (%d, %d, %d).%c of image %u %s", (int)at[0],
                        (int)at[1], (int)at[2], "xyzw"[word % 4], resource, name);
}

static const char *compare_memory(const struct comparison *comparison)
{
    const struct run *expected = comparison->expected, *actual = comparison->actual;
    const struct ir_program *program = expected->world.program;
    for (uint32_t resource = 0; resource < program->resources.count; resource++) {
        if (!outlasts_run(expected, resource))
            continue;
        const struct world_buffer *buffer = &expected->world.buffers[resource];
        const uint32_t *words = actual->world.buffers[resource].words;
        for (uint32_t word = 0; word < buffer->size / 4; word++) {
            float doubt =
                comparison->of_binary ? DOUBT_NONE : watch_result(&actual->watch, resource, word);
            if (buffer->words[word] == words[word] &&
                !(comparison->has_new_race && doubt == DOUBT_OPEN))
                continue;
            struct value wanted = memory_value(expected, resource, word);
            struct value got = {words[word], doubt, true};
            if (!agree(comparison, wanted, got)) {
                return arena_format(comparison->arena, "%s: %s",
                                    describe_word(comparison, resource, word),
                                    describe_values(comparison, wanted, got));
            }
        }
    }
    return NULL;
}

/* Invocations go in step here, so these change no bits. The simulator does not count them. */
static const char *compare_ordering(const struct comparison *comparison)
{
    struct interpreter_result expected = comparison->expected->result,
                              actual = comparison->actual->result;
    if (comparison->of_binary || expected.strayed)
        return NULL;
    if (actual.fences < expected.fences)
        return "a write has lost the memory barrier after it";
    if (actual.volatile_accesses == expected.volatile_accesses)
        return NULL;
    return arena_format(comparison->arena, "expected %" PRIu64 " volatile accesses, got %" PRIu64,
                        expected.volatile_accesses, actual.volatile_accesses);
}

struct difference compare_runs(const struct run *expected, const struct run *actual)
{
    const struct scene *scene = expected->scene;
    const struct paired_stage *paired = scene->paired;
    struct comparison comparison = {scene->trial->pairing->arena,
                                    scene,
                                    expected,
                                    actual,
                                    expected->form == actual->form,
                                    !expected->result.strayed &&
                                        watch_has_more_races(&actual->watch, &expected->watch)};
    for (uint32_t invocation = 0; invocation < scene->invocation_count; invocation++) {
        const char *text = compare_fates(&comparison, invocation);
        if (text)
            return (struct difference){text, invocation, DIFFERENCE_NO_PORT};
    }
    for (uint32_t output = 0; output < paired->outputs.ports.count; output++) {
        if (!paired->required[output])
            continue;
        struct difference difference = compare_output(&comparison, output);
        if (difference.text)
            return difference;
    }
    /* Between stages, a location that nothing reads does no harm. */
    if (actual->stray_port && paired->stage == STAGE_FRAGMENT) {
        return (struct difference){
            arena_format(comparison.arena, "%s: expected no value, got one",
                         port_name(comparison.arena, paired->stage, true, actual->stray_port - 1)),
            0, DIFFERENCE_NO_PORT};
    }
    return (struct difference){compare_memory(&comparison) ?: compare_ordering(&comparison), 0,
                               DIFFERENCE_NO_PORT};
}
