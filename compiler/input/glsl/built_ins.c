/* Each function is as chapter 8 of the GLSL 4.60 specification defines it. Where that leaves a
 * result undefined, any value will do. */
#include "input/glsl/built_ins.h"

#include "support/arena.h"

#include <float.h>
#include <math.h>

/* The work for one component of the result. */
struct call {
    const struct glsl_built_in *function;
    const struct glsl_constant *arguments, *result;
    unsigned component;
};

struct glsl_built_in {
    const char *name;
    double (*evaluate)(struct call call); /* An integer result is cut to 32 bits afterwards. */
    double (*from_libm)(double x);
    unsigned field_bits; /* Of a packed value. */
    bool is_signed;
};

/* A scalar argument serves every component. */
static double operand(struct call call, unsigned index)
{
    const struct glsl_constant *argument = &call.arguments[index];
    return argument->components[argument->rows == 1 ? 0 : call.component];
}

static uint32_t bits(struct call call, unsigned index)
{
    return (uint32_t)(int64_t)operand(call, index);
}

static uint32_t low_mask(uint32_t count)
{
    return count >= 32 ? UINT32_MAX : (1u << count) - 1;
}

static double sign_extended(uint32_t value, uint32_t count)
{
    return count && count <= 32 && value >> (count - 1) ? value - ldexp(1, (int)count) : value;
}

static double by_libm(struct call call)
{
    return call.function->from_libm(operand(call, 0));
}

static double product(struct call call)
{
    return operand(call, 0) * operand(call, 1);
}

static double multiply_add(struct call call)
{
    return product(call) + operand(call, 2);
}

/* The hardware flushes a denormal float. */
static double scale(struct call call)
{
    double value = ldexp(operand(call, 0), (int)operand(call, 1));
    return call.result->kind == SCALAR_FLOAT && fabsf((float)value) < FLT_MIN ? copysign(0, value)
                                                                              : value;
}

