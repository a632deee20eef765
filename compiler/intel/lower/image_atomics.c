/* Gen9's typed atomics have 32 bits. One on a 64-bit texel becomes an atomic on global memory, at
 * an address that the shader works out, as in ANV. The driver keeps such an image uncompressed,
 * linear or in Y tiles, and describes it in a uniform block that has a layout for each element of
 * its array. */
#include "intel/lower/passes.h"

#include <spirv/unified1/spirv.h>

/* The words of a layout. */
enum {
    ADDRESS, /* Two words. */
    ROW_BYTES = ADDRESS + 2,
    LAYER_ROWS,
    SIZE,                /* In texels, for each coordinate. */
    IS_TILED = SIZE + 3, /* 0 or 1. */
    ORIGIN,              /* The column and the row at which the view begins. */
    LAYOUT_WORDS = 12,
};

/* A Y tile has 32 rows. Its columns are 16 bytes wide, and lie one after the other. */
enum {
    TEXEL_BYTES = 8,
    TILE_ROWS = 32,
    COLUMN_BYTES = 16,
    COLUMN_TEXELS = COLUMN_BYTES / TEXEL_BYTES
};

static const char layouts_name[] = "gl_ImageLayouts";

static bool is_wide_atomic(const struct ir_inst *inst)
{
    return inst->op == IR_IMAGE_ATOMIC && inst->bit_size == IR_64_BIT;
}

static uint32_t find_or_add(struct intel_rewriter *rewriter, struct ir_resource wanted)
{
    struct ir_program *program = rewriter->old.program;
    uint32_t most = rewriter->device->features.max_resources;
    for (uint32_t at = 0; at < program->resources.count; at++) {
        const struct ir_resource *known = &program->resources.items[at];
        if (known->kind == wanted.kind && known->set == wanted.set &&
            known->binding == wanted.binding && known->access == wanted.access &&
            !strcmp(known->name, wanted.name))
            return at;
    }
    if (program->resources.count >= most)
        refuse(rewriter->builder.arena,
               "the program is over the limit of %u buffers, textures and images", most - 1);
    *APPEND(rewriter->builder.arena, program->resources) = wanted;
    return program->resources.count - 1;
}

static void load_layout(struct intel_rewriter *rewriter, struct ir_resource image, ir_ref index,
                        ir_ref *layout)
{
    struct ir_builder *builder = &rewriter->builder;
    const uint32_t stride = 4 * LAYOUT_WORDS;
    struct ir_resource block = {IR_RESOURCE_UNIFORM_BLOCK,
                                layouts_name,
                                image.set,
                                image.binding,
                                .array_length = 1,
                                .size = image.bindless ? 0 : stride * image.array_length,
                                .open_stride = image.bindless ? stride : 0};
    struct ir_inst load = {
        .op = IR_LOAD_UBO, .count = 1, .width = 4, .index = find_or_add(rewriter, block)};
    ir_ref start = index ? ir_binary_imm(builder, IR_IMUL, index, stride) : ir_const(builder, 0);
    for (uint32_t word = 0; word < LAYOUT_WORDS; word += load.width) {
        ir_ref offset = ir_binary_imm(builder, IR_IADD, start, stride * image.element + 4 * word);
        ir_emit_vector(builder, load, &offset, layout + word);
    }
}

static ir_ref add_product(struct ir_builder *builder, ir_ref sum, ir_ref a, ir_ref b)
{
    return ir_binary(builder, IR_IADD, sum, ir_binary(builder, IR_IMUL, a, b));
}

/* The bits of `value` within `mask`, times `scale`. */
static ir_ref scaled_part(struct ir_builder *builder, ir_ref value, uint32_t mask, uint32_t scale)
{
    return ir_binary_imm(builder, IR_IMUL, ir_binary_imm(builder, IR_IAND, value, mask), scale);
}

static ir_ref tiled_offset(struct ir_builder *builder, const ir_ref *layout, ir_ref x, ir_ref y)
{
    ir_ref column = scaled_part(builder, x, -COLUMN_TEXELS, TEXEL_BYTES * TILE_ROWS);
    ir_ref within = ir_binary(builder, IR_IOR, scaled_part(builder, y, TILE_ROWS - 1, COLUMN_BYTES),
                              scaled_part(builder, x, COLUMN_TEXELS - 1, TEXEL_BYTES));
    return add_product(builder, ir_binary(builder, IR_IOR, column, within),
                       ir_binary_imm(builder, IR_IAND, y, (uint32_t)-TILE_ROWS), layout[ROW_BYTES]);
}

/* Layers, faces and slices lie one below the other. An image of one dimension is always linear, and
 * its layers count as rows. */
