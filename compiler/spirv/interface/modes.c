/* Records the entry point's execution modes in the program. */
#include "spirv/interface/interface.h"

static void set_geometry_input(struct spirv_translator *translator, enum ir_primitive primitive,
                               uint32_t vertices)
{
    translator->program->geometry.input = primitive;
    translator->program->geometry.input_vertices = vertices;
}

static uint32_t check_limit(struct spirv_translator *translator, uint64_t count, uint32_t limit,
                            const char *what)
{
    if (count > limit)
        refuse(translator->arena, "the %s is over the limit of %u %s",
               stage_name(translator->stage), limit, what);
    return (uint32_t)count;
}

static void apply_geometry_mode(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_program *program = translator->program;
    switch (words[2]) {
    case SpvExecutionModeInputPoints: set_geometry_input(translator, IR_POINTS, 1); break;
    case SpvExecutionModeInputLines: set_geometry_input(translator, IR_LINES, 2); break;
    case SpvExecutionModeInputLinesAdjacency:
        set_geometry_input(translator, IR_LINES_ADJACENCY, 4);
        break;
    case SpvExecutionModeTriangles: set_geometry_input(translator, IR_TRIANGLES, 3); break;
    case SpvExecutionModeInputTrianglesAdjacency:
        set_geometry_input(translator, IR_TRIANGLES_ADJACENCY, 6);
        break;
    case SpvExecutionModeOutputPoints: program->geometry.output = IR_POINTS; break;
    case SpvExecutionModeOutputLineStrip: program->geometry.output = IR_LINE_STRIP; break;
    case SpvExecutionModeOutputTriangleStrip: program->geometry.output = IR_TRIANGLE_STRIP; break;
    case SpvExecutionModeOutputVertices:
        program->geometry.max_vertices =
            check_limit(translator, word(translator, words, 3),
                        translator->features->max_geometry_vertices, "vertices");
        break;
    case SpvExecutionModeInvocations:
        program->geometry.invocations =
            check_limit(translator, MAX(word(translator, words, 3), 1),
                        translator->features->max_geometry_invocations, "invocations");
        break;
    default: break;
    }
}

static void apply_tessellation_mode(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_program *program = translator->program;
    switch (words[2]) {
    case SpvExecutionModeTriangles: program->tessellation.domain = IR_TRIANGLES; break;
    case SpvExecutionModeQuads: program->tessellation.domain = IR_QUADS; break;
    case SpvExecutionModeIsolines: program->tessellation.domain = IR_ISOLINES; break;
    case SpvExecutionModeSpacingFractionalEven:
        program->tessellation.spacing = IR_SPACING_FRACTIONAL_EVEN;
        break;
    case SpvExecutionModeSpacingFractionalOdd:
        program->tessellation.spacing = IR_SPACING_FRACTIONAL_ODD;
        break;
    case SpvExecutionModeVertexOrderCw: program->tessellation.clockwise = true; break;
    case SpvExecutionModePointMode: program->tessellation.point_mode = true; break;
    case SpvExecutionModeOutputVertices:
        program->tessellation.output_vertices =
            check_limit(translator, word(translator, words, 3),
                        translator->features->max_patch_vertices, "vertices in a patch");
        break;
    default: break;
    }
}

static void apply_float_control(struct spirv_translator *translator, spirv_instruction words)
{
    static const struct {
        uint32_t bits;
        enum ir_bit_size size;
        uint32_t toward_zero, flushing, keeping; /* 0 for what is done anyway. */
    } controls[] = {
        {16, IR_16_BIT, IR_TOWARD_ZERO_16, IR_FLUSH_DENORMALS_16, 0},
        {32, IR_32_BIT, IR_TOWARD_ZERO_32, 0, IR_KEEP_DENORMALS_32},
        {64, IR_64_BIT, IR_TOWARD_ZERO_64, IR_FLUSH_DENORMALS_64, 0},
    };
    uint32_t *modes = &translator->program->float_modes[translator->stage];
    for (size_t at = 0; at < ARRAY_LENGTH(controls); at++) {
        if (controls[at].bits != word(translator, words, 3))
            continue;
        switch (words[2]) {
        case SpvExecutionModeRoundingModeRTZ: *modes |= controls[at].toward_zero; break;
        case SpvExecutionModeDenormFlushToZero: *modes |= controls[at].flushing; break;
        case SpvExecutionModeDenormPreserve: *modes |= controls[at].keeping; break;
        default: translator->exact_sizes |= 1 << controls[at].size;
        }
    }
}

