/* The float opcodes, to the bit. What only inspects or moves bits is written out over vectors.
 * What rounds gives an unknown, with cheap facts that settle most rules, and with a definition in
 * Z3's theory of IEEE floats for the rest. The transcendental functions have the facts alone. */
#include "check/prove/meaning.h"
#include "rules/folding.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FRACTION_BITS(word) (WIDTH(word) == 16 ? 10u : WIDTH(word) == 32 ? 23u : 52u)
#define MAGNITUDE(word) Z(extract, WIDTH(word) - 2, 0, word)
#define EXPONENT(word) Z(extract, WIDTH(word) - 2, FRACTION_BITS(word), word)
#define FRACTION(word) Z(extract, FRACTION_BITS(word) - 1, 0, word)
#define FLUSHES(word) (WIDTH(word) == 32)
#define IS_ZERO(word) is_zero(formula, word)
#define IS_NAN(word) Z(bvugt, MAGNITUDE(word), magnitude_of(formula, word, INFINITY))
#define IS_INFINITE(word) EQUAL(MAGNITUDE(word), magnitude_of(formula, word, INFINITY))
#define NEAREST Z3_mk_fpa_rne(formula->z3)

static Z3_ast magnitude_of(struct prove_formula *formula, Z3_ast like, double value)
{
    return BITS(WIDTH(like) - 1, ir_float_bits(SIZE_OF(like), value));
}

static Z3_ast is_zero(struct prove_formula *formula, Z3_ast a)
{
    Z3_ast telling = FLUSHES(a) ? EXPONENT(a) : MAGNITUDE(a);
    return EQUAL(telling, BITS(WIDTH(telling), 0));
}

static Z3_ast with_sign_of(struct prove_formula *formula, Z3_ast sign, Z3_ast magnitude)
{
    return Z(concat, Z(extract, WIDTH(sign) - 1, WIDTH(sign) - 1, sign), magnitude);
}

static Z3_ast negated(struct prove_formula *formula, Z3_ast a)
{
    return with_sign_of(formula, Z(bvnot, a), MAGNITUDE(a));
}

static Z3_ast absolute(struct prove_formula *formula, Z3_ast a)
{
    return Z(concat, BITS(1, 0), MAGNITUDE(a));
}

static Z3_ast flushed(struct prove_formula *formula, Z3_ast a)
{
    if (!FLUSHES(a))
        return a;
    return Z(concat, Z(extract, 31, 23, a), IF(IS_ZERO(a), BITS(23, 0), FRACTION(a)));
}

Z3_ast prove_same_float(struct prove_formula *formula, Z3_ast a, Z3_ast b)
{
    return ANY(EQUAL(flushed(formula, a), flushed(formula, b)), ALL(IS_NAN(a), IS_NAN(b)));
}

/* For numbers, with -0 below +0. */
static Z3_ast is_below(struct prove_formula *formula, Z3_ast a, Z3_ast b)
{
    Z3_ast x = MAGNITUDE(flushed(formula, a)), y = MAGNITUDE(flushed(formula, b));
    return IF(IS_NEGATIVE(a), ANY(NOT(IS_NEGATIVE(b)), Z(bvult, y, x)),
              ALL(NOT(IS_NEGATIVE(b)), Z(bvult, x, y)));
}

static Z3_ast is_less(struct prove_formula *formula, Z3_ast a, Z3_ast b)
{
    return ALL(NOT(ANY(IS_NAN(a), IS_NAN(b), ALL(IS_ZERO(a), IS_ZERO(b)))),
               is_below(formula, a, b));
}

static Z3_ast is_equal(struct prove_formula *formula, Z3_ast a, Z3_ast b)
{
    return ANY(ALL(EQUAL(a, b), NOT(IS_NAN(a))), ALL(IS_ZERO(a), IS_ZERO(b)));
}

static Z3_ast extreme(struct prove_formula *formula, Z3_ast a, Z3_ast b, bool greatest)
{
    Z3_ast first_wins = greatest ? is_below(formula, b, a) : is_below(formula, a, b);
    return flushed(formula, IF(ALL(NOT(IS_NAN(a)), ANY(IS_NAN(b), first_wins)), a, b));
}

