/* The built-in inputs that are no varyings, from what the hardware and the driver provide. */
#include "ir/formulas.h"
#include "spirv/interface/interface.h"
#include "spirv/module/ssa.h"

void spirv_refuse_built_in(struct spirv_translator *translator, SpvBuiltIn built_in)
{
    if (built_in == SpvBuiltInFragSizeEXT || built_in == SpvBuiltInFragInvocationCountEXT)
        spirv_unsupported(translator, "fragment density maps");
    if (built_in == SpvBuiltInShadingRateKHR || built_in == SpvBuiltInPrimitiveShadingRateKHR)
        spirv_unsupported(translator, "variable shading rates");
    if (built_in == SpvBuiltInBaryCoordKHR || built_in == SpvBuiltInBaryCoordNoPerspKHR)
        spirv_unsupported(translator, "barycentric built-ins");
    if (built_in == SpvBuiltInFullyCoveredEXT)
        spirv_unsupported(translator, "tests for fully covered pixels");
    refuse(translator->arena, "SPIR-V's built-in %u is not supported in the %s", built_in,
           stage_name(translator->stage));
}

static ir_ref system_value(struct spirv_translator *translator, unsigned which)
{
    return ir_leaf(&translator->builder, IR_SYSTEM, which, 0);
}

/* OpenGL's windows are upside down to the hardware and its framebuffer objects are not, so the
 * shader cannot know which way y goes. */
ir_ref spirv_flip_vertically(struct spirv_translator *translator, ir_ref distance)
{
    if (translator->program->vulkan || translator->stage != STAGE_FRAGMENT)
        return distance;
    struct ir_builder *builder = &translator->builder;
    ir_ref sign = spirv_driver_uniform(translator, IR_DRIVER_WINDOW_FLIP, 0);
    return ir_fmul(builder, distance, ir_resize_float(builder, sign, size_of(builder, distance)));
}

static ir_ref transform(struct spirv_translator *translator, ir_ref y, enum ir_driver_uniform which,
                        unsigned first)
{
    if (translator->program->vulkan)
        return y;
    ir_ref scaled =
        ir_fmul(&translator->builder, y, spirv_driver_uniform(translator, which, first));
    return ir_fadd(&translator->builder, scaled,
                   spirv_driver_uniform(translator, which, first + 1));
}

static ir_ref sample_offset(struct spirv_translator *translator, unsigned axis)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref sixteenths = system_value(translator, IR_SAMPLE_OFFSET_X + axis);
    return ir_fmul_imm(builder, ir_unary(builder, IR_U2F, sixteenths), 1.0f / 16);
}

static ir_ref sample_position(struct spirv_translator *translator, unsigned axis)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref offset = sample_offset(translator, axis);
    if (!axis || translator->program->vulkan)
        return offset;
    return ir_fadd_imm(
        builder, spirv_flip_vertically(translator, ir_fadd_imm(builder, offset, -0.5f)), 0.5f);
}

static ir_ref fragment_coordinate(struct spirv_translator *translator, unsigned axis)
{
    struct ir_builder *builder = &translator->builder;
    if (axis == 2)
        return system_value(translator, IR_PIXEL_DEPTH);
    if (axis > 2)
        return ir_unary(builder, IR_FRCP, system_value(translator, IR_PIXEL_W));
    ir_ref corner = ir_unary(builder, IR_U2F, system_value(translator, IR_PIXEL_X + axis));
    if (translator->integer_centres && !axis)
        return corner;
    ir_ref position = translator->program->fragment.per_sample && translator->program->vulkan
                          ? ir_fadd(builder, corner, sample_offset(translator, axis))
                          : ir_fadd_imm(builder, corner, 0.5f);
    if (axis)
        position =
            transform(translator, position, IR_DRIVER_WINDOW_FLIP, 2 * translator->upper_left);
    return translator->integer_centres ? ir_fadd_imm(builder, position, -0.5f) : position;
}

static ir_ref point_coordinate(struct spirv_translator *translator, unsigned axis)
{
    struct ir_builder *builder = &translator->builder;
    struct ir_inst inst = {
        .op = IR_INTERPOLATE, .count = 1, .index = 4 * IR_SLOT_POINT_COORD + axis};
    ir_ref coordinate = ir_emit(
        builder, inst, (ir_ref[]){ir_leaf(builder, IR_BARYCENTRIC, IR_PERSPECTIVE_PIXEL, 0)});
    return axis ? transform(translator, coordinate, IR_DRIVER_POINT_FLIP, 0) : coordinate;
}

