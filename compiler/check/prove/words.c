/* The integer opcodes as terms over bit vectors. */
#include "check/prove/meaning.h"
#include "ir/evaluate.h"

static Z3_ast low_five(struct prove_formula *formula, Z3_ast count)
{
    return Z(zero_ext, 27, Z(extract, 4, 0, count));
}

static Z3_ast count_for(struct prove_formula *formula, Z3_ast shifted, Z3_ast count)
{
    unsigned width = WIDTH(shifted);
    return resized_word(formula, Z(extract, __builtin_ctz(width) - 1, 0, count), width, false);
}

/* If the first factor of `whole` is the sum of those of the parts, so is its product. */
static void add_distribution(struct prove_formula *formula, const struct prove_application *whole,
                             const struct prove_application *first,
                             const struct prove_application *second)
{
    add_implication(formula,
                    EQUAL(whole->sources[0], Z(bvadd, first->sources[0], second->sources[0])),
                    EQUAL(whole->result, Z(bvadd, first->result, second->result)));
}

static void distribute_last_product(struct prove_formula *formula)
{
    const struct prove_application *all = formula->products.items,
                                   *last = &all[formula->products.count - 1];
    for (const struct prove_application *a = all; a < last; a++) {
        for (const struct prove_application *b = all; b < a; b++) {
            if (a->sources[1] != last->sources[1] || b->sources[1] != last->sources[1])
                continue;
            add_distribution(formula, last, a, b);
            add_distribution(formula, a, b, last);
            add_distribution(formula, b, a, last);
        }
    }
}

/* Equal factors give equal products, and a product distributes over a sum. A SAT solver cannot see
 * either in the circuits of multipliers. */
static Z3_ast product(struct prove_formula *formula, Z3_ast a, Z3_ast b)
{
    if (!formula->hides_products)
        return Z(bvmul, a, b);
    Z3_ast result = Z(fresh_const, "product", Z3_get_sort(formula->z3, a));
    for (uint32_t at = 0; at < formula->products.count; at++) {
        const struct prove_application *other = &formula->products.items[at];
        const Z3_ast *factors = other->sources;
        if (SAME_SORT(a, factors[0]))
            add_implication(formula,
                            ANY(ALL(EQUAL(a, factors[0]), EQUAL(b, factors[1])),
                                ALL(EQUAL(a, factors[1]), EQUAL(b, factors[0]))),
                            EQUAL(result, other->result));
    }
    *APPEND(formula->arena, formula->products) =
        (struct prove_application){IR_IMUL, {a, b}, result};
    distribute_last_product(formula);
    return result;
}

static Z3_ast long_product(struct prove_formula *formula, Z3_ast a, Z3_ast b, bool is_signed)
{
    unsigned width = 2 * WIDTH(a);
    return product(formula, resized_word(formula, a, width, is_signed),
                   resized_word(formula, b, width, is_signed));
}

static Z3_ast high_half(struct prove_formula *formula, Z3_ast a)
{
    return Z(extract, WIDTH(a) - 1, WIDTH(a) / 2, a);
}

/* The least or the greatest signed integer, by the sign of `a`. */
static Z3_ast limit_towards(struct prove_formula *formula, Z3_ast a)
{
    uint64_t sign = ir_sign_bit(SIZE_OF(a));
    return IF(IS_NEGATIVE(a), LIKE(a, sign), LIKE(a, sign - 1));
}

static Z3_ast saturated_sum(struct prove_formula *formula, Z3_ast a, Z3_ast b, bool is_signed)
{
    Z3_ast sum = Z(bvadd, a, b);
    if (!is_signed)
        return IF(Z(bvult, sum, a), LIKE(a, -1), sum);
    Z3_ast wrapped = Z(bvand, Z(bvxor, a, sum), Z(bvxor, b, sum));
    return IF(IS_NEGATIVE(wrapped), limit_towards(formula, a), sum);
}

