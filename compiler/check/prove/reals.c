/* The opcodes over the real numbers, for inexact rules. Integers and booleans stay words.
 * Roots, reciprocals and roundings are unknowns that facts pin down completely. Powers, logarithms
 * and sines have no decidable theory: they obey the laws below, and nothing more is known. */
#include "check/prove/meaning.h"
#include "rules/folding.h"

#include <math.h>
#include <stdio.h>

/* The largest numerator or denominator of an exponent that gets a law of its own. */
enum { LARGEST_EXPONENT = 16 };

#define REAL(number) Z(real, number, 1)
#define SUM(a, b) MANY(add, a, b)
#define DIFFERENCE(a, b) MANY(sub, a, b)
#define PRODUCT(a, b) MANY(mul, a, b)
#define MINUS(a) Z(unary_minus, a)
#define NONZERO(a) NOT(EQUAL(a, REAL(0)))
#define ONE_IF(condition) IF(condition, REAL(1), REAL(0))

static Z3_ast unknown_real(struct prove_formula *formula)
{
    return Z(fresh_const, "real", Z3_mk_real_sort(formula->z3));
}

static Z3_ast exactly(struct prove_formula *formula, double number)
{
    char digits[1400]; /* A double has at most 309 before the point and 1074 after it. */
    int exponent;
    frexp(number, &exponent);
    snprintf(digits, sizeof digits, "%.*f", MIN(MAX(53 - exponent, 0), 1074), number);
    return Z(numeral, digits, Z3_mk_real_sort(formula->z3));
}

struct prove_value prove_real_unknown(struct prove_formula *formula, enum ir_type type,
                                      enum ir_bit_size size)
{
    return (struct prove_value){unknown_word(formula, size), unknown_real(formula), ALWAYS,
                                type != IR_FLOAT, type == IR_FLOAT};
}

struct prove_value prove_real_literal(struct prove_formula *formula, enum ir_bit_size size,
                                      uint64_t bits)
{
    double number = fold_value(size, bits);
    Z3_ast real = isfinite(number) ? exactly(formula, number) : unknown_real(formula);
    return (struct prove_value){BITS(ir_bits(size), bits), real, ALWAYS, true, isfinite(number)};
}

/* An unknown that is a function of its sources. */
static Z3_ast apply(struct prove_formula *formula, unsigned op, Z3_sort sort, Z3_ast a, Z3_ast b)
{
    struct prove_application use = {op, {a, b}, find_application(formula, op, (Z3_ast[3]){a, b})};
    if (use.result)
        return use.result;
    use.result = Z(fresh_const, ir_ops[op].name, sort);
    for (uint32_t at = 0; at < formula->applications.count; at++) {
        const struct prove_application *other = &formula->applications.items[at];
        if (other->op == op && SAME_SORT(a, other->sources[0])) {
            add_implication(
                formula, ALL(EQUAL(a, other->sources[0]), b ? EQUAL(b, other->sources[1]) : ALWAYS),
                EQUAL(use.result, other->result));
        }
    }
    *APPEND(formula->arena, formula->applications) = use;
    return use.result;
}

static Z3_ast function(struct prove_formula *formula, unsigned op, Z3_ast x)
{
    return apply(formula, op, Z3_mk_real_sort(formula->z3), x, NULL);
}

/* A whole number cannot lie strictly between two of -2, -1, 0, 1 and 2. This much can be said
 * without the theory of integers, which is slow. */
static void add_gap(struct prove_formula *formula, Z3_ast whole)
{
    add_fact(formula, ANY(Z(le, whole, REAL(-2)), EQUAL(whole, REAL(-1)), EQUAL(whole, REAL(0)),
                          EQUAL(whole, REAL(1)), Z(ge, whole, REAL(2))));
}

/* The same around `estimate`, if that is a constant, and otherwise around zero. */
static void add_gap_near(struct prove_formula *formula, Z3_ast whole, Z3_ast estimate)
{
    Z3_ast middle = Z3_simplify(formula->z3, Z(int2real, Z(real2int, estimate)));
    add_gap(formula, Z3_is_numeral_ast(formula->z3, middle) ? DIFFERENCE(whole, middle) : whole);
}

