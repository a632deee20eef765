/* The GLSL.std.450 instructions, and AMD's minimum, maximum and median of three. */
#include "spirv/arithmetic/arithmetic.h"
#include "spirv/arithmetic/transcendental.h"
#include "spirv/memory/memory.h"

#include <math.h>

enum { FIRST_OPERAND = 5 };

static const uint8_t direct[GLSLstd450Count] = {
    [GLSLstd450Round] = IR_FROUND_EVEN, [GLSLstd450RoundEven] = IR_FROUND_EVEN,
    [GLSLstd450Trunc] = IR_FTRUNC,      [GLSLstd450FAbs] = IR_FABS,
    [GLSLstd450SAbs] = IR_IABS,         [GLSLstd450FSign] = IR_FSIGN,
    [GLSLstd450Floor] = IR_FFLOOR,      [GLSLstd450Ceil] = IR_FCEIL,
    [GLSLstd450Fract] = IR_FFRACT,      [GLSLstd450Sin] = IR_FSIN,
    [GLSLstd450Cos] = IR_FCOS,          [GLSLstd450Pow] = IR_FPOW,
    [GLSLstd450Exp2] = IR_FEXP2,        [GLSLstd450Log2] = IR_FLOG2,
    [GLSLstd450Sqrt] = IR_FSQRT,        [GLSLstd450InverseSqrt] = IR_FRSQ,
    [GLSLstd450FMin] = IR_FMIN,         [GLSLstd450UMin] = IR_UMIN,
    [GLSLstd450SMin] = IR_IMIN,         [GLSLstd450FMax] = IR_FMAX,
    [GLSLstd450UMax] = IR_UMAX,         [GLSLstd450SMax] = IR_IMAX,
    [GLSLstd450NMin] = IR_FMIN,         [GLSLstd450NMax] = IR_FMAX,
};

static ir_ref clamp(struct ir_builder *builder, unsigned maximum, unsigned minimum, const ir_ref *x)
{
    return ir_binary(builder, minimum, ir_binary(builder, maximum, x[0], x[1]), x[2]);
}

static ir_ref smooth_step(struct ir_builder *builder, const ir_ref *x)
{
    ir_ref along = ir_fsub(builder, x[2], x[0]);
    ir_ref t = ir_unary(builder, IR_FSAT, ir_fdiv(builder, along, ir_fsub(builder, x[1], x[0])));
    ir_ref squared = ir_fmul(builder, t, t);
    return ir_fmul(builder, squared, ir_fadd_imm(builder, ir_fmul_imm(builder, t, -2), 3));
}

/* 0 if x < edge, otherwise 1. The two forms differ only for a NaN. */
static ir_ref step(struct ir_builder *builder, ir_ref edge, ir_ref x)
{
    enum ir_bit_size size = size_of(builder, x);
    ir_ref reached = builder->flags & IR_EXACT
                         ? ir_inot(builder, ir_binary(builder, IR_FLT, x, edge))
                         : ir_binary(builder, IR_FGE, x, edge);
    if (size == IR_32_BIT)
        return ir_unary(builder, IR_B2F, reached);
    ir_ref one = ir_sized_float(builder, size, 1);
    return ir_bcsel(builder, reached, one, ir_sized_float(builder, size, 0));
}

static ir_ref mix(struct ir_builder *builder, const ir_ref *x)
{
    if (size_of(builder, x[0]) == IR_32_BIT)
        return ir_build(builder, IR_FLRP, x[0], x[1], x[2]);
    ir_ref first = ir_fmul(builder, x[0], ir_fsub_from(builder, 1, x[2]));
    return ir_fadd(builder, first, ir_fmul(builder, x[1], x[2]));
}

/* The formulas' constants need 32 bits, but for those of exp and log. */
static ir_ref transcendental(struct ir_builder *builder, enum GLSLstd450 function, const ir_ref *x)
{
    enum ir_bit_size size = size_of(builder, x[0]);
    if (function == GLSLstd450Exp || function == GLSLstd450Log)
        return spirv_build_transcendental(builder, function, x);
    ir_ref words[2] = {ir_resize_float(builder, x[0], IR_32_BIT)};
    words[1] = ir_resize_float(builder, x[1], IR_32_BIT);
    return ir_resize_float(builder, spirv_build_transcendental(builder, function, words), size);
}

