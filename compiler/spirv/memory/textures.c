/* Sampling, gathering, fetching and queries. */
#include "spirv/memory/textures.h"

#include "ir/formulas.h"

struct lookup {
    struct spirv_translator *translator;
    struct spirv_image image;
    union ir_texture texture;
    ir_ref sources[IR_TEXTURE_SOURCE_COUNT];
};

static uint32_t handle_number(struct spirv_translator *translator, const ir_ref *handle)
{
    const struct ir_inst *inst = inst_at(translator, handle[HANDLE_FIRST]);
    if (inst->op != IR_CONST)
        spirv_unsupported(translator,
                          "images and samplers that are chosen at run time, outside an array,");
    return inst->index;
}

struct spirv_image spirv_image_of(struct spirv_translator *translator, struct spirv_value value)
{
    struct spirv_image image = {.type = value.type};
    if (value.type->kind == TYPE_SAMPLED_IMAGE) {
        image.type = value.type->element;
        image.sampler = handle_number(translator, value.scalars + HANDLE_SCALARS);
        image.sampler_index = value.scalars[HANDLE_SCALARS + HANDLE_INDEX];
    }
    require(translator, image.type->kind == TYPE_IMAGE, "an operand is no image");
    image.resource = handle_number(translator, value.scalars);
    image.resource_index = value.scalars[HANDLE_INDEX];
    const struct ir_program *program = translator->program;
    require(translator,
            image.resource < program->resources.count &&
                image.sampler < translator->features->max_samplers &&
                program->resources.items[image.resource].kind ==
                    (image.type->storage ? IR_RESOURCE_IMAGE : IR_RESOURCE_TEXTURE),
            "an image is not what its type says");
    SpvDim dimension = image.type->dimension;
    image.axes = dimension == SpvDim1D || dimension == SpvDimBuffer ? 1
                 : dimension == SpvDim3D || dimension == SpvDimCube ? 3
                                                                    : 2;
    return image;
}

struct spirv_image_operands spirv_image_operands_of(struct spirv_translator *translator,
                                                    spirv_instruction words, uint32_t first)
{
    struct spirv_image_operands operands = {0};
    if (first >= length_of(words))
        return operands;
    uint32_t mask = spirv_require_feature(translator, FEATURE_IMAGE_OPERANDS, words, first++);
    if (mask & SpvImageOperandsBiasMask)
        operands.bias = word(translator, words, first++);
    if (mask & SpvImageOperandsLodMask)
        operands.lod = word(translator, words, first++);
    for (unsigned axis = 0; axis < 2 && mask & SpvImageOperandsGradMask; axis++)
        operands.gradients[axis] = word(translator, words, first++);
    if (mask & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask))
        operands.offset = word(translator, words, first++);
    if (mask & SpvImageOperandsConstOffsetsMask)
        operands.offsets = word(translator, words, first++);
    if (mask & SpvImageOperandsSampleMask)
        operands.sample = word(translator, words, first++);
    if (mask & SpvImageOperandsMinLodMask)
        operands.min_lod = word(translator, words, first++);
    first += __builtin_popcount(
        mask & (SpvImageOperandsMakeTexelAvailableMask | SpvImageOperandsMakeTexelVisibleMask));
    if (mask & SpvImageOperandsOffsetsMask)
        operands.offsets = word(translator, words, first);
    operands.is_volatile = mask & SpvImageOperandsVolatileTexelMask;
    operands.is_coherent =
        mask & (SpvImageOperandsMakeTexelAvailableMask | SpvImageOperandsMakeTexelVisibleMask |
                SpvImageOperandsNonPrivateTexelMask);
    return operands;
}

const struct spirv_type *spirv_texel_type(struct spirv_translator *translator,
                                          spirv_instruction words, bool is_sparse)
{
    const struct spirv_type *type = result_type(translator, words);
    if (is_sparse) {
        require(translator,
                type->kind == TYPE_STRUCT && type->length == 2 && type->fields[1].first_scalar == 1,
                "a sparse result has the wrong type");
        type = type->fields[1].type;
    }
    require(translator, type->scalars >= 1 && type->scalars <= 4, "a texel has the wrong type");
    return type;
}

