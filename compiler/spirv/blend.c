/* KHR_blend_equation_advanced, which Gen9 leaves to the shader: it reads the render target, and
 * blends by the equation that a uniform selects. Equations of one form share their code, and each
 * form is behind a branch. s is the shader's colour and d the target's. */
#include "spirv/formulas.h"
#include "spirv/translator.h"

#define BIT(equation) (1u << BLEND_##equation)

struct blender {
    struct ir_builder *builder;
    ir_ref mode;
    uint32_t possible; /* The equations that the mode can be, where the code stands. */
    ir_ref s[3], d[3]; /* Divided by their alphas. */
};

static ir_ref mode_among(const struct blender *blender, uint32_t wanted)
{
    struct ir_builder *builder = blender->builder;
    uint32_t others = blender->possible & ~wanted;
    wanted &= blender->possible;
    if (!wanted || !others)
        return ir_const(builder, wanted ? IR_TRUE : 0);
    uint32_t lowest = __builtin_ctz(wanted), highest = 31 - __builtin_clz(wanted);
    if (lowest == highest)
        return with_bits(builder, IR_IEQ, blender->mode, 1 + lowest);
    if (!(others >> lowest))
        return with_bits(builder, IR_UGE, blender->mode, 1 + lowest);
    if (!(others & ((2u << highest) - 1)))
        return with_bits(builder, IR_ULT, blender->mode, 2 + highest);
    ir_ref bits = ir_binary(builder, IR_USHR, ir_const(builder, wanted << 1), blender->mode);
    return with_bits(builder, IR_INE, with_bits(builder, IR_IAND, bits, 1), 0);
}

static ir_ref by_mode(const struct blender *blender, uint32_t wanted, ir_ref yes, ir_ref no)
{
    return choose(blender->builder, mode_among(blender, wanted), yes, no);
}

/* Multiply, screen and exclusion are s * d * a + (s + d) * b. */
static void blend_products(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    ir_ref one = ir_float(builder, 1), zero = ir_float(builder, 0),
           minus_two = ir_float(builder, -2);
    ir_ref a = by_mode(blender, BIT(SCREEN), ir_float(builder, -1), minus_two);
    a = by_mode(blender, BIT(MULTIPLY), one, a);
    ir_ref b = by_mode(blender, BIT(MULTIPLY), zero, one);
    for (unsigned at = 0; at < 3; at++) {
        ir_ref factor = add(builder, multiply(builder, blender->d[at], a), b);
        ir_ref term = multiply(builder, blender->d[at], b);
        result[at] = add(builder, multiply(builder, blender->s[at], factor), term);
    }
}

/* Darken, lighten and difference. */
static void blend_extremes(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    for (unsigned at = 0; at < 3; at++) {
        ir_ref least = ir_binary(builder, IR_FMIN, blender->s[at], blender->d[at]);
        ir_ref most = ir_binary(builder, IR_FMAX, blender->s[at], blender->d[at]);
        ir_ref lighter = by_mode(blender, BIT(LIGHTEN), most, subtract(builder, most, least));
        result[at] = by_mode(blender, BIT(DARKEN), least, lighter);
    }
}

/* Overlay is hard light, but asks whether d is light rather than s. */
static void blend_hard_light(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    for (unsigned at = 0; at < 3; at++) {
        ir_ref s = blender->s[at], d = blender->d[at];
        ir_ref doubled = add(builder, d, d), dark = multiply(builder, s, doubled);
        /* 1 - 2 (1 - s) (1 - d) */
        ir_ref light = plus(builder, doubled, -1);
        light = add(builder, light, multiply(builder, s, rest_of(builder, 1, light)));
        ir_ref asked = by_mode(blender, BIT(OVERLAY), d, s);
        ir_ref is_light = ir_binary(builder, IR_FLT, ir_float(builder, 0.5f), asked);
        result[at] = choose(builder, is_light, light, dark);
    }
}

/* The quotient, held to 0 and 1. A divisor of 0 or less gives 1, or 0 if the dividend is not
 * positive either: saturation makes 0 of a NaN. */
