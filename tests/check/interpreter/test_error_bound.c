/* The error bounds must allow every legal rewrite, and little else. */
#include "check/differential/trial/draw.h"
#include "check/interpreter/error_bound.h"

#include <stdarg.h>

#include <cmocka.h>

static bool inexact = true;

struct value {
    uint32_t bits;
    float bound;
};

static struct value number(float value)
{
    return (struct value){ir_as_bits(value), ERROR_BOUND_NONE};
}

static struct value ternary(unsigned op, struct value a, struct value b, struct value c)
{
    struct value result = {ir_evaluate(op, a.bits, b.bits, c.bits), 0};
    struct interpreter_row sources[3] = {
        {&a.bits, &a.bound}, {&b.bits, &b.bound}, {&c.bits, &c.bound}};
    error_bound_propagate(op, inexact, (struct interpreter_row){&result.bits, &result.bound},
                          sources, (uint8_t[]){1}, 1);
    return result;
}

#define BINARY(op, a, b) ternary(op, a, b, number(0))
#define UNARY(op, a) BINARY(op, a, number(0))
#define ADD(a, b) BINARY(IR_FADD, a, b)
#define SUBTRACT(a, b) ADD(a, UNARY(IR_FNEG, b))
#define MULTIPLY(a, b) BINARY(IR_FMUL, a, b)

enum { IDENTITY_COUNT = 14 };

/* One side of an identity of the real numbers. */
static struct value side(unsigned identity, bool left, struct value a, struct value b,
                         struct value c)
{
    struct value size = UNARY(IR_FABS, a), zero = number(0);
    switch (identity) {
    case 0: return left ? ADD(ADD(a, b), c) : ADD(a, ADD(b, c));
    case 1: return left ? MULTIPLY(MULTIPLY(a, b), c) : MULTIPLY(a, MULTIPLY(b, c));
    case 2: return left ? MULTIPLY(a, ADD(b, c)) : ADD(MULTIPLY(a, b), MULTIPLY(a, c));
    case 3: return left ? ADD(MULTIPLY(a, b), c) : ternary(IR_FFMA, a, b, c);
    case 4: return left ? ternary(IR_FLRP, a, b, c) : ADD(a, MULTIPLY(c, SUBTRACT(b, a)));
    case 5: return left ? UNARY(IR_FRCP, UNARY(IR_FSQRT, size)) : UNARY(IR_FRSQ, size);
    case 6:
        return left ? BINARY(IR_FPOW, size, b)
                    : UNARY(IR_FEXP2, MULTIPLY(UNARY(IR_FLOG2, size), b));
    case 7:
        return left ? MULTIPLY(UNARY(IR_FEXP2, a), UNARY(IR_FEXP2, b)) : UNARY(IR_FEXP2, ADD(a, b));
    case 8: return left ? BINARY(IR_FPOW, size, number(2)) : MULTIPLY(a, a);
    case 9: return left ? UNARY(IR_FNEG, SUBTRACT(a, b)) : SUBTRACT(b, a);
    case 10: return left ? SUBTRACT(ADD(a, b), b) : a;
    case 11: return left ? MULTIPLY(a, zero) : zero;
    case 12: return left ? UNARY(IR_FFRACT, a) : SUBTRACT(a, UNARY(IR_FFLOOR, a));
    default: return left ? UNARY(IR_FRCP, UNARY(IR_FRCP, a)) : a;
    }
}

/* What may follow the rewritten value. */
static struct value downstream(unsigned which, struct value x, struct value other)
{
    switch (which) {
    case 0: return BINARY(IR_FLT, x, other);
    case 1: return BINARY(IR_FEQ, x, number(0));
    case 2: return UNARY(IR_FFLOOR, MULTIPLY(x, number(4)));
    case 3: return UNARY(IR_F2I, x);
    case 4: return UNARY(IR_FRCP, SUBTRACT(x, other));
    case 5: return UNARY(IR_FSIGN, UNARY(IR_FSAT, x));
    case 6: return BINARY(IR_IXOR, x, other);
    case 7: return UNARY(IR_FSIN, MULTIPLY(x, number(1000)));
    case 8: return BINARY(IR_PACK_HALF, x, other);
    default: return x;
    }
}

