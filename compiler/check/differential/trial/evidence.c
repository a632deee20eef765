/* Counts the values in which two runs are close or apart, and says when that is too little. */
#include "check/differential/trial/evidence.h"

#include "check/differential/trial/parts.h"

/* A tie that two right forms round differently is rare among drawn values, but does occur. */
enum { CLOSE_FOR_EACH_UNEXPLAINED = 32, CLOSE_FOR_EACH_VAGUE = 4 };

/* Small integers look like denormals, and negative ones like NaNs. */
static bool is_float(enum ir_bit_size size, uint64_t bits)
{
    if (size != IR_32_BIT)
        return size != IR_8_BIT && isfinite(float_value(size, bits));
    return is_finite_bits((uint32_t)bits) && ir_flush((uint32_t)bits) == bits;
}

static void widen_range(struct check_evidence *evidence, enum ir_bit_size size, uint64_t bits)
{
    if (is_float(size, bits))
        evidence->range = MAX(evidence->range, (float)MIN(fabs(float_value(size, bits)), FLT_MAX));
}

/* What a difference or a bound is measured against. */
static double scale_of(const struct check_evidence *evidence, const struct check_part *part)
{
    return fabs(float_value(part->size, part->expected)) + MIN(evidence->range, 1) / 8;
}

static bool is_close(const struct check_evidence *evidence, const struct check_part *part)
{
    if (part->expected == part->actual ||
        (part->bound <= 0 &&
         error_bound_allows(part->size, part->expected, part->bound, part->actual)))
        return true;
    if (!is_float(part->size, part->expected) || !is_float(part->size, part->actual))
        return false;
    return fabs(float_value(part->size, part->expected) - float_value(part->size, part->actual)) <=
           scale_of(evidence, part) / 32;
}

static bool is_vague(const struct check_evidence *evidence, const struct check_part *part)
{
    if (error_bound_allows_any(part->bound))
        return true;
    return part->bound > 0x1p-8f && part->bound > scale_of(evidence, part) / 16;
}

static bool is_nan_or_infinity(enum ir_bit_size size, uint64_t bits)
{
    if (size != IR_32_BIT)
        return size != IR_8_BIT && !is_float(size, bits);
    return !is_finite_bits((uint32_t)bits) && !(bits & 0x3fffff);
}

/* An open bound does not tell an integer from a float, but the other run's does. Two integers are
 * not close for being so as floats. */
static bool is_other_integer(const struct check_part *part)
{
    return part->size == IR_32_BIT && part->actual_bound == ERROR_BOUND_NONE &&
           part->expected != part->actual;
}

static void count_parts(struct check_evidence *evidence, struct check_parts *parts)
{
    for (struct check_part *part = parts->items; part < parts->items + parts->count; part++) {
        if (part->bound == ERROR_BOUND_UNDEFINED)
            continue;
        widen_range(evidence, part->size, part->expected);
        part->bound = error_bound_of_number(expected_single(part), part->bound);
        bool close = part->present && is_close(evidence, part);
        evidence->vague += close && part->bound < ERROR_BOUND_OPEN && is_vague(evidence, part);
        if (part->bound < ERROR_BOUND_OPEN)
            ++*(close ? &evidence->close : &evidence->unexplained);
        else if (is_nan_or_infinity(part->size, part->expected) &&
                 is_nan_or_infinity(part->size, part->actual))
            evidence->not_finite++;
        else
            ++*(close && !is_other_integer(part) ? &evidence->open_close : &evidence->open_apart);
    }
}

static void gather_output(const struct check_run *expected, const struct check_run *actual,
                          uint32_t output, struct check_evidence *evidence)
{
    const struct check_batch *batch = expected->batch;
    size_t first = (size_t)output * batch->output_rows;
    for (uint32_t row = 0; row < batch->output_rows; row++)
        widen_range(evidence, IR_32_BIT, expected->outputs[first + row].bits);
    for (uint32_t row = 0; row < batch->output_rows; row++) {
        struct check_parts parts;
        check_output_parts(expected, actual, output, row, &parts);
        count_parts(evidence, &parts);
    }
}

/* Leaves out the parts that neither run has written. */
static void keep_written(struct check_parts *parts, unsigned written)
{
    unsigned kept = 0;
    for (const struct check_part *part = parts->items; part < parts->items + parts->count; part++) {
        if (written >> part->offset & ((1u << ir_bits(part->size) / 8) - 1) ||
            part->expected != part->actual)
            parts->items[kept++] = *part;
    }
    parts->count = kept;
}