static ir_ref bounded_quotient(struct ir_builder *builder, ir_ref dividend, ir_ref divisor)
{
    ir_ref positive = with_float(builder, IR_FMAX, divisor, 0);
    return ir_unary(builder, IR_FSAT, divide(builder, dividend, positive));
}

static void blend_dodge(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    for (unsigned at = 0; at < 3; at++)
        result[at] = bounded_quotient(builder, blender->d[at], rest_of(builder, 1, blender->s[at]));
}

static void blend_burn(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    for (unsigned at = 0; at < 3; at++) {
        ir_ref dividend = rest_of(builder, 1, blender->d[at]);
        result[at] = rest_of(builder, 1, bounded_quotient(builder, dividend, blender->s[at]));
    }
}

/* d + (2s - 1) * g(d), where g has three pieces. */
static void blend_soft_light(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    for (unsigned at = 0; at < 3; at++) {
        ir_ref d = blender->d[at];
        ir_ref strength = plus(builder, scale(builder, blender->s[at], 2), -1);
        ir_ref darkened = subtract(builder, d, multiply(builder, d, d));
        ir_ref cubic = multiply(builder, plus(builder, scale(builder, d, 16), -12), d);
        cubic = multiply(builder, plus(builder, cubic, 3), d);
        ir_ref root = subtract(builder, ir_unary(builder, IR_FSQRT, d), d);
        ir_ref is_bright = ir_binary(builder, IR_FLT, ir_float(builder, 0.25f), d);
        ir_ref lightened = choose(builder, is_bright, root, cubic);
        ir_ref lightens = ir_binary(builder, IR_FLT, ir_float(builder, 0), strength);
        result[at] =
            add(builder, d,
                multiply(builder, strength, choose(builder, lightens, lightened, darkened)));
    }
}

static ir_ref extreme(struct ir_builder *builder, unsigned op, const ir_ref *color)
{
    return ir_binary(builder, op, ir_binary(builder, op, color[0], color[1]), color[2]);
}

static ir_ref luminosity(struct ir_builder *builder, const ir_ref *color)
{
    ir_ref weights[3];
    weights[0] = ir_float(builder, 0.30f);
    weights[1] = ir_float(builder, 0.59f);
    weights[2] = ir_float(builder, 0.11f);
    return dot(builder, color, weights, 3);
}

static ir_ref saturation(struct ir_builder *builder, const ir_ref *color)
{
    ir_ref most = extreme(builder, IR_FMAX, color);
    return subtract(builder, most, extreme(builder, IR_FMIN, color));
}

/* All four equations keep the hue of a base colour, by scaling its distance from its own grey:
 * the result is wanted luminosity + (base - base's luminosity) * factor. Setting the saturation,
 * and clipping to 0 and to 1, each only multiply the factor. */
static void blend_hsl(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    ir_ref base[3], other[3];
    for (unsigned at = 0; at < 3; at++) {
        base[at] = by_mode(blender, BIT(HSL_HUE) | BIT(HSL_COLOR), blender->s[at], blender->d[at]);
        other[at] = by_mode(blender, BIT(HSL_HUE) | BIT(HSL_COLOR), blender->d[at], blender->s[at]);
    }
    ir_ref grey = luminosity(builder, base);
    ir_ref wanted = by_mode(blender, BIT(HSL_SATURATION), grey, luminosity(builder, other));

    ir_ref own = saturation(builder, base), zero = ir_float(builder, 0);
    ir_ref ratio = divide(builder, saturation(builder, other), own);
    ratio = choose(builder, ir_binary(builder, IR_FLT, zero, own), ratio, zero);
    ir_ref factor =
        by_mode(blender, BIT(HSL_HUE) | BIT(HSL_SATURATION), ratio, ir_float(builder, 1));

    /* How far the colour reaches below and above its grey, and how far it may. */
    ir_ref reaches[2], rooms[2] = {wanted, rest_of(builder, 1, wanted)}, clipped = factor;
    reaches[0] = subtract(builder, grey, extreme(builder, IR_FMIN, base));
    reaches[1] = subtract(builder, extreme(builder, IR_FMAX, base), grey);
    for (unsigned side = 0; side < 2; side++) {
        ir_ref reach = multiply(builder, reaches[side], factor);
        ir_ref shortened = multiply(builder, clipped, divide(builder, rooms[side], reach));
        clipped =
            choose(builder, ir_binary(builder, IR_FLT, rooms[side], reach), shortened, clipped);
    }
    for (unsigned at = 0; at < 3; at++)
        result[at] =
            add(builder, multiply(builder, subtract(builder, base[at], grey), clipped), wanted);
}