static Z3_ast floor_of(struct prove_formula *formula, Z3_ast x)
{
    uint32_t earlier = formula->applications.count;
    Z3_ast whole = function(formula, IR_FFLOOR, x);
    if (formula->applications.count == earlier)
        return whole;
    add_fact(formula, ALL(Z(le, whole, x), Z(lt, x, SUM(whole, REAL(1)))));
    add_gap(formula, whole);
    for (uint32_t at = 0; at < earlier; at++) {
        const struct prove_application *other = &formula->applications.items[at];
        if (other->op == IR_FFLOOR) {
            add_gap_near(formula, SUM(whole, other->result), SUM(x, other->sources[0]));
            add_gap_near(formula, DIFFERENCE(whole, other->result),
                         DIFFERENCE(x, other->sources[0]));
        }
    }
    Z3_ast integer = Z(fresh_const, "integer", Z3_mk_int_sort(formula->z3));
    formula->definitions = ALL(formula->definitions, EQUAL(whole, Z(int2real, integer)));
    return whole;
}

static Z3_ast truncated(struct prove_formula *formula, Z3_ast x)
{
    Z3_ast floor = floor_of(formula, x);
    return IF(ALL(Z(lt, x, REAL(0)), Z(lt, floor, x)), SUM(floor, REAL(1)), floor);
}

static Z3_ast rounded(struct prove_formula *formula, Z3_ast x)
{
    Z3_ast raised = SUM(x, Z(real, 1, 2)), nearest = floor_of(formula, raised);
    Z3_ast halved = PRODUCT(nearest, Z(real, 1, 2));
    return IF(ALL(EQUAL(nearest, raised), Z(lt, floor_of(formula, halved), halved)),
              DIFFERENCE(nearest, REAL(1)), nearest);
}

static Z3_ast reciprocal(struct prove_formula *formula, Z3_ast x)
{
    Z3_ast result = function(formula, IR_FRCP, x);
    add_implication(formula, NONZERO(x), EQUAL(PRODUCT(result, x), REAL(1)));
    return result;
}

static Z3_ast root(struct prove_formula *formula, Z3_ast x)
{
    Z3_ast result = function(formula, IR_FSQRT, x);
    add_implication(formula, Z(ge, x, REAL(0)),
                    ALL(Z(ge, result, REAL(0)), EQUAL(PRODUCT(result, result), x)));
    return result;
}

static Z3_ast sine_or_cosine(struct prove_formula *formula, unsigned op, Z3_ast x)
{
    Z3_ast negative = Z(lt, x, REAL(0)), size = IF(negative, MINUS(x), x);
    Z3_ast sine = function(formula, IR_FSIN, size), cosine = function(formula, IR_FCOS, size);
    add_fact(formula, EQUAL(SUM(PRODUCT(sine, sine), PRODUCT(cosine, cosine)), REAL(1)));
    add_fact(formula, ANY(NONZERO(x), EQUAL(cosine, REAL(1))));
    formula->approximate = true;
    return op == IR_FCOS ? cosine : IF(negative, MINUS(sine), sine);
}

static Z3_ast from_integer(struct prove_formula *formula, Z3_ast word, bool is_signed)
{
    Z3_ast sum = REAL(0);
    for (int bit = 0, top = (int)WIDTH(word) - 1; bit <= top; bit++) {
        double weight = ldexp(is_signed && bit == top ? -1 : 1, bit);
        sum = SUM(sum, IF(HAS_BIT(word, bit), exactly(formula, weight), REAL(0)));
    }
    return sum;
}

static Z3_ast to_real(struct prove_formula *formula, unsigned op, Z3_ast word)
{
    Z3_ast real = function(formula, op, word);
    for (uint32_t at = 0; at < formula->applications.count; at++) {
        const struct prove_application *other = &formula->applications.items[at];
        if (other->op != op || !SAME_SORT(word, other->sources[0]))
            continue;
        Z3_ast that = other->sources[0];
        add_fact(formula, EQUAL(Z(lt, real, other->result),
                                op == IR_I2F ? Z(bvslt, word, that) : Z(bvult, word, that)));
        add_fact(formula, EQUAL(EQUAL(real, other->result), EQUAL(word, that)));
    }
    formula->definitions =
        ALL(formula->definitions, EQUAL(real, from_integer(formula, word, op == IR_I2F)));
    return real;
}

static Z3_ast clamped(struct prove_formula *formula, Z3_ast x, Z3_ast least, Z3_ast most)
{
    return IF(Z(lt, x, least), least, IF(Z(gt, x, most), most, x));
}

/* The first whole number that is too large for the result of a conversion. */
static Z3_ast end_of_results(struct prove_formula *formula, unsigned op)
{
    return exactly(formula, ldexp(1, ir_ops[op].result_bits - (ir_ops[op].result == IR_INT)));
}