static ir_ref expand(struct spirv_translator *translator, enum GLSLstd450 function, const ir_ref *x,
                     enum ir_bit_size result_size)
{
    struct ir_builder *builder = &translator->builder;
    /* These promise that a NaN loses against a number, as it does in the IR's fmin and fmax. */
    if (function == GLSLstd450NMin || function == GLSLstd450NMax || function == GLSLstd450NClamp)
        builder->flags |= IR_EXACT;
    if (direct[function])
        return ir_build(builder, direct[function], x[0], x[1], x[2]);
    switch (function) {
    case GLSLstd450FMix: return mix(builder, x);
    case GLSLstd450FindILsb:
    case GLSLstd450FindSMsb:
    case GLSLstd450FindUMsb: {
        unsigned op = function == GLSLstd450FindILsb   ? IR_FIND_LSB
                      : function == GLSLstd450FindSMsb ? IR_IFIND_MSB
                                                       : IR_UFIND_MSB;
        return ir_resize(builder, spirv_count_bits(builder, op, x[0]), result_size, true);
    }
    case GLSLstd450SSign:
        return ir_binary_imm(builder, IR_IMIN, ir_binary_imm(builder, IR_IMAX, x[0], UINT64_MAX),
                             1);
    case GLSLstd450Radians: return ir_fmul_imm(builder, x[0], M_PI / 180);
    case GLSLstd450Degrees: return ir_fmul_imm(builder, x[0], 180 / M_PI);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp: return clamp(builder, IR_FMAX, IR_FMIN, x);
    case GLSLstd450UClamp: return clamp(builder, IR_UMAX, IR_UMIN, x);
    case GLSLstd450SClamp: return clamp(builder, IR_IMAX, IR_IMIN, x);
    case GLSLstd450Step: return step(builder, x[0], x[1]);
    case GLSLstd450SmoothStep: return smooth_step(builder, x);
    case GLSLstd450Ldexp: return spirv_load_exponent(builder, x[0], x[1]);
    case GLSLstd450Fma:
        /* The rules match a product and a sum better, and fuse_mad joins them again later. But
         * a shader that asks for one of doubles wants its precision. */
        return builder->flags & IR_EXACT || translator->has_invariants || result_size == IR_64_BIT
                   ? ir_build(builder, IR_FFMA, x[0], x[1], x[2])
                   : ir_fadd(builder, ir_fmul(builder, x[0], x[1]), x[2]);
    default: return transcendental(builder, function, x);
    }
}

/* 0 for a function that does not work on each component by itself. */
static unsigned operand_count(enum GLSLstd450 function)
{
    if (direct[function])
        return ir_ops[direct[function]].source_count;
    switch (function) {
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
    case GLSLstd450UClamp:
    case GLSLstd450SClamp:
    case GLSLstd450SmoothStep:
    case GLSLstd450FMix:
    case GLSLstd450Fma: return 3;
    case GLSLstd450FindILsb:
    case GLSLstd450FindSMsb:
    case GLSLstd450FindUMsb: return 1;
    case GLSLstd450Atan2:
    case GLSLstd450Step:
    case GLSLstd450Ldexp: return 2;
    default: return function >= GLSLstd450SSign && function <= GLSLstd450Log;
    }
}

/* Nine functions: minimum, maximum and median, each for floats, unsigned and signed integers. */
static ir_ref of_three(struct ir_builder *builder, unsigned function, const ir_ref *x)
{
    static const uint8_t minima[] = {IR_FMIN, IR_UMIN, IR_IMIN},
                         maxima[] = {IR_FMAX, IR_UMAX, IR_IMAX};
    unsigned minimum = minima[(function - 1) % 3], maximum = maxima[(function - 1) % 3];
    if (function <= 6) {
        unsigned op = function <= 3 ? minimum : maximum;
        return clamp(builder, op, op, x);
    }
    ir_ref capped = clamp(builder, maximum, minimum, x);
    return ir_binary(builder, maximum, capped, ir_binary(builder, minimum, x[0], x[1]));
}

