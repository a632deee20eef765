/* Gen9's typed messages can write every image format, but read no normalised or packed one. An
 * image of such a format that any stage reads is therefore bound as unsigned integers of the same
 * size, and the shader unpacks what it loads and packs what it stores. An image that is only
 * written keeps its format. The surface formats are those of Mesa's isl_storage_image.c.
 *
 * The arithmetic is exact, as the
 * surface's own would be: 255 must read as 1.0 whatever the shader does with it next. */
#include "intel/lower/passes.h"

#include <math.h>
#include <spirv/unified1/spirv.h>

enum encoding { UNORM, SNORM, UINT, SMALL_FLOAT };

/* The channels lie side by side from the lowest bit, and none crosses a word. */
struct layout {
    SpvImageFormat surface; /* 0 for a format that the hardware reads. */
    enum encoding encoding;
    uint8_t bits[4];
};

static const struct layout layouts[] = {
    [SpvImageFormatRgba16] = {SpvImageFormatRg32ui, UNORM, {16, 16, 16, 16}},
    [SpvImageFormatRgba16Snorm] = {SpvImageFormatRg32ui, SNORM, {16, 16, 16, 16}},
    [SpvImageFormatRgba8] = {SpvImageFormatR32ui, UNORM, {8, 8, 8, 8}},
    [SpvImageFormatRgba8Snorm] = {SpvImageFormatR32ui, SNORM, {8, 8, 8, 8}},
    [SpvImageFormatRg16] = {SpvImageFormatR32ui, UNORM, {16, 16}},
    [SpvImageFormatRg16Snorm] = {SpvImageFormatR32ui, SNORM, {16, 16}},
    [SpvImageFormatRgb10A2] = {SpvImageFormatR32ui, UNORM, {10, 10, 10, 2}},
    [SpvImageFormatRgb10a2ui] = {SpvImageFormatR32ui, UINT, {10, 10, 10, 2}},
    [SpvImageFormatR11fG11fB10f] = {SpvImageFormatR32ui, SMALL_FLOAT, {11, 11, 10}},
    [SpvImageFormatRg8] = {SpvImageFormatR16ui, UNORM, {8, 8}},
    [SpvImageFormatRg8Snorm] = {SpvImageFormatR16ui, SNORM, {8, 8}},
    [SpvImageFormatR16] = {SpvImageFormatR16ui, UNORM, {16}},
    [SpvImageFormatR16Snorm] = {SpvImageFormatR16ui, SNORM, {16}},
    [SpvImageFormatR8] = {SpvImageFormatR8ui, UNORM, {8}},
    [SpvImageFormatR8Snorm] = {SpvImageFormatR8ui, SNORM, {8}},
};

/* A float of 10 or 11 bits is a half with no sign, whose fraction has lost its last bits. */
enum { HALF_BITS_BELOW_SIGN = 15, SMALL_EXPONENT_BITS = 5 };

static unsigned word_count(const struct layout *layout)
{
    return layout->surface == SpvImageFormatRg32ui ? 2 : 1;
}

static unsigned first_bit(const struct layout *layout, unsigned channel)
{
    unsigned first = 0;
    while (channel--)
        first += layout->bits[channel];
    return first;
}

/* The integer that stands for 1.0. */
static uint32_t greatest_field(const struct layout *layout, unsigned channel)
{
    return (1u << (layout->bits[channel] - (layout->encoding == SNORM))) - 1;
}

/* Moves a field from one bit to another. */
static ir_ref shift(struct ir_builder *builder, ir_ref word, unsigned from, unsigned to)
{
    if (from == to)
        return word;
    return from < to ? ir_binary_imm(builder, IR_ISHL, word, to - from)
                     : ir_binary_imm(builder, IR_USHR, word, from - to);
}

/* Gives the field, moved to bit `to`. Bytes and halves of a word need no instruction to take. */
static ir_ref take_field(struct ir_builder *builder, ir_ref word, unsigned first, unsigned bits,
                         bool is_signed, unsigned to)
{
    if (bits == 8)
        return ir_binary_imm(builder, is_signed ? IR_EXTRACT_I8 : IR_EXTRACT_U8, word, first / 8);
    if (bits == 16)
        return ir_binary_imm(builder, is_signed ? IR_EXTRACT_I16 : IR_EXTRACT_U16, word,
                             first / 16);
    return ir_binary_imm(builder, IR_IAND, shift(builder, word, first, to),
                         ((1u << bits) - 1) << to);
}

static ir_ref unpack_channel(struct ir_builder *builder, const struct layout *layout, ir_ref load,
                             unsigned channel)
{
    unsigned bits = layout->bits[channel], first = first_bit(layout, channel);
    if (!bits)
        return ir_float(builder, channel == 3 ? 1 : 0);
    ir_ref field = take_field(builder, ir_component(builder, load, first / 32), first % 32, bits,
                              layout->encoding == SNORM,
                              layout->encoding == SMALL_FLOAT ? HALF_BITS_BELOW_SIGN - bits : 0);
    float step = 1 / (float)greatest_field(layout, channel);
    switch (layout->encoding) {
    case UNORM: return ir_fmul_imm(builder, ir_unary(builder, IR_U2F, field), step);
    case SNORM:
        return ir_binary_float(builder, IR_FMAX,
                               ir_fmul_imm(builder, ir_unary(builder, IR_I2F, field), step), -1);
    case UINT: return field;
    default: return ir_unary(builder, IR_UNPACK_HALF_X, field);
    }
}