/* The hardware gives the whole pixel's coverage, even to an invocation for one sample. */
static ir_ref sample_mask(struct spirv_translator *translator)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref coverage = system_value(translator, IR_COVERAGE);
    if (!translator->program->fragment.per_sample)
        return coverage;
    ir_ref sample = system_value(translator, IR_SAMPLE_ID);
    return ir_binary(builder, IR_IAND, coverage,
                     ir_binary(builder, IR_ISHL, ir_const(builder, 1), sample));
}

static ir_ref fragment_built_in(struct spirv_translator *translator, SpvBuiltIn built_in,
                                unsigned axis)
{
    switch (built_in) {
    case SpvBuiltInFragCoord: return fragment_coordinate(translator, axis);
    case SpvBuiltInPointCoord: return point_coordinate(translator, axis % 2);
    case SpvBuiltInFrontFacing: return system_value(translator, IR_FRONT_FACING);
    case SpvBuiltInSamplePosition: return sample_position(translator, axis % 2);
    case SpvBuiltInSampleId: return system_value(translator, IR_SAMPLE_ID);
    case SpvBuiltInSampleMask:
        return axis ? ir_const(&translator->builder, 0) : sample_mask(translator);
    case SpvBuiltInHelperInvocation:
        return ir_binary(&translator->builder, IR_IOR,
                         system_value(translator, IR_HELPER_INVOCATION),
                         current_definition(translator, translator->state_var));
    default: return IR_NONE;
    }
}

static ir_ref vertex_built_in(struct spirv_translator *translator, SpvBuiltIn built_in)
{
    bool of_instance = built_in == SpvBuiltInInstanceIndex;
    switch (built_in) {
    case SpvBuiltInVertexId:
    case SpvBuiltInVertexIndex:
    case SpvBuiltInInstanceIndex: {
        ir_ref first = system_value(translator, of_instance ? IR_BASE_INSTANCE : IR_FIRST_VERTEX);
        return ir_binary(&translator->builder, IR_IADD, first,
                         system_value(translator, of_instance ? IR_INSTANCE_ID : IR_VERTEX_ID));
    }
    case SpvBuiltInInstanceId: return system_value(translator, IR_INSTANCE_ID);
    case SpvBuiltInBaseInstance: return system_value(translator, IR_BASE_INSTANCE);
    case SpvBuiltInDrawIndex: return system_value(translator, IR_DRAW_ID);
    case SpvBuiltInBaseVertex:
        /* OpenGL's is zero for a draw with no indices. */
        return translator->program->vulkan
                   ? system_value(translator, IR_FIRST_VERTEX)
                   : spirv_driver_uniform(translator, IR_DRIVER_BASE_VERTEX, 0);
    default: return IR_NONE;
    }
}

static ir_ref patch_vertices(struct spirv_translator *translator)
{
    uint32_t known = translator->linker->input->patch_vertices;
    if (translator->stage == STAGE_TESS_EVALUATION &&
        translator->program->shaders[STAGE_TESS_CONTROL])
        known = translator->program->tessellation.output_vertices;
    return known ? ir_const(&translator->builder, known)
                 : spirv_driver_uniform(translator, IR_DRIVER_PATCH_VERTICES, 0);
}

static ir_ref primitive_built_in(struct spirv_translator *translator, SpvBuiltIn built_in,
                                 unsigned axis)
{
    const struct ir_program *program = translator->program;
    enum stage stage = translator->stage;
    switch (built_in) {
    case SpvBuiltInPrimitiveId: return system_value(translator, IR_PRIMITIVE_ID);
    case SpvBuiltInPatchVertices: return patch_vertices(translator);
    case SpvBuiltInInvocationId:
        if (stage == STAGE_TESS_EVALUATION)
            return IR_NONE;
        return (stage == STAGE_GEOMETRY ? program->geometry.invocations
                                        : program->tessellation.output_vertices) == 1
                   ? ir_const(&translator->builder, 0)
                   : system_value(translator, IR_INVOCATION_ID);
    case SpvBuiltInTessCoord:
        if (stage != STAGE_TESS_EVALUATION)
            return IR_NONE;
        return axis < 2 + (program->tessellation.domain == IR_TRIANGLES)
                   ? system_value(translator, IR_TESS_COORD_X + axis)
                   : ir_const(&translator->builder, 0);
    default: return IR_NONE;
    }
}