static void translate_components(struct spirv_translator *translator, spirv_instruction words,
                                 unsigned count)
{
    const struct spirv_type *type = result_type(translator, words);
    if (type->bit_size == IR_64_BIT && words[3] == translator->glsl_set &&
        words[4] >= GLSLstd450Sin && words[4] <= GLSLstd450Log2)
        spirv_malformed(translator, "a transcendental function is of doubles");
    struct spirv_operands operands;
    spirv_read_operands(translator, words, FIRST_OPERAND, count, type->scalars, &operands);
    ir_ref *results = spirv_define_result(translator, words), x[3] = {0};
    for (uint32_t at = 0; at < type->scalars; at++) {
        take_component(&operands, at, x);
        results[at] = words[3] == translator->glsl_set
                          ? expand(translator, words[4], x, type->bit_size)
                          : of_three(&translator->builder, words[4], x);
    }
}

/* A whole number has a zero of its own sign, and so has an infinity, where x - x is a NaN. */
static void split_fraction(struct ir_builder *builder, ir_ref x, ir_ref *fraction, ir_ref *whole)
{
    *whole = ir_unary(builder, IR_FTRUNC, x);
    ir_ref is_whole = ir_binary_exact(builder, IR_FEQ, x, *whole);
    ir_ref zero = ir_binary_imm(builder, IR_IAND, x, ir_sign_bit(size_of(builder, x)));
    *fraction = ir_bcsel(builder, is_whole, zero, ir_fsub(builder, x, *whole));
}

/* Modf and Frexp, whose second result is a field of the first or goes through a pointer. */
static void translate_split(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_value value = operand(translator, words, FIRST_OPERAND);
    uint32_t count = value.type->scalars;
    bool has_pointer = words[4] == GLSLstd450Modf || words[4] == GLSLstd450Frexp;
    const struct spirv_type *type = result_type(translator, words);
    require(translator, type->scalars == (has_pointer ? 1 : 2) * count,
            "a split has the wrong type");
    ir_ref *first = spirv_new_scalars(translator, 2 * count), *second = first + count;
    for (uint32_t at = 0; at < count; at++) {
        if (words[4] >= GLSLstd450Frexp)
            spirv_split_exponent(builder, value.scalars[at], &first[at], &second[at]);
        else
            split_fraction(builder, value.scalars[at], &first[at], &second[at]);
    }
    require(translator, !has_pointer || length_of(words) == FIRST_OPERAND + 2,
            "a split has no pointer");
    const struct spirv_pointer *pointer =
        has_pointer ? spirv_pointer_of(translator, words[FIRST_OPERAND + 1]) : NULL;
    for (uint32_t at = 0; at < count && words[4] >= GLSLstd450Frexp; at++)
        second[at] =
            ir_resize(builder, second[at],
                      pointer ? pointer->type->bit_size : spirv_scalar_size(type, count), true);
    if (pointer)
        spirv_store(translator, pointer, (struct spirv_value){value.type, second});
    define_value(translator, words[2], (struct spirv_value){type, first});
}

static ir_ref pack_normalized(struct ir_builder *builder, const ir_ref *x, unsigned count,
                              bool is_signed)
{
    unsigned bits = 32 / count;
    ir_ref packed = IR_NONE;
    for (unsigned at = 0; at < count; at++) {
        ir_ref unit = is_signed ? ir_binary_float(builder, IR_FMIN,
                                                  ir_binary_float(builder, IR_FMAX, x[at], -1), 1)
                                : ir_unary(builder, IR_FSAT, x[at]);
        ir_ref rounded =
            ir_unary(builder, IR_FROUND_EVEN,
                     ir_fmul_imm(builder, unit, (float)((1u << (bits - is_signed)) - 1)));
        ir_ref field = ir_unary(builder, is_signed ? IR_F2I : IR_F2U, rounded);
        if (is_signed && at + 1 < count)
            field = ir_binary_imm(builder, IR_IAND, field, (1u << bits) - 1);
        packed = at ? ir_binary(builder, IR_IOR, packed,
                                ir_binary_imm(builder, IR_ISHL, field, at * bits))
                    : field;
    }
    return packed;
}

