/* A formula in the making, and shorthand for Z3's terms. */
#ifndef CHECK_PROVE_TERMS_H
#define CHECK_PROVE_TERMS_H

#include "ir/opcodes.h"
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
    Z3_ast facts;       /* True whatever the variables are, and cheap to reason with. */
    Z3_ast definitions; /* Likewise true, and costly: the circuits of float arithmetic. */
    bool approximate;   /* Facts and definitions together still allow impossible results. */
    bool multiplies;    /* Shifts to the left are written as products. */
    LIST(struct prove_application) applications;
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
#define TRUTH(condition) IF(condition, WORD(UINT32_MAX), WORD(0))
#define IS_SET(word) NOT(EQUAL(word, WORD(0)))
#define HAS_BIT(word, number) EQUAL(Z(extract, number, number, word), BITS(1, 1))

static inline void add_fact(struct prove_formula *formula, Z3_ast fact)
{
    formula->facts = ALL(formula->facts, fact);
}

static inline void add_implication(struct prove_formula *formula, Z3_ast premise, Z3_ast conclusion)
{
    add_fact(formula, Z(implies, premise, conclusion));
}

static inline Z3_ast unknown_word(struct prove_formula *formula)
{
    return Z(fresh_const, "word", Z(bv_sort, 32));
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
