/* KHR_blend_equation_advanced, which Gen9 leaves to the shader: it reads the render target, and
 * blends by the equation that a uniform selects. Equations of one form share their code, and each
 * form is behind a branch. s is the shader's colour and d the target's. */
#include "intel/lower/passes.h"

#define BIT(equation) (1u << IR_BLEND_##equation)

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
        return ir_binary_imm(builder, IR_IEQ, blender->mode, 1 + lowest);
    if (!(others >> lowest))
        return ir_binary_imm(builder, IR_UGE, blender->mode, 1 + lowest);
    if (!(others & ((2u << highest) - 1)))
        return ir_binary_imm(builder, IR_ULT, blender->mode, 2 + highest);
    ir_ref bits = ir_binary(builder, IR_USHR, ir_const(builder, wanted << 1), blender->mode);
    return ir_binary_imm(builder, IR_INE, ir_binary_imm(builder, IR_IAND, bits, 1), 0);
}

static ir_ref by_mode(const struct blender *blender, uint32_t wanted, ir_ref yes, ir_ref no)
{
    return ir_bcsel(blender->builder, mode_among(blender, wanted), yes, no);
}

/* A whole number from -2 to 1 for each equation, looked up in the bits of a constant. */
static ir_ref coefficient(const struct blender *blender, const int8_t *by_equation)
{
    struct ir_builder *builder = blender->builder;
    uint32_t fields = 0;
    for (unsigned equation = 0; equation < IR_BLEND_EQUATION_COUNT; equation++)
        fields |= (by_equation[equation] & 3u) << (30 - 2 * (1 + equation));
    ir_ref mode = blender->possible & (blender->possible - 1)
                      ? blender->mode
                      : ir_const(builder, 1 + __builtin_ctz(blender->possible));
    ir_ref shift = ir_binary(builder, IR_IADD, mode, mode);
    ir_ref top = ir_binary(builder, IR_ISHL, ir_const(builder, fields), shift);
    return ir_unary(builder, IR_I2F, ir_binary_imm(builder, IR_ISHR, top, 30));
}

/* Six equations are sums of multiples of the lesser colour, the greater one and their product. */
static void blend_sums(const struct blender *blender, ir_ref *result)
{
    static const int8_t multiples[3][IR_BLEND_EQUATION_COUNT] = {
        {[IR_BLEND_SCREEN] = 1,
         [IR_BLEND_DARKEN] = 1,
         [IR_BLEND_DIFFERENCE] = -1,
         [IR_BLEND_EXCLUSION] = 1},
        {[IR_BLEND_SCREEN] = 1,
         [IR_BLEND_LIGHTEN] = 1,
         [IR_BLEND_DIFFERENCE] = 1,
         [IR_BLEND_EXCLUSION] = 1},
        {[IR_BLEND_MULTIPLY] = 1, [IR_BLEND_SCREEN] = -1, [IR_BLEND_EXCLUSION] = -2},
    };
    struct ir_builder *builder = blender->builder;
    ir_ref of_least = coefficient(blender, multiples[0]);
    ir_ref of_most = coefficient(blender, multiples[1]);
    ir_ref of_product = coefficient(blender, multiples[2]);
    for (unsigned at = 0; at < 3; at++) {
        ir_ref least = ir_binary(builder, IR_FMIN, blender->s[at], blender->d[at]);
        ir_ref most = ir_binary(builder, IR_FMAX, blender->s[at], blender->d[at]);
        ir_ref factor = ir_fadd(builder, ir_fmul(builder, most, of_product), of_least);
        result[at] = ir_fdot(builder, (ir_ref[]){most, least}, (ir_ref[]){of_most, factor}, 2);
    }
}

/* 2s - 1: how far a light darkens, or lightens. */
static ir_ref strength_of(struct ir_builder *builder, ir_ref s)
{
    return ir_fadd_imm(builder, ir_fmul_imm(builder, s, 2), -1);
}

static ir_ref exceeds(struct ir_builder *builder, ir_ref x, float bound)
{
    return ir_binary(builder, IR_FLT, ir_float(builder, bound), x);
}

/* Overlay is hard light with the colours exchanged. */
static void blend_hard_light(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    for (unsigned at = 0; at < 3; at++) {
        ir_ref d = by_mode(blender, BIT(OVERLAY), blender->s[at], blender->d[at]);
        ir_ref strength =
            strength_of(builder, by_mode(blender, BIT(OVERLAY), blender->d[at], blender->s[at]));
        ir_ref above = ir_fsub_from(builder, 1, d);
        ir_ref room = ir_bcsel(builder, exceeds(builder, strength, 0), above, d);
        result[at] = ir_fadd(builder, ir_fmul(builder, strength, room), d);
    }
}