static ir_ref unpack_normalized(struct ir_builder *builder, ir_ref packed, unsigned which,
                                unsigned count, bool is_signed)
{
    unsigned op = (count == 4 ? IR_EXTRACT_U8 : IR_EXTRACT_U16) + is_signed;
    ir_ref field =
        ir_unary(builder, is_signed ? IR_I2F : IR_U2F, ir_binary_imm(builder, op, packed, which));
    ir_ref unit = ir_fmul_imm(builder, field, 1 / (float)((1u << (32 / count - is_signed)) - 1));
    return is_signed ? ir_binary_float(builder, IR_FMAX, unit, -1) : unit;
}

static ir_ref unpack_half(struct spirv_translator *translator, ir_ref packed, unsigned which)
{
    ir_ref half =
        ir_unary(&translator->builder, which ? IR_UNPACK_HALF_Y : IR_UNPACK_HALF_X, packed);
    return ir_float_modes(translator->builder.shader) & IR_FLUSH_DENORMALS_16
               ? ir_flush_half(&translator->builder, half, half)
               : half;
}

static void translate_packing(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    enum GLSLstd450 function = words[4];
    bool packs = function <= GLSLstd450PackHalf2x16;
    bool bytes = function <= GLSLstd450PackUnorm4x8 || function >= GLSLstd450UnpackSnorm4x8;
    bool is_signed = function == GLSLstd450PackSnorm4x8 || function == GLSLstd450PackSnorm2x16 ||
                     function == GLSLstd450UnpackSnorm4x8 || function == GLSLstd450UnpackSnorm2x16;
    unsigned count = bytes ? 4 : 2;
    const ir_ref *x =
        spirv_words_of(translator, word(translator, words, FIRST_OPERAND), packs ? count : 1);
    require(translator, result_type(translator, words)->scalars == (packs ? 1 : count),
            "a packing has the wrong type");
    ir_ref *results = spirv_define_result(translator, words);
    if (packs)
        *results = function == GLSLstd450PackHalf2x16
                       ? ir_binary(builder, IR_PACK_HALF, x[0], x[1])
                       : pack_normalized(builder, x, count, is_signed);
    for (unsigned at = 0; at < count && !packs; at++)
        results[at] = function == GLSLstd450UnpackHalf2x16
                          ? unpack_half(translator, *x, at)
                          : unpack_normalized(builder, *x, at, count, is_signed);
}

static ir_ref vector_length(struct ir_builder *builder, const ir_ref *x, uint32_t count)
{
    return count == 1 ? ir_fabs(builder, *x)
                      : ir_unary(builder, IR_FSQRT, ir_fdot(builder, x, x, count));
}

static void refract(struct ir_builder *builder, const ir_ref *incident, const ir_ref *normal,
                    ir_ref ratio, uint32_t count, ir_ref *results)
{
    ir_ref cosine = ir_fdot(builder, normal, incident, count);
    ir_ref squared_sine = ir_fsub_from(builder, 1, ir_fmul(builder, cosine, cosine));
    ir_ref k =
        ir_fsub_from(builder, 1, ir_fmul(builder, ir_fmul(builder, ratio, ratio), squared_sine));
    ir_ref root = ir_unary(builder, IR_FSQRT, k);
    ir_ref along = ir_fadd(builder, ir_fmul(builder, ratio, cosine), root);
    ir_ref reflected = ir_binary_float(builder, IR_FLT, k, 0);
    for (uint32_t at = 0; at < count; at++) {
        ir_ref bent = ir_product_difference(builder, ratio, incident[at], along, normal[at]);
        results[at] =
            ir_bcsel(builder, reflected, ir_sized_const(builder, size_of(builder, bent), 0), bent);
    }
}