static Z3_ast shift_right(struct prove_formula *formula, Z3_ast a, Z3_ast count, bool is_signed)
{
    return is_signed ? Z(bvashr, a, count) : Z(bvlshr, a, count);
}

static Z3_ast field(struct prove_formula *formula, Z3_ast a, Z3_ast offset, Z3_ast bits,
                    bool is_signed)
{
    Z3_ast lowered = shift_right(formula, a, low_five(formula, offset), is_signed);
    Z3_ast width = low_five(formula, bits), above = Z(bvshl, WORD(UINT32_MAX), width);
    Z3_ast kept = Z(bvand, lowered, Z(bvnot, above));
    if (!is_signed)
        return kept;
    Z3_ast top = Z(bvand, Z(bvlshr, above, WORD(1)), Z(bvnot, above));
    return IF(IS_SET(Z(bvand, lowered, top)), Z(bvor, kept, above), kept);
}

static Z3_ast piece(struct prove_formula *formula, Z3_ast a, Z3_ast which, unsigned bits,
                    bool is_signed)
{
    return field(formula, a, Z(bvmul, which, WORD(bits)), WORD(bits), is_signed);
}

static Z3_ast find_bit(struct prove_formula *formula, Z3_ast a, bool highest)
{
    Z3_ast found = WORD(UINT32_MAX);
    for (unsigned step = 0; step < 32; step++) {
        unsigned bit = highest ? step : 31 - step;
        found = IF(HAS_BIT(a, bit), WORD(bit), found);
    }
    return found;
}

static Z3_ast reverse_bits(struct prove_formula *formula, Z3_ast a)
{
    Z3_ast reversed = Z(extract, 0, 0, a);
    for (unsigned bit = 1; bit < 32; bit++)
        reversed = Z(concat, reversed, Z(extract, bit, bit, a));
    return reversed;
}

/* Of the `count` bits from `lowest`. Each sum is one bit wider than its halves. */
static Z3_ast count_bits(struct prove_formula *formula, Z3_ast a, unsigned lowest, unsigned count)
{
    if (count == 1)
        return Z(extract, lowest, lowest, a);
    return Z(bvadd, Z(zero_ext, 1, count_bits(formula, a, lowest, count / 2)),
             Z(zero_ext, 1, count_bits(formula, a, lowest + count / 2, count / 2)));
}

static Z3_ast signed_quotient(struct prove_formula *formula, Z3_ast a, Z3_ast b, bool remainder)
{
    return IF(IS_SET(b), remainder ? Z(bvsrem, a, b) : Z(bvsdiv, a, b), limit_towards(formula, a));
}

static Z3_ast insert_bits(struct prove_formula *formula, Z3_ast mask, Z3_ast insert, Z3_ast base)
{
    Z3_ast raised = Z(bvshl, insert, low_five(formula, find_bit(formula, mask, false)));
    return Z(bvor, Z(bvand, raised, mask), Z(bvand, base, Z(bvnot, mask)));
}