/* Dodge is d / (1 - s), held to 0 and 1. A divisor of 0 or less gives 1, or 0 if d is not positive
 * either: saturation makes 0 of a NaN. Burn is dodge with both colours and the result inverted. */
static void blend_dodge(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    ir_ref start = ir_unary(builder, IR_B2F, mode_among(blender, BIT(COLOR_BURN)));
    ir_ref end = ir_fsub_from(builder, 1, start), way = ir_fsub(builder, end, start);
    for (unsigned at = 0; at < 3; at++) {
        ir_ref dividend = ir_fadd(builder, ir_fmul(builder, blender->d[at], way), start);
        ir_ref divisor = ir_fsub(builder, end, ir_fmul(builder, blender->s[at], way));
        ir_ref quotient = ir_fdiv(builder, dividend, ir_binary_float(builder, IR_FMAX, divisor, 0));
        result[at] =
            ir_fadd(builder, ir_fmul(builder, ir_unary(builder, IR_FSAT, quotient), way), start);
    }
}

/* d moves towards its square, or towards its root, which is a cubic near zero. */
static void blend_soft_light(const struct blender *blender, ir_ref *result)
{
    struct ir_builder *builder = blender->builder;
    for (unsigned at = 0; at < 3; at++) {
        ir_ref d = blender->d[at], strength = strength_of(builder, blender->s[at]);
        ir_ref cubic = ir_fmul(builder, ir_fadd_imm(builder, ir_fmul_imm(builder, d, 16), -12), d);
        cubic = ir_fmul(builder, ir_fadd_imm(builder, cubic, 4), d);
        ir_ref root = ir_unary(builder, IR_FSQRT, d), square = ir_fmul(builder, d, d);
        root = ir_bcsel(builder, exceeds(builder, d, 0.25f), root, cubic);
        ir_ref goal = ir_bcsel(builder, exceeds(builder, strength, 0), root, square);
        result[at] = ir_build(builder, IR_FLRP, d, goal, ir_fabs(builder, strength));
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
    return ir_fdot(builder, color, weights, 3);
}

static ir_ref saturation(struct ir_builder *builder, const ir_ref *color)
{
    ir_ref most = extreme(builder, IR_FMAX, color);
    return ir_fsub(builder, most, extreme(builder, IR_FMIN, color));
}

/* All four equations keep the hue of a base colour, by scaling its distance from its own grey:
 * the result is wanted luminosity + (base - base's luminosity) * factor. Setting the saturation,
 * and clipping to 0 and to 1, only change the factor. */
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
    ir_ref ratio = ir_fdiv(builder, saturation(builder, other), own);
    ratio = ir_bcsel(builder, exceeds(builder, own, 0), ratio, zero);
    ir_ref factor =
        by_mode(blender, BIT(HSL_HUE) | BIT(HSL_SATURATION), ratio, ir_float(builder, 1));

    /* How far the colour reaches below and above its grey, and how far it may. With colours from 0
     * to 1, which are all that these equations are defined for, only one side can need clipping. */
    ir_ref rooms[2] = {wanted, ir_fsub_from(builder, 1, wanted)}, clipped = factor;
    for (unsigned side = 0; side < 2; side++) {
        ir_ref reach = ir_fsub(builder, extreme(builder, side ? IR_FMAX : IR_FMIN, base), grey);
        clipped = ir_binary(builder, IR_FMIN, clipped,
                            ir_fdiv(builder, rooms[side], ir_fabs(builder, reach)));
    }
    for (unsigned at = 0; at < 3; at++)
        result[at] =
            ir_fadd(builder, ir_fmul(builder, ir_fsub(builder, base[at], grey), clipped), wanted);
}

static const struct form {
    uint32_t equations;
    void (*blend)(const struct blender *, ir_ref *);
} forms[] = {
    {BIT(HSL_HUE) | BIT(HSL_SATURATION) | BIT(HSL_COLOR) | BIT(HSL_LUMINOSITY), blend_hsl},
    {BIT(SOFT_LIGHT), blend_soft_light},
    {BIT(COLOR_DODGE) | BIT(COLOR_BURN), blend_dodge},
    {BIT(OVERLAY) | BIT(HARD_LIGHT), blend_hard_light},
    {BIT(MULTIPLY) | BIT(SCREEN) | BIT(DARKEN) | BIT(LIGHTEN) | BIT(DIFFERENCE) | BIT(EXCLUSION),
     blend_sums},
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
    /* As everywhere, a comparison of an exact value is exact. */
    builder->flags = builder->shader->insts[color[3]].flags & IR_EXACT;
    ir_ref is_clear = ir_binary_float(builder, IR_FEQ, color[3], 0), zero = ir_float(builder, 0);
    builder->flags = 0;
    ir_ref factor = ir_bcsel(builder, is_clear, zero, ir_unary(builder, IR_FRCP, color[3]));
    for (unsigned at = 0; at < 3; at++)
        result[at] = ir_fmul(builder, color[at], factor);
}