static Z3_ast to_integer(struct prove_formula *formula, unsigned op, Z3_ast x)
{
    bool is_signed = ir_ops[op].result == IR_INT;
    Z3_ast end = end_of_results(formula, op);
    Z3_ast whole = clamped(formula, truncated(formula, x), is_signed ? MINUS(end) : REAL(0),
                           DIFFERENCE(end, REAL(1)));
    Z3_ast word = apply(formula, op, Z(bv_sort, ir_ops[op].result_bits), whole, NULL);
    formula->definitions =
        ALL(formula->definitions, EQUAL(from_integer(formula, word, is_signed), whole));
    return word;
}

static Z3_ast domain(struct prove_formula *formula, unsigned op, Z3_ast x, Z3_ast y)
{
    switch (op) {
    case IR_FRCP: return NONZERO(x);
    case IR_FSQRT: return Z(ge, x, REAL(0));
    case IR_FRSQ:
    case IR_FLOG2: return Z(gt, x, REAL(0));
    case IR_FPOW: return ANY(Z(gt, x, REAL(0)), ALL(EQUAL(x, REAL(0)), Z(gt, y, REAL(0))));
    case IR_F2I:
    case IR_F2I64:
        return ALL(Z(ge, x, MINUS(end_of_results(formula, op))),
                   Z(lt, x, end_of_results(formula, op)));
    case IR_F2U:
    case IR_F2U64: return ALL(Z(gt, x, REAL(-1)), Z(lt, x, end_of_results(formula, op)));
    default: return ALWAYS;
    }
}

/* A real if the opcode gives a float, and otherwise a word. */
static Z3_ast result_of(struct prove_formula *formula, unsigned op, Z3_ast x, Z3_ast y, Z3_ast z)
{
    switch (op) {
    case IR_FADD: return SUM(x, y);
    case IR_FMUL: return PRODUCT(x, y);
    case IR_FFMA: return SUM(PRODUCT(x, y), z);
    case IR_FLRP: return SUM(PRODUCT(x, DIFFERENCE(REAL(1), z)), PRODUCT(y, z));
    case IR_FNEG: return MINUS(x);
    case IR_FABS: return IF(Z(lt, x, REAL(0)), MINUS(x), x);
    case IR_FSAT: return clamped(formula, x, REAL(0), REAL(1));
    case IR_FSIGN: return IF(Z(lt, x, REAL(0)), REAL(-1), ONE_IF(NONZERO(x)));
    case IR_FMIN: return IF(Z(lt, x, y), x, y);
    case IR_FMAX: return IF(Z(lt, x, y), y, x);
    case IR_FFLOOR: return floor_of(formula, x);
    case IR_FCEIL: return MINUS(floor_of(formula, MINUS(x)));
    case IR_FTRUNC: return truncated(formula, x);
    case IR_FROUND_EVEN: return rounded(formula, x);
    case IR_FFRACT: return DIFFERENCE(x, floor_of(formula, x));
    case IR_FRCP: return reciprocal(formula, x);
    case IR_FRSQ: return reciprocal(formula, root(formula, x));
    case IR_FSQRT: return root(formula, x);
    case IR_FEXP2:
    case IR_FLOG2: formula->approximate = true; return function(formula, op, x);
    case IR_FPOW:
        y = PRODUCT(y, result_of(formula, IR_FLOG2, x, NULL, NULL));
        return IF(NONZERO(x), function(formula, IR_FEXP2, y), REAL(0));
    case IR_FSIN:
    case IR_FCOS: return sine_or_cosine(formula, op, x);
    case IR_FLT: return TRUTH(Z(lt, x, y));
    case IR_FGE: return TRUTH(Z(ge, x, y));
    case IR_FEQ: return TRUTH(EQUAL(x, y));
    case IR_FNEU: return TRUTH(NOT(EQUAL(x, y)));
    case IR_F2I:
    case IR_F2I64:
    case IR_F2U:
    case IR_F2U64: return to_integer(formula, op, x);
    case IR_I2F16:
    case IR_I2F:
    case IR_I2F64: return to_real(formula, IR_I2F, x);
    case IR_U2F16:
    case IR_U2F:
    case IR_U2F64: return to_real(formula, IR_U2F, x);
    case IR_B2F: return ONE_IF(IS_SET(x));
    case IR_PACK_HALF: formula->approximate = true; return apply(formula, op, Z(bv_sort, 32), x, y);
    case IR_UNPACK_HALF_X:
    case IR_UNPACK_HALF_Y: formula->approximate = true; return function(formula, op, x);
    default: return fold_resizes_float(op) ? x : prove_word_meaning(formula, op, x, y, z);
    }
}

static Z3_ast read_source(struct prove_formula *formula, const struct prove_value *value,
                          enum ir_type type)
{
    formula->approximate |=
        !(type == IR_FLOAT ? value->real_is_determined : value->word_is_determined);
    return type == IR_FLOAT ? value->real : value->word;
}