static void translate_geometric(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    enum GLSLstd450 function = words[4];
    struct spirv_value first = operand(translator, words, FIRST_OPERAND);
    uint32_t count = first.type->scalars, result_count = function <= GLSLstd450Distance ? 1 : count;
    require(translator,
            count >= 1 && count <= 4 && result_type(translator, words)->scalars == result_count &&
                (function != GLSLstd450Cross || count == 3),
            "a geometric function has the wrong type");
    const ir_ref *x = first.scalars, *y = x;
    if (function != GLSLstd450Length && function != GLSLstd450Normalize)
        y = scalars_of(translator, words, FIRST_OPERAND + 1, count);
    ir_ref results[4], common;
    switch (function) {
    case GLSLstd450Length: results[0] = vector_length(builder, x, count); break;
    case GLSLstd450Distance:
        for (uint32_t at = 0; at < count; at++)
            results[at] = ir_fsub(builder, x[at], y[at]);
        results[0] = vector_length(builder, results, count);
        break;
    case GLSLstd450Cross:
        for (uint32_t at = 0; at < 3; at++)
            results[at] = ir_product_difference(builder, x[(at + 1) % 3], y[(at + 2) % 3],
                                                x[(at + 2) % 3], y[(at + 1) % 3]);
        break;
    case GLSLstd450Normalize:
        common = count == 1 ? ir_unary(builder, IR_FSIGN, *x)
                            : ir_unary(builder, IR_FRSQ, ir_fdot(builder, x, x, count));
        for (uint32_t at = 0; at < count; at++)
            results[at] = count == 1 ? common : ir_fmul(builder, x[at], common);
        break;
    case GLSLstd450FaceForward:
        common =
            ir_fdot(builder, y, scalars_of(translator, words, FIRST_OPERAND + 2, count), count);
        common = ir_binary_float(builder, IR_FLT, common, 0);
        for (uint32_t at = 0; at < count; at++)
            results[at] = ir_bcsel(builder, common, x[at], ir_fneg(builder, x[at]));
        break;
    case GLSLstd450Reflect:
        common = ir_fmul_imm(builder, ir_fdot(builder, x, y, count), 2);
        for (uint32_t at = 0; at < count; at++)
            results[at] = ir_fsub(builder, x[at], ir_fmul(builder, common, y[at]));
        break;
    default:
        /* The ratio may have another size than the vectors. */
        common = scalar_of(translator, words, FIRST_OPERAND + 2);
        refract(builder, x, y, ir_resize_float(builder, common, first.type->bit_size), count,
                results);
    }
    memcpy(spirv_define_result(translator, words), results, result_count * sizeof *results);
}

static void translate_other_set(struct spirv_translator *translator, spirv_instruction words)
{
    const char *name = spirv_string_at(translator, definition_of(translator, words[3]), 2);
    if (words[3] == translator->trinary_set && words[4] >= 1 && words[4] <= 9)
        translate_components(translator, words, 3);
    else if (strncmp(name, "NonSemantic.", strlen("NonSemantic.")) != 0 &&
             !strstr(name, "DebugInfo"))
        refuse(translator->arena, "the instruction set %s is not supported", name);
}

void spirv_translate_extended(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t function = word(translator, words, 4);
    if (!words[3] || words[3] != translator->glsl_set) {
        translate_other_set(translator, words);
        return;
    }
    require(translator, function && function < GLSLstd450Count && function != GLSLstd450IMix,
            "GLSL.std.450 has no such instruction");
    unsigned count = operand_count(function);
    if (count)
        translate_components(translator, words, count);
    else if (function <= GLSLstd450MatrixInverse)
        spirv_translate_inverse(translator, words, function == GLSLstd450Determinant);
    else if (function <= GLSLstd450FrexpStruct)
        translate_split(translator, words);
    else if (function == GLSLstd450PackDouble2x32 || function == GLSLstd450UnpackDouble2x32)
        spirv_translate_cast(translator, words, FIRST_OPERAND);
    else if (function <= GLSLstd450UnpackUnorm4x8)
        translate_packing(translator, words);
    else if (function <= GLSLstd450Refract)
        translate_geometric(translator, words);
    else
        spirv_translate_interpolation(translator, words);
}
