/* Results at other sizes and in other float modes, worked out from IEEE 754 and two's complement.
 */
#include "ir/evaluate.h"
#include "ir/program.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const struct {
    unsigned op, bits, modes;
    uint64_t a, b, c, wanted;
} cases[] = {
    {IR_IADD, 8, 0, 0xff, 2, 0, 1},
    {IR_ILT, 8, 0, 0x80, 1, 0, 0xffffffff},
    {IR_ISHL, 16, 0, 1, 17, 0, 2},
    {IR_ISHR, 64, 0, 0x8000000000000000, 62, 0, 0xfffffffffffffffe},
    {IR_IDIV, 64, 0, 0x8000000000000000, UINT64_MAX, 0, 0x8000000000000000},
    {IR_UMUL_HIGH, 64, 0, UINT64_MAX, UINT64_MAX, 0, UINT64_MAX - 1},
    {IR_IMUL_HIGH, 8, 0, 0x80, 0x7f, 0, 0xc0},
    {IR_IADD_SAT, 16, 0, 0x8000, 0xffff, 0, 0x8000},
    {IR_IADD_SAT, 32, 0, 0x7fffffff, 1, 0, 0x7fffffff},
    {IR_UADD_SAT, 8, 0, 200, 100, 0, 255},
    {IR_IMUL_2X32_64, 32, 0, 0xffffffff, 2, 0, 0xfffffffffffffffe},
    {IR_SUDOT_4X8_IADD, 32, 0, 0x000002ff, 0x000003ff, 250, 1},
    {IR_I2I32, 8, 0, 0xfe, 0, 0, 0xfffffffe},
    {IR_F2I, 64, 0, 0x41f0000000000000, 0, 0, 0x7fffffff},
    {IR_F2U64, 32, 0, 0x5f000000, 0, 0, 0x8000000000000000},
    /* Just above a tie of floats, which a double would round onto. */
    {IR_U2F, 64, 0, 0x8000008000000001, 0, 0, 0x5f000001},
    /* Likewise for halves, by way of a float. */
    {IR_F2F16, 64, 0, 0x3ff0020000000001, 0, 0, 0x3c01},
    {IR_F2F16, 32, 0, 0x477ff000, 0, 0, 0x7c00},
    {IR_F2F16_RTZ, 32, 0, 0x4f000000, 0, 0, 0x7bff},
    {IR_F2F16_RTNE, 32, IR_TOWARD_ZERO_16, 0x3f803000, 0, 0, 0x3c02},
    {IR_FADD, 16, 0, 0x3c01, 0x1000, 0, 0x3c02},
    {IR_FADD, 16, IR_TOWARD_ZERO_16, 0x3c01, 0x1000, 0, 0x3c01},
    {IR_FADD, 32, IR_TOWARD_ZERO_32, 0x3f800000, 0x8d000000, 0, 0x3f7fffff},
    {IR_FADD, 32, IR_TOWARD_ZERO_64, 0x3f800000, 0x8d000000, 0, 0x3f800000},
    {IR_FADD, 64, IR_TOWARD_ZERO_64, 0x3ff0000000000000, 0x8010000000000000, 0, 0x3fefffffffffffff},
    {IR_FROUND_EVEN, 32, IR_TOWARD_ZERO_32, 0x3fc00000, 0, 0, 0x40000000},
    {IR_FADD, 16, 0, 1, 1, 0, 2},
    {IR_FADD, 16, IR_FLUSH_DENORMALS_16, 1, 1, 0, 0},
    {IR_FADD, 32, IR_KEEP_DENORMALS_32, 1, 1, 0, 2},
    {IR_FADD, 64, IR_FLUSH_DENORMALS_64, 1, 1, 0, 0},
    {IR_F2F64, 32, 0, 1, 0, 0, 0},
    {IR_FMIN, 16, 0, 0, 0x8000, 0, 0x8000},
    {IR_FMAX, 64, 0, 0x7ff8000000000000, 1, 0, 1},
};

static void each_case_gives_its_bits(void **unused)
{
    (void)unused;
    for (size_t at = 0; at < ARRAY_LENGTH(cases); at++) {
        uint64_t found = ir_evaluate_sized(cases[at].op, ir_bit_size_with(cases[at].bits),
                                           cases[at].modes, cases[at].a, cases[at].b, cases[at].c);
        if (found != cases[at].wanted)
            fail_msg("case %zu, %s, gives 0x%" PRIx64, at, ir_ops[cases[at].op].name, found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_case_gives_its_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