/* The words of a buffer have different purposes, so those that agree do not speak for the rest. */
static void gather_memory(const struct check_run *expected, const struct check_run *actual,
                          struct check_evidence *evidence)
{
    struct check_evidence found = {.range = evidence->range};
    for (uint32_t word = 0; word < touched_words(expected, actual); word++) {
        unsigned written =
            interpreter_shadow_written(&expected->shadow, expected->shadow.first_of_memory + word);
        if ((!written && check_word_after(expected, word) == check_word_after(actual, word)) ||
            !check_outlasts_run(expected, word))
            continue;
        struct check_parts parts;
        check_memory_parts(expected, actual, word, &parts);
        evidence->is_written = true;
        keep_written(&parts, written);
        count_parts(&found, &parts);
    }
    *(found.open_apart ? &evidence->open_close : &evidence->close) += found.close;
    evidence->vague += found.open_apart ? 0 : found.vague;
    evidence->unexplained += found.unexplained;
    evidence->open_close += found.open_close;
    evidence->open_apart += found.open_apart;
    evidence->not_finite += found.not_finite;
    evidence->range = found.range;
}

static void gather_outcomes(const struct check_run *expected, const struct check_run *actual,
                            struct check_evidence *evidence)
{
    for (uint32_t at = 0; at < expected->batch->invocation_count; at++) {
        struct check_outcome wanted = expected->outcomes[at];
        bool same = same_outcome(wanted, actual->outcomes[at]);
        evidence->vague += same && wanted.bound == ERROR_BOUND_UNKNOWN;
        if (wanted.bound < ERROR_BOUND_OPEN)
            ++*(same ? &evidence->close : &evidence->unexplained);
        else
            ++*(same ? &evidence->open_close : &evidence->open_apart);
    }
}

static uint32_t count_unexplained(const struct check_stage_pair *paired,
                                  const struct check_evidence *evidence)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < evidence_count(paired); at++)
        count += evidence[at].unexplained;
    return count;
}

static bool is_often_vague(const struct check_evidence *evidence)
{
    return evidence->vague > evidence->close / CLOSE_FOR_EACH_VAGUE;
}

bool check_gather_evidence(const struct check_run *expected, const struct check_run *actual,
                           struct check_evidence *evidence)
{
    const struct check_stage_pair *paired = expected->batch->paired;
    uint32_t outputs = paired->outputs.indices.count, before = count_unexplained(paired, evidence);
    for (uint32_t output = 0; output < outputs; output++) {
        if (paired->required[output])
            gather_output(expected, actual, output, &evidence[output]);
    }
    gather_memory(expected, actual, &evidence[outputs + EVIDENCE_OF_MEMORY]);
    gather_outcomes(expected, actual, &evidence[outputs + EVIDENCE_OF_OUTCOMES]);
    for (uint32_t at = 0; at < evidence_count(paired); at++) {
        if (is_often_vague(&evidence[at]))
            return true;
    }
    return count_unexplained(paired, evidence) > before;
}

void check_gather_nan_tests(const struct check_run *expected, const struct check_run *actual,
                            struct check_evidence *evidence)
{
    uint32_t count = evidence_count(expected->batch->paired);
    struct check_evidence *found =
        NEW_ARRAY(expected->batch->trial->pair->arena, struct check_evidence, count);
    check_gather_evidence(expected, actual, found);
    for (uint32_t at = 0; at < count; at++)
        evidence[at].lost_nan_test |= found[at].open_apart != 0;
}

static const char *lack_of(const struct check_evidence *evidence)
{
    if ((uint64_t)evidence->unexplained * CLOSE_FOR_EACH_UNEXPLAINED >
        evidence->close + evidence->open_close)
        return "differs widely, but within what rounding could explain";
    if (evidence->lost_nan_test)
        return "differs where the shader tests for a NaN that undefined behaviour made";
    if (evidence->close)
        return NULL;
    if (evidence->open_apart)
        return "differs, but undefined behaviour, a NaN or a race leaves it open in every trial";
    return evidence->not_finite && !evidence->open_close ? "is NaN or infinite in every trial"
                                                         : NULL;
}

const char *check_find_lacking_evidence(const struct check_stage_pair *paired,
                                        const struct check_evidence *evidence, uint32_t *entry)
{
    for (*entry = 0; *entry < evidence_count(paired); ++*entry) {
        const char *lack = lack_of(&evidence[*entry]);
        if (lack)
            return lack;
    }
    /* `step(0.99, hash)` agrees with the constant 0 nearly everywhere, and that shows nothing. */
    for (*entry = 0; *entry < evidence_count(paired); ++*entry) {
        if (is_often_vague(&evidence[*entry]))
            return "is often decided by rounding, and the two forms do not round alike";
    }
    return NULL;
}
