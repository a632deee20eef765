/* Makes up for the sampler's gaps: cube maps' directions and gradients, some look-ups with a
 * minimum level or a residency test, and two size queries. */
#include "intel/isa/messages.h"
#include "intel/lower/passes.h"

enum { QUERY_WIDTH, QUERY_HEIGHT, QUERY_LAYERS, QUERY_LEVELS };

static enum ir_texture_kind kind_of(const struct ir_inst *inst)
{
    return (union ir_texture){.bits = inst->detail}.kind;
}

static const struct ir_resource *resource_of(const struct ir_shader *shader,
                                             const struct ir_inst *inst)
{
    return &shader->program->resources.items[inst->index];
}

/* Of the first level of the texture that `lookup` samples. */
static void query_size(struct ir_builder *builder, const struct ir_inst *lookup, ir_ref index,
                       unsigned axes, ir_ref *size)
{
    ir_ref sources[IR_TEXTURE_SOURCE_COUNT] = {
        [IR_TEXTURE_LOD] = ir_const(builder, 0), [IR_TEXTURE_RESOURCE] = index};
    struct ir_inst query = *lookup;
    query.count = IR_TEXTURE_SOURCE_COUNT;
    query.width = axes;
    query.detail = (union ir_texture){.kind = IR_QUERY_SIZE}.bits;
    ir_emit_vector(builder, query, sources, size);
}

/* The logarithm of the longer gradient, in texels. */
static ir_ref gradient_level(struct ir_builder *builder, const struct ir_inst *lookup,
                             const ir_ref *sources)
{
    unsigned axes = 1;
    while (axes < 3 && sources[IR_TEXTURE_DDX + axes])
        axes++;
    ir_ref size[3], lengths[2];
    query_size(builder, lookup, sources[IR_TEXTURE_RESOURCE], axes, size);
    for (unsigned which = 0; which < 2; which++) {
        const ir_ref *gradient = sources + (which ? IR_TEXTURE_DDY : IR_TEXTURE_DDX);
        ir_ref texels[3];
        for (unsigned axis = 0; axis < axes; axis++)
            texels[axis] = ir_fmul(builder, gradient[axis], ir_unary(builder, IR_I2F, size[axis]));
        lengths[which] = ir_fdot(builder, texels, texels, axes);
    }
    ir_ref longest = ir_binary(builder, IR_FMAX, lengths[0], lengths[1]);
    return ir_fmul_imm(builder, ir_unary(builder, IR_FLOG2, longest), 0.5f);
}

/* The level that the sampler would choose, plus the bias. */
static ir_ref biased_level(struct ir_builder *builder, const struct ir_inst *lookup,
                           const ir_ref *sources)
{
    ir_ref asked[IR_TEXTURE_DDX], levels[2];
    memcpy(asked, sources, sizeof asked);
    asked[IR_TEXTURE_LOD] = asked[IR_TEXTURE_REFERENCE] = asked[IR_TEXTURE_OFFSETS] = IR_NONE;
    union ir_texture texture = {.bits = lookup->detail};
    struct ir_inst query = *lookup;
    query.count = IR_TEXTURE_DDX;
    query.width = 2;
    query.detail = (union ir_texture){.kind = IR_QUERY_LOD,
                                      .sampler = texture.sampler,
                                      .bindless_sampler = texture.bindless_sampler}
                       .bits;
    ir_emit_vector(builder, query, asked, levels);
    return ir_fadd(builder, levels[1], sources[IR_TEXTURE_LOD]);
}

/* The sampler cannot take a cube's gradients, so the level is worked out here. On the face whose
 * major coordinate is m, a minor one s is s / m, and changes by (ds - dm * s / m) / m. */