void spirv_define_texel(struct spirv_translator *translator, spirv_instruction words,
                        bool is_sparse, const ir_ref *results)
{
    const struct spirv_type *texel = spirv_texel_type(translator, words, is_sparse);
    ir_ref *scalars = spirv_define_result(translator, words);
    if (is_sparse)
        *scalars++ = results[IR_RESIDENCY];
    for (uint32_t at = 0; at < texel->scalars; at++)
        scalars[at] = at && texel->bit_size == IR_64_BIT
                          ? ir_sized_const(&translator->builder, IR_64_BIT, at == 3)
                          : spirv_from_words(&translator->builder, results + at, texel->scalar,
                                             texel->bit_size);
}

void spirv_emit_texture(struct spirv_translator *translator, const struct spirv_image *image,
                        union ir_texture texture, ir_ref *sources, ir_ref *results, uint32_t count)
{
    sources[IR_TEXTURE_RESOURCE] = image->resource_index;
    if (texture.kind <= IR_GATHER || texture.kind == IR_QUERY_LOD) {
        require(translator, image->sampler_index && !image->type->storage,
                "an image has no sampler");
        texture.sampler = image->sampler;
        texture.bindless_sampler = translator->bindless_samplers[image->sampler];
        sources[IR_TEXTURE_SAMPLER] = image->sampler_index;
    }
    struct ir_inst inst = {.op = IR_TEXTURE,
                           .count = IR_TEXTURE_SOURCE_COUNT,
                           .width = count,
                           .index = image->resource,
                           .detail = texture.bits};
    /* Nothing promises that offsets are the same in all channels. */
    if (sources[IR_TEXTURE_OFFSETS])
        inst.flags = IR_NON_UNIFORM;
    spirv_emit_access(translator, inst, sources, results);
}

static void query_size(struct spirv_translator *translator, const struct spirv_image *image,
                       ir_ref level, ir_ref *results, uint32_t count)
{
    ir_ref sources[IR_TEXTURE_SOURCE_COUNT] = {[IR_TEXTURE_LOD] = level};
    spirv_emit_texture(translator, image, (union ir_texture){.kind = IR_QUERY_SIZE}, sources,
                       results, count);
}

static void set_level(struct lookup *lookup, const struct spirv_image_operands *operands)
{
    struct spirv_translator *translator = lookup->translator;
    uint32_t axes = lookup->image.axes;
    ir_ref *level = &lookup->sources[IR_TEXTURE_LOD];
    lookup->texture.kind = IR_SAMPLE_LOD;
    if (operands->gradients[0]) {
        const ir_ref *gradients[2];
        for (unsigned which = 0; which < 2; which++)
            gradients[which] = spirv_words_of(translator, operands->gradients[which], axes);
        lookup->texture.kind = IR_SAMPLE_GRADIENT;
        memcpy(lookup->sources + IR_TEXTURE_DDX, gradients[0], axes * sizeof(ir_ref));
        memcpy(lookup->sources + IR_TEXTURE_DDY, gradients[1], axes * sizeof(ir_ref));
    } else if (operands->lod) {
        *level = *spirv_words_of(translator, operands->lod, 1);
    } else if (!translator->has_quads) {
        *level = ir_const(&translator->builder, 0);
    } else if (operands->bias) {
        lookup->texture.kind = IR_SAMPLE_BIAS;
        *level = *spirv_words_of(translator, operands->bias, 1);
    } else {
        lookup->texture.kind = IR_SAMPLE;
    }
    if (!operands->min_lod)
        return;
    ir_ref least = *spirv_words_of(translator, operands->min_lod, 1);
    if (lookup->texture.kind == IR_SAMPLE_LOD)
        *level = ir_binary(&translator->builder, IR_FMAX, *level, least);
    else
        lookup->sources[IR_TEXTURE_MIN_LOD] = least;
}

static ir_ref pack_offsets(struct ir_builder *builder, const ir_ref *offset, uint32_t axes)
{
    ir_ref packed = ir_const(builder, 0);
    for (uint32_t axis = 0; axis < axes; axis++) {
        ir_ref field = ir_binary_imm(builder, IR_IAND, offset[axis], 15);
        packed = ir_binary(builder, IR_IOR, packed,
                           ir_binary_imm(builder, IR_ISHL, field, ir_offset_shift(axis)));
    }
    return packed;
}

