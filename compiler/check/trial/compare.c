/* Compares pixels kept, vertices emitted, outputs and memory, each within its doubt. */
#include "check/trial/compare.h"

struct comparison {
    struct arena *arena;
    const struct scene *scene;
    const struct run *expected, *actual;
    bool of_binary;
    /* The interpreter's invocations go in step, so a lost barrier changes no bits. */
    bool has_new_race;
};

static void note(uint8_t *evidence, enum evidence found)
{
    *evidence = MAX(*evidence, found);
}

/* A doubt that still tells a right value from most wrong ones. */
static bool is_narrow(struct value value)
{
    return value.doubt <= 0 || (!doubt_is_total(value.doubt) &&
                                value.doubt < (fabsf(ir_as_float(value.bits)) + 0.125f) / 32);
}

static const char *describe_values(const struct comparison *comparison, struct value expected,
                                   struct value actual)
{
    struct arena *arena = comparison->arena;
    const char *margin = expected.doubt > 0 ? arena_format(arena, " +- %.3g", expected.doubt) : "";
    return arena_format(arena, "expected %s%s, got %s", describe_bits(arena, expected.bits), margin,
                        !actual.present                   ? "no value"
                        : actual.doubt == DOUBT_UNDEFINED ? "an undefined value"
                        : actual.doubt == DOUBT_UNKNOWN && comparison->has_new_race
                            ? "the result of a race"
                            : describe_bits(arena, actual.bits));
}

/* Widens a doubt by the other side's rounding, unless the value is exact or that is gross. */
static float shared_doubt(struct value expected, struct value actual)
{
    bool firm = expected.doubt == DOUBT_NONE || expected.doubt == DOUBT_FLOAT;
    if (firm || actual.doubt <= 0 || actual.doubt > (fabsf(ir_as_float(expected.bits)) + 1) / 1024)
        return expected.doubt;
    return fabsf(expected.doubt) + actual.doubt;
}

static bool agree(const struct comparison *comparison, struct value expected, struct value actual,
                  uint8_t *evidence)
{
    if (expected.doubt == DOUBT_UNDEFINED)
        return true;
    bool same = actual.present && doubt_allows(expected.bits, DOUBT_FLOAT, actual.bits);
    note(evidence, same || is_narrow(expected) ? EVIDENCE_FOUND : EVIDENCE_LACKING);
    if (expected.doubt == DOUBT_UNKNOWN)
        return true;
    /* The simulator cannot see every way in which an undefined value is masked. */
    bool excused = comparison->of_binary && comparison->expected->result.met_undefined;
    if (!actual.present || (actual.doubt == DOUBT_UNDEFINED && !excused))
        return false;
    if (actual.doubt == DOUBT_UNKNOWN && comparison->has_new_race)
        return false;
    return doubt_allows(expected.bits, shared_doubt(expected, actual), actual.bits);
}

static const char *compare_fates(const struct comparison *comparison, uint32_t invocation)
{
    struct fate expected = comparison->expected->fates[invocation];
    struct fate actual = comparison->actual->fates[invocation];
    if (expected.lost || (expected.count == actual.count && expected.control == actual.control))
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

static struct difference compare_output(const struct comparison *comparison, uint32_t output,
                                        uint8_t *evidence)
{
    const struct scene *scene = comparison->scene;
    const struct paired_stage *paired = scene->paired;
    uint32_t port = paired->outputs.ports.items[output];
    uint32_t each = scene->output_rows / scene->invocation_count;
    for (uint32_t row = 0; row < scene->output_rows; row++) {
        struct value expected = comparison->expected->outputs[output * scene->output_rows + row];
        struct value actual = comparison->actual->outputs[output * scene->output_rows + row];
        if (!expected.present)
            continue;
        if (comparison->expected->fates[row / each].lost && expected.doubt != DOUBT_UNDEFINED)
            expected.doubt = DOUBT_UNKNOWN;
        if (!agree(comparison, expected, actual, evidence)) {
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

static const char *compare_memory(const struct comparison *comparison, uint8_t *evidence)
{
    const struct run *expected = comparison->expected, *actual = comparison->actual;
    const struct ir_program *program = expected->world.program;
    bool told = true;
    for (uint32_t resource = 0; resource < program->resources.count; resource++) {
        /* Shared memory ends with its workgroup. */
        if (!expected->watch.regions[resource] ||
            program->resources.items[resource].kind == IR_RESOURCE_SHARED)
            continue;
        const struct world_buffer *buffer = &expected->world.buffers[resource];
        const uint32_t *words = actual->world.buffers[resource].words;
        for (uint32_t word = 0; word < buffer->size / 4; word++) {
            float doubt =
                comparison->of_binary ? DOUBT_NONE : watch_result(&actual->watch, resource, word);
            if (buffer->words[word] == words[word] &&
                !(comparison->has_new_race && doubt == DOUBT_UNKNOWN))
                continue;
            struct value wanted = {buffer->words[word],
                                   watch_result(&expected->watch, resource, word), true};
            struct value got = {words[word], doubt, true};
            uint8_t found = EVIDENCE_NOT_NEEDED;
            if (!agree(comparison, wanted, got, &found)) {
                return arena_format(comparison->arena, "%s: %s",
                                    describe_word(comparison, resource, word),
                                    describe_values(comparison, wanted, got));
            }
            told &= found != EVIDENCE_LACKING;
        }
    }
    note(evidence, told ? EVIDENCE_FOUND : EVIDENCE_LACKING);
    return NULL;
}

struct difference compare_runs(const struct run *expected, const struct run *actual,
                               uint8_t *evidence)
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
        struct difference difference = compare_output(&comparison, output, &evidence[output]);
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
    return (struct difference){compare_memory(&comparison, &evidence[paired->outputs.ports.count]),
                               0, DIFFERENCE_NO_PORT};
}