/* The hardware numbers the channels in order. Square quads walk along two rows at a time. */
static ir_ref local_index(struct spirv_translator *translator)
{
    struct ir_builder *builder = &translator->builder;
    uint32_t width = translator->program->local_size[0];
    ir_ref channel = system_value(translator, IR_LOCAL_INDEX);
    if (!translator->square_quads)
        return channel;
    ir_ref along = ir_binary_imm(builder, IR_UMOD, channel, 2 * width);
    ir_ref index = ir_binary(builder, IR_IADD, channel, ir_unary(builder, IR_INEG, along));
    ir_ref halved = ir_binary_imm(builder, IR_USHR, along, 1);
    index = ir_binary(builder, IR_IADD, index, ir_binary_imm(builder, IR_IAND, halved, ~1u));
    index = ir_binary(builder, IR_IADD, index, ir_binary_imm(builder, IR_IAND, along, 1));
    ir_ref row = ir_binary_imm(builder, IR_IAND, halved, 1);
    return ir_binary(builder, IR_IADD, index, ir_binary_imm(builder, IR_IMUL, row, width));
}

static ir_ref local_id(struct spirv_translator *translator, unsigned axis)
{
    struct ir_builder *builder = &translator->builder;
    const uint32_t *size = translator->program->local_size;
    if (size[axis] == 1)
        return ir_const(builder, 0);
    uint32_t below = axis ? size[0] * (axis > 1 ? size[1] : 1) : 1;
    ir_ref id = local_index(translator);
    if (below > 1)
        id = ir_binary_imm(builder, IR_UDIV, id, below);
    bool is_outermost = below * size[axis] == size[0] * size[1] * size[2];
    return is_outermost ? id : ir_binary_imm(builder, IR_UMOD, id, size[axis]);
}

ir_ref spirv_has_terminated(struct spirv_translator *translator)
{
    return translator->terminates && translator->stage == STAGE_FRAGMENT
               ? current_definition(translator, translator->state_var + translator->demotes)
               : ir_const(&translator->builder, 0);
}

bool spirv_subgroups_vary(const struct input_stage *stage)
{
    enum { VERSION_WORD = 1, VARIES_SINCE = 0x10600 };
    return stage->varying_subgroups ||
           (stage->word_count > VERSION_WORD && stage->words[VERSION_WORD] >= VARIES_SINCE);
}

ir_ref spirv_thread_width(struct spirv_translator *translator)
{
    uint32_t required = translator->program->subgroup_size;
    return required ? ir_const(&translator->builder, required)
                    : system_value(translator, IR_SUBGROUP_SIZE);
}

/* Unless the size may vary, an application sees the one that the device states, and narrower
 * threads are subgroups that are partly filled. OpenGL only wants one size for a whole draw, which
 * just the fragment shader lacks. */
static ir_ref subgroup_size(struct spirv_translator *translator)
{
    bool is_true_width = translator->program->vulkan ? translator->program->subgroup_size ||
                                                           spirv_subgroups_vary(translator->input)
                                                     : translator->stage != STAGE_FRAGMENT;
    return is_true_width ? spirv_thread_width(translator)
                         : ir_const(&translator->builder, STATED_SUBGROUP_SIZE);
}

ir_ref spirv_subgroup_lanes(struct spirv_translator *translator)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref missing = ir_unary(builder, IR_INEG, subgroup_size(translator));
    return spirv_shift_modulo(builder, IR_USHR, ir_const(builder, UINT32_MAX), missing);
}

static ir_ref subgroup_mask(struct spirv_translator *translator, SpvBuiltIn built_in)
{
    struct ir_builder *builder = &translator->builder;
    bool takes_next = built_in == SpvBuiltInSubgroupGtMask || built_in == SpvBuiltInSubgroupLeMask;
    ir_ref pattern =
        ir_const(builder, built_in == SpvBuiltInSubgroupEqMask ? 1 : UINT32_MAX << takes_next);
    ir_ref mask =
        ir_binary(builder, IR_ISHL, pattern, system_value(translator, IR_SUBGROUP_INVOCATION));
    if (built_in == SpvBuiltInSubgroupEqMask)
        return mask;
    if (built_in == SpvBuiltInSubgroupLeMask || built_in == SpvBuiltInSubgroupLtMask)
        return ir_inot(builder, mask);
    return ir_binary(builder, IR_IAND, mask, spirv_subgroup_lanes(translator));
}