static double float_to_bits(struct call call)
{
    float value = (float)operand(call, 0);
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

static double bits_to_float(struct call call)
{
    uint32_t word = bits(call, 0);
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static double pack_double(struct call call)
{
    const double *words = call.arguments->components;
    uint64_t whole = (uint64_t)words[0] | (uint64_t)words[1] << 32;
    double value;
    memcpy(&value, &whole, sizeof value);
    return value;
}

static double unpack_double(struct call call)
{
    uint64_t whole;
    memcpy(&whole, call.arguments->components, sizeof whole);
    return (uint32_t)(whole >> 32 * call.component);
}

static double count_bits(struct call call)
{
    return __builtin_popcount(bits(call, 0));
}

static double lowest_bit(struct call call)
{
    return __builtin_ffs((int)bits(call, 0)) - 1;
}

/* Of a negative number, the highest bit that is clear. */
static double highest_bit(struct call call)
{
    uint32_t word = operand(call, 0) < 0 ? ~bits(call, 0) : bits(call, 0);
    return word ? 31 - __builtin_clz(word) : -1;
}

static double reverse_bits(struct call call)
{
    uint32_t reversed = 0;
    for (unsigned bit = 0; bit < 32; bit++)
        reversed |= (bits(call, 0) >> bit & 1) << (31 - bit);
    return reversed;
}

static double extract_field(struct call call)
{
    uint32_t field = bits(call, 0) >> bits(call, 1) % 32 & low_mask(bits(call, 2));
    return call.result->kind == SCALAR_INT ? sign_extended(field, bits(call, 2)) : field;
}

static double insert_field(struct call call)
{
    uint32_t offset = bits(call, 2) % 32, mask = low_mask(bits(call, 3)) << offset;
    return (bits(call, 0) & ~mask) | (bits(call, 1) << offset & mask);
}

static double pack_normalised(struct call call)
{
    const struct glsl_built_in *function = call.function;
    float largest = (float)low_mask(function->field_bits - function->is_signed);
    uint32_t word = 0;
    for (unsigned i = 0; i < 32 / function->field_bits; i++) {
        float value = (float)call.arguments->components[i];
        float field = rintf(fminf(fmaxf(value, function->is_signed ? -1 : 0), 1) * largest);
        word |= ((uint32_t)(int32_t)field & low_mask(function->field_bits))
                << i * function->field_bits;
    }
    return word;
}

static double unpack_normalised(struct call call)
{
    unsigned count = call.function->field_bits;
    uint32_t field = bits(call, 0) >> call.component * count & low_mask(count);
    return call.function->is_signed ? fmax(sign_extended(field, count) / low_mask(count - 1), -1)
                                    : (double)field / low_mask(count);
}

enum { HALF_MANTISSA = 10, HALF_BIAS = 15, HALF_INFINITY = 0x7c00, HALF_SIGN = 0x8000 };

/* Rounds to the nearest, and a mantissa that rounds up to 2 carries into the exponent. */
static uint32_t to_half(float value)
{
    uint32_t sign = signbit(value) ? HALF_SIGN : 0;
    if (!isfinite(value))
        return sign | HALF_INFINITY | (isnan(value) ? 1 << (HALF_MANTISSA - 1) : 0);
    int exponent = value == 0 ? 1 - HALF_BIAS : MAX(ilogbf(value), 1 - HALF_BIAS);
    uint32_t mantissa = (uint32_t)rint(ldexp(fabsf(value), HALF_MANTISSA - exponent));
    uint32_t half = ((uint32_t)(exponent + HALF_BIAS - 1) << HALF_MANTISSA) + mantissa;
    return sign | MIN(half, HALF_INFINITY);
}

static double pack_halves(struct call call)
{
    const double *values = call.arguments->components;
    return to_half((float)values[0]) | to_half((float)values[1]) << 16;
}

static double unpack_half(struct call call)
{
    uint32_t half = bits(call, 0) >> call.component * 16;
    uint32_t mantissa = half & low_mask(HALF_MANTISSA);
    int exponent = (int)((half & HALF_INFINITY) >> HALF_MANTISSA);
    double size = ldexp(mantissa | (exponent ? 1u << HALF_MANTISSA : 0),
                        MAX(exponent, 1) - HALF_BIAS - HALF_MANTISSA);
    if ((half & HALF_INFINITY) == HALF_INFINITY)
        size = mantissa ? NAN : INFINITY;
    return half & HALF_SIGN ? -size : size;
}

static double transposed(struct call call)
{
    unsigned column = call.component / call.result->rows, row = call.component % call.result->rows;
    return call.arguments->components[row * call.arguments->rows + column];
}

/* The determinant of what is left of a square matrix: the columns and rows in the two masks. */
static double minor_of(const struct glsl_constant *matrix, unsigned columns, unsigned rows)
{
    if (!columns)
        return 1;
    unsigned column = (unsigned)__builtin_ctz(columns);
    double sum = 0, sign = 1;
    for (unsigned row = 0; row < matrix->rows; row++) {
        if (!(rows >> row & 1))
            continue;
        sum += sign * matrix->components[column * matrix->rows + row] *
               minor_of(matrix, columns & ~(1u << column), rows & ~(1u << row));
        sign = -sign;
    }
    return sum;
}

static double determinant(struct call call)
{
    unsigned all = low_mask(call.arguments->rows);
    return minor_of(call.arguments, all, all);
}

static double inverse(struct call call)
{
    unsigned size = call.result->rows, all = low_mask(size);
    unsigned column = call.component / size, row = call.component % size;
    double minor = minor_of(call.arguments, all & ~(1u << row), all & ~(1u << column));
    return ((column + row) % 2 ? -minor : minor) / determinant(call);
}

/* glslang folds every form of `mix` but those that choose between integers or booleans. */
static double choose(struct call call)
{
    return operand(call, operand(call, 2) != 0);
}

static double least_of_three(struct call call)
{
    return fmin(fmin(operand(call, 0), operand(call, 1)), operand(call, 2));
}

static double greatest_of_three(struct call call)
{
    return fmax(fmax(operand(call, 0), operand(call, 1)), operand(call, 2));
}

static double middle_of_three(struct call call)
{
    double a = operand(call, 0), b = operand(call, 1);
    return fmax(fmin(a, b), fmin(fmax(a, b), operand(call, 2)));
}

static const struct glsl_built_in built_ins[] = {
    {"sinh", by_libm, .from_libm = sinh},
    {"cosh", by_libm, .from_libm = cosh},
    {"tanh", by_libm, .from_libm = tanh},
    {"asinh", by_libm, .from_libm = asinh},
    {"acosh", by_libm, .from_libm = acosh},
    {"atanh", by_libm, .from_libm = atanh},
    {"mix", .evaluate = choose},
    {"fma", .evaluate = multiply_add},
    {"ldexp", .evaluate = scale},
    {"floatBitsToInt", .evaluate = float_to_bits},
    {"floatBitsToUint", .evaluate = float_to_bits},
    {"intBitsToFloat", .evaluate = bits_to_float},
    {"uintBitsToFloat", .evaluate = bits_to_float},
    {"bitCount", .evaluate = count_bits},
    {"findLSB", .evaluate = lowest_bit},
    {"findMSB", .evaluate = highest_bit},
    {"bitfieldReverse", .evaluate = reverse_bits},
    {"bitfieldExtract", .evaluate = extract_field},
    {"bitfieldInsert", .evaluate = insert_field},
    {"packUnorm2x16", pack_normalised, .field_bits = 16},
    {"packSnorm2x16", pack_normalised, .field_bits = 16, .is_signed = true},
    {"packUnorm4x8", pack_normalised, .field_bits = 8},
    {"packSnorm4x8", pack_normalised, .field_bits = 8, .is_signed = true},
    {"unpackUnorm2x16", unpack_normalised, .field_bits = 16},
    {"unpackSnorm2x16", unpack_normalised, .field_bits = 16, .is_signed = true},
    {"unpackUnorm4x8", unpack_normalised, .field_bits = 8},
    {"unpackSnorm4x8", unpack_normalised, .field_bits = 8, .is_signed = true},
    {"packHalf2x16", .evaluate = pack_halves},
    {"unpackHalf2x16", .evaluate = unpack_half},
    {"packDouble2x32", .evaluate = pack_double},
    {"unpackDouble2x32", .evaluate = unpack_double},
    {"matrixCompMult", .evaluate = product},
    {"transpose", .evaluate = transposed},
    {"determinant", .evaluate = determinant},
    {"inverse", .evaluate = inverse},
    {"min3", .evaluate = least_of_three}, /* These three are AMD_shader_trinary_minmax. */
    {"max3", .evaluate = greatest_of_three},
    {"mid3", .evaluate = middle_of_three},
};

const struct glsl_built_in *glsl_find_built_in(struct token name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(built_ins); i++)
        if (token_is(name, built_ins[i].name))
            return &built_ins[i];
    return NULL;
}

void glsl_evaluate_built_in(const struct glsl_built_in *function,
                            const struct glsl_constant *arguments, struct glsl_constant *result)
{
    for (unsigned i = 0; i < result->columns * result->rows; i++) {
        double value = function->evaluate((struct call){function, arguments, result, i});
        if (!glsl_is_floating(result->kind)) {
            uint32_t word = (uint32_t)(int64_t)value;
            value = result->kind == SCALAR_INT ? sign_extended(word, 32) : word;
        }
        result->components[i] = value;
    }
}
