/* Storage images and input attachments. Texels are read and written as the shader sees them,
 * whatever the image's format. */
#include "ir/formulas.h"
#include "spirv/memory/textures.h"

/* The instruction, and its sources up to the data. */
static struct ir_inst address_texel(struct spirv_translator *translator,
                                    const struct spirv_image *image, unsigned op,
                                    spirv_instruction words, uint32_t coordinate, ir_ref *sources)
{
    require(translator, image->type->storage, "a sampled image is accessed as storage");
    if (image->type->multisampled)
        spirv_unsupported(translator, "multisample storage images");
    /* The third coordinate of a cube counts faces and layers together. */
    uint32_t count = MIN(image->axes + image->type->arrayed, 3);
    memcpy(sources, spirv_words_of(translator, word(translator, words, coordinate), count),
           count * sizeof *sources);
    sources[IR_IMAGE_RESOURCE] = image->resource_index;
    /* Vulkan allows it only of images that the hardware can read, but OpenGL of any. */
    if (op == IR_LOAD_IMAGE && image->type->format == SpvImageFormatUnknown &&
        !translator->program->vulkan && !translator->features->loads_any_image_format)
        spirv_unsupported(translator, "loads from images with no format qualifier");
    if (op != IR_LOAD_IMAGE)
        spirv_allow_writes(translator, image->resource);
    return (struct ir_inst){.op = op, .count = IR_IMAGE_DATA, .index = image->resource};
}

static void read_attachment(struct spirv_translator *translator, const struct spirv_image *image,
                            spirv_instruction words, ir_ref *results, uint32_t count)
{
    struct ir_builder *builder = &translator->builder;
    require(translator, translator->stage == STAGE_FRAGMENT, "this stage has no attachments");
    struct spirv_image_operands operands = spirv_image_operands_of(translator, words, 5);
    const ir_ref *offset = spirv_words_of(translator, word(translator, words, 4), 2);
    ir_ref sources[IR_TEXTURE_SOURCE_COUNT] = {0};
    for (unsigned axis = 0; axis < 2; axis++) {
        sources[axis] = ir_leaf(builder, IR_SYSTEM, IR_PIXEL_X + axis, 0);
        if (!ir_is_bits(builder->shader, offset[axis], 0))
            sources[axis] = ir_binary(builder, IR_IADD, sources[axis], offset[axis]);
    }
    if (spirv_attachments_have_layers(translator))
        sources[2] = ir_leaf(builder, IR_INPUT, 4 * IR_SLOT_HEADER + 1, 0);
    sources[IR_TEXTURE_LOD] =
        operands.sample ? *spirv_words_of(translator, operands.sample, 1) : ir_const(builder, 0);
    union ir_texture texture = {.kind = operands.sample ? IR_FETCH_SAMPLE : IR_FETCH};
    spirv_emit_texture(translator, image, texture, sources, results, count);
}

/* Only the sampler tells whether a texel is resident, so it fetches the same one. */
static ir_ref residency_at(struct spirv_translator *translator, const struct spirv_image *image,
                           const ir_ref coordinates[3])
{
    ir_ref sources[IR_TEXTURE_SOURCE_COUNT] = {
        coordinates[0], coordinates[1],
        coordinates[2], [IR_TEXTURE_LOD] = ir_const(&translator->builder, 0)};
    ir_ref results[IR_RESIDENCY + 1];
    spirv_emit_texture(translator, image, (union ir_texture){.kind = IR_FETCH}, sources, results,
                       ARRAY_LENGTH(results));
    return results[IR_RESIDENCY];
}

void spirv_translate_image_access(struct spirv_translator *translator, spirv_instruction words)
{
    bool writes = opcode_of(words) == SpvOpImageWrite;
    bool is_sparse = opcode_of(words) == SpvOpImageSparseRead;
    uint32_t first = writes ? 1 : 3;
    struct spirv_image image = spirv_image_of(translator, operand(translator, words, first));
    struct spirv_image_operands operands =
        spirv_image_operands_of(translator, words, writes ? 4 : 5);
    if (operands.lod || operands.offset)
        spirv_unsupported(translator, "storage image accesses with a level or an offset");
    const struct spirv_type *texel = writes ? operand(translator, words, 3).type
                                            : spirv_texel_type(translator, words, is_sparse);
    uint32_t count = words_in_texel(texel);
    require(translator, count >= 1 && count <= 4, "a texel has the wrong type");
    ir_ref sources[IR_IMAGE_DATA + 4] = {0}, results[IR_RESIDENCY + 1];
    if (!writes && !is_sparse && image.type->dimension == SpvDimSubpassData) {
        read_attachment(translator, &image, words, results, count);
    } else {
        struct ir_inst inst = address_texel(
            translator, &image, writes ? IR_STORE_IMAGE : IR_LOAD_IMAGE, words, first + 1, sources);
        if (operands.is_volatile || translator->linker->volatile_images[image.resource])
            inst.flags = IR_VOLATILE;
        if (operands.is_coherent)
            spirv_make_coherent(translator, image.resource);
        if (writes && texel->bit_size == IR_64_BIT)
            spirv_to_words(&translator->builder, scalar_of(translator, words, 3), IR_UINT,
                           sources + IR_IMAGE_DATA);
        else if (writes)
            memcpy(sources + IR_IMAGE_DATA,
                   spirv_words_of(translator, word(translator, words, 3), count),
                   count * sizeof *sources);
        inst.count += writes ? count : 0;
        inst.width = writes ? 0 : count;
        spirv_emit_access(translator, inst, sources, results);
    }
    if (is_sparse)
        results[IR_RESIDENCY] = residency_at(translator, &image, sources);
    if (!writes)
        spirv_define_texel(translator, words, is_sparse, results);
}

ir_ref spirv_image_atomic(struct spirv_translator *translator, spirv_instruction texel,
                          enum ir_atomic operation, enum ir_bit_size size, const ir_ref data[2])
{
    const struct spirv_pointer *pointer = spirv_pointer_of(translator, texel[3]);
    require(translator, pointer->type->kind == TYPE_IMAGE, "a texel pointer has no image");
    ir_ref handle[HANDLE_SCALARS], result;
    spirv_load(translator, pointer, handle);
    struct spirv_image image =
        spirv_image_of(translator, (struct spirv_value){pointer->type, handle});
    ir_ref sources[] = {[IR_IMAGE_DATA] = data[0], data[1]};
    struct ir_inst inst = address_texel(translator, &image, IR_IMAGE_ATOMIC, texel, 4, sources);
    inst.count = ARRAY_LENGTH(sources);
    inst.width = 1;
    inst.bit_size = size;
    inst.detail = operation;
    spirv_emit_access(translator, inst, sources, &result);
    return result;
}