/* OpenGL asks that what is negative become 0, what is finite stay so, and infinity and NaN be kept.
 * The fraction is rounded to a half's, and then towards zero. */
static ir_ref pack_small_float(struct ir_builder *builder, ir_ref value, unsigned bits)
{
    float greatest = 0x1p16f - ldexpf(1, 15 - (int)(bits - SMALL_EXPONENT_BITS));
    ir_ref clamped =
        ir_binary_float(builder, IR_FMIN, ir_binary_float(builder, IR_FMAX, value, 0), greatest);
    ir_ref kept =
        ir_bcsel(builder, ir_binary_float(builder, IR_FLT, value, INFINITY), clamped, value);
    return take_field(builder, ir_binary_imm(builder, IR_PACK_HALF, kept, 0),
                      HALF_BITS_BELOW_SIGN - bits, bits, false, 0);
}

static ir_ref pack_channel(struct ir_builder *builder, const struct layout *layout, ir_ref value,
                           unsigned channel)
{
    uint32_t greatest = greatest_field(layout, channel);
    if (layout->encoding == UINT)
        return ir_binary_imm(builder, IR_UMIN, value, greatest);
    if (layout->encoding == SMALL_FLOAT)
        return pack_small_float(builder, value, layout->bits[channel]);
    ir_ref unit =
        layout->encoding == UNORM
            ? ir_unary(builder, IR_FSAT, value)
            : ir_binary_float(builder, IR_FMIN, ir_binary_float(builder, IR_FMAX, value, -1), 1);
    ir_ref rounded = ir_unary(builder, IR_FROUND_EVEN, ir_fmul_imm(builder, unit, (float)greatest));
    if (layout->encoding == UNORM)
        return ir_unary(builder, IR_F2U, rounded);
    return ir_binary_imm(builder, IR_IAND, ir_unary(builder, IR_F2I, rounded), 2 * greatest + 1);
}

/* Replaces a store's channels by the surface's words. */
static void pack_texel(struct ir_builder *builder, const struct layout *layout,
                       struct ir_inst *store, ir_ref *sources)
{
    ir_ref words[2] = {IR_NONE, IR_NONE};
    for (unsigned channel = 0; IR_IMAGE_DATA + channel < store->count && layout->bits[channel];
         channel++) {
        unsigned first = first_bit(layout, channel);
        ir_ref field = pack_channel(builder, layout, sources[IR_IMAGE_DATA + channel], channel);
        field = shift(builder, field, 0, first % 32);
        words[first / 32] =
            first % 32 ? ir_binary(builder, IR_IOR, words[first / 32], field) : field;
    }
    memcpy(sources + IR_IMAGE_DATA, words, sizeof words);
    store->count = IR_IMAGE_DATA + word_count(layout);
}

/* NULL unless the instruction loads or stores texels that the shader has to convert. */
static const struct layout *layout_of(const struct ir_program *program, const struct ir_inst *inst)
{
    if (inst->op != IR_LOAD_IMAGE && inst->op != IR_STORE_IMAGE)
        return NULL;
    const struct ir_resource *image = &program->resources.items[inst->index];
    return image->surface_format ? &layouts[image->format] : NULL;
}

static ir_ref lower_instruction(struct intel_rewriter *rewriter, const struct ir_inst *original,
                                ir_ref *sources)
{
    struct ir_builder *builder = &rewriter->builder;
    const struct ir_shader *old = &rewriter->old;
    struct ir_inst inst = *original;
    builder->flags = IR_EXACT;
    const struct layout *layout =
        layout_of(old->program, inst.op == IR_COMPONENT ? &old->insts[inst.src[0]] : &inst);
    if (layout && inst.op == IR_COMPONENT)
        return unpack_channel(builder, layout, sources[0], inst.index);
    if (layout && inst.op == IR_LOAD_IMAGE)
        inst.width = word_count(layout);
    else if (layout)
        pack_texel(builder, layout, &inst, sources);
    return ir_emit(builder, inst, sources);
}

static bool is_unreadable(const struct ir_resource *resource)
{
    return resource->kind == IR_RESOURCE_IMAGE && resource->format < ARRAY_LENGTH(layouts) &&
           layouts[resource->format].surface;
}

/* A dynamic index may reach any element of an array, so all are bound alike. Returns whether the
 * shader reads any such image. */
static bool choose_surfaces(struct ir_program *program, const struct ir_shader *shader)
{
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op != IR_LOAD_IMAGE)
            continue;
        struct ir_resource *image = &program->resources.items[shader->insts[at].index];
        if (!is_unreadable(image) || image->surface_format)
            continue;
        image -= image->element;
        for (uint32_t element = 0; element < image->array_length; element++) {
            image[element].surface_format = layouts[image->format].surface;
            image[element].texel_type = IR_UINT;
        }
        any = true;
    }
    return any;
}

bool intel_lower_image_formats(struct arena *arena, const struct intel_device *device,
                               struct ir_program *program)
{
    /* Most programs have no such image. One with a surface format has been lowered already. */
    bool has_unreadable = false;
    for (uint32_t at = 0; at < program->resources.count; at++) {
        if (program->resources.items[at].surface_format)
            return false;
        has_unreadable |= is_unreadable(&program->resources.items[at]);
    }
    if (!has_unreadable || !device->generation->lowers.image_formats)
        return false;

    bool any = false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        any |= program->shaders[stage] && choose_surfaces(program, program->shaders[stage]);
    for (enum stage stage = 0; any && stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            intel_rewrite_shader(arena, device, program->shaders[stage], lower_instruction);
    }
    return any;
}