/* The driver sets this uniform to 0 for no advanced blending, or to 1 plus the equation. */
static ir_ref add_mode_uniform(struct ir_builder *builder)
{
    struct ir_program *program = builder->shader->program;
    if (!program->resources.count)
        *APPEND(builder->arena, program->resources) =
            (struct ir_resource){IR_RESOURCE_UNIFORMS, "", .array_length = 1};
    struct ir_resource *uniforms = &program->resources.items[IR_DEFAULT_UNIFORMS];
    uint32_t offset = uniforms->size, *data = NEW_ARRAY(builder->arena, uint32_t, offset / 4 + 1);
    if (uniforms->data)
        memcpy(data, uniforms->data, offset);
    uniforms->data = data;
    uniforms->size += 4;
    *APPEND(builder->arena, program->symbols) = (struct ir_symbol){
        IR_SYMBOL_BUFFER_MEMBER, "gl_AdvancedBlendMode", IR_UINT, .rows = 1, .columns = 1,
        .array_length = 1,       .offset = offset};
    return ir_leaf(builder, IR_UNIFORM, IR_DEFAULT_UNIFORMS, offset);
}

static void blend_with_target(struct ir_builder *builder, ir_ref color[4])
{
    struct blender blender = {builder, add_mode_uniform(builder),
                              .possible = builder->shader->program->fragment.blend_equations};
    for (unsigned at = 0; at < 4; at++)
        color[at] = color[at] ? color[at] : ir_float(builder, at == 3);
    ir_unary(builder, IR_IF, ir_binary_imm(builder, IR_INE, blender.mode, 0));
    ir_ref target[4], blended[4];
    ir_emit_vector(builder, (struct ir_inst){.op = IR_LOAD_TARGET, .width = 4}, NULL, target);
    remove_alpha(builder, color, blender.s);
    remove_alpha(builder, target, blender.d);
    blend_by_form(blender, forms, blended);

    /* The shares of the pixel that both colours cover, and that only one does. */
    ir_ref shares[3];
    shares[0] = ir_fmul(builder, color[3], target[3]);
    shares[1] = ir_fsub(builder, color[3], shares[0]);
    shares[2] = ir_fsub(builder, target[3], shares[0]);
    for (unsigned at = 0; at < 3; at++)
        blended[at] =
            ir_fdot(builder, (ir_ref[]){blended[at], blender.s[at], blender.d[at]}, shares, 3);
    blended[3] = ir_fadd(builder, color[3], shares[2]);
    ir_marker(builder, IR_END_IF);
    for (unsigned at = 0; at < 4; at++)
        color[at] = ir_phi(builder, blended[at], color[at]);
}

/* The colour is only complete at the last output, so all outputs move to the end. */
static ir_ref lower_instruction(struct intel_rewriter *rewriter, const struct ir_inst *inst,
                                ir_ref *sources)
{
    struct ir_builder *builder = &rewriter->builder;
    if (inst->op == IR_OUTPUT)
        return IR_NONE;
    if (inst->op == IR_END) {
        ir_ref outputs[IR_LOCATION_COUNT] = {0};
        uint32_t lines[IR_LOCATION_COUNT] = {0};
        for (const struct ir_inst *old = rewriter->old.insts; old < inst; old++) {
            if (old->op != IR_OUTPUT)
                continue;
            outputs[old->index] = rewriter->map[old->src[0]];
            lines[old->index] = old->location;
        }
        blend_with_target(builder, outputs);
        for (uint32_t location = 0; location < IR_LOCATION_COUNT; location++) {
            struct ir_inst output = {
                .op = IR_OUTPUT, .count = 1, .index = location, .location = lines[location]};
            if (outputs[location])
                ir_emit(builder, output, &outputs[location]);
        }
    }
    return ir_emit(builder, *inst, sources);
}

static bool writes_first_target(const struct ir_shader *shader)
{
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_OUTPUT && shader->insts[at].index == 0)
            return true;
    }
    return false;
}

bool intel_lower_blend(struct arena *arena, const struct intel_device *device,
                       struct ir_program *program)
{
    struct ir_shader *shader = program->shaders[STAGE_FRAGMENT];
    if (!shader || !program->fragment.blend_equations || !device->generation->lowers.advanced_blend)
        return false;
    if (program->fragment.blend_equations >> IR_BLEND_EQUATION_COUNT)
        refuse(arena, "blend_equations has a bit that stands for no equation");
    if (writes_first_target(shader))
        intel_rewrite_shader(arena, device, shader, lower_instruction);
    program->fragment.blend_equations = 0;
    return true;
}