/* The whole part of the magnitude, which must fit in `width` bits. */
static Z3_ast whole_part(struct prove_formula *formula, Z3_ast a, unsigned width)
{
    unsigned room = MAX(width, WIDTH(a));
    uint64_t bias = ir_float_bits(SIZE_OF(a), 1) >> FRACTION_BITS(a);
    Z3_ast significand =
        Z(concat, Z(concat, BITS(1, 1), FRACTION(a)), BITS(room - 1 - FRACTION_BITS(a), 0));
    Z3_ast count =
        Z(bvsub, BITS(12, bias + room - 1), resized_word(formula, EXPONENT(a), 12, false));
    Z3_ast whole = Z(bvlshr, significand, resized_word(formula, count, room, false));
    return resized_word(formula, whole, width, false);
}

static Z3_ast to_integer(struct prove_formula *formula, Z3_ast a, unsigned width, bool is_signed)
{
    Z3_ast huge =
        Z(bvuge, MAGNITUDE(a), magnitude_of(formula, a, ldexp(1, (int)width - is_signed)));
    Z3_ast whole = whole_part(formula, a, width), zero = LIKE(whole, 0);
    uint64_t sign = ir_sign_bit(SIZE_OF(whole));
    Z3_ast positive = IF(huge, LIKE(whole, is_signed ? sign - 1 : UINT64_MAX), whole);
    Z3_ast negative = is_signed ? IF(huge, LIKE(whole, sign), Z(bvneg, whole)) : zero;
    return IF(IS_NAN(a), zero, IF(IS_NEGATIVE(a), negative, positive));
}

static Z3_sort float_sort(struct prove_formula *formula, Z3_ast word)
{
    return Z(fpa_sort, WIDTH(word) - 1 - FRACTION_BITS(word), FRACTION_BITS(word) + 1);
}

static Z3_ast as_float(struct prove_formula *formula, Z3_ast word)
{
    return word ? Z(fpa_to_fp_bv, flushed(formula, word), float_sort(formula, word)) : NULL;
}

static Z3_ast half(struct prove_formula *formula, Z3_ast word, unsigned lowest)
{
    return Z(fpa_to_fp_bv, Z(extract, lowest + 15, lowest, word), Z3_mk_fpa_sort_16(formula->z3));
}

static Z3_ast is_packed(struct prove_formula *formula, Z3_ast a, Z3_ast word, unsigned lowest)
{
    Z3_ast rounded =
        Z(fpa_to_fp_float, NEAREST, as_float(formula, a), Z3_mk_fpa_sort_16(formula->z3));
    return IF(
        IS_NAN(a),
        EQUAL(Z(extract, lowest + 15, lowest, word), with_sign_of(formula, a, BITS(15, 0x7e00))),
        EQUAL(half(formula, word, lowest), rounded));
}

/* NULL if the theory has no such operation. */
static Z3_ast in_theory(struct prove_formula *formula, const struct prove_application *use)
{
    Z3_ast a = use->sources[0];
    Z3_sort sort = float_sort(formula, use->result);
    if (ir_ops[use->op].result_bits && ir_source_type(use->op, 0) != IR_FLOAT)
        return ir_source_type(use->op, 0) == IR_INT ? Z(fpa_to_fp_signed, NEAREST, a, sort)
                                                    : Z(fpa_to_fp_unsigned, NEAREST, a, sort);
    Z3_ast x = as_float(formula, a), y = as_float(formula, use->sources[1]);
    switch (use->op) {
    case IR_FADD: return Z(fpa_add, NEAREST, x, y);
    case IR_FMUL: return Z(fpa_mul, NEAREST, x, y);
    case IR_FFMA: return Z(fpa_fma, NEAREST, x, y, as_float(formula, use->sources[2]));
    case IR_FRCP: return Z(fpa_div, NEAREST, Z(fpa_numeral_float, 1, sort), x);
    case IR_FSQRT: return Z(fpa_sqrt, NEAREST, x);
    case IR_FFLOOR: return Z(fpa_round_to_integral, Z3_mk_fpa_rtn(formula->z3), x);
    case IR_FCEIL: return Z(fpa_round_to_integral, Z3_mk_fpa_rtp(formula->z3), x);
    case IR_FTRUNC: return Z(fpa_round_to_integral, Z3_mk_fpa_rtz(formula->z3), x);
    case IR_FROUND_EVEN: return Z(fpa_round_to_integral, NEAREST, x);
    case IR_F2F16:
    case IR_F2F16_RTNE:
    case IR_F2F32:
    case IR_F2F64: return Z(fpa_to_fp_float, NEAREST, x, sort);
    case IR_F2F16_RTZ: return Z(fpa_to_fp_float, Z3_mk_fpa_rtz(formula->z3), x, sort);
    case IR_UNPACK_HALF_X: return Z(fpa_to_fp_float, NEAREST, half(formula, a, 0), sort);
    case IR_UNPACK_HALF_Y: return Z(fpa_to_fp_float, NEAREST, half(formula, a, 16), sort);
    default: return NULL;
    }
}