static struct value drawn(uint32_t trial, unsigned which)
{
    return (struct value){check_draw(trial, mix(which, 0), &(struct check_hint){0}, USED_AS_FLOAT),
                          0};
}

static void rewrites_stay_within_the_bound(void **state)
{
    (void)state;
    uint32_t told = 0, count = 0;
    for (uint32_t trial = 0; trial < 3000; trial++) {
        struct value a = drawn(trial, 0), b = drawn(trial, 1), c = drawn(trial, 2);
        for (unsigned at = 0; at < 2 * IDENTITY_COUNT * 10; at++, count++) {
            unsigned identity = at / 20, use = at / 2 % 10;
            /* Some hold in one direction only. */
            bool left = at % 2 || identity >= 10 || (identity >= 6 && identity <= 8);
            struct value before = downstream(use, side(identity, left, a, b, c), drawn(trial, 3));
            struct value after = downstream(use, side(identity, !left, a, b, c), drawn(trial, 3));
            if (!error_bound_allows(IR_32_BIT, before.bits, before.bound, after.bits))
                fail_msg("identity %u, use %u, trial %u", identity, use, trial);
            told += !error_bound_allows_any(before.bound);
        }
    }
    assert_true(told > count / 4 * 3);
}

static void the_bound_is_narrow(void **state)
{
    (void)state;
    struct value sum = ADD(MULTIPLY(number(0.3f), number(1.7f)), number(0.9f));
    assert_true(error_bound_allows(IR_32_BIT, sum.bits, sum.bound, sum.bits + 1));
    assert_false(error_bound_allows(IR_32_BIT, sum.bits, sum.bound, ir_as_bits(1.41001f)));
}

static void short_operands_decide_ties(void **state)
{
    (void)state;
    struct value counter = number(0);
    for (unsigned step = 0; step < 400; step++)
        counter = ADD(counter, number(0.25f));
    assert_true(BINARY(IR_FLT, counter, number(100)).bound == ERROR_BOUND_NONE);
    struct value tenths = MULTIPLY(number(0.1f), number(10));
    assert_true(BINARY(IR_FLT, tenths, number(1)).bound == ERROR_BOUND_UNKNOWN);
}

static void exact_values_keep_their_bits(void **state)
{
    (void)state;
    inexact = false;
    struct value sum = ADD(number(0.3f), number(0.9f)), zero = MULTIPLY(number(-1), number(0));
    struct value nan = MULTIPLY(number(INFINITY), number(0));
    inexact = true;
    assert_false(error_bound_allows(IR_32_BIT, sum.bits, sum.bound, sum.bits + 1));
    assert_false(error_bound_allows(IR_32_BIT, zero.bits, zero.bound, 0));
    assert_true(error_bound_allows(IR_32_BIT, nan.bits, nan.bound, nan.bits ^ IR_SIGN_BIT));
    assert_false(error_bound_allows(IR_32_BIT, nan.bits, nan.bound, 0));
    assert_false(
        error_bound_allows(IR_32_BIT, 1, ERROR_BOUND_NONE, 0)); /* An integer is no denormal. */
}

static void masks_hide_undefined_values(void **state)
{
    (void)state;
    struct value undefined = {7, ERROR_BOUND_UNDEFINED}, no = {0, 0}, yes = {IR_TRUE, 0};
    assert_true(BINARY(IR_IAND, no, undefined).bound == ERROR_BOUND_NONE);
    assert_true(BINARY(IR_IAND, yes, undefined).bound == ERROR_BOUND_UNDEFINED);
    assert_true(ternary(IR_BCSEL, no, undefined, yes).bound == ERROR_BOUND_NONE);
    assert_true(ternary(IR_BCSEL, undefined, no, yes).bound == ERROR_BOUND_UNDEFINED);
    assert_true(MULTIPLY(number(0), undefined).bound == ERROR_BOUND_UNDEFINED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rewrites_stay_within_the_bound),
        cmocka_unit_test(the_bound_is_narrow),
        cmocka_unit_test(short_operands_decide_ties),
        cmocka_unit_test(exact_values_keep_their_bits),
        cmocka_unit_test(masks_hide_undefined_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
