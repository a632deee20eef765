/* Inverse trigonometry by minimax polynomials; the rest by exp2 and log2.
 * docs/contributor/translation.md has the errors, which tests/compiler/spirv/test_functions.c
 * measures. */
#include "spirv/arithmetic/transcendental.h"

#include <math.h>

#define HALF_PI ((float)M_PI_2)

/* Coefficients go from the constant term up. */
static ir_ref polynomial(struct ir_builder *builder, ir_ref x, const float *coefficients,
                         size_t count)
{
    ir_ref sum = ir_float(builder, coefficients[--count]);
    while (count)
        sum = ir_fadd_imm(builder, ir_fmul(builder, sum, x), coefficients[--count]);
    return sum;
}

/* sqrt(1 - |x|), which has the infinite slope that asin and acos have at either end. */
static ir_ref root_of_rest(struct ir_builder *builder, ir_ref x)
{
    return ir_unary(builder, IR_FSQRT, ir_fsub_from(builder, 1, ir_fabs(builder, x)));
}

/* With x as a factor, the error near zero is relative, as Vulkan asks. */
static ir_ref arc_sine(struct ir_builder *builder, ir_ref x)
{
    static const float terms[] = {HALF_PI,    -1.4138377f, 1.561298f,  -1.4488754f,
                                  1.2132352f, -0.6805529f, 0.19794994f};
    return ir_fmul(builder, x,
                   polynomial(builder, root_of_rest(builder, x), terms, ARRAY_LENGTH(terms)));
}

/* Of |x|. */
static ir_ref arc_cosine_of_size(struct ir_builder *builder, ir_ref x)
{
    static const float terms[] = {HALF_PI, -0.21303912f, 0.07693046f, -0.020720614f};
    ir_ref root = root_of_rest(builder, x);
    return ir_fmul(builder, root,
                   polynomial(builder, ir_fabs(builder, x), terms, ARRAY_LENGTH(terms)));
}

/* For a ratio from 0 to 1. */
static ir_ref small_arc_tangent(struct ir_builder *builder, ir_ref ratio)
{
    static const float terms[] = {0.9998663f, -0.33030434f, 0.18015737f, -0.08515333f, 0.02084357f};
    ir_ref squared = ir_fmul(builder, ratio, ratio);
    return ir_fmul(builder, ratio, polynomial(builder, squared, terms, ARRAY_LENGTH(terms)));
}

static ir_ref mirror_if(struct ir_builder *builder, ir_ref condition, float whole, ir_ref angle)
{
    return ir_bcsel(builder, condition, ir_fsub_from(builder, whole, angle), angle);
}

static ir_ref with_sign_of(struct ir_builder *builder, ir_ref x, ir_ref size)
{
    ir_ref negative = ir_binary_float(builder, IR_FLT, x, 0);
    return ir_bcsel(builder, negative, ir_fneg(builder, size), size);
}

static ir_ref arc_tangent(struct ir_builder *builder, ir_ref x)
{
    ir_ref size = ir_fabs(builder, x);
    ir_ref ratio = ir_binary(builder, IR_FMIN, size, ir_unary(builder, IR_FRCP, size));
    ir_ref angle = small_arc_tangent(builder, ratio);
    angle = mirror_if(builder, ir_binary_float(builder, IR_FGE, size, 1), HALF_PI, angle);
    return with_sign_of(builder, x, angle);
}

/* least / greatest, for 0 <= least <= greatest. 0 / 0 is 0, which applications count on, and an
 * infinity over an infinity is 1. */
static ir_ref ratio_of_sizes(struct ir_builder *builder, ir_ref least, ir_ref greatest)
{
    /* A reciprocal would be flushed to zero above 2^126; a reciprocal root never is. */
    ir_ref root = ir_binary_exact(builder, IR_FRSQ, greatest, IR_NONE);
    ir_ref quotient =
        ir_binary_exact(builder, IR_FMUL, ir_binary_exact(builder, IR_FMUL, least, root), root);
    /* This is never below the quotient, and takes its place where that is a NaN. */
    ir_ref bound = ir_binary_exact(builder, IR_FMUL, least, ir_float(builder, 0x1p127f));
    return ir_binary_exact(builder, IR_FSAT, ir_binary_exact(builder, IR_FMIN, quotient, bound),
                           IR_NONE);
}