static ir_ref texel_offset(struct ir_builder *builder, enum ir_dimension dimension,
                           const ir_ref *layout, const ir_ref *coordinates)
{
    ir_ref x = ir_binary(builder, IR_IADD, coordinates[0], layout[ORIGIN]);
    ir_ref linear = ir_binary_imm(builder, IR_IMUL, x, TEXEL_BYTES);
    if (!coordinates[1])
        return linear;
    ir_ref y = ir_binary(builder, IR_IADD, coordinates[1], layout[ORIGIN + 1]);
    if (coordinates[2])
        y = add_product(builder, y, coordinates[2], layout[LAYER_ROWS]);
    linear = add_product(builder, linear, y, layout[ROW_BYTES]);
    if (dimension == IR_1D)
        return linear;
    return ir_bcsel(builder, ir_binary_imm(builder, IR_INE, layout[IS_TILED], 0),
                    tiled_offset(builder, layout, x, y), linear);
}

/* Loads and stores still go through surfaces, and must keep their order with the atomics. */
static void alias_with_global_memory(struct ir_program *program, const struct ir_resource *image)
{
    for (uint32_t at = 0; at < program->resources.count; at++) {
        struct ir_resource *other = &program->resources.items[at];
        if (other->kind != IR_RESOURCE_IMAGE)
            continue;
        if (other - other->element == image - image->element)
            other->access = (other->access & ~IR_RESTRICT) | IR_ALIASED;
        else if (!(other->access & IR_RESTRICT) &&
                 (other->format == SpvImageFormatUnknown || other->format == image->format))
            other->access |= IR_ALIASED;
    }
}

/* Outside the image it does nothing and gives 0, as a surface would. */
static ir_ref lower_atomic(struct intel_rewriter *rewriter, const struct ir_inst *inst,
                           const ir_ref *sources)
{
    struct ir_builder *builder = &rewriter->builder;
    struct ir_program *program = rewriter->old.program;
    alias_with_global_memory(program, &program->resources.items[inst->index]);
    struct ir_resource image = program->resources.items[inst->index];
    ir_ref layout[LAYOUT_WORDS], inside = ir_const(builder, IR_TRUE);
    load_layout(rewriter, image, sources[IR_IMAGE_RESOURCE], layout);
    for (unsigned axis = 0; axis < IR_IMAGE_RESOURCE && sources[axis]; axis++)
        inside = ir_binary(builder, IR_IAND, inside,
                           ir_binary(builder, IR_ULT, sources[axis], layout[SIZE + axis]));

    struct ir_inst atomic = {.op = IR_ATOMIC,
                             .count = IR_MEMORY_DATA + inst->count - IR_IMAGE_DATA,
                             .width = 1,
                             .bit_size = IR_64_BIT,
                             .detail = inst->detail};
    atomic.index =
        find_or_add(rewriter, (struct ir_resource){IR_RESOURCE_GLOBAL, "", .array_length = 1,
                                                   .access = IR_ALIASED});
    ir_ref zero = ir_sized_const(builder, IR_64_BIT, 0), old;
    ir_unary(builder, IR_IF, inside);
    ir_ref offset = ir_resize(builder, texel_offset(builder, image.dimension, layout, sources),
                              IR_64_BIT, false);
    ir_ref base = ir_binary(builder, IR_PACK_64, layout[ADDRESS], layout[ADDRESS + 1]);
    ir_ref operands[] = {
        ir_binary(builder, IR_IADD, base, offset), [IR_MEMORY_DATA] = sources[IR_IMAGE_DATA],
        sources[IR_IMAGE_DATA + 1]};
    ir_emit_vector(builder, atomic, operands, &old);
    ir_marker(builder, IR_END_IF);
    return ir_phi(builder, old, zero);
}

/* The "value" of a lowered atomic is its only component. */
static ir_ref lower_instruction(struct intel_rewriter *rewriter, const struct ir_inst *inst,
                                ir_ref *sources)
{
    if (inst->op == IR_COMPONENT && is_wide_atomic(&rewriter->old.insts[inst->src[0]]))
        return sources[0];
    return is_wide_atomic(inst) ? lower_atomic(rewriter, inst, sources)
                                : ir_emit(&rewriter->builder, *inst, sources);
}

static bool has_wide_atomic(const struct ir_shader *shader)
{
    for (ir_ref at = 1; at < shader->count; at++) {
        if (is_wide_atomic(&shader->insts[at]))
            return true;
    }
    return false;
}

bool intel_lower_image_atomics(struct arena *arena, const struct intel_device *device,
                               struct ir_program *program)
{
    bool changed = false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct ir_shader *shader = program->shaders[stage];
        if (shader && device->generation->lowers.wide_image_atomics && has_wide_atomic(shader)) {
            intel_rewrite_shader(arena, device, shader, lower_instruction);
            changed = true;
        }
    }
    return changed;
}