static void set_offset(struct lookup *lookup, const ir_ref *offset)
{
    struct spirv_translator *translator = lookup->translator;
    int32_t constants[3] = {0};
    bool in_header = true, in_range = true;
    for (uint32_t axis = 0; axis < lookup->image.axes; axis++) {
        const struct ir_inst *inst = inst_at(translator, offset[axis]);
        in_range &= inst->op != IR_CONST || inst->index + 8 < 16;
        in_header &= inst->op == IR_CONST && in_range;
        constants[axis] = (int32_t)inst->index;
    }
    if (lookup->texture.kind == IR_GATHER)
        require(translator, in_header || lookup->image.axes == 2, "only a 2D gather has an offset");
    else if (!in_range)
        spirv_unsupported(translator, "texel offsets outside -8 to 7");
    else if (!in_header)
        lookup->sources[IR_TEXTURE_OFFSETS] =
            pack_offsets(&translator->builder, offset, lookup->image.axes);
    lookup->texture.offset_u = in_header ? constants[0] : 0;
    lookup->texture.offset_v = in_header ? constants[1] : 0;
    lookup->texture.offset_r = in_header ? constants[2] : 0;
    for (unsigned axis = 0; axis < 2 && lookup->texture.kind == IR_GATHER; axis++)
        lookup->sources[IR_TEXTURE_DDX + axis] = in_header ? IR_NONE : offset[axis];
}

static void prepare_fetch(struct lookup *lookup, const struct spirv_image_operands *operands)
{
    struct spirv_translator *translator = lookup->translator;
    uint32_t level = operands->sample ? operands->sample : operands->lod;
    lookup->texture.kind = operands->sample ? IR_FETCH_SAMPLE : IR_FETCH;
    lookup->sources[IR_TEXTURE_LOD] =
        level ? *spirv_words_of(translator, level, 1) : ir_const(&translator->builder, 0);
    for (uint32_t axis = 0; operands->offset && axis < lookup->image.axes; axis++) {
        ir_ref offset = spirv_words_of(translator, operands->offset, axis + 1)[axis];
        lookup->sources[axis] =
            ir_binary(&translator->builder, IR_IADD, lookup->sources[axis], offset);
    }
}

/* Each offset gives the texel at the origin of its own gather, which comes last. */
static void gather_four(struct lookup *lookup, uint32_t offsets, ir_ref *results, uint32_t count)
{
    require(lookup->translator, lookup->image.axes == 2, "only a 2D gather has four offsets");
    const ir_ref *pairs = spirv_words_of(lookup->translator, offsets, 8);
    for (size_t which = 0; which < 4; which++) {
        ir_ref texels[IR_RESIDENCY + 1];
        set_offset(lookup, pairs + 2 * which);
        spirv_emit_texture(lookup->translator, &lookup->image, lookup->texture, lookup->sources,
                           texels, count);
        results[which] = texels[3];
        if (count > IR_RESIDENCY)
            results[IR_RESIDENCY] = which ? ir_binary(&lookup->translator->builder, IR_IAND,
                                                      results[IR_RESIDENCY], texels[IR_RESIDENCY])
                                          : texels[IR_RESIDENCY];
    }
}

static void set_coordinates(struct lookup *lookup, spirv_instruction words, bool projects,
                            bool compares)
{
    struct spirv_translator *translator = lookup->translator;
    uint32_t axes = lookup->image.axes, count = axes + lookup->image.type->arrayed;
    const ir_ref *coordinates =
        spirv_words_of(translator, word(translator, words, 4), count + projects);
    memcpy(lookup->sources, coordinates, count * sizeof *coordinates);
    ir_ref *reference = &lookup->sources[IR_TEXTURE_REFERENCE];
    if (compares)
        *reference = word_operand(translator, words, 5);
    for (uint32_t axis = 0; projects && axis < axes; axis++)
        lookup->sources[axis] =
            ir_fdiv(&translator->builder, coordinates[axis], coordinates[count]);
    if (projects && compares)
        *reference = ir_fdiv(&translator->builder, *reference, coordinates[count]);
}

