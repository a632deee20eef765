/* Multiview by instancing: the driver draws each instance once for each view. The vertex shader
 * divides the hardware's instance number into the application's and the view. Every stage writes
 * the view as the layer, which is where the next stage finds it and where the pixels go. */
#include "intel/lower/passes.h"
#include "ir/locations.h"

enum { LAYER = 4 * IR_SLOT_HEADER + 1 };

static bool is_view_index(const struct ir_program *program, const struct ir_inst *inst)
{
    if (inst->op != IR_UNIFORM || inst->index != IR_DEFAULT_UNIFORMS)
        return false;
    for (uint32_t at = 0; at < program->symbols.count; at++) {
        const struct ir_symbol *symbol = &program->symbols.items[at];
        if (symbol->kind == IR_SYMBOL_BUFFER_MEMBER && symbol->resource == inst->index &&
            symbol->offset == inst->detail)
            return !strcmp(symbol->name, "gl_ViewIndex");
    }
    return false;
}

/* The number of the mask's `rank`-th set bit: the rank, plus each gap that lies below that bit. */
static ir_ref view_of_rank(struct ir_builder *builder, ir_ref rank, uint32_t mask)
{
    ir_ref view = rank;
    for (uint32_t seen = 0, next = 0; mask; mask &= mask - 1, seen++) {
        uint32_t bit = __builtin_ctz(mask), gap = bit - next;
        next = bit + 1;
        if (!gap)
            continue;
        ir_ref is_above = ir_binary_imm(builder, IR_UGE, rank, seen);
        view = ir_binary(builder, IR_IADD, view, ir_binary_imm(builder, IR_IAND, is_above, gap));
    }
    return view;
}

static ir_ref find_view(struct ir_builder *builder, uint32_t mask)
{
    unsigned views = __builtin_popcount(mask);
    if (views == 1)
        return ir_const(builder, __builtin_ctz(mask));
    if (builder->shader->stage == STAGE_FRAGMENT)
        return ir_leaf(builder, IR_INPUT, LAYER, 0);
    if (builder->shader->stage == STAGE_VERTEX) {
        ir_ref instance = ir_leaf(builder, IR_SYSTEM, IR_INSTANCE_ID, 0);
        return view_of_rank(builder, ir_binary_imm(builder, IR_UMOD, instance, views), mask);
    }
    ir_ref vertex = ir_const(builder, 0), view;
    ir_emit_vector(builder,
                   (struct ir_inst){.op = IR_LOAD_INPUT, .count = 1, .width = 1, .index = LAYER},
                   &vertex, &view);
    return view;
}

static void write_layer(struct ir_builder *builder, ir_ref view)
{
    if (builder->shader->stage != STAGE_TESS_CONTROL) {
        ir_emit(builder, (struct ir_inst){.op = IR_OUTPUT, .count = 1, .index = LAYER}, &view);
        return;
    }
    ir_ref sources[] = {[IR_ENTRY_VERTEX] = ir_leaf(builder, IR_SYSTEM, IR_INVOCATION_ID, 0),
                        [IR_ENTRY_DATA] = view};
    ir_emit(builder,
            (struct ir_inst){.op = IR_STORE_OUTPUT, .count = ARRAY_LENGTH(sources), .index = LAYER},
            sources);
}

/* The view is found before the first instruction, and is the one value in `rewriter->saved`. */
static ir_ref lower_instruction(struct intel_rewriter *rewriter, const struct ir_inst *inst,
                                ir_ref *sources)
{
    struct ir_builder *builder = &rewriter->builder;
    const struct ir_program *program = builder->shader->program;
    enum stage stage = builder->shader->stage;
    if (!rewriter->saved.count) {
        builder->location = IR_DRIVER_LOCATION;
        *APPEND(builder->arena, rewriter->saved) = find_view(builder, program->view_mask);
        builder->location = inst->location;
    }
    ir_ref view = rewriter->saved.items[0];
    if (is_view_index(program, inst))
        return view;
    if (inst->op == IR_SYSTEM && inst->index == IR_INSTANCE_ID)
        return ir_binary_imm(builder, IR_UDIV, ir_emit(builder, *inst, sources),
                             __builtin_popcount(program->view_mask));
    /* Vulkan forbids a shader to write the layer itself under multiview. */
    if (inst->op == IR_OUTPUT && inst->index == LAYER && stage != STAGE_FRAGMENT)
        return IR_NONE;
    if (inst->op == IR_EMIT_VERTEX || (inst->op == IR_END && stage < STAGE_GEOMETRY))
        write_layer(builder, view);
    return ir_emit(builder, *inst, sources);
}

bool intel_lower_multiview(struct arena *arena, const struct intel_device *device,
                           struct ir_program *program)
{
    if (!program->view_mask)
        return false;
    for (enum stage stage = 0; stage <= STAGE_FRAGMENT; stage++) {
        if (program->shaders[stage])
            intel_rewrite_shader(arena, device, program->shaders[stage], lower_instruction);
    }
    program->view_mask = 0;
    return true;
}