static void define(struct prove_formula *formula, const struct prove_application *use)
{
    Z3_ast result = use->result, exact = in_theory(formula, use), definition = ALWAYS;
    if (exact && !FLUSHES(result)) {
        definition = EQUAL(as_float(formula, result), exact);
    } else if (exact) {
        definition = IF(Z(fpa_is_subnormal, exact),
                        EQUAL(result, IF(Z(fpa_is_negative, exact), WORD(IR_SIGN_BIT), WORD(0))),
                        EQUAL(as_float(formula, result), exact));
    } else if (use->op == IR_PACK_HALF) {
        definition = ALL(is_packed(formula, use->sources[0], result, 0),
                         is_packed(formula, use->sources[1], result, 16));
    } else {
        formula->approximate = true;
    }
    formula->definitions = ALL(formula->definitions, definition);
}

/* When the result is a NaN; NULL if that is left to the definition. */
static Z3_ast gives_nan(struct prove_formula *formula, unsigned op, Z3_ast a, Z3_ast b)
{
    if (ir_ops[op].result_bits)
        return fold_resizes_float(op) ? IS_NAN(a) : NEVER;
    Z3_ast below_zero = ALL(IS_NEGATIVE(a), NOT(IS_ZERO(a)));
    switch (op) {
    case IR_FADD:
        return ANY(IS_NAN(a), IS_NAN(b), ALL(IS_INFINITE(a), EQUAL(b, negated(formula, a))));
    case IR_FMUL:
        return ANY(IS_NAN(a), IS_NAN(b), ALL(IS_INFINITE(a), IS_ZERO(b)),
                   ALL(IS_ZERO(a), IS_INFINITE(b)));
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN:
    case IR_FRCP:
    case IR_FEXP2: return IS_NAN(a);
    case IR_FSQRT:
    case IR_FRSQ:
    case IR_FLOG2: return ANY(IS_NAN(a), below_zero);
    case IR_FSIN:
    case IR_FCOS: return ANY(IS_NAN(a), IS_INFINITE(a));
    default: return NULL;
    }
}

static Z3_ast same_size(struct prove_formula *formula, Z3_ast a, Z3_ast b)
{
    return prove_same_float(formula, absolute(formula, a), absolute(formula, b));
}

