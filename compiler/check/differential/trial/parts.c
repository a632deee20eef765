/* Unpacks the error bounds of results. */
#include "check/differential/trial/parts.h"

static void add_parts(struct check_parts *parts, struct check_value expected,
                      struct check_value actual, struct word_part place)
{
    struct bounded_word wanted =
        packed_bound_extract((struct bounded_word){expected.bits, expected.bound}, place);
    if (packed_bound_has_parts(wanted.bound)) {
        struct word_part low = {place.offset, place.size == IR_32_BIT ? IR_16_BIT : IR_8_BIT};
        add_parts(parts, expected, actual, low);
        add_parts(parts, expected, actual,
                  (struct word_part){low.offset + ir_bits(low.size) / 8, low.size});
        return;
    }
    struct bounded_word got =
        packed_bound_extract((struct bounded_word){actual.bits, actual.bound}, place);
    parts->items[parts->count++] = (struct check_part){place.size,
                                                       place.offset,
                                                       wanted.bits,
                                                       got.bits,
                                                       error_bound_of_whole(wanted.bound),
                                                       error_bound_of_whole(got.bound),
                                                       actual.present};
}

/* Each array has the word, and the next if the bound is that of a double's low word. */
static void split(const struct check_value expected[2], const struct check_value actual[2],
                  struct check_parts *parts)
{
    struct check_part pair = {.size = IR_64_BIT,
                              .expected = expected[0].bits | (uint64_t)expected[1].bits << 32,
                              .actual = actual[0].bits | (uint64_t)actual[1].bits << 32,
                              .present = actual[0].present && actual[1].present};
    if (packed_bound_join_double(expected[0].bound, expected[1].bound, &pair.bound)) {
        if (!packed_bound_join_double(actual[0].bound, actual[1].bound, &pair.actual_bound)) {
            float worst =
                MAX(error_bound_of_whole(actual[0].bound), error_bound_of_whole(actual[1].bound));
            pair.actual_bound = error_bound_allows_any(worst) ? worst : ERROR_BOUND_NONE;
        }
        parts->items[parts->count++] = pair;
    } else if (!packed_bound_is_high_word(expected[0].bound)) {
        add_parts(parts, expected[0], actual[0], WHOLE_WORD);
    }
}

static inline void keep_whole(struct check_value expected, struct check_value actual,
                              struct check_parts *parts)
{
    parts->items[parts->count++] =
        (struct check_part){IR_32_BIT,      0,
                            expected.bits,  actual.bits,
                            expected.bound, error_bound_of_whole(actual.bound),
                            actual.present};
}

void check_output_parts(const struct check_run *expected, const struct check_run *actual,
                        uint32_t output, uint32_t row, struct check_parts *parts)
{
    const struct check_batch *batch = expected->batch;
    struct check_value wanted = check_output_value(expected, output, row);
    const struct check_value *got = &actual->outputs[(size_t)output * batch->output_rows + row];
    parts->count = 0;
    if (!wanted.present)
        return;
    if (!error_bound_is_packed(wanted.bound)) {
        keep_whole(wanted, *got, parts);
    } else if (output + 1 < batch->paired->outputs.indices.count &&
               batch->paired->required[output + 1]) {
        /* Outputs are in the order of their locations. */
        split((struct check_value[]){wanted, check_output_value(expected, output + 1, row)},
              (struct check_value[]){*got, got[batch->output_rows]}, parts);
    } else {
        split((struct check_value[2]){wanted}, (struct check_value[2]){*got}, parts);
    }
}

void check_memory_parts(const struct check_run *expected, const struct check_run *actual,
                        uint32_t word, struct check_parts *parts)
{
    struct check_value wanted = check_memory_value(expected, word),
                       got = check_memory_value(actual, word);
    parts->count = 0;
    if (!error_bound_is_packed(wanted.bound)) {
        keep_whole(wanted, got, parts);
        return;
    }
    /* A double is aligned, so it lies within a line. */
    split((struct check_value[]){wanted, check_memory_value(expected, word | 1)},
          (struct check_value[]){got, check_memory_value(actual, word | 1)}, parts);
}