static ir_ref cube_level(struct ir_builder *builder, const struct ir_inst *lookup,
                         const ir_ref *sources)
{
    const ir_ref *vectors[3] = {sources, sources + IR_TEXTURE_DDX, sources + IR_TEXTURE_DDY};
    ir_ref sizes[3], minor[3][2], major[3], lengths[2];
    for (unsigned axis = 0; axis < 3; axis++)
        sizes[axis] = ir_fabs(builder, vectors[0][axis]);
    ir_ref on_z =
        ir_binary(builder, IR_FGE, sizes[2], ir_binary(builder, IR_FMAX, sizes[0], sizes[1]));
    ir_ref y_over_x = ir_binary(builder, IR_FGE, sizes[1], sizes[0]);
    for (unsigned which = 0; which < 3; which++) {
        const ir_ref *vector = vectors[which];
        ir_ref greater = ir_bcsel(builder, y_over_x, vector[1], vector[0]);
        minor[which][0] = ir_bcsel(builder, y_over_x, vector[0], vector[1]);
        minor[which][1] = ir_bcsel(builder, on_z, greater, vector[2]);
        major[which] = ir_bcsel(builder, on_z, vector[2], greater);
    }
    ir_ref inverse = ir_unary(builder, IR_FRCP, major[0]);
    for (unsigned which = 1; which < 3; which++) {
        ir_ref change[2];
        for (unsigned axis = 0; axis < 2; axis++) {
            ir_ref on_face = ir_fmul(builder, minor[0][axis], inverse);
            change[axis] =
                ir_fsub(builder, minor[which][axis], ir_fmul(builder, major[which], on_face));
        }
        lengths[which - 1] = ir_fdot(builder, change, change, 2);
    }
    /* A face runs from -1 to 1, so a unit is half its texels. */
    ir_ref size;
    query_size(builder, lookup, sources[IR_TEXTURE_RESOURCE], 1, &size);
    ir_ref texels = ir_fmul(builder, ir_unary(builder, IR_I2F, size), inverse);
    ir_ref longest = ir_binary(builder, IR_FMAX, lengths[0], lengths[1]);
    ir_ref squared = ir_fmul(builder, longest, ir_fmul(builder, texels, texels));
    return ir_fadd_imm(builder, ir_fmul_imm(builder, ir_unary(builder, IR_FLOG2, squared), 0.5f),
                       -1);
}

/* The sampler wants a direction whose major coordinate is 1 or -1. */
static void project_onto_cube(struct ir_builder *builder, ir_ref *direction)
{
    ir_ref major = ir_fabs(builder, direction[0]);
    for (unsigned axis = 1; axis < 3; axis++)
        major = ir_binary(builder, IR_FMAX, major, ir_fabs(builder, direction[axis]));
    for (unsigned axis = 0; axis < 3; axis++)
        direction[axis] = ir_fdiv(builder, direction[axis], major);
}

static bool takes_direction(const struct ir_shader *shader, const struct ir_inst *inst)
{
    enum ir_texture_kind kind = kind_of(inst);
    return resource_of(shader, inst)->dimension == IR_CUBE && kind != IR_FETCH &&
           kind != IR_FETCH_SAMPLE && kind != IR_QUERY_SIZE && kind != IR_QUERY_SAMPLES;
}

static bool lowers_direction(const struct intel_device *device, const struct ir_shader *shader,
                             const struct ir_inst *inst)
{
    return device->generation->lowers.cube_coordinates && takes_direction(shader, inst);
}

static bool lowers_gradients(const struct intel_device *device, const struct ir_shader *shader,
                             const struct ir_inst *inst)
{
    return device->generation->lowers.cube_gradients && kind_of(inst) == IR_SAMPLE_GRADIENT &&
           takes_direction(shader, inst);
}

static bool lowers_levels(const struct intel_device *device, const struct ir_inst *inst)
{
    return device->generation->workarounds.null_texture_has_levels &&
           kind_of(inst) == IR_QUERY_SIZE && inst->width > QUERY_LEVELS;
}

static bool lowers_layers(const struct intel_device *device, const struct ir_shader *shader,
                          const struct ir_inst *inst)
{
    const struct ir_resource *image = resource_of(shader, inst);
    return device->generation->lowers.cube_image_size && kind_of(inst) == IR_QUERY_SIZE &&
           inst->width > QUERY_LAYERS && image->kind == IR_RESOURCE_IMAGE &&
           image->dimension == IR_CUBE;
}

/* The minimum level is a message's last parameter. There is none after a comparison's bias, and no
 * room for it after gradients if the message also has a reference or a header. */
static bool lowers_minimum_level(const struct ir_shader *shader, const struct ir_inst *inst)
{
    union ir_texture texture = {.bits = inst->detail};
    if (!ir_source(shader, inst, IR_TEXTURE_MIN_LOD))
        return false;
    if (ir_source(shader, inst, IR_TEXTURE_REFERENCE))
        return texture.kind != IR_SAMPLE;
    return texture.kind == IR_SAMPLE_GRADIENT &&
           (texture.offset_u || texture.offset_v || texture.offset_r || texture.bindless_sampler ||
            texture.sampler >= GEN_SAMPLERS_IN_GROUP || inst->width > IR_RESIDENCY ||
            ir_source(shader, inst, IR_TEXTURE_SAMPLER) ||
            ir_source(shader, inst, IR_TEXTURE_OFFSETS));
}

/* A comparison reports resident texels as missing if they have 64 bits. */
static bool lowers_residency(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return inst->width > IR_RESIDENCY && ir_source(shader, inst, IR_TEXTURE_REFERENCE);
}

