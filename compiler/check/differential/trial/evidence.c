/* Counts the values in which two runs are close or apart, and says when that is too little. */
#include "check/differential/trial/evidence.h"

/* A tie that two right forms round differently is rare among drawn values, but does occur. */
enum { CLOSE_FOR_EACH_UNEXPLAINED = 32 };

/* Small integers look like denormals, and negative ones like NaNs. */
static bool is_float(uint32_t bits)
{
    return is_finite_bits(bits) && ir_flush(bits) == bits;
}

static void widen_range(struct evidence *evidence, uint32_t bits)
{
    if (is_float(bits))
        evidence->range = MAX(evidence->range, fabsf(ir_as_float(bits)));
}

static bool is_close(const struct evidence *evidence, struct value expected, uint32_t actual)
{
    if (expected.bits == actual ||
        (expected.doubt <= 0 && doubt_allows(expected.bits, expected.doubt, actual)))
        return true;
    if (!is_float(expected.bits) || !is_float(actual))
        return false;
    float wanted = ir_as_float(expected.bits);
    return fabsf(wanted - ir_as_float(actual)) <=
           (fabsf(wanted) + MIN(evidence->range, 1) / 8) / 32;
}

static bool is_nan_or_infinity(uint32_t bits)
{
    return !is_finite_bits(bits) && !(bits & 0x3fffff);
}

static void count_value(struct evidence *evidence, struct value expected, struct value actual)
{
    expected.doubt = doubt_of_number(expected.bits, expected.doubt);
    bool close = actual.present && is_close(evidence, expected, actual.bits);
    if (expected.doubt < DOUBT_OPEN)
        ++*(close ? &evidence->close : &evidence->unexplained);
    else if (is_nan_or_infinity(expected.bits) && is_nan_or_infinity(actual.bits))
        evidence->not_finite++;
    else
        ++*(close ? &evidence->open_close : &evidence->open_apart);
}

static void gather_output(const struct run *expected, const struct run *actual, uint32_t output,
                          struct evidence *evidence)
{
    const struct scene *scene = expected->scene;
    size_t first = (size_t)output * scene->output_rows;
    for (uint32_t row = 0; row < scene->output_rows; row++)
        widen_range(evidence, expected->outputs[first + row].bits);
    for (uint32_t row = 0; row < scene->output_rows; row++) {
        struct value value = output_value(expected, output, row);
        if (value.present && value.doubt != DOUBT_UNDEFINED)
            count_value(evidence, value, actual->outputs[first + row]);
    }
}

/* The words of a buffer have different purposes, so those that agree do not speak for the rest. */
static void gather_memory(const struct run *expected, const struct run *actual,
                          struct evidence *evidence)
{
    struct evidence found = {.range = evidence->range};
    for (uint32_t resource = 0; resource < expected->world.program->resources.count; resource++) {
        if (!outlasts_run(expected, resource))
            continue;
        const struct watched_region *region = expected->watch.regions[resource];
        const uint32_t *wanted = expected->world.buffers[resource].words;
        const uint32_t *got = actual->world.buffers[resource].words;
        for (uint32_t word = 0; word < region->count; word++) {
            if (!region->words[word].written && wanted[word] == got[word])
                continue;
            struct value value = memory_value(expected, resource, word);
            widen_range(&found, value.bits);
            if (value.doubt != DOUBT_UNDEFINED)
                count_value(&found, value, (struct value){got[word], DOUBT_NONE, true});
        }
    }
    *(found.open_apart ? &evidence->open_close : &evidence->close) += found.close;
    evidence->unexplained += found.unexplained;
    evidence->open_close += found.open_close;
    evidence->open_apart += found.open_apart;
    evidence->not_finite += found.not_finite;
    evidence->range = found.range;
}

static void gather_fates(const struct run *expected, const struct run *actual,
                         struct evidence *evidence)
{
    for (uint32_t at = 0; at < expected->scene->invocation_count; at++) {
        struct fate wanted = expected->fates[at];
        bool same = same_fate(wanted, actual->fates[at]);
        if (wanted.doubt < DOUBT_OPEN)
            ++*(same ? &evidence->close : &evidence->unexplained);
        else
            ++*(same ? &evidence->open_close : &evidence->open_apart);
    }
}

static uint32_t count_unexplained(const struct paired_stage *paired,
                                  const struct evidence *evidence)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < evidence_count(paired); at++)
        count += evidence[at].unexplained;
    return count;
}

uint32_t gather_evidence(const struct run *expected, const struct run *actual,
                         struct evidence *evidence)
{
    const struct paired_stage *paired = expected->scene->paired;
    uint32_t outputs = paired->outputs.ports.count, before = count_unexplained(paired, evidence);
    for (uint32_t output = 0; output < outputs; output++) {
        if (paired->required[output])
            gather_output(expected, actual, output, &evidence[output]);
    }
    gather_memory(expected, actual, &evidence[outputs + EVIDENCE_OF_MEMORY]);
    gather_fates(expected, actual, &evidence[outputs + EVIDENCE_OF_FATES]);
    return count_unexplained(paired, evidence) - before;
}

static const char *lack_of(const struct evidence *evidence)
{
    if ((uint64_t)evidence->unexplained * CLOSE_FOR_EACH_UNEXPLAINED >
        evidence->close + evidence->open_close)
        return "differs widely, but within what rounding could explain";
    if (evidence->close)
        return NULL;
    if (evidence->open_apart)
        return "differs, but undefined behaviour, a NaN or a race leaves it open in every trial";
    return evidence->not_finite && !evidence->open_close ? "is NaN or infinite in every trial"
                                                         : NULL;
}

const char *find_lacking_evidence(const struct paired_stage *paired,
                                  const struct evidence *evidence, uint32_t *entry)
{
    for (*entry = 0; *entry < evidence_count(paired); ++*entry) {
        const char *lack = lack_of(&evidence[*entry]);
        if (lack)
            return lack;
    }
    return NULL;
}