static const struct form {
    uint32_t equations;
    void (*blend)(const struct blender *, ir_ref *);
} forms[] = {
    {BIT(HSL_HUE) | BIT(HSL_SATURATION) | BIT(HSL_COLOR) | BIT(HSL_LUMINOSITY), blend_hsl},
    {BIT(SOFT_LIGHT), blend_soft_light},
    {BIT(COLOR_BURN), blend_burn},
    {BIT(COLOR_DODGE), blend_dodge},
    {BIT(OVERLAY) | BIT(HARD_LIGHT), blend_hard_light},
    {BIT(DARKEN) | BIT(LIGHTEN) | BIT(DIFFERENCE), blend_extremes},
    {BIT(MULTIPLY) | BIT(SCREEN) | BIT(EXCLUSION), blend_products},
};

static void blend_by_form(struct blender blender, const struct form *form, ir_ref *result)
{
    while (!(form->equations & blender.possible))
        form++;
    uint32_t others = blender.possible & ~form->equations;
    if (others)
        ir_unary(blender.builder, IR_IF, mode_among(&blender, form->equations));
    blender.possible &= form->equations;
    form->blend(&blender, result);
    if (!others)
        return;
    ir_ref otherwise[3];
    ir_marker(blender.builder, IR_ELSE);
    blender.possible = others;
    blend_by_form(blender, form, otherwise);
    ir_marker(blender.builder, IR_END_IF);
    for (unsigned at = 0; at < 3; at++)
        result[at] = ir_phi(blender.builder, result[at], otherwise[at]);
}

static void remove_alpha(struct ir_builder *builder, const ir_ref *color, ir_ref *result)
{
    ir_ref is_clear = with_float(builder, IR_FEQ, color[3], 0), zero = ir_float(builder, 0);
    ir_ref factor = choose(builder, is_clear, zero, ir_unary(builder, IR_FRCP, color[3]));
    for (unsigned at = 0; at < 3; at++)
        result[at] = multiply(builder, color[at], factor);
}

void blend_with_target(struct translator *translator, ir_ref color[4])
{
    struct ir_builder *builder = &translator->builder;
    struct blender blender = {builder, driver_uniform(translator, IR_DRIVER_BLEND_MODE, 0),
                              .possible = translator->input->blend_equations};
    for (unsigned at = 0; at < 4; at++)
        color[at] = color[at] ? color[at] : ir_float(builder, at == 3);
    ir_unary(builder, IR_IF, with_bits(builder, IR_INE, blender.mode, 0));
    ir_ref target[4], blended[4];
    emit_vector(builder, (struct ir_inst){.op = IR_LOAD_TARGET, .width = 4}, NULL, target);
    remove_alpha(builder, color, blender.s);
    remove_alpha(builder, target, blender.d);
    blend_by_form(blender, forms, blended);

    /* The shares of the pixel that both colours cover, and that only one does. */
    ir_ref shares[3];
    shares[0] = multiply(builder, color[3], target[3]);
    shares[1] = subtract(builder, color[3], shares[0]);
    shares[2] = subtract(builder, target[3], shares[0]);
    for (unsigned at = 0; at < 3; at++)
        blended[at] =
            dot(builder, (ir_ref[]){blended[at], blender.s[at], blender.d[at]}, shares, 3);
    blended[3] = add(builder, color[3], shares[2]);
    ir_marker(builder, IR_END_IF);
    for (unsigned at = 0; at < 4; at++)
        color[at] = ir_phi(builder, blended[at], color[at]);
}