/* The width is a power of 2. */
static ir_ref subgroup_count(struct spirv_translator *translator, uint32_t invocations)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref shift = ir_unary(builder, IR_FIND_LSB, spirv_thread_width(translator));
    ir_ref last = ir_binary(builder, IR_USHR, ir_const(builder, invocations - 1), shift);
    return ir_binary_imm(builder, IR_IADD, last, 1);
}

static ir_ref compute_built_in(struct spirv_translator *translator, SpvBuiltIn built_in,
                               unsigned axis)
{
    struct ir_builder *builder = &translator->builder;
    const uint32_t *size = translator->program->local_size;
    uint32_t invocations = size[0] * size[1] * size[2];
    bool is_one_thread =
        invocations <= MAX(translator->program->subgroup_size, LEAST_SUBGROUP_SIZE);
    switch (built_in) {
    case SpvBuiltInNumSubgroups:
        return is_one_thread ? ir_const(builder, 1) : subgroup_count(translator, invocations);
    case SpvBuiltInSubgroupId:
        return is_one_thread ? ir_const(builder, 0) : system_value(translator, IR_SUBGROUP_ID);
    case SpvBuiltInNumWorkgroups:
        return spirv_driver_uniform(translator, IR_DRIVER_WORKGROUPS, axis);
    case SpvBuiltInWorkgroupSize: return ir_const(builder, size[axis]);
    case SpvBuiltInWorkgroupId: return system_value(translator, IR_WORKGROUP_X + axis);
    case SpvBuiltInLocalInvocationId: return local_id(translator, axis);
    case SpvBuiltInLocalInvocationIndex:
        return invocations == 1 ? ir_const(builder, 0) : local_index(translator);
    case SpvBuiltInGlobalInvocationId: {
        ir_ref group = system_value(translator, IR_WORKGROUP_X + axis);
        if (size[axis] == 1)
            return group;
        ir_ref first = ir_binary_imm(builder, IR_IMUL, group, size[axis]);
        return ir_binary(builder, IR_IADD, first, local_id(translator, axis));
    }
    default: return IR_NONE;
    }
}

ir_ref spirv_load_built_in(struct spirv_translator *translator, SpvBuiltIn built_in,
                           unsigned component)
{
    const struct input_program *input = translator->linker->input;
    if (built_in == SpvBuiltInViewIndex)
        return input->has_view_mask && !input->view_mask
                   ? ir_const(&translator->builder, 0)
                   : spirv_driver_uniform(translator, IR_DRIVER_VIEW, 0);
    if (built_in == SpvBuiltInSubgroupSize)
        return subgroup_size(translator);
    if (built_in == SpvBuiltInSubgroupLocalInvocationId)
        return system_value(translator, IR_SUBGROUP_INVOCATION);
    if (built_in >= SpvBuiltInSubgroupEqMask && built_in <= SpvBuiltInSubgroupLtMask)
        return component ? ir_const(&translator->builder, 0) : subgroup_mask(translator, built_in);
    /* There is one device, and a distance that the stage before does not write is zero. */
    if (built_in == SpvBuiltInDeviceIndex || built_in == SpvBuiltInClipDistance ||
        built_in == SpvBuiltInCullDistance)
        return ir_const(&translator->builder, 0);
    ir_ref value;
    switch (translator->stage) {
    case STAGE_VERTEX: value = vertex_built_in(translator, built_in); break;
    case STAGE_FRAGMENT: value = fragment_built_in(translator, built_in, component); break;
    case STAGE_COMPUTE: value = compute_built_in(translator, built_in, component % 3); break;
    default: value = primitive_built_in(translator, built_in, component);
    }
    if (!value)
        spirv_refuse_built_in(translator, built_in);
    return value;
}

void spirv_translate_clock(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_type *type = result_type(translator, words);
    require(translator, type->kind <= TYPE_VECTOR && type->packed_size == 8,
            "a time has the wrong type");
    if (spirv_constant_of(translator, word(translator, words, 3)) != SpvScopeSubgroup)
        spirv_unsupported(translator, "clocks for the whole device");
    ir_ref time[2];
    ir_emit_vector(&translator->builder, (struct ir_inst){.op = IR_SHADER_CLOCK, .width = 2}, NULL,
                   time);
    spirv_recast(&translator->builder, time, 2, type->bit_size,
                 spirv_define_result(translator, words));
}
