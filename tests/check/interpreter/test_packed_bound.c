/* A bound must survive packing, and say which bytes an operation may spoil. */
#include "check/differential/trial/draw.h"
#include "check/interpreter/packed_bound.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const float bounds[] = {
    ERROR_BOUND_NONE,    ERROR_BOUND_FLOAT, ERROR_BOUND_NUMBER,   -0.003f, 1e-7f, 0.37f, 900,
    ERROR_BOUND_UNKNOWN, ERROR_BOUND_OPEN,  ERROR_BOUND_UNDEFINED};

static void halves_keep_their_bounds_but_for_rounding_up(void **state)
{
    (void)state;
    for (size_t pair = 0; pair < ARRAY_LENGTH(bounds) * ARRAY_LENGTH(bounds); pair++) {
        const float own[2] = {bounds[pair % ARRAY_LENGTH(bounds)],
                              bounds[pair / ARRAY_LENGTH(bounds)]};
        struct bounded_word word = {0};
        for (unsigned which = 0; which < 2; which++) {
            word = packed_bound_insert(word, (struct word_part){2 * which, IR_16_BIT},
                                       (struct bounded_word){0x3c00 + which, own[which]});
        }
        for (unsigned which = 0; which < 2; which++) {
            struct bounded_word half =
                packed_bound_extract(word, (struct word_part){2 * which, IR_16_BIT});
            assert_int_equal(half.bits, 0x3c00 + which);
            double ratio = half.bound == own[which] ? 1 : (double)half.bound / own[which];
            assert_true(ratio >= 1 && ratio <= 1.125);
        }
    }
}

static struct bounded_word with_open_bytes(uint32_t bits, unsigned bytes, uint32_t *mask)
{
    struct bounded_word word = {bits, ERROR_BOUND_NONE};
    *mask = 0;
    for (unsigned byte = 0; byte < 4; byte++) {
        struct word_part part = {byte, IR_8_BIT};
        if (bytes >> byte & 1) {
            word = packed_bound_insert(
                word, part, (struct bounded_word){word_part_bits(bits, part), ERROR_BOUND_OPEN});
            *mask |= 0xffu << 8 * byte;
        }
    }
    return word;
}

static void a_byte_with_no_error_depends_on_no_open_byte(void **state)
{
    (void)state;
    static const uint8_t ops[] = {IR_IAND,       IR_IOR,         IR_ISHL, IR_ISHR,
                                  IR_USHR,       IR_UBFE,        IR_IBFE, IR_EXTRACT_I8,
                                  IR_EXTRACT_U8, IR_EXTRACT_I16, IR_IADD};
    unsigned partly_known = 0;
    for (uint64_t round = 0; round < 20000; round++) {
        uint64_t random = mix(round, 0), other = mix(random, 1);
        unsigned op = ops[round % ARRAY_LENGTH(ops)];
        bool is_logic = ir_op_is(op, IR_LOGIC);
        uint32_t masks[2];
        struct bounded_word a = with_open_bytes((uint32_t)random, random >> 32 & 15, &masks[0]);
        uint32_t steering = (random >> 48) % (ir_op_is(op, IR_SHIFT) ? 32 : 2);
        struct bounded_word b = with_open_bytes(is_logic ? (uint32_t)other & 0xffff00ff : steering,
                                                is_logic ? random >> 40 & 15 : 0, &masks[1]);
        uint32_t c = ir_ops[op].source_count == 3 ? (random >> 56) % 20 : 0;
        struct bounded_word result = {ir_evaluate(op, a.bits, b.bits, c), 0};
        result.bound = error_bound_of_result(&(struct error_bound_operation){.op = op}, result.bits,
                                             (uint64_t[]){a.bits, b.bits, c},
                                             (float[]){a.bound, b.bound, ERROR_BOUND_NONE});
        uint32_t changed = ir_evaluate(op, a.bits ^ (masks[0] & other >> 32),
                                       b.bits ^ (masks[1] & mix(other, 2)), c);
        for (unsigned byte = 0; byte < 4; byte++) {
            struct word_part part = {byte, IR_8_BIT};
            struct bounded_word known = packed_bound_extract(result, part);
            assert_true(known.bound != ERROR_BOUND_NONE ||
                        known.bits == word_part_bits(changed, part));
        }
        partly_known += packed_bound_has_parts(result.bound);
    }
    assert_true(partly_known > 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_keep_their_bounds_but_for_rounding_up),
        cmocka_unit_test(a_byte_with_no_error_depends_on_no_open_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