void spirv_translate_texture(struct spirv_translator *translator, spirv_instruction words)
{
    /* The sparse instructions come in the same order as the others. */
    bool is_sparse = opcode_of(words) >= SpvOpImageSparseSampleImplicitLod;
    SpvOp opcode = opcode_of(words) -
                   is_sparse * (SpvOpImageSparseSampleImplicitLod - SpvOpImageSampleImplicitLod);
    bool projects = opcode >= SpvOpImageSampleProjImplicitLod && opcode < SpvOpImageFetch;
    bool gathers = opcode == SpvOpImageGather || opcode == SpvOpImageDrefGather;
    bool compares = opcode == SpvOpImageSampleDrefImplicitLod ||
                    opcode == SpvOpImageSampleDrefExplicitLod ||
                    opcode == SpvOpImageSampleProjDrefImplicitLod ||
                    opcode == SpvOpImageSampleProjDrefExplicitLod || opcode == SpvOpImageDrefGather;
    struct lookup lookup = {translator,
                            .image = spirv_image_of(translator, operand(translator, words, 3))};
    struct spirv_image_operands operands =
        spirv_image_operands_of(translator, words, 5 + (compares || gathers));
    require(translator, !lookup.image.type->storage, "a storage image is sampled");
    set_coordinates(&lookup, words, projects, compares);
    if (opcode == SpvOpImageFetch) {
        prepare_fetch(&lookup, &operands);
    } else if (gathers) {
        if (operands.bias || operands.lod)
            spirv_unsupported(translator, "gathers with a bias or a level");
        lookup.texture.kind = IR_GATHER;
        lookup.texture.gather_component =
            compares ? 0 : spirv_constant_of(translator, word(translator, words, 5));
    } else {
        set_level(&lookup, &operands);
    }
    if (operands.offset && opcode != SpvOpImageFetch)
        set_offset(&lookup, spirv_words_of(translator, operands.offset, lookup.image.axes));

    uint32_t count =
        is_sparse ? IR_RESIDENCY + 1 : words_in_texel(spirv_texel_type(translator, words, false));
    ir_ref results[IR_RESIDENCY + 1];
    if (operands.offsets && gathers && count >= 4)
        gather_four(&lookup, operands.offsets, results, count);
    else
        spirv_emit_texture(translator, &lookup.image, lookup.texture, lookup.sources, results,
                           count);
    spirv_define_texel(translator, words, is_sparse, results);
}

void spirv_translate_query(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_image image = spirv_image_of(translator, operand(translator, words, 3));
    uint32_t count = spirv_texel_type(translator, words, false)->scalars;
    ir_ref results[4], sources[IR_TEXTURE_SOURCE_COUNT] = {0};
    switch (opcode_of(words)) {
    case SpvOpImageQueryLod:
        require(translator, translator->has_quads, "this stage has no implicit level");
        memcpy(sources, spirv_words_of(translator, word(translator, words, 4), image.axes),
               image.axes * sizeof *sources);
        spirv_emit_texture(translator, &image, (union ir_texture){.kind = IR_QUERY_LOD}, sources,
                           results, count);
        break;
    case SpvOpImageQuerySamples:
        spirv_emit_texture(translator, &image, (union ir_texture){.kind = IR_QUERY_SAMPLES},
                           sources, results, count);
        break;
    case SpvOpImageQueryLevels:
        require(translator, count == 1, "a number of levels is no scalar");
        query_size(translator, &image, ir_const(builder, 0), results, 4);
        results[0] = results[3];
        break;
    default:
        query_size(translator, &image,
                   opcode_of(words) == SpvOpImageQuerySizeLod ? word_operand(translator, words, 4)
                                                              : ir_const(builder, 0),
                   results, count);
    }
    const struct spirv_type *type = result_type(translator, words);
    ir_ref *scalars = spirv_define_result(translator, words);
    for (uint32_t at = 0; at < count; at++)
        scalars[at] = spirv_convert(builder, results[at], type->scalar, type->bit_size);
}

/* The code that a sparse access gives is opaque to the shader. Here it is the IR's boolean. */
void spirv_translate_residency(struct spirv_translator *translator, spirv_instruction words)
{
    require(translator, result_type(translator, words)->scalars == 1, "a test is no scalar");
    ir_ref resident =
        ir_binary_imm(&translator->builder, IR_INE, scalar_of(translator, words, 3), 0);
    *spirv_define_result(translator, words) = resident;
}