/* What holds of a result that is no NaN. */
static Z3_ast describe_number(struct prove_formula *formula, const struct prove_application *use)
{
    Z3_ast a = use->sources[0], b = use->sources[1], result = use->result;
    Z3_ast one = FLOAT_LIKE(result, 1), is_one = EQUAL(result, one);
    Z3_ast keeps_sign = EQUAL(IS_NEGATIVE(result), IS_NEGATIVE(a));
    Z3_ast at_most_one = Z(bvule, MAGNITUDE(result), MAGNITUDE(one));
    if (ir_ops[use->op].result_bits)
        return ALL(ir_source_type(use->op, 0) == IR_UINT ? NOT(IS_NEGATIVE(result)) : keeps_sign,
                   fold_resizes_float(use->op) ? ALWAYS : EQUAL(IS_SET(a), NOT(IS_ZERO(result))));
    switch (use->op) {
    case IR_FMUL:
        return ALL(EQUAL(IS_NEGATIVE(result), Z(xor, IS_NEGATIVE(a), IS_NEGATIVE(b))),
                   Z(implies, EQUAL(absolute(formula, a), one), same_size(formula, result, b)),
                   Z(implies, EQUAL(absolute(formula, b), one), same_size(formula, result, a)));
    case IR_FADD:
        return ALL(Z(implies, EQUAL(IS_NEGATIVE(a), IS_NEGATIVE(b)), keeps_sign),
                   Z(implies, EQUAL(a, FLOAT_LIKE(a, -0.0)), EQUAL(result, flushed(formula, b))),
                   Z(implies, EQUAL(b, FLOAT_LIKE(a, -0.0)), EQUAL(result, flushed(formula, a))));
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN:
    case IR_FRCP: return keeps_sign;
    case IR_FSQRT: return ALL(keeps_sign, EQUAL(IS_ZERO(a), IS_ZERO(result)));
    case IR_FRSQ:
        return ALL(keeps_sign, EQUAL(IS_ZERO(a), IS_INFINITE(result)),
                   EQUAL(IS_INFINITE(a), IS_ZERO(result)));
    case IR_FEXP2:
        return ALL(NOT(IS_NEGATIVE(result)), Z(implies, IS_ZERO(a), is_one),
                   IF(IS_NEGATIVE(a), at_most_one, Z(bvuge, result, one)));
    case IR_FLOG2:
        return ALL(EQUAL(IS_ZERO(result), EQUAL(a, one)),
                   EQUAL(IS_NEGATIVE(result), is_less(formula, a, one)));
    case IR_FSIN: return at_most_one;
    case IR_FCOS: return ALL(at_most_one, Z(implies, IS_ZERO(a), is_one));
    case IR_FPOW: return ALL(NOT(IS_NEGATIVE(result)), Z(implies, IS_ZERO(b), is_one));
    default: return ALWAYS;
    }
}

/* Equal sources give equal results, and for some opcodes their signs do not matter. */
static void relate(struct prove_formula *formula, const struct prove_application *use,
                   const struct prove_application *other, bool swapped)
{
    unsigned op = use->op;
    const Z3_ast *ours = use->sources;
    Z3_ast theirs[3] = {other->sources[swapped], other->sources[!swapped], other->sources[2]};
    Z3_ast identical = ALWAYS, alike = ALWAYS;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        identical = ALL(identical, EQUAL(ours[which], theirs[which]));
        alike = ALL(alike, prove_same_float(formula, ours[which], theirs[which]));
    }
    if (!swapped)
        add_implication(formula, identical, EQUAL(use->result, other->result));
    if (ir_source_type(op, 0) != IR_FLOAT || ir_ops[op].result != IR_FLOAT)
        return;
    Z3_ast same_result = prove_same_float(formula, use->result, other->result);
    Z3_ast sizes = same_size(formula, ours[0], theirs[0]);
    if (op == IR_FMUL || op == IR_FFMA)
        sizes = ALL(sizes, same_size(formula, ours[1], theirs[1]));
    add_implication(formula, op == IR_FCOS ? sizes : alike, same_result);
    if (op == IR_FMUL || op == IR_FRCP || op == IR_FTRUNC || op == IR_FROUND_EVEN)
        add_implication(formula, sizes, same_size(formula, use->result, other->result));
    if (op == IR_FSIN) {
        add_implication(formula, prove_same_float(formula, ours[0], negated(formula, theirs[0])),
                        prove_same_float(formula, use->result, negated(formula, other->result)));
    } else if (op == IR_FFMA) {
        Z3_ast signs = Z(bvxor, Z(bvxor, ours[0], ours[1]), Z(bvxor, theirs[0], theirs[1]));
        add_implication(
            formula,
            ALL(sizes, NOT(IS_NEGATIVE(signs)), prove_same_float(formula, ours[2], theirs[2])),
            same_result);
    }
}

/* With a factor of 1 or an addend of -0, a fused multiply-add is the simpler operation. */
static void relate_fused(struct prove_formula *formula, const struct prove_application *fused,
                         const struct prove_application *other)
{
    if (fused->op != IR_FFMA || (other->op != IR_FADD && other->op != IR_FMUL))
        return;
    bool adds = other->op == IR_FADD;
    for (unsigned order = 0; order < 4; order++) {
        Z3_ast a = fused->sources[order & 1], b = fused->sources[!(order & 1)],
               c = fused->sources[2];
        add_implication(formula,
                        ALL(adds ? EQUAL(b, FLOAT_LIKE(b, 1)) : EQUAL(c, FLOAT_LIKE(c, -0.0)),
                            EQUAL(a, other->sources[order / 2]),
                            EQUAL(adds ? c : b, other->sources[!(order / 2)])),
                        prove_same_float(formula, fused->result, other->result));
    }
}