static struct prove_value term_meaning(struct prove_formula *formula, const struct ir_term *term,
                                       const struct prove_value sources[3])
{
    if (ir_op_is(term->op, IR_LITERAL))
        return term->op == IR_CONST ? prove_real_literal(formula, IR_32_BIT, term->value)
                                    : sources[term->value];
    struct prove_value operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = term_meaning(formula, term->operands[which], sources);
    return prove_real_meaning(formula, term->op, operands);
}

struct prove_value prove_real_meaning(struct prove_formula *formula, unsigned op,
                                      const struct prove_value sources[3])
{
    if (ir_ops[op].definition)
        return term_meaning(formula, ir_ops[op].definition, sources);
    if (op == IR_BCSEL) {
        Z3_ast first = IS_SET(read_source(formula, &sources[0], IR_BOOL));
        const struct prove_value *a = &sources[1], *b = &sources[2];
        return (struct prove_value){IF(first, a->word, b->word), IF(first, a->real, b->real),
                                    ALL(sources[0].defined, IF(first, a->defined, b->defined)),
                                    a->word_is_determined && b->word_is_determined,
                                    a->real_is_determined && b->real_is_determined};
    }
    struct prove_value value = prove_real_unknown(formula, ir_ops[op].result,
                                                  ir_result_size(op, SIZE_OF(sources[0].word)));
    Z3_ast terms[3] = {0};
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        terms[which] = read_source(formula, &sources[which], ir_source_type(op, which));
        value.defined = ALL(value.defined, sources[which].defined);
    }
    value.defined = ALL(value.defined, domain(formula, op, terms[0], terms[1]));
    *(value.real_is_determined ? &value.real : &value.word) =
        result_of(formula, op, terms[0], terms[1], terms[2]);
    return value;
}

/* Where `power` is above zero, it is two to the `exponent`. */
struct power {
    Z3_ast exponent, power;
};

static Z3_ast raised(struct prove_formula *formula, Z3_ast x, int times)
{
    Z3_ast product = REAL(1);
    for (; times > 0; times--)
        product = PRODUCT(product, x);
    return product;
}

/* If one exponent is `factor` times the other, its power is the other's to that factor. */
static void add_multiple(struct prove_formula *formula, struct power a, struct power b,
                         float factor)
{
    int below = 1;
    while (below < LARGEST_EXPONENT && factor * below != truncf(factor * below))
        below *= 2;
    if (factor * below != truncf(factor * below) || !(fabsf(factor * below) <= LARGEST_EXPONENT))
        return;
    int above = (int)(factor * below);
    Z3_ast powers =
        EQUAL(PRODUCT(raised(formula, b.power, below), raised(formula, a.power, -above)),
              raised(formula, a.power, above));
    add_implication(formula, ALL(Z(gt, a.power, REAL(0)), Z(gt, b.power, REAL(0))),
                    EQUAL(EQUAL(b.exponent, PRODUCT(Z(real, above, below), a.exponent)), powers));
}

void prove_add_power_laws(struct prove_formula *formula, const float *factors,
                          unsigned factor_count)
{
    struct power *all = NEW_UNSET(formula->arena, struct power, formula->applications.count + 2);
    unsigned count = 0;
    all[count++] = (struct power){REAL(0), REAL(1)};
    all[count++] = (struct power){REAL(1), REAL(2)};
    for (uint32_t at = 0; at < formula->applications.count; at++) {
        const struct prove_application *use = &formula->applications.items[at];
        if (use->op == IR_FEXP2) {
            all[count++] = (struct power){use->sources[0], use->result};
            add_fact(formula, Z(gt, use->result, REAL(0)));
        } else if (use->op == IR_FLOG2) {
            all[count++] = (struct power){use->result, use->sources[0]};
        }
    }
    for (unsigned i = 0; count > 2 && i < count; i++) {
        for (unsigned j = 0; j < count; j++) {
            struct power a = all[i], b = all[j];
            Z3_ast both = ALL(Z(gt, a.power, REAL(0)), Z(gt, b.power, REAL(0)));
            add_implication(formula, both,
                            EQUAL(Z(lt, a.exponent, b.exponent), Z(lt, a.power, b.power)));
            for (unsigned k = 0; i && i <= j && k < count; k++) {
                add_implication(formula, ALL(both, Z(gt, all[k].power, REAL(0))),
                                EQUAL(EQUAL(SUM(a.exponent, b.exponent), all[k].exponent),
                                      EQUAL(PRODUCT(a.power, b.power), all[k].power)));
            }
            for (unsigned at = 0; i && i != j && j > 1 && at < factor_count; at++)
                add_multiple(formula, a, b, factors[at]);
        }
    }
}
