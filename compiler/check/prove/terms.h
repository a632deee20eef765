/* A formula in the making, and shorthand for Z3's terms. */
#ifndef CHECK_PROVE_TERMS_H
#define CHECK_PROVE_TERMS_H

#include "ir/evaluate.h"
#include "support/arena.h"

#include <z3.h>

/* One use of an opcode whose result is an unknown, which facts then tie to its sources. */
struct prove_application {
    unsigned op;
    Z3_ast sources[3], result;
};

struct prove_formula {
    struct arena *arena;
    Z3_context z3;
    Z3_ast facts;        /* True whatever the variables are, and cheap to reason with. */
    Z3_ast definitions;  /* Likewise true, and costly: the circuits of float arithmetic. */
    bool approximate;    /* Facts and definitions together still allow impossible results. */
    bool multiplies;     /* Shifts to the left are written as products. */
    bool hides_products; /* A product of integers is an unknown. */
    LIST(struct prove_application) applications;
    LIST(struct prove_application) products; /* Those that are hidden. */
};

/* These need a `struct prove_formula *formula` in scope. */
#define Z(name, ...) Z3_mk_##name(formula->z3, __VA_ARGS__)
#define MANY(name, ...) Z(name, ARRAY_LENGTH(((Z3_ast[]){__VA_ARGS__})), (Z3_ast[]){__VA_ARGS__})
#define ALL(...) MANY(and, __VA_ARGS__)
#define ANY(...) MANY(or, __VA_ARGS__)
#define NOT(term) Z(not, term)
#define EQUAL(a, b) Z(eq, a, b)
#define IF(condition, then, otherwise) Z(ite, condition, then, otherwise)
#define ALWAYS Z3_mk_true(formula->z3)
#define NEVER Z3_mk_false(formula->z3)
#define BITS(width, value) Z(unsigned_int64, value, Z(bv_sort, width))
#define WORD(value) BITS(32, (uint32_t)(value))
#define WIDTH(term) Z3_get_bv_sort_size(formula->z3, Z3_get_sort(formula->z3, term))
#define SIZE_OF(term) ir_bit_size_with(WIDTH(term))
#define LIKE(term, value) BITS(WIDTH(term), (uint64_t)(value)&ir_all_ones(SIZE_OF(term)))
#define FLOAT_LIKE(term, value) LIKE(term, ir_float_bits(SIZE_OF(term), value))
#define SAME_SORT(a, b) (Z3_get_sort(formula->z3, a) == Z3_get_sort(formula->z3, b))
#define TRUTH(condition) IF(condition, WORD(UINT32_MAX), WORD(0))
#define IS_SET(word) NOT(EQUAL(word, LIKE(word, 0)))
#define HAS_BIT(word, number) EQUAL(Z(extract, number, number, word), BITS(1, 1))
#define IS_NEGATIVE(word) HAS_BIT(word, WIDTH(word) - 1)

static inline void add_fact(struct prove_formula *formula, Z3_ast fact)
{
    formula->facts = ALL(formula->facts, fact);
}

static inline void add_implication(struct prove_formula *formula, Z3_ast premise, Z3_ast conclusion)
{
    add_fact(formula, Z(implies, premise, conclusion));
}

static inline Z3_ast unknown_word(struct prove_formula *formula, enum ir_bit_size size)
{
    return Z(fresh_const, "word", Z(bv_sort, ir_bits(size)));
}

static inline Z3_ast resized_word(struct prove_formula *formula, Z3_ast word, unsigned width,
                                  bool is_signed)
{
    unsigned old = WIDTH(word);
    if (width <= old)
        return width == old ? word : Z(extract, width - 1, 0, word);
    return is_signed ? Z(sign_ext, width - old, word) : Z(zero_ext, width - old, word);
}

static inline void formula_start(struct prove_formula *formula, struct arena *arena, Z3_context z3)
{
    *formula =
        (struct prove_formula){arena, z3, .facts = Z3_mk_true(z3), .definitions = Z3_mk_true(z3)};
}

/* The earlier application to these very terms, or NULL. */
static inline Z3_ast find_application(const struct prove_formula *formula, unsigned op,
                                      const Z3_ast sources[3])
{
    for (uint32_t at = 0; at < formula->applications.count; at++) {
        const struct prove_application *earlier = &formula->applications.items[at];
        if (earlier->op == op && !memcmp(earlier->sources, sources, sizeof earlier->sources))
            return earlier->result;
    }
    return NULL;
}

#endif