static Z3_ast term_meaning(struct prove_formula *formula, const struct ir_term *term,
                           const Z3_ast sources[3])
{
    if (ir_op_is(term->op, IR_LITERAL))
        return term->op == IR_CONST ? WORD(term->value) : sources[term->value];
    Z3_ast operands[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = term_meaning(formula, term->operands[which], sources);
    return prove_word_meaning(formula, term->op, operands[0], operands[1], operands[2]);
}

Z3_ast prove_word_meaning(struct prove_formula *formula, unsigned op, Z3_ast a, Z3_ast b, Z3_ast c)
{
    if (ir_ops[op].definition)
        return term_meaning(formula, ir_ops[op].definition, (Z3_ast[]){a, b, c});
    switch (op) {
    case IR_ILT: return TRUTH(Z(bvslt, a, b));
    case IR_IGE: return TRUTH(Z(bvsge, a, b));
    case IR_IEQ: return TRUTH(EQUAL(a, b));
    case IR_INE: return TRUTH(NOT(EQUAL(a, b)));
    case IR_ULT: return TRUTH(Z(bvult, a, b));
    case IR_UGE: return TRUTH(Z(bvuge, a, b));
    case IR_IADD: return Z(bvadd, a, b);
    case IR_IMUL: return product(formula, a, b);
    case IR_IADD_SAT: return saturated_sum(formula, a, b, true);
    case IR_UADD_SAT: return saturated_sum(formula, a, b, false);
    case IR_IMUL_HIGH: return high_half(formula, long_product(formula, a, b, true));
    case IR_UMUL_HIGH: return high_half(formula, long_product(formula, a, b, false));
    case IR_IMUL_2X32_64: return long_product(formula, a, b, true);
    case IR_UMUL_2X32_64: return long_product(formula, a, b, false);
    case IR_INEG: return Z(bvneg, a);
    case IR_IABS: return IF(IS_NEGATIVE(a), Z(bvneg, a), a);
    case IR_IMIN: return IF(Z(bvslt, a, b), a, b);
    case IR_IMAX: return IF(Z(bvslt, a, b), b, a);
    case IR_UMIN: return IF(Z(bvult, a, b), a, b);
    case IR_UMAX: return IF(Z(bvult, a, b), b, a);
    case IR_IDIV: return signed_quotient(formula, a, b, false);
    case IR_IREM: return signed_quotient(formula, a, b, true);
    case IR_UDIV: return IF(IS_SET(b), Z(bvudiv, a, b), LIKE(a, -1));
    case IR_UMOD: return IF(IS_SET(b), Z(bvurem, a, b), LIKE(a, -1));
    case IR_IAND: return Z(bvand, a, b);
    case IR_IOR: return Z(bvor, a, b);
    case IR_IXOR: return Z(bvxor, a, b);
    case IR_INOT: return Z(bvnot, a);
    case IR_ISHL:
        return formula->multiplies ? Z(bvmul, a, Z(bvshl, LIKE(a, 1), count_for(formula, a, b)))
                                   : Z(bvshl, a, count_for(formula, a, b));
    case IR_ISHR: return Z(bvashr, a, count_for(formula, a, b));
    case IR_USHR: return Z(bvlshr, a, count_for(formula, a, b));
    case IR_I2I16:
    case IR_I2I32:
    case IR_I2I64: return resized_word(formula, a, ir_ops[op].result_bits, true);
    case IR_U2U8:
    case IR_U2U16:
    case IR_U2U32:
    case IR_U2U64: return resized_word(formula, a, ir_ops[op].result_bits, false);
    case IR_PACK_32:
    case IR_PACK_64: return Z(concat, b, a);
    case IR_UNPACK_64_Y: return high_half(formula, a);
    case IR_BITFIELD_REVERSE: return reverse_bits(formula, a);
    case IR_BIT_COUNT: return Z(zero_ext, 26, count_bits(formula, a, 0, 32));
    case IR_UFIND_MSB: return find_bit(formula, a, true);
    case IR_IFIND_MSB: return find_bit(formula, IF(IS_NEGATIVE(a), Z(bvnot, a), a), true);
    case IR_FIND_LSB: return find_bit(formula, a, false);
    case IR_UBFE: return field(formula, a, b, c, false);
    case IR_IBFE: return field(formula, a, b, c, true);
    case IR_BFM:
        return Z(bvshl, Z(bvnot, Z(bvshl, WORD(UINT32_MAX), low_five(formula, a))),
                 low_five(formula, b));
    case IR_BFI: return insert_bits(formula, a, b, c);
    case IR_EXTRACT_U8: return piece(formula, a, b, 8, false);
    case IR_EXTRACT_I8: return piece(formula, a, b, 8, true);
    case IR_EXTRACT_U16: return piece(formula, a, b, 16, false);
    case IR_EXTRACT_I16: return piece(formula, a, b, 16, true);
    case IR_B2I: return IF(IS_SET(a), WORD(1), WORD(0));
    case IR_BCSEL: return IF(IS_SET(a), b, c);
    default: return prove_float_meaning(formula, op, a, b, c);
    }
}