static void use_level(struct ir_builder *builder, struct ir_inst *inst, ir_ref *sources,
                      ir_ref level)
{
    union ir_texture texture = {.bits = inst->detail};
    texture.kind = IR_SAMPLE_LOD;
    ir_ref minimum = sources[IR_TEXTURE_MIN_LOD];
    sources[IR_TEXTURE_LOD] = minimum ? ir_binary(builder, IR_FMAX, level, minimum) : level;
    inst->count = IR_TEXTURE_DDX;
    inst->detail = texture.bits;
}

static ir_ref lower_lookup(struct intel_rewriter *rewriter, const struct ir_inst *old,
                           ir_ref *sources)
{
    struct ir_builder *builder = &rewriter->builder;
    struct ir_inst inst = *old;
    bool lowers_minimum = lowers_minimum_level(&rewriter->old, old);
    if (lowers_gradients(rewriter->device, &rewriter->old, old))
        use_level(builder, &inst, sources, cube_level(builder, old, sources));
    else if (lowers_minimum && kind_of(old) == IR_SAMPLE_GRADIENT)
        use_level(builder, &inst, sources, gradient_level(builder, old, sources));
    if (lowers_direction(rewriter->device, &rewriter->old, old))
        project_onto_cube(builder, sources);
    if (lowers_minimum && kind_of(old) == IR_SAMPLE_BIAS)
        use_level(builder, &inst, sources, biased_level(builder, old, sources));
    if (!lowers_residency(&rewriter->old, old))
        return ir_emit(builder, inst, sources);

    /* That takes two look-ups, so its "value" is their place in `rewriter->saved`. */
    inst.width = IR_RESIDENCY;
    *APPEND(builder->arena, rewriter->saved) = ir_emit(builder, inst, sources);
    inst.width = old->width;
    sources[IR_TEXTURE_REFERENCE] = IR_NONE;
    *APPEND(builder->arena, rewriter->saved) = ir_emit(builder, inst, sources);
    return rewriter->saved.count - 2;
}

/* Component `which` of `vector`, which is what the texture instruction `old` has become. */
static ir_ref lower_component(struct intel_rewriter *rewriter, const struct ir_inst *old,
                              ir_ref vector, unsigned which)
{
    struct ir_builder *builder = &rewriter->builder;
    if (lowers_residency(&rewriter->old, old))
        vector = rewriter->saved.items[vector + (which == IR_RESIDENCY)];
    ir_ref value = ir_component(builder, vector, which);
    builder->flags = old->flags & IR_EXACT;
    if (which == QUERY_LEVELS && lowers_levels(rewriter->device, old)) {
        ir_ref is_bound =
            ir_binary_imm(builder, IR_INE, ir_component(builder, vector, QUERY_WIDTH), 0);
        return ir_binary(builder, IR_IAND, value, is_bound);
    }
    /* A cube is bound for storage as an array of its faces. */
    if (which == QUERY_LAYERS && lowers_layers(rewriter->device, &rewriter->old, old))
        return ir_binary_imm(builder, IR_UDIV, value, 6);
    return value;
}

static ir_ref lower_instruction(struct intel_rewriter *rewriter, const struct ir_inst *inst,
                                ir_ref *sources)
{
    if (inst->op == IR_TEXTURE)
        return lower_lookup(rewriter, inst, sources);
    if (inst->op == IR_COMPONENT && rewriter->old.insts[inst->src[0]].op == IR_TEXTURE)
        return lower_component(rewriter, &rewriter->old.insts[inst->src[0]], sources[0],
                               inst->index);
    return ir_emit(&rewriter->builder, *inst, sources);
}

static bool needs_lowering(const struct intel_device *device, const struct ir_shader *shader)
{
    for (const struct ir_inst *inst = shader->insts, *end = inst + shader->count; inst < end;
         inst++) {
        if (inst->op == IR_TEXTURE &&
            (lowers_direction(device, shader, inst) || lowers_gradients(device, shader, inst) ||
             lowers_levels(device, inst) || lowers_layers(device, shader, inst) ||
             lowers_minimum_level(shader, inst) || lowers_residency(shader, inst)))
            return true;
    }
    return false;
}

bool intel_lower_textures(struct arena *arena, const struct intel_device *device,
                          struct ir_program *program)
{
    if (program->lowered_textures)
        return false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct ir_shader *shader = program->shaders[stage];
        if (shader && needs_lowering(device, shader)) {
            intel_rewrite_shader(arena, device, shader, lower_instruction);
            program->lowered_textures = true;
        }
    }
    return program->lowered_textures;
}
