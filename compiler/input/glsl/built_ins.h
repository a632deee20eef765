/* The values of the built-in functions that glslang does not fold in constant expressions. */
#ifndef INPUT_GLSL_BUILT_INS_H
#define INPUT_GLSL_BUILT_INS_H

#include "input/glsl/token.h"

enum { MAX_COMPONENTS = 16, MAX_ARGUMENTS = 4 };

enum glsl_scalar_kind { SCALAR_FLOAT, SCALAR_INT, SCALAR_UINT, SCALAR_BOOL, SCALAR_DOUBLE };

static inline bool glsl_is_floating(enum glsl_scalar_kind kind)
{
    return kind == SCALAR_FLOAT || kind == SCALAR_DOUBLE;
}

/* A scalar, a vector (one column) or a matrix. Floats are kept in double precision, as glslang
 * keeps them, so that `transpose(m)[0][0] == m[0][0]` holds. */
struct glsl_constant {
    enum glsl_scalar_kind kind;
    unsigned columns, rows;
    double components[MAX_COMPONENTS]; /* Column by column. Every integer is exact. */
};

struct glsl_built_in;

/* NULL for any other name. */
const struct glsl_built_in *glsl_find_built_in(struct token name);

/* Fills in the components of `result`, whose type is set. glslang must have accepted the call. */
void glsl_evaluate_built_in(const struct glsl_built_in *function,
                            const struct glsl_constant *arguments, struct glsl_constant *result);

#endif