static ir_ref arc_tangent_of_two(struct ir_builder *builder, ir_ref y, ir_ref x)
{
    ir_ref across = ir_fabs(builder, x), up = ir_fabs(builder, y);
    ir_ref least = ir_binary(builder, IR_FMIN, across, up);
    ir_ref ratio = ratio_of_sizes(builder, least, ir_binary(builder, IR_FMAX, across, up));
    ir_ref angle = small_arc_tangent(builder, ratio);
    angle = mirror_if(builder, ir_binary(builder, IR_FLT, across, up), HALF_PI, angle);
    angle = mirror_if(builder, ir_binary_float(builder, IR_FLT, x, 0), (float)M_PI, angle);
    return with_sign_of(builder, y, angle);
}

static ir_ref exponential(struct ir_builder *builder, ir_ref x, float factor)
{
    return ir_unary(builder, IR_FEXP2, ir_fmul_imm(builder, x, factor * (float)M_LOG2E));
}

static ir_ref logarithm(struct ir_builder *builder, ir_ref x, float factor)
{
    return ir_fmul_imm(builder, ir_unary(builder, IR_FLOG2, x), factor * (float)M_LN2);
}

static ir_ref hyperbolic(struct ir_builder *builder, ir_ref x, bool cosine)
{
    ir_ref power = ir_fmul_imm(builder, x, (float)M_LOG2E);
    ir_ref rising = ir_unary(builder, IR_FEXP2, power);
    ir_ref falling = ir_unary(builder, IR_FEXP2, ir_fneg(builder, power));
    return ir_fmul_imm(builder, (cosine ? ir_fadd : ir_fsub)(builder, rising, falling), 0.5f);
}

/* log(x + sqrt(x * x + term)), for x >= 0 and a term of 1 or -1. The root is at most x + 1, which
 * stands in for it once the square overflows. */
static ir_ref inverse_hyperbolic(struct ir_builder *builder, ir_ref x, float term)
{
    ir_ref root = ir_unary(builder, IR_FSQRT, ir_fadd_imm(builder, ir_fmul(builder, x, x), term));
    root = ir_binary_exact(builder, IR_FMIN, root, term > 0 ? ir_fadd_imm(builder, x, 1) : x);
    return logarithm(builder, ir_fadd(builder, x, root), 1);
}

ir_ref spirv_build_transcendental(struct ir_builder *builder, enum GLSLstd450 function,
                                  const ir_ref *x)
{
    ir_ref part;
    switch (function) {
    case GLSLstd450Tan:
        part = ir_unary(builder, IR_FSIN, x[0]);
        return ir_fdiv(builder, part, ir_unary(builder, IR_FCOS, x[0]));
    case GLSLstd450Asin: return arc_sine(builder, x[0]);
    case GLSLstd450Acos:
        part = arc_cosine_of_size(builder, x[0]);
        return mirror_if(builder, ir_binary_float(builder, IR_FLT, x[0], 0), (float)M_PI, part);
    case GLSLstd450Atan: return arc_tangent(builder, x[0]);
    case GLSLstd450Atan2: return arc_tangent_of_two(builder, x[0], x[1]);
    case GLSLstd450Sinh: return hyperbolic(builder, x[0], false);
    case GLSLstd450Cosh: return hyperbolic(builder, x[0], true);
    case GLSLstd450Tanh:
        /* 1 - 2 / (exp(2x) + 1) is still right when the exponential overflows. */
        part = ir_unary(builder, IR_FRCP, ir_fadd_imm(builder, exponential(builder, x[0], 2), 1));
        return ir_fadd_imm(builder, ir_fmul_imm(builder, part, -2), 1);
    case GLSLstd450Asinh:
        return with_sign_of(builder, x[0], inverse_hyperbolic(builder, ir_fabs(builder, x[0]), 1));
    case GLSLstd450Acosh: return inverse_hyperbolic(builder, x[0], -1);
    case GLSLstd450Atanh:
        part = ir_fadd_imm(builder, x[0], 1);
        return logarithm(builder, ir_fdiv(builder, part, ir_fsub_from(builder, 1, x[0])), 0.5f);
    case GLSLstd450Exp: return exponential(builder, x[0], 1);
    default: return logarithm(builder, x[0], 1);
    }
}