static void apply_mode(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_program *program = translator->program;
    switch (spirv_require_feature(translator, FEATURE_EXECUTION_MODE, words, 2)) {
    case SpvExecutionModeXfb: program->keeps_outputs[translator->stage] = true; break;
    case SpvExecutionModeOriginUpperLeft: translator->upper_left = true; break;
    case SpvExecutionModePixelCenterInteger: translator->integer_centres = true; break;
    case SpvExecutionModePostDepthCoverage:
        program->fragment.post_depth_coverage = true;
        /* Falls through. */
    case SpvExecutionModeEarlyFragmentTests: program->fragment.early_tests = true; break;
    case SpvExecutionModeDerivativeGroupQuadsNV:
    case SpvExecutionModeDerivativeGroupLinearNV:
        translator->has_quads |= translator->stage == STAGE_COMPUTE;
        translator->square_quads = words[2] == SpvExecutionModeDerivativeGroupQuadsNV;
        break;
    case SpvExecutionModeDenormPreserve:
    case SpvExecutionModeDenormFlushToZero:
    case SpvExecutionModeRoundingModeRTZ:
    case SpvExecutionModeSignedZeroInfNanPreserve: apply_float_control(translator, words); break;
    case MODE_FP_FAST_MATH_DEFAULT:
        if (!spirv_allows_fast_math(spirv_constant_of(translator, word(translator, words, 4))))
            translator->exact_sizes |= 1 << spirv_type_of(translator, words[3])->bit_size;
        break;
    case SpvExecutionModeLocalSize:
    case SpvExecutionModeLocalSizeId:
        for (unsigned axis = 0; axis < 3; axis++) {
            uint32_t size = word(translator, words, 3 + axis);
            program->local_size[axis] =
                words[2] == SpvExecutionModeLocalSize ? size : spirv_constant_of(translator, size);
        }
        break;
    default:
        if (translator->stage == STAGE_GEOMETRY)
            apply_geometry_mode(translator, words);
        else if (translator->stage == STAGE_TESS_CONTROL ||
                 translator->stage == STAGE_TESS_EVALUATION)
            apply_tessellation_mode(translator, words);
    }
}

static void size_workgroup(struct spirv_translator *translator)
{
    uint32_t *size = translator->program->local_size, id = translator->workgroup_size;
    uint64_t invocations = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (id && opcode_of(definition_of(translator, id)) != SpvOpVariable)
            size[axis] = inst_at(translator, vector_of(translator, id, 3)[axis])->index;
        invocations = check_limit(translator, invocations * size[axis],
                                  translator->features->max_workgroup_invocations,
                                  "invocations in a workgroup");
    }
    require(translator, invocations, "a workgroup has no size");
    require(translator,
            !translator->has_quads ||
                (translator->square_quads ? (size[0] | size[1]) % 2 : invocations % 4) == 0,
            "a workgroup does not divide into groups for derivatives");
}

void spirv_apply_modes(struct spirv_translator *translator)
{
    struct ir_program *program = translator->program;
    if (translator->stage == STAGE_GEOMETRY)
        program->geometry.invocations = 1;
    for (uint32_t at = 0; at < translator->modes.count; at++) {
        spirv_instruction words = translator->modes.items[at];
        word(translator, words, 2);
        if (words[1] == translator->entry_point[2])
            apply_mode(translator, words);
    }
    if (translator->stage == STAGE_COMPUTE)
        size_workgroup(translator);
    if (translator->stage == STAGE_GEOMETRY)
        require(translator, program->geometry.input_vertices, "it names no input primitive");
}