static Z3_ast apply(struct prove_formula *formula, unsigned op, Z3_ast a, Z3_ast b, Z3_ast c)
{
    struct prove_application use = {
        op, {a, b, c}, find_application(formula, op, (Z3_ast[]){a, b, c})};
    if (use.result)
        return use.result;
    Z3_ast result = use.result = unknown_word(formula, ir_result_size(op, SIZE_OF(a)));
    Z3_ast nan = gives_nan(formula, op, a, b);
    if (ir_ops[op].result == IR_FLOAT)
        add_fact(formula, EQUAL(result, flushed(formula, result)));
    if (nan)
        add_fact(formula, EQUAL(IS_NAN(result), nan));
    add_fact(formula, ANY(IS_NAN(result), describe_number(formula, &use)));
    define(formula, &use);
    for (uint32_t at = 0; at < formula->applications.count; at++) {
        const struct prove_application *other = &formula->applications.items[at];
        if (!SAME_SORT(a, other->sources[0]))
            continue;
        for (unsigned swapped = 0; other->op == op && swapped <= ir_op_is(op, IR_COMMUTATIVE);
             swapped++)
            relate(formula, &use, other, swapped);
        relate_fused(formula, &use, other);
        relate_fused(formula, other, &use);
    }
    *APPEND(formula->arena, formula->applications) = use;
    return result;
}

Z3_ast prove_float_meaning(struct prove_formula *formula, unsigned op, Z3_ast a, Z3_ast b, Z3_ast c)
{
    assert(ir_op_is(op, IR_ARITHMETIC));
    if (ir_ops[op].result_bits && ir_ops[op].result == IR_FLOAT)
        return apply(formula, op == IR_F2F16_RTNE ? IR_F2F16 : op, a, b, c);
    Z3_ast zero = LIKE(a, 0), one = FLOAT_LIKE(a, 1);
    switch (op) {
    case IR_FNEG: return negated(formula, a);
    case IR_FABS: return absolute(formula, a);
    case IR_FSAT:
        return IF(ANY(IS_NEGATIVE(a), IS_ZERO(a), IS_NAN(a)), zero, IF(Z(bvugt, a, one), one, a));
    case IR_FSIGN: return with_sign_of(formula, a, MAGNITUDE(IF(IS_ZERO(a), zero, one)));
    case IR_FMIN: return extreme(formula, a, b, false);
    case IR_FMAX: return extreme(formula, a, b, true);
    case IR_FLT: return TRUTH(is_less(formula, a, b));
    case IR_FGE: return TRUTH(NOT(ANY(IS_NAN(a), IS_NAN(b), is_less(formula, a, b))));
    case IR_FEQ: return TRUTH(is_equal(formula, a, b));
    case IR_FNEU: return TRUTH(NOT(is_equal(formula, a, b)));
    case IR_F2I:
    case IR_F2I64: return to_integer(formula, a, ir_ops[op].result_bits, true);
    case IR_F2U:
    case IR_F2U64: return to_integer(formula, a, ir_ops[op].result_bits, false);
    case IR_B2F: return IF(IS_SET(a), one, zero);
    case IR_FFRACT:
        b = negated(formula, apply(formula, IR_FFLOOR, a, NULL, NULL));
        return apply(formula, IR_FADD, a, b, NULL);
    case IR_FLRP:
        a = apply(formula, IR_FMUL, apply(formula, IR_FADD, one, negated(formula, c), NULL), a,
                  NULL);
        return apply(formula, IR_FFMA, c, b, a);
    case IR_FADD:
    case IR_FMUL:
    case IR_FFMA:
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN:
    case IR_FRCP:
    case IR_FRSQ:
    case IR_FSQRT:
    case IR_FEXP2:
    case IR_FLOG2:
    case IR_FSIN:
    case IR_FCOS:
    case IR_FPOW:
    case IR_PACK_HALF:
    case IR_UNPACK_HALF_X:
    case IR_UNPACK_HALF_Y: return apply(formula, op, a, b, c);
    default:
        fprintf(stderr, "genc: the prover does not know the opcode %s\n", ir_ops[op].name);
        exit(2);
    }
}
